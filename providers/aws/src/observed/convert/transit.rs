//! Transit gateways, their attachments and their route tables.

use serde_json::Value as Json;

use super::{Resource, each, present};
use crate::observed::answers::Answers;
use crate::observed::{Fields, LearntRanges, calls};

const ID: &str = "TransitGatewayAttachmentId";
const GATEWAY: (&str, &str) = ("transit_gateway_id", "TransitGatewayId");
const ATTACHMENT: &str = "transit_gateway_attachment_id";
const TABLE: &str = "transit_gateway_route_table_id";

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let mut all = attachments(answers);
    if calls::TRANSIT_LISTS.iter().all(|call| answers.whole(call).is_ok()) {
        all.extend(
            present(answers.items(calls::TRANSIT_GATEWAYS), "State")
                .filter_map(|item| gateway(answers, item)),
        );
    }
    let id = "TransitGatewayRouteTableId";
    all.extend(each(answers, calls::TRANSIT_TABLES, "aws_ec2_transit_gateway_route_table", id, &[GATEWAY]));
    for table in answers.items(calls::TRANSIT_TABLES).into_iter().filter_map(|table| table.text(id)) {
        let routes = answers.about(calls::TRANSIT_ROUTES, table).unwrap_or_default();
        let (learnt, written): (Vec<_>, Vec<_>) =
            present(routes.iter().collect(), "State").partition(|route| route.is("Type", &["propagated"]));
        all.extend(written.into_iter().filter_map(|route| written_route(table, route)));
        let sources = answers.about(calls::PROPAGATIONS, table).unwrap_or_default().iter();
        let sources = sources.filter(|source| source.is("State", &["enabled", "enabling"]));
        all.extend(sources.filter_map(|source| Some(propagation(table, source.text(ID)?, &learnt))));
    }
    all
}

/// An account that a gateway is shared with sees the gateway, but not its tables nor others' attachments.
fn gateway(answers: &Answers<'_>, item: &Json) -> Option<Resource> {
    let is_own = match answers.account {
        Some(account) => item.text("OwnerId") == Some(account),
        None => answers.whole(calls::TRANSIT_TABLES).ok()?.texts(GATEWAY.1).contains(&item.text(GATEWAY.1)?),
    };
    let mapping = [
        ("arn", "TransitGatewayArn"),
        ("default_route_table_association", "Options.DefaultRouteTableAssociation"),
        ("default_route_table_propagation", "Options.DefaultRouteTablePropagation"),
        ("association_default_route_table_id", "Options.AssociationDefaultRouteTableId"),
        ("propagation_default_route_table_id", "Options.PropagationDefaultRouteTableId"),
        ("security_group_referencing_support", "Options.SecurityGroupReferencingSupport"),
    ];
    Some(Resource::of("aws_ec2_transit_gateway", item, GATEWAY.1).filter(|_| is_own)?.copy(item, &mapping))
}

fn attachments(answers: &Answers<'_>) -> Vec<Resource> {
    let vpc = [
        GATEWAY,
        ("vpc_id", "VpcId"),
        ("subnet_ids", "SubnetIds"),
        ("appliance_mode_support", "Options.ApplianceModeSupport"),
        ("ipv6_support", "Options.Ipv6Support"),
        ("security_group_referencing_support", "Options.SecurityGroupReferencingSupport"),
    ];
    let peering = [
        ("transit_gateway_id", "RequesterTgwInfo.TransitGatewayId"),
        ("peer_transit_gateway_id", "AccepterTgwInfo.TransitGatewayId"),
    ];
    let mut own = each(answers, calls::VPC_ATTACHMENTS, "aws_ec2_transit_gateway_vpc_attachment", ID, &vpc);
    let peerings = answers.items(calls::PEERING_ATTACHMENTS);
    // A peering with Cloud WAN names no second gateway, and counts among the others.
    for item in
        present(peerings, "State").filter(|item| peering.iter().all(|(_, path)| item.text(path).is_some()))
    {
        let attachment = Resource::of("aws_ec2_transit_gateway_peering_attachment", item, ID);
        own.extend(attachment.map(|attachment| attachment.copy(item, &peering)));
    }
    let mut links = Vec::new();
    for item in present(answers.items(calls::ATTACHMENTS), "State") {
        let Some(id) = item.text(ID) else { continue };
        let is_described = item.is("ResourceType", &["vpc"]) || own.iter().any(|other| other.0.address == id);
        if !is_described {
            own.push(Resource::new("aws_ec2_transit_gateway_connect", id).copy(item, &[GATEWAY]));
        }
        let table = present(item.all("Association"), "State")
            .find_map(|link| link.text("TransitGatewayRouteTableId"));
        let kind = "aws_ec2_transit_gateway_route_table_association";
        links.extend(table.map(|table| Resource::link(kind, (ATTACHMENT, id), (TABLE, table))));
    }
    // Whatever a default once did is now an association or a propagation like any other.
    let without_defaults = |attachment: Resource| {
        attachment
            .set("transit_gateway_default_route_table_association", false)
            .set("transit_gateway_default_route_table_propagation", false)
    };
    own.into_iter().map(without_defaults).chain(links).collect()
}

fn written_route(table: &str, item: &Json) -> Option<Resource> {
    let destination = match item.text("PrefixListId") {
        Some(list) => ("prefix_list_id", list),
        None => ("destination_cidr_block", item.text("DestinationCidrBlock")?),
    };
    Some(
        Resource::link("aws_ec2_transit_gateway_route", (TABLE, table), destination)
            .set(ATTACHMENT, item.text("TransitGatewayAttachments.TransitGatewayAttachmentId"))
            .set("blackhole", item.is("State", &["blackhole"]))
            .mark_unread(calls::TRANSIT_ROUTES, item),
    )
}

fn propagation(table: &str, attachment: &str, learnt: &[&Json]) -> Resource {
    let own = learnt.iter().filter(|route| {
        route.texts("TransitGatewayAttachments.TransitGatewayAttachmentId").contains(&attachment)
    });
    let ranges = own.filter_map(|route| route.text("DestinationCidrBlock")?.parse().ok()).collect();
    Resource::link(
        "aws_ec2_transit_gateway_route_table_propagation",
        (TABLE, table),
        (ATTACHMENT, attachment),
    )
    .with_fact(LearntRanges(ranges))
}
