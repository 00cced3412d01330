//! Verdicts claim no more than is so: "refuted" only for a difference that was seen, and "proved" only
//! on assumptions that hold. The graphs in `right/` and `wrong/` are model-labelled.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use phidelity::ir::text::parse;
use phidelity::ir::{Constant, Form, Graph, Lookup, text};
use phidelity::testing::mutation::refuted_pass;
use phidelity::{
    Budget, Cancelled, Context, Counterexample, Engine, EngineOptions, ExtraPass, Pass, Validator, Verdict,
};
use pretty_assertions::assert_eq;

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/validator").join(name)
}

fn texts_in(name: &str) -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(folder(name)).unwrap().map(|entry| entry.unwrap().path());
    let texts: Vec<_> = paths
        .filter(|path| path.is_file())
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!texts.is_empty());
    texts
}

/// The budget is small, since some right graphs would use up any.
fn validate(text: &str) -> Verdict {
    let graph = parse(text).unwrap_or_else(|error| panic!("{error}\n{text}")).graph;
    Validator::new(Budget { rlimit: 200_000, timeout_ms: None }).validate(&graph)
}

fn refute(text: &str) -> Counterexample {
    match validate(text) {
        Verdict::Refuted(counterexample) => *counterexample,
        other => panic!("{other:?}\n{text}"),
    }
}

fn rows(rows: &[(String, String)]) -> Vec<(&str, &str)> {
    rows.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
}

/// A function of two parameters, which are `v0` and `v1`. `r0` is its start.
fn file(bytecode: &str, header: &str, graph: &str) -> String {
    format!(
        "phidelity ir 1\nf0 = function \"f\" parameters=2 locals=5 {{\n{}\n}}\n{header}\ngraph ssa {{\nb0:\n\
         v0 = argument(3) @0\nv1 = argument(4)\nr0 = resume @0 [_, _, _, v0, v1]\n{}\n}}\n",
        bytecode.replace("; ", "\n"),
        graph.replace("; ", "\n"),
    )
}

#[test]
fn no_right_graph_is_refuted_from_its_entry() {
    for (path, text) in texts_in("right") {
        if let Verdict::Refuted(counterexample) = validate(&text) {
            assert!(!counterexample.inductive, "{}: {counterexample}", path.display());
        }
    }
}

#[test]
fn no_pass_goes_wrong_on_a_right_graph_that_it_would_not_have_made() {
    for (path, text) in texts_in("").into_iter().chain(texts_in("right")) {
        let graph = parse(&text).unwrap().graph;
        let mut validator = Validator::new(Budget { rlimit: 200_000, timeout_ms: None });
        if graph.form == Form::Ssa && matches!(validator.validate(&graph), Verdict::Proved { .. }) {
            assert_eq!(refuted_pass(&mut validator, "ssa", &graph), None, "{}", path.display());
        }
    }
}

#[test]
fn each_wrong_graph_is_refuted_by_what_its_runs_do() {
    for (path, text) in texts_in("wrong") {
        assert!(!refute(&text).outcome.is_empty(), "{}", path.display());
    }
}

#[test]
fn a_right_graph_that_relies_on_what_an_operation_does_is_unknown() {
    for (bytecode, graph) in [
        // The result of `| 1` is odd, whatever `valueOf` gives.
        ("GetLocal 3; Push 1; BitOr; Not; Return", "v2 = generic(BitOr) v0, 1 @2; return false @4"),
        // What has been called is a function.
        (
            "GetLocal 3; Push undefined; Call 0; Pop; GetLocal 3; Typeof; Return",
            "v2 = generic(Call 0) v0, undefined @2; return \"function\" @6",
        ),
        // What has had a property read is not null.
        (
            "GetLocal 3; GetProperty \"x\"; Pop; GetLocal 3; IsNullish; Return",
            "v2 = generic(GetProperty \"x\") v0 @1; return false @5",
        ),
        // No argument is a hole.
        (
            "GetLocal 3; Typeof; Push \"undefined\"; StrictEqual; Return",
            "v2 = has_type(undefined) v0; return v2 @4",
        ),
        // The order of two allocations does not show.
        (
            "GetLocal 3; NewArray 1; GetLocal 4; NewArray 1; NewArray 2; Return",
            "v2 = new_array v1 @3; v3 = new_array v0 @1; v4 = new_array v3, v2 @4; return v4 @5",
        ),
        // A call cannot change a cell that it cannot reach.
        (
            "Push 1; NewCell; GetLocal 3; Push undefined; Call 0; Pop; GetCell; Return",
            "v2 = new_cell 1 @1; v3 = generic(Call 0) v0, undefined @4; return 1 @7",
        ),
        // A bailout has the wrapped sum, which the interpreter truncates anyway.
        (
            "GetLocal 3; GetLocal 4; Add; Push 0; BitOr; Return",
            "v2 = guard_type(int32) v0 else r0; v3 = guard_type(int32) v1 else r0; \
             v4 = add_i32(unchecked) v2, v3 @2; r1 = resume @3 [_, _, _, _, _, v4]; bailout else r1",
        ),
    ] {
        let verdict = validate(&file(bytecode, "", graph));
        assert!(matches!(verdict, Verdict::Unknown { .. }), "{bytecode}: {verdict:?}");
    }
}

