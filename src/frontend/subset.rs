//! Refuses, by name, the syntax that the language leaves out, a malformed regular expression, and a tree
//! that is too deep to walk.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::{FrontendErrorKind, Rejection, limits, pattern};

pub fn check(program: &Program) -> Result<(), Rejection> {
    let mut checker = Checker { depth: 0, rejection: None };
    checker.visit_program(program);
    checker.rejection.map_or(Ok(()), Err)
}

fn unsupported_feature(node: AstKind) -> Option<&'static str> {
    use AstKind::*;
    Some(match node {
        RegExpLiteral(literal) if literal.regex.flags.contains(RegExpFlags::V) => {
            "patterns with the flag `v`"
        }
        Decorator(_) => "decorators",
        AccessorProperty(_) => "`accessor` fields",
        VariableDeclaration(declaration) if declaration.kind.is_using() => "`using` declarations",
        ImportExpression(_) | ImportMeta(_) => "modules",
        _ => return None,
    })
}

struct Checker {
    depth: usize,
    rejection: Option<Rejection>,
}

impl Checker {
    fn refuse(&mut self, feature: &str, span: Span) {
        let mut message = format!("{feature} are not supported");
        if feature == "modules" {
            message += ": bundle them into one script, as `esbuild --bundle --format=iife` does";
        }
        self.rejection.get_or_insert(Rejection { kind: FrontendErrorKind::Unsupported, message, span });
    }

    fn descend(&mut self, span: Span, walk: impl FnOnce(&mut Self)) {
        if self.depth == limits::DEPTH {
            self.rejection.get_or_insert_with(|| Rejection::too_deep(span));
        }
        if self.rejection.is_none() {
            self.depth += 1;
            walk(self);
            self.depth -= 1;
        }
    }
}

impl<'a> Visit<'a> for Checker {
    fn enter_node(&mut self, node: AstKind<'a>) {
        if let Some(feature) = unsupported_feature(node) {
            self.refuse(feature, node.span());
        }
    }

    fn visit_reg_exp_literal(&mut self, literal: &RegExpLiteral<'a>) {
        walk::walk_reg_exp_literal(self, literal);
        let (text, flags) = (&literal.regex.pattern.text, literal.regex.flags.to_string());
        if let Err(message) = pattern::parse(text, &flags, |_| ()) {
            self.rejection.get_or_insert(Rejection {
                kind: FrontendErrorKind::Syntax,
                message,
                span: literal.span,
            });
        }
    }

    fn visit_module_declaration(&mut self, declaration: &ModuleDeclaration<'a>) {
        self.refuse("modules", declaration.span());
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.descend(statement.span(), |this| walk::walk_statement(this, statement));
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.descend(expression.span(), |this| walk::walk_expression(this, expression));
    }

    fn visit_binding_pattern(&mut self, pattern: &BindingPattern<'a>) {
        self.descend(pattern.span(), |this| walk::walk_binding_pattern(this, pattern));
    }

    fn visit_assignment_target(&mut self, target: &AssignmentTarget<'a>) {
        self.descend(target.span(), |this| walk::walk_assignment_target(this, target));
    }
}
