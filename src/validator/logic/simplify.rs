//! Builds terms in a normal form, under the facts of the current path.
//!
//! Built in here are constant folding, operand order, propositional logic, and what follows from a
//! value's kinds or an integer's interval. Every other rewrite comes from `proofs/`.

use smallvec::SmallVec;

use super::Prover;
use super::bounds::Interval;
use super::rules::{Bindings, Pattern, RULES, Statement};
use super::term::{Args, Head, Sort, Term};
use crate::ir::meaning::Domain;
use crate::ir::{Constant, ObjectId, Prim, Scalar, term, text};
use crate::runtime::Kinds;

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
        let scalars: Option<SmallVec<[Scalar; 3]>> =
            operands.iter().map(|operand| self.terms.as_scalar(*operand)).collect();
        if let Some(folded) = scalars.and_then(|scalars| prim.evaluate(&scalars)) {
            return self.scalar(folded);
        }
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
        }
        // `Low` goes down through sums, whose operands may be shared many times over.
        if let (Prim::Low, Some(low)) = (prim, self.lows.get(&args[0])) {
            return *low;
        }
        let term = self.built_in(prim, &args).or_else(|| self.rewrite(prim, &args));
        let term = term.unwrap_or_else(|| self.terms.prim(prim, &args));
        if prim == Prim::Low {
            self.lows.insert(args[0], term);
        }
        match self.terms[term].sort {
            Sort::Bool => self.facts.truth(term).map_or(term, |truth| self.truth(truth)),
            _ => term,
        }
    }
}

impl Prover {
    pub fn constant(&mut self, constant: &Constant) -> Term {
        self.terms.value(constant)
    }

    pub fn truth(&mut self, truth: bool) -> Term {
        self.scalar(Scalar::Bool(truth))
    }

    /// Whether the term is plainly true or plainly false here.
    pub fn known(&self, term: Term) -> Option<bool> {
        let negated = || Some(!self.facts.truth(self.terms.operands_of(Prim::Not, term)?[0])?);
        self.terms.as_bool(term).or_else(|| self.facts.truth(term)).or_else(negated)
    }

    pub fn kinds(&self, value: Term) -> Kinds {
        self.facts.kinds(&self.terms, value)
    }

    /// The integer's value, if the facts leave it only one.
    pub fn only_value(&self, integer: Term) -> Option<i128> {
        self.interval(integer).only()
    }

    fn interval(&self, integer: Term) -> Interval {
        self.facts.interval(&self.terms, integer)
    }

    fn built_in(&mut self, prim: Prim, args: &[Term]) -> Option<Term> {
        let (a, b) = (args[0], args[args.len() - 1]);
        match prim {
            Prim::Not => self
                .terms
                .as_bool(a)
                .map(|truth| self.truth(!truth))
                .or_else(|| Some(self.terms.operands_of(Prim::Not, a)?[0])),
            Prim::And | Prim::Or => self.connective(prim == Prim::Or, a, b),
            Prim::Ite => self.choice(a, args[1], b),
            Prim::Same => self.same(a, b),
            Prim::HasKind(kinds) => self.has_kind(kinds, a),
            Prim::StringLength => match self.terms.as_constant(a)? {
                Constant::String(units) => Some(self.terms.scalar(Scalar::I32(units.len() as i32))),
                _ => None,
            },
            Prim::CharCode => {
                let index = usize::try_from(self.only_value(b)?).ok()?;
                let Constant::String(units) = self.terms.as_constant(a)? else { return None };
                Some(self.terms.scalar(Scalar::I32((*units.get(index)?).into())))
            }
            _ => self.by_intervals(prim, a, b).map(|truth| self.truth(truth)),
        }
    }

    /// `decisive` is the operand that settles it: true for `or`, false for `and`.
    fn connective(&mut self, decisive: bool, a: Term, b: Term) -> Option<Term> {
        for (one, other) in [(a, b), (b, a)] {
            if let Some(truth) = self.terms.as_bool(one) {
                return Some(if truth == decisive { one } else { other });
            }
            if self.terms.operands_of(Prim::Not, one) == Some(&[other]) {
                return Some(self.truth(decisive));
            }
        }
        (a == b).then_some(a)
    }

