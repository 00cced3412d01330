//! The stage `x64`: its planted faults, its files, and its mutants.

use std::fs;

use phidelity::ir::text::parse_with_code;
use phidelity::optimizer::Fault;
use phidelity::testing::mutation::{Tally, generated_program};
use phidelity::validator::{Budget, CodeValidator};
use pretty_assertions::assert_eq;

use super::{Sandbox, passes, repository};

const SUM: &str = "
    function sum(list, n) { for (var total = 0, i = 0; i < n; i++) total += list[i].x; return [total]; }
    for (var round = 0; round < 100; round++) sum([{ x: 1 }, { x: 2 }], 2);";
const SAMPLE: &str = include_str!("../../validator/machine-code/sum.ir");

fn faults() -> impl Iterator<Item = (&'static str, String)> {
    let of_back_end = Fault::ALL.iter().filter(|fault| fault.pass() == "x64");
    of_back_end.map(|fault| (fault.name(), repository(&format!("tests/faults/{}.js", fault.name()))))
}

fn dumped() -> (Sandbox, String) {
    let sandbox = Sandbox::with("sum.js", SUM);
    let text = sandbox.run(&["dump", "sum.js", "--function", "sum", "--after", "x64"]).exits(0).stdout;
    sandbox.write("sum.ir", &text);
    (sandbox, text)
}

#[test]
fn each_fault_of_the_back_end_is_refuted_and_its_code_does_not_run() {
    assert!(faults().count() >= 20);
    for (fault, witness) in faults() {
        let sandbox = Sandbox::new();
        let right = sandbox.run(&["run", "--tier", "interpreter", &witness]).exits(0).stdout;
        let clean = sandbox.run(&["check", "--json", "--require-native", &witness]).exits(0).json();
        assert!(passes(&clean).any(|pass| pass["name"] == "x64" && pass["verdict"] == "proved"), "{fault}");
        let faulty = sandbox.run(&["check", "--json", "--fault", fault, &witness]).exits(1).json();
        assert_eq!((fault, &faulty["refutation"]["pass"]), (fault, &"x64".into()));
        assert_eq!(sandbox.run(&["run", "--validate", "--fault", fault, &witness]).exits(0).stdout, right);
    }
}

#[test]
fn each_fault_of_the_back_end_does_harm_if_it_is_not_proved() {
    // That one needs an interrupt to show.
    for (fault, witness) in faults().filter(|(fault, _)| *fault != "loop-never-polls") {
        let answer = Sandbox::new().run(&["check", "--no-smt", "--fault", fault, &witness]);
        assert!(matches!(answer.code, None | Some(1)), "{fault}: {answer:?}");
    }
}

#[test]
fn a_refutation_shows_the_instructions_and_is_saved_to_be_replayed() {
    let sandbox = Sandbox::new();
    let witness = repository("tests/faults/wrong-condition.js");
    let answer = sandbox.run(&["check", "--fault", "wrong-condition", &witness]).exits(1);
    answer
        .says("the code of `branch ")
        .says("it goes to the wrong block")
        .says("this machine code:")
        .says(" jg 0x");
    sandbox.shell("phidelity validate findings/*.ir").exits(1).says("the machine code of `count` is refuted");
}

#[test]
fn a_dump_is_proved_as_it_stands_and_its_comments_are_not_read() {
    let (sandbox, text) = dumped();
    let report = sandbox.run(&["validate", "--json", "sum.ir"]).exits(0).json();
    assert_eq!(
        passes(&report).map(|pass| pass["name"].as_str().unwrap()).collect::<Vec<_>>(),
        ["counted", "x64"]
    );
    sandbox.write("saved.ir", format!("\u{feff}{}", text.replace("; jge", "; jl").replace('\n', "\r\n")));
    sandbox.run(&["validate", "saved.ir"]).exits(0).says("proved: the machine code of `sum`");
    sandbox.write("sample.ir", SAMPLE);
    sandbox.run(&["validate", "sample.ir"]).exits(0);
}

