//! Generic operations. The runtime is called with the right operands, or one of three shortcuts is taken, and its
//! conditions hold. `spec/machine-code.md` states the law that each rests on.

use super::instructions::Arrivals;
use super::obligations::{About, Obligations};
use super::path::{Call, Ending};
use super::span::{RDX, RSI, RSP};
use super::terms::Term;
use crate::bytecode::{Local, Operation};
use crate::ir::machine_code::{CALL_ENTRY, DECLINED, Helper, Storage, Symbol, THREW};
use crate::ir::{Callee, Constant, Data, Graph, Opcode, Repr, ValueId};
use crate::runtime::{Class, Intrinsic, Kinds, layout};

/// How far the shortcuts are followed. Code that goes further is not proved.
const MAX_ANCESTORS: usize = 6;
const MAX_FORWARDED: u64 = 8;
const HEADER_SLOTS: i32 = Local::FIRST_PARAMETER.0 as i32;

impl Obligations<'_> {
    /// Gives the result.
    pub fn generic(&mut self, id: ValueId, arrivals: &Arrivals) -> Term {
        let (t, inst) = (self.t, &self.subject.graph[id]);
        let result = self.carry_out(id);
        let threw = t.equal(result, THREW);
        let is_catchable = |this: &mut Self| {
            let answer = this.expect_rare_call(Helper::IsCatchable, &[]);
            this.assume(t.below(answer, 2));
            t.differ(answer, 0)
        };
        match (self.ending, &arrivals[..]) {
            (Ending::At(_), [] | [0]) => self.require(t.not(threw), "it goes on after an exception"),
            (Ending::At(_), [1]) => {
                let is_caught = t.and(threw, is_catchable(self));
                self.require(is_caught, "it goes to its handler with nothing to catch");
            }
            (Ending::At(_), _) => _ = self.give_up("its handler starts where its other successor does"),
            _ => {
                self.require(threw, "it unwinds with no exception");
                if !inst.successors.is_empty() {
                    let passes_by = t.not(is_catchable(self));
                    self.require(passes_by, "it unwinds past its handler");
                }
                self.unwind(id);
            }
        }
        result
    }

    fn carry_out(&mut self, id: ValueId) -> Term {
        let (t, inst) = (self.t, &self.subject.graph[id]);
        let operation = *inst.data.operation();
        let mut operands: Vec<Term> = inst.args.iter().map(|&arg| self.span.word(arg, Repr::Boxed)).collect();
        let forwards = operation == Operation::Call(2)
            && self.subject.code.hints.defers_arguments
            && self.subject.is_arguments_object(inst.args[3]);
        let slots = match (operation, &operands[..]) {
            (Operation::Call(_), [callee, this, arguments @ ..]) => {
                Some([&[*callee, *this, t.word(layout::UNDEFINED)], arguments].concat())
            }
            (Operation::Construct(_), [callee, arguments @ .., new_target, this]) => {
                Some([&[*callee, *this, *new_target], arguments].concat())
            }
            _ => None,
        };

        let mut shortcut = None;
        if forwards {
            shortcut = self.forward_arguments(id);
        } else if let Some(slots) = &slots {
            shortcut = self.call_natively(id, inst.args[0], slots, |_, _| t.word(slots.len() as u64 - 3));
        } else if let Some(&(shape, slot)) = self.subject.code.addresses.prototype_slots.get(&id)
            && operation == Operation::InstanceOf
        {
            shortcut = self.instance_of(id, shape, slot);
        }
        let is_in_runtime = self
            .next_call()
            .is_some_and(|call| !matches!(call.helper, Some(Helper::IsCatchable | Helper::Leave)));
        match (shortcut, is_in_runtime) {
            (Some(result), false) => {
                self.require(t.differ(result, DECLINED), "it takes a call that was declined for done");
                return result;
            }
            (Some(result), true) => self.require(t.equal(result, DECLINED), "it makes its call twice"),
            (None, _) => {}
        }

        if forwards && let Some(made) = self.make_arguments() {
            operands[3] = made;
        }
        let helper = self.next_call().and_then(|call| call.helper);
        let (register, passed) = match (helper, operation, &slots) {
            (Some(Helper::Operate), ..) | (Some(Helper::GetProperty), Operation::GetProperty(_), _) => {
                (RSI, &operands)
            }
            (Some(Helper::OperateRarely), ..) => (RDX, &operands),
            (Some(Helper::Call), Operation::Call(_), Some(slots)) => (RSI, slots),
            (Some(Helper::Construct), Operation::Construct(_), Some(slots)) => (RSI, slots),
            _ => return self.miss_call(Helper::Operate),
        };
        let call = self.take_call(helper).expect("it is the next");
        self.require_site_call(call, register, passed);
        call.result
    }

    /// The helper gets the instruction's site, and in `register` the address of these words.
    pub fn require_site_call(&mut self, call: &Call, register: Storage, words: &[Term]) {
        let Some(id) = self.current else { return self.forbid(About::Nothing, "it has no site") };
        let site = self.address(Symbol::Site(id));
        let arguments = match register {
            RSI => [site, self.span.frame, self.address(Symbol::Realm)],
            _ => [self.address(Symbol::Unit), site, self.span.frame],
        };
        self.require_arguments(call, &arguments);
        self.require_slots(call, 0, words);
    }

    pub fn require_slots(&mut self, call: &Call, bottom: i32, words: &[Term]) {
        if i64::from(bottom) + 8 * words.len() as i64 > self.subject.code.records.frame_bytes.into() {
            return self.forbid(About::Nothing, "its frame has no room for its operands");
        }
        for (index, &word) in (0..).zip(words) {
            self.require_passed(call, Storage::Frame(bottom + 8 * index), word);
        }
    }

    /// The address of the callee's code, if the graph shows it to be a closure.
    fn known_code(&mut self, mut callee: ValueId) -> Option<Term> {
        loop {
            let inst = &self.subject.graph[callee];
            match inst.data {
                Data::Callee(Callee::Closure(function)) if inst.opcode == Opcode::GuardCallee => {
                    return Some(self.address(Symbol::Function(function)));
                }
                Data::Object(object) | Data::Constant(Constant::Object(object)) => {
                    return self.span.address(&Symbol::CodeOf(object));
                }
                _ if inst.opcode.info().passes_through => callee = inst.args[0],
                _ => return None,
            }
        }
    }

    /// Gives the result, if the path calls the callee's own code. `count` checks any slots past these, and gives
    /// the number of arguments.
    fn call_natively(
        &mut self,
        id: ValueId,
        callee: ValueId,
        slots: &[Term],
        count: impl FnOnce(&mut Self, &Call) -> Term,
    ) -> Option<Term> {
        let (t, graph, function) = (self.t, self.subject.graph, self.word(callee, Repr::Boxed));
        let known = self.known_code(callee).filter(|_| !self.has_read(function, layout::CLOSURE_CODE, 8));
        let code = known.unwrap_or_else(|| self.fixed_field(function, layout::CLOSURE_CODE, 8));
        let is_closure = match known {
            Some(_) => t.truth(true),
            None => t.all([
                self.has_kind(function, Kinds::OBJECT),
                t.equal(self.fixed_field(function, layout::CLASS, 1), Class::Function as u64),
                t.below(layout::MAX_INTRINSIC_IDENTITY as u64, code),
            ]),
        };
        let entry = self.read_if(is_closure, t.offset(code, layout::CODE_ENTRY), 8);
        self.next_call().filter(|call| call.helper.is_none())?;

        let frames = graph.visible_call_chain(graph[id].site).count() as i32;
        self.add_to_depth(frames);
        let call = self.take_call(None)?;
        self.add_to_depth(-frames);
        let constructs = matches!(graph[id].data.operation(), Operation::Construct(_));
        let wanted = t.offset(entry, if constructs { -(CALL_ENTRY as i32) } else { 0 });
        self.require_equal(About::Nothing, call.target, wanted, "it calls the wrong address");
        self.require(t.and(is_closure, t.differ(entry, 0)), "it calls what has no native code");
        let count = count(self, call);
        for (register, wanted) in
            [(RSP, self.span.frame), (RSI, count)].into_iter().chain(self.span.fixed_registers())
        {
            self.require_passed(call, register, wanted);
        }
        self.require_slots(call, 0, slots);
        Some(call.result)
    }

    fn add_to_depth(&mut self, frames: i32) {
        let (realm, depth) = (self.address(Symbol::Realm), self.realm_field(layout::REALM_DEPTH, 4));
        self.expect_write(realm, layout::REALM_DEPTH, 4, self.t.offset(depth, frames));
    }

    fn make_arguments(&mut self) -> Option<Term> {
        let offset = self.subject.code.records.entry_offset(self.subject.arguments_slot()?);
        self.take_rare_call(Helper::MakeArguments, &[self.t.offset(self.span.frame, offset)])
    }

    /// `target.apply(this, arguments)`, while the arguments object has not been made.
    fn forward_arguments(&mut self, id: ValueId) -> Option<Term> {
        let (t, args, slot) = (self.t, &self.subject.graph[id].args, self.subject.arguments_slot()?);
        let method = self.word(args[0], Repr::Boxed);
        let [object, passed, count] = [0, 1, 2].map(|word| self.span.entry_slot(slot + word));
        let (is_unmade, count) = (t.equal(object, 0), t.low32(count));
        if !self.subject.is_deferred(args[3]) {
            self.assume(t.not(is_unmade));
        }
        let mut arguments = Vec::new();
        for index in 0..MAX_FORWARDED {
            let (is_passed, offset) =
                (t.and(is_unmade, t.below(index, count)), 8 * (HEADER_SLOTS + index as i32));
            arguments.push((is_passed, offset, self.read_if(is_passed, t.offset(passed, offset), 8)));
        }
        let header = [args[1], args[2]].map(|arg| self.span.word(arg, Repr::Boxed));
        self.call_natively(id, args[1], &[header[0], header[1], t.word(layout::UNDEFINED)], |this, call| {
            let apply = layout::intrinsic_identity(Intrinsic::FunctionApply) as u64;
            let is_apply = t.equal(this.fixed_field(method, layout::OBJECT_IDENTITY, 8), apply);
            let conditions = [
                this.is_function(method),
                is_apply,
                is_unmade,
                t.truth(this.subject.graph.function_of(Graph::root()).lists_all_arguments()),
                t.below(count, MAX_FORWARDED + 1),
            ];
            this.require(t.all(conditions), "it forwards arguments where it must call `apply`");
            for (is_passed, offset, argument) in arguments {
                let found = call.before.written(Storage::Frame(offset)).unwrap_or_else(|| t.fresh());
                let is_right = t.and(t.equal(found, argument), t.differ(argument, layout::HOLE));
                this.require(t.implies(is_passed, is_right), "it forwards the wrong argument");
            }
            count
        })
    }

    /// Gives the answer, if the path finds it without the runtime.
    fn instance_of(&mut self, id: ValueId, shape: u64, slot: u32) -> Option<Term> {
        let (t, args) = (self.t, &self.subject.graph[id].args);
        let (value, function) = (self.word(args[0], Repr::Boxed), self.word(args[1], Repr::Boxed));
        let own_shape = t.load(0, t.offset(function, layout::SHAPE), 8);
        let has_shape = t.and(self.is_pointer(function), t.equal(own_shape, self.parameter(t.word(shape))));
        let mut field = |offset: i32| self.read_if(has_shape, t.offset(function, offset), 8);
        let (identity, slots) = (field(layout::OBJECT_IDENTITY), field(layout::OBJECT_SLOTS));
        let ancestor = self.read_if(has_shape, t.add(slots, 8 * u64::from(slot)), 8);
        self.know_value(ancestor, Kinds::ANY);
        let is_ordinary = self.realm_field(layout::REALM_INSTANCEOF_IS_ORDINARY, 1);

        let is_object = self.has_kind(value, Kinds::OBJECT);
        let (mut link, mut searching, mut found, mut ended) =
            (value, is_object, t.truth(false), t.truth(false));
        for depth in 0..MAX_ANCESTORS {
            let address = t.offset(link, layout::SHAPE);
            let shape = if depth == 0 { t.load(0, address, 8) } else { self.read_if(searching, address, 8) };
            link = self.read_if(searching, t.offset(shape, layout::SHAPE_PROTOTYPE), 8);
            found = t.or(found, t.and(searching, t.equal(link, ancestor)));
            ended = t.or(ended, t.and(searching, t.equal(link, 0)));
            searching = t.all([searching, t.differ(link, ancestor), t.differ(link, 0)]);
        }
        if self.next_call().is_some() {
            return None;
        }
        let is_absent = t.or(t.not(is_object), t.and(ended, self.has_kind(ancestor, Kinds::OBJECT)));
        let is_decided =
            t.all([t.differ(is_ordinary, 0), has_shape, t.differ(identity, 0), t.or(found, is_absent)]);
        self.require(is_decided, "it answers where it must ask the runtime");
        Some(t.ite(found, layout::TRUE, layout::FALSE))
    }
}
