//! Generic operations whose usual case needs no call of the runtime. Each checks all that it relies on,
//! and otherwise does what any generic operation does.

use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};

use super::Emitter;
use crate::bytecode::Local;
use crate::ir::ValueId;
use crate::ir::machine_code::Helper;
use crate::native::x64::encode::{Alu, Cc, Gpr, Width::*};
use crate::native::x64::registers::{RAX, RDI, REALM, RSI, RSP, SCRATCH};
use crate::runtime::{Class, Intrinsic, Kinds, layout};

/// The most arguments that `apply` passes on without an arguments object.
const MAX_FORWARDED: usize = 8;
/// `instanceof` leaves a longer chain of prototypes to the runtime. With no loop, its proof needs no invariant.
const MAX_ANCESTORS: usize = 6;

impl Emitter<'_> {
    /// `instanceof` a closure whose shape has `prototype` in this slot.
    pub(super) fn instance_of(&mut self, id: ValueId, shape: usize, slot: u32) {
        let args = &self.graph[id].args;
        let (value, function) = (self.boxed(args[0]), self.boxed(args[1]));
        let (result, ancestor) = (self.early_result(id), self.temporary());
        let (operands, (failed, done)) = ([self.outgoing(0), self.outgoing(1)], self.failure_path(id));
        let in_runtime = self.detour(failed, move |emitter| {
            emitter.asm.store(W64, operands[0], value);
            emitter.asm.store(W64, operands[1], function);
            emitter.load_bits(result, emitter.linked.site(id) as u64);
            emitter.call_keeping_registers(Helper::OperateRarely, result, RSP);
            emitter.asm.mov(W64, result, SCRATCH);
            emitter.asm.test(W64, result, result);
            emitter.asm.jump_if(Cc::NOT_ZERO, done);
        });
        self.asm.alu_imm(Alu::Cmp, W8, REALM.at(layout::REALM_INSTANCEOF_IS_ORDINARY), 0);
        self.asm.jump_if(Cc::EQUAL, in_runtime);
        self.jump_unless_pointer(function, self.kinds(args[1]), in_runtime);
        self.load_bits(SCRATCH, shape as u64);
        self.asm.alu(Alu::Cmp, W64, SCRATCH, function.at(layout::SHAPE));
        self.asm.jump_if(Cc::NOT_EQUAL, in_runtime);
        // A bound function may have the same shape, and asks its target instead.
        self.asm.alu_imm(Alu::Cmp, W64, function.at(layout::OBJECT_IDENTITY), 0);
        self.asm.jump_if(Cc::EQUAL, in_runtime);
        self.asm.mov(W64, ancestor, function.at(layout::OBJECT_SLOTS));
        self.asm.mov(W64, ancestor, ancestor.at(8 * slot as i32));

        self.asm.mov_imm(result, layout::FALSE);
        self.jump_if_kind(value, self.kinds(args[0]), Kinds::ANY - Kinds::OBJECT, done);
        let found = self.asm.label();
        let further = self.detour(in_runtime, move |emitter| {
            let ended = emitter.asm.label();
            for _ in 1..MAX_ANCESTORS {
                emitter.asm.test(W64, SCRATCH, SCRATCH);
                emitter.asm.jump_if(Cc::ZERO, ended);
                emitter.compare_prototype(SCRATCH, ancestor);
                emitter.asm.jump_if(Cc::EQUAL, found);
            }
            emitter.asm.test(W64, SCRATCH, SCRATCH);
            emitter.asm.jump_if(Cc::NOT_ZERO, in_runtime);
            emitter.asm.bind(ended);
            // It is an error if what was sought is no object.
            emitter.jump_if_kind(ancestor, Kinds::ANY, Kinds::OBJECT, done);
        });
        self.compare_prototype(value, ancestor);
        self.asm.jump_if(Cc::NOT_EQUAL, further);
        self.asm.bind(found);
        self.asm.mov_imm(result, layout::TRUE);
        self.asm.bind(done);
    }

    /// Leaves the object's prototype in the scratch register.
    fn compare_prototype(&mut self, object: Gpr, ancestor: Gpr) {
        self.asm.mov(W64, SCRATCH, object.at(layout::SHAPE));
        self.asm.mov(W64, SCRATCH, SCRATCH.at(layout::SHAPE_PROTOTYPE));
        self.asm.alu(Alu::Cmp, W64, SCRATCH, ancestor);
    }

    /// `target.apply(this, arguments)`, where the arguments object is made only on demand. Until then no
    /// one can have changed it, so the target may as well get the arguments that this function got.
    pub(super) fn forward_arguments(&mut self, id: ValueId) {
        let &[method, target, this, arguments] = &self.graph[id].args[..] else {
            unreachable!("the call has two arguments")
        };
        let header = Local::FIRST_PARAMETER.index();
        let kept_method = self.outgoing(header + MAX_FORWARDED);
        self.pass(method, kept_method);
        self.pass_operands([Some(target), Some(this), None].into_iter());
        let deferred = self.entry_offset(*self.graph[self.plan.home(arguments)].data.index());

        let (failed, done) = self.failure_path(id);
        let through_runtime = self.detour(failed, move |emitter| {
            emitter.asm.lea(W64, RAX, RSP.at(deferred));
            emitter.call_keeping_registers(Helper::MakeArguments, RAX, RAX);
            emitter.asm.store(W64, RSP.at(24), SCRATCH);
            for (to, from) in [(16, RSP.at(8)), (8, RSP.at(0)), (0, kept_method)] {
                emitter.asm.mov(W64, SCRATCH, from);
                emitter.asm.store(W64, RSP.at(to), SCRATCH);
            }
            emitter.call_runtime(id, Helper::Operate);
            emitter.asm.test(W64, RAX, RAX);
            emitter.asm.jump_if(Cc::NOT_ZERO, done);
        });
        self.asm.mov(W64, RAX, kept_method);
        self.jump_unless_class(RAX, self.kinds(method), Class::Function, through_runtime);
        let apply = layout::intrinsic_identity(Intrinsic::FunctionApply) as i32;
        self.asm.alu_imm(Alu::Cmp, W64, RAX.at(layout::OBJECT_IDENTITY), apply);
        self.asm.jump_if(Cc::NOT_EQUAL, through_runtime);
        self.asm.alu_imm(Alu::Cmp, W64, RSP.at(deferred), 0);
        self.asm.jump_if(Cc::NOT_EQUAL, through_runtime);
        self.asm.mov(W64, RDI, RSP.at(deferred + 8));
        self.asm.mov(W32, RSI, RSP.at(deferred + 16));
        let first = 8 * header as i32;
        dynasm!(self.asm.ops; .arch x64
            ; xor edx, edx
            ; jmp BYTE >test
            ; copy:
            ; cmp edx, MAX_FORWARDED as i32
            ; je =>through_runtime
            ; mov rax, [rdi + rdx * 8 + first]
            ; mov [rsp + rdx * 8 + first], rax
            ; cmp rax, layout::HOLE as i32
            ; je =>through_runtime
            ; inc edx
            ; test:
            ; cmp edx, esi
            ; jb BYTE <copy
        );
        self.asm.mov(W64, RAX, RSP.at(0));
        let entry = self.entry_of_closure(self.kinds(target), through_runtime);
        self.call_entry(id, entry, false, through_runtime, failed);
        self.asm.bind(done);
    }
}
