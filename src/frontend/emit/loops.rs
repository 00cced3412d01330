//! Loops. Each has one header, which starts with `LoopHint`, and one jump back to it.

use oxc_ast::ast::*;

use super::Emitter;
use super::assembler::Label;
use super::iterators::IteratorLocals;
use super::places::Target;
use super::statements::declared_target;
use crate::bytecode::{Literal, Local, Op, Operation, Resumption};

fn allocates(op: &Op) -> bool {
    use Operation::*;
    matches!(op, Op::Do(NewObject | NewArray(1..) | NewClosure { .. } | CreateThis))
}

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
        let start = self.code.pc() as usize;
        self.emit(Op::LoopHint);
        head(self, exit);
        self.loop_body(labels, exit, next, body);
        self.code.bind(next);
        tail(self, exit);
        // Optimized, the loop may have nothing else that could tell the `catch` of a full heap.
        if self.is_in_try && self.code.function.code[start..].iter().any(allocates) {
            self.run(Operation::CheckHeap);
        }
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
            let iterator =
                if statement.r#await { this.open_async_iterator() } else { this.open_iterator(true) };
            let exhausted = this.code.label();
            match iterator.items {
                Some(items) => this.iterate(statement, labels, iterator, items, exhausted),
                None => this.iterate_async(statement, labels, iterator, exhausted),
            }
            this.code.bind(exhausted);
        });
    }

    fn iterate(
        &mut self,
        statement: &'t ForOfStatement<'t>,
        labels: Vec<&'t str>,
        iterator: IteratorLocals,
        items: Local,
        exhausted: Label,
    ) {
        self.push_int(0);
        let (index, item) = (self.save(), self.code.take_local());
        let head = |this: &mut Self, _| {
            let (by_protocol, fetched) = (this.code.label(), this.code.label());
            this.emit(Op::GetLocal(iterator.record));
            this.code.jump_if(true, by_protocol);
            this.emit(Op::GetLocal(index));
            this.jump_unless_within(items, exhausted);
            this.emit(Op::GetLocal(items));
            this.emit(Op::GetLocal(index));
            this.run(Operation::GetElement);
            this.emit(Op::SetLocal(item));
            this.emit(Op::GetLocal(index));
            this.run(Operation::Increment);
            this.emit(Op::SetLocal(index));
            this.code.jump(fetched);

            this.code.bind(by_protocol);
            this.emit(Op::GetLocal(iterator.record));
            this.push(Literal::Hole);
            this.run(Operation::IteratorStep);
            this.emit(Op::Pick(0));
            this.emit(Op::SetLocal(item));
            this.push(Literal::Hole);
            this.run(Operation::StrictEqual);
            this.code.jump_if(true, exhausted);
            this.code.bind(fetched);
            this.bind_item(&statement.left, |this| this.emit(Op::GetLocal(item)));
        };
        // A step that throws marks the record as done, so the handler may cover it.
        self.closing(iterator, |this| this.repeat(labels, head, &statement.body, |_, _| {}));
    }

    /// The step is outside the handler, since one that fails must not close the iterator. Each trip
    /// suspends, so it needs no loop hint.
    fn iterate_async(
        &mut self,
        statement: &'t ForOfStatement<'t>,
        labels: Vec<&'t str>,
        iterator: IteratorLocals,
        exhausted: Label,
    ) {
        let [header, broken] = [(); 2].map(|()| self.code.label());
        self.code.bind(header);
        self.emit(Op::GetLocal(iterator.record));
        self.push_int(Resumption::Next as i32);
        self.push(Literal::Hole);
        self.run(Operation::IteratorCall);
        self.await_value();
        self.run(Operation::CheckObject);
        let item = self.save();
        self.emit(Op::GetLocal(item));
        self.run_named(Operation::GetProperty, "done");
        self.code.jump_if(true, exhausted);
        self.emit(Op::GetLocal(item));
        self.run_named(Operation::GetProperty, "value");
        self.emit(Op::SetLocal(item));
        self.closing(iterator, |this| {
            this.bind_item(&statement.left, |this| this.emit(Op::GetLocal(item)));
            this.loop_body(labels, broken, header, &statement.body);
            this.code.jump(header);
            this.code.bind(broken);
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
