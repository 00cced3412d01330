//! The ways into a function. Each must reach the body with every entry slot filled, and give back its result.

use super::obligations::{About, Obligations};
use super::path::{Call, Ending};
use super::span::{RDI, RSI, RSP};
use super::terms::{Term, Variable};
use crate::bytecode::{FunctionKind, Local};
use crate::ir::Graph;
use crate::ir::machine_code::{DECLINED, Helper, Storage};
use crate::runtime::{Kinds, MAX_DEPTH, layout};

const KEPT_FOR_RUST: [u8; 6] = [3, 5, 12, 13, 14, 15];
/// No call has this many arguments.
const MAX_ARGUMENTS: u64 = 1 << 30;

impl<'a> Obligations<'a> {
    /// From the body's start to its first block.
    pub fn prologue(&mut self) {
        if *self.ending == Ending::Returns || self.path.entry_slots_read > 0 {
            self.forbid(About::Nothing, "it does more than make its frame");
        }
        self.require_equal(
            About::Storage(RSP),
            self.get(RSP),
            self.span.frame,
            "it leaves the wrong value in {}",
        );
    }

    /// Gives the call, and the offset of its slots.
    fn call_of_body(&mut self) -> Option<(&'a Call, i32)> {
        let Some(call) = self.take_call(None) else {
            self.forbid(About::Nothing, "it does not run the function");
            return None;
        };
        let body = self.t.add(self.t.variable(Variable::Code), self.subject.code.hints.body as u64);
        self.require_equal(About::Nothing, call.target, body, "it calls the wrong address");
        for (register, wanted) in self.span.fixed_registers() {
            self.require_passed(call, register, wanted);
        }
        self.require_return(call.result);
        Some((call, self.span.frame_offset(call.before.get(self.span, RSP))?))
    }

    pub fn rust_entry(&mut self) {
        let given = self.span.initial(RDI);
        let slots = 0..self.subject.code.records.entry_slots as i32;
        let slots: Vec<Term> = slots.map(|slot| self.read(given, 8 * slot, 8)).collect();
        if let Some((call, bottom)) = self.call_of_body() {
            self.require_slots(call, bottom, &slots);
        }
        if self.path.entry_slots_read > 0 {
            self.forbid(About::Nothing, "it reads its caller's frame");
        }
        for register in KEPT_FOR_RUST.map(Storage::General) {
            let (found, wanted) = (self.get(register), self.span.initial(register));
            self.require_equal(About::Storage(register), found, wanted, "it does not keep {} for its caller");
        }
    }

    pub fn native_entry(&mut self, constructs: bool) {
        let (t, function) = (self.t, self.subject.graph.function_of(Graph::root()));
        let count = self.span.initial(RSI);
        self.assume(t.below(count, MAX_ARGUMENTS));
        let header = u64::from(Local::FIRST_PARAMETER.0);
        let has_slots = |slots: u32| t.not(t.below(count, u64::from(slots).saturating_sub(header)));
        self.require(has_slots(self.path.entry_slots_read), "it reads past the slots that it was given");
        let has_room = t.not(t.below(u64::from(MAX_DEPTH), self.realm_field(layout::REALM_DEPTH, 4)));
        let is_idle = self.t.equal(self.realm_field(layout::REALM_ATTENTION, 1), 0);
        // The runtime can make any call, so it is always right to decline.
        if *self.ending == Ending::Returns && self.path.calls.is_empty() {
            return self.require_return(DECLINED);
        }

        self.require(has_room, "it runs the function past the limit on depth");
        self.require(is_idle, "it runs the function when the runtime asks for a poll");
        let is_allowed = match function.kind {
            FunctionKind::BaseClass | FunctionKind::DerivedClass => constructs,
            FunctionKind::Script | FunctionKind::Method => !constructs,
            _ => true,
        };
        if !is_allowed {
            self.forbid(About::Nothing, "it runs a function that cannot be entered in this way");
        }
        let entry_slots = self.subject.code.records.entry_slots;
        if let Ending::At(_) = self.ending {
            self.require_equal(About::Storage(RSP), self.get(RSP), self.span.initial(RSP), "it moves {}");
            self.require(
                t.and(has_slots(entry_slots), t.truth(!function.uses_arguments)),
                "it leaves an entry slot unfilled",
            );
        } else {
            self.adapted_entry(count, has_slots);
        }
    }

    /// It calls the body with a copy of the slots, and after those an arguments object or the way to make one.
    fn adapted_entry(&mut self, count: Term, has_slots: impl Fn(u32) -> Term) {
        let (t, function) = (self.t, self.subject.graph.function_of(Graph::root()));
        let copied = Local::FIRST_PARAMETER.0 + function.parameters;
        let slot = |index: u32| t.ite(has_slots(index + 1), self.span.entry_slot(index), layout::UNDEFINED);
        let mut slots: Vec<Term> = (0..copied).map(slot).collect();
        let passed = t.offset(self.span.frame, self.subject.code.records.entry_offset(0));
        let deferral = [t.word(0), passed, count];

        let making = self.next_call().filter(|call| call.helper == Some(Helper::MakeArguments));
        let made_at = making.and_then(|call| self.span.frame_offset(call.before.get(self.span, RSI)));
        if let (Some(call), Some(offset), true) = (making, made_at, function.uses_arguments) {
            self.require_slots(call, offset, &deferral);
            slots.push(self.expect_rare_call(Helper::MakeArguments, &[]));
        } else if function.uses_arguments && self.subject.code.hints.defers_arguments {
            slots.extend(deferral);
        } else if function.uses_arguments {
            self.miss_call(Helper::MakeArguments);
        }
        let Some((call, bottom)) = self.call_of_body() else { return };
        self.require_slots(call, bottom, &slots);
        if let Some(object) = call.arguments_object {
            self.assume(t.or(t.equal(object, 0), self.has_kind(object, Kinds::OBJECT)));
            self.release(object);
        }
    }
}
