//! What AKS looks for on a subnet before it makes a node.

use willjoin_model::{Origin, Prerequisite};

use crate::aks::Aks;
use crate::inventory::{Inventory, Outbound};

pub(super) fn prerequisites(inventory: &Inventory, aks: &Aks<'_>) -> Vec<Prerequisite> {
    let mut all = Vec::new();
    for pool in aks.pools.iter().filter(|pool| pool.is_new()) {
        let Ok(Some(subnet)) = aks.subnet_of(pool) else { continue };
        let mut needs = |any_of: Vec<Origin>, symptom| {
            let is_known = |own: &Prerequisite| own.of.id == pool.origin.id && own.any_of == any_of;
            if !all.iter().any(is_known) {
                all.push(Prerequisite {
                    cluster: aks.cluster.origin.clone(),
                    of: pool.origin.clone(),
                    any_of,
                    symptom,
                });
            }
        };
        match aks.settings().network.outbound {
            Ok(Outbound::UserDefinedRouting) => {
                let links = inventory.route_table_links.below(&subnet.id);
                needs(
                    links.map(|link| link.origin.clone()).collect(),
                    "ExistingRouteTableNotAssociatedWithSubnet",
                );
                let Ok(Some(table)) = inventory.route_table_of(subnet) else { continue };
                let defaults = inventory.routes.below(&table.object.id);
                // An association waits for the routes that are written inside its table.
                let defaults = defaults
                    .filter(|route| route.data.is_default() && route.origin.id != table.object.origin.id);
                needs(
                    defaults.map(|route| route.origin.clone()).collect(),
                    "RouteTableMissingDefaultRouteError",
                );
            }
            Ok(Outbound::UserAssignedNatGateway) => {
                let links = inventory.nat_gateway_links.below(&subnet.id);
                needs(links.map(|link| link.origin.clone()).collect(), "SubnetNotAssociatedWithNATGateway");
            }
            _ => {}
        }
    }
    all
}
