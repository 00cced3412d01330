//! Remembers verdicts by the graph's text, which holds all that a verdict depends on.
//!
//! So a graph is validated once, however many stages and engines make it, and no pass has to be
//! believed when it says that it changed nothing.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::ir::{self, Graph};
use crate::validator::{self, Budget, Validator, Verdict};

/// A 128-bit hash of the text and the budget, under random keys.
type Fingerprint = [u64; 2];

#[derive(Default)]
pub struct Verdicts {
    keys: [RandomState; 2],
    known: RefCell<FxHashMap<Fingerprint, (Rc<Verdict>, Duration)>>,
}

impl Verdicts {
    /// The verdict, and how long it took when it was first reached.
    pub(super) fn of(
        &self,
        graph: &Graph,
        budget: Budget,
        validator: &mut Validator,
    ) -> (Rc<Verdict>, Duration) {
        let start = Instant::now();
        // Only a well-formed graph is sure to print faithfully.
        if let Some(refuted) = validator::check_structure(graph) {
            return (Rc::new(refuted), start.elapsed());
        }
        let text = ir::text::print(graph);
        let fingerprint =
            self.keys.each_ref().map(|key| key.hash_one((&text, budget.rlimit, budget.timeout_ms)));
        let validate = || (Rc::new(validator.validate(graph)), start.elapsed());
        self.known.borrow_mut().entry(fingerprint).or_insert_with(validate).clone()
    }
}
