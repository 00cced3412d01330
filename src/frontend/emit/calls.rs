//! Chains of property accesses and calls, optional ones too, and `new`, `super()` and `delete`.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Emitter;
use super::assembler::Label;
use super::places::Place;
use crate::bytecode::{ErrorKind, Literal, Local, Op, Operation};
use crate::frontend::scopes::VariableId;

/// What is to be done with the last link of a chain.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Value,
    /// `[callee this]`
    Callee,
    /// Delete it, and push whether it is gone.
    Deletion,
}

/// Where `?.` goes on `null` or `undefined`, with one value or with two to discard.
#[derive(Clone, Copy)]
struct Shortcut {
    discard_one: Label,
    discard_two: Label,
}

impl<'t> Emitter<'_, 't> {
    pub(super) fn access(&mut self, expression: &'t Expression<'t>, wanted: Wanted) {
        self.link(expression, wanted, None);
    }

    fn link(&mut self, expression: &'t Expression<'t>, wanted: Wanted, shortcut: Option<Shortcut>) {
        if let Some(member) = expression.as_member_expression() {
            return self.member_link(member, wanted, shortcut);
        }
        match expression {
            Expression::ChainExpression(chain) => return self.optional_chain(chain, wanted),
            Expression::Identifier(identifier) if wanted == Wanted::Deletion => {
                return match self.lookup(&identifier.name) {
                    Some(_) => self.push(Literal::Boolean(false)),
                    None => self.run_named(Operation::DeleteGlobal, &identifier.name),
                };
            }
            Expression::CallExpression(call) => self.call(call, shortcut),
            _ => self.value(expression),
        }
        self.adapt_value(wanted);
    }

    /// Makes what is wanted from a value that is no property.
    fn adapt_value(&mut self, wanted: Wanted) {
        match wanted {
            Wanted::Value => {}
            Wanted::Callee => self.push(Literal::Undefined),
            Wanted::Deletion => {
                self.emit(Op::Pop);
                self.push(Literal::Boolean(true));
            }
        }
    }

    fn optional_chain(&mut self, chain: &'t ChainExpression<'t>, wanted: Wanted) {
        let shortcut = Shortcut { discard_one: self.code.label(), discard_two: self.code.label() };
        match &chain.expression {
            ChainElement::CallExpression(call) => {
                self.call(call, Some(shortcut));
                self.adapt_value(wanted);
            }
            element => match element.as_member_expression() {
                Some(member) => self.member_link(member, wanted, Some(shortcut)),
                None => self.refuse("this kind of expression", chain.span),
            },
        }
        let end = self.code.label();
        self.code.jump(end);
        for label in [shortcut.discard_two, shortcut.discard_one] {
            self.code.bind(label);
            self.emit(Op::Pop);
        }
        self.push(Literal::Undefined);
        self.adapt_value(wanted);
        self.code.bind(end);
    }

    fn member_link(&mut self, member: &'t MemberExpression<'t>, wanted: Wanted, shortcut: Option<Shortcut>) {
        if member.object().is_super() {
            let place = self.member_place(member, false);
            if wanted == Wanted::Deletion {
                self.raise(ErrorKind::Reference, "a property of 'super' cannot be deleted");
            }
            self.read(place);
            if wanted == Wanted::Callee {
                self.load(self.function.receiver.this);
            }
            return;
        }
        if let MemberExpression::ComputedMemberExpression(element) = member
            && let Expression::Identifier(name) = &element.object
            && let Some(list) = self.function.argument_array.filter(|&id| self.lookup(&name.name) == Some(id))
        {
            return self.read_argument(list, &element.expression);
        }
        self.link(member.object(), Wanted::Value, shortcut);
        if let Some(shortcut) = shortcut.filter(|_| member.optional()) {
            self.jump_if_nullish(0, shortcut.discard_one);
        }
        if wanted == Wanted::Callee {
            self.emit(Op::Pick(0));
        }
        let place = self.key_of(member);
        if wanted == Wanted::Deletion {
            if let Place::Property(name) = place {
                self.push(Literal::Constant(name));
            }
            return self.run(Operation::Delete);
        }
        self.read(place);
        if wanted == Wanted::Callee {
            self.emit(Op::Bury(1));
        }
    }

    /// The key comes first, since a read inside it may put the arguments object in the variable.
    fn read_argument(&mut self, list: VariableId, key: &'t Expression<'t>) {
        self.value(key);
        self.at(key.span().start);
        self.emit(Op::Pick(0));
        self.load(list);
        self.emit(Op::GetLocal(Local::CALLEE));
        self.run(Operation::ArgumentsForKey);
        self.emit(Op::Pick(0));
        self.store(list);
        self.emit(Op::Bury(1));
        self.run(Operation::GetElement);
    }

    fn jump_if_nullish(&mut self, depth: u32, target: Label) {
        self.emit(Op::Pick(depth));
        self.run(Operation::IsNullish);
        self.code.jump_if(true, target);
    }

    fn call(&mut self, call: &'t CallExpression<'t>, shortcut: Option<Shortcut>) {
        if call.callee.is_super() {
            return self.super_call(call);
        }
        if call.callee.is_specific_id("eval") && !call.optional && self.lookup("eval").is_none() {
            return self.refuse("a direct eval", call.span);
        }
        self.link(&call.callee, Wanted::Callee, shortcut);
        if let Some(shortcut) = shortcut.filter(|_| call.optional) {
            self.jump_if_nullish(1, shortcut.discard_two);
        }
        let count = self.arguments(&call.arguments);
        self.at(match &call.callee {
            Expression::StaticMemberExpression(method) => method.property.span.start,
            _ => call.span.start,
        });
        if self.only_forwards_arguments(call) {
            self.code.function.collects_rest = true;
            self.emit(Op::Pick(3));
            self.emit(Op::GetLocal(Local::CALLEE));
            self.run(Operation::ToArguments);
        }
        self.run(count.map_or(Operation::CallWithList, Operation::Call));
    }

    /// Whether it is `f.apply(x, arguments)`, runs at most once, and is all that uses the arguments. Then an
    /// array will do for them, which the optimizer can see through.
    fn only_forwards_arguments(&self, call: &CallExpression) -> bool {
        let [first, Argument::Identifier(list)] = &call.arguments[..] else { return false };
        let Some(arguments) = self.function.arguments.filter(|&id| self.lookup(&list.name) == Some(id))
        else {
            return false;
        };
        let function = &self.code.function;
        // A `finally` block is emitted once for each way out.
        let runs_once = || function.collects_rest || !function.code.contains(&Op::LoopHint);
        call.callee_name() == Some("apply")
            && !first.is_spread()
            && self.scopes.variables[arguments].uses == 1
            && function.parameters == 0
            && self.resumable.is_none()
            && runs_once()
    }

    pub(super) fn tagged_template(&mut self, tagged: &'t TaggedTemplateExpression<'t>) {
        self.access(&tagged.tag, Wanted::Callee);
        self.template_object(&tagged.quasi);
        for expression in &tagged.quasi.expressions {
            self.value(expression);
        }
        self.at(tagged.quasi.span.start);
        self.run(Operation::Call(tagged.quasi.expressions.len() as u32 + 1));
    }

    pub(super) fn new_expression(&mut self, new: &'t NewExpression<'t>) {
        self.value(&new.callee);
        let count = self.arguments(&new.arguments);
        self.at(new.span.start);
        self.emit(Op::Pick(count.unwrap_or(1)));
        self.construct(count);
    }

    fn super_call(&mut self, call: &'t CallExpression<'t>) {
        let receiver = self.function.receiver;
        self.load(receiver.callee);
        self.run(Operation::GetPrototype);
        let count = self.arguments(&call.arguments);
        self.at(call.span.start);
        self.load(receiver.new_target);
        self.construct(count);
        self.load(receiver.this);
        self.run(Operation::CheckThisUnbound);
        self.emit(Op::Pick(0));
        self.store(receiver.this);
        self.initialize_fields();
    }

    /// `[callee arguments new.target]` to `[object]`, where the arguments are `count` values or one list.
    pub(super) fn construct(&mut self, count: Option<u32>) {
        let operation = count.map_or(Operation::ConstructForwarding, Operation::Construct);
        let count = count.unwrap_or(1);
        self.emit(Op::Pick(count + 1));
        self.emit(Op::Pick(1));
        self.run(Operation::CreateThis);
        self.emit(Op::Pick(0));
        self.emit(Op::Bury(count + 3));
        // [this callee arguments new.target this]
        self.run(operation);
        self.emit(Op::Bury(1));
        self.run(Operation::ConstructResult);
    }

    /// Pushes the arguments and gives their count. If one is spread, it pushes one array of them all.
    fn arguments(&mut self, arguments: &'t [Argument<'t>]) -> Option<u32> {
        let stacked = arguments.iter().take_while(|argument| !argument.is_spread()).count();
        for argument in &arguments[..stacked] {
            self.value(argument.to_expression());
        }
        if stacked == arguments.len() {
            return Some(stacked as u32);
        }
        self.run(Operation::NewArray(stacked as u32));
        for argument in &arguments[stacked..] {
            match argument {
                Argument::SpreadElement(spread) => self.spread(spread),
                value => self.append(Some(value.to_expression())),
            }
        }
        None
    }
}
