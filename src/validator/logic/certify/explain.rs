//! Finds the steps to an answer that was looked up, in the tables of facts or in a term's structure.
//!
//! Most intervals and kinds that are computed settle nothing, so these steps are made only on demand.

use super::{Claim, Reason};
use crate::ir::{Prim, Scalar};
use crate::runtime::Kinds;
use crate::validator::logic::Prover;
use crate::validator::logic::bounds::{self, Interval};
use crate::validator::logic::facts::INTERVAL_DEPTH;
use crate::validator::logic::rules::{RULES, Statement};
use crate::validator::logic::smt::Theory;
use crate::validator::logic::term::{Args, Head, Term};

impl Prover {
    pub(in crate::validator::logic) fn explain(&self, claim: &Claim) {
        match *claim {
            Claim::Truth(term, truth) => {
                if let Some(&[opposite]) = self.terms.operands_of(Prim::Not, term) {
                    let reasons = [Reason::Definition(term), Reason::Premise(Claim::Truth(opposite, !truth))];
                    self.derive(claim.clone(), &reasons, Theory::Abstract);
                }
            }
            Claim::Kinds(value, _) => {
                self.explain_evident(value);
                let recorded = Claim::Kinds(value, self.facts.recorded_kinds(value));
                let reasons = [self.evident_claim(value), recorded].map(Reason::Premise);
                self.derive(claim.clone(), &reasons, Theory::Abstract);
            }
            Claim::Within(term, _) => self.explain_interval(term, INTERVAL_DEPTH),
            // These get their steps as they are worked out.
            Claim::Equal(..) | Claim::Gives(..) | Claim::Contradiction => {}
        }
    }

    /// Follows `Facts::interval_to_depth`, which intersects up to three intervals.
    fn explain_interval(&self, term: Term, depth: u32) {
        let interval = self.facts.interval_to_depth(&self.terms, term, depth);
        if !self.needs_step(&Claim::Within(term, interval)) {
            return;
        }
        let evident = self.terms.evident_interval(term);
        if interval == evident {
            return self.explain_evident(term);
        }
        let mut parts = Vec::from_iter(self.facts.recorded_interval(term));
        if depth > 0 {
            let of_operand = |operand: Term| self.facts.interval_to_depth(&self.terms, operand, depth - 1);
            let derived = bounds::of_node(&self.terms, &self.terms[term], of_operand);
            if derived != evident && self.needs_step(&Claim::Within(term, derived)) {
                for operand in self.integer_operands(term) {
                    self.explain_interval(operand, depth - 1);
                }
                for zero in self.zeros_in_choice(term) {
                    self.explain_evident(zero);
                }
                let (reasons, theory) = self.reasons_for_interval(term, of_operand);
                self.derive(Claim::Within(term, derived), &reasons, theory);
            }
            if derived != evident {
                parts.push(derived);
            }
        }
        if self.needs_step(&Claim::Within(term, interval)) {
            self.explain_evident(term);
            parts.push(evident);
            let reasons: Vec<Reason> =
                parts.into_iter().map(|part| Reason::Premise(Claim::Within(term, part))).collect();
            self.derive(Claim::Within(term, interval), &reasons, Theory::Abstract);
        }
    }

    /// What the structure alone says of an integer or a value.
    fn evident_claim(&self, term: Term) -> Claim {
        if self.terms[term].sort.is_integer() {
            Claim::Within(term, self.terms.evident_interval(term))
        } else {
            Claim::Kinds(term, self.terms.evident_kinds(term))
        }
    }

    fn explain_evident(&self, root: Term) {
        let mut pending = vec![root];
        while let Some(term) = pending.pop() {
            let claim = self.evident_claim(term);
            if !self.needs_step(&claim) {
                continue;
            }
            let (reasons, theory) = if self.terms[term].sort.is_integer() {
                self.reasons_for_interval(term, |operand| self.terms.evident_interval(operand))
            } else {
                self.reasons_for_kinds(term)
            };
            let missing = reasons.iter().find_map(|reason| match reason {
                Reason::Premise(premise @ (Claim::Within(operand, _) | Claim::Kinds(operand, _))) => {
                    Some(*operand).filter(|_| self.needs_step(premise))
                }
                _ => None,
            });
            match missing {
                Some(operand) => pending.extend([term, operand]),
                None => self.derive(claim, &reasons, theory),
            }
        }
    }

