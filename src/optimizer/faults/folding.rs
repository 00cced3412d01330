//! Rules that `gvn` must not have. Each fails for -0, NaN or null.

use super::select;
use crate::ir::{Constant, Data, Graph, Inst, Opcode, ValueId, text};
use crate::optimizer::edit::Editor;
use crate::runtime::Kinds;
use crate::runtime::inert::is_inert;

/// What a commutative operation comes to, given its opcode and its operands in one order.
type Rule = fn(&Graph, Opcode, ValueId, ValueId) -> Option<ValueId>;

pub fn fold(editor: &mut Editor, rule: Rule) {
    for (_, id) in editor.instructions() {
        if let (opcode, &[a, b]) = (editor[id].opcode, &editor[id].args[..])
            && let Some(value) = rule(editor, opcode, a, b).or_else(|| rule(editor, opcode, b, a))
        {
            editor.replace_with(id, value);
        }
    }
}

fn is_zero(graph: &Graph, value: ValueId) -> bool {
    graph.as_constant(graph.origin(value)) == Some(&Constant::number(0))
}

pub fn times_zero(graph: &Graph, opcode: Opcode, _: ValueId, b: ValueId) -> Option<ValueId> {
    (opcode == Opcode::MulI32 && is_zero(graph, b)).then_some(b)
}

pub fn plus_zero(graph: &Graph, opcode: Opcode, a: ValueId, b: ValueId) -> Option<ValueId> {
    (opcode == Opcode::AddF64 && is_zero(graph, b)).then_some(a)
}

pub fn max_of_min(graph: &Graph, opcode: Opcode, a: ValueId, b: ValueId) -> Option<ValueId> {
    (opcode == Opcode::MaxF64 && graph[graph.origin(b)].opcode == Opcode::MinF64).then_some(a)
}

pub fn invert_negated_comparisons(editor: &mut Editor, before: &Graph) {
    for (_, id) in editor.instructions() {
        let Some(&operand) = editor[id].args.first() else { continue };
        let test = &editor[editor.origin(operand)];
        if test.opcode != Opcode::CompareF64 {
            continue;
        }
        let opposite = Data::Comparison(test.data.comparison().opposite());
        let inverted = Inst::new(Opcode::CompareF64, opposite, &test.args, editor[id].site);
        if editor[id].opcode == Opcode::Not {
            editor.replace(id, inverted);
        } else if let Some(old) = before.insts.get(id)
            && (old.opcode, &old.successors) != (editor[id].opcode, &editor[id].successors)
            && matches!(old.opcode, Opcode::Branch | Opcode::GuardTrue | Opcode::GuardFalse)
        {
            // The pass has turned a branch or a guard round, to do without the `not`.
            let inverted = editor.insert_before(id, inverted);
            editor.replace(id, Inst { args: [inverted].into_iter().collect(), ..old.clone() });
        }
    }
}

pub fn name_nullish_undefined(editor: &mut Editor) {
    for id in select(editor, |inst| inst.opcode == Opcode::Typeof) {
        if editor[editor[id].args[0]].ty.within(Kinds::NULLISH) {
            let name = editor.constant(Constant::String(text("undefined")));
            editor.replace_with(id, name);
        }
    }
}

pub fn drop_catch_edges_of_operators(editor: &mut Editor) {
    let is_operator = |inst: &Inst| matches!(inst.data, Data::Operation(operation) if is_inert(operation, Kinds::NUMBER, Kinds::NUMBER));
    for id in select(editor, |inst| inst.ends_block() && is_operator(inst)) {
        editor.update(id, |inst| inst.successors.clear());
    }
}
