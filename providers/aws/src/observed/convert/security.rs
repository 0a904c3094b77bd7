//! Security groups and network ACLs.

use serde_json::Value as Json;

use super::{Resource, block, marked};
use crate::observed::answers::Answers;
use crate::observed::{Fields, calls};

/// The rules that end every ACL by denying the rest have this number and the next.
const FINAL_RULE: u64 = 32767;

pub(super) fn convert(answers: &Answers<'_>) -> Vec<Resource> {
    let groups = answers
        .items(calls::GROUPS)
        .into_iter()
        .filter_map(group)
        .map(|own| own.with_tags_of(answers, calls::GROUPS));
    groups.chain(answers.items(calls::ACLS).into_iter().filter_map(acl)).collect()
}

fn group(item: &Json) -> Option<Resource> {
    let rule = [
        ("protocol", "IpProtocol"),
        ("from_port", "FromPort"),
        ("to_port", "ToPort"),
        ("cidr_blocks", "IpRanges.CidrIp"),
        ("ipv6_cidr_blocks", "Ipv6Ranges.CidrIpv6"),
        ("prefix_list_ids", "PrefixListIds.PrefixListId"),
        ("security_groups", "UserIdGroupPairs.GroupId"),
    ];
    let group = Resource::of("aws_security_group", item, "GroupId")?
        .copy(item, &[("name", "GroupName"), ("vpc_id", "VpcId")]);
    let read = |item| marked(block(item, &rule), "ec2:DescribeSecurityGroups>IpPermissions", item);
    let rules = |path| item.all(path).into_iter().map(read).collect::<Vec<_>>();
    Some(group.set("ingress", rules("IpPermissions")).set("egress", rules("IpPermissionsEgress")))
}

fn acl(item: &Json) -> Option<Resource> {
    let rule = [
        ("rule_no", "RuleNumber"),
        ("action", "RuleAction"),
        ("protocol", "Protocol"),
        ("from_port", "PortRange.From"),
        ("to_port", "PortRange.To"),
        ("cidr_block", "CidrBlock"),
        ("ipv6_cidr_block", "Ipv6CidrBlock"),
    ];
    let rules = |is_egress: bool| -> Vec<Json> {
        let is_own = |entry: &&Json| {
            *entry.one("Egress") == is_egress && entry.one("RuleNumber").as_u64() < Some(FINAL_RULE)
        };
        item.all("Entries")
            .into_iter()
            .filter(is_own)
            .map(|entry| marked(block(entry, &rule), "ec2:DescribeNetworkAcls>Entries", entry))
            .collect()
    };
    let kind = if *item.one("IsDefault") == true { "aws_default_network_acl" } else { "aws_network_acl" };
    let acl =
        Resource::of(kind, item, "NetworkAclId")?.copy(item, &[("subnet_ids", "Associations.SubnetId")]);
    Some(acl.set("ingress", rules(false)).set("egress", rules(true)))
}
