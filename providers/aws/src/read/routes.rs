//! VPC route tables, their routes and their associations.

use willjoin_records::{Change, Known, Node, Side, Value};

use super::ids::Ids;
use super::loader::Loader;
use super::values::{address, key_of, prefix_list};
use crate::inventory::{Address, Family, Id, Link, Route, RouteTarget};
use crate::schemas::SCHEMAS;

const TARGETS: [&str; 8] = [
    "gateway_id",
    "nat_gateway_id",
    "egress_only_gateway_id",
    "transit_gateway_id",
    "vpc_peering_connection_id",
    "vpc_endpoint_id",
    "network_interface_id",
    "instance_id",
];

pub(super) fn table(loader: &mut Loader<'_, '_>) {
    loader.holder(|all| &mut all.route_tables, &["route"]);
    let table = loader.own();
    loader.inline("route", |loader, route| put_route(loader, &table, route));
    loader.inline("propagating_vgws", |loader, gateway| {
        loader.tie(|all| &mut all.route_propagations, &table, loader.ids.required(gateway, ""));
    });
}

pub(super) fn route(loader: &mut Loader<'_, '_>) {
    put_route(loader, &loader.link("route_table_id"), &loader.node.clone());
}

fn put_route<'a>(loader: &mut Loader<'_, 'a>, table: &Link, node: &Node<'a>) {
    let route = Route { to: destination(node, loader.ids), target: target(node, loader.ids) };
    loader.child(|all| &mut all.routes, table, key_of(&route.to), node, Ok(route));
}

/// Reads a transit gateway's route too.
pub(super) fn destination<'a>(route: &Node<'a>, ids: &Ids<'a>) -> Address {
    let ipv4 = route.at("destination_cidr_block|cidr_block");
    let ipv6 = route.at("destination_ipv6_cidr_block|ipv6_cidr_block");
    let list = route.at("destination_prefix_list_id|prefix_list_id");
    match [&ipv4, &ipv6, &list].map(Node::is_absent) {
        [false, true, true] => address(&ipv4, Family::V4, ids),
        [true, false, true] => address(&ipv6, Family::V6, ids),
        [true, true, false] => prefix_list(&list, ids),
        _ => address(&ipv4, Family::Both, ids),
    }
}

fn target<'a>(route: &Node<'a>, ids: &Ids<'a>) -> Known<RouteTarget> {
    SCHEMAS.account_for_entry(route)?;
    let is_kept = route.record().is_some_and(|record| record.change() == Change::None);
    if is_kept && route.at("state").word_or("")? == "blackhole" {
        return Ok(RouteTarget::Blackhole);
    }
    if let Some(endpoint) = new_endpoint(&route.at("vpc_endpoint_id"), ids) {
        return Ok(endpoint);
    }
    let mut gap = None;
    for attribute in TARGETS {
        match ids.optional(&route.at(attribute), "") {
            Ok(Some(id)) if &*id == "local" => return Ok(RouteTarget::Local),
            Ok(Some(id)) => return Ok(RouteTarget::Object(id)),
            Ok(None) => {}
            Err(unread) => {
                let firewalls =
                    if attribute == "vpc_endpoint_id" { awaited_firewalls(route, ids) } else { Vec::new() };
                if gap.is_none() && !firewalls.is_empty() {
                    return Ok(RouteTarget::FirewallEndpoint(firewalls));
                }
                gap.get_or_insert(unread);
            }
        }
    }
    gap.map_or(Ok(RouteTarget::Elsewhere), Err)
}

fn new_endpoint<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Option<RouteTarget> {
    let Ok(Value::Symbol(symbol)) = node.value() else { return None };
    let position = symbol
        .attribute
        .strip_prefix("firewall_status[0].sync_states[")?
        .strip_suffix("].attachment[0].endpoint_id")?;
    Some(RouteTarget::FirewallEndpointAt(ids.owner(node.record()?, symbol)?, position.parse().ok()?))
}

/// The firewalls that a route waits for, when its expression does not show which endpoint it picks.
fn awaited_firewalls<'a>(route: &Node<'a>, ids: &Ids<'a>) -> Vec<Id> {
    let Some(record) = route.record() else { return Vec::new() };
    ids.beside(record, "aws_networkfirewall_firewall")
        .filter(|firewall| record.depends_on(*firewall) == Some(true))
        .filter_map(|firewall| ids.own(firewall, Side::After).ok())
        .collect()
}

pub(super) fn association(loader: &mut Loader<'_, '_>) {
    let user = loader.link("subnet_id|gateway_id|vpc_id");
    loader.setting(|all| &mut all.table_links, &user, loader.link("route_table_id"));
}

pub(super) fn propagation(loader: &mut Loader<'_, '_>) {
    loader.tie(
        |all| &mut all.route_propagations,
        &loader.link("route_table_id"),
        loader.link("vpn_gateway_id"),
    );
}
