//! Terms over 64-bit words, and truths about them.
//!
//! A float is its bits. A narrower value fills the low end of a word, with zeros above it.
//! `proofs/theory/words.smt2` gives the solver these operations.

use std::cell::{Cell, RefCell};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::ir::machine_code::{Content, Storage};
use crate::ir::{Prim, Scalar};
use crate::runtime::Intrinsic;

pub const LOW32: u64 = 0xffff_ffff;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub u32);

/// What a variable stands for. Each is a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// The bottom of the frame, but for its low four bits.
    Frame,
    /// The address of the code's first byte.
    Code,
    Content(Content),
    /// What is there as the span starts, if that has no name.
    Initial(Storage),
    /// What memory holds after this many calls, and before the writes that follow them.
    Load {
        calls: u32,
        address: Term,
        bytes: u8,
    },
    Fresh(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Word(u64),
    Truth(bool),
    Variable(Variable),
    /// The operands that it does not take repeat its first.
    Apply(Op, [Term; 3]),
}

/// How much the solver is told of an operation, unless a query asks for the exact theory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Told {
    /// Its definition. It gives a truth.
    Truth,
    /// Its definition.
    Word,
    /// Only its facts. This is the name of its definition.
    Product(&'static str),
    /// Only its facts.
    Float,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $method:ident($($operand:ident),*) $symbol:literal $told:expr => $value:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];

            pub fn symbol(self) -> &'static str {
                match self { $(Op::$op => $symbol,)* }
            }

            pub fn told(self) -> Told {
                use Told::*;
                match self { $(Op::$op => $told,)* }
            }

            pub fn arity(self) -> usize {
                match self { $(Op::$op => [$(stringify!($operand)),*].len(),)* }
            }

            /// A truth is 0 or 1.
            pub fn evaluate(self, operands: [u64; 3]) -> u64 {
                match self {
                    $(Op::$op => {
                        let [$($operand,)* ..] = operands;
                        u64::from($value)
                    })*
                }
            }
        }

        #[allow(dead_code, reason = "some are only ever given to `apply`")]
        #[allow(clippy::wrong_self_convention, reason = "they are named for what they build")]
        impl Terms {
            $(pub fn $method(&self, $($operand: impl IntoTerm),*) -> Term {
                self.apply(Op::$op, &[$($operand.into_term(self)),*])
            })*
        }
    };
}

