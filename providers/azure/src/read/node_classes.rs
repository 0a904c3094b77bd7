//! The classes of node auto-provisioning, each of which is one more pool of its cluster.

use std::collections::HashSet;

use willjoin_kubernetes::manifests::{self, Kind, Manifest, Release, Written};
use willjoin_records::{Known, Record, Side, Unread, Value};

use super::ids::Ids;
use super::loader::{Loader, Patches};
use crate::id::{self, Id};
use crate::inventory::Inventory;

/// The classes that a record applies.
fn of(record: Record<'_>, side: Side) -> impl Iterator<Item = Manifest<'_>> {
    manifests::of(record, side).into_iter().filter(|manifest| match manifest.kind {
        Kind::NodePool => manifest.class_kind() == Ok(Some(Kind::AksNodeClass)),
        kind => kind == Kind::AksNodeClass,
    })
}

impl Inventory {
    pub(super) fn add_node_classes<'a>(&mut self, records: &[Record<'a>], ids: &Ids<'a>) {
        let (patches, mut patched) = (Patches::new(), HashSet::new());
        let is_alone = self.clusters.iter().next().is_none() && self.subnets.iter().next().is_none();
        let sides = records.iter().flat_map(|&record| record.sides().iter().map(move |&side| (record, side)));
        for (record, side) in sides {
            self.runs_karpenter |=
                Release::of(record, side).is_some_and(|release| release.chart == "karpenter");
            for manifest in of(record, side) {
                let cluster = self.cluster_of(record, &manifest, ids);
                // A NodePool adds nothing to its class, or to the cluster's default one.
                if manifest.kind == Kind::NodePool && cluster.as_ref().is_ok_and(|all| !all.is_empty()) {
                    continue;
                }
                let name = format!("class-{}", manifest.name.as_deref().unwrap_or(record.address()));
                let (spec, rank) = (manifest.node.at("spec"), record.rank());
                let mut loader = Loader {
                    inventory: self,
                    ids,
                    patches: &patches,
                    patched: &mut patched,
                    record,
                    side,
                    rank,
                };
                match cluster {
                    Err(_) if is_alone && record.fact::<Written>().is_some() => {
                        loader.put(
                            |inventory| &mut inventory.lone_classes,
                            &Ok(record.address().into()),
                            &spec,
                        );
                    }
                    Err(unread) => drop(loader.put(|inventory| &mut inventory.pools, &Err(unread), &spec)),
                    Ok(clusters) => {
                        for cluster in clusters {
                            let id = id::child(&cluster, "agentpools", &name.to_ascii_lowercase());
                            loader.put(|inventory| &mut inventory.pools, &Ok(id), &spec);
                        }
                    }
                }
            }
        }
    }

    /// The clusters that a class may be applied to. Each sign narrows them, unless it would leave none.
    fn cluster_of<'a>(&self, record: Record<'a>, class: &Manifest<'a>, ids: &Ids<'a>) -> Known<Vec<Id>> {
        let subnet = ids.reference(&class.node.at("spec.vnetSubnetID"), "subnets");
        let host = record.provider_setting("host");
        let is_host = |own: &Record<'a>| match &host {
            Value::Symbol(symbol) | Value::Derived(symbol) => *symbol.resource == *own.address(),
            _ => false,
        };
        let beside: Vec<_> = Record::of(record.source)
            .filter(|own| super::kinds::of(*own).is_some_and(|kind| kind.arm.ends_with("/managedclusters")))
            .collect();
        let is_among = |cluster: &Id, is_picked: &dyn Fn(&Record<'a>) -> bool| {
            beside.iter().filter(|own| is_picked(own)).any(|own| ids.of_record(*own).as_ref() == Ok(cluster))
        };
        let shares_vnet = |cluster: &Id| {
            let mut homes = self.pools.below(cluster).filter_map(|pool| pool.data.subnet.clone().ok()?);
            subnet.iter().flatten().any(|subnet| homes.any(|home| id::parent(&home) == id::parent(subnet)))
        };
        let signs: [&dyn Fn(&Id) -> bool; 4] = [
            &|cluster| is_among(cluster, &is_host),
            &|cluster| is_among(cluster, &|_| true),
            &|cluster| self.clusters.get(cluster).is_some_and(|own| own.data.provisions_nodes),
            &shares_vnet,
        ];
        let mut clusters: Vec<Id> = self.clusters.iter().map(|cluster| cluster.id.clone()).collect();
        for sign in signs {
            if clusters.iter().any(sign) {
                clusters.retain(sign);
            }
        }
        let is_clear = subnet == Ok(None) || clusters.len() == 1 || clusters.iter().all(shares_vnet);
        match clusters.is_empty() {
            true => Err(Unread::part(&class.node.origin(), "its cluster is not in the inputs")),
            false if is_clear => Ok(clusters),
            false => Err(Unread::part(&class.node.origin(), "it may be applied to several of the clusters")),
        }
    }
}
