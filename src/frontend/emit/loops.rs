//! Loops. Each has one header, which starts with `LoopHint`, and one jump back to it.

use oxc_ast::ast::*;

use super::Emitter;
use super::assembler::Label;
use super::places::Target;
use super::statements::declared_target;
use crate::bytecode::{Literal, Op, Operation};

impl<'t> Emitter<'_, 't> {
    /// `head` and `tail` run before and after each trip of the body, and are given the way out.
    fn repeat(
        &mut self,
        labels: Vec<&'t str>,
        head: impl FnOnce(&mut Self, Label),
        body: &'t Statement<'t>,
        tail: impl FnOnce(&mut Self, Label),
    ) {
        let [header, next, exit] = [(); 3].map(|()| self.code.label());
        self.code.bind(header);
        self.emit(Op::LoopHint);
        head(self, exit);
        self.loop_body(labels, exit, next, body);
        self.code.bind(next);
        tail(self, exit);
        self.code.jump(header);
        self.code.bind(exit);
    }

    pub(super) fn top_tested_loop(
        &mut self,
        labels: Vec<&'t str>,
        test: Option<&'t Expression<'t>>,
        body: &'t Statement<'t>,
        step: impl FnOnce(&mut Self),
    ) {
        let head = |this: &mut Self, exit| {
            if let Some(test) = test {
                this.branch(test, false, exit);
            }
        };
        self.repeat(labels, head, body, |this, _| step(this));
    }

    pub(super) fn do_while(&mut self, statement: &'t DoWhileStatement<'t>, labels: Vec<&'t str>) {
        self.repeat(
            labels,
            |_, _| {},
            &statement.body,
            |this, exit| this.branch(&statement.test, false, exit),
        );
    }

    pub(super) fn for_loop(&mut self, statement: &'t ForStatement<'t>, labels: Vec<&'t str>) {
        self.in_block(statement.span, |this| {
            match &statement.init {
                Some(ForStatementInit::VariableDeclaration(declaration)) => this.declaration(declaration),
                Some(expression) => this.effect(expression.to_expression()),
                None => {}
            }
            this.copy_scope();
            this.top_tested_loop(labels, statement.test.as_ref(), &statement.body, |this| {
                this.copy_scope();
                if let Some(update) = &statement.update {
                    this.effect(update);
                }
            });
        });
    }

    pub(super) fn for_in(&mut self, statement: &'t ForInStatement<'t>, labels: Vec<&'t str>) {
        self.in_block(statement.span, |this| {
            // Sloppy code may write `for (var key = 0 in object)`.
            if let ForStatementLeft::VariableDeclaration(declaration) = &statement.left
                && declaration.kind.is_var()
            {
                this.declaration(declaration);
            }
            this.value(&statement.right);
            this.at(statement.span.start);
            this.run(Operation::ForInStart);
            let (enumerator, key) = (this.save(), this.code.take_local());
            let head = |this: &mut Self, exit| {
                this.emit(Op::GetLocal(enumerator));
                this.run(Operation::ForInNext);
                this.emit(Op::SetLocal(key));
                this.emit(Op::GetLocal(key));
                this.push(Literal::Undefined);
                this.run(Operation::StrictEqual);
                this.code.jump_if(true, exit);
                this.bind_item(&statement.left, |this| this.emit(Op::GetLocal(key)));
            };
            this.repeat(labels, head, &statement.body, |_, _| {});
        });
    }

    pub(super) fn for_of(&mut self, statement: &'t ForOfStatement<'t>, labels: Vec<&'t str>) {
        self.in_block(statement.span, |this| {
            this.value(&statement.right);
            this.at(statement.span.start);
            this.run(Operation::ToIterable);
            let items = this.save();
            this.push(Literal::Int(0));
            let (index, item) = (this.save(), this.code.take_local());
            let head = |this: &mut Self, exit| {
                this.emit(Op::GetLocal(index));
                this.emit(Op::GetLocal(items));
                this.run_named(Operation::GetProperty, "length");
                this.run(Operation::Less);
                this.code.jump_if(false, exit);
                this.emit(Op::GetLocal(items));
                this.emit(Op::GetLocal(index));
                this.run(Operation::GetElement);
                this.emit(Op::SetLocal(item));
                this.bind_item(&statement.left, |this| this.emit(Op::GetLocal(item)));
            };
            this.repeat(labels, head, &statement.body, |this, _| {
                this.emit(Op::GetLocal(index));
                this.run(Operation::Increment);
                this.emit(Op::SetLocal(index));
            });
        });
    }

    fn bind_item(&mut self, left: &'t ForStatementLeft<'t>, fetch: impl FnOnce(&mut Self)) {
        self.reset_scope();
        let target = match left {
            ForStatementLeft::VariableDeclaration(declaration) => {
                declared_target(declaration, &declaration.declarations[0])
            }
            target => Target::Assignment(target.to_assignment_target()),
        };
        self.bind(target, None, |this, _| fetch(this));
    }
}
