//! Destructuring, in declarations and in assignments.

use oxc_ast::ast::*;

use super::Emitter;
use super::iterators::IteratorLocals;
use super::places::{Binding, Target};
use crate::bytecode::{Literal, Local, Op, Operation};
use crate::frontend::scopes::VariableKind;
use crate::frontend::syntax::string_units;

/// One part of a pattern: its target, and its default.
type Part<'t> = (Target<'t>, Option<&'t Expression<'t>>);

enum Key<'t> {
    Name(&'t str),
    Other(&'t PropertyKey<'t>),
}

impl<'t> Key<'t> {
    fn of(key: &'t PropertyKey<'t>) -> Key<'t> {
        match key {
            PropertyKey::StaticIdentifier(identifier) => Key::Name(&identifier.name),
            _ => Key::Other(key),
        }
    }
}

impl<'t> Emitter<'_, 't> {
    /// Pops a value and takes it apart.
    pub(super) fn destructure(&mut self, target: Target<'t>) {
        let locals = self.code.locals_in_use;
        match target {
            Target::Pattern(BindingPattern::ArrayPattern(array), binding) => {
                self.at(array.span.start);
                let parts =
                    array.elements.iter().map(|element| Some(declared_part(element.as_ref()?, binding)));
                self.elements(
                    parts.collect(),
                    array.rest.as_ref().map(|rest| Target::Pattern(&rest.argument, binding)),
                );
            }
            Target::Assignment(AssignmentTarget::ArrayAssignmentTarget(array)) => {
                self.at(array.span.start);
                let parts = array.elements.iter().map(|element| element.as_ref().map(assigned_part));
                self.elements(
                    parts.collect(),
                    array.rest.as_ref().map(|rest| Target::Assignment(&rest.target)),
                );
            }
            Target::Pattern(BindingPattern::ObjectPattern(object), binding) => {
                self.at(object.span.start);
                let parts =
                    object.properties.iter().map(|it| (Key::of(&it.key), declared_part(&it.value, binding)));
                self.properties(
                    parts.collect(),
                    object.rest.as_ref().map(|rest| Target::Pattern(&rest.argument, binding)),
                );
            }
            Target::Assignment(AssignmentTarget::ObjectAssignmentTarget(object)) => {
                self.at(object.span.start);
                let parts = object.properties.iter().map(assigned_property);
                self.properties(
                    parts.collect(),
                    object.rest.as_ref().map(|rest| Target::Assignment(&rest.target)),
                );
            }
            _ => unreachable!("every other target is a simple place"),
        }
        self.code.locals_in_use = locals;
    }

    fn elements(&mut self, parts: Vec<Option<Part<'t>>>, rest: Option<Target<'t>>) {
        let iterator = self.open_iterator(rest.is_none());
        let needs_handler =
            parts.iter().flatten().chain(&rest.map(|rest| (rest, None))).any(|part| self.may_throw(*part));
        let bind_all = |this: &mut Self| {
            for (index, part) in (0..).zip(parts) {
                match part {
                    Some((target, default)) => {
                        this.bind(target, default, |this, _| this.element(iterator, index, true))
                    }
                    None => {
                        this.element(iterator, index, false);
                        this.emit(Op::Pop);
                    }
                }
            }
            if let Some(rest) = rest {
                this.bind(rest, None, |this, _| {
                    this.emit(Op::GetLocal(iterator.record));
                    this.run(Operation::IteratorRest);
                });
            }
        };
        if needs_handler {
            return self.closing(iterator, bind_all);
        }
        bind_all(self);
        self.close_iterator(iterator);
    }

    /// False only for a plain variable with no default, which cannot stop the pattern halfway.
    fn may_throw(&self, (target, default): Part<'t>) -> bool {
        let name = match target {
            Target::Pattern(BindingPattern::BindingIdentifier(_), Binding::Initialize) => {
                return default.is_some();
            }
            Target::Pattern(BindingPattern::BindingIdentifier(identifier), _) => &identifier.name,
            Target::Assignment(AssignmentTarget::AssignmentTargetIdentifier(identifier)) => &identifier.name,
            _ => return true,
        };
        let Some(variable) = self.lookup(name).map(|id| &self.scopes.variables[id]) else { return true };
        default.is_some()
            || variable.checked
            || matches!(variable.kind, VariableKind::Const | VariableKind::Callee)
    }

    /// Pushes the next value. A walk by index reads nothing more once it has met the end.
    fn element(&mut self, iterator: IteratorLocals, index: i32, is_wanted: bool) {
        let [by_protocol, past_the_end, done] = [(); 3].map(|()| self.code.label());
        if let Some(items) = iterator.items {
            self.emit(Op::GetLocal(iterator.record));
            self.code.jump_if(true, by_protocol);
            self.push_int(index);
            self.jump_unless_within(items, past_the_end);
            self.emit(Op::GetLocal(items));
            self.push_int(index);
            self.run(Operation::GetElement);
            self.code.jump(done);
            self.code.bind(past_the_end);
            self.run(Operation::NewArray(0));
            self.emit(Op::SetLocal(items));
            self.push(Literal::Undefined);
            self.code.jump(done);
        }
        self.code.bind(by_protocol);
        self.emit(Op::GetLocal(iterator.record));
        if is_wanted {
            self.push(Literal::Undefined);
            self.run(Operation::IteratorStep);
        } else {
            self.run(Operation::IteratorSkip);
            self.push(Literal::Undefined);
        }
        self.code.bind(done);
    }

    fn properties(&mut self, parts: Vec<(Key<'t>, Part<'t>)>, rest: Option<Target<'t>>) {
        self.run(Operation::CheckCoercible);
        let taken_keys = rest.map(|_| {
            self.run(Operation::NewArray(0));
            self.save()
        });
        for (key, (target, default)) in parts {
            match key {
                Key::Name(name) if taken_keys.is_none() => {
                    self.bind(target, default, |this, depth| {
                        this.emit(Op::Pick(depth));
                        this.run_named(Operation::GetProperty, name);
                    });
                    continue;
                }
                Key::Name(name) => self.string(&string_units(name, false)),
                Key::Other(key) => self.key(key),
            }
            self.keyed_part((target, default), taken_keys);
        }
        if let (Some(rest), Some(taken_keys)) = (rest, taken_keys) {
            self.bind(rest, None, |this, depth| {
                this.run(Operation::NewObject);
                this.emit(Op::Pick(0));
                this.emit(Op::Pick(depth + 2));
                this.emit(Op::GetLocal(taken_keys));
                this.run(Operation::CopyProperties);
            });
        }
        self.emit(Op::Pop);
    }

    /// `[object key]` to `[object]`.
    fn keyed_part(&mut self, (target, default): Part<'t>, taken_keys: Option<Local>) {
        if let Some(taken_keys) = taken_keys {
            self.emit(Op::GetLocal(taken_keys));
            self.emit(Op::Pick(1));
            self.run(Operation::Append);
        }
        self.bind(target, default, |this, depth| {
            this.emit(Op::Pick(depth + 1));
            this.emit(Op::Pick(depth + 1));
            this.run(Operation::GetElement);
        });
        self.emit(Op::Pop);
    }
}

fn declared_part<'t>(pattern: &'t BindingPattern<'t>, binding: Binding) -> Part<'t> {
    match pattern {
        BindingPattern::AssignmentPattern(part) => (Target::Pattern(&part.left, binding), Some(&part.right)),
        _ => (Target::Pattern(pattern, binding), None),
    }
}

fn assigned_part<'t>(target: &'t AssignmentTargetMaybeDefault<'t>) -> Part<'t> {
    match target {
        AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(part) => {
            (Target::Assignment(&part.binding), Some(&part.init))
        }
        _ => (Target::Assignment(target.to_assignment_target()), None),
    }
}

fn assigned_property<'t>(property: &'t AssignmentTargetProperty<'t>) -> (Key<'t>, Part<'t>) {
    match property {
        AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(short) => {
            (Key::Name(&short.binding.name), (Target::Shorthand(&short.binding), short.init.as_ref()))
        }
        AssignmentTargetProperty::AssignmentTargetPropertyProperty(long) => {
            (Key::of(&long.name), assigned_part(&long.binding))
        }
    }
}
