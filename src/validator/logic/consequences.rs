//! Takes a new fact apart, and enters in the tables what it says of truths, kinds and intervals.

use super::Prover;
use super::bounds::{self, Interval};
use super::certify::Claim;
use super::smt::Theory;
use super::term::{Args, Head, Sort, Term};
use crate::ir::Prim;
use crate::ir::meaning::Domain;
use crate::runtime::Kinds;

impl Prover {
    /// The fact must have been assumed or proved.
    pub(super) fn add_fact(&mut self, fact: Term) {
        let mut pending = vec![(fact, true)];
        while let Some((term, truth)) = pending.pop() {
            self.open_step();
            self.confirm(|| Claim::Truth(term, truth));
            self.add_truth(term, truth, &mut pending);
            self.close_step();
        }
    }

    /// Leaves in `pending` the parts that it splits into.
    fn add_truth(&mut self, term: Term, truth: bool, pending: &mut Vec<(Term, bool)>) {
        if let Some(known) = self.terms.as_bool(term).or(self.facts.truth(term)) {
            if known != truth {
                self.confirm(|| Claim::Truth(term, known));
                self.contradict();
            }
            return;
        }
        self.cite_definition(term);
        let (head, args) = (self.terms[term].head, Args::from_slice(&self.terms[term].args));
        if head == Head::Prim(Prim::Not) {
            self.conclude(Theory::Abstract, || Claim::Truth(args[0], !truth));
            pending.push((args[0], !truth));
            return;
        }
        self.facts.record_truth(term, truth);
        if head == Head::Prim(if truth { Prim::And } else { Prim::Or }) {
            for arg in args {
                self.conclude(Theory::Abstract, || Claim::Truth(arg, truth));
                pending.push((arg, truth));
            }
            return;
        }
        self.facts.push(if truth { term } else { self.terms.prim(Prim::Not, &[term]) });
        if let Head::Prim(prim) = head {
            self.draw_consequences(prim, [args[0], args[args.len() - 1]], truth);
        }
    }

    pub(super) fn add_equality(&mut self, term: Term, better: Term) {
        self.open_step();
        self.confirm(|| Claim::Equal(term, better));
        let same = self.apply(Prim::Same, &[term, better]);
        self.conclude(Theory::Abstract, || Claim::Truth(same, true));
        self.close_step();
        self.add_fact(same);
        self.facts.prefer(term, better);
    }

    /// Carries what is known of a 64-bit integer over to its low half, if they are the same number.
    pub fn share_interval_with_low_half(&mut self, wide: Term) {
        self.open_step();
        let (interval, low) = (self.facts.interval(&self.terms, wide), self.apply(Prim::Low, &[wide]));
        if interval.fits(32) {
            self.confirm(|| Claim::Within(wide, interval));
            self.narrow_interval(low, interval);
        }
        self.close_step();
    }

    /// The interval, which becomes a premise of the open step.
    pub(super) fn interval(&self, integer: Term) -> Interval {
        let interval = self.facts.interval(&self.terms, integer);
        self.cite_interval(integer, interval);
        interval
    }

    /// The solver sees a scalar's value, so it needs no interval for one.
    pub(super) fn cite_interval(&self, integer: Term, interval: Interval) {
        if self.certifier.is_some() && self.terms.as_scalar(integer).is_none() {
            self.confirm(|| Claim::Within(integer, interval));
        }
    }

    fn draw_consequences(&mut self, prim: Prim, [a, b]: [Term; 2], truth: bool) {
        if let Prim::HasKind(kinds) = prim {
            self.narrow_kinds(a, if truth { kinds } else { Kinds::ANY - kinds });
        } else if prim == Prim::Same && truth && self.terms[a].sort == Sort::Value {
            let common = self.kinds(a) & self.kinds(b);
            self.narrow_kinds(a, common);
            self.narrow_kinds(b, common);
        } else if self.terms[a].sort.is_integer() {
            let [x, y] = [a, b].map(|integer| self.facts.interval(&self.terms, integer));
            if let Some([narrower_x, narrower_y]) = bounds::given_comparison(prim, truth, x, y) {
                self.cite_interval(a, x);
                self.cite_interval(b, y);
                self.narrow_interval(a, narrower_x);
                self.narrow_interval(b, narrower_y);
            }
        }
    }

    fn narrow_kinds(&mut self, value: Term, kinds: Kinds) {
        let narrowed = self.kinds(value) & kinds;
        self.conclude(Theory::Abstract, || Claim::Kinds(value, narrowed));
        self.facts.record_kinds(value, narrowed);
        if narrowed.is_empty() {
            self.contradict();
        }
    }

    fn narrow_interval(&mut self, term: Term, interval: Interval) {
        #[cfg(test)]
        let interval = super::certify::mistakes::in_narrowing(interval);
        let narrowed = self.interval(term).intersect(interval);
        if narrowed.is_empty() {
            self.contradict();
        } else if self.terms.as_scalar(term).is_none() {
            self.conclude(Theory::Abstract, || Claim::Within(term, narrowed));
            self.facts.record_interval(term, narrowed);
        }
    }

    fn contradict(&mut self) {
        self.conclude(Theory::Abstract, || Claim::Contradiction);
        self.facts.record_contradiction(&mut self.terms);
    }
}
