//! The entries of `willjoin.toml` that a report suggests.

use std::collections::HashSet;

use willjoin_analyzer::checks::{Flow, Issue, Standing, missing_object};
use willjoin_analyzer::rules::is_of_probe;
use willjoin_analyzer::sim::Mark;
use willjoin_model::shared_rules::{DEPENDANTS_UNSEEN, VALUE_NOT_KNOWN};
use willjoin_model::{IpSet, Severity};

use super::words::plain;

/// The lines of `willjoin.toml` that settle an unknown, for someone who knows them to be true.
pub(super) fn lines_to_paste(issue: &Issue) -> Option<String> {
    let Issue { finding, flows, standing, .. } = issue;
    if finding.severity != Severity::Unknown || *standing != Standing::Open {
        return None;
    }
    // Each pool must still be walked afterwards. A value that is not known may be any setting of one.
    let leaves_pools =
        !finding.hides_nodes && !finding.clusters.is_empty() && *finding.rule != VALUE_NOT_KNOWN;
    if !leaves_pools && *finding.rule != DEPENDANTS_UNSEEN {
        return None;
    }
    let quoted = |text: &str| plain(&format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")));
    let first = finding.causes.first().map_or("", |cause| &cause.id);
    // No assumption outweighs what a probe saw.
    if flows.is_empty() || is_of_probe(finding.rule) {
        return Some(format!(
            "[[waiver]]\nrule = {}\nresource = {}\nreason = \"\"",
            quoted(finding.rule.id),
            quoted(first)
        ));
    }
    let devices: Vec<_> = finding
        .causes
        .iter()
        .map(|cause| &*cause.id)
        .filter(|id| id.parse::<std::net::IpAddr>().is_ok())
        .collect();
    let at = match (devices.as_slice(), missing_object(finding)) {
        ([device], _) | ([device, ..], None) => device,
        (_, Some(object)) => &**object,
        ([], None) => first,
    };
    let mut lines = vec!["[[assumption]]".to_owned(), format!("at = {}", quoted(at))];
    let list = |key: &str, items: Vec<String>| {
        let mut seen = HashSet::new();
        let items: Vec<_> = items.iter().filter(|item| seen.insert(*item)).map(|item| quoted(item)).collect();
        (!items.is_empty()).then(|| format!("{key} = [{}]", items.join(", ")))
    };
    let (looked_up, sent): (Vec<&Flow>, Vec<&Flow>) = flows.iter().partition(|flow| flow.in_lookup);
    let host = |flow: &Flow| {
        if flow.is_named || IpSet::parse(&flow.to).is_some() { flow.to.clone() } else { "*".to_owned() }
    };
    let mut passes: Vec<_> = sent.iter().map(|flow| format!("{}:{}", host(flow), flow.port)).collect();
    // The gap may lie on the way to the server, rather than in its answer.
    passes.extend(
        issue
            .path
            .iter()
            .any(|step| step.mark == Mark::Unknown && step.stage != "dns" && !looked_up.is_empty())
            .then(|| "*:53".to_owned()),
    );
    lines.extend(list("passes", passes));
    lines.extend(list("resolves", looked_up.iter().map(|flow| flow.to.clone()).collect()));
    lines.push("reason = \"\"".to_owned());
    Some(lines.join("\n"))
}
