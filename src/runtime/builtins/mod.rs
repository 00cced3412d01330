//! The standard library. Each file installs one part of it, with the helpers in `define`.
//! `library` says when.

mod array;
mod console;
mod date;
mod define;
mod descriptor;
mod digits;
mod error;
mod function;
mod global;
mod library;
mod math;
mod number;
mod object;
mod string;
mod text;
mod typed_array;
mod wrapper;

pub(super) use array::push;
pub use define::Method;
pub(super) use function::{apply, call};
pub(super) use library::{AGE_OF_FIRST_SCRIPT_GLOBAL, Library, Part};
pub(super) use string::char_code_at;
