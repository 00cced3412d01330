//! The interval of each int32 at each instruction.
//!
//! A walk down the dominator tree computes intervals, and narrows them below branches and guards. It
//! assumes an interval for each phi at the head of a cycle. Walks repeat, widening the assumptions until
//! the back edges keep them, and then narrowing them once (Cousot and Cousot, "Abstract Interpretation").
//! Each fact records those that it came from, so that only phis that matter get a claim.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::interval::Interval;
use super::truncate::Truncation;
use crate::ir::{BlockId, Cfg, Claim, Comparison, Constant, Data, Graph, Opcode, ValueId};
use crate::optimizer::analysis::dominator_preorder;
use crate::optimizer::edit::Editor;
use crate::optimizer::{Cancelled, Context, Fault};
use crate::runtime::Kinds;

/// After this many walks every assumption is given up, which keeps the pass linear.
const MAX_WALKS: usize = 12;

/// An index into [`Ranges::facts`].
type FactId = u32;
/// The fact that says nothing: the interval of all int32s.
const NOTHING: FactId = 0;

struct Fact {
    interval: Interval,
    premises: SmallVec<[FactId; 4]>,
    /// The phi that it is about, and its block.
    phi: Option<(BlockId, ValueId)>,
    relied_on: bool,
}

pub struct Ranges {
    facts: Vec<Fact>,
    /// What was known of an instruction's first and last operands when it ran.
    operands: SecondaryMap<ValueId, [FactId; 2]>,
    /// The bounds checks that are below a test `index < length`.
    below_length: SecondaryMap<ValueId, bool>,
}

impl Ranges {
    pub fn new(
        graph: &Graph,
        cfg: &Cfg,
        truncation: &Truncation,
        context: &Context,
    ) -> Result<Ranges, Cancelled> {
        let order = dominator_preorder(cfg);
        let mut assumed: SecondaryMap<ValueId, Option<Interval>> = SecondaryMap::new();
        let (mut walks, mut narrowed) = (0, false);
        loop {
            let mut walk = Walk::new(graph, cfg, truncation, context);
            for &block in &order {
                context.poll()?;
                walk.visit_block(block, &assumed);
            }
            walks += 1;
            let heads = walk.close_cycles();
            let stable = heads.iter().all(|(_, guess, received)| received.within(*guess));
            let can_narrow = !narrowed && heads.iter().any(|(_, guess, received)| received != guess);
            let stops_early = context.fault(Fault::NoWidening); // Planted fault.
            if (stable && !can_narrow) || stops_early {
                return Ok(walk.ranges);
            }
            narrowed |= stable;
            for (phi, guess, received) in heads {
                let next = if stable { received } else { guess.widen(received) };
                assumed[phi] = Some(if walks < MAX_WALKS { next } else { Interval::INT32 });
            }
        }
    }

    pub fn operands(&self, id: ValueId) -> [Interval; 2] {
        self.operands[id].map(|fact| self.facts[fact as usize].interval)
    }

    /// Whether a bounds check's index is less than its length, by their intervals or by an earlier test.
    pub fn is_below_length(&self, guard: ValueId) -> bool {
        let [index, length] = self.operands(guard);
        index.max < length.min || self.below_length[guard]
    }

    /// Notes that the graph is right only because of what is known of these operands.
    pub fn rely_on_operands(&mut self, id: ValueId) {
        let mut pending = self.operands[id].to_vec();
        while let Some(fact) = pending.pop() {
            let fact = &mut self.facts[fact as usize];
            if fact.interval != Interval::INT32 && !std::mem::replace(&mut fact.relied_on, true) {
                pending.extend(&fact.premises);
            }
        }
    }

    pub fn write_claims(&self, editor: &mut Editor) {
        for fact in self.facts.iter().filter(|fact| fact.relied_on) {
            if let Some((block, value)) = fact.phi {
                let claim =
                    Claim::Range { value, min: fact.interval.min as i32, max: fact.interval.max as i32 };
                if !editor[block].claims.contains(&claim) {
                    editor.claim(block, claim);
                }
            }
        }
    }

