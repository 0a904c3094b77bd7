//! VPCs, subnets, gateways, endpoints, peerings and prefix lists.

use serde_json::Value as Json;

use super::{Resource, each, present};
use crate::observed::answers::{Answers, not_given};
use crate::observed::{Fields, calls};

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let interface = [
        ("subnet_id", "SubnetId"),
        ("private_ip", "PrivateIpAddress"),
        ("public_ip", "Association.PublicIp"),
        ("security_groups", "Groups.GroupId"),
        ("source_dest_check", "SourceDestCheck"),
    ];
    let endpoint = [
        ("vpc_id", "VpcId"),
        ("service_name", "ServiceName"),
        ("vpc_endpoint_type", "VpcEndpointType"),
        ("private_dns_enabled", "PrivateDnsEnabled"),
        ("dns_options", "DnsOptions"),
        ("dns_entry", "DnsEntries"),
        ("policy", "PolicyDocument"),
        ("route_table_ids", "RouteTableIds"),
        ("subnet_ids", "SubnetIds"),
        ("security_group_ids", "Groups.GroupId"),
    ];
    let attached = [("vpc_id", "Attachments.VpcId")];
    let mut all = Vec::new();
    all.extend(answers.items(calls::VPCS).into_iter().filter_map(|item| vpc(answers, item)).flatten());
    all.extend(
        answers
            .items(calls::SUBNETS)
            .into_iter()
            .filter_map(subnet)
            .map(|own| own.with_tags_of(answers, calls::SUBNETS)),
    );
    all.extend(each(
        answers,
        calls::INTERNET_GATEWAYS,
        "aws_internet_gateway",
        "InternetGatewayId",
        &attached,
    ));
    all.extend(present(answers.items(calls::NAT_GATEWAYS), "State").filter_map(nat_gateway).flatten());
    all.extend(each(answers, calls::ADDRESSES, "aws_eip", "AllocationId", &[("public_ip", "PublicIp")]));
    all.extend(each(answers, calls::INTERFACES, "aws_network_interface", "NetworkInterfaceId", &interface));
    all.extend(each(answers, calls::ENDPOINTS, "aws_vpc_endpoint", "VpcEndpointId", &endpoint));
    all.extend(present(answers.items(calls::PEERINGS), "Status.Code").filter_map(peering));
    all.extend(answers.items(calls::PREFIX_LISTS).into_iter().filter_map(|item| prefix_list(answers, item)));
    all.extend(public_access(answers));
    all
}

fn vpc(answers: &Answers<'_>, item: &Json) -> Option<Vec<Resource>> {
    let id = item.text("VpcId")?;
    let attribute = |name: &str| {
        let found = answers.about(calls::VPC_ATTRIBUTE, id)?.one(&format!("{name}.Value")).as_bool();
        found.ok_or_else(|| not_given(calls::VPC_ATTRIBUTE, name))
    };
    // The object that AWS made along with the VPC.
    let part = |call, id_path: &str, is_default: fn(&Json) -> bool, what: &str| {
        let own = answers.whole(call)?.iter().find(|part| part.text("VpcId") == Some(id) && is_default(part));
        own.and_then(|part| part.text(id_path)).ok_or_else(|| not_given(call, &format!("the {what} of {id}")))
    };
    let is_main = |table: &Json| {
        present(table.all("Associations"), "AssociationState.State").any(|link| *link.one("Main") == true)
    };
    let vpc = Resource::of("aws_vpc", item, "VpcId")?
        .copy(
            item,
            &[("cidr_block", "CidrBlock"), ("owner_id", "OwnerId"), ("dhcp_options_id", "DhcpOptionsId")],
        )
        .answered("enable_dns_support", attribute("EnableDnsSupport"))
        .answered("enable_dns_hostnames", attribute("EnableDnsHostnames"))
        .answered("main_route_table_id", part(calls::ROUTE_TABLES, "RouteTableId", is_main, "main table"))
        .answered(
            "default_network_acl_id",
            part(calls::ACLS, "NetworkAclId", |acl| *acl.one("IsDefault") == true, "default ACL"),
        )
        .answered(
            "default_security_group_id",
            part(calls::GROUPS, "GroupId", |group| group.is("GroupName", &["default"]), "default group"),
        );
    let ipv4 = present(item.all("CidrBlockAssociationSet"), "CidrBlockState.State")
        .filter_map(|range| range.text("CidrBlock").filter(|own| item.text("CidrBlock") != Some(own)))
        .map(|range| {
            Resource::link("aws_vpc_ipv4_cidr_block_association", ("vpc_id", id), ("cidr_block", range))
        });
    let ipv6 = ipv6_ranges(item).map(|range| {
        Resource::link("aws_vpc_ipv6_cidr_block_association", ("vpc_id", id), ("ipv6_cidr_block", range))
    });
    let options = item.text("DhcpOptionsId").map(|options| {
        Resource::link("aws_vpc_dhcp_options_association", ("vpc_id", id), ("dhcp_options_id", options))
    });
    Some([vpc].into_iter().chain(ipv4).chain(ipv6).chain(options).collect())
}

