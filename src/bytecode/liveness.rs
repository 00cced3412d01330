//! Which of a frame's slots still matter, before each instruction.

use super::flow::catch_targets;
use super::{Flow, Function, Local, Op, Pc};
use crate::persistent::{BitSet, solve_backward};

/// The locals that some path reads before it writes them.
#[derive(Clone, Debug)]
pub struct Liveness {
    sets: Vec<BitSet>,
}

/// Where the instruction goes on, unless it throws.
fn next_pcs(function: &Function, pc: usize) -> impl Iterator<Item = usize> + use<> {
    let op = function.code[pc];
    // Code that nothing reaches may run off the end.
    let falls_through = op.falls_through() && pc + 1 < function.code.len();
    falls_through.then_some(pc + 1).into_iter().chain(op.jump_target().map(|target| target as usize))
}

fn union_of(sets: &[BitSet], pcs: impl Iterator<Item = usize>) -> BitSet {
    let mut union = BitSet::default();
    for pc in pcs {
        union.union_with(&sets[pc]);
    }
    union
}

impl Liveness {
    /// The function must [`verify`](super::verify).
    pub fn of(function: &Function) -> Liveness {
        let catches = catch_targets(function);
        let successors = |pc: usize| next_pcs(function, pc).chain(catches[pc].map(|target| target as usize));
        let mut sets = solve_backward(function.code.len(), successors, |pc, sets| {
            let mut live = union_of(sets, successors(pc));
            match function.code[pc] {
                Op::SetLocal(local) => live.set(local.index(), false),
                Op::GetLocal(local) => live.set(local.index(), true),
                Op::GetCapture(_) => live.set(Local::CALLEE.index(), true),
                _ => {}
            }
            live
        });
        // Past the end of the code every local is dead.
        sets.push(BitSet::default());
        Liveness { sets }
    }

    /// Whether the local is live just before the instruction at `pc`.
    pub fn is_live(&self, pc: Pc, local: Local) -> bool {
        self.at(pc).contains(local.index())
    }

    pub(crate) fn at(&self, pc: Pc) -> &BitSet {
        &self.sets[pc as usize]
    }
}

/// Before each instruction, the slots that are really used later on: the locals, then the stack. This is
/// "strong" liveness: a copy makes its source live only if its destination is.
pub(super) fn used_slots(function: &Function, flow: &Flow) -> Vec<BitSet> {
    let locals = function.locals as usize;
    let handler = |pc: usize| flow.catch_target(pc as Pc).map(|target| target as usize);
    let successors = |pc: usize| next_pcs(function, pc).chain(handler(pc));
    solve_backward(function.code.len(), successors, |pc, sets| {
        let Some(depth) = flow.depth(pc as Pc) else { return BitSet::default() };
        let mut used = union_of(sets, next_pcs(function, pc));
        step_back(&mut used, function.code[pc], locals + depth as usize);
        if let Some(handler) = handler(pc) {
            // A handler sees the locals. On its stack there is only the exception.
            let mut caught = sets[handler].clone();
            caught.set(locals, false);
            used.union_with(&caught);
        }
        used
    })
}

/// Turns the slots that are used after the instruction into those used before it. `top` is how many
/// slots the frame has before it.
fn step_back(used: &mut BitSet, op: Op, top: usize) {
    let copy = |used: &mut BitSet, from: usize, to: usize| {
        if used.contains(to) {
            used.set(to, false);
            used.set(from, true);
        }
    };
    match op {
        Op::GetLocal(local) => copy(used, local.index(), top),
        Op::SetLocal(local) => copy(used, top - 1, local.index()),
        Op::Pick(depth) => copy(used, top - 1 - depth as usize, top),
        Op::Bury(depth) => {
            let bottom = top - 1 - depth as usize;
            let buried = used.contains(bottom);
            for slot in bottom..top - 1 {
                used.set(slot, used.contains(slot + 1));
            }
            used.set(top - 1, buried);
        }
        Op::Pop => {}
        _ => {
            let (operands, results) = op.stack_effect();
            for slot in top - operands..top + results {
                used.set(slot, slot < top);
            }
            if let Op::GetCapture(_) = op {
                used.set(Local::CALLEE.index(), true);
            }
        }
    }
}