operations! {
    Not not(a) "not" Truth => a == 0;
    And and(a, b) "and" Truth => a & b;
    Or or(a, b) "or" Truth => a | b;
    Equal equal(a, b) "=" Truth => a == b;
    Below below(a, b) "bvult" Truth => a < b;
    Less less(a, b) "bvslt" Truth => (a as i64) < b as i64;
    Ite ite(condition, a, b) "ite" Word => if condition != 0 { a } else { b };

    Add add(a, b) "bvadd" Word => a.wrapping_add(b);
    Sub sub(a, b) "bvsub" Word => a.wrapping_sub(b);
    BitAnd bit_and(a, b) "bvand" Word => a & b;
    BitOr bit_or(a, b) "bvor" Word => a | b;
    BitXor bit_xor(a, b) "bvxor" Word => a ^ b;
    Shl shl(a, b) "bvshl" Word => if b < 64 { a << b } else { 0 };
    Shr shr(a, b) "bvlshr" Word => if b < 64 { a >> b } else { 0 };
    Sar sar(a, b) "bvashr" Word => (a as i64 >> b.min(63)) as u64;
    Extend8 extend8(a) "extend8" Word => a as i8 as u64;
    Extend16 extend16(a) "extend16" Word => a as i16 as u64;
    Extend32 extend32(a) "extend32" Word => a as i32 as u64;
    /// Of the low half.
    LeadingZeros leading_zeros(a) "leading_zeros" Word => (a as u32).leading_zeros();
    Mul mul(a, b) "w_mul" Product("bvmul") => a.wrapping_mul(b);
    Div div(a, b) "w_div" Product("quotient") => integer(Prim::Div, a, b);
    Rem rem(a, b) "w_rem" Product("remainder") => integer(Prim::Rem, a, b);

    IsNan is_nan(a) "is_nan" Truth => f64::from_bits(a).is_nan();
    IsNan32 is_nan32(a) "is_nan32" Truth => f32::from_bits(a as u32).is_nan();
    FLess f_less(a, b) "f_less" Truth => f64::from_bits(a) < f64::from_bits(b);
    FEqual f_equal(a, b) "f_equal" Truth => f64::from_bits(a) == f64::from_bits(b);
    FAdd f_add(a, b) "w_f_add" Float => double(Prim::FAdd, &[a, b]);
    FSub f_sub(a, b) "w_f_sub" Float => double(Prim::FSub, &[a, b]);
    FMul f_mul(a, b) "w_f_mul" Float => double(Prim::FMul, &[a, b]);
    FDiv f_div(a, b) "w_f_div" Float => double(Prim::FDiv, &[a, b]);
    FSqrt f_sqrt(a) "w_f_sqrt" Float => double(Prim::FSqrt, &[a]);
    FAdd32 f_add32(a, b) "w_f_add32" Float => single(Prim::FAdd, &[a, b]);
    FSub32 f_sub32(a, b) "w_f_sub32" Float => single(Prim::FSub, &[a, b]);
    FMul32 f_mul32(a, b) "w_f_mul32" Float => single(Prim::FMul, &[a, b]);
    FDiv32 f_div32(a, b) "w_f_div32" Float => single(Prim::FDiv, &[a, b]);
    FSqrt32 f_sqrt32(a) "w_f_sqrt32" Float => single(Prim::FSqrt, &[a]);
    Narrow narrow(a) "w_narrow" Float => double(Prim::Narrow, &[a]);
    Widen widen(a) "w_widen" Float => single(Prim::Widen, &[a]);
    Floor floor(a) "w_floor" Float => double(Prim::Math(Intrinsic::Floor), &[a]);
    Ceil ceil(a) "w_ceil" Float => double(Prim::Math(Intrinsic::Ceil), &[a]);
    Trunc trunc(a) "w_trunc" Float => double(Prim::Math(Intrinsic::Trunc), &[a]);
    /// `Math.round`.
    Round round(a) "w_round" Float => double(Prim::Math(Intrinsic::Round), &[a]);
    /// Ties to even.
    Nearest nearest(a) "w_nearest" Float => bits(f64::from_bits(a).round_ties_even().into());
    /// Of a signed integer.
    FromInt from_int(a) "w_from_int" Float => (a as i64 as f64).to_bits();
    /// JavaScript's ToInt32.
    Wrap wrap(a) "w_wrap" Float => double(Prim::ToInt32, &[a]);
    Clamp clamp(a) "w_clamp" Float => double(Prim::Clamp, &[a]);
    /// Toward zero. Out of range, it gives the least integer of the width.
    Chop32 chop32(a) "w_chop32" Float => chop(a, 32) & LOW32;
    Chop64 chop64(a) "w_chop64" Float => chop(a, 64);
}

pub fn bits(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Bool(truth) => truth.into(),
        Scalar::I32(int) => (int as u32).into(),
        Scalar::I64(int) => int as u64,
        Scalar::F32(bits) => bits.into(),
        Scalar::F64(bits) => bits,
    }
}

fn primitive(prim: Prim, operands: impl Iterator<Item = Scalar>) -> u64 {
    bits(prim.evaluate(&operands.collect::<Vec<_>>()).expect("the table gives it its own sorts"))
}

fn integer(prim: Prim, a: u64, b: u64) -> u64 {
    primitive(prim, [a, b].into_iter().map(|word| Scalar::I64(word as i64)))
}

fn double(prim: Prim, operands: &[u64]) -> u64 {
    primitive(prim, operands.iter().map(|&word| f64::from_bits(word).into()))
}

fn single(prim: Prim, operands: &[u64]) -> u64 {
    primitive(prim, operands.iter().map(|&word| f32::from_bits(word as u32).into()))
}

fn chop(word: u64, width: u32) -> u64 {
    let (number, least) = (f64::from_bits(word), i64::MIN >> (64 - width));
    (if number.abs() < -(least as f64) { number as i64 } else { least }) as u64
}

pub trait IntoTerm {
    fn into_term(self, terms: &Terms) -> Term;
}

impl IntoTerm for Term {
    fn into_term(self, _: &Terms) -> Term {
        self
    }
}

impl IntoTerm for u64 {
    fn into_term(self, terms: &Terms) -> Term {
        terms.word(self)
    }
}

