//! The /32 routes of private endpoints, and the user routes that override them.

use ipnet::IpNet;
use willjoin_model::{Blame, Effect, Exit, HopKind, IpSet, Route};
use willjoin_records::{Known, Object};

use super::Lowering;
use super::residents::Occupant;
use super::routes::{ABOVE_ALL, HOST_LENGTH, UserRoutes};
use super::topology::endpoints_of;
use crate::inventory::{self as azure, NextHop, Subnet, Vnet};
use crate::registry::SHADOWED_ENDPOINT;

impl<'i> Lowering<'i> {
    /// Routes for the private endpoints of the VNet and its peers. They are needed only where a user
    /// route competes, since otherwise the VNet's own route leads to the same place. `exits` are those
    /// of the user's routes.
    pub(super) fn endpoint_routes(
        &mut self,
        vnet: &'i Object<Vnet>,
        user: &UserRoutes<'i>,
        exits: &[Exit],
    ) -> Vec<Route> {
        let mut routes = Vec::new();
        if user.routes.iter().all(|route| route.data.is_default()) {
            return routes;
        }
        for link in std::iter::once(None).chain(self.map.links.working(&vnet.id).map(Some)) {
            let home = link.map_or(vnet, |link| link.remote);
            for subnet in
                self.inventory.subnets.below(&home.id).filter(|subnet| self.names.has_endpoints(subnet))
            {
                let competing: Vec<_> =
                    user.routes.iter().zip(exits).filter(|(route, _)| competes(route, subnet)).collect();
                if competing.is_empty() {
                    continue;
                }
                let fabric = self.map.vnet(&home.id).fabric;
                let direct = link.map_or_else(|| Exit::to(fabric), |link| self.cross(link, fabric));
                let direct =
                    Exit::to(self.pass(&subnet.origin, direct)).noted("the private endpoint's /32 route");
                let overrides = competing.into_iter().map(|(route, exit)| {
                    let (to, length) = self.destination(route);
                    Route { to, length, exit: self.override_exit(user, route, exit, (home, subnet), &direct) }
                });
                let table = HopKind::Router { routes: overrides.collect(), otherwise: direct };
                let origin = user.table.as_ref().map_or(&subnet.origin, |table| &table.object.origin);
                routes.push(Route {
                    to: endpoints_of(subnet),
                    length: ABOVE_ALL,
                    exit: Exit::to(self.network.add(origin, table)),
                });
            }
        }
        routes
    }

    /// What becomes of a packet to an endpoint in `subnet` when `route` is the best user route.
    fn override_exit(
        &mut self,
        user: &UserRoutes<'i>,
        route: &'i Object<azure::Route>,
        exit: &Exit,
        (vnet, subnet): (&'i Object<Vnet>, &'i Object<Subnet>),
        direct: &Exit,
    ) -> Exit {
        let is_host_route = route.data.prefix().is_none_or(|prefix| prefix.prefix_len() >= HOST_LENGTH);
        let applies = subnet.data.endpoint_policies.clone().map(|policies| policies.route_tables);
        let (on, off) = match route.data.next_hop {
            Ok(NextHop::VnetLocal) => {
                self.vnet_local_exits(user, route, (vnet, subnet), direct, is_host_route)
            }
            _ => (exit.clone(), if is_host_route { exit } else { direct }.clone()),
        };
        let narrow = self.depending_on(&subnet.origin, &applies, on, off);
        self.depending_on(&vnet.origin, &is_narrow(route, vnet, subnet), narrow, direct.clone())
    }

