//! Azure Firewall as a device: its addresses, its source translation and its DNS.

use std::sync::Arc;

use willjoin_model::shared_rules::NO_OUTBOUND;
use willjoin_model::{Addr, Addresses, Blame, Exit, HopId, HopKind, IpSet, Match, Origin, Source};
use willjoin_records::{Known, Object, Unread};

use super::{Lowering, sender_at};
use crate::inventory::{
    Firewall, FirewallDns, FirewallSettings, HUB_PUBLIC_ADDRESSES, HubPlace, Policy, Subnet, find,
};

impl<'i> Lowering<'i> {
    pub(super) fn define_firewall(&mut self, firewall: &'i Object<Firewall>) {
        let (entry, origin) = (self.map.firewall(&firewall.id), &firewall.origin);
        let own = match self.firewall_source(firewall) {
            Ok(own) => own,
            Err(unread) => {
                return self.network.define(entry, origin, HopKind::Pass(Exit::unknown(unread.gap())));
            }
        };
        let (onward, tracker) = (own.first, self.network.reserve());
        let translate = HopKind::Nat {
            addresses: vec![own.addr.clone()],
            ports: None,
            next: onward,
            back: Some(tracker),
        };
        let translate = self.network.add(origin, translate);

        // Network rules leave the source of private traffic alone. Application rules never do.
        let untouched = match self.setting(firewall, |settings| &settings.private_ranges) {
            Ok(ranges) => ranges.map_or_else(IpSet::private, |(ranges, _)| ranges).into(),
            Err(unread) => self.unread_group(IpSet::any(), &unread),
        };
        let rules = vec![Match::to(untouched).then(Exit::to(onward))];
        let routed = self.filter(origin, rules, Exit::to(translate));
        let dns = self.upstream_client(firewall, &own);
        let proxied = self.network.add(origin, HopKind::Proxy { dns, next: translate });

        let (rules, otherwise) = self.firewall_rules(firewall, routed, proxied);
        let next = self.stateful_filter(origin, rules, otherwise, onward);
        self.network.define(tracker, origin, HopKind::Tracker { next });
        let itself = Addresses::declared(firewall.id.clone(), IpSet::any());
        let to_itself = own.addr.home.map(|home| Match::to(itself.clone()).then(Exit::to(home)));
        // Its own packets come back only by a loop, which is not its rules' fault.
        let rules = to_itself.into_iter().chain([Match::from(itself).then(Exit::to(translate))]).collect();
        self.network.define(
            entry,
            origin,
            HopKind::Filter { rules, otherwise: Exit::to(tracker), replies: None },
        );
    }

    /// The firewall as the sender of its own traffic, which meets no security group.
    pub(super) fn firewall_source(&mut self, firewall: &'i Object<Firewall>) -> Known<Arc<Source>> {
        let (addr, first): (Addr, HopId) =
            match (firewall.data.hub.clone()?, self.map.residents.find(&firewall.id)) {
                (Some(place), _) => (self.addr_in_hub(firewall, &place), self.map.hub(&place.hub).router),
                (None, Some(resident)) => (self.addr_of(resident), self.map.hops(resident.subnet).router),
                (None, None) => return Err(Unread::value(&firewall.origin, "its subnet is not known")),
            };
        Ok(Arc::new(sender_at(&firewall.origin, addr, first)))
    }

    fn addr_in_hub(&self, firewall: &Object<Firewall>, place: &HubPlace) -> Addr {
        let prefix = self.inventory.hubs.get(&place.hub).and_then(|hub| hub.data.prefix.clone().ok());
        let addr = match place.private {
            Some(ip) => Addr::each(firewall.name.clone(), ip.into()),
            None => Addr::one(firewall.name.clone(), prefix.map_or_else(IpSet::private, IpSet::from)),
        };
        addr.in_group(firewall.id.clone()).in_group(place.hub.clone()).at_home(self.map.hub(&place.hub).host)
    }

