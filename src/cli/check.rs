//! `phidelity check`: the main job, on one program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use annotate_snippets::Level;
use clap::Args;
use serde_json::{Value, json};

use super::conclusion::Conclusion;
use super::console::{Console, Status, out_of_time};
use super::diagnostic::{self, Refusal, Spot};
use super::discovery::{self, Exclusions};
use super::each::{self, Suite};
use super::engines::{self, Comparison, EngineFlags};
use super::junit::JUnit;
use super::options::CheckFlags;
use super::report::{self, counted};
use super::{files, shell};
use crate::bytecode::Source;
use crate::testing::oracle::StageVerdict;
use crate::testing::outside::{Diagnosis, Difference};
use crate::testing::{self, Outcome, Report};

const EXAMPLES: &str = "\
Examples:
  phidelity check program.js
  phidelity check --eager --require-native library.js program.js
  phidelity check --fault wrong-upsilon tests/faults/wrong-upsilon.js
  phidelity check --junit report.xml --max-seconds 60 programs/";

/// Prove every pass of every compilation, and compare the interpreter, the reference compiler, the
/// optimized graphs and native code
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// JavaScript or `.bc` files, which share one global scope; `-` is standard input. A folder implies
    /// `--each`
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check each file, and each `.js` and `.bc` file under each folder, as a program of its own
    #[arg(long)]
    each: bool,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// This process checks one program for `--each` or `test`, and answers with a [`Conclusion`].
    #[arg(long, hide = true)]
    as_child: bool,
    #[command(flatten)]
    program: ProgramFlags,
}

/// How one program is checked.
#[derive(Args)]
pub struct ProgramFlags {
    /// Exit with 3 unless native code ran
    #[arg(long)]
    require_native: bool,
    /// Make unknown verdicts a warning
    #[arg(long)]
    allow_unknown: bool,
    /// Where to save a refuted graph
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// List every compilation and all of the program's output, however much there is
    #[arg(long, short)]
    pub verbose: bool,
    #[command(flatten)]
    pub engines: EngineFlags,
    #[command(flatten)]
    pub flags: CheckFlags,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status, Refusal> {
    let Arguments { files, each, junit, as_child, program } = &arguments;
    let junit = junit.as_deref().map(|path| JUnit { path, command: "check" });
    if *as_child {
        each::exit_with_parent();
    } else if *each || files.iter().any(|path| path.is_dir()) {
        let found = discovery::find(files, &Exclusions::default())?;
        let suite = Suite { program, preludes: &[], jobs: 1, fail_fast: false, junit, noun: "program" };
        let conclusions = suite.run(&found, console, |_, _| {})?;
        return Ok(suite.report(&found, &conclusions, console));
    }

    let start = Instant::now();
    let file = files.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" ");
    if let Some(junit) = &junit {
        junit.write_in_case_of_a_kill(&[Conclusion::interrupted(file.clone())])?;
    }
    let checked = program.check(files, console);
    let (result, summary, report, object) = match &checked {
        Ok(answer) => (answer.result, answer.summary.clone(), answer.text.clone(), answer.object.clone()),
        Err(refusal) => ("refused", refusal.message.clone(), refusal.render(), refusal.to_json()),
    };
    let mut conclusion = Conclusion::new(file, result, summary).with_details(object);
    (conclusion.report, conclusion.seconds) = (report, start.elapsed().as_secs_f64());
    if *as_child {
        console.print_json(&json!(conclusion));
        return Ok(conclusion.status());
    }
    if let Some(junit) = &junit {
        junit.write(std::slice::from_ref(&conclusion))?;
    }
    let Answer { text, object, .. } = checked?;
    console.answer(|| text, || object);
    Ok(conclusion.status())
}

struct Answer {
    result: &'static str,
    summary: String,
    text: String,
    object: Value,
}

