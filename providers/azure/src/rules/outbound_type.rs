//! The precondition of each outbound type, which AKS checks before any node boots.

use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Known, Object, Unread};

use crate::aks::Aks;
use crate::id;
use crate::inventory::{Bootstrap, Deploys, Inventory, NextHop, Outbound, Subnet};
use crate::links::Links;
use crate::registry::OUTBOUND_TYPE;

pub(super) fn check<'i>(inventory: &'i Inventory, links: &Links<'i>, aks: &Aks<'_>) -> Vec<Finding> {
    let network = &aks.settings().network;
    let (outbound, home) = match (&network.outbound, &aks.home) {
        (Ok(outbound), Ok(_)) => (outbound, aks.known_home()),
        (Err(unread), _) => return of_unknown_type(inventory, links, aks, unread).into_iter().collect(),
        (Ok(_), Err(_)) => return Vec::new(),
    };
    let refuse = |label: &str| {
        let message = format!("the outbound type of {} does not fit its other settings", aks.name());
        vec![aks.finding(&OUTBOUND_TYPE, aks.refusal(), message).cause(&network.outbound_at).label(label)]
    };
    let per_subnet = |check: &dyn Fn(&Object<Subnet>) -> Known<Option<Finding>>| {
        let question = format!("the network of {} meets its outbound type", aks.name());
        aks.subnets()
            .into_iter()
            .filter_map(|subnet| {
                check(subnet).unwrap_or_else(|unread| Some(aks.undecided(&unread, &question)))
            })
            .collect()
    };
    match (outbound, home) {
        (Outbound::LoadBalancer, _) => Vec::new(),
        _ if network.has_basic_load_balancer => refuse("it needs the Standard load balancer"),
        (Outbound::None | Outbound::Block, _) if aks.settings().bootstrap == Ok(Bootstrap::Direct) => {
            refuse("it needs a bootstrap_profile with artifact_source = \"Cache\"")
        }
        (Outbound::ManagedNatGateway | Outbound::Block, Some(_)) => {
            refuse("it works only in a VNet that AKS makes")
        }
        (Outbound::UserAssignedNatGateway | Outbound::UserDefinedRouting, None) => {
            refuse("it needs a subnet of your own")
        }
        (Outbound::UserAssignedNatGateway, Some(_)) => {
            per_subnet(&|subnet| nat_gateway(inventory, aks, subnet))
        }
        (Outbound::UserDefinedRouting, Some(_)) => {
            per_subnet(&|subnet| default_route(inventory, links, aks, subnet))
        }
        _ => Vec::new(),
    }
}

/// Whatever the type, a new pool is safe if its subnet meets each precondition that the first pool's does.
fn of_unknown_type<'i>(
    inventory: &'i Inventory,
    links: &Links<'i>,
    aks: &Aks<'_>,
    unread: &Unread,
) -> Option<Finding> {
    if aks.cluster.is_new() {
        return Some(
            aks.undecided(unread, &format!("the network of {} meets its outbound type", aks.name())),
        );
    }
    let meets = |subnet: &Object<Subnet>| {
        let has_route = default_route(inventory, links, aks, subnet).map(|refusal| refusal.is_none());
        [has_route.ok(), Some(inventory.nat_gateway_links.below(&subnet.id).next().is_some())]
    };
    let first = aks.known_home().map_or([None, None], meets);
    let is_safe = |subnet: &Object<Subnet>| {
        aks.known_home().is_some_and(|home| home.id == subnet.id)
            || first
                .into_iter()
                .zip(meets(subnet))
                .all(|(first, own)| own == Some(true) || first == Some(false))
    };
    let mut new_subnets =
        aks.pools.iter().filter(|pool| pool.is_new()).filter_map(|pool| aks.subnet_of(pool).ok()?);
    let subnet = new_subnets.find(|subnet| !is_safe(subnet))?;
    let question = format!("{} meets the outbound type of {}", subnet.name, aks.name());
    Some(aks.undecided(unread, &question).cause(&subnet.origin))
}

