//! A reference graph, cut at its resume points into one step for each pc, and its slots' liveness.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bytecode::{Function, Op, Operation, Pc};
use crate::ir::{BlockId, Cfg, Constant, Data, Graph, Linkage, Opcode, Resume, Slot, Slots, ValueId};
use crate::persistent::{BitSet, Row, solve_backward};

const MAX_STEPS_TO_MEET: usize = 256;

/// Where a value comes from, in terms of the state before the step.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Slot(usize),
    Constant(Constant),
    /// What the step's action gave, or threw.
    Outcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Nothing,
    Capture(u32),
    /// Its second edge, if it has one, takes the exception.
    Operate(Operation),
    /// The first edge is for a truthy operand.
    Test,
    Return,
    Throw,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub pc: Pc,
    pub slots: usize,
    /// The slots that change. They are assigned all at once.
    pub moves: Vec<(usize, Source)>,
    /// Whether it closes a cycle.
    pub retreats: bool,
}

impl Edge {
    pub fn move_slots<T: Copy + PartialEq>(
        &self,
        slots: &mut Row<T>,
        outcome: Option<T>,
        mut constant: impl FnMut(&Constant) -> T,
    ) {
        let value = |(_, source): &(usize, Source)| match source {
            Source::Slot(slot) => slots[*slot],
            Source::Constant(value) => constant(value),
            Source::Outcome => outcome.expect("a step that uses its outcome has one"),
        };
        let values: SmallVec<[T; 4]> = self.moves.iter().map(value).collect();
        slots.truncate(self.slots);
        for ((slot, _), value) in self.moves.iter().zip(values) {
            slots.put(*slot, value, value);
        }
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    pub operands: Vec<usize>,
    pub edges: Vec<Edge>,
}

pub struct Specification {
    pub function: Rc<Function>,
    /// From the slots that a call fills, to pc 0.
    pub entry: Edge,
    steps: Vec<Option<Step>>,
    live: Vec<BitSet>,
}

#[derive(Default)]
pub struct Specifications(FxHashMap<*const Function, Rc<Specification>>);

impl Specifications {
    pub fn of(&mut self, function: &Rc<Function>) -> Rc<Specification> {
        self.0.entry(Rc::as_ptr(function)).or_insert_with(|| recall_or_make(function)).clone()
    }
}

/// A function is compiled, and inlined, many times over. Each specification keeps its function at its address.
fn recall_or_make(function: &Rc<Function>) -> Rc<Specification> {
    const MAX_RECENT: usize = 64;
    thread_local!(static RECENT: RefCell<FxHashMap<*const Function, Rc<Specification>>> = RefCell::default());
    RECENT.with_borrow_mut(|recent| {
        if recent.len() >= MAX_RECENT {
            recent.clear();
        }
        recent.entry(Rc::as_ptr(function)).or_insert_with(|| Rc::new(Specification::new(function))).clone()
    })
}

impl Specification {
    fn new(function: &Rc<Function>) -> Specification {
        let graph = crate::reference::compile(Linkage::detached(function.clone()));
        let cutter = Cutter::new(&graph, function.locals);
        let mut steps = vec![None; function.code.len()];
        for &block in cutter.cfg.order() {
            for (index, id) in graph[block].insts.iter().enumerate() {
                if let Some(resume) = graph[*id].resume.map(|resume| &graph[resume]) {
                    steps[resume.site.pc as usize] = Some(cutter.cut(Some(resume), block, index));
                }
            }
        }
        let entry = cutter.cut(None, graph.start, 0).edges.remove(0);
        let live = find_live_slots(&steps);
        Specification { function: function.clone(), entry, steps, live }
    }

    /// The pc must be reachable.
    pub fn step(&self, pc: Pc) -> &Step {
        self.steps[pc as usize].as_ref().expect("the structural verifier admits only reachable sites")
    }

    /// Whether the slot's value, just before `pc`, can ever reach an operand. Being copied is no use.
    pub fn is_live(&self, pc: Pc, slot: usize) -> bool {
        self.live_at(pc).contains(slot)
    }

    pub fn live_at(&self, pc: Pc) -> &BitSet {
        &self.live[pc as usize]
    }

