//! Keeps the reference close behind the optimized graph in a long run of branches.
//!
//! The reference moves only at resume points, and a `switch` has none between its tests. Each case would
//! take the reference through all the tests before it again. So every few branches a copy of it is run
//! up to the branch, and the cases below start from that copy.
//!
//! A checkpoint is a state that the reference is proved to reach on this path, so a match from there is
//! as good as any. But the branch's site is only a hint, and may lie past the next resume point. So a
//! match that fails from the checkpoint is tried again without it.

use super::failure::Checked;
use super::logic::Effort;
use super::walk::{State, Walk};
use crate::ir::Site;

const BRANCHES_PER_CHECKPOINT: u32 = 4;

impl Walk<'_> {
    pub fn pass_branch(&mut self, state: &mut State, site: Site) {
        state.branches_since_match += 1;
        // A checkpoint that could not be made would not be made further on either.
        let is_due = match state.checkpoint {
            Some(_) => state.branches_since_match.is_multiple_of(BRANCHES_PER_CHECKPOINT),
            None => state.branches_since_match == 2 * BRANCHES_PER_CHECKPOINT,
        };
        if !is_due {
            return;
        }
        let from = state.checkpoint.take().unwrap_or_else(|| state.reference.clone());
        let (destination, effort) =
            (self.destination(site), std::mem::replace(&mut self.session.effort, Effort::Quick));
        state.checkpoint = self.session.run_to(from, &state.heap, &destination, true).ok().flatten();
        self.session.effort = effort;
    }

    /// Makes an attempt that moves the reference: from the checkpoint if there is one, and else, or if
    /// that fails, from where the reference is.
    pub fn with_checkpoint<T>(
        &mut self,
        state: &mut State,
        mut attempt: impl FnMut(&mut Self, &mut State) -> Checked<T>,
    ) -> Checked<T> {
        state.branches_since_match = 0;
        if let Some(checkpoint) = state.checkpoint.take() {
            let mut ahead = State { reference: checkpoint, ..state.clone() };
            if let Ok(outcome) = attempt(self, &mut ahead) {
                *state = ahead;
                return Ok(outcome);
            }
        }
        attempt(self, state)
    }
}
