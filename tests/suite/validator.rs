//! Each file in `tests/validator/` is a right graph, with edits that make it wrong.
//!
//! A line `// wrong: OLD => NEW => WORDS` replaces `OLD` in the graph, and the result must be refuted
//! with `WORDS` in the counterexample. Several edits are joined by ` && `. If `WORDS` is `unknown`, the
//! result is not proved, but the search finds no difference.

use std::path::Path;

use phidelity::ir::text::{parse, print};
use phidelity::validator::{Budget, Validator, Verdict};
use pretty_assertions::assert_eq;

fn read(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/validator").join(name)).unwrap()
}

fn validate(text: &str, budget: Budget) -> Verdict {
    Validator::new(budget).validate(&parse(text).unwrap_or_else(|error| panic!("{error}\n{text}")).graph)
}

fn check(name: &str) {
    let text = read(name);
    let verdict = validate(&text, Budget::default());
    assert!(matches!(verdict, Verdict::Proved { .. }), "{name}: {verdict:?}");
    let printed = print(&parse(&text).unwrap().graph);
    assert_eq!(print(&parse(&printed).unwrap().graph), printed);

    let (preamble, graph) = text.split_at(text.find("\nf0 = ").unwrap());
    let wrongs: Vec<&str> = preamble.lines().filter_map(|line| line.strip_prefix("// wrong: ")).collect();
    assert!(!wrongs.is_empty(), "{name} has no wrong twin");
    for wrong in wrongs {
        let (edits, words) = wrong.rsplit_once(" => ").unwrap();
        let edited = edits.split(" && ").fold(graph.to_owned(), |graph, edit| {
            let (old, new) = edit.split_once(" => ").unwrap();
            assert!(graph.contains(old), "{name} has no `{old}`");
            graph.replace(old, &new.replace("\\n", "\n"))
        });
        let said = match validate(&format!("{preamble}{edited}"), Budget::default()) {
            Verdict::Refuted(counterexample) if !counterexample.structural => counterexample.to_string(),
            Verdict::Refuted(counterexample) => format!("structural: {counterexample}"),
            Verdict::Unknown { .. } if words == "unknown" => continue,
            other => panic!("{name}, with {edits}: {other:?}"),
        };
        assert!(said.contains(words), "{name}, with {edits}: {said}");
        assert_eq!(
            said.starts_with("structural"),
            words.starts_with("structural"),
            "{name}, with {edits}: {said}"
        );
    }
}

macro_rules! cases {
    ($($test:ident: $file:literal,)*) => {$(
        #[test]
        fn $test() {
            check($file);
        }
    )*};
}

cases! {
    a_loop_is_proved_for_every_trip: "million-trips.ir",
    a_fact_about_the_heap_does_not_cross_a_store_or_a_call: "heap-facts.ir",
    a_getter_and_super_are_found_by_guarded_shapes: "getter-and-super.ir",
    a_claim_that_a_load_holds_is_proved_on_every_edge: "load-claim.ir",
    only_dominating_facts_reach_a_loop_with_two_ways_in: "side-door.ir",
    a_slot_that_a_handler_or_a_caller_reads_is_live: "liveness.ir",
    typed_arrays_may_overlap: "overlapping-views.ir",
    a_resume_point_is_proved_without_its_own_guard: "own-guard.ir",
    every_trip_must_make_progress: "progress.ir",
    a_recover_expression_follows_its_phi: "recovered-each-trip.ir",
    an_opaque_result_has_the_kinds_that_its_operands_allow: "sum-of-either-kind.ir",
    each_of_two_entries_is_proved_from_its_own_state: "two-entries.ir",
    a_read_is_linked_to_what_it_sees: "threaded.ir",
    a_long_frame_is_checked_wherever_it_may_have_changed: "hints.ir",
    a_flushed_variable_holds_the_reference_s_value: "flushed.ir",
    a_rounded_phi_is_proved_on_every_edge: "rounded.ir",
    only_the_types_make_an_operation_inert: "inert.ir",
    each_result_of_a_division_has_its_checks: "two-results.ir",
    counts_balance_on_every_path: "counts.ir",
    a_phi_borrows_only_where_nothing_is_freed: "borrowed-phi.ir",
    an_edge_may_stand_for_a_later_arrival: "loop-peeled.ir",
    a_folded_loop_is_run_to_its_end: "loop-fully-unrolled.ir",
    two_counters_are_proved_to_keep_step: "induction-variable.ir",
    a_proposed_invariant_that_fails_is_not_used: "counter-wraps.ir",
    a_phi_is_proved_to_be_a_load_round_a_loop: "load-carried-by-phi.ir",
    a_phi_is_proved_to_be_a_load_after_a_diamond: "load-pre.ir",
    a_sunk_store_is_made_before_anything_can_look: "store-sunk-out-of-loop.ir",
    only_garbage_need_not_be_made: "dead-allocation.ir",
    a_virtual_object_has_its_fields: "scalar-replacement.ir",
    descriptors_are_shared_as_the_things_are: "shared-descriptor.ir",
    descriptors_may_form_a_cycle: "descriptor-in-a-cycle.ir",
    what_has_escaped_is_not_virtual: "escaped-thing.ir",
    a_new_thing_differs_from_older_ones: "fresh-is-distinct.ir",
    a_typed_load_gives_what_fits_of_the_last_store: "typed-forwarding.ir",
    the_last_typed_store_counts: "dead-store-typed.ir",
    only_one_array_s_elements_are_apart: "store-between-views.ir",
    branches_may_become_arithmetic: "select-six.ir",
    the_heaps_of_two_arms_are_joined: "store-as-a-select.ir",
    a_division_by_shifts_rounds_toward_zero: "div4-shift.ir",
    only_a_truncated_quotient_is_an_integer_division: "int-division.ir",
    only_an_exact_reciprocal_replaces_a_division: "half.ir",
    string_constants_are_joined_in_order: "string-constants-joined.ir",
}

