//! Reference counts and cycles.

use phidelity::interpreter::InterpreterOnly;
use phidelity::runtime::{self, Value};
use pretty_assertions::assert_eq;

use super::{OPTIONS, compile, run, run_in};

const CYCLES: &[&str] = &[
    "var a = {}, b = { a }; a.b = b;",
    "var a = []; a[0] = a; a[1e9] = a;",
    "var a = {}; for (var i = 0; i < 200; i++) a['k' + i] = a;",
    "function f() { return f; } f.prototype.instance = new f();",
    "var a = { get x() { return a; } };",
    "var a = {}; a.bound = print.bind(a, a);",
    "(function (x) { x = arguments; })(1);",
    "var a = new Int8Array(4); a.buffer.view = a;",
    "class A {} class B extends A {} A.child = B;",
    "var a = { k: 1 }; for (a.k in a) break;",
    "var e = new Error('x'); e.cause = e;",
    "var g = (function* () { var self = yield; yield; return self; })(); g.next(); g.next(g);",
    "var g = (function* () { for (var x of new Set([g])) yield x; })(); g.next();",
    "var p = new Promise((resolve) => { p = resolve; }); p.then(() => p);",
    "var p = (async function () { await (p = new Promise(() => {})); return p; })();",
    "var g = (async function* () { await new Promise((resolve) => (g.go = resolve)); })(); g.next(g); g.next(g);",
    "var never = new Promise(() => {}); never.all = Promise.all([never]);",
    "var m = new Map(); m.set(m, m); m.set(1, m.keys()); var s = new Set(); s.add(s);",
    "var w = new WeakMap(), k = { w }; w.set(k, k); w.set(w, w); var s = new WeakSet(); s.add(s);",
    "var h = {}; h.proxy = new Proxy(h, h); h.revocable = Proxy.revocable(h, h);",
    "class A { #self = this; #m() {} } new A();",
    "var r = /a/g; r.matches = 'a'.matchAll(r); r.lastIndex = r;",
    "var v = new DataView(new ArrayBuffer(8)); v.buffer.views = [v, new BigInt64Array(v.buffer)];",
    "var q = Array(100).fill(0); q.shift(); q.unshift(q, q);",
];

#[test]
fn every_sort_of_cycle_is_collected_while_the_realm_lives() {
    for cycle in CYCLES {
        let realm = InterpreterOnly::realm(OPTIONS);
        let before = realm.live_objects();
        assert_eq!(run_in(&realm, &format!("(function () {{ {cycle} }})()")), "");
        assert_eq!(realm.live_objects(), before, "{cycle}");
    }
}

#[test]
fn nothing_outlives_its_realm() {
    assert_eq!(run(&format!("{{ {} }}", CYCLES.join(" }\n{ "))), "");
    assert_eq!(
        run("let self = () => self; globalThis.g = globalThis; self(); throw self"),
        "uncaught () => self"
    );
}

#[test]
fn what_is_reachable_is_counted_and_kept() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let before = realm.live_objects();
    run_in(&realm, "var a = { b: { n: 7 } }; a.b.a = a;");
    assert_eq!(realm.live_objects(), before + 2);
    assert_eq!(run_in(&realm, "print(a.b.a.b.n)"), "7");
}

#[test]
fn a_weak_entry_lives_only_while_both_its_table_and_its_key_do() {
    let realm = InterpreterOnly::realm(OPTIONS);
    run_in(&realm, "var table = new WeakMap(), key = {};");
    let before = realm.live_objects();
    // Each value is the next key, and refers back to its own.
    run_in(&realm, "for (let i = 0, last = key; i < 1000; i++) table.set(last, last = { last });");
    assert_eq!(realm.live_objects(), before + 1000);
    assert_eq!(run_in(&realm, "print(table.get(table.get(key)).last.last === key); key = {};"), "true");
    assert_eq!(realm.live_objects(), before);
    run_in(&realm, "table.set(key, { table }); table = new WeakMap();");
    assert_eq!(realm.live_objects(), before);
}

fn run_with_heap_bytes(script: &str) -> String {
    let realm = InterpreterOnly::realm(OPTIONS);
    let heap_bytes: runtime::NativeFunction = |_, _| Ok(Value::from(runtime::heap_bytes()));
    realm.define_method(&realm.global_object, ("heapBytes", 0, heap_bytes));
    run_in(&realm, script)
}

#[test]
fn a_loop_that_makes_cycles_runs_in_flat_memory() {
    let script = "var peak = 0;
        for (var i = 0; i < 500000; i++) { var a = {}, b = { a }; a.b = b; peak = Math.max(peak, heapBytes()); }
        print(peak < 10e6)";
    assert_eq!(run_with_heap_bytes(script), "true");
}

