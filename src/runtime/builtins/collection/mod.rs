//! `Map` and `Set`. The functions with a `SET` parameter serve both.

mod table;
mod weak;

use std::cell::{Cell, RefCell};

use super::Standard;
use super::iterator::Yields;
use crate::runtime::heap::{Field, Trace, internal_slots};
use crate::runtime::{Attributes, Invocation, Realm, Throw, Value};
use table::{Cursor, Table};

internal_slots! {
    struct Collection {
        is_set: Cell<bool>,
        table: RefCell<Table>,
    }
}

internal_slots! {
    struct CollectionIterator {
        is_set: Cell<bool>,
        /// `undefined` once the end has been met.
        collection: Field,
        cursor: Cell<Cursor>,
        yields: Cell<Yields>,
    }
}

pub fn install(realm: &Realm) {
    install_one::<false>(realm, "Map");
    install_one::<true>(realm, "Set");
    weak::install(realm);
}

/// The prototype of the collections, and that of their iterators.
const fn prototypes(is_set: bool) -> (Standard, Standard) {
    if is_set { (Standard::Set, Standard::SetIterator) } else { (Standard::Map, Standard::MapIterator) }
}

fn install_one<const SET: bool>(realm: &Realm, name: &'static str) {
    let prototype = realm.new_standard(prototypes(SET).0, &realm.prototypes.object);
    let constructor = realm.define_constructor(
        (name, 0, |realm, call| {
            construct(
                realm,
                call,
                prototypes(SET).0,
                SET,
                Collection { is_set: SET.into(), table: RefCell::default() },
            )
        }),
        prototype,
    );
    realm.define_species(&constructor);
    let methods = realm.define_methods(
        prototype,
        &[
            ("entries", 0, |realm, call| iterator::<SET>(realm, call, Yields::Entries)),
            ("values", 0, |realm, call| iterator::<SET>(realm, call, Yields::Values)),
            ("has", 1, |realm, call| {
                Ok(table::<SET>(realm, call.this)?.borrow().get(call.argument(0)).is_some().into())
            }),
            ("delete", 1, |realm, call| {
                Ok(table::<SET>(realm, call.this)?.borrow_mut().remove(call.argument(0)).into())
            }),
            ("clear", 0, |realm, call| {
                table::<SET>(realm, call.this)?.borrow_mut().clear();
                Ok(Value::UNDEFINED)
            }),
            ("forEach", 1, for_each::<SET>),
        ],
    );
    if SET {
        realm.define_method(prototype, ("add", 1, insert::<SET>));
        realm.define(prototype, "keys", methods[1].clone(), Attributes::HIDDEN);
        let missing = &[
            "union",
            "intersection",
            "difference",
            "symmetricDifference",
            "isSubsetOf",
            "isSupersetOf",
            "isDisjointFrom",
        ];
        realm.declare_missing(prototype, "Set.prototype.", missing);
    } else {
        realm.define_methods(
            prototype,
            &[
                ("get", 1, |realm, call| {
                    Ok(table::<SET>(realm, call.this)?.borrow().get(call.argument(0)).unwrap_or_default())
                }),
                ("set", 2, insert::<SET>),
                ("keys", 0, |realm, call| iterator::<SET>(realm, call, Yields::Keys)),
            ],
        );
        realm.declare_missing(&constructor, "Map.", &["groupBy"]);
        realm.define_usual_cases(
            prototype,
            &[("get", |_, this, arguments| {
                Some(table_of::<SET>(this)?.borrow().get(arguments.first()?).unwrap_or_default())
            })],
        );
    }
    realm.define_usual_cases(
        prototype,
        &[
            ("has", |_, this, arguments| {
                Some(table_of::<SET>(this)?.borrow().get(arguments.first()?).is_some().into())
            }),
            (if SET { "add" } else { "set" }, insert_with_room::<SET>),
        ],
    );
    realm.define_accessor(
        prototype,
        "size",
        |realm, call| Ok(table::<SET>(realm, call.this)?.borrow().len().into()),
        None,
    );
    realm.define(prototype, &realm.symbols.iterator, methods[usize::from(SET)].clone(), Attributes::HIDDEN);
    realm.define_tag(prototype, name);
    realm.define_iterator(prototypes(SET).1, &format!("{name} Iterator"), step::<SET>);
}