    /// The exits of a `VnetLocal` route with the subnet's policy on, and with it off.
    fn vnet_local_exits(
        &mut self,
        user: &UserRoutes<'i>,
        route: &'i Object<azure::Route>,
        (vnet, subnet): (&'i Object<Vnet>, &'i Object<Subnet>),
        direct: &Exit,
        is_host_route: bool,
    ) -> (Exit, Exit) {
        let prefix = route.data.prefix().map_or_else(|| "its prefix".to_owned(), |prefix| prefix.to_string());
        let setting = &*subnet.data.endpoint_policies_at;
        let place = setting.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
        let others = self.other_endpoints(user, route, vnet);
        let blame = |label: String| {
            let blame = user.blame(Blame::new(&SHADOWED_ENDPOINT, &route.origin, label).cause(setting));
            Blame { notes: others.clone(), ..blame }
        };
        let noted = |exit: Exit, verb: &str| {
            let note = format!(
                "{}: {} {verb} route tables to private endpoints{place}",
                user.name_of(route),
                subnet.name
            );
            exit.noted(note).written_at(&route.origin)
        };
        let at_risk =
            |label: String| direct.clone().with(Effect::Risk(blame(label).fix("delete this route").into()));

        let dropped = Exit::drop(blame(format!("{prefix} -> VnetLocal overrides the endpoint's /32 route")));
        let spared = at_risk(format!(
            "{prefix} -> VnetLocal overrides the endpoint's route; only the VNet's Basic policy may save it"
        ));
        let on = self.depending_on(
            &vnet.origin,
            &vnet.data.has_endpoint_policies,
            noted(spared, "applies"),
            noted(dropped, "applies"),
        );
        let off = match is_host_route {
            true => Exit::unknown(blame(
                "what a /32 VnetLocal route does to a private endpoint is not documented".to_owned(),
            )),
            false => at_risk(format!(
                "{prefix} -> VnetLocal will drop this traffic if {} turns endpoint policies on",
                subnet.name
            )),
        };
        (on, noted(off, "does not apply"))
    }

    /// Lists the private endpoints of the inputs that a `VnetLocal` route covers.
    fn other_endpoints(
        &self,
        user: &UserRoutes<'i>,
        route: &Object<azure::Route>,
        vnet: &Object<Vnet>,
    ) -> Vec<String> {
        let (mut dropped, mut spared) = (Vec::new(), Vec::new());
        for subnet in self.inventory.subnets.below(&vnet.id).filter(|subnet| competes(route, subnet)) {
            let is_dropped =
                subnet.data.endpoint_policies.as_ref().is_ok_and(|policies| policies.route_tables);
            let covers = |ip: std::net::IpAddr| route.data.prefix().is_none_or(|prefix| prefix.contains(&ip));
            for resident in
                self.map.residents.of(subnet).iter().filter(|resident| resident.ip.is_none_or(covers))
            {
                if let Occupant::Endpoint(endpoint) = resident.occupant {
                    if is_dropped { &mut dropped } else { &mut spared }
                        .push(format!("{} ({})", endpoint.name, endpoint.origin.id));
                }
            }
        }
        let has_firewall =
            user.routes.iter().any(|route| matches!(route.data.next_hop, Ok(NextHop::Appliance(_))));
        let spared_note = if has_firewall {
            "traffic to these private endpoints goes around the firewall"
        } else {
            "it also covers these private endpoints"
        };
        let notes = [("it drops traffic to these private endpoints", dropped), (spared_note, spared)];
        notes
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(note, names)| format!("{note}: {}", names.join(", ")))
            .collect()
    }
}

fn competes(route: &Object<azure::Route>, subnet: &Object<Subnet>) -> bool {
    let overlaps =
        |prefix: IpNet| subnet.data.addresses().map_or(true, |range| range.overlaps(&IpSet::from(prefix)));
    match (&route.data.destination, route.data.prefix()) {
        (Ok(azure::Destination::Named(azure::Address::Tag(_))), _) => false,
        (_, prefix) => prefix.is_none_or(|prefix| prefix.prefix_len() > 0 && overlaps(prefix)),
    }
}

/// Whether the route is at least as long as the VNet's range that holds the subnet.
fn is_narrow(route: &Object<azure::Route>, vnet: &Object<Vnet>, subnet: &Object<Subnet>) -> Known<bool> {
    let Some(prefix) = route.data.prefix() else { return route.data.destination.clone().map(|_| true) };
    if subnet.data.prefixes.iter().flatten().any(|own| own.contains(&prefix)) {
        return Ok(true);
    }
    Ok(vnet.data.ranges.clone()?.iter().any(|range| range.contains(&prefix)))
}
