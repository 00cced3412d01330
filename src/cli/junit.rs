//! Results as JUnit XML, with one test case for each program.

use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::conclusion::Conclusion;
use super::console::Status;
use super::diagnostic::Refusal;
use super::files;

#[derive(Clone, Copy)]
pub struct JUnit<'a> {
    pub path: &'a Path,
    /// `check` or `test`.
    pub command: &'static str,
}

impl JUnit<'_> {
    pub fn write(&self, conclusions: &[Conclusion]) -> Result<(), Refusal> {
        let mut suite = TestSuite::new(format!("phidelity {}", self.command));
        suite.add_test_cases(conclusions.iter().map(|conclusion| self.test_case(conclusion)));
        let xml = Report::new("phidelity").add_test_suite(suite).to_string();
        let xml =
            xml.map_err(|error| Refusal::new("io", format!("cannot make the JUnit report: {error}")))?;
        // XML forbids these two, as it does the control characters that quick-junit removes.
        files::write(self.path, &xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
    }

    /// Written at the start, so that a run that never ends leaves no earlier run's report in place.
    pub fn write_in_case_of_a_kill(&self, conclusions: &[Conclusion]) -> Result<(), Refusal> {
        let is_stream = self.path.exists() && !self.path.is_file() && !self.path.is_dir();
        if is_stream { Ok(()) } else { self.write(conclusions) }
    }

    fn test_case(&self, conclusion: &Conclusion) -> TestCase {
        let Conclusion { file, result, summary, report, seconds, .. } = conclusion;
        let mut status = match conclusion.status() {
            Status::Ok if result == "ok" => TestCaseStatus::success(),
            Status::Ok => TestCaseStatus::skipped(),
            Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Status::Refused | Status::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        status.set_type(conclusion.label()).set_message(summary).set_description(report);
        let mut case = TestCase::new(file, status);
        case.set_classname(format!("phidelity.{}", self.command)).set_time(Duration::from_secs_f64(*seconds));
        // A case that passes has no message of its own.
        if result == "ok" && (conclusion.exception().is_some() || conclusion.known_failure) {
            case.set_system_out(summary);
        }
        case
    }
}
