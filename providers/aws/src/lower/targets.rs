//! Where each kind of route target leads.

use willjoin_model::shared_rules::{NEXT_HOP_UNREACHABLE, OPAQUE_HOP, PEERING_NOT_CONNECTED, ROUTE_DROPS};
use willjoin_model::{Blame, Effect, Exit, HopKind, Origin, Route};
use willjoin_records::{Known, Object, Table};

use super::Lowering;
use super::routes::{Position, RouteObject};
use crate::inventory::{
    self, Borrowed, Direction, Endpoint, Find, Holder, Interface, Peering, RouteTarget, only_below, whole,
};

impl<'i> Lowering<'i> {
    pub(super) fn route_exit(
        &mut self,
        at: Position<'i>,
        table: &'i Object<Holder>,
        route: &'i RouteObject,
        target: &'i RouteTarget,
    ) -> Known<Exit> {
        let dropped = |label: &str| Blame::new(&ROUTE_DROPS, &route.origin, label);
        let id = match target {
            RouteTarget::Local => return Ok(Exit::to(at.hops.deliver).noted("local route")),
            RouteTarget::Blackhole => return Ok(Exit::drop(dropped("is a blackhole").cause(&table.origin))),
            RouteTarget::Elsewhere => return Ok(elsewhere(&route.origin)),
            RouteTarget::FirewallEndpoint(firewalls) => return self.via_new_firewall(at, route, firewalls),
            RouteTarget::FirewallEndpointAt(id, position) => {
                return self.via_new_endpoint(id, *position, &route.origin);
            }
            RouteTarget::Object(id) => id,
        };
        if let Some(gone) = self.deleted_target(id) {
            return Ok(Exit::drop(
                dropped("becomes a blackhole, as the plan deletes its target")
                    .cause(gone)
                    .cause(&table.origin),
            ));
        }
        let inventory = self.inventory;
        let (name, exit) = if inventory.is_internet_gateway(id) {
            ("the internet gateway", self.via_internet_gateway(at, id, &route.origin)?)
        } else if inventory.egress_only_gateways.get(id).is_some() || id.starts_with("eigw-") {
            ("the egress-only gateway", self.via_egress_only_gateway(at, &route.origin))
        } else if let Some(nat) = inventory.nat_gateways.get(id) {
            (&*nat.name, Exit::to(self.nat_gateway(nat)?))
        } else if inventory.transit_gateways.get(id).is_some() || id.starts_with("tgw-") {
            ("the transit gateway", self.via_transit_gateway(at, id, &route.origin)?)
        } else if let Some(peering) = inventory.peerings.get(id) {
            (&*peering.name, self.via_peering(at, peering)?)
        } else if let Some(interface) = inventory.interfaces.get(id) {
            return via_appliance(interface, &route.origin);
        } else if let Some((firewall, subnet)) = self.firewall_endpoint_of(id) {
            (
                &*firewall.name,
                Exit::to(self.firewall_endpoint(firewall, self.segment(subnet, &firewall.origin)?)),
            )
        } else if let Some(unread) = inventory.firewalls.gap(id) {
            return Err(unread);
        } else if let Some(endpoint) = inventory.endpoints.get(id) {
            return self.via_load_balancer_endpoint(endpoint);
        } else if inventory.vpn_gateways.get(id).is_some() || id.starts_with("vgw-") {
            return Ok(elsewhere(&route.origin));
        } else {
            let unread = inventory
                .nat_gateways
                .gap(id)
                .or(inventory.peerings.gap(id))
                .or(inventory.interfaces.gap(id));
            return Err(
                unread.unwrap_or_else(|| inventory.endpoints.missing(id, "its target", &route.origin))
            );
        };
        Ok(if matches!(exit.effect, Effect::None) { exit.noted(format!("leads to {name}")) } else { exit })
    }

