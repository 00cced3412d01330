//! One way through a span: what it does to the registers and the stack, and what it asks of the rest.
//!
//! The stack is the function's own, so each access to it is resolved here. Every other read, write and call is
//! only listed, for the span's obligations to account for.

use std::collections::BTreeMap;

use super::flags::Flags;
use super::span::{RAX, RSI, RSP, Span};
use super::terms::{Term, Variable};
use crate::ir::machine_code::{Helper, Storage, Symbol};
use crate::runtime::layout;

/// How far below the frame a span may take the stack pointer, besides room for the entry slots.
const SPARE_STACK_BYTES: i32 = 1024;
/// The general registers that a function of Rust's may change. It may change every XMM register.
const CHANGED_BY_RUST: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
const ALSO_CHANGED_BY_NATIVE_CODE: [u8; 3] = [3, 5, 12];

/// The registers and slots that have been written.
#[derive(Clone, Default)]
pub struct Changes {
    general: [Option<Term>; 16],
    float: [Option<Term>; 16],
    pub slots: BTreeMap<i32, Term>,
}

impl Changes {
    pub fn written(&self, storage: Storage) -> Option<Term> {
        match storage {
            Storage::General(number) => self.general[usize::from(number)],
            Storage::Float(number) => self.float[usize::from(number)],
            Storage::Frame(offset) => self.slots.get(&offset).copied(),
        }
    }

    pub fn get(&self, span: &Span, storage: Storage) -> Term {
        self.written(storage).unwrap_or_else(|| match storage {
            // A signal may write there at any time.
            Storage::Frame(offset) if offset < span.stack_start() => span.terms.fresh(),
            _ => span.initial(storage),
        })
    }

    pub fn set(&mut self, storage: Storage, word: Term) {
        match storage {
            Storage::General(number) => self.general[usize::from(number)] = Some(word),
            Storage::Float(number) => self.float[usize::from(number)] = Some(word),
            Storage::Frame(offset) => _ = self.slots.insert(offset, word),
        }
    }

    pub fn storages(&self) -> impl Iterator<Item = Storage> + '_ {
        let registers = (0..16).flat_map(|number| [Storage::General(number), Storage::Float(number)]);
        let slots = self.slots.keys().map(|&offset| Storage::Frame(offset));
        registers.filter(|&register| self.written(register).is_some()).chain(slots)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    /// How many calls come before it.
    pub calls: usize,
    pub address: Term,
    pub bytes: u8,
}

