//! Transit gateways, their attachments and their route tables.

use aws_sdk_ec2::types;
use futures_util::future::{join, join_all};
use willjoin_aws::observed::{Fields, calls};

use super::filter;
use crate::failure::{Failure, Kind};
use crate::printed::{Printed, shapes};
use crate::reader::{Reader, pages};

pub(super) async fn read(reader: &Reader<'_>) {
    let ec2 = &reader.ec2;
    let lists = vec![
        (
            calls::TRANSIT_GATEWAYS,
            pages!(ec2.describe_transit_gateways().max_results(1000), transit_gateways),
        ),
        (
            calls::ATTACHMENTS,
            pages!(ec2.describe_transit_gateway_attachments().max_results(1000), transit_gateway_attachments),
        ),
        (
            calls::VPC_ATTACHMENTS,
            pages!(
                ec2.describe_transit_gateway_vpc_attachments().max_results(1000),
                transit_gateway_vpc_attachments
            ),
        ),
        (
            calls::PEERING_ATTACHMENTS,
            pages!(
                ec2.describe_transit_gateway_peering_attachments().max_results(1000),
                transit_gateway_peering_attachments
            ),
        ),
        (
            calls::TRANSIT_TABLES,
            pages!(
                ec2.describe_transit_gateway_route_tables().max_results(1000),
                transit_gateway_route_tables
            ),
        ),
    ];
    reader.list_all(lists).await;
    let tables = reader.items(calls::TRANSIT_TABLES);
    let present = tables.iter().filter(|table| !table.is("State", &["deleting", "deleted"]));
    join_all(present.filter_map(|table| Some(read_table(reader, table.text("TransitGatewayRouteTableId")?))))
        .await;
}

async fn read_table(reader: &Reader<'_>, table: &str) {
    let search = reader.ec2.search_transit_gateway_routes().transit_gateway_route_table_id(table);
    let search = search.filters(filter("state", ["active", "blackhole"]));
    let routes = pages!(@ search, |request, token| request.set_next_token(token), |output| {
        if output.additional_routes_available == Some(true) && output.next_token.is_none() {
            return Err(Failure::new(Kind::Other, "the table has more routes than a search returns"));
        }
        (output.routes.printed(), output.next_token)
    });
    let sources =
        reader.ec2.get_transit_gateway_route_table_propagations().transit_gateway_route_table_id(table);
    let sources = pages!(sources.max_results(1000), transit_gateway_route_table_propagations);
    join(
        reader.list_of(calls::TRANSIT_ROUTES, table, routes),
        reader.list_of(calls::PROPAGATIONS, table, sources),
    )
    .await;
}

shapes! {
    types, Pascal;
    TransitGateway { transit_gateway_id, transit_gateway_arn, state, owner_id, options, tags }
    TransitGatewayOptions {
        default_route_table_association, association_default_route_table_id, default_route_table_propagation,
        propagation_default_route_table_id, security_group_referencing_support
    }
    TransitGatewayAttachment {
        transit_gateway_attachment_id, transit_gateway_id, state, resource_type, resource_owner_id, association
    }
    TransitGatewayAttachmentAssociation { transit_gateway_route_table_id, state }
    TransitGatewayVpcAttachment {
        transit_gateway_attachment_id, transit_gateway_id, state, vpc_id, subnet_ids, options, tags
    }
    TransitGatewayVpcAttachmentOptions { appliance_mode_support, ipv6_support, security_group_referencing_support }
    TransitGatewayPeeringAttachment { transit_gateway_attachment_id, state, requester_tgw_info, accepter_tgw_info, tags }
    PeeringTgwInfo { transit_gateway_id, owner_id, region }
    TransitGatewayRouteTable { transit_gateway_route_table_id, transit_gateway_id, state, tags }
    TransitGatewayRoute { destination_cidr_block, prefix_list_id, r#type, state, transit_gateway_attachments }
    TransitGatewayRouteAttachment { transit_gateway_attachment_id }
    TransitGatewayRouteTablePropagation { transit_gateway_attachment_id, state };

    TransitGatewayState, DefaultRouteTableAssociationValue, DefaultRouteTablePropagationValue,
    SecurityGroupReferencingSupportValue, TransitGatewayAttachmentState, TransitGatewayAttachmentResourceType,
    TransitGatewayAssociationState, ApplianceModeSupportValue, Ipv6SupportValue, TransitGatewayRouteTableState,
    TransitGatewayRouteType, TransitGatewayRouteState, TransitGatewayPropagationState
}
