//! What a packet meets as it crosses a peering.

use willjoin_model::shared_rules::PEERING_NOT_CONNECTED;
use willjoin_model::{Addresses, Blame, Effect, Exit, HopId, HopKind, IpSet, Match};
use willjoin_records::Object;

use super::Lowering;
use super::topology::living_in;
use crate::inventory::{Access, Peering, Vnet};
use crate::links::Link;
use crate::registry::FORWARDING_REFUSED;

impl<'i> Lowering<'i> {
    /// The way across a peering, to the hop `next` in the remote VNet.
    pub(super) fn cross(&mut self, link: &Link<'i>, next: HopId) -> Exit {
        let next = link.far.map_or(next, |far| self.admit_forwarded(link, far, next));
        match &link.fault {
            Ok(Some(blame)) => return Exit::drop(blame.clone()),
            Err(unread) => return Exit::unknown(unread.gap()).then(next),
            Ok(None) => {}
        }
        let open = Exit::to(next).noted(format!("peering {} -> {}", link.local.name, link.remote.name));
        [(link.far, link.remote), (link.near, link.local)].into_iter().fold(open, |exit, (half, vnet)| {
            match half {
                Some(half) if half.data.allows_access != Ok(true) => {
                    let closed = self.without_access(half, vnet).then(next);
                    self.depending_on(&half.origin, &half.data.allows_access, exit, closed)
                }
                _ => exit,
            }
        })
    }

    /// Whether a security group's own allow rule restores access is not documented.
    fn without_access(&self, half: &Object<Peering>, vnet: &Object<Vnet>) -> Exit {
        let blame = Blame::new(&PEERING_NOT_CONNECTED, &half.origin, "allow_virtual_network_access is off")
            .fix("set allow_virtual_network_access = true");
        let groups = self
            .inventory
            .subnets
            .below(&vnet.id)
            .filter_map(|subnet| self.inventory.security_group_of(subnet).transpose());
        let has_allow = |group: &str| {
            self.inventory.security_rules.below(group).any(|rule| rule.data.access != Ok(Access::Deny))
        };
        match groups.into_iter().any(|group| group.map_or(true, |group| has_allow(&group.object.id))) {
            true => Exit::unknown(blame),
            false => Exit::drop(blame),
        }
    }

    /// Keeps out packets that did not start in the sending VNet, unless the receiver's half allows them.
    fn admit_forwarded(&mut self, link: &Link<'i>, far: &Object<Peering>, next: HopId) -> HopId {
        if far.data.allows_forwarded == Ok(true) {
            return next;
        }
        let label = format!("{} does not accept traffic that {} forwards", link.remote.name, link.local.name);
        let refused = Exit::drop(Blame::new(&FORWARDING_REFUSED, &far.origin, label)).then(next);
        let refused = self.depending_on(&far.origin, &far.data.allows_forwarded, Exit::to(next), refused);
        let own: Addresses = match link.local.data.addresses() {
            Ok(ranges) => ranges.into(),
            Err(unread) => [living_in(&link.local.id), self.unread_group(IpSet::private(), &unread)]
                .into_iter()
                .collect(),
        };
        let own = Match::from(own).then(Exit::to(next));
        let assumption = Effect::Assume(
            "replies from the Internet cross a peering that does not allow forwarded traffic".into(),
        );
        let from_internet =
            Match::from(IpSet::any().minus(&IpSet::private())).then(Exit::to(next).with(assumption));
        let replies = HopKind::Filter {
            rules: vec![own.clone(), from_internet],
            otherwise: refused.clone(),
            replies: None,
        };
        let replies = Some(self.network.add(&far.origin, replies));
        self.network.add(&far.origin, HopKind::Filter { rules: vec![own], otherwise: refused, replies })
    }
}
