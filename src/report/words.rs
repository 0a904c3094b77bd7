//! The phrases that several formats share. Each format escapes them in its own way.

use std::collections::HashSet;

use jiff::SignedDuration;
use willjoin_analyzer::checks::{Analysis, Flow, Issue, Standing, Verdict};
use willjoin_analyzer::sim::{Mark, Status, Step};
use willjoin_model::{Finding, Location, NeedKind, Origin, Patch, Protocol, Rule, Severity, Suggestion};
use willjoin_records::Provenance;

use super::Run;
use crate::coverage::Coverage;

/// How many further flows a finding lists before it counts the rest.
const FLOWS_SHOWN: usize = 8;

pub(super) const KINDS: [NeedKind; 4] =
    [NeedKind::ApiServer, NeedKind::Imds, NeedKind::Dns, NeedKind::Egress];

pub(super) fn kind(kind: NeedKind) -> &'static str {
    match kind {
        NeedKind::ApiServer => "api-server",
        NeedKind::Imds => "imds",
        NeedKind::Dns => "dns",
        NeedKind::Egress => "egress",
        NeedKind::Cluster => "cluster",
    }
}

pub(super) fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Unknown => "unknown",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

pub(super) fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Unknown => "unknown",
        Verdict::Fail => "fail",
    }
}

pub(super) fn status(status: Status) -> &'static str {
    match status {
        Status::Open => "ok",
        Status::Unknown => "unknown",
        Status::Blocked => "blocked",
    }
}

pub(super) fn mark(mark: Mark) -> &'static str {
    match mark {
        Mark::Ok => "ok",
        Mark::Risk => "RISK",
        Mark::Unknown => "?",
        Mark::Drop => "DROP",
    }
}

pub(super) fn stage(step: &Step) -> &'static str {
    if step.is_reply { "reply" } else { step.stage }
}

pub(super) fn standing_name(standing: &Standing) -> &'static str {
    match standing {
        Standing::Open => "open",
        Standing::AlreadyThere => "already-there",
        Standing::Waived { .. } => "waived",
    }
}

/// Why a finding does not count, if it does not.
pub(super) fn standing(standing: &Standing) -> Option<String> {
    match standing {
        Standing::Open => None,
        Standing::AlreadyThere => Some("already there".to_owned()),
        Standing::Waived { reason, until: None } => Some(format!("waived: {reason}")),
        Standing::Waived { reason, until: Some(last) } => Some(format!("waived until {last}: {reason}")),
    }
}

pub(super) fn summary(analysis: &Analysis) -> String {
    let open = [Severity::Error, Severity::Unknown, Severity::Warning]
        .map(|level| counted(analysis.count(level), severity(level)));
    let is_waived = |issue: &&Issue| matches!(issue.standing, Standing::Waived { .. });
    let aside = [
        (
            analysis.issues.iter().filter(|issue| issue.standing == Standing::AlreadyThere).count(),
            "already there",
        ),
        (analysis.issues.iter().filter(is_waived).count(), "waived"),
        (analysis.resolved.len(), "resolved"),
        (analysis.unaffected, "more in the cloud not affected"),
    ];
    let aside: Vec<_> =
        aside.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    let open: Vec<_> = open.into_iter().flatten().collect();
    let place = counted(analysis.clusters.len(), "cluster")
        .map(|clusters| format!(" in {clusters}"))
        .unwrap_or_default();
    let is_old = analysis.issues.iter().any(|issue| issue.standing == Standing::AlreadyThere);
    let (headline, rest) = match analysis.verdict() {
        Verdict::Pass if place.is_empty() && open.is_empty() && analysis.unaffected == 0 => {
            ("nothing to check: the input holds no cluster".to_owned(), aside)
        }
        Verdict::Pass => {
            (format!("no {}blocker found{place}", if is_old { "new " } else { "" }), [open, aside].concat())
        }
        _ => (format!("{}{place}", open.join(", ")), aside),
    };
    if rest.is_empty() { headline } else { format!("{headline}; {}", rest.join(", ")) }
}

