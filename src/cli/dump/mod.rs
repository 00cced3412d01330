//! `phidelity dump`: one compilation, at any stage, as text, DOT or a web page.

mod diagram;
mod dot;
mod list;
mod page;
mod trace;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::console::{Console, Status, out_of_time};
use super::diagnostic::{self, Refusal};
use super::observer::place_of;
use super::options::{CompilerFlags, SolverFlags, parse_seconds};
use super::{files, report};
use crate::bytecode::{self, Function};
use crate::engine::{CompilationRecord, Engine, EngineOptions, Failure, Tier, Validation};
use crate::ir::machine_code::X64;
use crate::ir::{self, Graph, Linkage};
use crate::optimizer::{BUILD, CompilerOptions};
use crate::reference;
use crate::testing::oracle::{Recorder, Watchdog, display_name};
use crate::validator::Budget;
use trace::{Trace, Tracer, Wanted};

const EXAMPLES: &str = "\
Examples:
  phidelity dump program.js --function f --after ssa > f.ir
  phidelity dump program.js --function f --after asm
  phidelity dump program.js --function f --after gvn --format dot | dot -Tsvg > f.svg
  phidelity dump program.js --function f --format html > f.html
  phidelity dump program.js --list
  phidelity dump program.js --compilation 3 --after x64 > f.ir";

/// Run a program, and show one of its compilations, or list them
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// JavaScript or `.bc` files, which share one global scope; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The function whose last compilation to show, by the name that `check` shows
    #[arg(long, value_name = "NAME", required_unless_present_any = ["list", "compilation"])]
    function: Option<String>,
    /// The compilation to show, by the number that `--list` and `run --trace` give it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    compilation: Option<u32>,
    /// List every compilation of the run
    #[arg(long, conflicts_with_all = ["function", "compilation", "after", "format"])]
    list: bool,
    /// The stage: `bytecode`, `reference`, a pass, `x64`, or `asm` [default: the last pass]
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Leave the verdicts out of a web page
    #[arg(long, conflicts_with = "certify")]
    no_smt: bool,
    /// Stop, with exit code 3, after this long
    #[arg(long, value_name = "N", value_parser = parse_seconds)]
    max_seconds: Option<Duration>,
    #[command(flatten)]
    compiler: CompilerFlags,
    #[command(flatten)]
    solver: SolverFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A `.ir` file that `validate` reads, a `.bc` file, or assembly
    Text,
    /// The control-flow graph, for Graphviz
    Dot,
    /// One self-contained page with every stage and its verdict
    Html,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    console.exit_after(arguments.max_seconds);
    let compiler = arguments.compiler.options(&console.passes)?;
    let after = arguments.stage(&compiler)?;
    let scripts = files::load_scripts(&arguments.files)?;
    let candidates = match &arguments.function {
        Some(name) => candidates(name, &scripts)?,
        None => Vec::new(),
    };

    // The bytecode and the reference graph need no run, if a name says which function is meant.
    let is_static = matches!(after.as_str(), "bytecode" | "reference")
        && arguments.format != Format::Html
        && arguments.compilation.is_none();
    let Run { trace, records, status, output } = if is_static && candidates.len() == 1 {
        Run { trace: None, records: Vec::new(), status: Status::Ok, output: String::new() }
    } else {
        arguments.trace(&scripts, compiler, &after, console)?
    };
    let result = if status == Status::Ok { "ok" } else { "inconclusive" };
    if arguments.list {
        let object = || json!({ "result": result, "compilations": list::json(&records), "output": output });
        console.answer(|| list::text(&records), object);
        return Ok(status);
    }
    let trace = match (trace, candidates.last()) {
        (Some(trace), _) => trace,
        (None, _) if status == Status::Inconclusive => {
            let reason = out_of_time(arguments.max_seconds.unwrap_or_default());
            console.answer(String::new, || json!({ "result": result, "reason": reason, "output": output }));
            return Ok(status);
        }
        (None, Some(last)) if is_static => Trace::new(last.clone()),
        (None, _) => return Err(arguments.not_found(&records)),
    };
    let function = display_name(&trace.function);
    if candidates.len() > 1 && arguments.compilation.is_none() {
        let (count, place) = (candidates.len(), place_of(&trace.function, None));
        console.tell(&diagnostic::warning(&format!(
            "{count} functions are named `{function}`, and this is the one at {place}; --list and --compilation choose another"
        )));
    }

    let text = arguments.render(&trace, &after)?;
    if console.json {
        console.print_json(&json!({
            "result": result, "function": function, "compilation": trace.number, "after": after, "text": text, "output": output,
        }));
    } else {
        console.print_verbatim(&text);
    }
    Ok(status)
}

/// What running the program gave.
struct Run {
    /// The compilation that was asked for.
    trace: Option<Trace>,
    records: Vec<CompilationRecord>,
    status: Status,
    output: String,
}

/// The functions that have the name, in the order of the source. There is at least one.
fn candidates(name: &str, scripts: &[Rc<Function>]) -> Result<Vec<Rc<Function>>, Refusal> {
    let (mut pending, mut all): (Vec<_>, Vec<_>) = (scripts.iter().rev().collect(), Vec::new());
    while let Some(function) = pending.pop() {
        pending.extend(function.children.iter().rev());
        all.push(function);
    }
    let found: Vec<_> = all.iter().filter(|it| display_name(it) == name).map(|it| Rc::clone(it)).collect();
    if found.is_empty() {
        let names: indexmap::IndexSet<&str> = all.iter().map(|function| display_name(function)).collect();
        let some: Vec<&str> =
            names.iter().copied().take(30).chain((names.len() > 30).then_some("...")).collect();
        let refusal = Refusal::usage(format!("the program has no function named `{name}`"));
        return Err(refusal.with_help(format!("its functions are {}", some.join(", "))));
    }
    Ok(found)
}

