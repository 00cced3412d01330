//! `Reflect`, and the constructor of proxies.

use super::descriptor::own_descriptor;
use super::object::array_of_keys;
use crate::runtime::proxy::Proxy;
use crate::runtime::{Attributes, Invocation, Object, PropertyKey, Realm, Throw, Value};

pub fn install(realm: &Realm) {
    let reflect = realm.define_namespace("Reflect");
    realm.define_methods(
        &reflect,
        &[
            ("apply", 3, |realm, call| {
                realm.call_with_list(call.argument(0), call.argument(1), call.argument(2))
            }),
            ("construct", 2, construct),
            ("defineProperty", 3, |realm, call| {
                let (target, key) = target_and_key(realm, call)?;
                realm.define_own(target, &key, &realm.to_descriptor(call.argument(2))?).map(Value::from)
            }),
            ("deleteProperty", 2, |realm, call| {
                let (target, key) = target_and_key(realm, call)?;
                realm.delete(target, &key).map(Value::from)
            }),
            ("get", 2, |realm, call| {
                let (target, key) = target_and_key(realm, call)?;
                realm.get_from(target, &key, call.arguments.get(2).unwrap_or(target.as_value()))
            }),
            ("getOwnPropertyDescriptor", 2, |realm, call| {
                target(realm, call).and_then(|_| own_descriptor(realm, call))
            }),
            ("getPrototypeOf", 1, |realm, call| realm.prototype_of(target(realm, call)?).map(Value::from)),
            ("has", 2, |realm, call| {
                let (target, key) = target_and_key(realm, call)?;
                realm.has_property(target, &key).map(Value::from)
            }),
            ("isExtensible", 1, |realm, call| realm.is_extensible(target(realm, call)?).map(Value::from)),
            ("ownKeys", 1, |realm, call| array_of_keys(realm, realm.keys_of(target(realm, call)?)?)),
            ("preventExtensions", 1, |realm, call| {
                realm.prevent_extensions(target(realm, call)?).map(Value::from)
            }),
            ("set", 3, |realm, call| {
                let (target, key) = target_and_key(realm, call)?;
                realm
                    .set(target, &key, call.argument(2), call.arguments.get(3).unwrap_or(target.as_value()))
                    .map(Value::from)
            }),
            ("setPrototypeOf", 2, |realm, call| {
                realm
                    .set_prototype(target(realm, call)?, realm.prototype_or_null(call.argument(1))?)
                    .map(Value::from)
            }),
        ],
    );
    realm.define_tag(&reflect, "Reflect");

    // Unlike every other constructor, it has no `prototype`.
    let proxy = realm.new_native(&"Proxy".into(), 2, construct_proxy, true);
    realm.define_method(&proxy, ("revocable", 2, revocable));
    realm.define(&realm.global_object, "Proxy", proxy, Attributes::HIDDEN);
}

fn target<'a>(realm: &Realm, call: &'a Invocation) -> Result<&'a Object, Throw> {
    realm.object(call.argument(0))
}

fn target_and_key<'a>(realm: &Realm, call: &'a Invocation) -> Result<(&'a Object, PropertyKey), Throw> {
    Ok((target(realm, call)?, realm.to_property_key(call.argument(1))?))
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let callee = realm.constructor(call.argument(0))?.as_value();
    let new_target = realm.constructor(call.arguments.get(2).unwrap_or(callee))?.as_value();
    let arguments = realm.argument_list(call.argument(1))?;
    realm.holding(&arguments, || realm.construct(callee, &arguments, new_target))
}

fn construct_proxy(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.require_new(call)?;
    realm.new_proxy(call.argument(0), call.argument(1)).map(Value::from)
}

fn revocable(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (proxy, result) = (realm.new_proxy(call.argument(0), call.argument(1))?, realm.new_object());
    let revoke = realm.new_native_closure(0, [proxy.clone().into()], |realm, call| {
        realm.slots_of::<Proxy>(&call.callee.closed_over(0), "proxy")?.revoke();
        Ok(Value::UNDEFINED)
    });
    realm.define(&result, "proxy", proxy, Attributes::PLAIN);
    realm.define(&result, "revoke", revoke, Attributes::PLAIN);
    Ok(result.into())
}
