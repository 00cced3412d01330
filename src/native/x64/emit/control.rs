//! Phis, jumps, branches, polls, and the ways out that are not exits.

use regalloc2::VReg;

use super::Emitter;
use super::operands::class_of;
use crate::ir::machine_code::{Content, Helper};
use crate::ir::{BlockId, Opcode, Repr, ValueId};
use crate::native::x64::encode::{Alu, Cc, Gpr, Label, Width::*, Xmm};
use crate::native::x64::registers::{RAX, REALM, RSP, SCRATCH};
use crate::optimizer::Fault;
use crate::runtime::layout;

impl Emitter<'_> {
    pub(super) fn control(&mut self, id: ValueId) {
        let inst = &self.graph[id];
        match (inst.opcode, &inst.successors[..]) {
            (Opcode::Jump, &[target]) => {
                if self.cfg.is_retreating(self.block, target) {
                    self.mark_progress();
                }
                // The loop's poll is made here, where its jump can be the one that closes the loop.
                if let Some((poll, past_poll)) = self.past_poll[target] {
                    self.test_attention(poll);
                    self.asm.jump_if(Cc::EQUAL, past_poll);
                }
                self.go_to(target);
            }
            (Opcode::Branch, &[yes, no]) => {
                self.two_ways(yes, no, |emitter, when, target| {
                    emitter.jump_if_bool(inst.args[0], when, target)
                });
            }
            (Opcode::EntrySwitch, &[call, osr]) => {
                self.asm.alu_imm(Alu::Cmp, W64, RSP.at(self.way_in_offset()), 0);
                self.two_ways(call, osr, |emitter, is_call, target| {
                    emitter.asm.jump_if(if is_call { Cc::EQUAL } else { Cc::NOT_EQUAL }, target)
                });
            }
            (Opcode::Return, _) => {
                self.boxed_in(inst.args[0], RAX);
                self.mark_progress();
                self.epilogue();
            }
            (Opcode::Throw, _) => {
                let (exception, site, unwind) = (self.boxed(inst.args[0]), self.temporary(), self.unwind(id));
                self.load_bits(site, self.linked.site(id) as u64);
                self.call_keeping_registers(Helper::Throw, exception, site);
                self.asm.jump(unwind);
            }
            _ => unreachable!("`{}` does not end a block in this way", inst.opcode.name()),
        }
    }

    fn mark_progress(&mut self) {
        if self.options.counters {
            let flag = self.absolute(self.linked.machine.made_progress.as_ptr().expose_provenance());
            self.asm.store_imm(W8, flag, 1);
        }
    }

    fn go_to(&mut self, block: BlockId) {
        if self.next_block != Some(self.destination(block)) {
            let label = self.block_label(block);
            self.asm.jump(label);
        }
    }

    /// Ends the block with a test, turned so that it falls through to the next block if it can.
    pub(super) fn two_ways(
        &mut self,
        yes: BlockId,
        no: BlockId,
        jump_if: impl FnOnce(&mut Self, bool, Label),
    ) {
        let when = self.next_block != Some(self.destination(yes));
        let target = self.block_label(if when { yes } else { no });
        jump_if(self, when, target);
        self.go_to(if when { no } else { yes });
    }

    fn test_attention(&mut self, poll: ValueId) {
        let attention = REALM.at(layout::REALM_ATTENTION);
        match self.graph[poll].opcode {
            Opcode::CheckInterrupt => self.asm.test_byte(attention, layout::MAY_INTERRUPT),
            _ => self.asm.alu_imm(Alu::Cmp, W8, attention, 0),
        }
    }

    pub(super) fn poll(&mut self, id: ValueId) {
        let (unwind, done) = (self.unwind(id), self.asm.label());
        let starts_block = self.asm.offset() == self.block_offset;
        let helper = Helper::for_poll(self.graph[id].opcode);
        let attend = self.detour(done, move |emitter| {
            emitter.call_keeping_registers(helper, RAX, RAX);
            emitter.asm.test(W64, SCRATCH, SCRATCH);
            emitter.asm.jump_if(Cc::ZERO, unwind);
        });
        self.test_attention(id);
        self.asm.jump_if(Cc::NOT_EQUAL, attend);
        if starts_block {
            self.past_poll[self.block] = Some((id, done));
            self.asm.align(32);
        }
        self.asm.bind(done);
    }

    /// The allocator makes the move. Only a constant needs code, since it has no register to move from.
    pub(super) fn upsilon(&mut self, id: ValueId) {
        let inst = &self.graph[id];
        let (phi, value) = (*inst.data.phi(), inst.args[0]);
        let repr = self.graph.repr(phi);
        let mut register = match self.constant_bits(value, repr) {
            None => self.virtual_of(value),
            Some(bits) => {
                self.begin();
                let register = self.new_virtual(class_of(repr), Content::Nothing);
                let Gpr(number) = self.virtual_result(register);
                match repr {
                    Repr::Float64 | Repr::Float32 => self.load_float_bits(Xmm(number), bits),
                    _ => self.load_bits(Gpr(number), bits),
                }
                register
            }
        };
        // Planted fault.
        if self.has_fault(Fault::PhiMoveCycle) && repr == Repr::Int32 {
            register = self.sent_to(self.plan.home(value)).unwrap_or(register);
        }
        self.sent.insert(phi, register);
    }

    fn sent_to(&self, phi: ValueId) -> Option<VReg> {
        self.sent.get(&phi).copied()
    }

    fn needed_phis(&self, block: BlockId) -> Vec<ValueId> {
        self.graph
            .phis(block)
            .filter(|&phi| self.graph[phi].opcode == Opcode::Phi && self.plan.is_needed(phi))
            .collect()
    }

    pub(super) fn phi_parameters(&mut self, block: BlockId) -> Vec<VReg> {
        self.needed_phis(block).into_iter().map(|phi| self.virtual_of(phi)).collect()
    }

    pub(super) fn phi_arguments(&self, block: BlockId) -> Vec<VReg> {
        let phis = self.graph.successors(block).iter().flat_map(|next| self.needed_phis(*next));
        phis.filter_map(|phi| self.sent_to(phi)).collect()
    }
}
