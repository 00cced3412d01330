//! Wrong steps after `build`: checks that are missing, and exits that describe the wrong frame.

use super::{bypass, select};
use crate::bytecode::{Function, Local, Op, Operation};
use crate::ir::{Checks, Comparison, Constant, Data, Graph, Inst, Opcode, Resume, Slot, ValueId};
use crate::optimizer::edit::Editor;
use crate::runtime::Kinds;

/// The bytecode instruction that this one was built for.
fn source_op(graph: &Graph, inst: &Inst) -> Op {
    graph.function_of(inst.site.frame).code[inst.site.pc as usize]
}

pub fn drop_checks(editor: &mut Editor, weaken: impl Fn(&mut Checks)) {
    for id in select(editor, |inst| matches!(inst.data, Data::Checks(_))) {
        let mut checks = *editor[id].data.checks();
        weaken(&mut checks);
        editor.update(id, |inst| inst.data = Data::Checks(checks));
    }
}

pub fn read_shifts_as_signed(editor: &mut Editor) {
    bypass(editor, |graph, inst| {
        matches!(inst.opcode, Opcode::GuardNonNegative | Opcode::Unsigned)
            && source_op(graph, inst) == Op::Do(Operation::ShiftRightUnsigned)
    });
}

pub fn negate_less_for_at_least(editor: &mut Editor) {
    let at_least = Data::Comparison(Comparison::GreaterOrEqual);
    for id in select(editor, |inst| inst.opcode == Opcode::CompareF64 && inst.data == at_least) {
        let less = Inst { data: Data::Comparison(Comparison::Less), ..editor[id].clone() };
        let less = editor.insert_before(id, less);
        editor.replace(id, Inst::new(Opcode::Not, Data::None, &[less], editor[id].site));
    }
}

pub fn resume_after_unary_operations(editor: &mut Editor) {
    change_exits(editor, |function, frame, is_calling| {
        if !is_calling && function.code[frame.site.pc as usize].stack_effect() == (1, 1) {
            frame.site.pc += 1;
        }
    });
}

pub fn leave_out_last_locals(editor: &mut Editor) {
    change_exits(editor, |function, frame, _| {
        frame.slots.set(function.locals as usize - 1, Slot::OptimizedOut)
    });
}

pub fn repeat_a_slot_of_callers(editor: &mut Editor) {
    change_exits(editor, |function, frame, is_calling| {
        let length = frame.slots.len();
        if is_calling && length > function.locals as usize + 1 {
            frame.slots.set(length - 1, frame.slots.get(length - 2));
        }
    });
}

/// Within a block, an exit keeps each local's value from the exit before it.
pub fn miss_hints_of_locals(editor: &mut Editor) {
    for &block in editor.cfg().order() {
        let mut exits = editor.insts(block);
        exits.retain(|&id| editor[id].resume.is_some());
        for pair in exits.windows(2) {
            let [earlier, mut resume] =
                [pair[0], pair[1]].map(|id| editor[editor[id].resume.unwrap()].clone());
            if earlier.site.frame != resume.site.frame {
                continue;
            }
            let locals = editor.function_of(resume.site.frame).locals as usize;
            for (index, old) in earlier.slots.hints(&resume.slots).filter(|&(index, _)| index < locals) {
                if matches!((old, resume.slots.get(index)), (Slot::Value(_), Slot::Value(_))) {
                    resume.slots.set(index, old);
                }
            }
            resume.known.clear();
            let resume = editor.graph_mut().resumes.push(resume);
            editor.set_exit(pair[1], resume, editor[pair[1]].reason);
        }
    }
}

/// Changes each frame of every exit. `change` is told whether the frame is in the middle of a call.
fn change_exits(editor: &mut Editor, change: impl Fn(&Function, &mut Resume, bool)) {
    for (_, id) in editor.instructions() {
        let Some(innermost) = editor[id].resume else { continue };
        let frames: Vec<Resume> = editor.resume_chain(innermost).cloned().collect();
        let mut chain = None;
        for (level, frame) in frames.into_iter().enumerate().rev() {
            let mut frame = Resume { caller: chain, ..frame };
            change(editor.function_of(frame.site.frame), &mut frame, level > 0);
            chain = Some(editor.graph_mut().resumes.push(frame));
        }
        editor.update(id, |inst| inst.resume = chain);
    }
}

