//! Turns models into an analysis: simulates every need, and gathers the findings and verdicts.

mod flows;
pub(crate) mod query;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;
use willjoin_model::{Finding, Model, NeedKind, Severity};

pub(crate) use self::flows::Flow;
use self::flows::FlowFindings;
use crate::sim::{Simulator, Status, Step};

/// The answer for a cluster or a whole run, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Pass,
    Unknown,
    Fail,
}

impl From<Severity> for Verdict {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Fail,
            Severity::Unknown => Self::Unknown,
            Severity::Warning | Severity::Note => Self::Pass,
        }
    }
}

/// Everything that a report shows.
#[derive(Debug)]
pub(crate) struct Analysis {
    /// Gravest first.
    pub(crate) issues: Vec<Issue>,
    pub(crate) clusters: Vec<ClusterSummary>,
    pub(crate) assumptions: Vec<String>,
    pub(crate) not_checked: Vec<String>,
}

/// A finding, with the flows that it was found on.
#[derive(Debug)]
pub(crate) struct Issue {
    pub(crate) finding: Finding,
    pub(crate) flows: Vec<Flow>,
    /// The path of the first flow.
    pub(crate) path: Vec<Step>,
}

#[derive(Debug)]
pub(crate) struct ClusterSummary {
    pub(crate) id: Arc<str>,
    pub(crate) name: Arc<str>,
    pub(crate) verdict: Verdict,
    /// How the flows fare that nodes cannot join without.
    pub(crate) needs: BTreeMap<NeedKind, Tally>,
}

/// How the distinct destinations of one kind of need fare.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Tally {
    pub(crate) status: Status,
    pub(crate) open: usize,
    pub(crate) total: usize,
}

impl Analysis {
    pub(crate) fn verdict(&self) -> Verdict {
        self.issues.iter().map(|issue| issue.finding.severity.into()).max().unwrap_or(Verdict::Pass)
    }

    pub(crate) fn count(&self, severity: Severity) -> usize {
        self.issues.iter().filter(|issue| issue.finding.severity == severity).count()
    }
}

pub(crate) fn analyse(models: &[Model]) -> Analysis {
    let mut found = FlowFindings::default();
    let mut clusters = Vec::new();
    for model in models {
        let simulator = Simulator::new(&model.network);
        for cluster in &model.clusters {
            let needs = found.check(&simulator, cluster);
            let (id, name) = (cluster.origin.id.clone(), cluster.name.clone());
            clusters.push(ClusterSummary { id, name, verdict: Verdict::Pass, needs });
        }
    }
    let mut assumptions: BTreeSet<String> = found.assumptions.iter().map(ToString::to_string).collect();
    assumptions.extend(models.iter().flat_map(|model| model.assumptions.clone()));
    let not_checked: BTreeSet<String> = models.iter().flat_map(|model| model.not_checked.clone()).collect();

    let direct = models.iter().flat_map(|model| model.findings.clone());
    let mut issues: Vec<Issue> =
        direct.map(|finding| Issue { finding, flows: Vec::new(), path: Vec::new() }).collect();
    issues.extend(found.into_issues());
    issues.sort_by_key(|issue| issue.finding.severity);

    let mut verdicts: HashMap<&str, Verdict> = HashMap::new();
    for Issue { finding, .. } in &issues {
        for cluster in &finding.clusters {
            // Issues are in order of gravity, so the first for a cluster decides.
            verdicts.entry(cluster).or_insert(finding.severity.into());
        }
    }
    for cluster in &mut clusters {
        cluster.verdict = verdicts.get(&*cluster.id).copied().unwrap_or(Verdict::Pass);
    }
    Analysis {
        issues,
        clusters,
        assumptions: assumptions.into_iter().collect(),
        not_checked: not_checked.into_iter().collect(),
    }
}
