//! Bounds how deep the parser will recurse, before it runs: it has no limit of its own.
//!
//! The parser recurses at brackets, but also without them: `!!!x`, `a = b = c`, `else if`. So one
//! scan of the tokens counts, inside each open bracket, the operators and keywords since the last
//! place where the parser must have come back up: a comma, or the end of a statement. The sum over
//! the open brackets is an overestimate. The exact limit is checked on the tree, in `subset`.
//!
//! Only the grammar can tell whether some slashes divide or start a regular expression, as after `}`
//! or `yield`. There the scan does not guess: it goes on with both readings, and each must keep to the
//! limits. A reading ends where the parser would give up, and two that meet again become one.

use std::rc::Rc;

use oxc_span::Span;

use super::lines::is_line_end;
use super::{Rejection, limits};

/// One level of the tree can count more than once here, as `else if` and `? :` do.
const ESTIMATE_LIMIT: usize = 4 * limits::DEPTH;

const MAX_READINGS: usize = 64;

/// What the last token was, as far as it tells a block from an object, and the end of a statement
/// from its middle.
#[derive(Clone, Copy, Default, PartialEq)]
enum After {
    #[default]
    Statement,
    /// `if`, `for`, `while` or `with`, whose parenthesis is followed by a statement.
    HeadKeyword,
    /// The `while` of a `do`, whose parenthesis ends the statement.
    LastKeyword,
    /// `if (...)`, `else` or `=>`: a `{` here opens a block.
    Head,
    Operator,
    Dot,
    Operand,
    /// A word with an escape, which the parser may take for any keyword, or a parenthesis after one.
    Unknown,
}

/// The inside of one bracket.
#[derive(Clone, Default)]
struct Level {
    /// Readings share the levels that were open when they parted.
    parent: Option<Rc<Level>>,
    brackets: usize,
    /// The estimate for all of the levels outside.
    outer: usize,
    statements: usize,
    operators: usize,
    /// Words with escapes. Nothing tells when the parser is done with them.
    unknowns: usize,
    /// Each `do` whose `while` is still to come.
    open_dos: usize,
    closer: char,
    after_closing: After,
    is_substitution: bool,
}

impl Level {
    fn estimate(&self) -> usize {
        self.outer + self.statements + self.operators + self.unknowns
    }

    /// A level that is as deep as either, if the two will read the rest of the text alike.
    fn merge(&self, other: &Level) -> Option<Level> {
        let shape = |it: &Level| (it.brackets, it.open_dos, it.closer, it.after_closing, it.is_substitution);
        if shape(self) != shape(other) {
            return None;
        }
        let parent = match (&self.parent, &other.parent) {
            (Some(ours), Some(theirs)) if !Rc::ptr_eq(ours, theirs) => Some(Rc::new(ours.merge(theirs)?)),
            (shared, _) => shared.clone(),
        };
        Some(Level {
            parent,
            outer: self.outer.max(other.outer),
            statements: self.statements.max(other.statements),
            operators: self.operators.max(other.operators),
            unknowns: self.unknowns.max(other.unknowns),
            ..*self
        })
    }
}

/// One reading of the text.
#[derive(Clone, Default)]
struct Scanner<'a> {
    rest: &'a str,
    level: Level,
    after: After,
    starts_line: bool,
    /// Whether a slash here could be either a division or a regular expression.
    is_ambiguous: bool,
    /// Whether the parser would have stopped at an error, if this were the right reading.
    has_failed: bool,
}

pub fn check(text: &str) -> Result<(), Rejection> {
    let mut first = Scanner { rest: text, starts_line: true, ..Scanner::default() };
    if first.eat("#!") {
        first.take_until(is_line_end);
    }
    let mut readings = vec![first];
    // The one that is furthest behind goes next, so that those which meet are seen to.
    while let Some(index) = (0..readings.len()).max_by_key(|index| readings[*index].rest.len()) {
        let Some(next) = readings[index].skip_to_token() else {
            readings.swap_remove(index);
            continue;
        };
        let span = Span::sized((text.len() - readings[index].rest.len()) as u32, next.len_utf8() as u32);
        if next == '/'
            && (readings[index].is_ambiguous
                || readings[index].starts_line && readings[index].after == After::Operand)
        {
            // The reading that takes it for a regular expression.
            readings.push(Scanner { after: After::Operator, is_ambiguous: false, ..readings[index].clone() });
            (readings[index].after, readings[index].is_ambiguous) = (After::Operand, false);
        }
        let scanner = &mut readings[index];
        scanner.after = scanner.token(next);
        scanner.starts_line = false;
        if scanner.level.brackets > limits::BRACKETS {
            return Err(Rejection::limit(
                format!("brackets are nested more than {} deep", limits::BRACKETS),
                span,
            ));
        }
        if scanner.level.estimate() > ESTIMATE_LIMIT {
            return Err(Rejection::too_deep(span));
        }
        if scanner.has_failed || merge_into_another(&mut readings, index) {
            readings.swap_remove(index);
        }
        if readings.len() > MAX_READINGS {
            return Err(Rejection::limit("too many slashes could each be read in two ways".into(), span));
        }
    }
    Ok(())
}

