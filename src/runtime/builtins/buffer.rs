//! `ArrayBuffer`.

use super::data_view::DataView;
use crate::runtime::{Class, Invocation, Object, Realm, Throw, Value};

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.array_buffer;
    let constructor = realm.define_constructor(("ArrayBuffer", 1, construct), prototype);
    realm.define_method(&constructor, ("isView", 1, is_view));
    realm.define_species(&constructor);
    realm.define_accessor(
        prototype,
        "byteLength",
        |realm, call| Ok(buffer_of(realm, call.this)?.1.into()),
        None,
    );
    realm.define_method(prototype, ("slice", 2, slice));
    realm.define_tag(prototype, "ArrayBuffer");
    realm.declare_missing(
        prototype,
        "ArrayBuffer.prototype.",
        &["resize", "transfer", "transferToFixedLength"],
    );
}

impl Realm {
    pub(super) fn new_buffer(&self, prototype: &Object, length: u64) -> Result<Object, Throw> {
        self.check_room(length as usize)?;
        Ok(Object::new_buffer(self.empty_shape(Class::ArrayBuffer, Some(prototype)), length as usize))
    }
}

/// The buffer and its length.
pub fn buffer_of<'a>(realm: &Realm, value: &'a Value) -> Result<(&'a Object, usize), Throw> {
    let buffer = value.as_object().and_then(|buffer| Some((buffer, buffer.buffer_bytes()?.cells().len())));
    buffer.ok_or_else(|| realm.not_a(value, "buffer"))
}

/// The two ranges may overlap.
pub fn copy_bytes(target: &Object, to: usize, source: &Object, from: usize, count: usize) {
    if let (Some(target), Some(source)) = (target.buffer_bytes(), source.buffer_bytes()) {
        target.copy_from(to, &source, from, count);
    }
}

/// The start and the length of the range that two arguments give, from `first` on.
pub fn range(realm: &Realm, call: &Invocation, first: usize, length: u64) -> Result<(u64, u64), Throw> {
    let start = realm.to_relative_index(call.argument(first), length, 0)?;
    let end = realm.to_relative_index(call.argument(first + 1), length, length)?;
    Ok((start, end.saturating_sub(start)))
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.require_new(call)?;
    let length = realm.to_index(call.argument(0))?;
    let prototype = realm.prototype_for(call.new_target, &realm.prototypes.array_buffer)?;
    Ok(realm.new_buffer(&prototype, length)?.into())
}

fn is_view(_: &Realm, call: &Invocation) -> Result<Value, Throw> {
    Ok(call
        .argument(0)
        .as_object()
        .is_some_and(|it| it.element_type().is_some() || it.slots::<DataView>().is_some())
        .into())
}

fn slice(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (buffer, length) = buffer_of(realm, call.this)?;
    let (start, count) = range(realm, call, 0, length as u64)?;
    let made = match realm.species_of(buffer)? {
        Some(species) => realm.construct(&species, &[(count as usize).into()], &species)?,
        None => realm.new_buffer(&realm.prototypes.array_buffer, count)?.into(),
    };
    let (copy, room) = buffer_of(realm, &made)?;
    if copy == buffer || room < count as usize {
        return Err(realm.not_a(&made, "new buffer that is long enough"));
    }
    copy_bytes(copy, 0, buffer, start as usize, count as usize);
    Ok(made)
}
