//! The runtime and the interpreter. Each test has a thread, and so a heap, to itself.

mod frames;
mod library;
mod limits;
mod memory;
mod operations;
mod profiles;
mod semantics;
mod snapshots;
mod values;

use std::rc::Rc;

use phidelity::bytecode::{Function, Op, Pc, Source};
use phidelity::frontend;
use phidelity::interpreter::InterpreterOnly;
use phidelity::runtime::{self, Cause, Code, HostOptions, Realm, Value};

const OPTIONS: HostOptions = HostOptions { deterministic: true, capture_output: true };

fn compile(text: &str) -> Rc<Function> {
    frontend::compile(Rc::new(Source { name: "test.js".into(), text: text.into() })).unwrap()
}

/// What the script prints, and then how it stopped if that was early.
fn run_in(realm: &Realm, text: &str) -> String {
    let ending = runtime::with_big_stack(|| match realm.run_script(compile(text)) {
        Ok(_) => String::new(),
        Err(throw) => match throw.cause() {
            Cause::Exception(value) => format!("uncaught {}", realm.describe_exception(value)),
            Cause::Refused(feature) => format!("refused {feature}"),
            Cause::Interrupted => "interrupted".to_owned(),
        },
    });
    assert_eq!(realm.depth.get(), 0);
    (realm.host.take_output() + &ending).trim_end().to_owned()
}

/// Runs the script in a realm of its own, and checks that nothing outlives that.
fn run(text: &str) -> String {
    let output = run_in(&InterpreterOnly::realm(OPTIONS), text);
    assert_eq!(runtime::live_things(), 0, "leaked by {text}");
    output
}

fn global(realm: &Realm, name: &str) -> Value {
    realm.global(&name.into()).value()
}

fn code_of(realm: &Realm, name: &str) -> Rc<Code> {
    global(realm, name).as_object().unwrap().code().unwrap()
}

fn pc_of(code: &Code, wanted: impl Fn(&Op) -> bool) -> Pc {
    code.function.code.iter().position(wanted).unwrap() as Pc
}
