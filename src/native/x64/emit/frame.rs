//! The stack frame, and the ways into a function.
//!
//! ```text
//! callee, this, new.target, arguments...    the caller's, borrowed; or an OSR entry's slots
//! return address
//! flushed variables, and kept values
//! spill slots
//! operands of the next call                 <- rsp, a multiple of 16
//! ```
//!
//! With two entries, the last slot that the caller gives says which is meant: 0 for a call.
//!
//! A native caller counts the new frame in the realm's depth, and passes the number of arguments in
//! `esi`. It gets an owned value in `rax`, or zero for an exception, or [`DECLINED`] if it should have the runtime
//! make the call instead.

use dynasmrt::{DynasmApi, DynasmLabelApi, dynasm};
use regalloc2::Allocation;

use super::Emitter;
use super::stubs::Stub;
use crate::bytecode::{FunctionKind, Local};
use crate::ir::machine_code::{CALL_ENTRY, DECLINED, Helper};
use crate::ir::{Entry, Graph, Opcode, ValueId};
use crate::native::Note;
use crate::native::x64::encode::{Alu, Cc, Label, Mem, Rm, Width::*};
use crate::native::x64::registers::{RAX, RDI, REALM, RSI, RSP, SCRATCH};
use crate::runtime::{MAX_DEPTH, layout};