#[test]
fn an_exhausted_budget_is_unknown() {
    let text = read("needs-the-solver.ir");
    let verdict = validate(&text, Budget { rlimit: 1, timeout_ms: None });
    assert!(matches!(&verdict, Verdict::Unknown { reason } if reason.contains("budget")), "{verdict:?}");
    check("needs-the-solver.ir");
}

#[test]
fn a_cancelled_proof_is_unknown() {
    let mut validator = Validator::new(Budget::default());
    validator.cancel_on(std::sync::Arc::new(true.into()));
    let verdict = validator.validate(&parse(&read("needs-the-solver.ir")).unwrap().graph);
    assert!(matches!(&verdict, Verdict::Unknown { reason } if reason.contains("cancelled")), "{verdict:?}");
}

#[test]
fn a_counterexample_at_the_entry_gives_a_call() {
    let wrong = read("own-guard.ir").replace("add_i32(overflow)", "add_i32(unchecked)");
    let Verdict::Refuted(counterexample) = validate(&wrong, Budget::default()) else { panic!("not refuted") };
    assert_eq!(counterexample.call.as_deref(), Some("next(2147483647)"));
    assert!(counterexample.inductive);
}

#[test]
fn queries_can_be_kept_as_scripts() {
    let mut validator = Validator::new(Budget::default());
    validator.record_queries();
    validator.validate(&parse(&read("needs-the-solver.ir")).unwrap().graph);
    let queries = validator.take_queries();
    assert!(
        queries.iter().any(|script| script.contains("unsatisfiable") && script.ends_with("(check-sat)\n"))
    );
}

proptest::proptest! {
    #![proptest_config(proptest::prelude::ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_file_is_an_error_or_a_verdict(cut in 0_usize..2000, length in 0_usize..12, filler in "[a-z0-9 ,@:()\\[\\]]{0,3}") {
        let text = read("liveness.ir");
        let start = text.find("\nf0 = ").unwrap();
        let from = start + cut % (text.len() - start);
        let damaged = format!("{}{filler}{}", &text[..from], &text[(from + length).min(text.len())..]);
        if let Ok(parsed) = parse(&damaged) {
            Validator::new(Budget::default()).validate(&parsed.graph);
        }
        proptest::prop_assert!(from >= text.trim_end().len() || parse(&text[..from]).is_err());
    }
}

#[test]
fn no_mutant_that_behaves_differently_is_proved() {
    let mut tally = phidelity::testing::mutation::Tally::default();
    (0..16).for_each(|seed| tally.add_program(&phidelity::testing::mutation::generated_program(seed), seed));
    assert_eq!(tally.unsound, Vec::<String>::new());
    assert_eq!(tally.miscompiled, Vec::<String>::new());
    assert!(
        tally.total.reached > 50 && tally.total.refuted > 200 && tally.satisfiable_blocks > 20,
        "{tally:?}"
    );
}

/// A verdict is reused for a graph with the same image.
#[test]
fn two_graphs_have_one_image_only_if_they_have_one_text() {
    let mut texts = std::collections::HashMap::new();
    for name in
        ["counts", "flushed", "hints", "scalar-replacement", "threaded", "two-entries", "getter-and-super"]
    {
        let original = parse(&read(&format!("{name}.ir"))).unwrap().graph;
        for mutant in (0..500).filter_map(|seed| phidelity::testing::mutation::mutate(&original, seed)) {
            if phidelity::ir::verify(&mutant.graph).is_ok() {
                let text = mutant.graph.to_string();
                assert_eq!(*texts.entry(mutant.graph.image()).or_insert(text.clone()), text);
            }
        }
    }
    assert!(texts.len() > 500, "{}", texts.len());
}

#[test]
fn what_is_beyond_the_validator_is_unknown() {
    for (name, words) in [
        ("dead-then-named.ir", "differs"),
        ("before-the-merge.ir", "before the last merge"),
        ("endless-recursion.ir", "too many calls"),
    ] {
        let verdict = validate(&read(&format!("unknown/{name}")), Budget::default());
        assert!(
            matches!(&verdict, Verdict::Unknown { reason } if reason.contains(words)),
            "{name}: {verdict:?}"
        );
    }
}

#[test]
fn a_constant_must_be_of_its_declared_type() {
    let mut graph = parse(&read("own-guard.ir")).unwrap().graph;
    let one = graph.constant(phidelity::ir::Constant::number(1));
    graph[one].ty = phidelity::ir::Type::int32(2);
    assert!(
        matches!(Validator::new(Budget::default()).validate(&graph), Verdict::Refuted(found) if found.structural)
    );
}
