//! JavaScript to bytecode.
//!
//! `nesting` makes sure that the text is safe to parse, oxc parses it and finds its early errors,
//! `subset` refuses what the language leaves out, `resolve` finds the variable behind each name, and
//! `emit` writes the bytecode.

pub(crate) mod decimal;
mod early_errors;
mod emit;
mod lines;
mod nesting;
pub(crate) mod pattern;
mod resolve;
mod scopes;
mod subset;
mod syntax;

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use oxc_allocator::Allocator;
use oxc_ast::ast::{Expression, Program, Statement};
use oxc_parser::Parser;
use oxc_span::{SourceType, Span};

use crate::bytecode::{Function, Position, Source};
use lines::Lines;

/// The largest source that is accepted. The bytecode's own limits apply too.
mod limits {
    pub const SOURCE_BYTES: usize = 32 << 20;
    /// Brackets of any kind that are open at once.
    pub const BRACKETS: usize = 2_000;
    /// Statements, expressions and patterns inside each other. `a + b + c` is three deep.
    pub const DEPTH: usize = 10_000;
}

/// The sort of a [`FrontendError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrontendErrorKind {
    /// It is not JavaScript.
    Syntax,
    /// Valid JavaScript that is outside the subset.
    Unsupported,
    /// It is too long, or too deeply nested.
    Limit,
}

/// Why a source was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {message}", position.line, position.column)]
pub struct FrontendError {
    /// The sort of problem.
    pub kind: FrontendErrorKind,
    /// The problem, in words.
    pub message: String,
    /// Bytes of the source.
    pub span: Range<usize>,
    /// Where the span starts.
    pub position: Position,
}

/// An error that has not been given its line and column yet.
struct Rejection {
    kind: FrontendErrorKind,
    message: String,
    span: Span,
}

impl Rejection {
    fn limit(message: String, span: Span) -> Self {
        Rejection { kind: FrontendErrorKind::Limit, message, span }
    }

    fn too_deep(span: Span) -> Self {
        Rejection::limit(format!("the source is nested more than {} deep", limits::DEPTH), span)
    }
}

/// What a text is compiled as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    Script,
    /// The argument of an indirect `eval`. The script returns the value of its last statement.
    Eval,
    /// What the `Function` constructor has put together: one function expression in parentheses, whose
    /// body must open at this offset. The script returns the function.
    Function {
        body: usize,
    },
}

/// Compiles a script. The result has been verified.
#[cfg_attr(feature = "internals", visibility::make(pub))]
pub(crate) fn compile(source: Rc<Source>) -> Result<Rc<Function>, FrontendError> {
    compile_as(source, Goal::Script)
}

pub(crate) fn compile_as(source: Rc<Source>, goal: Goal) -> Result<Rc<Function>, FrontendError> {
    if source.text.len() > limits::SOURCE_BYTES {
        return Err(FrontendError {
            kind: FrontendErrorKind::Limit,
            message: format!("the source is longer than the limit of {} MiB", limits::SOURCE_BYTES >> 20),
            span: 0..0,
            position: Position { line: 1, column: 1 },
        });
    }
    let lines = Lines::of(&source.text);
    // The parser and the tree walks recurse, at most once for each byte and never past the limits.
    let stack = (source.text.len() + 64).min(4 * limits::DEPTH) * (8 << 10);
    stacker::maybe_grow(stack, stack, || translate(&source, &lines, goal)).map_err(|rejection| {
        let Rejection { kind, message, span } = rejection;
        let position = lines.position(span.start);
        FrontendError { kind, message, span: span.start as usize..span.end as usize, position }
    })
}

fn translate(source: &Rc<Source>, lines: &Lines, goal: Goal) -> Result<Rc<Function>, Rejection> {
    // The grammar allows `#!` only as the very first characters, so not after a byte order mark.
    let text = match source.text.strip_prefix("\u{feff}#!") {
        Some(rest) => Cow::Owned(format!("\u{feff}//{rest}")),
        None => Cow::Borrowed(&source.text),
    };
    nesting::check(&text)?;
    let allocator = Allocator::default();
    let mut parsed = Parser::new(&allocator, &text, SourceType::script()).parse();
    // `import` in a script is an error too, but the name of the feature says more.
    subset::check(&parsed.program)?;
    early_errors::check(&parsed)?;
    syntax::simplify(&mut parsed.program, &allocator);
    if let Goal::Function { body } = goal {
        check_lone_function(&parsed.program, body)?;
    }
    emit::script(&parsed.program, &resolve::resolve(&parsed.program, goal), source, lines, goal)
}

/// Neither the parameters nor the body may have closed what the other opened.
fn check_lone_function(program: &Program, body: usize) -> Result<(), Rejection> {
    if let [Statement::ExpressionStatement(statement)] = &program.body[..]
        && let Expression::FunctionExpression(function) = &statement.expression
        && function.body.as_ref().is_some_and(|found| found.span.start as usize == body)
    {
        return Ok(());
    }
    let message = "the parameters and the body do not make one function".into();
    Err(Rejection { kind: FrontendErrorKind::Syntax, message, span: program.span })
}