#[test]
fn an_edit_of_the_bytes_or_the_records_is_judged() {
    let sandbox = Sandbox::new();
    let line = |comment: &str| SAMPLE.lines().find(|line| line.contains(comment)).unwrap();
    let judge = |old: &str, new: &str| {
        assert_ne!(old, new);
        sandbox.write("edited.ir", SAMPLE.replacen(old, new, 1));
        sandbox.run(&["validate", "edited.ir"])
    };
    judge(line("; jge "), &line("; jge ").replace("0f 8d", "0f 8f")).exits(1).says("goes to the wrong block");
    // A guard may bail out when it need not.
    judge(line("; jo "), &line("; jo ").replace("0f 80", "90 e9")).exits(0);
    judge(line("; jge "), &line("; jge ").replace("0f 8d", "0f 05")).exits(3).says("no meaning");
    judge(line("; jge "), "").exits(2).says("an edit must keep the length");
    judge("int32 in ", "bool in ").exits(1).says("its exit's record has the wrong place");
    // The routine that the exits share saves the wrong register, or passes on the wrong number.
    judge("48 89 54 24 10  ; mov [rsp+0x10], rdx", "48 89 4c 24 10").exits(1).says("has the wrong place");
    judge("89 ce  ; mov esi, ecx", "89 d6").exits(1).says("an exit that is not its own");
}

#[test]
fn every_step_is_certified_and_written_out() {
    let (sandbox, _) = dumped();
    let report =
        sandbox.run(&["validate", "--json", "--certify", "--emit-smt", "smt", "sum.ir"]).exits(0).json();
    assert!(passes(&report).all(|pass| pass["certified"] == true), "{report}");
    let names = fs::read_dir(sandbox.path("smt")).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.into_iter().any(|name| name.to_string_lossy().contains("x64")));
}

#[test]
fn no_mutant_of_machine_code_that_behaves_differently_is_proved() {
    let mut tally = Tally::default();
    (0..8).for_each(|seed| tally.add_machine_code(&generated_program(seed), seed));
    assert_eq!(tally.unsound, Vec::<String>::new());
    assert!(tally.total.proved > 10 && tally.total.refuted > 100 && tally.by_edit.len() == 5, "{tally:?}");
}

proptest::proptest! {
    #![proptest_config(proptest::prelude::ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_description_is_an_error_or_a_verdict(place in 0_usize..10_000, digit in "[0-9]|99999|") {
        let (start, end) = (SAMPLE.find("    rust_entry").unwrap(), SAMPLE.find("    0x0000").unwrap());
        let digits: Vec<usize> = (start..end).filter(|&index| SAMPLE.as_bytes()[index].is_ascii_digit()).collect();
        let index = digits[place % digits.len()];
        if let Ok((parsed, code)) = parse_with_code(&format!("{}{digit}{}", &SAMPLE[..index], &SAMPLE[index + 1..])) {
            CodeValidator::new(Budget::default()).validate(&parsed.graph, &code.unwrap());
        }
    }
}

/// Each file is right code with an edit that hints could once cover up.
#[test]
fn wrong_code_with_hints_to_match_is_not_proved() {
    for (name, reason) in [
        ("load-from-the-stored-array", "it reads"),
        ("load-after-an-aliasing-store", "it reads"),
        ("kept-from-the-other-entry", "has the wrong place"),
        ("result-in-two-boxes", "is said to be in two places"),
        ("quotient-of-no-division", "is said to give what it does not"),
        ("flag-read-twice", "a flag that another thread may set"),
        ("branch-to-itself-in-a-huge-frame", "too many paths"),
    ] {
        let file = repository(&format!("tests/validator/machine-code/wrong/{name}.ir"));
        let answer = Sandbox::new().run(&["validate", &file]);
        assert!(matches!(answer.code, Some(1 | 3)), "{name}: {answer:?}");
        answer.says(reason);
    }
}
