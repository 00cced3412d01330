//! `range`: finds an interval for each int32, and removes the checks that cannot fail.
//!
//! ```text
//! b1: v1 = phi(int32)                   b1: v1 = phi(int32)
//!     v2 = compare_i32(less) v1, v9         claim v1 in [0, 2147483647]
//!     branch v2 -> b2, b3                   v2 = compare_i32(less) v1, v9
//! b2: v3 = guard_bounds v1, v9   =>         branch v2 -> b2, b3
//!     v4 = load_typed v0, v3            b2: v4 = load_typed v0, v1
//!     v5 = add_i32(overflow) v1, 1          v5 = add_i32(unchecked) v1, 1
//! ```
//!
//! | File | Job |
//! |---|---|
//! | `interval.rs` | Arithmetic on intervals |
//! | `analysis.rs` | The intervals at each instruction, and which phis they rest on |
//! | `indices.rs` | A bounds check stands in for its index's overflow check |
//! | `truncate.rs` | Arithmetic whose uses want only its low 32 bits wraps, with no check |
//!
//! The validator knows nothing of a phi but its type, so each phi that a removed check rests on gets a
//! claim. Together the claims are inductive, because they are a fixed point of the analysis.

pub(super) mod analysis;
pub(super) mod indices;
mod interval;
pub(super) mod truncate;

use self::analysis::Ranges;
use self::interval::Interval;
use self::truncate::Truncation;
use super::analysis::unconverted;
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{Checks, Data, Graph, Opcode, Type, ValueId};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    let placed: Vec<ValueId> = editor.instructions().into_iter().map(|(_, id)| id).collect();
    let mut truncation = Truncation::new(&editor, &cfg, &placed);
    let mut ranges = Ranges::new(&editor, &cfg, &truncation, context)?;
    truncation.keep_exact(&editor, &placed, &ranges);

    for &id in placed.iter().filter(|&&id| !truncation.wraps(id)) {
        if guard_holds(&editor, id, &ranges) {
            ranges.rely_on_operands(id);
            editor.replace_with(id, unconverted(&editor, editor[id].args[0]));
        } else if let Data::Checks(checks) = editor[id].data {
            let needed = checks_needed(&editor, id, &ranges);
            if needed != checks {
                ranges.rely_on_operands(id);
                editor.update(id, |inst| inst.data = Data::Checks(needed));
            }
        }
    }
    for &block in cfg.order() {
        context.poll()?;
        for check in indices::index_checks(&editor, block, &truncation) {
            if check.wraps_out_of_bounds(&editor, &ranges) {
                ranges.rely_on_operands(check.index);
                check.merge(&mut editor);
            }
        }
    }
    truncation.apply(&mut editor, &mut ranges);
    ranges.write_claims(&mut editor);
    fold_identities(&mut editor);
    editor.finish()
}

fn guard_holds(graph: &Graph, id: ValueId, ranges: &Ranges) -> bool {
    let [index, _] = ranges.operands(id);
    match graph[id].opcode {
        Opcode::GuardNonNegative => index.min >= 0,
        Opcode::GuardBounds => index.min >= 0 && ranges.is_below_length(id),
        _ => false,
    }
}

fn checks_needed(graph: &Graph, id: ValueId, ranges: &Ranges) -> Checks {
    let (inst, [a, b]) = (&graph[id], ranges.operands(id));
    let overflow = match inst.opcode {
        // Its check also catches fractions, which no interval rules out.
        Opcode::DivI32 => true,
        Opcode::RemI32 => b.contains(0),
        opcode => !Interval::exact(opcode, a, b).is_some_and(Interval::is_int32),
    };
    let negative_zero = match inst.opcode {
        Opcode::MulI32 if graph.origin(inst.args[0]) == graph.origin(inst.args[1]) => false,
        opcode => Interval::may_be_negative_zero(opcode, a, b),
    };
    let had = *inst.data.checks();
    Checks { overflow: had.overflow && overflow, negative_zero: had.negative_zero && negative_zero }
}

/// `x | 0` and its like have done their job, which was to show that a use of `x` truncates.
fn fold_identities(editor: &mut Editor) {
    let mut identities = Vec::new();
    for &block in editor.cfg().order() {
        for id in editor.insts(block) {
            editor.resolve_operands(id);
            if let Some(operand) = unchanged_operand(editor, id) {
                identities.push((id, unconverted(editor, operand)));
            }
        }
    }
    for (id, operand) in identities {
        editor.replace_with(id, operand);
    }
}

/// The operand that is the result too, because the other one is neutral.
fn unchanged_operand(graph: &Graph, id: ValueId) -> Option<ValueId> {
    use Opcode::*;
    let &[a, b] = &graph[id].args[..] else { return None };
    let neutral = Type::int32(match graph[id].opcode {
        Or | Xor | Shl | Sar | Shr | AddI32 | SubI32 => 0,
        And => -1,
        _ => return None,
    });
    if graph[b].ty == neutral {
        Some(a)
    } else {
        (graph[a].ty == neutral && graph[id].opcode.info().commutative).then_some(b)
    }
}
