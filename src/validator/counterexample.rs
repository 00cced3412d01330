//! Turns an obligation that failed into a verdict: a counterexample that people can read, or "unknown".

use std::fmt;

use serde::Serialize;

use super::Verdict;
use super::failure::Failure;
use super::logic::{Datum, Definitions, Epoch, Head, Replay, Term, Unknown, dependencies};
use super::matching::slot_name;
use super::walk::Walk;
use crate::bytecode::text::format_op;
use crate::bytecode::{Local, Position};
use crate::ir::meaning;
use crate::ir::{BlockId, Entry, Graph, Opcode, Place, Site, ValueId, VerifyError};
use crate::runtime::Kinds;

/// How many of each graph's last steps are shown.
const MAX_STEPS: usize = 16;

/// Why a graph is refuted: a rule that it breaks, or a state from which it and the reference were
/// run and did different things.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// The first difference, or the rule that is broken.
    pub message: String,
    /// Where in the graph it is.
    #[serde(skip)]
    pub place: Place,
    /// The instruction or block at fault.
    pub instruction: String,
    /// The function that the instruction comes from, which may have been inlined.
    pub function: String,
    /// Where in that function's source it is.
    #[serde(skip)]
    pub position: Position,
    /// Whether the graph is ill-formed, rather than wrong in meaning. Then there is no state to show.
    pub structural: bool,
    /// Whether the state is reached from the entry, on the first trip round each loop. If not, the
    /// graph may be right and lack a claim.
    pub inductive: bool,
    /// The slots at the entry, and the phis of each loop on the way.
    pub state: Vec<(String, String)>,
    /// A call that shows the difference, if its arguments are all that matter.
    pub call: Option<String>,
    /// The optimized graph's last instructions, each with its result.
    pub steps: Vec<(String, String)>,
    /// The reference's, likewise.
    pub reference_steps: Vec<(String, String)>,
    /// The values that the obligation is about.
    pub difference: Vec<(String, String)>,
}

impl Counterexample {
    /// For a graph that the structural verifier refuses.
    pub fn structural(graph: &Graph, VerifyError { place, message }: VerifyError) -> Counterexample {
        let (site, instruction) = match place {
            Place::Inst(id) => (Some(graph[id].site), graph.summary(id)),
            Place::Block(block) => {
                (graph[block].insts.first().map(|first| graph[*first].site), block.to_string())
            }
        };
        let site = site.unwrap_or(Site { frame: Graph::root(), pc: 0 });
        Counterexample {
            message,
            place,
            instruction,
            function: graph.function_of(site.frame).name.clone(),
            position: graph.position(site),
            structural: true,
            inductive: true,
            state: Vec::new(),
            call: None,
            steps: Vec::new(),
            reference_steps: Vec::new(),
            difference: Vec::new(),
        }
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)?;
        if self.structural {
            return Ok(());
        }
        let sections = [
            ("from this state", &self.state),
            ("the reference", &self.reference_steps),
            ("this graph", &self.steps),
            (&format!("at `{}`", self.instruction), &self.difference),
        ];
        for (title, rows) in sections.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            write!(f, "\n  {title}:")?;
            let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
            rows.iter().try_for_each(|(name, value)| {
                write!(f, "\n    {}", format!("{name:width$}  {value}").trim_end())
            })?;
        }
        if let Some(call) = &self.call {
            write!(f, "\n  to see it, call {call}")?;
        }
        if !self.inductive {
            write!(
                f,
                "\n  not inductive: no entry is known to lead to this state, so the graph may be right and lack a claim"
            )?;
        }
        Ok(())
    }
}

