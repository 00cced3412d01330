//! Checks many programs, for `check --each` and `test`. Each has a child process, so a crash ends only one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::check::ProgramFlags;
use super::conclusion::Conclusion;
use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::discovery::Found;
use super::junit::JUnit;
use super::report::{coloured, counted};
use super::signals;
use crate::testing::children::{self, Ending, Subprocess, read_back};

pub struct Suite<'a> {
    pub program: &'a ProgramFlags,
    /// They run before each program, in its global scope.
    pub preludes: &'a [PathBuf],
    pub jobs: usize,
    pub fail_fast: bool,
    pub junit: Option<JUnit<'a>>,
    /// What the report calls a program.
    pub noun: &'static str,
}

impl Suite<'_> {
    /// The conclusions are in the programs' order. `judge` may change each before it is reported.
    pub fn run(
        &self,
        found: &Found,
        console: &Console,
        judge: impl Fn(&Path, &mut Conclusion) + Sync,
    ) -> Result<Vec<Conclusion>, Refusal> {
        if self.program.flags.solver.emit_smt.is_some() {
            return Err(Refusal::usage("--emit-smt takes one program at a time"));
        }
        self.program.flags.options(&console.passes)?;
        self.program.engines.start()?;
        let programs = &found.programs;
        let mut conclusions: Vec<_> =
            programs.iter().map(|path| Conclusion::interrupted(path.display().to_string())).collect();
        if let Some(junit) = &self.junit {
            junit.write_in_case_of_a_kill(&conclusions)?;
        }
        let stop = Arc::new(AtomicBool::new(false));
        signals::stop_on_signal(stop.clone())?;

        let mut arguments: Vec<OsString> = ["check", "--json", "--as-child"].map(OsString::from).into();
        arguments.extend(self.program.to_arguments());
        arguments.push("--".into());
        arguments.extend(self.preludes.iter().map(OsString::from));
        let (next, has_given_up, fail_fast) = (AtomicUsize::new(0), AtomicBool::new(false), self.fail_fast);
        let job = |finished: mpsc::Sender<(usize, Conclusion)>| -> io::Result<()> {
            while !stop.load(Ordering::Relaxed) && !has_given_up.load(Ordering::Relaxed) {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(path) = programs.get(index) else { break };
                let Some(mut conclusion) = check_in_child(&arguments, path, &stop)? else { break };
                judge(path, &mut conclusion);
                if fail_fast && conclusion.status() != Status::Ok {
                    has_given_up.store(true, Ordering::Relaxed);
                }
                _ = finished.send((index, conclusion));
            }
            Ok(())
        };
        let ended = thread::scope(|scope| {
            let (sender, finished) = mpsc::channel();
            let senders = vec![sender; self.jobs];
            let jobs: Vec<_> = senders.into_iter().map(|sender| scope.spawn(|| job(sender))).collect();
            for (done, (index, mut conclusion)) in finished.iter().enumerate() {
                show(&conclusion, done + 1, programs.len(), console);
                conclusion.report = anstream::adapter::strip_str(&conclusion.report).to_string();
                // The rest can be large, and only the JSON needs it.
                conclusion.details.retain(|name, _| console.json || name == "exception");
                conclusions[index] = conclusion;
            }
            jobs.into_iter().try_for_each(|job| job.join().expect("a job does not panic"))
        });

        // After a signal they stay inconclusive, so that the report cannot pass for a whole run's.
        if signals::received().is_none() && ended.is_ok() {
            for unstarted in conclusions.iter_mut().skip(next.into_inner()) {
                let file = std::mem::take(&mut unstarted.file);
                *unstarted = Conclusion::new(file, "skipped", "--fail-fast ended the run".to_owned());
            }
        }
        if let Some(junit) = &self.junit {
            junit.write(&conclusions)?;
        }
        ended.map_err(|error| Refusal::new("io", format!("cannot run a child process: {error}")))?;
        Ok(conclusions)
    }

    /// Prints the totals. If a signal ended the run, it then ends the process.
    pub fn report(&self, found: &Found, conclusions: &[Conclusion], console: &Console) -> Status {
        let best_to_worst = [Status::Ok, Status::Inconclusive, Status::Refused, Status::Failed];
        let bad = conclusions.iter().filter(|conclusion| conclusion.status() != Status::Ok);
        let worst = bad.max_by_key(|it| best_to_worst.iter().position(|status| *status == it.status()));
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for conclusion in conclusions {
            *counts.entry(conclusion.label()).or_default() += 1;
        }
        let text = || {
            let mut text = found.describe_skipped();
            for conclusion in conclusions.iter().filter(|conclusion| conclusion.is_unexpected_pass()) {
                text += &format!("{} passes: take it off the list of known failures\n", conclusion.file);
            }
            text += &counted(conclusions.len(), self.noun);
            for (index, (label, count)) in counts.iter().enumerate() {
                text += &format!("{} {count} {}", if index == 0 { ":" } else { "," }, coloured(label));
            }
            let threw = conclusions.iter().filter(|it| it.result == "ok" && it.exception().is_some()).count();
            if threw > 0 {
                text += &format!("; {threw} ended with an uncaught exception, which fails only `test`");
            }
            text + "\n"
        };
        let object = || {
            let skipped: Vec<_> = found.skipped.iter().map(|path| path.to_string_lossy()).collect();
            let result = worst.map_or("ok", |worst| &worst.result);
            json!({ "result": result, "counts": counts, "programs": conclusions, "skipped_files": skipped })
        };
        console.answer(text, object);
        if let Some(signal) = signals::received() {
            signals::die_of(signal);
        }
        worst.map_or(Status::Ok, Conclusion::status)
    }
}

fn show(conclusion: &Conclusion, done: usize, total: usize, console: &Console) {
    let Conclusion { file, summary, report, .. } = conclusion;
    let (width, label) = (total.to_string().len(), coloured(&format!("{:12}", conclusion.label())));
    let mut text = format!("[{done:width$}/{total}] {label} {file}: {summary}\n");
    if console.json {
        return console.tell(&text);
    }
    if conclusion.status() != Status::Ok {
        text.extend(report.lines().map(|line| format!("    {line}\n")));
    }
    console.print(&text);
}

/// The child's side. Its standard input closes when the parent ends, however that happens.
pub fn exit_with_parent() {
    thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        children::exit(Status::Inconclusive as i32);
    });
}

/// `None` if it is stopped.
fn check_in_child(arguments: &[OsString], path: &Path, stop: &AtomicBool) -> io::Result<Option<Conclusion>> {
    let (start, file) = (Instant::now(), path.display().to_string());
    let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).arg(path);
    command.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
    let Ending::Exited(status) = Subprocess::start(&mut command)?.wait(Duration::MAX, stop)? else {
        return Ok(None);
    };

    // A pass under development may have printed before the answer.
    let output = read_back(&mut output)?;
    let answer = output.lines().last().unwrap_or_default();
    if let Ok(conclusion) = serde_json::from_str(answer) {
        return Ok(Some(Conclusion { file, ..conclusion }));
    }
    // A child that is stopped at its deadline gives only the reason.
    let answer: Value = serde_json::from_str(answer).unwrap_or_default();
    let conclusion = match answer["reason"].as_str() {
        Some(reason) => Conclusion::new(file, "inconclusive", reason.to_owned()),
        None => Conclusion::new(file, "crash", format!("the check ended with {status}")),
    };
    let (report, seconds) = (read_back(&mut errors)?, start.elapsed().as_secs_f64());
    Ok(Some(Conclusion { report, seconds, ..conclusion.with_details(answer) }))
}
