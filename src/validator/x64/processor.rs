//! Decodes the bytes, and runs each instruction on terms. `sse` has the instructions on floats.
//!
//! Only the forms that are here have a meaning. `native/x64/processor_tests.rs` holds them to the processor.

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::exit_routine;
use super::flags::Flags;
use super::path::{Ending, Path};
use super::span::{RAX, RBP, RDX, RSP, Span};
use super::terms::{Op, Term, Terms, Variable};
use crate::ir::machine_code::Storage;

pub(super) const NO_MEANING: Ending =
    Ending::Unmodelled("it has an instruction that the validator has no meaning for");
const NO_FLAG: Ending = Ending::Unmodelled("it reads a flag that is not defined");
const MAX_PATHS: usize = 1000;
/// A branch copies its path so far. This bounds the memory that all the copies take.
const MAX_COPIED_STEPS: usize = 1 << 23;

fn decoder(bytes: &[u8], offset: usize) -> Decoder<'_> {
    Decoder::with_ip(64, bytes.get(offset..).unwrap_or_default(), offset as u64, DecoderOptions::NONE)
}

pub fn decode(bytes: &[u8], offset: usize) -> Instruction {
    decoder(bytes, offset).decode()
}

pub struct Exploration<'a> {
    pub start: usize,
    /// The offsets at which the span ends.
    pub stops: &'a [usize],
    /// Whether it must run an instruction before it may stop, as it must to close a loop.
    pub must_move: bool,
    /// A longer path is taken for a loop.
    pub max_steps: usize,
}

/// Every way through the span. Some may be impossible.
pub fn explore(span: &Span, exploration: &Exploration) -> Vec<(Path, Ending)> {
    let (t, bytes, mut copied_steps) = (span.terms, &span.subject.code.bytes, 0);
    let mut reader = decoder(bytes, 0);
    let (mut pending, mut finished) = (vec![(Path::default(), exploration.start)], Vec::new());
    while let Some((mut path, mut at)) = pending.pop() {
        let ending = loop {
            if exploration.stops.contains(&at) && !(exploration.must_move && path.steps.is_empty()) {
                break Ending::At(at);
            } else if path.steps.len() > exploration.max_steps {
                break Ending::Unmodelled("it has a loop of its own");
            } else if finished.len() + pending.len() > MAX_PATHS + exploration.max_steps / 16
                || copied_steps > MAX_COPIED_STEPS
            {
                pending.clear();
                path.conditions.clear();
                break Ending::Unmodelled("it has too many paths");
            }
            // At the end there is nothing to read, which is no instruction.
            reader.set_position(at.min(bytes.len())).expect("the position is within the bytes");
            reader.set_ip(at as u64);
            let instruction = reader.decode();
            path.steps.push(at);
            if exit_routine::take(span, &mut path, &instruction) {
                break Ending::Returns;
            }
            at = instruction.next_ip() as usize;
            match (Processor { span, t, path: &mut path, instruction }).step() {
                Err(ending) => break ending,
                Ok(Next::Follow) => {}
                Ok(Next::Jump(target)) => at = target,
                Ok(Next::Branch(taken, target)) => {
                    let is_known =
                        |truth: Term| t.constant(truth) == Some(1) || path.conditions.contains(&truth);
                    if is_known(taken) {
                        at = target;
                    } else if !is_known(t.not(taken)) {
                        copied_steps += path.steps.len();
                        let mut other = path.clone();
                        other.conditions.push(taken);
                        pending.push((other, target));
                        path.conditions.push(t.not(taken));
                    }
                }
            }
        };
        finished.push((path, ending));
    }
    finished
}

enum Next {
    Follow,
    Jump(usize),
    Branch(Term, usize),
}

pub(super) struct Processor<'a> {
    pub span: &'a Span<'a>,
    pub t: &'a Terms,
    pub path: &'a mut Path,
    pub instruction: Instruction,
}

