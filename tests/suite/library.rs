//! Passes from outside the crate, through the public API alone, and the order of the crate's folders.

#[path = "../../examples/double_by_adding.rs"]
#[expect(dead_code, reason = "its `main` is for the example's own binary")]
mod double_by_adding;
#[path = "../../examples/drop_masks.rs"]
#[expect(dead_code, reason = "its `main` is for the example's own binary")]
mod drop_masks;
#[path = "../../examples/remainder_by_masking.rs"]
#[expect(dead_code, reason = "its `main` is for the example's own binary")]
mod remainder_by_masking;
#[path = "../../examples/sink_arrays.rs"]
#[expect(dead_code, reason = "its `main` is for the example's own binary")]
mod sink_arrays;
#[path = "../../examples/unroll_loops.rs"]
#[expect(dead_code, reason = "its `main` is for the example's own binary")]
mod unroll_loops;

use std::fs;
use std::path::Path;

use phidelity::ir::Graph;
use phidelity::{
    Budget, Cancelled, CheckOptions, Context, Engine, EngineOptions, ExtraPass, Outcome, Pass, Report,
    Source, StageVerdict, Validation,
};

fn check(after: &str, pass: impl Pass + 'static) -> Report {
    let text = include_str!("../../examples/arithmetic.js").to_owned();
    let script = phidelity::load(Source { name: "arithmetic.js".to_owned(), text }).unwrap();
    let mut options = CheckOptions::default();
    options.compiler.extra_passes.push(ExtraPass::new(after, pass));
    phidelity::check(&[script], &options)
}

#[track_caller]
fn assert_fires_and_is_proved(after: &str, pass: impl Pass + 'static) {
    let name = pass.name().to_owned();
    let report = check(after, pass);
    assert!(matches!(report.outcome, Outcome::Agreed), "{:?}", report.outcome);
    assert_eq!(report.count(StageVerdict::Proved), report.compilations.len());
    assert!(
        report.compilations.iter().flat_map(|it| &it.passes).any(|pass| pass.name == name && pass.changed)
    );
}

#[test]
fn the_correct_passes_are_proved() {
    assert_fires_and_is_proved("gvn", double_by_adding::DoubleByAdding);
    assert_fires_and_is_proved("gvn", drop_masks::DropMasks);
    assert_fires_and_is_proved("gvn", unroll_loops::UnrollLoops);
    assert_fires_and_is_proved("ssa", sink_arrays::SinkArrays);
}

/// Runs a pass, then does something more, and says that nothing changed.
struct Sly<P>(P, fn(&mut Graph));

impl<P: Pass> Pass for Sly<P> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn run(&self, graph: &mut Graph, context: &Context) -> Result<bool, Cancelled> {
        self.0.run(graph, context)?;
        self.1(graph);
        Ok(false)
    }
}

#[test]
fn the_wrong_pass_is_refuted_even_if_it_denies_changing_anything() {
    let outcome = check("gvn", Sly(remainder_by_masking::RemainderByMasking, |_| {})).outcome;
    let Outcome::Refuted(refutation) = outcome else { panic!("{outcome:?}") };
    assert_eq!(refutation.pass, "remainder-by-masking");
    assert!(refutation.counterexample.call.as_ref().unwrap().starts_with("slot(-"), "{refutation}");
}

#[test]
fn without_its_claim_a_pass_is_not_inductive() {
    let forget_claims = |graph: &mut Graph| graph.blocks.values_mut().for_each(|block| block.claims.clear());
    let outcome = check("gvn", Sly(drop_masks::DropMasks, forget_claims)).outcome;
    let Outcome::Refuted(refutation) = outcome else { panic!("{outcome:?}") };
    assert!(!refutation.counterexample.inductive, "{refutation}");
}

