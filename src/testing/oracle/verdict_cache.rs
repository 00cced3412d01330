//! Remembers verdicts by the graph's header and image, so that a graph is validated once, however many pipelines
//! and compilations make it.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::engine::TimedVerdict;

/// The header's index, and a 128-bit hash of the image under random keys.
type Fingerprint = (usize, [u64; 2]);

/// One cache serves one check, so all its verdicts have the same budget, and are certified or not alike.
#[derive(Default)]
pub struct VerdictCache {
    keys: [RandomState; 2],
    headers: RefCell<IndexSet<String, FxBuildHasher>>,
    known: RefCell<FxHashMap<Fingerprint, TimedVerdict>>,
}

impl VerdictCache {
    pub fn get_or_validate(
        &self,
        (header, image): (&str, &[u8]),
        validate: impl FnOnce() -> TimedVerdict,
    ) -> TimedVerdict {
        let (index, _) = self.headers.borrow_mut().insert_full(header.to_owned());
        let fingerprint = (index, self.keys.each_ref().map(|key| key.hash_one(image)));
        self.known.borrow_mut().entry(fingerprint).or_insert_with(validate).clone()
    }
}