pub fn storage(register: Register) -> Result<Storage, Ending> {
    use Register::{AH, BH, CH, DH};
    if register.is_xmm() && register.number() < 16 {
        Ok(Storage::Float(register.number() as u8))
    } else if register.is_gpr() && !matches!(register, AH | BH | CH | DH) {
        Ok(Storage::General(register.full_register().number() as u8))
    } else {
        Err(NO_MEANING)
    }
}

impl Processor<'_> {
    fn step(&mut self) -> Result<Next, Ending> {
        let instruction = self.instruction;
        let has_prefix =
            instruction.has_lock_prefix() || instruction.has_rep_prefix() || instruction.has_repne_prefix();
        if instruction.is_invalid() {
            return Err(Ending::Violates("it runs bytes that are no instruction"));
        } else if has_prefix || instruction.has_segment_prefix() {
            return Err(NO_MEANING);
        } else if instruction.flow_control() != FlowControl::Next || instruction.is_stack_instruction() {
            return self.control();
        }
        self.integer().map(|()| Next::Follow)
    }

    fn control(&mut self) -> Result<Next, Ending> {
        let (t, span, instruction) = (self.t, self.span, self.instruction);
        // Processors differ in what a prefix of size does to these.
        let bytes = &span.subject.code.bytes[instruction.ip() as usize..];
        let is_prefix = |byte: u8| matches!(byte, 0x66 | 0x67 | 0x40..=0x4f);
        if is_prefix(bytes[0]) && (bytes[0] >= 0x66 || bytes.get(1).is_some_and(|&second| is_prefix(second)))
        {
            return Err(NO_MEANING);
        }
        let (is_direct, target) =
            (instruction.op0_kind() == OpKind::NearBranch64, instruction.near_branch64());
        let code = t.variable(Variable::Code);
        match instruction.mnemonic() {
            _ if instruction.is_jcc_short_or_near() => {
                return Ok(Next::Branch(self.condition()?, target as usize));
            }
            Mnemonic::Jmp if is_direct => return Ok(Next::Jump(target as usize)),
            Mnemonic::Call if is_direct && target as usize == span.subject.code.hints.body => {
                self.path.call(span, t.add(code, target))?
            }
            Mnemonic::Call if is_direct => {
                self.push(t.add(code, instruction.next_ip()))?;
                return Ok(Next::Jump(target as usize));
            }
            Mnemonic::Call if instruction.is_call_near_indirect() => {
                let target = self.read(0)?;
                self.path.call(span, target)?;
            }
            Mnemonic::Ret => return self.come_back(),
            Mnemonic::Push if self.width(0) == 8 => {
                let word = self.read(0)?;
                self.push(word)?;
            }
            Mnemonic::Pop if instruction.op0_kind() == OpKind::Register && self.width(0) == 8 => {
                let word = self.pop(0)?;
                self.write(0, word)?;
            }
            Mnemonic::Leave => {
                self.path.set_register(span, RSP, self.register(RBP))?;
                let word = self.pop(0)?;
                self.path.set_register(span, RBP, word)?;
            }
            _ => return Err(NO_MEANING),
        }
        Ok(Next::Follow)
    }

    fn come_back(&mut self) -> Result<Next, Ending> {
        let extra = if self.instruction.op_count() == 0 { 0 } else { self.instruction.immediate16().into() };
        if self.path.stack_pointer(self.span) == self.span.subject.code.records.frame_bytes && extra == 0 {
            return Err(Ending::Returns);
        }
        let address = self.pop(extra)?;
        match self.t.split(address) {
            (Some(base), offset) if base == self.t.variable(Variable::Code) => {
                Ok(Next::Jump(offset as usize))
            }
            _ => Err(Ending::Violates("it returns to what is no return address")),
        }
    }

    fn push(&mut self, word: Term) -> Result<(), Ending> {
        let address = self.t.offset(self.register(RSP), -8);
        self.path.set_register(self.span, RSP, address)?;
        self.path.write(self.span, address, 8, word)
    }

    fn pop(&mut self, extra: i32) -> Result<Term, Ending> {
        let word = self.path.read(self.span, self.register(RSP), 8)?;
        self.path.set_register(self.span, RSP, self.t.offset(self.register(RSP), 8 + extra))?;
        Ok(word)
    }

    fn integer(&mut self) -> Result<(), Ending> {
        use Mnemonic::*;
        let (t, mnemonic, bytes) = (self.t, self.instruction.mnemonic(), self.width(0));
        let result = match mnemonic {
            Nop | Prefetcht0 => return Ok(()),
            Mov | Movzx => self.read(1)?,
            Movsx | Movsxd => t.extend(self.read(1)?, self.width(1)),
            Lea => self.address()?,
            Add | Sub | Cmp | Inc | Dec | Neg => {
                let (a, b) = match mnemonic {
                    Inc | Dec => (self.read(0)?, t.word(1)),
                    Neg => (t.word(0), self.read(0)?),
                    _ => (self.read(0)?, t.low(self.read(1)?, bytes)),
                };
                let (subtracts, sets_carry) =
                    (!matches!(mnemonic, Add | Inc), !matches!(mnemonic, Inc | Dec));
                self.path.flags = Flags::Sum { a, b, bytes, subtracts, sets_carry };
                if subtracts { t.sub(a, b) } else { t.add(a, b) }
            }
            And | Test => self.logic(Op::BitAnd)?,
            Or => self.logic(Op::BitOr)?,
            Xor => self.logic(Op::BitXor)?,
            Shl | Shr | Sar | Rcr if bytes >= 4 => self.shift()?,
            Imul if self.instruction.op_count() > 1 && bytes >= 4 => {
                let last = self.instruction.op_count() - 1;
                let product = t.mul(t.extend(self.read(last - 1)?, bytes), t.extend(self.read(last)?, bytes));
                self.path.flags = if bytes == 4 { Flags::Product(product) } else { Flags::Unmodelled };
                product
            }
            Cdq => return self.path.set_register(self.span, RDX, self.sign_of_eax()),
            Idiv if bytes == 4 => return self.divide(),
            Bsr if bytes == 4 => {
                let source = self.read(1)?;
                self.path.flags = Flags::Scan(source);
                // With no bit set, the whole register is undefined.
                let found = t.ite(t.equal(source, 0), t.fresh(), t.sub(31, t.leading_zeros(source)));
                return self.path.set_register(self.span, storage(self.instruction.op0_register())?, found);
            }
            // These are `setcc` and `cmovcc`.
            _ if self.instruction.condition_code() != iced_x86::ConditionCode::None => {
                match self.instruction.op_count() {
                    1 => t.ite(self.condition()?, 1, 0),
                    2 => t.ite(self.condition()?, self.read(1)?, self.read(0)?),
                    _ => return Err(NO_MEANING),
                }
            }
            _ => return self.sse(),
        };
        if matches!(mnemonic, Cmp | Test) { Ok(()) } else { self.write(0, result) }
    }

    fn logic(&mut self, op: Op) -> Result<Term, Ending> {
        let (a, b, bytes) = (self.read(0)?, self.read(1)?, self.width(0));
        let result = self.t.apply(op, &[a, self.t.low(b, bytes)]);
        self.path.flags = Flags::Logic { result, bytes };
        Ok(result)
    }

    fn shift(&mut self) -> Result<Term, Ending> {
        let (t, bytes) = (self.t, self.width(0));
        let (word, count) = (self.read(0)?, t.bit_and(self.read(1)?, 8 * u64::from(bytes) - 1));
        let flags = std::mem::replace(&mut self.path.flags, Flags::Unmodelled);
        Ok(match self.instruction.mnemonic() {
            Mnemonic::Shl => t.shl(word, count),
            Mnemonic::Shr => t.shr(word, count),
            Mnemonic::Sar => t.sar(t.extend(word, bytes), count),
            _ if t.constant(count) == Some(1) => {
                t.bit_or(t.shr(word, 1), t.ite(flags.carry(t).ok_or(NO_FLAG)?, 1 << (8 * bytes - 1), 0))
            }
            _ => return Err(NO_MEANING),
        })
    }

    fn sign_of_eax(&self) -> Term {
        self.t.low32(self.t.sar(self.t.extend32(self.register(RAX)), 63))
    }

    fn divide(&mut self) -> Result<(), Ending> {
        let t = self.t;
        if self.register(RDX) != self.sign_of_eax() {
            return Err(Ending::Unmodelled("it divides a number of more than 32 bits"));
        }
        let (dividend, divisor) = (t.extend32(self.register(RAX)), t.extend32(self.read(0)?));
        let quotient = t.div(dividend, divisor);
        self.path.demands.push(t.and(t.differ(divisor, 0), t.equal(quotient, t.extend32(quotient))));
        self.path.flags = Flags::Unmodelled;
        self.path.set_register(self.span, RAX, t.low32(quotient))?;
        self.path.set_register(self.span, RDX, t.low32(t.rem(dividend, divisor)))
    }

    fn condition(&self) -> Result<Term, Ending> {
        self.path.flags.condition(self.t, self.instruction.condition_code()).ok_or(NO_FLAG)
    }

    fn register(&self, register: Storage) -> Term {
        self.path.changes.get(self.span, register)
    }

    /// In bytes. Only the low half of an XMM register is followed, and no instruction here moves the high half
    /// into it.
    pub(super) fn width(&self, operand: u32) -> u8 {
        match self.instruction.op_kind(operand) {
            OpKind::Register => self.instruction.op_register(operand).size().min(8) as u8,
            OpKind::Memory => self.instruction.memory_size().size().min(16) as u8,
            _ => 8,
        }
    }

    fn address(&self) -> Result<Term, Ending> {
        let (t, instruction) = (self.t, self.instruction);
        let part = |register: Register| match register {
            Register::None => Ok(t.word(0)),
            _ if register.is_gpr64() => Ok(self.register(storage(register)?)),
            _ => Err(NO_MEANING),
        };
        if instruction.memory_base() == Register::None {
            return Err(NO_MEANING);
        }
        let index =
            t.shl(part(instruction.memory_index())?, u64::from(instruction.memory_index_scale().ilog2()));
        Ok(t.add(t.add(part(instruction.memory_base())?, index), instruction.memory_displacement64()))
    }

    /// With zeros above its width. An immediate has its sign extended.
    pub(super) fn read(&mut self, operand: u32) -> Result<Term, Ending> {
        let (instruction, bytes) = (self.instruction, self.width(operand));
        match instruction.op_kind(operand) {
            OpKind::Register => {
                Ok(self.t.low(self.register(storage(instruction.op_register(operand))?), bytes))
            }
            OpKind::Memory if instruction.memory_base() == Register::RIP => self.literal(bytes),
            OpKind::Memory if matches!(bytes, 1 | 2 | 4 | 8) => {
                self.path.read(self.span, self.address()?, bytes)
            }
            _ => instruction.try_immediate(operand).map(|bits| self.t.word(bits)).map_err(|_| NO_MEANING),
        }
    }

    fn literal(&self, bytes: u8) -> Result<Term, Ending> {
        let (start, length) = (self.instruction.memory_displacement64() as usize, usize::from(bytes));
        let literal = self.span.subject.code.bytes.get(start..).and_then(|rest| rest.get(..length));
        let literal = literal.filter(|_| bytes < 16 || start % 16 == 0);
        let literal =
            literal.ok_or(Ending::Violates("it reads a literal that is not there, or out of line"))?;
        Ok(self.t.word(literal.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))))
    }

    pub(super) fn write(&mut self, operand: u32, word: Term) -> Result<(), Ending> {
        let (t, bytes) = (self.t, self.width(operand));
        match self.instruction.op_kind(operand) {
            OpKind::Register => {
                let register = storage(self.instruction.op_register(operand))?;
                let kept = if bytes < 4 {
                    t.bit_and(self.register(register), u64::MAX << (8 * bytes))
                } else {
                    t.word(0)
                };
                self.path.set_register(self.span, register, t.bit_or(t.low(word, bytes), kept))
            }
            OpKind::Memory if matches!(bytes, 1 | 2 | 4 | 8) => {
                self.path.write(self.span, self.address()?, bytes, word)
            }
            _ => Err(NO_MEANING),
        }
    }
}
