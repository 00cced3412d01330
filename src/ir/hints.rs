//! Hints: going through resume points at the cost of what changes from one to the next.
//!
//! A *hint* is one slot that is not as it was at the last resume point, like the DFG's `MovHint`. It needs
//! no instruction here. Each row of [`Slots`] is made from the one before, and shares the rest with it, so
//! [`Slots::hints`] finds what changed without looking at what did not.
//!
//! ```text
//! r1 = resume @7 [v0, v1, v2, ... v999]
//! r2 = resume @9 like r1 length 1001 {2: v1000, 1000: v1}
//! ```
//!
//! Each type here remembers the last row that it saw. The order of the rows affects only the time taken.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{FrameId, Graph, Resume, ResumeId, Slot, Slots, ValueId};
use crate::persistent::Indices;

/// Up to this many slots, it is quicker to look at them all than to keep track of changes.
pub const SHORT_FRAME: usize = 32;

impl Graph {
    /// Visits each value that is in a slot of one of these resume points, once or more.
    pub(crate) fn each_slot_value(
        &self,
        resumes: impl IntoIterator<Item = ResumeId>,
        mut visit: impl FnMut(ValueId),
    ) {
        let mut last: SecondaryMap<FrameId, Slots> = SecondaryMap::new();
        for id in resumes {
            let Resume { site, slots, .. } = &self[id];
            for value in slots.hints(&last[site.frame]).filter_map(|(_, slot)| slot.value()) {
                visit(value);
            }
            last[site.frame] = slots.clone();
        }
    }
}

/// Makes the same change to many resume points, and keeps their rows shared.
#[derive(Default)]
pub struct SlotRewriter {
    /// For each frame, the last row and what became of it.
    last: SecondaryMap<FrameId, (Slots, Slots)>,
}

impl SlotRewriter {
    /// `change` must give what it gave the last time, except at the indices that are `outdated`.
    pub fn rewrite_at(
        &mut self,
        resume: &mut Resume,
        outdated: impl IntoIterator<Item = usize>,
        mut change: impl FnMut(usize, Slot) -> Slot,
    ) {
        let (old, new) = &mut self.last[resume.site.frame];
        new.resize(resume.slots.len());
        for index in resume.slots.differences(old).into_iter().chain(outdated) {
            if let Some(slot) = resume.slots.try_get(index) {
                new.set(index, change(index, slot));
            }
        }
        *old = std::mem::replace(&mut resume.slots, new.clone());
    }

    /// `change` must be the same each time.
    pub fn rewrite_values(&mut self, resume: &mut Resume, mut change: impl FnMut(ValueId) -> ValueId) {
        if resume.slots.len() <= SHORT_FRAME {
            resume.slots.update(|slot| slot.map_value(&mut change));
        } else {
            self.rewrite_at(resume, [], |_, slot| slot.map_value(&mut change));
        }
    }
}

/// Follows one frame's row, and knows which of its slots depend on what.
#[derive(Clone)]
pub struct Dependents<K> {
    slots: Slots,
    pairs: BTreeSet<(K, usize)>,
}

impl<K> Default for Dependents<K> {
    fn default() -> Self {
        Dependents { slots: Slots::default(), pairs: BTreeSet::new() }
    }
}

impl<K: Copy + Ord> Dependents<K> {
    /// Moves on to this row, and gives the indices of its hints. `source` must be the same each time.
    pub fn advance(&mut self, next: &Slots, source: impl Fn(Slot) -> Option<K>) -> Indices {
        let mut changed = next.differences(&self.slots);
        for &index in &changed {
            if let Some(old) = self.slots.try_get(index).and_then(&source) {
                self.pairs.remove(&(old, index));
            }
            if let Some(new) = next.try_get(index).and_then(&source) {
                self.pairs.insert((new, index));
            }
        }
        self.slots = next.clone();
        changed.retain(|index| *index < next.len());
        changed
    }

    /// The indices of the slots that depend on it.
    pub fn of(&self, source: K) -> impl Iterator<Item = usize> + '_ {
        self.pairs.range((source, 0)..=(source, usize::MAX)).map(|(_, index)| *index)
    }
}

/// As [`Graph::each_resume_input`], for one who wants only some of the inputs, of one exit after another.
#[derive(Default)]
pub struct ResumeInputs {
    /// The last long chain of rows, outermost first.
    rows: SmallVec<[Slots; 2]>,
    /// How many times its slots read each input that is wanted.
    counts: BTreeMap<ValueId, u32>,
}

impl ResumeInputs {
    /// A value that was once not wanted must never be.
    pub fn at(
        &mut self,
        graph: &Graph,
        resume: ResumeId,
        is_wanted: impl Fn(ValueId) -> bool,
    ) -> SmallVec<[ValueId; 16]> {
        let mut chain: SmallVec<[&Slots; 4]> = graph.resume_chain(resume).map(|frame| &frame.slots).collect();
        if chain.iter().all(|slots| slots.len() <= SHORT_FRAME) {
            let mut inputs = SmallVec::new();
            graph.each_resume_input(resume, |input| inputs.push(input));
            inputs.retain(|input| is_wanted(*input));
            return inputs;
        }
        chain.reverse();
        let blank = Slots::default();
        self.rows.resize(self.rows.len().max(chain.len()), blank.clone());
        for (depth, row) in self.rows.iter_mut().enumerate() {
            let next = chain.get(depth).copied().unwrap_or(&blank);
            for index in next.differences(row) {
                if let Some(Slot::Value(old)) = row.try_get(index) {
                    graph.each_slot_input(old, |input| {
                        self.counts.entry(input).and_modify(|count| *count = count.saturating_sub(1));
                    });
                }
                if let Some(Slot::Value(new)) = next.try_get(index) {
                    graph.each_slot_input(new, |input| {
                        if is_wanted(input) {
                            *self.counts.entry(input).or_default() += 1;
                        }
                    });
                }
            }
            *row = next.clone();
        }
        self.counts.retain(|&input, count| *count > 0 && is_wanted(input));
        self.counts.keys().copied().collect()
    }
}
