//! Races within one apply: a cluster or a pool that is begun before something that it needs is there.

use std::collections::{BTreeMap, HashMap, HashSet};

use willjoin_analyzer::checks::extra_needs::add_needs;
use willjoin_analyzer::checks::{Analysis, Issue};
use willjoin_model::shared_rules::CREATION_RACE;
use willjoin_model::{Cluster, Finding, Model, Origin, Pool, Prerequisite, Severity};
use willjoin_records::{Change, Record, Source};

use super::{Estate, lower};
use crate::input::records;

/// What comes this many minutes after the cloud looked for it is too late every time.
const SURELY_LATE: u32 = 3;
/// Each late block costs a simulation.
const MOST_BLOCKS_TRIED: usize = 16;

/// When the new objects of one plan begin and end, in minutes.
struct Schedule<'e> {
    slots: HashMap<&'e str, Slot<'e>>,
}

#[derive(Clone, Copy)]
struct Slot<'e> {
    record: Record<'e>,
    start: u32,
    end: u32,
}

/// A new pool, and when its nodes give up.
struct Waiter<'e> {
    cluster: &'e Cluster,
    pool: &'e Pool,
    slot: Slot<'e>,
}

impl Estate {
    /// The races of every plan. `analyse` simulates other models as `analysis` did the estate's.
    pub(crate) fn races(&self, analysis: &Analysis, analyse: &dyn Fn(&[Model]) -> Analysis) -> Vec<Finding> {
        let mut findings = Vec::new();
        let has_new_nodes = analysis.clusters.iter().any(|cluster| cluster.makes_nodes);
        for plan in self.sources.iter().filter(|source| has_new_nodes && source.is_plan()) {
            let schedule = self.schedule(&**plan);
            let prerequisites = self.models.iter().flat_map(|model| &model.prerequisites);
            findings.extend(prerequisites.filter_map(|needed| schedule.refusal(needed)));
            // A cluster with a fault says nothing of what else it relies on.
            let errors = analysis.issues.iter().map(|issue| &issue.finding).chain(&findings);
            let faulty: HashSet<_> = errors
                .filter(|own| own.severity == Severity::Error)
                .flat_map(|own| own.clusters.clone())
                .collect();
            let clusters = self
                .models
                .iter()
                .flat_map(|model| &model.clusters)
                .filter(|own| !faulty.contains(&own.origin.id));
            let waiters: Vec<_> = clusters.flat_map(|cluster| schedule.waiters(cluster)).collect();
            findings.extend(self.late_for_nodes(&schedule, &waiters, analyse));
        }
        findings
    }

