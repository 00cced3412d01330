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

programs!(
    arrays asynchronous bigints classes collections control dates expressions iteration json numbers objects
    patterns reflection scopes strings
);

#[test]
fn a_refusal_names_its_feature_and_cannot_be_caught() {
    for (statement, expected) in [
        ("eval('1')", "2:1: refused a direct eval"),
        ("Function('eval(1)')()", "3:1: refused a direct eval"),
        ("with ({}) {}", "2:1: refused the `with` statement"),
        ("Intl.Collator", "2:1: refused Intl"),
        ("new WeakRef({})", "2:5: refused WeakRef"),
        ("Object.groupBy([])", "2:8: refused Object.groupBy"),
        ("1..toLocaleString('de')", "2:4: refused a locale or its options"),
    ] {
        let script =
            format!("try {{\n{statement}\n}} catch (e) {{ print(e); }} finally {{ print('finally'); }}");
        assert_eq!(run(&[&script]), expected);
    }
}

#[test]
fn a_script_can_probe_for_a_missing_built_in_and_supply_it() {
    let script = "
        print(typeof WeakRef, this.Intl, 'isWellFormed' in String.prototype);
        if (typeof WeakRef === 'undefined') WeakRef = function (target) { this.deref = () => target; };
        if (!Object.groupBy) Object.groupBy = Object.keys;
        print(new WeakRef(0).deref(), Object.groupBy([7, 8]));";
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
        "JSON.parse('['.repeat(1e6))",
        "let a = []; for (let i = 0; i < 1e5; i++) a = [a]; JSON.stringify(a)",
        "2n ** 2n ** 40n",
        "1n << 2n ** 70n",
        "BigInt('9'.repeat(1e7))",
        "BigInt.asUintN(2 ** 40, -1n)",
        "let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x",
        "let o = {}; Object.setPrototypeOf(o, new Proxy(o, {})); o.x",
        "let p = new Proxy({}, { getPrototypeOf: () => p }); p instanceof Array",
        "[...(function* again() { yield* again(); })()]",
        "/(?:a?){99999999999}/.test('')",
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
    // Closing the iterator catches the error, and throws it again.
    assert_eq!(
        run(&["for (let x of [1])\n  x.a.b;"]),
        "2:7: TypeError: cannot read property 'b' of undefined"
    );
}

#[test]
fn an_error_has_a_stack() {
    let script = "function f() {\n  return new Error('up');\n}\nprint(f().stack);\ntry { null.x } catch (e) { print(e.stack); }";
    assert_eq!(
        run(&[script]),
        "Error: up\n    at f (test.js:2:10)\nTypeError: cannot read property 'x' of null\n    at test.js:5:12\n"
    );
}

#[test]
fn the_console_has_the_methods_for_problems() {
    let script =
        "console.error(1); console.warn(Symbol('s')); console.assert(true, 2); console.assert(0, 3, 4);";
    assert_eq!(run(&[script]), "1\nSymbol(s)\nAssertion failed: 3 4\n");
}

#[test]
fn a_pattern_of_any_depth_matches_or_is_an_error() {
    let script = "for (const depth of [1e4, 1e6]) for (const opening of ['(', '(?=', '(?:'])
        try { print(RegExp(opening.repeat(depth) + 'a' + ')'.repeat(depth)).test('a')); } catch (e) { print(e.name); }";
    assert_eq!(run(&[script]), "true\n".repeat(3) + &"SyntaxError\n".repeat(3));
}

#[test]
fn scripts_share_their_globals() {
    assert_eq!(run(&["let a = 1; var b = 2; function f() { return a + b; }", "a++; print(f());"]), "4\n");
    assert!(run(&["let a;", "var a;"]).contains("SyntaxError"));
}
