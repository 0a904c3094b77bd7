//! One cloud object, and how far its source is trusted.

use std::sync::Arc;

use willjoin_model::Origin;

use crate::{Known, Unread};

/// What a plan does to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It exists, and stays as it is.
    None,
    /// It is new.
    Create,
    /// It exists, and is changed in place.
    Update,
    /// It is deleted and made again.
    Replace,
    /// It is deleted.
    Delete,
}

/// The sources of an object, least trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Another object names it, and no more is known.
    Mention,
    /// A data source, which returns only some attributes.
    Lookup,
    /// A parent in a state file lists it.
    StateCopy,
    /// A state file.
    State,
    /// A snapshot from before the plan was made.
    OldSnapshot,
    /// A parent in a plan lists it. The copy is from before the plan.
    RefreshedCopy,
    /// A plan's prior state.
    Refreshed,
    /// A CLI's export.
    Export,
    /// A snapshot.
    Snapshot,
    /// A live read.
    Live,
    /// A planned change.
    Planned,
}

impl Rank {
    /// Whether it is the cloud's own word, which covers what every state has made.
    pub fn is_observed(self) -> bool {
        matches!(self, Self::OldSnapshot | Self::Export | Self::Snapshot | Self::Live)
    }

    /// The rank of a child that a parent of this rank only echoes.
    #[must_use]
    pub fn of_copy(self) -> Self {
        match self {
            Self::Planned | Self::Refreshed => Self::RefreshedCopy,
            Self::State => Self::StateCopy,
            other => other,
        }
    }
}

/// One cloud object.
#[derive(Clone, Debug)]
pub struct Object<T> {
    /// Its key. A child's is its parent's, a slash, and more.
    pub id: Arc<str>,
    /// What its users call it.
    pub name: Arc<str>,
    /// Where it is defined.
    pub origin: Origin,
    /// What the plan does to it.
    pub change: Change,
    /// Its best source.
    pub rank: Rank,
    /// Whether a cloud was asked and has it, whichever source is best.
    pub is_observed: bool,
    /// An error when it is known only to exist.
    pub read: Known<()>,
    /// Its settings.
    pub data: T,
}

impl<T> Object<T> {
    /// One of which nothing is known but that another object names it. `blank` holds its unknown settings.
    pub fn mentioned(id: Arc<str>, name: Arc<str>, unread: Unread, blank: T) -> Self {
        let (origin, read) = (Origin::new(id.clone()), Err(unread));
        Self {
            id,
            name,
            origin,
            change: Change::None,
            rank: Rank::Mention,
            is_observed: false,
            read,
            data: blank,
        }
    }

    /// Whether the plan makes it, so that nothing else can have been added to it.
    pub fn is_new(&self) -> bool {
        matches!(self.change, Change::Create | Change::Replace)
    }

    /// Whether a configuration manages it or a cloud reported it, so that the inputs are taken to hold all of its children.
    pub fn is_managed(&self) -> bool {
        self.rank > Rank::Lookup && self.read.is_ok()
    }
}

impl<T: PartialEq> Object<T> {
    /// Takes in what a cloud says of this object. A finding still names the line that defines it.
    pub(crate) fn confirm(&mut self, seen: Self) {
        let is_sketch = self.rank <= Rank::Lookup || self.rank.is_observed() && self.read.is_err();
        if is_sketch && (seen.read.is_ok() || self.read.is_err()) {
            *self = seen;
        } else if seen.read.is_ok() {
            self.is_observed = true;
            if seen.rank > self.rank {
                (self.rank, self.read) = (seen.rank, Ok(()));
                if seen.data != self.data {
                    self.data = seen.data;
                }
            }
        }
    }
}
