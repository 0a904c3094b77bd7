//! Security groups, which only allow, are stateful, and are merged on an interface.

use std::sync::Arc;

use willjoin_model::{
    Addr, Addresses, Blame, Exit, FilterRule, Holds, HopId, HopKind, IpSet, Match, Origin, PortSet,
};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use super::acl::matching;
use crate::inventory::{Address, Direction, Find, GroupRule, Id};
use crate::registry::GROUP_DENIES;

/// Members are in two address groups, whose names start so. A transit gateway hides the second.
const MEMBERSHIP: &str = "security group ";
const NEARBY_MEMBERSHIP: &str = "security group nearby ";

/// The address group of a security group's members.
pub(crate) fn membership(group: &str) -> Arc<str> {
    format!("{MEMBERSHIP}{group}").into()
}

fn memberships(group: &str) -> [Arc<str>; 2] {
    [membership(group), format!("{NEARBY_MEMBERSHIP}{group}").into()]
}

/// The groups on an interface, and whom to blame when they do not allow a flow.
pub(super) struct Guard<'a> {
    pub(super) groups: Known<Vec<Id>>,
    /// What gives the interface its groups.
    pub(super) owner: &'a Origin,
    /// What else could be changed.
    pub(super) suspects: Vec<&'a Origin>,
    /// The port that matters most, to tell which rule was meant for it.
    pub(super) port: u16,
    /// Whether it is an endpoint's, where references never match across a transit gateway.
    pub(super) is_on_endpoint: bool,
}

impl<'a> Guard<'a> {
    pub(super) fn new(groups: Known<Vec<Id>>, owner: &'a Origin, port: u16) -> Self {
        Self { groups, owner, suspects: Vec::new(), port, is_on_endpoint: false }
    }
}

impl Lowering<'_> {
    /// The address as a member of the groups. If they are not known, it may be in any that a rule names.
    pub(super) fn in_groups(&self, addr: Addr, groups: &Known<Vec<Id>>) -> Addr {
        let named = self.inventory.group_rules.iter().filter_map(|rule| match &rule.data {
            Ok(GroupRule { peer: Address::Members(group), .. }) => Some(group),
            _ => None,
        });
        let added: Vec<_> = match groups {
            Ok(groups) => {
                groups.iter().flat_map(|group| memberships(group)).map(|name| (name, Holds::Yes)).collect()
            }
            Err(_) => named.flat_map(|group| memberships(group)).map(|name| (name, Holds::Maybe)).collect(),
        };
        Addr { groups: addr.groups.iter().cloned().chain(added).collect(), ..addr }
    }

    /// The address in its groups, and behind their ingress rules, which `first` go ahead of.
    pub(super) fn guarded(&mut self, addr: Addr, guard: &Guard<'_>, first: Vec<FilterRule>) -> Addr {
        let door = self.group_filter(guard, Direction::In, self.outside, first);
        self.in_groups(addr, &guard.groups).behind(door)
    }

    pub(super) fn egress(&mut self, guard: &Guard<'_>, next: HopId) -> HopId {
        self.group_filter(guard, Direction::Out, next, Vec::new())
    }

    /// A hop beyond which references to the sender's groups no longer match.
    pub(super) fn without_references(&mut self, origin: &Origin, next: HopId) -> HopId {
        self.network.add(origin, HopKind::Mask { groups: MEMBERSHIP.into(), next })
    }

    /// A hop beyond which they match everywhere but at endpoints.
    pub(super) fn without_references_at_endpoints(&mut self, origin: &Origin, next: HopId) -> HopId {
        self.network.add(origin, HopKind::Mask { groups: NEARBY_MEMBERSHIP.into(), next })
    }

    fn group_filter(
        &mut self,
        guard: &Guard<'_>,
        direction: Direction,
        next: HopId,
        mut rules: Vec<FilterRule>,
    ) -> HopId {
        let inventory = self.inventory;
        let mut gaps: Vec<Unread> =
            guard.groups.clone().err().into_iter().chain(inventory.group_rules.complete().err()).collect();
        for id in guard.groups.iter().flatten() {
            let group = inventory.security_groups.find_whole(id, "security group", guard.owner);
            let note: Arc<str> = format!(
                "{} of {} allows it",
                direction.word(),
                group.as_ref().map_or(id, |group| &group.name)
            )
            .into();
            gaps.extend(group.err());
            for object in inventory.group_rules.below(&direction.of(id)) {
                match &object.data {
                    Ok(rule) => {
                        let peer = match &rule.peer {
                            Address::Members(group) if guard.is_on_endpoint => {
                                let [_, nearby] = memberships(group);
                                Addresses::declared(nearby, IpSet::any())
                            }
                            other => self.addresses(other, &object.origin),
                        };
                        let when = matching(direction, peer, &rule.traffic);
                        rules.push(when.then(Exit::to(next).noted(note.clone()).written_at(&object.origin)));
                    }
                    Err(unread) => gaps.push(unread.clone()),
                }
            }
        }
        rules.extend(
            gaps.first().map(|gap| Match { doubt: Some(gap.gap()), ..Match::default() }.then(Exit::to(next))),
        );
        let blame = self.denial(guard, direction);
        let origin = blame.causes.first().unwrap_or(guard.owner).clone();
        self.network.add(
            &origin,
            HopKind::Filter { rules, otherwise: Exit::drop(blame).then(next), replies: Some(next) },
        )
    }

    /// Blames a group that the user wrote, then the rule that was meant for the port, then the rest.
    fn denial(&self, guard: &Guard<'_>, direction: Direction) -> Blame {
        let inventory = self.inventory;
        let ids = || guard.groups.iter().flatten();
        let groups: Vec<_> = ids().filter_map(|id| inventory.security_groups.get(id)).collect();
        let mut written = groups.iter().filter(|group| !group.data.is_implicit).map(|group| &group.origin);
        let first = written.next().unwrap_or(guard.owner);

        let is_for_port = |rule: &&Object<Known<GroupRule>>| {
            let is_own = groups.iter().all(|group| group.origin.id != rule.origin.id);
            is_own
                && rule
                    .data
                    .as_ref()
                    .is_ok_and(|rule| rule.traffic.ports.overlaps(&PortSet::from(guard.port)))
        };
        let deleted = ids().flat_map(|id| inventory.group_rules.deleted_below(&direction.of(id)));
        let kept = ids().flat_map(|id| inventory.group_rules.below(&direction.of(id)));
        let meant = deleted.chain(kept).find(is_for_port).map(|rule| &rule.origin);

        let names: Vec<_> = groups.iter().map(|group| &*group.name).collect();
        Blame::new(
            &GROUP_DENIES,
            first,
            format!("no {} rule of {} allows it", direction.word(), names.join(" or ")),
        )
        .causes(meant)
        .cause(guard.owner)
        .causes(written)
        .causes(guard.suspects.iter().copied())
    }
}
