//! `Function.prototype`.

use crate::runtime::{
    Attributes, Bound, Class, Home, Internal, Invocation, JsString, Object, Property, Realm, Throw, Value,
    number,
};

pub fn install(realm: &Realm) {
    let prototype = &realm.prototypes.function;
    realm.define(prototype, &realm.names.length, 0, Attributes::CONFIGURABLE);
    realm.define(prototype, &realm.names.name, "", Attributes::CONFIGURABLE);
    realm.define_constructor(
        ("Function", 1, |_, _| Err(Throw::refusal("the Function constructor"))),
        prototype,
    );
    realm.define_intrinsics(prototype, Home::FunctionPrototype);
    realm.define_methods(prototype, &[("bind", 1, bind), ("toString", 0, to_string)]);
    for name in ["arguments", "caller"] {
        let thrower = || Value::from(realm.thrower().clone());
        realm.write_own(
            prototype,
            &name.into(),
            Property::accessor(thrower(), thrower(), Attributes::CONFIGURABLE),
        );
    }
}

fn this_function<'a>(realm: &Realm, call: &Invocation<'a>) -> Result<&'a Object, Throw> {
    call.this.as_function().ok_or_else(|| realm.not_a(call.this, "function"))
}

pub fn call(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.call(call.this, call.argument(0), call.rest(1))
}

pub fn apply(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    this_function(realm, call)?;
    if call.argument(1).is_nullish() {
        return realm.call(call.this, call.argument(0), &[]);
    }
    let arguments = realm.argument_list(call.argument(1))?;
    realm.holding(&arguments, || realm.call(call.this, call.argument(0), &arguments))
}

fn bind(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let target = this_function(realm, call)?;
    let bound = Bound {
        target: target.clone(),
        this: call.argument(0).clone(),
        arguments: call.rest(1).to_vec(),
        is_constructor: target.is_constructor(),
    };
    let function = realm.new_object_of(Class::Function, target.prototype().as_ref());
    let function = function.with_internal(Internal::Bound(Box::new(bound)));
    let (length_key, name_key) = (&realm.names.length, &realm.names.name);
    let mut length = 0.0;
    if realm.own_property(target, &length_key.into()).is_some() {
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
    let function = this_function(realm, call)?;
    if let Some(code) = function.code()
        && let Some((source, range)) = &code.function.source
        && let Some(text) = source.text.get(range.clone())
    {
        return Ok(realm.new_string_of_text(text)?.into());
    }
    let name =
        realm.own_property(function, &(&realm.names.name).into()).filter(|_| function.native().is_some());
    let name = name.and_then(|name| name.value.as_string().map(JsString::to_string)).unwrap_or_default();
    Ok(realm.new_string_of_text(&format!("function {name}() {{ [native code] }}"))?.into())
}
