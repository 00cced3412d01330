//! Puts to z3 the goals that the simplifier leaves open, with the facts and rules that may bear on them.

use rustc_hash::FxHashMap;

use super::bounds::{self, Interval};
use super::certify::{Claim, Reason};
use super::rules::{Bindings, Pattern, Statement, preimage};
use super::smt::{Query, Theory};
use super::solver::{self, Answer, Budget, Limits, Probe};
use super::term::{Head, Sort, Term};
use super::{Effort, Prover};
use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::Kinds;

/// How many of a string constant's characters the solver is told.
const MAX_CHARACTERS: usize = 16;

/// What a query is told beside the path's facts.
pub(super) struct Additions {
    strings: Vec<Term>,
    instances: Vec<(usize, Bindings)>,
}

impl Prover {
    pub(super) fn ask_solver(&mut self, goal: Term, effort: Effort) -> bool {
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
            let (assertions, additions) = self.refutation(theory, with_rewrites, facts, goal);
            let query = Query::new(&self.terms, theory, &assertions, &[]);
            let answer = solver::check(&query, self.limits(theory));
            self.record(&query, answer);
            if answer == Answer::Unsatisfiable {
                self.rules_used.extend(additions.instances.iter().map(|(rule, _)| rule));
            }
            if answer != Answer::Cancelled {
                self.answers.insert(key, answer);
            }
            answer
        });
        self.exhausted |= answer == Answer::Unknown;
        if answer == Answer::Unsatisfiable && self.needs_step(&Claim::Truth(goal, true)) {
            self.repeat_as_step(theory, with_rewrites, facts, goal);
        }
        answer == Answer::Unsatisfiable
    }

    /// The checker writes the same text as the query had, so z3 need not run again.
    fn repeat_as_step(&mut self, theory: Theory, with_rewrites: bool, facts: &[Term], goal: Term) {
        let (assertions, Additions { strings, instances }) =
            self.refutation(theory, with_rewrites, facts, goal);
        self.open_step();
        for term in self.terms.cone(&assertions, |_| false) {
            self.cite_definition(term);
        }
        self.confirm_facts(facts);
        self.confirm_facts(&strings);
        for (rule, bindings) in instances {
            self.cite(|| Reason::Instance(rule, bindings, Vec::new()));
        }
        self.conclude(theory, || Claim::Truth(goal, true));
        self.close_step();
    }

    /// The values of the query's probes in some model, if z3 finds one.
    pub(super) fn model(&mut self, query: &Query, budget: Budget) -> Option<Vec<Probe>> {
        let (answer, probes) = solver::model(query, Limits { budget, cancel: self.cancel.as_deref() });
        self.record(query, answer);
        probes
    }

    /// When certifying, the checker's queries are kept instead.
    fn record(&mut self, query: &Query, answer: Answer) {
        if let (Some(transcript), None) = (&mut self.transcript, &self.certifier) {
            transcript.push(query.script(answer));
        }
    }

    /// What has no model if the goal follows from the facts.
    pub(super) fn refutation(
        &mut self,
        theory: Theory,
        with_rewrites: bool,
        facts: &[Term],
        goal: Term,
    ) -> (Vec<Term>, Additions) {
        let strings = self.contents_of_strings(&[facts, &[goal]].concat());
        let mut assertions = [facts, &strings, &[self.terms.prim(Prim::Not, &[goal])]].concat();
        let mut instances = Vec::new();
        if theory != Theory::Exact {
            // The lemmas come second, so that they also speak of the terms that the rewrites bring in.
            if with_rewrites {
                instances = self.triggered(&assertions, |rule| matches!(rule, Statement::Rewrite(_)));
                instances.extend(self.missed_rewrites(&assertions));
                self.assert_instances(&mut assertions, &instances);
            }
            let lemmas = self.triggered(&assertions, |rule| matches!(rule, Statement::Lemma(_)));
            self.assert_instances(&mut assertions, &lemmas);
            instances.extend(lemmas);
        }
        (assertions, Additions { strings, instances })
    }

    fn assert_instances(&mut self, assertions: &mut Vec<Term>, instances: &[(usize, Bindings)]) {
        let rules = self.terms.rules.clone();
        for (index, bindings) in instances {
            assertions.push(rules.table().all[*index].instance(&mut self.terms, bindings));
        }
    }

    /// Each wanted rule, wherever its trigger occurs.
    fn triggered(
        &mut self,
        assertions: &[Term],
        is_wanted: impl Fn(&Statement) -> bool,
    ) -> Vec<(usize, Bindings)> {
        let (mut instances, rules) = (Vec::new(), self.terms.rules.clone());
        for term in self.terms.cone(assertions, |_| false) {
            let Some((prim, args)) = self.as_application(term) else { continue };
            for (index, rule) in rules.table().about(prim).filter(|(_, rule)| is_wanted(&rule.statement)) {
                if let Some(bindings) = rule.match_operands(&mut self.terms, &args) {
                    instances.push((index, bindings));
                }
            }
        }
        instances
    }

    /// Once a double is known to be an int32, it is spelled as a whole one. Terms that were built from it
    /// before then, as when a pass has moved its guard, have missed the rewrites of whole doubles.
    fn missed_rewrites(&mut self, assertions: &[Term]) -> Vec<(usize, Bindings)> {
        let cone = self.terms.cone(assertions, |_| false);
        let mut spellings = FxHashMap::default();
        for &term in &cone {
            spellings.extend(self.whole_spelling(term));
        }

        let (mut instances, rules) = (Vec::new(), self.terms.rules.clone());
        for term in cone {
            let Head::Prim(prim) = self.terms[term].head else { continue };
            if !self.terms[term].args.iter().any(|arg| spellings.contains_key(arg)) {
                continue;
            }
            let args: Vec<Term> =
                self.terms[term].args.iter().map(|arg| *spellings.get(arg).unwrap_or(arg)).collect();
            if matches!(self.terms[term].sort, Sort::F64 | Sort::Value) {
                spellings.entry(term).or_insert_with(|| self.terms.prim(prim, &args));
            }
            for (index, rule) in rules.table().about(prim) {
                if let Statement::Rewrite(replacement) = &rule.statement
                    && let Some(bindings) = rule.match_operands(&mut self.terms, &args)
                {
                    if matches!(replacement, Pattern::Apply(Prim::Whole, _)) {
                        spellings.insert(term, replacement.build_verbatim(&mut self.terms, &bindings));
                    }
                    instances.push((index, bindings));
                }
            }
        }
        instances
    }

    /// If the term boxes or unboxes a double that is an int32: that double, and its spelling as a whole one.
    fn whole_spelling(&mut self, term: Term) -> Option<(Term, Term)> {
        let operand = *self.terms[term].args.first()?;
        let (double, boxed, to_int32) = match self.terms[term].head {
            Head::Prim(Prim::BoxNumber) => (operand, term, Prim::ToInt32),
            Head::Prim(Prim::NumberOf) => (term, operand, Prim::IntOf),
            _ => return None,
        };
        let is_whole = self.as_application(double).is_some_and(|(prim, _)| prim == Prim::Whole);
        // An instance is true on any path, so the kinds only guide the choice.
        if is_whole || self.facts.kinds(&self.terms, boxed) != Kinds::INT32 {
            return None;
        }
        let int = self.terms.prim(to_int32, &[operand]);
        let operands = [self.terms.prim(Prim::SignExtend, &[int]), self.truth(false)];
        Some((double, self.terms.prim(Prim::Whole, &operands)))
    }

    /// A whole constant counts as an application of `Whole`, which is how the solver is given it.
    fn as_application(&mut self, term: Term) -> Option<(Prim, Vec<Term>)> {
        match self.terms[term].head {
            Head::Prim(prim) => Some((prim, self.terms[term].args.to_vec())),
            Head::Scalar(scalar) => {
                let operands = preimage(Prim::Whole, scalar)?;
                Some((Prim::Whole, operands.into_iter().map(|operand| self.terms.scalar(operand)).collect()))
            }
            _ => None,
        }
    }

    /// Where products and quotients are unknown functions, the solver is told how large each can be.
    fn with_bounds(&mut self, mut facts: Vec<Term>, goal: Term) -> Vec<Term> {
        for term in self.terms.cone(&[&facts[..], &[goal]].concat(), |_| false) {
            if !matches!(self.terms[term].head, Head::Prim(Prim::Mul | Prim::Div | Prim::Rem)) {
                continue;
            }
            let (interval, sort) = (self.interval(term), self.terms[term].sort);
            if interval == Interval::of_sort(sort) {
                continue;
            }
            let [min, max] =
                [interval.min, interval.max].map(|end| self.terms.scalar(bounds::scalar(sort, end)));
            for operands in [[term, min], [max, term]] {
                let beyond = self.terms.prim(Prim::Less, &operands);
                let reasons = [Reason::Definition(beyond), Reason::Premise(Claim::Within(term, interval))];
                self.derive(Claim::Truth(beyond, false), &reasons, Theory::Abstract);
                facts.push(self.terms.prim(Prim::Not, &[beyond]));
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
            if asks_length {
                facts.push(self.fact_of_string(Prim::StringLength, &[string], units.len() as i32));
            }
            if asks_characters {
                for (index, &unit) in (0..).zip(units.iter().take(MAX_CHARACTERS)) {
                    let index = self.terms.scalar(Scalar::I32(index));
                    facts.push(self.fact_of_string(Prim::CharCode, &[string, index], unit.into()));
                }
            }
        }
        facts
    }

    fn fact_of_string(&mut self, prim: Prim, operands: &[Term], value: i32) -> Term {
        let (read, value) = (self.terms.prim(prim, operands), self.terms.scalar(Scalar::I32(value)));
        let fact = self.terms.prim(Prim::Same, &[read, value]);
        let contents = Claim::Gives(Head::Prim(prim), operands.into(), value);
        let reasons = [Reason::Definition(read), Reason::Definition(fact), Reason::Premise(contents)];
        self.derive(Claim::Truth(fact, true), &reasons, Theory::Abstract);
        fact
    }
}
