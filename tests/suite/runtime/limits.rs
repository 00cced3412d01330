//! Scripts that would run, recurse or grow for ever.

use phidelity::bytecode;
use phidelity::interpreter::InterpreterOnly;
use phidelity::runtime::{Cause, MAX_DEPTH};
use pretty_assertions::assert_eq;

use super::{OPTIONS, compile, run, run_in};

#[test]
fn excess_is_a_range_error_that_a_script_can_catch() {
    for body in [
        "(function f() { f(); })()",
        "new (function F() { new F(); })()",
        "({ get x() { return this.x; } }).x",
        "'' + { toString() { return '' + this; } }",
        "(function f() { f.apply(null, arguments); })()",
        "var e = new Error(); e.name = e; '' + e",
        "var list = [print.apply]; list[1] = list; print.apply.apply(print.apply, list)",
        "var a = []; for (var i = 0; i < 1e5; i++) a = [a]; '' + a",
        "print.apply(null, { length: 1e9 })",
        "for (var s = 'x';;) s += s",
        "[].length = 2 ** 32",
        "new ArrayBuffer(2 ** 40)",
        "new Float64Array(2 ** 30)",
    ] {
        assert_eq!(run(&format!("try {{ {body} }} catch (e) {{ print(e.name) }}")), "RangeError", "{body}");
    }
}

#[test]
fn the_limit_on_depth_counts_frames_whatever_lies_between_them() {
    for call in ["f()", "f.call()", "f.bind()()"] {
        let script = format!(
            "var depth = 1; function f() {{ depth++; {call} }} try {{ f() }} catch (e) {{ print(depth) }}"
        );
        assert_eq!(run(&script), MAX_DEPTH.to_string());
    }
}

#[test]
fn another_thread_can_stop_a_script_past_its_handlers() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let interrupter = realm.interrupter();
    let stopper = std::thread::spawn(move || interrupter.interrupt());
    assert_eq!(
        run_in(&realm, "for (;;) try { for (;;) {} } catch (e) {} finally { print(1) }"),
        "interrupted"
    );
    stopper.join().unwrap();
    realm.clear_interrupt();
    assert_eq!(run_in(&realm, "print(2)"), "2");
    let late = realm.interrupter();
    drop(realm);
    late.interrupt();
}

#[test]
fn a_loop_with_no_hint_can_be_stopped() {
    let realm = InterpreterOnly::realm(OPTIONS);
    realm.define_method(
        &realm.global_object,
        ("stop", 0, |realm, _| {
            realm.interrupter().interrupt();
            Ok(0.into())
        }),
    );
    let text = r#"phidelity bytecode 1 script "s" locals=3 { GetGlobal "stop" Push undefined Call 0 again: Jump again }"#;
    let throw = realm.run_script(bytecode::parse(text).unwrap()).unwrap_err();
    assert!(matches!(throw.cause(), Cause::Interrupted));
}

#[test]
fn an_exception_knows_where_it_was_raised() {
    let realm = InterpreterOnly::realm(OPTIONS);
    for (text, line) in
        [("function f() {\n null.x }\nf()", 2), ("\n\nthrow 1", 3), ("\nnew Int8Array(-1)", 2)]
    {
        let throw = realm.run_script(compile(text)).unwrap_err();
        assert_eq!(throw.location().unwrap().position.line, line, "{text}");
    }
}

#[test]
fn a_missing_built_in_can_be_probed_but_not_called() {
    assert_eq!(
        run("print(Math.sumPrecise); try { Math.sumPrecise(1 ? 2 : 3) } catch (e) {}"),
        "undefined\nrefused Math.sumPrecise"
    );
    assert_eq!(run("({}).sumPrecise()"), "uncaught TypeError: sumPrecise is not a function");
}
