//! Runs one SMT-LIB query, on the z3 that is linked or on a solver outside.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

use z3::{Config, Model, SatResult, Solver};

use crate::validator::logic::{Budget, read_whole, set_budget};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    Unsatisfiable,
    /// With what was read from the model.
    Satisfiable(T),
    Unknown(String),
}

/// Each query has a context of its own, so its cost does not depend on those before it.
pub fn run_z3<T: Send + Sync>(
    query: &str,
    budget: Budget,
    read: impl FnOnce(&Model) -> T + Send + Sync,
) -> Answer<T> {
    z3::with_z3_config(&Config::new(), || {
        let solver = Solver::new();
        set_budget(&solver, budget);
        if !read_whole(&solver, query) {
            return Answer::Unknown("it uses a sort or a primitive that its method's theory lacks".into());
        }
        match (solver.check(), || solver.get_model()) {
            (SatResult::Unsat, _) => Answer::Unsatisfiable,
            (SatResult::Sat, model) if let Some(model) = model() => Answer::Satisfiable(read(&model)),
            _ => Answer::Unknown(format!("z3 gave up: {}", solver.get_reason_unknown().unwrap_or_default())),
        }
    })
}

/// Believes only a command that succeeds and prints nothing but its answer.
pub fn run_command(command: &str, script: &str) -> Answer<()> {
    let output = match feed(command, script) {
        Ok(output) => output,
        Err(error) => return Answer::Unknown(format!("cannot run `{command}`: {error}")),
    };
    match output.stdout.trim_ascii() {
        b"unsat" if output.status.success() => Answer::Unsatisfiable,
        b"sat" if output.status.success() => Answer::Satisfiable(()),
        _ => {
            let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            let last = said.trim().lines().last().unwrap_or("nothing");
            Answer::Unknown(format!("`{command}` gave no answer ({}): it said {last}", output.status))
        }
    }
}

fn feed(command: &str, script: &str) -> io::Result<Output> {
    let mut child = Command::new("sh")
        .args(["-c", command])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // A command that stops reading has failed, and its own words say why better than a broken pipe.
    _ = child.stdin.take().expect("it is piped").write_all(script.as_bytes());
    child.wait_with_output()
}
