//! Reads Terraform resources into the inventory.
//!
//! One reader serves azurerm 3, 4 and 5 and the Resource Manager JSON in azapi's bodies: each setting
//! is read by a path that lists its spellings, azurerm's first.

mod aks;
mod dns;
mod firewall;
mod ids;
mod kinds;
mod network;
mod security;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use willjoin_inventory::{Change, Entry, Known, Node, Object, Rank, Side, Table, Unread};
use willjoin_model::Origin;

use self::ids::Ids;
use crate::id::{self, Id};
use crate::inventory::{Inventory, Subnet, Vnet};

/// A kind of object whose settings can be read from a node.
trait Read: PartialEq + Sized {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self;
}

/// Picks a table of the inventory.
type Place<T> = fn(&mut Inventory) -> &mut Table<T>;

/// Reads an object, and the children that are written inside it.
type Load = for<'a> fn(&mut Loader<'_, 'a>, Known<Id>, &Node<'a>);

/// The bodies of `azapi_update_resource`, by the object that each is laid over.
type Patches<'a> = BTreeMap<Id, Vec<Entry<'a>>>;

impl Inventory {
    /// Reads the Azure resources among the entries.
    pub fn from_terraform(entries: &[Entry<'_>]) -> Self {
        let entries: Vec<_> =
            entries.iter().copied().filter(|entry| entry.resource.kind().starts_with("az")).collect();
        let ids = Ids::new(&entries);
        let mut patches = Patches::new();
        for entry in entries.iter().filter(|entry| entry.resource.kind() == kinds::PATCH) {
            if let Ok(target) = ids.of_entry(*entry) {
                patches.entry(target).or_default().push(*entry);
            }
        }
        let mut inventory = Self::default();
        for &entry in &entries {
            // A data source that is read during apply shows nothing yet but what it names.
            let is_deferred = entry.resource.action() == willjoin_terraform::Action::Read;
            let Some(kind) =
                kinds::of(entry).filter(|_| !is_deferred && entry.resource.kind() != kinds::PATCH)
            else {
                continue;
            };
            for &side in entry.sides() {
                let mut loader = Loader {
                    inventory: &mut inventory,
                    ids: &ids,
                    patches: &patches,
                    entry,
                    side,
                    rank: entry.rank(),
                };
                (kind.load)(&mut loader, ids.of_side(entry, side), &kinds::settings(entry, side));
            }
        }
        inventory.add_unread_parents(&ids);
        inventory
    }

    /// Gives every subnet, VNet and cluster that is only named an object, so that each has a place in the model.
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
        for (id, referrer) in mentions {
            match id::kind(&id) {
                "subnets" => mention::<Subnet>(&mut self.subnets, id, "subnet", &referrer, ids),
                _ => mention::<Vnet>(&mut self.vnets, id, "VNet", &referrer, ids),
            }
        }
    }
}

fn mention<T: Read>(table: &mut Table<T>, id: Id, kind: &str, referrer: &Origin, ids: &Ids<'_>) {
    if table.get(&id).is_some() {
        return;
    }
    let name = id::name(&id);
    let unread = Unread::object(referrer, &format!("{kind} {name}"), &id);
    let data = T::read(&Node::unread(unread.clone()), ids);
    let (name, origin) = (name.into(), Origin::new(id.clone()));
    let object =
        Object { id, name, origin, change: Change::None, rank: Rank::Mention, read: Err(unread), data };
    table.put(object, |unread| T::read(&Node::unread(unread.clone()), ids));
}

/// Puts the objects of one side of one resource into the inventory.
struct Loader<'l, 'a> {
    inventory: &'l mut Inventory,
    ids: &'l Ids<'a>,
    patches: &'l Patches<'a>,
    entry: Entry<'a>,
    side: Side,
    rank: Rank,
}

