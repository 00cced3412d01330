//! Generic operations. A call of a closure that has native code goes straight there; all else goes to
//! the runtime, with the operands at the bottom of the frame.

use std::rc::Rc;

use regalloc2::PRegSet;

use super::Emitter;
use super::operands::Source;
use crate::bytecode::Operation;
use crate::ir::machine_code::{CALL_ENTRY, DECLINED, Helper};
use crate::ir::{Callee, Constant, Data, Opcode, Repr, ValueId};
use crate::native::x64::encode::{Alu, Cc, Label, Mem, Width::*};
use crate::native::x64::registers::{self, RAX, RDI, RDX, REALM, RSI, RSP, SCRATCH};
use crate::runtime::{Class, Code, Kinds, layout};

/// What the graph shows of a function.
enum Known {
    Closure(Rc<Code>),
    BuiltIn,
    Nothing,
}

impl Emitter<'_> {
    pub(super) fn generic(&mut self, id: ValueId) {
        let inst = &self.graph[id];
        match self.linked.prototype_slot(id) {
            Some((shape, slot)) => self.instance_of(id, shape, slot),
            None => {
                let (clobbers, result) = (self.generic_call(id), self.virtual_of(id));
                self.call_result(result, clobbers);
            }
        }
        self.fresh.clear();
        if let &[normal, handler] = &inst.successors[..] {
            self.begin();
            let result = self.boxed(id);
            self.asm.test(W64, result, result);
            self.two_ways(normal, handler, |emitter, when, target| {
                emitter.asm.jump_if(Cc::NOT_ZERO.is(when), target)
            });
        }
    }

    /// Gives the registers that it changes.
    fn generic_call(&mut self, id: ValueId) -> PRegSet {
        let inst = &self.graph[id];
        let operation = *inst.data.operation();
        if inst.args.iter().any(|arg| self.plan.is_deferred_arguments(*arg)) {
            self.forward_arguments(id);
            return registers::changed_by_javascript();
        }
        let helper = match operation {
            Operation::Call(_) => Helper::Call,
            Operation::Construct(_) => Helper::Construct,
            Operation::GetProperty(_) => Helper::GetProperty,
            _ => Helper::Operate,
        };
        if let Helper::Call | Helper::Construct = helper {
            let count = self.pass_slots_of_callee(id);
            if let known @ (Known::Closure(_) | Known::Nothing) = self.known_callee(inst.args[0]) {
                self.call_directly(id, known, count, helper);
                return registers::changed_by_javascript();
            }
        } else {
            self.pass_operands(inst.args.iter().copied().map(Some));
        }
        let (failed, done) = self.failure_path(id);
        self.call_runtime(id, helper);
        self.asm.test(W64, RAX, RAX);
        self.asm.jump_if(Cc::ZERO, failed);
        self.asm.bind(done);
        registers::changed_by_rust()
    }

    pub(super) fn catch(&mut self, id: ValueId) {
        let result = self.result(id);
        self.call_keeping_registers(Helper::Catch, RAX, RAX);
        self.asm.mov(W64, result, SCRATCH);
    }

    /// Stores each value, or `undefined` for `None`, at the bottom of the frame.
    pub(super) fn pass_operands(&mut self, operands: impl Iterator<Item = Option<ValueId>>) {
        for (slot, operand) in operands.enumerate() {
            let place = self.outgoing(slot);
            match operand {
                Some(value) => self.pass(value, place),
                None => self.asm.store_imm(W64, place, layout::UNDEFINED as i32),
            }
        }
    }

    /// Each store is an instruction of its own, so that any number of them fit the registers.
    pub(super) fn pass(&mut self, value: ValueId, place: Mem) {
        let source = match self.constant_bits(value, Repr::Boxed) {
            Some(_) => self.storable(value),
            None => Source::Place(self.anywhere(value)),
        };
        self.store(W64, place, source);
        self.begin();
    }

    pub(super) fn call_runtime(&mut self, id: ValueId, helper: Helper) {
        self.load_bits(RDI, self.linked.site(id) as u64);
        self.asm.mov(W64, RSI, RSP);
        self.asm.mov(W64, RDX, REALM);
        self.call_rust(helper);
    }

    /// Where to go when the operation threw, and the label to bind after it. An exception that has a
    /// handler here comes back to that label, with zero for its result.
    pub(super) fn failure_path(&mut self, id: ValueId) -> (Label, Label) {
        let (unwind, done) = (self.unwind(id), self.asm.label());
        if self.graph[id].successors.is_empty() {
            return (unwind, done);
        }
        let failed = self.detour(done, move |emitter| {
            emitter.call_keeping_registers(Helper::IsCatchable, RAX, RAX);
            emitter.asm.test(W32, SCRATCH, SCRATCH);
            emitter.asm.jump_if(Cc::ZERO, unwind);
        });
        (failed, done)
    }

    fn known_callee(&self, mut value: ValueId) -> Known {
        let linkage = &self.graph.linkage;
        loop {
            let inst = &self.graph[value];
            match &inst.data {
                _ if inst.opcode == Opcode::HasCallee => return Known::Nothing,
                Data::Callee(Callee::Closure(function)) => {
                    return Known::Closure(linkage.live_code(*function).clone());
                }
                Data::Callee(Callee::Intrinsic(_)) => return Known::BuiltIn,
                Data::Object(object) | Data::Constant(Constant::Object(object)) => {
                    return linkage.live_object(*object).code().map_or(Known::BuiltIn, Known::Closure);
                }
                _ if inst.opcode.info().passes_through => value = inst.args[0],
                _ => return Known::Nothing,
            }
        }
    }

    /// Gives the number of arguments.
    fn pass_slots_of_callee(&mut self, id: ValueId) -> usize {
        let inst = &self.graph[id];
        let constructs = matches!(inst.data.operation(), Operation::Construct(_));
        let (header, arguments) = match (&inst.args[..], constructs) {
            ([callee, arguments @ .., new_target, this], true) => {
                ([Some(*callee), Some(*this), Some(*new_target)], arguments)
            }
            (operands, _) => ([Some(operands[0]), Some(operands[1]), None], &operands[2..]),
        };
        self.pass_operands(header.into_iter().chain(arguments.iter().copied().map(Some)));
        arguments.len()
    }

    fn call_directly(&mut self, id: ValueId, known: Known, count: usize, helper: Helper) {
        let (inst, constructs) = (&self.graph[id], helper == Helper::Construct);
        let (failed, done) = self.failure_path(id);
        let through_runtime = self.detour(failed, move |emitter| {
            emitter.call_runtime(id, helper);
            emitter.asm.test(W64, RAX, RAX);
            emitter.asm.jump_if(Cc::NOT_ZERO, done);
        });
        let entry = match known {
            Known::Closure(code) => self.absolute(layout::code_identity(&code) + layout::CODE_ENTRY as usize),
            _ => {
                self.boxed_in(inst.args[0], RAX);
                self.entry_of_closure(self.kinds(inst.args[0]), through_runtime)
            }
        };
        self.asm.mov_imm(RSI, count as u64);
        self.call_entry(id, entry, constructs, through_runtime, failed);
        self.asm.bind(done);
    }

    /// Where the function in `rax` keeps the address of its native code, if it is a closure.
    pub(super) fn entry_of_closure(&mut self, possible: Kinds, otherwise: Label) -> Mem {
        self.jump_unless_class(RAX, possible, Class::Function, otherwise);
        self.asm.mov(W64, RAX, RAX.at(layout::CLOSURE_CODE));
        self.asm.alu_imm(Alu::Cmp, W64, RAX, layout::MAX_INTRINSIC_IDENTITY as i32);
        self.asm.jump_if(Cc::BELOW_OR_EQUAL, otherwise);
        RAX.at(layout::CODE_ENTRY)
    }

    /// The callee's slots are stored, and the number of arguments is in `esi`.
    pub(super) fn call_entry(
        &mut self,
        id: ValueId,
        entry: Mem,
        constructs: bool,
        through_runtime: Label,
        failed: Label,
    ) {
        let no_value = self.detour(failed, move |emitter| emitter.asm.jump_if(Cc::EQUAL, through_runtime));
        self.asm.mov(W64, RAX, entry);
        self.asm.test(W64, RAX, RAX);
        self.asm.jump_if(Cc::ZERO, through_runtime);
        if constructs {
            self.asm.alu_imm(Alu::Sub, W64, RAX, CALL_ENTRY as i32);
        }
        let frames = self.graph.visible_call_chain(self.graph[id].site).count() as i32;
        self.asm.alu_imm(Alu::Add, W32, REALM.at(layout::REALM_DEPTH), frames);
        self.asm.call_indirect(RAX);
        self.asm.alu_imm(Alu::Sub, W32, REALM.at(layout::REALM_DEPTH), frames);
        self.asm.alu_imm(Alu::Cmp, W64, RAX, DECLINED as i32);
        self.asm.jump_if(Cc::BELOW_OR_EQUAL, no_value);
    }
}
