//! The prover, as the rest of the validator sees it.
//!
//! This file is trusted when a proof is certified. It tells the checker of each fact that is assumed, and
//! passes each answer through `confirm`. The code that works out the answers is in other files.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::Interval;
use super::certify::{Certifier, Checker, Claim, Reason};
use super::facts::{self, Facts};
use super::smt::{self, Theory};
use super::solver::{Answer, Budget, Limits};
use super::term::{Head, Sort, Term, Terms};
use crate::ir::meaning::Domain;
use crate::ir::{Constant, ObjectId, Prim, Scalar, text};
use crate::runtime::Kinds;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effort {
    /// One small query. For a question whose answer may well be no.
    Quick,
    /// Every fact, with floats and products as unknown functions.
    Abstract,
    Full,
}

/// A point on a path, to go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    facts: facts::Mark,
    assumptions: usize,
}

pub struct Prover {
    pub terms: Terms,
    pub(super) facts: Facts,
    pub(super) budget: Budget,
    pub(super) rules_used: BTreeSet<usize>,
    /// How many more of the user's rewrites the open simplification may apply. They need not terminate.
    pub(super) rewrites_left: Option<u32>,
    /// Facts too large for a quick query.
    pub(super) bulky: FxHashSet<Term>,
    /// Whether each list of facts, with a goal at its end, was proved in a theory.
    pub(super) answers: FxHashMap<(Theory, bool, Vec<Term>), Answer>,
    /// The conditions for which no state was found, each with the effort that was spent.
    pub(super) fruitless: FxHashSet<(Effort, Vec<Term>)>,
    /// The most that is spent on looking for a counterexample.
    pub greatest_search: Effort,
    /// Whether the walk is to use the reasoning that only other people's passes need, which is slower.
    pub is_thorough: bool,
    /// Whether the last goal that was not proved ran out of budget.
    pub exhausted: bool,
    /// The queries that were asked, if someone wants them.
    pub(super) transcript: Option<Vec<String>>,
    /// Once this is set, z3 is interrupted, and asked nothing more.
    pub cancel: Option<Arc<AtomicBool>>,
    pub(super) certifier: Option<Box<RefCell<Certifier>>>,
}

impl Domain for Prover {
    type Term = Term;

    fn scalar(&mut self, scalar: Scalar) -> Term {
        self.terms.scalar(scalar)
    }

    fn string(&mut self, string: &'static str) -> Term {
        self.constant(&Constant::String(text(string)))
    }

    fn object(&mut self, object: ObjectId) -> Term {
        self.constant(&Constant::Object(object))
    }

    fn apply(&mut self, prim: Prim, operands: &[Term]) -> Term {
        let result = self.simplify(prim, operands);
        self.confirm(|| Claim::Gives(Head::Prim(prim), operands.into(), result));
        result
    }
}

/// What a part of the heap holds at an object and an index.
pub fn select(p: &mut Prover, memory: Term, content: Sort, [object, index]: [Term; 2]) -> Term {
    let result = p.read_through_stores(memory, content, [object, index]);
    p.confirm(|| Claim::Gives(Head::Select, [memory, object, index][..].into(), result));
    result
}

impl Prover {
    pub fn new(budget: Budget) -> Prover {
        Prover {
            terms: Terms::default(),
            facts: Facts::default(),
            budget,
            rules_used: BTreeSet::new(),
            rewrites_left: None,
            bulky: FxHashSet::default(),
            answers: FxHashMap::default(),
            fruitless: FxHashSet::default(),
            greatest_search: Effort::Full,
            is_thorough: false,
            exhausted: false,
            transcript: None,
            cancel: None,
            certifier: None,
        }
    }

    /// From now on, has z3 confirm every answer. Nothing may be assumed yet.
    pub fn certify(&mut self) {
        if self.certifier.is_none() {
            self.restart_certifier();
        }
    }

    /// From now on, keeps the queries that are asked or, when certifying, those that confirm a step.
    pub fn record_queries(&mut self) {
        if self.transcript.is_none() {
            self.transcript = Some(Vec::new());
            if self.certifier.is_some() {
                self.restart_certifier();
            }
        }
    }

    fn restart_certifier(&mut self) {
        let mut certifier = Certifier::default();
        certifier.checker.queries = self.transcript.as_ref().map(|_| Default::default());
        self.certifier = Some(Box::new(RefCell::new(certifier)));
    }

    /// The recorded queries, as SMT-LIB scripts. Nothing may be assumed.
    pub fn take_queries(&mut self) -> Vec<String> {
        let mut scripts = self.transcript.as_mut().map(std::mem::take).unwrap_or_default();
        if let Some(queries) = self.checker().and_then(|checker| checker.queries.take()) {
            scripts.extend(smt::certificates(&Vec::from_iter(queries)));
            // The next graph's scripts must stand alone, so its steps are all recorded anew.
            self.restart_certifier();
        }
        scripts
    }

    fn checker(&mut self) -> Option<&mut Checker> {
        Some(&mut self.certifier.as_mut()?.get_mut().checker)
    }

    /// When certifying, fails the proof unless the claim is confirmed on this path.
    #[inline]
    pub(super) fn confirm(&self, claim: impl FnOnce() -> Claim) {
        let Some(certifier) = &self.certifier else { return };
        let claim = claim();
        if certifier.borrow().checker.needs_step(&self.terms, &claim) {
            self.explain(&claim);
            certifier.borrow_mut().checker.require(&self.terms, &claim);
        }
        self.cite(|| Reason::Premise(claim));
    }

