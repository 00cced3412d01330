//! Builds terms in a normal form, under the facts of the current path.
//!
//! Built in here are constant folding, operand order, propositional logic, and what follows from a
//! value's kinds or an integer's interval. Every other rewrite comes from `proofs/`.
//! Each call of `simplify` is one step for the checker, if the proof is being certified.

use smallvec::SmallVec;

use super::Prover;
use super::bounds;
use super::certify::{Claim, Reason};
use super::rules::{Pattern, RULES, Rule, Statement};
use super::smt::Theory;
use super::term::{Args, Head, Sort, Term};
use crate::ir::meaning::Domain;
use crate::ir::{Constant, Prim, Scalar, term};
use crate::runtime::Kinds;

/// How many of the user's rewrites may follow from one.
const MAX_ADDED_REWRITES: u32 = 32;

impl Prover {
    pub(super) fn simplify(&mut self, prim: Prim, operands: &[Term]) -> Term {
        // `Low` goes down through sums, whose operands may be shared many times over.
        if prim == Prim::Low
            && let Some(low) = self.facts.low(operands[0])
            && !self.needs_step(&Claim::Gives(Head::Prim(prim), operands.into(), low))
        {
            return low;
        }
        self.open_step();
        let (result, theory) = match self.fold(prim, operands) {
            Some(folded) => (self.scalar(folded), Theory::Exact),
            None if prim == Prim::ProductFits => (self.normal_form(prim, operands), Theory::Integers),
            None => (self.normal_form(prim, operands), Theory::Abstract),
        };
        #[cfg(test)]
        let result = super::certify::mistakes::in_simplifier(self, prim, operands, result);
        self.conclude(theory, || Claim::Gives(Head::Prim(prim), operands.into(), result));
        self.close_step();
        if prim == Prim::Low {
            self.facts.record_low(operands[0], result);
        }
        result
    }

    fn fold(&self, prim: Prim, operands: &[Term]) -> Option<Scalar> {
        let mut scalars = SmallVec::<[Scalar; 3]>::new();
        for &operand in operands {
            scalars.push(self.terms.as_scalar(operand)?);
        }
        prim.evaluate(&scalars)
    }

    fn normal_form(&mut self, prim: Prim, operands: &[Term]) -> Term {
        let mut args = Args::from_slice(operands);
        for arg in &mut args {
            if self.terms[*arg].sort == Sort::Bool
                && let Some(truth) = self.known(*arg)
            {
                *arg = self.truth(truth);
            }
        }
        if prim.is_commutative() {
            args.sort_unstable();
            self.cite_operand_order(prim, &args);
        }
        let simpler = self.attempt(|p| p.built_in(prim, &args)).or_else(|| self.rewrite(prim, &args));
        let term = simpler.unwrap_or_else(|| {
            let term = self.terms.prim(prim, &args);
            self.cite_definition(term);
            term
        });
        if self.terms[term].sort == Sort::Bool
            && let Some(truth) = self.facts.truth(term)
        {
            self.confirm(|| Claim::Truth(term, truth));
            return self.truth(truth);
        }
        term
    }

    /// Where an operation is an unknown function, only its lemmas say that it commutes.
    fn cite_operand_order(&mut self, prim: Prim, args: &[Term]) {
        if self.certifier.is_none() {
            return;
        }
        let rules = self.terms.rules.clone();
        for (index, rule) in rules.table().about(prim) {
            if matches!(rule.statement, Statement::Lemma(_))
                && let Some(bindings) = rule.match_operands(&mut self.terms, args)
            {
                self.cite(|| Reason::Instance(index, bindings, Vec::new()));
            }
        }
    }

    /// The operands, if the term is this primitive. The open step may then use that it is.
    fn look_inside<const N: usize>(&self, prim: Prim, term: Term) -> Option<[Term; N]> {
        let operands = self.terms.operands_of(prim, term)?.try_into().ok()?;
        self.cite_definition(term);
        Some(operands)
    }