impl Walk<'_> {
    pub fn explain(&mut self, failure: &Failure) -> Verdict {
        let located = Counterexample::structural(
            self.graph,
            VerifyError { place: self.place, message: failure.complaint.clone() },
        );
        let goal = failure.goal.filter(|goal| !self.reads_dead_slot(*goal));
        for first_trips in [true, false] {
            let Some(goal) = goal else { break };
            let definitions = self.definitions(first_trips);
            if let Some(replay) = self.session.prover.find_counterexample(
                &failure.facts,
                goal,
                &definitions,
                self.session.effort,
                failure.exhausted,
            ) {
                let mut report = Report { walk: self, replay, definitions };
                let found = Counterexample { structural: false, inductive: first_trips, ..located };
                return Verdict::Refuted(Box::new(report.fill(found, failure, goal)));
            }
        }
        let why = match goal {
            _ if self.session.prover.is_cancelled() => "the proof was cancelled",
            _ if failure.exhausted => "the solver's budget ran out",
            Some(_) => "no proof and no counterexample were found",
            None => "this is beyond the validator",
        };
        Verdict::Unknown {
            reason: format!("{why}: at `{}`, it may be that {}", located.instruction, failure.complaint),
        }
    }

    /// A merge forgets what an optimized-out slot holds, which does not make it free to be anything.
    fn reads_dead_slot(&self, goal: Term) -> bool {
        let terms = &self.session.prover.terms;
        let is_dead = |term: &Term| matches!(terms[*term].head, Head::Variable(index) if matches!(terms.unknown(index), Unknown::Dead(..)));
        terms.cone(&[goal], |_| false).iter().any(is_dead)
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
                definitions.insert(p.terms.variable(unknown.clone(), super::logic::Sort::Memory), cases);
            }
        }
        definitions.retain(|_, cases| !cases.is_empty());
        definitions
    }

    /// The instructions that ran on every path to the failure, in order.
    fn path(&self) -> Vec<(BlockId, ValueId)> {
        let mut blocks: Vec<BlockId> =
            std::iter::successors(Some(self.block), |block| self.cfg.immediate_dominator(*block)).collect();
        blocks.reverse();
        let insts =
            blocks.into_iter().flat_map(|block| self.graph[block].insts.iter().map(move |id| (block, *id)));
        insts
            .take_while(|(block, id)| self.place != Place::Inst(*id) && self.place != Place::Block(*block))
            .collect()
    }
}

struct Report<'a, 'b> {
    walk: &'a mut Walk<'b>,
    replay: Replay,
    definitions: Definitions,
}

impl Report<'_, '_> {
    fn datum(&mut self, term: Term) -> Datum {
        self.replay.value(&self.walk.session.prover.terms, &self.definitions, term)
    }

    fn show(&mut self, term: Term) -> String {
        self.datum(term).to_string()
    }

    fn fill(&mut self, mut found: Counterexample, failure: &Failure, goal: Term) -> Counterexample {
        let (graph, function) = (self.walk.graph, self.walk.graph.function_of(Graph::root()));
        for (block, id) in self.walk.path() {
            let Some(value) = self.walk.head_value(id) else { continue };
            let shown = self.show(value);
            match graph[id].opcode {
                Opcode::Argument | Opcode::OsrValue if *graph[id].data.index() == Local::CALLEE.0 => {}
                Opcode::Argument | Opcode::OsrValue => found.state.push((
                    format!("{} ({id})", slot_name(function, *graph[id].data.index() as usize)),
                    shown,
                )),
                opcode if opcode.is_phi() && self.walk.cfg.is_cycle_head(block) => {
                    found.state.push((format!("{id} at the loop {block}"), shown))
                }
                _ => found.steps.push((graph.summary(id), shown)),
            }
        }
        found.steps.drain(..found.steps.len().saturating_sub(MAX_STEPS));
        let trace = std::mem::take(&mut self.walk.session.trace);
        for step in &trace[trace.len().saturating_sub(MAX_STEPS)..] {
            let function = graph.linkage.function(step.function);
            let operands: Vec<String> = step.operands.iter().map(|operand| self.show(*operand)).collect();
            let line = format!(
                "@{} {} of {}",
                step.pc,
                format_op(function.code[step.pc as usize], function),
                operands.join(", ")
            );
            found.reference_steps.push((
                line.trim_end_matches(" of ").to_owned(),
                step.result.map(|result| self.show(result)).unwrap_or_default(),
            ));
        }
        found.difference =
            failure.shown.iter().map(|(label, term)| (label.clone(), self.show(*term))).collect();
        found.call = self.call(failure, goal).filter(|_| found.inductive && graph.entry == Entry::Call);
        found
    }

    fn call(&mut self, failure: &Failure, goal: Term) -> Option<String> {
        let (function, terms) = (self.walk.graph.function_of(Graph::root()), &self.walk.session.prover.terms);
        let roots: Vec<Term> = failure.shown.iter().map(|(_, term)| *term).chain([goal]).collect();
        let needs_more = dependencies(terms, &self.definitions, &roots).into_iter().any(|term| match terms[term].head {
            Head::Variable(index) => !self.definitions.contains_key(&term) && !matches!(terms.unknown(index), Unknown::Slot(slot) if *slot >= Local::FIRST_PARAMETER.0),
            _ => false,
        });
        let argument = |index: u32| {
            let slot = self.walk.entry_slot(Local::FIRST_PARAMETER.0 + index);
            Some(self.datum(slot)).filter(|datum| {
                matches!(datum, Datum::Constant(_)) && datum.kind().within(Kinds::NUMERIC | Kinds::STRING)
            })
        };
        let arguments: Option<Vec<String>> =
            (0..function.parameters).map(argument).map(|datum| Some(datum?.to_string())).collect();
        (!needs_more && !function.name.is_empty()).then_some(format!(
            "{}({})",
            function.name,
            arguments?.join(", ")
        ))
    }
}
