//! Parses a regular expression, for a literal's early errors and for the runtime's matcher.

use oxc_allocator::Allocator;
use oxc_regular_expression::ast::Pattern;
use oxc_regular_expression::{LiteralParser, Options};

/// Each may open a level of the parser's recursion, so their number bounds it whatever the grammar says.
const MAX_OPENING_BRACKETS: usize = 1 << 15;
const STACK_FOR_A_LEVEL: usize = 8 << 10;

/// Gives the pattern's tree to `then`, on a stack that is deep enough to walk it.
pub fn parse<T>(text: &str, flags: &str, then: impl FnOnce(&Pattern) -> T) -> Result<T, String> {
    if flags.contains('v') {
        return Err("invalid regular expression: the flag v is not supported".into());
    }
    let brackets = text.matches(['(', '[']).count();
    if brackets > MAX_OPENING_BRACKETS {
        return Err(format!("invalid regular expression: it has more than {MAX_OPENING_BRACKETS} brackets"));
    }
    let text = respell_escapes(text, flags.contains('u'), brackets)?;
    let stack = (brackets + 16) * STACK_FOR_A_LEVEL;
    stacker::maybe_grow(stack, stack, || {
        let allocator = Allocator::default();
        match LiteralParser::new(&allocator, &text, Some(flags), Options::default()).parse() {
            Ok(pattern) => Ok(then(&pattern)),
            Err(error) => Err(error.message.replacen("Invalid", "invalid", 1)),
        }
    })
}

/// Writes in hexadecimal the escapes that the parser misreads: a control letter in a class, and an octal
/// escape from `\40` up that a third digit follows.
fn respell_escapes(text: &str, is_unicode: bool, most_groups: usize) -> Result<String, String> {
    let (mut respelled, mut rest, mut is_in_class) = (String::new(), text, false);
    while let Some(first) = rest.chars().next() {
        let code = match *rest.as_bytes() {
            [b'\\', b'c', letter, ..] if letter.is_ascii_alphabetic() => Some(letter % 32),
            [b'\\', b'c', ..] if is_unicode => {
                return Err("invalid regular expression: a letter must follow \\c".into());
            }
            [b'\\', b'c', other @ (b'0'..=b'9' | b'_'), ..] if is_in_class => Some(other % 32),
            // With enough groups, it may refer to one.
            [b'\\', high @ b'4'..=b'7', low @ b'0'..=b'7', b'0'..=b'7', ..]
                if !is_unicode && (is_in_class || most_groups < 400) =>
            {
                Some((high - b'0') * 8 + (low - b'0'))
            }
            _ => None,
        };
        if let Some(code) = code {
            respelled += &format!("\\x{code:02x}");
            rest = &rest[3..];
            continue;
        }
        if matches!(first, '[' | ']') {
            is_in_class = first == '[';
        }
        let length = rest.chars().take(if first == '\\' { 2 } else { 1 }).map(char::len_utf8).sum();
        respelled += &rest[..length];
        rest = &rest[length..];
    }
    Ok(respelled)
}
