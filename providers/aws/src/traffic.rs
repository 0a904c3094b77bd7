//! The planned changes after which a probe's result may no longer hold.

use willjoin_records::{Change, Record};

use crate::schemas::SCHEMAS;

/// The starts of the types that may be on a packet's way without being of the network.
const MACHINES: [&str; 4] = ["alb", "elb", "instance", "lb"];
const OFF_THE_WAY: [&str; 3] = ["ecr_", "eks_", "iam_"];
/// A new one of these does nothing until another resource attaches it or routes to it.
const WAITING: [&str; 8] = [
    "ec2_managed_prefix_list",
    "eip",
    "network_interface",
    "networkfirewall_firewall",
    "route_table",
    "subnet",
    "vpc",
    "vpc_dhcp_options",
];
/// Security groups only ever allow.
const ALLOWING: [&str; 4] = [
    "security_group",
    "security_group_rule",
    "vpc_security_group_egress_rule",
    "vpc_security_group_ingress_rule",
];

pub(crate) fn is_altered_by(record: Record<'_>) -> Option<bool> {
    let kind = record.kind().strip_prefix("aws_")?;
    let starts_with = |starts: &[&str]| starts.iter().any(|start| kind.starts_with(start));
    let is_on_the_way =
        starts_with(&MACHINES) || kind == "route" || SCHEMAS.covers(record) && !starts_with(&OFF_THE_WAY);
    let is_idle = SCHEMAS.is_inert(record)
        || starts_with(&MACHINES)
        || WAITING.contains(&kind)
        || ALLOWING.contains(&kind);
    Some(is_on_the_way && !(record.change() == Change::Create && is_idle))
}