    fn add(&mut self, interval: Interval, premises: &[FactId]) -> FactId {
        self.facts.push(Fact { interval, premises: premises.into(), phi: None, relied_on: false });
        self.facts.len() as FactId - 1
    }
}

struct Walk<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    truncation: &'a Truncation,
    context: &'a Context<'a>,
    ranges: Ranges,
    block: BlockId,
    /// For each origin, ever narrower facts down the dominator tree, each with the block it holds from.
    known: SecondaryMap<ValueId, SmallVec<[(BlockId, FactId); 2]>>,
    /// For pairs of origins, the block from which the first is less than the second.
    less: FxHashMap<(ValueId, ValueId), BlockId>,
    /// What each phi has been sent so far.
    received: SecondaryMap<ValueId, SmallVec<[FactId; 4]>>,
    /// The phis whose intervals were assumed.
    heads: Vec<(ValueId, FactId)>,
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, cfg: &'a Cfg, truncation: &'a Truncation, context: &'a Context<'a>) -> Walk<'a> {
        let facts = Vec::with_capacity(graph.insts.len());
        let mut ranges = Ranges { facts, operands: graph.value_map(), below_length: SecondaryMap::new() };
        ranges.add(Interval::INT32, &[]);
        let (known, less, received) = (graph.value_map(), FxHashMap::default(), graph.value_map());
        Walk {
            graph,
            cfg,
            truncation,
            context,
            ranges,
            block: graph.start,
            known,
            less,
            received,
            heads: Vec::new(),
        }
    }

    fn visit_block(&mut self, block: BlockId, assumed: &SecondaryMap<ValueId, Option<Interval>>) {
        let graph = self.graph;
        self.block = block;
        if let [from] = self.cfg.predecessors(block)
            && let Some(branch) = graph.terminator(*from).filter(|&last| graph[last].opcode == Opcode::Branch)
        {
            self.assume(graph[branch].args[0], graph[branch].successors[0] == block);
        }
        for &id in &graph[block].insts {
            match graph[id].opcode {
                Opcode::Phi if graph[id].ty.within(Kinds::INT32) => self.visit_phi(id, assumed[id]),
                Opcode::Upsilon => {
                    let fact = self.fact(graph[id].args[0]);
                    self.received[*graph[id].data.phi()].push(fact);
                }
                Opcode::GuardTrue => self.assume(graph[id].args[0], true),
                Opcode::GuardFalse => self.assume(graph[id].args[0], false),
                _ => self.visit_instruction(id),
            }
        }
    }

    fn visit_phi(&mut self, phi: ValueId, assumed: Option<Interval>) {
        let so_far = self.union_received(phi);
        let fact =
            self.ranges.add(assumed.map_or(so_far, |assumed| assumed.union(so_far)), &self.received[phi]);
        self.ranges.facts[fact as usize].phi = Some((self.block, phi));
        self.known[phi].push((self.block, fact));
        if self.cfg.is_cycle_head(self.block) {
            self.heads.push((phi, fact));
        }
    }

    fn union_received(&self, phi: ValueId) -> Interval {
        self.received[phi]
            .iter()
            .map(|&fact| self.interval(fact))
            .reduce(Interval::union)
            .unwrap_or(Interval::INT32)
    }

    /// Gives each phi at the head of a cycle, what was assumed of it, and what it then received.
    fn close_cycles(&mut self) -> Vec<(ValueId, Interval, Interval)> {
        for &(phi, fact) in &self.heads {
            self.ranges.facts[fact as usize].premises.clone_from(&self.received[phi]);
        }
        self.heads.iter().map(|&(phi, fact)| (phi, self.interval(fact), self.union_received(phi))).collect()
    }

    fn visit_instruction(&mut self, id: ValueId) {
        let (graph, inst) = (self.graph, &self.graph[id]);
        let (Some(&first), Some(&last)) = (inst.args.first(), inst.args.last()) else { return };
        if !inst.ty.may_be(Kinds::NUMBER) || inst.opcode == Opcode::Generic {
            return;
        }
        let operands = [self.fact(first), self.fact(last)];
        self.ranges.operands[id] = operands;
        let [a, b] = operands.map(|fact| self.interval(fact));
        let (interval, premises): (Interval, &[FactId]) = match (inst.opcode, &inst.data) {
            (Opcode::GuardNonNegative, _) => (Interval::NATURAL, &[]),
            (Opcode::GuardBounds, _) => {
                let tested = self.less.get(&(graph.origin(first), graph.origin(last)));
                self.ranges.below_length[id] =
                    tested.is_some_and(|&from| self.cfg.dominates(from, self.block));
                (if b.min >= 0 { Interval::new(0, b.max - 1) } else { Interval::INT32 }, &operands[1..])
            }
            (Opcode::LoadTyped, Data::Class(class)) => (Interval::of_elements(*class), &[]),
            (opcode, Data::Checks(checks)) if let Some(exact) = Interval::exact(opcode, a, b) => {
                let wraps = !checks.overflow || self.truncation.wraps(id);
                let wraps = wraps && !self.context.fault(Fault::WrappingAddIsMonotonic); // Planted fault.
                (if wraps { exact.wrapped() } else { Interval::INT32.intersect(exact) }, &operands)
            }
            (opcode, _) => (Interval::of_operation(opcode, a, b), &operands),
        };
        // With a constant last operand, any first one may give this interval. It then needs no claim.
        let is_unconditional = interval == Interval::of_operation(inst.opcode, Interval::INT32, b)
            && graph.as_constant(last).is_some();
        self.add_bound(id, interval, if is_unconditional { &[] } else { premises });
    }

    /// Takes in what a branch or a guard has found out.
    fn assume(&mut self, condition: ValueId, truth: bool) {
        let (graph, test) = (self.graph, &self.graph[self.graph.origin(condition)]);
        let (Opcode::CompareI32, &[a, b]) = (test.opcode, &test.args[..]) else { return };
        let comparison = if truth { *test.data.comparison() } else { test.data.comparison().opposite() };
        for (value, comparison, other) in [(a, comparison, b), (b, comparison.mirrored(), a)] {
            let bound = self.fact(other);
            self.add_bound(value, self.interval(bound).those_that_are(comparison), &[bound]);
            if comparison == Comparison::Less {
                let from = self.less.entry((graph.origin(value), graph.origin(other))).or_insert(self.block);
                if !self.cfg.dominates(*from, self.block) {
                    *from = self.block;
                }
            }
        }
    }

    /// From here on, the value is in the interval too.
    fn add_bound(&mut self, value: ValueId, interval: Interval, premises: &[FactId]) {
        let origin = self.graph.origin(value);
        if interval == Interval::INT32 || self.graph.as_constant(origin).is_some() {
            return;
        }
        let old = self.fact(value);
        let both = self.interval(old).intersect(interval);
        if both != self.interval(old) {
            let fact = self.ranges.add(both, premises);
            self.ranges.facts[fact as usize].premises.push(old);
            self.known[origin].push((self.block, fact));
        }
    }

    /// The narrowest fact here. It says nothing of a value that is no int32.
    fn fact(&mut self, value: ValueId) -> FactId {
        let origin = self.graph.origin(value);
        if let Some(int) = self.graph.as_constant(origin).and_then(Constant::as_int32) {
            return self.ranges.add(Interval::new(int.into(), int.into()), &[]);
        }
        let known = &mut self.known[origin];
        while known.last().is_some_and(|&(from, _)| !self.cfg.dominates(from, self.block)) {
            known.pop();
        }
        known.last().map_or(NOTHING, |&(_, fact)| fact)
    }

    fn interval(&self, fact: FactId) -> Interval {
        self.ranges.facts[fact as usize].interval
    }
}
