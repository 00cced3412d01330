//! Assignment. A [`Place`] is evaluated first, which leaves its operands on the
//! stack, and is then read or written.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Emitter;
use super::expressions::binary_operation;
use super::functions::Name;
use crate::bytecode::{ConstantId, Literal, Op, Operation};
use crate::frontend::syntax::{is_plain_name, is_primitive, string_units};

#[derive(Clone, Copy)]
pub enum Binding {
    /// As `let` does.
    Initialize,
    /// As `=` and `var` do.
    Assign,
}

/// The left side of a declaration or of an assignment.
#[derive(Clone, Copy)]
pub enum Target<'t> {
    Pattern(&'t BindingPattern<'t>, Binding),
    Assignment(&'t AssignmentTarget<'t>),
    Shorthand(&'t IdentifierReference<'t>),
}

#[derive(Clone, Copy)]
pub enum Place<'t> {
    /// With its source offset.
    Name(&'t str, u32, Binding),
    /// `[object]`
    Property(ConstantId),
    /// `[object key]`
    Element,
    /// `[object name]`
    Private,
    /// `[prototype key this]`
    Super,
    Destructuring(Target<'t>),
}

impl<'t> Place<'t> {
    fn operands(self) -> u32 {
        match self {
            Place::Name(..) | Place::Destructuring(_) => 0,
            Place::Property(_) => 1,
            Place::Element | Place::Private => 2,
            Place::Super => 3,
        }
    }

    fn function_name(self) -> Name<'t> {
        match self {
            Place::Name(name, ..) => Name::Known(name),
            _ => Name::NONE,
        }
    }

    fn of_reference(identifier: &'t IdentifierReference<'t>) -> Self {
        Place::Name(&identifier.name, identifier.span.start, Binding::Assign)
    }
}