#[test]
fn a_refutation_says_what_each_graph_did() {
    for (bytecode, graph, ours, theirs) in [
        ("Push \"a\"; Push \"b\"; Add; Return", "return \"ba\" @3", "returns \"ba\"", "returns \"ab\""),
        (
            "Push null; GetProperty \"x\"; Return",
            "return undefined @2",
            "returns undefined",
            "throws a TypeError",
        ),
        (
            "Push 1; NewArray 1; Return",
            "v2 = new_array 2 @1; return v2 @2",
            "returns <new object 0>, and <new object 0>[0] is 2",
            "returns <new object 0>, and <new object 0>[0] is 1",
        ),
        (
            "NewArray 0; NewArray 0; StrictEqual; Return",
            "v2 = new_array @0; v3 = strict_equal v2, v2 @2; return v3 @3",
            "returns true",
            "returns false",
        ),
    ] {
        let counterexample = refute(&file(bytecode, "", graph));
        assert_eq!(rows(&counterexample.outcome), [("this graph", ours), ("the reference", theirs)]);
    }
}

#[test]
fn a_refutation_at_a_bailout_says_so_and_shows_the_heap() {
    let text = std::fs::read_to_string(folder("wrong/store-dropped-before-a-guard.ir")).unwrap();
    let counterexample = refute(&text);
    assert!(counterexample.bailout.as_ref().is_some_and(|bailout| bailout.contains("add_i32(overflow)")));
    assert!(counterexample.heap.iter().any(|(place, value)| place.ends_with(".x") && value != "0"));
    assert_eq!(counterexample.call, None);
}

#[test]
fn a_long_constant_is_cut_short_in_a_counterexample() {
    let long = "a".repeat(70_000);
    let graph = format!("v2 = strict_equal v0, \"{long}\"; return \"{long}\" @1");
    let said = refute(&file("Push 1; Return", "", &graph)).to_string();
    assert!(said.contains("aaa…aaa") && said.len() < 10_000, "{said}");
}

#[test]
fn a_header_that_no_realm_could_have_is_an_error() {
    let complaint = |text: &str| parse(text).err().unwrap_or_else(|| panic!("{text}")).to_string();
    for (path, text) in texts_in("impossible") {
        assert!(complaint(&text).contains("no realm has"), "{}", path.display());
    }
    let empty = "o0 = object ordinary; s0 = shape ordinary inherits o0 empty {}";
    let grown = format!("{empty}; s1 = shape ordinary inherits o0 from s0 adding \"x\", 0");
    for (header, words) in [
        ("o0 = object array is object_prototype", "is of class `ordinary`"),
        ("o0 = object ordinary is object_prototype; o1 = object ordinary is object_prototype", "already"),
        ("o0 = object ordinary runs f0", "only an object of class `function`"),
        ("child 0 of f0 is f0", "f0 has no child 0"),
        ("s0 = shape array {\"length\": absent}", "says anything of \"length\""),
        ("s0 = shape int8_array {\"1.5\": absent}", "says anything of \"1.5\""),
        ("s0 = shape global {\"x\": 0}", "says anything of \"x\""),
        ("s0 = shape ordinary {\"x\": 0, \"x\": 1}", "contradicts"),
        ("s0 = shape ordinary room 4000 {}", "room for more than 33"),
        (
            &format!("{empty}; s1 = shape ordinary inherits o0 room 1 from s0 adding \"x\", 0 {{}}"),
            "more than 0",
        ),
        ("s0 = shape ordinary {\"x\": 4000000000}", "slots"),
        ("s0 = shape ordinary empty {\"x\": 0}", "not in use"),
        ("s0 = shape ordinary from s0 adding \"x\", 0 {}", "circle"),
        ("s0 = shape ordinary {\"x\": 0}; s1 = shape ordinary from s0 adding \"x\", 1 {}", "contradicts"),
        ("s0 = shape ordinary {\"x\": 0}; s1 = shape ordinary from s0 adding \"y\", 0 {}", "not in use"),
        (&format!("{empty}; s1 = shape ordinary inherits o0 empty {{}}"), "the same shape as s0"),
        (&format!("{empty}; s1 = shape ordinary inherits o0 from s0 adding \"x\", 3 {{}}"), "goes in slot 0"),
        (&format!("{grown} {{\"x\": absent}}"), "contradicts"),
        (
            &format!("{grown} {{}}; s2 = shape ordinary inherits o0 from s0 adding \"x\", 0 {{}}"),
            "the same shape",
        ),
        (
            &format!("{grown} {{}}; s2 = shape ordinary inherits o0 from s1 adding \"x\", 1 {{}}"),
            "contradicts",
        ),
    ] {
        let said = complaint(&file("Push 1; Return", &header.replace("; ", "\n"), "return 1 @1"));
        assert!(said.contains(words), "{header}: {said}");
    }
    let header = format!(
        "{grown} {{\"y\": absent}}; s2 = shape ordinary inherits o0 from s1 adding \"y\", 1 {{\"x\": 0}}"
    );
    let verdict = validate(&file("Push 1; Return", &header.replace("; ", "\n"), "return 1 @1"));
    assert!(matches!(verdict, Verdict::Proved { .. }), "{verdict:?}");
}

