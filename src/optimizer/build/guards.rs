//! Resume points, guards, and the guesses that they stand for.
//!
//! A failed guard is recorded by its site and its reason. Every reason comes from [`Builder::guess`],
//! which refuses one that has failed, so each site can fail only a few times before it turns generic.

use super::{Activation, Builder};
use crate::bytecode::{Op, Operation};
use crate::ir::{BailoutKind, Data, Graph, Inst, Opcode, Resume, ResumeId, ValueId};
use crate::optimizer::tracker::Tracker;
use crate::runtime::Kinds;

/// The narrowest set around `kinds` that one cheap test recognizes.
pub(super) fn family(kinds: Kinds) -> Option<Kinds> {
    let families = [Kinds::INT32, Kinds::NUMBER, Kinds::BOOLEAN, Kinds::OBJECT, Kinds::STRING];
    families.into_iter().find(|family| !kinds.is_empty() && kinds.within(*family))
}

impl Builder<'_> {
    /// The reason to give a guard here, unless that guess has failed before.
    pub(super) fn guess(&self, kind: BailoutKind) -> Option<BailoutKind> {
        (!(self.request.failures)(&self.frame.code, self.frame.pc, kind)).then_some(kind)
    }

    /// The reason for a guard on a type. It gets a second try, since the profile learns from a failure.
    fn guess_type(&self) -> Option<BailoutKind> {
        self.guess(BailoutKind::Type).or_else(|| self.guess(BailoutKind::Revised))
    }

    /// The same for a guard on a shape.
    pub(super) fn guess_shape(&self) -> Option<BailoutKind> {
        self.guess(BailoutKind::Shape).or_else(|| self.guess(BailoutKind::RevisedShape))
    }

    /// Emits an instruction that may bail out to just before the current one.
    pub(super) fn guard(
        &mut self,
        opcode: Opcode,
        data: Data,
        operands: &[ValueId],
        reason: BailoutKind,
    ) -> ValueId {
        let inst = Inst::new(opcode, data, operands, self.frame.site()).with_exit(self.exit(), reason);
        self.append(inst)
    }

    pub(super) fn guard_kinds(&mut self, value: ValueId, kinds: Kinds, reason: BailoutKind) -> ValueId {
        if self.kinds_of(value).within(kinds) {
            value
        } else if kinds == Kinds::INT32 && self.kinds_of(value).within(Kinds::NUMBER) {
            self.guard(Opcode::GuardInt32, Data::None, &[value], reason)
        } else {
            self.guard(Opcode::GuardType, Data::Kinds(kinds), &[value], reason)
        }
    }

    /// A test, and no type guard, since no use would tell `relax-guards` that it is needed.
    pub(super) fn guard_primitive(&mut self, value: ValueId, reason: BailoutKind) {
        let is_object = self.emit_with(Opcode::HasType, Data::Kinds(Kinds::OBJECT), &[value]);
        self.guard(Opcode::GuardFalse, Data::None, &[is_object], reason);
    }

    /// Narrows a value, below a branch that has proved it to be of these kinds.
    pub(super) fn pin(&mut self, value: ValueId, kinds: Kinds) -> ValueId {
        self.emit_with(Opcode::Pin, Data::Kinds(kinds), &[value])
    }

    /// Leaves a pin with no uses, which tells `relax-guards`
    /// that the code is right only while the value is of these kinds. An unboxed operand needs none.
    pub(super) fn note_type_use(&mut self, value: ValueId, kinds: Kinds) -> ValueId {
        if matches!(
            self.graph[value].opcode,
            Opcode::GuardType | Opcode::GetLocal | Opcode::Pin | Opcode::Generic
        ) {
            self.pin(value, kinds);
        }
        value
    }

    /// The kinds that the interpreter has seen in an operand. At a call it records the arguments.
    pub(super) fn seen_operand(&self, index: usize) -> Kinds {
        let skipped = if matches!(self.frame.op(), Op::Do(Operation::Call(_))) { 2 } else { 0 };
        index.checked_sub(skipped).map_or(Kinds::NONE, |index| self.seen().operand(index))
    }

    /// The kinds that an operand will probably have.
    pub(super) fn expected(&self, index: usize) -> Kinds {
        let known = self.known(index);
        let seen = self.seen_operand(index) & known;
        let seen = if seen.is_empty() { known } else { seen };
        // The site's profile mixes all its callers. Where the value comes from may tell more.
        let sharper = seen & self.fact(self.operand_slot(index)).predicted;
        let is_trusted =
            family(seen).is_none() && !sharper.is_empty() && self.guess(BailoutKind::Type).is_some();
        if is_trusted { sharper } else { seen }
    }

    /// The operand, proved to be of the `allowed` kinds, if it is expected to be. The first guess is
    /// as narrow as the profile, for the sake of later uses.
    pub(super) fn guard_operand(&mut self, index: usize, allowed: Kinds) -> Option<ValueId> {
        let (value, expected) = (self.operand(index), self.expected(index));
        if self.kinds_of(value).within(allowed) {
            return Some(value);
        }
        let reason = self.guess_type().filter(|_| expected.within(allowed))?;
        let exact = family(expected).filter(|kinds| reason == BailoutKind::Type && kinds.within(allowed));
        Some(self.guard_kinds(value, exact.unwrap_or(allowed), reason))
    }

    /// [`guard_operand`](Self::guard_operand) for a use that takes it boxed, and so does not show
    /// `relax-guards` that it needs the guard.
    pub(super) fn guard_boxed_operand(&mut self, index: usize, allowed: Kinds) -> Option<ValueId> {
        self.guard_operand(index, allowed).map(|value| self.note_type_use(value, allowed))
    }

    /// Guards an operand that has no profile to the `allowed` kinds, unless it cannot be of them.
    pub(super) fn guard_unprofiled_operand(&mut self, index: usize, allowed: Kinds) -> Option<ValueId> {
        let reason = self.guess(BailoutKind::Type).filter(|_| self.known(index).overlaps(allowed))?;
        let value = self.operand(index);
        Some(self.guard_kinds(value, allowed, reason))
    }

    /// Proves that a loaded value is of the `allowed` kinds. Since there must be a test anyway, it is
    /// for the kinds that the profile saw, which saves the uses another.
    pub(super) fn check_loaded(&mut self, value: ValueId, allowed: Kinds, reason: BailoutKind) -> ValueId {
        let guarded = match family(self.seen().result()).zip(self.guess(BailoutKind::Type)) {
            Some((kinds, exact)) => self.guard_kinds(value, kinds, exact),
            None => self.guard_kinds(value, allowed, reason),
        };
        self.note_type_use(guarded, allowed)
    }

    /// The resume point before the current instruction.
    pub(super) fn exit(&mut self) -> ResumeId {
        let site = self.frame.site();
        if let Some((_, resume)) = self.path.exit.filter(|(made_at, _)| *made_at == site) {
            return resume;
        }
        let resume = self.describe_frames(Purpose::Exit);
        self.path.exit = Some((site, resume));
        resume
    }

    /// A chain of resume points, one for each frame.
    pub(super) fn describe_frames(&mut self, purpose: Purpose) -> ResumeId {
        let state = &self.path.state;
        let mut describer = Describer { graph: &mut self.graph, state, purpose };
        let ends: Vec<usize> =
            self.callers.iter().skip(1).chain([&self.frame]).map(|callee| callee.base).collect();
        let mut caller = None;
        for (frame, end) in self.callers.iter_mut().zip(ends) {
            caller = Some(describer.describe(frame, end, caller, true));
        }
        describer.describe(&mut self.frame, state.depth(), caller, false)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// For a bailout, with post-conditions.
    Exit,
    /// For the start of a block.
    Head,
}

