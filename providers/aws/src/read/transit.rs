//! Transit gateways, their attachments and their route tables.

use willjoin_records::{Known, Node};

use super::ids::Ids;
use super::loader::Loader;
use super::routes::destination;
use super::values::{key_of, switch};
use crate::inventory::{
    Address, AttachedVpc, Attachment, DefaultTables, FarEnd, Route, RouteTarget, TransitGateway,
};
use crate::observed::LearntRanges;
use crate::schemas::SCHEMAS;

pub(super) fn gateway(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.transit_gateways,
        |node, ids| {
            let default_table = |setting, attribute| {
                switch(&node.at(setting))?.unwrap_or(true).then(|| ids.part(node, attribute)).transpose()
            };
            TransitGateway {
                association_table: default_table(
                    "default_route_table_association",
                    "association_default_route_table_id",
                ),
                propagation_table: default_table(
                    "default_route_table_propagation",
                    "propagation_default_route_table_id",
                ),
                has_group_references: switch(&node.at("security_group_referencing_support"))
                    .map(|on| on == Some(true)),
            }
        },
    );
}

pub(super) fn table(loader: &mut Loader<'_, '_>) {
    loader
        .object(|all| &mut all.transit_tables, |node, ids| ids.required(&node.at("transit_gateway_id"), ""));
}

fn attachment<'a>(node: &Node<'a>, ids: &Ids<'a>, far_end: FarEnd) -> Known<Attachment> {
    Ok(Attachment {
        gateway: ids.required(&node.at("transit_gateway_id"), "")?,
        far_end,
        defaults: default_tables(node)?,
    })
}

fn default_tables(node: &Node<'_>) -> Known<DefaultTables> {
    Ok(DefaultTables {
        association: node.at("transit_gateway_default_route_table_association").flag_or(true)?,
        propagation: node.at("transit_gateway_default_route_table_propagation").flag_or(true)?,
    })
}

pub(super) fn accepter(loader: &mut Loader<'_, '_>) {
    loader.setting(
        |all| &mut all.acceptances,
        &loader.link("transit_gateway_attachment_id"),
        default_tables(&loader.node),
    );
}

pub(super) fn vpc_attachment(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.attachments,
        |node, ids| {
            let vpc = AttachedVpc {
                vpc: ids.required(&node.at("vpc_id"), "")?,
                subnets: ids.list(&node.at("subnet_ids")),
                has_appliance_mode: switch(&node.at("appliance_mode_support"))?.unwrap_or(false),
                has_ipv6: switch(&node.at("ipv6_support"))?.unwrap_or(false),
                has_group_references: switch(&node.at("security_group_referencing_support"))?.unwrap_or(true),
            };
            attachment(node, ids, FarEnd::Vpc(vpc))
        },
    );
}

pub(super) fn peering_attachment(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.attachments,
        |node, ids| {
            attachment(node, ids, FarEnd::Peer(ids.required(&node.at("peer_transit_gateway_id"), "")?))
        },
    );
}

pub(super) fn other_attachment(loader: &mut Loader<'_, '_>) {
    if !loader.node.at("transit_gateway_id").is_absent() {
        loader.object(|all| &mut all.attachments, |node, ids| attachment(node, ids, FarEnd::Elsewhere));
    }
}

pub(super) fn route(loader: &mut Loader<'_, '_>) {
    let (node, table) = (loader.node.clone(), loader.link("transit_gateway_route_table_id"));
    let target =
        SCHEMAS.account_for_entry(&node).and(node.at("blackhole").flag_or(false)).and_then(|is_blackhole| {
            match is_blackhole {
                true => Ok(RouteTarget::Blackhole),
                false => loader.link("transit_gateway_attachment_id").map(RouteTarget::Object),
            }
        });
    let route = Route { to: destination(&node, loader.ids), target };
    loader.child(|all| &mut all.routes, &table, key_of(&route.to), &node, Ok(route));
}

pub(super) fn association(loader: &mut Loader<'_, '_>) {
    let attachment = loader.link("transit_gateway_attachment_id");
    loader.tie(
        |all| &mut all.transit_associations,
        &attachment,
        loader.link("transit_gateway_route_table_id"),
    );
}

pub(super) fn propagation(loader: &mut Loader<'_, '_>) {
    let table = loader.link("transit_gateway_route_table_id");
    let attachment = loader.link("transit_gateway_attachment_id");
    loader.tie(|all| &mut all.transit_propagations, &table, attachment.clone());
    let node = loader.node.clone();
    for range in loader.record.fact::<LearntRanges>().iter().flat_map(|learnt| &learnt.0) {
        let range = Address::Literal(range.trunc());
        loader.child(|all| &mut all.learnt_ranges, &attachment, key_of(&range), &node, Ok(range));
    }
}

pub(super) fn default_association(loader: &mut Loader<'_, '_>) {
    let gateway = loader.link("transit_gateway_id");
    loader.tie(|all| &mut all.transit_associations, &gateway, loader.link("transit_gateway_route_table_id"));
}

pub(super) fn default_propagation(loader: &mut Loader<'_, '_>) {
    let gateway = loader.link("transit_gateway_id");
    loader.tie(|all| &mut all.transit_propagations, &gateway, loader.link("transit_gateway_route_table_id"));
}

pub(super) fn share(loader: &mut Loader<'_, '_>) {
    loader.setting(|all| &mut all.shares, &loader.link("resource_arn"), Ok(()));
}
