//! Which slots of a frame the bytecode really uses later on, and does not merely copy around.
//!
//! This is "strong" liveness: a copy makes its source live only if its destination is.

use fixedbitset::{Block, FixedBitSet};

use crate::bytecode::{Local, Op, Pc};
use crate::ir::{FunctionId, Graph};

const WORD_BITS: usize = Block::BITS as usize;

/// Which slots of a function's frame are still needed at each pc. A slot that is only copied into dead
/// slots is dead.
pub struct SlotLiveness {
    /// A row of bits before each instruction: the locals, then the stack.
    live: Vec<Block>,
    /// How many words a row has.
    width: usize,
}

impl SlotLiveness {
    /// Analyses the bytecode of one of the graph's functions.
    pub fn of(graph: &Graph, function: FunctionId) -> SlotLiveness {
        let (function, flow) = (graph.linkage.function(function), graph.linkage.flow(function));
        let locals = function.locals as usize;
        let mut row = FixedBitSet::with_capacity(locals + flow.max_depth() as usize + 1);
        let width = row.as_slice().len();
        let words_at = |pc: Pc| pc as usize * width..(pc as usize + 1) * width;
        let mut live = vec![0; width * function.code.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &op) in function.code.iter().enumerate().rev() {
                let pc = index as Pc;
                let Some(depth) = flow.depth(pc) else { continue };
                row.clear();
                for next in op.jump_target().into_iter().chain(op.falls_through().then_some(pc + 1)) {
                    for (word, more) in row.as_mut_slice().iter_mut().zip(&live[words_at(next)]) {
                        *word |= more;
                    }
                }
                step_back(&mut row, op, locals + depth as usize);
                if let Some(handler) = flow.catch_target(pc) {
                    // A handler sees the locals, and nothing of the stack.
                    for (index, (word, more)) in
                        row.as_mut_slice().iter_mut().zip(&live[words_at(handler)]).enumerate()
                    {
                        let kept = locals.saturating_sub(index * WORD_BITS) as u32;
                        *word |= more & !Block::MAX.unbounded_shl(kept);
                    }
                }
                for (known, word) in live[words_at(pc)].iter_mut().zip(row.as_slice()) {
                    changed |= std::mem::replace(known, *word) != *word;
                }
            }
        }
        SlotLiveness { live, width }
    }

    /// Whether the slot's value before the instruction at `pc` may be needed. Locals come first, then the stack.
    pub fn is_used(&self, pc: Pc, slot: usize) -> bool {
        let row = &self.live[pc as usize * self.width..][..self.width];
        row.get(slot / WORD_BITS).is_some_and(|word| word >> (slot % WORD_BITS) & 1 == 1)
    }
}

/// Turns the slots that are live after the instruction into those live before it. `top` is how many
/// slots the frame has before it.
fn step_back(live: &mut FixedBitSet, op: Op, top: usize) {
    let copy = |live: &mut FixedBitSet, from: usize, to: usize| {
        if live.contains(to) {
            live.remove(to);
            live.insert(from);
        }
    };
    match op {
        Op::GetLocal(local) => copy(live, local.index(), top),
        Op::SetLocal(local) => copy(live, top - 1, local.index()),
        Op::Pick(depth) => copy(live, top - 1 - depth as usize, top),
        Op::Bury(depth) => {
            let bottom = top - 1 - depth as usize;
            let buried = live.contains(bottom);
            for slot in bottom..top - 1 {
                live.copy_bit(slot + 1, slot);
            }
            live.set(top - 1, buried);
        }
        Op::Pop => {}
        _ => {
            let operands = top - op.stack_effect().0;
            live.remove_range(operands..);
            live.insert_range(operands..top);
            if let Op::GetCapture(_) = op {
                live.insert(Local::CALLEE.index());
            }
        }
    }
}
