//! What one path must satisfy. An instruction's meaning is run beside the path, and accounts for each of its
//! reads, writes and calls. What is left over is a fault.
//!
//! An address is matched by its form. Between two calls, a meaning never has two forms for places that overlap
//! if it writes either, since no load is folded into a store. So a write leaves every other form alone.

use rustc_hash::FxHashMap;

use super::decide::Decider;
use super::path::{Access, Call, Ending, Path};
use super::span::{Caller, RAX, RDI, RSP, Span};
use super::subject::Subject;
use super::terms::{IntoTerm, LOW32, Term, Terms};
use crate::ir::ValueId;
use crate::ir::machine_code::{Helper, Storage, Symbol};
use crate::runtime::Kinds;

/// Up to here, a constant may also be a tag, a mask or a width, which a proof does depend on.
const LARGEST_TAG: u64 = 255;

#[derive(Clone, Copy)]
pub enum About {
    Nothing,
    Storage(Storage),
    Value(ValueId),
    Helper(Helper),
}

pub struct Goal {
    pub holds: Term,
    /// What is wrong if it does not. `{}` stands for what it is about.
    pub complaint: &'static str,
    pub about: About,
    /// What was found, and what was wanted.
    pub sides: Option<(Term, Term)>,
}

pub struct Obligations<'a> {
    pub span: &'a Span<'a>,
    pub subject: &'a Subject<'a>,
    pub t: &'a Terms,
    pub decider: &'a Decider,
    pub path: &'a Path,
    pub ending: &'a Ending,
    /// The instruction that the span is for.
    pub current: Option<ValueId>,
    /// The one whose meaning is being read: that, or one that is folded into it.
    pub being_read: Option<ValueId>,

    pub goals: Vec<Goal>,
    pub assumptions: Vec<Term>,
    /// The words that are JavaScript values, and the kinds that they may have.
    pub values: Vec<(Term, Kinds)>,
    /// Constants that the proof is unlikely to depend on.
    pub parameters: Vec<u64>,
    /// Why the path cannot be called right, even if every goal holds.
    pub doubt: Option<&'static str>,
    /// Whether a goal may be false only for want of a meaning.
    pub has_given_up: bool,

    /// How many of the path's calls are accounted for.
    calls: usize,
    is_written: Vec<bool>,
    /// The writes that the meaning has, and the path has not.
    missing_writes: Vec<(Access, Term)>,
    /// When each may be made.
    allowed_reads: FxHashMap<Access, Term>,

    /// What the path shows, for the state that follows it.
    pub floats_are_private: bool,
    pub inline_slots: Option<u32>,
    /// The one flushed variable that it may change.
    pub flushed: Option<i32>,
}

