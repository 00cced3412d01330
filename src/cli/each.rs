//! `phidelity check --each`: many programs, each in a child process, so that a crash ends only one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::check::{Arguments, Conclusion};
use super::diagnostic::Refusal;
use super::junit;
use super::report::{counted, painted};
use super::session::{Session, Status};

pub fn run(arguments: &Arguments, session: &Session) -> Result<Status, Refusal> {
    if arguments.flags.solver.emit_smt.is_some() {
        return Err(Refusal::usage("--emit-smt takes one program at a time"));
    }
    arguments.flags.options(&session.passes)?;
    let programs = list(&arguments.files)?;
    let mut conclusions = Vec::new();
    for (index, path) in programs.iter().enumerate() {
        let mut conclusion = check_in_child(path, session)?;
        let (total, result) = (programs.len().to_string(), painted(&format!("{:12}", conclusion.result)));
        let line = format!(
            "[{:1$}/{total}] {result} {2}: {3}\n",
            index + 1,
            total.len(),
            conclusion.file,
            conclusion.summary
        );
        if session.json {
            session.tell(&line);
        } else {
            let details = conclusion.report.lines().filter(|_| conclusion.status() != Status::Ok);
            session.print(&details.fold(line, |text, detail| text + "    " + detail + "\n"));
        }
        conclusion.report = anstream::adapter::strip_str(&conclusion.report).to_string();
        conclusions.push(conclusion);
    }
    if let Some(path) = &arguments.junit {
        junit::write(path, &conclusions)?;
    }

    let gravity = [Status::Ok, Status::Inconclusive, Status::Refused, Status::Failed];
    let worst = conclusions.iter().max_by_key(|it| gravity.iter().position(|status| *status == it.status()));
    let worst = worst.expect("there is a program");
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    conclusions.iter().for_each(|conclusion| *counts.entry(&conclusion.result).or_default() += 1);
    let tally: Vec<String> =
        counts.iter().map(|(result, count)| format!("{count} {}", painted(result))).collect();
    session.answer(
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

/// Runs this same command again, for one program.
fn check_in_child(path: &Path, session: &Session) -> Result<Conclusion, Refusal> {
    let mut only = OsString::from("--only=");
    only.push(path);
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let flags = arguments.iter().position(|argument| argument == "check").map_or(0, |command| command + 1);
    arguments.splice(flags..flags, [only].into_iter().chain((!session.json).then(|| "--json".into())));

    let start = Instant::now();
    let child = std::env::current_exe()
        .and_then(|this| Command::new(this).args(arguments).stdin(Stdio::null()).output());
    let child =
        child.map_err(|error| Refusal::new("io", format!("cannot start a child process: {error}")))?;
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
