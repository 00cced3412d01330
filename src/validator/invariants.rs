//! Facts about a merge's phis that no pass has claimed, found by Flanagan and Leino's Houdini method.
//!
//! A thorough proof *proposes* the usual ones, and proves each on every edge like a claim. One that fails is
//! dropped. If it had been assumed at the head of a cycle, the whole walk is done again without it. So a
//! proof that ends with nothing dropped has proved all that it assumed.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::heap::{Heap, Place};
use super::logic::{Part, Prover, Term};
use super::walk::Walk;
use crate::ir::meaning::{self, Domain};
use crate::ir::{BlockId, Cfg, Constant, Data, Graph, Opcode, Prim, Repr, ValueId, assumptions, term};
use crate::runtime::Kinds;

const MAX_PER_MERGE: usize = 48;
const MAX_RECENT_ALLOCATIONS: usize = 8;

/// What a load or a store reads or writes. Its values are defined before the merge.
#[derive(Clone, PartialEq)]
pub struct Location {
    part: Part,
    object: Option<ValueId>,
    index: Option<ValueId>,
}

/// An int32 phi that starts at `first`, and goes up by `step` on each trip.
#[derive(Clone, Copy, PartialEq)]
pub struct Counter {
    phi: ValueId,
    first: ValueId,
    step: i32,
}

#[derive(Clone, PartialEq)]
pub enum Invariant {
    /// The phi is what the heap holds there.
    Loaded(ValueId, Location),
    /// The counter has not gone back past its first value.
    Monotonic(Counter),
    /// The two have made as many steps, modulo 2^32. The first one's step is a multiple of the second's.
    InStep(Counter, Counter),
}

#[derive(Default)]
pub struct Invariants {
    at: SecondaryMap<BlockId, Vec<Invariant>>,
    /// For the head of a loop that keeps a location in a phi, and stores it only afterwards.
    sunk_stores: SecondaryMap<BlockId, Vec<(ValueId, Location)>>,
    /// Whether one has been dropped after it was assumed.
    pub is_outdated: bool,
}

/// The location of a load or a store, and the value that it gets or puts there.
fn access(graph: &Graph, id: ValueId) -> Option<(Location, ValueId)> {
    let inst = &graph[id];
    let (part, keys) = match inst.opcode {
        Opcode::LoadSlot | Opcode::StoreSlot | Opcode::ReplaceSlot => {
            (Part::Field(inst.data.field().name.clone()), 1)
        }
        Opcode::LoadCell | Opcode::StoreCell => (Part::Cells, 1),
        Opcode::LoadGlobal | Opcode::StoreGlobal => (Part::Global(inst.data.global().clone()), 0),
        Opcode::LoadElement | Opcode::StoreElement => (Part::Elements, 2),
        _ => return None,
    };
    let key = |index: usize| (index < keys).then(|| graph.origin(inst.args[index]));
    let value = inst.args.get(keys).map_or(id, |&stored| graph.origin(stored));
    Some((Location { part, object: key(0), index: key(1) }, value))
}

struct Proposer<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    homes: SecondaryMap<ValueId, Option<BlockId>>,
    /// For each phi, each edge's block and the origin of what it sends.
    inputs: FxHashMap<ValueId, Vec<(BlockId, ValueId)>>,
    /// For each value, the loads that give it and the stores that put it somewhere.
    accesses: FxHashMap<ValueId, Vec<(ValueId, Location)>>,
}

impl Invariants {
    /// Gives whether there were any. A store after a loop may just as well be the program's own.
    pub fn forget_sunk_stores(&mut self) -> bool {
        std::mem::take(&mut self.sunk_stores).values().any(|stores| !stores.is_empty())
    }

    pub fn propose(graph: &Graph, cfg: &Cfg) -> Invariants {
        let mut proposer = Proposer {
            graph,
            cfg,
            homes: graph.value_map(),
            inputs: Default::default(),
            accesses: Default::default(),
        };
        for &block in cfg.order() {
            for &id in &graph[block].insts {
                proposer.homes[id] = Some(block);
                if let Data::Phi(phi) = graph[id].data {
                    proposer.inputs.entry(phi).or_default().push((block, graph.origin(graph[id].args[0])));
                } else if let Some((location, value)) = access(graph, id) {
                    proposer.accesses.entry(value).or_default().push((id, location));
                }
            }
        }
        let mut invariants = Invariants::default();
        for &block in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
            invariants.sunk_stores[block] = proposer.sunk_stores(block);
            invariants.at[block] = proposer.for_merge(block);
        }
        invariants
    }
}

