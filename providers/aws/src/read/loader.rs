//! Puts objects into the inventory, with the rank and the change that their source gives them.

use willjoin_model::Origin;
use willjoin_records::{Known, Node, Object, Rank, Record, Side, Table, Unread};

use super::ids::{self, Ids};
use crate::inventory::{Find, Holder, Id, Inventory, Link, child};

/// Picks a table of the inventory.
pub(super) type TableOf<T> = fn(&mut Inventory) -> &mut Table<T>;

/// Puts the objects of one side of one resource into the inventory.
pub(super) struct Loader<'l, 'a> {
    pub(super) inventory: &'l mut Inventory,
    pub(super) ids: &'l Ids<'a>,
    pub(super) record: Record<'a>,
    pub(super) side: Side,
    pub(super) rank: Rank,
    pub(super) node: Node<'a>,
    /// What to call the object, where that is not the resource's name.
    pub(super) name: Option<String>,
}

impl<'a> Loader<'_, 'a> {
    pub(super) fn own(&self) -> Link {
        self.ids.own(self.record, self.side)
    }

    /// The key that one of the resource's attributes names.
    pub(super) fn link(&self, attribute: &str) -> Link {
        self.ids.required(&self.node.at(attribute), "")
    }

    /// Reads the resource itself.
    pub(super) fn object<T: PartialEq>(
        &mut self,
        place: TableOf<T>,
        read: impl Fn(&Node<'a>, &Ids<'a>) -> T,
    ) {
        self.object_as(place, self.own(), read);
    }

    /// Reads the resource itself, under a key of the caller's.
    pub(super) fn object_as<T: PartialEq>(
        &mut self,
        place: TableOf<T>,
        id: Link,
        read: impl Fn(&Node<'a>, &Ids<'a>) -> T,
    ) {
        let (node, ids) = (self.node.clone(), self.ids);
        self.put(place, id, &node, read(&node, ids), |node| read(node, ids));
    }

    /// Records an object that the resource puts into a cluster, and that is written at `node`.
    pub(super) fn applied<T: PartialEq>(
        &mut self,
        place: TableOf<T>,
        name: &str,
        node: &Node<'a>,
        read: impl Fn(&Node<'a>, &Ids<'a>) -> T,
    ) {
        let (ids, outer) = (self.ids, self.name.replace(name.to_owned()));
        let id = Ok(format!("{}#{}", ids::made_up(self.record), name.replace('/', "_")).into());
        self.put(place, id, node, read(node, ids), |node| read(node, ids));
        self.name = outer;
    }

    /// Records a child that is written at `node`. One that cannot say what tells it from its siblings
    /// is keyed by where it is written.
    pub(super) fn child<T: PartialEq>(
        &mut self,
        place: TableOf<Known<T>>,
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
    pub(super) fn tie(&mut self, place: TableOf<Link>, parent: &Link, other: Link) {
        self.child(place, parent, other.as_deref().ok().map(str::to_owned), &self.node.clone(), other);
    }

    /// Records a resource that gives a parent its only thing of a kind.
    pub(super) fn setting<T: PartialEq>(&mut self, place: TableOf<Known<T>>, parent: &Link, data: Known<T>) {
        self.child(place, parent, Some("setting".to_owned()), &self.node.clone(), data);
    }

    fn put<T: PartialEq>(
        &mut self,
        place: TableOf<T>,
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
        let change = table.change_of(&id, self.record, self.side, self.rank);
        let address = self.record.address();
        let unnamed =
            || if self.record.reading.is_some() { address.to_owned() } else { short_address(address) };
        let name = self.name.clone().or_else(|| name_of(&self.node)).unwrap_or_else(unnamed).into();
        let read = node.value().map(drop);
        let (origin, rank, is_observed) = (node.origin(), self.rank, self.record.reading.is_some());
        let object = Object { id, name, origin, change, rank, is_observed, read, data };
        table.put_side(self.side, object, blank);
    }

    /// Loads each element of a list in which the resource holds children. A list that is not known is one
    /// unread element.
    pub(super) fn inline(&mut self, attribute: &str, load: impl Fn(&mut Self, &Node<'a>)) {
        let Some(rank) = self.record.rank_of_children(attribute, self.side) else { return };
        self.rank = rank;
        for item in self.node.at(attribute).items().unwrap_or_else(|unread| vec![Node::unread(unread)]) {
            load(self, &item);
        }
        self.rank = self.record.rank();
    }

    /// Records the resource as a holder of entries, which it may write in these attributes.
    pub(super) fn holder(&mut self, place: TableOf<Holder>, attributes: &[&'static str]) {
        let is_written = |name: &&str| self.record.is_configured(name) == Some(true);
        let inline: Vec<_> = attributes.iter().copied().filter(is_written).collect();
        self.object(place, |_, _| Holder { inline: inline.clone(), is_implicit: false });
    }
}

fn name_of(node: &Node<'_>) -> Option<String> {
    let is_named_by_tag = node.record().is_some_and(|record| !record.has("name"));
    let paths =
        ["node_group_name", "fargate_profile_name", if is_named_by_tag { "tags.Name" } else { "name" }];
    paths.into_iter().find_map(|path| node.at(path).known_text())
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

pub(super) fn mention<'a, T: PartialEq>(
    table: &mut Table<T>,
    id: &Id,
    kind: &str,
    referrer: &Origin,
    read: impl Fn(&Node<'a>) -> T,
) {
    if table.get(id).is_some() {
        return;
    }
    let unread = table.missing(id, kind, referrer);
    let blank = |unread: &Unread| read(&Node::unread(unread.clone()));
    let data = blank(&unread);
    table.put(Object::mentioned(id.clone(), id.clone(), unread, data), blank);
}
