//! `pair-divisions`: a quotient comes from the division that has already given the remainder.
//!
//! ```text
//! v2 = rem_i32(overflow) v0, v1         v2 = div_rem_i32(overflow) v0, v1
//! ...                            =>     ...
//! v5 = div_i32(overflow) v0, v1         v5 = quotient(overflow) v2
//! ```
//!
//! That is `if (n % d == 0) n /= d`. Each result keeps its own checks, where they were. Division by a
//! constant is a multiplication, and is left alone.

use rustc_hash::FxHashMap;

use super::analysis::dominator_preorder;
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{BlockId, Graph, Opcode, ValueId};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    context.poll()?;
    if graph.insts.values().all(|inst| inst.opcode != Opcode::DivI32) {
        return Ok(false);
    }
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    // The latest remainder of each dividend and divisor.
    let mut remainders: FxHashMap<[ValueId; 2], (BlockId, ValueId)> = FxHashMap::default();
    for block in dominator_preorder(&cfg) {
        for id in editor.insts(block) {
            let &[dividend, divisor] = &editor[id].args[..] else { continue };
            let operands = [editor.origin(dividend), editor.origin(divisor)];
            if editor[id].opcode == Opcode::RemI32 && editor.as_constant(operands[1]).is_none() {
                remainders.insert(operands, (block, id));
            } else if editor[id].opcode == Opcode::DivI32
                && let Some(&(home, remainder)) = remainders.get(&operands)
                && cfg.dominates(home, block)
            {
                editor.update(remainder, |inst| inst.opcode = Opcode::DivRemI32);
                editor
                    .update(id, |inst| (inst.opcode, inst.args) = (Opcode::Quotient, [remainder][..].into()));
            }
        }
    }
    editor.finish()
}
