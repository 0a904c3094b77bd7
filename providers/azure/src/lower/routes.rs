//! Each subnet's effective routes, and each VNet's fabric.

use std::sync::Arc;

use ipnet::IpNet;
use willjoin_model::shared_rules::ROUTE_DROPS;
use willjoin_model::{Addresses, Blame, Effect, Exit, HopKind, IpSet, Route};
use willjoin_records::{Known, Object};

use super::Lowering;
use super::addresses::service_tag;
use super::topology::living_in;

use crate::inventory::{self as azure, Address, Attached, Deploys, Destination, RouteTable, Subnet, Vnet};

pub(super) const HOST_LENGTH: u8 = 32;
/// Beats every prefix, even a user's /32.
pub(super) const ABOVE_ALL: u8 = u8::MAX;

/// Azure drops these unless a route claims them, or a user's default route replaces the drop.
const RESERVED: [&str; 4] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"];

/// The service endpoints that carry flows of interest, and their tags.
const SERVICE_ENDPOINTS: [(&str, &str); 4] = [
    ("microsoft.keyvault", "azurekeyvault"),
    ("microsoft.containerregistry", "azurecontainerregistry"),
    ("microsoft.storage", "storage"),
    ("microsoft.storage.global", "storage"),
];

/// A subnet's route table.
pub(super) struct UserRoutes<'i> {
    pub(super) table: Option<Attached<'i, RouteTable>>,
    pub(super) routes: Vec<&'i Object<azure::Route>>,
}

impl UserRoutes<'_> {
    fn has_default(&self) -> bool {
        self.routes.iter().any(|route| route.data.is_default())
    }

    pub(super) fn setting(&self, read: impl Fn(&RouteTable) -> &Known<bool>, default: bool) -> Known<bool> {
        self.table.as_ref().map_or(Ok(default), |table| read(&table.object.data).clone())
    }

    /// The route, its table, and what ties the table to the subnet.
    pub(super) fn blame(&self, blame: Blame) -> Blame {
        blame.causes(self.table.iter().flat_map(|table| [&table.object.origin, table.link]))
    }

    /// Such as `rt-aks/default`.
    pub(super) fn name_of(&self, route: &Object<azure::Route>) -> String {
        format!("{}/{}", self.table.as_ref().map_or("", |table| &table.object.name), route.name)
    }
}

impl<'i> Lowering<'i> {
    pub(super) fn define_fabric(&mut self, vnet: &'i Object<Vnet>) {
        let mut routes = Vec::new();
        let mut complete = vnet.read.clone().and(self.inventory.subnets.complete());
        for subnet in self.inventory.subnets.below(&vnet.id) {
            let exit = Exit::to(self.map.hops(subnet).inbound);
            match &subnet.data.prefixes {
                Ok(prefixes) => {
                    routes.extend(prefixes.iter().map(|prefix| Route::new(*prefix, exit.clone())))
                }
                Err(unread) => {
                    complete = complete.and(Err(unread.clone()));
                    routes.push(Route { to: living_in(&subnet.id), length: ABOVE_ALL, exit });
                }
            }
        }
        let blame =
            Blame::new(&ROUTE_DROPS, &vnet.origin, format!("no subnet of {} holds the address", vnet.name));
        let otherwise = complete.map_or_else(|unread| Exit::unknown(unread.gap()), |()| Exit::drop(blame));
        self.network.define(
            self.map.vnet(&vnet.id).fabric,
            &vnet.origin,
            HopKind::Router { routes, otherwise },
        );
    }

