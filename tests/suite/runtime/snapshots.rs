//! The oracle's record of the globals tells heaps apart, and says where.

use phidelity::Engine;
use phidelity::interpreter::InterpreterOnly;
use phidelity::testing::oracle::Snapshot;
use pretty_assertions::assert_eq;

use super::{OPTIONS, global, run_in};

fn difference(scripts: [&str; 2]) -> Option<[String; 2]> {
    let [left, right] = scripts.map(|script| {
        let realm = InterpreterOnly::realm(OPTIONS);
        assert_eq!(run_in(&realm, script), "");
        Snapshot::of(&realm)
    });
    left.difference(&right)
}

#[test]
fn each_kind_of_difference_is_found_and_spelled() {
    let closure = |value| format!("(function (v) {{ return function () {{ return v }} }})({value})");
    for (values, expected) in [
        (["0", "-0"], ["x = 0", "x = -0"]),
        (["null", "undefined"], ["x = null", "x = undefined"]),
        (["true", "false"], ["x = true", "x = false"]),
        (["'ab'", "'ac'"], ["x = \"ab\"", "x = \"ac\""]),
        (["[1, 2.5]", "[1, '2.5']"], ["x[1] = 2.5", "x[1] = \"2.5\""]),
        (["{ a: 1 }", "{ b: 1 }"], ["x.a = 1", "x.b = 1"]),
        (["{}", "[]"], ["x = [object Object] #0", "x = [object Array] #0"]),
        (["function f() {}", "function g() {}"], ["x = [function f] #0", "x = [function g] #0"]),
        (["Object(1)", "Object(2)"], ["x.valueOf() = 1", "x.valueOf() = 2"]),
        (["[x = {}, x]", "[{}, {}]"], ["x[1] = [object Object] #1", "x[1] = [object Object] #2"]),
        (["Object.create({ a: 1 })", "Object.create({ a: 2 })"], ["x.__proto__.a = 1", "x.__proto__.a = 2"]),
        ([&closure(1), &closure(2)], ["x.(captured variable 0) = 1", "x.(captured variable 0) = 2"]),
    ] {
        let [left, right] = values.map(|value| format!("var x = {value}"));
        assert_eq!(difference([&left, &right]), Some(expected.map(str::to_owned)));
        assert_eq!(difference([&left, &left]), None);
    }
}

#[test]
fn what_is_too_big_to_keep_is_still_compared() {
    let texts = ["var x = 'a'.repeat(99) + 'b'", "var x = 'a'.repeat(99) + 'c'"];
    assert!(difference(texts).unwrap()[0].starts_with("x = a string of length 100 and digest"));
    let lists = ["var x = Array(1e5).fill(0); x.push('a')", "var x = Array(1e5).fill(0); x.push('b')"];
    assert!(difference(lists).unwrap()[0].ends_with("past 100000 equal values"));
}

#[test]
fn all_nans_are_alike() {
    assert_eq!(difference(["var x = NaN", "var x = -(0 / 0)"]), None);

    // Only native code boxes the hardware's NaN, which has the other sign.
    let script = "function f(a) { return a / a } for (var i = 0; i < 1e4; i++) f(0.5); var x = f(1 / 0)";
    let (engine, realm) = (Engine::new(Default::default()).unwrap(), InterpreterOnly::realm(OPTIONS));
    engine.run_source("test.js", script).unwrap();
    assert_eq!(run_in(&realm, script), "");
    assert_ne!(global(engine.realm(), "x").bits(), global(&realm, "x").bits());
    assert_eq!(Snapshot::of(engine.realm()).difference(&Snapshot::of(&realm)), None);
}
