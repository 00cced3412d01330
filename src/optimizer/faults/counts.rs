//! Wrong steps after `refcounts`, which free a value too soon or never.

use super::select;
use crate::ir::{Graph, Opcode, Ownership, Region, ValueId};
use crate::optimizer::edit::Editor;
use crate::optimizer::refcounts::{counted, counting, ownership};

/// Every load stays a borrow. It gets a count only for an instruction that consumes one.
pub fn never_own_loads(editor: &mut Editor) {
    let is_load = |graph: &Graph, value: ValueId| {
        counted(graph, value).is_some_and(|origin| ownership(graph, origin) == Ownership::Borrowed)
    };
    for (_, id) in editor.instructions() {
        let inst = editor[id].clone();
        if matches!(inst.opcode, Opcode::Retain | Opcode::Release) {
            if is_load(editor, inst.args[0]) {
                editor.remove(id);
            }
            continue;
        }
        let kept = inst.releases.iter().copied().filter(|&value| !is_load(editor, value)).collect();
        editor.graph_mut()[id].releases = kept;
        for operand in editor.consumed_operands(id).to_vec() {
            if is_load(editor, operand) {
                editor.insert_before(id, counting(Opcode::Retain, operand, inst.site));
            }
        }
    }
}

/// Removes the retains that stand right before a store or an allocation, for the operands that it keeps.
pub fn store_without_retaining(editor: &mut Editor) {
    let mut retains = Vec::new();
    for (_, id) in editor.instructions() {
        if editor[id].opcode == Opcode::Retain {
            retains.push(id);
            continue;
        }
        for retain in std::mem::take(&mut retains) {
            let is_store = editor[id].opcode.info().writes != Region::Nothing;
            let is_retained =
                |&operand: &ValueId| editor.origin(operand) == editor.origin(editor[retain].args[0]);
            if is_store && editor.consumed_operands(id).iter().any(is_retained) {
                editor.remove(retain);
            }
        }
    }
}

pub fn release_nothing_on_bailouts(graph: &mut Graph) -> bool {
    let mut changed = false;
    for inst in graph.insts.values_mut().filter(|inst| !inst.opcode.info().unwinds) {
        changed |= !inst.releases.is_empty();
        inst.releases.clear();
    }
    changed
}

/// Removes the releases that start the successors of a branch, or of an operation with a catch edge.
pub fn release_nothing_on_edges(editor: &mut Editor) {
    for fork in select(editor, |inst| inst.successors.len() > 1) {
        for block in editor[fork].successors.clone() {
            for id in editor.insts(block) {
                match editor[id].opcode {
                    Opcode::Catch => {}
                    Opcode::Release => editor.remove(id),
                    _ => break,
                }
            }
        }
    }
}

/// Gives every instruction of one opcode the other.
pub fn swap_opcode(graph: &mut Graph, old: Opcode, new: Opcode) -> bool {
    let mut changed = false;
    for inst in graph.insts.values_mut().filter(|inst| inst.opcode == old) {
        (inst.opcode, changed) = (new, true);
    }
    changed
}
