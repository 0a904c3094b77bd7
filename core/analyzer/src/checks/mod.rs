//! Turns models into an analysis: simulates every need, and gathers the findings and verdicts.

mod bystanders;
pub mod evidence;
pub mod extra_needs;
mod flows;
pub mod history;
mod identity;
pub mod limits;
mod missing;
mod nodes;
pub mod query;
pub mod stand_ins;
mod wording;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;
use willjoin_model::{
    CLUSTERS_FOR_A_THREAD, Cluster, Finding, Model, NeedKind, Origin, Severity, Suggestion, in_shares,
};

use self::evidence::{Evidence, NeedChecker, ProbeAccount, ProbeSet};
pub use self::flows::Flow;
use self::flows::FlowFindings;
pub use self::missing::missing_object;
use crate::sim::assumption::Assumption;
use crate::sim::{Status, Step};

/// The answer for a cluster or a whole run, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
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
pub struct Analysis {
    /// The open ones first, each kind by gravity.
    pub issues: Vec<Issue>,
    pub clusters: Vec<ClusterSummary>,
    /// The findings of a baseline that are gone.
    pub resolved: Vec<history::EarlierFinding>,
    pub assumptions: Vec<String>,
    pub not_checked: Vec<String>,

    pub probes: Vec<ProbeAccount>,
    /// How many other clusters in the cloud were checked against the plan, which changes nothing for them.
    pub unaffected: usize,
    changes_shared: bool,
}

/// A finding, with the flows that it was found on.
#[derive(Debug)]
pub struct Issue {
    pub finding: Finding,
    pub standing: Standing,
    pub flows: Vec<Flow>,
    /// The path of the first flow.
    pub path: Vec<Step>,
    pub suggestion: Option<Suggestion>,
}

/// Whether a finding counts toward the verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Open,
    /// It was there before the plan, or in the baseline.
    AlreadyThere,
    Waived {
        reason: String,
        until: Option<jiff::civil::Date>,
    },
}

#[derive(Debug)]
pub struct ClusterSummary {
    pub id: Arc<str>,
    pub name: Arc<str>,
    pub verdict: Verdict,
    pub makes_nodes: bool,
    /// How the flows fare that nodes cannot join without.
    pub needs: BTreeMap<NeedKind, Tally>,
}

/// How the distinct destinations of one kind of need fare.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Tally {
    pub status: Status,
    pub open: usize,
    pub total: usize,
}

impl From<Finding> for Issue {
    fn from(finding: Finding) -> Self {
        Self { finding, standing: Standing::Open, flows: Vec::new(), path: Vec::new(), suggestion: None }
    }
}

impl Analysis {
    /// The verdict on the findings that count.
    pub fn verdict(&self) -> Verdict {
        self.open().map(|issue| issue.finding.severity.into()).max().unwrap_or(Verdict::Pass)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.open().filter(|issue| issue.finding.severity == severity).count()
    }

    pub fn open(&self) -> impl Iterator<Item = &Issue> {
        self.issues.iter().filter(|issue| issue.standing == Standing::Open)
    }

    /// Puts the findings in order, and gives each cluster its verdict. An old fault is still a cluster's own.
    pub fn settle(&mut self) {
        self.issues.sort_by_key(|issue| (issue.standing != Standing::Open, issue.finding.severity));
        let mut verdicts: HashMap<&str, Verdict> = HashMap::new();
        for issue in self.issues.iter().filter(|issue| !matches!(issue.standing, Standing::Waived { .. })) {
            for cluster in &issue.finding.clusters {
                let verdict = verdicts.entry(cluster).or_insert(Verdict::Pass);
                *verdict = Verdict::from(issue.finding.severity).max(*verdict);
            }
        }
        for cluster in &mut self.clusters {
            cluster.verdict = verdicts.get(&*cluster.id).copied().unwrap_or(Verdict::Pass);
        }
    }
}

/// `stated` gives the assumptions that hold for a cluster.
pub fn analyse(
    models: &[Model],
    stated: &(impl Fn(&Origin) -> Vec<Assumption> + Sync),
    evidence: &Evidence<'_>,
) -> Analysis {
    let probes = ProbeSet::new(evidence, models);
    let mut found = FlowFindings::default();
    let mut clusters = Vec::new();
    for model in models {
        let check = |share: &[Cluster]| {
            let mut found = FlowFindings::default();
            let summary = |cluster: &Cluster| ClusterSummary {
                id: cluster.origin.id.clone(),
                name: cluster.name.clone(),
                verdict: Verdict::Pass,
                makes_nodes: cluster.pools.iter().any(|pool| pool.makes_nodes),
                needs: found.check(&NeedChecker::new(&probes, model, &stated(&cluster.origin)), cluster),
            };
            (share.iter().map(summary).collect::<Vec<_>>(), found)
        };
        // A probe's account depends on the order in which pools are judged.
        let least = if evidence.probes.is_empty() { CLUSTERS_FOR_A_THREAD } else { usize::MAX };
        for (summaries, later) in in_shares(&model.clusters, least, check) {
            clusters.extend(summaries);
            found.append(later);
        }
    }
    let mut assumptions: BTreeSet<String> = found.assumptions.iter().map(ToString::to_string).collect();
    assumptions.extend(models.iter().flat_map(|model| model.assumptions.clone()));
    let not_checked: BTreeSet<String> = models.iter().flat_map(|model| model.not_checked.clone()).collect();
    let probes = probes.into_accounts();
    let direct =
        models.iter().flat_map(|model| model.findings.iter().cloned()).chain(nodes::findings(models));
    let direct = direct.chain(probes.iter().filter_map(ProbeAccount::finding)).map(Issue::from);
    let mut analysis = Analysis {
        issues: missing::merged(direct.chain(found.into_issues())),
        clusters,
        resolved: Vec::new(),
        assumptions: assumptions.into_iter().collect(),
        not_checked: not_checked.into_iter().collect(),

        probes,
        unaffected: 0,
        changes_shared: models.iter().any(|model| model.changes_shared),
    };
    analysis.settle();
    analysis
}
