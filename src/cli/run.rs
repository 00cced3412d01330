//! `phidelity run`: a JavaScript shell.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use annotate_snippets::Level;
use clap::{Args, ValueEnum};
use serde_json::json;

use super::console::{Console, Status, out_of_time};
use super::diagnostic::{self, Refusal, Spot};
use super::observer::{Observer, ObserverFlags};
use super::options::{CompilerFlags, SolverFlags, parse_seconds};
use super::{files, report};
use crate::engine::{Engine, EngineOptions, Failure, Tier, Validation};
use crate::testing::oracle::{Compilation, Recorder, StageVerdict, Watchdog};
use crate::validator::Budget;

const EXAMPLES: &str = "\
Examples:
  phidelity run library.js program.js
  echo 'print(6 * 7)' | phidelity run -
  phidelity run --validate --stats program.js
  phidelity run --trace inlining,bailouts program.js";

/// Run a program
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// JavaScript or `.bc` files, which share one global scope; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What runs the code
    #[arg(long, value_enum, default_value_t = TierName::Native)]
    tier: TierName,
    /// Run optimized code only once it is proved; other code stays in the interpreter
    #[arg(long)]
    validate: bool,
    /// Report native entries, bailouts and how much arithmetic was specialized
    #[arg(long)]
    stats: bool,
    /// Stop, with exit code 3, after this long
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    max_seconds: Option<Duration>,
    #[command(flatten)]
    observer: ObserverFlags,
    #[command(flatten)]
    compiler: CompilerFlags,
    #[command(flatten)]
    solver: SolverFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum TierName {
    /// The interpreter alone
    Interpreter,
    /// The reference compiler's graphs, on the evaluator
    Reference,
    /// The interpreter, then optimized graphs on the evaluator
    Ir,
    /// The interpreter, then machine code
    Native,
}

impl Arguments {
    fn proves(&self, console: &Console) -> bool {
        self.validate || self.solver.certify || self.compiler.native_needs_proof(&console.passes)
    }

    fn engine_options(&self, console: &Console) -> Result<EngineOptions, Refusal> {
        Ok(EngineOptions {
            tier: match self.tier {
                TierName::Interpreter => Tier::Interpreter,
                TierName::Reference => Tier::Reference,
                TierName::Ir => Tier::Ir,
                TierName::Native => Tier::Native,
            },
            budget: if self.proves(console) { self.solver.budget()? } else { Budget::default() },
            rules: self.solver.rules()?,
            certify: self.solver.certify,
            validation: if self.proves(console) { Validation::Require } else { Validation::Off },
            run_unproved_passes: self.compiler.run_unproved_passes,
            eager: self.compiler.eager,
            optimizer: self.compiler.options(&console.passes)?,
            forcing: self.compiler.force_guards,
            capture_output: console.json,
            count_arithmetic: self.stats,
            ..EngineOptions::default()
        })
    }
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    console.exit_after(arguments.max_seconds);
    let watchdog = Watchdog::start(arguments.max_seconds);
    let options = arguments.engine_options(console)?;
    let queries = arguments.solver.query_writer()?;
    let scripts = files::load_scripts(&arguments.files)?;
    let mut observer = Observer::new(&arguments.observer, Recorder::new(queries.sink()), console.json)?;
    // JSON has a verdict for each stage. And a built-in pass is not to be given what a wrong pass has made.
    observer.wants_every_verdict =
        console.json || options.optimizer.fault.is_some() || !console.passes.is_empty();
    observer.must_repeat = arguments.stats || options.eager || options.forcing.is_some();
    let observer = Rc::new(observer);
    let engine =
        Engine::with_hooks(options, observer.clone()).map_err(|error| Refusal::usage(error.to_string()))?;
    watchdog.watch(&engine);
    let ending = scripts.iter().try_for_each(|script| engine.run(script));
    queries.finish()?;

    let mut object = json!({ "result": "ok", "output": engine.take_output() });
    let mut remarks = String::new();
    let compilations: Vec<Compilation> = engine.take_compilations().iter().map(Compilation::of).collect();
    if arguments.proves(console) {
        for refutation in observer.recorder.take_refutations() {
            remarks += &report::refutation(&refutation, Level::WARNING);
        }
        remarks += &unproved(&compilations);
    }
    if let Some(events) = observer.take_events() {
        object["events"] = json!(events);
    }
    if arguments.stats {
        object["stats"] = json!(engine.stats());
        remarks += &report::stats(&engine.stats());
    }
    if arguments.proves(console) || arguments.stats {
        object["compilations"] = json!(compilations);
    }

    let (status, result) = match (ending, arguments.max_seconds.filter(|_| watchdog.timed_out())) {
        (Err(Failure::Interrupted), Some(limit)) => {
            object["reason"] = json!(out_of_time(limit));
            remarks += &format!("inconclusive: {}\n", out_of_time(limit));
            (Status::Inconclusive, "inconclusive")
        }
        // With no time limit, a script is interrupted only when the reader of its output goes away.
        (Ok(()) | Err(Failure::Interrupted), _) => (Status::Ok, "ok"),
        (Err(Failure::Exception { name, text, location }), _) => {
            object["exception"] = diagnostic::exception_json(name.as_deref(), &text, location.as_ref());
            let spot = location.as_ref().and_then(Spot::of);
            remarks += &diagnostic::render(Level::ERROR, &format!("uncaught {text}"), spot.as_ref(), None);
            (Status::Failed, "exception")
        }
        (Err(Failure::Refused { feature, location }), _) => {
            let output = object["output"].as_str().unwrap_or_default().to_owned();
            return Err(Refusal::at_run_time(&feature, location.as_ref(), output));
        }
        (Err(failure), _) => {
            object["reason"] = json!(failure.to_string());
            let title = format!("the compiler made wrong code: {failure}");
            remarks +=
                &diagnostic::render(Level::ERROR, &title, None, Some("`phidelity check` names the pass"));
            (Status::Failed, "mismatch")
        }
    };
    object["result"] = json!(result);
    console.answer(String::new, || object);
    if !console.json {
        console.tell(&remarks);
    }
    // The process is about to end, and freeing a large heap one object at a time would only delay that.
    std::mem::forget(engine);
    Ok(status)
}

fn unproved(compilations: &[Compilation]) -> String {
    let unknown = compilations.iter().filter(|compilation| compilation.verdict() == StageVerdict::Unknown);
    let mut warnings: Vec<String> = unknown
        .filter_map(|compilation| {
            let (function, reason) =
                (&compilation.function, compilation.passes.iter().find_map(|pass| pass.reason.as_ref())?);
            Some(diagnostic::warning(&format!(
                "the verdict on `{function}` is unknown, so its code did not run: {reason}"
            )))
        })
        .collect();
    warnings.dedup();
    warnings.concat()
}
