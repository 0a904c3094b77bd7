//! Reads virtual networks, their subnets and their peerings.

use ipnet::IpNet;
use willjoin_records::{Known, Node, Unread};

use super::ids::Ids;
use super::loader::{Load, Loader, Read, TableOf};
use super::values::{self, address};
use crate::id::{self, Id};
use crate::inventory::*;
use crate::observed::AllOccupantsRead;
use crate::schemas;

const ROUTE_TABLE: &str = "route_table_id|route_table_id_wo|route_table.id";
pub(super) const SECURITY_GROUP: &str =
    "network_security_group_id|network_security_group_id_wo|security_group|network_security_group.id";
const NAT_GATEWAY: &str = "nat_gateway_id|nat_gateway.id";
const DNS_SERVERS: &str = "dns_servers|dhcp_options.dns_servers";

pub(super) fn vnet<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.vnets, &id, node);
    if !node.at(DNS_SERVERS).is_absent() {
        loader.inside("dns_servers", |loader| dns_servers(loader, id.clone(), &node));
    }
    match &id {
        _ if loader.is_arm() => {
            loader.children(&id, &node, "subnets", "subnets", subnet);
            loader.children(&id, &node, "virtual_network_peerings", "virtualnetworkpeerings", peering);
        }
        Ok(id) if loader.record.is_lookup() => looked_up_children(loader, id, &node),
        _ => loader.children(&id, &node, "subnet", "subnets", subnet),
    }
}

/// The data source gives its subnets' names, and its peerings' names and remote networks.
fn looked_up_children<'a>(loader: &mut Loader<'_, 'a>, vnet: &Id, node: &Node<'a>) {
    let names = node.at("subnets").each(|name| name.word_or("")).unwrap_or_default();
    let subnets = names.iter().map(|name| id::child(vnet, "subnets", name)).collect();
    loader.mentions(|inventory| &mut inventory.subnets, "subnet", subnets, node);
    let peerings = node.at("vnet_peerings").entries();
    for (name, remote) in peerings.unwrap_or_else(|unread| vec![("#".to_owned(), Node::unread(unread))]) {
        let id = Ok(id::child(vnet, "virtualnetworkpeerings", &name));
        loader.put(|inventory| &mut inventory.peerings, &id, &remote);
    }
}

impl Read for Vnet {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        Self {
            region: values::region(node, ids),
            ranges: allocated(&node.at("address_space.address_prefixes|address_space")),
            has_endpoint_policies: node
                .at("private_endpoint_vnet_policies")
                .word_or("")
                .map(|word| word == "basic"),
            is_encrypted: node
                .at("encryption.enabled")
                .flag_or(!node.at("encryption.enforcement").is_absent()),
        }
    }
}

/// A network's prefixes. There are none in the plan when an address pool hands them out.
fn allocated(node: &Node<'_>) -> Known<Vec<IpNet>> {
    Some(values::prefixes(node)?)
        .filter(|prefixes| !prefixes.is_empty())
        .ok_or_else(|| node.because("is allocated during apply"))
}

pub(super) fn dns_servers<'a>(loader: &mut Loader<'_, 'a>, vnet: Known<Id>, node: &Node<'a>) {
    let id = vnet.map(|vnet| id::child(&vnet, "dnsservers", "default"));
    loader.put(|inventory| &mut inventory.dns_servers, &id, &node.at(DNS_SERVERS));
}

impl Read for DnsServers {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let servers = node.items().map(|items| items.iter().map(|item| address(item, ids)).collect());
        Self { servers: servers.unwrap_or_else(|unread| vec![Err(unread)]) }
    }
}

pub(super) fn subnet<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.subnets, &id, node);
    if loader.record.fact::<AllOccupantsRead>().is_some() {
        loader.put(|inventory| &mut inventory.censuses, &id, &node);
    }
    let links: [(&str, Load); 3] = [
        (ROUTE_TABLE, route_table_link),
        (SECURITY_GROUP, security_group_link),
        (NAT_GATEWAY, nat_gateway_link),
    ];
    for (paths, link) in links.into_iter().filter(|_| node.value().is_ok()) {
        if !node.at(paths).is_absent() {
            link(loader, id.clone(), &node);
        }
    }
}

impl Read for Subnet {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        let (endpoint_policies, policies) = endpoint_policies(node);
        let is_lookup = node.record().is_none_or(|record| record.is_lookup());
        let delegation = |item: &Node<'_>| item.at("service_delegation.name|service_name").word_or("");
        let endpoint = |item: &Node<'_>| item.word_or("").or_else(|_| item.at("service").word_or(""));
        Self {
            prefixes: allocated(
                &node.at("address_prefixes|address_prefix|ip_address_pool.allocated_ip_address_prefixes"),
            ),
            endpoint_policies,
            endpoint_policies_at: policies.written(),
            has_default_outbound: node
                .at("default_outbound_access_enabled|default_outbound_access")
                .flag_or(true),
            service_endpoints: node.at("service_endpoints|service_endpoint").each(endpoint),
            delegations: node.at("delegation|delegations").each(delegation).ok().filter(|_| !is_lookup),
        }
    }
}

