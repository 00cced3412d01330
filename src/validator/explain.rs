//! Turns an obligation that failed into a verdict: "refuted" if running both graphs shows a
//! difference, and "unknown" if not.

use rustc_hash::FxHashSet;

use super::Verdict;
use super::concrete::{Difference, Experiment, LoopStart, Setting};
use super::counterexample::Counterexample;
use super::failure::Failure;
use super::heap::Heap;
use super::logic::{Definitions, Effort, Epoch, FailingState, Head, Replay, Sort, Term, Unknown};
use super::matching::slot_name;
use super::walk::Walk;
use crate::bytecode::Local;
use crate::bytecode::text::format_op;
use crate::ir::{BlockId, Entry, Graph, Opcode, Place, Prim, ValueId, VerifyError, meaning};

/// How many of each graph's last steps are shown.
const MAX_STEPS: usize = 16;
/// How many variations on one state the graphs are run from, at each effort.
const VARIATIONS: u64 = 12;
/// How many more are tried once a difference is seen, for one that is easier to explain.
const SPARE_VARIATIONS: u64 = 2;
/// How many steps the runs from one state and its variations may take.
const STEPS: usize = 100_000;

impl Walk<'_> {
    pub fn explain(&mut self, failure: &Failure) -> Verdict {
        let error = VerifyError { place: self.place, message: failure.complaint.clone() };
        let mut counterexample = Counterexample::structural(self.graph, error);
        let goal = failure.goal.filter(|goal| !self.reads_dead_slot(*goal));
        let mut is_seen_false = false;
        for (first_trips, goal, effort) in self.searches(failure, goal) {
            let definitions = self.definitions(first_trips);
            let prover = &mut *self.session.prover;
            let Some(state) =
                prover.find_failing_state(&failure.facts, goal, &definitions, effort, failure.exhausted)
            else {
                continue;
            };
            is_seen_false |= failure.goal == Some(goal);
            let setting = self.setting(if first_trips { None } else { self.last_cycle_head() });
            if let Some((difference, replay)) = self.find_difference(&setting, &state, &definitions) {
                counterexample.inductive = setting.head.is_none();
                Report { walk: self, replay, definitions }.fill(
                    &mut counterexample,
                    failure,
                    &setting,
                    difference,
                );
                return Verdict::Refuted(Box::new(counterexample.shortened()));
            }
        }
        let why = match goal {
            _ if self.session.prover.is_cancelled() => "the proof was cancelled",
            Some(_) if is_seen_false => "there is no proof, but running both graphs showed no difference",
            _ if failure.exhausted => "the solver's budget ran out",
            Some(_) => "no proof and no counterexample were found",
            None => "this is beyond the validator",
        };
        let Counterexample { instruction, message, .. } = counterexample;
        Verdict::Unknown { reason: format!("{why}: at `{instruction}`, it may be that {message}") }
    }

    /// The states to look for, best first: whether on the first trip round each loop, what is false in it,
    /// and with how much effort.
    fn searches(&mut self, failure: &Failure, goal: Option<Term>) -> Vec<(bool, Term, Effort)> {
        let (effort, p, mut searches) = (self.session.effort, &mut *self.session.prover, Vec::new());
        let has_loops = !self.head_states.is_empty();
        if let Some(goal) = goal {
            for first_trips in [true, false].into_iter().filter(|first_trips| *first_trips || has_loops) {
                // A bailout that a program can really take shows more than a forced one.
                if let Some(passes) = failure.guard_passes {
                    searches.push((
                        first_trips,
                        p.join_verbatim(Prim::Or, &[goal, passes]),
                        effort.min(Effort::Abstract),
                    ));
                }
                searches.push((first_trips, goal, effort));
            }
        }
        // Any state on the path is worth one try, but none of the solver's time.
        let never = p.truth(false);
        if effort == Effort::Abstract && goal != Some(never) {
            searches.push((true, never, Effort::Quick));
        }
        searches
    }

    fn find_difference(
        &mut self,
        setting: &Setting,
        state: &FailingState,
        definitions: &Definitions,
    ) -> Option<(Difference, Replay)> {
        let (roots, first) = (setting.roots(), self.session.effort as u64 * VARIATIONS);
        let (mut found, mut end) = (None, first + VARIATIONS);
        let specifications = &mut *self.session.specifications;
        let (graph, way_in) = (self.graph, setting.ways_in[0]);
        let mut experiment =
            Experiment { graph, cfg: &self.cfg, specifications, setting, way_in, steps_left: STEPS };
        let (mut seed, terms) = (first, &self.session.prover.terms);
        while seed < end && experiment.steps_left > 0 && !self.session.prover.is_cancelled() {
            let replay = state.replay(terms, definitions, &roots, Some(seed).filter(|seed| *seed != first));
            match experiment.run(terms, &replay, seed) {
                Some(difference) if difference.follows_replay => return Some((difference, replay)),
                Some(difference) if found.is_none() => {
                    found = Some((difference, replay));
                    end = seed + 1 + SPARE_VARIATIONS;
                }
                _ => {}
            }
            seed += 1;
        }
        found
    }

    /// A merge forgets what an optimized-out slot holds, which does not make it free to be anything.
    fn reads_dead_slot(&self, goal: Term) -> bool {
        self.session.prover.terms.cone(&[goal], |_| false).into_iter().any(|term| self.is_dead_slot(term))
    }

    fn is_dead_slot(&self, term: Term) -> bool {
        let terms = &self.session.prover.terms;
        matches!(terms[term].head, Head::Variable(index) if matches!(terms.unknown(index), Unknown::Dead(..)))
    }

    /// Ties each merge's phis and heap to its edges. A loop's are tied to its entry only on a first trip.
    fn definitions(&mut self, first_trips: bool) -> Definitions {
        let tied = |walk: &Self, block: BlockId| first_trips || !walk.cfg.is_cycle_head(block);
        let mut definitions = Definitions::default();
        for block in self.arrivals.keys().filter(|block| tied(self, *block)).collect::<Vec<_>>() {
            for (index, phi) in self.graph.phis(block).enumerate() {
                let (variable, repr, p) =
                    (self.phi_variable(phi), self.graph.repr(phi), &mut *self.session.prover);
                let cases = self.arrivals[block]
                    .iter()
                    .map(|edge| (edge.condition, meaning::from_value(p, edge.inputs[index], repr)));
                definitions.insert(variable, cases.collect());
            }
        }
        // Defining one part of the heap may bring in earlier ones, which come later in this list.
        let mut next = 0;
        while let Some(unknown) = self.session.prover.terms.unknown_at(next).cloned() {
            next += 1;
            if let Unknown::Heap(Epoch::Merge(block), part) = &unknown
                && tied(self, *block)
            {
                let p = &mut *self.session.prover;
                let cases = self.arrivals[*block]
                    .iter()
                    .map(|edge| (edge.condition, edge.heap.memory(p, part)))
                    .collect();
                definitions.insert(p.terms.variable(unknown.clone(), Sort::Memory), cases);
            }
        }
        definitions.retain(|_, cases| !cases.is_empty());
        definitions
    }

    /// The blocks on every path to this one, in order.
    fn dominators(&self, block: BlockId) -> Vec<BlockId> {
        let mut blocks: Vec<BlockId> =
            std::iter::successors(Some(block), |block| self.cfg.immediate_dominator(*block)).collect();
        blocks.reverse();
        blocks
    }

    fn last_cycle_head(&self) -> Option<BlockId> {
        // A run cannot start where the reference has virtual things, since no heap holds them.
        let can_start = |head: &BlockId| {
            self.head_states.get(head).is_some_and(|state| state.reference.virtuals.is_empty())
        };
        self.dominators(self.block).into_iter().rfind(can_start)
    }

    /// The results that are known on every path to the place, in order, each with its block.
    fn results_before(&self, block: BlockId, place: Place) -> Vec<(BlockId, ValueId, Term)> {
        let mut results = Vec::new();
        for block in self.dominators(block) {
            for &id in &self.graph[block].insts {
                if place == Place::Inst(id) || place == Place::Block(block) && !self.graph[id].opcode.is_phi()
                {
                    return results;
                }
                // A phi of a block with one predecessor has no term until the block is entered.
                if let Some(value) = self.head_value(id) {
                    results.push((block, id, value));
                }
            }
        }
        results
    }

    fn setting(&mut self, head: Option<BlockId>) -> Setting {
        let graph = self.graph;
        let heap = head.map_or(Heap::unknown(Epoch::Entry), |head| self.head_states[&head].heap.clone());
        let terms = &self.session.prover.terms;
        let (mut parts, mut seen) = (Vec::new(), FxHashSet::default());
        for unknown in (0..).map_while(|index| terms.unknown_at(index)) {
            if let Unknown::Heap(_, part) = unknown
                && seen.insert(part)
            {
                parts.push(part.clone());
            }
        }
        let mut throwing = Vec::new();
        for block in self.dominators(self.block) {
            if graph[graph[block].insts[0]].opcode == Opcode::Catch {
                throwing.extend(graph.terminator(self.cfg.predecessors(block)[0]));
            }
        }
        // On the way to a handler, an operation has no result.
        let mut path: Vec<_> =
            self.results_before(self.block, self.place).into_iter().map(|(_, id, term)| (id, term)).collect();
        path.retain(|(id, _)| !throwing.contains(id));
        let taken = self.dominators(self.block).into_iter().find_map(|block| graph.entry_of(block));
        Setting {
            ways_in: taken.unwrap_or(graph.entry).ways_in(),
            head: head.map(|head| self.loop_start(head)),
            memories: parts.iter().map(|part| heap.memory(self.session.prover, part)).collect(),
            results: graph.insts.keys().filter_map(|id| Some((id, self.head_value(id)?))).collect(),
            path,
            throwing,
            place: self.place,
        }
    }

    fn loop_start(&self, block: BlockId) -> LoopStart {
        let state = &self.head_states[&block];
        let mut frames = Vec::new();
        for frame in &state.reference.frames {
            let slots = frame.slots.iter().map(|slot| Some(slot).filter(|slot| !self.is_dead_slot(*slot)));
            frames.push((frame.function, frame.pc, slots.collect()));
        }
        let mut values: Vec<_> = self
            .results_before(block, Place::Block(block))
            .into_iter()
            .map(|(_, id, term)| (id, term))
            .collect();
        // An operation that threw on the way here has a term, but no result.
        values.retain(|(id, _)| {
            self.graph[*id].successors.first().is_none_or(|normal| self.cfg.dominates(*normal, block))
        });
        let variables = state.variables.iter().collect();
        LoopStart { block, values, variables, frames }
    }
}

