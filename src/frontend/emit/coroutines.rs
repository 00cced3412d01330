//! `await`, `yield` and `yield*`, in terms of the one way to suspend that `resumable` gives.

use oxc_ast::ast::YieldExpression;

use super::Emitter;
use super::iterators::IteratorLocals;
use crate::bytecode::{Coroutine, ErrorKind, Literal, Op, Operation, Resumption, Signal};

impl<'t> Emitter<'_, 't> {
    pub(super) fn is_async_generator(&self) -> bool {
        self.resumable.as_ref().is_some_and(|resumable| resumable.kind == Coroutine::AsyncGenerator)
    }

    /// Replaces the value on top with what it resolves to.
    pub(super) fn await_value(&mut self) {
        let fulfilled = self.code.label();
        self.suspend(Signal::Await);
        self.code.jump_if(false, fulfilled);
        self.emit(Op::Throw);
        self.code.bind(fulfilled);
    }

    pub(super) fn await_in_async_generator(&mut self) {
        if self.is_async_generator() {
            self.await_value();
        }
    }

    pub(super) fn yield_expression(&mut self, expression: &'t YieldExpression<'t>) {
        self.value_or_undefined(expression.argument.as_ref());
        self.at(expression.span.start);
        if expression.delegate {
            return self.delegate();
        }
        let (goes_on, returns) = (self.code.label(), self.code.label());
        self.await_in_async_generator();
        self.suspend(Signal::Yield);
        self.emit(Op::Pick(0));
        self.code.jump_if(false, goes_on);
        self.push_int(Resumption::Throw as i32);
        self.run(Operation::StrictEqual);
        self.code.jump_if(false, returns);
        self.emit(Op::Throw);
        self.code.bind(returns);
        self.return_from_expression();
        self.code.bind(goes_on);
        self.emit(Op::Pop);
    }

    /// Returns the value on top, and drops the unfinished operands below it.
    fn return_from_expression(&mut self) {
        while self.code.is_reachable && self.code.depth > 1 {
            self.emit(Op::Bury(1));
            self.emit(Op::Pop);
        }
        self.return_value();
    }

    /// `[iterable]` to the value of `yield*`.
    fn delegate(&mut self) {
        let (locals, is_async) = (self.code.locals_in_use, self.is_async_generator());
        let [header, lacks_method, lacks_throw, is_done, end] = [(); 5].map(|()| self.code.label());
        let iterator = if is_async { self.open_async_iterator() } else { self.open_iterator(false) };
        let IteratorLocals { record, .. } = iterator;
        self.push(Literal::Undefined);
        let sent = self.save();
        self.push_int(Resumption::Next as i32);
        let resumption = self.save();
        let jump_unless_returning = |this: &mut Self, target| {
            this.emit(Op::GetLocal(resumption));
            this.push_int(Resumption::Return as i32);
            this.run(Operation::StrictEqual);
            this.code.jump_if(false, target);
        };

        // Each trip suspends, so it needs no loop hint.
        self.code.bind(header);
        for local in [record, resumption, sent] {
            self.emit(Op::GetLocal(local));
        }
        self.run(Operation::IteratorCall);
        self.jump_if_literal(Literal::Hole, true, lacks_method);
        self.await_in_async_generator();
        self.run(Operation::CheckObject);
        self.emit(Op::Pick(0));
        self.run_named(Operation::GetProperty, "done");
        self.code.jump_if(true, is_done);
        if is_async {
            self.run_named(Operation::GetProperty, "value");
        }
        self.suspend(if is_async { Signal::Yield } else { Signal::YieldResult });
        self.emit(Op::SetLocal(resumption));
        self.emit(Op::SetLocal(sent));
        self.code.jump(header);

        self.code.bind(lacks_method);
        self.emit(Op::Pop);
        jump_unless_returning(self, lacks_throw);
        self.emit(Op::GetLocal(sent));
        self.await_in_async_generator();
        self.return_from_expression();
        self.code.bind(lacks_throw);
        self.close_iterator(iterator);
        self.raise(ErrorKind::Type, "the iterator has no throw method");
        self.push(Literal::Undefined);

        self.code.bind(is_done);
        self.run_named(Operation::GetProperty, "value");
        jump_unless_returning(self, end);
        self.return_from_expression();
        self.code.bind(end);
        self.code.locals_in_use = locals;
    }
}
