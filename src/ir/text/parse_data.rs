//! Reads constants, types and the data that instructions carry.

use super::parse_linkage::{parse_callee, parse_field};
use super::{eat_id, parse_id, parse_word};
use crate::bytecode::Function;
use crate::bytecode::text::{Cursor, TextError, parse_operation};
use crate::ir::{Checks, Comparison, Constant, Data, DataKind, Linkage, Repr, Type};
use crate::runtime::{Class, Intrinsic, Kinds};

/// Ids index arrays, so a file cannot be allowed to name any number it likes.
pub(super) const MAX_ID: usize = 1 << 20;

pub(super) fn parse_constant(cursor: &mut Cursor, linkage: &Linkage) -> Result<Constant, TextError> {
    let mut ahead = *cursor;
    if cursor.peek() == Some('"') {
        return Ok(Constant::String(cursor.string()?.into()));
    }
    if eat_id(&mut ahead, 'o').is_some() {
        return parse_id(cursor, 'o', linkage.objects().len()).map(Constant::Object);
    }
    if let Some(constant) =
        ahead.word_if_any().and_then(Kinds::from_name).and_then(|kind| Constant::of_type(kind.into()))
    {
        *cursor = ahead;
        return Ok(constant);
    }
    let start = *cursor;
    cursor.number().map(Constant::number).map_err(|_| start.expected("a value"))
}

pub(super) fn parse_type(cursor: &mut Cursor) -> Result<Type, TextError> {
    let mut ty = Type::NONE;
    loop {
        let start = *cursor;
        let kinds =
            cursor.word_if_any().and_then(Kinds::from_name).ok_or_else(|| start.expected("a type"))?;
        if kinds == Kinds::INT32 && cursor.eat("(") {
            ty = ty.union(Type::int32(cursor.integer()?));
            cursor.expect(")")?;
        } else {
            ty = ty.union(kinds.into());
        }
        if !cursor.eat("|") {
            return Ok(ty);
        }
    }
}

/// Passes over data in parentheses, which cannot be read until the instruction's site is known.
pub(super) fn skip_data(cursor: &mut Cursor) -> Result<(), TextError> {
    while !cursor.eat(")") {
        if cursor.peek() == Some('"') {
            cursor.string()?;
        } else if cursor.take_while(|character| !matches!(character, ')' | '"' | '\n')).is_empty() {
            return Err(cursor.expected("`)`"));
        }
    }
    Ok(())
}

/// `function` is that of the instruction's site, and `values` is how many value ids there are.
pub(super) fn parse_data(
    cursor: &mut Cursor,
    kind: DataKind,
    linkage: &Linkage,
    function: &Function,
    values: usize,
) -> Result<Data, TextError> {
    let shapes = linkage.shapes().len();
    let data = match kind {
        DataKind::None => Data::None,
        DataKind::Constant => return Err(cursor.error("write a constant where it is used")),
        DataKind::Index => Data::Index(cursor.integer()?),
        DataKind::Variable => Data::Variable(parse_id(cursor, 'x', MAX_ID)?),
        DataKind::Repr => Data::Repr(parse_word(cursor, &Repr::ALL)?),
        DataKind::Phi => Data::Phi(parse_id(cursor, 'v', values)?),
        DataKind::Operation => Data::Operation(parse_operation(cursor, function)?),
        DataKind::Kinds => Data::Kinds(parse_type(cursor)?.kinds()),
        DataKind::Checks if cursor.eat("unchecked") => Data::Checks(Checks::NONE),
        DataKind::Checks => {
            let overflow = cursor.eat("overflow");
            let negative_zero = !overflow || cursor.eat(",");
            if negative_zero {
                cursor.expect("negative_zero")?;
            }
            Data::Checks(Checks { overflow, negative_zero })
        }
        DataKind::Comparison => Data::Comparison(parse_word(cursor, &Comparison::ALL)?),
        DataKind::Intrinsic => Data::Intrinsic(parse_word(cursor, &Intrinsic::ALL)?),
        DataKind::Class => Data::Class(parse_word(cursor, &Class::ALL)?),
        DataKind::Callee => Data::Callee(parse_callee(cursor, linkage)?),
        DataKind::Object => Data::Object(parse_id(cursor, 'o', linkage.objects().len())?),
        DataKind::Shape => Data::Shape(parse_id(cursor, 's', shapes)?),
        DataKind::Shapes => {
            return super::parse_list(cursor, ")", |cursor| parse_id(cursor, 's', shapes))
                .map(|list| Data::Shapes(list.into()));
        }
        DataKind::Field => Data::Field(parse_field(cursor)?),
        DataKind::Global => Data::Global(cursor.string()?.into()),
    };
    cursor.expect(")")?;
    Ok(data)
}
