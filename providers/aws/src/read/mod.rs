//! Reads Terraform resources into the inventory. One reader serves versions 5 and 6 of the provider.

mod cluster_objects;
mod compute;
mod dns;
mod eks;
mod endpoints;
mod exclusive;
mod firewall;
mod iam;
mod ids;
mod implicit;
mod kinds;
mod network;
mod overlay;
mod relaunch;
mod routes;
mod security;
mod text;
mod transit;
mod user_data;
mod values;

use willjoin_records::{Change, Known, Node, Object, Rank, Reading, Record, Side, Table};

use self::ids::Ids;
pub(crate) use self::kinds::is_modelled;
pub(crate) use self::text::region;
pub(crate) use self::user_data::decode as decode_user_data;
use self::values::known_text;
use crate::inventory::{Address, Holder, Id, Inventory, Link, child};

/// Picks a table of the inventory.
type Place<T> = fn(&mut Inventory) -> &mut Table<T>;

impl Inventory {
    /// Reads the AWS resources among the entries. Those of the readings come last among them.
    pub(crate) fn read(records: &[Record<'_>], readings: &[Reading]) -> Self {
        let mut inventory = Self::default();
        if !records.iter().any(|record| record.kind().starts_with("aws_")) {
            return inventory;
        }
        let ids = Ids::new(records);
        // A data source that is read during apply shows nothing yet.
        for &record in records.iter().filter(|record| !record.is_deferred()) {
            let Some(load) = kinds::loader(record) else { continue };
            for &side in record.sides() {
                let (node, rank) = (record.node(side), record.rank());
                load(&mut Loader { inventory: &mut inventory, ids: &ids, record, side, rank, node });
            }
        }
        overlay::apply(&mut inventory, &ids, readings);
        implicit::add(&mut inventory, &ids);
        inventory.unapplied = exclusive::gaps(&inventory, records, &ids);
        inventory
    }
}

/// Puts the objects of one side of one resource into the inventory.
struct Loader<'l, 'a> {
    inventory: &'l mut Inventory,
    ids: &'l Ids<'a>,
    record: Record<'a>,
    side: Side,
    rank: Rank,
    node: Node<'a>,
}

impl<'a> Loader<'_, 'a> {
    fn own(&self) -> Link {
        self.ids.own(self.record, self.side)
    }

    /// The key that one of the resource's attributes names.
    fn link(&self, attribute: &str) -> Link {
        self.ids.required(&self.node.at(attribute), "")
    }

    /// Reads the resource itself.
    fn object<T: PartialEq>(&mut self, place: Place<T>, read: impl Fn(&Node<'a>, &Ids<'a>) -> T) {
        self.object_as(place, self.own(), read);
    }

    /// Reads the resource itself, under a key of the caller's.
    fn object_as<T: PartialEq>(
        &mut self,
        place: Place<T>,
        id: Link,
        read: impl Fn(&Node<'a>, &Ids<'a>) -> T,
    ) {
        let (node, ids) = (self.node.clone(), self.ids);
        self.put(place, id, &node, read(&node, ids), |node| read(node, ids));
    }

    /// Records a child that is written at `node`. One that cannot say what tells it from its siblings
    /// is keyed by where it is written.
    fn child<T: PartialEq>(
        &mut self,
        place: Place<Known<T>>,
        parent: &Link,
        part: Option<String>,
        node: &Node<'a>,
        data: Known<T>,
    ) {
        let id = parent.clone().map(|parent| match part {
            Some(part) => child(&parent, &part),
            None => {
                let table = place(self.inventory);
                let taken = table.below(&parent).count() + table.deleted_below(&parent).count();
                child(&parent, &format!("{} {taken}", ids::made_up(self.record)))
            }
        });
        self.put(place, id, node, data, |node| Err(node.not_known()));
    }

    /// Records a resource that ties one of many things to a parent.
    fn tie(&mut self, place: Place<Link>, parent: &Link, other: Link) {
        self.child(place, parent, other.as_deref().ok().map(str::to_owned), &self.node.clone(), other);
    }