impl<'a> Obligations<'a> {
    pub fn new(
        span: &'a Span<'a>,
        decider: &'a Decider,
        (path, ending): &'a (Path, Ending),
    ) -> Obligations<'a> {
        Obligations {
            span,
            subject: span.subject,
            t: span.terms,
            decider,
            path,
            ending,
            current: span.current,
            goals: Vec::new(),
            assumptions: Vec::new(),
            values: Vec::new(),
            parameters: Vec::new(),
            doubt: None,
            has_given_up: false,
            calls: 0,
            is_written: vec![false; path.writes.len()],
            missing_writes: Vec::new(),
            allowed_reads: FxHashMap::default(),
            being_read: None,
            floats_are_private: span.state.floats_are_private,
            inline_slots: None,
            flushed: None,
        }
    }

    pub fn require(&mut self, holds: Term, complaint: &'static str) {
        self.require_of(About::Nothing, holds, complaint);
    }

    pub fn require_of(&mut self, about: About, holds: Term, complaint: &'static str) {
        self.push(Goal { holds, complaint, about, sides: None });
    }

    pub fn require_equal(
        &mut self,
        about: About,
        found: Term,
        wanted: impl IntoTerm,
        complaint: &'static str,
    ) {
        let wanted = wanted.into_term(self.t);
        if found != wanted {
            self.push(Goal {
                holds: self.t.equal(found, wanted),
                complaint,
                about,
                sides: Some((found, wanted)),
            });
        }
    }

    pub fn push(&mut self, goal: Goal) {
        if self.t.constant(goal.holds) != Some(1) {
            self.goals.push(goal);
        }
    }

    /// The path must be impossible.
    pub fn forbid(&mut self, about: About, complaint: &'static str) {
        self.require_of(about, self.t.truth(false), complaint);
    }

    /// Gives a word of which nothing is known.
    pub fn give_up(&mut self, reason: &'static str) -> Term {
        (self.doubt, self.has_given_up) = (Some(reason), true);
        self.t.fresh()
    }

    pub fn assume(&mut self, truth: Term) {
        self.assumptions.push(truth);
    }

    pub fn parameter(&mut self, word: Term) -> Term {
        if let Some(bits) = self.t.constant(word).filter(|bits| *bits > LARGEST_TAG && *bits != LOW32) {
            self.parameters.push(bits);
        }
        word
    }

    pub fn address(&mut self, symbol: Symbol) -> Term {
        let address = self.span.address(&symbol);
        let address =
            address.unwrap_or_else(|| self.give_up("the address of something that it needs is not given"));
        self.parameter(address)
    }

    /// As the path ends.
    pub fn get(&self, storage: Storage) -> Term {
        self.path.changes.get(self.span, storage)
    }

    fn access(&self, address: Term, bytes: u8) -> Access {
        Access { calls: self.calls, address, bytes }
    }

    /// What memory holds. The code may read it only if the condition is true.
    pub fn read_if(&mut self, condition: Term, address: Term, bytes: u8) -> Term {
        self.allowed_reads.insert(self.access(address, bytes), condition);
        self.t.load(self.calls, address, bytes)
    }

    pub fn read(&mut self, base: Term, offset: i32, bytes: u8) -> Term {
        self.read_if(self.t.truth(true), self.t.offset(base, offset), bytes)
    }

    pub fn has_read(&self, base: Term, offset: i32, bytes: u8) -> bool {
        self.path.reads.contains(&self.access(self.t.offset(base, offset), bytes))
    }

    /// What the path writes there, if it does.
    pub fn take_write(&mut self, address: Term, bytes: u8) -> Option<Term> {
        let (index, _, &word) = self.path.writes.get_full(&self.access(address, bytes))?;
        self.is_written[index] = true;
        Some(word)
    }

    pub fn expect_write(&mut self, base: Term, offset: i32, bytes: u8, word: impl IntoTerm) {
        let (address, wanted) = (self.t.offset(base, offset), self.t.low(word, bytes));
        match self.take_write(address, bytes) {
            Some(found) => self.require_equal(About::Nothing, found, wanted, "it stores the wrong value"),
            None => self.missing_writes.push((self.access(address, bytes), wanted)),
        }
    }

    /// The path's next call, if it is of this helper, or for `None` of native code.
    pub fn take_call(&mut self, helper: impl Into<Option<Helper>>) -> Option<&'a Call> {
        let helper = helper.into();
        let call = self.path.calls.get(self.calls).filter(|call| call.helper == helper)?;
        self.calls += 1;
        Some(call)
    }

    pub fn next_call(&self) -> Option<&'a Call> {
        self.path.calls.get(self.calls)
    }

    /// The same, for a helper whose first argument is the unit. It must be given these others.
    pub fn take_rare_call(&mut self, helper: Helper, arguments: &[Term]) -> Option<Term> {
        let call = self.take_call(helper)?;
        let unit = self.address(Symbol::Unit);
        self.require_arguments(call, &[&[unit], arguments].concat());
        Some(call.result)
    }

    pub fn expect_rare_call(&mut self, helper: Helper, arguments: &[Term]) -> Term {
        self.take_rare_call(helper, arguments).unwrap_or_else(|| self.miss_call(helper))
    }

    pub fn miss_call(&mut self, helper: Helper) -> Term {
        self.forbid(About::Helper(helper), "it does not call {}");
        self.t.fresh()
    }

    pub fn require_arguments(&mut self, call: &Call, arguments: &[Term]) {
        for (&wanted, register) in arguments.iter().zip([RDI, super::span::RSI, super::span::RDX]) {
            self.require_passed(call, register, wanted);
        }
    }

    pub fn require_passed(&mut self, call: &Call, storage: Storage, wanted: Term) {
        let found = call.before.get(self.span, storage);
        self.require_equal(
            About::Storage(storage),
            found,
            wanted,
            "it makes a call with the wrong value in {}",
        );
    }

    pub fn require_return(&mut self, result: impl IntoTerm) {
        match self.ending {
            Ending::Returns => {
                self.require_equal(About::Nothing, self.get(RAX), result, "it returns the wrong value")
            }
            _ => self.forbid(About::Nothing, "it goes on where it must return"),
        }
    }

    /// Adds what every path must satisfy, once its meaning has been run.
    pub fn finish(&mut self) {
        for &demand in &self.path.demands {
            self.require(demand, "its division traps");
        }
        if let Some(call) = self.next_call() {
            self.forbid(
                call.helper.map_or(About::Nothing, About::Helper),
                "it makes a call that it may not: {}",
            );
        }
        self.account_for_writes();
        for &read in &self.path.reads {
            self.account_for_read(read);
        }
        if self.span.caller != Caller::Rust {
            for (register, wanted) in self.span.fixed_registers() {
                self.require_equal(About::Storage(register), self.get(register), wanted, "it changes {}");
            }
        }
        if self.span.caller == Caller::Body {
            self.check_frame();
        }
    }

    fn check_frame(&mut self) {
        if let Ending::At(_) = self.ending {
            self.require_equal(About::Storage(RSP), self.get(RSP), self.span.frame, "it moves {}");
        }
        // Two more words describe an arguments object that has not been made.
        if self.path.entry_slots_read > self.subject.code.records.entry_slots + 2 {
            self.forbid(About::Nothing, "it reads past the slots that it was given");
        }
        let at_calls = self.path.calls.iter().map(|call| &call.before);
        for changes in at_calls.chain([&self.path.changes]) {
            let in_frame = changes.slots.range(0..self.subject.code.records.frame_bytes);
            for slot in in_frame.map(|(&offset, _)| Storage::Frame(offset)) {
                if self.subject.kept.borrow().is_taken(slot) {
                    let (found, wanted) = (changes.get(self.span, slot), self.span.initial(slot));
                    self.require_equal(
                        About::Storage(slot),
                        found,
                        wanted,
                        "it overwrites the value that exits find at {}",
                    );
                }
            }
            for (&offset, _) in changes.slots.range(self.subject.variables()) {
                if self.flushed != Some(offset) {
                    self.forbid(
                        About::Storage(Storage::Frame(offset)),
                        "it overwrites the flushed variable at {}",
                    );
                }
            }
        }
    }

    fn account_for_writes(&mut self) {
        let mut missing = std::mem::take(&mut self.missing_writes).into_iter();
        for (index, (access, _)) in self.path.writes.iter().enumerate() {
            if self.is_written[index] {
                continue;
            }
            let Some((wanted, _)) = missing.next() else {
                return self.forbid(About::Nothing, "it writes to memory that it may not");
            };
            if wanted.bytes != access.bytes {
                self.forbid(About::Nothing, "it writes the wrong number of bytes");
            }
            self.require_equal(
                About::Nothing,
                access.address,
                wanted.address,
                "it writes to the wrong address",
            );
            self.doubt = Some("it writes to an address in a form that the validator does not follow");
        }
        if missing.next().is_some() {
            self.forbid(About::Nothing, "it leaves out a store");
        }
    }

    fn account_for_read(&mut self, read: Access) {
        const COMPLAINT: &str = "it reads memory that it may not";
        if let Some(condition) = self.allowed_reads.get(&read).copied().or_else(|| self.may_read_field(read))
        {
            return self.require(condition, COMPLAINT);
        }
        let mut alike: Vec<(Term, Term)> = (self.allowed_reads.iter())
            .filter(|(allowed, _)| (allowed.calls, allowed.bytes) == (read.calls, read.bytes))
            .map(|(allowed, &condition)| (allowed.address, condition))
            .collect();
        alike.sort();
        let t = self.t;
        let is_one =
            t.any(alike.iter().map(|&(address, condition)| t.and(condition, t.equal(address, read.address))));
        let sides = alike.last().map(|&(address, _)| (read.address, address));
        self.push(Goal { holds: is_one, complaint: COMPLAINT, about: About::Nothing, sides });
        self.doubt = Some("it reads from an address in a form that the validator does not follow");
    }
}
