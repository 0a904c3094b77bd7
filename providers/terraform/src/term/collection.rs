//! Tuples, lists, sets, objects and maps, whose elements may be unknown.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::compare::{equals, set_order};
use super::{Computed, Extent, Outcome, Stop, Term};
use crate::syntax::Name;

/// Past this many pairs, elements are assumed to be possibly equal rather than compared.
const COMPARISONS: usize = 250_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SequenceKind {
    Tuple,
    List,
    Set,
    /// One of those, and we cannot tell which, as in a plan's JSON. Its [`Order`] allows for a set.
    Untyped,
}

/// How far the positions in a sequence can be trusted. Its members always can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Order {
    Exact,
    /// It was sorted by values that we do not know.
    Shuffled,
    /// Besides, some elements may turn out equal and merge.
    Loose,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Sequence {
    pub kind: SequenceKind,
    pub order: Order,
    items: Vec<Term>,
    pub(super) extent: Extent,
}

impl Sequence {
    /// The members, in an order that may be wrong.
    pub(crate) fn items(&self) -> &[Term] {
        &self.items
    }

    /// The members, for an operation whose result depends on their positions.
    pub(crate) fn ordered(&self) -> Outcome<&[Term]> {
        if self.order == Order::Exact { Ok(&self.items) } else { Err(self.unsettled("order")) }
    }

    /// The same, for an operation that refuses sets.
    pub(crate) fn indexed(&self) -> Outcome<&[Term]> {
        match self.kind {
            SequenceKind::Set => Err(Stop::Error("a set has no positions")),
            // The plan succeeded, so this is no set after all.
            SequenceKind::Untyped => Ok(&self.items),
            SequenceKind::Tuple | SequenceKind::List => self.ordered(),
        }
    }

    pub(crate) fn len(&self) -> Outcome<usize> {
        if self.order == Order::Loose { Err(self.unsettled("length")) } else { Ok(self.items.len()) }
    }

