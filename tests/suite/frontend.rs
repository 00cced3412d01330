//! What the front end refuses, its limits, and the shape of the code that it emits.

use std::rc::Rc;

use phidelity::bytecode::text::format_op;
use phidelity::bytecode::{Flow, Function, Op, Operation, Source};
use phidelity::frontend::{FrontendError, FrontendErrorKind, compile};
use pretty_assertions::assert_eq;

fn script(text: &str) -> Result<Rc<Function>, FrontendError> {
    compile(Rc::new(Source { name: "test.js".into(), text: text.into() }))
}

/// The instructions of the first function in a script, on one line.
fn listing(text: &str) -> String {
    let function = &script(text).unwrap().children[0];
    function.code.iter().map(|&op| format_op(op, function)).collect::<Vec<_>>().join("; ")
}

#[test]
fn unsupported_syntax_is_refused_by_name() {
    for (text, expected) in [
        ("x = /[a--b]/v", "1:5: patterns with the flag `v` are not supported"),
        ("class A {\n  accessor x }", "2:3: `accessor` fields are not supported"),
        ("{ using x = y }", "1:3: `using` declarations are not supported"),
        ("import x from 'y'", "1:1: modules are not supported: bundle them into one script"),
    ] {
        let error = script(text).unwrap_err();
        assert!(error.to_string().starts_with(expected), "{error}");
        assert_eq!(error.kind, FrontendErrorKind::Unsupported);
    }
}

#[test]
fn syntax_errors_point_at_the_mistake() {
    for (text, line, column) in [
        ("var = 1", 1, 5),
        ("let a;\r\nlet a;", 2, 5),
        ("\u{feff}'é𝒳' + ;", 1, 8),
        ("'use strict';\u{2028}var x = 010", 2, 9),
        ("while (a) { break missing; }", 1, 19),
        ("\nreturn", 2, 1),
        ("function f() {} let f;", 1, 21),
        ("{ function f() {} { var f; } }", 1, 25),
        ("[(a = 0)] = 1", 1, 3),
        ("if (0) /(/", 1, 8),
        ("'use strict'; [a = [arguments] = b] = c", 1, 21),
    ] {
        let FrontendError { kind, position, .. } = script(text).unwrap_err();
        assert_eq!(
            (kind, position.line, position.column),
            (FrontendErrorKind::Syntax, line, column),
            "{text}"
        );
    }
}

/// Each is what comes before, what repeats on the left, the middle, and what repeats on the right.
const NESTS: [[&str; 4]; 34] = [
    ["", "(", "1", ")"],
    ["", "[", "", "]"],
    ["", "{", "", "}"],
    ["x = ", "{a:", "1", "}"],
    ["", "`${", "1", "}`"],
    ["", "function f() {", "", "}"],
    ["", "!", "a", ""],
    ["", "new ", "a", ""],
    ["", "a + ", "a", ""],
    ["", "a = ", "a", ""],
    ["", "a ? b : ", "c", ""],
    ["", "a => ", "a", ""],
    ["", "", "a", ".b"],
    ["", "", "a", "()"],
    ["", "if (a) b, c; else ", "d", ""],
    ["", "if (a) do b; while (c); else ", "d", ""],
    ["", "for (;;) ", ";", ""],
    ["x = ", "class extends ", "a", "{}"],
    ["if (a) /'/; a++ / 2; /[/`]/; ", "(", "1", ")"],
    ["/* ' */ // `\n", "[", "", "]"],
    ["x = function () {} / ", "(", "1", ")"],
    ["x = class {} / ", "[", "1", "]"],
    ["async / ", "(", "1", ")"],
    ["yield / ", "(", "1", ")"],
    ["await / ", "(", "1", ")"],
    ["yield++ / ", "(", "1", ")"],
    ["{} /'/; ", "(", "1", ")"],
    ["var x\n/'/; ", "(", "1", ")"],
    ["for (x of /'/); ", "(", "1", ")"],
    ["a <<!--b; ", "(", "1", ")"],
    ["\\u0061 / ", "(", "1", ")"],
    ["x = \\u{61} / ", "(", "1", ")"],
    ["async () => { ", "for await (a of b) ", ";}", ""],
    ["function* g() { yield /'/; ", "yield ", "1 }", ""],
];