fn nat_gateway(inventory: &Inventory, aks: &Aks<'_>, subnet: &Object<Subnet>) -> Known<Option<Finding>> {
    if inventory.nat_gateway_links.below(&subnet.id).next().is_some() {
        return Ok(None);
    }
    inventory.nat_gateway_of(subnet)?;
    let deleted = inventory.nat_gateway_links.deleted_below(&subnet.id).next();
    // Only an association shows a subnet's NAT gateway, and a running cluster must have had one.
    if deleted.is_none()
        && !(subnet.is_new() || subnet.is_observed || subnet.is_managed() && aks.cluster.is_new())
    {
        return Err(Unread::part(&subnet.origin, "whether it has a NAT gateway is not in the inputs"));
    }
    let finding = aks.finding(
        &OUTBOUND_TYPE,
        Severity::Error,
        format!("{} has no NAT gateway, which {} requires", subnet.name, aks.name()),
    );
    let finding = finding
        .cause(deleted.map_or(&subnet.origin, |link| &link.origin))
        .cause(&aks.settings().network.outbound_at);
    Ok(Some(
        finding
            .label("userAssignedNATGateway needs one on the subnet")
            .fix("associate a NAT gateway with the subnet before the cluster is made"),
    ))
}

fn default_route<'i>(
    inventory: &'i Inventory,
    links: &Links<'i>,
    aks: &Aks<'_>,
    subnet: &Object<Subnet>,
) -> Known<Option<Finding>> {
    let refuse = |cause: &Origin, label: &str, symptom: &str| {
        let message = format!(
            "{} has no default route that userDefinedRouting accepts, so AKS refuses {}",
            subnet.name,
            aks.name()
        );
        let finding =
            aks.finding(&OUTBOUND_TYPE, Severity::Error, message).cause(cause).label(label).symptom(symptom);
        finding.fix("route 0.0.0.0/0 to the firewall or the gateway, in a table on the node subnet")
    };
    let setting = &aks.settings().network.outbound_at;
    let vnet = inventory.vnet_of(&subnet.id);
    let has_gateway = vnet.is_some_and(|vnet| {
        links.learning_gateway_of(vnet).is_some() || links.hub_connection(&vnet.id).is_some()
    });
    let Some(table) = inventory.route_table_of(subnet)? else {
        let deleted = inventory.route_table_links.deleted_below(&subnet.id).next();
        links.hub_connection_known(id::parent(&subnet.id))?;
        vnet.map_or(Ok(()), |vnet| inventory.unmanaged(vnet, &[Deploys::Routes]))?;

        if has_gateway && deleted.is_none() {
            return Err(Unread::part(
                &subnet.origin,
                "whether AKS accepts a propagated default route without a table is not documented",
            ));
        }
        let cause = deleted.map_or(&subnet.origin, |link| &link.origin);
        let symptom = "ExistingRouteTableNotAssociatedWithSubnet";
        return Ok(Some(refuse(cause, "the subnet is left without a route table", symptom).cause(setting)));
    };
    let routes = inventory.routes_of(table.object)?;
    let finding = match routes.iter().find(|route| route.data.is_default()) {
        Some(route) => match route.data.next_hop.clone()? {
            NextHop::Appliance(_) | NextHop::Gateway => return Ok(None),
            _ => refuse(
                &route.origin,
                "the next hop must be an appliance or a gateway",
                "RouteTableInvalidNextHop",
            ),
        },
        None => {
            routes.iter().try_for_each(|route| route.data.destination.clone().map(drop))?;
            let deleted =
                inventory.routes.deleted_below(&table.object.id).find(|route| route.data.is_default());
            // AKS's release notes allow it for a private cluster, and its documentation does not.
            let may_learn = has_gateway && table.object.data.propagates_gateway_routes != Ok(false);
            if may_learn && deleted.is_none() && aks.settings().api.is_private != Ok(false) {
                return Err(Unread::part(
                    &table.object.origin,
                    "whether AKS accepts a propagated default route in place of a written one is not documented",
                ));
            }
            let cause = deleted.map_or(&table.object.origin, |route| &route.origin);
            refuse(
                cause,
                "the table is left without a route for 0.0.0.0/0",
                "RouteTableMissingDefaultRouteError",
            )
        }
    };
    Ok(Some(finding.cause(&table.object.origin).cause(table.link).cause(setting)))
}
