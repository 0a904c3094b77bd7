//! Which reader each resource type has.

use willjoin_records::Record;

use super::loader::Loader;
use super::{
    cluster_objects, compute, dns, eks, endpoints, firewall, iam, keys, network, routes, security, transit,
};
use crate::inventory::Direction;

type Load = fn(&mut Loader<'_, '_>);

/// Whether it is a resource of AWS's that has a reader.
pub(crate) fn is_modelled(record: Record<'_>) -> bool {
    record.kind().starts_with("aws_") && loader(record).is_some()
}

pub(super) fn loader(record: Record<'_>) -> Option<Load> {
    match (record.kind().strip_prefix("aws_"), record.is_lookup()) {
        (Some(kind), true) => of_data_source(kind),
        (Some(kind), false) => of_resource(kind),
        (None, true) => None,
        (None, false) => cluster_objects::loader(record.kind()),
    }
}

/// Only the look-ups that say something which is of use without the object's children.
fn of_data_source(kind: &str) -> Option<Load> {
    match kind {
        "subnets" => Some(network::subnet_list),
        "prefix_list" => Some(network::prefix_list),
        "vpc"
        | "subnet"
        | "eip"
        | "ec2_managed_prefix_list"
        | "vpc_dhcp_options"
        | "route53_zone"
        | "iam_policy"
        | "iam_instance_profile"
        | "eks_cluster" => of_resource(kind),
        _ => None,
    }
}

fn of_resource(kind: &str) -> Option<Load> {
    Some(match kind {
        "vpc" => network::vpc,
        "vpc_ipv4_cidr_block_association" | "vpc_ipv6_cidr_block_association" => network::vpc_range,
        "subnet" => network::subnet,
        "internet_gateway" => network::internet_gateway,
        "internet_gateway_attachment" => network::gateway_attachment,
        "egress_only_internet_gateway" => network::egress_only_gateway,
        "vpn_gateway" => |loader| loader.object(|all| &mut all.vpn_gateways, |_, _| Ok(())),
        "nat_gateway" => network::nat_gateway,
        "nat_gateway_eip_association" => network::nat_address,
        "eip" => network::elastic_ip,
        "network_interface" => network::interface,
        "vpc_peering_connection" => network::peering,
        "vpc_peering_connection_accepter" => network::peering_accepter,
        "ec2_managed_prefix_list" => network::prefix_list,
        "ec2_managed_prefix_list_entry" => network::prefix_list_entry,
        "vpc_block_public_access_options" => network::public_access_block,
        "vpc_block_public_access_exclusion" => network::public_access_exclusion,

        "route_table" | "default_route_table" => routes::table,
        "route" => routes::route,
        "route_table_association" | "main_route_table_association" => routes::association,
        "vpn_gateway_route_propagation" => routes::propagation,

        "vpc_endpoint" => endpoints::endpoint,
        "vpc_endpoint_route_table_association" => endpoints::table,
        "vpc_endpoint_subnet_association" => endpoints::subnet,
        "vpc_endpoint_security_group_association" => endpoints::group,
        "vpc_endpoint_private_dns" => endpoints::private_dns,
        "vpc_endpoint_policy" => endpoints::policy,

        "security_group" | "default_security_group" => security::group,
        "security_group_rule" => security::typed_rule,
        "vpc_security_group_ingress_rule" => |loader| security::rule(loader, Direction::In),
        "vpc_security_group_egress_rule" => |loader| security::rule(loader, Direction::Out),
        "network_acl" | "default_network_acl" => security::acl,
        "network_acl_rule" => security::acl_rule,
        "network_acl_association" => security::acl_association,

        "ec2_transit_gateway" => transit::gateway,
        "ec2_transit_gateway_route_table" => transit::table,
        "ec2_transit_gateway_vpc_attachment" => transit::vpc_attachment,
        "ec2_transit_gateway_vpc_attachment_accepter" => transit::accepter,
        "ec2_transit_gateway_peering_attachment" => transit::peering_attachment,
        "ec2_transit_gateway_connect" | "vpn_connection" => transit::other_attachment,
        "ec2_transit_gateway_route" | "ec2_transit_gateway_prefix_list_reference" => transit::route,
        "ec2_transit_gateway_route_table_association" => transit::association,
        "ec2_transit_gateway_route_table_propagation" => transit::propagation,
        "ec2_transit_gateway_default_route_table_association" => transit::default_association,
        "ec2_transit_gateway_default_route_table_propagation" => transit::default_propagation,
        "ram_resource_association" => transit::share,

        "networkfirewall_firewall" => firewall::firewall,
        "networkfirewall_firewall_policy" => firewall::policy,
        "networkfirewall_rule_group" => firewall::rule_group,

        "vpc_dhcp_options" => dns::dhcp_options,
        "vpc_dhcp_options_association" => dns::dhcp_association,
        "route53_zone" => dns::zone,
        "route53_zone_association" => dns::zone_association,
        "route53_record" => dns::record,
        "route53_resolver_endpoint" => dns::resolver_endpoint,
        "route53_resolver_rule" => dns::resolver_rule,
        "route53_resolver_rule_association" => dns::resolver_rule_association,
        "route53profiles_association" => dns::profile_association,
        "route53_resolver_firewall_domain_list" => dns::domain_list,
        "route53_resolver_firewall_rule_group" => {
            |loader| loader.object(|all| &mut all.dns_rule_groups, |_, _| Ok(()))
        }
        "route53_resolver_firewall_rule" => dns::firewall_rule,
        "route53_resolver_firewall_rule_group_association" => dns::firewall_association,

        "iam_role" => iam::role,
        "iam_policy" => iam::policy,
        "iam_role_policy" => iam::role_policy,
        "iam_role_policy_attachment" => iam::attachment,
        "iam_policy_attachment" => iam::attachment_to_many,
        "iam_role_policy_attachments_exclusive" => iam::exclusive_attachments,
        "iam_instance_profile" => iam::instance_profile,

        "launch_template" | "launch_configuration" => compute::template,
        "autoscaling_group" => compute::scaling_group,
        "instance" => compute::instance,
        "ec2_instance_metadata_defaults" => compute::metadata_defaults,

        "kms_key" => keys::key,
        "kms_alias" => keys::alias,
        "kms_key_policy" => keys::policy,
        "kms_grant" => keys::grant,
        "ebs_encryption_by_default" => keys::encryption_by_default,
        "ebs_default_kms_key" => keys::default_key,

        "eks_cluster" => eks::cluster,
        "eks_node_group" => eks::node_group,
        "eks_fargate_profile" => eks::fargate_profile,
        "eks_addon" => eks::addon,
        "eks_pod_identity_association" => eks::pod_identity,
        "eks_access_entry" => eks::access_entry,
        "eks_access_policy_association" => eks::access_policy,
        // It is read with the other tags.
        "ec2_tag" => |_| {},
        _ => return None,
    })
}