    fn built_in(&mut self, prim: Prim, args: &[Term]) -> Option<Term> {
        let (a, b) = (args[0], args[args.len() - 1]);
        match prim {
            Prim::Not => match self.terms.as_bool(a) {
                Some(truth) => Some(self.truth(!truth)),
                None => self.look_inside(Prim::Not, a).map(|[opposite]| opposite),
            },
            Prim::And | Prim::Or => self.connective(prim == Prim::Or, a, b),
            Prim::Ite => self.choice(a, args[1], b),
            Prim::Same => self.same(a, b),
            Prim::HasKind(kinds) => self.has_kind(kinds, a),
            Prim::StringLength => match self.terms.as_constant(a)? {
                Constant::String(units) => Some(self.terms.scalar(Scalar::I32(units.len() as i32))),
                _ => None,
            },
            Prim::CharCode => self.char_code(a, b),
            Prim::Less | Prim::Below if a == b => Some(self.truth(false)),
            Prim::Less | Prim::Below | Prim::Fits(_) | Prim::ProductFits => self.by_intervals(prim, a, b),
            _ => None,
        }
    }

    fn char_code(&mut self, string: Term, index: Term) -> Option<Term> {
        let Constant::String(units) = self.terms.as_constant(string)? else { return None };
        let position = self.only_value(index)?;
        let unit = *units.get(usize::try_from(position).ok()?)?;
        let [position, unit] = [position as i32, unit.into()].map(|int| self.scalar(Scalar::I32(int)));
        self.confirm(|| Claim::Gives(Head::Prim(Prim::CharCode), [string, position][..].into(), unit));
        Some(unit)
    }

    /// `decisive` is the operand that settles it: true for `or`, false for `and`.
    fn connective(&mut self, decisive: bool, a: Term, b: Term) -> Option<Term> {
        for (one, other) in [(a, b), (b, a)] {
            if let Some(truth) = self.terms.as_bool(one) {
                return Some(if truth == decisive { one } else { other });
            }
            if self.terms.operands_of(Prim::Not, one) == Some(&[other]) {
                self.cite_definition(one);
                return Some(self.truth(decisive));
            }
        }
        if a == b { Some(a) } else { None }
    }

