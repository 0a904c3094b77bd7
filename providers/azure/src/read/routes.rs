//! Reads route tables, NAT gateways and public addresses.

use willjoin_model::IpSet;
use willjoin_records::{Known, Node};

use super::ids::Ids;
use super::loader::{Loader, Read};
use super::values::{self, address, gather};
use crate::id::{self, Id};
use crate::inventory::{Address, Destination, NextHop, PublicIp, Route, RouteTable};
use crate::schemas::SCHEMAS;

pub(super) fn route_table<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.route_tables, &id, node);
    loader.children(&id, &node, "route|routes", "routes", into!(routes));
}

impl Read for RouteTable {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let enabled = node.at("bgp_route_propagation_enabled");
        Self {
            propagates_gateway_routes: match enabled.is_absent() {
                true => node.at("disable_bgp_route_propagation").flag_or(false).map(|disabled| !disabled),
                false => enabled.flag_or(true),
            },
            disables_peering_routes: node
                .at("disable_peering_route")
                .word_or("none")
                .map(|word| word != "none"),
            subnets: ids.references(&node.at("subnets"), "subnets").unwrap_or_default(),
        }
    }
}

impl Read for Route {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let prefix = node.at("address_prefix");
        let destination = address(&prefix, ids).and_then(|address| match address {
            Address::Literal(set) => match set.prefixes().as_slice() {
                [only] => Ok(Destination::Prefix(*only)),
                _ => Err(prefix.because("is not a prefix")),
            },
            named => Ok(Destination::Named(named)),
        });
        let appliance =
            NextHop::Appliance(address(&node.at("next_hop_in_ip_address|next_hop_ip_address"), ids));
        let choices = [
            ("virtualappliance", appliance),
            ("virtualnetworkgateway", NextHop::Gateway),
            ("vnetlocal", NextHop::VnetLocal),
            ("internet", NextHop::Internet),
            ("none", NextHop::None),
        ];
        let next_hop = SCHEMAS
            .account_for_entry(node)
            .and_then(|()| values::choice(&node.at("next_hop_type"), &choices));
        Self { destination, next_hop }
    }
}

pub(super) fn nat_gateway<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.nat_gateways, &id, node);
    let paths = "public_ip_address_ids|public_ip_prefix_ids|public_ip_addresses|public_ip_prefixes";
    for address in gather(&node, paths, |item| Ok(item.clone())) {
        put_nat_address(loader, id.clone(), &address.unwrap_or_else(Node::unread));
    }
}

pub(super) fn nat_address<'a>(loader: &mut Loader<'_, 'a>, gateway: Known<Id>, node: &Node<'a>) {
    put_nat_address(loader, gateway, &node.at("public_ip_address_id|public_ip_prefix_id"));
}

fn put_nat_address<'a>(loader: &mut Loader<'_, 'a>, gateway: Known<Id>, address: &Node<'a>) {
    let key = loader.ids.required(address, "").map_or_else(|_| "#".to_owned(), |id| id.replace('/', "|"));
    loader.put(
        |inventory| &mut inventory.nat_addresses,
        &gateway.map(|id| id::child(&id, "addresses", &key)),
        address,
    );
}

impl Read for PublicIp {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        Self {
            addresses: node
                .at("ip_address|ip_prefix|output.ip_address|output.ip_prefix")
                .optional(IpSet::parse),
            prefix: ids.reference(&node.at("public_ip_prefix_id|public_ip_prefix"), "publicipprefixes"),
            length: node.at("prefix_length").number().ok().flatten().filter(|length| *length <= 32),
        }
    }
}
