//! Layered stacks: the subnets whose clusters may be in another state, and which state to ask for.

use std::collections::{BTreeSet, HashMap, HashSet};

use willjoin_analyzer::checks::extra_needs::add_needs;
use willjoin_analyzer::checks::query::node_sources;
use willjoin_analyzer::checks::stand_ins::{StandIns, Subnet};
use willjoin_model::shared_rules::OBJECT_NOT_READ;
use willjoin_model::{Finding, Model, Origin, Segment};
use willjoin_records::{Change, Definitions, Record, Source, Value};

use super::{Estate, lower};
use crate::input::records;

const REMOTE_STATE: &str = "terraform_remote_state";

impl Estate {
    /// The estate with stand-in clusters, if the plans change anything while some subnet's users are unseen.
    pub(crate) fn stand_ins(&self) -> anyhow::Result<Option<StandIns>> {
        let subnets = self.subnets_with_unseen_users();
        if subnets.is_empty() {
            return Ok(None);
        }
        let records = records(&self.sources, &self.readings);
        let changed: HashSet<_> = records
            .iter()
            .filter(|record| record.change() != Change::None)
            .map(|record| record.origin().id)
            .collect();
        if changed.is_empty() {
            return Ok(None);
        }
        let mut objects = Vec::new();
        for (cloud, model) in self.providers.clouds.iter().zip(&self.models) {
            let own: Vec<_> = subnets
                .iter()
                .filter(|(_, own, _)| own.cloud == model.cloud)
                .map(|(name, _, subnet)| (&**name, *subnet))
                .collect();
            if !own.is_empty() {
                objects.extend(cloud.stand_ins(&records, &self.readings, model, &own));
            }
        }
        let addresses = objects
            .iter()
            .zip(0..)
            .flat_map(|(all, position)| all.iter().map(move |own| (own.address.clone(), position)));
        let addresses: HashMap<_, usize> = addresses.collect();
        let stand_ins = Definitions::existing("stand-ins", objects.into_iter().flatten().collect());
        let lower = |sources: &[Box<dyn Source>]| {
            let records = Record::all(
                sources.iter().map(|source| &**source as _).chain([&stand_ins as _]),
                &self.readings,
            );
            let mut models = lower::models(self.providers, &records, &self.readings, None);
            let subnet_of = |cluster: &Origin| subnets.get(*addresses.get(&*cluster.id)?);
            add_needs(&mut models, |cluster| {
                subnet_of(cluster)
                    .map(|(.., subnet)| self.policies.needs(&subnet.source.origin))
                    .unwrap_or_default()
            });
            models
        };
        let (before, after) = (lower(self.sources_before()?), lower(&self.sources));
        let subnet = |(.., segment): &(String, &Model, &Segment)| Subnet {
            origin: segment.source.origin.clone(),
            name: segment.source.addr.label.clone(),
            clusters: self.clusters_in(segment),
            assumptions: self.policies.assumptions(&segment.source.origin),
        };
        Ok(Some(StandIns {
            before,
            after,
            subnets: subnets.iter().map(subnet).collect(),
            objects: addresses,
            changed,
        }))
    }

    /// A subnet's users are shown by a pool in it. They are also taken to be shown when the stack that manages it
    /// has a pool elsewhere in its network, as that stack is no layer of its own. A tag can say otherwise.
    fn subnets_with_unseen_users(&self) -> Vec<(String, &Model, &Segment)> {
        let mut unseen = Vec::new();
        for model in
            self.models.iter().filter(|model| model.segments.iter().any(|own| own.may_hold_unseen_nodes))
        {
            let networks: HashMap<_, _> =
                model.segments.iter().map(|own| (&own.source.origin.id, &own.network)).collect();
            let (mut used, mut stacks) = (HashSet::new(), HashSet::new());
            for pool in model.clusters.iter().flat_map(|cluster| &cluster.pools) {
                let stack = self.record(&pool.origin.id).map(|record| record.source.name());
                for source in node_sources(&pool.needs) {
                    stacks.extend(stack.zip(networks.get(&source.origin.id).copied()));
                    used.insert(source.origin.id.clone());
                }
            }
            let names: HashSet<&str> = model.clusters.iter().map(|cluster| &*cluster.name).collect();
            let is_shown = |subnet: &&Segment| {
                let found = self.record(&subnet.source.origin.id);
                let is_in_stack =
                    found.is_some_and(|record| stacks.contains(&(record.source.name(), &subnet.network)));
                let mut tagged = found.into_iter().flat_map(tagged_clusters);
                (used.contains(&subnet.source.origin.id) || is_in_stack)
                    && tagged.all(|name| names.contains(name))
            };
            for subnet in model.segments.iter().filter(|own| own.may_hold_unseen_nodes && !is_shown(own)) {
                unseen.push((format!("stand-in-{}", unseen.len()), model, subnet));
            }
        }
        unseen
    }

    fn clusters_in(&self, subnet: &Segment) -> String {
        let resource = self.record(&subnet.source.origin.id);
        let tagged: BTreeSet<_> = resource.into_iter().flat_map(tagged_clusters).collect();
        let group = resource.and_then(|resource| resource.after("resource_group_name").as_str());
        let group = group.or_else(|| subnet.id.split_once("/resourcegroups/")?.1.split('/').next());
        match (tagged.is_empty(), group, &subnet.network) {
            (false, ..) => format!("the cluster {}", Vec::from_iter(tagged).join(" and ")),
            (true, Some(group), _) => format!("the clusters on the network of resource group {group}"),
            (true, None, network) => {
                format!("the clusters in {}", network.as_deref().unwrap_or("its network"))
            }
        }
    }

    /// Names the remote state that an unread object's id came from, since that state holds the object.
    pub(crate) fn name_remote_states<'f>(&self, findings: impl Iterator<Item = &'f mut Finding>) {
        let resources = records(&self.sources, &[]).into_iter();
        let states: Vec<_> = resources.filter(|resource| resource.kind() == REMOTE_STATE).collect();
        for finding in findings.filter(|finding| *finding.rule == OBJECT_NOT_READ) {
            let gives_it = |state: &&Record<'_>| {
                finding.causes.iter().any(|cause| holds(state.after("outputs"), &cause.id))
            };
            if let Some(state) = states.iter().find(gives_it) {
                finding.fix = Some(format!(
                    "add the state that {} reads (`terraform state pull` in its stack), or --live",
                    state.address()
                ));
            }
        }
    }
}

/// The clusters that a subnet's tags say it is for.
fn tagged_clusters(subnet: Record<'_>) -> impl Iterator<Item = &str> {
    let tags = if let Value::Object(tags) = subnet.after("tags") { Some(tags) } else { None };
    tags.into_iter()
        .flat_map(|tags| tags.iter())
        .filter_map(|(key, _)| key.strip_prefix("kubernetes.io/cluster/"))
}

fn holds(value: &Value, id: &str) -> bool {
    match value {
        Value::String(text) => text.eq_ignore_ascii_case(id),
        Value::List(items) => items.iter().any(|item| holds(item, id)),
        Value::Object(fields) => fields.values().any(|item| holds(item, id)),
        _ => false,
    }
}
