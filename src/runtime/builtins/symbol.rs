//! `Symbol`.

use super::Standard;
use super::wrapper::this_primitive_of;
use crate::runtime::heap::Registry;
use crate::runtime::known::well_known_symbol;
use crate::runtime::{Attributes, Invocation, JsString, Key, Kinds, Realm, Throw, Value};

#[rustfmt::skip]
const WELL_KNOWN: [&str; 13] = [
    "asyncIterator", "hasInstance", "isConcatSpreadable", "iterator", "match", "matchAll", "replace", "search",
    "species", "split", "toPrimitive", "toStringTag", "unscopables",
];

pub fn install(realm: &Realm) {
    let prototype = realm.new_standard(Standard::Symbol, &realm.prototypes.object);
    let constructor = realm.define_constructor(("Symbol", 0, construct), prototype);
    realm.define_methods(
        &constructor,
        &[
            ("for", 1, |realm, call| {
                Ok(Key::registered(Registry::Global, &realm.to_string(call.argument(0))?).into())
            }),
            ("keyFor", 1, key_for),
        ],
    );
    for name in WELL_KNOWN {
        realm.define(&constructor, name, well_known_symbol(&format!("Symbol.{name}")), Attributes::NONE);
    }
    realm.define_methods(
        prototype,
        &[
            ("toString", 0, |realm, call| Ok(describe(realm, &this_symbol(realm, call)?)?.into())),
            ("valueOf", 0, value_of),
        ],
    );
    realm.define_accessor(
        prototype,
        "description",
        |realm, call| Ok(description(&this_symbol(realm, call)?)),
        None,
    );
    realm.define_symbol_method(prototype, &realm.symbols.to_primitive, 1, value_of);
    realm.define_tag(prototype, "Symbol");
}

fn construct(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if !call.new_target.is_undefined() {
        return Err(realm.type_error("Symbol cannot be called with new"));
    }
    let description = Some(call.argument(0)).filter(|given| !given.is_undefined());
    Ok(Key::symbol(description.map(|given| realm.to_string(given)).transpose()?.as_ref()).into())
}

fn value_of(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    this_primitive_of(realm, call, Kinds::SYMBOL)
}

fn as_symbol<'a>(realm: &Realm, value: &'a Value) -> Result<&'a Key, Throw> {
    value.as_symbol().ok_or_else(|| realm.not_a(value, "symbol"))
}

fn this_symbol(realm: &Realm, call: &Invocation) -> Result<Key, Throw> {
    as_symbol(realm, &value_of(realm, call)?).cloned()
}

fn description(symbol: &Key) -> Value {
    symbol.description().map_or(Value::UNDEFINED, Value::from)
}

fn key_for(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let symbol = as_symbol(realm, call.argument(0))?;
    Ok(if symbol.is_registered() { description(symbol) } else { Value::UNDEFINED })
}

/// `SymbolDescriptiveString`.
pub fn describe(realm: &Realm, symbol: &Key) -> Result<JsString, Throw> {
    let opened = realm.concat(&"Symbol(".into(), &symbol.description().unwrap_or_else(|| "".into()))?;
    realm.concat(&opened, &")".into())
}
