//! Walks a script, and lists the places that a mutation may change.
//!
//! What makes a script hot, and makes it end, is left alone: the heads of its loops, the tests that leave
//! them, and whatever sets a variable that those read.

use std::collections::BTreeSet;
use std::sync::Arc;

use oxc_ast::AstKind;
use oxc_ast::ast::{BindingPattern, Expression, IdentifierReference, Program, Statement};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::loops::{Loops, name_of};

/// A place, and the variables that may be used there.
#[derive(Clone)]
pub struct Site {
    pub span: Span,
    pub variables: Option<Arc<Variable>>,
}

/// A list, latest first, whose tail is shared with the sites before it.
pub struct Variable {
    pub name: String,
    pub is_constant: bool,
    pub earlier: Option<Arc<Variable>>,
}

impl Drop for Variable {
    /// A script may have more variables than there is stack for.
    fn drop(&mut self) {
        let mut next = self.earlier.take();
        while let Some(mut variable) = next.and_then(Arc::into_inner) {
            next = variable.earlier.take();
        }
    }
}

#[derive(Default)]
pub struct Survey {
    /// Whose values are read, inside a function or a loop.
    pub expressions: Vec<Site>,
    /// Whole statements in a list, inside a function or a loop, that declare nothing and do not jump.
    pub statements: Vec<Site>,
    pub numbers: Vec<Span>,
    /// Each operator, and the gap between its operands.
    pub operators: Vec<(&'static str, Span)>,
    /// The top-level calls of the script's own functions, with the arguments that may change.
    pub calls: Vec<(Span, Vec<Span>)>,
    /// Each use or declaration of a name that the script declares, in order.
    pub names: Vec<Span>,
    /// Where each of those that are declarations starts.
    pub declarations: BTreeSet<u32>,
    /// The names that loops depend on.
    pub counters: BTreeSet<String>,
}

impl Survey {
    pub fn of(tree: &Program) -> Survey {
        let mut loops = Loops::default();
        loops.visit_program(tree);
        let mut walker = Walker {
            loops,
            survey: Survey::default(),
            variables: None,
            outer: Vec::new(),
            depth: Depth::default(),
            skipped: None,
        };
        walker.visit_program(tree);
        walker.survey.names.sort_by_key(|span| span.start);
        walker.survey.names.dedup();
        Survey { counters: walker.loops.counters, ..walker.survey }
    }
}

#[derive(Default)]
struct Depth {
    functions: usize,
    loops: usize,
}

struct Walker {
    loops: Loops,
    survey: Survey,
    variables: Option<Arc<Variable>>,
    /// The variables as they were where each enclosing scope began.
    outer: Vec<Option<Arc<Variable>>>,
    depth: Depth,
    /// A callee, which must stay a function.
    skipped: Option<Span>,
}

impl Walker {
    fn is_hot(&self) -> bool {
        self.depth.functions + self.depth.loops > 0
    }

    fn site(&self, span: Span) -> Site {
        Site { span, variables: self.variables.clone() }
    }

    fn is_protected(&self, span: Span) -> bool {
        self.loops.controls.range(..=span.start).next_back().is_some_and(|(_, &end)| span.start < end)
    }

    /// Whether replacing it would take with it something that a loop depends on.
    fn holds_a_control(&self, span: Span) -> bool {
        self.loops.controls.range(span.start..span.end).next().is_some()
    }

    fn protect(&mut self, span: Span) {
        if !self.is_protected(span) {
            let inner: Vec<u32> =
                self.loops.controls.range(span.start..span.end).map(|(start, _)| *start).collect();
            for start in inner {
                self.loops.controls.remove(&start);
            }
            self.loops.add_control(span);
        }
    }

    fn declare(&mut self, pattern: &BindingPattern, is_constant: bool) {
        if let Some(name) = name_of(pattern) {
            let is_constant = is_constant || self.loops.is_counter(Some(name));
            let earlier = self.variables.take();
            self.variables = Some(Arc::new(Variable { name: name.to_owned(), is_constant, earlier }));
        }
    }