/// The setting in whichever spelling is used, and its node.
fn endpoint_policies<'a>(node: &Node<'a>) -> (Known<EndpointPolicies>, Node<'a>) {
    const ENABLED: &str = "private_endpoint_network_policies_enabled";
    const ENFORCED: &str = "enforce_private_link_endpoint_network_policies";
    let policies = |route_tables, security_groups| EndpointPolicies { route_tables, security_groups };
    let all = |on: bool| policies(on, on);
    let current = node.at("private_endpoint_network_policies");
    let (enabled, enforced) = (node.at(ENABLED), node.at(ENFORCED));
    let choices = [
        ("enabled", all(true)),
        ("disabled", all(false)),
        ("routetableenabled", policies(true, false)),
        ("networksecuritygroupenabled", policies(false, true)),
    ];
    match node.record() {
        _ if !current.is_absent() => (values::choice(&current, &choices), current),
        _ if !enabled.is_absent() => (enabled.flag_or(true).map(all), enabled),
        _ if !enforced.is_absent() => (enforced.flag_or(false).map(|enforced| all(!enforced)), enforced),
        // azurerm 3 sends Enabled for a subnet that sets nothing, and does not say what an inline one gets.
        Some(resource) if resource.has(ENFORCED) || resource.has(ENABLED) => (Ok(all(true)), node.clone()),
        _ if !node.at("address_prefix").is_absent() && !node.record().is_some_and(schemas::is_arm) => {
            (Err(node.because("has no private endpoint policy in this version of azurerm")), node.clone())
        }
        _ => (Ok(all(false)), node.clone()),
    }
}

pub(super) fn route_table_link<'a>(loader: &mut Loader<'_, 'a>, subnet: Known<Id>, node: &Node<'a>) {
    attach(loader, |inventory| &mut inventory.route_table_links, subnet, &node.at(ROUTE_TABLE));
}

pub(super) fn security_group_link<'a>(loader: &mut Loader<'_, 'a>, owner: Known<Id>, node: &Node<'a>) {
    attach(loader, |inventory| &mut inventory.security_group_links, owner, &node.at(SECURITY_GROUP));
}

pub(super) fn nat_gateway_link<'a>(loader: &mut Loader<'_, 'a>, subnet: Known<Id>, node: &Node<'a>) {
    attach(loader, |inventory| &mut inventory.nat_gateway_links, subnet, &node.at(NAT_GATEWAY));
}

/// An owner has at most one of each kind.
fn attach<'a>(loader: &mut Loader<'_, 'a>, place: TableOf<Attachment>, owner: Known<Id>, target: &Node<'a>) {
    loader.put(place, &owner.map(|owner| id::child(&owner, "attached", "only")), target);
}

impl Read for Attachment {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        Self { target: ids.required(node, "") }
    }
}

impl Read for Bare {
    fn read<'a>(_: &Node<'a>, _: &Ids<'a>) -> Self {
        Self
    }
}

/// Azure shows a Virtual WAN connection as a peering too, to a VNet of its own that nobody can read.
pub(super) fn peering<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    match &id {
        Ok(id) if id::name(id).starts_with("remotevnettohubpeering_") => {
            let unread =
                Unread::part(&node.origin(), "the Virtual WAN hub that it leads to is not in the inputs");
            loader.inventory.hub_connections.put_gap(&format!("{}/", id::parent(id)), unread);
        }
        _ => drop(loader.put(|inventory| &mut inventory.peerings, &id, node)),
    }
}

impl Read for Peering {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        // A VNet's data source gives only the remote network's id.
        if matches!(node.text(), Ok(Some(_))) {
            let remote = ids.required(node, "virtualnetworks");
            let rest = Node::unread(Unread::part(&node.origin(), "it does not give a peering's settings"));
            return Self {
                remote,
                only_subnets: Ok(None),
                is_ipv6_only: Ok(false),
                ..Self::read(&rest, ids)
            };
        }
        let names = |path| node.at(path).each(|name| name.word_or(""));
        let only_subnets = node
            .at("peer_complete_virtual_networks_enabled|peer_complete_vnets")
            .flag_or(true)
            .and_then(|all| {
                (!all).then(|| Ok([names("local_subnet_names")?, names("remote_subnet_names")?])).transpose()
            });
        Self {
            remote: ids
                .required(&node.at("remote_virtual_network_id|remote_virtual_network"), "virtualnetworks"),
            allows_access: node.at("allow_virtual_network_access").flag_or(true),
            allows_forwarded: node.at("allow_forwarded_traffic").flag_or(false),
            allows_gateway_transit: node.at("allow_gateway_transit").flag_or(false),
            uses_remote_gateways: node.at("use_remote_gateways").flag_or(false),
            only_subnets,
            is_ipv6_only: node.at("only_ipv6_peering_enabled|enable_only_ipv6_peering").flag_or(false),
            is_disconnected: node.at("peering_state").word_or("").is_ok_and(|state| state == "disconnected"),
            remote_ranges: allocated(&node.at("remote_address_space.address_prefixes")).ok(),
        }
    }
}
