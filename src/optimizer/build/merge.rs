//! Where paths meet: merges, whose ways in are all known, and loop headers, whose back edges are not.

use cranelift_entity::EntityRef;

use super::guards::Purpose;
use super::plan::{Cycle, Rank};
use super::{Builder, Path};
use crate::bytecode::{Local, Op, Pc};
use crate::ir::{BlockId, BlockKind, Claim, Data, Entry, Opcode, Type, ValueId, Variable};
use crate::optimizer::tracker::{Fact, Tracker, common_ancestor};

pub(super) struct Header {
    block: BlockId,
    /// The live slots that the loop may change, each with its phi.
    changing: Vec<(usize, ValueId)>,
}

impl Builder<'_> {
    /// Sends the current path to a pc of the innermost frame.
    pub(super) fn go_to(&mut self, pc: Pc) {
        let path = self.take_path();
        self.send(path, self.callers.len(), pc);
    }

    /// Sends a path to a pc of the frame that is inlined this deep, whose slots end its row.
    pub(super) fn send(&mut self, path: Path, level: usize, pc: Pc) {
        let frame = self.callers.get_mut(level).unwrap_or(&mut self.frame);
        let target = frame.plan.target(frame.rank, pc);
        if target > frame.rank {
            return frame.waiting[target].push(path);
        }
        // A header is skipped only when its loop cannot be reached. This path is then dead code, and needs
        // no back edge.
        let Some(header) = frame.headers.get(&target) else { return };
        let (block, changing) = (header.block, header.changing.clone());
        let paused = std::mem::replace(&mut self.path, path);
        for (slot, phi) in changing {
            // A variable that this trip has left alone may turn out to be invariant.
            if !self.path.state.is_synced(slot) || self.fact(slot).source != phi {
                self.store_if_refined(slot);
            }
        }
        self.jump(block);
        self.graph[block].kind = BlockKind::LoopHeader;
        self.path = paused;
    }

    /// Makes the current path the meeting of these, which are all at the current pc.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) {
        if paths.len() == 1 {
            self.path = paths.remove(0);
            return;
        }
        let block = self.graph.add_block(BlockKind::Normal);
        let cold = paths.iter().all(|path| path.cold);
        let live: Vec<usize> = (0..paths[0].state.depth())
            .filter(|slot| slot.checked_sub(self.frame.base).is_none_or(|index| self.frame.is_live(index)))
            .filter(|slot| paths.iter().all(|path| path.state.get(*slot).is_some()))
            .collect();
        let changing: Vec<usize> =
            live.iter().copied().filter(|slot| !self.reconcile(&mut paths, *slot)).collect();
        let mut states = Vec::new();
        for path in paths {
            self.path = path;
            self.forget_dead_locals();
            self.sync();
            for &slot in &changing {
                self.store_if_refined(slot);
            }
            self.jump(block);
            states.push(self.take_path().state);
        }
        self.open(block, states[0].depth(), cold, &live, |builder, slot, phi| {
            let facts = states.iter().filter_map(|state| state.get(slot));
            facts.reduce(|a, b| a.join(b, phi, &builder.graph)).unwrap_or(Fact::of_phi(phi, Type::ANY))
        });
    }

    /// Whether the slot has the same value on all the paths. If so, each is made to store the same name
    /// for it, and not the result of a guard of its own, so that the phi is trivial.
    fn reconcile(&self, paths: &mut [Path], slot: usize) -> bool {
        let facts = || paths.iter().filter_map(|path| path.state.get(slot));
        let shared =
            facts().map(|fact| fact.available).reduce(|a, b| common_ancestor(&self.graph, a?, b?)).flatten();
        let Some(shared) = shared else {
            return facts().zip(facts().skip(1)).all(|(a, b)| a.source == b.source);
        };
        for path in paths.iter_mut().filter(|path| !path.state.is_synced(slot)) {
            let predicted = path.state.get(slot).map(|fact| fact.predicted).unwrap_or_default();
            path.state.set(slot, Some(Fact::of(&self.graph, shared).predicting(predicted)));
        }
        true
    }

    /// For a slot that gets a real phi anyway: lets the phi have the type that guards have proved.
    fn store_if_refined(&mut self, slot: usize) {
        let is_stale = |fact: Fact| !self.path.state.is_synced(slot) || fact.ty(&self.graph) != fact.known;
        if self.path.state.get(slot).is_some_and(is_stale) {
            self.store(slot);
        }
    }

    /// Starts the block with this rank, which heads a cycle, from the paths that come from before it.
    pub(super) fn open_loop(&mut self, rank: Rank, cycle: &Cycle, ways_in: Vec<Path>) {
        let block = self.graph.add_block(BlockKind::PendingLoopHeader);
        let depth = self.frame.stack_base() + self.frame.plan.flow.depth(self.frame.pc).unwrap_or(0) as usize;
        let own = (self.frame.base..depth).filter(|slot| self.frame.is_live(slot - self.frame.base));
        let changing: Vec<usize> = own.clone().filter(|slot| self.may_change(cycle, *slot)).collect();
        let mut live: Vec<usize> = own.collect();
        let mut before = Path::ended();
        if !ways_in.is_empty() {
            self.merge(ways_in);
            self.prepare_loop(rank, &changing);
            self.jump(block);
            before = self.take_path();
            live.splice(
                0..0,
                before.state.live().map(|(slot, _)| slot).take_while(|slot| *slot < self.frame.base),
            );
        }
        self.open(block, depth, before.cold, &live, |builder, slot, phi| {
            let kept = match cycle {
                Cycle::Natural(_) => before.state.get(slot),
                // What a guard proved on one way in need not hold on another.
                Cycle::AroundIrreducible | Cycle::Irreducible => builder.frame.callee,
            };
            kept.filter(|_| changing.binary_search(&slot).is_err()).unwrap_or(Fact::of_phi(phi, Type::ANY))
        });
        let changing = changing.into_iter().map(|slot| (slot, self.fact(slot).source)).collect();
        self.frame.headers.insert(rank, Header { block, changing });
        if self.frame.op() != Op::LoopHint {
            self.emit(Opcode::Poll, &[]);
        }
    }

    fn may_change(&self, cycle: &Cycle, slot: usize) -> bool {
        let local = Local((slot - self.frame.base) as u32);
        match cycle {
            Cycle::Natural(assigned) => slot >= self.frame.stack_base() || assigned.contains(&local),
            Cycle::AroundIrreducible | Cycle::Irreducible => local != Local::CALLEE,
        }
    }

    /// Builds the preheader. For the OSR loop, the block where the entry meets the way in from an enclosing
    /// loop serves as one.
    fn prepare_loop(&mut self, rank: Rank, changing: &[usize]) {
        self.forget_dead_locals();
        self.sync();
        if self.frame.plan.nodes[rank].pcs.is_empty() {
            return;
        }
        let is_osr_loop = self.callers.is_empty() && self.graph.entry == Entry::Osr(self.frame.pc);
        let follows_merge = self.graph[self.path.block]
            .resume
            .is_some_and(|resume| self.graph[resume].site == self.frame.site());
        if !(is_osr_loop && follows_merge) {
            let preheader = self.graph.add_block(BlockKind::Preheader);
            self.jump(preheader);
            self.path.block = preheader;
        }
        for &slot in changing {
            self.store_if_refined(slot);
        }
    }

    /// Starts a block with a phi for each live slot, and says which of them keep an earlier value.
    fn open(
        &mut self,
        block: BlockId,
        depth: usize,
        cold: bool,
        live: &[usize],
        fact_at: impl Fn(&Self, usize, ValueId) -> Fact,
    ) {
        self.path = Path { block, cold, ..Path::ended() };
        let mut variables = Tracker::default();
        for _ in 0..depth {
            variables.push(None);
        }
        self.path.state = variables.clone();
        for &slot in live {
            let phi = self.emit_with(Opcode::LocalPhi, Data::Variable(Variable::new(slot)), &[]);
            let fact = fact_at(self, slot, phi);
            self.graph[phi].ty = fact.known;
            if let Some(value) = fact.available {
                self.graph[block].claims.push(Claim::Same { phi, value });
            }
            self.path.state.set(slot, Some(fact));
            variables.set(slot, Some(Fact::of_phi(phi, fact.known)));
        }
        self.path.state.mark_synced();
        self.graph[block].resume = Some(self.describe_frames(&variables, Purpose::Head));
    }

    fn jump(&mut self, to: BlockId) {
        let from = &mut self.graph[self.path.block];
        if from.insts.is_empty() && from.resume.is_none() && from.kind == BlockKind::Normal {
            from.kind = BlockKind::SplitEdge;
        }
        let jump = self.emit(Opcode::Jump, &[]);
        self.graph[jump].successors.push(to);
    }
}
