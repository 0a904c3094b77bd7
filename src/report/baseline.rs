//! Reads an earlier JSON report. Fields that it does not know are ignored, so later reports open too.

use std::path::Path;

use anyhow::{Context, bail};
use serde::Deserialize;
use willjoin_analyzer::checks::history::{Earlier, EarlierFinding, FlowKey, Part};
use willjoin_model::Severity;

use super::json::SCHEMA_VERSION;

#[derive(Deserialize)]
struct Header {
    schema_version: u32,
}

#[derive(Deserialize)]
struct Report {
    findings: Vec<Finding>,
    clusters: Vec<Cluster>,
}

#[derive(Deserialize)]
struct Finding {
    fingerprint: String,
    rule: String,
    severity: Severity,
    status: String,
    message: String,
    detail: Option<String>,
    clusters: Vec<String>,
    flows: Vec<Flow>,
}

#[derive(Deserialize)]
struct Flow {
    #[serde(flatten)]
    key: FlowKey,
    only: Part,
}

#[derive(Deserialize)]
struct Cluster {
    id: String,
    name: String,
}

pub(crate) fn read(path: &Path) -> anyhow::Result<Earlier> {
    parse(path).with_context(|| path.display().to_string())
}

fn parse(path: &Path) -> anyhow::Result<Earlier> {
    const NO_REPORT: &str = "not a whole report of `willjoin check --format json`";
    let text = willjoin_text::read_text(path, willjoin_text::MAX_BYTES)?;
    let document = willjoin_text::json::documents(&text)
        .find(|document| document.text.contains("\"schema_version\""))
        .context(NO_REPORT)?;
    let Header { schema_version } = document.parse().context(NO_REPORT)?;
    if schema_version != SCHEMA_VERSION {
        bail!("its schema version is {schema_version}, and this willjoin reads version {SCHEMA_VERSION}");
    }
    let report: Report = document.parse().context(NO_REPORT)?;
    let findings = report.findings.into_iter().filter(|finding| finding.status != "waived").map(|finding| {
        EarlierFinding {
            fingerprint: finding.fingerprint,
            rule: finding.rule,
            severity: finding.severity,
            message: finding.message,
            detail: finding.detail,
            clusters: finding.clusters,
            flows: finding.flows.into_iter().map(|flow| (flow.key, flow.only)).collect(),
        }
    });
    Ok(Earlier {
        findings: findings.collect(),
        clusters: report.clusters.into_iter().map(|cluster| (cluster.id, cluster.name)).collect(),
    })
}
