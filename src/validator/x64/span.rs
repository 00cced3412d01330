//! What is known as one span starts, as terms.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::subject::Subject;
use super::terms::{Term, Terms, Variable};
use crate::bytecode::Operation;
use crate::ir::machine_code::{Content, Storage, Symbol};
use crate::ir::{Constant, Data, Repr, ValueId};
use crate::persistent::Row;
use crate::runtime::{Kinds, layout};

pub const RAX: Storage = Storage::General(0);
pub const RCX: Storage = Storage::General(1);
pub const RDX: Storage = Storage::General(2);
pub const RSP: Storage = Storage::General(4);
pub const RBP: Storage = Storage::General(5);
pub const RSI: Storage = Storage::General(6);
pub const RDI: Storage = Storage::General(7);

/// What holds between two instructions of the graph.
#[derive(Clone, Default)]
pub struct State {
    contents: Row<Content>,
    /// Whether it has been seen, since the last generic operation, that no script can read a stored NaN's bits.
    pub floats_are_private: bool,
    /// New objects, and how many slots each has in its own block.
    pub inline_slots: SmallVec<[(ValueId, u32); 2]>,
}

fn index(storage: Storage) -> usize {
    match storage {
        Storage::General(number) => number.into(),
        Storage::Float(number) => 16 + usize::from(number),
        Storage::Frame(offset) => 32 + offset as usize / 8,
    }
}

impl State {
    /// The storage is free: see [`Subject::is_free`].
    pub fn get(&self, storage: Storage) -> Content {
        self.contents.get(index(storage)).unwrap_or(Content::Nothing)
    }

    pub fn set(&mut self, storage: Storage, content: Content) {
        if self.get(storage) != content {
            self.contents.put(index(storage), content, Content::Nothing);
        }
    }

    pub fn implies(&self, other: &State) -> bool {
        let is_blank =
            |index: usize| other.contents.get(index).is_none_or(|content| content == Content::Nothing);
        self.contents.differences(&other.contents).into_iter().all(is_blank)
            && self.floats_are_private >= other.floats_are_private
    }

    /// Keeps what is true of both.
    pub fn meet(&mut self, other: &State) {
        for index in self.contents.differences(&other.contents) {
            if index < self.contents.len() {
                self.contents.set(index, Content::Nothing);
            }
        }
        self.floats_are_private &= other.floats_are_private;
    }
}

/// Who has run last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// The function's own code, with its frame in place.
    Body,
    /// Native code, whose call has just pushed the return address.
    Native,
    /// The same for Rust, which has not set the fixed registers.
    Rust,
}

pub struct Span<'a> {
    pub subject: &'a Subject<'a>,
    pub terms: &'a Terms,
    pub state: &'a State,
    pub caller: Caller,
    /// The instruction that it is for. An entry has none.
    pub current: Option<ValueId>,
    /// The bottom of the frame, which is a multiple of 16.
    pub frame: Term,
    /// The terms that have been given out for contents.
    named: RefCell<FxHashMap<Term, Content>>,
}

