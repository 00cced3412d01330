//! The eleven typed arrays, and the methods that are about their bytes.

use super::buffer::{self, copy_bytes, range};
use super::{List, Standard, data_view};
use crate::runtime::heap::Flavor;
use crate::runtime::{
    Attributes, Class, ElementType, Invocation, NativeFunction, Object, Realm, Throw, Value,
};

pub const ELEMENT_TYPES: [(&str, ElementType); 11] = [
    ("Int8Array", ElementType::Number(Class::Int8Array)),
    ("Uint8Array", ElementType::Number(Class::Uint8Array)),
    ("Uint8ClampedArray", ElementType::Number(Class::Uint8ClampedArray)),
    ("Int16Array", ElementType::Number(Class::Int16Array)),
    ("Uint16Array", ElementType::Number(Class::Uint16Array)),
    ("Int32Array", ElementType::Number(Class::Int32Array)),
    ("Uint32Array", ElementType::Number(Class::Uint32Array)),
    ("Float32Array", ElementType::Number(Class::Float32Array)),
    ("Float64Array", ElementType::Number(Class::Float64Array)),
    ("BigInt64Array", ElementType::BigInt { is_signed: true }),
    ("BigUint64Array", ElementType::BigInt { is_signed: false }),
];

pub fn install(realm: &Realm) {
    buffer::install(realm);
    super::array::install_for_typed_arrays(realm);
    let prototype = &realm.prototypes.typed_array;
    let abstract_class: NativeFunction = |realm, _| Err(realm.type_error("TypedArray is an abstract class"));
    let base = realm.new_constructor(("TypedArray", 0, abstract_class), prototype);
    realm.define_methods(&base, &[("from", 1, from), ("of", 0, of)]);
    realm.define_species(&base);
    let getters: [(&str, NativeFunction); 4] = [
        ("length", |realm, call| Ok(view(realm, call.this)?.array.length().into())),
        ("buffer", |realm, call| Ok(view(realm, call.this)?.expose_buffer(realm))),
        ("byteOffset", |realm, call| Ok(view(realm, call.this)?.offset.into())),
        ("byteLength", |realm, call| {
            view(realm, call.this).map(|view| (view.length() as usize * view.of.size()).into())
        }),
    ];
    getters.into_iter().for_each(|(name, get)| realm.define_accessor(prototype, name, get, None));
    realm.define_symbol_getter(prototype, &realm.symbols.to_string_tag, |_, call| {
        let of = call.this.as_object().and_then(Object::element_type);
        Ok(ELEMENT_TYPES
            .iter()
            .find(|(_, known)| Some(*known) == of)
            .map_or(Value::UNDEFINED, |(name, _)| (*name).into()))
    });
    realm.define_methods(
        prototype,
        &[
            ("set", 1, set),
            ("subarray", 2, subarray),
            ("slice", 2, slice),
            ("fill", 1, fill),
            ("copyWithin", 2, copy_within),
        ],
    );

    realm.new_standard(Standard::BigInt64Array, prototype);
    realm.new_standard(Standard::BigUint64Array, prototype);
    #[rustfmt::skip]
    let constructors: [NativeFunction; 11] = [
        construct::<0>, construct::<1>, construct::<2>, construct::<3>, construct::<4>, construct::<5>,
        construct::<6>, construct::<7>, construct::<8>, construct::<9>, construct::<10>,
    ];
    for ((name, of), function) in ELEMENT_TYPES.into_iter().zip(constructors) {
        let prototype = realm.typed_prototype(of);
        let constructor = realm.define_constructor((name, 3, function), prototype);
        realm.write_prototype(&constructor, Some(&base));
        for owner in [&constructor, prototype] {
            realm.define(owner, "BYTES_PER_ELEMENT", of.size(), Attributes::NONE);
        }
    }
    data_view::install(realm);
}

/// A typed array, taken apart.
struct View {
    array: Object,
    buffer: Object,
    offset: usize,
    of: ElementType,
}

fn view(realm: &Realm, value: &Value) -> Result<View, Throw> {
    let take_apart = |array: &Object| {
        let (buffer, offset) = array.view()?;
        Some(View { array: array.clone(), buffer, offset: offset as usize, of: array.element_type()? })
    };
    value.as_object().and_then(take_apart).ok_or_else(|| realm.not_a(value, "typed array"))
}

impl View {
    fn length(&self) -> u64 {
        self.array.length().into()
    }

    fn byte_index(&self, index: u64) -> usize {
        self.offset + index as usize * self.of.size()
    }

    fn expose_buffer(&self, realm: &Realm) -> Value {
        realm.expose_buffer(self.of.class());
        self.buffer.clone().into()
    }

    fn store(&self, realm: &Realm, index: u64, value: &Value) -> Result<(), Throw> {
        self.array.set_viewed_element(index as u32, &realm.to_element(self.of, value)?);
        realm.poll()
    }

    fn check_content(&self, realm: &Realm, other: ElementType) -> Result<(), Throw> {
        if self.of.is_bigint() != other.is_bigint() {
            return Err(realm.type_error("cannot mix typed arrays of BigInts and of numbers"));
        }
        Ok(())
    }