impl Emitter<'_> {
    pub(super) fn frame_bytes(&self) -> i32 {
        self.frame_slot_offset(self.plan.frame_slots) | 8
    }

    /// From the stack pointer.
    pub(super) fn frame_slot_offset(&self, slot: u32) -> i32 {
        self.spill_offset(self.allocated.map_or(0, |allocated| allocated.num_spillslots) + slot as usize)
    }

    /// From the stack pointer.
    pub(super) fn spill_offset(&self, slot: usize) -> i32 {
        8 * (self.outgoing_slots + slot) as i32
    }

    pub(super) fn entry_offset(&self, slot: u32) -> i32 {
        self.frame_bytes() + 8 + 8 * slot as i32
    }

    pub(super) fn place(&self, allocation: Allocation) -> Rm {
        match allocation.as_reg() {
            Some(register) => Rm::Register(register.hw_enc() as u8),
            None => RSP.at(self.spill_offset(allocation.index())).into(),
        }
    }

    pub(super) fn outgoing(&mut self, slot: usize) -> Mem {
        self.outgoing_slots = self.outgoing_slots.max(slot + 1);
        RSP.at(8 * slot as i32)
    }

    pub(super) fn entry_value(&mut self, id: ValueId) {
        let (offset, result) = (self.entry_offset(*self.graph[id].data.index()), self.result(id));
        self.asm.mov(W64, result, RSP.at(offset));
    }

    /// Gives the label of the body, which wants every entry slot filled.
    pub(super) fn prologue(&mut self) -> Label {
        let body = self.asm.label();
        if self.graph.entry == Entry::Call {
            self.native_entries(body);
        }
        self.note(Note::Part("body"));
        self.asm.bind(body);
        self.hints.body = self.asm.offset();
        self.asm.alu_imm(Alu::Sub, W64, RSP, self.frame_bytes());
        body
    }

    /// How many slots the code reads above its frame.
    pub(super) fn entry_slots(&self) -> u32 {
        let graph = self.graph;
        if let Entry::Both(pc) = graph.entry {
            return graph.entry_slots(Entry::Osr(pc)) + 1;
        }
        // A call of the body is taken to write the slot of the arguments object, even if nothing reads it.
        if graph.entry == Entry::Call && graph.function_of(Graph::root()).uses_arguments {
            return graph.entry_slots(Entry::Call);
        }
        let read_slot = |id: &ValueId| {
            matches!(graph[*id].opcode, Opcode::Argument | Opcode::OsrValue).then(|| *graph[*id].data.index())
        };
        graph[graph.start].insts.iter().filter_map(read_slot).max().unwrap_or(0) + 1
    }

    pub(super) fn way_in_offset(&self) -> i32 {
        self.entry_offset(self.entry_slots() - 1)
    }

    /// A function of the address of the entry slots. Gives its offset.
    pub(super) fn rust_entry(&mut self, body: Label) -> usize {
        let slots = self.entry_slots() as i32;
        self.note(Note::Part("entry for Rust"));
        let offset = self.asm.offset();
        dynasm!(self.asm.ops; .arch x64
            ; push rbp; push rbx; push r12; push r13; push r14; push r15
            ; mov r13, QWORD self.linked.realm_address as i64
            ; mov r14, QWORD layout::NUMBER_TAG as i64
            ; mov r15, QWORD layout::NOT_POINTER_MASK as i64
            ; sub rsp, 8 * (slots | 1)
            ; mov ecx, slots
            ; next:
            ; mov rax, [rdi + rcx * 8 - 8]
            ; mov [rsp + rcx * 8 - 8], rax
            ; dec ecx
            ; jnz BYTE <next
            ; call =>body
            ; add rsp, 8 * (slots | 1)
            ; pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp
            ; ret
        );
        offset
    }

    pub(super) fn epilogue(&mut self) {
        self.asm.alu_imm(Alu::Add, W64, RSP, self.frame_bytes());
        dynasm!(self.asm.ops; .arch x64; ret);
    }

    /// `Construct` enters at the first byte, and `Call` at [`CALL_ENTRY`]. The unit's address lies between.
    fn native_entries(&mut self, body: Label) {
        let function = self.graph.function_of(Graph::root());
        let checks = self.asm.label();
        let decline = self.out_of_line(|emitter| {
            emitter.asm.mov_imm(RAX, DECLINED);
            dynasm!(emitter.asm.ops; .arch x64; ret);
        });
        let is_constructor = !matches!(function.kind, FunctionKind::Script | FunctionKind::Method);
        self.note(Note::Part("entry for Construct"));
        self.asm.jump(if is_constructor { checks } else { decline });
        self.asm.align(CALL_ENTRY / 2);
        self.note(Note::Address);
        self.asm.ops.push_u64(self.unit);
        self.note(Note::Part("entry for Call"));
        if matches!(function.kind, FunctionKind::BaseClass | FunctionKind::DerivedClass) {
            self.asm.jump(decline);
        }
        self.asm.bind(checks);
        self.asm.alu_imm(Alu::Cmp, W32, REALM.at(layout::REALM_DEPTH), MAX_DEPTH as i32);
        self.asm.jump_if(Cc::ABOVE, decline);
        self.asm.alu_imm(Alu::Cmp, W8, REALM.at(layout::REALM_ATTENTION), 0);
        self.asm.jump_if(Cc::NOT_EQUAL, decline);
        if self.options.counters {
            self.count(self.linked.machine.entries.as_ptr());
        }
        if function.uses_arguments {
            self.adapt_arguments(body);
        } else if function.parameters > 0 {
            let too_few = self.out_of_line(move |emitter| emitter.adapt_arguments(body));
            self.asm.alu_imm(Alu::Cmp, W32, RSI, function.parameters as i32);
            self.asm.jump_if(Cc::BELOW, too_few);
        }
    }

    /// Calls the body with a copy of the caller's slots, padded with `undefined`, and then the
    /// `DeferredArguments` if the function has an arguments object.
    fn adapt_arguments(&mut self, body: Label) {
        let function = self.graph.function_of(Graph::root());
        let header = Local::FIRST_PARAMETER.0 as i32;
        let (copied, bytes) =
            (header + function.parameters as i32, 8 * ((function.entry_locals() + 2) | 1) as i32);
        dynasm!(self.asm.ops; .arch x64
            ; lea rdi, [rsp + 8]
            ; sub rsp, bytes
            ; lea edx, [rsi + header]
            ; xor ecx, ecx
            ; next:
            ; mov rax, [rdi + rcx * 8]
            ; mov [rsp + rcx * 8], rax
            ; inc ecx
            ; cmp ecx, copied
            ; jae BYTE >filled
            ; cmp ecx, edx
            ; jb BYTE <next
            ; missing:
            ; mov QWORD [rsp + rcx * 8], layout::UNDEFINED as i32
            ; inc ecx
            ; cmp ecx, copied
            ; jb BYTE <missing
            ; filled:
        );
        if function.uses_arguments {
            self.asm.store_imm(W64, RSP.at(8 * copied), 0);
            self.asm.store(W64, RSP.at(8 * copied + 8), RDI);
            self.asm.store(W64, RSP.at(8 * copied + 16), RSI);
            if !self.plan.defers_arguments() {
                self.load_bits(RDI, self.unit);
                self.asm.lea(W64, RSI, RSP.at(8 * copied));
                self.call_rust(Helper::MakeArguments);
            }
        }
        self.asm.call(body);
        if function.uses_arguments {
            let put_aside = self.stub(Stub::PutAside);
            self.asm.mov(W64, SCRATCH, RSP.at(8 * copied));
            self.asm.test(W64, SCRATCH, SCRATCH);
            self.asm.unless(Cc::ZERO, |asm| {
                asm.alu_imm(Alu::Sub, W32, SCRATCH.at(layout::COUNT), 1);
                asm.unless(Cc::NOT_ZERO, |asm| asm.call(put_aside));
            });
        }
        dynasm!(self.asm.ops; .arch x64; add rsp, bytes; ret);
    }
}
