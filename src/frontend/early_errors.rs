//! Syntax errors, as oxc's parser and its semantic checks find them.

use oxc_ast::AstKind;
use oxc_ast::ast::Statement;
use oxc_ast_visit::Visit;
use oxc_diagnostics::OxcDiagnostic;
use oxc_parser::ParserReturn;
use oxc_semantic::SemanticBuilder;
use oxc_span::Span;
use rustc_hash::FxHashMap;

use super::syntax::declared_function;
use super::{FrontendErrorKind, Rejection};

pub fn check(parsed: &ParserReturn) -> Result<(), Rejection> {
    if let Some(error) = parsed.diagnostics.errors().next() {
        return Err(rejection(error));
    }
    let diagnostics = SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program).diagnostics;
    let mut blocks = BlockFunctions::default();
    if diagnostics.has_errors() {
        blocks.visit_program(&parsed.program);
    }
    diagnostics
        .errors()
        .find(|error| !blocks.is_false_clash(error))
        .map_or(Ok(()), |error| Err(rejection(error)))
}

fn rejection(error: &OxcDiagnostic) -> Rejection {
    // Of two labels, such as a declaration and its duplicate, the later one is the mistake.
    let label = error.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
    Rejection {
        kind: FrontendErrorKind::Syntax,
        message: error.message.to_string(),
        span: label.map(|label| label.span()).unwrap_or_default(),
    }
}

/// The name of each function that is declared in a block, with the end of that block.
#[derive(Default)]
struct BlockFunctions(FxHashMap<Span, u32>);

impl BlockFunctions {
    /// oxc hoists such a function out of its block, and so rejects the valid `{ function f() {} } let f`.
    fn is_false_clash(&self, error: &OxcDiagnostic) -> bool {
        let [first, second] = &error.labels[..] else { return false };
        self.0.get(&first.span()).is_some_and(|&block_end| second.offset() >= block_end)
    }

    fn add(&mut self, statements: &[Statement], block: Span) {
        let names = statements.iter().filter_map(|statement| declared_function(statement)?.id.as_ref());
        self.0.extend(names.map(|name| (name.span, block.end)));
    }
}

impl<'a> Visit<'a> for BlockFunctions {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::BlockStatement(block) => self.add(&block.body, block.span),
            AstKind::SwitchStatement(switch) => {
                switch.cases.iter().for_each(|case| self.add(&case.consequent, switch.span))
            }
            AstKind::IfStatement(statement) => {
                for arm in std::iter::once(&statement.consequent).chain(&statement.alternate) {
                    self.add(std::slice::from_ref(arm), statement.span);
                }
            }
            _ => {}
        }
    }
}