    fn schedule<'e>(&self, plan: &'e dyn Source) -> Schedule<'e> {
        let is_new = |record: &Record<'_>| matches!(record.change(), Change::Create | Change::Replace);
        let takes = |record| {
            self.providers.clouds.iter().map(|cloud| cloud.minutes_to_make(record)).max().unwrap_or(0)
        };
        let minutes: Vec<_> =
            Record::of(plan).map(|record| if is_new(&record) { takes(record) } else { 0 }).collect();
        let timed = Record::of(plan)
            .zip(plan.start_times(&minutes))
            .zip(minutes)
            .filter(|((record, _), _)| is_new(record));
        let slot = |((record, start), minutes): ((Record<'e>, Option<u32>), u32)| {
            Some((record.address(), Slot { record, start: start?, end: start?.saturating_add(minutes) }))
        };
        Schedule { slots: timed.filter_map(slot).collect() }
    }

    /// Simulates the estate without what comes late, one block at a time, to see whose nodes rely on it.
    fn late_for_nodes(
        &self,
        schedule: &Schedule<'_>,
        waiters: &[Waiter<'_>],
        analyse: &dyn Fn(&[Model]) -> Analysis,
    ) -> Vec<Finding> {
        let Some(deadline) = waiters.iter().map(|waiter| waiter.slot.end).min() else { return Vec::new() };
        let is_groundwork = |record: Record<'_>| {
            let is_pool = waiters.iter().any(|waiter| waiter.slot.record.kind() == record.kind());
            !is_pool && self.providers.clouds.iter().any(|cloud| cloud.reads(record))
        };
        let mut blocks: BTreeMap<String, Vec<Slot<'_>>> = BTreeMap::new();
        for slot in schedule.slots.values().filter(|slot| slot.end >= deadline && is_groundwork(slot.record))
        {
            blocks.entry(block_of(slot.record.address())).or_default().push(*slot);
        }
        let is_late_for =
            |late: &[Slot<'_>], waiter: &Waiter<'_>| late.iter().any(|slot| slot.end >= waiter.slot.end);
        // Nodes that do without all of it are safe, though a part of it would stop them without the rest.
        let all: Vec<_> = blocks.values().flatten().copied().collect();
        if all.is_empty() {
            return Vec::new();
        }
        let without_all = analyse(&self.models_without(&all));
        let errors = without_all
            .issues
            .iter()
            .map(|issue| &issue.finding)
            .filter(|own| own.severity == Severity::Error);
        let failing: HashSet<_> = errors.flat_map(|own| &own.clusters).collect();
        let suspects: Vec<_> = waiters
            .iter()
            .filter(|own| failing.contains(&own.cluster.origin.id) && is_late_for(&all, own))
            .collect();
        let mut findings = Vec::new();
        for slots in blocks.values().filter(|_| !suspects.is_empty()).take(MOST_BLOCKS_TRIED) {
            let (analysis, mut told) = (analyse(&self.models_without(slots)), HashSet::new());
            let exposed = suspects.iter().filter(|own| is_late_for(slots, own));
            for (waiter, failure) in exposed.filter_map(|own| Some((own, own.failure_in(&analysis)?))) {
                let Some(late) = slots.iter().max_by_key(|slot| shared_start(slot, &waiter.slot)) else {
                    continue;
                };
                if told.insert(&waiter.cluster.origin.id) {
                    let finding =
                        schedule.race(&waiter.cluster.origin, &waiter.slot, late, Severity::Warning);
                    findings.push(
                        Finding { symptom: failure.symptom, ..finding }
                            .note(format!("without it, {}", failure.message)),
                    );
                }
            }
        }
        findings
    }

    fn models_without(&self, absent: &[Slot<'_>]) -> Vec<Model> {
        let absent: HashSet<_> =
            absent.iter().map(|slot| (slot.record.source.name(), slot.record.address())).collect();
        let mut records = records(&self.sources, &self.readings);
        records.retain(|record| !absent.contains(&(record.source.name(), record.address())));
        let mut models = lower::models(self.providers, &records, &self.readings, None);
        add_needs(&mut models, |of| self.policies.needs(of));
        models
    }
}

impl<'e> Schedule<'e> {
    fn slot(&self, origin: &Origin) -> Option<Slot<'e>> {
        let slot = self.slots.get(Origin::unqualified(&origin.id))?;
        (slot.record.origin().id == origin.id).then_some(*slot)
    }

    /// Nodes of a pool that takes no time, such as an Auto Scaling group, try again for as long as it takes.
    fn waiters(&self, cluster: &'e Cluster) -> impl Iterator<Item = Waiter<'e>> {
        let waiters = cluster
            .pools
            .iter()
            .filter_map(move |pool| Some(Waiter { cluster, pool, slot: self.slot(&pool.origin)? }));
        waiters.filter(|waiter| waiter.slot.end > waiter.slot.start)
    }

    fn refusal(&self, needed: &Prerequisite) -> Option<Finding> {
        let own = self.slot(&needed.of)?;
        let raced = |origin| {
            let slot = self
                .slot(origin)
                .filter(|slot| slot.end >= own.start && slot.record.address() != own.record.address())?;
            (own.record.depends_on(slot.record) == Some(false)).then_some(slot)
        };
        let first = needed
            .any_of
            .iter()
            .map(raced)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .min_by_key(|slot| slot.end)?;
        // What it does wait for is done at about the same moment.
        let is_twin = |slot: &Slot<'_>| slot.record.kind() == first.record.kind() && slot.end >= first.end;
        if self.slots.values().any(|slot| is_twin(slot) && own.record.depends_on(slot.record) == Some(true)) {
            return None;
        }
        let severity = if first.end - own.start >= SURELY_LATE { Severity::Error } else { Severity::Warning };
        Some(self.race(&needed.cluster, &own, &first, severity).symptom(needed.symptom))
    }

    fn race(&self, cluster: &Origin, own: &Slot<'_>, late: &Slot<'_>, severity: Severity) -> Finding {
        let (waiter, needed) = (own.record.address(), late.record.address());
        let holds_up = |slow: &&Slot<'_>| {
            slow.end > slow.start
                && late.record.depends_on(slow.record) == Some(true)
                && own.record.depends_on(slow.record) == Some(false)
        };
        let slow =
            self.slots.values().filter(holds_up).max_by_key(|slow| (slow.end, shared_start(slow, late)));
        let (label, fix) = match slow {
            _ if late.record.depends_on(own.record) == Some(true) => (
                "is made only once these nodes are up".to_owned(),
                format!("take the reference to {waiter} out of {needed}, and reverse the order"),
            ),
            Some(slow) => (
                format!("waits for {}, which takes minutes", slow.record.address()),
                depends_on(waiter, needed),
            ),
            None => ("is made at the same time".to_owned(), depends_on(waiter, needed)),
        };
        Finding::new(&CREATION_RACE, severity, format!("{waiter} does not wait for {needed}, which it needs"))
            .cause(&own.record.origin())
            .cause(&late.record.origin())
            .label(format!("{needed} {label}"))
            .fix(fix)
            .in_cluster(cluster)
    }
}

