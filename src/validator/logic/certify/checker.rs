//! Keeps the claims that are confirmed on the current path. This file is trusted.
//!
//! A claim is confirmed if it was assumed, if it holds by definition, or if z3 shows that it follows
//! from confirmed claims and proved rules. It stays so until an assumption that it rests on is dropped.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::{Claim, Reason, Translation};
use crate::validator::logic::smt::{Query, Theory};
use crate::validator::logic::solver::{self, Answer, Limits};
use crate::validator::logic::term::{Term, Terms};

/// Assumptions are numbered from 1, and no number is used twice. A claim keeps that of the latest one
/// that it rests on, or 0. They are dropped latest first, so while that one stands the others do.
type Assumption = u64;

/// The first claim that could not be confirmed.
pub struct Unconfirmed {
    pub claim: Claim,
    /// What z3 said of the step. `None` if there was no well-formed step to ask about.
    pub answer: Option<Answer>,
}

#[derive(Default)]
pub struct Checker {
    /// The assumptions of the current path, in increasing order.
    assumptions: Vec<Assumption>,
    latest: Assumption,
    confirmed: FxHashMap<Claim, Assumption>,
    /// The table that steps are translated into, and the denials there that z3 has shown to be impossible.
    formulas: Terms,
    impossible: FxHashSet<Vec<Term>>,
    pub rules_used: BTreeSet<usize>,
    pub unconfirmed: Option<Unconfirmed>,
    /// The queries that confirmed a step, if someone wants them.
    pub queries: Option<IndexSet<Query>>,
}

impl Checker {
    pub fn assume(&mut self, terms: &Terms, claim: Claim) {
        if self.support(terms, &claim).is_none() {
            self.latest += 1;
            self.assumptions.push(self.latest);
            self.confirmed.insert(claim, self.latest);
        }
    }

    pub fn assumption_count(&self) -> usize {
        self.assumptions.len()
    }

    pub fn keep_first_assumptions(&mut self, count: usize) {
        self.assumptions.truncate(count);
    }

    /// The latest assumption that the claim rests on, if it is confirmed.
    fn support(&self, terms: &Terms, claim: &Claim) -> Option<Assumption> {
        if claim.holds_by_definition(terms) {
            return Some(0);
        }
        let stands =
            |assumption: &Assumption| *assumption == 0 || self.assumptions.binary_search(assumption).is_ok();
        let look_up = |claim: &Claim| self.confirmed.get(claim).copied().filter(stands);
        look_up(claim).or_else(|| look_up(&Claim::Contradiction))
    }

    /// Whether a step to the claim would be of use: it is not confirmed, and the proof has not failed.
    pub fn needs_step(&self, terms: &Terms, claim: &Claim) -> bool {
        self.unconfirmed.is_none() && self.support(terms, claim).is_none()
    }

    /// Fails the proof unless the claim is confirmed.
    pub fn require(&mut self, terms: &Terms, claim: &Claim) {
        if self.needs_step(terms, claim) {
            self.unconfirmed = Some(Unconfirmed { claim: claim.clone(), answer: None });
        }
    }

    /// Confirms the claim, or else fails the proof.
    pub fn step(&mut self, terms: &Terms, claim: Claim, reasons: &[Reason], theory: Theory, limits: Limits) {
        if self.needs_step(terms, &claim) {
            match self.check(terms, &claim, reasons, theory, limits) {
                Ok(support) => _ = self.confirmed.insert(claim, support),
                Err(unconfirmed) => self.unconfirmed = Some(unconfirmed),
            }
        }
    }

    fn check(
        &mut self,
        terms: &Terms,
        claim: &Claim,
        reasons: &[Reason],
        theory: Theory,
        limits: Limits,
    ) -> Result<Assumption, Unconfirmed> {
        let unsupported = |claim: &Claim| Unconfirmed { claim: claim.clone(), answer: None };
        let mut support = 0;
        for reason in reasons {
            match reason {
                Reason::Premise(premise) => {
                    support = support.max(self.support(terms, premise).ok_or_else(|| unsupported(premise))?);
                }
                Reason::Instance(rule, ..) => _ = self.rules_used.insert(*rule),
                Reason::Definition(_) | Reason::ReadOfStore(..) => {}
            }
        }
        let denial = Translation::new(terms, &mut self.formulas).denial(reasons, claim);
        let denial = denial.ok_or_else(|| unsupported(claim))?;
        if !self.impossible.contains(&denial) {
            let query = Query::new(&self.formulas, theory, &denial, &[]);
            let answer = solver::check_step(&query, limits);
            if answer != Answer::Unsatisfiable {
                return Err(Unconfirmed { claim: claim.clone(), answer: Some(answer) });
            }
            self.impossible.insert(denial);
            if let Some(queries) = &mut self.queries {
                queries.insert(query);
            }
        }
        Ok(support)
    }
}
