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
use super::{Cancelled, Context, Fault};
use crate::ir::{BlockId, Cfg, Graph, Opcode, Repr, ValueId};

pub fn run(graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
    let cfg = Cfg::new(graph);
    let mut guards: SecondaryMap<ValueId, Option<(BlockId, ValueId)>> = SecondaryMap::new();
    let mut changed = false;
    for block in dominator_preorder(&cfg) {
        context.poll()?;
        for id in graph[block].insts.clone() {
            if graph[id].opcode == Opcode::Upsilon {
                continue;
            }
            for arg in &mut graph[id].args {
                while let Some((_, guard)) = guards[*arg].filter(|&(home, _)| cfg.dominates(home, block)) {
                    *arg = guard;
                    changed = true;
                }
            }
            if graph[id].opcode == Opcode::GuardType && graph.repr(id) != Repr::Float64 {
                let operand = graph[id].args[0];
                guards[operand] = graph.as_constant(operand).is_none().then_some((block, id));
                if context.fault(Fault::UnboxTakesEarlierResult) {
                    let earlier =
                        graph[block].insts.iter().find(|&&other| graph[other].data == graph[id].data);
                    guards[operand] = earlier.map(|&earlier| (block, earlier));
                }
            }
        }
    }
    if changed {
        graph.reflow_types(&cfg);
    }
    Ok(changed)
}
