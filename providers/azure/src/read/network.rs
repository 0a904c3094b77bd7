//! Reads virtual networks, routes and what lives in subnets.

use ipnet::IpNet;
use willjoin_inventory::{Known, Node};
use willjoin_model::IpSet;

use super::values::{self, address, gather, one_of};
use super::{Ids, Loader, Place, Read, kinds};
use crate::id::{self, Id};
use crate::inventory::*;

const ROUTE_TABLE: &str = "route_table_id|route_table_id_wo|route_table";
const SECURITY_GROUP: &str =
    "network_security_group_id|network_security_group_id_wo|security_group|network_security_group";
const NAT_GATEWAY: &str = "nat_gateway_id|nat_gateway";
const DNS_SERVERS: &str = "dns_servers|dhcp_options.dns_servers";

pub(super) fn vnet<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.vnets, &id, node);
    if !node.at(DNS_SERVERS).is_absent() {
        loader.inside("dns_servers", |loader| dns_servers(loader, id.clone(), &node));
    }
    match (&id, loader.entry.resource.is_data() && !loader.is_arm()) {
        (Ok(id), true) => looked_up_children(loader, id, &node),
        _ => {
            loader.children(
                &id,
                &node,
                if loader.is_arm() { "subnets" } else { "subnet" },
                "subnets",
                subnet,
            );
            if loader.is_arm() {
                loader.children(&id, &node, "virtual_network_peerings", "virtualnetworkpeerings", peering);
            }
        }
    }
}

/// The data source gives its subnets' names, and its peerings' names and remote networks.
fn looked_up_children<'a>(loader: &mut Loader<'_, 'a>, vnet: &Id, node: &Node<'a>) {
    let names = node.at("subnets").each(|name| name.word_or("")).unwrap_or_default();
    let subnets = names.iter().map(|name| id::child(vnet, "subnets", name)).collect();
    loader.mentions(|inventory| &mut inventory.subnets, "subnet", subnets, node);
    match node.at("vnet_peerings").entries() {
        Ok(peerings) => {
            for (name, remote) in peerings {
                peering(loader, Ok(id::child(vnet, "virtualnetworkpeerings", &name)), &remote);
            }
        }
        Err(unread) => {
            peering(loader, Ok(id::child(vnet, "virtualnetworkpeerings", "#")), &Node::unread(unread))
        }
    }
}

impl Read for Vnet {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self {
            region: values::region(node),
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
    let links: [(&str, super::Load); 3] = [
        (ROUTE_TABLE, route_table_link),
        (SECURITY_GROUP, security_group_link),
        (NAT_GATEWAY, nat_gateway_link),
    ];
    for (paths, link) in links.into_iter().filter(|_| node.value().is_ok()) {
        // A write-only argument is never in the plan, whether it is set or not.
        let is_write_only =
            |path: &str| path.ends_with("_wo") && loader.entry.resource.is_configured(path) == Some(true);
        if !node.at(paths).is_absent() || paths.split('|').any(is_write_only) {
            link(loader, id.clone(), &node);
        }
    }
}

impl Read for Subnet {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        let (endpoint_policies, policies) = endpoint_policies(node);
        let is_lookup = node.entry().is_none_or(|entry| entry.resource.is_data());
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
    let resource = node.entry().map(|entry| entry.resource);
    match resource {
        _ if !current.is_absent() => (values::choice(&current, &choices), current),
        _ if !enabled.is_absent() => (enabled.flag_or(true).map(all), enabled),
        _ if !enforced.is_absent() => (enforced.flag_or(false).map(|enforced| all(!enforced)), enforced),
        // azurerm 3 sends Enabled for a subnet that sets nothing, and does not say what an inline one gets.
        Some(resource) if resource.has(ENFORCED) || resource.has(ENABLED) => (Ok(all(true)), node.clone()),
        _ if !node.at("address_prefix").is_absent() && !node.entry().is_some_and(kinds::is_arm) => {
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
fn attach<'a>(loader: &mut Loader<'_, 'a>, place: Place<Attachment>, owner: Known<Id>, target: &Node<'a>) {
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

pub(super) fn peering<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.peerings, &id, node);
}

impl Read for Peering {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        // A VNet's data source gives only the remote network's id.
        if let Ok(Some(remote)) = node.text().map(|text| text.map(|_| ids.required(node, "virtualnetworks")))
        {
            let rest = Node::unread(willjoin_inventory::Unread::part(
                &node.origin(),
                "it does not give a peering's settings",
            ));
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
        }
    }
}

pub(super) fn route_table<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.route_tables, &id, node);
    loader.children(&id, &node, "route|routes", "routes", route);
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

