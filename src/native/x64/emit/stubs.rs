//! The few routines that a unit's rare paths share. Each is emitted only if it is used.

use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};

use super::Emitter;
use crate::ir::machine_code::{ASIDE_BYTES, Helper, THREW};
use crate::native::Note;
use crate::native::exit::Saved;
use crate::native::x64::encode::{Gpr, Label, Sse, Width::*, Xmm};
use crate::native::x64::registers::{CALLER_SAVED, FLOAT_SCRATCH, RAX, RDI, RSP};
use crate::runtime::layout;

/// In this order, a stub uses only those after it.
#[derive(Clone, Copy)]
pub enum Stub {
    /// Jumped to, with an exit's number in the scratch register.
    Leave,
    /// Jumped to. Passes an exception on, with nothing to release.
    Unwind,
    /// Called with a thing in the scratch register, whose count has just reached zero.
    PutAside,
    /// See [`Emitter::call_keeping_registers`].
    KeepRegisters,
}

#[derive(Default)]
pub struct Labels([Option<Label>; 4]);

impl Emitter<'_> {
    pub(super) fn stub(&mut self, stub: Stub) -> Label {
        *self.stub_labels.0[stub as usize].get_or_insert_with(|| self.asm.label())
    }

    pub(super) fn stubs(&mut self) {
        if self.open_stub(Stub::Leave, "leave through an exit") {
            self.leave();
        }
        if self.open_stub(Stub::Unwind, "unwind") {
            self.asm.mov_imm(RAX, THREW);
            self.epilogue();
        }
        if self.open_stub(Stub::PutAside, "put a last reference aside") {
            self.put_aside();
        }
        if self.open_stub(Stub::KeepRegisters, "call Rust, keeping the registers") {
            self.keep_registers();
        }
    }

    fn open_stub(&mut self, stub: Stub, name: &'static str) -> bool {
        let Some(label) = self.stub_labels.0[stub as usize] else { return false };
        self.note(Note::Part(name));
        self.asm.bind(label);
        true
    }

    fn leave(&mut self) {
        dynasm!(self.asm.ops; .arch x64; sub rsp, size_of::<Saved>() as i32);
        for number in 0..16 {
            self.asm.store(W64, RSP.at(8 * i32::from(number)), Gpr(number));
            self.asm.sse(Sse::STORE, Xmm(number), RSP.at(8 * i32::from(16 + number)));
        }
        self.load_bits(RDI, self.unit);
        dynasm!(self.asm.ops; .arch x64; mov esi, ecx; mov rdx, rsp);
        self.call_rust(Helper::Leave);
        dynasm!(self.asm.ops; .arch x64; add rsp, size_of::<Saved>() as i32);
        self.epilogue();
    }

    fn put_aside(&mut self) {
        let aside = std::ptr::from_ref(&self.linked.machine.aside).expose_provenance();
        dynasm!(self.asm.ops; .arch x64; mov DWORD [rcx + layout::COUNT], 1; push rax; push rdx);
        self.load_bits(RAX, aside as u64);
        dynasm!(self.asm.ops; .arch x64
            ; mov rdx, [rax]
            ; add rdx, 8
            ; mov [rax + rdx], rcx
            ; mov [rax], rdx
            ; cmp rdx, ASIDE_BYTES as i32
            ; pop rdx
            ; pop rax
            ; je BYTE >full
            ; ret
            ; full:
        );
        self.call_keeping_registers(Helper::HandOverAside, RAX, RAX);
        dynasm!(self.asm.ops; .arch x64; ret);
    }

    fn keep_registers(&mut self) {
        let generals = (0..).step_by(8).zip(CALLER_SAVED);
        let floats = (8 * CALLER_SAVED.len() as i32..).step_by(8).zip(0..FLOAT_SCRATCH.0);
        let bytes = 8 * (CALLER_SAVED.len() as i32 + i32::from(FLOAT_SCRATCH.0));
        dynasm!(self.asm.ops; .arch x64; push rbp; mov rbp, rsp; sub rsp, bytes; and rsp, -16);
        generals.clone().for_each(|(offset, number)| self.asm.store(W64, RSP.at(offset), Gpr(number)));
        floats.clone().for_each(|(offset, number)| self.asm.sse(Sse::STORE, Xmm(number), RSP.at(offset)));
        self.load_bits(RDI, self.unit);
        dynasm!(self.asm.ops; .arch x64; mov rsi, [rbp + 16]; mov rdx, [rbp + 24]; call rcx; mov rcx, rax);
        generals.for_each(|(offset, number)| self.asm.mov(W64, Gpr(number), RSP.at(offset)));
        floats.for_each(|(offset, number)| self.asm.sse(Sse::LOAD, Xmm(number), RSP.at(offset)));
        dynasm!(self.asm.ops; .arch x64; leave; ret 16);
    }
}