    /// The slots that are live once the step at `pc` has taken its operands, on any of its edges.
    pub fn live_across(&self, pc: Pc) -> BitSet {
        self.step(pc).live_across(&self.live)
    }

    /// The first pc that every way on from the branch at `from` comes to, within a few steps forward. None
    /// of them may pass `avoided` first.
    pub fn meeting_point(&self, from: Pc, avoided: Option<Pc>) -> Option<Pc> {
        let mut ahead = BTreeSet::from([from]);
        for _ in 0..MAX_STEPS_TO_MEET {
            let pc = ahead.pop_first()?;
            if pc != from && ahead.is_empty() {
                return Some(pc);
            }
            let step = self.step(pc);
            // A model never throws.
            let edges = if step.action == Action::Test { &step.edges[..] } else { step.edges.get(..1)? };
            if (pc != from && Some(pc) == avoided) || edges.iter().any(|edge| edge.pc <= pc) {
                return None;
            }
            ahead.extend(edges.iter().map(|edge| edge.pc));
        }
        None
    }

    /// Whether `to` can be reached from `from` without going round a loop first.
    pub fn leads_to(&self, from: Pc, to: Pc) -> bool {
        let mut seen = FixedBitSet::with_capacity(self.steps.len());
        let mut pending = vec![from];
        while let Some(pc) = pending.pop() {
            if pc == to || self.step(pc).edges.iter().any(|edge| edge.pc == to) {
                return true;
            }
            let onward =
                self.step(pc).edges.iter().filter(|edge| !edge.retreats && !seen.put(edge.pc as usize));
            pending.extend(onward.map(|edge| edge.pc));
        }
        false
    }
}

impl Step {
    /// `live` has a set for each pc.
    fn live_across(&self, live: &[BitSet]) -> BitSet {
        let mut across = BitSet::default();
        for edge in &self.edges {
            let after = &live[edge.pc as usize];
            let mut before = after.clone();
            for (slot, _) in &edge.moves {
                before.set(*slot, false);
            }
            for (slot, source) in &edge.moves {
                if let (true, Source::Slot(source)) = (after.contains(*slot), source) {
                    before.set(*source, true);
                }
            }
            across.union_with(&before);
        }
        across
    }
}

fn find_live_slots(steps: &[Option<Step>]) -> Vec<BitSet> {
    let successors = |pc: usize| steps[pc].iter().flat_map(|step| &step.edges).map(|edge| edge.pc as usize);
    solve_backward(steps.len(), successors, |pc, sets| {
        let Some(step) = &steps[pc] else { return BitSet::default() };
        let mut live = step.live_across(sets);
        for &operand in &step.operands {
            live.set(operand, true);
        }
        live
    })
}

struct Cutter<'a> {
    graph: &'a Graph,
    cfg: Cfg,
    /// For each value, the last local that a resume point has it in. Only a guide to where to look.
    local_of: SecondaryMap<ValueId, Option<u32>>,
}

