//! The `.ir` text form. A file stands alone: it holds the bytecode, the facts about shapes and
//! objects, and the graph. `spec/ir.md` has the grammar.

mod check_linkage;
mod parse;
mod parse_code;
mod parse_data;
mod parse_linkage;
mod print;
mod print_code;

pub use parse::{Parsed, parse};
pub use print::print;

internal_use! {
    parse::parse_with_code,
    print_code::{format_instruction, print_with_code},
}
pub(crate) use print_code::print_without_comments;

use crate::bytecode::text::{Cursor, TextError};
use crate::names::Named;

/// Each version reads all those before it.
const VERSION: u32 = 2;

fn parse_word<T: Named>(cursor: &mut Cursor, choices: &[T]) -> Result<T, TextError> {
    if let Some(found) = eat_word(cursor, choices) {
        return Ok(found);
    }
    let names: Vec<&str> = choices.iter().map(|choice| choice.name()).collect();
    Err(cursor.expected(&format!("one of {}", names.join(", "))))
}

/// For a word that may be left out.
fn eat_word<T: Named>(cursor: &mut Cursor, choices: &[T]) -> Option<T> {
    choices.iter().copied().find(|choice| cursor.eat(choice.name()))
}

/// Takes an id such as `v12`, if one with this prefix is next.
fn eat_id(cursor: &mut Cursor, prefix: char) -> Option<usize> {
    let mut ahead = *cursor;
    let index = ahead.word_if_any()?.strip_prefix(prefix)?.parse().ok()?;
    *cursor = ahead;
    Some(index)
}

/// An id below `count`.
fn parse_id<T: cranelift_entity::EntityRef>(
    cursor: &mut Cursor,
    prefix: char,
    count: usize,
) -> Result<T, TextError> {
    let start = *cursor;
    match eat_id(cursor, prefix) {
        Some(index) if index < count => Ok(T::new(index)),
        Some(index) => Err(start.error(format!("there is no {prefix}{index}"))),
        None => Err(start.expected(&format!("a name such as `{prefix}0`"))),
    }
}

/// Items between commas, up to and including `close`.
fn parse_list<'a, T>(
    cursor: &mut Cursor<'a>,
    close: &str,
    mut item: impl FnMut(&mut Cursor<'a>) -> Result<T, TextError>,
) -> Result<Vec<T>, TextError> {
    let mut items = Vec::new();
    while !cursor.eat(close) {
        if !items.is_empty() {
            cursor.expect(",")?;
        }
        items.push(item(cursor)?);
    }
    Ok(items)
}
