//! Keeps the float constants of an innermost loop in registers. As memory operands they would compete with
//! the loop's own loads, which is what limits a tight one.

use cranelift_entity::SecondaryMap;
use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Emitter;
use crate::ir::machine_code::Content;
use crate::ir::{BlockId, Cfg, Graph, Opcode, ValueId};
use crate::native::x64::encode::{Gpr, Rm, Xmm};
use crate::optimizer::analysis::shallow_loops;

/// Leaves most of the registers to the loop's own values.
const MAX_KEPT: usize = 5;

#[derive(Clone, Default)]
pub struct LoopLiterals {
    /// By preheader, the instructions of each loop that has no loop in it, and no call to lose registers to.
    bodies: FxHashMap<BlockId, Vec<ValueId>>,
    preheaders: SecondaryMap<BlockId, Option<BlockId>>,
    kept: FxHashMap<(BlockId, u64), VReg>,
}

impl LoopLiterals {
    pub fn new(graph: &Graph, cfg: &Cfg) -> LoopLiterals {
        use Opcode::*;
        let mut literals = LoopLiterals::default();
        for cycle in shallow_loops(cfg) {
            let insts: Vec<ValueId> =
                cycle.body.iter().flat_map(|block| &graph[*block].insts).copied().collect();
            let calls = insts.iter().any(|id| matches!(graph[*id].opcode, Generic | Math1 | Math2 | RemF64));
            if !calls && !cycle.body[1..].iter().any(|block| cfg.is_cycle_head(*block)) {
                cycle.body.iter().for_each(|block| literals.preheaders[*block] = Some(cycle.preheader));
                literals.bodies.insert(cycle.preheader, insts);
            }
        }
        literals
    }
}

impl Emitter<'_> {
    /// Call this before a block's jump, which may be the way into a loop.
    pub(super) fn load_loop_literals(&mut self) {
        let Some(body) = self.loop_literals.bodies.remove(&self.block) else { return };
        let mut wanted: SmallVec<[u64; MAX_KEPT]> = SmallVec::new();
        for bits in
            body.into_iter().filter(|id| self.plan.is_needed(*id)).filter_map(|id| self.literal_of(id))
        {
            if wanted.len() < MAX_KEPT && !wanted.contains(&bits) {
                wanted.push(bits);
            }
        }
        for bits in wanted {
            self.begin();
            let register = self.new_virtual(RegClass::Float, Content::Bits(bits));
            let Gpr(number) = self.virtual_result(register);
            self.load_float_bits(Xmm(number), bits);
            self.loop_literals.kept.insert((self.block, bits), register);
        }
    }

    /// A register with these bits, if the loop keeps one, and otherwise a place in memory.
    pub(super) fn literal(&mut self, bits: u64) -> Rm {
        let LoopLiterals { preheaders, kept, .. } = &self.loop_literals;
        match preheaders[self.block].and_then(|preheader| kept.get(&(preheader, bits))) {
            Some(&register) => Rm::Register(self.virtual_in_register(register)),
            None => Rm::Literal(bits),
        }
    }
}