/// The terms of one span. Equal terms are one.
#[derive(Default)]
pub struct Terms {
    nodes: RefCell<IndexSet<Node, FxBuildHasher>>,
    fresh: Cell<u32>,
    /// If they are kept: for each simplification, the truth that says it is wrong.
    pub denied_steps: Option<RefCell<Vec<Term>>>,
}

impl Terms {
    pub fn new(keeps_steps: bool) -> Terms {
        Terms { denied_steps: keeps_steps.then(RefCell::default), ..Terms::default() }
    }

    pub fn clear(&self) {
        self.nodes.borrow_mut().clear();
        self.fresh.set(0);
    }

    pub fn len(&self) -> usize {
        self.nodes.borrow().len()
    }

    pub fn node(&self, term: Term) -> Node {
        self.nodes.borrow()[term.0 as usize]
    }

    fn intern(&self, node: Node) -> Term {
        Term(self.nodes.borrow_mut().insert_full(node).0 as u32)
    }

    pub fn word(&self, bits: u64) -> Term {
        self.intern(Node::Word(bits))
    }

    pub fn truth(&self, truth: bool) -> Term {
        self.intern(Node::Truth(truth))
    }

    pub fn variable(&self, variable: Variable) -> Term {
        self.intern(Node::Variable(variable))
    }

    pub fn fresh(&self) -> Term {
        self.variable(Variable::Fresh(self.fresh.replace(self.fresh.get() + 1)))
    }

    pub fn constant(&self, term: Term) -> Option<u64> {
        match self.node(term) {
            Node::Word(bits) => Some(bits),
            Node::Truth(truth) => Some(truth.into()),
            _ => None,
        }
    }

    pub fn apply(&self, op: Op, operands: &[Term]) -> Term {
        let given = std::array::from_fn(|index| *operands.get(index).unwrap_or(&operands[0]));
        let Some(simpler) = self.simplify(op, given) else { return self.intern(Node::Apply(op, given)) };
        if let Some(steps) = &self.denied_steps {
            let verbatim = self.intern(Node::Apply(op, given));
            let same = self.intern(Node::Apply(Op::Equal, [verbatim, simpler, verbatim]));
            steps.borrow_mut().push(self.intern(Node::Apply(Op::Not, [same; 3])));
        }
        simpler
    }

    pub fn offset(&self, address: impl IntoTerm, offset: i32) -> Term {
        self.add(address, i64::from(offset) as u64)
    }

    /// The term as a sum of a part that varies, if it has one, and a constant.
    pub fn split(&self, term: Term) -> (Option<Term>, u64) {
        match self.node(term) {
            Node::Word(bits) => (None, bits),
            Node::Apply(Op::Add, [base, offset, _]) if let Some(offset) = self.constant(offset) => {
                (Some(base), offset)
            }
            _ => (Some(term), 0),
        }
    }

    pub fn low(&self, word: impl IntoTerm, bytes: u8) -> Term {
        self.bit_and(word, u64::MAX >> (64 - 8 * u32::from(bytes)))
    }

    pub fn low32(&self, word: impl IntoTerm) -> Term {
        self.low(word, 4)
    }

    pub fn extend(&self, word: Term, bytes: u8) -> Term {
        match bytes {
            1 => self.extend8(word),
            2 => self.extend16(word),
            4 => self.extend32(word),
            _ => word,
        }
    }

    pub fn differ(&self, a: impl IntoTerm, b: impl IntoTerm) -> Term {
        self.not(self.equal(a, b))
    }

    pub fn implies(&self, condition: Term, consequence: Term) -> Term {
        self.or(self.not(condition), consequence)
    }

    /// If, then, else, of truths.
    pub fn choose(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.or(self.and(condition, then), self.and(self.not(condition), otherwise))
    }

    pub fn all(&self, truths: impl IntoIterator<Item = Term>) -> Term {
        truths.into_iter().fold(self.truth(true), |all, truth| self.and(all, truth))
    }

    pub fn any(&self, truths: impl IntoIterator<Item = Term>) -> Term {
        truths.into_iter().fold(self.truth(false), |any, truth| self.or(any, truth))
    }

    pub fn load(&self, calls: usize, address: Term, bytes: u8) -> Term {
        self.low(self.variable(Variable::Load { calls: calls as u32, address, bytes }), bytes)
    }
}
