//! Helpers that make built-in functions and put them in place.

use crate::runtime::heap::UsualCase;
use crate::runtime::{
    Attributes, Class, Home, Implementation, Internal, Intrinsic, Key, Native, NativeFunction, Object,
    Property, Realm, Throw, Value,
};

/// A name, a `length`, and the code.
pub type Method = (&'static str, u32, NativeFunction);

fn bracketed(symbol: &Key) -> String {
    format!("[{}]", symbol.as_string())
}

impl Realm {
    pub(super) fn new_native(
        &self,
        name: &Key,
        length: u32,
        function: NativeFunction,
        is_constructor: bool,
    ) -> Object {
        self.library.count_object();
        self.new_builtin(name, length).with_internal(Internal::Native(Native::new(function, is_constructor)))
    }

    fn new_builtin(&self, name: &Key, length: u32) -> Object {
        let object = Object::with_room(&self.shapes.native, 2, 0);
        object.set_slot(0, length.into());
        object.set_slot(1, name.clone().into());
        object
    }

    /// An anonymous function, whose code reads these values with [`Object::closed_over`].
    pub(in crate::runtime) fn new_native_closure(
        &self,
        length: u32,
        values: impl Into<Box<[Value]>>,
        function: NativeFunction,
    ) -> Value {
        self.new_builtin(&self.names.empty, length)
            .with_internal(Internal::NativeClosure(function, values.into()))
            .into()
    }

    pub(super) fn new_library_object(&self, parent: &Object) -> Object {
        self.library.count_object();
        self.new_object_of(Class::Ordinary, Some(parent))
    }

    pub(super) fn define_symbol_method(
        &self,
        owner: &Object,
        symbol: &Key,
        length: u32,
        function: NativeFunction,
    ) -> Object {
        let method = self.new_function(&bracketed(symbol), length, function);
        // The standard keeps a script from overwriting two of these by accident.
        let attributes = match symbol {
            _ if *symbol == self.symbols.has_instance => Attributes::NONE,
            _ if *symbol == self.symbols.to_primitive => Attributes::CONFIGURABLE,
            _ => Attributes::HIDDEN,
        };
        self.define(owner, symbol, method.clone(), attributes);
        method
    }

    pub(super) fn define_symbol_getter(&self, owner: &Object, symbol: &Key, get: NativeFunction) {
        let getter = self.new_function(&format!("get {}", bracketed(symbol)), 0, get).into();
        self.write_own(
            owner,
            &symbol.into(),
            Property::accessor(getter, Value::UNDEFINED, Attributes::CONFIGURABLE),
        );
    }

    pub(super) fn define_species(&self, constructor: &Object) {
        self.define_symbol_getter(constructor, &self.symbols.species, |_, call| Ok(call.this.clone()));
    }

    pub(super) fn define_tag(&self, owner: &Object, tag: &str) {
        self.define(owner, &self.symbols.to_string_tag, tag, Attributes::CONFIGURABLE);
    }

    pub fn new_function(&self, name: &str, length: u32, function: NativeFunction) -> Object {
        self.new_native(&name.into(), length, function, false)
    }

    /// A constructor, linked both ways with its prototype.
    pub fn new_constructor(&self, (name, length, function): Method, prototype: &Object) -> Object {
        let constructor = self.new_native(&name.into(), length, function, true);
        self.define(&constructor, &self.names.prototype, prototype.clone(), Attributes::NONE);
        self.define(prototype, &self.names.constructor, constructor.clone(), Attributes::HIDDEN);
        constructor
    }

    /// Makes a constructor, and a global of it.
    pub fn define_constructor(&self, method: Method, prototype: &Object) -> Object {
        let constructor = self.new_constructor(method, prototype);
        self.define(&self.global_object, method.0, constructor.clone(), Attributes::HIDDEN);
        constructor
    }

    /// Makes a global object that only holds functions, as `Math` does.
    pub fn define_namespace(&self, name: &str) -> Object {
        let namespace = self.new_library_object(&self.prototypes.object);
        self.define(&self.global_object, name, namespace.clone(), Attributes::HIDDEN);
        namespace
    }

    pub fn define_method(&self, owner: &Object, (name, length, function): Method) -> Object {
        let name = Key::from(name);
        let method = self.new_native(&name, length, function, false);
        self.define(owner, name, method.clone(), Attributes::HIDDEN);
        method
    }

    /// Gives the functions, in order. `owner` is not the global object, and has none of these names yet.
    pub fn define_methods(&self, owner: &Object, methods: &[Method]) -> Vec<Object> {
        let names: Vec<Key> = methods.iter().map(|(name, ..)| Key::from(*name)).collect();
        let shape = owner.shape();
        owner.reshape(&shape.with_methods(&names));
        let define = |(slot, (name, &(_, length, function))): (u32, (&Key, &Method))| {
            let method = self.new_native(name, length, function, false);
            owner.set_slot(slot, method.clone().into());
            method
        };
        (shape.slot_count()..).zip(names.iter().zip(methods)).map(define).collect()
    }

    /// Gives these methods of `owner`, which it has just got, their usual cases.
    pub(super) fn define_usual_cases(&self, owner: &Object, cases: &[(&str, UsualCase)]) {
        for &(name, usual_case) in cases {
            let method = self.own_property(owner, &name.into()).expect("the method is defined").value;
            method.as_object().expect("a method is a function").change_extra(|extra| {
                if let Internal::Native(native) = &mut extra.internal {
                    native.usual_case = Some(usual_case);
                }
            });
        }
    }

    /// Installs the intrinsics whose home `owner` is.
    pub(crate) fn define_intrinsics(&self, owner: &Object, home: Home) {
        let (mut intrinsics, mut methods) = (Vec::new(), Vec::new());
        for intrinsic in Intrinsic::ALL {
            let definition = intrinsic.definition();
            if definition.home == home {
                let function = match definition.implementation {
                    Implementation::Native(function) => function,
                    _ => super::math::call_intrinsic,
                };
                intrinsics.push(intrinsic);
                methods.push((definition.property, definition.arity as u32, function));
            }
        }
        for (method, intrinsic) in self.define_methods(owner, &methods).iter().zip(intrinsics) {
            method.set_intrinsic(intrinsic);
        }
    }

    pub fn define_accessor(
        &self,
        owner: &Object,
        name: &str,
        get: NativeFunction,
        set: Option<NativeFunction>,
    ) {
        let getter = self.new_function(&format!("get {name}"), 0, get).into();
        let setter =
            set.map_or(Value::UNDEFINED, |set| self.new_function(&format!("set {name}"), 1, set).into());
        self.write_own(owner, &name.into(), Property::accessor(getter, setter, Attributes::CONFIGURABLE));
    }

    /// Lists standard members of `owner` that are not implemented. A script that looks for one finds
    /// nothing. One that calls it, or reads it as a global, is refused with `prefix` and its name.
    pub fn declare_missing(&self, owner: &Object, prefix: &'static str, names: &'static [&'static str]) {
        self.missing.borrow_mut().push((owner.clone(), prefix, names));
    }

    /// The refusal, if `name` is missing from this value or one of its prototypes.
    pub(in crate::runtime) fn refuse_if_missing(&self, receiver: &Value, name: &Key) -> Option<Throw> {
        let object = receiver.as_object().or_else(|| self.prototype_of_primitive(receiver))?;
        let name = name.to_string();
        let missing = self.missing.borrow();
        let (_, prefix, _) = missing.iter().find(|(owner, _, names)| {
            names.contains(&name.as_str()) && (object == owner || object.inherits_from(owner))
        })?;
        Some(Throw::refusal(format!("{prefix}{name}")))
    }
}
