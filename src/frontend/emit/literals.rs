//! Literals: numbers, strings, templates, arrays and objects.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Emitter;
use super::functions::Name;
use crate::bytecode::{Definition, Literal, Op, Operation};
use crate::frontend::syntax::{constant_key, is_plain_name, is_primitive, method_of, string_units};

/// An array literal gathers this many elements on the stack, and adds any others one by one.
const STACKED_ELEMENTS: usize = 256;

/// What a property of a literal or a class is defined as.
#[derive(Clone, Copy)]
pub enum Member<'t> {
    Value(&'t Expression<'t>),
    /// With the span of its whole definition.
    Method(&'t Function<'t>, Span),
    Undefined,
}

impl<'t> Emitter<'_, 't> {
    pub(super) fn number(&mut self, value: f64) {
        let integer = value as i32;
        let literal = if f64::from(integer).to_bits() == value.to_bits() {
            Literal::Int(integer)
        } else {
            Literal::Constant(self.code.constants.number(value))
        };
        self.push(literal);
    }

    pub(super) fn string(&mut self, units: &[u16]) {
        let id = self.code.constants.string(units);
        self.push(Literal::Constant(id));
    }

    pub(super) fn template(&mut self, template: &'t TemplateLiteral<'t>) {
        let mut pieces = template.quasis.iter().map(|piece| {
            string_units(
                piece.value.cooked.as_ref().map_or("", |cooked| cooked.as_str()),
                piece.lone_surrogates,
            )
        });
        self.string(&pieces.next().unwrap_or_default());
        for (expression, piece) in template.expressions.iter().zip(pieces) {
            self.value(expression);
            self.at(expression.span().start);
            self.run(Operation::ToString);
            self.run(Operation::Add);
            if !piece.is_empty() {
                self.string(&piece);
                self.run(Operation::Add);
            }
        }
    }

    /// Pushes what a tag gets as its first argument.
    pub(super) fn template_object(&mut self, template: &TemplateLiteral) {
        for piece in &template.quasis {
            match &piece.value.cooked {
                Some(cooked) => self.string(&string_units(cooked, piece.lone_surrogates)),
                None => self.push(Literal::Undefined),
            }
        }
        self.run(Operation::NewArray(template.quasis.len() as u32));
        for piece in &template.quasis {
            self.string(&string_units(&piece.value.raw, false));
        }
        self.run(Operation::NewArray(template.quasis.len() as u32));
        self.run(Operation::TemplateObject);
    }

    pub(super) fn array(&mut self, array: &'t ArrayExpression<'t>) {
        // A hole on the stack would not survive in the frame of a suspended coroutine.
        let can_stack = |element: &&ArrayExpressionElement| {
            element.is_expression() || element.is_elision() && self.resumable.is_none()
        };
        let count = array.elements.iter().take(STACKED_ELEMENTS).take_while(can_stack).count();
        let (stacked, rest) = array.elements.split_at(count);
        for element in stacked {
            self.value_or_hole(element.as_expression());
        }
        self.at(array.span.start);
        self.run(Operation::NewArray(count as u32));
        for element in rest {
            match element {
                ArrayExpressionElement::SpreadElement(spread) => self.spread(spread),
                _ => self.append(element.as_expression()),
            }
        }
    }

    fn value_or_hole(&mut self, element: Option<&'t Expression<'t>>) {
        match element {
            Some(value) => self.value(value),
            None => self.push(Literal::Hole),
        }
    }

    /// `[array]` stays.
    pub(super) fn append(&mut self, element: Option<&'t Expression<'t>>) {
        self.emit(Op::Pick(0));
        self.value_or_hole(element);
        self.run(Operation::Append);
    }

    /// `[array]` stays.
    pub(super) fn spread(&mut self, spread: &'t SpreadElement<'t>) {
        self.emit(Op::Pick(0));
        self.value(&spread.argument);
        self.at(spread.span.start);
        self.run(Operation::Spread);
    }

    pub(super) fn object(&mut self, object: &'t ObjectExpression<'t>) {
        self.in_block(object.span, |this| {
            this.at(object.span.start);
            this.run(Operation::NewObject);
            this.remember(this.scopes.hidden_at[&object.span], 0);
            for member in &object.properties {
                this.emit(Op::Pick(0));
                match member {
                    ObjectPropertyKind::ObjectProperty(property) => this.property(property),
                    ObjectPropertyKind::SpreadProperty(spread) => {
                        this.value(&spread.argument);
                        this.push(Literal::Undefined);
                        this.at(spread.span.start);
                        this.run(Operation::CopyProperties);
                    }
                }
            }
        });
    }

    fn property(&mut self, property: &'t ObjectProperty<'t>) {
        let what = match property.kind {
            PropertyKind::Init => Definition::Data,
            PropertyKind::Get => Definition::Getter,
            PropertyKind::Set => Definition::Setter,
        };
        if let Some(method) = method_of(property) {
            self.define(&property.key, what, true, Member::Method(method, property.span));
        } else if !property.computed
            && !property.shorthand
            && property.key.is_specific_static_name("__proto__")
        {
            self.value(&property.value);
            self.run(Operation::InitPrototype);
        } else {
            self.define(&property.key, what, true, Member::Value(&property.value));
        }
    }

    /// Pops an object and defines a property on it.
    pub(super) fn define(
        &mut self,
        key: &'t PropertyKey<'t>,
        what: Definition,
        enumerable: bool,
        member: Member<'t>,
    ) {
        let mut operation = Operation::Define { what, enumerable };
        if let PropertyKey::PrivateIdentifier(private) = key {
            self.read_name(&private.name, private.span.start);
            self.member(member, Name::Known(&function_name(what, &private.name)));
            operation = match member {
                Member::Method(..) => Operation::DefinePrivateMethod(what),
                Member::Value(_) | Member::Undefined => Operation::DefinePrivate,
            };
        } else if let Some(units) = constant_key(key) {
            if what == Definition::Data && enumerable && is_plain_name(&units) {
                operation = Operation::InitProperty(self.code.constants.string(&units));
            } else {
                self.key(key);
            }
            self.member(member, Name::Known(&function_name(what, &String::from_utf16_lossy(&units))));
        } else {
            self.key(key);
            self.member(member, Name::Computed(what));
        }
        self.at(key.span().start);
        self.run(operation);
    }

    pub(super) fn member(&mut self, member: Member<'t>, name: Name) {
        match member {
            Member::Value(value) => self.named_value(value, name),
            Member::Method(function, text) => self.written_function(function, name, text),
            Member::Undefined => self.push(Literal::Undefined),
        }
    }

    /// Pushes a key as a primitive.
    pub(super) fn key(&mut self, key: &'t PropertyKey<'t>) {
        let Some(expression) = key.as_expression() else {
            return self.string(&constant_key(key).unwrap_or_default());
        };
        self.value(expression);
        if !is_primitive(expression) {
            self.run(Operation::ToKey);
        }
    }
}

pub fn function_name(what: Definition, key: &str) -> String {
    format!("{}{key}", what.name_prefix())
}
