//! Which locals may still be read, before each instruction.
//!
//! Backward sweeps over the code run to a fixed point, keeping a bit set only where a jump or an
//! exception lands. The result is stored as the pcs at which each local turns live or dead.

use rustc_hash::FxHashMap;

use super::flow::catch_targets;
use super::{Function, Local, Op, Pc};

#[derive(Clone, Debug)]
pub struct Liveness {
    /// For each local, in falling order, each pc where it differs from the pc after.
    changes: Vec<Vec<Pc>>,
}

impl Liveness {
    /// The function must [`verify`](super::verify).
    pub fn of(function: &Function) -> Liveness {
        let words = (function.locals as usize).div_ceil(64);
        let catches = catch_targets(function);
        let jumps = function.code.iter().filter_map(|op| op.jump_target());
        let landings = jumps.chain(catches.iter().flatten().copied());
        let mut at_landing: FxHashMap<Pc, Vec<u64>> = landings.map(|pc| (pc, vec![0; words])).collect();
        loop {
            let mut changes = vec![Vec::new(); function.locals as usize];
            let mut live = vec![0u64; words];
            let mut after = live.clone();
            let mut settled = true;
            for (index, &op) in function.code.iter().enumerate().rev() {
                let pc = index as Pc;
                if !op.falls_through() {
                    live.fill(0);
                }
                for target in op.jump_target().into_iter().chain(catches[index]) {
                    for (word, more) in live.iter_mut().zip(&at_landing[&target]) {
                        *word |= more;
                    }
                }
                match op {
                    Op::SetLocal(local) => live[local.index() / 64] &= !(1 << (local.0 % 64)),
                    Op::GetLocal(local) => live[local.index() / 64] |= 1 << (local.0 % 64),
                    Op::GetCapture(_) => live[0] |= 1 << Local::CALLEE.0,
                    _ => {}
                }
                if let Some(known) = at_landing.get_mut(&pc).filter(|known| **known != live) {
                    known.copy_from_slice(&live);
                    settled = false;
                }
                for (word, (&now, later)) in live.iter().zip(&mut after).enumerate() {
                    let mut flipped = now ^ std::mem::replace(later, now);
                    while flipped != 0 {
                        changes[word * 64 + flipped.trailing_zeros() as usize].push(pc);
                        flipped &= flipped - 1;
                    }
                }
            }
            if settled {
                return Liveness { changes };
            }
        }
    }

    /// Whether some path from just before the instruction at `pc` reads the local before writing it.
    pub fn is_live(&self, pc: Pc, local: Local) -> bool {
        // Past the end of the code every local is dead.
        self.changes[local.index()].partition_point(|&change| change >= pc) % 2 == 1
    }
}
