//! The JSON report. Its field names are a promise; `docs/schemas/report.json` describes them.

use std::collections::BTreeMap;

use serde::Serialize;
use willjoin_analyzer::checks::{Analysis, Flow, Issue, Standing, Tally, Verdict};
use willjoin_analyzer::sim::{Mark, Status, Step};
use willjoin_model::{Location, Origin, Severity, Suggestion};
use willjoin_records::Provenance;

use super::probe::{self, Probe};
use super::{Run, Trace, words};
use crate::files::FileRead;

pub(super) const SCHEMA_VERSION: u32 = 1;

/// The report of `willjoin check --format json`. Later releases may add fields.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Report<'a> {
    schema_version: u32,
    /// The verdict on the findings whose status is `open`.
    verdict: Verdict,
    findings: Vec<Finding<'a>>,
    clusters: Vec<Cluster<'a>>,
    /// The findings of `--baseline` that are gone.
    resolved: Vec<Resolved<'a>>,
    assumptions: &'a [String],
    not_checked: &'a [String],
    /// What was read from each subscription, and each region of an account.
    coverage: Vec<Coverage<'a>>,
    /// How many other clusters in the cloud were checked against the plan, which changes nothing for them.
    unaffected_clusters: usize,
    /// The results of `willjoin probe` among the inputs.
    probes: Vec<Probe<'a>>,
    /// Every file that was read.
    files: &'a [FileRead],
    /// How many other files the directories hold.
    files_passed_over: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Coverage<'a> {
    #[cfg_attr(test, schemars(extend("enum" = Vec::from_iter(crate::providers::BUILT_IN.clouds.iter().map(|cloud| cloud.name())))))]
    cloud: &'a str,
    /// A subscription's id, or `ACCOUNT/REGION`.
    scope: &'a str,
    #[cfg_attr(test, schemars(with = "String", extend("enum" = ["live", "snapshot", "export"])))]
    source: Provenance,
    /// In RFC 3339. An export has no time.
    #[serde(skip_serializing_if = "Option::is_none")]
    taken_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    age_seconds: Option<i64>,
    /// False for a snapshot older than `--max-age`.
    used: bool,
    /// Absent where only the network was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    clusters: Option<usize>,
    /// The reads that were denied or failed.
    gaps: Vec<Gap<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Gap<'a> {
    permission: &'a str,
    reason: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Finding<'a> {
    rule: &'a str,
    #[cfg_attr(test, schemars(with = "String", extend("enum" = ["error", "unknown", "warning", "note"])))]
    severity: Severity,
    /// `open`, `already-there` or `waived`.
    status: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    waiver: Option<Waiver<'a>>,
    /// Names the fault by its rule and first cause.
    fingerprint: String,
    /// The same, and by what is wrong, for a finding that has no flows to say that.
    identity: String,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
    /// What to change, likeliest first.
    cause: Vec<Cause<'a>>,
    clusters: Vec<&'a str>,
    flows: Vec<AffectedFlow<'a>>,
    /// The path of the first flow.
    path: Vec<Hop<'a>>,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    symptom: Option<&'a str>,
    fix: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    /// For an unknown, the lines of willjoin.toml that would settle it.
    settle_with: Option<String>,
    /// With `--suggest`, a change that was seen to mend it.
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<Patch<'a>>,
    /// With `--suggest`, a shell command for an object that no file defines. It is not proven.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Patch<'a> {
    title: &'a str,
    /// What else it changes.
    effects: &'a [String],
    /// As `git apply` takes it.
    diff: &'a str,
    edits: Vec<Edit<'a>>,
}

/// `text` takes the place of the lines from `start_line` up to, and not including, `end_line`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Edit<'a> {
    /// From the repository's root.
    file: &'a str,
    start_line: usize,
    end_line: usize,
    text: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Waiver<'a> {
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Resolved<'a> {
    rule: &'a str,
    #[cfg_attr(test, schemars(with = "String", extend("enum" = ["error", "unknown", "warning", "note"])))]
    severity: Severity,
    fingerprint: &'a str,
    message: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Cause<'a> {
    id: &'a str,
    #[serde(flatten)]
    place: Option<Place<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    module_call: Option<Place<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Place<'a> {
    file: &'a str,
    line: u32,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct AffectedFlow<'a> {
    cluster: &'a str,
    pool: &'a str,
    /// The kind of need.
    need: &'a str,
    from: &'a str,
    to: &'a str,
    protocol: String,
    port: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    only: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Hop<'a> {
    id: &'a str,
    stage: &'a str,
    direction: &'a str,
    result: Mark,
    detail: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    /// At a fault, the routes or rules that match too.
    #[serde(default)]
    instead_of: &'a [std::sync::Arc<str>],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Cluster<'a> {
    id: &'a str,
    name: &'a str,
    verdict: Verdict,
    /// By kind: `api-server`, `imds`, `dns`, `egress`, `cluster`.
    needs: BTreeMap<&'a str, Tally>,
}

#[derive(Serialize)]
struct TraceReport<'a> {
    schema_version: u32,
    status: Status,
    from: &'a str,
    to: &'a str,
    hops: Vec<Hop<'a>>,
    faults: Vec<TraceFault<'a>>,
    assumptions: &'a [String],
}

#[derive(Serialize)]
struct TraceFault<'a> {
    rule: &'a str,
    result: Mark,
    detail: &'a str,
    cause: Vec<Cause<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    only: Option<&'a str>,
    fix: &'a str,
}