impl<'a> Loader<'_, 'a> {
    /// The node with every update resource for `id` laid over it.
    fn patched(&self, id: &Known<Id>, node: &Node<'a>) -> Node<'a> {
        let patches = id.as_ref().ok().and_then(|id| self.patches.get(id)).into_iter().flatten();
        patches.fold(node.clone(), |node, patch| kinds::settings(*patch, Side::After).over(node))
    }

    /// Reads an object. Returns its node, patched, for reading its children.
    fn put<T: Read>(&mut self, place: Place<T>, id: &Known<Id>, node: &Node<'a>) -> Node<'a> {
        let origin = Some(node.origin())
            .filter(|origin| !self.is_top(origin))
            .unwrap_or_else(|| self.entry.resource.origin());
        let node = if self.side == Side::After { self.patched(id, node) } else { node.clone() };
        let table = place(self.inventory);
        let id = match id {
            Ok(id) => id.clone(),
            Err(unread) if self.side == Side::After => {
                table.put_orphan(unread.clone());
                return node;
            }
            Err(_) => return node,
        };
        let change = match self.entry.change() {
            _ if self.rank != Rank::Planned => Change::None,
            Change::Update if self.side == Side::After && table.before(&id).is_none() => Change::Create,
            change => change,
        };
        let written_name =
            node.at("name").text().ok().flatten().filter(|name| name.eq_ignore_ascii_case(id::name(&id)));
        let name = written_name.as_deref().unwrap_or(id::name(&id)).into();
        let read = match node.value() {
            Err(unread) => Err(unread),
            Ok(willjoin_terraform::Value::Unknown(_)) => Err(node.not_known()),
            Ok(_) => Ok(()),
        };
        let object =
            Object { id, name, origin, change, rank: self.rank, read, data: T::read(&node, self.ids) };
        match self.side {
            Side::Before => table.put_before(object),
            Side::After => table.put(object, |unread| T::read(&Node::unread(unread.clone()), self.ids)),
        }
        node
    }

    /// Whether the origin is that of the resource's own settings, which azapi keeps in `body`.
    fn is_top(&self, origin: &Origin) -> bool {
        self.is_arm() && *origin == self.entry.node(self.side).at("body").origin()
    }

    fn is_arm(&self) -> bool {
        kinds::is_arm(self.entry)
    }

    /// Runs `load` for what is written in `attribute` of a parent, which may be only a stale copy of
    /// separate resources.
    fn inside(&mut self, attribute: &str, load: impl FnOnce(&mut Self)) {
        let resource = self.entry.resource;
        let is_own = match self.entry.change() {
            _ if self.is_arm() || self.rank != self.entry.rank() => true,
            Change::None => false,
            Change::Create | Change::Delete => true,
            Change::Replace => self.side == Side::After || resource.is_configured(attribute) != Some(false),
            Change::Update => resource.changed().iter().any(|changed| changed == attribute),
        };
        let rank = self.rank;
        if !is_own {
            self.rank = rank.of_copy();
        }
        if is_own || self.side == Side::After {
            load(self);
        }
        self.rank = rank;
    }

    /// Loads each element of the list `paths` as a child of the type `kind`.
    fn children(&mut self, parent: &Known<Id>, node: &Node<'a>, paths: &str, kind: &str, load: Load) {
        let Ok(parent) = parent else { return };
        self.inside(paths.split('|').next().unwrap_or(paths), |loader| match node.at(paths).items() {
            Ok(items) => {
                let mut seen = BTreeSet::new();
                for (index, item) in items.iter().enumerate() {
                    // A name only tells a child from its siblings, so an unknown one can be made up.
                    let name =
                        loader.ids.name(&item.at("name")).ok().filter(|name| seen.insert(name.clone()));
                    load(loader, Ok(id::child(parent, kind, &name.unwrap_or(format!("#{index}")))), item);
                }
            }
            Err(unread) => load(loader, Ok(id::child(parent, kind, "#")), &Node::unread(unread)),
        });
    }

    /// Records the children that a parent only names. Any other source of them is better.
    fn mentions<T: Read>(&mut self, place: Place<T>, kind: &str, children: Vec<Id>, node: &Node<'_>) {
        for child in children.into_iter().filter(|_| self.side == Side::After) {
            if place(self.inventory).before(&child).is_none() {
                mention(place(self.inventory), child, kind, &node.origin(), self.ids);
            }
        }
    }
}
