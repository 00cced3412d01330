//! Writes a rule as SMT-LIB, over the theories in `proofs/theory/`, and reads its parameters from a model.

use z3::Model;
use z3::ast::{BV, Bool, Int};

use super::samples::non_number;
use crate::ir::{Constant, Prim, Scalar};
use crate::runtime::Kinds;
use crate::validator::logic::rules::{Method, Pattern, Rule};
use crate::validator::logic::smt::{
    declare_probe, is_uninterpreted, sort_name, values_theory, write_has_kind,
};
use crate::validator::logic::{Datum, Sort};

const INTEGERS: &str = include_str!("../../../proofs/theory/integers.smt2");
const PRODUCTS: &str = include_str!("../../../proofs/theory/products-exact.smt2");
const FLOATS: &str = include_str!("../../../proofs/theory/floats-exact.smt2");
const WHOLE_DOUBLES: &str = include_str!("../../../proofs/theory/whole-doubles.smt2");

/// The bits of exponent and of significand in a float32 and a double.
const FULL: [(u32, u32); 2] = [(8, 24), (11, 53)];
/// The significands at reduced width. As at full width, the second is at least twice the first, plus two.
pub const REDUCED_DIGITS: [u32; 2] = [5, 12];
const REDUCED: Encoding = Encoding::Scaled([(4, REDUCED_DIGITS[0]), (6, REDUCED_DIGITS[1])]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// The validator's exact theory.
    Bits,
    /// The same with these smaller float formats, and with bounds such as `fits54` scaled to match.
    Scaled([(u32, u32); 2]),
    /// `whole-doubles.smt2`.
    Integers,
}

/// A parameter's value in a model. Unlike a [`Datum`], it may leave the solver's context.
#[derive(Clone, Copy)]
pub enum Reading {
    Scalar(Scalar),
    Number(f64),
    NonNumber(Kinds, i64),
}

impl From<Reading> for Datum {
    fn from(reading: Reading) -> Datum {
        match reading {
            Reading::Scalar(scalar) => Datum::Scalar(scalar),
            Reading::Number(number) => Datum::Constant(Constant::number(number)),
            Reading::NonNumber(kind, id) => non_number(kind, id),
        }
    }
}

/// Whether it needs `values.smt2`, whose datatype not every solver can read.
pub fn uses_values(rule: &Rule) -> bool {
    mentions(rule, |pattern| pattern.sort(&rule.parameters) == Sort::Value)
}

fn uses_unknown_functions(rule: &Rule) -> bool {
    mentions(rule, |pattern| matches!(pattern, Pattern::Apply(prim, _) if is_uninterpreted(*prim)))
}

fn mentions(rule: &Rule, test: impl Fn(&Pattern) -> bool) -> bool {
    [&rule.trigger, &rule.conclusion()].into_iter().chain(&rule.conditions).any(|part| part.contains(&test))
}

impl Encoding {
    pub fn of(method: Method) -> Encoding {
        match method {
            Method::Integers => Encoding::Integers,
            Method::ReducedWidth => REDUCED,
            _ => Encoding::Bits,
        }
    }

    pub fn script(self, rule: &Rule) -> String {
        let is_plain = self != Encoding::Integers && !uses_values(rule) && !uses_unknown_functions(rule);
        let logic = if is_plain { "QF_BVFP" } else { "ALL" };
        let width = if matches!(self, Encoding::Scaled(_)) { ", at reduced width" } else { "" };
        format!(
            "; `unsat` proves {}{width}.\n(set-logic {logic})\n{}(check-sat)\n",
            rule.name,
            self.denial(rule)
        )
    }

    /// The theory, the parameters and the conditions.
    pub fn premises(self, rule: &Rule) -> String {
        let mut text = self.theory(uses_values(rule) || uses_unknown_functions(rule)) + "\n";
        let mut premises = String::new();
        for (name, sort) in &rule.parameters {
            text += &format!("(declare-const ?{name} {})\n", sort_name(*sort));
            if self == Encoding::Integers && sort.is_integer() {
                let bits = if *sort == Sort::I32 { 32 } else { 64 };
                premises += &format!("\n  {}", self.write_fits(bits, &format!("?{name}")));
            }
        }
        for condition in &rule.conditions {
            premises += &format!("\n  {}", self.write(condition, &rule.parameters));
        }
        text + &format!("(assert (and true true{premises}))\n")
    }

    /// The premises, and that the conclusion is false.
    pub fn denial(self, rule: &Rule) -> String {
        format!(
            "{}(assert (not {}))\n",
            self.premises(rule),
            self.write(&rule.conclusion(), &rule.parameters)
        )
    }

    pub fn theory(self, with_values: bool) -> String {
        let values = if with_values { values_theory() } else { String::new() };
        let bits = [INTEGERS, PRODUCTS, FLOATS, &values].concat();
        match self {
            Encoding::Bits => bits,
            Encoding::Integers => WHOLE_DOUBLES.to_owned(),
            Encoding::Scaled(formats) => {
                let widths = |(exponent, digits): (u32, u32)| format!("{exponent} {digits}");
                let limit = 1_u64 << formats[1].1;
                let scale = |text: String, (full, small): (String, String)| {
                    // A literal is still written at full width, and then rounded.
                    let rounded = format!("((_ to_fp {small}) RNE ((_ to_fp {full}) bits))");
                    text.replace(&full, &small).replace(&format!("((_ to_fp {small}) bits)"), &rounded)
                };
                (FULL.map(widths).into_iter().zip(formats.map(widths)).fold(bits, scale))
                    .replace(&format!("bv{}", 1_u64 << 53), &format!("bv{limit}"))
                    .replace(
                        &Encoding::Bits.write_scalar(2_f64.powi(53).into()),
                        &self.write_scalar((limit as f64).into()),
                    )
            }
        }
    }