    fn note_call(&mut self, call: &oxc_ast::ast::CallExpression) {
        let name = call.callee.get_identifier_reference().map(|callee| callee.name.as_str());
        let Some(parameters) = name.and_then(|name| self.loops.functions.get(name)).cloned() else { return };
        let mut changeable = Vec::new();
        for (argument, parameter) in call.arguments.iter().zip(&parameters) {
            if self.loops.is_counter(Some(parameter)) {
                self.protect(argument.span());
            } else if !argument.is_spread() {
                changeable.push(argument.span());
            }
        }
        if self.depth.functions == 0 && !changeable.is_empty() {
            self.survey.calls.push((call.span, changeable));
        }
    }
}

impl<'a> Visit<'a> for Walker {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.depth.functions += 1,
            _ if node.is_iteration_statement() => self.depth.loops += 1,
            AstKind::VariableDeclarator(declarator) if self.loops.is_counter(name_of(&declarator.id)) => {
                self.protect(declarator.span);
            }
            AstKind::AssignmentExpression(assignment)
                if self.loops.is_counter(assignment.left.get_identifier_name()) =>
            {
                self.protect(assignment.span);
            }
            AstKind::UpdateExpression(update)
                if self.loops.is_counter(update.argument.get_identifier_name()) =>
            {
                self.protect(update.span);
            }
            AstKind::CallExpression(call) => {
                self.skipped = Some(call.callee.span());
                self.note_call(call);
            }
            // Its arguments may be a length.
            AstKind::NewExpression(new)
                if !new
                    .callee
                    .get_identifier_reference()
                    .is_some_and(|callee| self.loops.declared.contains(callee.name.as_str())) =>
            {
                self.protect(new.span);
            }
            AstKind::NewExpression(new) => self.skipped = Some(new.callee.span()),
            AstKind::BinaryExpression(binary) if self.is_hot() && !self.is_protected(binary.span) => {
                let gap = Span::new(binary.left.span().end, binary.right.span().start);
                self.survey.operators.push((binary.operator.as_str(), gap));
            }
            AstKind::BindingIdentifier(binding) => {
                self.survey.names.push(binding.span);
                self.survey.declarations.insert(binding.span.start);
            }
            _ => {}
        }
        if opens_a_scope(node) {
            self.outer.push(self.variables.clone());
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        if opens_a_scope(node) {
            self.variables = self.outer.pop().flatten();
        }
        match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.depth.functions -= 1,
            _ if node.is_iteration_statement() => self.depth.loops -= 1,
            AstKind::FormalParameter(parameter) => self.declare(&parameter.pattern, false),
            AstKind::VariableDeclaration(declaration) => {
                for declarator in &declaration.declarations {
                    // The text of a function is seldom worth computing with.
                    if !declarator.init.as_ref().is_some_and(Expression::is_function) {
                        self.declare(&declarator.id, declaration.kind.is_const());
                    }
                }
            }
            _ => {}
        }
    }

    fn visit_identifier_reference(&mut self, reference: &IdentifierReference<'a>) {
        if self.loops.declared.contains(reference.name.as_str()) {
            self.survey.names.push(reference.span);
        }
    }

    fn visit_statements(&mut self, statements: &oxc_allocator::Vec<'a, Statement<'a>>) {
        for statement in statements {
            let site = self.site(statement.span());
            self.visit_statement(statement);
            let is_plain = matches!(
                statement,
                Statement::ExpressionStatement(_) | Statement::IfStatement(_) | Statement::TryStatement(_)
            );
            // A whole `for` loop brings its own counter.
            let is_movable = is_plain && !self.holds_a_control(site.span)
                || matches!(statement, Statement::ForStatement(_));
            if is_movable && self.is_hot() && !self.is_protected(site.span) {
                self.survey.statements.push(site);
            }
        }
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let (site, is_skipped) = (self.site(expression.span()), self.skipped == Some(expression.span()));
        walk::walk_expression(self, expression);
        if is_skipped || self.is_protected(site.span) || self.holds_a_control(site.span) {
            return;
        }
        let computes = match expression {
            Expression::NumericLiteral(_) => {
                self.survey.numbers.push(site.span);
                true
            }
            Expression::Identifier(name) => {
                self.loops.declared.contains(name.name.as_str())
                    && !self.loops.functions.contains_key(name.name.as_str())
            }
            Expression::BinaryExpression(_)
            | Expression::UnaryExpression(_)
            | Expression::LogicalExpression(_)
            | Expression::ConditionalExpression(_)
            | Expression::CallExpression(_)
            | Expression::ComputedMemberExpression(_)
            | Expression::StaticMemberExpression(_) => true,
            _ => false,
        };
        if computes && self.is_hot() {
            self.survey.expressions.push(site);
        }
    }
}

fn opens_a_scope(node: AstKind) -> bool {
    node.is_iteration_statement()
        || matches!(
            node,
            AstKind::Function(_)
                | AstKind::ArrowFunctionExpression(_)
                | AstKind::BlockStatement(_)
                | AstKind::SwitchStatement(_)
        )
}