impl ProgramFlags {
    pub fn to_arguments(&self) -> Vec<OsString> {
        let ProgramFlags { require_native, allow_unknown, out, verbose, engines, flags } = self;
        let mut words = [flags.to_arguments(), engines.to_arguments()].concat();
        let switches = [
            ("--require-native", require_native),
            ("--allow-unknown", allow_unknown),
            ("--verbose", verbose),
        ];
        for (name, is_on) in switches {
            if *is_on {
                words.push(name.to_owned());
            }
        }
        if let Some(limit) = flags.max_seconds {
            words.push(format!("--max-seconds={}", limit.as_secs_f64()));
        }
        let mut folder = OsString::from("--out=");
        folder.push(out);
        words.into_iter().map(OsString::from).chain([folder]).collect()
    }

    fn check(&self, paths: &[PathBuf], console: &Console) -> Result<Answer, Refusal> {
        if self.engines.against.is_some() && (self.require_native || self.flags.solver.certify) {
            let message =
                "under --against phidelity compiles nothing, for --require-native or --certify to ask about";
            return Err(Refusal::usage(message));
        }
        let engines = self.engines.start()?;
        let (mut report, sources) = if self.engines.take_any_javascript() {
            let sources = paths.iter().map(|path| files::read(path)).collect::<Result<Vec<_>, _>>()?;
            self.engines.require_javascript(sources.iter().any(|source| testing::is_bytecode(source)))?;
            (engines::empty_report(), sources)
        } else {
            self.check_pipelines(paths, console)?
        };
        let mut comparison = Comparison::default();
        if matches!(report.outcome, Outcome::Agreed) && !engines.subjects.is_empty() {
            // Each run of an engine has the time limit to itself.
            console.lift_deadline();
            let scripts: Vec<&str> = sources.iter().map(|source| source.text.as_str()).collect();
            comparison = engines.compare(&scripts, &mut report, self.flags.time_limit())?;
        }
        self.explain(&report, &comparison, console)
    }

    /// Also gives the scripts' sources, if they are JavaScript.
    fn check_pipelines(
        &self,
        paths: &[PathBuf],
        console: &Console,
    ) -> Result<(Report, Vec<Rc<Source>>), Refusal> {
        console.exit_after(self.flags.max_seconds);
        let mut options = self.flags.options(&console.passes)?;
        let queries = self.flags.solver.query_writer()?;
        options.queries = queries.sink();
        options.interpreter_only = self.engines.against.is_some();
        let scripts = files::load_scripts(paths)?;
        let sources: Option<Vec<_>> = scripts.iter().map(|script| Some(script.source.clone()?.0)).collect();
        self.engines.require_javascript(sources.is_none())?;
        let report = testing::check(&scripts, &options);
        queries.finish()?;
        Ok((report, sources.unwrap_or_default()))
    }

