//! `DataView`.

use std::cell::Cell;
use std::rc::Rc;

use super::Standard;
use super::buffer::buffer_of;
use super::typed_array::ELEMENT_TYPES;
use crate::runtime::heap::{Bytes, internal_slots};
use crate::runtime::{ElementType, Invocation, Object, Realm, Throw, Value};

internal_slots! {
    pub struct DataView {
        buffer: Object,
        bytes: Rc<Bytes>,
        offset: Cell<usize>,
        length: Cell<usize>,
    }
}

pub fn install(realm: &Realm) {
    let prototype = realm.new_standard(Standard::DataView, &realm.prototypes.object);
    realm.define_constructor(("DataView", 1, construct), prototype);
    realm.define_accessor(
        prototype,
        "buffer",
        |realm, call| Ok(this_view(realm, call)?.buffer.clone().into()),
        None,
    );
    realm.define_accessor(
        prototype,
        "byteLength",
        |realm, call| Ok(this_view(realm, call)?.length.get().into()),
        None,
    );
    realm.define_accessor(
        prototype,
        "byteOffset",
        |realm, call| Ok(this_view(realm, call)?.offset.get().into()),
        None,
    );
    #[rustfmt::skip]
    realm.define_methods(prototype, &[
        ("getInt8", 1, get::<0>), ("setInt8", 2, set::<0>),
        ("getUint8", 1, get::<1>), ("setUint8", 2, set::<1>),
        ("getInt16", 1, get::<3>), ("setInt16", 2, set::<3>),
        ("getUint16", 1, get::<4>), ("setUint16", 2, set::<4>),
        ("getInt32", 1, get::<5>), ("setInt32", 2, set::<5>),
        ("getUint32", 1, get::<6>), ("setUint32", 2, set::<6>),
        ("getFloat32", 1, get::<7>), ("setFloat32", 2, set::<7>),
        ("getFloat64", 1, get::<8>), ("setFloat64", 2, set::<8>),
        ("getBigInt64", 1, get::<9>), ("setBigInt64", 2, set::<9>),
        ("getBigUint64", 1, get::<10>), ("setBigUint64", 2, set::<10>),
    ]);
    realm.define_tag(prototype, "DataView");
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.require_new(call)?;
    let (buffer, size) = buffer_of(realm, call.argument(0))?;
    let misfit = || realm.range_error("the view does not fit its buffer");
    let offset = realm.to_index(call.argument(1))? as usize;
    let rest = size.checked_sub(offset).ok_or_else(misfit)?;
    let length =
        if call.argument(2).is_undefined() { rest } else { realm.to_index(call.argument(2))? as usize };
    let bytes = buffer.buffer_bytes().filter(|_| length <= rest).ok_or_else(misfit)?;
    let view = DataView { buffer: buffer.clone(), bytes, offset: offset.into(), length: length.into() };
    Ok(realm
        .new_with_slots(&realm.prototype_for(call.new_target, realm.standard(Standard::DataView))?, view)
        .into())
}

fn this_view<'a>(realm: &Realm, call: &Invocation<'a>) -> Result<&'a DataView, Throw> {
    realm.slots_of(call.this, "DataView")
}

impl DataView {
    fn bytes_at(&self, realm: &Realm, index: u64, of: ElementType) -> Result<&[Cell<u8>], Throw> {
        let viewed = &self.bytes.cells()[self.offset.get()..][..self.length.get()];
        viewed
            .get(index as usize..index as usize + of.size())
            .ok_or_else(|| realm.range_error("the offset is outside the view"))
    }
}

/// `TYPE` is an index into [`ELEMENT_TYPES`].
fn get<const TYPE: usize>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (view, index, of) =
        (this_view(realm, call)?, realm.to_index(call.argument(0))?, ELEMENT_TYPES[TYPE].1);
    Ok(of.read(view.bytes_at(realm, index, of)?, call.argument(1).is_truthy()))
}

fn set<const TYPE: usize>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (view, index, of) =
        (this_view(realm, call)?, realm.to_index(call.argument(0))?, ELEMENT_TYPES[TYPE].1);
    let element = realm.to_element(of, call.argument(1))?;
    of.write(view.bytes_at(realm, index, of)?, call.argument(2).is_truthy(), &element);
    Ok(Value::UNDEFINED)
}
