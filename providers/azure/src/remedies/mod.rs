//! What may mend Azure's faults, in azurerm's words, in Resource Manager's, or as an `az` command.

mod cluster;
mod filters;
mod links;
mod routes;

use willjoin_kubernetes::VERSION_OUT_OF_SUPPORT;
use willjoin_model::Rule;
use willjoin_model::shared_rules::{
    DNS_SERVER_SILENT, NEXT_HOP_UNREACHABLE, NO_OUTBOUND, NOT_AUTHORIZED, PEERING_NOT_CONNECTED,
};
use willjoin_records::{Body, Code, Edit, Fault, Proposers, Reading, Record, Remedies, Remedy, body};

use crate::inventory::Inventory;
use crate::registry::{
    ADDRESSES_EXHAUSTED, FIREWALL_DENIES, FORWARDING_REFUSED, NSG_DENIES, OUTBOUND_PORTS, OUTBOUND_TYPE,
    RANGE_CONFLICT, ROLE_MISSING, SHADOWED_ENDPOINT, SUBNET_RANGE_REFUSED, ZONE_NOT_LINKED,
};

const CLUSTER: &str = "azurerm_kubernetes_cluster";

type Proposals<'a> = Option<Vec<Remedy<'a>>>;

pub(crate) struct AzureRemedies;

const PROPOSERS: Proposers<Inventory> = Proposers(&[
    (&SHADOWED_ENDPOINT, routes::delete_local_route),
    (&SHADOWED_ENDPOINT, routes::exempt_endpoints),
    (&NEXT_HOP_UNREACHABLE, routes::point_at_firewall),
    (&OUTBOUND_TYPE, routes::add_default_route),
    (&OUTBOUND_TYPE, routes::associate_table),
    (&NO_OUTBOUND, routes::associate_table),
    (&NSG_DENIES, filters::security_rule),
    (&FIREWALL_DENIES, filters::firewall_rules),
    (&DNS_SERVER_SILENT, links::dns_proxy),
    (&ZONE_NOT_LINKED, links::zone_link),
    (&PEERING_NOT_CONNECTED, links::peering),
    (&FORWARDING_REFUSED, links::forwarding),
    (&NOT_AUTHORIZED, cluster::authorized_ranges),
    (&ROLE_MISSING, cluster::zone_role),
    (&OUTBOUND_PORTS, cluster::outbound_addresses),
    (&VERSION_OUT_OF_SUPPORT, |fault, _| fault.supported_version(CLUSTER, "kubernetes_version")),
    (&RANGE_CONFLICT, cluster::free_range),
    (&ADDRESSES_EXHAUSTED, cluster::wider_subnet),
    (&ADDRESSES_EXHAUSTED, cluster::least_surge),
    (&SUBNET_RANGE_REFUSED, cluster::subnet_within_vnet),
]);

impl Remedies for AzureRemedies {
    fn covers(&self, rule: &Rule) -> bool {
        PROPOSERS.covers(rule)
    }

    fn propose<'a>(
        &self,
        faults: &[Fault<'a>],
        records: &[Record<'a>],
        readings: &[Reading],
    ) -> Vec<Vec<Remedy<'a>>> {
        PROPOSERS.propose(faults, || Inventory::read(records, readings))
    }
}

/// A child object as azapi and templates write it.
fn arm_child<'a>(parent: Record<'a>, kind: &str, name: &str, rest: Body<'a>) -> Edit<'a> {
    let body = body!["type" => kind, "name" => name, "parent_id" => parent.reference("id"), "body" => Code::Object(rest)];
    parent.add("azapi_resource", name, body)
}

/// In its parent's own list if there is one, or else beside the parent.
fn arm_item<'a>(
    parent: Record<'a>,
    (list, kind): (&'static str, &str),
    name: &str,
    properties: Body<'a>,
) -> [Edit<'a>; 2] {
    let properties = Code::Object(properties);
    [
        parent.append(list, Code::Object(body!["name" => name, "properties" => properties.clone()])),
        arm_child(parent, kind, name, body!["properties" => properties]),
    ]
}

/// How azurerm's children name their parent.
fn in_parent<'a>(parent: Record<'a>, argument: &'static str, name: &str) -> Body<'a> {
    body!["name" => name, "resource_group_name" => parent.reference("resource_group_name"), argument => parent.reference("name")]
}

/// The flags of `az` that name the object with this id.
fn flags_for<'i>(id: &'i str, flag: &'i str) -> [(&'i str, &'i str); 3] {
    let subscription = crate::id::split_subscription(id).map_or("", |(own, _)| own);
    [
        ("subscription", subscription),
        ("resource-group", crate::id::resource_group(id)),
        (flag, crate::id::name(id)),
    ]
}