impl<'t> Emitter<'_, 't> {
    fn place(&mut self, target: Target<'t>, is_read_too: bool) -> Place<'t> {
        match target {
            Target::Pattern(BindingPattern::BindingIdentifier(identifier), binding) => {
                Place::Name(&identifier.name, identifier.span.start, binding)
            }
            Target::Shorthand(identifier) => Place::of_reference(identifier),
            Target::Assignment(assigned) if assigned.is_simple_assignment_target() => {
                self.simple_place(assigned.to_simple_assignment_target(), is_read_too)
            }
            _ => Place::Destructuring(target),
        }
    }

    fn simple_place(&mut self, target: &'t SimpleAssignmentTarget<'t>, is_read_too: bool) -> Place<'t> {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(identifier) => Place::of_reference(identifier),
            _ => match target.as_member_expression() {
                Some(member) => self.member_place(member, is_read_too),
                None => {
                    self.refuse("this kind of assignment", target.span());
                    Place::Property(self.name(""))
                }
            },
        }
    }

    /// A place that is both read and written converts its key only once.
    pub(super) fn member_place(&mut self, member: &'t MemberExpression<'t>, is_read_too: bool) -> Place<'t> {
        let converts_key = is_read_too
            && matches!(member, MemberExpression::ComputedMemberExpression(element) if !is_primitive(&element.expression));
        let Some(home) = self.function.receiver.home.filter(|_| member.object().is_super()) else {
            self.value(member.object());
            let place = self.key_of(member);
            if converts_key {
                // A missing object is reported before the key's `toString` can run.
                self.emit(Op::Pick(1));
                self.run(Operation::CheckCoercible);
                self.emit(Op::Pop);
                self.run(Operation::ToKey);
            }
            return place;
        };
        self.load_checked(self.function.receiver.this, member.object().span().start);
        if let Place::Property(name) = self.key_of(member) {
            self.push(Literal::Constant(name));
        }
        self.load(home);
        self.run(Operation::GetPrototype);
        self.emit(Op::Bury(2));
        if converts_key {
            self.run(Operation::ToKey);
        }
        self.emit(Op::Bury(1));
        Place::Super
    }

    /// Completes a place whose object is on the stack.
    pub(super) fn key_of(&mut self, member: &'t MemberExpression<'t>) -> Place<'t> {
        match member {
            MemberExpression::ComputedMemberExpression(element) => {
                let place = self.computed_key(&element.expression);
                self.at(element.expression.span().start);
                place
            }
            MemberExpression::StaticMemberExpression(property) => {
                self.at(property.property.span.start);
                Place::Property(self.name(&property.property.name))
            }
            MemberExpression::PrivateFieldExpression(field) => {
                self.read_name(&field.field.name, field.field.span.start);
                Place::Private
            }
        }
    }

    fn computed_key(&mut self, key: &'t Expression<'t>) -> Place<'t> {
        if let Expression::StringLiteral(literal) = key {
            let units = string_units(&literal.value, literal.lone_surrogates);
            if is_plain_name(&units) {
                return Place::Property(self.code.constants.string(&units));
            }
        }
        self.value(key);
        Place::Element
    }

    /// Replaces the place's operands with its value.
    pub(super) fn read(&mut self, place: Place<'t>) {
        match place {
            Place::Name(name, offset, _) => self.read_name(name, offset),
            Place::Property(name) => self.run(Operation::GetProperty(name)),
            Place::Element => self.run(Operation::GetElement),
            Place::Private => self.run(Operation::GetPrivate),
            Place::Super => self.run(Operation::GetSuper),
            Place::Destructuring(_) => unreachable!("the grammar allows a pattern only before a plain `=`"),
        }
    }

    fn read_keeping_operands(&mut self, place: Place<'t>) {
        for _ in 0..place.operands() {
            self.emit(Op::Pick(place.operands() - 1));
        }
        self.read(place);
    }

    /// Pops a value and the place's operands.
    fn write(&mut self, place: Place<'t>) {
        match place {
            Place::Name(name, offset, Binding::Assign) => self.assign_name(name, offset),
            Place::Name(name, _, Binding::Initialize) => self.initialize_name(name),
            Place::Property(name) => self.run(Operation::SetProperty(name)),
            Place::Element => self.run(Operation::SetElement),
            Place::Private => self.run(Operation::SetPrivate),
            Place::Super => self.run(Operation::SetSuper),
            Place::Destructuring(target) => self.destructure(target),
        }
    }

    /// Copies the value on top to below the place's operands, where it outlasts the write.
    fn keep_result(&mut self, place: Place) {
        self.emit(Op::Pick(0));
        if place.operands() > 0 {
            self.emit(Op::Bury(place.operands() + 1));
        }
    }

    pub(super) fn assignment(&mut self, assignment: &'t AssignmentExpression<'t>, is_used: bool) {
        let operator = assignment.operator;
        let place = self.place(Target::Assignment(&assignment.left), !operator.is_assign());
        // `(f) = function () {}` gives no name.
        let is_bare = assignment.left.span().start == assignment.span.start;
        let name = if is_bare { place.function_name() } else { Name::NONE };
        if !operator.is_assign() {
            self.read_keeping_operands(place);
        }
        let skipped = operator.to_logical_operator().map(|logical| {
            let skipped = self.code.label();
            self.short_circuit(logical, skipped);
            skipped
        });
        let binary = operator.to_binary_operator();
        self.named_value(&assignment.right, if binary.is_some() { Name::NONE } else { name });
        self.at(assignment.span.start);
        if let Some(binary) = binary {
            self.run(binary_operation(binary));
        }
        if is_used {
            self.keep_result(place);
        }
        self.write(place);
        if let Some(skipped) = skipped {
            let end = self.code.label();
            self.code.jump(end);
            self.code.bind(skipped);
            if is_used {
                self.keep_result(place);
            }
            for _ in 0..=place.operands() {
                self.emit(Op::Pop);
            }
            self.code.bind(end);
        }
    }

    pub(super) fn update(&mut self, update: &'t UpdateExpression<'t>, is_used: bool) {
        let place = self.simple_place(&update.argument, true);
        self.read_keeping_operands(place);
        self.at(update.span.start);
        if is_used && !update.prefix {
            self.run(Operation::ToNumeric);
            self.keep_result(place);
        }
        self.run(match update.operator {
            UpdateOperator::Increment => Operation::Increment,
            UpdateOperator::Decrement => Operation::Decrement,
        });
        if is_used && update.prefix {
            self.keep_result(place);
        }
        self.write(place);
    }

    pub(super) fn bind_value(&mut self, target: Target<'t>, value: &'t Expression<'t>) {
        let place = self.place(target, false);
        self.named_value(value, place.function_name());
        self.write(place);
    }

    /// Evaluates the target, then writes to it what `fetch` pushes, or the default if that is
    /// `undefined`. `fetch` is told how many operands the target has put on the stack.
    pub(super) fn bind(
        &mut self,
        target: Target<'t>,
        default: Option<&'t Expression<'t>>,
        fetch: impl FnOnce(&mut Self, u32),
    ) {
        let place = self.place(target, false);
        fetch(self, place.operands());
        if let Some(default) = default {
            let present = self.code.label();
            self.jump_if_literal(Literal::Undefined, false, present);
            self.emit(Op::Pop);
            self.named_value(default, place.function_name());
            self.code.bind(present);
        }
        self.write(place);
    }
}
