//! Metrics for the node exporter's textfile collector.

use willjoin_analyzer::checks::{Analysis, ClusterSummary, Verdict};
use willjoin_analyzer::sim::Status;
use willjoin_model::Severity;
use willjoin_records::Provenance;

use super::Run;
use super::words::{self, plain};
use crate::coverage::Coverage;

const VERDICTS: [Verdict; 3] = [Verdict::Pass, Verdict::Unknown, Verdict::Fail];

pub(super) fn report(analysis: &Analysis, run: &Run) -> String {
    let now = run.now;
    let of = |cluster: &ClusterSummary| {
        format!("cluster_id=\"{}\",cluster_name=\"{}\"", label(&cluster.id), label(&cluster.name))
    };
    let verdicts = |labels: String, actual: Verdict| {
        VERDICTS.map(|verdict| {
            (format!("{labels}verdict=\"{}\"", words::verdict(verdict)), i64::from(verdict == actual))
        })
    };
    let needs = analysis.clusters.iter().flat_map(|cluster| {
        cluster.needs.iter().map(move |(kind, tally)| {
            (
                format!("{},need=\"{}\"", of(cluster), words::kind(*kind)),
                i64::from(tally.status == Status::Open),
            )
        })
    });
    let findings = [Severity::Error, Severity::Unknown, Severity::Warning].into_iter().flat_map(|severity| {
        ["open", "already-there", "waived"].map(|status| {
            let issues = analysis.issues.iter().filter(|issue| {
                issue.finding.severity == severity && words::standing_name(&issue.standing) == status
            });
            (
                format!("severity=\"{}\",status=\"{status}\"", words::severity(severity)),
                issues.map(|_| 1).sum(),
            )
        })
    });
    let clusters = analysis.clusters.iter().flat_map(|cluster| verdicts(of(cluster) + ",", cluster.verdict));
    let scopes = |value: fn(&Coverage) -> Option<i64>| {
        run.coverage.iter().filter(|read| read.source != Provenance::Export).filter_map(move |read| {
            Some((format!("scope=\"{}\",used=\"{}\"", label(&read.scope), read.is_used), value(read)?))
        })
    };
    [
        gauge("last_run_timestamp_seconds", "When this report was made.", [(String::new(), now.as_second())]),
        gauge("verdict", "1 for the verdict of the run.", verdicts(String::new(), analysis.verdict())),
        gauge("findings", "The number of findings.", findings),
        gauge("cluster_verdict", "1 for the verdict of each cluster.", clusters),
        gauge("cluster_need_open", "1 if every flow of this kind is known to be open.", needs),
        gauge(
            "scope_clusters",
            "The clusters found in each subscription or region.",
            scopes(|read| read.clusters?.try_into().ok()),
        ),
        gauge(
            "scope_failed_reads",
            "The kinds of read that failed there.",
            scopes(|read| read.gaps.len().try_into().ok()),
        ),
        gauge(
            "scope_read_timestamp_seconds",
            "When it was read.",
            scopes(|read| Some(read.taken_at?.as_second())),
        ),
    ]
    .concat()
}

fn gauge(name: &str, help: &str, samples: impl IntoIterator<Item = (String, i64)>) -> String {
    let samples = samples.into_iter().map(|(labels, value)| match labels.is_empty() {
        true => format!("willjoin_{name} {value}\n"),
        false => format!("willjoin_{name}{{{labels}}} {value}\n"),
    });
    format!("# HELP willjoin_{name} {help}\n# TYPE willjoin_{name} gauge\n{}", samples.collect::<String>())
}

fn label(text: &str) -> String {
    plain(text).replace('\\', "\\\\").replace('"', "\\\"")
}
