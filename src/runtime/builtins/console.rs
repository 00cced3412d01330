//! `print` and `console.log`.

use crate::runtime::{Invocation, Realm, Throw, Value};

pub fn install_print(realm: &Realm) {
    realm.define_method(&realm.global_object, ("print", 1, print));
}

pub fn install(realm: &Realm) {
    let console = realm.define_namespace("console");
    realm.define_method(&console, ("log", 0, print));
    realm.declare_missing(
        &console,
        "console.",
        &["assert", "debug", "dir", "error", "info", "table", "time", "timeEnd", "trace", "warn"],
    );
}

fn print(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    let mut line = String::new();
    for (index, argument) in call.arguments.iter().enumerate() {
        if index > 0 {
            line.push(' ');
        }
        line += &realm.to_string(argument)?.to_string();
        realm.check_string_length(line.len())?;
    }
    line.push('\n');
    realm.host.print(&line).map(|()| Value::UNDEFINED)
}
