//! The objects of one kind, merged from every source.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Bound;
use std::sync::Arc;

use crate::{Change, Known, Node, Object, Rank, Record, Side, Unread};

/// The objects of one kind, by id.
#[derive(Debug)]
pub struct Table<T> {
    objects: BTreeMap<Arc<str>, Object<T>>,
    before: BTreeMap<Arc<str>, Object<T>>,
    orphan: Option<Unread>,
    /// Why objects whose id starts so may be missing.
    gaps: Vec<(String, Unread)>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { objects: BTreeMap::new(), before: BTreeMap::new(), orphan: None, gaps: Vec::new() }
    }
}

impl<T: PartialEq> Table<T> {
    /// Adds an object as it is on one side of a plan. `read` gives its settings from a node.
    pub fn put_side<'a>(&mut self, side: Side, object: Object<T>, read: impl FnOnce(&Node<'a>) -> T) {
        match side {
            Side::Before => self.put_before(object),
            Side::After => self.put(object, |unread| read(&Node::unread(unread.clone()))),
        }
    }

    /// Adds an object unless a better source has it. Equal sources that disagree leave a gap, whose
    /// settings `blank` makes. What a cloud reported must come after Terraform's resources.
    pub fn put(&mut self, object: Object<T>, blank: impl FnOnce(&Unread) -> T) {
        if object.rank < Rank::Planned && self.before.contains_key(&object.id) {
            return;
        }
        let mut held = match self.objects.entry(object.id.clone()) {
            Entry::Vacant(slot) => {
                slot.insert(object);
                return;
            }
            Entry::Occupied(held) => held,
        };
        let held = held.get_mut();
        let are_peers = held.rank.is_observed() && held.read.is_ok() && object.read.is_ok();
        if object.rank.is_observed() && !are_peers {
            return held.confirm(object);
        }
        let is_tie = object.rank == held.rank && object.rank != Rank::Mention;
        if object.rank > held.rank || is_tie && held.read.is_err() && held.rank == Rank::Lookup {
            *held = object;
        } else if is_tie && object.data != held.data && (object.read.is_ok() || held.rank != Rank::Lookup) {
            let unread = Unread::value(
                &held.origin,
                format!("it disagrees with another input's {}", object.origin.id),
            );
            held.data = blank(&unread);
            held.read = Err(unread);
        }
    }
}

impl<T> Table<T> {
    /// What a record's change means for one of the objects that it gives this rank. An update may add a child.
    pub fn change_of(&self, id: &str, record: Record<'_>, side: Side, rank: Rank) -> Change {
        match record.change() {
            _ if rank != Rank::Planned => Change::None,
            Change::Update if side == Side::After && self.before(id).is_none() => Change::Create,
            change => change,
        }
    }

    /// Records an object as it is before a planned change. Unless the plan puts it again, it is gone.
    fn put_before(&mut self, object: Object<T>) {
        if self.objects.get(&object.id).is_some_and(|held| held.rank < Rank::Planned) {
            self.objects.remove(&object.id);
        }
        self.before.insert(object.id.clone(), object);
    }

    /// Records an object whose parent is not known, so that no parent's list is complete.
    pub fn put_orphan(&mut self, unread: Unread) {
        self.orphan.get_or_insert(unread);
    }

    /// Records why objects whose id starts with `prefix` may be missing.
    pub fn put_gap(&mut self, prefix: &str, unread: Unread) {
        self.gaps.push((prefix.to_owned(), unread));
    }

    /// Why an object is missing, if the read that would have given it failed.
    pub fn gap(&self, id: &str) -> Option<Unread> {
        self.gaps.iter().find(|(prefix, _)| id.starts_with(prefix)).map(|(_, unread)| unread.clone())
    }

    /// An error when objects that concern `id` may be missing, or could belong to any parent.
    pub fn whole_for(&self, id: &str) -> Known<()> {
        self.gap(id).map_or_else(|| self.complete(), Err)
    }

    /// Drops what only a state remembers. `listed` gives the rank of a whole list that would hold an id.
    pub fn drop_stale(&mut self, listed: impl Fn(&str) -> Option<Rank>) {
        self.objects.retain(|id, object| {
            object.is_observed || !object.is_managed() || listed(id).is_none_or(|rank| rank < object.rank)
        });
    }

    /// Drops what is only named or looked up where a read has failed, so that the failure is what is reported.
    pub fn drop_sketches_in_gaps(&mut self) {
        let is_in_gap = |id: &str| self.gaps.iter().any(|(prefix, _)| id.starts_with(prefix));
        self.objects.retain(|id, object| object.rank > Rank::Lookup || !is_in_gap(id));
    }

    /// Drops the objects that only a cloud reports, and whose id is picked.
    pub fn drop_observed(&mut self, is_picked: impl Fn(&str) -> bool) {
        self.objects.retain(|id, object| !(object.rank.is_observed() && is_picked(id)));
    }

    /// The object with this id, as the plan leaves it.
    pub fn get(&self, id: &str) -> Option<&Object<T>> {
        self.objects.get(id)
    }

    /// The object with this id as it was, if the plan changes or deletes it.
    pub fn before(&self, id: &str) -> Option<&Object<T>> {
        self.before.get(id)
    }

    /// Every object, in order of id.
    pub fn iter(&self) -> impl Iterator<Item = &Object<T>> {
        self.objects.values()
    }

