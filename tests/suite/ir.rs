//! The type lattice, the `.ir` text form, and the IR's specification.

use std::sync::mpsc;

use phidelity::ir::Type;
use phidelity::ir::text::{parse, print};
use phidelity::runtime::Kinds;
use phidelity::testing::{CheckOptions, Generator, Recipe, check_with, load};
use phidelity::validator::{Budget, Validator, Verdict};
use pretty_assertions::assert_eq;
use proptest::prelude::*;

fn types() -> impl Strategy<Value = Type> {
    (any::<u16>(), proptest::option::of(0..3)).prop_map(|(bits, only)| {
        let kinds = Kinds::from_bits(bits);
        only.map_or(Type::of(kinds), |only| Type::of(kinds - Kinds::INT32).union(Type::int32(only)))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn types_form_a_lattice(a in types(), b in types(), c in types()) {
        prop_assert_eq!(a.union(b), b.union(a));
        prop_assert_eq!(a.intersect(b), b.intersect(a));
        prop_assert_eq!(a.union(b).union(c), a.union(b.union(c)));
        prop_assert_eq!(a.intersect(b).intersect(c), a.intersect(b.intersect(c)));
        prop_assert_eq!(a.union(a.intersect(b)), a);
        prop_assert_eq!(a.intersect(a.union(b)), a);
        prop_assert_eq!(a.is_subtype_of(b), a.union(b) == b);
        prop_assert!(Type::NONE.is_subtype_of(a) && a.is_subtype_of(Type::ANY));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_stage_of_a_random_program_reads_back(is_js: bool, bytes in proptest::collection::vec(any::<u8>(), 0..600)) {
        let program = Recipe::quick(if is_js { Generator::Js } else { Generator::Cfg }).program_from_bytes(&bytes);
        let mut options = CheckOptions::default();
        (options.eager, options.validate) = (true, None);
        let (sender, texts) = mpsc::channel();
        check_with(&[load(program.source()).unwrap()], &options, move |stage| sender.send(print(stage.graph)).unwrap());
        let texts: Vec<String> = texts.iter().collect();
        prop_assert!(!texts.is_empty());
        for text in texts {
            prop_assert_eq!(print(&parse(&text).unwrap().graph), text);
        }
    }
}

#[test]
fn the_sample_of_each_version_reads_back_and_is_proved() {
    for sample in [include_str!("../formats/version-1.ir"), include_str!("../formats/version-2.ir")] {
        let graph = parse(sample).unwrap().graph;
        assert_eq!(print(&graph), sample.replace("phidelity ir 1\n", "phidelity ir 2\n"));
        let verdict = Validator::new(Budget::default()).validate(&graph);
        assert!(matches!(verdict, Verdict::Proved { .. }), "{verdict:?}");
    }
}

#[test]
fn the_specifications_example_is_proved() {
    let example =
        include_str!("../../spec/ir.md").split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let verdict = Validator::new(Budget::default()).validate(&parse(example).unwrap().graph);
    assert!(matches!(verdict, Verdict::Proved { .. }), "{verdict:?}");
}