#[test]
fn nesting_is_allowed_well_past_real_programs_and_then_refused() {
    for [before, left, middle, right] in NESTS {
        let nest = |depth| script(&format!("{before}{}{middle}{}", left.repeat(depth), right.repeat(depth)));
        assert_eq!(nest(500).err(), None, "{left}{right}");
        assert_eq!(nest(100_000).unwrap_err().kind, FrontendErrorKind::Limit, "{left}{right}");
    }
    // The parser reports these and carries on.
    for text in ["\\u0069f (a) ", "if (a) \\u0064o b; while (c); else "] {
        assert_eq!(script(&text.repeat(100_000)).unwrap_err().kind, FrontendErrorKind::Limit, "{text}");
    }
    // After a mistake, either the parser stops or the scan goes on.
    for mistake in ["'\n", "/\n", "(]", "}", "(;", "\\ ", "\\'", "x = /[/\n"] {
        assert!(script(&format!("{mistake}{}", "(".repeat(400_000))).is_err(), "{mistake}");
    }
    let labels: String = (0..100_000).map(|n| format!("label{n}: ")).collect();
    assert_eq!(script(&(labels + ";")).unwrap_err().kind, FrontendErrorKind::Limit);
}

#[test]
fn long_flat_programs_are_not_taken_for_deep_ones() {
    for statement in [
        "a = -1\n",
        "a++\n",
        "if (a) {} ",
        "do {} while (0)\n",
        "f('((('); ",
        "a = /[(]/; ",
        "{} /\\(/; ",
        "(a++ / 2) / b;",
    ] {
        assert_eq!(script(&statement.repeat(45_000)).err(), None, "{statement}");
    }
    let array = script(&format!("[{}]", "-1,".repeat(200_000))).unwrap();
    assert!(Flow::of(&array).max_depth() < 1000);
}

#[test]
fn too_many_locals_are_a_limit() {
    let names: Vec<_> = (0..70_000).map(|n| format!("v{n}")).collect();
    let error = script(&format!("\nfunction f() {{ var {}; }}", names.join(","))).unwrap_err();
    assert_eq!(
        error.to_string(),
        "2:1: this function is too large: 70003 locals are over the limit of 65536"
    );
}

#[test]
fn a_loop_has_no_needless_instructions() {
    assert_eq!(
        listing("function f(n) { for (let i = 0; i < n && !n.done; i++) n -= -2; }"),
        "Push 0; SetLocal 4; LoopHint; GetLocal 4; GetLocal 3; Less; JumpIfFalse L18; \
         GetLocal 3; GetProperty \"done\"; JumpIfTrue L18; GetLocal 3; Push -2; Subtract; SetLocal 3; \
         GetLocal 4; Increment; SetLocal 4; Jump L2; Push undefined; Return"
    );
}

#[test]
fn the_dead_zone_is_checked_only_where_it_can_be_reached() {
    fn checks(function: &Function) -> usize {
        let own = function.code.iter().filter(|op| matches!(op, Op::Do(Operation::CheckInitialized(_))));
        own.count() + function.children.iter().map(|child| checks(child)).sum::<usize>()
    }
    for (text, expected) in [
        ("{ let a = 1; a; () => a; }", 0),
        ("{ const f = () => f(); }", 0),
        ("(class A extends B { constructor() { super(); this.x = A; } })", 0),
        ("{ a; let a = a; }", 2),
        ("{ let a; function hoisted() { a; } }", 1),
        ("switch (x) { case 0: let a; a; case 1: a; }", 1),
    ] {
        assert_eq!(checks(&script(text).unwrap()), expected, "{text}");
    }
}
