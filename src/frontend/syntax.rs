//! Small helpers over the syntax tree.

use oxc_allocator::{Allocator, TakeIn};
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitMut, walk_mut};

use super::decimal;
use crate::bytecode::{Coroutine, RESERVED_PREFIX};

/// Removes parentheses, which matter to the early errors and to nothing after them. Gives each private
/// name its `#`, so that it can be a variable beside the others. Reads again any numeral that the parser
/// may have got wrong.
pub fn simplify<'a>(program: &mut Program<'a>, allocator: &'a Allocator) {
    struct Simplifier<'a>(&'a Allocator);
    impl<'a> VisitMut<'a> for Simplifier<'a> {
        fn visit_expression(&mut self, expression: &mut Expression<'a>) {
            while let Expression::ParenthesizedExpression(outer) = expression {
                *expression = outer.expression.take_in(&self.0);
            }
            walk_mut::walk_expression(self, expression);
        }

        fn visit_numeric_literal(&mut self, literal: &mut NumericLiteral<'a>) {
            if let Some(raw) = literal.raw
                && raw.len() > decimal::LONGEST_PLAIN_NUMERAL
                && literal.base.is_base_10()
            {
                literal.value = decimal::parse(&raw.replace('_', "")).unwrap_or(literal.value);
            }
        }

        fn visit_private_identifier(&mut self, identifier: &mut PrivateIdentifier<'a>) {
            identifier.name = self.0.alloc_concat_strs_array(["#", identifier.name.as_str()]).into();
        }
    }
    Simplifier(allocator).visit_program(program);
}

pub fn has_simple_parameters(parameters: &FormalParameters) -> bool {
    parameters.rest.is_none()
        && parameters
            .items
            .iter()
            .all(|item| item.initializer.is_none() && item.pattern.is_binding_identifier())
}

pub fn coroutine(is_async: bool, is_generator: bool) -> Option<Coroutine> {
    match (is_async, is_generator) {
        (false, false) => None,
        (false, true) => Some(Coroutine::Generator),
        (true, false) => Some(Coroutine::Async),
        (true, true) => Some(Coroutine::AsyncGenerator),
    }
}

/// The function of a method or accessor in an object literal.
pub fn method_of<'t, 'a>(property: &'t ObjectProperty<'a>) -> Option<&'t Function<'a>> {
    match &property.value {
        Expression::FunctionExpression(function)
            if property.method || property.kind != PropertyKind::Init =>
        {
            Some(function)
        }
        _ => None,
    }
}

pub fn constructor_of<'t, 'a>(class: &'t Class<'a>) -> Option<&'t Function<'a>> {
    class.body.body.iter().find_map(|element| match element {
        ClassElement::MethodDefinition(method) if method.kind.is_constructor() => Some(&*method.value),
        _ => None,
    })
}

pub fn instance_fields<'t, 'a>(class: &'t Class<'a>) -> impl Iterator<Item = &'t PropertyDefinition<'a>> {
    class.body.body.iter().filter_map(|element| match element {
        ClassElement::PropertyDefinition(field) if !field.r#static => Some(&**field),
        _ => None,
    })
}

/// The private methods and accessors that each instance gets.
pub fn private_methods<'t, 'a>(class: &'t Class<'a>) -> impl Iterator<Item = &'t MethodDefinition<'a>> {
    class.body.body.iter().filter_map(|element| match element {
        ClassElement::MethodDefinition(method) if !method.r#static && method.key.is_private_identifier() => {
            Some(&**method)
        }
        _ => None,
    })
}

pub fn private_names<'t, 'a>(class: &'t Class<'a>) -> impl Iterator<Item = &'a str> + 't {
    class.body.body.iter().filter_map(|element| match element.property_key()? {
        PropertyKey::PrivateIdentifier(identifier) => Some(identifier.name.as_str()),
        _ => None,
    })
}

/// The function that a statement declares, under any labels.
pub fn declared_function<'t, 'a>(mut statement: &'t Statement<'a>) -> Option<&'t Function<'a>> {
    loop {
        match statement {
            Statement::LabeledStatement(labeled) => statement = &labeled.body,
            Statement::FunctionDeclaration(function) => return Some(function),
            _ => return None,
        }
    }
}

/// Whether the value cannot be an object, whatever the variables hold.
pub fn is_primitive(expression: &Expression) -> bool {
    use Expression::*;
    matches!(
        expression,
        NumericLiteral(_)
            | StringLiteral(_)
            | TemplateLiteral(_)
            | BinaryExpression(_)
            | UnaryExpression(_)
            | UpdateExpression(_)
    )
}

/// The UTF-16 of a literal. With `lone_surrogates`, oxc writes one as U+FFFD and four hex digits.
pub fn string_units(text: &str, lone_surrogates: bool) -> Vec<u16> {
    if !lone_surrogates {
        return text.encode_utf16().collect();
    }
    let mut pieces = text.split('\u{fffd}');
    let mut units: Vec<u16> = pieces.next().unwrap_or_default().encode_utf16().collect();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(4)) {
        units.extend(u16::from_str_radix(digits, 16));
        units.extend(rest.encode_utf16());
    }
    units
}

/// The text of a key that is known without running anything.
pub fn constant_key(key: &PropertyKey) -> Option<Vec<u16>> {
    match key {
        PropertyKey::StaticIdentifier(identifier) => Some(string_units(&identifier.name, false)),
        PropertyKey::StringLiteral(string) => Some(string_units(&string.value, string.lone_surrogates)),
        PropertyKey::NumericLiteral(number) => {
            Some(string_units(ryu_js::Buffer::new().format(number.value), false))
        }
        _ => None,
    }
}

/// Whether a key can go in `GetProperty` and its like, which never see an index or a reserved name.
pub fn is_plain_name(key: &[u16]) -> bool {
    key.first().is_some_and(|&first| {
        !matches!(char::from_u32(first.into()), Some('0'..='9' | '-' | RESERVED_PREFIX))
    })
}
