//! `relax-guards`: makes each type guard test no more than some use needs.
//!
//! `build` guards a value to the kinds that the profile saw, in case a later use wants them. A guard
//! that is too strict bails out for nothing. So each use sends the kinds that it can take back to
//! the source of its operand's type, through variables and phis. A guard widens to what all of its
//! uses can take, and goes if that is anything.
//!
//! ```text
//! v2 = guard_type(int32) v0 else r0       v2 = guard_type(number) v0 else r0
//! v3 = guard_type(int32) v1 else r0
//! v4 = mul_f64 v2, 0.5                    v4 = mul_f64 v2, 0.5
//! v5 = new_array v3, v4                   v5 = new_array v1, v4
//! ```
//!
//! Where code relies on a type without using the value, as a folded `typeof` does, earlier stages
//! leave a `pin` with no uses. This pass reads those, and then deletes them.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::dominator_preorder;
use super::edit::Editor;
use super::tracker::replay::Replay;
use super::{Cancelled, Context};
use crate::bytecode::Operation;
use crate::ir::{BlockId, Cfg, Data, Graph, Opcode, Repr, ValueId};
use crate::runtime::{Kinds, is_arithmetic};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut editor = Editor::new(graph, context);
    let (cfg, replay) = (editor.cfg(), editor.replay()?);
    // What follows a guard that cannot pass may be anything, and a wider guard would let it run.
    let has_dead_code = has_guard_that_never_passes(&editor, &cfg);
    let tolerated = tolerated_kinds(&editor, &cfg, &replay, context)?;
    let used_pins = used_pins(&editor, &cfg);
    // A use may take the operand of a guard, and not its result, and still rely on it.
    let relied_on: FxHashSet<ValueId> = (editor.insts.keys())
        .filter(|&id| !editor[id].ty.within(tolerated[id]) && editor[id].opcode != Opcode::GuardType)
        .collect();
    for (_, id) in editor.instructions() {
        match editor[id].opcode {
            Opcode::Pin if !used_pins.contains(&id) => editor.remove(id),
            Opcode::GuardType if has_dead_code || relied_on.contains(&editor[id].args[0]) => {}
            Opcode::GuardType if tolerated[id] == Kinds::ANY => editor.replace_with(id, editor[id].args[0]),
            Opcode::GuardType => {
                let wider = Data::Kinds(widen(*editor[id].data.kinds(), tolerated[id]));
                if wider != editor[id].data {
                    editor.update(id, |guard| guard.data = wider);
                }
            }
            _ => {}
        }
    }
    editor.finish()
}

/// By its own type, or by that of an earlier guard on the same value, whose result it need not use.
fn has_guard_that_never_passes(graph: &Graph, cfg: &Cfg) -> bool {
    // For each value, its guards on the way down to the block at hand, with the kinds that are left after each.
    let mut guarded: FxHashMap<ValueId, Vec<(BlockId, Kinds)>> = FxHashMap::default();
    for block in dominator_preorder(cfg) {
        for &id in &graph[block].insts {
            if !graph[id].opcode.is_guard() || !graph.has_result(id) {
                continue;
            }
            let earlier = guarded.entry(graph.origin(id)).or_default();
            while earlier.pop_if(|(home, _)| !cfg.dominates(*home, block)).is_some() {}
            let left = earlier.last().map_or(Kinds::ANY, |(_, kinds)| *kinds) & graph[id].ty.kinds();
            if left.is_empty() {
                return true;
            }
            earlier.push((block, left));
        }
    }
    false
}

/// The most that a guard for `tested` should let through.
fn widen(tested: Kinds, tolerated: Kinds) -> Kinds {
    if !tested.within(tolerated) {
        tested
    } else if tested.within(Kinds::NUMBER) && tolerated.within(Kinds::NUMERIC) {
        // Any wider, and the result would no longer come out unboxed.
        tolerated & Kinds::NUMBER
    } else {
        tolerated
    }
}