    fn unsettled(&self, aspect: &str) -> Stop {
        Stop::unknown(format!("it needs the {aspect} of a collection, which is settled only during apply"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MappingKind {
    Object,
    Map,
    /// One of those, and we cannot tell which, as in a plan's JSON.
    Untyped,
    /// A nested block as it is written. What it leaves out is up to the provider.
    Block,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Mapping {
    pub kind: MappingKind,
    entries: BTreeMap<Name, Term>,
    /// What gives the keys that a block leaves out, where no plan lists them.
    rest: Option<Computed>,
    pub(super) extent: Extent,
}

impl Mapping {
    pub(crate) fn entries(&self) -> &BTreeMap<Name, Term> {
        &self.entries
    }

    pub(crate) fn get(&self, key: &str) -> Outcome<Option<&Term>> {
        match self.entries.get(key) {
            None if self.kind == MappingKind::Block => {
                Err(Stop::unknown("the provider fills it in during apply"))
            }
            found => Ok(found),
        }
    }
}

impl Term {
    pub(crate) fn sequence_of(kind: SequenceKind, order: Order, items: Vec<Self>) -> Self {
        let order = if items.len() > 1 { order } else { Order::Exact };
        let extent = Extent::around(items.iter().map(Self::extent));
        Self::Sequence(Arc::new(Sequence { kind, order, items, extent }))
    }

    pub(crate) fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::sequence_of(SequenceKind::Tuple, Order::Exact, items.into_iter().collect())
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::sequence_of(SequenceKind::List, Order::Exact, items.into_iter().collect())
    }

    pub(crate) fn set(mut items: Vec<Self>) -> Self {
        items.sort_by(set_order);
        let (items, may_merge) = distinct(items);
        // Terraform orders anything but strings, numbers and booleans by a hash of its own.
        let is_plain = |item: &Self| item.is_known() && !matches!(item, Self::Sequence(_) | Self::Mapping(_));
        let order = if items.iter().all(is_plain) { Order::Exact } else { Order::Shuffled };
        Self::sequence_of(SequenceKind::Set, if may_merge { Order::Loose } else { order }, items)
    }

    /// A list of the first occurrence of each element.
    pub(crate) fn distinct_list(items: Vec<Self>, order: Order) -> Self {
        let (items, may_merge) = distinct(items);
        Self::sequence_of(SequenceKind::List, if may_merge { Order::Loose } else { order }, items)
    }

    /// Elements in the order that they have if they make a list. They may make a set, which has its own.
    pub(crate) fn list_or_set(order: Order, items: Vec<Self>) -> Self {
        if order != Order::Exact || items.len() < 2 {
            let kind = if items.len() < 2 { SequenceKind::Untyped } else { SequenceKind::List };
            return Self::sequence_of(kind, order, items);
        }
        let order = match Self::set(items.clone()).sequence() {
            Ok(set) if set.items == items => set.order,
            Ok(set) if set.items.len() == items.len() => set.order.max(Order::Shuffled),
            _ => Order::Loose,
        };
        Self::sequence_of(SequenceKind::Untyped, order, items)
    }

    /// The value once it is converted to a type that we cannot see, such as a provider's.
    pub(crate) fn retyped(&self) -> Self {
        match self {
            Self::Sequence(sequence) if sequence.kind != SequenceKind::Untyped => {
                Self::list_or_set(sequence.order, sequence.items.iter().map(Self::retyped).collect())
            }
            Self::Mapping(mapping) if mapping.kind != MappingKind::Untyped => {
                let kind =
                    if mapping.kind == MappingKind::Block { mapping.kind } else { MappingKind::Untyped };
                Self::mapping_of(
                    kind,
                    mapping.entries.iter().map(|(key, value)| (key.clone(), value.retyped())),
                )
            }
            _ => self.clone(),
        }
    }

    pub(crate) fn mapping_of(kind: MappingKind, entries: impl IntoIterator<Item = (Name, Self)>) -> Self {
        Self::mapping_with(kind, entries, None)
    }

    pub(crate) fn mapping_with(
        kind: MappingKind,
        entries: impl IntoIterator<Item = (Name, Self)>,
        rest: Option<Computed>,
    ) -> Self {
        let entries: BTreeMap<_, _> = entries.into_iter().collect();
        let children = entries.iter().map(|(key, value)| {
            let extent = value.extent();
            Extent { elements: extent.elements + key.len() / Extent::BYTES_PER_ELEMENT, ..extent }
        });
        Self::Mapping(Arc::new(Mapping { kind, extent: Extent::around(children), entries, rest }))
    }

    pub(crate) fn object(entries: impl IntoIterator<Item = (Name, Self)>) -> Self {
        Self::mapping_of(MappingKind::Object, entries)
    }

    /// The keys and values that `for` and `dynamic` go through, and how far their order can be trusted.
    pub(crate) fn elements(&self) -> Outcome<(Vec<(Self, Self)>, Order)> {
        let Self::Sequence(sequence) = self else {
            let entries =
                self.mapping()?.entries.iter().map(|(key, value)| (key.clone().into(), value.clone()));
            return Ok((entries.collect(), Order::Exact));
        };
        let key = |index: usize, item: &Self| match (sequence.kind, sequence.ordered()) {
            (SequenceKind::Set, _) => item.clone(),
            (_, Ok(_)) => index.into(),
            (_, Err(stop)) => stop.into_unknown().into(),
        };
        let pairs = sequence.items.iter().enumerate().map(|(index, item)| (key(index, item), item.clone()));
        Ok((pairs.collect(), sequence.order))
    }

    /// `self[key]`, which is also `self.key`.
    pub(crate) fn index(&self, key: &Self) -> Outcome {
        let found = match self {
            Self::Sequence(sequence) => sequence.indexed()?.get(key.natural()?),
            Self::Pending(pending) => return pending.step(key),
            Self::Mapping(block) if block.rest.is_some() => {
                let key = key.string()?;
                let computed = || Some(block.rest.as_ref()?.attribute(&key));
                return block
                    .entries
                    .get(&key)
                    .cloned()
                    .or_else(computed)
                    .ok_or(Stop::Error("there is no such element"));
            }
            _ => self.at_least(key)?.mapping()?.get(&key.string()?)?,
        };
        found.cloned().ok_or(Stop::Error("there is no such element"))
    }
}

/// Drops elements that are certain to repeat an earlier one, and says whether others may.
fn distinct(items: Vec<Term>) -> (Vec<Term>, bool) {
    let mut known: Vec<(usize, Term)> = Vec::new();
    let mut others = Vec::new();
    for (position, item) in items.into_iter().enumerate() {
        if item.is_known() { &mut known } else { &mut others }.push((position, item));
    }
    known.sort_by(|(_, a), (_, b)| set_order(a, b));
    known.dedup_by(|(_, a), (_, b)| set_order(a, b).is_eq());

    let mut kept = known;
    let is_affordable = others.len().saturating_mul(others.len() + kept.len()) <= COMPARISONS;
    let mut may_merge = !is_affordable;
    for (position, item) in others {
        let verdicts: Vec<_> =
            kept.iter().take_while(|_| is_affordable).map(|(_, other)| equals(&item, other)).collect();
        if !verdicts.contains(&Some(true)) {
            may_merge |= verdicts.contains(&None);
            kept.push((position, item));
        }
    }
    kept.sort_by_key(|(position, _)| *position);
    (kept.into_iter().map(|(_, item)| item).collect(), may_merge)
}
