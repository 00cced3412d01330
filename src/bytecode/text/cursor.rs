//! Reads words, numbers and strings from a text form, and writes the last two.

use std::fmt::Write;
use std::str::FromStr;

/// Why a text of bytecode or IR cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct TextError {
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    /// The same place, in bytes from the start.
    pub offset: usize,
    /// What is wrong there.
    pub message: String,
}

/// A place in a text, always at the start of a token: white space and `//` comments are skipped.
/// Copy it to look ahead, or to report an error at a token that has been passed.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    starts_line: bool,
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Cursor { text, offset: 0, starts_line: true };
        cursor.advance(if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 });
        cursor.starts_line = true;
        cursor
    }

    /// How many bytes into the text the next token is.
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn at_end(&self) -> bool {
        self.offset == self.text.len()
    }

    /// Whether the next token is the first on its line.
    pub fn starts_line(&self) -> bool {
        self.starts_line
    }

    /// The first character of the next token.
    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    /// Takes this word or punctuation if it is next. A word does not match the start of a longer one.
    pub fn eat(&mut self, token: &str) -> bool {
        // A parser tries token after token, and most differ at once.
        if self.rest().as_bytes().first() != token.as_bytes().first() {
            return false;
        }
        let found = (self.rest().strip_prefix(token)).is_some_and(|after| {
            !(token.ends_with(is_word_character) && after.starts_with(is_word_character))
        });
        if found {
            self.advance(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<(), TextError> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes the characters that `wanted` accepts, which may be none.
    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|character| !wanted(character)).unwrap_or(rest.len());
        if length > 0 {
            self.advance(length);
        }
        &rest[..length]
    }

    /// ASCII letters, digits and underscores. An error takes time to place, so a parser that has other things to try
    /// calls this.
    pub fn word_if_any(&mut self) -> Option<&'a str> {
        Some(self.take_while(is_word_character)).filter(|word| !word.is_empty())
    }

    pub fn word(&mut self) -> Result<&'a str, TextError> {
        self.word_if_any().ok_or_else(|| self.expected("a word"))
    }

    pub fn integer<T: FromStr>(&mut self) -> Result<T, TextError> {
        self.numeral("a whole number in range")
    }

    /// Reads what [`format_number`] writes, and integers too.
    pub fn number(&mut self) -> Result<f64, TextError> {
        self.numeral("a number")
    }

    /// Reads what [`format_string`] writes.
    pub fn string(&mut self) -> Result<Vec<u16>, TextError> {
        let mut rest = self.rest().strip_prefix('"').ok_or_else(|| self.expected("a string"))?.chars();
        let mut units = Vec::new();
        loop {
            match rest.next() {
                None | Some('\n') => return Err(self.error("this string does not end")),
                Some('"') => break,
                Some('\\') => units.push(match rest.next() {
                    Some('n') => u16::from(b'\n'),
                    Some('t') => u16::from(b'\t'),
                    Some(quoted @ ('"' | '\\')) => quoted as u16,
                    Some('u') => (0..4)
                        .try_fold(0, |unit, _| Some(unit * 16 + rest.next()?.to_digit(16)? as u16))
                        .ok_or_else(|| self.error("`\\u` needs four hexadecimal digits"))?,
                    _ => return Err(self.error("this string has an unknown escape")),
                }),
                Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            }
        }
        self.advance(self.rest().len() - rest.as_str().len());
        Ok(units)
    }

    pub fn error(&self, message: impl Into<String>) -> TextError {
        let before = &self.text[..self.offset];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        TextError {
            line: before.matches('\n').count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
            offset: self.offset,
            message: message.into(),
        }
    }

    /// An error that says what should have been next, and what is.
    pub fn expected(&self, what: &str) -> TextError {
        match self.rest().split_whitespace().next() {
            Some(found) => self.error(format!("expected {what}, found `{found:.40}`")),
            None => self.error(format!("expected {what}, but the file ends")),
        }
    }

    fn numeral<T: FromStr>(&mut self, what: &str) -> Result<T, TextError> {
        let start = *self;
        let numeral = self.take_while(|character| is_word_character(character) || "+-.".contains(character));
        numeral.parse().map_err(|_| start.expected(what))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn advance(&mut self, length: usize) {
        let after = &self.rest()[length..];
        let mut rest = after.trim_start();
        while rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, next)| next).trim_start();
        }
        self.starts_line = after[..after.len() - rest.len()].contains('\n');
        self.offset = self.text.len() - rest.len();
    }
}

/// The shortest text that reads back as the same double. It never looks like an integer.
pub fn format_number(value: f64) -> String {
    format!("{value:?}").replace("inf", "Infinity")
}

/// A string in double quotes. Lone surrogates and unprintable characters are `\uXXXX`.
pub fn format_string(units: &[u16]) -> String {
    let mut text = String::from('"');
    let escape = |text: &mut String, unit: u16| _ = write!(text, "\\u{unit:04x}");
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok('\n') => text.push_str("\\n"),
            Ok('\t') => text.push_str("\\t"),
            Ok(quoted @ ('"' | '\\')) => text.extend(['\\', quoted]),
            Ok(plain) if matches!(plain, ' '..='~') || plain.is_alphanumeric() => text.push(plain),
            Ok(other) => {
                for &mut unit in other.encode_utf16(&mut [0; 2]) {
                    escape(&mut text, unit);
                }
            }
            Err(lone) => escape(&mut text, lone.unpaired_surrogate()),
        }
    }
    text + "\""
}
