//! Results as JUnit XML, with one test case for each program.

use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::check::Conclusion;
use super::console::Status;
use super::diagnostic::Refusal;
use super::files;

pub fn write(path: &Path, conclusions: &[Conclusion]) -> Result<(), Refusal> {
    let mut suite = TestSuite::new("phidelity check");
    suite.add_test_cases(conclusions.iter().map(test_case));
    let mut report = Report::new("phidelity");
    let xml = report.add_test_suite(suite).to_string();
    files::write(
        path,
        &xml.map_err(|error| Refusal::new("io", format!("cannot make the JUnit report: {error}")))?,
    )
}

fn test_case(conclusion: &Conclusion) -> TestCase {
    let mut status = match conclusion.status() {
        Status::Ok => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Refused | Status::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_type(&conclusion.result).set_message(&conclusion.summary).set_description(&conclusion.report);
    let mut case = TestCase::new(&conclusion.file, status);
    case.set_classname("phidelity.check").set_time(Duration::from_secs_f64(conclusion.seconds));
    case
}
