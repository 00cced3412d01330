//! Records in a site's profile what an operation is about to be given.

use crate::bytecode::Operation;
use crate::runtime::{Event, Intrinsic, Object, Site, Value};

#[inline(always)]
pub fn kinds(site: &Site, values: &[Value]) {
    for index in 0..3 {
        if let Some(value) = values.get(index) {
            site.observe_operand(index, value.kind());
        }
    }
}

#[inline(always)]
pub fn class(site: &Site, receiver: &Value) {
    if let Some(object) = receiver.as_object() {
        site.observe_class(object.class());
    }
}

#[inline]
pub fn operands(site: &Site, operation: Operation, operands: &[Value]) {
    match (operation, operands) {
        (Operation::Call(_), [callee, this, arguments @ ..]) => {
            site.observe_callee(callee);
            let intrinsic = callee.as_object().and_then(Object::intrinsic);
            if matches!(intrinsic, Some(Intrinsic::FunctionCall | Intrinsic::FunctionApply)) {
                site.observe_forwarded_callee(this);
            }
            class(site, this);
            return kinds(site, arguments);
        }
        (Operation::Construct(_), [callee, arguments @ .., _, _]) => {
            site.observe_callee(callee);
            return kinds(site, arguments);
        }
        (Operation::CreateThis | Operation::ConstructForwarding | Operation::CallWithList, [callee, ..])
        | (Operation::ToArguments, [_, callee, _]) => site.observe_callee(callee),
        (Operation::InstanceOf, [value, function]) => {
            site.observe_callee(function);
            site.observe_operand_shape(value);
        }
        (
            Operation::GetProperty(_) | Operation::SetProperty(_) | Operation::InitProperty(_),
            [receiver, ..],
        ) => {
            class(site, receiver);
        }
        (Operation::GetPrototype, [value]) => site.observe_operand_shape(value),
        (Operation::In | Operation::ArgumentsForKey, [key, receiver, ..]) => {
            element(site, receiver, key, false)
        }
        (Operation::GetElement, [receiver, key]) => element(site, receiver, key, false),
        (Operation::SetElement, [receiver, key, _]) => element(site, receiver, key, true),
        _ => {}
    }
    kinds(site, operands);
}

/// Notes how an index stands to the elements that are there.
#[inline(always)]
pub fn element(site: &Site, receiver: &Value, key: &Value, is_store: bool) {
    class(site, receiver);
    let Some(index) = key.as_int32().map(|index| index as u32) else { return };
    let length = match receiver.as_object() {
        Some(array) if array.is_typed_array() => array.length(),
        Some(object) if is_store && index == object.dense_length() => return site.note(Event::Append),
        Some(object) if object.has_hole_at(index) => return site.note(Event::Hole),
        Some(object) => object.dense_length(),
        None => receiver.as_string().map_or(0, |string| string.len() as u32),
    };
    if index >= length {
        site.note(Event::OutOfBounds);
    }
}
