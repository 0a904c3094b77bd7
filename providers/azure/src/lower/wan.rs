//! Virtual WAN: a hub's routing intent, and the routes that it gives its spokes.

use willjoin_model::shared_rules::{NO_OUTBOUND, OPAQUE_HOP};
use willjoin_model::{Addresses, Blame, Exit, HopKind, IpSet, Match, Origin, Route};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use super::routes::{ABOVE_ALL, HOST_LENGTH};
use super::topology::living_in;
use crate::id::{self, Id};
use crate::inventory::{HubConnection, RoutingIntent, Vnet, find};

const PRIVATE_POLICY: [&str; 3] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

impl<'i> Lowering<'i> {
    /// The routes that a VNet learns from its hub.
    pub(super) fn hub_routes(&self, vnet: &Object<Vnet>) -> Vec<Route> {
        let unknown = |unread: &Unread| Exit::unknown(unread.gap());
        let default = |exit| Route { to: Addresses::any(), length: 0, exit };
        let Some(connection) = self.map.links.hub_connection(&vnet.id) else {
            let gap = self.map.links.hub_connection_known(&vnet.id).as_ref().err().map(unknown);
            return gap
                .into_iter()
                .flat_map(|exit| private_routes(exit.clone()).chain([default(exit)]))
                .collect();
        };
        let hub = id::parent(&connection.id);
        let across = Exit::to(self.map.hub(hub).router).noted(format!("route from hub {}", id::name(hub)));
        let mut routes = vec![match self.inventory.hubs.get(hub).map(|hub| &hub.data.prefix) {
            Some(Ok(prefix)) => Route::new(*prefix, across.clone()),
            _ => Route { to: living_in(hub), length: HOST_LENGTH, exit: across.clone() },
        }];
        match self.intent(connection, |intent| &intent.private) {
            Ok(Some(exit)) => routes.extend(private_routes(exit)),
            Ok(None) => {
                let others = self.spokes(hub).filter(|spoke| spoke.id != vnet.id);
                let ranges = others.flat_map(|spoke| spoke.data.ranges.iter().flatten());
                routes.extend(ranges.map(|range| Route::new(*range, across.clone())));
                // Branches and other hubs add private routes that no plan shows.
                routes.extend(private_routes(across));
            }
            Err(unread) => routes.extend(private_routes(unknown(&unread))),
        }
        let internet = connection.data.takes_default_route.clone().and_then(|takes| match takes {
            true => self.default_route(connection),
            false => Ok(None),
        });
        routes.extend(internet.unwrap_or_else(|unread| Some(unknown(&unread))).map(default));
        routes
    }

    /// Without an Internet policy, a default route may still be a static one or come from another site.
    fn default_route(&self, connection: &Object<HubConnection>) -> Known<Option<Exit>> {
        if let Some(exit) = self.intent(connection, |intent| &intent.internet)? {
            return Ok(Some(exit));
        }
        self.without_static_routes(connection)?;
        let learned = |branch: &Object<_>| {
            Unread::part(&branch.origin, "another site may advertise a default route over it")
        };
        self.inventory.hub_branches.iter().next().map(learned).map_or(Ok(None), Err)
    }

    /// The way to the next hop of one of the hub's routing policies, if it has that policy.
    fn intent(
        &self,
        connection: &Object<HubConnection>,
        policy: impl Fn(&RoutingIntent) -> &Known<Option<Id>>,
    ) -> Known<Option<Exit>> {
        let inventory = self.inventory;
        let hub = id::parent(&connection.id);
        let Some(intent) = inventory.routing_intents.below(hub).next() else {
            return self.without_static_routes(connection).map(|()| None);
        };
        Ok(policy(&intent.data).clone()?.map(|next| {
            let exit = match (id::kind(&next), find(&inventory.firewalls, &next, "firewall", &intent.origin))
            {
                (_, Ok(firewall)) => Exit::to(self.map.firewall(&firewall.id)),
                ("azurefirewalls", Err(unread)) => Exit::unknown(unread.gap()),
                _ => Exit::unknown(Blame::new(
                    &OPAQUE_HOP,
                    &intent.origin,
                    "what the hub's appliance passes cannot be read",
                )),
            };
            exit.noted(format!("routing intent of {} -> {}", id::name(hub), id::name(&next)))
                .written_at(&intent.origin)
        }))
    }