/// Runs a program that the wrong pass gets wrong. Gives its output, and whether machine code ran.
fn run_with(pass: impl Pass + 'static, mut options: EngineOptions) -> (String, bool) {
    options.optimizer.extra_passes.push(ExtraPass::new("gvn", pass));
    let engine = Engine::new(EngineOptions { capture_output: true, ..options }).unwrap();
    let source = "function f(x) { return x % 8; } for (var i = 0; i < 200; i++) f(i); print(f(-3));";
    engine.run_source("test.js", source).unwrap();
    (engine.take_output(), engine.stats().native_entries > 0)
}

#[test]
fn an_extra_pass_makes_machine_code_only_once_it_is_proved() {
    let wrong = || Sly(remainder_by_masking::RemainderByMasking, |_| {});
    let under = |validation| EngineOptions { validation, ..EngineOptions::default() };
    let (right_answer, wrong_answer) = ("-3\n".to_owned(), "5\n".to_owned());
    for validation in [Validation::Off, Validation::Record, Validation::Require] {
        assert_eq!(run_with(wrong(), under(validation)), (right_answer.clone(), false));
        assert_eq!(
            run_with(double_by_adding::DoubleByAdding, under(validation)),
            (right_answer.clone(), true)
        );
    }
    // With no proof asked for, the graph runs on the evaluator.
    assert_eq!(run_with(wrong(), under(Validation::Verify)), (wrong_answer.clone(), false));
    let opted_out = EngineOptions { run_unproved_passes: true, ..EngineOptions::default() };
    assert_eq!(run_with(wrong(), opted_out), (wrong_answer, true));
}

#[test]
fn with_an_extra_pass_an_unknown_verdict_makes_no_machine_code() {
    let text = include_str!("../cases/typeof-null-fold.js").to_owned();
    let scripts = [phidelity::load(Source { name: "case.js".to_owned(), text }).unwrap()];
    let mut options = CheckOptions::default();
    options.validate = Some(Budget { rlimit: 1, timeout_ms: None });
    options.compiler.extra_passes.push(ExtraPass::new("gvn", double_by_adding::DoubleByAdding));
    let careful = phidelity::check(&scripts, &options);
    options.run_unproved_passes = true;
    let opted_out = phidelity::check(&scripts, &options);
    assert!(matches!(careful.outcome, Outcome::Agreed) && careful.count(StageVerdict::Unknown) > 0);
    assert!(careful.stats.native_entries < opted_out.stats.native_entries);
}

/// The first name of each path that follows `crate::`, in a group too.
fn imports(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let (mut depth, mut starts) = (0, vec![0]);
        for (offset, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth <= 0 {
                break;
            }
            starts.extend((depth == 1 && "{,".contains(character)).then_some(offset + 1));
        }
        let words = starts.into_iter().filter_map(|start| {
            rest[start..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()
        });
        names.extend(words.filter(|word| !word.is_empty()));
    }
    names
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    assert_eq!(imports("use crate::a::B; use crate::{c::{D, E}, f};"), ["a", "c", "f"]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let declarations = include_str!("../../src/lib.rs").lines().map(|line| line.trim_start_matches("pub "));
    let mut modules: Vec<&str> =
        declarations.filter_map(|line| line.strip_prefix("mod ")?.split([';', ' ']).next()).collect();
    modules.dedup();
    let is_folder = |module: &str| root.join(module).is_dir();
    assert_eq!(
        modules.iter().filter(|module| is_folder(module)).count(),
        fs::read_dir(&root).unwrap().filter(|it| it.as_ref().unwrap().path().is_dir()).count()
    );

    for (index, &folder) in modules.iter().enumerate().filter(|(_, module)| is_folder(module)) {
        let independent = ["interpreter", "reference", "validator"].contains(&folder);
        let files =
            walkdir::WalkDir::new(root.join(folder)).into_iter().map(|entry| entry.unwrap().into_path());
        for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")) {
            let text = fs::read_to_string(&path).unwrap();
            assert!(text.starts_with("//! "), "{} does not open with its job", path.display());
            let code: String =
                text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect();
            for name in imports(&code) {
                let is_allowed = modules[..=index].contains(&name) && !(independent && name == "optimizer");
                assert!(is_allowed, "{} imports {name}", path.display());
            }
        }
    }
}
