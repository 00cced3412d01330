//! Exits: each names its record and jumps to one stub, which saves the registers for Rust to read.

use indexmap::IndexMap;
use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::Emitter;
use super::stubs::Stub;
use crate::ir::machine_code::{Exit, Input, Location, Storage};
use crate::ir::{Repr, ValueId};
use crate::native::plan::ExitSource;
use crate::native::x64::encode::{Alu, Cc, Label, Width::*};
use crate::native::x64::registers::SCRATCH;

impl Emitter<'_> {
    /// The label at which the instruction bails out. It must not have changed an operand by then.
    pub(super) fn bailout(&mut self, id: ValueId) -> Label {
        let exit = self.exit(id, OperandPos::Early);
        if let Some(countdown) = self.linked.countdown(id) {
            let countdown = self.absolute(countdown.as_ptr().expose_provenance());
            self.asm.alu_imm(Alu::Sub, W32, countdown, 1);
            self.asm.jump_if(Cc::ZERO, exit);
        }
        exit
    }

    pub(super) fn always_bail_out(&mut self, id: ValueId) {
        let exit = self.exit(id, OperandPos::Early);
        self.asm.jump(exit);
    }

    /// The label at which the instruction, once it is over, passes an exception on to the caller.
    pub(super) fn unwind(&mut self, id: ValueId) -> Label {
        if !self.graph[id].releases.iter().any(|value| self.plan.may_be_counted(*value)) {
            return self.stub(Stub::Unwind);
        }
        self.exit(id, OperandPos::Late)
    }

    fn exit(&mut self, id: ValueId, position: OperandPos) -> Label {
        assert!(self.open_exit.replace((id, position)).is_none(), "a machine instruction has one exit");
        let (index, leave) = (self.exits.len() as u64, self.stub(Stub::Leave));
        self.detour(leave, move |emitter| emitter.asm.mov_imm(SCRATCH, index))
    }

    /// Asks for what the machine instruction's exit reads. That comes after its own operands, because
    /// regalloc2 can tie a result only to one of the first 32.
    pub(super) fn close_exit(&mut self) {
        if let Some((at, position)) = self.open_exit.take() {
            let inputs = self.exit_inputs(at, position);
            self.exits.push(Exit { at, inputs });
        }
    }

    pub(super) fn shared_inputs(&self) -> IndexMap<ValueId, Input, FxBuildHasher> {
        self.plan.unlisted_inputs.iter().filter_map(|&value| Some((value, self.in_frame(value)?))).collect()
    }

    /// Where every exit finds the value, if it needs no help from the register allocator.
    fn in_frame(&self, value: ValueId) -> Option<Input> {
        let (location, repr) = match self.plan.exit_source(value) {
            ExitSource::Constant => return None,
            ExitSource::Entry(slot) if self.plan.is_deferred_arguments(self.plan.origin(value)) => {
                (Location::Arguments(self.entry_offset(slot)), Repr::Boxed)
            }
            ExitSource::Entry(slot) => (Location::In(Storage::Frame(self.entry_offset(slot))), Repr::Boxed),
            ExitSource::Value(home) => {
                let offset = self.frame_slot_offset(self.plan.kept_slot(home)?);
                (Location::In(Storage::Frame(offset)), self.graph.repr(home))
            }
        };
        Some(Input { value, location, repr, is_unsigned: false })
    }

    fn exit_inputs(&mut self, id: ValueId, position: OperandPos) -> Box<[Input]> {
        let (mut pending, mut inputs) = (SmallVec::<[ValueId; 32]>::new(), SmallVec::<[Input; 16]>::new());
        let stamp = self.exits.len() + 1;
        self.plan.each_exit_input(id, |value| pending.push(value));
        while let Some(value) = pending.pop() {
            if std::mem::replace(&mut self.last_exit[value], stamp) == stamp {
                continue;
            }
            if let Some(input) = self.in_frame(value) {
                inputs.push(input);
                continue;
            }
            let (location, repr) = match self.plan.exit_source(value) {
                ExitSource::Constant | ExitSource::Entry(_) => continue,
                ExitSource::Value(same) if same != value => {
                    pending.push(same);
                    (Location::Same(same), Repr::Boxed)
                }
                ExitSource::Value(_) if self.plan.is_folded(value) => {
                    pending.extend_from_slice(&self.graph[value].args);
                    continue;
                }
                ExitSource::Value(_) => {
                    let register = self.virtual_of(value);
                    let allocation =
                        self.ask(Operand::new(register, OperandConstraint::Any, OperandKind::Use, position));
                    (Location::In(self.storage(allocation)), self.graph.repr(value))
                }
            };
            inputs.push(Input { value, location, repr, is_unsigned: false });
        }
        inputs[..].into()
    }
}