/// An access guards its prototypes one after another, and the last of them holds the property.
pub fn guard_only_last_prototypes(editor: &mut Editor) {
    let guards_prototype = |graph: &Graph, id: ValueId| {
        graph[id].opcode == Opcode::GuardShape
            && matches!(graph.as_constant(graph[id].args[0]), Some(Constant::Object(_)))
    };
    for pair in editor.instructions().windows(2) {
        let (id, next) = (pair[0].1, pair[1].1);
        if guards_prototype(editor, id)
            && guards_prototype(editor, next)
            && editor[id].site == editor[next].site
        {
            editor.replace_with(id, editor[id].args[0]);
        }
    }
}

pub fn pass_tests(editor: &mut Editor, opcode: Opcode) {
    for id in select(editor, |inst| inst.opcode == opcode) {
        let always = editor.constant(Constant::boolean(true));
        editor.replace_with(id, always);
    }
}

pub fn shorten_array_loops(editor: &mut Editor) {
    let calls_loop = |inst: &Inst| {
        let mut callees = editor.frames.values().filter(|frame| frame.caller == Some(inst.site));
        callees.any(|frame| editor.linkage.array_loops().contains_key(&frame.function))
    };
    for id in select(editor, |inst| inst.opcode == Opcode::ArrayLength && calls_loop(inst)) {
        let operands = [editor.insert_before(id, editor[id].clone()), editor.constant(Constant::number(1))];
        editor.replace(id, Inst::new(Opcode::SubI32, Data::Checks(Checks::NONE), &operands, editor[id].site));
    }
}

/// Those with this opcode, at the operations that pass the test.
pub fn drop_guards(editor: &mut Editor, opcode: Opcode, test: impl Fn(Operation) -> bool) {
    bypass(editor, |graph, inst| {
        inst.opcode == opcode && matches!(source_op(graph, inst), Op::Do(operation) if test(operation))
    });
}

pub fn drop_guards_of_getters(editor: &mut Editor) {
    bypass(editor, |graph, inst| {
        matches!(inst.opcode, Opcode::GuardCallee | Opcode::GuardObject)
            && matches!(source_op(graph, inst), Op::Do(Operation::GetProperty(_)))
            && graph.frames.values().any(|frame| frame.caller == Some(inst.site))
    });
}

pub fn let_holes_through(editor: &mut Editor) {
    let tests_element = |inst: &Inst| {
        let Some(&operand) = inst.args.first() else { return false };
        let load = &editor[editor.origin(operand)];
        load.opcode == Opcode::LoadElement && load.site == inst.site
    };
    for id in select(editor, tests_element) {
        if editor[id].opcode == Opcode::HasType {
            let never = editor.constant(Constant::boolean(false));
            editor.replace_with(id, never);
        } else {
            admit(editor, id, Kinds::HOLE);
        }
    }
}

pub fn let_uninitialized_through(editor: &mut Editor) {
    let is_check = |inst: &Inst| matches!(source_op(editor, inst), Op::Do(Operation::CheckInitialized(_)));
    for id in select(editor, is_check) {
        if editor[id].opcode == Opcode::Generic {
            editor.replace_with(id, editor[id].args[0]);
        } else {
            admit(editor, id, Kinds::UNINITIALIZED);
        }
    }
}

/// Lets one more kind through the instruction, if it is a type guard or a pin.
fn admit(editor: &mut Editor, id: ValueId, kind: Kinds) {
    if let (Opcode::GuardType | Opcode::Pin, &Data::Kinds(kinds)) = (editor[id].opcode, &editor[id].data) {
        editor.update(id, |inst| inst.data = Data::Kinds(kinds | kind));
    }
}

pub fn read_earlier_osr_slots(editor: &mut Editor) {
    for id in select(editor, |inst| inst.opcode == Opcode::OsrValue) {
        let slot = *editor[id].data.index();
        if slot > Local::FIRST_PARAMETER.0 {
            editor.update(id, |inst| inst.data = Data::Index(slot - 1));
        }
    }
}