    /// Copies elements as they were before the copy began, and converts them if the types differ.
    fn copy_from(&self, to: u64, source: &View, from: u64, count: u64) {
        // The two types of BigInt have the same bits.
        if self.of.class() == source.of.class() {
            let (to, from) = (self.byte_index(to), source.byte_index(from));
            return copy_bytes(&self.buffer, to, &source.buffer, from, count as usize * self.of.size());
        }
        let mut origin = source.array.clone();
        if self.buffer == source.buffer {
            let bytes = source.length() as usize * source.of.size();
            let copy = Object::new_buffer(source.buffer.shape(), bytes);
            copy_bytes(&copy, 0, &source.buffer, source.offset, bytes);
            origin =
                Object::new_view(origin.shape(), &copy, 0, origin.length()).expect("the copy is as long");
        }
        for step in 0..count {
            let number = origin.typed_element((from + step) as u32).unwrap_or(f64::NAN);
            self.array.set_typed_element((to + step) as u32, number);
        }
    }

    /// Copies the first `count` elements of any array-like object. There is room for them.
    fn copy_elements(&self, realm: &Realm, start: u64, source: &Object, count: u64) -> Result<(), Throw> {
        if let Some(of) = source.element_type() {
            self.check_content(realm, of)?;
            self.copy_from(start, &view(realm, source.as_value())?, 0, count);
            return Ok(());
        }
        (0..count).try_for_each(|index| self.store(realm, start + index, &realm.get_index(source, index)?))
    }

    /// The species, unless that is this type's own constructor.
    fn other_species(&self, realm: &Realm) -> Result<Option<Value>, Throw> {
        let is_standard = |species: &Object| {
            let prototype = realm.own_property(species, &(&realm.names.prototype).into());
            species.native().is_some()
                && prototype.is_some_and(|own| own.value.as_object() == Some(realm.typed_prototype(self.of)))
        };
        Ok(realm.species_of(&self.array)?.filter(|species| !species.as_object().is_some_and(is_standard)))
    }
}

impl Realm {
    fn typed_prototype(&self, of: ElementType) -> &Object {
        match of {
            ElementType::Number(class) => self.prototypes.of_class(class),
            ElementType::BigInt { is_signed: true } => self.standard(Standard::BigInt64Array),
            ElementType::BigInt { is_signed: false } => self.standard(Standard::BigUint64Array),
        }
    }

    fn new_view(
        &self,
        of: ElementType,
        prototype: &Object,
        buffer: &Object,
        offset: u64,
        length: u64,
    ) -> Result<Object, Throw> {
        let shape = match of {
            ElementType::Number(class) => self.empty_shape(class, Some(prototype)),
            ElementType::BigInt { is_signed } => {
                self.root_shape(of.class(), Flavor::BigIntArray { is_signed }, Some(prototype))
            }
        };
        let view = || Object::new_view(shape, buffer, offset.try_into().ok()?, length.try_into().ok()?);
        view().ok_or_else(|| self.range_error("the typed array does not fit its buffer"))
    }

    /// A typed array of zeros, with a buffer of its own.
    pub fn new_typed_array(&self, of: ElementType, prototype: &Object, length: u64) -> Result<Object, Throw> {
        let buffer = self.new_buffer(&self.prototypes.array_buffer, length * of.size() as u64)?;
        self.note_private_buffer(&buffer, of.class());
        self.new_view(of, prototype, &buffer, 0, length)
    }

    /// `TypedArrayCreateSameType`.
    pub(super) fn typed_array_of_same_type(&self, model: &Object, length: u64) -> Result<Object, Throw> {
        let of = view(self, model.as_value())?.of;
        self.new_typed_array(of, self.typed_prototype(of), length)
    }

    /// `TypedArraySpeciesCreate`, of a length.
    pub(super) fn typed_array_of_species(&self, model: &Object, length: u64) -> Result<Object, Throw> {
        let model = view(self, model.as_value())?;
        let Some(species) = model.other_species(self)? else {
            return self.typed_array_of_same_type(&model.array, length);
        };
        let made = construct_with_length(self, &species, length)?;
        model.check_content(self, made.of)?;
        Ok(made.array)
    }

    /// A typed array's own length, which no script can hide, or else the `length` of any object.
    pub(super) fn length_of_elements(&self, object: &Object) -> Result<u64, Throw> {
        if object.element_type().is_some() { Ok(object.length().into()) } else { self.length_of(object) }
    }
}

/// An array of what the source's iterator gives, or the source itself if it has none.
fn values_of(realm: &Realm, source: &Value) -> Result<Object, Throw> {
    let Some(method) = realm.get_method(source, &realm.symbols.iterator)? else {
        return realm.to_object(source);
    };
    let mut values = List::empty(realm);
    realm.iterate_with(source, &method, |value| values.append(value))?;
    Ok(values.object)
}

/// `TYPE` is an index into [`ELEMENT_TYPES`].
fn construct<const TYPE: usize>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    construct_of_type(realm, call, ELEMENT_TYPES[TYPE].1).map(Value::from)
}

