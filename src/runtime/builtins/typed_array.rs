//! `ArrayBuffer`, the nine typed arrays, and the methods that are about their bytes.

use crate::runtime::{
    Attributes, Class, Invocation, MAX_SAFE_INTEGER, NativeFunction, Object, Realm, Throw, Value,
};

pub fn install(realm: &Realm) {
    super::array::install_for_typed_arrays(realm);
    let prototype = &realm.prototypes.array_buffer;
    let constructor = realm.define_constructor(("ArrayBuffer", 1, construct_buffer), prototype);
    let is_view: NativeFunction =
        |_, call| Ok(call.argument(0).as_object().is_some_and(Object::is_typed_array).into());
    realm.define_method(&constructor, ("isView", 1, is_view));
    realm.define_accessor(
        prototype,
        "byteLength",
        |realm, call| Ok(this_buffer(realm, call)?.1.into()),
        None,
    );
    realm.define_method(prototype, ("slice", 2, slice_buffer));
    realm.declare_missing(
        prototype,
        "ArrayBuffer.prototype.",
        &["resize", "transfer", "transferToFixedLength"],
    );

    let prototype = &realm.prototypes.typed_array;
    let abstract_class: NativeFunction = |realm, _| Err(realm.type_error("TypedArray is an abstract class"));
    let base = realm.new_constructor(("TypedArray", 0, abstract_class), prototype);
    realm.define_methods(&base, &[("from", 1, from), ("of", 0, of)]);
    let getters: [(&str, NativeFunction); 4] = [
        ("length", |realm, call| Ok(this_view(realm, call)?.array.length().into())),
        ("buffer", buffer),
        ("byteOffset", |realm, call| Ok(this_view(realm, call)?.offset.into())),
        ("byteLength", |realm, call| {
            this_view(realm, call).map(|view| (view.length() as usize * view.size).into())
        }),
    ];
    getters.into_iter().for_each(|(name, get)| realm.define_accessor(prototype, name, get, None));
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

    let constructors: [(Class, &str, NativeFunction); 9] = [
        (Class::Int8Array, "Int8Array", |realm, call| construct(realm, call, Class::Int8Array)),
        (Class::Uint8Array, "Uint8Array", |realm, call| construct(realm, call, Class::Uint8Array)),
        (Class::Uint8ClampedArray, "Uint8ClampedArray", |realm, call| {
            construct(realm, call, Class::Uint8ClampedArray)
        }),
        (Class::Int16Array, "Int16Array", |realm, call| construct(realm, call, Class::Int16Array)),
        (Class::Uint16Array, "Uint16Array", |realm, call| construct(realm, call, Class::Uint16Array)),
        (Class::Int32Array, "Int32Array", |realm, call| construct(realm, call, Class::Int32Array)),
        (Class::Uint32Array, "Uint32Array", |realm, call| construct(realm, call, Class::Uint32Array)),
        (Class::Float32Array, "Float32Array", |realm, call| construct(realm, call, Class::Float32Array)),
        (Class::Float64Array, "Float64Array", |realm, call| construct(realm, call, Class::Float64Array)),
    ];
    for (class, name, function) in constructors {
        let prototype = realm.prototypes.of_class(class);
        let constructor = realm.define_constructor((name, 3, function), prototype);
        realm.write_prototype(&constructor, Some(&base));
        for owner in [&constructor, prototype] {
            realm.define(owner, "BYTES_PER_ELEMENT", element_size(class), Attributes::NONE);
        }
    }
}

fn element_size(class: Class) -> usize {
    class.element_size().expect("the class is a typed array's")
}

/// A typed array, taken apart.
struct View<'a> {
    array: &'a Object,
    buffer: Object,
    offset: usize,
    size: usize,
}

impl<'a> View<'a> {
    fn of(value: &'a Value) -> Option<View<'a>> {
        let array = value.as_object()?;
        let (buffer, offset) = array.view()?;
        Some(View { array, buffer, offset: offset as usize, size: array.class().element_size()? })
    }

    fn length(&self) -> u64 {
        self.array.length().into()
    }

    fn byte_index(&self, index: u64) -> usize {
        self.offset + index as usize * self.size
    }

    /// Copies elements as they were before the copy began, and converts them if the classes differ.
    fn copy_from(&self, to: u64, source: &View, from: u64, count: u64) {
        if self.array.class() == source.array.class() {
            let (to, from) = (self.byte_index(to), source.byte_index(from));
            return copy_bytes(&self.buffer, to, &source.buffer, from, count as usize * self.size);
        }
        let mut origin = source.array.clone();
        if self.buffer == source.buffer {
            let bytes = source.length() as usize * source.size;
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
}

/// The two ranges may overlap.
fn copy_bytes(target: &Object, to: usize, source: &Object, from: usize, count: usize) {
    if let (Some(target), Some(source)) = (target.buffer_bytes(), source.buffer_bytes()) {
        target.copy_from(to, &source, from, count);
    }
}

fn this_view<'a>(realm: &Realm, call: &Invocation<'a>) -> Result<View<'a>, Throw> {
    View::of(call.this).ok_or_else(|| realm.not_a(call.this, "typed array"))
}

fn buffer(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = this_view(realm, call)?;
    realm.expose_buffer(view.array.class());
    Ok(view.buffer.into())
}

/// The buffer and its length.
fn this_buffer<'a>(realm: &Realm, call: &Invocation<'a>) -> Result<(&'a Object, usize), Throw> {
    let buffer =
        call.this.as_object().and_then(|buffer| Some((buffer, buffer.buffer_bytes()?.cells().len())));
    buffer.ok_or_else(|| realm.not_a(call.this, "buffer"))
}

