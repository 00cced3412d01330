//! The routine that all of a function's exits jump to. It saves every register and calls `Leave`, which takes
//! far more steps than most spans have. So it is proved once, from any state, and a path that comes to it takes
//! it as one step.

use iced_x86::{Code, Instruction, Register};

use super::path::{Call, Ending, Path};
use super::processor::{Exploration, explore};
use super::span::{Caller, RAX, RCX, RDI, RDX, RSI, RSP, Span, State};
use super::subject::Subject;
use super::terms::{Term, Terms};
use crate::ir::machine_code::{Helper, Storage, Symbol};

/// The general registers and then the XMM registers are saved just below the frame.
pub const SAVED_BYTES: i32 = 32 * 8;
const MAX_STEPS: usize = 100;

/// Where the runtime looks for the storage, as an offset from the bottom of the frame.
pub fn saved_offset(storage: Storage) -> i32 {
    match storage {
        Storage::General(number) => -SAVED_BYTES + 8 * i32::from(number),
        Storage::Float(number) => -SAVED_BYTES / 2 + 8 * i32::from(number),
        Storage::Frame(offset) => offset,
    }
}

/// What the routine saves for a register. `before` gives what each held as it started.
fn saved_word(span: &Span, register: Storage, before: impl Fn(Storage) -> Term) -> Term {
    if register == RSP { span.terms.offset(span.frame, -SAVED_BYTES) } else { before(register) }
}

fn registers() -> impl Iterator<Item = Storage> {
    (0..16).flat_map(|number| [Storage::General(number), Storage::Float(number)])
}

/// The call of `Leave`, as the runtime sees it.
pub struct Departure<'a> {
    span: &'a Span<'a>,
    call: &'a Call,
}

impl<'a> Departure<'a> {
    pub fn new(span: &'a Span<'a>, call: &'a Call) -> Departure<'a> {
        Departure { span, call }
    }

    pub fn exit_number(&self) -> Term {
        let register = if self.call.is_by_exit_routine { RCX } else { RSI };
        self.span.terms.low32(self.call.before.get(self.span, register))
    }

    /// What is at this offset from the bottom of the frame.
    pub fn slot(&self, offset: i32) -> Term {
        let before = |storage| self.call.before.get(self.span, storage);
        let is_saved = self.call.is_by_exit_routine && offset < 0;
        match is_saved.then(|| registers().find(|&register| saved_offset(register) == offset)).flatten() {
            Some(register) => saved_word(self.span, register, before),
            None => before(Storage::Frame(offset)),
        }
    }
}

/// If the path has come to such a routine, makes its call. The path then returns.
pub fn take(span: &Span, path: &mut Path, instruction: &Instruction) -> bool {
    let looks_like_one = instruction.code() == Code::Sub_rm64_imm32
        && instruction.op0_register() == Register::RSP
        && instruction.immediate32to64() == i64::from(SAVED_BYTES);
    // A certificate has every step of the simplifier, on the terms of the span itself.
    if !looks_like_one || span.current.is_none() || span.terms.denied_steps.is_some() {
        return false;
    }
    let (subject, start) = (span.subject, instruction.ip() as usize);
    let has_fixed_registers =
        span.fixed_registers().iter().all(|&(register, word)| path.changes.get(span, register) == word);
    let Some(target) = span.address(&Symbol::Helper(Helper::Leave)) else { return false };
    if path.stack_pointer(span) != 0
        || !has_fixed_registers
        || !*subject.exit_routines.borrow_mut().entry(start).or_insert_with(|| is_right(subject, start))
    {
        return false;
    }
    let (before, result) = (path.changes.clone(), span.terms.fresh());
    path.changes.set(RAX, result);
    path.calls.push(Call {
        target,
        helper: Some(Helper::Leave),
        before,
        result,
        float_result: result,
        arguments_object: None,
        is_by_exit_routine: true,
    });
    true
}

/// Whether the code at `start` saves the registers, calls `Leave` for the exit in `ecx`, returns what that
/// gives, and does nothing else.
fn is_right(subject: &Subject, start: usize) -> bool {
    let (t, state) = (&Terms::new(false), State::default());
    let span = &Span::new(subject, t, &state, Caller::Body, None);
    let paths = explore(span, &Exploration { start, stops: &[], must_move: false, max_steps: MAX_STEPS });
    let [(path, Ending::Returns)] = &paths[..] else { return false };
    let [call @ Call { helper: Some(Helper::Leave), before, .. }] = &path.calls[..] else { return false };

    let does_nothing_else = path.demands.is_empty()
        && path.reads.is_empty()
        && path.writes.is_empty()
        && path.entry_slots_read == 0
        && [before, &path.changes].iter().all(|changes| changes.slots.range(0..).next().is_none())
        && span.fixed_registers().iter().all(|&(register, word)| path.changes.get(span, register) == word);
    let passes_arguments = Some(before.get(span, RDI)) == span.address(&Symbol::Unit)
        && t.low32(before.get(span, RSI)) == t.low32(span.initial(RCX))
        && before.get(span, RDX) == t.offset(span.frame, -SAVED_BYTES);
    let saves = |register: Storage| {
        let wanted = saved_word(span, register, |storage| span.initial(storage));
        before.written(Storage::Frame(saved_offset(register))) == Some(wanted)
    };
    does_nothing_else
        && passes_arguments
        && registers().all(saves)
        && path.changes.get(span, RAX) == call.result
}
