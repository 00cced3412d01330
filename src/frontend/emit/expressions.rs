//! Expressions, in three roles: for their value, for their effects alone, and as conditions.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Emitter;
use super::assembler::Label;
use super::calls::Wanted;
use super::functions::Name;
use crate::bytecode::{Literal, Op, Operation};
use crate::frontend::syntax::string_units;

impl<'t> Emitter<'_, 't> {
    /// Pushes the expression's value.
    pub(super) fn value(&mut self, expression: &'t Expression<'t>) {
        use Expression::*;
        match expression {
            BooleanLiteral(literal) => self.push(Literal::Boolean(literal.value)),
            NullLiteral(_) => self.push(Literal::Null),
            NumericLiteral(literal) => self.number(literal.value),
            StringLiteral(literal) => self.string(&string_units(&literal.value, literal.lone_surrogates)),
            TemplateLiteral(template) => self.template(template),
            TaggedTemplateExpression(tagged) => self.tagged_template(tagged),
            RegExpLiteral(literal) => {
                self.string(&string_units(&literal.regex.pattern.text, false));
                self.string(&string_units(&literal.regex.flags.to_string(), false));
                self.at(literal.span.start);
                self.run(Operation::NewRegExp);
            }
            BigIntLiteral(literal) => self.run_named(Operation::NewBigInt, &literal.value),
            YieldExpression(expression) => self.yield_expression(expression),
            AwaitExpression(expression) => {
                self.value(&expression.argument);
                self.at(expression.span.start);
                self.await_value();
            }
            PrivateInExpression(test) => {
                self.value(&test.right);
                self.read_name(&test.left.name, test.span.start);
                self.run(Operation::HasPrivate);
            }
            ArrayExpression(array) => self.array(array),
            ObjectExpression(object) => self.object(object),
            FunctionExpression(_) | ArrowFunctionExpression(_) | ClassExpression(_) => {
                self.named_value(expression, Name::NONE);
            }
            Identifier(identifier) => self.read_name(&identifier.name, identifier.span.start),
            ThisExpression(this) => self.load_checked(self.function.receiver.this, this.span.start),
            NewTarget(_) => self.load(self.function.receiver.new_target),
            UnaryExpression(unary) => self.unary(unary),
            BinaryExpression(binary) => {
                self.value(&binary.left);
                self.value(&binary.right);
                self.at(binary.span.start);
                self.run(binary_operation(binary.operator));
            }
            LogicalExpression(logical) => {
                let end = self.code.label();
                self.value(&logical.left);
                self.short_circuit(logical.operator, end);
                self.value(&logical.right);
                self.code.bind(end);
            }
            ConditionalExpression(conditional) => self.conditional(conditional, Self::value),
            SequenceExpression(sequence) => self.sequence(sequence, Self::value),
            AssignmentExpression(assignment) => self.assignment(assignment, true),
            UpdateExpression(update) => self.update(update, true),
            NewExpression(new) => self.new_expression(new),
            CallExpression(_)
            | StaticMemberExpression(_)
            | ComputedMemberExpression(_)
            | PrivateFieldExpression(_)
            | ChainExpression(_) => {
                self.access(expression, Wanted::Value);
            }
            _ => self.refuse("this kind of expression", expression.span()),
        }
    }

    /// Evaluates the expression, and leaves nothing.
    pub(super) fn effect(&mut self, expression: &'t Expression<'t>) {
        match expression {
            Expression::AssignmentExpression(assignment) => self.assignment(assignment, false),
            Expression::UpdateExpression(update) => self.update(update, false),
            Expression::SequenceExpression(sequence) => self.sequence(sequence, Self::effect),
            Expression::ConditionalExpression(conditional) => self.conditional(conditional, Self::effect),
            Expression::LogicalExpression(logical) if !logical.operator.is_coalesce() => {
                let end = self.code.label();
                self.branch(&logical.left, logical.operator.is_or(), end);
                self.effect(&logical.right);
                self.code.bind(end);
            }
            Expression::NumericLiteral(_) | Expression::StringLiteral(_) => {}
            _ => {
                self.value(expression);
                self.emit(Op::Pop);
            }
        }
    }

    /// Jumps to `target` if the truth of the condition is `when`, and falls through otherwise.
    pub(super) fn branch(&mut self, condition: &'t Expression<'t>, when: bool, target: Label) {
        match condition {
            Expression::UnaryExpression(unary) if unary.operator.is_not() => {
                self.branch(&unary.argument, !when, target)
            }
            Expression::LogicalExpression(logical) if !logical.operator.is_coalesce() => {
                let (decisive, skip) = (logical.operator.is_or(), self.code.label());
                self.branch(&logical.left, decisive, if decisive == when { target } else { skip });
                self.branch(&logical.right, when, target);
                self.code.bind(skip);
            }
            Expression::SequenceExpression(sequence) => {
                self.sequence(sequence, |this, last| this.branch(last, when, target));
            }
            Expression::BooleanLiteral(literal) => self.jump_when(literal.value == when, target),
            Expression::NumericLiteral(literal) => self.jump_when((literal.value != 0.0) == when, target),
            _ => {
                self.value(condition);
                self.code.jump_if(when, target);
            }
        }
    }

    fn jump_when(&mut self, taken: bool, target: Label) {
        if taken {
            self.code.jump(target);
        }
    }

    /// Jumps, keeping the value on top, if it decides the operator's result. Otherwise pops it.
    pub(super) fn short_circuit(&mut self, operator: LogicalOperator, decided: Label) {
        self.emit(Op::Pick(0));
        if operator.is_coalesce() {
            self.run(Operation::IsNullish);
        }
        self.code.jump_if(operator.is_or(), decided);
        self.emit(Op::Pop);
    }

    fn conditional(
        &mut self,
        conditional: &'t ConditionalExpression<'t>,
        arm: fn(&mut Self, &'t Expression<'t>),
    ) {
        let (otherwise, end) = (self.code.label(), self.code.label());
        self.branch(&conditional.test, false, otherwise);
        arm(self, &conditional.consequent);
        self.code.jump(end);
        self.code.bind(otherwise);
        arm(self, &conditional.alternate);
        self.code.bind(end);
    }

    fn sequence(
        &mut self,
        sequence: &'t SequenceExpression<'t>,
        finish: impl FnOnce(&mut Self, &'t Expression<'t>),
    ) {
        if let Some((last, others)) = sequence.expressions.split_last() {
            for other in others {
                self.effect(other);
            }
            finish(self, last);
        }
    }

    fn unary(&mut self, unary: &'t UnaryExpression<'t>) {
        let operation = match (unary.operator, &unary.argument) {
            (UnaryOperator::Delete, argument) => return self.access(argument, Wanted::Deletion),
            (UnaryOperator::Void, argument) => {
                self.effect(argument);
                return self.push(Literal::Undefined);
            }
            (UnaryOperator::UnaryNegation, Expression::NumericLiteral(literal)) => {
                return self.number(-literal.value);
            }
            (UnaryOperator::Typeof, Expression::Identifier(global))
                if self.lookup(&global.name).is_none() =>
            {
                self.at(global.span.start);
                self.run_named(Operation::ProbeGlobal, &global.name);
                return self.run(Operation::Typeof);
            }
            (UnaryOperator::Typeof, _) => Operation::Typeof,
            (UnaryOperator::UnaryNegation, _) => Operation::Negate,
            (UnaryOperator::UnaryPlus, _) => Operation::ToNumber,
            (UnaryOperator::LogicalNot, _) => Operation::Not,
            (UnaryOperator::BitwiseNot, _) => Operation::BitNot,
        };
        self.value(&unary.argument);
        self.at(unary.span.start);
        self.run(operation);
    }
}

pub fn binary_operation(operator: BinaryOperator) -> Operation {
    use BinaryOperator::*;
    match operator {
        Equality => Operation::Equal,
        Inequality => Operation::NotEqual,
        StrictEquality => Operation::StrictEqual,
        StrictInequality => Operation::StrictNotEqual,
        LessThan => Operation::Less,
        LessEqualThan => Operation::LessOrEqual,
        GreaterThan => Operation::Greater,
        GreaterEqualThan => Operation::GreaterOrEqual,
        Addition => Operation::Add,
        Subtraction => Operation::Subtract,
        Multiplication => Operation::Multiply,
        Division => Operation::Divide,
        Remainder => Operation::Remainder,
        Exponential => Operation::Power,
        ShiftLeft => Operation::ShiftLeft,
        ShiftRight => Operation::ShiftRight,
        ShiftRightZeroFill => Operation::ShiftRightUnsigned,
        BitwiseOR => Operation::BitOr,
        BitwiseXOR => Operation::BitXor,
        BitwiseAnd => Operation::BitAnd,
        In => Operation::In,
        Instanceof => Operation::InstanceOf,
    }
}
