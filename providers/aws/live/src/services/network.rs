//! VPCs, and what routes and filters within them.

use aws_sdk_ec2::operation::describe_vpc_attribute;
use aws_sdk_ec2::types::{self, VpcAttributeName};
use futures_util::future::{join, join_all};
use willjoin_aws::observed::{Kind, Wanted, calls};

use super::name_in;
use crate::printed::{Printed, shapes};
use crate::reader::{Reader, pages};

pub(super) async fn read(reader: &Reader<'_>) {
    let ec2 = &reader.ec2;
    let lists = vec![
        (calls::VPCS, pages!(ec2.describe_vpcs().max_results(1000), vpcs)),
        (calls::SUBNETS, pages!(ec2.describe_subnets().max_results(1000), subnets)),
        (calls::ROUTE_TABLES, pages!(ec2.describe_route_tables().max_results(100), route_tables)),
        (calls::ACLS, pages!(ec2.describe_network_acls().max_results(1000), network_acls)),
        (calls::GROUPS, pages!(ec2.describe_security_groups().max_results(1000), security_groups)),
        (calls::INTERFACES, pages!(ec2.describe_network_interfaces().max_results(1000), network_interfaces)),
        (calls::DHCP_OPTIONS, pages!(ec2.describe_dhcp_options().max_results(1000), dhcp_options)),
        (
            calls::INTERNET_GATEWAYS,
            pages!(ec2.describe_internet_gateways().max_results(1000), internet_gateways),
        ),
        (calls::NAT_GATEWAYS, pages!(ec2.describe_nat_gateways().max_results(1000), nat_gateways)),
        (calls::ADDRESSES, pages!(once ec2.describe_addresses(), addresses)),
        (calls::ENDPOINTS, pages!(ec2.describe_vpc_endpoints().max_results(1000), vpc_endpoints)),
        (
            calls::PEERINGS,
            pages!(ec2.describe_vpc_peering_connections().max_results(1000), vpc_peering_connections),
        ),
        (calls::PREFIX_LISTS, pages!(ec2.describe_managed_prefix_lists().max_results(100), prefix_lists)),
        (
            calls::PUBLIC_ACCESS,
            pages!(once ec2.describe_vpc_block_public_access_options(), vpc_block_public_access_options),
        ),
        (
            calls::EXCLUSIONS,
            pages!(
                ec2.describe_vpc_block_public_access_exclusions().max_results(1000),
                vpc_block_public_access_exclusions
            ),
        ),
    ];
    reader.list_all(lists).await;
}

/// The attributes of each VPC, and the entries of each prefix list that is in use.
pub(super) async fn read_named(reader: &Reader<'_>, wanted: &Wanted) {
    let ec2 = &reader.ec2;
    let attributes = async |vpc: String| {
        let one = async |name| {
            let request = ec2.describe_vpc_attribute().vpc_id(&vpc).attribute(name);
            reader.fetch(calls::VPC_ATTRIBUTE, &pages!(once request, |output| output.printed())).await
        };
        let (support, names) =
            join(one(VpcAttributeName::EnableDnsSupport), one(VpcAttributeName::EnableDnsHostnames)).await;
        reader.keep(
            calls::VPC_ATTRIBUTE,
            Some(&vpc),
            support.and_then(|support| Ok([support, names?].concat())),
        );
    };
    let mut used = reader.texts(&[
        (calls::ROUTE_TABLES, "Routes.DestinationPrefixListId"),
        (calls::GROUPS, "IpPermissions.PrefixListIds.PrefixListId"),
        (calls::GROUPS, "IpPermissionsEgress.PrefixListIds.PrefixListId"),
        (calls::TRANSIT_ROUTES, "PrefixListId"),
    ]);
    used.extend(wanted.named(Kind::PrefixList).map(str::to_owned));
    used.extend(super::firewall::references(reader).iter().map(|arn| name_in(arn).to_owned()));
    let entries = async |list: &String| {
        let request = ec2.get_managed_prefix_list_entries().prefix_list_id(list).max_results(100);
        reader.list_of(calls::PREFIX_LIST_ENTRIES, list, pages!(request, entries)).await;
    };
    let (vpcs, lists) =
        (reader.texts(&[(calls::VPCS, "VpcId")]), reader.texts(&[(calls::PREFIX_LISTS, "PrefixListId")]));
    join(join_all(vpcs.into_iter().map(attributes)), join_all(lists.intersection(&used).map(entries))).await;
}

shapes! {
    describe_vpc_attribute, Pascal;
    DescribeVpcAttributeOutput { vpc_id, enable_dns_support, enable_dns_hostnames };
}