    fn deleted_target(&self, id: &str) -> Option<&'i Origin> {
        fn deleted<'t, T>(table: &'t Table<T>, id: &str) -> Option<&'t Origin> {
            table.before(id).filter(|_| table.get(id).is_none()).map(|object| &object.origin)
        }
        let all = self.inventory;
        let has_endpoint = |firewall: &&Object<inventory::Firewall>| {
            firewall.data.endpoints.iter().any(|(own, _)| **own == *id)
        };
        deleted(&all.nat_gateways, id)
            .or(deleted(&all.internet_gateways, id))
            .or(deleted(&all.egress_only_gateways, id))
            .or(deleted(&all.transit_gateways, id))
            .or(deleted(&all.vpn_gateways, id))
            .or(deleted(&all.peerings, id))
            .or(deleted(&all.interfaces, id))
            .or(deleted(&all.endpoints, id))
            .or(all.firewalls.deleted().find(has_endpoint).map(|firewall| &firewall.origin))
    }

    /// A peering carries only what is for the peer's own ranges: not on to its gateways, nor to its peers.
    fn via_peering(&mut self, at: Position<'i>, peering: &'i Object<Peering>) -> Known<Exit> {
        let (inventory, own) = (self.inventory, at.hops.vpc);
        let refused =
            |label: &str| Ok(Exit::drop(Blame::new(&PEERING_NOT_CONNECTED, &peering.origin, label)));
        let peer = match peering.data.ends.known()? {
            [near, far] | [far, near] if *near == own.id => far,
            _ => return refused("does not connect this VPC"),
        };
        let accepter =
            inventory.peering_accepters.get(&peering.id).map_or(Ok(false), |accepter| accepter.data.clone());
        let far = self.vpc(peer, &peering.origin);
        if !peering.data.is_accepted.clone()? && !accepter? {
            // The owner of another VPC accepts in a configuration of their own.
            whole(far?.vpc)?;
            whole(own)?;
            inventory.peering_accepters.complete()?;
            return refused("is not accepted");
        }
        let far = match far {
            Ok(far) => far,
            Err(unread) => {
                let routes =
                    vec![Route { to: self.internet.any(), length: 0, exit: not_transitive(peering) }];
                let router = HopKind::Router { routes, otherwise: Exit::unknown(unread.gap()) };
                return Ok(Exit::to(self.network.add(&peering.origin, router)));
            }
        };
        if inventory.literal_ranges_of(own).overlaps(&inventory.literal_ranges_of(far.vpc)) {
            return refused("connects VPCs whose ranges overlap");
        }
        let crosses_regions =
            own.data.region.as_ref().zip(far.vpc.data.region.as_ref()).is_some_and(|(a, b)| a != b);
        let next =
            if crosses_regions { self.without_references(&peering.origin, far.deliver) } else { far.deliver };
        let routes =
            self.own_prefixes(far).into_iter().map(|(to, length)| Route { to, length, exit: Exit::to(next) });
        let router = HopKind::Router { routes: routes.collect(), otherwise: not_transitive(peering) };
        Ok(Exit::to(self.network.add(&peering.origin, router)))
    }

    /// The appliances behind it decide for themselves. What they pass goes on from the endpoint's subnet.
    fn via_load_balancer_endpoint(&mut self, endpoint: &'i Object<Endpoint>) -> Known<Exit> {
        let gap = Blame::new(&OPAQUE_HOP, &endpoint.origin, "leads to appliances whose rules cannot be read");
        let Some(link) = only_below(&self.inventory.endpoint_subnets, &endpoint.id)? else {
            return Ok(Exit::unknown(gap));
        };
        let subnet = self.inventory.subnets.find(link.data.known()?, "subnet", &endpoint.origin)?;
        let segment = self.segment(&subnet.id, &endpoint.origin)?;
        let onward = self.without_references(&endpoint.origin, segment.send);
        Ok(Exit::unknown(gap).then(self.acl(segment, Direction::In, onward)))
    }
}

fn not_transitive(peering: &Object<Peering>) -> Exit {
    let blame =
        Blame::new(&ROUTE_DROPS, &peering.origin, "a peering carries only traffic for the peer's own ranges");
    Exit::default().with(Effect::Stray(blame.into()))
}

fn elsewhere(route: &Origin) -> Exit {
    Exit::unknown(Blame::new(&OPAQUE_HOP, route, "leads to another site, whose routes cannot be read"))
}

fn via_appliance(interface: &Object<Interface>, route: &Origin) -> Known<Exit> {
    Ok(match interface.data.checks_source.clone()? {
        true => Exit::drop(
            Blame::new(&NEXT_HOP_UNREACHABLE, &interface.origin, "has its source and destination check on")
                .cause(route)
                .fix("set source_dest_check = false"),
        ),
        false => Exit::unknown(
            Blame::new(&OPAQUE_HOP, &interface.origin, "forwards by rules that cannot be read").cause(route),
        ),
    })
}
