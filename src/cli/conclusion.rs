//! What became of one program, in the form that a child process, the JSON and the JUnit report share.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::console::Status;

#[derive(Serialize, Deserialize)]
pub struct Conclusion {
    pub file: String,
    /// `ok`, `mismatch`, `refuted`, `inconclusive`, `refused`, `crash` or `skipped`. A test may also be
    /// `exception` or `wrong_output`.
    pub result: String,
    pub summary: String,
    /// The report that a person reads.
    pub report: String,
    pub seconds: f64,
    /// Whether the list of known failures names it, whatever its result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub known_failure: bool,
    /// The rest of its `check` JSON.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Conclusion {
    pub fn new(file: String, result: &str, summary: String) -> Conclusion {
        let (report, seconds, known_failure, details) = Default::default();
        Conclusion { file, result: result.to_owned(), summary, report, seconds, known_failure, details }
    }

    pub fn interrupted(file: String) -> Conclusion {
        Conclusion::new(file, "inconclusive", "the check was stopped before its end".to_owned())
    }

    pub fn with_details(mut self, object: Value) -> Conclusion {
        if let Value::Object(details) = object {
            self.details = details;
            self.details.retain(|name, _| name != "result" && name != "summary");
        }
        self
    }

    /// The result as it is counted.
    pub fn label(&self) -> &str {
        if self.known_failure && self.result != "ok" { "known_failure" } else { &self.result }
    }

    pub fn status(&self) -> Status {
        match self.label() {
            "ok" | "known_failure" | "skipped" => Status::Ok,
            "inconclusive" => Status::Inconclusive,
            "refused" => Status::Refused,
            _ => Status::Failed,
        }
    }

    pub fn exception(&self) -> Option<&Value> {
        self.details.get("exception")
    }

    pub fn is_unexpected_pass(&self) -> bool {
        self.known_failure && self.result == "ok"
    }
}