struct Report<'a, 'b> {
    walk: &'a mut Walk<'b>,
    replay: Replay,
    definitions: Definitions,
}

impl Report<'_, '_> {
    fn show(&mut self, term: Term) -> String {
        self.replay.value(&self.walk.session.prover.terms, &self.definitions, term).to_string()
    }

    fn fill(
        &mut self,
        found: &mut Counterexample,
        failure: &Failure,
        setting: &Setting,
        difference: Difference,
    ) {
        let (graph, function) = (self.walk.graph, self.walk.graph.function_of(Graph::root()));
        found.structural = false;
        if setting.head.is_none() && setting.ways_in.len() > 1 {
            // The failure is past the meeting of the two entries, so neither's values are on its path.
            let way = if difference.way_in == Entry::Call { "a call" } else { "OSR" };
            found.state.push(("entered by".to_owned(), way.to_owned()));
            let slots = difference.slots.iter().enumerate().skip(Local::THIS.index()).take(MAX_STEPS);
            found.state.extend(slots.map(|(slot, shown)| (slot_name(function, slot), shown.clone())));
        }
        for (block, id, value) in self.walk.results_before(self.walk.block, self.walk.place) {
            if matches!(graph[id].opcode, Opcode::Argument | Opcode::OsrValue) {
                let slot = *graph[id].data.index() as usize;
                if slot != Local::CALLEE.index() {
                    let shown = difference.slots.get(slot).cloned().unwrap_or_else(|| self.show(value));
                    found.state.push((format!("{} ({id})", slot_name(function, slot)), shown));
                }
            } else if graph[id].opcode.is_phi() && self.walk.cfg.is_cycle_head(block) {
                if difference.follows_replay || setting.head.as_ref().is_some_and(|head| head.block == block)
                {
                    found.state.push((format!("{id} at the loop {block}"), self.show(value)));
                }
            } else if difference.follows_replay {
                found.steps.push((graph.summary(id), self.show(value)));
            }
        }
        // The replay takes any result for a generic operation. Its steps are shown only if the run had them too.
        if difference.follows_replay {
            found.steps.drain(..found.steps.len().saturating_sub(MAX_STEPS));
            found.reference_steps = self.reference_steps();
            found.difference =
                failure.shown.iter().map(|(label, term)| (label.clone(), self.show(*term))).collect();
        }
        found.bailout = difference.bailout.map(|(at, is_forced)| {
            let how = if is_forced { ", as a guard may even when its condition holds" } else { "" };
            format!("this graph bails out at `{}`{how}", graph.summary(at))
        });
        if let (Some(arguments), false) = (difference.arguments, function.name.is_empty()) {
            found.call = Some(format!("{}({})", function.name, arguments.join(", ")));
        }
        (found.heap, found.outcome) = (difference.heap, difference.outcome);
    }

    fn reference_steps(&mut self) -> Vec<(String, String)> {
        let (trace, mut rows) = (std::mem::take(&mut self.walk.session.trace), Vec::new());
        for step in &trace[trace.len().saturating_sub(MAX_STEPS)..] {
            let function = self.walk.graph.linkage.function(step.function);
            let mut line = format!("@{} {}", step.pc, format_op(function.code[step.pc as usize], function));
            if !step.operands.is_empty() {
                let operands: Vec<String> = step.operands.iter().map(|operand| self.show(*operand)).collect();
                line += &format!(" of {}", operands.join(", "));
            }
            rows.push((line, step.result.map(|result| self.show(result)).unwrap_or_default()));
        }
        rows
    }
}
