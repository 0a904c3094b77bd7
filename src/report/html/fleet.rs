//! The table of clusters, the gravest first.

use std::collections::HashMap;

use willjoin_analyzer::checks::{Analysis, ClusterSummary, Issue, Standing};
use willjoin_model::Severity;

use super::escape;
use crate::report::words::{self, KINDS};

const HEADINGS: [&str; 8] =
    ["Cluster", "Verdict", "API server", "IMDS", "DNS", "Egress", "Configuration", "Findings"];

/// A finding, and its place in the report.
type Numbered<'a> = (usize, &'a Issue);

pub(super) fn table(analysis: &Analysis) -> String {
    let mut issues: HashMap<&str, Vec<Numbered<'_>>> = HashMap::new();
    for (number, issue) in analysis.issues.iter().enumerate() {
        for cluster in &issue.finding.clusters {
            issues.entry(cluster).or_default().push((number, issue));
        }
    }
    let mut namesakes: HashMap<&str, usize> = HashMap::new();
    analysis.clusters.iter().for_each(|cluster| *namesakes.entry(&cluster.name).or_default() += 1);
    let mut clusters: Vec<_> = analysis.clusters.iter().collect();
    clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.verdict));
    let rows = clusters.iter().map(|cluster| {
        let is_unique = namesakes.get(&*cluster.name) == Some(&1);
        row(cluster, is_unique, issues.get(&*cluster.id).map_or(&[], Vec::as_slice))
    });
    super::table("clusters", &HEADINGS, rows)
}

fn row(cluster: &ClusterSummary, is_unique: bool, issues: &[Numbered<'_>]) -> String {
    let cell = |word: &str| format!("<td class=\"{word}\">{word}</td>");
    let flows = KINDS.map(|kind| match cluster.needs.get(&kind) {
        Some(tally) => cell(words::status(tally.status)),
        None => "<td>not checked</td>".to_owned(),
    });
    let cells = [cell(words::verdict(cluster.verdict)), flows.concat(), cell(configuration(issues))].concat();
    let mut classes: Vec<_> =
        issues.iter().map(|(_, issue)| format!("has-{}", words::severity(issue.finding.severity))).collect();
    classes.dedup();
    let (name, id) = (escape(&cluster.name), escape(&cluster.id));
    let shown_id = if is_unique { String::new() } else { format!("<small>{id}</small>") };
    format!(
        "<tr class=\"{}\" data-search=\"{name} {id}\"><th scope=\"row\" title=\"{id}\">{name}{shown_id}</th>\
         {cells}<td>{}</td></tr>\n",
        classes.join(" "),
        links(issues),
    )
}

/// The gravest of the findings that need no packet.
fn configuration(issues: &[Numbered<'_>]) -> &'static str {
    let counting = issues.iter().filter(|(_, issue)| !matches!(issue.standing, Standing::Waived { .. }));
    let gravest =
        counting.filter(|(_, issue)| issue.flows.is_empty()).map(|(_, issue)| issue.finding.severity).min();
    gravest.filter(|severity| *severity != Severity::Note).map_or("ok", words::severity)
}

/// Only the first is named, so that a row stays one line.
fn links(issues: &[Numbered<'_>]) -> String {
    let links = issues.iter().enumerate().map(|(place, (number, issue))| {
        let rule = issue.finding.rule.id;
        let name = if place == 0 { format!("&nbsp;{rule}") } else { String::new() };
        format!("<a href=\"#finding-{number}\" title=\"{rule}\">#{}{name}</a>", number + 1)
    });
    links.collect::<Vec<_>>().join(" ")
}
