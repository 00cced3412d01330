//! The validator's meaning of each machine instruction, against the processor.
//!
//! The instructions are random bytes, so they take in forms that the back end never makes. Each runs after a
//! comparison and before a `setcc`, so that the flags that it reads and sets are tested too.

use std::collections::BTreeSet;
use std::mem::offset_of;

use dynasmrt::dynasm;
use fastrand::Rng;
use iced_x86::{Decoder, DecoderOptions, FlowControl, InstructionInfoFactory, Mnemonic, Register};

use super::encode::{Assembler, Gpr, Sse, Width::W64, Xmm};
use super::registers::{RAX, RDI, RSP};
use crate::ir::text::format_instruction;
use crate::native::pages::Pages;
use crate::validator::x64::tests::{Registers, run_concretely, sample};

const COMPARE_RSI_RDI: [u8; 3] = [0x48, 0x3b, 0xf7];
const SIGN_EXTEND_EAX: u8 = 0x99;

/// Every mnemonic that has a meaning, but for those that jump or use the stack, and most `setcc` and `cmovcc`.
const WANTED: &str = "Add Addsd Addss And Andps Bsr Cdq Cmovg Cmovs Cmp Cmpsd Cvtsd2ss Cvtsi2sd Cvtsi2ss Cvtss2sd \
    Cvttsd2si Cvttss2si Dec Divsd Divss Idiv Imul Inc Lea Maxsd Minsd Mov Movaps Movq Movsd Movss Movsx Movsxd Movzx \
    Mulsd Mulss Neg Nop Or Orps Rcr Roundsd Sar Sete Shl Shr Sqrtsd Sqrtss Sub Subsd Subss Test Ucomisd Ucomiss Xor Xorps";

fn random_instruction(random: &mut Rng) -> Vec<u8> {
    let mut bytes: Vec<u8> =
        random.choice([None, None, Some(0x66), Some(0xf2), Some(0xf3)]).unwrap().into_iter().collect();
    if random.bool() {
        bytes.push(0x40 | random.u8(..16));
    }
    match random.u8(..40) {
        0 => bytes.extend([0x0f, 0x3a, 0x0b]),
        1 => bytes.extend([0x0f, 0xc2]),
        2..20 => bytes.extend([0x0f, random.u8(..)]),
        _ => bytes.push(random.u8(..)),
    }
    // Two registers, the memory at `rbx`, or any address.
    let operands = random.u8(..);
    bytes.push(random.choice([operands | 0xc0, operands | 0xc0, operands & 0x38 | 3, operands]).unwrap());
    bytes.extend(if random.bool() { random.u64(..12) } else { sample(random) }.to_le_bytes());
    bytes
}

/// A function that loads the registers from its argument, runs the bytes, and stores the registers back.
fn harness(bytes: &[u8]) -> Pages {
    let mut asm = Assembler::new();
    let others = || (0..16).map(Gpr).filter(|register| ![RSP, RDI].contains(register));
    let general = |register: Gpr| RDI.at(8 * i32::from(register.0));
    let float = |number: u8| RDI.at(offset_of!(Registers, float) as i32 + 8 * i32::from(number));
    dynasm!(asm.ops; .arch x64; push rbx; push rbp; push r12; push r13; push r14; push r15; push rdi);
    (0..16).for_each(|number| asm.sse(Sse::LOAD, Xmm(number), float(number)));
    others().chain([RDI]).for_each(|register| asm.mov(W64, register, general(register)));
    asm.ops.extend(bytes);
    dynasm!(asm.ops; .arch x64; xchg rdi, [rsp]);
    (0..16).for_each(|number| asm.sse(Sse::STORE, Xmm(number), float(number)));
    others().for_each(|register| asm.store(W64, general(register), register));
    dynasm!(asm.ops; .arch x64; pop rax);
    asm.store(W64, general(RDI), RAX);
    dynasm!(asm.ops; .arch x64; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx; ret);
    Pages::load(&asm.finish().unwrap(), 0).unwrap()
}

#[test]
fn each_instruction_that_has_a_meaning_does_that() {
    let (mut random, mut seen, mut info) =
        (Rng::with_seed(1), BTreeSet::new(), InstructionInfoFactory::new());
    for _ in 0..150_000 {
        let bytes = random_instruction(&mut random);
        let instruction = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
        let uses_stack = info
            .info(&instruction)
            .used_registers()
            .iter()
            .any(|used| used.register().full_register() == Register::RSP);
        if instruction.is_invalid() || instruction.flow_control() != FlowControl::Next || uses_stack {
            continue;
        }
        let mut code = COMPARE_RSI_RDI.to_vec();
        code.extend((instruction.mnemonic() == Mnemonic::Idiv).then_some(SIGN_EXTEND_EAX));
        code.extend(&bytes[..instruction.len()]);
        if random.u8(..4) > 0 {
            code.extend([0x41, 0x0f, 0x90 | random.u8(..16), 0xc0]);
        }
        let mut pages = None;
        for _ in 0..8 {
            let mut words = || std::array::from_fn(|_| sample(&mut random));
            let mut registers = Registers { general: words(), float: words(), memory: words()[0] };
            let address = &raw mut registers;
            registers.general[3] = (address.expose_provenance() + offset_of!(Registers, memory)) as u64;
            let (before, Some(expected)) = (registers, run_concretely(&code, &registers)) else { break };
            let function = pages.get_or_insert_with(|| harness(&code)).as_ptr();
            // SAFETY: the harness keeps what a caller needs. If the meaning is right, the instruction touches only
            // registers and `memory`, and does not trap.
            unsafe {
                std::mem::transmute::<*const u8, extern "C" fn(*mut Registers)>(function)(&raw mut registers)
            };
            assert_eq!(
                registers,
                expected,
                "{code:02x?}, `{}`, from {before:x?}",
                format_instruction(&instruction)
            );
            seen.insert(format!("{:?}", instruction.mnemonic()));
        }
    }
    let missing: Vec<&str> = WANTED.split_whitespace().filter(|name| !seen.contains(*name)).collect();
    assert_eq!(missing, [""; 0]);
}