    /// Ends a proof. If an answer since the last call was not confirmed, the error says which. Otherwise
    /// it gives the assumed or reduced-width rules that any proof so far has used.
    pub fn finish_proof(&mut self) -> Result<Vec<String>, String> {
        if let Some(certifier) = &mut self.certifier {
            let checker = &mut certifier.get_mut().checker;
            self.rules_used.extend(&checker.rules_used);
            if let Some(unconfirmed) = checker.unconfirmed.take() {
                return Err(unconfirmed.describe(&self.terms));
            }
        }
        let used = self.rules_used.iter().map(|index| &self.terms.rules.table().all[*index]);
        Ok(used.filter(|rule| rule.is_assumed()).map(|rule| rule.name.clone()).collect())
    }

    pub(super) fn limits(&self, theory: Theory) -> Limits<'_> {
        Limits { budget: self.budget.for_theory(theory), cancel: self.cancel.as_deref() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.limits(Theory::Abstract).is_cancelled()
    }

    pub fn constant(&mut self, constant: &Constant) -> Term {
        self.terms.value(constant)
    }

    pub fn truth(&mut self, truth: bool) -> Term {
        self.scalar(Scalar::Bool(truth))
    }

    /// The operands joined by `And` or `Or`, with no simplification, so that it holds on any path.
    pub fn join_verbatim(&mut self, connective: Prim, operands: &[Term]) -> Term {
        let joined = operands.iter().copied().reduce(|a, b| self.terms.prim(connective, &[a, b]));
        joined.unwrap_or_else(|| self.truth(connective == Prim::And))
    }

    pub fn mark(&self) -> Mark {
        let assumptions =
            self.certifier.as_ref().map(|certifier| certifier.borrow().checker.assumption_count());
        Mark { facts: self.facts.mark(), assumptions: assumptions.unwrap_or(0) }
    }

    /// Forgets what was assumed since the mark.
    pub fn rewind(&mut self, mark: Mark) {
        self.facts.rewind(mark.facts);
        if let Some(checker) = self.checker() {
            checker.keep_first_assumptions(mark.assumptions);
        }
    }

    pub fn assume(&mut self, fact: Term) {
        self.tell_checker(Claim::Truth(fact, true));
        self.add_fact(fact);
    }

    /// Keeps the fact for the queries that use every fact.
    pub fn assume_bulky(&mut self, fact: Term) {
        self.tell_checker(Claim::Truth(fact, true));
        self.bulky.insert(fact);
        self.facts.push(fact);
    }

    /// Assumes that the terms are equal, and prefers the second from now on.
    pub fn equate(&mut self, term: Term, better: Term) {
        self.tell_checker(Claim::Equal(term, better));
        self.add_equality(term, better);
    }

    fn tell_checker(&mut self, assumption: Claim) {
        if let Some(certifier) = &mut self.certifier {
            certifier.get_mut().checker.assume(&self.terms, assumption);
        }
    }

    pub fn facts(&self) -> &[Term] {
        self.confirm_facts(self.facts.all())
    }

    pub fn facts_since(&self, mark: Mark) -> &[Term] {
        self.confirm_facts(self.facts.since(mark.facts))
    }

    pub(super) fn confirm_facts<'a>(&self, facts: &'a [Term]) -> &'a [Term] {
        if self.certifier.is_some() {
            for fact in facts {
                self.confirm(|| Claim::Truth(*fact, true));
            }
        }
        facts
    }

    /// Whether the path plainly cannot be taken.
    pub fn is_contradictory(&self) -> bool {
        let is_contradictory = self.facts.is_contradictory();
        if is_contradictory {
            self.confirm(|| Claim::Contradiction);
        }
        is_contradictory
    }

    /// Whether the term is plainly true or plainly false here.
    pub fn known(&self, term: Term) -> Option<bool> {
        let truth = self.facts.known(&self.terms, term)?;
        self.confirm(|| Claim::Truth(term, truth));
        Some(truth)
    }

    pub fn kinds(&self, value: Term) -> Kinds {
        let kinds = self.facts.kinds(&self.terms, value);
        self.confirm(|| Claim::Kinds(value, kinds));
        kinds
    }

    /// The integer's value, if the facts leave it only one.
    pub fn only_value(&self, integer: Term) -> Option<i128> {
        let value = self.facts.interval(&self.terms, integer).only()?;
        self.confirm(|| Claim::Within(integer, Interval { min: value, max: value }));
        Some(value)
    }

    /// The term, or an equal one that is preferred to it.
    pub fn preferred(&self, term: Term) -> Term {
        let preferred = self.facts.preferred(term);
        self.confirm(|| Claim::Equal(term, preferred));
        preferred
    }

    /// A goal that is proved becomes a fact.
    pub fn prove(&mut self, goal: Term, effort: Effort) -> bool {
        if self.known(goal) == Some(true) || self.is_contradictory() {
            return true;
        }
        self.exhausted = false;
        let proved = self.ask_solver(goal, effort);
        if proved {
            self.confirm(|| Claim::Truth(goal, true));
            self.add_fact(goal);
        }
        proved
    }
}
