//! `phidelity check --each`: many programs, each in a child process, so that a crash ends only one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Output, Stdio};
use std::time::Instant;

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::check::{Arguments, Conclusion};
use super::console::{Console, Status};
use super::diagnostic::Refusal;
use super::junit;
use super::report::{coloured, counted};

pub fn run(arguments: &Arguments, console: &Console) -> Result<Status, Refusal> {
    if arguments.flags.solver.emit_smt.is_some() {
        return Err(Refusal::usage("--emit-smt takes one program at a time"));
    }
    arguments.flags.options(&console.passes)?;
    let programs = list(&arguments.files)?;
    let mut conclusions = Vec::new();
    for (index, path) in programs.iter().enumerate() {
        let mut conclusion = check_in_child(path, console)?;
        let (total, result) = (programs.len().to_string(), coloured(&format!("{:12}", conclusion.result)));
        let line = format!(
            "[{:1$}/{total}] {result} {2}: {3}\n",
            index + 1,
            total.len(),
            conclusion.file,
            conclusion.summary
        );
        if console.json {
            console.tell(&line);
        } else {
            let details = conclusion.report.lines().filter(|_| conclusion.status() != Status::Ok);
            console.print(&details.fold(line, |text, detail| text + "    " + detail + "\n"));
        }
        conclusion.report = anstream::adapter::strip_str(&conclusion.report).to_string();
        conclusions.push(conclusion);
    }
    if let Some(path) = &arguments.junit {
        junit::write(path, &conclusions)?;
    }

    let best_to_worst = [Status::Ok, Status::Inconclusive, Status::Refused, Status::Failed];
    let worst =
        conclusions.iter().max_by_key(|it| best_to_worst.iter().position(|status| *status == it.status()));
    let worst = worst.expect("there is a program");
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for conclusion in &conclusions {
        *counts.entry(&conclusion.result).or_default() += 1;
    }
    let tally: Vec<String> =
        counts.iter().map(|(result, count)| format!("{count} {}", coloured(result))).collect();
    console.answer(
        || format!("{}: {}\n", counted(programs.len(), "program"), tally.join(", ")),
        || json!({ "result": worst.result, "counts": counts, "programs": conclusions }),
    );
    Ok(worst.status())
}

/// The files, and the programs under the folders, in order of name.
fn list(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Refusal> {
    let mut programs = Vec::new();
    for path in paths {
        if path == Path::new("-") {
            return Err(Refusal::usage("--each cannot read standard input"));
        }
        let before = programs.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            let entry = entry
                .map_err(|error| Refusal::new("io", format!("cannot read {}: {error}", path.display())))?;
            let is_program =
                entry.path().extension().is_some_and(|extension| extension == "js" || extension == "bc");
            if (is_program || entry.depth() == 0) && !entry.path().is_dir() {
                programs.push(entry.into_path());
            }
        }
        if programs.len() == before {
            return Err(Refusal::usage(format!("there is no .js or .bc file under {}", path.display())));
        }
    }
    Ok(programs)
}

fn run_child(arguments: &[OsString]) -> io::Result<Output> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    // Held open for `exit_with_parent`.
    let _input = child.stdin.take();
    child.wait_with_output()
}

/// The child's side. Its standard input closes when the parent ends, however that happens.
pub fn exit_with_parent() {
    std::thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(Status::Inconclusive as i32);
    });
}

/// Runs this same command again, for one program.
fn check_in_child(path: &Path, console: &Console) -> Result<Conclusion, Refusal> {
    let mut only = OsString::from("--only=");
    only.push(path);
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let flags = arguments.iter().position(|argument| argument == "check").map_or(0, |command| command + 1);
    arguments.insert(flags, only);
    if !console.json {
        arguments.insert(flags, "--json".into());
    }

    let start = Instant::now();
    let child = run_child(&arguments)
        .map_err(|error| Refusal::new("io", format!("cannot start a child process: {error}")))?;
    Ok(serde_json::from_slice(&child.stdout).unwrap_or_else(|_| {
        // A child that is stopped at its deadline gives only the reason.
        let answer: Value = serde_json::from_slice(&child.stdout).unwrap_or_default();
        let (result, summary) = match answer["reason"].as_str() {
            Some(reason) => ("inconclusive", reason.to_owned()),
            None => ("crash", format!("the check ended with {}", child.status)),
        };
        let (file, report) =
            (path.display().to_string(), String::from_utf8_lossy(&child.stderr).into_owned());
        Conclusion {
            file,
            result: result.to_owned(),
            summary,
            report,
            seconds: start.elapsed().as_secs_f64(),
        }
    }))
}