fn construct_of_type(realm: &Realm, call: &Invocation, of: ElementType) -> Result<Object, Throw> {
    realm.require_new(call)?;
    let prototype = || realm.prototype_for(call.new_target, realm.typed_prototype(of));
    let Some(source) = call.argument(0).as_object() else {
        let length = realm.to_index(call.argument(0))?;
        return realm.new_typed_array(of, &prototype()?, length);
    };
    let prototype = prototype()?;
    let Some(bytes) = source.buffer_bytes().map(|bytes| bytes.cells().len() as u64) else {
        let source = if source.element_type().is_some() {
            source.clone()
        } else {
            values_of(realm, source.as_value())?
        };
        let length = realm.length_of_elements(&source)?;
        let array = realm.new_typed_array(of, &prototype, length)?;
        view(realm, array.as_value())?.copy_elements(realm, 0, &source, length)?;
        return Ok(array);
    };
    let (offset, size) = (realm.to_index(call.argument(1))?, of.size() as u64);
    let takes_the_rest = call.argument(2).is_undefined();
    if offset % size != 0 || takes_the_rest && bytes % size != 0 {
        return Err(realm.range_error(format!("the offset and the length must be multiples of {size}")));
    }
    let length = if takes_the_rest {
        bytes.saturating_sub(offset) / size
    } else {
        realm.to_index(call.argument(2))?
    };
    realm.expose_buffer(of.class());
    realm.new_view(of, &prototype, source, offset, length)
}

/// `new constructor(length)`, which must give a typed array that is long enough.
fn construct_with_length(realm: &Realm, constructor: &Value, length: u64) -> Result<View, Throw> {
    let made = realm.construct(constructor, &[(length as f64).into()], constructor)?;
    Some(view(realm, &made)?)
        .filter(|view| view.length() >= length)
        .ok_or_else(|| realm.not_a(&made, "long enough typed array"))
}

fn from(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.constructor(call.this)?;
    let map = call.argument(1);
    if !map.is_undefined() {
        realm.function(map)?;
    }
    let source = values_of(realm, call.argument(0))?;
    let length = realm.length_of(&source)?;
    let target = construct_with_length(realm, call.this, length)?;
    for index in 0..length {
        let mut value = realm.get_index(&source, index)?;
        if !map.is_undefined() {
            value = realm.call(map, call.argument(2), &[value, (index as f64).into()])?;
        }
        target.store(realm, index, &value)?;
    }
    Ok(target.array.into())
}

fn of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let target = construct_with_length(realm, call.this, call.arguments.len() as u64)?;
    (0..).zip(call.arguments).try_for_each(|(index, value)| target.store(realm, index, value))?;
    Ok(target.array.into())
}

fn set(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = view(realm, call.this)?;
    let start = realm.to_index(call.argument(1))?;
    let source = realm.to_object(call.argument(0))?;
    let count = realm.length_of_elements(&source)?;
    if start + count > view.length() {
        return Err(realm.range_error("the source does not fit the typed array"));
    }
    view.copy_elements(realm, start, &source, count).map(|()| Value::UNDEFINED)
}

fn subarray(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let whole = view(realm, call.this)?;
    let (start, count) = range(realm, call, 0, whole.length())?;
    let offset = whole.byte_index(start);
    let Some(species) = whole.other_species(realm)? else {
        return Ok(realm
            .new_view(whole.of, realm.typed_prototype(whole.of), &whole.buffer, offset as u64, count)?
            .into());
    };
    let made = realm.construct(
        &species,
        &[whole.expose_buffer(realm), offset.into(), (count as usize).into()],
        &species,
    )?;
    whole.check_content(realm, view(realm, &made)?.of)?;
    Ok(made)
}

fn slice(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let whole = view(realm, call.this)?;
    let (start, count) = range(realm, call, 0, whole.length())?;
    let copy = view(realm, realm.typed_array_of_species(&whole.array, count)?.as_value())?;
    if copy.buffer == whole.buffer {
        // A species has viewed the same buffer, and the standard copies forwards.
        (0..count)
            .try_for_each(|index| copy.store(realm, index, &realm.get_index(&whole.array, start + index)?))?;
    } else {
        copy.copy_from(0, &whole, start, count);
    }
    Ok(copy.array.into())
}

fn fill(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = view(realm, call.this)?;
    let element = realm.to_element(view.of, call.argument(0))?;
    let (start, count) = range(realm, call, 1, view.length())?;
    // Each copy doubles the part that is filled.
    let mut filled = u64::from(count > 0 && view.array.set_viewed_element(start as u32, &element));
    while filled < count {
        let more = filled.min(count - filled);
        view.copy_from(start + filled, &view, start, more);
        filled += more;
    }
    Ok(call.this.clone())
}

fn copy_within(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = view(realm, call.this)?;
    let to = realm.to_relative_index(call.argument(0), view.length(), 0)?;
    let (from, count) = range(realm, call, 1, view.length())?;
    view.copy_from(to, &view, from, count.min(view.length() - to));
    Ok(call.this.clone())
}