impl Waiter<'_> {
    fn failure_in(&self, analysis: &Analysis) -> Option<Finding> {
        let is_its = |Issue { finding, flows, .. }: &&Issue| {
            let meets_it = flows
                .iter()
                .any(|flow| flow.cluster == self.cluster.origin.id && flow.pool == self.pool.name);
            finding.severity == Severity::Error
                && (meets_it
                    || self.pool.origin.id != self.cluster.origin.id
                        && finding.causes.iter().any(|cause| cause.id == self.pool.origin.id))
        };
        analysis.issues.iter().find(is_its).map(|issue| issue.finding.clone())
    }
}

/// Among the instances of a block, the one in the same module instance has the most of its address in common.
fn shared_start<'s>(slot: &Slot<'s>, other: &Slot<'_>) -> (usize, &'s str) {
    let (own, other) = (slot.record.address(), other.record.address());
    (own.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count(), own)
}

/// An address without its instance keys.
fn block_of(address: &str) -> String {
    let mut is_quoted = false;
    let outside_quotes = address.chars().filter(|character| {
        is_quoted ^= *character == '"';
        !is_quoted && *character != '"'
    });
    outside_quotes
        .collect::<String>()
        .split('[')
        .map(|part| part.rsplit(']').next().unwrap_or(part))
        .collect()
}

/// `depends_on` can name only a neighbour, so it goes where the two addresses part.
fn depends_on(waiter: &str, needed: &str) -> String {
    let (waiter, needed) = (block_of(waiter), block_of(needed));
    let blocks = |address: &str| {
        address.split('.').collect::<Vec<_>>().chunks(2).map(|pair| pair.join(".")).collect::<Vec<_>>()
    };
    let parting = blocks(&waiter).into_iter().zip(blocks(&needed)).find(|(own, other)| own != other);
    let (own, other) = parting.unwrap_or((waiter, needed));
    format!("add `depends_on = [{other}]` to {own}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depends_on_goes_where_the_addresses_part() {
        let (cluster, route) =
            (r#"module.site["a.b]"].module.aks.x_cluster.this[0]"#, r#"module.site["a.b]"].x_route.out[1]"#);
        assert_eq!(depends_on(cluster, route), "add `depends_on = [x_route.out]` to module.aks");
    }
}