impl Cutter<'_> {
    fn new(graph: &Graph, locals: u32) -> Cutter<'_> {
        let (mut local_of, mut earlier) = (graph.value_map(), &Slots::default());
        for resume in graph.resumes.values() {
            for (index, slot) in resume.slots.hints(earlier) {
                if let Some(value) = slot.value().filter(|_| index < locals as usize) {
                    local_of[value] = Some(index as u32);
                }
            }
            earlier = &resume.slots;
        }
        Cutter { graph, cfg: Cfg::new(graph), local_of }
    }

    /// Follows the graph from one resume point, or from the entry, to those that come next.
    fn cut(&self, before: Option<&Resume>, block: BlockId, index: usize) -> Step {
        let graph = self.graph;
        let mut step = Step { action: Action::Nothing, operands: Vec::new(), edges: Vec::new() };
        let mut paths = vec![(block, index, FxHashMap::default(), false, before.is_some())];
        while let Some((block, index, mut sources, retreats, is_first)) = paths.pop() {
            let id = graph[block].insts[index];
            let inst = &graph[id];
            let source = |value: ValueId| self.source(before, &sources, value);
            if let Some(after) = inst.resume.filter(|_| !is_first).map(|resume| &graph[resume]) {
                // A slot that names the same value as before is untouched, unless that is a phi which this
                // step has fed again.
                let mut touched =
                    after.slots.differences(&before.map(|before| before.slots.clone()).unwrap_or_default());
                if retreats {
                    touched = (0..after.slots.len()).collect();
                }
                let values =
                    touched.into_iter().filter_map(|slot| Some((slot, after.slots.try_get(slot)?.value()?)));
                let moves = values
                    .map(|(slot, value)| (slot, source(value)))
                    .filter(|(slot, source)| *source != Source::Slot(*slot));
                let mut moves: Vec<_> = moves.collect();
                moves.extend(self.moves_to_dead_slots(before, after));
                moves.sort_by_key(|(slot, _)| *slot);
                step.edges.push(Edge { pc: after.site.pc, slots: after.slots.len(), moves, retreats });
                continue;
            }
            let action = match (inst.opcode, &inst.data) {
                (Opcode::Capture, Data::Index(index)) => Some(Action::Capture(*index)),
                (Opcode::Generic, Data::Operation(operation)) => Some(Action::Operate(*operation)),
                (Opcode::Truthy, _) => Some(Action::Test),
                (Opcode::Return, _) => Some(Action::Return),
                (Opcode::Throw, _) => Some(Action::Throw),
                _ => None,
            };
            if let Some(action) = action {
                let slot = |arg: &ValueId| {
                    if let Source::Slot(slot) = source(*arg) {
                        slot
                    } else {
                        unreachable!("operands are slots")
                    }
                };
                (step.action, step.operands) = (action, inst.args.iter().map(slot).collect());
            }
            let defined = match (inst.opcode, &inst.data) {
                (Opcode::Argument, Data::Index(slot)) => Some((id, Source::Slot(*slot as usize))),
                (Opcode::Copy, _) => Some((id, source(inst.args[0]))),
                // It is kept under the Upsilon's own id until the jump, since the phi may still be read.
                (Opcode::Upsilon, _) => Some((id, source(inst.args[0]))),
                (Opcode::Capture | Opcode::Generic | Opcode::Catch, _) => Some((id, Source::Outcome)),
                _ => None,
            };
            sources.extend(defined);
            if !inst.ends_block() {
                paths.push((block, index + 1, sources, retreats, false));
                continue;
            }
            for upsilon in
                graph[block].insts.iter().rev().skip(1).take_while(|id| graph[**id].opcode == Opcode::Upsilon)
            {
                sources.insert(*graph[*upsilon].data.phi(), sources[upsilon].clone());
            }
            for &next in inst.successors.iter().rev() {
                let retreats = retreats || self.cfg.is_retreating(block, next);
                paths.push((next, graph.phis(next).count(), sources.clone(), retreats, false));
            }
        }
        step
    }

    /// The graph drops a dead local at a merge. Here it keeps its value, so that an optimized graph may.
    fn moves_to_dead_slots(&self, before: Option<&Resume>, after: &Resume) -> Vec<(usize, Source)> {
        let function = self.graph.function_of(Graph::root());
        let mut moves: Vec<_> =
            match before.map(|before| (function.code[before.site.pc as usize], before.slots.len())) {
                None => {
                    let locals = function.entry_locals() as usize..function.locals as usize;
                    locals.map(|local| (local, Source::Constant(Constant::UNDEFINED))).collect()
                }
                Some((Op::SetLocal(local), depth)) => vec![(local.index(), Source::Slot(depth - 1))],
                Some(_) => Vec::new(),
            };
        moves.retain(|(slot, _)| after.slots.get(*slot) == Slot::OptimizedOut);
        moves
    }

    fn source(
        &self,
        before: Option<&Resume>,
        sources: &FxHashMap<ValueId, Source>,
        value: ValueId,
    ) -> Source {
        let slot = || {
            let slots = &before?.slots;
            let holds = |slot: &usize| slots.try_get(*slot) == Some(Slot::Value(value));
            // A long frame is not searched for a local, which is where it was put.
            let local = self.local_of[value].map(|local| local as usize).filter(holds);
            local.or_else(|| (0..slots.len()).rfind(holds)).map(Source::Slot)
        };
        let constant = || self.graph.as_constant(value).cloned().map(Source::Constant);
        sources.get(&value).cloned().or_else(constant).or_else(slot).expect("a step reads only its own slots")
    }
}
