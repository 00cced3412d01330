//! The standard library. Each file installs one part of it, with the helpers in `define`.
//! `library` says when.

mod array;
mod bigint;
mod buffer;
mod collection;
mod console;
mod data_view;
mod date;
mod define;
mod descriptor;
mod digits;
mod dynamic;
mod error;
mod function;
mod generator;
mod global;
mod iterator;
mod json;
mod library;
mod math;
mod number;
mod object;
mod promise;
mod reflect;
mod regexp;
mod replacement;
mod string;
mod symbol;
mod text;
mod typed_array;
mod wrapper;

pub(crate) use array::Loop;
pub(super) use array::{
    List, Loops, construct as construct_array, every, find_element, find_index, for_each, is_array, push,
    reduce_forward, some,
};
pub use define::Method;
pub(super) use descriptor::Integrity;
pub(super) use dynamic::DynamicScripts;
pub(super) use error::{note_origin, origin_of};
pub(super) use function::{apply, call};
pub(super) use library::{AGE_OF_FIRST_SCRIPT_GLOBAL, Library, Part, Standard};
pub(super) use string::char_code_at;
