//! What a test is held to beyond `check`: no exception, its expected output, and the list of known failures.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::cli::conclusion::Conclusion;
use crate::cli::diagnostic::{self, Refusal};
use crate::cli::{discovery, files, report};
use crate::testing::oracle::Mismatch;

/// Fails a test that threw or printed the wrong thing.
pub fn judge(test: &Path, conclusion: &mut Conclusion, verbose: bool) {
    // A test whose pipelines agree has run to its end, even if a verdict is unknown.
    if !conclusion.details.contains_key("agreed") {
        return;
    }
    let output = conclusion.details.get("output").and_then(Value::as_str).unwrap_or_default();
    let (result, summary, report) = if let Some(exception) = conclusion.exception() {
        ("exception", describe_exception(exception), report::output(output, verbose))
    } else {
        match compare_output(test, output) {
            Ok(None) => return,
            Ok(Some(mismatch)) => {
                let report = mismatch.to_string().split_off(mismatch.headline().len() + 1);
                conclusion.details.insert("mismatch".to_owned(), json!(mismatch));
                ("wrong_output", mismatch.headline(), report)
            }
            Err(refusal) => {
                conclusion.details.insert("error".to_owned(), refusal.to_json()["error"].take());
                ("refused", refusal.message.clone(), refusal.render())
            }
        }
    };
    (conclusion.result, conclusion.summary, conclusion.report) = (result.to_owned(), summary, report);
}

fn describe_exception(exception: &Value) -> String {
    let mut text =
        format!("uncaught {}", report::first_line(exception["message"].as_str().unwrap_or_default()));
    if let Some(file) = exception["file"].as_str() {
        text += &format!(", at {file}:{}:{}", exception["line"], exception["column"]);
    }
    text
}

fn compare_output(test: &Path, output: &str) -> Result<Option<Mismatch>, Refusal> {
    let beside = ["out", "OUT"].map(|extension| test.with_extension(extension));
    // A broken link is an error, and not a test with no expected output.
    let Some(path) = beside.iter().find(|path| path.symlink_metadata().is_ok()) else { return Ok(None) };
    let [expected, printed] = [&files::read_text(path)?, output].map(with_plain_line_ends);
    Ok(Mismatch::of_output([&path.display().to_string(), "the test"], [&expected, &printed]))
}

/// Editors differ in how they end a line, and in whether they end the last one.
fn with_plain_line_ends(text: &str) -> String {
    text.lines().flat_map(|line| [line, "\n"]).collect()
}

#[derive(Default)]
pub struct KnownFailures {
    tests: BTreeSet<PathBuf>,
    /// One for each line that names no file.
    pub complaints: Vec<String>,
}

impl KnownFailures {
    pub fn read(list: &Path) -> Result<KnownFailures, Refusal> {
        let mut known = KnownFailures::default();
        for (index, (_, line)) in diagnostic::lines(&files::read_text(list)?).enumerate() {
            let name = line.split(" #").next().unwrap_or_default().trim().trim_matches('"');
            if name.is_empty() || name.starts_with('#') {
                continue;
            }
            let path = list.with_file_name("").join(name.replace('\\', "/"));
            if path.is_file() {
                known.tests.insert(discovery::identity(&path));
            } else {
                known.complaints.push(format!("{}:{}: there is no test {path:?}", list.display(), index + 1));
            }
        }
        Ok(known)
    }

    pub fn mark(&self, test: &Path, conclusion: &mut Conclusion) {
        conclusion.known_failure = self.tests.contains(&discovery::identity(test));
        if conclusion.is_unexpected_pass() {
            conclusion.summary = format!("a known failure that now passes; {}", conclusion.summary);
        }
    }
}