impl Proposer<'_> {
    fn is_before(&self, value: ValueId, merge: BlockId) -> bool {
        let dominates = |home| home != merge && self.cfg.dominates(home, merge);
        // A result that ends its block is not there on the way to a handler.
        self.graph.as_constant(value).is_some()
            || (self.homes[value].is_some_and(dominates) && {
                self.graph[value].successors.first().is_none_or(|&normal| self.cfg.dominates(normal, merge))
            })
    }

    fn accesses_before(&self, value: ValueId, merge: BlockId) -> impl Iterator<Item = &(ValueId, Location)> {
        let is_fixed = move |location: &Location| {
            location.object.into_iter().chain(location.index).all(|key| self.is_before(key, merge))
        };
        self.accesses.get(&value).into_iter().flatten().filter(move |(_, location)| is_fixed(location))
    }

    fn for_merge(&self, block: BlockId) -> Vec<Invariant> {
        let (mut found, mut counters) = (Vec::new(), Vec::new());
        for phi in self.graph.phis(block).take(MAX_PER_MERGE) {
            for &(_, input) in self.inputs.get(&phi).into_iter().flatten() {
                for (_, location) in self.accesses_before(input, block).take(MAX_PER_MERGE) {
                    let loaded = Invariant::Loaded(phi, location.clone());
                    if !found.contains(&loaded) && found.len() < MAX_PER_MERGE {
                        found.push(loaded);
                    }
                }
            }
            counters.extend(self.counter(block, phi));
        }
        for &counter in &counters {
            found.push(Invariant::Monotonic(counter));
            for &other in counters.iter().filter(|other| other.phi != counter.phi) {
                if counter.step.checked_rem(other.step) == Some(0)
                    && !found.contains(&Invariant::InStep(other, counter))
                {
                    found.push(Invariant::InStep(counter, other));
                }
            }
        }
        found.truncate(2 * MAX_PER_MERGE);
        found
    }

    fn counter(&self, block: BlockId, phi: ValueId) -> Option<Counter> {
        let graph = self.graph;
        let &[(_, first), .., (latch, next)] = &self.inputs.get(&phi)?[..] else { return None };
        let &[a, b] = &graph[next].args[..] else { return None };
        let int = |value| graph.as_constant(graph.origin(value)).and_then(Constant::as_int32);
        let step = match graph[next].opcode {
            Opcode::AddI32 if graph.origin(a) == phi => int(b)?,
            Opcode::AddI32 if graph.origin(b) == phi => int(a)?,
            Opcode::SubI32 if graph.origin(a) == phi => int(b)?.checked_neg()?,
            _ => return None,
        };
        let is_counter = graph.repr(phi) == Repr::Int32
            && self.cfg.is_retreating(latch, block)
            && self.is_before(first, block);
        (is_counter && step != 0).then_some(Counter { phi, first, step })
    }

    /// The phis that start as a load, and are stored back there, but not within the loop.
    fn sunk_stores(&self, block: BlockId) -> Vec<(ValueId, Location)> {
        let mut found = Vec::new();
        if !self.cfg.is_cycle_head(block) {
            return found;
        }
        for phi in self.graph.phis(block) {
            let Some(inputs) = self.inputs.get(&phi) else { continue };
            let is_at = |value, location: &Location| {
                self.accesses_before(value, block).any(|(_, other)| other == location)
            };
            for (load, location) in self.accesses_before(inputs[0].1, block) {
                if *load != inputs[0].1
                    || !inputs[1..]
                        .iter()
                        .map(|input| input.1)
                        .chain([phi])
                        .any(|value| is_at(value, location))
                {
                    continue;
                }
                let stores_there = |&id: &ValueId| {
                    !self.graph.has_result(id)
                        && access(self.graph, id).is_some_and(|(other, _)| other == *location)
                };
                let body = self.cfg.blocks_since_dominator(block);
                if !body.into_iter().flat_map(|inside| &self.graph[inside].insts).any(stores_there) {
                    found.push((phi, location.clone()));
                }
            }
        }
        found
    }
}

