//! The instructions on floats, in the processor's usual mode: rounding to nearest, with no flush to zero.
//!
//! A NaN's bits matter here, since a box with the wrong ones is a pointer.

use iced_x86::{Mnemonic, OpKind};

use super::flags::Flags;
use super::path::Ending;
use super::processor::{NO_MEANING, Processor};
use super::terms::{LOW32, Op, Term};

const QUIET_NAN: u64 = 0x7ff8 << 48;
const QUIET_NAN32: u64 = 0x7fc0 << 16;
const SIGN: u64 = 1 << 63;
const SIGN32: u64 = 1 << 31;
/// How many more bits a double's significand has than a float32's.
const EXTRA_DIGITS: u64 = 29;

impl Processor<'_> {
    pub(super) fn sse(&mut self) -> Result<(), Ending> {
        use Mnemonic::*;
        let (t, instruction) = (self.t, self.instruction);
        let is_from_register = instruction.op1_kind() == OpKind::Register;
        let is_in_registers = is_from_register && instruction.op0_kind() == OpKind::Register;
        let result = match instruction.mnemonic() {
            Movss if is_in_registers => {
                let single = self.single(1)?;
                self.merged(single)?
            }
            Movss | Movsd | Movq => self.read(1)?,
            Movaps if is_in_registers => self.read(1)?,
            Andps => t.bit_and(self.read(0)?, self.read(1)?),
            Orps => t.bit_or(self.read(0)?, self.read(1)?),
            Xorps => t.bit_xor(self.read(0)?, self.read(1)?),

            Addsd => self.arithmetic(Op::FAdd)?,
            Subsd => self.arithmetic(Op::FSub)?,
            Mulsd => self.arithmetic(Op::FMul)?,
            Divsd => self.arithmetic(Op::FDiv)?,
            Sqrtsd => self.arithmetic(Op::FSqrt)?,
            Addss => self.single_arithmetic(Op::FAdd32)?,
            Subss => self.single_arithmetic(Op::FSub32)?,
            Mulss => self.single_arithmetic(Op::FMul32)?,
            Divss => self.single_arithmetic(Op::FDiv32)?,
            Sqrtss => self.single_arithmetic(Op::FSqrt32)?,
            Roundsd => match instruction.immediate8() {
                8 => self.arithmetic(Op::Nearest)?,
                9 => self.arithmetic(Op::Floor)?,
                10 => self.arithmetic(Op::Ceil)?,
                11 => self.arithmetic(Op::Trunc)?,
                _ => return Err(NO_MEANING),
            },
            Minsd | Maxsd => {
                let (a, b) = (self.read(0)?, self.read(1)?);
                t.ite(if instruction.mnemonic() == Minsd { t.f_less(a, b) } else { t.f_less(b, a) }, a, b)
            }
            // "Not less or equal."
            Cmpsd if instruction.op_count() == 3 && instruction.immediate8() == 6 => {
                let (a, b) = (self.read(0)?, self.read(1)?);
                t.ite(t.or(t.f_less(a, b), t.f_equal(a, b)), 0, u64::MAX)
            }
            Ucomisd => {
                self.path.flags = Flags::Doubles(self.read(0)?, self.read(1)?);
                return Ok(());
            }
            Ucomiss => {
                self.path.flags = Flags::Doubles(t.widen(self.single(0)?), t.widen(self.single(1)?));
                return Ok(());
            }

            Cvtsi2sd => t.from_int(t.extend(self.read(1)?, self.width(1))),
            Cvtsi2ss if self.width(1) == 4 => {
                let single = t.narrow(t.from_int(t.extend32(self.read(1)?)));
                self.merged(single)?
            }
            Cvttsd2si if self.width(0) == 8 => t.chop64(self.read(1)?),
            Cvttsd2si => t.chop32(self.read(1)?),
            Cvttss2si if self.width(0) == 4 => t.chop32(t.widen(self.single(1)?)),
            Cvtss2sd => {
                let single = self.single(1)?;
                let sign = t.shl(t.bit_and(single, SIGN32), 32);
                let nan =
                    t.bit_or(t.bit_or(sign, t.shl(t.bit_and(single, !SIGN32), EXTRA_DIGITS)), QUIET_NAN);
                t.ite(t.is_nan32(single), nan, t.widen(single))
            }
            Cvtsd2ss => {
                let double = self.read(1)?;
                let sign = t.shr(t.bit_and(double, SIGN), 32);
                let nan =
                    t.bit_or(t.bit_or(sign, t.bit_and(t.shr(double, EXTRA_DIGITS), SIGN32 - 1)), QUIET_NAN32);
                self.merged(t.ite(t.is_nan(double), nan, t.narrow(double)))?
            }
            _ => return Err(NO_MEANING),
        };
        self.write(0, result)
    }

    fn single(&mut self, operand: u32) -> Result<Term, Ending> {
        Ok(self.t.low32(self.read(operand)?))
    }

    /// The first operand, with its low 32 bits replaced.
    fn merged(&mut self, single: Term) -> Result<Term, Ending> {
        Ok(self.t.bit_or(self.t.bit_and(self.read(0)?, !LOW32), self.t.low32(single)))
    }

    /// A NaN result is the first operand that is one, made quiet, or else the processor's own.
    fn arithmetic(&mut self, op: Op) -> Result<Term, Ending> {
        let (t, both) = (self.t, [self.read(0)?, self.read(1)?]);
        let operands = &both[2 - op.arity()..];
        let first_nan = |otherwise: Term, &operand: &Term| t.ite(t.is_nan(operand), operand, otherwise);
        let (result, nan) = (t.apply(op, operands), operands.iter().rev().fold(t.word(SIGN), first_nan));
        Ok(t.ite(t.is_nan(result), t.bit_or(nan, QUIET_NAN), result))
    }

    fn single_arithmetic(&mut self, op: Op) -> Result<Term, Ending> {
        let (t, both) = (self.t, [self.single(0)?, self.single(1)?]);
        let operands = &both[2 - op.arity()..];
        let first_nan = |otherwise: Term, &operand: &Term| t.ite(t.is_nan32(operand), operand, otherwise);
        let (result, nan) = (t.apply(op, operands), operands.iter().rev().fold(t.word(SIGN32), first_nan));
        self.merged(t.ite(t.is_nan32(result), t.bit_or(nan, QUIET_NAN32), result))
    }
}
