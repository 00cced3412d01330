//! The table of intrinsics: the built-ins that a compiler may recognize.
//!
//! The library installs them from this table, and the compiler and the validator learn from it what
//! stands for each. `docs/extending.md` says how to add one.

use std::fmt;

use super::builtins::Loop;
use super::{NativeFunction, builtins, math};
use crate::names::named_enum;

/// The object that has the intrinsic as a property.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Home {
    /// It is a constructor, which its part of the library defines.
    Global,
    Math,
    Array,
    StringPrototype,
    ArrayPrototype,
    FunctionPrototype,
}

#[derive(Clone, Copy)]
pub(crate) enum Implementation {
    /// Converts its first argument to a number.
    Unary(fn(f64) -> f64),
    /// Converts its first two.
    Binary(fn(f64, f64) -> f64),
    /// Converts them all, and combines them one by one with this starting value.
    Fold(f64, fn(f64, f64) -> f64),
    Native(NativeFunction),
}

/// What stands for a call, in a graph and in a proof. The graph builder and the validator each have
/// a case for every model, so only an intrinsic that needs a new one touches them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Model {
    /// `math1` or `math2`. To the solver it is an unknown function.
    Uninterpreted,
    /// `math1`, with a whole result. `proofs/theory/` defines it.
    Rounding,
    Abs,
    Sqrt,
    Fround,
    Clz32,
    Imul,
    Min,
    Max,
    CharCodeAt,
    ArrayPush,
    /// A call of its receiver.
    Call,
    /// The same, with the arguments in a list.
    Apply,
    IsArray,
    NewArray,
    /// A call of the method's loop, which is bytecode.
    ArrayLoop(Loop),
}

pub(crate) struct Definition {
    pub home: Home,
    pub property: &'static str,
    /// Its `length`, and how many arguments its model takes.
    pub arity: usize,
    pub implementation: Implementation,
    pub model: Model,
}

macro_rules! intrinsics {
    ($($intrinsic:ident $name:literal $home:ident $property:literal $arity:literal $function:expr => $model:expr;)*) => {
        named_enum! {
            /// The identity of a built-in function, which stays with the function wherever a script puts it.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            #[non_exhaustive]
            #[repr(u8)]
            pub enum Intrinsic {
                $($intrinsic = $name,)*
            }
        }

        static TABLE: &[Definition] = {
            use Implementation::*;
            use Model::*;
            &[$(Definition {
                home: Home::$home,
                property: $property,
                arity: $arity,
                implementation: $function,
                model: $model,
            },)*]
        };
    };
}

// The variant, its name in `.ir` files, its home, its property there, its arity, its function and its model.
intrinsics! {
    Abs "abs" Math "abs" 1 Unary(f64::abs) => Abs;
    Floor "floor" Math "floor" 1 Unary(f64::floor) => Rounding;
    Ceil "ceil" Math "ceil" 1 Unary(f64::ceil) => Rounding;
    Round "round" Math "round" 1 Unary(math::round) => Rounding;
    Trunc "trunc" Math "trunc" 1 Unary(f64::trunc) => Rounding;
    Sqrt "sqrt" Math "sqrt" 1 Unary(f64::sqrt) => Sqrt;
    Fround "fround" Math "fround" 1 Unary(math::fround) => Fround;
    Clz32 "clz32" Math "clz32" 1 Unary(math::clz32) => Clz32;
    Sign "sign" Math "sign" 1 Unary(math::sign) => Rounding;
    Sin "sin" Math "sin" 1 Unary(f64::sin) => Uninterpreted;
    Cos "cos" Math "cos" 1 Unary(f64::cos) => Uninterpreted;
    Tan "tan" Math "tan" 1 Unary(f64::tan) => Uninterpreted;
    Asin "asin" Math "asin" 1 Unary(f64::asin) => Uninterpreted;
    Acos "acos" Math "acos" 1 Unary(f64::acos) => Uninterpreted;
    Atan "atan" Math "atan" 1 Unary(f64::atan) => Uninterpreted;
    Exp "exp" Math "exp" 1 Unary(f64::exp) => Uninterpreted;
    Log "log" Math "log" 1 Unary(f64::ln) => Uninterpreted;
    Imul "imul" Math "imul" 2 Binary(math::imul) => Imul;
    Pow "pow" Math "pow" 2 Binary(math::pow) => Uninterpreted;
    Atan2 "atan2" Math "atan2" 2 Binary(f64::atan2) => Uninterpreted;
    Min "min" Math "min" 2 Fold(f64::INFINITY, math::min) => Min;
    Max "max" Math "max" 2 Fold(f64::NEG_INFINITY, math::max) => Max;
    CharCodeAt "char_code_at" StringPrototype "charCodeAt" 1 Native(builtins::char_code_at) => CharCodeAt;
    ArrayPush "array_push" ArrayPrototype "push" 1 Native(builtins::push) => ArrayPush;
    FunctionCall "function_call" FunctionPrototype "call" 1 Native(builtins::call) => Call;
    FunctionApply "function_apply" FunctionPrototype "apply" 2 Native(builtins::apply) => Apply;
    IsArray "is_array" Array "isArray" 1 Native(builtins::is_array) => IsArray;
    ArrayConstructor "array_constructor" Global "Array" 1 Native(builtins::construct_array) => NewArray;
    ArrayForEach "array_for_each" ArrayPrototype "forEach" 1 Native(builtins::for_each::<false>) => ArrayLoop(Loop::ForEach);
    ArraySome "array_some" ArrayPrototype "some" 1 Native(builtins::some::<false>) => ArrayLoop(Loop::Some);
    ArrayEvery "array_every" ArrayPrototype "every" 1 Native(builtins::every::<false>) => ArrayLoop(Loop::Every);
    ArrayFind "array_find" ArrayPrototype "find" 1 Native(builtins::find_element::<false>) => ArrayLoop(Loop::Find);
    ArrayFindIndex "array_find_index" ArrayPrototype "findIndex" 1 Native(builtins::find_index::<false>) => ArrayLoop(Loop::FindIndex);
    ArrayReduce "array_reduce" ArrayPrototype "reduce" 1 Native(builtins::reduce_forward::<false>) => ArrayLoop(Loop::Reduce);
}

impl Intrinsic {
    #[inline]
    pub(crate) fn definition(self) -> &'static Definition {
        &TABLE[self as usize]
    }

    /// How many operands `math1` or `math2` has for it, if one of them stands for it.
    pub(crate) fn math_arity(self) -> Option<usize> {
        let definition = self.definition();
        matches!(definition.model, Model::Uninterpreted | Model::Rounding).then_some(definition.arity)
    }

    /// What a `Math` function gives for as many numbers as its arity. One of arity 1 ignores the second.
    #[inline]
    pub(crate) fn compute(self, first: f64, second: f64) -> f64 {
        match self.definition().implementation {
            Implementation::Unary(function) => function(first),
            Implementation::Binary(function) | Implementation::Fold(_, function) => function(first, second),
            Implementation::Native(_) => unreachable!("`{self}` is no function of numbers"),
        }
    }
}

impl fmt::Display for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
