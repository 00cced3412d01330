//! The simulation relation: at a resume point, the reference is at that pc, with those slots and this heap.

use std::fmt;

use rustc_hash::FxHashMap;

use super::failure::Checked;
use super::heap::Heap;
use super::logic::{Effort, Sort, Term, Unknown};
use super::reference::{Activation, Destination, Machine};
use super::session::Session;
use super::walk::{State, Walk};
use crate::bytecode::{Function, Local};
use crate::ir::{BlockId, Resume, ResumeId, Site, Slot, Variable};

/// A frame's slots as terms. `None` is optimized out.
type Row = Vec<Option<Term>>;

/// Why a resume point is being matched.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Bailout,
    Edge(BlockId, BlockId),
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Purpose::Bailout => f.write_str("at a bailout"),
            Purpose::Edge(from, to) => write!(f, "on the edge from {from} to {to}"),
        }
    }
}

/// What a reader would call the slot.
pub fn slot_name(function: &Function, slot: usize) -> String {
    match slot as u32 {
        0 => "the callee".into(),
        1 => "this".into(),
        2 => "new.target".into(),
        local if local < Local::FIRST_PARAMETER.0 + function.parameters => format!("parameter {}", local - 2),
        local if local < function.locals => format!("local {local}"),
        stack => format!("stack slot {}", stack - function.locals),
    }
}

impl<'a> Walk<'a> {
    pub fn destination(&self, site: Site) -> Destination {
        let mut sites: Vec<_> = self
            .graph
            .call_chain(site)
            .map(|site| (self.graph.frames[site.frame].function, site.pc))
            .collect();
        sites.reverse();
        Destination::At(sites)
    }

    /// The resume point's frames, outermost first.
    fn rows(
        &mut self,
        resume: ResumeId,
        variables: &FxHashMap<Variable, Term>,
    ) -> Checked<Vec<(&'a Resume, Row)>> {
        let graph = self.graph;
        let mut rows = Vec::new();
        for frame in graph.resume_chain(resume) {
            let term = |slot: Slot| match slot {
                Slot::OptimizedOut => Ok(None),
                Slot::Variable(variable) => self.variable_in(variables, variable).map(Some),
                Slot::Value(value) if graph[value].recover => self.recover(value).map(Some),
                Slot::Value(value) => Ok(Some(self.value(value))),
            };
            rows.push((frame, frame.slots.iter().map(term).collect::<Checked<Row>>()?));
        }
        rows.reverse();
        Ok(rows)
    }

    /// The reference as a merge's resume point describes it. Every edge into the merge has proved that.
    pub fn reference_at(
        &mut self,
        resume: ResumeId,
        variables: &FxHashMap<Variable, Term>,
        heap: Heap,
    ) -> Checked<Machine> {
        let mut frames = Vec::new();
        for (depth, (frame, row)) in (0..).zip(self.rows(resume, variables)?) {
            let terms = &mut self.session.prover.terms;
            let slots = (0..).zip(row).map(|(index, slot)| {
                slot.unwrap_or_else(|| terms.variable(Unknown::Dead(depth, index), Sort::Value))
            });
            let specification = self.session.specifications.of(self.graph.function_of(frame.site.frame));
            frames.push(Activation {
                function: self.graph.frames[frame.site.frame].function,
                specification,
                pc: frame.site.pc,
                slots: slots.collect(),
            });
        }
        Ok(Machine::new(frames, heap))
    }

