//! What the interpreter records, and the facts about shapes and bindings that compiled code relies on.

use std::rc::Rc;

use phidelity::bytecode::{Op, Operation};
use phidelity::interpreter::InterpreterOnly;
use phidelity::runtime::{
    Access, Attributes, Callee, Class, Event, Intrinsic, Kinds, Lookup, Realm, Site, Target,
};
use pretty_assertions::assert_eq;

use super::{OPTIONS, code_of, global, pc_of, run_in};

fn after(script: &str) -> Rc<Realm> {
    let realm = InterpreterOnly::realm(OPTIONS);
    assert_eq!(run_in(&realm, script), "");
    realm
}

/// Reads the site of the last operation in `function f(a, b) { BODY }`, after these calls.
fn last_site<T>(body: &str, calls: &str, read: impl FnOnce(&Site) -> T) -> T {
    let realm = after(&format!("function f(a, b) {{ {body} }} {calls}"));
    let code = code_of(&realm, "f");
    read(&code.sites()[code.function.code.iter().rposition(|op| matches!(op, Op::Do(_))).unwrap()])
}

#[test]
fn kinds_go_by_value() {
    let kinds =
        |calls| last_site("return a * b", calls, |site| [site.operand(0), site.operand(1), site.result()]);
    assert_eq!(kinds("f(0.5, 4)"), [Kinds::DOUBLE, Kinds::INT32, Kinds::INT32]);
    assert_eq!(kinds("f(2, 3); f(0, -1)"), [Kinds::INT32, Kinds::INT32, Kinds::NUMBER]);
    assert_eq!(kinds("f('2', null)"), [Kinds::STRING, Kinds::NULL, Kinds::INT32]);
}

#[test]
fn branches_entries_and_arithmetic_are_counted() {
    let realm = after("function f(a) { if (a) return a * 2 + '' } f(1); f(true)");
    let code = code_of(&realm, "f");
    let branch = code.site(pc_of(&code, |op| matches!(op, Op::JumpIfFalse(_))));
    assert_eq!((branch.saw(Event::Taken), branch.saw(Event::NotTaken)), (false, true));
    assert!(!code.sites().last().unwrap().executed());
    assert_eq!((code.calls.get(), code.entry_kinds(3)), (2, Kinds::INT32 | Kinds::TRUE));
    assert_eq!(realm.generic_arithmetic.get(), 2, "joining strings is not arithmetic");
    assert!(code.site(pc_of(&code, |op| *op == Op::Do(Operation::Add))).executed());
}

#[test]
fn a_property_site_keeps_four_shapes() {
    let read = |site: &Site| {
        (site.cache().into_iter().map(|entry| entry.access).collect(), site.saw(Event::Megamorphic))
    };
    let four = "f({ x: 1 }); f({ y: 1, x: 1 }); f({ __proto__: { x: 1 } }); f({});";
    let accesses =
        vec![Access::Own { slot: 0 }, Access::Own { slot: 1 }, Access::Inherited { slot: 0 }, Access::Absent];
    assert_eq!(
        last_site("return a.x", &four.replace("f({});", "f({}); f({ x: 2 })"), read),
        (accesses.clone(), false)
    );
    assert_eq!(last_site("return a.x", &format!("{four} f({{ z: 1 }})"), read), (accesses, true));
}

#[test]
fn an_element_site_tells_holes_appends_and_misses_apart() {
    let read = |site: &Site| [Event::Hole, Event::Append, Event::OutOfBounds].map(|event| site.saw(event));
    assert_eq!(last_site("a[b] = 1", "f([1], 0)", read), [false, false, false]);
    assert_eq!(last_site("a[b] = 1", "f([, 1], 0)", read), [true, false, false]);
    assert_eq!(last_site("a[b] = 1", "f([1], 1)", read), [false, true, false]);
    assert_eq!(last_site("return a[b]", "f([1], -1)", read), [false, false, true]);
    assert_eq!(
        last_site("return a[b]", "f(new Int8Array(1), 0)", Site::receiver_class),
        Some(Class::Int8Array)
    );
    assert_eq!(last_site("return a[b]", "f([], 0); f({}, 0)", Site::receiver_class), None);
}

#[test]
fn a_call_site_widens_from_a_function_to_its_code_to_many() {
    let callee = |calls| last_site("return a()", &format!("var make = () => () => 1; {calls}"), Site::callee);
    assert!(matches!(callee("var g = make(); f(g); f(g)"), Callee::One { function: Some(_), .. }));
    assert!(matches!(
        callee("f(make()); f(make())"),
        Callee::One { target: Target::Code(_), function: None }
    ));
    assert!(matches!(callee("f(Math.abs)"), Callee::One { target: Target::Intrinsic(Intrinsic::Abs), .. }));
    assert_eq!(callee("f(make); f(make())"), Callee::Many);
}

#[test]
fn a_shape_says_when_it_cannot_answer() {
    let realm = after(
        "var array = [], closure = () => 1, table = {}, wide = {}, one = { a: 1, b: 2 }, two = { a: 3, c: 0 };
         delete two.c; two.b = 4;
         for (var i = 0; i < 200; i++) { table['k' + i] = i; if (i < 128) wide['k' + i] = i; }",
    );
    let shape = |name| global(&realm, name).as_object().unwrap().shape();
    for (object, key) in [("array", "length"), ("array", "0"), ("closure", "name"), ("table", "k0")] {
        assert_eq!(shape(object).lookup(&key.into()), Lookup::Exotic, "{object}.{key}");
    }
    assert_eq!(shape("closure").lookup(&"call".into()), Lookup::Absent);
    assert_eq!(
        shape("wide").lookup(&"k127".into()),
        Lookup::Found { slot: 127, attributes: Attributes::PLAIN }
    );
    assert_eq!(shape("one"), shape("two"));
}

#[test]
fn arrays_stay_dense_in_any_order_of_filling() {
    let realm = after(
        "var down = [], far = [], huge = []; huge[4e9] = 1;
         for (var i = 5000; i--;) down[i] = i;
         for (var i = 200000; i--;) far[i] = i;",
    );
    let dense = |name| {
        global(&realm, name).as_object().map(|array| (array.dense_length(), array.is_plain_to_append()))
    };
    assert_eq!(
        ["down", "far", "huge"].map(dense),
        [Some((5000, true)), Some((200_000, true)), Some((0, false))]
    );
    assert!(realm.has_no_indexed_prototypes());
}

#[test]
fn a_binding_is_magic_unless_it_is_plain_data() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let state = |name: &str| (global(&realm, name).kind(), realm.global(&name.into()).is_writable());
    run_in(&realm, "var v = 1; const c = 1; gone = 1; delete gone; throw 0; let late");
    assert_eq!([state("v"), state("c")], [(Kinds::INT32, true), (Kinds::INT32, false)]);
    assert_eq!([state("gone").0, state("late").0], [Kinds::HOLE, Kinds::UNINITIALIZED]);
}