    fn choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if let Some(truth) = self.terms.as_bool(condition) {
            return Some(if truth { then } else { otherwise });
        }
        if let Some([opposite]) = self.look_inside(Prim::Not, condition) {
            return Some(self.apply(Prim::Ite, &[opposite, otherwise, then]));
        }
        if let Some([a, b]) = self.look_inside(Prim::Less, condition)
            && ([then, otherwise] == [a, b] || [then, otherwise] == [b, a])
        {
            return self.extremum([a, b], then, otherwise);
        }
        let (connective, other) = match (self.terms.as_bool(then), self.terms.as_bool(otherwise)) {
            _ if then == otherwise => return Some(then),
            (Some(true), _) => return Some(self.apply(Prim::Or, &[condition, otherwise])),
            (_, Some(false)) => return Some(self.apply(Prim::And, &[condition, then])),
            (Some(false), _) => (Prim::And, otherwise),
            (_, Some(true)) => (Prim::Or, then),
            _ => return None,
        };
        let opposite = self.apply(Prim::Not, &[condition]);
        Some(self.apply(connective, &[opposite, other]))
    }

    /// `a < b` chooses between `a` and `b` themselves, so a tie may go either way.
    fn extremum(&mut self, [a, b]: [Term; 2], then: Term, otherwise: Term) -> Option<Term> {
        let [x, y] = [a, b].map(|integer| self.facts.interval(&self.terms, integer));
        if x.max <= y.min {
            self.cite_interval(a, x);
            self.cite_interval(b, y);
            return Some(then);
        }
        if a > b { Some(term!(self, (Ite (Less b a) otherwise then))) } else { None }
    }

    fn same(&mut self, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(self.truth(true));
        }
        if self.terms[a].sort.is_integer() {
            return self.by_intervals(Prim::Same, a, b);
        }
        for (one, other) in [(a, b), (b, a)] {
            if let Some(truth) = self.terms.as_bool(one) {
                return Some(if truth { other } else { self.apply(Prim::Not, &[other]) });
            }
        }
        if self.terms[a].sort != Sort::Value {
            return None;
        }
        let (of_a, of_b) = (self.kinds(a), self.kinds(b));
        for (kinds, other) in [(of_a, b), (of_b, a)] {
            if Constant::of_type(kinds.into()).is_some() {
                return Some(self.apply(Prim::HasKind(kinds), &[other]));
            }
        }
        let are_constants = self.terms.as_constant(a).is_some() && self.terms.as_constant(b).is_some();
        if are_constants || !of_a.overlaps(of_b) { Some(self.truth(false)) } else { None }
    }

    fn has_kind(&mut self, kinds: Kinds, value: Term) -> Option<Term> {
        let possible = self.kinds(value);
        if possible.within(kinds) || !possible.overlaps(kinds) {
            return Some(self.truth(possible.within(kinds)));
        }
        // A box leaves two kinds open, so each question about it is one question or its opposite.
        let asked = match self.terms[value].head {
            Head::Prim(Prim::BoxNumber) => Kinds::INT32,
            Head::Prim(Prim::BoxBool) => Kinds::TRUE,
            _ => return None,
        };
        if kinds == asked {
            return None;
        }
        let answer = self.apply(Prim::HasKind(asked), &[value]);
        Some(if kinds.overlaps(asked) { answer } else { self.apply(Prim::Not, &[answer]) })
    }

    fn by_intervals(&mut self, prim: Prim, a: Term, b: Term) -> Option<Term> {
        let x = self.facts.interval(&self.terms, a);
        let y = if a == b { x } else { self.facts.interval(&self.terms, b) };
        let truth = bounds::decide(prim, x, y)?;
        if self.certifier.is_some() {
            self.cite_interval(a, x);
            if a != b {
                self.cite_interval(b, y);
            }
            for instance in self.interval_rules(prim, [a, b], [x, y]) {
                self.cite(|| instance);
            }
        }
        Some(self.truth(truth))
    }

    /// Applies the first rule that matches and whose conditions are plainly true.
    fn rewrite(&mut self, prim: Prim, args: &[Term]) -> Option<Term> {
        let rules = self.terms.rules.clone();
        rules.table().about(prim).find_map(|(index, rule)| self.attempt(|p| p.apply_rule(index, rule, args)))
    }

    fn apply_rule(&mut self, index: usize, rule: &Rule, args: &[Term]) -> Option<Term> {
        let Statement::Rewrite(replacement) = &rule.statement else { return None };
        let bindings = rule.match_operands(&mut self.terms, args)?;
        if index < RULES.all.len() {
            return self.replace(index, rule, replacement, args, bindings);
        }
        let is_outermost = self.rewrites_left.is_none();
        self.rewrites_left = Some(self.rewrites_left.unwrap_or(MAX_ADDED_REWRITES).checked_sub(1)?);
        let result = self.replace(index, rule, replacement, args, bindings);
        if is_outermost {
            self.rewrites_left = None;
        }
        result
    }

    fn replace(
        &mut self,
        index: usize,
        rule: &Rule,
        replacement: &Pattern,
        args: &[Term],
        bindings: Args,
    ) -> Option<Term> {
        for condition in &rule.conditions {
            let condition = self.build(condition, &bindings);
            if self.known(condition) != Some(true) {
                return None;
            }
        }
        self.rules_used.insert(index);
        if self.certifier.is_some() {
            self.cite_matched(&rule.trigger, args);
            self.cite(|| Reason::Instance(index, bindings.clone(), Vec::new()));
        }
        Some(self.build(replacement, &bindings))
    }

    /// Cites the definitions of the terms that the pattern's operands may have matched, innermost first.
    fn cite_matched(&mut self, pattern: &Pattern, args: &[Term]) {
        let Pattern::Apply(_, operands) = pattern else { return };
        for operand in operands {
            let Pattern::Apply(prim, _) = *operand else { continue };
            for &arg in args {
                let Some(inner) = self.terms.operands_of(prim, arg).map(Args::from_slice) else { continue };
                self.cite_matched(operand, &inner);
                self.cite_definition(arg);
                if prim.is_commutative() {
                    self.cite_operand_order(prim, &inner);
                }
            }
        }
    }

    fn build(&mut self, pattern: &Pattern, bindings: &[Term]) -> Term {
        let Pattern::Apply(prim, patterns) = pattern else {
            return pattern.build_verbatim(&mut self.terms, bindings);
        };
        let mut args = Args::new();
        for pattern in patterns {
            args.push(self.build(pattern, bindings));
        }
        self.apply(*prim, &args)
    }
}
