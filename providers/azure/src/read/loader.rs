//! Puts objects into the inventory, with the rank and the change that their source gives them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use willjoin_model::Origin;
use willjoin_records::{Change, Known, Node, Object, Rank, Record, Side, Table, Value};

use super::ids::Ids;
use super::kind;
use crate::id::{self, Id};
use crate::inventory::{Inventory, missing};
use crate::schemas;

/// A kind of object whose settings can be read from a node.
pub(super) trait Read: PartialEq + Sized {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self;
}

/// Picks a table of the inventory.
pub(super) type TableOf<T> = fn(&mut Inventory) -> &mut Table<T>;

/// Reads an object, and the children that are written inside it.
pub(super) type Load = for<'a> fn(&mut Loader<'_, 'a>, Known<Id>, &Node<'a>);

/// The bodies of `azapi_update_resource`, by the object that each is laid over.
pub(super) type Patches<'a> = BTreeMap<Id, Vec<Record<'a>>>;

/// Puts the objects of one side of one resource into the inventory.
pub(super) struct Loader<'l, 'a> {
    pub(super) inventory: &'l mut Inventory,
    pub(super) ids: &'l Ids<'a>,
    pub(super) patches: &'l Patches<'a>,
    /// The objects that a patch has been laid over.
    pub(super) patched: &'l mut HashSet<Id>,
    pub(super) record: Record<'a>,
    pub(super) side: Side,
    pub(super) rank: Rank,
}

impl<'a> Loader<'_, 'a> {
    fn patches_of(&self, id: &str) -> &[Record<'a>] {
        self.patches.get(id).map_or(&[], Vec::as_slice)
    }

    /// The node with every update resource for `id` laid over it. Deleting one undoes nothing.
    fn patched(&self, id: &str, node: &Node<'a>, side: Side) -> Node<'a> {
        self.patches_of(id).iter().fold(node.clone(), |node, patch| match (patch.change(), side) {
            (Change::Create, Side::Before) => node,
            (Change::None, _) => kind::settings(*patch, Side::After).over(node),
            (Change::Delete, _) => kind::settings(*patch, Side::Before).over(node),
            _ => kind::settings(*patch, side).over(node),
        })
    }

    /// Reads an object. Returns its node, patched, for reading its children.
    pub(super) fn put<T: Read>(&mut self, place: TableOf<T>, id: &Known<Id>, node: &Node<'a>) -> Node<'a> {
        let id = match id {
            Ok(id) => id,
            Err(unread) => {
                if self.side == Side::After {
                    place(self.inventory).put_orphan(unread.clone());
                }
                return node.clone();
            }
        };
        let is_patch_sent =
            self.patches_of(id).iter().any(|patch| !matches!(patch.change(), Change::None | Change::Delete));
        if is_patch_sent && self.rank > Rank::Lookup {
            self.patched.insert(id.clone());
        }
        if is_patch_sent && self.rank > Rank::Lookup && self.rank < Rank::Planned {
            self.put_side(place, id, node, Side::Before, Change::Update);
            return self.put_side(place, id, node, Side::After, Change::Update);
        }
        let change = place(self.inventory).change_of(id, self.record, self.side, self.rank);
        self.put_side(place, id, node, self.side, change)
    }

    fn put_side<T: Read>(
        &mut self,
        place: TableOf<T>,
        id: &Id,
        node: &Node<'a>,
        side: Side,
        change: Change,
    ) -> Node<'a> {
        let origin = Some(node.origin()).filter(|origin| !self.is_top(origin));
        let node = self.patched(id, node, side);
        let written_name = node.at("name").text().ok().flatten();
        let written_name = written_name.filter(|name| name.eq_ignore_ascii_case(id::name(id)));
        let name =
            Some(id::readable(written_name.as_deref().unwrap_or(id::name(id)))).filter(|name| name != "*");
        let object = Object {
            id: id.clone(),
            name: name.as_deref().unwrap_or(self.record.address()).into(),
            origin: origin.unwrap_or_else(|| self.record.origin()),
            change,
            rank: if change == Change::None { self.rank } else { Rank::Planned },
            is_observed: self.record.reading.is_some(),
            read: match node.value() {
                Ok(Value::Unknown(_)) => Err(node.not_known()),
                value => value.map(drop),
            },
            data: T::read(&node, self.ids),
        };
        place(self.inventory).put_side(side, object, |node| T::read(node, self.ids));
        node
    }

    /// Whether the origin is that of the resource's own settings, which azapi keeps in `body`.
    fn is_top(&self, origin: &Origin) -> bool {
        self.is_arm() && *origin == self.record.node(self.side).at("body").origin()
    }

    pub(super) fn is_arm(&self) -> bool {
        schemas::is_arm(self.record)
    }

    /// Runs `load` for what is written in `attribute` of a parent, which may be only a stale copy of
    /// separate resources.
    pub(super) fn inside(&mut self, attribute: &str, load: impl FnOnce(&mut Self)) {
        let rank = self.rank;
        // Resource Manager's bodies are written whole, and a child of a copy is a copy.
        let is_settled = self.is_arm() || rank != self.record.rank();
        if let Some(own) =
            if is_settled { Some(rank) } else { self.record.rank_of_children(attribute, self.side) }
        {
            self.rank = own;
            load(self);
            self.rank = rank;
        }
    }

    /// Loads each element of the list `paths` as a child of the type `kind`.
    pub(super) fn children(
        &mut self,
        parent: &Known<Id>,
        node: &Node<'a>,
        paths: &str,
        kind: &str,
        load: Load,
    ) {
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
    pub(super) fn mentions<T: Read>(
        &mut self,
        place: TableOf<T>,
        kind: &str,
        children: Vec<Id>,
        node: &Node<'_>,
    ) {
        for child in children.into_iter().filter(|_| self.side == Side::After) {
            if place(self.inventory).before(&child).is_none() {
                mention(place(self.inventory), child, kind, &node.origin(), self.ids);
            }
        }
    }
}

pub(super) fn mention<T: Read>(table: &mut Table<T>, id: Id, kind: &str, referrer: &Origin, ids: &Ids<'_>) {
    if table.get(&id).is_none() {
        let object = stand_in(table, id, kind, referrer, ids);
        table.put(object, |unread| T::read(&Node::unread(unread.clone()), ids));
    }
}

/// An object of which nothing is known but that `referrer` names it.
pub(super) fn stand_in<T: Read>(
    table: &Table<T>,
    id: Id,
    kind: &str,
    referrer: &Origin,
    ids: &Ids<'_>,
) -> Object<T> {
    let unread = missing(table, &id, kind, referrer);
    let data = T::read(&Node::unread(unread.clone()), ids);
    let name = id::readable(id::name(&id)).into();
    Object::mentioned(id, name, unread, data)
}
