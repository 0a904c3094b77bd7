//! Simulates each pool's needs, and makes one finding of all the flows that share a cause.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use willjoin_model::{
    Blame, Cluster, Extent, Finding, Impact, Need, NeedKind, Origin, Pool, Protocol, Severity, Target,
};

use super::evidence::{CheckedNeed, NeedChecker};
use super::{Issue, Tally, wording};
use crate::sim::{Fault, Mark, Status, Step, as_shown};

/// One need of one pool, as a finding lists it.
#[derive(Clone, Debug)]
pub struct Flow {
    pub cluster: Arc<str>,
    pub cluster_name: Arc<str>,
    pub pool: Arc<str>,
    pub makes_nodes: bool,
    pub kind: NeedKind,
    pub purpose: Arc<str>,
    pub(crate) is_inbound: bool,
    pub from: String,
    /// Whether it is walked from a known subnet. If not, it stands for all the flows of its pool.
    pub(crate) is_placed: bool,
    pub to: String,
    /// Whether `to` is a host name.
    pub is_named: bool,
    /// Whether the fault is met while resolving that name.
    pub in_lookup: bool,
    pub protocol: Protocol,
    pub port: u16,
    /// The packets that are affected, when not all are.
    pub part: Option<Arc<str>>,
}

impl Flow {
    /// Whether it is this need of its pool.
    pub fn is_of(&self, need: &Need) -> bool {
        (self.kind, self.protocol, self.port) == (need.kind, need.protocol, need.port)
            && self.to == need.to.to_string()
            && self.from == wording::sender(&need.from.addr)
    }
}

