//! What the objects of primitives share, and all of `Boolean`.

use crate::runtime::{Class, Invocation, Kinds, Realm, Throw, Value};

pub fn install_boolean(realm: &Realm) {
    let prototype = &realm.prototypes.boolean;
    realm.define_constructor(
        ("Boolean", 1, |realm, call| {
            wrap_if_new(realm, call, Class::Boolean, call.argument(0).is_truthy().into())
        }),
        prototype,
    );
    realm.define_methods(
        prototype,
        &[
            ("toString", 0, |realm, call| {
                Ok(realm.to_string(&this_primitive(realm, call, Class::Boolean)?)?.into())
            }),
            ("valueOf", 0, |realm, call| this_primitive(realm, call, Class::Boolean)),
        ],
    );
}

/// A constructor's result: the primitive itself if it was called without `new`.
pub fn wrap_if_new(realm: &Realm, call: &Invocation, class: Class, primitive: Value) -> Result<Value, Throw> {
    if call.new_target.is_undefined() {
        return Ok(primitive);
    }
    Ok(realm.new_wrapper(class, primitive, call.new_target)?.into())
}

/// `this`, if it is a primitive of the class, or else what it wraps.
pub fn this_primitive(realm: &Realm, call: &Invocation, class: Class) -> Result<Value, Throw> {
    let primitive = match call.this.as_object() {
        Some(object) => object.primitive().filter(|_| object.class() == class),
        None => {
            let matches = realm.prototype_of_primitive(call.this) == Some(realm.prototypes.of_class(class));
            matches.then(|| call.this.clone())
        }
    };
    primitive.ok_or_else(|| realm.not_a(call.this, &format!("{class:?}")))
}

/// The same for a symbol or a BigInt, whose objects have no class of their own.
pub fn this_primitive_of(realm: &Realm, call: &Invocation, kinds: Kinds) -> Result<Value, Throw> {
    let primitive =
        call.this.as_object().map_or_else(|| Some(call.this.clone()), |object| object.primitive());
    primitive.filter(|it| it.kind().within(kinds)).ok_or_else(|| realm.not_a(call.this, &kinds.to_string()))
}