    /// Proves that the reference passes through the resume point's state, and moves it there.
    pub fn match_resume(&mut self, state: &mut State, resume: ResumeId, purpose: Purpose) -> Checked {
        // Each trip round a cycle must stand for at least one step of the reference.
        let must_move = matches!(purpose, Purpose::Edge(from, to) if self.cfg.is_retreating(from, to))
            && !state.reference.has_moved;
        let rows = self.rows(resume, &state.variables)?;
        let destination = self.destination(self.graph[resume].site);
        let is_there = !must_move && state.reference.is_at(&destination);
        // The same pc may mean this very state, or the state after a trip round a loop.
        if is_there {
            let effort = std::mem::replace(&mut self.session.effort, Effort::Quick);
            let matched = self.compare(&mut state.reference, &rows, &state.heap, purpose);
            self.session.effort = effort;
            if matched.is_ok() {
                return Ok(());
            }
        }
        let lost = match self.session.run_to(state.reference.clone(), &state.heap, &destination, false) {
            Ok(None) => return Ok(()),
            Ok(Some(mut arrived)) => match self.compare(&mut arrived, &rows, &state.heap, purpose) {
                Ok(()) => {
                    state.reference = arrived;
                    return Ok(());
                }
                Err(later) if is_there => {
                    self.session.trace.clear();
                    let here = self.compare(&mut state.reference, &rows, &state.heap, purpose);
                    return here.map_err(|here| self.session.neither(here, &later));
                }
                Err(failure) => return Err(failure),
            },
            Err(lost) => lost,
        };
        if is_there {
            self.session.trace.clear();
            return self.compare(&mut state.reference, &rows, &state.heap, purpose);
        }
        // A bailout may also go back to an earlier state, as long as the heap is as it was then.
        let trace = self.session.trace.clone();
        if purpose == Purpose::Bailout
            && let Ok(Some(mut earlier)) =
                self.session.run_to((*state.anchor).clone(), &state.heap, &destination, true)
        {
            return self.compare(&mut earlier, &rows, &state.heap, purpose);
        }
        self.session.trace = trace;
        if purpose == Purpose::Bailout
            && state.is_anchored_at_merge
            && Session::is_behind(&state.anchor, &destination)
        {
            let complaint = "the resume point is from before the last merge".into();
            return Err(self.session.failure(None, complaint));
        }
        Err(lost)
    }

    /// On success the reference takes the optimized graph's terms, so that later ones stay identical.
    fn compare(
        &mut self,
        reference: &mut Machine,
        rows: &[(&Resume, Row)],
        heap: &Heap,
        purpose: Purpose,
    ) -> Checked {
        let s = &mut self.session;
        for (depth, (frame, (resume, row))) in reference.frames.iter().zip(rows).enumerate() {
            let function = &frame.specification.function;
            let name = |slot: usize| match rows.len() {
                1 => format!("{purpose}, {}", slot_name(function, slot)),
                _ => format!("{purpose}, {} of `{}`", slot_name(function, slot), function.name),
            };
            let caller_needs = (depth + 1 < rows.len()).then(|| frame.specification.live_across(frame.pc));
            for (slot, (ours, theirs)) in row.iter().zip(&frame.slots).enumerate() {
                match ours {
                    Some(ours) if ours != theirs => s.require_same(*ours, *theirs, || name(slot))?,
                    None if caller_needs.as_ref().map_or_else(
                        || frame.specification.is_live(frame.pc, slot),
                        |live| live.contains(slot),
                    ) =>
                    {
                        s.unreachable(|| {
                            format!("{} is optimized out, and the reference still reads it", name(slot))
                        })?;
                    }
                    _ => {}
                }
            }
            for (slot, kinds, value) in
                resume.known.iter().filter_map(|(slot, kinds)| Some((*slot, *kinds, row[*slot as usize]?)))
            {
                s.require_kind(value, kinds, || format!("against a post-condition {}", name(slot as usize)))?;
            }
        }
        s.require_same_heap(heap, &reference.heap)?;
        for (frame, (_, row)) in reference.frames.iter_mut().zip(rows) {
            frame.slots.iter_mut().zip(row).for_each(|(theirs, ours)| *theirs = ours.unwrap_or(*theirs));
        }
        reference.heap = heap.clone();
        Ok(())
    }

    /// The optimized graph returns this value, or throws it.
    pub fn match_end(&mut self, state: &State, ours: Result<Term, Term>) -> Checked {
        let s = &mut self.session;
        let Some(reference) = s.run_to(state.reference.clone(), &state.heap, &Destination::End, true)? else {
            return Ok(());
        };
        match (ours, reference.finished) {
            (Ok(ours), Some(Ok(theirs))) => s.require_same(ours, theirs, || "the value returned".into())?,
            (Err(ours), Some(Err(theirs))) => s.require_same(ours, theirs, || "the value thrown".into())?,
            _ => s.unreachable(|| "one graph returns where the other throws".into())?,
        }
        s.require_same_heap(&state.heap, &reference.heap)
    }
}
