//! Wrong steps after `range`: checks that could fail are removed, and inexact arithmetic wraps.

use super::select;
use crate::ir::{Cfg, Checks, Comparison, Data, Graph, Opcode, ValueId};
use crate::optimizer::analysis::{Uses, instructions, unconverted};
use crate::optimizer::edit::Editor;
use crate::optimizer::range::analysis::Ranges;
use crate::optimizer::range::indices::index_checks;
use crate::optimizer::range::truncate::{Truncation, WRAPPABLE, takes_low_bits, wrappable};
use crate::optimizer::{Cancelled, Context, range};
use crate::runtime::Kinds;

fn ranges(editor: &Editor, context: &Context) -> Result<Ranges, Cancelled> {
    Ranges::new(editor, &editor.cfg(), &Truncation::default(), context)
}

/// Runs the pass again while each test that can show `a <= b` reads as one that shows `a < b`.
pub fn misread_comparisons(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut originals = Vec::new();
    for (id, inst) in graph.insts.iter_mut().filter(|(_, inst)| inst.opcode == Opcode::CompareI32) {
        let misread = match inst.data.comparison() {
            Comparison::LessOrEqual => Comparison::Less,
            Comparison::Greater => Comparison::GreaterOrEqual,
            _ => continue,
        };
        originals.push((id, std::mem::replace(&mut inst.data, Data::Comparison(misread))));
    }
    let changed = !originals.is_empty() && range::run(graph, context)?;
    for (id, data) in originals {
        graph[id].data = data;
    }
    Ok(changed)
}

pub fn trust_absolute_values(editor: &mut Editor) {
    for id in select(editor, |inst| inst.opcode == Opcode::AbsI32) {
        editor.update(id, |inst| inst.data = Data::Checks(Checks::NONE));
    }
}

pub fn trust_remainders(editor: &mut Editor, context: &Context) -> Result<(), Cancelled> {
    let ranges = ranges(editor, context)?;
    for id in select(editor, |inst| inst.opcode == Opcode::RemI32) {
        let [_, divisor] = ranges.operands(id);
        if divisor.min >= 0 {
            let checks = Checks { negative_zero: false, ..*editor[id].data.checks() };
            editor.update(id, |inst| inst.data = Data::Checks(checks));
        }
    }
    Ok(())
}

pub fn check_only_upper_bounds(editor: &mut Editor, context: &Context) -> Result<(), Cancelled> {
    let ranges = ranges(editor, context)?;
    for guard in select(editor, |inst| inst.opcode == Opcode::GuardBounds) {
        if ranges.is_below_length(guard) {
            editor.replace_with(guard, editor[guard].args[0]);
        }
    }
    Ok(())
}

pub fn merge_every_index_check(editor: &mut Editor) {
    for &block in editor.cfg().order() {
        for check in index_checks(editor, block, &Truncation::default()) {
            check.merge(editor);
        }
    }
}

/// Wraps those of these operations whose uses all truncated, and which the pass left as inexact.
pub fn wrap_inexact(
    editor: &mut Editor,
    before: &Graph,
    opcodes: &[Opcode],
    context: &Context,
) -> Result<(), Cancelled> {
    let cfg = Cfg::new(before);
    let placed: Vec<ValueId> = instructions(before, &cfg).into_iter().map(|(_, id)| id).collect();
    let truncated = Truncation::new(before, &cfg, &placed);
    let mut inexact = select(editor, |inst| opcodes.contains(&inst.opcode) && wrappable(inst).is_some());
    inexact.retain(|&id| {
        let is_fraction = |&arg: &ValueId| !editor[unconverted(editor, arg)].ty.within(Kinds::INT32);
        // A product is wrapped for its size alone.
        truncated.wraps(id)
            && !(editor[id].opcode == Opcode::MulF64 && editor[id].args.iter().any(is_fraction))
    });
    wrap(editor, inexact, context)
}

pub fn wrap_compared(editor: &mut Editor, context: &Context) -> Result<(), Cancelled> {
    let uses = Uses::new(editor, &editor.cfg());
    let mut compared = select(editor, |inst| inst.may_bail_out() && wrappable(inst).is_some());
    compared.retain(|&id| {
        let mut others = uses.of(id).iter().filter(|&&user| !takes_low_bits(editor, user, id)).peekable();
        others.peek().is_some() && others.all(|&user| editor[user].opcode == Opcode::CompareI32)
    });
    wrap(editor, compared, context)
}

fn wrap(editor: &mut Editor, operations: Vec<ValueId>, context: &Context) -> Result<(), Cancelled> {
    let mut truncation = Truncation::default();
    truncation.wrapping.extend(operations);
    let mut ranges = ranges(editor, context)?;
    truncation.apply(editor, &mut ranges);
    Ok(())
}

pub fn wrapping_opcode(double: Opcode) -> Option<Opcode> {
    WRAPPABLE.into_iter().find(|&(_, other)| other == double).map(|(int32, _)| int32)
}
