//! Remembers verdicts by the graph's text, so that a graph is validated once, however many pipelines
//! and compilations make it.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};

use rustc_hash::FxHashMap;

use crate::engine::TimedVerdict;

/// A 128-bit hash of the text, under random keys.
type Fingerprint = [u64; 2];

/// One cache serves one check, so all its verdicts have the same budget, and are certified or not alike.
#[derive(Default)]
pub struct VerdictCache {
    keys: [RandomState; 2],
    known: RefCell<FxHashMap<Fingerprint, TimedVerdict>>,
}

impl VerdictCache {
    pub fn get_or_validate(&self, text: &str, validate: impl FnOnce() -> TimedVerdict) -> TimedVerdict {
        let fingerprint = self.keys.each_ref().map(|key| key.hash_one(text));
        self.known.borrow_mut().entry(fingerprint).or_insert_with(validate).clone()
    }
}
