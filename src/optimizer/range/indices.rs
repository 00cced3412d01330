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
use crate::ir::{BlockId, Checks, Data, Graph, Opcode, Region, ValueId};
use crate::optimizer::{Context, Fault};

/// `is_retired` tells of instructions that are in the block only until the pass ends.
pub fn merge_checks(
    graph: &mut Graph,
    block: BlockId,
    ranges: &mut Ranges,
    context: &Context,
    is_retired: impl Fn(ValueId) -> bool,
) -> bool {
    let mut changed = false;
    // The last instruction that may bail out, while a later guard could still do so in its place.
    let mut open: Option<ValueId> = None;
    for position in 0..graph[block].insts.len() {
        let id = graph[block].insts[position];
        let (inst, info) = (&graph[id], graph[id].opcode.info());
        if let Some(index) =
            open.filter(|&index| !is_retired(id) && catches_overflow(graph, id, index, ranges, context))
        {
            ranges.rely_on_operands(index);
            graph[id].resume = graph[index].resume.take();
            graph[index].data = Data::Checks(Checks::NONE);
            (open, changed) = (None, true);
        } else if inst.may_bail_out() {
            open = Some(id).filter(|&id| !is_retired(id));
        } else if info.pinned
            || info.writes != Region::Nothing
            || inst.args.iter().any(|&arg| Some(arg) == open)
        {
            open = None;
        }
    }
    changed
}

fn catches_overflow(
    graph: &Graph,
    guard: ValueId,
    index: ValueId,
    ranges: &Ranges,
    context: &Context,
) -> bool {
    use Opcode::*;
    let (GuardBounds, &[tested, length]) = (graph[guard].opcode, &graph[guard].args[..]) else {
        return false;
    };
    let [a, b] = ranges.operands(index);
    let harmless = Interval::new(i32::MIN.into(), u32::MAX.into());
    tested == index
        && matches!(graph[length].opcode, DenseLength | TypedLength | StringLength)
        && matches!(graph[index].opcode, AddI32 | SubI32 | MulI32)
        && graph[index].data == Data::Checks(Checks::OVERFLOW)
        && Interval::exact(graph[index].opcode, a, b)
            .is_some_and(|exact| exact.within(harmless) || context.fault(Fault::IndexWrapsIntoBounds))
}
