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
mod firewall;
mod ids;
mod kinds;
mod loader;
mod network;
mod overlay;
mod pools;
mod relaunch;
mod routes;
mod security;
mod unapplied;
mod values;
mod wan;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use willjoin_inventory::{Change, Entry, Known, Node, Object, Reading, Table};
use willjoin_snapshot::Cloud;
use willjoin_terraform::Action;

use self::ids::Ids;
use self::kinds::Parent;
use self::loader::{Loader, Patches, mention, stand_in};
use crate::id::{self, Id};
use crate::inventory::{Inventory, Peering, Subnet, Vnet};

/// A kind of object whose settings can be read from a node.
trait Read: PartialEq + Sized {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self;
}

/// Picks a table of the inventory.
type Place<T> = fn(&mut Inventory) -> &mut Table<T>;

/// Reads an object, and the children that are written inside it.
type Load = for<'a> fn(&mut Loader<'_, 'a>, Known<Id>, &Node<'a>);

/// The subscriptions that the Azure resources among the entries are in, or refer to.
pub(crate) fn subscriptions(entries: &[Entry<'_>]) -> BTreeSet<String> {
    let entries = of_azure(entries);
    let ids = Ids::new(&entries);
    Inventory::default().load(&entries, &ids);
    ids.take_subscriptions()
}

/// Whether it is a resource of Azure's that has a reader.
pub fn is_modelled(entry: Entry<'_>) -> bool {
    kinds::of(entry).is_some()
}

fn of_azure<'a>(entries: &[Entry<'a>]) -> Vec<Entry<'a>> {
    let is_of_azure =
        |entry: &Entry<'_>| ["azurerm_", "azapi_"].iter().any(|name| entry.resource.kind().starts_with(name));
    entries.iter().copied().filter(is_of_azure).collect()
}

impl Inventory {
    /// Reads the Azure resources among the entries, which include the objects of the readings.
    pub fn read(entries: &[Entry<'_>], readings: &[Reading]) -> Self {
        let entries = of_azure(entries);
        let readings: Vec<_> =
            readings.iter().filter(|reading| reading.scope.cloud == Cloud::Azure).collect();
        let ids = Ids::new(&entries);
        let mut inventory = Self::default();
        inventory.add_gaps(&readings);
        inventory.load(&entries, &ids);
        inventory.drop_stale(&readings);
        inventory.add_unread_parents(&ids);
        inventory
    }

    fn load<'a>(&mut self, entries: &[Entry<'a>], ids: &Ids<'a>) {
        let (mut patches, mut patched) = (Patches::new(), HashSet::new());
        for entry in entries.iter().filter(|entry| entry.resource.kind() == kinds::PATCH) {
            if let Ok(target) = ids.of_entry(*entry) {
                patches.entry(target).or_default().push(*entry);
            }
        }
        for &entry in entries {
            self.add_relaunch(entry, ids);
            // A data source that is read during apply shows nothing yet but what it names.
            let is_deferred = entry.resource.action() == Action::Read;
            let Some(kind) =
                kinds::of(entry).filter(|_| !is_deferred && entry.resource.kind() != kinds::PATCH)
            else {
                continue;
            };
            for &side in entry.sides() {
                let id = ids.of_side(entry, side);
                if let Ok(id) = &id {
                    if entry.reading.is_some() && self.starts_afresh(id) {
                        continue;
                    }
                    let is_kept = matches!(entry.change(), Change::None | Change::Update);
                    if !is_kept && !matches!(kind.parent, Parent::Setting(_)) {
                        self.made_or_deleted.insert(id.clone(), entry.change());
                    }
                }
                let mut loader = Loader {
                    inventory: self,
                    ids,
                    patches: &patches,
                    patched: &mut patched,
                    entry,
                    side,
                    rank: entry.rank(),
                };
                (kind.load)(&mut loader, id, &kinds::settings(entry, side));
            }
        }
        self.add_unapplied(entries, ids, &patched);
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
