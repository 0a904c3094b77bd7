//! The JSON report. Its field names are a promise; `docs/cli.md` describes them.

use std::collections::BTreeMap;

use serde::Serialize;
use willjoin_model::{Location, Origin, Severity};

use super::{Trace, kind_name};
use crate::checks::{Analysis, Flow, Issue, Tally, Verdict};
use crate::sim::{Mark, Status, Step};

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Report<'a> {
    schema_version: u32,
    verdict: Verdict,
    findings: Vec<Finding<'a>>,
    clusters: Vec<Cluster<'a>>,
    assumptions: &'a [String],
    not_checked: &'a [String],
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
    cause: Vec<Cause<'a>>,
    clusters: Vec<&'a str>,
    flows: Vec<AffectedFlow<'a>>,
    path: Vec<Hop<'a>>,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    symptom: Option<&'a str>,
    fix: &'a str,
}

#[derive(Serialize)]
struct Cause<'a> {
    id: &'a str,
    #[serde(flatten)]
    place: Option<Place<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    module_call: Option<Place<'a>>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: u32,
}

#[derive(Serialize)]
struct AffectedFlow<'a> {
    cluster: &'a str,
    pool: &'a str,
    need: &'a str,
    from: &'a str,
    to: &'a str,
    protocol: String,
    port: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    only: Option<&'a str>,
}

#[derive(Serialize)]
struct Hop<'a> {
    id: &'a str,
    stage: &'a str,
    direction: &'a str,
    result: Mark,
    detail: &'a str,
}

#[derive(Serialize)]
struct Cluster<'a> {
    id: &'a str,
    name: &'a str,
    verdict: Verdict,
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

pub(super) fn report(analysis: &Analysis) -> serde_json::Result<String> {
    let clusters = analysis.clusters.iter().map(|cluster| Cluster {
        id: &cluster.id,
        name: &cluster.name,
        verdict: cluster.verdict,
        needs: cluster.needs.iter().map(|(kind, tally)| (kind_name(*kind), *tally)).collect(),
    });
    print(&Report {
        schema_version: SCHEMA_VERSION,
        verdict: analysis.verdict(),
        findings: analysis.issues.iter().map(finding).collect(),
        clusters: clusters.collect(),
        assumptions: &analysis.assumptions,
        not_checked: &analysis.not_checked,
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

fn print(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

fn finding(Issue { finding, flows, path }: &Issue) -> Finding<'_> {
    Finding {
        rule: finding.rule.id,
        severity: finding.severity,
        message: &finding.message,
        detail: finding.label.as_deref(),
        cause: finding.causes.iter().map(cause).collect(),
        clusters: finding.clusters.iter().map(|id| &**id).collect(),
        flows: flows.iter().map(flow).collect(),
        path: path.iter().map(hop).collect(),
        notes: &finding.notes,
        symptom: finding.symptom.as_deref(),
        fix: finding.fix.as_deref().unwrap_or(finding.rule.fix),
    }
}

fn cause(origin: &Origin) -> Cause<'_> {
    Cause {
        id: &origin.id,
        place: origin.location.as_ref().map(place),
        module_call: origin.module_call.as_ref().map(place),
    }
}

fn place(location: &Location) -> Place<'_> {
    Place { file: &location.file, line: location.line }
}

fn flow(flow: &Flow) -> AffectedFlow<'_> {
    AffectedFlow {
        cluster: &flow.cluster,
        pool: &flow.pool,
        need: kind_name(flow.kind),
        from: &flow.from,
        to: &flow.to,
        protocol: flow.protocol.to_string(),
        port: flow.port,
        only: flow.part.as_deref(),
    }
}

fn hop(step: &Step) -> Hop<'_> {
    let direction = if step.is_reply { "reply" } else { "request" };
    Hop { id: &step.id, stage: step.stage, direction, result: step.mark, detail: &step.text }
}
