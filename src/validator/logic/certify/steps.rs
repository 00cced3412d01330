//! Collects the reasons for a step while the prover works it out. Without a certifier it does nothing.
//!
//! Steps nest, as calls of `apply` do. Each answer that is given while a step is open becomes one of its
//! premises, so the simplifier only has to add the terms that it looks inside and the rules that it uses.

use super::{Checker, Claim, Reason};
use crate::validator::logic::Prover;
use crate::validator::logic::smt::Theory;
use crate::validator::logic::term::Term;

#[derive(Default)]
pub struct Certifier {
    pub checker: Checker,
    /// The reasons of all the open steps, outermost first.
    reasons: Vec<Reason>,
    /// Where each open step's reasons start.
    starts: Vec<usize>,
}

impl Prover {
    #[inline]
    pub(in crate::validator::logic) fn open_step(&self) {
        if let Some(certifier) = &self.certifier {
            let Certifier { reasons, starts, .. } = &mut *certifier.borrow_mut();
            starts.push(reasons.len());
        }
    }

    /// Adds a reason to the innermost open step, if there is one.
    #[inline]
    pub(in crate::validator::logic) fn cite(&self, reason: impl FnOnce() -> Reason) {
        if let Some(certifier) = &self.certifier {
            let Certifier { reasons, starts, .. } = &mut *certifier.borrow_mut();
            if !starts.is_empty() {
                reasons.push(reason());
            }
        }
    }

    #[inline]
    pub(in crate::validator::logic) fn cite_definition(&self, term: Term) {
        self.cite(|| Reason::Definition(term));
    }

    /// Draws a conclusion from the reasons of the innermost open step. It stays open for more.
    #[inline]
    pub(in crate::validator::logic) fn conclude(&self, theory: Theory, claim: impl FnOnce() -> Claim) {
        if let Some(certifier) = &self.certifier {
            let Certifier { checker, reasons, starts } = &mut *certifier.borrow_mut();
            let start = *starts.last().expect("a step is open");
            checker.step(&self.terms, claim(), &reasons[start..], theory, self.limits(theory));
        }
    }

    #[inline]
    pub(in crate::validator::logic) fn close_step(&self) {
        if let Some(certifier) = &self.certifier {
            let Certifier { reasons, starts, .. } = &mut *certifier.borrow_mut();
            reasons.truncate(starts.pop().expect("a step is open"));
        }
    }

    /// Keeps what the attempt cites only if it gives something. Needless reasons make like steps differ.
    #[inline]
    pub(in crate::validator::logic) fn attempt<T>(
        &mut self,
        attempt: impl FnOnce(&mut Prover) -> Option<T>,
    ) -> Option<T> {
        let cited = self.certifier.as_mut().map_or(0, |certifier| certifier.get_mut().reasons.len());
        let outcome = attempt(self);
        if let (None, Some(certifier)) = (&outcome, &mut self.certifier) {
            certifier.get_mut().reasons.truncate(cited);
        }
        outcome
    }

    /// A whole step at once.
    pub(in crate::validator::logic) fn derive(&self, claim: Claim, reasons: &[Reason], theory: Theory) {
        if let Some(certifier) = &self.certifier {
            certifier.borrow_mut().checker.step(&self.terms, claim, reasons, theory, self.limits(theory));
        }
    }

    pub(in crate::validator::logic) fn needs_step(&self, claim: &Claim) -> bool {
        self.certifier
            .as_ref()
            .is_some_and(|certifier| certifier.borrow().checker.needs_step(&self.terms, claim))
    }
}
