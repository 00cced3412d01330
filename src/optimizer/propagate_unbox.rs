//! `propagate-unbox`: a use that a type guard dominates takes the guard's result. The boxed value dies
//! sooner, and the use sees the narrower type.
//!
//! ```text
//! v1 = guard_type(int32) v0             v1 = guard_type(int32) v0
//! v2 = truthy v0                 =>     v2 = truthy v1
//! ```
//!
//! A float64 result is left alone, since boxing it again would turn a tagged int32 into a double. So
//! are Upsilons and resume points, which are as happy with the value as it was.

use cranelift_entity::SecondaryMap;

use super::analysis::dominator_preorder;
use super::edit::Editor;
use super::{Cancelled, Context};
use crate::ir::{BlockId, Graph, Opcode, Repr, ValueId};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let mut editor = Editor::new(graph, context);
    let cfg = editor.cfg();
    // For each value, the latest guard on it, and that guard's block.
    let mut guards: SecondaryMap<ValueId, Option<(BlockId, ValueId)>> = SecondaryMap::new();
    for block in dominator_preorder(&cfg) {
        context.poll()?;
        for id in editor.insts(block) {
            if editor[id].opcode == Opcode::Upsilon {
                continue;
            }
            for index in 0..editor[id].args.len() {
                while let Some((home, guard)) = guards[editor[id].args[index]]
                    && cfg.dominates(home, block)
                {
                    editor.update(id, |user| user.args[index] = guard);
                }
            }
            if editor[id].opcode == Opcode::GuardType && editor.repr(id) != Repr::Float64 {
                let operand = editor[id].args[0];
                if editor.as_constant(operand).is_none() {
                    guards[operand] = Some((block, id));
                }
            }
        }
    }
    editor.finish()
}
