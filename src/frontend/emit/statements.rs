//! Statements, other than loops and those that leave other statements.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Emitter;
use super::functions::Name;
use super::places::{Binding, Target};
use crate::bytecode::{Literal, Op, Operation};
use crate::frontend::syntax::declared_function;

impl<'t> Emitter<'_, 't> {
    /// The body of the scope that has just been entered.
    pub(super) fn statements(&mut self, statements: &'t [Statement<'t>]) {
        self.hoist_functions(statements);
        for statement in statements {
            self.statement(statement);
        }
    }

    fn hoist_functions(&mut self, statements: &'t [Statement<'t>]) {
        for function in statements.iter().filter_map(declared_function) {
            let Some(identifier) = &function.id else { continue };
            self.written_function(function, Name::NONE, function.span);
            self.initialize_name(&identifier.name);
        }
    }

    pub(super) fn block(&mut self, block: &'t BlockStatement<'t>) {
        self.in_block(block.span, |this| this.statements(&block.body));
    }

    pub(super) fn statement(&mut self, statement: &'t Statement<'t>) {
        self.labeled_statement(statement, Vec::new());
    }

    fn labeled_statement(&mut self, statement: &'t Statement<'t>, mut labels: Vec<&'t str>) {
        use Statement::*;
        self.at(statement.span().start);
        if statement.is_iteration_statement()
            || matches!(statement, IfStatement(_) | SwitchStatement(_) | TryStatement(_))
        {
            self.clear_completion();
        }
        match statement {
            LabeledStatement(labeled) => {
                labels.push(&labeled.label.name);
                self.labeled_statement(&labeled.body, labels);
            }
            WhileStatement(statement) => {
                self.top_tested_loop(labels, Some(&statement.test), &statement.body, |_| {})
            }
            DoWhileStatement(statement) => self.do_while(statement, labels),
            ForStatement(statement) => self.for_loop(statement, labels),
            ForInStatement(statement) => self.for_in(statement, labels),
            ForOfStatement(statement) => self.for_of(statement, labels),
            _ if !labels.is_empty() => self.breakable(labels, false, |this| this.statement(statement)),

            EmptyStatement(_) | DebuggerStatement(_) => {}
            ExpressionStatement(statement) => match self.completion {
                Some(completion) => {
                    self.value(&statement.expression);
                    self.emit(Op::SetLocal(completion));
                }
                None => self.effect(&statement.expression),
            },
            BlockStatement(block) => self.block(block),
            VariableDeclaration(declaration) => self.declaration(declaration),
            FunctionDeclaration(function) => self.export_block_function(function),
            ClassDeclaration(class) => {
                self.class(class, Name::NONE);
                self.initialize_name(class.id.as_ref().map_or("", |identifier| &identifier.name));
            }
            IfStatement(statement) => self.if_statement(statement),
            SwitchStatement(statement) => self.switch(statement),
            TryStatement(statement) => self.try_statement(statement),
            BreakStatement(statement) => self.break_or_continue(statement.label.as_ref(), false),
            ContinueStatement(statement) => self.break_or_continue(statement.label.as_ref(), true),
            ReturnStatement(statement) => {
                self.value_or_undefined(statement.argument.as_ref());
                if statement.argument.is_some() {
                    self.await_in_async_generator();
                }
                self.return_value();
            }
            ThrowStatement(statement) => {
                self.value(&statement.argument);
                self.at(statement.span.start);
                self.emit(Op::Throw);
            }
            WithStatement(_) => self.run_named(Operation::Refuse, "the `with` statement"),
            _ => self.run_named(Operation::Refuse, "this kind of statement"),
        }
    }

    pub(super) fn clear_completion(&mut self) {
        if let Some(completion) = self.completion {
            self.push(Literal::Undefined);
            self.emit(Op::SetLocal(completion));
        }
    }

    pub(super) fn value_or_undefined(&mut self, value: Option<&'t Expression<'t>>) {
        match value {
            Some(value) => self.value(value),
            None => self.push(Literal::Undefined),
        }
    }

    pub(super) fn declaration(&mut self, declaration: &'t VariableDeclaration<'t>) {
        for declarator in &declaration.declarations {
            let target = declared_target(declaration, declarator);
            match &declarator.init {
                Some(value) => self.bind_value(target, value),
                None if declaration.kind.is_var() => {}
                None => self.bind(target, None, |this, _| this.push(Literal::Undefined)),
            }
        }
    }

    fn export_block_function(&mut self, function: &Function) {
        let variable = self.scopes.var_of_block_function.get(&function.span);
        let (Some(&variable), Some(identifier)) = (variable, &function.id) else { return };
        self.read_name(&identifier.name, function.span.start);
        match variable {
            Some(variable) => self.store(variable),
            None => self.run_named(Operation::SetGlobal, &identifier.name),
        }
    }

    fn if_statement(&mut self, statement: &'t IfStatement<'t>) {
        let (otherwise, end) = (self.code.label(), self.code.label());
        self.branch(&statement.test, false, otherwise);
        self.if_arm(&statement.consequent);
        if statement.alternate.is_some() {
            self.code.jump(end);
        }
        self.code.bind(otherwise);
        if let Some(alternate) = &statement.alternate {
            self.if_arm(alternate);
        }
        self.code.bind(end);
    }

    /// Sloppy code may declare a function here, as if it were in a block.
    fn if_arm(&mut self, arm: &'t Statement<'t>) {
        match arm {
            Statement::FunctionDeclaration(function) => {
                self.in_block(function.span, |this| this.statements(std::slice::from_ref(arm)));
            }
            _ => self.statement(arm),
        }
    }

    fn switch(&mut self, switch: &'t SwitchStatement<'t>) {
        self.value(&switch.discriminant);
        self.in_block(switch.span, |this| {
            let subject = this.save();
            for case in &switch.cases {
                this.hoist_functions(&case.consequent);
            }
            let bodies: Vec<_> = switch.cases.iter().map(|_| this.code.label()).collect();
            let end = this.code.label();
            let mut default = end;
            for (case, &body) in switch.cases.iter().zip(&bodies) {
                let Some(test) = &case.test else {
                    default = body;
                    continue;
                };
                this.at(case.span.start);
                this.emit(Op::GetLocal(subject));
                this.value(test);
                this.run(Operation::StrictEqual);
                this.code.jump_if(true, body);
            }
            this.code.jump(default);
            this.breakable(Vec::new(), true, |this| {
                for (case, &body) in switch.cases.iter().zip(&bodies) {
                    this.code.bind(body);
                    for statement in &case.consequent {
                        this.statement(statement);
                    }
                }
            });
            this.code.bind(end);
        });
    }
}

pub fn declared_target<'t>(
    declaration: &VariableDeclaration,
    declarator: &'t VariableDeclarator<'t>,
) -> Target<'t> {
    Target::Pattern(
        &declarator.id,
        if declaration.kind.is_var() { Binding::Assign } else { Binding::Initialize },
    )
}
