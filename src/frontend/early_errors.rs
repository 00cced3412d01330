//! Syntax errors, as oxc's parser and its semantic checks find them.

use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, Statement};
use oxc_ast_visit::{Visit, walk};
use oxc_diagnostics::OxcDiagnostic;
use oxc_parser::ParserReturn;
use oxc_semantic::SemanticBuilder;
use oxc_span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::declared_function;
use super::{FrontendErrorKind, Rejection};

pub fn check(parsed: &ParserReturn) -> Result<(), Rejection> {
    if let Some(error) = parsed.diagnostics.errors().next() {
        return Err(rejection(error));
    }
    let diagnostics = SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program).diagnostics;
    let mut declarations = Declarations::default();
    if diagnostics.has_errors() {
        declarations.visit_program(&parsed.program);
    }
    diagnostics
        .errors()
        .find(|error| !declarations.is_false_clash(error) && !declarations.is_false_assignment(error))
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

/// What it takes to recognize the errors that oxc reports in valid programs: redeclarations in
/// `{ function f() {} } let f` and `function f() {} { var f }`, and an assignment in `[a = f(arguments)] = b`.
#[derive(Default)]
struct Declarations {
    /// The name of each function that is declared in a block, with the end of that block.
    block_functions: FxHashMap<Span, u32>,
    functions: FxHashSet<Span>,
    vars: FxHashSet<Span>,
    /// Each name that is only read.
    reads: FxHashSet<Span>,
}

impl Declarations {
    fn is_false_clash(&self, error: &OxcDiagnostic) -> bool {
        let [first, second] = &error.labels[..] else { return false };
        match self.block_functions.get(&first.span()) {
            Some(&block_end) => second.offset() >= block_end,
            None => self.functions.contains(&first.span()) && self.vars.contains(&second.span()),
        }
    }

    fn is_false_assignment(&self, error: &OxcDiagnostic) -> bool {
        error.message.starts_with("Cannot assign to")
            && error.labels.iter().any(|label| self.reads.contains(&label.span()))
    }

    fn add(&mut self, statements: &[Statement], block: Span) {
        let names = statements.iter().filter_map(|statement| declared_function(statement)?.id.as_ref());
        self.block_functions.extend(names.map(|name| (name.span, block.end)));
    }
}

impl<'a> Visit<'a> for Declarations {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        if let Expression::Identifier(name) = expression {
            self.reads.insert(name.span);
        }
        walk::walk_expression(self, expression);
    }

    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Function(function) => self.functions.extend(function.id.as_ref().map(|name| name.span)),
            AstKind::VariableDeclaration(declaration) if declaration.kind.is_var() => {
                self.vars.extend(declaration.declarations.iter().map(|declarator| declarator.span));
            }
            AstKind::BlockStatement(block) => self.add(&block.body, block.span),
            AstKind::SwitchStatement(switch) => {
                for case in &switch.cases {
                    self.add(&case.consequent, switch.span);
                }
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