    fn choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if let Some(truth) = self.terms.as_bool(condition) {
            return Some(if truth { then } else { otherwise });
        }
        if let Some(&[opposite]) = self.terms.operands_of(Prim::Not, condition) {
            return Some(self.apply(Prim::Ite, &[opposite, otherwise, then]));
        }
        if let Some(&[a, b]) = self.terms.operands_of(Prim::Less, condition)
            && ([then, otherwise] == [a, b] || [then, otherwise] == [b, a])
        {
            return self.extremum([a, b], then, otherwise);
        }
        let (unless, other) = match (self.terms.as_bool(then), self.terms.as_bool(otherwise)) {
            _ if then == otherwise => return Some(then),
            (Some(true), _) => return Some(self.apply(Prim::Or, &[condition, otherwise])),
            (_, Some(false)) => return Some(self.apply(Prim::And, &[condition, then])),
            (Some(false), _) => (Prim::And, otherwise),
            (_, Some(true)) => (Prim::Or, then),
            _ => return None,
        };
        let opposite = self.apply(Prim::Not, &[condition]);
        Some(self.apply(unless, &[opposite, other]))
    }

    /// `a < b` chooses between `a` and `b` themselves, so a tie may go either way.
    fn extremum(&mut self, [a, b]: [Term; 2], then: Term, otherwise: Term) -> Option<Term> {
        if self.interval(a).max <= self.interval(b).min {
            return Some(then);
        }
        (a > b).then(|| term!(self, (Ite (Less b a) otherwise then)))
    }

    fn same(&mut self, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(self.truth(true));
        }
        if self.terms[a].sort.is_integer() {
            return self.by_intervals(Prim::Same, a, b).map(|truth| self.truth(truth));
        }
        for (one, other) in [(a, b), (b, a)] {
            if let Some(truth) = self.terms.as_bool(one) {
                return Some(if truth { other } else { self.apply(Prim::Not, &[other]) });
            }
            if self.terms[one].sort == Sort::Value && Constant::of_type(self.kinds(one).into()).is_some() {
                return Some(self.apply(Prim::HasKind(self.kinds(one)), &[other]));
            }
        }
        let constants = self.terms.as_constant(a).is_some() && self.terms.as_constant(b).is_some();
        (constants || !self.kinds(a).overlaps(self.kinds(b))).then(|| self.truth(false))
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
        (kinds != asked).then(|| {
            let answer = self.apply(Prim::HasKind(asked), &[value]);
            if kinds.overlaps(asked) { answer } else { self.apply(Prim::Not, &[answer]) }
        })
    }

    fn by_intervals(&self, prim: Prim, a: Term, b: Term) -> Option<bool> {
        if !matches!(prim, Prim::Same | Prim::Less | Prim::Below | Prim::Fits(_) | Prim::ProductFits) {
            return None;
        }
        let (x, y) = (self.interval(a), self.interval(b));
        let (always, never) = match prim {
            Prim::Same => (x.only().is_some() && x == y, x.intersect(y).is_empty()),
            Prim::Below if x.min < 0 || y.min < 0 => (false, a == b || (x.max < 0 && y.min >= 0)),
            Prim::Less | Prim::Below => (x.max < y.min, a == b || x.min >= y.max),
            Prim::Fits(bits) => (x.fits(bits), x.intersect(Interval::signed(bits)).is_empty()),
            _ => (x.magnitude() * y.magnitude() <= 1 << 53, false),
        };
        (always || never).then_some(always)
    }

    /// Applies the first rule that matches and whose conditions are plainly true.
    fn rewrite(&mut self, prim: Prim, args: &[Term]) -> Option<Term> {
        for (index, rule) in RULES.about(prim) {
            let Statement::Rewrite(replacement) = &rule.statement else { continue };
            let Some(bindings) = rule.match_operands(&mut self.terms, args) else { continue };
            let holds = |condition: &Pattern| {
                let condition = self.build(condition, &bindings);
                self.known(condition) == Some(true)
            };
            if rule.conditions.iter().all(holds) {
                self.rules_used.insert(index);
                return Some(self.build(replacement, &bindings));
            }
        }
        None
    }

    fn build(&mut self, pattern: &Pattern, bindings: &Bindings) -> Term {
        let Pattern::Apply(prim, patterns) = pattern else {
            return pattern.build_verbatim(&mut self.terms, bindings);
        };
        let args: Args = patterns.iter().map(|pattern| self.build(pattern, bindings)).collect();
        self.apply(*prim, &args)
    }
}
