//! VPCs, subnets, gateways, peerings and prefix lists.

use willjoin_model::Origin;
use willjoin_records::{Known, Node, Side, Value};

use super::ids::Ids;
use super::loader::{Loader, mention};
use super::text::region;
use super::values::{address, choice, key_of, known_range, parse_range};
use crate::inventory::{
    Address, Family, Id, Interface, Inventory, Link, NatGateway, NatPlace, Peering, PrefixList, PublicAccess,
    Subnet, Vpc, Zone,
};
use crate::observed::account_and_region;

pub(super) fn vpc(loader: &mut Loader<'_, '_>) {
    // A read that failed takes nothing away from what a plan has refreshed.
    let held =
        loader.own().ok().and_then(|id| loader.inventory.vpcs.get(&id)).filter(|_| loader.rank.is_observed());
    let held = held.map(|held| held.data.clone());
    loader.object(
        |all| &mut all.vpcs,
        |node, ids| {
            let own = read_vpc(node, ids);
            let Some(held) = held.clone() else { return own };
            Vpc {
                has_dns_support: first_known(own.has_dns_support, held.has_dns_support),
                has_dns_hostnames: first_known(own.has_dns_hostnames, held.has_dns_hostnames),
                main_table: first_known(own.main_table, held.main_table),
                default_acl: first_known(own.default_acl, held.default_acl),
                default_group: first_known(own.default_group, held.default_group),
                ..own
            }
        },
    );
    if loader.record.is_lookup() {
        let vpc = loader.own();
        loader.inline("cidr_block_associations", |loader, item| {
            let range = address(&item.at("cidr_block"), Family::V4, loader.ids);
            loader.child(|all| &mut all.vpc_ranges, &vpc, key_of(&range), item, Ok(range));
        });
    }
}

fn first_known<T>(first: Known<T>, second: Known<T>) -> Known<T> {
    first.or_else(|unread| second.map_err(|_| unread))
}

pub(super) fn read_vpc<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Vpc {
    let gets_ipv6 = node.at("assign_generated_ipv6_cidr_block").flag_or(false) != Ok(false)
        || !node.at("ipv6_ipam_pool_id|ipv6_cidr_block").is_absent();
    let ipv6 = gets_ipv6.then(|| own_range(node, "ipv6_cidr_block", Family::V6, ids));
    Vpc {
        ranges: [own_range(node, "cidr_block", Family::V4, ids)].into_iter().chain(ipv6).collect(),
        has_dns_support: node.at("enable_dns_support").flag_or(true),
        dns_support_at: node.at("enable_dns_support").written(),
        has_dns_hostnames: node.at("enable_dns_hostnames").flag_or(false),
        dns_hostnames_at: node.at("enable_dns_hostnames").written(),
        dhcp_options: node.at("dhcp_options_id").known_text().map(Into::into),
        main_table: ids.part(node, "main_route_table_id"),
        default_acl: ids.part(node, "default_network_acl_id"),
        default_group: ids.part(node, "default_security_group_id"),
        region: node.record().and_then(region),
        account: node.at("owner_id").known_text(),
    }
}

/// The range of a VPC or subnet. One that is allocated during apply is known by its owner.
fn own_range<'a>(node: &Node<'a>, attribute: &str, family: Family, ids: &Ids<'a>) -> Address {
    let owner = || node.value().ok().and(node.record()).and_then(|record| ids.own(record, Side::After).ok());
    match (known_range(&node.at(attribute)), owner()) {
        (Some(range), _) => Address::Literal(range),
        (None, Some(owner)) => Address::Of(owner, family),
        (None, None) => Address::Unread(node.not_known(), family),
    }
}

pub(super) fn vpc_range(loader: &mut Loader<'_, '_>) {
    let family = if loader.record.kind().contains("ipv6") { Family::V6 } else { Family::V4 };
    let (vpc, node) = (loader.link("vpc_id"), loader.node.clone());
    let literal = known_range(&node.at("cidr_block|ipv6_cidr_block")).map(Address::Literal);
    let range = vpc.clone().map(|vpc| literal.unwrap_or(Address::Of(vpc, family)));
    loader.child(|all| &mut all.vpc_ranges, &vpc, range.as_ref().ok().and_then(key_of), &node, range);
}