    /// Those that are not scalars, since the solver sees a scalar's value.
    fn integer_operands(&self, term: Term) -> impl Iterator<Item = Term> {
        let is_open = |operand: &Term| {
            self.terms[*operand].sort.is_integer() && self.terms.as_scalar(*operand).is_none()
        };
        self.terms[term].args.iter().copied().filter(is_open)
    }

    /// The parts of a choice that show it to be a minimum, a maximum or an absolute value.
    fn parts_of_choice(&self, term: Term) -> Args {
        let mut parts = Args::new();
        if let Some(&[condition, then, otherwise]) = self.terms.operands_of(Prim::Ite, term)
            && self.terms.operands_of(Prim::Less, condition).is_some()
        {
            if self.terms.operands_of(Prim::SignExtend, otherwise).is_some()
                && self.terms.operands_of(Prim::Sub, then).is_some()
            {
                parts.extend([otherwise, then]);
            }
            parts.push(condition);
        }
        parts
    }

    fn zeros_in_choice(&self, term: Term) -> impl Iterator<Item = Term> {
        let operands = self.parts_of_choice(term).into_iter().flat_map(|part| self.integer_operands(part));
        operands.filter(|operand| self.terms.evident_interval(*operand).only() == Some(0))
    }

    /// For the interval that `bounds::of_node` gives.
    fn reasons_for_interval(
        &self,
        term: Term,
        of_operand: impl Fn(Term) -> Interval,
    ) -> (Vec<Reason>, Theory) {
        let mut reasons: Vec<Reason> =
            self.parts_of_choice(term).into_iter().map(Reason::Definition).collect();
        reasons.push(Reason::Definition(term));
        reasons.extend(self.zeros_in_choice(term).map(|zero| Reason::Premise(self.evident_claim(zero))));
        for operand in self.integer_operands(term) {
            reasons.push(Reason::Premise(Claim::Within(operand, of_operand(operand))));
        }
        if let Some(number) = self.terms.operands_of(Prim::Clamp, term) {
            reasons.push(Reason::Instance(RULES.index_of("clamp_gives_a_byte"), number.into(), Vec::new()));
        }
        let (Head::Prim(prim), &[x, y]) = (self.terms[term].head, self.terms[term].args.as_slice()) else {
            return (reasons, Theory::Abstract);
        };
        reasons.extend(self.interval_rules(prim, [x, y], [of_operand(x), of_operand(y)]));
        // The rules for these speak of the results at the ends of the intervals, which z3 must compute.
        (reasons, if matches!(prim, Prim::Mul | Prim::Div) { Theory::Integers } else { Theory::Abstract })
    }

    /// Instances of the rules in `proofs/intervals.rules` that are about this operation.
    pub(in crate::validator::logic) fn interval_rules(
        &self,
        prim: Prim,
        operands: [Term; 2],
        [x, y]: [Interval; 2],
    ) -> Vec<Reason> {
        let sort = self.terms[operands[0]].sort;
        let ends: Vec<Scalar> = [x.min, x.max, y.min, y.max].map(|end| bounds::scalar(sort, end)).into();
        let rules = self.terms.rules.table().about(prim).filter(|(_, rule)| {
            matches!(rule.statement, Statement::Interval(_)) && rule.parameters[0].1 == sort
        });
        rules.map(|(index, _)| Reason::Instance(index, Args::from_slice(&operands), ends.clone())).collect()
    }

    /// For the kinds that `kinds::of_node` gives.
    fn reasons_for_kinds(&self, value: Term) -> (Vec<Reason>, Theory) {
        let mut reasons = Vec::new();
        let mut theory = Theory::Abstract;
        if let Some(&[_, then, otherwise]) = self.terms.operands_of(Prim::Ite, value) {
            reasons.extend([then, otherwise].map(|arm| Reason::Premise(self.evident_claim(arm))));
        } else if let Some(&[number]) = self.terms.operands_of(Prim::BoxNumber, value)
            && self.terms.evident_kinds(value) != Kinds::NUMBER
        {
            if let Some(operands @ &[integer, _]) = self.terms.operands_of(Prim::Whole, number) {
                reasons.extend([
                    Reason::Definition(number),
                    Reason::Premise(self.evident_claim(integer)),
                    Reason::Instance(RULES.index_of("whole_is_int32"), operands.into(), Vec::new()),
                ]);
            } else {
                theory = Theory::Exact;
            }
        }
        reasons.push(Reason::Definition(value));
        (reasons, theory)
    }
}