fn merge_into_another(readings: &mut [Scanner], index: usize) -> bool {
    let place = |it: &Scanner| (it.rest.len(), it.after, it.starts_line, it.is_ambiguous);
    for other in (0..readings.len()).filter(|other| *other != index) {
        if place(&readings[other]) == place(&readings[index])
            && let Some(level) = readings[other].level.merge(&readings[index].level)
        {
            readings[other].level = level;
            return true;
        }
    }
    false
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || "_$\\#".contains(character)
        || !(character.is_ascii() || is_space(character))
}

impl<'a> Scanner<'a> {
    fn skip_to_token(&mut self) -> Option<char> {
        loop {
            self.starts_line |= self.take_until(|character| !is_space(character)).contains(is_line_end);
            if self.eat("/*") {
                let (comment, rest) = self.rest.split_once("*/")?;
                self.starts_line |= comment.contains(is_line_end);
                self.rest = rest;
            } else if self.eat("//") || self.eat("<!--") || self.starts_line && self.eat("-->") {
                self.take_until(is_line_end);
            } else {
                return self.rest.chars().next();
            }
        }
    }

    fn token(&mut self, first: char) -> After {
        self.is_ambiguous = false;
        if is_in_word(first) {
            let word = self.take_word();
            return if self.after == After::Dot { After::Operand } else { self.word(word) };
        }
        self.rest = &self.rest[first.len_utf8()..];
        match first {
            '"' | '\'' => {
                self.end_statement();
                self.has_failed =
                    self.skip_quoted(|character| character == first || character == '\n') != Some(first);
                After::Operand
            }
            '`' => self.template(),
            '/' if self.after != After::Operand => {
                let mut in_class = false;
                let last = self.skip_quoted(|character| {
                    in_class = character == '[' || in_class && character != ']';
                    character == '/' && !in_class || is_line_end(character)
                });
                self.has_failed = last != Some('/');
                self.take_until(|flag| !flag.is_ascii_alphanumeric() && !"_$".contains(flag));
                After::Operand
            }
            '(' => match self.after {
                After::HeadKeyword => self.open(')', After::Head, After::Operator),
                After::LastKeyword => self.open(')', After::Statement, After::Operator),
                After::Unknown => self.open(')', After::Unknown, After::Operator),
                _ => self.open(')', After::Operand, After::Operator),
            },
            '[' => self.open(']', After::Operand, After::Operator),
            '{' if self.after == After::Operator => self.open('}', After::Operand, After::Operator),
            '{' => self.open('}', After::Statement, After::Statement),
            ')' | ']' | '}' => {
                let outer = self.level.parent.take().map(Rc::unwrap_or_clone).unwrap_or_default();
                let closed = std::mem::replace(&mut self.level, outer);
                self.has_failed = first != closed.closer;
                self.is_ambiguous = first == '}' && !closed.is_substitution
                    || first == ')' && closed.after_closing != After::Operand;
                if closed.is_substitution { self.template() } else { closed.after_closing }
            }
            ',' | ';' => {
                // Only a block or the head of a `for` can hold a semicolon.
                self.has_failed =
                    first == ';' && self.level.closer != '}' && self.level.after_closing == After::Operand;
                self.level.operators = 0;
                if first == ';' { After::Statement } else { After::Operator }
            }
            '+' | '-' if self.rest.starts_with(first) => {
                self.rest = &self.rest[1..];
                self.is_ambiguous = true;
                if self.after == After::Operand && !self.starts_line {
                    return After::Operand;
                }
                self.level.operators += 1;
                After::Operator
            }
            '.' if self.eat("..") => After::Operator,
            '.' => After::Dot,
            _ => {
                self.level.operators += 1;
                // In `a <<!--b` there is no comment.
                if first == '<' {
                    self.eat("<");
                }
                if first == '=' && self.eat(">") { After::Head } else { After::Operator }
            }
        }
    }

