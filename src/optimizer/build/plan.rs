//! The order in which a function's bytecode is built, and what each of its loops may change.
//!
//! Basic blocks are numbered in reverse postorder from the entry. An edge to a block that is no later
//! is a back edge, and its target is a header. Every other block has all its ways in before it. The
//! walk stops at a loop that will be pruned, so a plan costs what is built, and not the whole function.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::bytecode::{Flow, Function, Liveness, Op, Pc};
use crate::ir::{BailoutKind, Entry};
use crate::optimizer::Request;
use crate::persistent::BitSet;
use crate::runtime::Code;

/// A block's place in the order.
pub type Rank = usize;

pub enum Cycle {
    /// Only the header leads in, and these are the locals that are assigned inside.
    Natural(BitSet),
    /// Only the header leads in, but it holds an irreducible cycle, where nothing is remembered.
    AroundIrreducible,
    /// There is a way in that avoids the header.
    Irreducible,
}

pub struct Node {
    /// Empty for the preheader of the OSR loop.
    pub pcs: Range<Pc>,
    pub cycle: Option<Cycle>,
}

pub struct Plan {
    pub flow: Rc<Flow>,
    pub liveness: Rc<Liveness>,
    pub nodes: Vec<Node>,
    ranks: FxHashMap<Pc, Rank>,
    osr_header: Option<Pc>,
    /// The pcs of each loop that the OSR entry is in.
    osr_loops: Vec<RangeInclusive<Pc>>,
}

type Targets = SmallVec<[Pc; 4]>;

/// Stands for the OSR loop's preheader, among the first pcs of blocks.
const PREHEADER: Pc = Pc::MAX;

/// Where an edge from the block that starts at `from` really goes. Only the OSR loop's own jumps back, and
/// its preheader, lead straight to its header.
fn redirect(osr_header: Option<Pc>, from: Option<Pc>, to: Pc) -> Pc {
    if osr_header == Some(to) && from.is_none_or(|from| from < to) { PREHEADER } else { to }
}

impl Plan {
    pub fn new(code: &Rc<Code>, entry: Entry, request: &Request) -> Plan {
        let (function, flow, osr_header) = (&*code.function, code.flow().clone(), entry.osr_pc());
        let finder = BlockFinder { code, osr_header, request };
        let roots =
            entry.ways_in().into_iter().map(|way| redirect(osr_header, None, way.osr_pc().unwrap_or(0)));
        let blocks = finder.reverse_postorder(roots.collect());
        let ranks: FxHashMap<Pc, Rank> = blocks.iter().map(|block| block.start).zip(0..).collect();
        let mut predecessors = vec![SmallVec::new(); blocks.len()];
        for (rank, block) in blocks.iter().enumerate() {
            for target in &block.targets {
                predecessors[ranks[target]].push(rank);
            }
        }
        let mut nodes: Vec<Node> =
            blocks.into_iter().map(|block| Node { pcs: block.pcs, cycle: None }).collect();
        let mut enclosing = vec![None; nodes.len()];
        // Inner cycles come later in the order, and must be classified first.
        for header in (0..nodes.len()).rev() {
            nodes[header].cycle = classify(function, &nodes, &predecessors, &mut enclosing, header);
        }
        // A second way into a cycle is no less so for being an entry.
        if let Entry::Both(_) = entry {
            let preheader = ranks[&PREHEADER];
            if enclosing[preheader].is_some() || nodes[preheader].cycle.is_some() {
                nodes[preheader].cycle = Some(Cycle::Irreducible);
            }
        }
        let last_pcs = nodes.iter().filter_map(|node| node.pcs.clone().last());
        let loops = last_pcs.filter_map(|pc| Some(function.code[pc as usize].jump_target()?..=pc));
        let osr_loops =
            loops.filter(|body| osr_header.is_some_and(|header| body.contains(&header))).collect();
        Plan { flow, liveness: code.liveness().clone(), nodes, ranks, osr_header, osr_loops }
    }

    /// The block that an edge from block `from` to this pc goes to.
    pub fn target(&self, from: Rank, pc: Pc) -> Rank {
        self.ranks[&redirect(self.osr_header, Some(self.nodes[from].pcs.start), pc)]
    }

    /// The block that an entry at this pc goes to.
    pub fn entered_at(&self, pc: Pc) -> Rank {
        self.ranks[&redirect(self.osr_header, None, pc)]
    }

    pub fn starts_block(&self, pc: Pc) -> bool {
        self.ranks.contains_key(&pc)
    }