    /// The way from a hub's firewall to the Internet.
    pub(super) fn leave_hub(&mut self, firewall: &Object<Firewall>, place: &HubPlace) -> Exit {
        let label = format!("the public address of {}", firewall.name);
        let addresses = match (place.public.as_slice(), firewall.is_new()) {
            ([], true) => vec![Addr::new_public(label)],
            ([], false) => vec![Addr::one(label, IpSet::public())],
            (known, _) => known.iter().map(|ip| Addr::each(ip.to_string(), ip.clone())).collect(),
        };
        let group = format!("{}{HUB_PUBLIC_ADDRESSES}", firewall.id);
        self.leave_from(&firewall.origin, addresses.into_iter().map(|addr| addr.in_group(&*group)).collect())
    }

    /// The drop of a packet that the firewall sends to the Internet with its private source.
    pub(super) fn untranslated(&self, firewall: &'i Object<Firewall>) -> Exit {
        let setting = self.setting(firewall, |settings| &settings.private_ranges).ok().flatten();
        let cause = setting.map_or(&firewall.origin, |(_, settings)| &settings.private_ranges_at);
        let blame = Blame::new(
            &NO_OUTBOUND,
            cause,
            "the private ranges cover public addresses, so the source is not translated",
        );
        Exit::drop(blame.cause(&firewall.origin).fix("list only private ranges in private_ip_ranges"))
    }

    /// Whether a firewall in the subnet is built for forced tunnelling.
    pub(super) fn tunnels(&self, subnet: &Object<Subnet>) -> bool {
        // The Basic tier has a management interface, but cannot tunnel.
        let firewall = self.map.residents.firewall_in(subnet);
        firewall.is_some_and(|firewall| firewall.data.can_tunnel && firewall.data.is_basic != Ok(true))
    }

    /// The firewall's policy and then each parent.
    pub(super) fn policies(
        &self,
        firewall: &'i Object<Firewall>,
    ) -> impl Iterator<Item = Known<&'i Object<Policy>>> + use<'i> {
        let policies = &self.inventory.policies;
        let mut seen = Vec::new();
        let mut next = Some((&firewall.data.policy, &firewall.origin));
        std::iter::from_fn(move || {
            let (id, referrer) = next.take()?;
            let policy = id.clone().transpose()?.and_then(|id| match seen.contains(&id) {
                true => Err(Unread::value(referrer, "its parent policies form a cycle")),
                false => find(policies, &id, "firewall policy", referrer),
            });
            if let Ok(policy) = &policy {
                seen.push(policy.id.clone());
                next = Some((&policy.data.parent, &policy.origin));
            }
            Some(policy)
        })
    }

    /// A setting of the nearest policy that has it, else of the firewall itself.
    fn setting<T: Clone>(
        &self,
        firewall: &'i Object<Firewall>,
        pick: impl Fn(&FirewallSettings) -> &Known<Option<T>>,
    ) -> Known<Option<(T, &'i FirewallSettings)>> {
        let of_policies = self.policies(firewall).map(|policy| policy.map(|policy| &policy.data.settings));
        for settings in of_policies.chain([Ok(&firewall.data.settings)]) {
            let settings = settings?;
            if let Some(value) = pick(settings).clone()? {
                return Ok(Some((value, settings)));
            }
        }
        Ok(None)
    }

    /// The DNS settings in force, and where to change them.
    pub(super) fn firewall_dns(&self, firewall: &'i Object<Firewall>) -> Known<(FirewallDns, &'i Origin)> {
        let off = FirewallDns { is_proxy: false, servers: Vec::new() };
        if firewall.data.is_basic.clone()? {
            return Ok((off, &firewall.origin));
        }
        let policy = self.policies(firewall).next().transpose()?;
        Ok(match self.setting(firewall, |settings| &settings.dns)? {
            Some((dns, settings))
                if dns.is_proxy || policy.is_none() || !std::ptr::eq(settings, &firewall.data.settings) =>
            {
                (dns, &settings.dns_at)
            }
            _ => (off, policy.map_or(&firewall.origin, |policy| &policy.origin)),
        })
    }
}
