//! Reads Terraform resources, and the objects that Azure reports, into the inventory.
//!
//! One reader serves azurerm 3, 4 and 5 and the Resource Manager JSON in azapi's bodies: each setting
//! is read by a path that lists its spellings, azurerm's first.

/// The [`Load`] of an object that has no children written inside it.
macro_rules! into {
    ($table:ident) => {
        |loader, id, node| drop(loader.put(|inventory| &mut inventory.$table, &id, node))
    };
}

mod access;
mod aks;
mod devices;
mod dns;
mod encryption;
mod firewall;
mod ids;
mod kind;
mod kinds;
mod loader;
mod network;
mod node_classes;
mod overlay;
mod pools;
mod relaunch;
mod routes;
mod security;
mod unapplied;
mod values;
mod wan;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use willjoin_records::{Change, Node, Object, Reading, Record};

use self::ids::Ids;
use self::kind::{Parent, settings};
use self::loader::{Loader, Patches, Read, mention, stand_in};
use crate::id::{self, Id};
use crate::inventory::{Inventory, Peering, Subnet, Vnet};
use crate::schemas;

/// The starts of the types that may give an identity a role by other means than an assignment.
const UNREAD_GRANTERS: [&str; 7] = [
    "azapi_resource_action",
    "azuread_group",
    "azurerm_pim_",
    "azurerm_resource_group_template_deployment",
    "azurerm_subscription_template_deployment",
    "null_resource",
    "terraform_data",
];

/// The subscriptions that the Azure resources among the entries are in, or refer to.
pub(crate) fn subscriptions(records: &[Record<'_>]) -> BTreeSet<String> {
    let own = of_azure(records);
    let (ids, mut inventory) = (Ids::new(&own, kinds::of), Inventory::default());
    inventory.load(&own, &ids);
    inventory.add_node_classes(records, &ids);
    ids.take_subscriptions()
}

/// Whether it is a resource of Azure's that has a reader.
pub(crate) fn is_modelled(record: Record<'_>) -> bool {
    kinds::of(record).is_some()
}

/// Resource Manager's name for its type, in lower case, if it has a reader.
pub(crate) fn arm_kind(record: Record<'_>) -> Option<&'static str> {
    kinds::of(record).map(|kind| kind.arm)
}

pub(crate) fn id_of<'a>(record: Record<'a>, all: &[Record<'a>]) -> Option<String> {
    Ids::new(&of_azure(all), kinds::of).of_record(record).ok().map(|id| id.to_string())
}

fn of_azure<'a>(records: &[Record<'a>]) -> Vec<Record<'a>> {
    let is_of_azure =
        |record: &Record<'_>| ["azurerm_", "azapi_"].iter().any(|name| record.kind().starts_with(name));
    records.iter().copied().filter(is_of_azure).collect()
}

