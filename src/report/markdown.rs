//! Markdown, for a pull request's comment or a job's summary.

use willjoin_analyzer::checks::{Analysis, ClusterSummary, Issue, Verdict};

use super::Run;
use super::words::{self, KINDS, plain};

/// A comment holds 65,536 characters, so a large estate is cut short.
const MOST_FINDINGS: usize = 25;
const MOST_CLUSTERS: usize = 50;

pub(super) fn report(analysis: &Analysis, run: &Run) -> String {
    let mut lines = vec![format!("## willjoin: {}", escape(&words::summary(analysis))), String::new()];
    let mut clusters: Vec<_> = analysis.clusters.iter().collect();
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.verdict));
    if !clusters.is_empty() {
        lines.push(
            "| Cluster | Verdict | API server | IMDS | DNS | Egress |\n|---|---|---|---|---|---|".to_owned(),
        );
        lines.extend(clusters.iter().take(MOST_CLUSTERS).map(|cluster| row(cluster)));
        lines.push(String::new());
        lines.extend(more(clusters.len(), MOST_CLUSTERS, "clusters"));
    }
    lines.extend(analysis.issues.iter().take(MOST_FINDINGS).map(finding));
    lines.extend(more(analysis.issues.len(), MOST_FINDINGS, "findings"));
    for (title, items) in words::appendices(analysis, run) {
        if !items.is_empty() {
            lines.push(format!("**{title}**\n"));
            lines.extend(items.iter().take(MOST_CLUSTERS).map(|item| format!("- {}", escape(item))));
            lines.push(String::new());
            lines.extend(more(items.len(), MOST_CLUSTERS, "items"));
        }
    }
    lines.join("\n")
}

fn more(count: usize, shown: usize, what: &str) -> Option<String> {
    (count > shown).then(|| format!("{} more {what} are in the full report.\n", count - shown))
}

fn row(cluster: &ClusterSummary) -> String {
    let cells = KINDS.map(|kind| cluster.needs.get(&kind).map_or("", |tally| words::status(tally.status)));
    let strong = if cluster.verdict == Verdict::Pass { "" } else { "**" };
    format!(
        "| {} | {strong}{}{strong} | {} |",
        escape(&cluster.name),
        words::verdict(cluster.verdict),
        cells.join(" | ")
    )
}

fn finding(issue: &Issue) -> String {
    let finding = &issue.finding;
    let aside =
        words::standing(&issue.standing).map(|aside| format!(" ({})", escape(&aside))).unwrap_or_default();
    let mut text = format!(
        "### {} `{}`{aside}\n\n{}\n\n",
        words::severity(finding.severity),
        finding.rule.id,
        escape(&finding.message)
    );
    text += &fenced("text", &words::body(issue).join("\n"));
    if words::patch(issue).is_some() {
        text += &format!("\n{}", fenced("diff", &words::diff(issue).join("\n")));
    }
    if let Some(lines) = super::policy_entries::lines_to_paste(issue) {
        text += &format!(
            "\nIf you know this to hold, add it to `willjoin.toml` with your reason:\n\n{}",
            fenced("toml", &lines)
        );
    }
    text
}

/// A block whose fence is longer than any run of backticks in it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}\n")
}

fn escape(text: &str) -> String {
    let escape = |character: char| match character {
        // A backslash does not keep GitHub from making a mention or a link, but a word joiner does.
        '@' | ':' => format!("{character}\u{2060}"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '#' | '!' | '&' | '~' | '$' => {
            format!("\\{character}")
        }
        _ => character.to_string(),
    };
    plain(text).chars().map(escape).collect::<String>().replace(":\u{2060} ", ": ")
}