/// The flows that meet one fault, and how gravely.
struct Group {
    severity: Severity,
    mark: Mark,
    blame: Blame,
    symptom: Option<Arc<str>>,
    flows: Vec<Flow>,
    path: Vec<Step>,
    /// What a probe could do about it.
    advice: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct FlowFindings {
    groups: Vec<Group>,
    /// Flows share a finding when rule, first cause and severity agree.
    index: HashMap<(&'static str, Option<Origin>, Severity), usize>,
    pub(super) assumptions: BTreeSet<Arc<str>>,
}

impl FlowFindings {
    /// Checks every need of a cluster, and tallies the fatal ones.
    pub(super) fn check(
        &mut self,
        checker: &NeedChecker<'_>,
        cluster: &Cluster,
    ) -> BTreeMap<NeedKind, Tally> {
        let mut simulated: HashMap<*const [Need], Vec<CheckedNeed<'_>>> = HashMap::new();
        let mut destinations: BTreeMap<(NeedKind, String, u16), Status> = BTreeMap::new();
        for pool in &cluster.pools {
            let all = simulated
                .entry(Arc::as_ptr(&pool.needs))
                .or_insert_with(|| checker.needs(cluster, &pool.needs));
            for checked @ CheckedNeed { need, outcome, .. } in &*all {
                self.record(cluster, pool, checked, checker.advice());
                if need.impact == Impact::Fatal {
                    let worst = destinations
                        .entry((need.kind, need.to.to_string(), need.port))
                        .or_insert(Status::Open);
                    *worst = outcome.status().max(*worst);
                }
            }
        }
        let mut tallies = BTreeMap::new();
        for ((kind, ..), status) in destinations {
            let tally = tallies.entry(kind).or_insert(Tally { status, open: 0, total: 0 });
            tally.status = tally.status.max(status);
            tally.open += usize::from(status == Status::Open);
            tally.total += 1;
        }
        tallies
    }

    fn record(&mut self, cluster: &Cluster, pool: &Pool, checked: &CheckedNeed<'_>, advice: &'static str) {
        let CheckedNeed { need, outcome, testable } = checked;
        self.assumptions.extend(outcome.assumptions.iter().cloned());
        for fault in &outcome.faults {
            let Some(severity) = severity(fault, need.impact, outcome.status()) else { continue };
            let flow = Flow {
                cluster: cluster.origin.id.clone(),
                cluster_name: cluster.name.clone(),
                pool: pool.name.clone(),
                makes_nodes: pool.makes_nodes,
                kind: need.kind,
                is_named: matches!(need.to, Target::Name { .. }),
                in_lookup: fault.in_lookup,
                purpose: need.purpose.clone(),
                is_inbound: need.is_inbound,
                from: wording::sender(&need.from.addr),
                is_placed: need.from.addr.extent == Extent::Each || need.proxied.is_some(),
                to: need.to.to_string(),
                protocol: need.protocol,
                port: need.port,
                part: fault.part.clone(),
            };
            let key = (fault.blame.rule.id, fault.blame.causes.first().cloned(), severity);
            let position = *self.index.entry(key).or_insert(self.groups.len());
            let advice = testable.iter().any(|gap| gap.is_same_fault(&fault.blame)).then_some(advice);
            match self.groups.get_mut(position) {
                Some(group) => {
                    group.flows.push(flow);
                    group.advice = group.advice.or(advice);
                }
                None => self.groups.push(Group {
                    severity,
                    mark: fault.mark,
                    blame: Blame::clone(&fault.blame),
                    symptom: need
                        .unresolved_symptom
                        .clone()
                        .filter(|_| fault.in_lookup)
                        .or(need.symptom.clone()),
                    flows: vec![flow],
                    path: as_shown(outcome.path_of(fault)),
                    advice,
                }),
            }
        }
    }

    /// Adds what was found on later clusters, as if they had been checked here.
    pub(super) fn append(&mut self, later: Self) {
        self.assumptions.extend(later.assumptions);
        for group in later.groups {
            let key = (group.blame.rule.id, group.blame.causes.first().cloned(), group.severity);
            let position = *self.index.entry(key).or_insert(self.groups.len());
            match self.groups.get_mut(position) {
                Some(earlier) => {
                    earlier.flows.extend(group.flows);
                    earlier.advice = earlier.advice.or(group.advice);
                }
                None => self.groups.push(group),
            }
        }
    }

    /// One issue for each cause. Its lesser effects on a cluster are left out beside a graver one.
    pub(super) fn into_issues(mut self) -> impl Iterator<Item = Issue> {
        self.groups.sort_by_key(|group| group.severity);
        let mut told = BTreeSet::new();
        self.groups.into_iter().filter_map(move |mut group| {
            let key = |flow: &Flow| {
                (group.blame.rule.id, group.blame.causes.first().cloned(), flow.cluster.clone())
            };
            group.flows.retain(|flow| !told.contains(&key(flow)));
            told.extend(group.flows.iter().map(key));
            (!group.flows.is_empty()).then(|| group.into_issue())
        })
    }
}

impl Group {
    fn into_issue(self) -> Issue {
        let mut clusters: Vec<_> = self.flows.iter().map(|flow| flow.cluster.clone()).collect();
        clusters.dedup();
        let finding = Finding {
            rule: self.blame.rule,
            severity: self.severity,
            message: wording::message(self.mark, &self.flows),
            causes: self.blame.causes,
            label: Some(self.blame.label),
            notes: self.blame.notes.into_iter().chain(self.advice.map(str::to_owned)).collect(),
            symptom: self.symptom.filter(|_| self.mark == Mark::Drop).map(|symptom| symptom.to_string()),
            fix: self.blame.fix,
            clusters,
            hides_nodes: self.flows.iter().any(|flow| !flow.is_placed),
            wanted: Vec::new(),
        };
        Issue { flows: self.flows, path: self.path, ..finding.into() }
    }
}

fn severity(fault: &Fault, impact: Impact, status: Status) -> Option<Severity> {
    match (fault.mark, impact) {
        (Mark::Drop, Impact::Fatal) => Some(Severity::Error),
        (Mark::Drop, Impact::Degrading) | (Mark::Risk, Impact::Fatal | Impact::Degrading) => {
            Some(Severity::Warning)
        }
        (Mark::Drop, Impact::Optional) => Some(Severity::Note),
        // Beside a certain drop, a gap cannot change the answer.
        (Mark::Unknown, _) if status == Status::Blocked => None,
        (Mark::Unknown, Impact::Fatal) => Some(Severity::Unknown),
        (Mark::Unknown, Impact::Degrading) => Some(Severity::Note),
        (Mark::Unknown | Mark::Risk, Impact::Optional) | (Mark::Ok, _) => None,
    }
}
