//! The induction: a walk down the dominator tree that visits each block once.
//!
//! Every block where paths merge is a cut point. Each edge into it proves its resume point, its phis'
//! types and its claims; the block then starts from fresh phis, assuming just those, and whatever was
//! known at its dominator. Facts speak of terms, which never change, so none goes stale: a fact about
//! the heap is about the heap as it was, and a part that may have changed since is a new term.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::failure::Checked;
use super::heap::Heap;
use super::instructions::Recovered;
use super::invariants::Invariants;
use super::logic::{Effort, Epoch, Mark, Sort, Term, Unknown};
use super::matching::Purpose;
use super::memory::parts_written;
use super::reference::{Activation, Machine};
use super::rows::RowCaches;
use super::session::Session;
use super::variables::Variables;
use crate::bytecode::Local;
use crate::ir::assumptions;
use crate::ir::meaning::{self, Domain};
use crate::ir::{BlockId, Callee, Cfg, Claim, Data, Entry, Graph, Opcode, Place, Prim, ValueId, term};

/// Both graphs' state at one point of the optimized graph.
#[derive(Clone)]
pub struct State {
    pub heap: Heap,
    pub variables: Variables,
    /// What Upsilons have sent to the next block.
    pub sent: FxHashMap<ValueId, Term>,
    pub exception: Option<Term>,
    /// The reference, as of the last resume point. It is never ahead of the optimized graph.
    pub reference: Machine,
    /// The reference, as of the last cut point or opaque operation.
    pub anchor: Rc<Machine>,
    pub is_anchored_at_merge: bool,
    /// The reference, as of a later branch: see `checkpoint.rs`.
    pub checkpoint: Option<Machine>,
    pub branches_since_match: u32,
}

/// One edge into a merge, other than a back edge.
#[derive(Clone)]
pub struct Arrival {
    /// What was known on the edge, beyond what is known at the merge's dominator.
    pub condition: Term,
    pub inputs: Vec<Term>,
    pub heap: Heap,
    variables: Variables,
    has_moved: bool,
    /// Whether the stack is known to have room for the graph's inlined frames.
    has_stack_room: bool,
}

pub struct Walk<'a> {
    pub graph: &'a Graph,
    pub cfg: Cfg,
    pub session: Session<'a>,
    /// Each result, as a JavaScript value.
    pub values: SecondaryMap<ValueId, Option<Term>>,
    pub recovered: FxHashMap<ValueId, Recovered>,
    pub rows: RowCaches,
    pub has_descriptors: bool,
    /// The allocations that have been passed, each with its block.
    pub allocations: Vec<(BlockId, ValueId)>,
    /// The most frames that a `guard_stack` asks room for.
    inlined_frames: usize,
    /// Only a thorough proof has any.
    pub invariants: Invariants,
    pub arrivals: SecondaryMap<BlockId, Vec<Arrival>>,
    /// The block being visited, and the instruction.
    pub block: BlockId,
    pub place: Place,
    /// If it is wanted: each block whose facts, just before its terminator, are not shown to contradict.
    pub satisfiable: Option<Vec<BlockId>>,
    /// For a block with one predecessor: its state, and what the edge tells.
    pending: FxHashMap<BlockId, (State, Option<Term>)>,
    /// While an edge is being checked: the values that its merge's phis had before.
    displaced: Vec<(ValueId, Option<Term>)>,
    /// The state that each head of a cycle starts with.
    pub head_states: FxHashMap<BlockId, State>,
    /// The facts as they stood at the end of each block.
    ends: FxHashMap<BlockId, Mark>,
    /// The facts of the last edge into a merge, each with the conjunction up to it.
    conjunctions: Vec<(Term, Term)>,
}

enum Task {
    Visit(BlockId),
    Forget(Mark, usize),
}