    /// The objects below a parent. See also [`complete`](Self::complete).
    pub fn below<'t>(&'t self, parent: &str) -> impl Iterator<Item = &'t Object<T>> + use<'t, T> {
        below(&self.objects, parent)
    }

    /// The objects below a parent that the plan deletes.
    pub fn deleted_below<'t>(&'t self, parent: &str) -> impl Iterator<Item = &'t Object<T>> + use<'t, T> {
        below(&self.before, parent).filter(|object| !self.objects.contains_key(&object.id))
    }

    /// The objects that the plan deletes.
    pub fn deleted(&self) -> impl Iterator<Item = &Object<T>> {
        self.before.values().filter(|object| !self.objects.contains_key(&object.id))
    }

    /// An error when some object could belong to any parent.
    pub fn complete(&self) -> Known<()> {
        self.orphan.clone().map_or(Ok(()), Err)
    }
}

impl<T: PartialEq> Table<T> {
    /// Each object whose settings the plan adds, alters or deletes: as it was, and as it will be.
    pub fn changes(&self) -> impl Iterator<Item = (Option<&Object<T>>, Option<&Object<T>>)> {
        let planned = self.iter().filter(|object| object.rank == Rank::Planned);
        let altered = planned.map(|after| (self.before(&after.id), Some(after)));
        altered
            .filter(|(before, after)| match (before, after) {
                (Some(before), Some(after)) => before.data != after.data || after.read.is_err(),
                _ => true,
            })
            .chain(self.deleted().map(|before| (Some(before), None)))
    }
}

fn below<'t, T>(
    objects: &'t BTreeMap<Arc<str>, Object<T>>,
    parent: &str,
) -> impl Iterator<Item = &'t Object<T>> + use<'t, T> {
    let start = [parent, "/"].concat();
    let later = objects.range::<str, _>((Bound::Included(&*start), Bound::Unbounded));
    later.take_while(move |(id, _)| id.starts_with(&start)).map(|(_, object)| object)
}

#[cfg(test)]
mod tests {
    use willjoin_model::Origin;

    use super::*;
    use crate::Change;

    fn object(id: &str, rank: Rank, data: u8) -> Object<u8> {
        Object {
            id: id.into(),
            name: id.into(),
            origin: Origin::new(id),
            change: Change::None,
            rank,
            is_observed: rank.is_observed(),
            read: Ok(()),
            data,
        }
    }

    fn merged(objects: [Object<u8>; 2]) -> Object<u8> {
        let mut table = Table::default();
        objects.into_iter().for_each(|object| table.put(object, |_| 0));
        table.get("a").unwrap().clone()
    }

    #[test]
    fn the_better_source_wins_in_either_order() {
        assert_eq!(merged([object("a", Rank::State, 1), object("a", Rank::Planned, 2)]).data, 2);
        assert_eq!(merged([object("a", Rank::Planned, 2), object("a", Rank::State, 1)]).data, 2);
    }

    #[test]
    fn equal_sources_leave_a_gap_only_if_they_disagree() {
        assert!(merged([object("a", Rank::State, 1), object("a", Rank::State, 1)]).read.is_ok());
        assert!(merged([object("a", Rank::State, 1), object("a", Rank::State, 2)]).read.is_err());
    }

    #[test]
    fn a_delete_removes_a_stale_copy_in_either_order() {
        let (mut early, mut late) = (Table::default(), Table::default());
        early.put(object("t/r", Rank::RefreshedCopy, 1), |_| 0);
        early.put_before(object("t/r", Rank::Planned, 1));
        late.put_before(object("t/r", Rank::Planned, 1));
        late.put(object("t/r", Rank::RefreshedCopy, 1), |_| 0);
        for table in [early, late] {
            assert_eq!((table.below("t").count(), table.deleted_below("t").count()), (0, 1));
        }
    }

    #[test]
    fn the_cloud_corrects_a_state_and_keeps_its_origin() {
        let live = Object { origin: Origin::new("cloud id"), ..object("a", Rank::Live, 2) };
        let corrected = merged([object("a", Rank::State, 1), live.clone()]);
        assert_eq!((corrected.data, &*corrected.origin.id), (2, "a"));
        let planned = merged([object("a", Rank::Planned, 3), live]);
        assert_eq!((planned.data, planned.is_observed), (3, true));
    }

    #[test]
    fn a_failed_read_does_not_hide_what_a_state_holds() {
        let denied = Unread::failed_read(&Origin::new("a"), "403");
        let unread = Object { read: Err(denied), ..object("a", Rank::Live, 0) };
        assert_eq!(merged([object("a", Rank::State, 1), unread]).data, 1);
    }

    #[test]
    fn a_whole_list_drops_only_what_an_older_state_remembers() {
        let mut table = Table::default();
        let ranks = [Rank::Mention, Rank::State, Rank::Refreshed, Rank::Planned];
        ranks.iter().for_each(|rank| table.put(object(&format!("{rank:?}"), *rank, 1), |_| 0));
        table.drop_stale(|_| Some(Rank::OldSnapshot));
        assert_eq!(
            table.iter().map(|object| &*object.id).collect::<Vec<_>>(),
            ["Mention", "Planned", "Refreshed"]
        );
    }

    #[test]
    fn a_parent_does_not_own_the_children_of_a_longer_name() {
        let mut table = Table::default();
        ["t/a", "t-2/b", "t2/c"].into_iter().for_each(|id| table.put(object(id, Rank::State, 1), |_| 0));
        assert_eq!(table.below("t").map(|object| &*object.id).collect::<Vec<_>>(), ["t/a"]);
    }
}
