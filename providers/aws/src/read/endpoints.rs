//! VPC endpoints, and the resources that add to them.

use willjoin_records::{Node, Rank, Side};

use super::ids::Ids;
use super::loader::{Loader, TableOf};
use super::text::spelt;
use super::values::choice;
use super::{iam, network};
use crate::inventory::{Endpoint, EndpointKind, Link, PrefixList};

const KINDS: [(&str, EndpointKind); 5] = [
    ("Gateway", EndpointKind::Gateway),
    ("Interface", EndpointKind::Interface),
    ("GatewayLoadBalancer", EndpointKind::LoadBalancer),
    ("Resource", EndpointKind::Other),
    ("ServiceNetwork", EndpointKind::Other),
];

pub(super) fn endpoint(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.endpoints, read);
    let endpoint = loader.own();
    let lists: [(&str, TableOf<Link>); 3] = [
        ("route_table_ids", |all| &mut all.endpoint_tables),
        ("subnet_ids", |all| &mut all.endpoint_subnets),
        ("security_group_ids", |all| &mut all.endpoint_groups),
    ];
    for (attribute, place) in lists {
        loader.inline(attribute, |loader, item| loader.tie(place, &endpoint, loader.ids.required(item, "")));
    }
    if loader.side == Side::After {
        service_list(loader);
    }
}

/// A gateway endpoint that exists shows AWS's prefix list of its service.
fn service_list(loader: &mut Loader<'_, '_>) {
    let node = loader.node.clone();
    let Some(list) = node.at("prefix_list_id").known_text().map(|id| Ok(id.into())) else { return };
    loader.rank = Rank::Lookup;
    let read = |node: &Node<'_>, _: &Ids<'_>| PrefixList { service: node.at("service_name").known_text() };
    loader.object_as(|all| &mut all.prefix_lists, list.clone(), read);
    for range in node.at("cidr_blocks").items().unwrap_or_default() {
        network::put_entry(loader, &list, &range, &range);
    }
}

fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Endpoint {
    let (service, policy) = (node.at("service_name"), node.at("policy"));
    Endpoint {
        vpc: ids.required(&node.at("vpc_id"), ""),
        service: if service.is_absent() { Ok(String::new()) } else { spelt(&service) },
        kind: choice(&node.at("vpc_endpoint_type"), EndpointKind::Gateway, &KINDS),
        has_private_dns: node.at("private_dns_enabled").flag_or(false),
        is_for_inbound_queries_only: node
            .at("dns_options.private_dns_only_for_inbound_resolver_endpoint")
            .flag_or(false)
            == Ok(true),
        policy: (!policy.is_absent()).then(|| iam::document(&policy)).transpose(),
    }
}

pub(super) fn table(loader: &mut Loader<'_, '_>) {
    loader.tie(
        |all| &mut all.endpoint_tables,
        &loader.link("vpc_endpoint_id"),
        loader.link("route_table_id"),
    );
}

pub(super) fn subnet(loader: &mut Loader<'_, '_>) {
    loader.tie(|all| &mut all.endpoint_subnets, &loader.link("vpc_endpoint_id"), loader.link("subnet_id"));
}

pub(super) fn group(loader: &mut Loader<'_, '_>) {
    loader.tie(
        |all| &mut all.endpoint_groups,
        &loader.link("vpc_endpoint_id"),
        loader.link("security_group_id"),
    );
}

pub(super) fn private_dns(loader: &mut Loader<'_, '_>) {
    let is_on = loader.node.at("private_dns_enabled").flag_or(false);
    loader.setting(|all| &mut all.endpoint_dns, &loader.link("vpc_endpoint_id"), is_on);
}

pub(super) fn policy(loader: &mut Loader<'_, '_>) {
    let policy = loader.node.at("policy");
    if !policy.is_absent() {
        loader.setting(
            |all| &mut all.endpoint_policies,
            &loader.link("vpc_endpoint_id"),
            iam::document(&policy),
        );
    }
}