/// The constructor of any of the four collections.
fn construct(
    realm: &Realm,
    call: &Invocation,
    which: Standard,
    is_set: bool,
    slots: impl Trace,
) -> Result<Value, Throw> {
    let collection =
        realm.new_with_slots(&realm.prototype_for_new(call, realm.standard(which))?, slots).into();
    if call.argument(0).is_nullish() {
        return Ok(collection);
    }
    let adder = realm.get_name(&collection, &if is_set { "add" } else { "set" }.into())?;
    realm.function(&adder)?;
    realm.iterate(call.argument(0), |item| {
        if is_set {
            return realm.call(&adder, &collection, &[item]).map(drop);
        }
        let entry = realm.object(&item)?;
        realm.call(&adder, &collection, &[realm.get_index(entry, 0)?, realm.get_index(entry, 1)?]).map(drop)
    })?;
    Ok(collection)
}

#[inline]
fn table_of<const SET: bool>(value: &Value) -> Option<&RefCell<Table>> {
    let collection = value.slots::<Collection>().filter(|collection| collection.is_set.get() == SET);
    collection.map(|collection| &collection.table)
}

#[inline]
fn table<'a, const SET: bool>(realm: &Realm, value: &'a Value) -> Result<&'a RefCell<Table>, Throw> {
    table_of::<SET>(value).ok_or_else(|| realm.not_a(value, if SET { "Set" } else { "Map" }))
}

fn insert_with_room<const SET: bool>(_: &Realm, this: &Value, arguments: &[Value]) -> Option<Value> {
    let mut table = Some(table_of::<SET>(this)?.borrow_mut()).filter(|table| table.bytes_to_grow() == 0)?;
    table.insert(arguments.first()?, if SET { Value::UNDEFINED } else { arguments.get(1)?.clone() });
    Some(this.clone())
}

fn insert<const SET: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let value = if SET { Value::UNDEFINED } else { call.argument(1).clone() };
    let table = table::<SET>(realm, call.this)?;
    // The check may collect cycles, so no borrow can be held across it.
    let bytes = table.borrow().bytes_to_grow();
    if bytes > 0 {
        realm.check_room(bytes)?;
    }
    table.borrow_mut().insert(call.argument(0), value);
    Ok(call.this.clone())
}

/// A set's value is its key.
fn next_entry<const SET: bool>(table: &RefCell<Table>, cursor: &Cell<Cursor>) -> Option<(Value, Value)> {
    let (key, value, after) = table.borrow().next(cursor.get())?;
    cursor.set(after);
    Some(if SET { (key.clone(), key) } else { (key, value) })
}

fn for_each<const SET: bool>(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let (table, cursor) = (table::<SET>(realm, call.this)?, Cell::default());
    realm.function(call.argument(0))?;
    while let Some((key, value)) = next_entry::<SET>(table, &cursor) {
        realm.call(call.argument(0), call.argument(1), &[value, key, call.this.clone()])?;
    }
    Ok(Value::UNDEFINED)
}

fn iterator<const SET: bool>(realm: &Realm, call: &Invocation, yields: Yields) -> Result<Value, Throw> {
    table::<SET>(realm, call.this)?;
    let iterator = CollectionIterator {
        is_set: SET.into(),
        collection: Field::new(call.this.clone()),
        cursor: Cell::default(),
        yields: yields.into(),
    };
    Ok(realm.new_with_slots(realm.standard(prototypes(SET).1), iterator).into())
}

fn step<const SET: bool>(realm: &Realm, value: &Value) -> Result<Option<Value>, Throw> {
    let iterator = value.slots::<CollectionIterator>().filter(|iterator| iterator.is_set.get() == SET);
    let iterator =
        iterator.ok_or_else(|| realm.not_a(value, if SET { "Set Iterator" } else { "Map Iterator" }))?;
    let collection = iterator.collection.get();
    if collection.is_undefined() {
        return Ok(None);
    }
    let entry = next_entry::<SET>(table::<SET>(realm, &collection)?, &iterator.cursor);
    if entry.is_none() {
        iterator.collection.take();
    }
    Ok(entry.map(|(key, value)| iterator.yields.get().choose(realm, key, value)))
}
