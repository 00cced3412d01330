//! Wrong steps in choosing how values are held, from `float32` to `insert-conversions`.

use super::select;
use crate::ir::{BailoutKind, Claim, Constant, Data, Graph, Inst, Opcode, Repr, ValueId};
use crate::optimizer::analysis::{PhiInputs, Uses, aliases};
use crate::optimizer::edit::Editor;
use crate::optimizer::float32::{compute_in_float32, rounded_opcode};
use crate::runtime::Kinds;

pub fn take_sums_for_float32s(editor: &mut Editor) {
    let uses = Uses::new(editor, &editor.cfg());
    let passes_for_float32 = |graph: &Graph, value: ValueId| {
        aliases(graph, value).any(|id| match graph.as_constant(id) {
            Some(constant) => constant.fits(Repr::Float32),
            None => graph[id].opcode == Opcode::AddF64 || graph.repr(id) == Repr::Float32,
        })
    };
    for id in select(editor, |inst| inst.args.iter().all(|&arg| passes_for_float32(editor, arg))) {
        if let Some(single) = rounded_opcode(editor, &uses, id) {
            compute_in_float32(editor, &uses, id, single);
        } else if editor[id].opcode == Opcode::Fround && !editor.is_removed(id) {
            editor.replace_with(id, editor[id].args[0]);
        }
    }
}

pub fn make_mixed_phis_int32(editor: &mut Editor) {
    let inputs = PhiInputs::new(editor, &editor.cfg());
    for &(_, phi) in inputs.phis() {
        if editor.repr(phi) == Repr::Float64
            && inputs.of(phi).iter().any(|input| editor[input.value].ty.within(Kinds::INT32))
        {
            editor.update(phi, |phi| phi.data = Data::Repr(Repr::Int32));
        }
    }
}

fn is_entry_guard(inst: &Inst) -> bool {
    inst.opcode == Opcode::GuardType && inst.reason == BailoutKind::SpeculativePhi
}

pub fn trust_osr_values(editor: &mut Editor) {
    for guard in select(editor, is_entry_guard) {
        if editor[editor[guard].args[0]].opcode == Opcode::OsrValue {
            editor.update(guard, |guard| guard.opcode = Opcode::Pin);
        }
    }
}

/// The guards on one edge resume with the last guarded value where the first one belongs.
pub fn mix_up_entry_slots(editor: &mut Editor) {
    for &block in editor.cfg().order() {
        let mut guards = editor.insts(block);
        guards.retain(|&id| is_entry_guard(&editor[id]));
        let &[first, .., last] = &guards[..] else { continue };
        let Some(resume) = editor[first].resume else { continue };
        let (right, wrong) = (editor[first].args[0], editor[last].args[0]);
        let resume = editor.rewrite_resume(resume, |value| if value == right { wrong } else { value });
        for guard in guards {
            editor.set_exit(guard, resume, BailoutKind::SpeculativePhi);
        }
    }
}

/// Each operand that the pass gave a guard's result takes that of the block's first guard for those kinds.
pub fn take_first_like_guards(editor: &mut Editor, before: &Graph) {
    let placed = editor.instructions();
    for &(_, user) in &placed {
        for (index, &old) in before[user].args.iter().enumerate() {
            let guard = editor[user].args[index];
            if guard == old {
                continue;
            }
            let Some(&(home, _)) = placed.iter().find(|&&(_, id)| id == guard) else { continue };
            if let Some(&first) = editor[home].insts.iter().find(|&&id| editor[id].data == editor[guard].data)
            {
                editor.update(user, |user| user.args[index] = first);
            }
        }
    }
}

pub fn make_nullish_phis_undefined(editor: &mut Editor) {
    for phi in select(editor, |inst| inst.opcode == Opcode::Phi && inst.ty.within(Kinds::NULLISH)) {
        let undefined = editor.constant(Constant::UNDEFINED);
        editor.replace_with(phi, undefined);
    }
}

pub fn replace_phis_with_rounded(editor: &mut Editor) {
    for &block in editor.cfg().order() {
        for claim in editor[block].claims.clone() {
            if let Claim::Rounds { phi, number } = claim {
                editor.replace_with(number, phi);
            }
        }
    }
}