    /// An error unless the hub is known to have no routes of a user's.
    fn without_static_routes(&self, connection: &Object<HubConnection>) -> Known<()> {
        let inventory = self.inventory;
        let hub = find(&inventory.hubs, id::parent(&connection.id), "Virtual WAN hub", &connection.origin)?;
        inventory.routing_intents.complete()?;
        let table = inventory.hub_routes.iter().next().map(|table| &table.origin);
        let other = inventory.hub_connections.below(&hub.id).find(|other| other.data.has_static_routes);
        let own = hub.data.has_static_routes.then_some(&hub.origin);
        match table.or(other.map(|other| &other.origin)).or(own) {
            Some(origin) => Err(Unread::part(origin, "a hub's static routes are not modelled")),
            None if hub.is_managed() => Ok(()),
            None => Err(Unread::part(&hub.origin, "a data source does not give a hub's routing")),
        }
    }

    fn spokes(&self, hub: &str) -> impl Iterator<Item = &'i Object<Vnet>> + use<'i> {
        let inventory = self.inventory;
        inventory
            .hub_connections
            .below(hub)
            .filter_map(|connection| inventory.vnets.get(connection.data.vnet.as_ref().ok()?))
    }

    /// The hub's own router, which also carries its firewall's traffic.
    pub(super) fn define_hub(&mut self, hub: &'i str) {
        let hops = self.map.hub(hub);
        let origin = self.inventory.hubs.get(hub).map_or_else(|| Origin::new(hub), |hub| hub.origin.clone());
        let mut routes = vec![Route { to: living_in(hub), length: ABOVE_ALL, exit: Exit::to(hops.host) }];
        for spoke in self.spokes(hub) {
            let exit =
                Exit::to(self.map.vnet(&spoke.id).fabric).noted(format!("hub connection to {}", spoke.name));
            match &spoke.data.ranges {
                Ok(ranges) => routes.extend(ranges.iter().map(|range| Route::new(*range, exit.clone()))),
                Err(_) => routes.push(Route { to: living_in(&spoke.id), length: HOST_LENGTH, exit }),
            }
        }
        let beyond = Blame::new(
            &OPAQUE_HOP,
            &origin,
            "the routes of the hub's branches and other hubs are in no plan",
        );
        routes.push(Route { to: IpSet::private().into(), length: 1, exit: Exit::unknown(beyond) });

        let mut rules = Vec::new();
        let mut otherwise = Exit::drop(Blame::new(
            &NO_OUTBOUND,
            &origin,
            "a hub without a firewall does not lead to the Internet",
        ));
        for firewall in self.inventory.firewalls.iter() {
            if let Some(place) = firewall.data.hub.iter().flatten().find(|place| &*place.hub == hub) {
                rules.push(
                    Match::from(Addresses::declared(firewall.id.clone(), IpSet::any()))
                        .then(self.leave_hub(firewall, place)),
                );
                otherwise = self.untranslated(firewall);
            }
        }
        let internet = self.filter(&origin, rules, otherwise);
        self.network.define(hops.router, &origin, HopKind::Router { routes, otherwise: Exit::to(internet) });
        self.network.define(hops.host, &origin, HopKind::Host { reply: Some(hops.router) });
    }
}

/// The routes of a private routing policy.
fn private_routes(exit: Exit) -> impl Iterator<Item = Route> {
    PRIVATE_POLICY.iter().filter_map(move |prefix| Some(Route::new(prefix.parse().ok()?, exit.clone())))
}
