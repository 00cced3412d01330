//! `print` and `console`.

use super::symbol;
use crate::runtime::{Invocation, Realm, Throw, Value};

pub fn install_print(realm: &Realm) {
    realm.define_method(&realm.global_object, ("print", 1, print));
}

pub fn install(realm: &Realm) {
    let console = realm.define_namespace("console");
    realm.define_methods(
        &console,
        &[
            ("log", 0, print),
            ("info", 0, print),
            ("debug", 0, print),
            ("error", 0, print_error),
            ("warn", 0, print_error),
            ("assert", 0, assert),
        ],
    );
    realm.declare_missing(&console, "console.", &["dir", "table", "time", "timeEnd", "trace"]);
}

fn line(realm: &Realm, values: &[Value]) -> Result<String, Throw> {
    let mut line = String::new();
    for (index, value) in values.iter().enumerate() {
        if index > 0 {
            line.push(' ');
        }
        line += &value
            .as_symbol()
            .map_or_else(|| realm.to_string(value), |it| symbol::describe(realm, it))?
            .to_string();
        realm.check_string_length(line.len())?;
    }
    line.push('\n');
    Ok(line)
}

fn print(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.host.print(&line(realm, call.arguments)?).map(|()| Value::UNDEFINED)
}

fn print_error(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    realm.host.print_error(&line(realm, call.arguments)?).map(|()| Value::UNDEFINED)
}

fn assert(realm: &Realm, call: &Invocation) -> Result<Value, Throw> {
    if !call.argument(0).is_truthy() {
        let separator = if call.rest(1).is_empty() { "" } else { ": " };
        realm.host.print_error(&format!("Assertion failed{separator}{}", line(realm, call.rest(1))?))?;
    }
    Ok(Value::UNDEFINED)
}
