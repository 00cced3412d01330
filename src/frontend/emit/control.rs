//! `break`, `continue`, `return` and `try`.
//!
//! A `finally` block is emitted once. Each way into it first stores its own number in a temporary,
//! and after the block a chain of tests on that number carries on with whatever was interrupted.

use oxc_ast::ast::{BlockStatement, LabelIdentifier, Statement, TryStatement};

use super::Emitter;
use super::assembler::Label;
use super::iterators::IteratorLocals;
use super::places::{Binding, Target};
use crate::bytecode::{FunctionKind, Literal, Local, Op, Operation};

pub enum Enclosing<'t> {
    Breakable {
        labels: Vec<&'t str>,
        /// Whether a `break` with no label leaves it.
        takes_bare_break: bool,
        end: Label,
        next_trip: Option<Label>,
    },
    Finally(Finally),
    /// An open iterator, and for each way out, the code that closes it first.
    Iterator(Vec<(Exit, Label)>),
}

pub struct Finally {
    block: Label,
    /// Holds 0, or 1 + an index into `exits`.
    reason: Local,
    /// Holds what is being returned or thrown.
    value: Local,
    exits: Vec<Exit>,
}

/// A way out of a statement. `Return` and `Throw` take the value on top of the stack.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    /// To a label of the statement at this index of `enclosing`.
    Jump(Label, usize),
    Return,
    Throw,
}