impl<'a> Walk<'a> {
    pub fn new(graph: &'a Graph, session: Session<'a>) -> Self {
        Walk {
            graph,
            cfg: Cfg::new(graph),
            session,
            values: graph.value_map(),
            recovered: FxHashMap::default(),
            rows: RowCaches::default(),
            allocations: Vec::new(),
            has_descriptors: graph.insts.values().any(|inst| inst.is_descriptor()),
            inlined_frames: (graph.insts.values().filter(|inst| inst.opcode == Opcode::GuardStack))
                .filter_map(
                    |guard| if let Data::Index(frames) = guard.data { Some(frames as usize) } else { None },
                )
                .max()
                .unwrap_or(0),
            invariants: Invariants::default(),
            arrivals: SecondaryMap::new(),
            block: graph.start,
            place: Place::Block(graph.start),
            satisfiable: None,
            pending: FxHashMap::default(),
            displaced: Vec::new(),
            head_states: FxHashMap::default(),
            ends: FxHashMap::default(),
            conjunctions: Vec::new(),
        }
    }

    /// Leaves the prover with no facts, whatever the outcome.
    pub fn run(&mut self) -> Checked {
        self.note_allocations();
        let start = self.session.prover.mark();
        let outcome = self.visit_all();
        self.session.prover.rewind(start);
        outcome
    }

