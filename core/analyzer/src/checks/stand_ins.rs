//! What a plan takes away from existing subnets whose clusters are in another state.
//!
//! Stand-in nodes are walked from each such subnet, before the plan and after it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use willjoin_model::shared_rules::DEPENDANTS_UNSEEN;
use willjoin_model::{Blame, Cluster, Finding, Impact, Model, Need, NeedKind, Origin, Severity};

use super::{Analysis, Issue, wording};
use crate::rules::USERS_UNSEEN;
use crate::sim::assumption::Assumption;
use crate::sim::{Fault, Mark, Outcome, Simulator, Status};

/// A subnet that stand-in clusters are put in.
pub struct Subnet {
    pub origin: Origin,
    pub name: Arc<str>,
    /// What is known of its clusters, such as "the cluster shop".
    pub clusters: String,
    pub assumptions: Vec<Assumption>,
}

/// The estate with its stand-ins.
pub struct StandIns {
    pub before: Vec<Model>,
    pub after: Vec<Model>,
    pub subnets: Vec<Subnet>,
    /// The position of its subnet, by the address of each object of a stand-in.
    pub objects: HashMap<String, usize>,
    /// The addresses of what the plans change.
    pub changed: HashSet<Arc<str>>,
}

/// What the subnets lose to one fault.
struct Loss<'s> {
    fault: Fault,
    subnets: BTreeMap<&'s str, &'s Subnet>,
    purposes: BTreeSet<Arc<str>>,
}

impl Analysis {
    /// Adds what the stand-ins lose, unless the same change is already known to have unseen dependants.
    pub fn add_losses(&mut self, stand_ins: &StandIns) {
        let told = self.issues.iter().filter(|issue| *issue.finding.rule == DEPENDANTS_UNSEEN);
        let told: HashSet<_> =
            told.flat_map(|issue| &issue.finding.causes).map(|cause| cause.id.clone()).collect();
        let is_told =
            |finding: &Finding| finding.causes.first().is_some_and(|cause| told.contains(&cause.id));
        self.issues
            .extend(stand_ins.findings().into_iter().filter(|finding| !is_told(finding)).map(Issue::from));
    }
}

impl StandIns {
    fn findings(&self) -> Vec<Finding> {
        let mut losses: BTreeMap<Option<Origin>, Loss<'_>> = BTreeMap::new();
        for (before, after) in self.before.iter().zip(&self.after) {
            let earlier: HashMap<_, _> =
                before.clusters.iter().map(|cluster| (&cluster.origin.id, cluster)).collect();
            for cluster in &after.clusters {
                let subnet =
                    self.objects.get(&*cluster.origin.id).and_then(|position| self.subnets.get(*position));
                let Some((subnet, earlier)) = subnet.zip(earlier.get(&cluster.origin.id)) else { continue };
                let [old, new] =
                    [before, after].map(|model| Simulator::new(&model.network, &subnet.assumptions));
                for (need, fault) in lost(earlier, cluster, &old, &new) {
                    let first = self.causes(&fault.blame).first().map(|&cause| cause.clone());
                    let blank = || Loss { fault, subnets: BTreeMap::new(), purposes: BTreeSet::new() };
                    let loss = losses.entry(first).or_insert_with(blank);
                    loss.subnets.insert(&subnet.origin.id, subnet);
                    loss.purposes.insert(need.purpose.clone());
                }
            }
        }
        losses.values().map(|loss| self.finding(loss)).collect()
    }

    /// The causes that the user has, with what the plan changes first.
    fn causes<'b>(&self, blame: &'b Blame) -> Vec<&'b Origin> {
        let mut causes: Vec<_> =
            blame.causes.iter().filter(|cause| !self.objects.contains_key(&*cause.id)).collect();
        causes.sort_by_key(|cause| !self.changed.contains(&cause.id));
        causes
    }

    fn finding(&self, loss: &Loss<'_>) -> Finding {
        let subnets = wording::list(loss.subnets.values().map(|subnet| &*subnet.name));
        let purposes = wording::list(loss.purposes.iter().map(|purpose| &**purpose));
        let outcome = if loss.fault.mark == Mark::Drop { "would" } else { "might" };
        let message = format!(
            "cannot tell whether a cluster uses {subnets}, whose nodes {outcome} no longer reach {purposes}"
        );
        let clusters: BTreeSet<_> = loss.subnets.values().map(|subnet| &*subnet.clusters).collect();
        let fix = format!(
            "add --live, or the plan or state of {}: look for the stacks that read this one, \
            by terraform_remote_state or a data source",
            wording::list(clusters.into_iter())
        );
        let finding = Finding::new(&USERS_UNSEEN, Severity::Unknown, message)
            .label(&loss.fault.blame.label)
            .fix(fix)
            .hiding_nodes();
        let subnets = loss.subnets.values().map(|subnet| &subnet.origin);
        self.causes(&loss.fault.blame).into_iter().chain(subnets).fold(finding, Finding::cause)
    }
}

/// The flows that nodes cannot join without and that fare worse after the plan, each with its new fault.
fn lost<'c>(
    before: &Cluster,
    after: &'c Cluster,
    old: &Simulator<'_>,
    new: &Simulator<'_>,
) -> Vec<(&'c Need, Fault)> {
    let mut lost = Vec::new();
    for (earlier, pool) in before.pools.iter().zip(&after.pools) {
        for need in
            pool.needs.iter().filter(|need| need.impact == Impact::Fatal && need.kind != NeedKind::Dns)
        {
            let outcome = walk(new, need);
            if outcome.status() == Status::Open {
                continue;
            }
            let is_same =
                |other: &&Need| (other.port, other.to.to_string()) == (need.port, need.to.to_string());
            let was = earlier.needs.iter().filter(|other| other.kind == need.kind).find(is_same);
            let was = was.map(|need| walk(old, need)).unwrap_or_default();
            lost.extend(new_fault(&was, &outcome).map(|fault| (need, fault.clone())));
        }
    }
    lost
}

fn walk(simulator: &Simulator<'_>, need: &Need) -> Outcome {
    let attempt = |target| simulator.connect(&need.from, target, need.protocol, need.port);
    let outcome = attempt(&need.to);
    let fallback = need.fallback.as_deref().filter(|_| outcome.status() != Status::Open).map(attempt);
    fallback.filter(|fallback| fallback.status() < outcome.status()).unwrap_or(outcome)
}

/// A drop or a gap that the flow did not meet before. One that no packet got through has nothing to lose.
fn new_fault<'o>(before: &Outcome, after: &'o Outcome) -> Option<&'o Fault> {
    if before.marked(Mark::Drop).any(|fault| fault.part.is_none()) {
        return None;
    }
    let ids = |fault: &Fault| fault.blame.causes.iter().map(|cause| cause.id.clone()).collect::<Vec<_>>();
    let is_old = |fault: &&Fault| {
        before.marked(fault.mark).any(|old| {
            (old.blame.rule, &old.part) == (fault.blame.rule, &fault.part) && ids(old) == ids(fault)
        })
    };
    after.marked(Mark::Drop).chain(after.marked(Mark::Unknown)).find(|fault| !is_old(fault))
}
