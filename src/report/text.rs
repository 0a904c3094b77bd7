//! The report for people.

use std::fmt::Display;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use willjoin_model::{Finding, Location, NeedKind, Origin, Protocol, Severity};

use super::{Trace, kind_name};
use crate::checks::{Analysis, ClusterSummary, Flow, Issue, Verdict};
use crate::sim::{Mark, Status, Step};

const RED: Style = AnsiColor::BrightRed.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default();
const BOLD: Style = Style::new().bold();

/// How many further flows a finding lists before it counts the rest.
const FLOWS_SHOWN: usize = 8;

pub(super) fn report(analysis: &Analysis) -> String {
    let mut page = Page::default();
    for issue in &analysis.issues {
        page.issue(issue);
    }
    page.list("assumed", &analysis.assumptions);
    page.list("not checked", &analysis.not_checked);
    let width =
        analysis.clusters.iter().map(|cluster| plain(&cluster.name).chars().count()).max().unwrap_or(0);
    for cluster in &analysis.clusters {
        page.cluster(cluster, width);
    }
    page.line(paint(BOLD, summary(analysis)));
    page.0
}

/// Findings alone, with no summary.
pub(crate) fn issues(issues: &[Issue]) -> String {
    let mut page = Page::default();
    issues.iter().for_each(|issue| page.issue(issue));
    page.0
}

pub(super) fn trace(trace: &Trace) -> String {
    let mut page = Page::default();
    page.line(format!("{} -> {}", plain(&trace.from), plain(&trace.to)));
    page.path(&trace.path);
    page.line("");
    for fault in &trace.faults {
        page.line(format!("{}[{}]: {}", mark(fault.mark, 0), fault.blame.rule.id, plain(&fault.blame.label)));
        fault.part.iter().for_each(|part| page.field("only", part));
        fault.blame.causes.iter().for_each(|cause| page.field("cause", &describe(cause)));
        page.field("fix", fault.blame.fix.as_deref().unwrap_or(fault.blame.rule.fix));
        page.line("");
    }
    page.list("assumed", &trace.assumptions);
    page.line(match trace.status {
        Status::Open => paint(GREEN, "open"),
        Status::Unknown => paint(YELLOW, "unknown"),
        Status::Blocked => paint(RED, "blocked"),
    });
    page.0
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, line: impl AsRef<str>) {
        self.0.push_str(line.as_ref());
        self.0.push('\n');
    }

    fn field(&mut self, name: &str, text: &str) {
        self.line(format!("  {} {}", paint(BOLD, format!("{name}:")), plain(text)));
    }

    fn list(&mut self, title: &str, items: &[String]) {
        if !items.is_empty() {
            self.line(paint(BOLD, format!("{title}:")));
            items.iter().for_each(|item| self.line(format!("  - {}", plain(item))));
            self.line("");
        }
    }

    fn issue(&mut self, Issue { finding, flows, path }: &Issue) {
        self.heading(finding);
        if let Some((first, others)) = flows.split_first() {
            let only = first.part.as_ref().map(|part| format!(", for {part}")).unwrap_or_default();
            self.line(plain(&format!(
                "  pool {} ({}) -> {}{only}",
                first.pool,
                first.from,
                destination(first)
            )));
            self.path(path);
            self.other_flows(first, others);
        }
        finding.notes.iter().for_each(|note| self.field("note", note));
        finding.causes.iter().skip(1).for_each(|cause| self.field("see also", &describe(cause)));
        finding.symptom.iter().for_each(|symptom| self.field("you would see", symptom));
        let remedy = if finding.severity == Severity::Unknown { "to settle it" } else { "fix" };
        self.field(remedy, finding.fix.as_deref().unwrap_or(finding.rule.fix));
        self.line("");
    }

    /// The title, and the first cause with its source line if there is one.
    fn heading(&mut self, finding: &Finding) {
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Unknown => Level::WARNING.with_name("unknown"),
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(plain(&finding.message)).id(finding.rule.id));
        let cause = finding.causes.first();
        let label = finding.label.as_deref().map(plain);
        let snippet = cause.and_then(|cause| snippet(cause.location.as_ref()?, label.clone()));
        let has_snippet = snippet.is_some();
        group = group.elements(snippet);
        self.line(Renderer::styled().render(&[group]));

        let Some(cause) = cause else { return label.iter().for_each(|label| self.field("why", label)) };
        if has_snippet {
            self.field("in", &cause.id);
        } else {
            self.field("in", &describe(cause));
            label.iter().for_each(|label| self.field("why", label));
        }
        cause.module_call.iter().for_each(|call| self.field("through the module call at", &call.to_string()));
    }

    fn path(&mut self, path: &[Step]) {
        for step in path {
            let stage = if step.is_reply { "reply" } else { step.stage };
            self.line(format!("    {} {stage:<6} {}", mark(step.mark, 4), plain(&step.text)));
        }
    }

    fn other_flows(&mut self, first: &Flow, others: &[Flow]) {
        let mut destinations = vec![destination(first)];
        let mut pools = vec![format!("{}/{}", first.cluster_name, first.pool)];
        for flow in others {
            let pool = format!("{}/{}", flow.cluster_name, flow.pool);
            for (seen, item) in [(&mut destinations, destination(flow)), (&mut pools, pool)] {
                if !seen.iter().rev().any(|earlier| *earlier == item) {
                    seen.push(item);
                }
            }
        }
        for (name, all) in [("also to", destinations), ("also from", pools)] {
            let shown: Vec<_> = all.iter().skip(1).take(FLOWS_SHOWN).map(String::as_str).collect();
            match all.len().saturating_sub(1 + FLOWS_SHOWN) {
                _ if shown.is_empty() => {}
                0 => self.field(name, &shown.join(", ")),
                more => self.field(name, &format!("{} and {more} more", shown.join(", "))),
            }
        }
    }

    fn cluster(&mut self, cluster: &ClusterSummary, width: usize) {
        let mut cells = vec![paint(BOLD, format!("{:width$}", plain(&cluster.name)))];
        for (kind, tally) in &cluster.needs {
            let count = if *kind == NeedKind::Egress {
                format!("{}/{} ", tally.open, tally.total)
            } else {
                String::new()
            };
            cells.push(match tally.status {
                Status::Open => format!("{} {count}{}", kind_name(*kind), paint(GREEN, "ok")),
                Status::Unknown => format!("{} {count}{}", kind_name(*kind), paint(YELLOW, "UNKNOWN")),
                Status::Blocked => format!("{} {count}{}", kind_name(*kind), paint(RED, "BLOCKED")),
            });
        }
        // The verdict may rest on a rule that needs no packet, which no cell above shows.
        let flows = cluster.needs.values().map(|tally| tally.status).max();
        match cluster.verdict {
            Verdict::Fail if flows != Some(Status::Blocked) => {
                cells.push(format!("settings {}", paint(RED, "ERROR")))
            }
            Verdict::Unknown if flows != Some(Status::Unknown) => {
                cells.push(format!("settings {}", paint(YELLOW, "UNKNOWN")));
            }
            Verdict::Pass if flows.is_none() => cells.push(format!("settings {}", paint(GREEN, "ok"))),
            _ => {}
        }
        self.line(cells.join("   "));
    }
}

