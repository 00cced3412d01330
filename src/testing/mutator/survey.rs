//! Walks a script, and lists the places that a mutation may change.
//!
//! What makes a script hot, and makes it end, is left alone: the heads of its loops, the tests that leave
//! them, and whatever sets a variable that those read. Variables are told apart only by name, which errs on
//! the side of leaving things alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use oxc_ast::AstKind;
use oxc_ast::ast::{BindingPattern, Expression, IdentifierReference, Program, Statement};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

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
        let mut heat = Heat::default();
        heat.visit_program(tree);
        let mut walker = Walker {
            heat,
            survey: Survey::default(),
            variables: None,
            outer: Vec::new(),
            depth: Depth::default(),
            skipped: None,
        };
        walker.visit_program(tree);
        walker.survey.names.sort_by_key(|span| span.start);
        walker.survey.names.dedup();
        Survey { counters: walker.heat.counters, ..walker.survey }
    }
}

/// The first walk, which learns what the loops depend on.
#[derive(Default)]
struct Heat {
    /// Where each loop's head and each test that leaves a loop starts, and where it ends.
    controls: BTreeMap<u32, u32>,
    control_end: u32,
    counters: BTreeSet<String>,
    declared: BTreeSet<String>,
    /// Each named function's parameters.
    functions: BTreeMap<String, Vec<String>>,
}

impl Heat {
    fn add_control(&mut self, span: Span) {
        self.controls.insert(span.start, span.end);
    }

    fn is_counter(&self, name: Option<&str>) -> bool {
        name.is_some_and(|name| self.counters.contains(name))
    }
}

fn leaves(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(leaves),
        _ => matches!(statement, Statement::BreakStatement(_)),
    }
}

fn name_of<'a>(pattern: &BindingPattern<'a>) -> Option<&'a str> {
    pattern.get_binding_identifier().map(|identifier| identifier.name.as_str())
}

impl<'a> Visit<'a> for Heat {
    fn enter_node(&mut self, node: AstKind<'a>) {
        if let Some(&end) = self.controls.get(&node.span().start) {
            self.control_end = self.control_end.max(end);
        }
        match node {
            AstKind::ForStatement(for_loop) => {
                let init = for_loop.init.as_ref().map(GetSpan::span);
                let rest = [&for_loop.test, &for_loop.update].map(|part| part.as_ref().map(GetSpan::span));
                for span in init.into_iter().chain(rest.into_iter().flatten()) {
                    self.add_control(span);
                }
            }
            AstKind::WhileStatement(while_loop) => self.add_control(while_loop.test.span()),
            AstKind::DoWhileStatement(do_loop) => self.add_control(do_loop.test.span()),
            AstKind::IfStatement(branch) if leaves(&branch.consequent) => {
                self.add_control(branch.test.span())
            }
            AstKind::IdentifierReference(reference) if reference.span.start < self.control_end => {
                self.counters.insert(reference.name.to_string());
            }
            AstKind::BindingIdentifier(binding) => _ = self.declared.insert(binding.name.to_string()),
            AstKind::Function(function) => {
                if let Some(name) = function.name() {
                    let parameters =
                        function.params.items.iter().map(|parameter| name_of(&parameter.pattern));
                    let parameters = parameters.map(|name| name.unwrap_or_default().to_owned());
                    self.functions.insert(name.to_string(), parameters.collect());
                }
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Depth {
    functions: usize,
    loops: usize,
}

/// The second walk, which lists the sites.
struct Walker {
    heat: Heat,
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
        self.heat.controls.range(..=span.start).next_back().is_some_and(|(_, &end)| span.start < end)
    }

    /// Whether replacing it would take with it something that a loop depends on.
    fn holds_a_control(&self, span: Span) -> bool {
        self.heat.controls.range(span.start..span.end).next().is_some()
    }

    fn protect(&mut self, span: Span) {
        if !self.is_protected(span) {
            let inner: Vec<u32> =
                self.heat.controls.range(span.start..span.end).map(|(start, _)| *start).collect();
            for start in inner {
                self.heat.controls.remove(&start);
            }
            self.heat.add_control(span);
        }
    }

    fn declare(&mut self, pattern: &BindingPattern, is_constant: bool) {
        if let Some(name) = name_of(pattern) {
            let is_constant = is_constant || self.heat.is_counter(Some(name));
            let earlier = self.variables.take();
            self.variables = Some(Arc::new(Variable { name: name.to_owned(), is_constant, earlier }));
        }
    }

    fn note_call(&mut self, call: &oxc_ast::ast::CallExpression) {
        let name = call.callee.get_identifier_reference().map(|callee| callee.name.as_str());
        let Some(parameters) = name.and_then(|name| self.heat.functions.get(name)).cloned() else { return };
        let mut changeable = Vec::new();
        for (argument, parameter) in call.arguments.iter().zip(&parameters) {
            if self.heat.is_counter(Some(parameter)) {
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
            AstKind::VariableDeclarator(declarator) if self.heat.is_counter(name_of(&declarator.id)) => {
                self.protect(declarator.span);
            }
            AstKind::AssignmentExpression(assignment)
                if self.heat.is_counter(assignment.left.get_identifier_name()) =>
            {
                self.protect(assignment.span);
            }
            AstKind::UpdateExpression(update)
                if self.heat.is_counter(update.argument.get_identifier_name()) =>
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
                    .is_some_and(|callee| self.heat.declared.contains(callee.name.as_str())) =>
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
        if self.heat.declared.contains(reference.name.as_str()) {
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
                self.heat.declared.contains(name.name.as_str())
                    && !self.heat.functions.contains_key(name.name.as_str())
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