impl Walk<'_> {
    /// On an edge into the merge, whose phis are bound to what it sends.
    pub fn drop_false_invariants(&mut self, merge: BlockId, heap: &Heap, were_assumed: bool) {
        let mut kept = std::mem::take(&mut self.invariants.at[merge]);
        let proposed = kept.len();
        kept.retain(|invariant| {
            let goal = self.invariant(invariant, heap);
            self.session.prover.prove(goal, self.session.effort)
        });
        self.invariants.is_outdated |= were_assumed && kept.len() < proposed;
        self.invariants.at[merge] = kept;
    }

    pub fn assume_invariants(&mut self, merge: BlockId, heap: &Heap) {
        for invariant in self.invariants.at[merge].clone() {
            if let Invariant::Loaded(phi, location) = &invariant {
                let (content, value) = (self.content(location, heap), self.value(*phi));
                self.session.prover.equate(content, value);
            } else {
                let fact = self.invariant(&invariant, heap);
                self.session.prover.assume(fact);
            }
        }
    }

    /// The reference's heap at the merge: ours, with the stores that the loop has put off. This is the
    /// relation that each edge proves, in place of equal heaps.
    pub fn with_sunk_stores(&mut self, merge: BlockId, heap: &Heap) -> Heap {
        let mut heap = heap.clone();
        for (phi, location) in self.invariants.sunk_stores[merge].clone() {
            let (place, value) = (self.place_of(&location), self.value(phi));
            heap.write(self.session.prover, location.part, place, value);
        }
        heap
    }

    fn place_of(&mut self, location: &Location) -> Place {
        let (object, index) =
            (location.object.map(|id| self.value(id)), location.index.map(|id| self.int32(id)));
        Place(object, index)
    }

    fn content(&mut self, location: &Location, heap: &Heap) -> Term {
        let place = self.place_of(location);
        heap.read(self.session.prover, location.part.clone(), place)
    }

    /// If the value is no int32, this is some other. The invariant is then about that one, and is still
    /// proved before it is used.
    fn int32(&mut self, id: ValueId) -> Term {
        let value = self.value(id);
        meaning::from_value(self.session.prover, value, Repr::Int32)
    }

    fn invariant(&mut self, invariant: &Invariant, heap: &Heap) -> Term {
        match *invariant {
            Invariant::Loaded(phi, ref location) => {
                let sides = [self.content(location, heap), self.value(phi)];
                self.session.prover.apply(Prim::Same, &sides)
            }
            Invariant::Monotonic(Counter { phi, first, step }) => {
                let (now, first, p) = (self.int32(phi), self.int32(first), &mut *self.session.prover);
                if step > 0 { term!(p, (Not (Less now first))) } else { term!(p, (Not (Less first now))) }
            }
            Invariant::InStep(fast, slow) => {
                let [a, a_first, b, b_first] =
                    [fast.phi, fast.first, slow.phi, slow.first].map(|id| self.int32(id));
                let p = &mut *self.session.prover;
                let progress = term!(p, (Sub b b_first));
                let scaled = times(p, progress, fast.step / slow.step);
                term!(p, (Same a (Add a_first scaled)))
            }
        }
    }

    /// An object that is still getting its properties is none of the few things that have been made since. A plain
    /// proof assumes no more, since a read that sees through a store may leave harder goals than one that does not.
    pub fn assume_distinct_from_later(&mut self, object: ValueId, old: Term) {
        let recent = &self.allocations[self.allocations.len().saturating_sub(MAX_RECENT_ALLOCATIONS)..];
        let later = recent.iter().skip_while(|(_, id)| *id != self.graph.origin(object)).skip(1);
        for &(block, allocation) in later {
            if let Some(new) = self.values[allocation].filter(|_| self.cfg.dominates(block, self.block)) {
                assumptions::of_new_thing(self.session.prover, new, old);
            }
        }
    }

    /// A new thing is none of the values that were there before it.
    pub fn assume_distinct_from_earlier(&mut self, allocation: ValueId, new: Term) {
        let graph = self.graph;
        let blocks = std::iter::successors(Some(self.block), |&block| self.cfg.immediate_dominator(block));
        let latest_first = blocks.flat_map(|block| graph[block].insts.iter().rev().copied());
        let mut earlier: Vec<Term> = latest_first
            .skip_while(|&id| id != allocation)
            .skip(1)
            .filter(|&id| graph[id].ty.may_be(Kinds::OBJECT | Kinds::CELL) && !graph[id].ends_block())
            .filter_map(|id| self.values[id])
            .take(MAX_PER_MERGE)
            .collect();
        for (object, _) in graph.linkage.objects().take(MAX_PER_MERGE) {
            earlier.push(self.session.prover.object(object));
        }
        for old in earlier {
            assumptions::of_new_thing(self.session.prover, new, old);
        }
    }
}

/// By shifts and sums, which the solver knows more of than it does of products.
fn times(p: &mut Prover, int: Term, factor: i32) -> Term {
    let mut sum = term!(p, [I32(0)]);
    for bit in (0..32).filter(|bit| factor.unsigned_abs() >> bit & 1 == 1) {
        sum = term!(p, (Add sum (Shl int [I32(bit)])));
    }
    if factor < 0 { term!(p, (Sub [I32(0)] sum)) } else { sum }
}
