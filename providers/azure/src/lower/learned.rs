//! The routes that a subnet gets from a gateway, a Virtual WAN hub or a network manager.

use std::sync::Arc;

use willjoin_model::shared_rules::OPAQUE_HOP;
use willjoin_model::{Addresses, Blame, Exit, IpSet, Route};
use willjoin_records::Object;

use super::Lowering;
use super::routes::{HOST_LENGTH, UserRoutes};
use crate::id;
use crate::inventory::{Deploys, Subnet, Vnet};

const FIREWALL_SUBNET: &str = "azurefirewallsubnet";

impl<'i> Lowering<'i> {
    pub(super) fn learned_routes(
        &mut self,
        subnet: &'i Object<Subnet>,
        vnet: &'i Object<Vnet>,
        user: &UserRoutes<'i>,
    ) -> Vec<Route> {
        let mut routes = Vec::new();
        let propagates = user.setting(|table| &table.propagates_gateway_routes, true);
        if propagates != Ok(false) {
            routes.extend(self.hub_routes(vnet));
            routes.extend(self.gateway_routes(subnet, vnet));
        }
        if let Err(unread) = propagates {
            routes.iter_mut().for_each(|route| route.exit = Exit::unknown(unread.gap()));
        }
        if let Err(unread) = self.inventory.unmanaged(vnet, &[Deploys::Routes]) {
            routes.insert(0, unknown_default(unread.gap()));
        }
        routes
    }

    fn gateway_routes(&self, subnet: &Object<Subnet>, vnet: &'i Object<Vnet>) -> Vec<Route> {
        let Some(gap) = self.gateway_gap(vnet) else { return Vec::new() };
        // System routes to the VNet and its peers beat a gateway's, even a longer one.
        let peers = self.map.links.working(&vnet.id).map(|link| link.remote);
        let connected: IpSet = peers.chain([vnet]).filter_map(|vnet| vnet.data.addresses().ok()).collect();
        let to = learned(vnet, IpSet::private().minus(&connected), &gap);
        let mut routes = vec![Route { to, length: HOST_LENGTH - 1, exit: Exit::unknown(gap.clone()) }];
        // A firewall that is not built to tunnel cannot run with a learned default route.
        if id::name(&subnet.id) != FIREWALL_SUBNET || self.tunnels(subnet) {
            routes.push(unknown_default(gap));
        }
        routes
    }

    /// The gap of a gateway that gives the VNet routes.
    pub(super) fn gateway_gap(&self, vnet: &'i Object<Vnet>) -> Option<Arc<Blame>> {
        let label = "the routes that the gateway learns are in no plan";
        let fix =
            "add a route for these destinations, or set bgp_route_propagation_enabled = false on the table";
        Some(Blame::new(&OPAQUE_HOP, self.map.links.learning_gateway_of(vnet)?, label).fix(fix).into())
    }
}

/// The addresses among `within` that the VNet's gateway has routes for.
pub(super) fn learned(vnet: &Object<Vnet>, within: IpSet, gap: &Arc<Blame>) -> Addresses {
    Addresses::unread(format!("{}/learned", vnet.id), within, gap.clone())
}

fn unknown_default(gap: Arc<Blame>) -> Route {
    Route { to: Addresses::any(), length: 0, exit: Exit::unknown(gap) }
}