#[derive(Clone)]
pub struct Call {
    pub target: Term,
    /// `None` for native code.
    pub helper: Option<Helper>,
    pub before: Changes,
    pub result: Term,
    pub float_result: Term,
    /// For a call of the function's own body, what that leaves in the slot of its arguments object.
    pub arguments_object: Option<Term>,
    /// Whether it stands for a whole [`exit_routine`](super::exit_routine), at whose start `before` then is.
    pub is_by_exit_routine: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It has come to this offset, where the span ends.
    At(usize),
    Returns,
    /// It does what no code may.
    Violates(&'static str),
    /// It does what the validator has no meaning for.
    Unmodelled(&'static str),
}

#[derive(Clone, Default)]
pub struct Path {
    /// The offset of each instruction that it has run.
    pub steps: Vec<usize>,
    /// What is true if it is taken.
    pub conditions: Vec<Term>,
    /// What must be true for it not to trap.
    pub demands: Vec<Term>,
    pub changes: Changes,
    pub flags: Flags,
    pub reads: Vec<Access>,
    /// For each place, the last write between two calls.
    pub writes: indexmap::IndexMap<Access, Term, rustc_hash::FxBuildHasher>,
    pub calls: Vec<Call>,
    /// How many of the slots above the return address it reaches.
    pub entry_slots_read: u32,
}

impl Path {
    pub fn stack_pointer(&self, span: &Span) -> i32 {
        span.frame_offset(self.changes.get(span, RSP)).expect("nothing else is put there")
    }

    pub fn set_register(&mut self, span: &Span, register: Storage, word: Term) -> Result<(), Ending> {
        if register == RSP {
            let offset = span.frame_offset(word).ok_or(Ending::Violates("it loses the stack pointer"))?;
            let (subject, records) = (span.subject, &span.subject.code.records);
            let slots =
                records.entry_slots + subject.graph.function_of(crate::ir::Graph::root()).entry_locals();
            if offset % 8 != 0
                || offset > records.frame_bytes
                || offset < -SPARE_STACK_BYTES - 8 * slots as i32
            {
                return Err(Ending::Violates("it takes the stack pointer out of its frame"));
            }
            if self.has_left_frame(span, offset) {
                return Err(Ending::Unmodelled("it gives up its frame, and goes on"));
            }
            self.changes.slots = self.changes.slots.split_off(&offset);
        }
        self.changes.set(register, word);
        Ok(())
    }

    /// Once the stack pointer has been above a slot, that slot is lost. So it may only go up to return.
    fn has_left_frame(&self, span: &Span, new: i32) -> bool {
        let old = self.stack_pointer(span);
        old > span.stack_start() && new < old
    }

    fn is_counter(span: &Span, address: Term, bytes: u8) -> bool {
        let Some(start) = span.terms.constant(address) else { return false };
        let counters = &span.subject.code.addresses.counters;
        counters.iter().any(|range| range.contains(&start) && u64::from(bytes) <= range.end - start)
    }

    pub fn read(&mut self, span: &Span, address: Term, bytes: u8) -> Result<Term, Ending> {
        let t = span.terms;
        if let Some(offset) = span.frame_offset(address) {
            if offset < self.stack_pointer(span) {
                return Err(Ending::Violates("it reads below the stack pointer"));
            } else if offset % 8 != 0 {
                return Err(Ending::Unmodelled("it reads from the middle of a slot"));
            }
            let above_frame = (offset - span.subject.code.records.frame_bytes).max(0) as u32;
            self.entry_slots_read = self.entry_slots_read.max(above_frame / 8);
            return Ok(t.low(self.changes.get(span, Storage::Frame(offset)), bytes));
        }
        if Path::is_counter(span, address, bytes) {
            return Ok(t.low(t.fresh(), bytes));
        }
        let access = Access { calls: self.calls.len(), address, bytes };
        if let Some(&written) = self.writes.get(&access) {
            return Ok(written);
        }
        let overlaps = |other: &u8| self.writes.contains_key(&Access { bytes: *other, ..access });
        if !self.writes.is_empty() && [1, 2, 4, 8].iter().any(overlaps) {
            return Err(Ending::Unmodelled("it reads what it wrote with another width"));
        }
        let attention = || span.address(&Symbol::Realm).map(|realm| t.offset(realm, layout::REALM_ATTENTION));
        if self.reads.contains(&access) && attention() == Some(address) {
            return Err(Ending::Unmodelled("it reads twice a flag that another thread may set"));
        }
        self.reads.push(access);
        Ok(t.load(access.calls, address, bytes))
    }

    pub fn write(&mut self, span: &Span, address: Term, bytes: u8, word: Term) -> Result<(), Ending> {
        if let Some(offset) = span.frame_offset(address) {
            if offset < self.stack_pointer(span) || offset >= span.subject.code.records.frame_bytes {
                return Err(Ending::Violates("it writes to the stack outside its frame"));
            } else if offset % 8 != 0 || bytes != 8 {
                return Err(Ending::Unmodelled("it writes to part of a slot"));
            }
            self.changes.set(Storage::Frame(offset), word);
        } else if !Path::is_counter(span, address, bytes) {
            self.writes
                .insert(Access { calls: self.calls.len(), address, bytes }, span.terms.low(word, bytes));
        }
        Ok(())
    }

    /// A call of a helper or of native code. It changes what any such function may.
    pub fn call(&mut self, span: &Span, target: Term) -> Result<(), Ending> {
        let (t, bottom) = (span.terms, self.stack_pointer(span));
        if bottom % 16 != 0 || bottom > span.stack_start() {
            return Err(Ending::Violates("it makes a call with the stack out of line"));
        }
        let helper = t.constant(target).and_then(|address| span.subject.helper_at(address));
        let before = self.changes.clone();
        let others: &[u8] = if helper.is_some() { &[] } else { &ALSO_CHANGED_BY_NATIVE_CODE };
        for &number in CHANGED_BY_RUST.iter().chain(others) {
            self.changes.set(Storage::General(number), t.fresh());
        }
        for number in 0..16 {
            self.changes.set(Storage::Float(number), t.fresh());
        }
        self.flags = Flags::Any;
        let (result, float_result) = (self.changes.get(span, RAX), self.changes.get(span, Storage::Float(0)));

        let pointed_at = span.frame_offset(before.get(span, RSI));
        let is_body = t.split(target).0 == Some(t.variable(Variable::Code));
        let mut arguments_object = None;
        match (helper, pointed_at, span.subject.arguments_slot()) {
            (Some(Helper::MakeArguments), Some(offset), _) => {
                self.changes.set(Storage::Frame(offset), result)
            }
            // The body may make its arguments object.
            (None, _, Some(slot)) if is_body => self
                .changes
                .set(Storage::Frame(bottom + 8 * slot as i32), *arguments_object.insert(t.fresh())),
            (Some(Helper::Call | Helper::Construct), ..) => {
                for slot in 0..span.reordered_slots() {
                    self.changes.set(Storage::Frame(8 * slot as i32), t.fresh());
                }
            }
            _ => {}
        }
        let is_by_exit_routine = false;
        self.calls.push(Call {
            target,
            helper,
            before,
            result,
            float_result,
            arguments_object,
            is_by_exit_routine,
        });
        Ok(())
    }
}
