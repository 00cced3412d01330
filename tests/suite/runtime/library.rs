//! No script can tell that most of the standard library is installed on demand.

use pretty_assertions::assert_eq;

use super::run;

const NAMES: &str = "print(Object.getOwnPropertyNames(globalThis).join(' '))";

#[test]
fn each_global_is_there_for_the_first_script_that_names_it() {
    let names = run(NAMES);
    assert!(names.split(' ').count() > 40, "{names}");
    for name in names.split(' ') {
        assert_eq!(run(&format!("print('{name}' in globalThis); {NAMES}")), format!("true\n{names}"));
        assert_eq!(run(&format!("{name}; {NAMES}")), names);
    }
}

#[test]
fn a_part_keeps_what_a_script_did_to_its_globals_first() {
    assert_eq!(
        run("delete globalThis.TypeError; try { null.x } catch (e) { print(e.name, typeof TypeError) }"),
        "TypeError undefined"
    );
    assert_eq!(
        run("let Date = 1; print(Date, typeof performance.now, typeof globalThis.Date)"),
        "1 function function"
    );
    assert_eq!(run("var Math; print(typeof Math.abs)"), "function");
    assert_eq!(run("Object.preventExtensions(globalThis); print(typeof Int8Array)"), "function");
    assert_eq!(run("Object.freeze(globalThis); Number = 1; print(typeof Number)"), "function");
}

#[test]
fn a_prototype_is_whole_however_it_is_first_reached() {
    for (value, constructor) in [("'a'", "String"), ("1", "Number"), ("true", "Boolean")] {
        for reached in
            [format!("({value})"), format!("Object({value})"), format!("Object.getPrototypeOf({value})")]
        {
            assert_eq!(run(&format!("print({reached}.constructor.name)")), constructor);
        }
    }
    assert_eq!(run("function f() { f() } try { f() } catch (e) { print(e.constructor.name) }"), "RangeError");
}

#[test]
fn methods_that_were_defined_together_are_deleted_one_at_a_time() {
    for owner in ["Math", "Object", "Array.prototype"] {
        let script = format!(
            "var owner = {owner}, namesOf = Object.getOwnPropertyNames, all = namesOf(owner), lost = 0;
             for (var i = all.length - 1; typeof owner[all[i]] == 'function' && i > 3; i--) {{
               delete owner[all[i]];
               var left = namesOf(owner);
               if (left.length != i || left[i - 1] != all[i - 1]) print('wrong after', all[i]);
               lost++;
             }}
             print(lost > 10)"
        );
        assert_eq!(run(&script), "true", "{owner}");
    }
}
