//! Remedies in route tables.

use willjoin_model::Origin;
use willjoin_records::{Code, Fault, Object, Operation, Record, Remedy, body};

use super::{Proposals, flags_for, in_parent};
use crate::id;
use crate::inventory::{Inventory, NextHop, Route};
use crate::schemas::is_arm;

const FIREWALL_ADDRESS: &str = "ip_configuration[0].private_ip_address";
const EVERYWHERE: &str = "0.0.0.0/0";

/// The subnets with this table, other than those of the nodes.
fn other_users<'i>(fault: &Fault<'_>, inventory: &'i Inventory, table: &str) -> Vec<&'i str> {
    let links = inventory.route_table_links.iter().filter(|link| link.data.target.as_deref() == Ok(table));
    let is_cause = |origin: &Origin| fault.finding.causes.iter().any(|own| own.id == origin.id);
    let subnets = links
        .filter(|link| !is_cause(&link.origin))
        .filter_map(|link| inventory.subnets.get(id::parent(&link.id)));
    subnets.filter(|own| !fault.is_from(own) && !is_cause(&own.origin)).map(|own| &*own.name).collect()
}

/// Inline routes share their table's id, and so are told apart by their lines.
fn blamed<'i>(fault: &Fault<'_>, inventory: &'i Inventory) -> impl Iterator<Item = &'i Object<Route>> {
    inventory.routes.iter().filter(move |route| Some(&route.origin) == fault.cause())
}

fn firewalls<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Vec<Record<'a>> {
    inventory.firewalls.iter().filter_map(|own| fault.record_of(own)).filter(|own| !is_arm(*own)).collect()
}

pub(super) fn delete_local_route<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let route = blamed(fault, inventory).find(|own| own.data.next_hop == Ok(NextHop::VnetLocal))?;
    let record = fault.record_of(route)?;
    if record.reading.is_some() {
        return Some(vec![Remedy::run("az network route-table route delete", &[("ids", &route.id)])]);
    }
    let removal = record.edit(Operation::Remove(route.name.to_string())).at(&route.origin);
    let remedy = Remedy::edit(format!("delete the route {}", route.name), [removal]);
    Some(vec![remedy.also_routing(other_users(fault, inventory, id::parent(&route.id)))])
}

pub(super) fn exempt_endpoints<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let subnet = fault.causes_in(&inventory.subnets).next()?;
    let (record, keeps_groups) =
        (fault.record_of(subnet)?, subnet.data.endpoint_policies.as_ref().ok()?.security_groups);
    let path = if is_arm(record) {
        "body.properties.privateEndpointNetworkPolicies"
    } else {
        "private_endpoint_network_policies"
    };
    let edit = record.set(path, if keeps_groups { "NetworkSecurityGroupEnabled" } else { "Disabled" });
    let mut remedy =
        Remedy::edit(format!("apply no route table to the private endpoints in {}", subnet.name), [edit]);
    remedy
        .effects
        .push(format!("user routes no longer override the route to any endpoint in {}", subnet.name));
    Some(vec![remedy])
}

pub(super) fn point_at_firewall<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let route =
        blamed(fault, inventory).find(|own| matches!(own.data.next_hop, Ok(NextHop::Appliance(_))))?;
    let record = fault.record_of(route).filter(|own| !is_arm(*own))?;
    let path = if record.kind() == "azurerm_route" {
        "next_hop_in_ip_address"
    } else {
        "route.next_hop_in_ip_address"
    };
    let remedy = |firewall: Record<'a>| {
        let edit = record.set(path, firewall.reference(FIREWALL_ADDRESS)).at(&route.origin);
        Remedy::edit(format!("send {} to {}", route.name, firewall.address()), [edit])
            .also_routing(other_users(fault, inventory, id::parent(&route.id)))
    };
    Some(firewalls(fault, inventory).into_iter().map(remedy).collect())
}

pub(super) fn add_default_route<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let table = fault.causes_in(&inventory.route_tables).next()?;
    let record = fault
        .record_of(table)
        .filter(|_| !inventory.routes.below(&table.id).any(|own| own.data.is_default()))?;
    if record.reading.is_some() {
        let address = inventory
            .firewalls
            .iter()
            .flat_map(|own| own.data.ip_configs.iter().flatten())
            .find_map(|own| own.private.clone().ok()?)?
            .to_string();
        let route = [
            ("name", "default"),
            ("address-prefix", EVERYWHERE),
            ("next-hop-type", "VirtualAppliance"),
            ("next-hop-ip-address", &address),
        ];
        return Some(vec![Remedy::run(
            "az network route-table route create",
            &[&flags_for(&table.id, "route-table-name")[..], &route].concat(),
        )]);
    }
    let remedy = |firewall: Record<'a>| {
        let route = body!["address_prefix" => EVERYWHERE, "next_hop_type" => "VirtualAppliance", "next_hop_in_ip_address" => firewall.reference(FIREWALL_ADDRESS)];
        let edit = match record.writes("route") {
            true => record.append("route", Code::Block([body!["name" => "default"], route].concat())),
            _ => record.add(
                "azurerm_route",
                "default",
                [in_parent(record, "route_table_name", "default"), route].concat(),
            ),
        };
        Remedy::edit(format!("route {EVERYWHERE} to {}", firewall.address()), [edit])
            .also_routing(other_users(fault, inventory, &table.id))
    };
    Some(firewalls(fault, inventory).into_iter().filter(|_| !is_arm(record)).map(remedy).collect())
}

/// Gives a subnet without a table one that leads to an appliance. A table that nothing uses was probably meant for it.
pub(super) fn associate_table<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let subnet =
        fault.causes_in(&inventory.subnets).find(|own| matches!(inventory.route_table_of(own), Ok(None)))?;
    let record = fault.record_of(subnet).filter(|own| own.kind() == "azurerm_subnet")?;
    let leads_out = |route: &Object<Route>| {
        route.data.is_default() && matches!(route.data.next_hop, Ok(NextHop::Appliance(_)))
    };
    let mut tables: Vec<_> =
        inventory.route_tables.iter().filter(|own| inventory.routes.below(&own.id).any(leads_out)).collect();
    tables.sort_by_cached_key(|own| other_users(fault, inventory, &own.id).len());
    let remedy = |table: &Object<_>| {
        let ends = body!["subnet_id" => record.reference("id"), "route_table_id" => fault.record_of(table)?.reference("id")];
        Some(Remedy::edit(
            format!("give {} the table {}", subnet.name, table.name),
            [record.add("azurerm_subnet_route_table_association", "routes", ends)],
        ))
    };
    Some(tables.into_iter().filter_map(remedy).collect())
}