/// For each value, the kinds that its type may grow to without upsetting a use.
fn tolerated_kinds(
    graph: &Graph,
    cfg: &Cfg,
    replay: &Replay,
    context: &Context,
) -> Result<SecondaryMap<ValueId, Kinds>, Cancelled> {
    let mut tolerated = SecondaryMap::with_default(Kinds::ANY);
    tolerated.resize(graph.insts.len());
    // No instruction is left of the operation that such a load stands for, and it would not give a magic value.
    for (id, inst) in graph.insts.iter().filter(|(_, inst)| inst.opcode == Opcode::GuardType) {
        match graph[inst.args[0]].opcode {
            Opcode::LoadGlobal => tolerated[id] = Kinds::ANY - Kinds::MAGIC,
            Opcode::LoadElement => tolerated[id] = Kinds::ANY - Kinds::HOLE,
            _ => {}
        }
    }
    let mut shrank = true;
    while std::mem::take(&mut shrank) {
        for &block in cfg.order().iter().rev() {
            context.poll()?;
            for &id in graph[block].insts.iter().rev() {
                let own = tolerated[id];
                let mut demand = |source: ValueId, kinds: Kinds| {
                    shrank |= !tolerated[source].within(kinds);
                    tolerated[source] = tolerated[source] & kinds;
                };
                match graph[id].opcode {
                    Opcode::LocalPhi => {
                        for fact in replay.inputs(graph, block, id) {
                            demand(fact.source, own);
                        }
                    }
                    Opcode::GetLocal => {
                        if let Some(fact) = replay.reads[id] {
                            demand(fact.source, own);
                        }
                    }
                    _ => {
                        for (index, &arg) in graph[id].args.iter().enumerate() {
                            demand(arg, operand_tolerance(graph, id, index, own));
                        }
                    }
                }
            }
        }
    }
    Ok(tolerated)
}

/// The kinds that an instruction can take as one operand, if its own uses can take `result`.
fn operand_tolerance(graph: &Graph, id: ValueId, index: usize, result: Kinds) -> Kinds {
    use Opcode::*;
    let inst = &graph[id];
    let as_it_is = graph[inst.args[index]].ty.kinds();
    match (inst.opcode, index) {
        (GuardType, _) => result | (Kinds::ANY - *inst.data.kinds()),
        (Pin, _) => result & *inst.data.kinds(),
        // While its operands are known to be whole, `range` can do a truncated sum in int32s.
        (Truncate, _) => Kinds::INT32,
        (AddF64 | SubF64 | MulF64, _) if result == Kinds::INT32 => Kinds::INT32,
        // The type of a sum follows from those of its operands.
        (Generic, _) if inst.data == Data::Operation(Operation::Add) && result != Kinds::ANY => as_it_is,
        // So does whether any other arithmetic may give a BigInt.
        (Generic, _)
            if matches!(inst.data, Data::Operation(operation) if is_arithmetic(operation) || operation == Operation::ToNumeric)
                && !Kinds::BIGINT.within(result) =>
        {
            as_it_is | (Kinds::ANY - Kinds::OBJECT - Kinds::BIGINT)
        }
        (
            Generic | SetLocal | Return | Throw | NewArray | NewCell | StoreGlobal | HasType | HasShape
            | HasClass | HasCallee | Typeof,
            _,
        )
        | (GuardShape | GuardClass | GuardCallee | GuardObject, _)
        | (StoreSlot | AddSlot | StoreCell | Append, 1)
        | (StoreElement, 2) => Kinds::ANY,
        _ => match graph.operand_repr(inst, index) {
            Some(repr @ (Repr::Int32 | Repr::Float64 | Repr::Bool)) => repr.kinds(),
            _ => as_it_is,
        },
    }
}

fn used_pins(graph: &Graph, cfg: &Cfg) -> FxHashSet<ValueId> {
    let blocks = || cfg.order().iter().map(|block| &graph[*block]);
    let operands = blocks().flat_map(|block| &block.insts).flat_map(|id| graph[*id].args.iter().copied());
    let claimed = blocks().flat_map(|block| &block.claims).flat_map(|claim| claim.values());
    let mut slots = Vec::new();
    graph.each_slot_value(graph.resumes.keys(), |value| slots.push(value));
    operands.chain(claimed).chain(slots).filter(|value| graph[*value].opcode == Opcode::Pin).collect()
}
