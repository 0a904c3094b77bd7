//! Before against after: which findings a plan introduces, and which are new since an earlier report.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use willjoin_model::shared_rules::{CHANGE_NOT_IN_CLOUD, DEPENDANTS_UNSEEN, READ_FAILED, is_about_scope};
use willjoin_model::{Finding, Origin, Severity};

use super::identity::identity;
use super::{Analysis, ClusterSummary, Issue, Standing, Verdict};
use crate::rules::{CLUSTER_NOT_SEEN, USERS_UNSEEN};

/// What an earlier run found and did not waive.
#[derive(Debug, Default)]
pub struct Earlier {
    pub findings: Vec<EarlierFinding>,
    /// Ids and names.
    pub clusters: Vec<(String, String)>,
}

impl Earlier {
    /// Forgets the clusters that the analysis lacks, and what concerns none of its own.
    pub fn narrow_to(&mut self, analysis: &Analysis) {
        let is_kept = |id: &str| analysis.clusters.iter().any(|cluster| *cluster.id == *id);
        self.clusters.retain(|(id, _)| is_kept(id));
        self.findings
            .retain(|finding| finding.clusters.is_empty() || finding.clusters.iter().any(|id| is_kept(id)));
    }
}

#[derive(Clone, Debug)]
pub struct EarlierFinding {
    pub fingerprint: String,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub detail: Option<String>,
    pub clusters: Vec<String>,
    pub flows: Vec<(FlowKey, Part)>,
}

impl EarlierFinding {
    fn identity(&self) -> String {
        match self.flows.is_empty() {
            true => identity(&self.fingerprint, &self.message, self.detail.as_deref()),
            false => self.fingerprint.clone(),
        }
    }
}

/// One flow of one pool, from one subnet.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
pub struct FlowKey {
    cluster: String,
    pool: String,
    from: String,
    to: String,
    protocol: String,
    port: u16,
}

/// The packets of a flow that a fault meets, when not all do.
pub type Part = Option<String>;

/// Whether a fault that met `earlier` has already met all of `part`.
fn includes(earlier: &Part, part: &Part) -> bool {
    earlier.is_none() || earlier == part
}

impl Issue {
    /// What must agree for a flow's fault to be the one that it had before. A partial repair can move
    /// the blame for a drop, but a gap with other causes is another gap.
    fn kind_of_fault(&self) -> KindOfFault {
        let causes = self.finding.causes.iter().filter(|_| self.finding.severity == Severity::Unknown);
        causes.map(|cause| cause.id.clone()).chain([self.finding.rule.id.into()]).collect()
    }

    /// Whether it says that something was not read. Any new fault could lie behind that.
    fn is_blind_spot(&self) -> bool {
        let rule = self.finding.rule;
        [&READ_FAILED, &CHANGE_NOT_IN_CLOUD, &DEPENDANTS_UNSEEN, &USERS_UNSEEN].contains(&rule)
            || is_about_scope(rule.id)
    }

    fn flow_keys(&self) -> impl Iterator<Item = (FlowKey, Part)> {
        self.flows.iter().map(|flow| {
            let key = FlowKey {
                cluster: flow.cluster.to_string(),
                pool: flow.pool.to_string(),
                from: flow.from.clone(),
                to: flow.to.clone(),
                protocol: flow.protocol.to_string(),
                port: flow.port,
            };
            (key, flow.part.as_deref().map(str::to_owned))
        })
    }
}

/// Its rule, and for a gap its causes.
type KindOfFault = Vec<Arc<str>>;

/// The faults of the cloud as it is before a plan.
pub(super) struct Before {
    flows: HashMap<(KindOfFault, FlowKey), Vec<(Severity, Part)>>,
    /// The findings that have no flow, by identity and cluster.
    others: HashSet<(String, Arc<str>)>,
    /// The clusters that the plan makes nodes for.
    busy: HashSet<Arc<str>>,
    changes_shared: bool,
}

impl Before {
    pub(super) fn new(before: &Analysis, after: &Analysis) -> Self {
        let (mut flows, mut others) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for issue in &before.issues {
            let severity = issue.finding.severity;
            for (key, part) in issue.flow_keys() {
                flows.entry((issue.kind_of_fault(), key)).or_default().push((severity, part));
            }
            let clusters = issue.finding.clusters.iter().filter(|_| issue.flows.is_empty());
            others.extend(clusters.map(|cluster| (issue.identity(), cluster.clone())));
        }
        let busy = after.clusters.iter().filter(|cluster| cluster.makes_nodes);
        let busy = busy.map(|cluster| cluster.id.clone()).collect();
        Self { flows, others, busy, changes_shared: after.changes_shared }
    }

