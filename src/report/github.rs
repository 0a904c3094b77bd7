//! GitHub Actions workflow commands, which put each finding on its line.

use willjoin_analyzer::checks::{Analysis, Issue, Standing};
use willjoin_model::Severity;

use super::Repository;
use super::words::{self, plain};

pub(super) fn report(analysis: &Analysis, repository: &Repository) -> String {
    let mut text: String = analysis.issues.iter().map(|issue| annotation(issue, repository)).collect();
    text += &words::summary(analysis);
    text + "\n"
}

fn annotation(issue: &Issue, repository: &Repository) -> String {
    let finding = &issue.finding;
    let command = match finding.severity {
        _ if issue.standing != Standing::Open => "notice",
        Severity::Error => "error",
        Severity::Unknown | Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let place = finding.causes.iter().find_map(words::own_location);
    let place = place
        .map(|place| format!("file={},line={},", property(&repository.path_of(&place.file)), place.line))
        .unwrap_or_default();
    let aside = words::standing(&issue.standing).map(|aside| format!(" ({aside})")).unwrap_or_default();
    let title = format!("willjoin {}: {}{aside}", words::severity(finding.severity), finding.rule.id);
    let lines: Vec<_> = [plain(&finding.message)]
        .into_iter()
        .chain(words::body(issue))
        .chain(words::diff(issue))
        .map(|line| line.replace('%', "%25"))
        .collect();
    format!("::{command} {place}title={}::{}\n", property(&title), lines.join("%0A"))
}

fn property(text: &str) -> String {
    plain(text).replace('%', "%25").replace(':', "%3A").replace(',', "%2C")
}
