//! `WeakMap` and `WeakSet`.

use super::construct;
use crate::runtime::builtins::Standard;
use crate::runtime::heap::WeakTable;
use crate::runtime::{Invocation, Object, Realm, Throw, Value};

pub fn install(realm: &Realm) {
    realm.define_methods(
        install_one::<false>(realm, "WeakMap"),
        &[
            ("get", 1, |realm, call| {
                Ok(table::<false>(realm, call)?.get(call.argument(0)).unwrap_or_default())
            }),
            ("set", 2, insert::<false>),
        ],
    );
    realm.define_method(install_one::<true>(realm, "WeakSet"), ("add", 1, insert::<true>));
}

const fn prototype(is_set: bool) -> Standard {
    if is_set { Standard::WeakSet } else { Standard::WeakMap }
}

fn install_one<'r, const SET: bool>(realm: &'r Realm, name: &'static str) -> &'r Object {
    let owner = realm.new_standard(prototype(SET), &realm.prototypes.object);
    realm.define_constructor(
        (name, 0, |realm, call| construct(realm, call, prototype(SET), SET, WeakTable::new(SET))),
        owner,
    );
    realm.define_methods(
        owner,
        &[
            ("has", 1, |realm, call| Ok(table::<SET>(realm, call)?.get(call.argument(0)).is_some().into())),
            ("delete", 1, |realm, call| {
                Ok(table::<SET>(realm, call)?.remove(call.argument(0).bits()).is_some().into())
            }),
        ],
    );
    realm.define_tag(owner, name);
    owner
}

fn table<'a, const SET: bool>(realm: &Realm, call: &Invocation<'a>) -> Result<&'a WeakTable, Throw> {
    let table = call.this.slots::<WeakTable>().filter(|table| table.is_set == SET);
    table.ok_or_else(|| realm.not_a(call.this, if SET { "WeakSet" } else { "WeakMap" }))
}

fn insert<const SET: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (table, key) = (table::<SET>(realm, call)?, call.argument(0));
    if !key.is_object() && key.as_symbol().is_none_or(|symbol| symbol.is_registered()) {
        return Err(realm.type_error(format!("{key:?} cannot be held weakly")));
    }
    table.insert(key, if SET { Value::UNDEFINED } else { call.argument(1).clone() });
    Ok(call.this.clone())
}