impl<'t> Emitter<'_, 't> {
    pub(super) fn breakable(
        &mut self,
        labels: Vec<&'t str>,
        takes_bare_break: bool,
        body: impl FnOnce(&mut Self),
    ) {
        let end = self.code.label();
        self.enclosing.push(Enclosing::Breakable { labels, takes_bare_break, end, next_trip: None });
        body(self);
        self.enclosing.pop();
        self.code.bind(end);
    }

    pub(super) fn loop_body(
        &mut self,
        labels: Vec<&'t str>,
        end: Label,
        next_trip: Label,
        body: &'t Statement<'t>,
    ) {
        self.enclosing.push(Enclosing::Breakable {
            labels,
            takes_bare_break: true,
            end,
            next_trip: Some(next_trip),
        });
        self.statement(body);
        self.enclosing.pop();
    }

    pub(super) fn break_or_continue(&mut self, label: Option<&LabelIdentifier>, is_continue: bool) {
        let exit = self.enclosing.iter().enumerate().rev().find_map(|(index, enclosing)| {
            let Enclosing::Breakable { labels, takes_bare_break, end, next_trip } = enclosing else {
                return None;
            };
            let is_meant = label.map_or(*takes_bare_break, |label| labels.contains(&label.name.as_str()));
            let target = if is_continue { (*next_trip)? } else { *end };
            is_meant.then_some(Exit::Jump(target, index))
        });
        match exit {
            Some(exit) => self.leave(exit),
            None => self.run_named(Operation::Refuse, "a jump with no target"),
        }
    }

    pub(super) fn return_value(&mut self) {
        self.leave(Exit::Return);
    }

    fn leave(&mut self, exit: Exit) {
        let outermost = match exit {
            Exit::Jump(_, index) => index,
            Exit::Return => 0,
            // An exception needs no routing here: a handler takes it to the next `finally`.
            Exit::Throw => return self.emit(Op::Throw),
        };
        let mut left = self.enclosing[outermost..].iter_mut().rev();
        match (left.find(|enclosing| !matches!(enclosing, Enclosing::Breakable { .. })), exit) {
            (Some(Enclosing::Finally(finally)), _) => {
                for op in finally.record(exit) {
                    self.code.emit(op);
                }
                self.code.jump(finally.block);
            }
            (Some(Enclosing::Iterator(exits)), _) => {
                let index = exits.iter().position(|(known, _)| *known == exit).unwrap_or_else(|| {
                    exits.push((exit, self.code.label()));
                    exits.len() - 1
                });
                self.code.jump(exits[index].1);
            }
            (_, Exit::Jump(target, _)) => self.code.jump(target),
            _ if self.function.kind == FunctionKind::DerivedClass => self.code.jump(self.epilogue),
            _ => self.leave_function(),
        }
    }

    /// Runs `body`, and closes the iterator on every way out of it but a plain jump.
    pub(super) fn closing(&mut self, iterator: IteratorLocals, body: impl FnOnce(&mut Self)) {
        let (start, position, end) = (self.code.pc(), self.code.position, self.code.label());
        self.enclosing.push(Enclosing::Iterator(Vec::new()));
        body(self);
        let Some(Enclosing::Iterator(exits)) = self.enclosing.pop() else {
            unreachable!("it was pushed above")
        };
        self.code.position = position;
        self.code.jump(end);
        self.code.catch_from(start);
        self.abort_iterator(iterator);
        for (exit, label) in exits {
            self.code.bind(label);
            self.close_iterator(iterator);
            self.leave(exit);
        }
        self.code.bind(end);
        self.close_iterator(iterator);
    }

    pub(super) fn try_statement(&mut self, statement: &'t TryStatement<'t>) {
        match &statement.finalizer {
            Some(finalizer) => self.try_finally(statement, finalizer),
            None => self.try_catch(statement),
        }
    }

    fn try_catch(&mut self, statement: &'t TryStatement<'t>) {
        let start = self.code.pc();
        let was_in_try = self.is_in_try;
        self.is_in_try |= statement.handler.is_some();
        self.block(&statement.block);
        self.is_in_try = was_in_try;
        let Some(clause) = &statement.handler else { return };
        let end = self.code.label();
        self.code.jump(end);
        self.code.catch_from(start);
        self.at(clause.span.start);
        self.clear_completion();
        self.in_block(clause.span, |this| {
            match &clause.param {
                // A pattern has no operands, so the exception is already where it is wanted.
                Some(parameter) => {
                    this.bind(Target::Pattern(&parameter.pattern, Binding::Initialize), None, |_, _| {})
                }
                None => this.emit(Op::Pop),
            }
            this.block(&clause.body);
        });
        self.code.bind(end);
    }

    fn try_finally(&mut self, statement: &'t TryStatement<'t>, finalizer: &'t BlockStatement<'t>) {
        let locals = self.code.locals_in_use;
        // Some ways in bring no value, and must not keep alive what the local held before.
        self.push(Literal::Undefined);
        let (value, reason, block) = (self.save(), self.code.take_local(), self.code.label());
        self.enclosing.push(Enclosing::Finally(Finally { block, reason, value, exits: Vec::new() }));
        let start = self.code.pc();
        self.try_catch(statement);
        let Some(Enclosing::Finally(mut finally)) = self.enclosing.pop() else {
            unreachable!("it was pushed above")
        };
        self.push(Literal::Int(0));
        self.emit(Op::SetLocal(reason));
        self.code.jump(block);
        self.code.catch_from(start);
        for op in finally.record(Exit::Throw) {
            self.emit(op);
        }

        self.code.bind(block);
        // Its value is that of the whole statement only if it does not run to its end.
        let kept = self.completion.map(|completion| {
            self.emit(Op::GetLocal(completion));
            (completion, self.save())
        });
        self.clear_completion();
        self.block(finalizer);
        if let Some((completion, kept)) = kept {
            self.emit(Op::GetLocal(kept));
            self.emit(Op::SetLocal(completion));
        }
        self.at(statement.span.start);
        for (number, exit) in (1..).zip(finally.exits) {
            let other = self.code.label();
            self.emit(Op::GetLocal(reason));
            self.push(Literal::Int(number));
            self.run(Operation::StrictEqual);
            self.code.jump_if(false, other);
            if !matches!(exit, Exit::Jump(..)) {
                self.emit(Op::GetLocal(value));
            }
            self.leave(exit);
            self.code.bind(other);
        }
        self.code.locals_in_use = locals;
    }
}

impl Finally {
    /// The instructions that note an interrupted exit.
    fn record(&mut self, exit: Exit) -> impl Iterator<Item = Op> + use<> {
        let index = self.exits.iter().position(|&known| known == exit).unwrap_or_else(|| {
            self.exits.push(exit);
            self.exits.len() - 1
        });
        let keep_value = (!matches!(exit, Exit::Jump(..))).then_some(Op::SetLocal(self.value));
        keep_value.into_iter().chain([Op::Push(Literal::Int(index as i32 + 1)), Op::SetLocal(self.reason)])
    }
}
