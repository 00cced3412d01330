//! The planted faults that are a wrong edit of the finished code. None changes its length.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic::*, Register};

use crate::ir::machine_code::{Input, Location, Records, Storage};
use crate::ir::{Graph, Opcode, Repr};
use crate::native::{Emitted, Note};
use crate::optimizer::Fault;
use crate::runtime::layout;

const NO_OP: u8 = 0x90;

pub(super) fn plant(fault: Fault, graph: &Graph, emitted: &mut Emitted) {
    edit_records(fault, &mut emitted.code.records);
    let ends = emitted.notes.iter().skip(1).map(|(offset, _)| *offset).chain([emitted.code_bytes]);
    for (&(start, note), end) in emitted.notes.iter().zip(ends) {
        let (Note::Inst(id) | Note::OutOfLine(Some(id))) = note else { continue };
        let bytes = &mut emitted.code.bytes[start..end];
        let instructions: Vec<Instruction> =
            Decoder::new(64, bytes, DecoderOptions::NONE).into_iter().collect();
        let mut previous = Instruction::default();
        for instruction in instructions {
            let own = &mut bytes[instruction.ip() as usize..instruction.next_ip() as usize];
            edit(fault, graph[id].opcode, [previous, instruction], own);
            previous = instruction;
        }
    }
}

/// `opcode` is that of the graph's instruction. A conditional jump has its condition in its second byte.
fn edit(fault: Fault, opcode: Opcode, [previous, instruction]: [Instruction; 2], bytes: &mut [u8]) {
    use Fault::*;
    let (first, base) = (instruction.op0_register(), instruction.memory_base());
    match (fault, opcode, instruction.mnemonic()) {
        (WrongCondition, Opcode::Branch, Jl | Jle | Jg | Jge) => bytes[1] ^= 2,
        (SignedBoundsCheck, Opcode::GuardBounds, Jae) => bytes[1] = 0x8d,
        (AppendPastCapacity, Opcode::Append, Jae) => bytes[1] = 0x87,
        (LoopNeverPolls, Opcode::Jump, Je) => bytes[..2].copy_from_slice(&[NO_OP, 0xe9]),
        // Each has `rdx` for `rcx`.
        (ClobberedRegister, Opcode::GuardShape, Mov) if first == Register::RCX => bytes[1] += 1,
        (ClobberedRegister, Opcode::GuardShape, Lea | Cmp) if first == Register::RCX => bytes[2] += 8,
        (MissingSignExtension, _, Movsxd) => (bytes[0], bytes[1]) = (bytes[0] & !8, 0x8b),
        (SignedLoadIsUnsigned, Opcode::LoadTyped, Movsx) => bytes[usize::from(bytes[0] != 0x0f) + 1] -= 8,
        (WrongFieldOffset, Opcode::LoadSlot, Mov)
            if base != Register::RSP
                && instruction.memory_displ_size() == 1
                && instruction.memory_displacement64() > layout::OBJECT_SLOTS as u64 =>
        {
            bytes[bytes.len() - 1] -= 8
        }
        (MissingPointerTest, Opcode::GuardShape, Jne) if previous.mnemonic() == Test => bytes.fill(NO_OP),
        (DepthNotRestored, Opcode::Generic, Sub) if base == Register::R13 => bytes.fill(NO_OP),
        (MissingNanTest, Opcode::Box, Jp)
        | (StoredNanKeepsPayload, Opcode::StoreTyped, Jp)
        | (MissingOverflowJump, Opcode::AddI32 | Opcode::SubI32, Jo)
        | (OverflowNotUndone, Opcode::AddI32, Sub)
        | (MissingRetain, Opcode::Retain, Add) => bytes.fill(NO_OP),
        _ => {}
    }
}

fn edit_records(fault: Fault, records: &mut Records) {
    for exit in &mut records.exits {
        let mut ints = exit.inputs.iter_mut().filter(|input| input.repr == Repr::Int32);
        match fault {
            Fault::BailoutLocation => {
                if let (Some(first), Some(second)) = (ints.next(), ints.next()) {
                    std::mem::swap(&mut first.location, &mut second.location);
                }
            }
            Fault::BailoutUnsigned => ints.for_each(|input| input.is_unsigned = true),
            Fault::WrongSpillSlot => {
                for Input { location, .. } in ints {
                    if let Location::In(Storage::Frame(offset)) = location {
                        *offset += 8;
                    }
                }
            }
            _ => {}
        }
    }
}