/// `ToIndex`.
fn to_index(realm: &Realm, value: &Value) -> Result<u64, Throw> {
    let index = realm.to_integer(value)?;
    let is_valid = (0.0..=MAX_SAFE_INTEGER as f64).contains(&index);
    if is_valid { Ok(index as u64) } else { Err(realm.range_error("invalid length or offset")) }
}

/// The start and the length of the range that two arguments give, from `first` on.
fn range(realm: &Realm, call: &Invocation, first: usize, length: u64) -> Result<(u64, u64), Throw> {
    let start = realm.to_relative_index(call.argument(first), length, 0)?;
    let end = realm.to_relative_index(call.argument(first + 1), length, length)?;
    Ok((start, end.saturating_sub(start)))
}

fn require_new(realm: &Realm, call: &Invocation) -> Result<(), Throw> {
    if call.new_target.is_undefined() {
        Err(realm.type_error("this constructor must be called with new"))
    } else {
        Ok(())
    }
}

impl Realm {
    fn new_buffer(&self, prototype: &Object, length: u64) -> Result<Object, Throw> {
        self.check_room(length as usize)?;
        Ok(Object::new_buffer(self.empty_shape(Class::ArrayBuffer, Some(prototype)), length as usize))
    }

    fn new_view(
        &self,
        class: Class,
        prototype: &Object,
        buffer: &Object,
        offset: u64,
        length: u64,
    ) -> Result<Object, Throw> {
        let shape = self.empty_shape(class, Some(prototype));
        let view = || Object::new_view(shape, buffer, offset.try_into().ok()?, length.try_into().ok()?);
        view().ok_or_else(|| self.range_error("the typed array does not fit its buffer"))
    }

    /// A typed array of zeros, with a buffer of its own.
    pub fn new_typed_array(&self, class: Class, prototype: &Object, length: u64) -> Result<Object, Throw> {
        let buffer = self.new_buffer(&self.prototypes.array_buffer, length * element_size(class) as u64)?;
        self.note_private_buffer(&buffer, class);
        self.new_view(class, prototype, &buffer, 0, length)
    }

    /// A typed array of zeros with the class and prototype of another. There is no `Symbol.species`.
    pub fn new_typed_array_like(&self, model: &Object, length: u64) -> Result<Object, Throw> {
        self.new_typed_array(model.class(), &self.prototype_like(model), length)
    }

    fn prototype_like(&self, model: &Object) -> Object {
        model.prototype().unwrap_or_else(|| self.prototypes.of_class(model.class()).clone())
    }
}

fn construct_buffer(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    require_new(realm, call)?;
    let length = to_index(realm, call.argument(0))?;
    let prototype = realm.prototype_for(call.new_target, &realm.prototypes.array_buffer)?;
    Ok(realm.new_buffer(&prototype, length)?.into())
}

fn slice_buffer(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (buffer, length) = this_buffer(realm, call)?;
    let (start, count) = range(realm, call, 0, length as u64)?;
    let copy = realm.new_buffer(&realm.prototype_like(buffer), count)?;
    copy_bytes(&copy, 0, buffer, start as usize, count as usize);
    Ok(copy.into())
}