/// The title of the list of subscriptions and regions.
pub(super) const READ: &str = "Read";

/// The lists that end a report, by title.
pub(super) fn appendices(analysis: &Analysis, run: &Run) -> [(&'static str, Vec<String>); 6] {
    let passed_over =
        counted(run.files.passed_over, "file").map(|files| format!("{files} that willjoin does not read"));
    let resolved = analysis.resolved.iter().map(|finding| format!("{}: {}", finding.rule, finding.message));
    [
        ("Resolved", resolved.collect()),
        (READ, run.coverage.iter().flat_map(coverage).collect()),
        ("Passed over", passed_over.into_iter().collect()),
        ("Probed", analysis.probes.iter().flat_map(super::probe::account).collect()),
        ("Assumed", analysis.assumptions.clone()),
        ("Not checked", analysis.not_checked.clone()),
    ]
}

/// A line for the subscription or region, and one for each read that failed there.
pub(super) fn coverage(coverage: &Coverage) -> Vec<String> {
    let (scope, source, found) = (scope(coverage), source(coverage), found(coverage));
    let gaps = coverage.gaps.iter().map(|gap| format!("{scope}: failed {} ({})", gap.permission, gap.reason));
    std::iter::once(format!("{scope}, {source}: {found}")).chain(gaps).collect()
}

pub(super) fn scope(coverage: &Coverage) -> String {
    format!("{} {}", coverage.title, coverage.scope)
}

pub(super) fn source(coverage: &Coverage) -> String {
    match (coverage.source, coverage.age) {
        (Provenance::Live, _) => "live".to_owned(),
        (Provenance::Snapshot, Some(age)) => {
            format!("a snapshot {:#} old", SignedDuration::from_mins(age.as_mins().max(0)))
        }
        (Provenance::Export | Provenance::Snapshot, _) => "an export of unknown age".to_owned(),
    }
}

pub(super) fn found(coverage: &Coverage) -> String {
    match coverage.clusters {
        _ if !coverage.is_used => "too old to use".to_owned(),
        Some(0) if coverage.unlisted.is_some() => "clusters not listed".to_owned(),
        Some(count) => counted(count, "cluster").unwrap_or_else(|| "no cluster".to_owned()),
        None => "its network only".to_owned(),
    }
}

pub(super) fn counted(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
}

pub(super) fn destination(flow: &Flow) -> String {
    match (flow.kind, flow.protocol) {
        (NeedKind::Dns, _) => format!("look-up of {}", flow.to),
        (_, Protocol::Tcp) => format!("{}:{}", flow.to, flow.port),
        (_, Protocol::Udp) => format!("{}:{}/udp", flow.to, flow.port),
    }
}

/// The flow whose path a finding shows.
pub(super) fn flow(flow: &Flow) -> String {
    let only = flow.part.as_ref().map(|part| format!(", for {part}")).unwrap_or_default();
    format!("pool {} ({}) -> {}{only}", flow.pool, flow.from, destination(flow))
}

pub(super) fn origin(origin: &Origin) -> String {
    match (&origin.module_call, &origin.location) {
        (Some(own), Some(location)) => format!("{} ({own}, in the module at {location})", origin.id),
        (_, Some(location)) => format!("{} ({location})", origin.id),
        (_, None) => origin.id.to_string(),
    }
}

/// The first cause's place in the user's own files.
pub(super) fn own_location(origin: &Origin) -> Option<&Location> {
    origin.module_call.as_deref().or(origin.location.as_deref())
}

/// The rules that these issues break, by id.
pub(super) fn rules<'i>(issues: impl IntoIterator<Item = &'i Issue>) -> Vec<&'static Rule> {
    let mut rules: Vec<_> = issues.into_iter().map(|issue| issue.finding.rule).collect();
    rules.sort_by_key(|rule| rule.id);
    rules.dedup();
    rules
}

pub(super) fn explain_command(finding: &Finding) -> String {
    format!("willjoin explain {}", finding.rule.id)
}