    /// Children are visited in reverse postorder, so a merge comes after all its forward edges.
    fn visit_all(&mut self) -> Checked {
        let mut tasks = vec![Task::Visit(self.graph.start)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Forget(mark, shape_tests) => {
                    self.session.prover.rewind(mark);
                    self.session.shape_tests.truncate(shape_tests);
                }
                Task::Visit(block) => {
                    tasks.push(Task::Forget(self.session.prover.mark(), self.session.shape_tests.len()));
                    if self.visit(block)? {
                        tasks.extend(self.cfg.children(block).iter().rev().map(|child| Task::Visit(*child)));
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether the end of the block can be reached.
    fn visit(&mut self, block: BlockId) -> Checked<bool> {
        (self.block, self.place) = (block, Place::Block(block));
        let Some(mut state) = self.enter(block)? else { return Ok(false) };
        for &id in &self.graph[block].insts[self.graph.phis(block).count()..] {
            if self.session.prover.is_contradictory() {
                return Ok(false);
            }
            self.place = Place::Inst(id);
            if let Some(blocks) = self.satisfiable.as_mut().filter(|_| self.graph[id].ends_block()) {
                let never = self.session.prover.truth(false);
                if !self.session.prover.prove(never, Effort::Abstract) {
                    blocks.push(block);
                }
            }
            if self.graph[id].opcode == Opcode::Jump {
                self.ends.insert(block, self.session.prover.mark());
                return self.take_edge(state, block, self.graph[id].successors[0]).map(|()| true);
            }
            self.execute(&mut state, id)?;
        }
        self.ends.insert(block, self.session.prover.mark());
        Ok(!self.session.prover.is_contradictory())
    }

    /// Hands a state on to a block that has no other predecessor.
    pub fn continue_at(&mut self, block: BlockId, state: State, condition: Option<Term>) {
        self.pending.insert(block, (state, condition));
    }

    fn enter(&mut self, block: BlockId) -> Checked<Option<State>> {
        if self.cfg.predecessors(block).len() > 1 {
            return self.enter_merge(block);
        }
        let start = match (self.graph.entry_of(block), self.graph.entry) {
            (Some(way), _) => Some((self.entry_state(way), None)),
            // What is known after OSR, of the callee and the linked objects, is known after a call too.
            (None, Entry::Both(pc)) if block == self.graph.start => {
                Some((self.entry_state(Entry::Osr(pc)), None))
            }
            (None, _) => self.pending.remove(&block),
        };
        let Some((mut state, condition)) = start else { return Ok(None) };
        if let Some(condition) = condition {
            self.session.prover.assume(condition);
        }
        self.bind_phis(&mut state, block)?;
        self.prove_head(&state, block)?;
        Ok(Some(state))
    }

    pub fn entry_slot(&mut self, slot: u32) -> Term {
        self.session.prover.terms.variable(Unknown::Slot(slot), Sort::Value)
    }

    /// Nothing is known but that the callee is a closure of the compiled function, and the objects' classes.
    /// Both ways in use the same unknowns, since a run takes only one.
    fn entry_state(&mut self, way: Entry) -> State {
        let (root, function) =
            (self.graph.frames[Graph::root()].function, self.graph.function_of(Graph::root()));
        let count = self.graph.entry_slots(way);
        let slots: Vec<Term> = (0..count).map(|slot| self.entry_slot(slot)).collect();
        let callee = slots[Local::CALLEE.index()];
        let frame = match way.osr_pc() {
            None => Activation::called(&mut self.session, root, slots),
            Some(pc) => Activation {
                function: root,
                specification: self.session.specifications.of(function),
                pc,
                slots: slots.into_iter().collect(),
            },
        };
        // An earlier bailout may have left a dead callee optimized out.
        if way == Entry::Call || frame.specification.is_live(frame.pc, Local::CALLEE.index()) {
            assumptions::of_entry_callee(
                self.session.prover,
                &self.graph.linkage,
                callee,
                Callee::Closure(root),
            );
        }
        assumptions::of_linked_objects(self.session.prover, &self.graph.linkage);
        State::new(Machine::new(vec![frame], Heap::unknown(Epoch::Entry)), Variables::default())
    }

    /// Gives each phi of the block the value that comes along this edge.
    fn bind_phis(&mut self, state: &mut State, block: BlockId) -> Checked<Vec<Term>> {
        let mut inputs = Vec::new();
        for phi in self.graph.phis(block) {
            let input = match self.graph[phi].data {
                Data::Variable(variable) => self.variable(&state.variables, variable)?,
                _ => state.sent[&phi],
            };
            self.bind_phi(phi, Some(input));
            inputs.push(input);
        }
        state.sent.clear();
        Ok(inputs)
    }

    /// Any other value gets its term only once.
    fn bind_phi(&mut self, phi: ValueId, value: Option<Term>) {
        self.values[phi] = value;
        self.rows.note_rebound(phi);
    }

    /// Proves the phis' types and the claims, for the values that the phis have now.
    fn prove_head(&mut self, state: &State, block: BlockId) -> Checked {
        self.graph.phis(block).try_for_each(|phi| self.require_declared_type(phi))?;
        for &claim in &self.graph[block].claims {
            let (goal, subject) = (self.claim(claim, &state.heap), claim.values()[0]);
            let proved = self.session.require(goal, || {
                format!("the claim `{}` of {block} is false", self.graph.spell_claim(claim))
            });
            proved.map_err(|failure| match self.values[subject] {
                Some(value) => failure.showing(format!("{subject} is"), value),
                None => failure,
            })?;
        }
        Ok(())
    }

    fn claim(&mut self, claim: Claim, heap: &Heap) -> Term {
        match claim {
            Claim::Range { value, min, max } => {
                let (value, p) = (self.value(value), &mut *self.session.prover);
                let (is_int32, int) =
                    (meaning::has_kind(p, &value, crate::runtime::Kinds::INT32), term!(p, (IntOf value)));
                term!(p, (And is_int32 (And (Not (Less int [I32(min)])) (Not (Less [I32(max)] int)))))
            }
            Claim::Same { phi, value } => {
                let sides = [self.value(phi), self.value(value)];
                self.session.prover.apply(Prim::Same, &sides)
            }
            Claim::Rounds { phi, number } => {
                let (phi, number, p) = (self.value(phi), self.value(number), &mut *self.session.prover);
                let is_number = meaning::has_kind(p, &number, crate::runtime::Kinds::NUMBER);
                term!(p, (And is_number (Same phi {meaning::rounded(p, number)})))
            }
            Claim::Holds(read) => self.still_holds(read, heap),
        }
    }

    fn take_edge(&mut self, mut state: State, from: BlockId, to: BlockId) -> Checked {
        let Some(resume) = self.graph[to].resume.filter(|_| self.cfg.predecessors(to).len() > 1) else {
            self.continue_at(to, state, None);
            return Ok(());
        };
        // On a back edge the phis are in scope with the last trip's values, and stay so afterwards.
        self.displaced = self.graph.phis(to).map(|phi| (phi, self.values[phi])).collect();
        let inputs = self.bind_phis(&mut state, to)?;
        let heap = state.heap.clone();
        state.heap = self.with_sunk_stores(to, &heap);
        self.match_resume(&mut state, resume, Purpose::Edge(from, to))?;
        state.heap = heap;
        self.prove_head(&state, to)?;
        self.drop_false_invariants(to, &state.heap, self.cfg.is_retreating(from, to));
        for (phi, value) in std::mem::take(&mut self.displaced) {
            self.bind_phi(phi, value);
        }
        if self.session.prover.is_contradictory() {
            return Ok(());
        }
        if self.cfg.is_retreating(from, to) {
            self.require_variables_kept(&state.variables, to)?;
            return self.require_heap_kept(&state.heap, to);
        }
        let dominator = self.cfg.immediate_dominator(to).expect("a merge is not the start");
        let condition = self.conjunction_since(self.ends[&dominator]);
        let State { heap, variables, reference, .. } = state;
        let room = self.session.has_stack_room(self.inlined_frames);
        let has_stack_room = self.session.prover.known(room) == Some(true);
        let arrival =
            Arrival { condition, inputs, heap, variables, has_moved: reference.has_moved, has_stack_room };
        self.arrivals[to].push(arrival);
        Ok(())
    }

    /// The facts since the mark, as one term. The edges of a `switch` have most of theirs in common, so
    /// the start of the last conjunction is used again.
    fn conjunction_since(&mut self, mark: Mark) -> Term {
        let (p, known) = (&mut *self.session.prover, &mut self.conjunctions);
        let facts = p.facts_since(mark);
        let shared = known.iter().zip(facts).take_while(|((earlier, _), fact)| earlier == *fact).count();
        known.truncate(shared);
        let added = facts[shared..].to_vec();
        for fact in added {
            let all = known.last().map_or(fact, |(_, before)| p.terms.prim(Prim::And, &[*before, fact]));
            known.push((fact, all));
        }
        known.last().map_or_else(|| p.truth(true), |(_, all)| *all)
    }

    /// Checks that each variable which the head of the cycle kept, with no phi, really is unchanged.
    fn require_variables_kept(&mut self, variables: &Variables, head: BlockId) -> Checked {
        let (mut kept, graph) = (self.head_states[&head].variables.clone(), self.graph);
        for phi in graph.phis(head) {
            if let Data::Variable(variable) = graph[phi].data {
                kept.set(variable, None);
            }
        }
        match kept.differences(variables).find(|variable| kept.get(*variable).is_some()) {
            Some(variable) => {
                Err(self.session.failure(None, format!("{variable} changes on the way round to {head}")))
            }
            None => Ok(()),
        }
    }

    /// Checks that the parts of the heap which the head of the cycle kept really are unchanged.
    fn require_heap_kept(&mut self, heap: &Heap, head: BlockId) -> Checked {
        let (start, p) = (&self.head_states[&head].heap, &mut *self.session.prover);
        let forgotten = Heap::unknown(Epoch::Merge(head));
        let was_forgotten = |p: &mut _, part| start.memory(p, &part) == forgotten.memory(p, &part);
        let kept = start.epoch() == forgotten.epoch()
            || (start.epoch() == heap.epoch()
                && start.differing_parts(p, heap).into_iter().all(|part| was_forgotten(p, part)));
        if kept {
            Ok(())
        } else {
            Err(self
                .session
                .failure(None, format!("the heap changes in an unforeseen way on the way round to {head}")))
        }
    }

    fn enter_merge(&mut self, block: BlockId) -> Checked<Option<State>> {
        let (graph, is_head) = (self.graph, self.cfg.is_cycle_head(block));
        let arrivals = self.arrivals[block].clone();
        let has_second_entry = self
            .cfg
            .predecessors(block)
            .iter()
            .any(|from| self.cfg.is_retreating(*from, block) && !self.cfg.dominates(block, *from));
        if arrivals.is_empty() && !has_second_entry {
            return Ok(None);
        }
        let heaps: Vec<&Heap> = arrivals.iter().map(|arrival| &arrival.heap).collect();
        let mut heap = Heap::join(self.session.prover, &heaps, Epoch::Merge(block));
        let mut variables = Variables::common(arrivals.iter().map(|arrival| &arrival.variables));
        if is_head {
            self.forget_what_changes(&mut heap, &mut variables, block);
        }
        let claimed: FxHashMap<ValueId, ValueId> = graph[block]
            .claims
            .iter()
            .filter_map(
                |claim| if let Claim::Same { phi, value } = *claim { Some((phi, value)) } else { None },
            )
            .collect();
        let mut cases: Vec<Term> = arrivals.iter().map(|arrival| arrival.condition).collect();
        for (index, phi) in graph.phis(block).enumerate() {
            let agreed = arrivals.first().map(|first| first.inputs[index]);
            let agreed = agreed
                .filter(|input| !is_head && arrivals.iter().all(|arrival| arrival.inputs[index] == *input));
            let value = claimed.get(&phi).map(|value| self.value(*value)).or(agreed).unwrap_or_else(|| {
                let (held, p) = (self.phi_variable(phi), &mut *self.session.prover);
                for (case, arrival) in cases.iter_mut().zip(arrivals.iter()) {
                    let input = meaning::from_value(p, arrival.inputs[index], graph.repr(phi));
                    let same = p.terms.prim(Prim::Same, &[held, input]);
                    *case = p.terms.prim(Prim::And, &[*case, same]);
                }
                meaning::to_value(p, held, graph.repr(phi))
            });
            self.bind_phi(phi, Some(value));
            if let Data::Variable(variable) = graph[phi].data {
                variables.set(variable, Some(value));
            }
        }
        // The reference will round the number itself, and the two terms should be one.
        for claim in &graph[block].claims {
            if let Claim::Rounds { phi, number } = *claim {
                let number = self.value(number);
                let rounded = meaning::rounded(self.session.prover, number);
                self.bind_phi(phi, Some(rounded));
            }
        }
        for phi in graph.phis(block) {
            let typed = self.has_declared_type(phi);
            self.session.prover.assume(typed);
        }
        for &claim in &graph[block].claims {
            let fact = self.claim(claim, &heap);
            self.session.prover.assume(fact);
        }
        // Each of two entries has a guard of its own, and the room never changes.
        if !has_second_entry && arrivals.iter().all(|arrival| arrival.has_stack_room) {
            let room = self.session.has_stack_room(self.inlined_frames);
            self.session.prover.assume(room);
        }
        self.assume_invariants(block, &heap);
        if !is_head {
            let some_case = self.session.prover.join_verbatim(Prim::Or, &cases);
            self.session.prover.assume_bulky(some_case);
        }
        let resume = graph[block].resume.expect("the structural verifier wants one at a merge");
        let theirs = self.with_sunk_stores(block, &heap);
        let mut reference = self.reference_at(resume, &variables, theirs)?;
        reference.has_moved = !is_head && arrivals.iter().all(|arrival| arrival.has_moved);
        let state = State { heap, is_anchored_at_merge: true, ..State::new(reference, variables) };
        if is_head {
            self.head_states.insert(block, state.clone());
        }
        Ok(Some(state))
    }

    /// The instruction's result. For a phi, that is as of the start of its block, even during an edge.
    pub fn head_value(&self, id: ValueId) -> Option<Term> {
        self.displaced.iter().find(|(phi, _)| *phi == id).map_or(self.values[id], |(_, value)| *value)
    }

    /// The unknown that stands for a phi, in the phi's own representation.
    pub fn phi_variable(&mut self, phi: ValueId) -> Term {
        self.session.prover.terms.variable(Unknown::Result(phi), Sort::of_repr(self.graph.repr(phi)))
    }

    /// This is only a forecast: each back edge checks it.
    fn forget_what_changes(&mut self, heap: &mut Heap, variables: &mut Variables, head: BlockId) {
        let (graph, mut runs_unknown_code) = (self.graph, false);
        for &id in self.cfg.blocks_since_dominator(head).into_iter().flat_map(|block| &graph[block].insts) {
            match graph[id].opcode {
                Opcode::SetLocal | Opcode::LocalPhi => variables.set(*graph[id].data.variable(), None),
                Opcode::Generic => runs_unknown_code |= !graph.is_inert(&graph[id]),
                _ if runs_unknown_code => {}
                _ => {
                    for part in parts_written(graph, id) {
                        heap.forget(self.session.prover, &part, Epoch::Merge(head));
                    }
                }
            }
        }
        if runs_unknown_code {
            *heap = Heap::unknown(Epoch::Merge(head));
        }
    }
}

impl State {
    fn new(reference: Machine, variables: Variables) -> State {
        let (heap, anchor) = (reference.heap.clone(), Rc::new(reference.clone()));
        State {
            heap,
            variables,
            sent: FxHashMap::default(),
            exception: None,
            reference,
            anchor,
            is_anchored_at_merge: false,
            checkpoint: None,
            branches_since_match: 0,
        }
    }
}
