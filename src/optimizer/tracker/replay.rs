//! Runs the tracker over a finished CPS graph, to a fixed point.
//!
//! The first sweep sees no back edge, so it starts from the best case. Each later sweep joins in what
//! the back edges bring, and facts only get weaker, so the sweeps end.

use std::rc::Rc;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Fact, Tracker};
use crate::ir::{BlockId, Cfg, Claim, Graph, Opcode, Type, ValueId};
use crate::optimizer::{Cancelled, Context, Fault};
use crate::runtime::Kinds;

pub struct Replay {
    cfg: Rc<Cfg>,
    /// For each `local_phi` and `get_local`, what is known of its variable just before it takes a value.
    pub reads: SecondaryMap<ValueId, Option<Fact>>,
    ends: SecondaryMap<BlockId, Option<Tracker>>,
}

impl Replay {
    /// Gives every instruction the type that the fixed point implies, be it narrower or wider.
    pub fn run(graph: &mut Graph, cfg: Rc<Cfg>, context: &Context) -> Result<Replay, Cancelled> {
        let mut replay = Replay { cfg: cfg.clone(), reads: graph.value_map(), ends: graph.block_map() };
        // The rank of the first block that has yet to see what its back edges bring.
        let mut first_outdated = Some(0);
        while let Some(start) = first_outdated.take() {
            for &block in &cfg.order()[start as usize..] {
                context.poll()?;
                let end = replay.sweep(graph, block);
                let has_changed =
                    || replay.ends[block].as_ref().is_none_or(|old| !old.differences(&end).is_empty());
                // A change that goes forward is taken in by this very sweep.
                for &head in graph.successors(block) {
                    if cfg.is_retreating(block, head) && has_changed() {
                        first_outdated = first_outdated.into_iter().chain(cfg.rank(head)).min();
                    }
                }
                replay.ends[block] = Some(end);
            }
            if context.fault(Fault::StaleLoopType) {
                break; // Planted fault.
            }
        }
        Ok(replay)
    }

    /// What each predecessor leaves in the variable of this phi.
    pub fn inputs<'a>(
        &'a self,
        graph: &Graph,
        block: BlockId,
        phi: ValueId,
    ) -> impl Iterator<Item = Fact> + use<'a> {
        let slot = graph[phi].data.variable().index();
        self.cfg.predecessors(block).iter().filter_map(move |from| self.ends[*from].as_ref()?.get(slot))
    }

    /// Makes every exit's post-conditions agree with the types as they now are.
    pub fn refresh_post_conditions(&self, graph: &mut Graph) {
        let mut found: Vec<Option<Vec<(u32, Kinds)>>> = vec![None; graph.resumes.len()];
        for &block in self.cfg.order() {
            let mut state = self.inherited(block);
            for &id in &graph[block].insts {
                let chain = std::iter::successors(graph[id].resume, |resume| graph[*resume].caller);
                for resume in chain {
                    let here = state.post_conditions(graph, &graph[resume]);
                    // A resume point that several exits share may say only what holds at them all.
                    match &mut found[resume.index()] {
                        Some(shared) if *shared == here => {}
                        Some(shared) => shared.retain(|condition| here.contains(condition)),
                        first => *first = Some(here),
                    }
                }
                self.step(graph, &mut state, id);
            }
        }
        for (resume, known) in graph.resumes.values_mut().zip(found) {
            resume.known = known.unwrap_or_default();
        }
    }

    fn sweep(&mut self, graph: &mut Graph, block: BlockId) -> Tracker {
        let mut state = self.inherited(block);
        for index in 0..graph[block].insts.len() {
            let id = graph[block].insts[index];
            let read = match graph[id].opcode {
                Opcode::LocalPhi => Some(self.join(graph, block, id)),
                Opcode::GetLocal => state.get(graph[id].data.variable().index()),
                _ => None,
            };
            graph[id].ty = read.map_or_else(|| graph.infer_type(&graph[id]), |fact| fact.known);
            self.reads[id] = read.or(self.reads[id]);
            self.step(graph, &mut state, id);
        }
        state
    }

    /// The state before a block's first instruction. A variable that has been stored since the dominator
    /// has a phi here, or else is not read.
    fn inherited(&self, block: BlockId) -> Tracker {
        let dominator = self.cfg.immediate_dominator(block);
        dominator.and_then(|dominator| self.ends[dominator].clone()).unwrap_or_default()
    }

    fn join(&self, graph: &Graph, block: BlockId, phi: ValueId) -> Fact {
        let inputs = self.inputs(graph, block, phi).chain(self.reads[phi]);
        let joined = inputs.reduce(|a, b| a.join(b, phi, graph)).unwrap_or(Fact::of_phi(phi, Type::ANY));
        let claimed = graph[block].claims.iter().find_map(|claim| match *claim {
            Claim::Same { phi: own, value } if own == phi => Some(value),
            _ => None,
        });
        // An edge that can never be taken may bring nothing, and then no value dominates the block.
        let forward_edges =
            self.cfg.predecessors(block).iter().filter(|&&from| !self.cfg.is_retreating(from, block));
        let is_on_every_edge = self.inputs(graph, block, phi).count() >= forward_edges.count();
        Fact {
            available: claimed.or(joined.available.filter(|_| is_on_every_edge)),
            source: phi,
            store: Some(phi),
            ..joined
        }
    }

    fn step(&self, graph: &Graph, state: &mut Tracker, id: ValueId) {
        if graph[id].opcode == Opcode::LocalPhi {
            state.set(graph[id].data.variable().index(), self.reads[id]);
        } else {
            state.apply(graph, id);
        }
    }
}
