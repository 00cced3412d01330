//! The `.bc` text form, and the pieces of it that other text forms reuse.
//!
//! ```text
//! phidelity bytecode 1
//!
//! function "half" parameters=1 length=1 locals=4 {
//!     GetLocal 3
//!     JumpIfFalse L6
//!     GetLocal 3
//!     Push 0.5
//!     Multiply @2:20
//!     Return
//!   L6:
//!     Push "nothing"
//!     Return
//! }
//! ```

mod cursor;
mod operations;
mod parse;
mod print;

pub use cursor::{Cursor, TextError, format_number, format_string};
pub use operations::{format_operation, parse_operation};
pub use parse::{parse, parse_function};
pub use print::{format_op, print, print_function};

use super::{DeclarationKind, FunctionKind};

const VERSION: u32 = 1;

/// An enum whose values are written as words.
trait Keyword: Copy + PartialEq + 'static {
    const WORDS: &[(Self, &str)];

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(value, _)| *value == self).expect("every value has a word").1
    }

    fn eat(cursor: &mut Cursor) -> Option<Self> {
        Self::WORDS.iter().find(|(_, word)| cursor.eat(word)).map(|&(value, _)| value)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self, TextError> {
        Self::eat(cursor).ok_or_else(|| {
            let words: Vec<_> = Self::WORDS.iter().map(|(_, word)| format!("`{word}`")).collect();
            cursor.expected(&words.join(" or "))
        })
    }
}

impl Keyword for FunctionKind {
    const WORDS: &[(Self, &str)] = &[
        (Self::Script, "script"),
        (Self::Plain, "function"),
        (Self::Method, "method"),
        (Self::BaseClass, "base_class"),
        (Self::DerivedClass, "derived_class"),
    ];
}

impl Keyword for DeclarationKind {
    const WORDS: &[(Self, &str)] =
        &[(Self::Var, "var"), (Self::Function, "function"), (Self::Let, "let"), (Self::Const, "const")];
}
