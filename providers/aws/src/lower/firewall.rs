//! Network Firewall's endpoints, and its stateless engine.

use willjoin_model::{Addresses, Blame, Effect, Exit, HopId, HopKind, Match, Origin};
use willjoin_records::{Known, Object, Unread};

use super::routes::Position;
use super::{Lowering, SubnetHops};
use crate::inventory::{Address, Borrowed, Direction, Find, Firewall, Id, Route, Rules, StatelessAction};
use crate::registry::FIREWALL_DENIES;

impl<'i> Lowering<'i> {
    /// The firewall and the subnet of an endpoint that exists.
    pub(super) fn firewall_endpoint_of(&self, id: &str) -> Option<(&'i Object<Firewall>, &'i Id)> {
        self.inventory.firewalls.iter().find_map(|firewall| {
            firewall.data.endpoints.iter().find(|(own, _)| **own == *id).map(|(_, subnet)| (firewall, subnet))
        })
    }

    pub(super) fn via_new_endpoint(&mut self, id: &str, position: usize, route: &Origin) -> Known<Exit> {
        let firewall = self.inventory.firewalls.find(id, "firewall", route)?;
        let segment = self.segments_of(&firewall.data.subnets, &firewall.origin)?.get(position).copied();
        let segment = segment.ok_or_else(|| Unread::value(route, "its firewall has no such endpoint"))?;
        let note = format!("leads to {} in {}", firewall.name, segment.subnet.name);
        Ok(Exit::to(self.firewall_endpoint(firewall, segment)).noted(note))
    }

    /// A route to one of a new firewall's endpoints, of which it is not known which.
    pub(super) fn via_new_firewall(
        &mut self,
        at: Position<'i>,
        route: &'i Object<Known<Route>>,
        candidates: &[Id],
    ) -> Known<Exit> {
        let which = Unread::value(
            &route.origin,
            "which firewall endpoint it leads to is known only after apply; pick it by its zone or subnet",
        );
        let firewalls = candidates.iter().filter_map(|id| self.inventory.firewalls.get(id));
        let own: Vec<_> = firewalls
            .filter(|firewall| firewall.data.vpc.as_ref().map_or(true, |vpc| *vpc == at.hops.vpc.id))
            .collect();
        let [firewall] = own.as_slice() else { return Err(which) };
        let segments = self.segments_of(&firewall.data.subnets, &firewall.origin)?;

        let exit = |segment: SubnetHops<'i>| {
            Exit::to(self.firewall_endpoint(firewall, segment)).noted(format!("leads to {}", firewall.name))
        };

        let exits = segments.into_iter().map(exit).collect();
        Ok(self.either(&route.origin, &which, exits))
    }

    /// The first hop of what is routed to a firewall's endpoint. What it passes goes on from its subnet.
    pub(super) fn firewall_endpoint(
        &mut self,
        firewall: &'i Object<Firewall>,
        segment: SubnetHops<'i>,
    ) -> HopId {
        self.shared(
            "firewall",
            format!("{} {}", firewall.id, segment.subnet.id),
            &firewall.origin,
            |lowering| {
                let engines = lowering.engines(firewall, segment.send).unwrap_or_else(|unread| {
                    lowering
                        .pass(&firewall.origin, Exit::to(segment.send).with(Effect::Unknown(unread.gap())))
                });
                let masked = lowering.without_references(&firewall.origin, engines);
                lowering.place_device(masked, lowering.vpc_of(segment).ok(), "firewall", &firewall.name);
                HopKind::Pass(Exit::to(lowering.acl(segment, Direction::In, masked)))
            },
        )
    }

    /// The stateless engine, which judges each direction, with the stateful one behind it.
    fn engines(&mut self, firewall: &'i Object<Firewall>, onward: HopId) -> Known<HopId> {
        let inventory = self.inventory;
        let policy = inventory.firewall_policies.find(
            firewall.data.policy.known()?,
            "firewall policy",
            &firewall.origin,
        )?;
        let next = self.stateful_engine(firewall, policy, onward)?;
        let tracker = self.network.add(&firewall.origin, HopKind::Tracker { next });
        let exit = |action, origin: &Origin, what: &str| match action {
            StatelessAction::Pass => Exit::to(onward).noted(format!("{what} of {} passes it", firewall.name)),
            StatelessAction::Forward => Exit::to(tracker),
            StatelessAction::Drop => Exit::drop(
                Blame::new(&FIREWALL_DENIES, origin, format!("{what} drops it")).cause(&policy.origin),
            )
            .then(onward),
        };
        let mut rules = Vec::new();
        for id in &policy.data.known()?.stateless_groups {
            let group = inventory.rule_groups.find(id, "rule group", &policy.origin)?;
            let Rules::Stateless(written) = &group.data.known()?.rules else { continue };
            for rule in written {
                let ends = |list: &[Address]| match list {
                    [] => Addresses::any(),
                    _ => list.iter().map(|address| self.addresses(address, &rule.written)).collect(),
                };
                let when = Match {
                    source: ends(&rule.sources),
                    destination: ends(&rule.destinations),
                    protocols: rule.protocols.clone(),
                    source_ports: rule.source_ports.clone(),
                    ports: rule.ports.clone(),
                    doubt: rule
                        .tests_tcp_flags
                        .then(|| Unread::value(&rule.written, "TCP flags are not modelled").gap()),
                    ..Match::default()
                };
                rules.push(
                    when.then(exit(rule.action, &rule.written, "a stateless rule").written_at(&rule.written)),
                );
            }
        }
        let otherwise = exit(policy.data.known()?.stateless_default, &policy.origin, "the stateless default");
        Ok(self.network.add(&policy.origin, HopKind::Filter { rules, otherwise, replies: None }))
    }
}