    /// Whether the fault was there already, and stops no node that the plan makes.
    pub(super) fn had(&self, issue: &Issue) -> bool {
        // A failed read hides what a change does, just as it hid the state before.
        if self.changes_shared && issue.finding.rule.id == READ_FAILED.id {
            return false;
        }
        if issue.flows.is_empty() {
            let clusters = &issue.finding.clusters;
            let had_it = |cluster: &Arc<str>| self.others.contains(&(issue.identity(), cluster.clone()));
            return !clusters.is_empty()
                && clusters.iter().all(|cluster| !self.busy.contains(cluster) && had_it(cluster));
        }
        let (kind, severity) = (issue.kind_of_fault(), issue.finding.severity);
        issue.flows.iter().all(|flow| !flow.makes_nodes)
            && issue.flow_keys().all(|(key, part)| {
                let mut earlier = self.flows.get(&(kind.clone(), key)).into_iter().flatten();
                earlier.any(|(gravity, met)| *gravity <= severity && includes(met, &part))
            })
    }
}

impl Analysis {
    /// Sets aside what was wrong before the plan, unless the plan makes nodes that it will stop.
    pub fn keep_introduced(&mut self, before: &Self) {
        let before = Before::new(before, self);
        for issue in &mut self.issues {
            if issue.standing == Standing::Open && before.had(issue) {
                issue.standing = Standing::AlreadyThere;
            }
        }
        self.settle();
    }

    /// Sets aside what the baseline holds, and lists what has been resolved since.
    pub fn compare_with(&mut self, baseline: &Earlier) {
        let mut earlier: HashMap<String, Vec<&EarlierFinding>> = HashMap::new();
        for finding in &baseline.findings {
            earlier.entry(finding.identity()).or_default().push(finding);
        }
        for issue in self.issues.iter_mut().filter(|issue| issue.standing == Standing::Open) {
            let same = earlier.get(&issue.identity()).into_iter().flatten();
            let as_grave: Vec<_> =
                same.filter(|finding| finding.severity <= issue.finding.severity).collect();
            let clusters: HashSet<&str> =
                as_grave.iter().flat_map(|finding| &finding.clusters).map(String::as_str).collect();
            let flows: HashSet<&(FlowKey, Part)> =
                as_grave.iter().flat_map(|finding| &finding.flows).collect();
            let reaches_no_further =
                issue.finding.clusters.iter().all(|cluster| clusters.contains(&**cluster))
                    && issue.flow_keys().all(|(key, part)| {
                        flows.contains(&(key.clone(), None)) || flows.contains(&(key, part))
                    });
            if !as_grave.is_empty() && reaches_no_further && !issue.is_blind_spot() {
                issue.standing = Standing::AlreadyThere;
            }
        }

        let present: BTreeSet<String> = self.issues.iter().map(Issue::identity).collect();
        let seen: HashSet<Arc<str>> = self.clusters.iter().map(|cluster| cluster.id.clone()).collect();
        for (id, name) in baseline.clusters.iter().filter(|(id, _)| !seen.contains(id.as_str())) {
            let origin = Origin::new(id.as_str());
            let finding = Finding::new(
                &CLUSTER_NOT_SEEN,
                Severity::Unknown,
                format!("{name} is in the baseline, but not in this run"),
            );
            self.issues.push(finding.cause(&origin).in_cluster(&origin).hiding_nodes().into());
            // It stays in this report, so that it is still missed when this report is the baseline.
            let (id, name) = (origin.id, name.as_str().into());
            self.clusters.push(ClusterSummary {
                id,
                name,
                verdict: Verdict::Unknown,
                makes_nodes: false,
                needs: Default::default(),
            });
        }
        self.settle();

        // A fault may only be out of sight behind something that cannot be read.
        let unknowns = self
            .issues
            .iter()
            .filter(|issue| issue.finding.severity == Severity::Unknown || issue.is_blind_spot());
        let unclear: HashSet<&str> =
            unknowns.flat_map(|issue| &issue.finding.clusters).map(|cluster| &**cluster).collect();
        let is_resolved = |finding: &&EarlierFinding| {
            finding.severity != Severity::Note
                // These also end when the scope drops out of sight altogether.
                && !is_about_scope(&finding.rule)
                && !present.contains(&finding.identity())
                && !finding.clusters.iter().any(|cluster| unclear.contains(cluster.as_str()))
        };
        self.resolved = baseline.findings.iter().filter(is_resolved).cloned().collect();
    }
}
