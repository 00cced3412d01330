//! Where paths meet: merges, whose ways in are all known, and loop headers, whose back edges are not.
//!
//! Only a slot that the paths disagree on, or that the loop may change, gets a `local_phi`.

use cranelift_entity::EntityRef;

use super::guards::Purpose;
use super::plan::{Cycle, Rank};
use super::predictions::GuardedShapes;
use super::{Builder, Path};
use crate::bytecode::{Local, Op, Pc};
use crate::ir::{BlockId, BlockKind, Data, Opcode, Type, ValueId, Variable};
use crate::optimizer::tracker::{Fact, Tracker};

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
    pub(super) fn send(&mut self, mut path: Path, level: usize, pc: Pc) {
        let frame = self.callers.get_mut(level).unwrap_or(&mut self.frame);
        frame.forget_dead_locals(&mut path.state, pc);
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
            if self.fact(slot).store != Some(phi) {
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
        let shapes = GuardedShapes::common(paths.iter().map(|path| &path.shapes));
        let mut differing: Vec<usize> =
            paths.windows(2).flat_map(|pair| pair[0].state.differences(&pair[1].state)).collect();
        differing.sort_unstable();
        differing.dedup();
        let (mut state, mut changing) = (paths[0].state.clone(), Vec::new());
        for slot in differing {
            let is_live = slot.checked_sub(self.frame.base).is_none_or(|index| self.frame.is_live(index));
            let facts: Option<Vec<Fact>> = paths.iter().map(|path| path.state.get(slot)).collect();
            match facts.filter(|_| is_live).map(|facts| Fact::without_phi(&self.graph, &facts)) {
                Some(None) => changing.push(slot),
                shared => state.set(slot, shared.flatten()),
            }
        }
        let mut states = Vec::new();
        for path in paths {
            self.path = path;
            for &slot in &changing {
                self.store_if_refined(slot);
            }
            self.jump(block);
            states.push(self.take_path().state);
        }
        self.open(Path { block, state, cold, exit: None, shapes }, &changing, |builder, slot, phi| {
            let facts = states.iter().filter_map(|state| state.get(slot));
            facts.reduce(|a, b| a.join(b, phi, &builder.graph)).unwrap_or(Fact::of_phi(phi, Type::ANY))
        });
    }

    /// For a slot that is to get a phi: stores it if it is virtual, or if guards have proved more of it.
    fn store_if_refined(&mut self, slot: usize) {
        let is_stale = |fact: Fact| fact.store.is_none() || fact.ty(&self.graph) != fact.known;
        if self.path.state.get(slot).is_some_and(is_stale) {
            self.store(slot);
        }
    }

    /// Starts the block with this rank, which heads a cycle, from the paths that come from before it.
    pub(super) fn open_loop(&mut self, rank: Rank, cycle: &Cycle, ways_in: Vec<Path>) {
        let block = self.graph.add_block(BlockKind::PendingLoopHeader);
        let depth = self.frame.stack_base() + self.frame.plan.flow.depth(self.frame.pc).unwrap_or(0) as usize;
        let changing = self.slots_that_may_change(cycle, depth);
        let mut path = Path::ended();
        if !ways_in.is_empty() {
            self.merge(ways_in);
            self.prepare_loop(rank, &changing);
            self.jump(block);
            path = self.take_path();
        }
        // What a guard proved on one way into an irreducible cycle need not hold on another.
        if !matches!(cycle, Cycle::Natural(_)) {
            path.state = Tracker::default();
            path.state.set(depth - 1, None);
            let callee = Local::CALLEE.index();
            path.state.set(callee, self.frame.callee.filter(|_| self.frame.is_live(callee)));
        }
        self.open(Path { block, exit: None, ..path }, &changing, |_, _, phi| Fact::of_phi(phi, Type::ANY));
        let changing = changing.into_iter().map(|slot| (slot, self.fact(slot).source)).collect();
        self.frame.headers.insert(rank, Header { block, changing });
        if self.frame.op() != Op::LoopHint {
            self.emit(Opcode::Poll, &[]);
        }
    }

    /// Those that are live, of the innermost frame.
    fn slots_that_may_change(&self, cycle: &Cycle, depth: usize) -> Vec<usize> {
        let live = self.frame.plan.liveness.at(self.frame.pc);
        let mut locals = match cycle {
            Cycle::Natural(assigned) => assigned.members(),
            Cycle::AroundIrreducible | Cycle::Irreducible => live.members(),
        };
        locals.retain(|&mut local| local != Local::CALLEE.index() && live.contains(local));
        locals
            .into_iter()
            .map(|local| self.frame.base + local)
            .chain(self.frame.stack_base()..depth)
            .collect()
    }

    /// Builds the preheader. For the OSR loop, the block where the entry meets the other ways in serves as
    /// one.
    fn prepare_loop(&mut self, rank: Rank, changing: &[usize]) {
        let is_osr_loop = self.callers.is_empty() && self.graph.entry.osr_pc() == Some(self.frame.pc);
        let block = &self.graph[self.path.block];
        let follows_merge = block.resume.is_some_and(|resume| self.graph[resume].site == self.frame.site());
        if self.frame.plan.nodes[rank].pcs.is_empty() {
            // This is that block, and it heads the cycle of an enclosing loop.
        } else if !(is_osr_loop && follows_merge) {
            let preheader = self.graph.add_block(BlockKind::Preheader);
            self.jump(preheader);
            self.path.block = preheader;
        } else if block.kind == BlockKind::Normal {
            self.graph[self.path.block].kind = BlockKind::Preheader;
        }
        for &slot in changing {
            self.store_if_refined(slot);
        }
    }

    /// Makes the path the current one, and starts its block with a phi for each of these slots.
    fn open(&mut self, path: Path, changing: &[usize], fact_at: impl Fn(&Self, usize, ValueId) -> Fact) {
        self.path = path;
        for &slot in changing {
            let phi = self.emit_with(Opcode::LocalPhi, Data::Variable(Variable::new(slot)), &[]);
            let fact = Fact { available: None, source: phi, ..fact_at(self, slot, phi) };
            self.graph[phi].ty = fact.known;
            self.path.state.set(slot, Some(fact));
        }
        self.graph[self.path.block].resume = Some(self.describe_frames(Purpose::Head));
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
