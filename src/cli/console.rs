//! What every command shares: its two output streams, its exit status, and its last-resort deadline.

use std::cell::Cell;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::diagnostic::Refusal;
use crate::optimizer::ExtraPass;
use crate::testing::children;

/// How long a command has, past its time limit, to stop by itself and give a full report.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    Failed = 1,
    Refused = 2,
    Inconclusive = 3,
}

pub struct Console {
    pub json: bool,
    /// What the caller of [`main`](super::main) adds to the pipeline.
    pub passes: Vec<ExtraPass>,
    /// Whether the command has begun to answer. After that, the deadline leaves it alone.
    answered: Arc<Mutex<bool>>,
    failed_write: Cell<Option<io::Error>>,
}

impl Console {
    pub fn new(json: bool, passes: Vec<ExtraPass>) -> Console {
        Console { json, passes, answered: Arc::default(), failed_write: Cell::new(None) }
    }

    /// Writes to standard output, with colour only if that is a terminal.
    pub fn print(&self, text: &str) {
        self.note_failure(anstream::stdout().write_all(text.as_bytes()));
    }

    /// Writes a file's contents to standard output, byte for byte.
    pub fn print_verbatim(&self, text: &str) {
        self.claim_answer();
        self.note_failure(io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()));
    }

    pub fn print_json(&self, object: &Value) {
        self.print_verbatim(&format!("{object}\n"));
    }

    /// Writes the command's result, in whichever form was asked for.
    pub fn answer(&self, text: impl FnOnce() -> String, object: impl FnOnce() -> Value) {
        self.claim_answer();
        if self.json { self.print_json(&object()) } else { self.print(&text()) }
    }

    /// Writes to standard error.
    pub fn tell(&self, text: &str) {
        _ = anstream::stderr().write_all(text.as_bytes());
    }

    /// Ends the process soon after the limit, if the command is in something that does not poll.
    pub fn exit_after(&self, limit: Option<Duration>) {
        let Some(limit) = limit else { return };
        let (answered, json) = (self.answered.clone(), self.json);
        thread::spawn(move || {
            thread::sleep(limit.saturating_add(GRACE));
            let answered = answered.lock().expect("nothing panics while it answers");
            if !*answered {
                let reason = out_of_time(limit);
                let object =
                    json!({ "result": "inconclusive", "reason": reason, "compilations": [], "output": "" });
                _ = if json {
                    writeln!(io::stdout(), "{object}")
                } else {
                    writeln!(io::stderr(), "inconclusive: {reason}")
                };
                children::exit(Status::Inconclusive as i32);
            }
        });
    }

    pub fn lift_deadline(&self) {
        self.claim_answer();
    }

    pub fn finish(&self, status: Result<Status, Refusal>) -> ExitCode {
        self.claim_answer();
        let status = status.unwrap_or_else(|refusal| {
            if self.json {
                self.print_json(&refusal.to_json())
            } else {
                self.tell(&refusal.render())
            }
            Status::Refused
        });
        let Some(error) = self.failed_write.take() else { return ExitCode::from(status as u8) };
        self.tell(&Refusal::new("io", format!("cannot write to standard output: {error}")).render());
        ExitCode::from(Status::Refused as u8)
    }

    fn claim_answer(&self) {
        *self.answered.lock().expect("nothing panics while it answers") = true;
    }

    /// A reader that has gone away is no error.
    fn note_failure(&self, written: io::Result<()>) {
        if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            self.failed_write.set(Some(error));
        }
    }
}

pub fn out_of_time(limit: Duration) -> String {
    format!("the time limit of {} s ran out", limit.as_secs_f64())
}