pub(super) fn subnet(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.subnets, read_subnet);
}

pub(super) fn read_subnet<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Subnet {
    let is_ipv6_only = node.at("ipv6_native").flag_or(false) == Ok(true);
    let has_ipv6 = !node.at("ipv6_cidr_block|ipv6_ipam_pool_id").is_absent();
    let tags = node.at("tags").entries().unwrap_or_default();
    Subnet {
        vpc: ids.required(&node.at("vpc_id"), ""),
        ipv4: (!is_ipv6_only).then(|| own_range(node, "cidr_block", Family::V4, ids)),
        ipv6: has_ipv6.then(|| own_range(node, "ipv6_cidr_block", Family::V6, ids)),
        zone: zone(node),
        zone_id: node.at("availability_zone_id").known_text(),
        assigns_public_ip: node.at("map_public_ip_on_launch").flag_or(false),
        assigns_ipv6: node.at("assign_ipv6_address_on_creation").flag_or(false),
        is_on_outpost: node.at("outpost_arn").known_text().is_some(),
        is_for_pods: tags.iter().any(|(key, _)| key == "kubernetes.io/role/cni"),
    }
}

fn zone(subnet: &Node<'_>) -> Known<Zone> {
    let given = subnet.at("availability_zone|availability_zone_id");
    match given.value()? {
        Value::Symbol(symbol) if symbol.resource.contains("aws_availability_zones.") => {
            Ok(Zone::Listed(symbol.attribute.to_string()))
        }
        _ if given.is_absent() => Err(given.because("is left for AWS to pick")),
        _ if subnet.at("availability_zone").is_absent() => given.required(|id| Some(Zone::Id(id.to_owned()))),
        _ => given.required(|name| Some(Zone::Name(name.to_owned()))),
    }
}

/// `aws_subnets` gives only ids.
pub(super) fn subnet_list(loader: &mut Loader<'_, '_>) {
    for id in loader.ids.list(&loader.node.at("ids")).unwrap_or_default() {
        mention_subnet(loader.inventory, &id, &loader.node.origin(), loader.ids);
    }
}

pub(super) fn internet_gateway(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.internet_gateways, |node, ids| ids.optional(&node.at("vpc_id"), ""));
}

pub(super) fn gateway_attachment(loader: &mut Loader<'_, '_>) {
    loader.setting(
        |all| &mut all.gateway_attachments,
        &loader.link("internet_gateway_id"),
        loader.link("vpc_id"),
    );
}

pub(super) fn egress_only_gateway(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.egress_only_gateways, |node, ids| ids.required(&node.at("vpc_id"), ""));
}

pub(super) fn nat_gateway(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.nat_gateways,
        |node, ids| NatGateway {
            place: nat_place(node, ids),
            is_public: node.at("connectivity_type").word_or("public").map(|word| word == "public"),
            allocations: allocations(node, ids),
            public_ip: known_range(&node.at("public_ip")),
        },
    );
}

fn nat_place<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<NatPlace> {
    Ok(match node.at("availability_mode").word_or("zonal")? == "regional" {
        true => NatPlace::Region {
            vpc: ids.required(&node.at("vpc_id"), "")?,
            table: ids.part(node, "route_table_id")?,
        },
        false => NatPlace::Subnet(ids.required(&node.at("subnet_id"), "")?),
    })
}

fn allocations<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<Vec<Id>> {
    let mut lists = vec![node.at("allocation_id"), node.at("secondary_allocation_ids")];
    lists.extend(node.at("availability_zone_address").items()?.iter().map(|zone| zone.at("allocation_ids")));
    Ok(lists.iter().map(|list| ids.list(list)).collect::<Known<Vec<_>>>()?.concat())
}

