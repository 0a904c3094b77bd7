//! VPC route tables, their routes and their associations.

use serde_json::Value as Json;

use super::{Resource, present};
use crate::observed::answers::Answers;
use crate::observed::{Fields, calls};

const DESTINATIONS: [(&str, &str); 3] = [
    ("destination_cidr_block", "DestinationCidrBlock"),
    ("destination_ipv6_cidr_block", "DestinationIpv6CidrBlock"),
    ("destination_prefix_list_id", "DestinationPrefixListId"),
];

const TARGETS: [(&str, &str); 8] = [
    ("state", "State"),
    ("gateway_id", "GatewayId"),
    ("nat_gateway_id", "NatGatewayId"),
    ("egress_only_gateway_id", "EgressOnlyInternetGatewayId"),
    ("transit_gateway_id", "TransitGatewayId"),
    ("vpc_peering_connection_id", "VpcPeeringConnectionId"),
    ("network_interface_id", "NetworkInterfaceId"),
    ("instance_id", "InstanceId"),
];

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let endpoints = answers.items(calls::ENDPOINTS).into_iter();
    let appliances: Vec<_> = endpoints
        .filter(|endpoint| endpoint.is("VpcEndpointType", &["GatewayLoadBalancer"]))
        .filter_map(|endpoint| endpoint.text("VpcEndpointId"))
        .collect();
    answers
        .items(calls::ROUTE_TABLES)
        .into_iter()
        .filter_map(|item| table(item, &appliances))
        .flatten()
        .collect()
}

fn table(item: &Json, appliances: &[&str]) -> Option<Vec<Resource>> {
    let id = item.text("RouteTableId")?;
    let table = Resource::of("aws_route_table", item, "RouteTableId")?
        .copy(item, &[("propagating_vgws", "PropagatingVgws.GatewayId")]);
    let links = present(item.all("Associations"), "AssociationState.State").filter_map(|link| {
        // The reader takes a subnet and a gateway alike.
        let user = link.text("SubnetId").or_else(|| link.text("GatewayId"))?;
        Some(Resource::link("aws_route_table_association", ("subnet_id", user), ("route_table_id", id)))
    });
    let mut routes: Vec<_> =
        item.all("Routes").into_iter().filter(|route| !is_implied(route, appliances)).collect();
    // Of two routes to one destination the first counts, and AWS prefers a written one to a learnt one.
    routes.sort_by_key(|route| route.is("Origin", &["EnableVgwRoutePropagation"]));
    let routes = routes.into_iter().filter_map(|route| {
        let to = DESTINATIONS.iter().find_map(|(_, path)| route.text(path))?;
        let resource = Resource::new("aws_route", &format!("{id}/{to}")).set("route_table_id", id);
        Some(
            resource
                .copy(route, &DESTINATIONS)
                .copy(route, &TARGETS)
                .mark_unread("ec2:DescribeRouteTables>Routes", route),
        )
    });
    Some([table].into_iter().chain(links).chain(routes).collect())
}

/// Whether lowering adds the route by itself: a local one, or that of a gateway endpoint. A filtered one
/// is not in force.
fn is_implied(route: &Json, appliances: &[&str]) -> bool {
    let gateway = route.text("GatewayId").unwrap_or_default();
    let is_to_service = route.text("DestinationPrefixListId").is_some()
        && gateway.starts_with("vpce-")
        && !appliances.contains(&gateway);
    gateway == "local" || is_to_service || route.is("State", &["filtered"])
}
