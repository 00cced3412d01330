//! A mutant of a test fails the test's assertions, and would end at the first, before anything is hot.

use oxc_ast::AstKind;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

use crate::testing::syntax;

const ASSERTION_WORDS: [&str; 6] = ["assert", "check", "expect", "fail", "should", "verify"];

/// The script, with `print` in the place of each `throw` that reports a failed assertion: those in a function
/// with a name like `assertEqual`, at the top level outside a `try`, or in a script that catches nothing.
/// `None` unless it is JavaScript.
pub fn silence_assertions(text: &str) -> Option<String> {
    let mut throws = Throws::default();
    syntax::parse(text, |tree| throws.visit_program(tree))?;
    let mut edits = Vec::new();
    for (statement, thrown, is_assertion) in throws.found {
        if is_assertion || !throws.has_catch {
            edits.push((statement, format!("print(({}));", thrown.source_text(text))));
        }
    }
    Some(super::apply(text, Span::sized(0, text.len() as u32), edits))
}

#[derive(Default)]
struct Throws {
    /// Each statement, what it throws, and whether its place makes it an assertion's.
    found: Vec<(Span, Span, bool)>,
    has_catch: bool,
    /// For each function and `try` that is open, whether it is inside an assertion's function.
    around: Vec<bool>,
    /// Where the last declaration or assignment with an assertion's name ends.
    assertion_end: u32,
}

fn is_a_boundary(node: AstKind) -> bool {
    matches!(node, AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) | AstKind::TryStatement(_))
}

impl<'a> Visit<'a> for Throws {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let name = match node {
            AstKind::Function(function) => function.name().map(|name| name.as_str()),
            AstKind::VariableDeclarator(declarator) => {
                declarator.id.get_identifier_name().map(|name| name.as_str())
            }
            AstKind::AssignmentExpression(assignment) => {
                let owner = assignment.left.as_member_expression().map(|member| member.object());
                owner.and_then(|owner| owner.get_identifier_reference()).map(|owner| owner.name.as_str())
            }
            _ => None,
        };
        if name.is_some_and(|name| ASSERTION_WORDS.iter().any(|word| name.to_lowercase().starts_with(word))) {
            self.assertion_end = self.assertion_end.max(node.span().end);
        }
        match node {
            AstKind::CatchClause(_) => self.has_catch = true,
            AstKind::ThrowStatement(throw) => {
                self.found.push((throw.span, throw.argument.span(), self.around.last() != Some(&false)));
            }
            _ if is_a_boundary(node) => self.around.push(node.span().start < self.assertion_end),
            _ => {}
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        if is_a_boundary(node) {
            self.around.pop();
        }
    }
}