    fn explain(
        &self,
        report: &Report,
        comparison: &Comparison,
        console: &Console,
    ) -> Result<Answer, Refusal> {
        let Report { outcome, observed, compilations, stats } = report;
        let mut object = json!({ "output": observed.output, "compilations": compilations, "stats": stats });
        let mut text = report::output(&observed.output, self.verbose);
        if let Some(exception) = &observed.exception {
            let (message, location) = (&exception.message, exception.location.as_ref());
            object["exception"] = diagnostic::exception_json(exception.name.as_deref(), message, location);
            let title = format!("the program ends with an uncaught {message}");
            text += &diagnostic::render(Level::NOTE, &title, location.and_then(Spot::of).as_ref(), None);
        }
        text += &report::compilations(compilations, self.verbose);
        if stats.native_entries > 0 || !crate::native::is_supported() {
            text += &report::native_activity(stats);
        }

        let mut details = String::new();
        let (result, mut summary) = match outcome {
            Outcome::Refused { feature, location } => {
                return Err(Refusal::at_run_time(feature, location.as_ref(), observed.output.clone()));
            }
            Outcome::TimedOut => ("inconclusive", out_of_time(self.flags.time_limit())),
            Outcome::OutOfMemory => (
                "inconclusive",
                "the heap reached its limit, and pipelines may differ in just when it does".to_owned(),
            ),
            Outcome::Agreed if let Some(Difference { mismatch, .. }) = &comparison.unreproduced => {
                details = mismatch.to_string().split_off(mismatch.headline().len());
                ("inconclusive", format!("once, and not when it was run again, {}", mismatch.headline()))
            }
            Outcome::Agreed => {
                object["agreed"] = json!(true);
                self.conclude(report, &comparison.agreements, &mut text, console)
            }
            Outcome::Mismatch(mismatch) => {
                object["mismatch"] = json!(mismatch);
                let Diagnosis { cause, second_opinion } = &comparison.diagnosis;
                if let Some(cause) = cause {
                    object["mismatch"]["likely_cause"] = json!(cause);
                }
                if let Some(opinion) = second_opinion {
                    object["mismatch"]["second_opinion"] = json!(opinion);
                }
                details = mismatch.to_string().split_off(mismatch.headline().len());
                details += &comparison.diagnosis.describe();
                ("mismatch", mismatch.headline())
            }
            Outcome::Refuted(refutation) => {
                object["refutation"] = json!(refutation);
                if let Some(spot) = Spot::of(&refutation.location) {
                    spot.add_to(&mut object["refutation"]);
                }
                text += &report::refutation(refutation, Level::ERROR);
                match files::save_refuted_graph(&self.out, refutation) {
                    Ok(path) => {
                        object["refutation"]["saved"] = json!(path.display().to_string());
                        let words = ["validate".to_owned(), path.display().to_string()];
                        text += &format!("To replay it: {}\n", shell::command(console, words));
                    }
                    Err(refusal) => text += &diagnostic::warning(&refusal.message),
                }
                ("refuted", refutation.headline())
            }
        };
        if let (Outcome::Agreed, Some(exception)) = (outcome, &observed.exception) {
            summary += &format!("; it ends with an uncaught {}", report::first_line(&exception.message));
        }
        text += &format!("{}: {summary}{details}\n", report::coloured(result));
        object["result"] = json!(result);
        object[if result == "inconclusive" { "reason" } else { "summary" }] = json!(summary);
        Ok(Answer { result, summary, text, object })
    }

    /// The pipelines agree. Whether that is enough depends on what was proved and what ran.
    fn conclude(
        &self,
        report: &Report,
        agreements: &str,
        text: &mut String,
        console: &Console,
    ) -> (&'static str, String) {
        if self.engines.against.is_some() {
            *text += agreements;
            return ("ok", "the engines agree".to_owned());
        }
        let (all, unknown) = (report.compilations.len(), report.count(StageVerdict::Unknown));
        let agreement = match (crate::native::is_supported(), self.flags.skip_ir) {
            (true, false) => "interpreter, reference, ir and native agree",
            (true, true) => "interpreter, reference and native agree",
            (false, _) => "interpreter, reference and ir agree",
        };
        *text += &format!("{agreement} on output, exception, globals and live objects\n");
        *text += agreements;
        if self.flags.compiler.native_needs_proof(&console.passes) && report.count(StageVerdict::Proved) < all
        {
            *text += &report::unproved_passes_warning();
        }
        if unknown > 0 {
            if self.flags.solver.certify {
                *text +=
                    &format!("{} of {} certified\n", report.count_certified(), counted(all, "compilation"));
            }
            let reason =
                report.compilations.iter().flat_map(|it| &it.passes).find_map(|pass| pass.reason.as_deref());
            let complaint = format!(
                "the verdict on {unknown} of {} is unknown: {}",
                counted(all, "compilation"),
                reason.unwrap_or("cancelled")
            );
            if !self.allow_unknown {
                return ("inconclusive", complaint);
            }
            *text += &diagnostic::warning(&complaint);
        }
        let proof = match all {
            0 if self.flags.compiler.eager => "nothing was compiled, so nothing was proved".to_owned(),
            0 => "nothing was compiled, so nothing was proved (--eager compiles sooner)".to_owned(),
            _ if self.flags.no_smt => {
                format!("{} ran, and none was proved (--no-smt)", counted(all, "compilation"))
            }
            _ if self.flags.solver.certify => {
                format!(
                    "{} of {} proved and certified",
                    report.count_certified(),
                    counted(all, "compilation")
                )
            }
            _ => format!("{} of {} proved", all - unknown, counted(all, "compilation")),
        };
        if self.require_native && report.stats.native_entries == 0 {
            return (
                "inconclusive",
                format!("no native code ran, and --require-native asks for some; {proof}"),
            );
        }
        ("ok", format!("all pipelines agree; {proof}"))
    }
}