    /// Records a resource that gives a parent its only thing of a kind.
    fn setting<T: PartialEq>(&mut self, place: Place<Known<T>>, parent: &Link, data: Known<T>) {
        self.child(place, parent, Some("setting".to_owned()), &self.node.clone(), data);
    }

    fn put<T: PartialEq>(
        &mut self,
        place: Place<T>,
        id: Link,
        node: &Node<'a>,
        data: T,
        blank: impl FnOnce(&Node<'a>) -> T,
    ) {
        let table = place(self.inventory);
        let id = match id {
            Ok(id) => id,
            Err(unread) => return table.put_orphan(unread),
        };
        let change = match self.record.change() {
            _ if self.rank != Rank::Planned => Change::None,
            Change::Update if self.side == Side::After && table.before(&id).is_none() => Change::Create,
            change => change,
        };
        let address = self.record.address();
        let unnamed =
            || if self.record.reading.is_some() { address.to_owned() } else { short_address(address) };
        let name = name_of(&self.node).unwrap_or_else(unnamed).into();
        let read = node.value().map(drop);
        let (origin, rank, is_observed) = (node.origin(), self.rank, self.record.reading.is_some());
        let object = Object { id, name, origin, change, rank, is_observed, read, data };
        match self.side {
            Side::Before => table.put_before(object),
            Side::After => table.put(object, |unread| blank(&Node::unread(unread.clone()))),
        }
    }

    /// Loads each element of a list in which the resource holds children. A list that is not known is one
    /// unread element. Unless the plan writes the list, it is only a stale copy of separate resources.
    fn inline(&mut self, attribute: &str, load: impl Fn(&mut Self, &Node<'a>)) {
        let is_written = match self.record.change() {
            Change::None => false,
            Change::Update => self.record.changed().iter().any(|changed| changed == attribute),
            Change::Create | Change::Replace | Change::Delete => true,
        };
        if !is_written && self.side == Side::Before {
            return;
        }
        self.rank = if is_written { self.record.rank() } else { self.record.rank().of_copy() };
        for item in self.node.at(attribute).items().unwrap_or_else(|unread| vec![Node::unread(unread)]) {
            load(self, &item);
        }
        self.rank = self.record.rank();
    }

    /// Records the resource as a holder of entries, which it may write in these attributes.
    fn holder(&mut self, place: Place<Holder>, attributes: &[&'static str]) {
        let is_written = |name: &&str| self.record.is_configured(name) == Some(true);
        let inline: Vec<_> = attributes.iter().copied().filter(is_written).collect();
        self.object(place, |_, _| Holder { inline: inline.clone(), is_implicit: false });
    }
}

fn name_of(node: &Node<'_>) -> Option<String> {
    let is_named_by_tag = node.record().is_some_and(|record| !record.has("name"));
    let paths =
        ["node_group_name", "fargate_profile_name", if is_named_by_tag { "tags.Name" } else { "name" }];
    paths.into_iter().find_map(|path| known_text(&node.at(path)))
}

/// The last instance key of a module, else the resource's own name: `general` for a group called `this[0]`.
/// The name `this` says nothing by itself, so it keeps its type.
fn short_address(address: &str) -> String {
    let (modules, own) = address.rsplit_once(".aws_").unwrap_or(("", address));
    let (kind, own) = own.split_once('.').unwrap_or(("", own));
    let key = modules.strip_suffix("\"]").and_then(|rest| rest.rsplit_once("[\""));
    match key {
        _ if !own.starts_with("this") => own.to_owned(),
        Some((_, key)) => key.to_owned(),
        None => format!("aws_{}.{own}", kind.trim_start_matches("aws_")),
    }
}

/// What tells an address from others in a child's key.
fn key_of(address: &Address) -> Option<String> {
    match address {
        Address::Literal(range) => Some(range.to_string()),
        Address::Of(id, family) => Some(format!("{id} {family:?}")),
        Address::PrefixList(id) | Address::Members(id) => Some(Id::to_string(id)),
        Address::Service(name) => Some(name.clone()),
        Address::Unread(..) => None,
    }
}