pub(super) fn nat_address(loader: &mut Loader<'_, '_>) {
    loader.tie(|all| &mut all.nat_addresses, &loader.link("nat_gateway_id"), loader.link("allocation_id"));
}

pub(super) fn elastic_ip(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.elastic_ips, |node, _| node.at("public_ip").optional(parse_range));
}

/// Reads an instance too.
pub(super) fn interface(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.interfaces,
        |node, ids| Interface {
            subnet: ids.optional(&node.at("subnet_id"), ""),
            address: node.at("private_ip|private_ips").items().ok().and_then(|all| known_range(all.first()?)),
            public_address: known_range(&node.at("public_ip")),
            groups: ids.list(&node.at("vpc_security_group_ids|security_groups")),
            checks_source: node.at("source_dest_check").flag_or(true),
        },
    );
}

pub(super) fn peering(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.peerings,
        |node, ids| Peering {
            ends: ids
                .required(&node.at("vpc_id"), "")
                .and_then(|own| Ok([own, ids.required(&node.at("peer_vpc_id"), "")?])),
            is_accepted: accepts(node),
        },
    );
}

pub(super) fn peering_accepter(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.peering_accepters, |node, _| accepts(node));
}

fn accepts(node: &Node<'_>) -> Known<bool> {
    Ok(node.at("auto_accept").flag_or(false)? || node.at("accept_status").word_or("")? == "active")
}

pub(super) fn prefix_list(loader: &mut Loader<'_, '_>) {
    let service =
        |node: &Node<'_>| node.at("name").known_text().filter(|name| name.contains("com.amazonaws."));
    loader.object(|all| &mut all.prefix_lists, |node, _| PrefixList { service: service(node) });
    let list = loader.own();
    for attribute in ["entry", "entries"] {
        loader.inline(attribute, |loader, item| put_entry(loader, &list, item, &item.at("cidr")));
    }
    loader.inline("cidr_blocks", |loader, item| put_entry(loader, &list, item, item));
}

pub(super) fn prefix_list_entry(loader: &mut Loader<'_, '_>) {
    let node = loader.node.clone();
    put_entry(loader, &loader.link("prefix_list_id"), &node, &node.at("cidr"));
}

pub(super) fn put_entry<'a>(loader: &mut Loader<'_, 'a>, list: &Link, record: &Node<'a>, range: &Node<'a>) {
    let range = address(range, Family::Both, loader.ids);
    loader.child(|all| &mut all.prefix_list_entries, list, key_of(&range), record, Ok(range));
}

/// The key of a setting that an account has once in a region.
pub(super) fn regional(loader: &Loader<'_, '_>) -> Link {
    let region = region(loader.record).unwrap_or_default();
    let Some(reading) = loader.record.reading else { return Ok(region.into()) };
    Ok(format!("{}/{region}", account_and_region(&reading.scope.name).0.unwrap_or_default()).into())
}

pub(super) fn public_access_block(loader: &mut Loader<'_, '_>) {
    let modes = [
        ("off", PublicAccess::All),
        ("block-ingress", PublicAccess::Egress),
        ("block-bidirectional", PublicAccess::None),
    ];
    loader.object_as(
        |all| &mut all.public_access_blocks,
        regional(loader),
        |node, _| choice(&node.at("internet_gateway_block_mode"), PublicAccess::All, &modes),
    );
}

pub(super) fn public_access_exclusion(loader: &mut Loader<'_, '_>) {
    let modes = [("allow-bidirectional", PublicAccess::All), ("allow-egress", PublicAccess::Egress)];
    let mode = choice(&loader.node.at("internet_gateway_exclusion_mode"), PublicAccess::None, &modes);
    loader.setting(|all| &mut all.public_access_exclusions, &loader.link("subnet_id|vpc_id"), mode);
}

pub(super) fn mention_subnet(inventory: &mut Inventory, id: &Id, referrer: &Origin, ids: &Ids<'_>) {
    mention(&mut inventory.subnets, id, "subnet", referrer, |node| read_subnet(node, ids));
}
