//! Bounds how deep the parser will recurse, before it runs: it has no limit of its own.
//!
//! The parser recurses at brackets, but also without them: `!!!x`, `a = b = c`, `else if`. So one
//! scan of the tokens counts, inside each open bracket, the operators and keywords since the last
//! place where the parser must have come back up: a comma, or the end of a statement. The sum over
//! the open brackets is an overestimate. The exact limit is checked on the tree, in `subset`.

use oxc_span::Span;

use super::lines::is_line_end;
use super::{Rejection, limits};

/// One level of the tree can count more than once here, as `else if` and `? :` do.
const ESTIMATE_LIMIT: usize = 4 * limits::DEPTH;

/// What the last token was, as far as it tells a division from a regular expression, a block from
/// an object, and the end of a statement from its middle.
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
}

/// The inside of one bracket.
#[derive(Default)]
struct Level {
    /// The estimate for all of the levels outside.
    outer: usize,
    statements: usize,
    operators: usize,
    /// Each `do` whose `while` is still to come.
    open_dos: usize,
    after_closing: After,
    is_substitution: bool,
}

impl Level {
    fn estimate(&self) -> usize {
        self.outer + self.statements + self.operators
    }
}

struct Scanner<'a> {
    rest: &'a str,
    level: Level,
    outer_levels: Vec<Level>,
    after: After,
    starts_line: bool,
}

pub fn check(text: &str) -> Result<(), Rejection> {
    let mut scanner = Scanner {
        rest: text,
        level: Level::default(),
        outer_levels: Vec::new(),
        after: After::Statement,
        starts_line: true,
    };
    while let Some(first) = scanner.skip_to_token() {
        let start = (text.len() - scanner.rest.len()) as u32;
        scanner.after = scanner.token(first);
        scanner.starts_line = false;
        let span = Span::sized(start, first.len_utf8() as u32);
        if scanner.outer_levels.len() > limits::BRACKETS {
            return Err(Rejection::limit(
                format!("brackets are nested more than {} deep", limits::BRACKETS),
                span,
            ));
        }
        if scanner.level.estimate() > ESTIMATE_LIMIT {
            return Err(Rejection::too_deep(span));
        }
    }
    Ok(())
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
            } else if self.eat("//")
                || self.eat("#!")
                || self.eat("<!--")
                || self.starts_line && self.eat("-->")
            {
                self.take_until(is_line_end);
            } else {
                return self.rest.chars().next();
            }
        }
    }

    fn token(&mut self, first: char) -> After {
        if is_in_word(first) {
            let word = self.take_until(|character| !is_in_word(character));
            return if self.after == After::Dot { After::Operand } else { self.word(word) };
        }
        self.rest = &self.rest[first.len_utf8()..];
        match first {
            '"' | '\'' => {
                self.end_statement();
                self.skip_quoted(|character| character == first || character == '\n');
                After::Operand
            }
            '`' => self.template(),
            '/' if self.after != After::Operand => {
                let mut in_class = false;
                self.skip_quoted(|character| {
                    in_class = character == '[' || in_class && character != ']';
                    character == '/' && !in_class || is_line_end(character)
                });
                self.take_until(|character| !is_in_word(character));
                After::Operand
            }
            '(' if self.after == After::HeadKeyword => self.open(After::Head, After::Operator),
            '(' if self.after == After::LastKeyword => self.open(After::Statement, After::Operator),
            '{' if self.after != After::Operator => self.open(After::Statement, After::Statement),
            '(' | '[' | '{' => self.open(After::Operand, After::Operator),
            ')' | ']' | '}' => {
                let outer = self.outer_levels.pop().unwrap_or_default();
                let closed = std::mem::replace(&mut self.level, outer);
                if closed.is_substitution { self.template() } else { closed.after_closing }
            }
            ',' | ';' => {
                self.level.operators = 0;
                if first == ';' { After::Statement } else { After::Operator }
            }
            '+' | '-'
                if self.after == After::Operand && !self.starts_line && self.rest.starts_with(first) =>
            {
                self.rest = &self.rest[1..];
                After::Operand
            }
            '.' if self.eat("..") => After::Operator,
            '.' => After::Dot,
            _ => {
                self.level.operators += 1;
                if first == '=' && self.eat(">") { After::Head } else { After::Operator }
            }
        }
    }

    fn word(&mut self, word: &str) -> After {
        match word {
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

    fn open(&mut self, after_closing: After, inside: After) -> After {
        let inner = Level { outer: self.level.estimate() + 1, after_closing, ..Level::default() };
        self.outer_levels.push(std::mem::replace(&mut self.level, inner));
        inside
    }

    /// Skips a template's text, to its end or into its next substitution.
    fn template(&mut self) -> After {
        while self.skip_quoted(|character| "`$".contains(character)) == Some('$') {
            if self.eat("{") {
                self.open(After::Operand, After::Operator);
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