pub(super) fn fix(finding: &Finding) -> &str {
    finding.fix.as_deref().unwrap_or(finding.rule.fix)
}

/// What follows a finding's path, each with its heading.
pub(super) fn details(Issue { finding, flows, suggestion, .. }: &Issue) -> Vec<(&'static str, String)> {
    let mut details = Vec::new();
    details.extend(others(flows.iter().map(destination)).map(|list| ("also to", list)));
    details.extend(
        others(flows.iter().map(|flow| format!("{}/{}", flow.cluster_name, flow.pool)))
            .map(|list| ("also from", list)),
    );
    details.extend(finding.notes.iter().map(|note| ("note", note.clone())));
    details.extend(finding.causes.iter().skip(1).map(|cause| ("see also", origin(cause))));
    details.extend(finding.symptom.iter().map(|symptom| ("you would see", symptom.clone())));
    details.push((
        if finding.severity == Severity::Unknown { "to settle it" } else { "fix" },
        fix(finding).to_owned(),
    ));
    match suggestion {
        Some(Suggestion::Untried) => details.push(("patch", "`willjoin fix` may have one".to_owned())),
        Some(Suggestion::Command(line)) => details.push(("or run", line.clone())),
        Some(Suggestion::Patch(patch)) => {
            details.push(("patch", patch.title.clone()));
            details.extend(patch.effects.iter().map(|own| ("the patch also", own.clone())));
        }
        None => {}
    }
    details
}

pub(super) fn patch(issue: &Issue) -> Option<&Patch> {
    if let Some(Suggestion::Patch(patch)) = &issue.suggestion { Some(patch) } else { None }
}

/// The lines of a finding's patch, for people to read.
pub(super) fn diff(issue: &Issue) -> Vec<String> {
    let lines = patch(issue).into_iter().flat_map(|own| own.diff.lines());
    lines.map(|line| line.split('\t').map(plain).collect::<Vec<_>>().join("\t")).collect()
}

/// All but the first of the distinct items.
fn others(items: impl Iterator<Item = String>) -> Option<String> {
    let mut seen = HashSet::new();
    let others: Vec<_> = items.filter(|item| seen.insert(item.clone())).skip(1).collect();
    match others.split_at_checked(FLOWS_SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            Some(format!("{} and {} more", shown.join(", "), rest.len()))
        }
        _ => (!others.is_empty()).then(|| others.join(", ")),
    }
}

/// A whole finding below its title, as lines of plain text.
pub(super) fn body(issue: &Issue) -> Vec<String> {
    let Issue { finding, flows, path, .. } = issue;
    let cause = finding.causes.first().map(origin);
    let mut lines: Vec<_> = [cause, finding.label.clone()].into_iter().flatten().collect();
    lines.extend(flows.first().map(flow));
    lines.extend(path.iter().map(|step| format!("  {:4} {:6} {}", mark(step.mark), stage(step), step.text)));
    lines.extend(details(issue).into_iter().map(|(heading, text)| format!("{heading}: {text}")));
    lines.push(format!("more: {}", explain_command(finding)));
    lines.iter().map(|line| plain(line)).collect()
}

/// Names come from the input, and must not be able to start a line or steer a terminal.
pub(super) fn plain(text: &str) -> String {
    let is_unsafe = |character: char| {
        character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let text: String =
        text.chars().map(|character| if is_unsafe(character) { '\u{fffd}' } else { character }).collect();
    // Pipelines take `##vso[` and `##[` for commands anywhere in a line of their log.
    let text = if text.contains("##") { text.replace('#', "#\u{2060}") } else { text };
    // Actions takes `::` for one at the start of a line, even after spaces.
    if text.trim_start().starts_with("::") { text.replacen(':', "\u{2060}:", 1) } else { text }
}

/// The same for each line of a message.
pub(crate) fn plain_lines(text: &str) -> String {
    text.lines().map(|line| plain(line) + "\n").collect()
}
