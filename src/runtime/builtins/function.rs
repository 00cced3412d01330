//! `Function.prototype`.

use super::Standard;
use super::dynamic::create_function;
use crate::runtime::{
    Attributes, Bound, Class, Home, Internal, Invocation, JsString, Property, Realm, Throw, Value, number,
};

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.function;
    realm.define(prototype, &realm.names.length, 0, Attributes::CONFIGURABLE);
    realm.define(prototype, &realm.names.name, "", Attributes::CONFIGURABLE);
    let constructor = realm.define_constructor(
        ("Function", 1, |realm, call| create_function(realm, call, "function")),
        prototype,
    );
    realm.set_standard(Standard::FunctionConstructor, constructor);
    realm.define_intrinsics(prototype, Home::FunctionPrototype);
    realm.define_methods(prototype, &[("bind", 1, bind), ("toString", 0, to_string)]);
    realm.define_symbol_method(prototype, &realm.symbols.has_instance, 1, |realm, call| {
        let Some(function) = call.this.as_function() else { return Ok(Value::FALSE) };
        realm.ordinary_has_instance(None, call.argument(0), function).map(Value::from)
    });
    for name in ["arguments", "caller"] {
        let thrower = || Value::from(realm.thrower().clone());
        realm.write_own(
            prototype,
            &name.into(),
            Property::accessor(thrower(), thrower(), Attributes::CONFIGURABLE),
        );
    }
}

pub fn call(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.call(call.this, call.argument(0), call.rest(1))
}

pub fn apply(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if call.argument(1).is_nullish() {
        return realm.call(call.this, call.argument(0), &[]);
    }
    realm.call_with_list(call.this, call.argument(0), call.argument(1))
}

fn bind(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let target = realm.function(call.this)?;
    let bound = Bound {
        target: target.clone(),
        this: call.argument(0).clone(),
        arguments: call.rest(1).to_vec(),
        is_constructor: target.is_constructor(),
    };
    let function = realm.new_object_of(Class::Function, realm.prototype_of(target)?.as_ref());
    let function = function.with_internal(Internal::Bound(Box::new(bound)));
    let (length_key, name_key) = (&realm.names.length, &realm.names.name);
    let mut length = 0.0;
    if realm.get_own(target, &length_key.into())?.is_some() {
        length = realm.get_named(None, target, length_key)?.as_number().map_or(0.0, number::to_integer);
    }
    realm.define(
        &function,
        length_key,
        (length - call.rest(1).len() as f64).max(0.0),
        Attributes::CONFIGURABLE,
    );
    let name = realm.get_named(None, target, name_key)?;
    let name = realm.concat(&"bound ".into(), name.as_string().unwrap_or(realm.names.empty.as_string()))?;
    realm.define(&function, name_key, name, Attributes::CONFIGURABLE);
    Ok(function.into())
}

fn to_string(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let function = realm.function(call.this)?;
    if let Some(code) = function.code()
        && let Some((source, range)) = &code.function.source
        && let Some(text) = source.text.get(range.clone())
    {
        return Ok(realm.new_string_of_text(text)?.into());
    }
    let name =
        realm.own_property(function, &(&realm.names.name).into()).filter(|_| function.native().is_some());
    let name = name.and_then(|name| name.value.as_string().map(JsString::to_string)).unwrap_or_default();
    // `RegExp["$&"]` and its like have names that the syntax of a native function does not allow.
    let name = if name.contains(['&', '+', '`', '\'']) { "" } else { &name };
    Ok(realm.new_string_of_text(&format!("function {name}() {{ [native code] }}"))?.into())
}