struct Describer<'a> {
    graph: &'a mut Graph,
    state: &'a Tracker,
    purpose: Purpose,
}

impl Describer<'_> {
    fn describe(
        &mut self,
        frame: &mut Activation,
        end: usize,
        caller: Option<ResumeId>,
        is_calling: bool,
    ) -> ResumeId {
        let (mut slots, changed) = match &frame.last_resume {
            Some((last, earlier)) => (self.graph[*last].slots.clone(), self.state.differences(earlier)),
            None => Default::default(),
        };
        let added = frame.base + slots.len()..end;
        slots.resize(end - frame.base);
        for slot in changed.into_iter().filter(|slot| (frame.base..end).contains(slot)).chain(added) {
            slots.set(slot - frame.base, self.state.resume_slot(slot));
        }
        let mut resume = Resume { site: frame.site(), slots, caller, known: Vec::new() };
        if self.purpose == Purpose::Exit {
            resume.known = self.state.post_conditions(self.graph, &resume);
        }
        // A caller's frame seldom changes during its call, so its last resume point may serve again.
        let id = match frame.last_resume {
            Some((last, _)) if is_calling && self.graph[last] == resume => last,
            _ => self.graph.resumes.push(resume),
        };
        frame.last_resume = Some((id, self.state.clone()));
        id
    }
}