fn construct(realm: &Realm, call: &Invocation, class: Class) -> Result<Value, Throw> {
    require_new(realm, call)?;
    let prototype = || realm.prototype_for(call.new_target, realm.prototypes.of_class(class));
    let Some(source) = call.argument(0).as_object() else {
        let length = to_index(realm, call.argument(0))?;
        return Ok(realm.new_typed_array(class, &prototype()?, length)?.into());
    };
    let prototype = prototype()?;
    let Some(bytes) = source.buffer_bytes().map(|bytes| bytes.cells().len() as u64) else {
        let length = length_of_source(realm, source)?;
        let array = realm.new_typed_array(class, &prototype, length)?.into();
        return copy_elements(realm, &array, 0, source, length).map(|()| array);
    };
    let (offset, size) = (to_index(realm, call.argument(1))?, element_size(class) as u64);
    let takes_the_rest = call.argument(2).is_undefined();
    if offset % size != 0 || takes_the_rest && bytes % size != 0 {
        return Err(realm.range_error(format!("the offset and the length must be multiples of {size}")));
    }
    let length =
        if takes_the_rest { bytes.saturating_sub(offset) / size } else { to_index(realm, call.argument(2))? };
    realm.expose_buffer(class);
    Ok(realm.new_view(class, &prototype, source, offset, length)?.into())
}

fn length_of_source(realm: &Realm, source: &Object) -> Result<u64, Throw> {
    if source.is_typed_array() { Ok(source.length().into()) } else { realm.length_of(source) }
}

/// Copies the first `count` elements of any array-like object to a typed array that has room.
fn copy_elements(
    realm: &Realm,
    target: &Value,
    start: u64,
    source: &Object,
    count: u64,
) -> Result<(), Throw> {
    let target = View::of(target).ok_or_else(|| realm.not_a(target, "typed array"))?;
    if let Some(source) = View::of(source.as_value()) {
        target.copy_from(start, &source, 0, count);
        return Ok(());
    }
    for index in 0..count {
        realm.poll()?;
        let number = realm.to_number(&realm.get_index(source, index)?)?;
        target.array.set_typed_element((start + index) as u32, number);
    }
    Ok(())
}

/// `new this(length)`, which must give a typed array that is long enough.
fn construct_this(realm: &Realm, call: &Invocation, length: u64) -> Result<Object, Throw> {
    let made = realm.construct(call.this, &[(length as f64).into()], call.this)?;
    let view = View::of(&made).filter(|view| view.length() >= length);
    view.map(|view| view.array.clone()).ok_or_else(|| realm.not_a(&made, "long enough typed array"))
}

fn from(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let map = call.argument(1);
    if !map.is_undefined() && map.as_function().is_none() {
        return Err(realm.not_a(map, "function"));
    }
    let source = call.argument(0);
    let source = realm.to_object(&if source.as_string().is_some() {
        realm.to_iterable(source)?
    } else {
        source.clone()
    })?;
    let length = length_of_source(realm, &source)?;
    let array = construct_this(realm, call, length)?;
    for index in 0..length {
        realm.poll()?;
        let mut value = realm.get_index(&source, index)?;
        if !map.is_undefined() {
            value = realm.call(map, call.argument(2), &[value, (index as f64).into()])?;
        }
        array.set_typed_element(index as u32, realm.to_number(&value)?);
    }
    Ok(array.into())
}

fn of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let array = construct_this(realm, call, call.arguments.len() as u64)?;
    for (index, value) in call.arguments.iter().enumerate() {
        array.set_typed_element(index as u32, realm.to_number(value)?);
    }
    Ok(array.into())
}

fn set(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = this_view(realm, call)?;
    let start = to_index(realm, call.argument(1))?;
    let source = realm.to_object(call.argument(0))?;
    let count = length_of_source(realm, &source)?;
    if start + count > view.length() {
        return Err(realm.range_error("the source does not fit the typed array"));
    }
    copy_elements(realm, call.this, start, &source, count).map(|()| Value::UNDEFINED)
}

fn subarray(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = this_view(realm, call)?;
    let (start, count) = range(realm, call, 0, view.length())?;
    let (prototype, offset) = (realm.prototype_like(view.array), view.byte_index(start) as u64);
    Ok(realm.new_view(view.array.class(), &prototype, &view.buffer, offset, count)?.into())
}

fn slice(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = this_view(realm, call)?;
    let (start, count) = range(realm, call, 0, view.length())?;
    let copy = realm.new_typed_array_like(view.array, count)?.into();
    View::of(&copy).inspect(|copy| copy.copy_from(0, &view, start, count));
    Ok(copy)
}

fn fill(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = this_view(realm, call)?;
    let number = realm.to_number(call.argument(0))?;
    let (start, count) = range(realm, call, 1, view.length())?;
    // Each copy doubles the part that is filled.
    let mut filled = u64::from(count > 0 && view.array.set_typed_element(start as u32, number));
    while filled < count {
        let more = filled.min(count - filled);
        view.copy_from(start + filled, &view, start, more);
        filled += more;
    }
    Ok(call.this.clone())
}

fn copy_within(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let view = this_view(realm, call)?;
    let to = realm.to_relative_index(call.argument(0), view.length(), 0)?;
    let (from, count) = range(realm, call, 1, view.length())?;
    view.copy_from(to, &view, from, count.min(view.length() - to));
    Ok(call.this.clone())
}
