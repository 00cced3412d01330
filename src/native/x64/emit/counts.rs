//! Reference counting. Native code frees nothing: it puts a last reference aside.

use super::Emitter;
use super::stubs::Stub;
use crate::ir::ValueId;
use crate::native::x64::encode::{Alu, Assembler, Cc, Gpr, Width::*};
use crate::native::x64::registers::{NOT_POINTER, SCRATCH};
use crate::runtime::{Kinds, layout};

impl Emitter<'_> {
    pub(super) fn retain(&mut self, id: ValueId) {
        let operand = self.graph[id].args[0];
        let value = self.boxed(operand);
        self.if_counted(value, self.kinds(operand), |asm| {
            asm.alu_imm(Alu::Add, W32, value.at(layout::COUNT), 1)
        });
    }

    pub(super) fn release(&mut self, id: ValueId) {
        let operand = self.graph[id].args[0];
        let value = self.boxed(operand);
        self.release_register(value, self.kinds(operand));
    }

    fn if_counted(&mut self, value: Gpr, kinds: Kinds, body: impl FnOnce(&mut Assembler)) {
        if kinds.within(Kinds::COUNTED) {
            return body(&mut self.asm);
        }
        self.asm.test(W64, value, NOT_POINTER);
        self.asm.unless(Cc::NOT_ZERO, body);
    }

    fn release_register(&mut self, value: Gpr, kinds: Kinds) {
        let done = self.asm.label();
        let last = self.detour(done, move |emitter| {
            if value != SCRATCH {
                emitter.asm.mov(W64, SCRATCH, value);
            }
            let stub = emitter.stub(Stub::PutAside);
            emitter.asm.call(stub);
        });
        self.if_counted(value, kinds, |asm| {
            asm.alu_imm(Alu::Sub, W32, value.at(layout::COUNT), 1);
            asm.jump_if(Cc::ZERO, last);
        });
        self.asm.bind(done);
    }

    /// Releases what a store displaced. What displaces a number is likely to be one, so if `new` has no
    /// count then all but the test is out of line.
    pub(super) fn release_displaced(&mut self, old: Gpr, new: ValueId) {
        if self.plan.may_be_counted(new) || self.kinds(new).overlaps(Kinds::NULL) {
            return self.release_register(old, Kinds::ANY);
        }
        let done = self.asm.label();
        let counted = self.detour(done, move |emitter| emitter.release_register(old, Kinds::COUNTED));
        self.asm.test(W64, old, NOT_POINTER);
        self.asm.jump_if(Cc::ZERO, counted);
        self.asm.bind(done);
    }
}
