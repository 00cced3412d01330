//! `phidelity validate`: proves one graph, and answers in the file's own names and lines.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use annotate_snippets::Level;
use clap::Args;
use serde_json::json;

use super::console::{Console, Status, out_of_time};
use super::diagnostic::{self, Refusal, Spot};
use super::options::{SolverFlags, parse_seconds};
use super::{files, report};
use crate::engine::{CompilationRecord, StageRecord};
use crate::ir::machine_code::X64;
use crate::ir::text::{self, Parsed};
use crate::ir::{Entry, Graph};
use crate::testing::oracle::{Compilation, display_name};
use crate::validator::{CodeValidator, Validator, Verdict};

const EXAMPLES: &str = "\
Examples:
  phidelity dump program.js --function f --after gvn > f.ir
  phidelity validate f.ir
  phidelity validate --emit-smt queries f.ir";

/// Prove that a dumped or hand-edited graph, and any machine code with it, does what its bytecode does
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// What `dump` wrote, or `check` saved; `-` is standard input
    #[arg(value_name = "FILE.ir")]
    file: PathBuf,
    /// Make an unknown verdict a warning
    #[arg(long)]
    allow_unknown: bool,
    /// Stop, with exit code 3, after this long
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    max_seconds: Option<Duration>,
    #[command(flatten)]
    solver: SolverFlags,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    console.exit_after(arguments.max_seconds);
    let (budget, rules) = (arguments.solver.budget()?, arguments.solver.rules()?);
    let (mut validator, mut code_validator) =
        (Validator::with_rules(budget, rules), CodeValidator::new(budget));
    if arguments.solver.certify {
        validator.certify();
        code_validator.certify();
    }
    let is_late = set_after(arguments.max_seconds);
    validator.cancel_on(is_late.clone());
    code_validator.cancel_on(is_late.clone());
    let source = files::read(&arguments.file)?;
    let (Parsed { graph, offsets }, code) =
        text::parse_with_code(&source.text).map_err(|error| Refusal::of_text(&source, error))?;
    let queries = arguments.solver.query_writer()?;
    let sink = queries.sink();
    if sink.is_some() {
        validator.record_queries();
        code_validator.record_queries();
    }

    let function = display_name(graph.function_of(Graph::root()));
    let run_stage = |name: &str, validate: &mut dyn FnMut() -> (Verdict, Vec<String>)| {
        let (start, (verdict, scripts)) = (Instant::now(), validate());
        let certified = arguments.solver.certify && matches!(verdict, Verdict::Proved { .. });
        let (verdict, validation_time) = (Some(Rc::new(verdict)), start.elapsed());
        sink.iter().for_each(|sink| sink(function, name, &scripts));
        StageRecord { name: name.to_owned(), changed: true, verdict, certified, validation_time }
    };
    let is_refuted = |stage: &StageRecord| matches!(stage.verdict.as_deref(), Some(Verdict::Refuted(_)));
    let mut stages =
        vec![run_stage(graph.form.name(), &mut || (validator.validate(&graph), validator.take_queries()))];
    if let Some(code) = code.as_ref().filter(|_| !is_refuted(&stages[0])) {
        stages.push(run_stage(X64, &mut || {
            (code_validator.validate(&graph, code), code_validator.take_queries())
        }));
    }
    queries.finish()?;
    let not_proved = || stages.iter().find(|stage| !stage.is_proved());
    let worst =
        stages.iter().find(|stage| is_refuted(stage)).or_else(not_proved).unwrap_or(&stages[0]).clone();
    let (verdict, compilation) = (worst.verdict.expect("each stage has one"), describe(&graph, stages));

    let mut object = json!({ "compilations": [compilation] });
    let (status, result, text) = match &*verdict {
        Verdict::Proved { .. } => {
            let certified = if worst.certified { ", certified" } else { "" };
            let subject = if code.is_some() { "machine code" } else { "graph" };
            let ms: f64 = compilation.passes.iter().map(|stage| stage.ms).sum();
            let summary =
                format!("the {subject} of `{function}` does what its bytecode does{certified} ({ms:.0} ms)");
            (
                Status::Ok,
                "ok",
                format!(
                    "{}{}: {summary}\n",
                    report::assumptions(&compilation.passes),
                    report::coloured("proved")
                ),
            )
        }
        Verdict::Unknown { .. } if is_late.load(Ordering::Relaxed) => {
            let reason = out_of_time(arguments.max_seconds.unwrap_or_default());
            object["reason"] = json!(reason);
            (
                Status::Inconclusive,
                "inconclusive",
                format!("{}: {reason}\n", report::coloured("inconclusive")),
            )
        }
        Verdict::Unknown { reason } => {
            object["reason"] = json!(reason);
            let (status, result) = if arguments.allow_unknown {
                (Status::Ok, "ok")
            } else {
                (Status::Inconclusive, "inconclusive")
            };
            (status, result, format!("{}: {reason}\n", report::coloured("unknown")))
        }
        Verdict::Refuted(counterexample) => {
            let spot = offsets.get(&counterexample.place).map(|&offset| {
                let line = source.text[offset..].lines().next().unwrap_or_default();
                Spot::of_span(&source, offset..offset + line.len())
            });
            object["refutation"] =
                json!({ "function": function, "pass": worst.name, "counterexample": counterexample });
            if let Some(spot) = &spot {
                spot.add_to(&mut object["refutation"]);
            }
            let caveat = if counterexample.may_lack_claim() { " (not inductive)" } else { "" };
            let subject = if worst.name == X64 { "machine code" } else { "graph" };
            let title = format!("the {subject} of `{function}` is refuted{caveat}");
            let heading = diagnostic::render(Level::ERROR, &title, spot.as_ref(), None);
            (Status::Failed, "refuted", format!("{heading}{}\n", counterexample.to_string().trim_end()))
        }
    };
    object["result"] = json!(result);
    console.answer(|| text, || object);
    Ok(status)
}

/// A flag that is set once the time is up.
fn set_after(limit: Option<Duration>) -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    if let Some(limit) = limit {
        let flag = flag.clone();
        thread::spawn(move || {
            thread::sleep(limit);
            flag.store(true, Ordering::Relaxed);
        });
    }
    flag
}

/// The file as a compilation. Its graph's stage is named after its form.
fn describe(graph: &Graph, stages: Vec<StageRecord>) -> Compilation {
    Compilation::of(&CompilationRecord {
        function: graph.function_of(Graph::root()).clone(),
        osr: graph.entry.osr_pc(),
        takes_calls: graph.entry.ways_in().contains(&Entry::Call),
        instructions: graph.blocks.values().map(|block| block.insts.len()).sum(),
        inlined_calls: graph.frames.len() - 1,
        compile_time: Duration::ZERO,
        stages,
        cancelled: false,
    })
}
