//! The table of clusters, the gravest first.

use std::collections::HashMap;

use maud::{Markup, html};
use willjoin_analyzer::checks::{Analysis, ClusterSummary, Issue, Standing};
use willjoin_model::Severity;

use crate::report::words::{self, KINDS, plain};

const HEADINGS: [&str; 8] =
    ["Cluster", "Verdict", "API server", "IMDS", "DNS", "Egress", "Configuration", "Findings"];

/// A finding, and its place in the report.
type Numbered<'a> = (usize, &'a Issue);

pub(super) fn table(analysis: &Analysis) -> Markup {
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
    super::table("clusters", &HEADINGS, &rows.collect::<Vec<_>>())
}

fn row(cluster: &ClusterSummary, is_unique: bool, issues: &[Numbered<'_>]) -> Markup {
    let cell = |word: &str| html! { td class=(word) { (word) } };
    let mut classes: Vec<_> =
        issues.iter().map(|(_, issue)| format!("has-{}", words::severity(issue.finding.severity))).collect();
    classes.dedup();
    let (name, id) = (plain(&cluster.name), plain(&cluster.id));
    html! {
        tr class=(classes.join(" ")) data-search={ (name) " " (id) } {
            th scope="row" title=(id) { (name) @if !is_unique { small { (id) } } }
            (cell(words::verdict(cluster.verdict)))
            @for kind in KINDS {
                @match cluster.needs.get(&kind) {
                    Some(tally) => (cell(words::status(tally.status))),
                    None => td { "not checked" },
                }
            }
            (cell(configuration(issues)))
            td { (links(issues)) }
        }
    }
}

/// The gravest of the findings that need no packet.
fn configuration(issues: &[Numbered<'_>]) -> &'static str {
    let counting = issues.iter().filter(|(_, issue)| !matches!(issue.standing, Standing::Waived { .. }));
    let gravest =
        counting.filter(|(_, issue)| issue.flows.is_empty()).map(|(_, issue)| issue.finding.severity).min();
    gravest.filter(|severity| *severity != Severity::Note).map_or("ok", words::severity)
}

/// Only the first is named, so that a row stays one line.
fn links(issues: &[Numbered<'_>]) -> Markup {
    html! {
        @for (position, (number, issue)) in issues.iter().enumerate() {
            @let rule = issue.finding.rule.id;
            @if position > 0 { " " }
            a href={ "#finding-" (number) } title=(rule) { "#" (number + 1) @if position == 0 { "\u{a0}" (rule) } }
        }
    }
}
