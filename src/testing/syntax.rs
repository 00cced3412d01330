//! The syntax of any JavaScript, in or out of phidelity's subset.

use std::collections::BTreeSet;

use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;

use super::{LoadError, Program, load};
use crate::frontend::FrontendErrorKind;
use crate::runtime;

/// Whether the error is only that the text is outside the subset.
pub fn is_unsupported(error: &LoadError) -> bool {
    matches!(error, LoadError::JavaScript(error) if error.kind == FrontendErrorKind::Unsupported)
}

/// Whether some engine could run it. Then its nesting is bounded too.
pub fn is_well_formed(program: &Program) -> bool {
    match load(program.source()) {
        Ok(_) => true,
        // The front end names a missing feature before it looks for errors.
        Err(error) => {
            is_unsupported(&error) && parse_bounded(program.text(), has_no_early_error) == Some(true)
        }
    }
}

/// `None` unless the text is well formed.
pub fn parse<T>(text: &str, read: impl FnOnce(&oxc_ast::ast::Program) -> T) -> Option<T> {
    if !is_well_formed(&Program::JavaScript(text.to_owned())) {
        return None;
    }
    parse_bounded(text, read)
}

fn parse_bounded<T>(text: &str, read: impl FnOnce(&oxc_ast::ast::Program) -> T) -> Option<T> {
    runtime::with_big_stack(|| {
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, text, SourceType::script()).parse();
        (!parsed.diagnostics.has_errors()).then(|| read(&parsed.program))
    })
}

fn has_no_early_error(tree: &oxc_ast::ast::Program) -> bool {
    !SemanticBuilder::new().with_check_syntax_error(true).build(tree).diagnostics.has_errors()
}

/// The script without its byte order mark or `#!` line, which may stand only at the start of a file.
pub fn embeddable(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.starts_with("#!") { format!("//{text}") } else { text.to_owned() }
}

#[derive(Default)]
pub struct Names {
    pub declared: BTreeSet<String>,
    /// Those that it uses somewhere with no declaration in scope.
    pub free: BTreeSet<String>,
}

pub fn names(text: &str) -> Names {
    let read = |tree: &oxc_ast::ast::Program| {
        let scoping = SemanticBuilder::new().build(tree).semantic.into_scoping();
        Names {
            declared: scoping.symbol_names().map(str::to_owned).collect(),
            free: scoping.root_unresolved_references().keys().map(|name| name.as_str().to_owned()).collect(),
        }
    };
    parse(text, read).unwrap_or_default()
}
