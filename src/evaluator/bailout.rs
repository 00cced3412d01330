//! Turns a resume point back into interpreter frames. Native code bails out through here too.

use rustc_hash::FxHashMap;

use super::has_type;
use crate::ir::{Graph, ResumeId, Slot, ValueId};
use crate::runtime::{FrameState, Value};

/// The frames, outermost first. `read` is asked for each of [`Graph::each_resume_input`], and for each slot
/// that has no value. The error says which post-condition does not hold.
pub fn rebuild_frames(
    graph: &Graph,
    resume: ResumeId,
    mut read: impl FnMut(Slot) -> Value,
) -> Result<Vec<FrameState>, String> {
    let mut recovered: FxHashMap<ValueId, Value> = FxHashMap::default();
    let mut frames = Vec::new();
    for frame in graph.resume_chain(resume) {
        let mut fetch = |slot: Slot, recovered: &FxHashMap<ValueId, Value>| match slot {
            Slot::Value(value) if graph[value].recover => recovered[&value].clone(),
            Slot::Value(value) => graph
                .as_constant(value)
                .map_or_else(|| read(slot), |constant| constant.to_value(&graph.linkage)),
            _ => read(slot),
        };
        for step in frame
            .slots
            .values()
            .filter(|value| graph[*value].recover)
            .flat_map(|root| graph.recover_order(root))
        {
            let operands: Vec<Value> =
                graph[step].args.iter().map(|arg| fetch(Slot::Value(*arg), &recovered)).collect();
            let value = graph.compute(step, &operands).map_err(|_| format!("cannot recover {step}"))?;
            if !has_type(&value, graph[step].ty) {
                return Err(format!(
                    "recovered {step} as {}, and it is declared {}",
                    value.kind(),
                    graph[step].ty
                ));
            }
            recovered.insert(step, value);
        }
        let slots: Vec<Value> = frame.slots.iter().map(|slot| fetch(slot, &recovered)).collect();
        for &(index, kinds) in
            frame.known.iter().filter(|(index, _)| frame.slots.get(*index as usize) != Slot::OptimizedOut)
        {
            let found = slots[index as usize].kind();
            if !found.within(kinds) {
                return Err(format!(
                    "bailed out with {found} in slot {index}, against the post-condition {kinds}"
                ));
            }
        }
        let code = graph.linkage.live_code(graph.frames[frame.site.frame].function).clone();
        frames.push(FrameState { code, pc: frame.site.pc, slots });
    }
    frames.reverse();
    Ok(frames)
}