#[test]
fn long_arrays_among_young_garbage_are_seldom_walked() {
    let script = "var arrays = [], collections = 0, before = 0;
        for (var i = 0; i < 20000; i++) { var a = [0]; a[0] = a; if (i % 200 == 0) arrays.push([0]); }
        for (var array of arrays) { for (var i = 0; i < LENGTH; i++) array.push(i); }
        for (var i = 0; i < 500000; i++) {
            var a = [0]; a[0] = a;
            var now = heapBytes();
            if (now < before) collections++;
            before = now;
        }
        print(collections)";
    let collections = |length| run_with_heap_bytes(&script.replace("LENGTH", length)).parse::<u32>().unwrap();
    let (short, long) = (collections("1"), collections("20000"));
    assert!(long * 4 < short, "{long} collections beside long arrays, and {short} beside short ones");
}

#[test]
fn what_is_old_keeps_what_is_young_through_the_collections() {
    let script = "var old = Array.from({ length: 50000 }, () => ({ ring: null })), table = new WeakMap();
        for (var i = 0; i < 400000; i++) {
            var ring = { i }; ring.self = ring;
            if (i % 8 == 0) table.set(old[i / 8].ring = ring, { ring });
        }
        print(old.every((it, i) => it.ring.self.i === i * 8 && table.get(it.ring).ring === it.ring))";
    assert_eq!(run(script), "true");
}

#[test]
fn shapes_that_no_object_has_are_freed() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let make = "for (var i = 0; i < 20000; i++) Object.create({}).x = i;";
    run_in(&realm, make);
    realm.live_objects();
    assert!(runtime::live_things() < 5000, "{}", runtime::live_things());
}

#[test]
fn a_local_function_that_calls_itself_is_freed_by_its_count() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let things: runtime::NativeFunction = |_, _| Ok(Value::from(runtime::live_things()));
    realm.define_method(&realm.global_object, ("things", 0, things));
    let script = "function f() { const down = (n) => n && down(n - 1); return down(2); }
        function leak() { var before = things(); for (var i = 0; i < 100; i++) f(); return things() - before; }
        leak(); print(leak())";
    assert_eq!(run_in(&realm, script), "0");
}

#[test]
fn keys_that_are_bit_flags_take_little_room() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let script = "var tables = [{}, []];
        for (var table of tables) for (var bit = 0; bit < 31; bit++) table[1 << bit] = bit;
        print(tables.map((table) => table[1 << 25]))";
    assert_eq!(run_in(&realm, script), "25,25");
    assert!(runtime::heap_bytes() < 4 << 20, "{}", runtime::heap_bytes());
}

#[test]
fn long_chains_are_freed_without_recursion() {
    for link in
        ["{ next: list }", "[list]", "list + 'long enough to make a rope'", "((old) => () => old)(list)"]
    {
        let script =
            compile(&format!("var list = ''; for (var i = 0; i < 1e6; i++) list = {link}; list = 0"));
        // The test's own small stack is the point.
        InterpreterOnly::realm(OPTIONS).run_script(script).unwrap();
        assert_eq!(runtime::live_things(), 0);
    }
}

#[test]
fn a_long_ring_is_collected_without_recursion() {
    let script = "var end = {}, list = end; for (var i = 0; i < 3e5; i++) list = { list }; end.list = list";
    InterpreterOnly::realm(OPTIONS).run_script(compile(script)).unwrap();
    assert_eq!((runtime::live_things(), runtime::heap_bytes()), (0, 0));
}

#[test]
fn a_deferred_release_waits_for_a_poll() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let before = runtime::live_things();
    (0..1000).for_each(|_| realm.defer_releases([realm.new_object().into()].into_iter()));
    assert_eq!((runtime::live_things(), realm.needs_attention()), (before + 1000, true));
    realm.poll().unwrap();
    assert_eq!((runtime::live_things(), realm.needs_attention()), (before, false));
}

#[test]
fn a_closure_may_capture_more_than_a_block_holds() {
    let names: Vec<String> = (0..300).map(|index| format!("v{index}")).collect();
    let (declared, summed) = (names.join(" = 1, "), names.join(" + "));
    assert_eq!(
        run(&format!("print((function () {{ var {declared} = 1; return () => {summed}; }})()())")),
        "300"
    );
}

#[test]
fn installing_a_part_of_the_library_adds_no_live_object() {
    let realm = InterpreterOnly::realm(OPTIONS);
    let before = realm.live_objects();
    run_in(&realm, "Object.getOwnPropertyNames(globalThis)");
    assert_eq!(realm.live_objects(), before);
}
