//! The two ends of a packet, and the address conditions of rules.

use std::sync::Arc;

use crate::{Blame, HopId, IpSet, Origin};

/// One end of a flow.
#[derive(Clone, Debug, PartialEq)]
pub struct Addr {
    /// What to call it in a path.
    pub label: Arc<str>,
    /// The addresses that it stands for, or that it lies among.
    pub range: IpSet,
    /// Which of the two `range` means.
    pub extent: Extent,
    /// The [`Group`]s that it is known to be in or out of, by name.
    pub groups: Arc<[(Arc<str>, Holds)]>,
    /// The [`Host`](crate::HopKind::Host) hop where it lives. Delivery anywhere else is a fault.
    pub home: Option<HopId>,
    /// Its own inbound filter, judged when a request arrives. Only the chosen exit's effect counts.
    pub door: Option<HopId>,
    /// The setting that names it, when nothing is known to live there. It may be what is wrong.
    pub named_by: Option<Arc<Origin>>,
}

/// How an [`Addr`] relates to its range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Every address of the range. A rule can split it, and a blocked part is a fault.
    Each,
    /// One address of the range, we do not know which.
    One {
        /// A literal range with fewer addresses than this is taken not to hold it.
        narrowest_match: u32,
        /// Whether `groups` names every [`Members::Published`] group that may hold it.
        is_catalogued: bool,
    },
}

/// Whether a group holds an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// It does.
    Yes,
    /// It does not.
    No,
    /// It may.
    Maybe,
}

impl Holds {
    pub fn any(answers: impl IntoIterator<Item = Self>) -> Self {
        answers.into_iter().fold(Self::No, |so_far, next| match (so_far, next) {
            (Self::Yes, _) | (_, Self::Yes) => Self::Yes,
            (Self::No, Self::No) => Self::No,
            _ => Self::Maybe,
        })
    }

    pub fn all(answers: impl IntoIterator<Item = Self>) -> Self {
        !Self::any(answers.into_iter().map(|answer| !answer))
    }
}

impl From<bool> for Holds {
    fn from(is_so: bool) -> Self {
        if is_so { Self::Yes } else { Self::No }
    }
}

impl std::ops::Not for Holds {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
        }
    }
}

impl Addr {
    /// Every address of `range`.
    pub fn each(label: impl Into<Arc<str>>, range: IpSet) -> Self {
        Self {
            label: label.into(),
            range,
            extent: Extent::Each,
            groups: Arc::new([]),
            home: None,
            door: None,
            named_by: None,
        }
    }

    /// A fixed address that lies somewhere in `range`.
    pub fn one(label: impl Into<Arc<str>>, range: IpSet) -> Self {
        Self::unplaced(label, range, 0)
    }

    /// A public address that exists and was not read, so that any range which a user wrote may hold it.
    pub fn unread_public(label: impl Into<Arc<str>>) -> Self {
        Self::one(label, [IpSet::public(), IpSet::documentation()].into_iter().collect())
    }

    /// A public address that is yet to be allocated. Nobody could have written it down, so a
    /// literal range narrower than a /16 does not hold it.
    pub fn new_public(label: impl Into<Arc<str>>) -> Self {
        Self::unplaced(label, IpSet::public(), 1 << 16)
    }

    /// A public service that answers from many, changing addresses. A literal range narrower than
    /// a /24 neither admits it nor shuts it out.
    pub fn service(label: impl Into<Arc<str>>) -> Self {
        Self::unplaced(label, IpSet::public(), 1 << 8)
    }

    fn unplaced(label: impl Into<Arc<str>>, range: IpSet, narrowest_match: u32) -> Self {
        Self { extent: Extent::One { narrowest_match, is_catalogued: true }, ..Self::each(label, range) }
    }

    /// The same address, which any vendor's list may hold unless it says otherwise.
    #[must_use]
    pub fn uncatalogued(mut self) -> Self {
        if let Extent::One { is_catalogued, .. } = &mut self.extent {
            *is_catalogued = false;
        }
        self
    }

    /// The same address, as a member of a group.
    #[must_use]
    pub fn in_group(self, name: impl Into<Arc<str>>) -> Self {
        self.with_membership(name, Holds::Yes)
    }

    /// The same address, with what is known of one group. It overrides what was known before.
    #[must_use]
    pub fn with_membership(self, name: impl Into<Arc<str>>, holds: Holds) -> Self {
        let groups = std::iter::once((name.into(), holds)).chain(self.groups.iter().cloned()).collect();
        Self { groups, ..self }
    }

    /// The same address, living at a host hop.
    #[must_use]
    pub fn at_home(self, home: HopId) -> Self {
        Self { home: Some(home), ..self }
    }

    /// The same address, behind its own filter.
    #[must_use]
    pub fn behind(self, door: HopId) -> Self {
        Self { door: Some(door), ..self }
    }
}

/// Addresses that a rule names without listing them: a service tag, a security group, or an
/// address that is not allocated yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// Compared with [`Addr::groups`].
    pub name: Arc<str>,
    /// No member lies outside this range.
    pub within: IpSet,
    /// What to make of an address that does not mention the group.
    pub members: Members,
}

/// Who is in a [`Group`], besides the addresses that say they are.
#[derive(Clone, Debug, PartialEq)]
pub enum Members {
    /// Nobody.
    Declared,
    /// A vendor's list that we do not hold. Any address may be on it, unless it is catalogued.
    Published,
    /// The group was not read, so any address may be in it.
    Unread(Arc<Blame>),
}

/// The address condition of a rule or route: the union of literal addresses and groups.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Addresses {
    /// The addresses that are written out.
    pub literal: IpSet,
    /// The ones that are not.
    pub groups: Vec<Group>,
}

impl Addresses {
    /// Matches every address.
    pub fn any() -> Self {
        IpSet::any().into()
    }

    /// Matches the addresses that say they are in this group.
    pub fn declared(name: impl Into<Arc<str>>, within: IpSet) -> Self {
        Group { name: name.into(), within, members: Members::Declared }.into()
    }

    /// May match any address of `within`. Conditions with one `name` are taken to be the same.
    pub fn unread(name: impl Into<Arc<str>>, within: IpSet, gap: Arc<Blame>) -> Self {
        Group { name: name.into(), within, members: Members::Unread(gap) }.into()
    }
}

impl From<IpSet> for Addresses {
    fn from(literal: IpSet) -> Self {
        Self { literal, groups: Vec::new() }
    }
}

impl From<Group> for Addresses {
    fn from(group: Group) -> Self {
        Self { literal: IpSet::default(), groups: vec![group] }
    }
}

impl FromIterator<Self> for Addresses {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut parts = parts.into_iter().fuse();
        let Self { literal, mut groups } = parts.next().unwrap_or_default();
        let mut others = Vec::new();
        for part in parts {
            others.push(part.literal);
            groups.extend(part.groups);
        }
        // Most conditions have one part, whose set can be shared.
        let literal = if others.is_empty() { literal } else { others.into_iter().chain([literal]).collect() };
        Self { literal, groups }
    }
}
