//! Which slots of a frame the bytecode really uses later on, and does not merely copy around.
//!
//! This is "strong" liveness: a copy makes its source live only if its destination is.

use fixedbitset::FixedBitSet;

use crate::bytecode::{Flow, Function, Local, Op, Pc};

pub struct SlotLiveness {
    /// Before each instruction: the locals, then the stack.
    live: Vec<FixedBitSet>,
}

impl SlotLiveness {
    pub fn of(function: &Function) -> SlotLiveness {
        let (flow, locals) = (Flow::of(function), function.locals as usize);
        let mut row = FixedBitSet::with_capacity(locals + flow.max_depth() as usize + 1);
        let mut live = vec![row.clone(); function.code.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, &op) in function.code.iter().enumerate().rev() {
                let pc = index as Pc;
                let Some(depth) = flow.depth(pc) else { continue };
                row.clear();
                for next in op.jump_target().into_iter().chain(op.falls_through().then_some(pc + 1)) {
                    row.union_with(&live[next as usize]);
                }
                step_back(&mut row, op, locals + depth as usize);
                if let Some(handler) = flow.catch_target(pc) {
                    row.extend(live[handler as usize].ones().take_while(|&slot| slot < locals));
                }
                if row != live[index] {
                    live[index].clone_from(&row);
                    changed = true;
                }
            }
        }
        SlotLiveness { live }
    }

    pub fn is_used(&self, pc: Pc, slot: usize) -> bool {
        self.live[pc as usize].contains(slot)
    }
}

/// Turns the slots that are live after the instruction into those live before it, when there are `top`.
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
            (bottom..top - 1).for_each(|slot| live.copy_bit(slot + 1, slot));
            live.set(top - 1, buried);
        }
        Op::Pop => {}
        _ => {
            let operands = top - op.stack_effect().0;
            live.remove_range(operands..);
            live.insert_range(operands..top);
            live.extend(matches!(op, Op::GetCapture(_)).then_some(Local::CALLEE.index()));
        }
    }
}