    pub fn is_reducible(&self) -> bool {
        !self.nodes.iter().any(|node| matches!(node.cycle, Some(Cycle::Irreducible)))
    }

    /// Whether the jump leaves a loop that the OSR entry is in. Such an exit is not pruned though it has
    /// never been taken, because the loop is still running.
    pub fn leaves_osr_loop(&self, from: Pc, to: Pc) -> bool {
        self.osr_loops.iter().any(|body| body.contains(&from) && !body.contains(&to))
    }
}

struct BasicBlock {
    start: Pc,
    pcs: Range<Pc>,
    targets: Targets,
}

struct BlockFinder<'a> {
    code: &'a Rc<Code>,
    osr_header: Option<Pc>,
    request: &'a Request<'a>,
}

impl BlockFinder<'_> {
    fn block(&self, start: Pc) -> BasicBlock {
        if let (PREHEADER, Some(header)) = (start, self.osr_header) {
            return BasicBlock { start, pcs: header..header, targets: [header].into_iter().collect() };
        }
        let (function, flow) = (&*self.code.function, self.code.flow());
        let starts = flow.block_starts(function);
        let next = starts[starts.partition_point(|&other| other <= start)];
        let pcs = start..self.osr_header.filter(|&header| start < header && header < next).unwrap_or(next);
        let (last, mut targets) = (function.code[pcs.end as usize - 1], Targets::new());
        if !pcs.clone().any(|pc| self.is_pruned_loop(pc)) {
            targets.extend(last.falls_through().then_some(pcs.end).into_iter().chain(last.jump_target()));
        }
        targets.extend(pcs.clone().filter_map(|pc| flow.catch_target(pc)));
        targets.dedup();
        let targets = targets.into_iter().map(|to| redirect(self.osr_header, Some(start), to)).collect();
        BasicBlock { start, pcs, targets }
    }

    fn is_pruned_loop(&self, pc: Pc) -> bool {
        self.code.function.code[pc as usize] == Op::LoopHint
            && self.request.prune
            && self.osr_header != Some(pc)
            && !self.code.site(pc).executed()
            && !(self.request.failures)(self.code, pc, BailoutKind::Unreached)
    }

    /// A block's first target comes right after it, and what only the first root reaches before the second.
    fn reverse_postorder(&self, roots: Targets) -> Vec<BasicBlock> {
        let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
        let above_roots = BasicBlock { start: 0, pcs: 0..0, targets: roots };
        // Each block is on the stack with the number of its targets that have been visited.
        let mut stack = vec![(above_roots, 0)];
        while let Some((block, visited)) = stack.pop() {
            let Some(&target) = block.targets.iter().rev().nth(visited) else {
                order.push(block);
                continue;
            };
            stack.push((block, visited + 1));
            if seen.insert(target) {
                stack.push((self.block(target), 0));
            }
        }
        order.pop();
        order.reverse();
        order
    }
}

/// Walks back from the header's back edges. `None` if it has none. `enclosing` gives the header of the
/// loop that a block is directly in, so that an inner loop is passed in one step.
fn classify(
    function: &Function,
    nodes: &[Node],
    predecessors: &[SmallVec<[Rank; 2]>],
    enclosing: &mut [Option<Rank>],
    header: Rank,
) -> Option<Cycle> {
    let mut pending: Vec<Rank> =
        predecessors[header].iter().copied().filter(|from| *from >= header).collect();
    if pending.is_empty() {
        return None;
    }
    let mut body: FxHashSet<Rank> = [header].into_iter().collect();
    while let Some(mut rank) = pending.pop() {
        while let Some(outer) = enclosing[rank] {
            rank = outer;
        }
        if rank < header {
            return Some(Cycle::Irreducible);
        }
        if body.insert(rank) {
            pending.extend(&predecessors[rank]);
        }
    }
    let (mut assigned, mut holds_irreducible) = (BitSet::default(), false);
    for &rank in &body {
        enclosing[rank] = (rank != header).then_some(header);
        match &nodes[rank].cycle {
            Some(Cycle::Natural(inner)) => assigned.union_with(inner),
            Some(Cycle::Irreducible | Cycle::AroundIrreducible) => holds_irreducible = true,
            None => {}
        }
        for pc in nodes[rank].pcs.clone() {
            if let Op::SetLocal(local) = function.code[pc as usize] {
                assigned.set(local.index(), true);
            }
        }
    }
    Some(if holds_irreducible { Cycle::AroundIrreducible } else { Cycle::Natural(assigned) })
}
