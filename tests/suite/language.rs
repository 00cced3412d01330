//! Whole programs on the interpreter: the language, the built-ins, their refusals and their limits.
//!
//! Each `.out` in `tests/language` is what outside engines print for `prelude.js` and then its program.

use std::fs;
use std::rc::Rc;

use phidelity::bytecode::Source;
use phidelity::frontend::compile;
use phidelity::interpreter::InterpreterOnly;
use phidelity::runtime::{Cause, HostOptions, with_big_stack};
use pretty_assertions::assert_eq;

/// What the scripts print, and then how they stopped, if they did not finish.
fn run(scripts: &[&str]) -> String {
    with_big_stack(|| {
        let realm = InterpreterOnly::realm(HostOptions { deterministic: true, capture_output: true });
        let outcome = scripts.iter().try_for_each(|&text| {
            let script = compile(Rc::new(Source { name: "test.js".into(), text: text.into() })).unwrap();
            realm.run_script(script).map(drop)
        });
        let Err(throw) = outcome else { return realm.host.take_output() };
        let position = throw.location().unwrap().position;
        let ending = match throw.cause() {
            Cause::Exception(value) => realm.describe_exception(value),
            Cause::Refused(feature) => format!("refused {feature}"),
            Cause::Interrupted => "interrupted".into(),
        };
        format!("{}{}:{}: {ending}", realm.host.take_output(), position.line, position.column)
    })
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let read = |file| fs::read_to_string(format!("{}/tests/language/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
            let printed = run(&[&read("prelude.js"), &read(concat!(stringify!($name), ".js"))]);
            assert_eq!(printed, read(concat!(stringify!($name), ".out")));
        }
    )*};
}

programs!(arrays classes control expressions numbers objects scopes strings);

#[test]
fn a_refusal_names_its_feature_and_cannot_be_caught() {
    for (statement, expected) in [
        ("x = /a/", "2:5: refused a regular expression"),
        ("eval('1')", "2:1: refused eval"),
        ("(0, eval)('1')", "2:1: refused eval"),
        ("with ({}) {}", "2:1: refused the `with` statement"),
        ("Function('')", "2:1: refused the Function constructor"),
        ("JSON.stringify(1)", "2:1: refused JSON"),
        ("new Map()", "2:5: refused Map"),
        ("'a'.match('a')", "2:5: refused String.prototype.match"),
        ("[].keys()", "2:4: refused Array.prototype.keys"),
        ("new Date().getDay()", "2:12: refused Date.prototype.getDay"),
        ("new Date('2000')", "2:1: refused parsing a Date"),
    ] {
        let script =
            format!("try {{\n{statement}\n}} catch (e) {{ print(e); }} finally {{ print('finally'); }}");
        assert_eq!(run(&[&script]), expected);
    }
}

#[test]
fn a_script_can_probe_for_a_missing_built_in_and_supply_it() {
    let script = "
        print(typeof Map, this.JSON, 'match' in String.prototype);
        if (typeof Map === 'undefined') Map = function () { this.size = 0; };
        if (!Array.prototype.keys) Array.prototype.keys = function () { return Object.keys(this); };
        print(new Map().size, [7, 8].keys());";
    assert_eq!(run(&[script]), "undefined undefined false\n0 0,1\n");
}

#[test]
fn going_over_a_limit_is_a_range_error() {
    for statement in [
        "'a'.repeat(2 ** 30)",
        "'a'.padEnd(2 ** 40)",
        "for (let s = 'a'; ; ) s = s.concat(s)",
        "Array(2 ** 32 - 1).join()",
        "Array(2 ** 32 - 1).push(1)",
        "Array(2 ** 32 - 1).concat([1])",
        "Array(2 ** 32 - 1).shift()",
        "Array.from({ length: 2 ** 32 })",
        "let a = []; a.push(a); a.flat(Infinity)",
        "(function again() { [1].forEach(again); })()",
        "let o = { toString() { return [[o]].join(); } }; String(o)",
    ] {
        assert_eq!(
            run(&[&format!("try {{ {statement} }} catch (e) {{ print(e.name); }}")]),
            "RangeError\n",
            "{statement}"
        );
    }
}

#[test]
fn methods_skip_the_holes_of_a_vast_array() {
    let script = "
        let a = [1];
        a[4e9] = 2;
        print(a.indexOf(2), a.lastIndexOf(1), a.includes(undefined), a.includes(3), a.join(''));
        print(a.filter(x => x), a.reduceRight((x, y) => x - y), Object.keys(a.slice(1)), a.sort()[1]);";
    assert_eq!(run(&[script]), "4000000000 0 true false 12\n1,2 1 3999999999 2\n");
}

#[test]
fn an_exception_has_the_position_of_its_cause() {
    assert_eq!(
        run(&["\u{feff}#!/usr/bin/env phidelity\r\nvar é = {};\r\né.a.b;"]),
        "3:5: TypeError: cannot read property 'b' of undefined"
    );
    assert_eq!(run(&["function f() {\n  throw new Error('up');\n}\nf();"]), "2:3: Error: up");
}

#[test]
fn scripts_share_their_globals() {
    assert_eq!(run(&["let a = 1; var b = 2; function f() { return a + b; }", "a++; print(f());"]), "4\n");
    assert!(run(&["let a;", "var a;"]).contains("SyntaxError"));
}
