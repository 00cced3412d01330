//! The simulation relation: at a resume point, the reference is at that pc, with those slots and this heap.

use std::fmt;

use smallvec::SmallVec;

use super::failure::{Checked, Failure};
use super::heap::Heap;
use super::logic::{Effort, Term};
use super::reference::{Activation, Destination, Machine};
use super::rows::{Agreement, Terms};
use super::session::Session;
use super::variables::Variables;
use super::walk::{State, Walk};
use crate::bytecode::{Function, Local};
use crate::ir::{BlockId, Resume, ResumeId, Site};

/// A peeled or unrolled loop stands for several of the reference's arrivals at one pc. This many are tried.
const MAX_ARRIVALS: usize = 8;

/// The state that the reference must be shown to pass through.
struct Target<'a> {
    /// Each frame's resume point and slots, outermost first.
    rows: Vec<(&'a Resume, Terms)>,
    destination: Destination,
    purpose: Purpose,
}

/// Why the reference's next arrival at a destination is no match.
enum Miss {
    /// It ends first, or meets an operation that it cannot be shown to pass.
    NeverArrives(Box<Failure>),
    /// It gets there with other slots, or another heap.
    Differs(Box<Failure>),
}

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
    fn rows(&mut self, resume: ResumeId, variables: &Variables) -> Checked<Vec<(&'a Resume, Terms)>> {
        let frames: SmallVec<[&Resume; 4]> = self.graph.resume_chain(resume).collect();
        let mut rows = Vec::new();
        for (depth, frame) in frames.into_iter().rev().enumerate() {
            rows.push((frame, self.terms_of(&frame.slots, depth, variables)?));
        }
        Ok(rows)
    }

    /// The reference as a merge's resume point describes it. Every edge into the merge has proved that.
    pub fn reference_at(&mut self, resume: ResumeId, variables: &Variables, heap: Heap) -> Checked<Machine> {
        let (mut frames, rows) = (Vec::new(), self.rows(resume, variables)?);
        let resumes: SmallVec<[&Resume; 4]> = rows.iter().map(|(frame, _)| *frame).collect();
        for (depth, (frame, row)) in rows.into_iter().enumerate() {
            let specification = self.session.specifications.of(self.graph.function_of(frame.site.frame));
            frames.push(Activation {
                function: self.graph.frames[frame.site.frame].function,
                specification,
                pc: frame.site.pc,
                slots: self.reference_row(row, depth),
            });
        }
        let mut reference = Machine::new(frames, heap);
        if self.has_descriptors {
            self.make_virtuals(&mut reference, &resumes)?;
        }
        Ok(reference)
    }

    /// Proves that the reference passes through the resume point's state.
    pub fn match_resume(&mut self, state: &mut State, resume: ResumeId, purpose: Purpose) -> Checked {
        let rows = self.rows(resume, &state.variables)?;
        let target = Target { rows, destination: self.destination(self.graph[resume].site), purpose };
        self.with_checkpoint(state, |walk, state| walk.match_target(state, &target))
    }

    /// The reference may be at the resume point's pc three times: now, when it next gets there, and, for
    /// a bailout, between the last cut point and now. A match with any one is enough. Each attempt
    /// proves what it needs by itself, so their order only decides how soon a proof is found, and which
    /// failure is reported.
    fn match_target(&mut self, state: &mut State, target: &Target) -> Checked {
        let purpose = target.purpose;
        let may_match_now = state.reference.is_at(&target.destination) && !self.must_move(state, purpose);
        if may_match_now && self.matches_now_quickly(state, target) {
            return Ok(());
        }
        match self.match_next_arrival(state, target) {
            Ok(()) => Ok(()),
            Err(Miss::Differs(next)) if may_match_now => {
                self.match_now(state, target).map_err(|now| self.session.neither(now, &next))
            }
            Err(Miss::NeverArrives(_)) if may_match_now => self.match_now(state, target),
            Err(Miss::NeverArrives(lost)) if purpose == Purpose::Bailout => {
                self.match_earlier(state, target, lost)
            }
            Err(Miss::Differs(failure) | Miss::NeverArrives(failure)) => Err(failure),
        }
    }

    /// Each trip round a cycle must stand for at least one step of the reference. Otherwise a graph that
    /// spins would match a reference that stands still.
    fn must_move(&self, state: &State, purpose: Purpose) -> bool {
        matches!(purpose, Purpose::Edge(from, to) if self.cfg.is_retreating(from, to))
            && !state.reference.has_moved
    }

    /// Attempt 1: the reference as it is. It must be at the destination.
    fn match_now(&mut self, state: &mut State, target: &Target) -> Checked {
        self.session.trace.clear();
        self.compare(&mut state.reference, target, &state.heap)
    }

    /// The same, with little effort: the match may well be a trip round a loop away.
    fn matches_now_quickly(&mut self, state: &mut State, target: &Target) -> bool {
        let effort = std::mem::replace(&mut self.session.effort, Effort::Quick);
        let matched = self.compare(&mut state.reference, target, &state.heap);
        self.session.effort = effort;
        matched.is_ok()
    }

    /// Attempt 2: the reference after at least one step, when it is next at the destination, or at one of
    /// the few times after that. On success it stays there.
    fn match_next_arrival(&mut self, state: &mut State, target: &Target) -> Result<(), Miss> {
        let run = self.session.run_to(state.reference.clone(), &state.heap, &target.destination, false);
        // With no arrival and no failure, the facts have shown that no run takes this path.
        let Some(mut arrived) = run.map_err(Miss::NeverArrives)? else { return Ok(()) };
        let Err(failure) = self.compare(&mut arrived, target, &state.heap) else {
            state.reference = arrived;
            return Ok(());
        };
        let trace = std::mem::take(&mut self.session.trace);
        for _ in 1..MAX_ARRIVALS {
            match self.session.run_to(arrived, &state.heap, &target.destination, false) {
                Ok(Some(later)) => arrived = later,
                Ok(None) => return Ok(()),
                Err(_) => break,
            }
            if self.compare(&mut arrived, target, &state.heap).is_ok() {
                state.reference = arrived;
                return Ok(());
            }
        }
        self.session.trace = trace;
        Err(Miss::Differs(failure))
    }

    /// Attempt 3: a state that the reference has passed since the last cut point. A bailout may go back
    /// to one, if the heap is as it was then. `lost` is why the reference cannot get there from here.
    fn match_earlier(&mut self, state: &State, target: &Target, lost: Box<Failure>) -> Checked {
        let trace = self.session.trace.clone();
        let anchor = Machine::clone(&state.anchor);
        if let Ok(Some(mut earlier)) = self.session.run_to(anchor, &state.heap, &target.destination, true) {
            return self.compare(&mut earlier, target, &state.heap);
        }
        self.session.trace = trace;
        if state.is_anchored_at_merge && Session::is_behind(&state.anchor, &target.destination) {
            return Err(self.session.failure(None, "the resume point is from before the last merge".into()));
        }
        Err(lost)
    }

    /// On success the reference takes the optimized graph's terms, so that later ones stay identical.
    fn compare(&mut self, reference: &mut Machine, target: &Target, heap: &Heap) -> Checked {
        if !self.has_descriptors && reference.virtuals.is_empty() {
            return self.compare_rows(reference, target, heap);
        }
        let mut trial = reference.clone();
        self.session.look_ahead(heap);
        let rows = self.match_virtuals(&mut trial, &target.rows)?;
        let rows = target.rows.iter().map(|(resume, _)| *resume).zip(rows).collect();
        self.compare_rows(
            &mut trial,
            &Target { rows, destination: target.destination.clone(), ..*target },
            heap,
        )?;
        *reference = trial;
        Ok(())
    }

    fn compare_rows(&mut self, reference: &mut Machine, target: &Target, heap: &Heap) -> Checked {
        let (s, Target { rows, purpose, .. }) = (&mut self.session, target);
        let mut compared: SmallVec<[_; 2]> = SmallVec::new();
        for (depth, (frame, (resume, row))) in reference.frames.iter().zip(rows).enumerate() {
            let function = &frame.specification.function;
            let name = |slot: usize| match rows.len() {
                1 => format!("{purpose}, {}", slot_name(function, slot)),
                _ => format!("{purpose}, {} of `{}`", slot_name(function, slot), function.name),
            };
            let live = if depth + 1 < rows.len() {
                frame.specification.live_across(frame.pc)
            } else {
                frame.specification.live_at(frame.pc).clone()
            };
            let now = Agreement { ours: row.clone(), theirs: frame.slots.clone(), live };
            let (slots, mut is_by_contradiction) =
                (now.slots_to_check(&self.rows.at(depth).agreement), false);
            for &slot in &slots {
                match (row[slot], frame.slots[slot]) {
                    (Some(ours), theirs) if ours != theirs => s.require_same(ours, theirs, || name(slot))?,
                    (None, _) if now.live.contains(slot) => {
                        s.unreachable(|| {
                            format!("{} is optimized out, and the reference still reads it", name(slot))
                        })?;
                        is_by_contradiction = true;
                    }
                    _ => {}
                }
            }
            compared.push((now, slots, is_by_contradiction));
            for &(slot, kinds) in &resume.known {
                if let Some(value) = row[slot as usize] {
                    s.require_kind(value, kinds, || {
                        format!("against a post-condition {}", name(slot as usize))
                    })?;
                }
            }
        }
        s.require_same_heap(heap, &reference.heap)?;
        for (depth, (mut now, slots, is_by_contradiction)) in compared.into_iter().enumerate() {
            for slot in slots {
                if let Some(ours) = now.ours[slot] {
                    now.theirs.set(slot, ours);
                }
            }
            reference.frames[depth].slots = now.theirs.clone();
            if !is_by_contradiction {
                self.rows.at(depth).agreement = now;
            }
        }
        reference.heap = heap.clone();
        Ok(())
    }

    /// The optimized graph returns this value, or throws it.
    pub fn match_end(&mut self, state: &State, ours: Result<Term, Term>) -> Checked {
        let s = &mut self.session;
        let Some(mut reference) = s.run_to(state.reference.clone(), &state.heap, &Destination::End, true)?
        else {
            return Ok(());
        };
        if let Some(Ok(value) | Err(value)) = reference.finished {
            s.escape_all(&mut reference, &[value])?;
        }
        match (ours, reference.finished) {
            (Ok(ours), Some(Ok(theirs))) => s.require_same(ours, theirs, || "the value returned".into())?,
            (Err(ours), Some(Err(theirs))) => s.require_same(ours, theirs, || "the value thrown".into())?,
            _ => s.unreachable(|| "one graph returns where the other throws".into())?,
        }
        s.require_same_heap(&state.heap, &reference.heap)
    }
}
