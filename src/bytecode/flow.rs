//! Which instructions can be reached, and how deep the operand stack is before each.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Function, Pc, liveness};
use crate::persistent::BitSet;

#[derive(Clone, Debug)]
pub struct Flow {
    depths: Vec<Option<u32>>,
    handlers: Vec<Option<Pc>>,
    max_depth: u32,
    /// These are worked out when first asked for. A long script may be compiled at many of its loops.
    used_slots: OnceCell<Rc<[BitSet]>>,
    block_starts: OnceCell<Box<[Pc]>>,
}

impl Flow {
    /// # Panics
    /// If the function does not [`verify`](super::verify).
    pub fn of(function: &Function) -> Flow {
        Flow::trace(function).unwrap_or_else(|(pc, problem)| panic!("unverified bytecode at {pc}: {problem}"))
    }

    /// The depth of the stack before the instruction, or `None` if nothing reaches it.
    pub fn depth(&self, pc: Pc) -> Option<u32> {
        self.depths[pc as usize]
    }

    pub fn max_depth(&self) -> u32 {
        self.max_depth
    }

    /// Where an exception from this instruction goes, if it may throw and a handler covers it.
    pub fn catch_target(&self, pc: Pc) -> Option<Pc> {
        self.handlers[pc as usize]
    }

    /// Before each instruction, the slots whose values may be needed, and are not merely copied around.
    pub(crate) fn used_slots(&self, function: &Function) -> &Rc<[BitSet]> {
        self.used_slots.get_or_init(|| liveness::used_slots(function, self).into())
    }

    /// The first pc of each basic block, in order, and then the end of the code.
    pub(crate) fn block_starts(&self, function: &Function) -> &[Pc] {
        self.block_starts.get_or_init(|| {
            let mut starts = vec![0, function.code.len() as Pc];
            starts.extend(function.handlers.iter().map(|handler| handler.target));
            for (next, op) in (1..).zip(&function.code) {
                starts.extend(op.jump_target());
                if op.jump_target().is_some() || !op.falls_through() {
                    starts.push(next);
                }
            }
            starts.sort_unstable();
            starts.dedup();
            starts.into()
        })
    }

    /// Follows every edge from the entry. Jump targets and handlers must be in range.
    pub(super) fn trace(function: &Function) -> Result<Flow, (Pc, String)> {
        let mut depths = vec![None; function.code.len()];
        let handlers = catch_targets(function);
        let mut max_depth = 0;
        // Each entry is an edge: where from, where to, and the depth that it brings.
        let mut edges: Vec<(Pc, Pc, u32)> = vec![(0, 0, 0)];
        while let Some((from, pc, depth)) = edges.pop() {
            match depths.get_mut(pc as usize) {
                None => return Err((from, "control runs off the end of the function".into())),
                Some(Some(known)) if *known == depth => continue,
                Some(Some(known)) => {
                    return Err((
                        pc,
                        format!("the stack is {known} deep here, but {depth} deep from {from}"),
                    ));
                }
                Some(unknown) => *unknown = Some(depth),
            }
            let op = function.code[pc as usize];
            let (needs, leaves) = op.stack_effect();
            let Some(rest) = (depth as usize).checked_sub(needs) else {
                return Err((pc, format!("the instruction needs {needs} values, and the stack has {depth}")));
            };
            let after = (rest + leaves) as u32;
            max_depth = max_depth.max(depth).max(after);
            edges.extend(handlers[pc as usize].map(|target| (pc, target, 1)));
            edges.extend(op.jump_target().map(|target| (pc, target, after)));
            if op.falls_through() {
                edges.push((pc, pc + 1, after));
            }
        }
        Ok(Flow { depths, handlers, max_depth, used_slots: OnceCell::new(), block_starts: OnceCell::new() })
    }
}

/// The handler of each instruction that may throw.
pub(super) fn catch_targets(function: &Function) -> Vec<Option<Pc>> {
    let mut targets = vec![None; function.code.len()];
    if function.handlers.is_empty() {
        return targets;
    }
    // For a pc that an earlier handler covers, the end of that range. Outer handlers skip to there, so
    // that nested ones do not each walk the same code.
    let mut resume_at: Vec<Pc> = vec![0; function.code.len()];
    for handler in &function.handlers {
        let (mut pc, end) = (handler.covers.start, handler.covers.end);
        while pc < end {
            let skip = &mut resume_at[pc as usize];
            if *skip == 0 && function.code[pc as usize].may_throw() {
                targets[pc as usize] = Some(handler.target);
            }
            pc = std::mem::replace(skip, end.max(*skip)).max(pc + 1);
        }
    }
    targets
}