fn snippet(
    location: &Location,
    label: Option<String>,
) -> Option<Snippet<'static, annotate_snippets::Annotation<'static>>> {
    let line = plain(&location.excerpt.as_deref()?.replace('\t', "  "));
    let span = line.len() - line.trim_start().len()..line.trim_end_matches([' ', '{']).len();
    let annotation = AnnotationKind::Primary.span(Some(span).filter(|span| !span.is_empty())?).label(label);
    Some(
        Snippet::source(line)
            .path(plain(&location.file))
            .line_start(location.line as usize)
            .annotation(annotation),
    )
}

fn summary(analysis: &Analysis) -> String {
    let counts = [(Severity::Error, "error"), (Severity::Unknown, "unknown"), (Severity::Warning, "warning")];
    let counts = counts.into_iter().map(|(severity, noun)| (analysis.count(severity), noun));
    let counts: Vec<_> =
        counts.filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
    let clusters = counted(analysis.clusters.len(), "cluster");
    match (analysis.verdict(), analysis.clusters.is_empty(), counts.join(", ")) {
        (Verdict::Pass, true, counts) if counts.is_empty() => {
            "nothing to check: the input holds no cluster".to_owned()
        }
        (Verdict::Pass, true, counts) => format!("no blocker found; {counts}"),
        (Verdict::Pass, false, counts) if counts.is_empty() => format!("no blocker found in {clusters}"),
        (Verdict::Pass, false, counts) => format!("no blocker found in {clusters}; {counts}"),
        (_, true, counts) => counts,
        (_, false, counts) => format!("{counts} in {clusters}"),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn destination(flow: &Flow) -> String {
    match (flow.kind, flow.protocol) {
        (NeedKind::Dns, _) => format!("look-up of {}", flow.to),
        (_, Protocol::Tcp) => format!("{}:{}", flow.to, flow.port),
        (_, Protocol::Udp) => format!("{}:{}/udp", flow.to, flow.port),
    }
}

fn describe(origin: &Origin) -> String {
    match &origin.location {
        Some(location) => format!("{} ({location})", origin.id),
        None => origin.id.to_string(),
    }
}

fn mark(mark: Mark, width: usize) -> String {
    let (style, word) = match mark {
        Mark::Ok => (GREEN, "ok"),
        Mark::Risk => (YELLOW, "RISK"),
        Mark::Unknown => (YELLOW, if width == 0 { "UNKNOWN" } else { "?" }),
        Mark::Drop => (RED, "DROP"),
    };
    paint(style, format!("{word:width$}"))
}

fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Names come from the input, and must not be able to start a line or steer the terminal.
fn plain(text: &str) -> String {
    text.chars().map(|character| if character.is_control() { '\u{fffd}' } else { character }).collect()
}
