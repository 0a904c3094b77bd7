//! Reads private DNS, Private Resolver and private endpoints.

use willjoin_records::{Change, Known, Node, Record};

use super::ids::Ids;
use super::loader::{Loader, Read};
use super::values::{self, address, gather};
use crate::id::{self, Id};
use crate::inventory::{
    DnsRecord, DnsSecurityRule, DomainList, ForwardingRule, PrivateEndpoint, Ruleset, ZoneGroup,
};
use crate::observed::EndpointAddresses;

const LINKED_VNET: &str = "virtual_network_id|virtual_network";

pub(super) fn zone_link<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    if id.is_err() && waits_for_a_new_cluster(loader) {
        return;
    }
    loader.put(|inventory| &mut inventory.zone_links, &id, &node.at(LINKED_VNET));
    if node.at("resolution_policy").word_or("").is_ok_and(|policy| policy == "nxdomainredirect") {
        loader.put(|inventory| &mut inventory.zone_fallbacks, &id, node);
    }
}

/// A link to the zone that AKS makes, named after the cluster's own name, comes too late for the nodes.
fn waits_for_a_new_cluster(loader: &Loader<'_, '_>) -> bool {
    let mut resources = Record::of(loader.record.source);
    resources.any(|other| {
        super::aks::is_cluster(other.kind())
            && other.change() == Change::Create
            && loader.record.depends_on(other) == Some(true)
    })
}

impl Read for DnsRecord {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let mut addresses = gather(node, "records", |record| address(record, ids));
        addresses.extend(gather(node, "a_records", |record| address(&record.at("ipv4_address"), ids)));
        Self { addresses }
    }
}

pub(super) fn private_endpoint<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.private_endpoints, &id, node);
    let group = node.at("private_dns_zone_group");
    if !group.is_absent() {
        loader.put(
            |inventory| &mut inventory.zone_groups,
            &id.map(|id| id::child(&id, "privatednszonegroups", "inline")),
            &group,
        );
    }
}

impl Read for PrivateEndpoint {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let connections = "private_service_connection|private_link_service_connections\
            |manual_private_link_service_connections";
        let service = node.at(connections).at("private_connection_resource_id|private_link_service_id");
        let state = node.at(connections).at("private_link_service_connection_state.status");
        let is_approved = match state.word_or("approved").as_deref() {
            Ok("pending" | "rejected" | "disconnected") => {
                Err(state.because("says that the service has not approved it"))
            }
            _ => Ok(()),
        };
        let address = "private_service_connection.private_ip_address|ip_configuration.private_ip_address\
            |ip_configurations.private_ip_address";
        let mut addresses: Vec<_> =
            node.at(address).each(values::ip).into_iter().flatten().flatten().collect();
        addresses.extend(
            node.record().and_then(|record| record.fact::<EndpointAddresses>()).iter().flat_map(|own| &own.0),
        );
        addresses.sort();
        addresses.dedup();
        Self {
            subnet: ids.required(&node.at("subnet_id|subnet"), "subnets"),
            addresses,
            service: is_approved.and_then(|()| ids.reference(&service, "")),
        }
    }
}

impl Read for ZoneGroup {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let zone = |zone: &Node<'a>| ids.required(zone, "privatednszones");
        let mut zones = gather(node, "private_dns_zone_ids", zone);
        zones.extend(gather(node, "private_dns_zone_configs", |config| {
            zone(&config.at("private_dns_zone_id"))
        }));
        Self { zones: zones.into_iter().collect() }
    }
}

impl Read for Ruleset {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let endpoints = node.at("private_dns_resolver_outbound_endpoint_ids|dns_resolver_outbound_endpoints");
        Self { outbound_endpoints: ids.references(&endpoints, "outboundendpoints") }
    }
}

pub(super) fn ruleset_link<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.ruleset_links, &id, &node.at(LINKED_VNET));
}

pub(super) fn policy_link<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.dns_policy_links, &id, &node.at(LINKED_VNET));
}

impl Read for DnsSecurityRule {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        Self {
            priority: node.at("priority").required(|text| text.parse().ok()),
            is_enabled: node.at("dns_security_rule_state").word_or("enabled").map(|state| state == "enabled"),
            blocks: values::choice(
                &node.at("action.action_type"),
                &[("block", true), ("allow", false), ("alert", false)],
            ),
            lists: ids.references(&node.at("dns_resolver_domain_lists"), "dnsresolverdomainlists"),
        }
    }
}

impl Read for DomainList {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        // A list that was uploaded in bulk has only the URL of its file.
        let domains = node.at("domains");
        let listed = domains.each(|domain| domain.word_or("."));
        Self { domains: if domains.is_absent() { Err(domains.because("is not given")) } else { listed } }
    }
}

impl Read for ForwardingRule {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let state = node.at("enabled|forwarding_rule_state").word_or("true");
        let server = |server: &Node<'a>| match server.at("port").number()? {
            None | Some(0 | 53) => address(&server.at("ip_address"), ids),
            Some(_) => Err(server.because("uses a port other than 53, which is not modelled")),
        };
        Self {
            domain: node.at("domain_name").word_or("."),
            is_enabled: state.map(|state| matches!(&*state, "true" | "enabled")),
            servers: gather(node, "target_dns_servers", server),
        }
    }
}
