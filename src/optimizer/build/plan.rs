//! The order in which a function's bytecode is built, and what each of its loops may change.
//!
//! Basic blocks are numbered in reverse postorder from the entry. An edge to a block that is no later
//! is a back edge, and its target is a header. Every other block has all its ways in before it.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::bytecode::{Flow, Function, Liveness, Local, Op, Pc};
use crate::runtime::Code;

/// A block's place in the order.
pub type Rank = usize;

pub enum Cycle {
    /// Only the header leads in, and these are the locals that are assigned inside.
    Natural(FxHashSet<Local>),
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
    /// The OSR loop's header, and the blocks with its own back edges. Other ways in go to rank 0.
    osr_loop: Option<(Pc, FxHashSet<Pc>)>,
}

type Targets = SmallVec<[Pc; 4]>;

/// Stands for the OSR loop's preheader, among the first pcs of blocks.
const PREHEADER: Pc = Pc::MAX;

impl Plan {
    pub fn new(code: &Code, osr: Option<Pc>) -> Plan {
        let (function, flow) = (&*code.function, code.flow().clone());
        let blocks = basic_blocks(function, osr);
        let mut edges: FxHashMap<Pc, Targets> =
            blocks.iter().map(|(start, end)| (*start, targets(function, &flow, *start..*end))).collect();
        let mut order = reverse_postorder(&edges, 0);
        let osr_loop = osr.map(|header| {
            let latches: FxHashSet<Pc> = order.iter().copied().skip_while(|start| *start != header).collect();
            let outside = edges.iter_mut().filter(|(start, _)| !latches.contains(start));
            for target in outside.flat_map(|(_, targets)| targets) {
                if *target == header {
                    *target = PREHEADER;
                }
            }
            edges.insert(PREHEADER, [header].into_iter().collect());
            order = reverse_postorder(&edges, PREHEADER);
            (header, latches)
        });
        let ranks: FxHashMap<Pc, Rank> = order.iter().copied().zip(0..).collect();
        let mut predecessors = vec![SmallVec::new(); order.len()];
        for (rank, start) in order.iter().enumerate() {
            for target in &edges[start] {
                predecessors[ranks[target]].push(rank);
            }
        }
        let pcs = |start: Pc| match osr {
            Some(header) if start == PREHEADER => header..header,
            _ => start..blocks[&start],
        };
        let mut nodes: Vec<Node> =
            order.into_iter().map(|start| Node { pcs: pcs(start), cycle: None }).collect();
        // Inner cycles come later in the order, and must be classified first.
        for header in (0..nodes.len()).rev() {
            nodes[header].cycle = classify(function, &nodes, &predecessors, header);
        }
        Plan { flow, liveness: code.liveness().clone(), nodes, ranks, osr_loop }
    }

    /// The block that an edge from block `from` to this pc goes to.
    pub fn target(&self, from: Rank, pc: Pc) -> Rank {
        let from = &self.nodes[from].pcs;
        match &self.osr_loop {
            Some((header, latches))
                if pc == *header && !from.is_empty() && !latches.contains(&from.start) =>
            {
                0
            }
            _ => self.ranks[&pc],
        }
    }

    pub fn starts_block(&self, pc: Pc) -> bool {
        self.ranks.contains_key(&pc)
    }

    pub fn is_reducible(&self) -> bool {
        !self.nodes.iter().any(|node| matches!(node.cycle, Some(Cycle::Irreducible)))
    }
}

/// The first pc of each block, and the pc after its last.
fn basic_blocks(function: &Function, osr: Option<Pc>) -> FxHashMap<Pc, Pc> {
    let mut starts = vec![0, function.code.len() as Pc];
    starts.extend(osr.into_iter().chain(function.handlers.iter().map(|handler| handler.target)));
    for (next, op) in (1..).zip(&function.code) {
        starts.extend(op.jump_target());
        if op.jump_target().is_some() || !op.falls_through() {
            starts.push(next);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    starts.windows(2).map(|pair| (pair[0], pair[1])).collect()
}

fn targets(function: &Function, flow: &Flow, pcs: Range<Pc>) -> Targets {
    let last = function.code[pcs.end as usize - 1];
    let mut targets: Targets =
        last.falls_through().then_some(pcs.end).into_iter().chain(last.jump_target()).collect();
    targets.extend(pcs.filter_map(|pc| flow.catch_target(pc)));
    targets.dedup();
    targets
}

fn reverse_postorder(edges: &FxHashMap<Pc, Targets>, entry: Pc) -> Vec<Pc> {
    let mut seen = FxHashSet::with_capacity_and_hasher(edges.len(), FxBuildHasher);
    seen.insert(entry);
    let mut order = Vec::with_capacity(edges.len());
    let mut stack = vec![(entry, edges[&entry].iter().rev())];
    while let Some((start, targets)) = stack.last_mut() {
        match targets.find(|target| seen.insert(**target)) {
            Some(target) => stack.push((*target, edges[target].iter().rev())),
            None => {
                order.push(*start);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Walks back from the header's back edges. `None` if it has none.
fn classify(
    function: &Function,
    nodes: &[Node],
    predecessors: &[SmallVec<[Rank; 2]>],
    header: Rank,
) -> Option<Cycle> {
    let mut pending: Vec<Rank> =
        predecessors[header].iter().copied().filter(|from| *from >= header).collect();
    if pending.is_empty() {
        return None;
    }
    let mut body: FxHashSet<Rank> = [header].into_iter().collect();
    while let Some(rank) = pending.pop() {
        if rank < header {
            return Some(Cycle::Irreducible);
        }
        if body.insert(rank) {
            pending.extend(&predecessors[rank]);
        }
    }
    if body.iter().any(|rank| matches!(nodes[*rank].cycle, Some(Cycle::Irreducible))) {
        return Some(Cycle::AroundIrreducible);
    }
    let ops = body.iter().flat_map(|rank| nodes[*rank].pcs.clone()).map(|pc| function.code[pc as usize]);
    Some(Cycle::Natural(
        ops.filter_map(|op| if let Op::SetLocal(local) = op { Some(local) } else { None }).collect(),
    ))
}
