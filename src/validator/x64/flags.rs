//! The processor's flags, kept as the operation that last set them.

use iced_x86::ConditionCode;

use super::terms::{Term, Terms};

#[derive(Clone, Copy, Default)]
pub enum Flags {
    /// As a span starts, or after a call.
    #[default]
    Any,
    /// The manual leaves them undefined, or the validator does not follow them.
    Unmodelled,
    /// The operands are of this many bytes. `inc` and `dec` do not set the carry.
    Sum {
        a: Term,
        b: Term,
        bytes: u8,
        subtracts: bool,
        sets_carry: bool,
    },
    Logic {
        result: Term,
        bytes: u8,
    },
    /// The true product of two int32s.
    Product(Term),
    /// Only the zero flag is defined. It says whether this is zero.
    Scan(Term),
    Doubles(Term, Term),
}

#[derive(Clone, Copy)]
enum Flag {
    Carry,
    Zero,
    Sign,
    Overflow,
    Parity,
    /// The sign and the overflow differ.
    Less,
}

impl Flags {
    pub fn carry(self, t: &Terms) -> Option<Term> {
        self.flag(t, Flag::Carry)
    }

    pub fn condition(self, t: &Terms, code: ConditionCode) -> Option<Term> {
        use ConditionCode as Cc;
        let flag = |flag: Flag| self.flag(t, flag);
        let holds = match (code, self) {
            (Cc::o | Cc::no, _) => flag(Flag::Overflow)?,
            (Cc::b | Cc::ae, _) => flag(Flag::Carry)?,
            (Cc::e | Cc::ne, _) => flag(Flag::Zero)?,
            (Cc::s | Cc::ns, _) => flag(Flag::Sign)?,
            (Cc::p | Cc::np, _) => flag(Flag::Parity)?,
            (Cc::l | Cc::ge, _) => flag(Flag::Less)?,
            // These three are the cases below, in the form that the graph's comparisons have.
            (Cc::be | Cc::a, Flags::Sum { a, b, subtracts: true, sets_carry: true, .. }) => {
                t.not(t.below(b, a))
            }
            (Cc::be | Cc::a, Flags::Doubles(a, b)) => t.not(t.f_less(b, a)),
            (Cc::le | Cc::g, Flags::Sum { a, b, bytes, subtracts: true, .. }) => {
                t.not(t.less(t.extend(b, bytes), t.extend(a, bytes)))
            }
            (Cc::be | Cc::a, _) => t.or(flag(Flag::Carry)?, flag(Flag::Zero)?),
            (Cc::le | Cc::g, _) => t.or(flag(Flag::Less)?, flag(Flag::Zero)?),
            _ => return None,
        };
        let is_opposite = matches!(code, Cc::no | Cc::ae | Cc::ne | Cc::ns | Cc::np | Cc::ge | Cc::a | Cc::g);
        Some(if is_opposite { t.not(holds) } else { holds })
    }

    fn flag(self, t: &Terms, flag: Flag) -> Option<Term> {
        Some(match (self, flag) {
            (Flags::Any, _) => t.equal(t.fresh(), 0),
            (Flags::Sum { a, b, bytes, subtracts, sets_carry }, _) => {
                let (wide_a, wide_b) = (t.extend(a, bytes), t.extend(b, bytes));
                let wide = if subtracts { t.sub(wide_a, wide_b) } else { t.add(wide_a, wide_b) };
                let (result, signed) = (t.low(wide, bytes), t.extend(wide, bytes));
                match flag {
                    Flag::Carry if !sets_carry => return None,
                    Flag::Carry if subtracts => t.below(a, b),
                    Flag::Carry => t.below(result, a),
                    Flag::Zero if subtracts => t.equal(a, b),
                    Flag::Zero => t.equal(result, 0),
                    Flag::Sign => t.less(signed, 0),
                    Flag::Overflow if bytes < 8 => t.differ(wide, signed),
                    Flag::Overflow => {
                        let signs = if subtracts { t.bit_xor(a, b) } else { t.bit_xor(b, result) };
                        t.less(t.bit_and(signs, t.bit_xor(a, result)), 0)
                    }
                    Flag::Less if subtracts => t.less(wide_a, wide_b),
                    Flag::Less if bytes < 8 => t.less(wide, 0),
                    Flag::Less | Flag::Parity => return None,
                }
            }
            (Flags::Logic { .. }, Flag::Carry | Flag::Overflow) => t.truth(false),
            (Flags::Logic { result, .. } | Flags::Scan(result), Flag::Zero) => t.equal(result, 0),
            (Flags::Logic { result, bytes }, Flag::Sign | Flag::Less) => t.less(t.extend(result, bytes), 0),
            (Flags::Product(wide), Flag::Carry | Flag::Overflow) => t.differ(wide, t.extend32(wide)),
            (Flags::Doubles(..), Flag::Sign | Flag::Overflow | Flag::Less) => t.truth(false),
            (Flags::Doubles(a, b), Flag::Parity) => t.or(t.is_nan(a), t.is_nan(b)),
            (Flags::Doubles(a, b), Flag::Carry) => t.not(t.or(t.f_less(b, a), t.f_equal(b, a))),
            (Flags::Doubles(a, b), Flag::Zero) => t.or(self.flag(t, Flag::Parity)?, t.f_equal(a, b)),
            _ => return None,
        })
    }
}
