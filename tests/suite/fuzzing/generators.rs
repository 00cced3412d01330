//! What the generators promise of every program.

use phidelity::engine::{Engine, EngineOptions, Tier};
use phidelity::testing::{Coverage, Dialect, Generator, Program, Recipe, Summary, bytes_from_seed, load};

use super::eager;

const GENERATORS: [Generator; 2] = [Generator::Js, Generator::Cfg];

fn portable(generator: Generator) -> Recipe {
    Recipe { dialect: Dialect::Portable, ..Recipe::quick(generator) }
}

#[test]
fn a_seed_gives_the_same_program_anywhere() {
    // SplitMix64's first output from 0, as it is published.
    assert_eq!(bytes_from_seed(0, 8), 0xe220_a839_7b1d_cdaf_u64.to_le_bytes());
    for (generator, sample) in [(Generator::Js, "seed-1.js"), (Generator::Cfg, "seed-1.bc")] {
        let (path, program) = (format!("tests/generated/{sample}"), portable(generator).program(1));
        if std::env::var_os("PHIDELITY_UPDATE").is_some() {
            std::fs::write(&path, program.text()).unwrap();
        }
        pretty_assertions::assert_eq!(program.text(), std::fs::read_to_string(path).unwrap());
    }
}

#[test]
fn a_lesser_length_gives_shorter_programs_that_still_reach_native_code() {
    for generator in [Generator::Js, Generator::Cfg] {
        let (full, short) = (Recipe::quick(generator), Recipe { length: 1, ..Recipe::quick(generator) });
        let bytes = |recipe: Recipe| (0..100).map(|seed| recipe.program(seed).text().len()).sum::<usize>();
        assert!(bytes(short) * 10 < bytes(full) * 9, "{generator:?}");
        let summaries: Vec<_> =
            (0..50).map(|seed| Summary::of(&short.program(seed), &eager(false), false)).collect();
        assert!(summaries.iter().all(|summary| summary.failure.is_none() && summary.unfinished.is_none()));
        assert!(summaries.iter().filter(|summary| summary.reached_native).count() >= 45, "{generator:?}");
    }
}

#[test]
fn programs_run_to_their_end_and_print_a_little() {
    for (generator, seed) in
        GENERATORS.into_iter().flat_map(|generator| (0..400).map(move |seed| (generator, seed)))
    {
        let program = Recipe { size: 1 + seed as usize % 2, ..Recipe::quick(generator) }.program(seed);
        let script = load(program.source()).unwrap_or_else(|error| panic!("{}\n{error}", program.text()));
        let options = EngineOptions { tier: Tier::Interpreter, capture_output: true, ..Default::default() };
        let engine = Engine::new(options).unwrap();
        engine.run(&script).unwrap_or_else(|failure| panic!("{}\n{failure}", program.text()));
        assert!((1..20_000).contains(&engine.take_output().len()), "{}", program.text());
    }
}

#[test]
fn even_the_shortest_inputs_reach_native_code() {
    for generator in GENERATORS {
        for bytes in [&[][..], &[0], &[255], &[1, 2, 3], &[255; 64]] {
            let summary =
                Summary::of(&Recipe::quick(generator).program_from_bytes(bytes), &eager(false), false);
            assert!(
                summary.reached_native && summary.failure.is_none(),
                "{generator:?} {bytes:?}: {summary:?}"
            );
        }
    }
}

#[test]
fn control_flow_graphs_have_loops_with_phis_and_some_are_irreducible() {
    let mut coverage = Coverage::default();
    for seed in 0..60 {
        coverage.add(Summary::of(&Recipe::quick(Generator::Cfg).program(seed), &eager(false), true).coverage);
    }
    assert!(coverage.shapes["loop with a phi"] > 30, "{coverage:?}");
    assert!(Coverage::SHAPES.iter().all(|shape| coverage.shapes.contains_key(*shape)), "{coverage:?}");
}

#[test]
fn only_programs_for_this_engine_use_what_the_standard_leaves_open() {
    let open = "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log log1p log2 log10 cbrt hypot pow";
    let calls = open.split(' ').map(|name| format!("Math.{name}("));
    let phrases: Vec<String> = calls.chain([" **".to_owned(), "Float64Array(buffer".to_owned()]).collect();
    let all =
        |recipe: Recipe| (0..300).map(|seed| Recipe { size: 20, ..recipe }.program(seed)).collect::<Vec<_>>();
    let (here, anywhere) = (all(Recipe::quick(Generator::Js)), all(portable(Generator::Js)));
    let uses =
        |programs: &[Program], phrase: &str| programs.iter().any(|program| program.text().contains(phrase));
    for phrase in phrases {
        assert!(uses(&here, &phrase) && !uses(&anywhere, &phrase), "{phrase}");
    }
}