    /// Takes in its escapes, as in `\u{61}`. The parser skips a character after any other backslash, and goes on.
    fn take_word(&mut self) -> &'a str {
        let start = self.rest;
        loop {
            self.take_until(|character| !is_in_word(character) || character == '\\');
            if self.eat("\\u{") {
                self.take_until(|character| !character.is_ascii_hexdigit());
                self.eat("}");
            } else if self.eat("\\") {
                self.rest = self.rest.strip_prefix(|_| true).unwrap_or_default();
            } else {
                break;
            }
        }
        &start[..start.len() - self.rest.len()]
    }

    fn word(&mut self, word: &str) -> After {
        // Without a letter it is no keyword, however it is escaped.
        if word.contains('\\') && word.contains(|letter: char| letter.is_ascii_alphabetic()) {
            self.level.unknowns += 1;
            self.is_ambiguous = true;
            return After::Unknown;
        }
        // Each of these is a keyword in some places, and a name in others.
        self.is_ambiguous = matches!(word, "async" | "await" | "yield" | "of" | "default");
        match word {
            "await" if matches!(self.after, After::HeadKeyword | After::Unknown) => return self.after,
            "in" | "instanceof" | "extends" | "else" | "catch" | "finally" => {}
            "while" if self.level.open_dos > 0 && matches!(self.after, After::Statement | After::Operand) => {
                self.level.open_dos -= 1;
                return After::LastKeyword;
            }
            "case" => (self.level.statements, self.level.operators) = (0, 0),
            _ => self.end_statement(),
        }
        match word {
            "if" | "for" | "while" | "with" | "do" | "else" => {
                // The operators so far are labels, which stay open for the whole statement.
                self.level.statements += std::mem::take(&mut self.level.operators) + 1;
                if word == "do" {
                    self.level.open_dos += 1;
                }
                if matches!(word, "do" | "else") { After::Head } else { After::HeadKeyword }
            }
            "try" | "catch" | "finally" => After::Head,
            "in" | "instanceof" | "extends" | "new" | "typeof" | "void" | "delete" | "await" | "yield"
            | "return" | "throw" | "case" | "class" | "function" | "async" => {
                self.level.operators += 1;
                After::Operator
            }
            _ => {
                if word.starts_with(|first: char| first.is_ascii_digit()) {
                    while self.eat(".") {
                        self.take_until(|character| !is_in_word(character));
                    }
                }
                After::Operand
            }
        }
    }

    /// Called at a word or a string, which cannot follow an operand within one expression.
    fn end_statement(&mut self) {
        if matches!(self.after, After::Statement | After::Operand) {
            (self.level.statements, self.level.operators) = (0, 0);
        }
    }

    fn open(&mut self, closer: char, after_closing: After, inside: After) -> After {
        let (brackets, outer) = (self.level.brackets + 1, self.level.estimate() + 1);
        let parent = Some(Rc::new(std::mem::take(&mut self.level)));
        self.level = Level { parent, brackets, outer, closer, after_closing, ..Level::default() };
        inside
    }

    /// Skips a template's text, to its end or into its next substitution.
    fn template(&mut self) -> After {
        while self.skip_quoted(|character| "`$".contains(character)) == Some('$') {
            if self.eat("{") {
                self.open('}', After::Operand, After::Operator);
                self.level.is_substitution = true;
                return After::Operator;
            }
        }
        After::Operand
    }

    /// Skips past the first unescaped character that `ends` accepts, and returns it.
    fn skip_quoted(&mut self, mut ends: impl FnMut(char) -> bool) -> Option<char> {
        let mut characters = self.rest.chars();
        let last = loop {
            match characters.next() {
                Some('\\') if characters.as_str().starts_with("\r\n") => _ = characters.nth(1),
                Some('\\') => _ = characters.next(),
                Some(character) if !ends(character) => {}
                last => break last,
            }
        };
        self.rest = characters.as_str();
        last
    }

    fn take_until(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}
