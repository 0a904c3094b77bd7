//! The report for people.

use std::fmt::Display;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use willjoin_analyzer::checks::{Analysis, ClusterSummary, Issue, Verdict};
use willjoin_analyzer::sim::{Mark, Status, Step};
use willjoin_model::{Finding, Location, NeedKind, Severity};

use super::words::{self, plain};
use super::{Run, Trace};
use crate::coverage::Coverage;

const RED: Style = AnsiColor::BrightRed.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default();
const BOLD: Style = Style::new().bold();

pub(super) fn report(analysis: &Analysis, run: &Run) -> String {
    let mut page = Page::default();
    for issue in &analysis.issues {
        page.issue(issue);
    }
    for (title, items) in words::appendices(analysis, run) {
        page.list(&title.to_lowercase(), &items);
    }
    let width =
        analysis.clusters.iter().map(|cluster| plain(&cluster.name).chars().count()).max().unwrap_or(0);
    for cluster in &analysis.clusters {
        page.cluster(cluster, width);
    }
    page.line(paint(BOLD, words::summary(analysis)));
    page.0
}

/// Findings alone, with no summary.
pub(crate) fn issues(issues: &[Issue]) -> String {
    let mut page = Page::default();
    issues.iter().for_each(|issue| page.issue(issue));
    page.0
}

/// What `willjoin fix` mends and leaves. `written` counts the files, if it has changed them.
pub(crate) fn fix_account(
    mended: &[(String, Vec<String>)],
    left: &[(&Finding, Option<String>)],
    unknowns: usize,
    written: Option<usize>,
) -> String {
    let mut page = Page::default();
    for (title, effects) in mended {
        page.line(format!("{} {}", paint(GREEN, "patch:"), plain(title)));
        effects.iter().for_each(|effect| page.field("it also", effect));
    }
    for (finding, command) in left {
        page.line(format!(
            "{} {}",
            paint(RED, format!("no patch[{}]:", finding.rule.id)),
            plain(&finding.message)
        ));
        finding.causes.iter().take(1).for_each(|cause| page.field("in", &words::origin(cause)));
        page.field("fix", words::fix(finding));
        command.iter().for_each(|line| page.field("or run", line));
    }
    let mut summary = vec![format!(
        "{} left",
        words::counted(left.len(), "error").unwrap_or_else(|| "no error".to_owned())
    )];
    summary.extend(words::counted(unknowns, "unknown").map(|own| format!("`willjoin check` also has {own}")));
    summary.extend(
        written
            .and_then(|own| words::counted(own, "file"))
            .map(|own| format!("{own} changed, so plan again before you apply")),
    );
    page.line(paint(BOLD, summary.join("; ")));
    page.0
}

/// What was read, with no findings.
pub(crate) fn coverage(coverage: &[Coverage]) -> String {
    let mut page = Page::default();
    page.list("read", &coverage.iter().flat_map(words::coverage).collect::<Vec<_>>());
    page.0
}

pub(super) fn trace(trace: &Trace) -> String {
    let mut page = Page::default();
    page.line(format!("{} -> {}", plain(&trace.from), plain(&trace.to)));
    page.path(&trace.path);
    page.line("");
    for fault in &trace.faults {
        let word = if fault.mark == Mark::Unknown { "UNKNOWN" } else { words::mark(fault.mark) };
        page.line(format!(
            "{}[{}]: {}",
            mark(fault.mark, word),
            fault.blame.rule.id,
            plain(&fault.blame.label)
        ));
        fault.part.iter().for_each(|part| page.field("only", part));
        fault.blame.causes.iter().for_each(|cause| page.field("cause", &words::origin(cause)));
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

    fn issue(&mut self, issue: &Issue) {
        self.heading(&issue.finding, words::standing(&issue.standing));
        if let Some(flow) = issue.flows.first() {
            self.line(plain(&format!("  {}", words::flow(flow))));
            self.path(&issue.path);
        }
        words::details(issue).iter().for_each(|(heading, text)| self.field(heading, text));
        for line in words::diff(issue) {
            let style = match line.chars().next() {
                Some('+') => GREEN,
                Some('-') => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            self.line(format!("    {}", paint(style, line)));
        }

        if let Some(lines) = super::policy_entries::lines_to_paste(issue) {
            self.line("  or, if you know this to hold, add it to willjoin.toml with your reason:");
            lines.lines().for_each(|line| self.line(format!("    {line}")));
        }
        self.field("more", &words::explain_command(&issue.finding));
        self.line("");
    }

    /// The title, and the first cause with its source line if there is one.
    fn heading(&mut self, finding: &Finding, aside: Option<String>) {
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Unknown => Level::WARNING.with_name("unknown"),
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let aside = aside.map(|aside| format!(" ({aside})")).unwrap_or_default();
        let mut group = Group::with_title(
            level.primary_title(plain(&format!("{}{aside}", finding.message))).id(finding.rule.id),
        );
        let cause = finding.causes.first();
        let label = finding.label.as_deref().map(plain);
        let snippet = cause.and_then(|cause| snippet(words::own_location(cause)?, label.clone()));
        let has_snippet = snippet.is_some();
        group = group.elements(snippet);
        self.line(Renderer::styled().render(&[group]));

        let Some(cause) = cause else { return label.iter().for_each(|label| self.field("why", label)) };
        if has_snippet {
            self.field("in", &cause.id);
            let in_module = cause.location.iter().filter(|_| cause.module_call.is_some());
            in_module.for_each(|location| self.field("in the module at", &location.to_string()));
        } else {
            self.field("in", &words::origin(cause));
            label.iter().for_each(|label| self.field("why", label));
        }
    }

    fn path(&mut self, path: &[Step]) {
        for step in path {
            self.line(format!(
                "    {} {:<6} {}",
                mark(step.mark, words::mark(step.mark)),
                words::stage(step),
                plain(&step.text)
            ));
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
                Status::Open => format!("{} {count}{}", words::kind(*kind), paint(GREEN, "ok")),
                Status::Unknown => format!("{} {count}{}", words::kind(*kind), paint(YELLOW, "UNKNOWN")),
                Status::Blocked => format!("{} {count}{}", words::kind(*kind), paint(RED, "BLOCKED")),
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

fn mark(mark: Mark, word: &str) -> String {
    let style = match mark {
        Mark::Ok => GREEN,
        Mark::Risk | Mark::Unknown => YELLOW,
        Mark::Drop => RED,
    };
    paint(style, format!("{word:4}"))
}

fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}
