//! JUnit XML: one test for each finding, and one for each cluster that has none that counts.

use std::collections::HashSet;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use willjoin_analyzer::checks::{Analysis, Issue, Verdict};
use willjoin_model::Severity;

use super::words::{self, plain};

pub(super) fn report(analysis: &Analysis) -> anyhow::Result<String> {
    let mut suite = TestSuite::new("willjoin");
    let mut names = HashSet::new();
    for issue in &analysis.issues {
        let cause = issue.finding.causes.first().map_or("", |cause| &cause.id);
        let name = plain(&format!("{}: {cause}", issue.finding.rule.id));
        // GitLab keeps only one test of each name.
        let mut candidates =
            (1..).map(|count| if count == 1 { name.clone() } else { format!("{name} ({count})") });
        let name = candidates.find(|name| names.insert(name.clone())).unwrap_or_default();
        suite.add_test_case(finding(name, issue));
    }
    for cluster in analysis.clusters.iter().filter(|cluster| cluster.verdict == Verdict::Pass) {
        let mut case =
            TestCase::new(plain(&format!("nodes join: {}", cluster.id)), TestCaseStatus::success());
        case.set_classname("clusters");
        suite.add_test_case(case);
    }
    let mut report = Report::new("willjoin");
    report.add_test_suite(suite);
    Ok(report.to_string()?)
}

fn finding(name: String, issue: &Issue) -> TestCase {
    let aside = words::standing(&issue.standing);
    let mut status = match (issue.finding.severity, &aside) {
        (_, Some(_)) => TestCaseStatus::skipped(),
        (Severity::Error, None) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        (Severity::Unknown, None) => TestCaseStatus::non_success(NonSuccessKind::Error),
        (Severity::Warning | Severity::Note, None) => TestCaseStatus::success(),
    };
    let title = plain(&format!("{}: {}", words::severity(issue.finding.severity), issue.finding.message));
    let body = [words::body(issue), words::diff(issue)].concat().join("\n");
    status.set_message(aside.map_or_else(|| title.clone(), |aside| plain(&aside))).set_description(&body);
    let mut case = TestCase::new(name, status);
    case.set_classname("findings").set_system_out(format!("{title}\n{body}"));
    case
}