impl Inventory {
    /// Reads the Azure resources among the entries, which include the objects of the readings.
    pub(crate) fn read(records: &[Record<'_>], readings: &[Reading]) -> Self {
        let own = of_azure(records);
        let readings: Vec<_> = readings.iter().filter(|reading| reading.scope.cloud == crate::NAME).collect();
        let ids = Ids::new(&own, kinds::of);
        let mut inventory = Self::default();
        inventory.add_gaps(&readings);
        inventory.load(&own, &ids);
        inventory.drop_stale(&readings);
        inventory.add_node_classes(records, &ids);
        inventory.add_unread_parents(&ids);
        let is_planned = |starts: &[&str]| {
            records.iter().any(|record| {
                record.change() != Change::None && starts.iter().any(|start| record.kind().starts_with(start))
            })
        };
        inventory.may_grant_unseen = is_planned(&UNREAD_GRANTERS);
        inventory.registers_providers = is_planned(&["azurerm_resource_provider_registration"]);
        inventory.planned_at = Record::planned_at(records).map(str::to_owned);
        inventory
    }

    fn load<'a>(&mut self, records: &[Record<'a>], ids: &Ids<'a>) {
        let (mut patches, mut patched) = (Patches::new(), HashSet::new());
        for record in records.iter().filter(|record| record.kind() == schemas::PATCH) {
            if let Ok(target) = ids.of_record(*record) {
                patches.entry(target).or_default().push(*record);
            }
        }
        // The first record that names a missing object is blamed for it, and a grant is the least likely to mend it.
        let (grants, others): (Vec<&Record<'a>>, Vec<_>) =
            records.iter().partition(|own| own.kind() == "azurerm_role_assignment");
        for &record in others.into_iter().chain(grants) {
            self.add_relaunch(record, ids);
            self.has_site_connections |= wan::is_site_connection(record);
            // A data source that is read during apply shows nothing yet but what it names.
            let is_deferred = record.is_deferred();
            let Some((kind, load)) =
                kinds::with_reader(record).filter(|_| !is_deferred && record.kind() != schemas::PATCH)
            else {
                continue;
            };
            for &side in record.sides() {
                let id = ids.of_side(record, side);
                if let Ok(id) = &id {
                    if record.reading.is_some() && self.starts_afresh(id) {
                        continue;
                    }
                    let is_kept = matches!(record.change(), Change::None | Change::Update);
                    if !is_kept && !matches!(kind.parent, Parent::Setting(_)) {
                        self.made_or_deleted.insert(id.clone(), record.change());
                    }
                }
                let mut loader = Loader {
                    inventory: self,
                    ids,
                    patches: &patches,
                    patched: &mut patched,
                    record,
                    side,
                    rank: record.rank(),
                };
                load(&mut loader, id, &settings(record, side));
            }
        }
        self.add_unapplied(records, ids, &patched);
    }

    /// Whether the plan makes or deletes the object or a parent, so that nothing in the cloud carries over.
    fn starts_afresh(&self, id: &str) -> bool {
        id::lineage(id).any(|id| self.made_or_deleted.contains_key(id))
    }

    /// Gives every subnet, VNet and cluster that is only named an object, and so a place in the model.
    fn add_unread_parents(&mut self, ids: &Ids<'_>) {
        let mut mentions = ids.take_mentions();
        let children = self.subnets.iter().map(|subnet| (&subnet.id, &subnet.origin));
        let children = children.chain(self.peerings.iter().map(|peering| (&peering.id, &peering.origin)));
        let parents: Vec<_> = children
            .chain(mentions.iter().filter(|(id, _)| id::kind(id) == "subnets"))
            .map(|(child, origin)| (Id::from(id::parent(child)), origin.clone()))
            .collect();
        for (vnet, origin) in parents {
            mentions.entry(vnet).or_insert(origin);
        }
        let pools: Vec<_> =
            self.pools.iter().map(|pool| (Id::from(id::parent(&pool.id)), pool.origin.clone())).collect();
        for (cluster, pool) in pools {
            mention(&mut self.clusters, cluster, "cluster", &pool, ids);
        }
        // A peering gives the ranges of its remote VNet, which is all that routes need of it.
        let ranges =
            |half: &Object<Peering>| Some((half.data.remote.clone().ok()?, half.data.remote_ranges.clone()?));
        let mut ranges: BTreeMap<_, _> = self.peerings.iter().filter_map(ranges).collect();
        for (id, referrer) in mentions {
            match id::kind(&id) {
                "subnets" => mention::<Subnet>(&mut self.subnets, id, "subnet", &referrer, ids),
                _ if self.vnets.get(&id).is_some() => {}
                _ => {
                    let ranges = ranges.remove(&id);
                    let mut vnet = stand_in::<Vnet>(&self.vnets, id, "VNet", &referrer, ids);
                    vnet.data.ranges = ranges.map_or(vnet.data.ranges, Ok);
                    self.vnets.put(vnet, |unread| Vnet::read(&Node::unread(unread.clone()), ids));
                }
            }
        }
    }
}