/// A `switch` long enough for checkpoints. Each branch says that it is at the site that `site` gives.
fn long_switch(site: impl Fn(usize) -> usize, wrong_case: Option<usize>) -> String {
    let (mut bytecode, mut graph) = (String::new(), "v2 = guard_type(int32) v0 else r0; ".to_owned());
    for case in 0..20 {
        bytecode += &format!(
            "GetLocal 3; Push {case}; StrictEqual; JumpIfFalse L{case}; Push {case}; Return; L{case}:; "
        );
        let (test, yes, no) = (10 + case, 2 * case + 1, 2 * case + 2);
        let result = if wrong_case == Some(case) { 99 } else { case };
        graph += &format!(
            "v{test} = compare_i32(equal) v2, {case} @{}; branch v{test} -> b{yes}, b{no}; b{yes}:; return {result}; b{no}:; ",
            site(case)
        );
    }
    file(&(bytecode + "Push -1; Return"), "", &(graph + "return -1"))
}

#[test]
fn the_site_of_a_branch_is_only_a_hint() {
    let sites: [fn(usize) -> usize; 3] = [|case| 6 * case + 3, |_| 0, |case| 6 * (19 - case) + 3];
    for site in sites {
        let verdict = validate(&long_switch(site, None));
        assert!(matches!(verdict, Verdict::Proved { .. }), "{verdict:?}");
        assert_eq!(refute(&long_switch(site, Some(17))).call.as_deref(), Some("f(17, 0)"));
    }
}

/// Links `String.prototype` without asking the runtime for it, and notes what its shape says of `trim`.
struct LinksStringPrototype(Arc<Mutex<Vec<Option<Lookup>>>>);

impl Pass for LinksStringPrototype {
    fn name(&self) -> &str {
        "links-string-prototype"
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        let realm = context.request.unwrap().realm;
        graph.linkage.link_object(realm, &realm.prototypes.string);
        let shape = graph.linkage.link_shape(realm, &realm.prototypes.string.shape());
        self.0.lock().unwrap().push(graph.linkage.link_lookup(shape, &text("trim")));
        Ok(true)
    }
}

#[test]
fn a_prototype_is_linked_with_all_that_is_installed_on_demand() {
    let lookups = Arc::default();
    let mut options = EngineOptions { eager: true, ..Default::default() };
    options.optimizer.extra_passes.push(ExtraPass::new("dce", LinksStringPrototype(Arc::clone(&lookups))));
    Engine::new(options)
        .unwrap()
        .run_source("f.js", "function f(x) { return x; } f(1); f(2); f(3);")
        .unwrap();
    assert!(matches!(lookups.lock().unwrap()[..], [Some(Lookup::Data { .. }), ..]), "{lookups:?}");
}

#[test]
fn no_string_gets_past_the_limit() {
    let engine = Engine::new(EngineOptions { capture_output: true, ..Default::default() }).unwrap();
    let script = r#"
        Object.defineProperty(Math.abs, "name", { value: "a".repeat(2 ** 27) });
        try { print(Math.abs.toString().length); } catch (error) { print(error.name); }"#;
    engine.run_source("long.js", script).unwrap();
    assert_eq!(engine.take_output(), "RangeError\n");

    let of_length = |length: usize| Constant::String(vec![0; length].into());
    assert!(of_length(1 << 27).is_canonical() && !of_length((1 << 27) + 1).is_canonical());
}
