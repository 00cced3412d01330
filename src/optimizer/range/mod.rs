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

mod analysis;
mod indices;
mod interval;
mod truncate;

use self::analysis::Ranges;
use self::interval::Interval;
use self::truncate::Truncation;
use super::analysis::{instructions, unconverted};
use super::edit::Replacements;
use super::insert_conversions::restore;
use super::{Cancelled, Context, Fault};
use crate::ir::{Cfg, Checks, Data, DataKind, Graph, Opcode, Type, ValueId};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let cfg = Cfg::new(graph);
    let placed: Vec<ValueId> = instructions(graph, &cfg).into_iter().map(|(_, id)| id).collect();
    let mut truncation = Truncation::new(graph, &cfg, &placed, context);
    let mut ranges = Ranges::new(graph, &cfg, &truncation, context)?;
    truncation.keep_exact(graph, &placed, &ranges, context);

    let mut replacements = Replacements::default();
    let mut changed = false;
    for &id in placed.iter().filter(|&&id| !truncation.wraps(id)) {
        context.poll()?;
        if guard_holds(graph, id, &ranges, context) {
            ranges.rely_on_operands(id);
            replacements.replace(id, unconverted(graph, graph[id].args[0]));
        } else if graph[id].opcode.info().data == DataKind::Checks {
            let checks = Data::Checks(checks_needed(graph, id, &ranges, context));
            if checks != graph[id].data {
                ranges.rely_on_operands(id);
                graph[id].data = checks;
                graph[id].resume = graph[id].resume.filter(|_| graph[id].may_bail_out());
                changed = true;
            }
        }
    }
    for &block in cfg.order() {
        let is_retired = |id| replacements.is_replaced(id) || truncation.wraps(id);
        changed |= indices::merge_checks(graph, block, &mut ranges, context, is_retired);
    }
    changed |= truncation.apply(graph, &cfg, &mut ranges, &mut replacements, context);
    ranges.write_claims(graph);
    changed |= replacements.apply(graph);
    changed |= fold_identities(graph, &cfg);
    if changed {
        restore(graph, &cfg, context)?;
    }
    Ok(changed)
}

fn guard_holds(graph: &Graph, id: ValueId, ranges: &Ranges, context: &Context) -> bool {
    let [index, length] = ranges.operands(id);
    match graph[id].opcode {
        Opcode::GuardNonNegative => index.min >= 0,
        Opcode::GuardBounds => {
            let below = index.max < length.min || ranges.is_below_length(id);
            below && (index.min >= 0 || context.fault(Fault::BoundsIgnoreNegative))
        }
        _ => false,
    }
}

fn checks_needed(graph: &Graph, id: ValueId, ranges: &Ranges, context: &Context) -> Checks {
    let (inst, [a, b]) = (&graph[id], ranges.operands(id));
    let overflow = match inst.opcode {
        // Its check also catches fractions, which no interval rules out.
        Opcode::DivI32 => true,
        Opcode::RemI32 => b.contains(0),
        Opcode::AbsI32 if context.fault(Fault::AbsNeverOverflows) => false,
        opcode => !Interval::exact(opcode, a, b).is_some_and(Interval::is_int32),
    };
    let negative_zero = match inst.opcode {
        Opcode::MulI32 if graph.origin(inst.args[0]) == graph.origin(inst.args[1]) => false,
        Opcode::RemI32 if context.fault(Fault::RemainderNeverNegativeZero) => b.min < 0,
        opcode => Interval::may_be_negative_zero(opcode, a, b),
    };
    let had = *inst.data.checks();
    Checks { overflow: had.overflow && overflow, negative_zero: had.negative_zero && negative_zero }
}

/// `x | 0` and its like have done their job, which was to show that a use of `x` truncates.
fn fold_identities(graph: &mut Graph, cfg: &Cfg) -> bool {
    use Opcode::*;
    let mut replacements = Replacements::default();
    for (_, id) in instructions(graph, cfg) {
        let &[a, b] = &graph[id].args[..] else { continue };
        let neutral = match graph[id].opcode {
            Or | Xor | Shl | Sar | Shr | AddI32 | SubI32 => 0,
            And => -1,
            _ => continue,
        };
        if graph[b].ty == Type::int32(neutral) {
            replacements.replace(id, unconverted(graph, a));
        } else if graph[a].ty == Type::int32(neutral) && graph[id].opcode.info().commutative {
            replacements.replace(id, unconverted(graph, b));
        }
    }
    replacements.apply(graph)
}