fn ipv6_ranges(item: &Json) -> impl Iterator<Item = &str> {
    present(item.all("Ipv6CidrBlockAssociationSet"), "Ipv6CidrBlockState.State")
        .filter_map(|range| range.text("Ipv6CidrBlock"))
}

fn subnet(item: &Json) -> Option<Resource> {
    let mapping = [
        ("vpc_id", "VpcId"),
        ("cidr_block", "CidrBlock"),
        ("ipv6_native", "Ipv6Native"),
        ("availability_zone", "AvailabilityZone"),
        ("availability_zone_id", "AvailabilityZoneId"),
        ("map_public_ip_on_launch", "MapPublicIpOnLaunch"),
        ("assign_ipv6_address_on_creation", "AssignIpv6AddressOnCreation"),
        ("outpost_arn", "OutpostArn"),
    ];
    let subnet = Resource::of("aws_subnet", item, "SubnetId")?.copy(item, &mapping);
    Some(subnet.set("ipv6_cidr_block", ipv6_ranges(item).next()))
}

/// A further address is an association, as a plan may delete that alone.
fn nat_gateway(item: &Json) -> Option<Vec<Resource>> {
    let mapping = [
        ("subnet_id", "SubnetId"),
        ("vpc_id", "VpcId"),
        ("connectivity_type", "ConnectivityType"),
        ("availability_mode", "AvailabilityMode"),
        ("route_table_id", "RouteTableId"),
    ];
    let id = item.text("NatGatewayId")?;
    let mut addresses: Vec<_> = present(item.all("NatGatewayAddresses"), "Status").collect();
    addresses.sort_by_key(|address| *address.one("IsPrimary") != true);
    let gateway = Resource::of("aws_nat_gateway", item, "NatGatewayId")?.copy(item, &mapping).copy(
        addresses.first().copied().unwrap_or(&Json::Null),
        &[("allocation_id", "AllocationId"), ("public_ip", "PublicIp")],
    );
    let further =
        addresses.iter().skip(1).filter_map(|address| address.text("AllocationId")).map(|address| {
            Resource::link(
                "aws_nat_gateway_eip_association",
                ("nat_gateway_id", id),
                ("allocation_id", address),
            )
        });
    Some([gateway].into_iter().chain(further).collect())
}

fn peering(item: &Json) -> Option<Resource> {
    let mapping = [
        ("vpc_id", "RequesterVpcInfo.VpcId"),
        ("peer_vpc_id", "AccepterVpcInfo.VpcId"),
        ("accept_status", "Status.Code"),
    ];
    Some(Resource::of("aws_vpc_peering_connection", item, "VpcPeeringConnectionId")?.copy(item, &mapping))
}

fn prefix_list(answers: &Answers<'_>, item: &Json) -> Option<Resource> {
    let entries = answers.about(calls::PREFIX_LIST_ENTRIES, item.text("PrefixListId")?);
    let list = Resource::of("aws_ec2_managed_prefix_list", item, "PrefixListId")?;
    Some(list.copy(item, &[("name", "PrefixListName"), ("arn", "PrefixListArn")]).answered("entry", entries))
}

fn public_access(answers: &Answers<'_>) -> Vec<Resource> {
    let exclusion = |item: &Json| {
        let exclusion = Resource::of("aws_vpc_block_public_access_exclusion", item, "ExclusionId")?;
        // The reader takes a subnet and a VPC alike.
        let target = item.text("ResourceArn")?.rsplit('/').next();
        Some(
            exclusion
                .set("vpc_id", target)
                .copy(item, &[("internet_gateway_exclusion_mode", "InternetGatewayExclusionMode")]),
        )
    };
    let in_force = ["create-complete", "update-in-progress", "update-complete", "update-failed"];
    let exclusions = answers.items(calls::EXCLUSIONS).into_iter().filter(|item| item.is("State", &in_force));
    let options = super::account_setting(
        answers,
        calls::PUBLIC_ACCESS,
        "aws_vpc_block_public_access_options",
        &[("internet_gateway_block_mode", "InternetGatewayBlockMode")],
    );
    exclusions.filter_map(exclusion).chain(options).collect()
}
