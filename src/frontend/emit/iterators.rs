//! The iterator protocol, for `for-of`, array patterns and `yield*`.
//!
//! An array whose iteration no script has changed is walked by index, with operations that the optimizer
//! already has. Then the iterator record is `undefined`, and each step branches on that.

use super::Emitter;
use super::assembler::Label;
use crate::bytecode::{ARRAY_VALUES_NAME, ITERATOR_NAME, Literal, Local, Op, Operation, Resumption};

/// The locals of an open iterator.
#[derive(Clone, Copy)]
pub struct IteratorLocals {
    pub record: Local,
    /// The iterable, if it may be walked by index.
    pub items: Option<Local>,
    pub is_async: bool,
}

impl Emitter<'_, '_> {
    /// Pops an iterable.
    pub(super) fn open_iterator(&mut self, may_index: bool) -> IteratorLocals {
        let (general, opened) = (self.code.label(), self.code.label());
        let items = self.save();
        self.emit(Op::GetLocal(items));
        self.run_named(Operation::GetProperty, ITERATOR_NAME);
        if may_index {
            self.emit(Op::Pick(0));
            self.run_named(Operation::GetGlobal, ARRAY_VALUES_NAME);
            self.run(Operation::StrictEqual);
            self.code.jump_if(false, general);
            self.emit(Op::Pop);
            self.push(Literal::Undefined);
            self.code.jump(opened);
        }
        self.code.bind(general);
        self.emit(Op::GetLocal(items));
        self.emit(Op::Bury(1));
        self.push(Literal::Boolean(may_index));
        self.run(Operation::OpenIterator);
        self.code.bind(opened);
        IteratorLocals { record: self.save(), items: may_index.then_some(items), is_async: false }
    }

    /// Pops an iterable.
    pub(super) fn open_async_iterator(&mut self) -> IteratorLocals {
        self.run(Operation::OpenAsyncIterator);
        IteratorLocals { record: self.save(), items: None, is_async: true }
    }

    /// Pops an index, and jumps unless the items reach it. `index <= length - 1` rounds a length down.
    pub(super) fn jump_unless_within(&mut self, items: Local, target: Label) {
        self.emit(Op::GetLocal(items));
        self.run_named(Operation::GetProperty, "length");
        self.run(Operation::ToNumber);
        self.run(Operation::Decrement);
        self.run(Operation::LessOrEqual);
        self.code.jump_if(false, target);
    }

    pub(super) fn close_iterator(&mut self, iterator: IteratorLocals) {
        let closed = self.code.label();
        if iterator.is_async {
            self.await_return_method(iterator, closed);
            self.run(Operation::CheckObject);
            self.code.bind(closed);
            return self.emit(Op::Pop);
        }
        self.emit(Op::GetLocal(iterator.record));
        self.code.jump_if(false, closed);
        self.emit(Op::GetLocal(iterator.record));
        self.run(Operation::IteratorClose);
        self.code.bind(closed);
    }

    /// Pushes what `return` resolves to. If the iterator has no such method, it jumps with a hole.
    fn await_return_method(&mut self, iterator: IteratorLocals, lacking: Label) {
        self.emit(Op::GetLocal(iterator.record));
        self.push_int(Resumption::Return as i32);
        self.push(Literal::Hole);
        self.run(Operation::IteratorCall);
        self.jump_if_literal(Literal::Hole, true, lacking);
        self.await_value();
    }

    /// Pops an exception, closes the iterator, and throws the exception again.
    pub(super) fn abort_iterator(&mut self, iterator: IteratorLocals) {
        let exception = self.save();
        if iterator.is_async {
            let (start, closed) = (self.code.pc(), self.code.label());
            self.await_return_method(iterator, closed);
            self.code.jump(closed);
            self.code.catch_from(start);
            self.code.bind(closed);
            self.emit(Op::Pop);
            self.push(Literal::Undefined);
        } else {
            self.emit(Op::GetLocal(iterator.record));
        }
        self.emit(Op::GetLocal(exception));
        self.run(Operation::IteratorAbort);
        // The verifier does not know that it has thrown.
        self.emit(Op::GetLocal(exception));
        self.emit(Op::Throw);
    }
}
