//! The parts of a heap that have changed, each with its latest term.
//!
//! Heaps are copied and compared at every resume point, and a large object literal changes hundreds of
//! parts. So copies share the bulk, and only the last few changes are copied or compared.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::logic::{Part, Term};

const MIN_RECENT: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Changes {
    older: Option<Rc<IndexMap<Part, Term, FxBuildHasher>>>,
    /// These override the older ones.
    recent: Rc<Vec<(Part, Term)>>,
}

impl Changes {
    pub fn get(&self, part: &Part) -> Option<Term> {
        match self.recent.iter().find(|(changed, _)| changed == part) {
            Some((_, memory)) => Some(*memory),
            None => self.older.as_ref()?.get(part).copied(),
        }
    }

    pub fn set(&mut self, part: &Part, memory: Term) {
        let recent = Rc::make_mut(&mut self.recent);
        match recent.iter_mut().find(|(changed, _)| changed == part) {
            Some(entry) => entry.1 = memory,
            None => recent.push((part.clone(), memory)),
        }
        // This balances the cost of copying the bulk against that of searching the recent ones.
        if recent.len() > MIN_RECENT + self.older.as_ref().map_or(0, |older| older.len().isqrt()) {
            Rc::make_mut(self.older.get_or_insert_default()).extend(recent.drain(..));
        }
    }

    /// The parts that have not the same entry in both, each once.
    pub fn differences(&self, other: &Changes) -> Vec<Part> {
        let shares_older = self.older.as_ref().map(Rc::as_ptr) == other.older.as_ref().map(Rc::as_ptr);
        if shares_older && self.recent == other.recent {
            return Vec::new();
        }
        let mut differing = IndexSet::with_hasher(FxBuildHasher);
        for side in [self, other] {
            let older = side.older.iter().filter(|_| !shares_older).flat_map(|older| older.keys());
            for part in older.chain(side.recent.iter().map(|(part, _)| part)) {
                if self.get(part) != other.get(part) {
                    differing.insert(part);
                }
            }
        }
        differing.into_iter().cloned().collect()
    }
}