    pub fn write(self, pattern: &Pattern, parameters: &[(String, Sort)]) -> String {
        let (prim, operands) = match pattern {
            Pattern::Parameter(index) => return format!("?{}", parameters[*index].0),
            Pattern::Scalar(scalar) => return self.write_scalar(*scalar),
            Pattern::Apply(prim, operands) => (*prim, operands),
        };
        let written: Vec<String> = operands.iter().map(|operand| self.write(operand, parameters)).collect();
        let written = written.join(" ");
        match prim {
            Prim::Fits(bits) => format!("(let ((n {written})) {})", self.write_fits(bits.into(), "n")),
            Prim::HasKind(kinds) => format!("(let ((v {written})) {})", write_has_kind(kinds, "v")),
            _ => format!("({} {written})", prim.smt_symbol(operands[0].sort(parameters))),
        }
    }

    fn write_fits(self, bits: u32, integer: &str) -> String {
        let bits = match self {
            Encoding::Integers => return format!("(within {integer} {})", 1_u64 << (bits - 1)),
            Encoding::Scaled([_, (_, digits)]) => (bits * (digits + 1)).div_ceil(FULL[1].1 + 1),
            Encoding::Bits => bits,
        };
        format!("(= {integer} ((_ sign_extend {}) ((_ extract {} 0) {integer})))", 64 - bits, bits - 1)
    }

    fn write_scalar(self, scalar: Scalar) -> String {
        let numeral =
            |text: String| text.strip_prefix('-').map_or(text.clone(), |digits| format!("(- {digits})"));
        match (self, scalar) {
            (_, Scalar::Bool(truth)) => truth.to_string(),
            (Encoding::Integers, Scalar::I32(int)) => numeral(int.to_string()),
            (Encoding::Integers, Scalar::I64(int)) => numeral(int.to_string()),
            (Encoding::Integers, Scalar::F64(bits)) => match f64::from_bits(bits) {
                number if number.fract() == 0.0 => {
                    format!("(signed {} {})", numeral(format!("{number:.0}")), number.is_sign_negative())
                }
                _ => format!("(other {bits})"),
            },
            (_, Scalar::I32(int)) => format!("#x{int:08x}"),
            (_, Scalar::I64(int)) => format!("#x{int:016x}"),
            (_, Scalar::F32(bits)) => format!("(literal.f32 #x{bits:08x})"),
            (_, Scalar::F64(bits)) => format!("(literal.f64 #x{bits:016x})"),
        }
    }

    /// Names the bits of each parameter that is a float or a value, for [`Encoding::read_probes`].
    pub fn probes(self, rule: &Rule) -> String {
        let probe = |(index, (name, sort)): (usize, &(String, Sort))| {
            let named = match sort {
                Sort::F32 => format!("(= ?{name} (literal.f32 (low.i64 bits_{index})))"),
                Sort::F64 if self != Encoding::Integers => format!("(has_bits ?{name} bits_{index})"),
                Sort::Value => format!("(probe_value ?{name} kind_{index} id_{index} bits_{index})"),
                _ => return String::new(),
            };
            format!("{}(assert {named})\n", declare_probe(index))
        };
        rule.parameters.iter().enumerate().map(probe).collect()
    }

    pub fn read_probes(self, rule: &Rule, model: &Model) -> Option<Vec<Reading>> {
        let int = |name: String| model.eval(&Int::new_const(name), true)?.as_i64();
        let vector = |name: String, width| model.eval(&BV::new_const(name, width), true)?.as_u64();
        let read = |(index, (name, sort)): (usize, &(String, Sort))| {
            let (name, bits) = (format!("?{name}"), || vector(format!("bits_{index}"), 64));
            Some(Reading::Scalar(match (self, sort) {
                (_, Sort::Bool) => Scalar::Bool(model.eval(&Bool::new_const(name), true)?.as_bool()?),
                (Encoding::Integers, Sort::I32) => Scalar::I32(int(name)? as i32),
                (Encoding::Integers, Sort::I64) => Scalar::I64(int(name)?),
                (_, Sort::I32) => Scalar::I32(vector(name, 32)? as i32),
                (_, Sort::I64) => Scalar::I64(vector(name, 64)? as i64),
                (_, Sort::F32) => f32::from_bits(bits()? as u32).into(),
                (_, Sort::F64) => f64::from_bits(bits()?).into(),
                (_, Sort::Value | Sort::Memory) => {
                    return Some(match Kinds::ANY.iter().nth(int(format!("kind_{index}"))? as usize)? {
                        Kinds::INT32 => Reading::Number((bits()? as i32).into()),
                        Kinds::DOUBLE => Reading::Number(f64::from_bits(bits()?)),
                        kind => Reading::NonNumber(kind, int(format!("id_{index}"))?),
                    });
                }
            }))
        };
        rule.parameters.iter().enumerate().map(read).collect()
    }
}