shapes! {
    types, Pascal;
    Tag { key, value }
    AttributeBooleanValue { value }
    AttributeValue { value }
    Vpc {
        vpc_id, owner_id, cidr_block, cidr_block_association_set, ipv6_cidr_block_association_set,
        dhcp_options_id, tags,
        encryption_control
    }
    VpcEncryptionControl { mode }
    VpcCidrBlockAssociation { cidr_block, cidr_block_state }
    VpcIpv6CidrBlockAssociation { ipv6_cidr_block, ipv6_cidr_block_state }
    VpcCidrBlockState { state }
    Subnet {
        subnet_id, vpc_id, cidr_block, ipv6_cidr_block_association_set, ipv6_native, availability_zone,
        availability_zone_id, map_public_ip_on_launch, assign_ipv6_address_on_creation, outpost_arn, enable_dns64,
        available_ip_address_count, tags
    }
    SubnetIpv6CidrBlockAssociation { ipv6_cidr_block, ipv6_cidr_block_state }
    SubnetCidrBlockState { state }
    RouteTable { route_table_id, vpc_id, associations, propagating_vgws, routes, tags }
    RouteTableAssociation { main, subnet_id, gateway_id, association_state }
    RouteTableAssociationState { state }
    PropagatingVgw { gateway_id }
    Route {
        destination_cidr_block, destination_ipv6_cidr_block, destination_prefix_list_id, gateway_id,
        egress_only_internet_gateway_id, nat_gateway_id, transit_gateway_id, vpc_peering_connection_id,
        network_interface_id, instance_id, origin, state
    }
    NetworkAcl { network_acl_id, vpc_id, is_default, associations, entries, tags }
    NetworkAclAssociation { subnet_id }
    NetworkAclEntry { rule_number, egress, rule_action, protocol, port_range, cidr_block, ipv6_cidr_block }
    PortRange { from, to }
    SecurityGroup { group_id, group_name, vpc_id, ip_permissions, ip_permissions_egress, tags }
    IpPermission { ip_protocol, from_port, to_port, ip_ranges, ipv6_ranges, prefix_list_ids, user_id_group_pairs }
    IpRange { cidr_ip }
    Ipv6Range { cidr_ipv6 }
    PrefixListId { prefix_list_id }
    UserIdGroupPair { group_id }
    NetworkInterface { network_interface_id, subnet_id, private_ip_address, association, groups, source_dest_check }
    NetworkInterfaceAssociation { public_ip }
    GroupIdentifier { group_id }
    DhcpOptions { dhcp_options_id, dhcp_configurations, tags }
    DhcpConfiguration { key, values }
    InternetGateway { internet_gateway_id, attachments, tags }
    InternetGatewayAttachment { vpc_id }
    NatGateway {
        nat_gateway_id, state, vpc_id, subnet_id, connectivity_type, availability_mode, route_table_id,
        nat_gateway_addresses, attached_appliances, tags
    }
    NatGatewayAttachedAppliance { appliance_arn }
    NatGatewayAddress { allocation_id, public_ip, is_primary, status }
    Address { allocation_id, public_ip, tags }
    VpcEndpoint {
        vpc_endpoint_id, vpc_endpoint_type, state, vpc_id, service_name, policy_document, route_table_ids,
        subnet_ids, groups, private_dns_enabled, dns_options, dns_entries, ip_address_type, tags
    }
    SecurityGroupIdentifier { group_id }
    DnsOptions { private_dns_only_for_inbound_resolver_endpoint }
    DnsEntry { dns_name }
    VpcPeeringConnection { vpc_peering_connection_id, status, requester_vpc_info, accepter_vpc_info, tags }
    VpcPeeringConnectionStateReason { code }
    VpcPeeringConnectionVpcInfo { vpc_id, owner_id, region }
    ManagedPrefixList { prefix_list_id, prefix_list_arn, prefix_list_name }
    PrefixListEntry { cidr }
    VpcBlockPublicAccessOptions { internet_gateway_block_mode }
    VpcBlockPublicAccessExclusion { exclusion_id, state, resource_arn, internet_gateway_exclusion_mode };

    VpcCidrBlockStateCode, SubnetCidrBlockStateCode, RouteTableAssociationStateCode, RouteOrigin, RouteState,
    RuleAction, NatGatewayState, ConnectivityType, AvailabilityMode, NatGatewayAddressStatus, VpcEndpointType,
    State, VpcPeeringConnectionStateReasonCode, InternetGatewayBlockMode, VpcBlockPublicAccessExclusionState,
    InternetGatewayExclusionMode,
    IpAddressType, VpcEncryptionControlMode
}