impl Arguments {
    fn stage(&self, compiler: &CompilerOptions) -> Result<String, Refusal> {
        let mut stages = vec!["bytecode", "reference", BUILD];
        stages.extend(compiler.passes().into_iter().map(|pass| pass.name()));
        let after = self.after.as_deref().unwrap_or(stages[stages.len() - 1]);
        stages.extend([X64, "asm"]);
        if !stages.contains(&after) {
            let refusal = Refusal::usage(format!("the pipeline has no stage named `{after}`"));
            return Err(refusal.with_help(format!("its stages are {}", stages.join(", "))));
        }
        if matches!(after, X64 | "asm") && !crate::native::is_supported() {
            return Err(Refusal::usage("there is no native code on this machine"));
        }
        Ok(after.to_owned())
    }

    fn not_found(&self, records: &[CompilationRecord]) -> Refusal {
        let (name, Some(number)) = (self.function.as_deref().unwrap_or_default(), self.compilation) else {
            let refusal = Refusal::usage(format!(
                "`{}` was never compiled",
                self.function.as_deref().unwrap_or_default()
            ));
            return refusal.with_help("a function is compiled once it is hot; --eager compiles sooner");
        };
        let message = match records.get(number as usize - 1) {
            None => format!("there is no compilation {number}: the run has {}", records.len()),
            Some(record) if record.stages.is_empty() => {
                format!("compilation {number} was given up before it had a graph")
            }
            Some(record) => format!(
                "compilation {number} is of `{}`, and not of `{name}`",
                display_name(&record.function)
            ),
        };
        Refusal::usage(message).with_help("--list shows them all")
    }

    fn trace(
        &self,
        scripts: &[Rc<Function>],
        optimizer: CompilerOptions,
        after: &str,
        console: &Console,
    ) -> Result<Run, Refusal> {
        let is_page = self.format == Format::Html;
        let wants_assembly = is_page || after == "asm" || after == X64;
        let needs_proof = wants_assembly && self.compiler.native_needs_proof(&console.passes);
        // Wrong code could crash the run before it is shown.
        let proves = (is_page || needs_proof || after == X64) && !self.no_smt;
        let queries = self.solver.query_writer()?;
        let wanted =
            Wanted { name: self.function.clone(), number: self.compilation.map(|number| number as usize) };
        let tracer = Rc::new(Tracer::new((!self.list).then_some(wanted), Recorder::new(queries.sink())));
        let options = EngineOptions {
            // The evaluator survives wrong code, which is what a dump is often wanted for.
            tier: if wants_assembly { Tier::Native } else { Tier::Ir },
            eager: self.compiler.eager,
            optimizer,
            validation: if proves { Validation::Record } else { Validation::Verify },
            budget: if proves { self.solver.budget()? } else { Budget::default() },
            rules: self.solver.rules()?,
            certify: self.solver.certify,
            run_unproved_passes: self.compiler.run_unproved_passes,
            stop_when_refuted: true,
            forcing: self.compiler.force_guards,
            deterministic: true,
            capture_output: true,
            ..EngineOptions::default()
        };
        let engine =
            Engine::with_hooks(options, tracer.clone()).map_err(|error| Refusal::usage(error.to_string()))?;
        let watchdog = Watchdog::start(self.max_seconds);
        watchdog.watch(&engine);
        let (status, warning) = match scripts.iter().try_for_each(|script| engine.run(script)) {
            Ok(()) => (Status::Ok, None),
            Err(Failure::Refused { feature, location }) => {
                return Err(Refusal::at_run_time(&feature, location.as_ref(), engine.take_output()));
            }
            Err(Failure::Interrupted) => (Status::Inconclusive, self.max_seconds.map(out_of_time)),
            Err(failure) => (Status::Ok, Some(format!("the program stopped early: {failure}"))),
        };
        if let Some(warning) = warning {
            console.tell(&diagnostic::warning(&warning));
        }
        if needs_proof && !proves {
            console.tell(&report::unproved_passes_warning());
        }
        queries.finish()?;
        Ok(Run {
            trace: tracer.take(),
            records: engine.take_compilations(),
            status,
            output: engine.take_output(),
        })
    }

    fn render(&self, trace: &Trace, after: &str) -> Result<String, Refusal> {
        let stopped = || {
            let last = trace.stages.last().map_or(BUILD, |stage| &stage.name);
            Refusal::usage(format!(
                "the compilation of `{}` did not get past `{last}`",
                display_name(&trace.function)
            ))
        };
        let draw = |graph: &Graph| {
            if self.format == Format::Dot { dot::of_graph(graph) } else { ir::text::print(graph) }
        };
        Ok(match (after, self.format) {
            (_, Format::Html) => page::render(trace),
            ("bytecode", Format::Text) => bytecode::print(&trace.function),
            ("bytecode", Format::Dot) => dot::of_bytecode(&trace.function),
            ("reference", _) => draw(&reference::compile(Linkage::detached(trace.function.clone()))),
            ("asm", Format::Text) => trace.assembly.clone().ok_or_else(stopped)?,
            (X64, Format::Text) => trace.machine_code.as_ref().ok_or_else(stopped)?.1.clone(),
            ("asm" | X64, Format::Dot) => {
                return Err(Refusal::usage("assembly has no DOT form; the last pass has the same blocks"));
            }
            _ => draw(&trace.stages.iter().find(|stage| stage.name == after).ok_or_else(stopped)?.graph),
        })
    }
}