pub(super) fn report(analysis: &Analysis, run: &Run) -> serde_json::Result<String> {
    let clusters = analysis.clusters.iter().map(|cluster| Cluster {
        id: &cluster.id,
        name: &cluster.name,
        verdict: cluster.verdict,
        needs: cluster.needs.iter().map(|(kind, tally)| (words::kind(*kind), *tally)).collect(),
    });
    let resolved = analysis.resolved.iter().map(|finding| Resolved {
        rule: &finding.rule,
        severity: finding.severity,
        fingerprint: &finding.fingerprint,
        message: &finding.message,
    });
    print(&Report {
        schema_version: SCHEMA_VERSION,
        verdict: analysis.verdict(),
        findings: analysis.issues.iter().map(finding).collect(),
        clusters: clusters.collect(),
        resolved: resolved.collect(),
        assumptions: &analysis.assumptions,
        not_checked: &analysis.not_checked,
        coverage: run.coverage.iter().map(coverage).collect(),
        unaffected_clusters: analysis.unaffected,
        files: &run.files.read,
        files_passed_over: run.files.passed_over,
        probes: analysis.probes.iter().map(probe::json).collect(),
    })
}

pub(super) fn trace(trace: &Trace) -> serde_json::Result<String> {
    let faults = trace.faults.iter().map(|fault| TraceFault {
        rule: fault.blame.rule.id,
        result: fault.mark,
        detail: &fault.blame.label,
        cause: fault.blame.causes.iter().map(cause).collect(),
        only: fault.part.as_deref(),
        fix: fault.blame.fix.as_deref().unwrap_or(fault.blame.rule.fix),
    });
    print(&TraceReport {
        schema_version: SCHEMA_VERSION,
        status: trace.status,
        from: &trace.from,
        to: &trace.to,
        hops: trace.path.iter().map(hop).collect(),
        faults: faults.collect(),
        assumptions: &trace.assumptions,
    })
}

pub(crate) fn print(value: &impl Serialize) -> serde_json::Result<String> {
    // Escaped so that a pipeline's log does not take a name for one of its commands.
    Ok(serde_json::to_string_pretty(value)?.replace("##", "#\\u0023") + "\n")
}

fn finding(issue: &Issue) -> Finding<'_> {
    let Issue { finding, standing, flows, path, suggestion } = issue;
    let waiver = match standing {
        Standing::Waived { reason, until } => {
            Some(Waiver { reason, expires: until.map(|last| last.to_string()) })
        }
        Standing::Open | Standing::AlreadyThere => None,
    };
    Finding {
        rule: finding.rule.id,
        severity: finding.severity,
        status: words::standing_name(standing),
        waiver,
        fingerprint: issue.fingerprint(),
        identity: issue.identity(),
        message: &finding.message,
        detail: finding.label.as_deref(),
        cause: finding.causes.iter().map(cause).collect(),
        clusters: finding.clusters.iter().map(|id| &**id).collect(),
        flows: flows.iter().map(flow).collect(),
        path: path.iter().map(hop).collect(),
        notes: &finding.notes,
        symptom: finding.symptom.as_deref(),
        fix: words::fix(finding),
        settle_with: super::policy_entries::lines_to_paste(issue),
        patch: words::patch(issue).map(|patch| Patch {
            title: &patch.title,
            effects: &patch.effects,
            diff: &patch.diff,
            edits: patch
                .edits
                .iter()
                .map(|own| Edit {
                    file: &own.file,
                    start_line: own.start_line,
                    end_line: own.end_line,
                    text: &own.text,
                })
                .collect(),
        }),
        command: if let Some(Suggestion::Command(line)) = suggestion { Some(line) } else { None },
    }
}

fn coverage(read: &crate::coverage::Coverage) -> Coverage<'_> {
    Coverage {
        cloud: read.cloud,
        scope: &read.scope,
        source: read.source,
        taken_at: read.taken_at.map(|time| format!("{time:.0}")),
        age_seconds: read.age.map(|age| age.as_secs()),
        used: read.is_used,
        clusters: read.clusters,
        gaps: read.gaps.iter().map(|gap| Gap { permission: &gap.permission, reason: &gap.reason }).collect(),
    }
}

fn cause(origin: &Origin) -> Cause<'_> {
    Cause {
        id: &origin.id,
        place: origin.location.as_deref().map(place),
        module_call: origin.module_call.as_deref().map(place),
    }
}

fn place(location: &Location) -> Place<'_> {
    Place { file: &location.file, line: location.line }
}

fn flow(flow: &Flow) -> AffectedFlow<'_> {
    AffectedFlow {
        cluster: &flow.cluster,
        pool: &flow.pool,
        need: words::kind(flow.kind),
        from: &flow.from,
        to: &flow.to,
        protocol: flow.protocol.to_string(),
        port: flow.port,
        only: flow.part.as_deref(),
    }
}

fn hop(step: &Step) -> Hop<'_> {
    let direction = if step.is_reply { "reply" } else { "request" };
    Hop {
        id: &step.id,
        stage: step.stage,
        direction,
        result: step.mark,
        detail: &step.text,
        instead_of: &step.rivals,
    }
}

#[test]
fn the_published_schema_is_current() {
    crate::generated::assert_schema::<Report<'_>>("docs/schemas/report.json");
}
