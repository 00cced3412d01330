//! `JSON`. It works on UTF-16, since a string may hold a lone surrogate.

mod parse;
mod stringify;

use crate::runtime::Realm;

pub fn install(realm: &Realm) {
    let json = realm.define_namespace("JSON");
    realm.define_methods(&json, &[("parse", 2, parse::parse), ("stringify", 3, stringify::stringify)]);
    realm.define_tag(&json, "JSON");
}
