//! `reoptimize`: learns what the back edges bring, and removes the reads and guards that become needless.
//!
//! `build` meets a loop header before its back edges, so it assumes the worst of each variable that
//! the loop assigns. This pass replays the frame-state tracker until nothing changes.
//!
//! ```text
//! v1 = local_phi(x3) : any                v1 = local_phi(x3) : int32
//! v2 = get_local(x3) : any                v2 = get_local(x3) : int32
//! v3 = guard_type(int32) v2 else r0       v3 = pin(int32) v2
//! v4 = add_i32(overflow) v3, 1 else r0    v4 = add_i32(overflow) v2, 1 else r0
//! set_local(x3) v4                        set_local(x3) v4
//! ```
//!
//! The pin has no uses. It tells `relax-guards` that the type is still relied on.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::tracker::replay::Replay;
use super::{Cancelled, Context, Fault};
use crate::ir::{Claim, Data, Graph, Opcode, Type, ValueId};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, cx: &Context) -> Result<bool, Cancelled> {
    let types_before: Vec<Type> = graph.insts.values().map(|inst| inst.ty).collect();
    let replay = Replay::run(graph, cx)?;
    let mut replaced: SecondaryMap<ValueId, Option<ValueId>> = graph.value_map();
    let (mut has_twins, mut needs_claims) = (false, false);
    for &block in replay.cfg.order() {
        cx.poll()?;
        let mut insts = std::mem::take(&mut graph[block].insts);
        insts.retain(|&id| {
            let is_read = graph[id].opcode == Opcode::GetLocal;
            let twin = if is_read { available_twin(graph, &replay, id) } else { retire_guard(graph, id, cx) };
            replaced[id] = twin.map(|twin| replaced[twin].unwrap_or(twin));
            has_twins |= twin.is_some();
            needs_claims |= is_read && twin.is_some();
            !is_read || twin.is_none()
        });
        graph[block].insts = insts;
    }
    if needs_claims {
        claim_available_values(graph, &replay);
    }
    if !has_twins && graph.insts.values().map(|inst| inst.ty).eq(types_before) {
        return Ok(false);
    }
    graph.replace_uses(|value| replaced[value].unwrap_or(value));
    // A twin may have a narrower type than what it replaces.
    Replay::run(graph, cx)?.refresh_post_conditions(graph);
    Ok(true)
}

/// An earlier value that can stand for this `get_local`.
fn available_twin(graph: &Graph, replay: &Replay, read: ValueId) -> Option<ValueId> {
    replay.reads[read]?.available.filter(|twin| graph[*twin].ty.is_subtype_of(graph[read].ty))
}

/// Turns a type guard that cannot fail into a pin, and gives the value that its uses are to take.
fn retire_guard(graph: &mut Graph, id: ValueId, cx: &Context) -> Option<ValueId> {
    let kinds = match graph[id].opcode {
        Opcode::GuardType => *graph[id].data.kinds(),
        Opcode::GuardInt32 => Kinds::INT32,
        _ => return None,
    };
    let operand = graph[id].args[0];
    let ty = graph[operand].ty;
    let passes = ty.within(kinds) || (cx.fault(Fault::NumberTakenForInt32) && ty.within(Kinds::NUMBER));
    passes.then(|| {
        let guard = &mut graph[id];
        (guard.opcode, guard.data, guard.resume) = (Opcode::Pin, Data::Kinds(kinds), None);
        operand
    })
}

/// Tells the validator of each value that stays in a variable past a merge.
fn claim_available_values(graph: &mut Graph, replay: &Replay) {
    for &block in replay.cfg.order() {
        let stated: FxHashSet<ValueId> = graph[block].claims.iter().map(|claim| claim.values()[0]).collect();
        let unstated = graph.phis(block).filter(|phi| !stated.contains(phi));
        let claims: Vec<Claim> = unstated
            .filter_map(|phi| Some(Claim::Same { phi, value: replay.reads[phi]?.available? }))
            .collect();
        graph[block].claims.extend(claims);
    }
}