pub(super) fn route<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.routes, &id, node);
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
        Self { destination, next_hop: values::choice(&node.at("next_hop_type"), &choices) }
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

pub(super) fn public_ip<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.public_ips, &id, node);
}

impl Read for PublicIp {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        Self {
            addresses: node
                .at("ip_address|ip_prefix|output.ip_address|output.ip_prefix")
                .optional(IpSet::parse),
            prefix: ids.reference(&node.at("public_ip_prefix_id|public_ip_prefix"), "publicipprefixes"),
        }
    }
}

pub(super) fn device<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.devices, &id, node);
    if node.value().is_ok() && !node.at(SECURITY_GROUP).is_absent() {
        security_group_link(loader, id, &node);
    }
}

impl Read for Device {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let forwards = || {
            // Late versions of azurerm 3 hold both names, and may leave the unused one false.
            let flags =
                ["ip_forwarding_enabled", "enable_ip_forwarding"].map(|name| node.at(name).flag_or(false));
            flags.into_iter().try_fold(false, |any, flag| Ok(any | flag?))
        };
        let role = match node.entry().and_then(kinds::of).map(|kind| id::name(kind.arm)) {
            Some("networkinterfaces") => Role::Interface { forwards: forwards() },
            Some("inboundendpoints") => Role::InboundEndpoint,
            Some("outboundendpoints") => Role::OutboundEndpoint,
            _ => Role::Other,
        };
        let lists = node
            .at("ip_configuration|ip_configurations|frontend_ip_configuration|frontend_ip_configurations\
             |network_interface.ip_configuration|initial_replica_set|network_profile.vnet_configuration");
        let ip_configs = match lists.is_absent() {
            true => Ok(vec![ip_config(node, ids)]),
            false => lists.items().map(|items| items.iter().map(|item| ip_config(item, ids)).collect()),
        };
        Self { role, ip_configs }
    }
}

pub(super) fn ip_config<'a>(node: &Node<'a>, ids: &Ids<'a>) -> IpConfig {
    let subnets = ids.references(&node.at("subnet_id|subnet|subnet_ids|trusted_subnet_id"), "subnets");
    IpConfig {
        subnet: subnets.map(|subnets| subnets.into_iter().next()),
        private: values::ip(&node.at("private_ip_address")),
        public: ids.reference(&node.at("public_ip_address_id|public_ip_address"), "publicipaddresses"),
    }
}

pub(super) fn gateway<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.gateways, &id, node);
}

impl Read for Gateway {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let is_static_vpn = node.at("gateway_type|type").word_or("") == Ok("vpn".to_owned())
            && node.at("bgp_enabled|enable_bgp").flag_or(false) == Ok(false)
            && node.at("default_local_network_gateway_id|gateway_default_site").is_absent();
        Self {
            subnet: ids.reference(
                &node.at("ip_configuration.subnet_id|ip_configurations.subnet|subnet_id"),
                "subnets",
            ),
            may_give_default_route: !is_static_vpn,
        }
    }
}

pub(super) fn hub<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.hubs, &id, node);
}

impl Read for Hub {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self {
            prefix: node.at("address_prefix").required(|text| text.parse().ok()),
            has_static_routes: !node.at("route|route_table.routes").is_absent(),
        }
    }
}

pub(super) fn hub_connection<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.hub_connections, &id, node);
}

impl Read for HubConnection {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        Self {
            vnet: ids
                .required(&node.at("remote_virtual_network_id|remote_virtual_network"), "virtualnetworks"),
            takes_default_route: node.at("internet_security_enabled|enable_internet_security").flag_or(false),
            has_static_routes: !node
                .at("routing.static_vnet_route|routing_configuration.vnet_routes.static_routes")
                .is_absent(),
        }
    }
}

pub(super) fn routing_intent<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.routing_intents, &id, node);
}

impl Read for RoutingIntent {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let next_hop = |is_internet: bool| {
            for policy in node.at("routing_policy|routing_policies").items()? {
                let kinds = policy
                    .at("destinations")
                    .each(|kind| one_of(kind, &[("internet", true), ("privatetraffic", false)]))?;
                if kinds.contains(&Some(is_internet)) {
                    return ids.reference(&policy.at("next_hop"), "");
                }
            }
            Ok(None)
        };
        Self { internet: next_hop(true), private: next_hop(false) }
    }
}

pub(super) fn hub_routes<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.hub_routes, &id, node);
}

impl Read for HubRoutes {
    fn read<'a>(_: &Node<'a>, _: &Ids<'a>) -> Self {
        Self
    }
}
