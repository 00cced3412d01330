//! How a call of `forEach`, `some` or their like becomes a call of the method's loop.

use super::Constant;
use crate::runtime::Loop;

/// A parameter of a loop, which is in this order after the array and the callback.
pub enum Parameter {
    Constant(Constant),
    /// The array's `length`.
    Length,
    /// The method's second argument, or `undefined`.
    SecondArgument,
}

/// `None` if the method does more than run its loop, when it has this many arguments.
pub fn other_parameters(which: Loop, arguments: usize) -> Option<[Parameter; 3]> {
    let result = match (which, arguments) {
        (Loop::Reduce, 2) => {
            return Some([
                Parameter::Constant(Constant::number(0)),
                Parameter::Length,
                Parameter::SecondArgument,
            ]);
        }
        (Loop::Reduce | Loop::Map | Loop::Filter, _) | (_, 0 | 3..) => return None,
        (Loop::ForEach | Loop::Find, _) => Constant::UNDEFINED,
        (Loop::Some, _) => Constant::boolean(false),
        (Loop::Every, _) => Constant::boolean(true),
        (Loop::FindIndex, _) => Constant::number(-1),
    };
    Some([Parameter::SecondArgument, Parameter::Length, Parameter::Constant(result)])
}
