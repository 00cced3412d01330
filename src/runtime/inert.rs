//! Which operations, on which kinds of operand, can only give a result.

use super::Kinds;
use crate::bytecode::Operation;

/// Whether the operation never throws, runs no script and changes nothing, if its first two operands are of
/// these kinds. Joining strings is not so, since the result may be too long.
pub fn is_inert(operation: Operation, left: Kinds, right: Kinds) -> bool {
    use Operation::*;
    let convertible = Kinds::NUMERIC | Kinds::STRING;
    match operation {
        Not | Typeof | IsNullish | StrictEqual | StrictNotEqual => true,
        Negate | ToNumber | ToNumeric | Increment | Decrement | BitNot => left.within(convertible),
        Add => (left | right).within(Kinds::NUMERIC),
        Subtract | Multiply | Divide | Remainder | Power | BitAnd | BitOr | BitXor | ShiftLeft
        | ShiftRight | ShiftRightUnsigned | Less | LessOrEqual | Greater | GreaterOrEqual | Equal
        | NotEqual => (left | right).within(convertible),
        _ => false,
    }
}

/// The same, for these very operands.
pub fn is_inert_on(operation: Operation, operands: &[super::Value]) -> bool {
    let kind = |index: usize| operands.get(index).map_or(Kinds::ANY, super::Value::kind);
    is_inert(operation, kind(0), kind(1))
}
