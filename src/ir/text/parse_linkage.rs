//! Reads the part of an `.ir` file that comes before the graph: functions, objects and shapes.

use super::check_linkage::{check_array_loop, check_child, check_object, check_shapes};
use super::{eat_id, eat_word, parse_id, parse_list, parse_word};
use crate::bytecode::text::{Cursor, TextError, parse_function};
use crate::ir::{Callee, Field, Linkage, Lookup, ObjectFacts, Role, ShapeFacts};
use crate::runtime::{Class, Intrinsic};

/// Takes `x3 =` if the next line defines something with this prefix. They are numbered in order.
pub(super) fn eat_definition(cursor: &mut Cursor, prefix: char, next: usize) -> Result<bool, TextError> {
    let start = *cursor;
    match eat_id(cursor, prefix) {
        None => Ok(false),
        Some(index) if index == next => cursor.expect("=").map(|()| true),
        Some(_) => Err(start.expected(&format!("`{prefix}{next}`"))),
    }
}

pub(super) fn parse_field(cursor: &mut Cursor) -> Result<Field, TextError> {
    let name = cursor.string()?.into();
    cursor.expect(",")?;
    Ok(Field { name, slot: cursor.integer()? })
}

pub(super) fn parse_callee(cursor: &mut Cursor, linkage: &Linkage) -> Result<Callee, TextError> {
    match eat_word(cursor, &Intrinsic::ALL) {
        Some(intrinsic) => Ok(Callee::Intrinsic(intrinsic)),
        None => parse_id(cursor, 'f', linkage.functions().len()).map(Callee::Closure),
    }
}

/// What follows `child` in `child 0 of f0 is f1`.
fn parse_child(cursor: &mut Cursor, linkage: &mut Linkage) -> Result<(), TextError> {
    let (start, functions) = (*cursor, linkage.functions().len());
    let index = cursor.integer()?;
    cursor.expect("of")?;
    let parent = parse_id(cursor, 'f', functions)?;
    cursor.expect("is")?;
    let child = parse_id(cursor, 'f', functions)?;
    check_child(linkage, parent, index, child).map_err(|why| start.error(why))?;
    linkage.declare_child(parent, index, child);
    Ok(())
}

/// What follows `loop` in `loop of array_for_each for f1 is f2`.
fn parse_array_loop(cursor: &mut Cursor, linkage: &mut Linkage) -> Result<(), TextError> {
    let (start, functions) = (*cursor, linkage.functions().len());
    cursor.expect("of")?;
    let method = parse_word(cursor, &Intrinsic::ALL)?;
    cursor.expect("for")?;
    let callback = parse_id(cursor, 'f', functions)?;
    cursor.expect("is")?;
    let function = parse_id(cursor, 'f', functions)?;
    check_array_loop(linkage, function, method, callback).map_err(|why| start.error(why))?;
    linkage.declare_array_loop(function, method, callback);
    Ok(())
}

pub(super) fn parse_linkage(cursor: &mut Cursor) -> Result<Linkage, TextError> {
    cursor.expect("f0")?;
    cursor.expect("=")?;
    let mut linkage = Linkage::detached(parse_function(cursor)?);
    while eat_definition(cursor, 'f', linkage.functions().len())? {
        linkage.declare_function(parse_function(cursor)?);
    }
    while cursor.eat("child") {
        parse_child(cursor, &mut linkage)?;
    }
    while cursor.eat("loop") {
        parse_array_loop(cursor, &mut linkage)?;
    }
    while eat_definition(cursor, 'o', linkage.objects().len())? {
        let start = *cursor;
        cursor.expect("object")?;
        let class = parse_word(cursor, &Class::ALL)?;
        let role = cursor.eat("is").then(|| parse_word(cursor, &Role::ALL)).transpose()?;
        let callee = cursor.eat("runs").then(|| parse_callee(cursor, &linkage)).transpose()?;
        let facts = ObjectFacts { class, role, callee };
        check_object(&linkage, &facts)
            .map_err(|why| start.error(format!("no realm has this object: {why}")))?;
        linkage.declare_object(facts);
    }
    let (mut starts, mut parents) = (Vec::new(), Vec::new());
    while eat_definition(cursor, 's', linkage.shapes().len())? {
        starts.push(*cursor);
        cursor.expect("shape")?;
        let class = parse_word(cursor, &Class::ALL)?;
        let prototype =
            cursor.eat("inherits").then(|| parse_id(cursor, 'o', linkage.objects().len())).transpose()?;
        let empty = cursor.eat("empty");
        let (at_room, room) = (*cursor, if cursor.eat("room") { cursor.integer()? } else { 0 });
        if room > 0 && class != Class::Ordinary {
            return Err(at_room.error("no realm has this shape: only an ordinary object is sure of its room"));
        }
        let mut transition = None;
        if cursor.eat("from") {
            parents.push(*cursor);
            let parent = parse_id(cursor, 's', u32::MAX as usize)?;
            cursor.expect("adding")?;
            transition = Some((parent, parse_field(cursor)?));
        }
        cursor.expect("{")?;
        let lookups = parse_list(cursor, "}", |cursor| {
            let name = cursor.string()?.into();
            cursor.expect(":")?;
            if cursor.eat("absent") {
                return Ok((name, Lookup::Absent));
            }
            let slot = cursor.integer()?;
            if cursor.eat("accessor") {
                return Ok((name, Lookup::Accessor { slot }));
            }
            Ok((name, Lookup::Data { slot, writable: !cursor.eat("read_only") }))
        })?;
        linkage.declare_shape(ShapeFacts { class, prototype, empty, transition, lookups }, room);
    }
    // A shape may come before its parent.
    for mut parent in parents {
        parse_id::<crate::ir::ShapeId>(&mut parent, 's', linkage.shapes().len())?;
    }
    check_shapes(&linkage).map_err(|(shape, why)| {
        starts[shape.as_u32() as usize].error(format!("no realm has this shape: {why}"))
    })?;
    Ok(linkage)
}
