//! The built-ins that a compiler may recognize.

/// The identity of a built-in function, which stays with the function wherever a script puts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Intrinsic {
    Abs,
    Floor,
    Ceil,
    Round,
    Trunc,
    Sqrt,
    Fround,
    Min,
    Max,
    Imul,
    Clz32,
    Pow,
    Atan2,
    Sign,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Exp,
    Log,
    CharCodeAt,
    ArrayPush,
    FunctionCall,
    FunctionApply,
}

impl Intrinsic {
    pub const ALL: [Intrinsic; 26] = {
        use Intrinsic::*;
        [
            Abs,
            Floor,
            Ceil,
            Round,
            Trunc,
            Sqrt,
            Fround,
            Min,
            Max,
            Imul,
            Clz32,
            Pow,
            Atan2,
            Sign,
            Sin,
            Cos,
            Tan,
            Asin,
            Acos,
            Atan,
            Exp,
            Log,
            CharCodeAt,
            ArrayPush,
            FunctionCall,
            FunctionApply,
        ]
    };
}