    pub(super) fn user_routes(&self, subnet: &Object<Subnet>) -> Known<UserRoutes<'i>> {
        let table = self.inventory.route_table_of(subnet)?;
        let routes = table.as_ref().map_or(Ok(Vec::new()), |table| self.inventory.routes_of(table.object))?;
        Ok(UserRoutes { table, routes })
    }

    pub(super) fn define_router(&mut self, subnet: &'i Object<Subnet>) {
        let hops = self.map.hops(subnet);
        let (Some(vnet), user) = (self.inventory.vnet_of(&subnet.id), self.user_routes(subnet)) else {
            return;
        };
        let system = self.network_routes(subnet, vnet, user.as_ref().ok());
        // A private endpoint answers by the system routes, whatever the table says.
        let direct = HopKind::Router { routes: system.clone(), otherwise: Exit::to(hops.router) };
        let reply = Some(self.network.add(&subnet.origin, direct));
        self.network.define(hops.endpoints, &subnet.origin, HopKind::Host { reply });
        self.network.define(hops.host, &subnet.origin, HopKind::Host { reply: Some(hops.outbound) });

        let user = match user {
            Ok(user) => user,
            Err(unread) => {
                return self.network.define(
                    hops.router,
                    &subnet.origin,
                    HopKind::Pass(Exit::unknown(unread.gap())),
                );
            }
        };
        let internet = Exit::to(self.internet_hop(subnet));
        let exits: Vec<Exit> =
            user.routes.iter().map(|route| self.next_hop(subnet, vnet, &user, route, &internet)).collect();

        // Among equal prefixes the first counts: user routes, then a gateway's, then the system's.
        let mut routes = self.service_endpoint_routes(subnet);
        routes.extend(self.endpoint_routes(vnet, &user, &exits));
        for (route, exit) in user.routes.iter().zip(exits) {
            let (to, length) = self.destination(route);
            routes.push(Route { to, length, exit });
        }
        routes.extend(system);
        routes.extend(self.learned_routes(subnet, vnet, &user));
        if !user.has_default() {
            routes.extend(self.reserved_routes(subnet, vnet, &user));
        }
        let origin = user.table.as_ref().map_or(&subnet.origin, |table| &table.object.origin);
        let otherwise = internet.noted(format!("{}: system route to the Internet", subnet.name));
        self.network.define(hops.router, origin, HopKind::Router { routes, otherwise });
    }

    pub(super) fn destination(&mut self, route: &Object<azure::Route>) -> (Addresses, u8) {
        let named = match &route.data.destination {
            Ok(Destination::Prefix(prefix)) => return (IpSet::from(*prefix).into(), prefix.prefix_len()),
            Ok(Destination::Named(address)) => Ok(address.clone()),
            Err(unread) => Err(unread.clone()),
        };
        // A tag's prefixes are not at hand. These lengths give the order in which Azure breaks ties.
        let length = match &named {
            Ok(Address::Tag(tag)) => match (tag.starts_with("azurecloud"), tag.contains('.')) {
                (true, false) => 21,
                (true, true) => 22,
                (false, false) => 23,
                (false, true) => 24,
            },
            _ => HOST_LENGTH,
        };
        (self.condition(&[named], &route.origin, &Addresses::default()), length)
    }

    fn service_endpoint_routes(&mut self, subnet: &Object<Subnet>) -> Vec<Route> {
        let enabled = subnet.data.service_endpoints.as_deref().unwrap_or_default();
        let tags =
            SERVICE_ENDPOINTS.iter().filter(|(service, _)| enabled.iter().any(|enabled| enabled == service));
        let exit = |service| Exit::to(self.outside).noted(format!("service endpoint {service}"));
        tags.map(|(service, tag)| Route { to: service_tag(tag), length: ABOVE_ALL, exit: exit(service) })
            .collect()
    }

    /// The system's routes to the VNet itself and to its peers.
    fn network_routes(
        &mut self,
        subnet: &Object<Subnet>,
        vnet: &'i Object<Vnet>,
        user: Option<&UserRoutes<'i>>,
    ) -> Vec<Route> {
        let local =
            Exit::to(self.map.vnet(&vnet.id).fabric).noted(format!("system route within {}", vnet.name));
        let mut routes = self.routes_to(vnet, vnet.data.ranges.clone(), &local, user);
        let is_disabled =
            user.map_or(Ok(false), |user| user.setting(|table| &table.disables_peering_routes, false));
        for link in self.map.links.working(&vnet.id).filter(|_| is_disabled != Ok(true)) {
            let exit = self.cross(link, self.map.vnet(&link.remote.id).fabric);
            routes.extend(self.routes_to(
                link.remote,
                link.prefixes(self.inventory, &subnet.id),
                &exit,
                user,
            ));
        }
        if let Err(unread) =
            self.map.links.all_peers_known(vnet).and(self.inventory.unmanaged(vnet, &[Deploys::Connectivity]))
        {
            let to = self.unread_group(IpSet::private().minus(&claimed(&routes)), &unread);
            routes.push(Route { to, length: HOST_LENGTH, exit: Exit::unknown(unread.gap()) });
        }
        routes
    }

    /// The routes to a VNet. Without its ranges, they lead to the subnets that are known, unless a user
    /// route that may be longer than the range competes.
    fn routes_to(
        &self,
        vnet: &Object<Vnet>,
        ranges: Known<Vec<IpNet>>,
        exit: &Exit,
        user: Option<&UserRoutes<'i>>,
    ) -> Vec<Route> {
        let unread = match ranges {
            Ok(ranges) => return ranges.into_iter().map(|range| Route::new(range, exit.clone())).collect(),
            Err(unread) => unread,
        };
        let user_prefixes =
            || user.iter().flat_map(|user| &user.routes).filter_map(|route| route.data.detour());
        let exit_for = |prefix: Option<&IpNet>| match user_prefixes()
            .any(|user| prefix.is_none_or(|prefix| user.contains(prefix)))
        {
            true => Exit::unknown(unread.gap()),
            false => exit.clone(),
        };
        let subnets =
            self.inventory.subnets.below(&vnet.id).flat_map(|subnet| subnet.data.prefixes.iter().flatten());
        let mut routes: Vec<_> = subnets.map(|prefix| Route::new(*prefix, exit_for(Some(prefix)))).collect();
        let within = IpSet::private().minus(&claimed(&routes));
        routes.push(Route {
            to: Addresses::declared(vnet.id.clone(), within),
            length: HOST_LENGTH,
            exit: exit_for(None),
        });
        routes
    }

    /// The drops of private ranges. Where a peering should have made a route, it takes the blame.
    fn reserved_routes(
        &self,
        subnet: &Object<Subnet>,
        vnet: &Object<Vnet>,
        user: &UserRoutes<'i>,
    ) -> Vec<Route> {
        let table = user.table.as_ref().map(|table| table.object);
        let deleted = table.and_then(|table| self.inventory.routes.deleted_below(&table.id).next());
        // The private address that nodes most often need outside their VNet is their DNS server's.
        let servers = self.inventory.dns_servers_of(vnet).ok().flatten();
        let suspects = [
            deleted.map(|route| &route.origin),
            table.map(|table| &table.origin),
            servers.map(|setting| &setting.origin),
        ];
        let label = format!("no route of {} leads to this private address", subnet.name);
        let causes = suspects.into_iter().flatten().chain([&vnet.origin, &subnet.origin]);
        let blame = Arc::new(super::blame_all(&ROUTE_DROPS, causes, label));
        let mut routes = Vec::new();
        for reserved in RESERVED.iter().filter_map(|prefix| prefix.parse::<IpNet>().ok()) {
            for link in self.map.links.of(&vnet.id) {
                if let (Ok(Some(fault)), Ok(remote)) = (&link.fault, link.remote.data.addresses()) {
                    let to = remote.intersection(&reserved.into()).into();
                    routes.push(Route { to, length: reserved.prefix_len(), exit: Exit::drop(fault.clone()) });
                }
            }
            let contains_it = |range: &IpNet| range.contains(&reserved);
            if !vnet.data.ranges.iter().flatten().any(contains_it) {
                routes.push(Route::new(reserved, Exit::default().with(Effect::Drop(blame.clone()))));
            }
        }
        routes
    }
}

fn claimed(routes: &[Route]) -> IpSet {
    routes.iter().map(|route| route.to.literal.clone()).collect()
}
