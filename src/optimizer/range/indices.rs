//! A bounds check can stand in for the overflow check of the index that it is about to test.
//!
//! ```text
//! v2 = add_i32(overflow) v0, v1 else r0        v2 = add_i32(unchecked) v0, v1
//! v3 = guard_bounds v2, v9 else r1       =>    v3 = guard_bounds v2, v9 else r0
//! ```
//!
//! A result from 2^31 up to 2^32 wraps to a negative number, which is in no bounds. One below -2^31 may wrap
//! to a fine index, so the intervals must rule that out. The guard resumes where the arithmetic would have,
//! so nothing in between may leave the function, change the heap or see the result.

use super::analysis::Ranges;
use super::interval::Interval;
use super::truncate::Truncation;
use crate::ir::{BlockId, Checks, Data, Graph, Opcode, Region, ValueId};
use crate::optimizer::edit::Editor;

/// Checked arithmetic, and the bounds check on its result that could bail out in its place.
pub struct IndexCheck {
    pub index: ValueId,
    guard: ValueId,
}

impl IndexCheck {
    /// Whether every result that overflows would fail the bounds check once it is wrapped.
    pub fn wraps_out_of_bounds(&self, graph: &Graph, ranges: &Ranges) -> bool {
        let [a, b] = ranges.operands(self.index);
        let harmless = Interval::new(i32::MIN.into(), u32::MAX.into());
        Interval::exact(graph[self.index].opcode, a, b).is_some_and(|exact| exact.within(harmless))
    }

    pub fn merge(&self, editor: &mut Editor) {
        let resume = editor[self.index].resume;
        editor.update(self.guard, |guard| guard.resume = resume);
        editor.update(self.index, |index| index.data = Data::Checks(Checks::NONE));
    }
}

pub fn index_checks(editor: &Editor, block: BlockId, truncation: &Truncation) -> Vec<IndexCheck> {
    let mut checks = Vec::new();
    // The last instruction that may bail out, while a later guard could still do so in its place.
    let mut open: Option<ValueId> = None;
    for &id in &editor[block].insts {
        let (inst, info) = (&editor[id], editor[id].opcode.info());
        let is_leaving = editor.is_removed(id) || truncation.wraps(id);
        if let Some(index) = open
            && !is_leaving
            && tests_index(editor, id, index)
        {
            checks.push(IndexCheck { index, guard: id });
            open = None;
        } else if inst.may_bail_out() {
            open = if is_leaving { None } else { Some(id) };
        } else if info.pinned
            || info.writes != Region::Nothing
            || inst.args.iter().any(|&arg| Some(arg) == open)
        {
            open = None;
        }
    }
    checks
}

/// Whether `guard` tests the result of `index`, which checks only for overflow, against a length.
fn tests_index(graph: &Graph, guard: ValueId, index: ValueId) -> bool {
    use Opcode::*;
    let (GuardBounds, &[tested, length]) = (graph[guard].opcode, &graph[guard].args[..]) else {
        return false;
    };
    tested == index
        && matches!(graph[length].opcode, DenseLength | TypedLength | StringLength)
        && matches!(graph[index].opcode, AddI32 | SubI32 | MulI32)
        && graph[index].data == Data::Checks(Checks::OVERFLOW)
}
