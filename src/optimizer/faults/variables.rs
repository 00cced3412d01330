//! Wrong steps in following values through variables and phis, from `build` to `ssa`.

use cranelift_entity::EntitySet;

use super::select;
use crate::bytecode::Local;
use crate::ir::{BlockKind, Claim, Data, Graph, Opcode, Slot};
use crate::optimizer::Cancelled;
use crate::optimizer::analysis::{PhiInputs, Uses, natural_loops};
use crate::optimizer::edit::Editor;
use crate::optimizer::reoptimize::{guard_to_pin, guarded_kinds};
use crate::runtime::Kinds;

pub fn keep_first_parameter_round_loops(editor: &mut Editor) -> Result<(), Cancelled> {
    let replay = editor.replay()?;
    let reads = select(editor, |inst| inst.opcode == Opcode::GetLocal);
    for header in natural_loops(&editor.cfg()).into_iter().map(|cycle| cycle.header) {
        let Some(resume) = editor[header].resume else { continue };
        let Some(Slot::Variable(variable)) = editor[resume].slots.iter().nth(Local::FIRST_PARAMETER.index())
        else {
            continue;
        };
        let Some(phi) = editor.phis(header).find(|&phi| editor[phi].data == Data::Variable(variable)) else {
            continue;
        };
        let on_entry = replay.inputs(editor, header, phi).next().and_then(|fact| fact.available);
        let is_invariant = replay.reads[phi].is_some_and(|fact| fact.available.is_some());
        let Some(value) = on_entry.filter(|_| !is_invariant) else { continue };
        editor.claim(header, Claim::Same { phi, value });
        for &read in reads.iter().filter(|&&read| replay.reads[read].is_some_and(|fact| fact.source == phi)) {
            editor.replace_with(read, value);
        }
    }
    editor.note_new_types();
    Ok(())
}

pub fn take_numbers_for_int32s(editor: &mut Editor) {
    for guard in select(editor, |inst| guarded_kinds(inst) == Some(Kinds::INT32)) {
        if editor[editor[guard].args[0]].ty.within(Kinds::NUMBER) {
            guard_to_pin(editor, guard, Kinds::INT32);
        }
    }
}

/// Drops each type guard whose result is only stored, and is read again only beyond a merge.
pub fn drop_guards_that_only_phis_need(editor: &mut Editor) -> Result<(), Cancelled> {
    let (replay, uses) = (editor.replay()?, Uses::new(editor, &editor.cfg()));
    let reads = select(editor, |inst| inst.opcode == Opcode::GetLocal);
    let mut read_directly = EntitySet::new();
    read_directly.extend(reads.into_iter().filter_map(|read| Some(replay.reads[read]?.source)));
    for guard in select(editor, |inst| inst.opcode == Opcode::GuardType) {
        let users = uses.of(guard);
        let is_only_stored =
            !users.is_empty() && users.iter().all(|&user| editor[user].opcode == Opcode::SetLocal);
        if is_only_stored && !read_directly.contains(guard) {
            editor.replace_with(guard, editor[guard].args[0]);
        }
    }
    Ok(())
}

pub fn bring_back_post_conditions(graph: &mut Graph, before: &Graph) -> bool {
    let mut changed = false;
    for (resume, old) in graph.resumes.values_mut().zip(before.resumes.values()) {
        changed |= resume.known != old.known;
        resume.known.clone_from(&old.known);
    }
    changed
}

/// Where a phi's first predecessor sends a constant, all the others send it too.
pub fn send_first_constants(editor: &mut Editor) {
    let inputs = PhiInputs::new(editor, &editor.cfg());
    for &(_, phi) in inputs.phis() {
        if let [first, others @ ..] = inputs.of(phi)
            && editor.as_constant(first.value).is_some()
        {
            for other in others {
                editor.update(other.upsilon, |upsilon| upsilon.args[0] = first.value);
            }
        }
    }
    editor.forward_trivial_phis();
}

pub fn repeat_first_links(graph: &mut Graph) -> bool {
    let mut changed = false;
    for phi in graph.insts.values_mut().filter(|inst| inst.opcode == Opcode::LocalPhi && inst.args.len() > 1)
    {
        let first = phi.args[0];
        phi.args.fill(first);
        changed = true;
    }
    changed
}

pub fn ignore_osr_values(editor: &mut Editor) {
    let inputs = PhiInputs::new(editor, &editor.cfg());
    for &(_, phi) in inputs.phis() {
        if let [normal, osr] = inputs.of(phi)
            && editor[osr.from].kind == BlockKind::Osr
            && editor.as_constant(normal.value).is_some()
        {
            editor.replace_with(phi, normal.value);
        }
    }
}

/// Once a flushed variable has been given a constant, it is not stored again.
pub fn drop_later_flushes(editor: &mut Editor) {
    let mut has_constant = EntitySet::new();
    for store in select(editor, |inst| inst.opcode == Opcode::SetLocal) {
        let variable = *editor[store].data.variable();
        if has_constant.contains(variable) {
            editor.remove(store);
        } else if editor.as_constant(editor[store].args[0]).is_some() {
            has_constant.insert(variable);
        }
    }
}