impl<'a> Span<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        terms: &'a Terms,
        state: &'a State,
        caller: Caller,
        current: Option<ValueId>,
    ) -> Span<'a> {
        terms.clear();
        let frame = terms.bit_and(terms.variable(Variable::Frame), !15);
        Span { subject, terms, state, caller, current, frame, named: RefCell::default() }
    }

    /// The stack pointer's first offset from the bottom of the frame.
    pub fn stack_start(&self) -> i32 {
        if self.caller == Caller::Body { 0 } else { self.subject.code.records.frame_bytes }
    }

    /// How many slots the runtime may move about, when it makes a call that was laid out for native code.
    pub fn reordered_slots(&self) -> usize {
        let Some(inst) = self.current.map(|id| &self.subject.graph[id]) else { return 0 };
        inst.args.len() + usize::from(matches!(inst.data, Data::Operation(Operation::Call(_))))
    }

    pub fn frame_offset(&self, address: Term) -> Option<i32> {
        let (base, offset) = self.terms.split(address);
        i32::try_from(offset as i64)
            .ok()
            .filter(|offset| base == Some(self.frame) && offset.unsigned_abs() < 1 << 30)
    }

    /// What all native code keeps in the last three registers.
    pub fn fixed_registers(&self) -> [(Storage, Term); 3] {
        let realm = self.address(&Symbol::Realm).unwrap_or_else(|| self.terms.variable(Variable::Code));
        [
            (Storage::General(13), realm),
            (Storage::General(14), self.terms.word(layout::NUMBER_TAG)),
            (Storage::General(15), self.terms.word(layout::NOT_POINTER_MASK)),
        ]
    }

    pub fn address(&self, symbol: &Symbol) -> Option<Term> {
        self.subject.code.addresses.symbols.get(symbol).map(|&address| self.terms.word(address))
    }

    pub fn initial(&self, storage: Storage) -> Term {
        match storage {
            RSP => self.terms.offset(self.frame, self.stack_start()),
            Storage::General(number @ 13..) if self.caller != Caller::Rust => {
                self.fixed_registers()[usize::from(number) - 13].1
            }
            _ if self.subject.is_free(storage) && self.state.get(storage) != Content::Nothing => {
                self.term_of(self.state.get(storage))
            }
            _ => self.terms.variable(Variable::Initial(storage)),
        }
    }

    pub fn entry_slot(&self, slot: u32) -> Term {
        self.initial(Storage::Frame(self.subject.code.records.entry_offset(slot)))
    }

    pub fn term_of(&self, content: Content) -> Term {
        let (t, subject) = (self.terms, self.subject);
        let term = match content {
            Content::Nothing => return t.fresh(),
            Content::Bits(bits) => return t.word(bits),
            Content::Value(id) if subject.home(id) != id || subject.graph.as_constant(id).is_some() => {
                return self.word(id, subject.graph.repr(id));
            }
            Content::Value(id) => match (subject.entry_slot(id), subject.graph.repr(id)) {
                (Some(slot), _) if !subject.is_deferred(id) => self.entry_slot(slot),
                (_, Repr::Int32) => t.low32(t.variable(Variable::Content(content))),
                (_, Repr::Bool) => t.bit_and(t.variable(Variable::Content(content)), 1),
                _ => t.variable(Variable::Content(content)),
            },
            Content::Elements(_) => t.variable(Variable::Content(content)),
            Content::Quotient(division) => {
                let operand =
                    |index: usize| t.extend32(self.word(subject.graph[division].args[index], Repr::Int32));
                t.low32(t.div(operand(0), operand(1)))
            }
        };
        self.named.borrow_mut().entry(term).or_insert(content);
        term
    }

    pub fn content_of(&self, term: Term) -> Content {
        let named = || self.named.borrow().get(&term).copied();
        self.terms.constant(term).map(Content::Bits).or_else(named).unwrap_or(Content::Nothing)
    }

    /// The bits that hold the value. Only a constant can be had in a representation that is not its own.
    pub fn word(&self, id: ValueId, repr: Repr) -> Term {
        let home = self.subject.home(id);
        let Some(constant) = self.subject.graph.as_constant(home) else {
            return self.term_of(Content::Value(home));
        };
        // One that does not fit has come through a guard that it cannot pass.
        let number = constant.as_number().unwrap_or(f64::NAN);
        let bits = match (repr, constant) {
            (Repr::Int32, _) => (number as i32 as u32).into(),
            (Repr::Float64, _) => number.to_bits(),
            (Repr::Float32, _) => (number as f32).to_bits().into(),
            (Repr::Bool, _) => (*constant == Constant::Singleton(Kinds::TRUE)).into(),
            (Repr::Boxed, Constant::String(units)) => return self.thing(&Symbol::String(units.clone())),
            (Repr::Boxed, Constant::Object(object)) => return self.thing(&Symbol::Object(*object)),
            (Repr::Boxed, _) => constant.to_value(&self.subject.graph.linkage).bits(),
        };
        self.terms.word(bits)
    }

    /// No code can be shown to have an address that is not given.
    pub fn thing(&self, symbol: &Symbol) -> Term {
        self.address(symbol).unwrap_or_else(|| self.terms.fresh())
    }
}
