//! Holds the terms and the facts, and decides goals.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::Interval;
use super::facts::{Facts, Mark};
use super::rules::{RULES, Statement};
use super::smt::{Query, Theory};
use super::solver::{self, Answer, Budget};
use super::term::{Head, Sort, Term, Terms};
use crate::ir::meaning::Domain;
use crate::ir::{Constant, Prim, Scalar};

/// How many of a string constant's characters the solver is told.
const MAX_CHARACTERS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effort {
    /// One small query. For a question whose answer may well be no.
    Quick,
    /// Every fact, with floats and products as unknown functions.
    Abstract,
    Full,
}

pub struct Prover {
    pub terms: Terms,
    pub(super) facts: Facts,
    pub(super) budget: Budget,
    pub(super) rules_used: BTreeSet<usize>,
    pub(super) lows: FxHashMap<Term, Term>,
    /// Facts too large for a quick query.
    bulky: FxHashSet<Term>,
    /// Whether each list of facts, with a goal at its end, was proved in a theory.
    answers: FxHashMap<(Theory, bool, Vec<Term>), Answer>,
    /// The conditions for which no state was found, each with the effort that was spent.
    pub(super) fruitless: FxHashSet<(Effort, Vec<Term>)>,
    /// The most that is spent on looking for a counterexample.
    pub greatest_search: Effort,
    /// Whether the last goal that was not proved ran out of budget.
    pub exhausted: bool,
    /// The queries that were asked, if someone wants them.
    pub transcript: Option<Vec<String>>,
    /// Once this is set, z3 is asked nothing more.
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Prover {
    pub fn new(budget: Budget) -> Prover {
        Prover {
            terms: Terms::default(),
            facts: Facts::default(),
            budget,
            rules_used: BTreeSet::new(),
            lows: FxHashMap::default(),
            bulky: FxHashSet::default(),
            answers: FxHashMap::default(),
            fruitless: FxHashSet::default(),
            greatest_search: Effort::Full,
            exhausted: false,
            transcript: None,
            cancel: None,
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// The assumed or reduced-width rules that any proof so far has used.
    pub fn assumptions(&self) -> Vec<String> {
        let used = self.rules_used.iter().map(|index| &RULES.all[*index]);
        used.filter(|rule| rule.is_assumed()).map(|rule| rule.name.clone()).collect()
    }

    pub fn mark(&self) -> Mark {
        self.facts.mark()
    }

    /// Forgets what was assumed since the mark.
    pub fn rewind(&mut self, mark: Mark) {
        self.facts.rewind(mark);
    }

    pub fn facts(&self) -> &[Term] {
        self.facts.all()
    }

    pub fn facts_since(&self, mark: Mark) -> &[Term] {
        self.facts.since(mark)
    }

    /// Whether the path plainly cannot be taken.
    pub fn is_contradictory(&self) -> bool {
        self.facts.is_contradictory()
    }

    pub fn assume(&mut self, fact: Term) {
        self.facts.assume(&mut self.terms, fact);
    }

    /// Assumes that the terms are equal, and prefers the second from now on.
    pub fn equate(&mut self, term: Term, better: Term) {
        let same = self.apply(Prim::Same, &[term, better]);
        self.assume(same);
        self.facts.respell(term, better);
    }

    /// The term, or an equal one that is preferred to it.
    pub fn preferred(&self, term: Term) -> Term {
        self.facts.spelling(term)
    }

    /// Keeps the fact for the queries that use every fact.
    pub fn assume_bulky(&mut self, fact: Term) {
        self.bulky.insert(fact);
        self.facts.push(fact);
    }

    /// Carries what is known of a 64-bit integer over to its low half, if they are the same number.
    pub fn share_interval_with_low_half(&mut self, wide: Term) {
        let (interval, low) = (self.facts.interval(&self.terms, wide), self.apply(Prim::Low, &[wide]));
        if interval.fits(32) {
            self.facts.narrow_interval(&mut self.terms, low, interval);
        }
    }

    /// The operands joined by `And` or `Or`, with no simplification, so that it holds on any path.
    pub fn join_verbatim(&mut self, connective: Prim, operands: &[Term]) -> Term {
        let joined = operands.iter().copied().reduce(|a, b| self.terms.prim(connective, &[a, b]));
        joined.unwrap_or_else(|| self.scalar(Scalar::Bool(connective == Prim::And)))
    }

    /// A goal that is proved becomes a fact.
    pub fn prove(&mut self, goal: Term, effort: Effort) -> bool {
        if self.known(goal) == Some(true) || self.is_contradictory() {
            return true;
        }
        self.exhausted = false;
        let proved = self.ask_solver(goal, effort);
        if proved {
            self.assume(goal);
        }
        proved
    }

    fn ask_solver(&mut self, goal: Term, effort: Effort) -> bool {
        let near = self.facts.near(&self.terms, goal, |fact| !self.bulky.contains(&fact));
        if self.known(goal).is_none() && self.query(Theory::Abstract, false, &near, goal) {
            return true;
        }
        if effort == Effort::Quick {
            return false;
        }
        let cone = self.terms.cone(&[&near[..], &[goal]].concat(), |_| false);
        let [near, all] = [near, self.facts.all().to_vec()].map(|facts| self.with_bounds(facts, goal));
        let uses = |prims: &[Prim]| {
            cone.iter().any(|term| prims.iter().any(|prim| self.terms[*term].head == Head::Prim(*prim)))
        };
        let products = uses(&[Prim::Mul, Prim::Div, Prim::Rem, Prim::FMul, Prim::FDiv, Prim::FRem]);
        let floats = cone.iter().any(|term| matches!(self.terms[*term].sort, Sort::F32 | Sort::F64));
        if self.query(Theory::Abstract, true, &near, goal) || self.query(Theory::Abstract, true, &all, goal) {
            return true;
        }
        effort == Effort::Full
            && !self.is_plainly_open(&near, goal)
            && ((products && self.query(Theory::Integers, true, &near, goal))
                || (floats && self.query(Theory::Exact, false, &near, goal)))
    }

    fn query(&mut self, theory: Theory, with_rewrites: bool, facts: &[Term], goal: Term) -> bool {
        if self.is_cancelled() {
            return false;
        }
        let key = (theory, with_rewrites, [facts, &[goal]].concat());
        let answer = self.answers.get(&key).copied().unwrap_or_else(|| {
            let (assertions, rules) = self.refutation(theory, with_rewrites, facts, goal);
            let query = Query::new(&self.terms, theory, &assertions, &[]);
            let answer = solver::check(&query, self.budget.for_theory(theory));
            if answer == Answer::Unsatisfiable {
                self.rules_used.extend(rules);
            }
            if let Some(transcript) = &mut self.transcript {
                transcript.push(query.script(answer));
            }
            self.answers.insert(key, answer);
            answer
        });
        self.exhausted |= answer == Answer::Unknown;
        answer == Answer::Unsatisfiable
    }

    /// What has no model if the goal follows from the facts, and the rules that it has instances of.
    pub(super) fn refutation(
        &mut self,
        theory: Theory,
        with_rewrites: bool,
        facts: &[Term],
        goal: Term,
    ) -> (Vec<Term>, Vec<usize>) {
        let mut assertions = [facts, &[self.terms.prim(Prim::Not, &[goal])]].concat();
        assertions.extend(self.contents_of_strings(&assertions));
        let mut rules = Vec::new();
        if theory == Theory::Exact {
            return (assertions, rules);
        }
        // Rewrites that did not fire are worth giving once; lemmas are about what those bring in too.
        for rewrites in [true, false].into_iter().skip(usize::from(!with_rewrites)) {
            for term in self.terms.cone(&assertions, |_| false) {
                let Some((prim, args)) = self.as_application(term) else { continue };
                for (index, rule) in RULES
                    .about(prim)
                    .filter(|(_, rule)| matches!(rule.statement, Statement::Rewrite(_)) == rewrites)
                {
                    if let Some(bindings) = rule.match_operands(&mut self.terms, &args) {
                        assertions.push(rule.instance(&mut self.terms, &bindings));
                        rules.push(index);
                    }
                }
            }
        }
        (assertions, rules)
    }

    /// Where products and quotients are unknown functions, the solver is told how large each can be.
    fn with_bounds(&mut self, mut facts: Vec<Term>, goal: Term) -> Vec<Term> {
        let terms = &mut self.terms;
        for term in terms.cone(&[&facts[..], &[goal]].concat(), |_| false) {
            if !matches!(terms[term].head, Head::Prim(Prim::Mul | Prim::Div | Prim::Rem)) {
                continue;
            }
            let (interval, sort) = (self.facts.interval(terms, term), terms[term].sort);
            if interval != Interval::of_sort(sort) {
                let [min, max] = [interval.min, interval.max].map(|end| {
                    terms.scalar(if sort == Sort::I32 {
                        Scalar::I32(end as i32)
                    } else {
                        Scalar::I64(end as i64)
                    })
                });
                for beyond in [[term, min], [max, term]] {
                    let beyond = terms.prim(Prim::Less, &beyond);
                    facts.push(terms.prim(Prim::Not, &[beyond]));
                }
            }
        }
        facts
    }

    /// To the solver a string constant is only an id, so it is told the lengths and characters that it
    /// may be asked for.
    fn contents_of_strings(&mut self, assertions: &[Term]) -> Vec<Term> {
        let cone = self.terms.cone(assertions, |_| false);
        let asks = |prim: Prim| cone.iter().any(|term| self.terms[*term].head == Head::Prim(prim));
        let (asks_length, asks_characters) = (asks(Prim::StringLength), asks(Prim::CharCode));
        let mut facts = Vec::new();
        for string in cone {
            let Some(Constant::String(units)) = self.terms.as_constant(string).cloned() else { continue };
            let terms = &mut self.terms;
            let mut reads = Vec::from_iter(
                asks_length.then(|| (terms.prim(Prim::StringLength, &[string]), units.len() as i32)),
            );
            for (index, &unit) in
                (0..).zip(units.iter().take(if asks_characters { MAX_CHARACTERS } else { 0 }))
            {
                let index = terms.scalar(Scalar::I32(index));
                reads.push((terms.prim(Prim::CharCode, &[string, index]), unit.into()));
            }
            facts.extend(reads.into_iter().map(|(read, value)| {
                let value = terms.scalar(Scalar::I32(value));
                terms.prim(Prim::Same, &[read, value])
            }));
        }
        facts
    }

    /// A whole constant counts as an application of `Whole`, which is how the solver is given it.
    fn as_application(&mut self, term: Term) -> Option<(Prim, Vec<Term>)> {
        match self.terms[term].head {
            Head::Prim(prim) => Some((prim, self.terms[term].args.to_vec())),
            Head::Scalar(scalar) => {
                let operands = super::rules::preimage(Prim::Whole, scalar)?;
                Some((Prim::Whole, operands.into_iter().map(|operand| self.terms.scalar(operand)).collect()))
            }
            _ => None,
        }
    }
}
