//! `insert-conversions`: gives every operand the representation that its use wants.
//!
//! ```text
//! v1 = phi(int32)                       v1 = phi(int32)
//! v2 = guard_type(number) v1     =>     v4 = as_float64 v1
//! v3 = mul_f64 v2, 0.5                  v3 = mul_f64 v4, 0.5
//! return v3                             v5 = box v3
//!                                       return v5
//! ```
//!
//! A conversion is exact and checks nothing. It goes just before its first use, so a box that only a
//! cold path needs is made there, and uses that it dominates share it. Guards and coercions of values
//! that have turned out to be unboxed shrink to what is left of them, and a phi that can hold only one
//! value, such as `undefined`, becomes that constant.
//!
//! The editor places the conversions, here and after every later pass: see `edit/conversions.rs`.

use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{Constant, Data, Form, Graph, Opcode, Repr, ValueId};
use crate::runtime::Kinds;

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut editor = Editor::new(graph, context);
    editor.set_form(editor.form.max(Form::Converted));
    for &block in editor.cfg().order() {
        context.poll()?;
        for id in editor.insts(block) {
            editor.resolve_operands(id);
            if always_fails(&editor, id) {
                editor.bail_out_at(id);
                break;
            }
            shrink(&mut editor, id);
        }
    }
    editor.forward_trivial_phis();
    editor.finish()
}

fn always_fails(graph: &Graph, id: ValueId) -> bool {
    let inst = &graph[id];
    inst.opcode == Opcode::GuardType && !graph[inst.args[0]].ty.may_be(*inst.data.kinds())
}

fn shrink(editor: &mut Editor, id: ValueId) {
    let inst = &editor[id];
    if inst.opcode == Opcode::Phi {
        if let Some(constant) = Constant::of_type(inst.ty) {
            let constant = editor.constant(constant);
            editor.replace_with(id, constant);
        }
        return;
    }
    let Some(&operand) = inst.args.first() else { return };
    let (ty, repr) = (editor[operand].ty, editor.repr(operand));
    let does_nothing = match inst.opcode {
        Opcode::GuardType => repr != Repr::Boxed && ty.within(*inst.data.kinds()),
        Opcode::Truncate | Opcode::GuardInt32 => repr == Repr::Int32,
        Opcode::ToNumber => repr != Repr::Boxed && ty.within(Kinds::NUMBER),
        _ => false,
    };
    if does_nothing {
        editor.replace_with(id, operand);
    } else if inst.opcode == Opcode::GuardType
        && matches!(repr, Repr::Float64 | Repr::Float32)
        && *inst.data.kinds() & Kinds::NUMBER == Kinds::INT32
    {
        editor.update(id, |guard| (guard.opcode, guard.data) = (Opcode::GuardInt32, Data::None));
    }
}
