//! Rules that let the blocked flows, and no others, through a security group, an ACL or an endpoint's list.

use std::collections::BTreeSet;

use willjoin_model::{Holds, Need, PortSet, Protocol};
use willjoin_records::{Code, Fault, Object, Record, Remedy, body, free_priority, private_destinations};

use super::{CLUSTER, EVERYWHERE, Proposals, command};
use crate::inventory::{Direction, Holder, Inventory};

const PAST_ACL_RULES: u32 = 32_767;

/// The direction that the finding's label names.
fn direction(fault: &Fault<'_>) -> Option<Direction> {
    Direction::BOTH.into_iter().find(|own| {
        fault.finding.label.as_deref().is_some_and(|label| label.split(' ').any(|word| word == own.word()))
    })
}

fn services(fault: &Fault<'_>) -> BTreeSet<(Protocol, u16)> {
    fault.needs.iter().map(|(_, need)| (need.protocol, need.port)).collect()
}

/// A group's id, also where EKS makes the group.
fn group_id<'a>(fault: &Fault<'a>, group: &Object<Holder>) -> Option<Code<'a>> {
    let record = fault.record_of(group)?;
    match record.kind() {
        CLUSTER => Some(record.reference("vpc_config[0].cluster_security_group_id")),
        "aws_security_group" => Some(record.reference("id")),
        _ => None,
    }
}

/// The groups that all the senders are in.
fn senders<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Vec<Code<'a>> {
    let is_in = |need: &Need, group: &str| {
        need.from.addr.groups.contains(&(crate::lower::membership(group), Holds::Yes))
    };
    let groups = inventory
        .security_groups
        .iter()
        .filter(|group| fault.needs.iter().all(|(_, need)| is_in(need, &group.id)));
    groups.filter_map(|own| group_id(fault, own)).collect()
}

fn destinations(fault: &Fault<'_>) -> Option<Vec<String>> {
    let all: BTreeSet<_> =
        fault.needs.iter().filter_map(|(_, need)| private_destinations(need)).flatten().collect();
    (!all.is_empty()).then(|| all.into_iter().collect())
}

pub(super) fn group_rule<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let (group, direction) = (fault.causes_in(&inventory.security_groups).next()?, direction(fault)?);
    let (record, services) = (fault.record_of(group)?, services(fault));
    let rules = || inventory.group_rules.below(&direction.of(&group.id)).flat_map(|own| &own.data);
    // Public services have no fixed addresses. A group that limits the port already is not opened to all.
    let is_limited = rules()
        .any(|rule| services.iter().any(|(_, port)| rule.traffic.ports.overlaps(&PortSet::from(*port))));
    let ranges: Vec<_> = match direction {
        Direction::In => Vec::from_iter(fault.sources()),
        Direction::Out => destinations(fault)
            .into_iter()
            .chain((!is_limited).then(|| vec![EVERYWHERE.to_owned()]))
            .collect(),
    };
    if record.reading.is_some() {
        let ((protocol, port), prefixes) = (services.first()?, ranges.first()?);
        let prefixes: Vec<_> = prefixes.iter().map(|own| format!("{{CidrIp={own}}}")).collect();
        let permission =
            format!("IpProtocol={protocol},FromPort={port},ToPort={port},IpRanges=[{}]", prefixes.join(","));
        return command(
            record,
            &format!("aws ec2 authorize-security-group-{}", direction.word()),
            &[("group-id", &group.id), ("ip-permissions", &permission)],
        );
    }
    let (id, is_inline) = (group_id(fault, group)?, group.data.inline.contains(&direction.word()));
    let kind = if direction == Direction::In {
        "aws_vpc_security_group_ingress_rule"
    } else {
        "aws_vpc_security_group_egress_rule"
    };
    let remedy = |(inline_key, key, peers): (&'static str, &'static str, Vec<Code<'a>>)| {
        let edits = services.iter().flat_map(|&(protocol, port)| {
            let ports = |name| body![name => protocol.to_string(), "from_port" => u32::from(port), "to_port" => u32::from(port)];
            if is_inline {
                return vec![record.append(direction.word(), Code::Block([ports("protocol"), body![inline_key => peers.clone()]].concat()))];
            }
            let rule = |(peer, number): (&Code<'a>, u32)| {
                let purpose = format!("nodes-{protocol}-{port}") + &if peers.len() > 1 { format!("-{number}") } else { String::new() };
                record.add(kind, purpose, [body!["security_group_id" => id.clone(), key => peer.clone()], ports("ip_protocol")].concat())
            };
            peers.iter().zip(1..).map(rule).collect()
        });
        Remedy::edit(format!("allow the nodes' flows in {}", group.name), edits)
    };
    let by_group = senders(fault, inventory)
        .into_iter()
        .filter(|_| direction == Direction::In)
        .map(|own| ("security_groups", "referenced_security_group_id", vec![own]));
    let by_range =
        ranges.into_iter().map(|own| ("cidr_blocks", "cidr_ipv4", own.into_iter().map(Code::from).collect()));
    Some(by_group.chain(by_range).map(remedy).collect())
}

/// An ACL keeps no state, so a reply needs a rule for the sender's ephemeral ports.
pub(super) fn acl_rule<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let (acl, direction) = (fault.causes_in(&inventory.acls).next()?, direction(fault)?);
    let (record, rules): (Record<'a>, Vec<_>) = (
        fault.record_of(acl)?,
        inventory.acl_rules.below(&direction.of(&acl.id)).flat_map(|own| &own.data).collect(),
    );
    let taken: Vec<_> = rules.iter().map(|own| own.number).collect();
    let after_others = taken
        .iter()
        .filter(|own| **own < PAST_ACL_RULES)
        .max()
        .map_or(101, |last| last + 11)
        .min(PAST_ACL_RULES);
    let limit = rules.iter().filter(|own| !own.allows).map(|own| own.number).chain([after_others]).min()?;
    let peers = match (direction == Direction::In) != fault.drops_reply {
        true => vec![fault.sources()?],
        false => destinations(fault).into_iter().chain([vec![EVERYWHERE.to_owned()]]).collect(),
    };
    let ((_, need), (protocol, port)) = (fault.needs.first()?, *services(fault).first()?);
    // A NAT gateway picks its own ports.
    let ports = if fault.drops_reply {
        vec![need.from.ports.ranges().next()?, 1024..=65535]
    } else {
        vec![port..=port]
    };
    let remedy = |peers: &Vec<String>, ports: &std::ops::RangeInclusive<u16>| {
        let (mut taken, mut edits) = (taken.clone(), Vec::new());
        for peer in peers {
            let number = free_priority(&taken, 10, limit).or_else(|| free_priority(&taken, 1, limit))?;
            if record.reading.is_some() {
                let (number, protocol, range) = (
                    number.to_string(),
                    protocol.to_string(),
                    format!("From={},To={}", ports.start(), ports.end()),
                );
                let flags = [
                    ("network-acl-id", &*acl.id),
                    ("rule-number", &number),
                    ("protocol", &protocol),
                    ("port-range", &range),
                    ("cidr-block", peer),
                    ("rule-action", "allow"),
                ];
                return command(
                    record,
                    &format!("aws ec2 create-network-acl-entry --{}", direction.word()),
                    &flags,
                )?
                .pop();
            }
            let flow = body!["protocol" => protocol.to_string(), "cidr_block" => &**peer, "from_port" => u32::from(*ports.start()), "to_port" => u32::from(*ports.end())];
            edits.push(match acl.data.inline.is_empty() {
                false => record.append(direction.word(), Code::Block([body!["rule_no" => number, "action" => "allow"], flow].concat())),
                true => {
                    let place = body!["network_acl_id" => record.reference("id"), "rule_number" => number, "egress" => direction == Direction::Out, "rule_action" => "allow"];
                    record.add("aws_network_acl_rule", format!("{}-{number}", direction.word()), [place, flow].concat())
                }
            });
            taken.push(number);
        }
        let mut remedy = Remedy::edit(
            format!(
                "allow the nodes' {} in {}",
                if fault.drops_reply { "replies" } else { "flows" },
                acl.name
            ),
            edits,
        );
        let others = inventory.subnets.iter().filter(|own| {
            !fault.is_from(own) && inventory.acl_of(own).is_ok_and(|own| own.holder.id == acl.id)
        });
        remedy
            .effects
            .extend(others.map(|own| format!("also applies to {}, which has the same ACL", own.name)));
        Some(remedy)
    };
    Some(peers.iter().flat_map(|peers| ports.iter().filter_map(|ports| remedy(peers, ports))).collect())
}

pub(super) fn public_ranges<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let cluster = fault.cause_of_kind(CLUSTER)?;
    let address =
        |gateway| Some(Code::Joined(vec![fault.record_of(gateway)?.reference("public_ip"), "/32".into()]));
    let addresses = fault.passed_in(&inventory.nat_gateways).filter_map(address);
    let mut private = Remedy::edit(
        "turn the API server's private endpoint on",
        [cluster.set("vpc_config.endpoint_private_access", true)],
    );
    private.effects.push(
        "everything in the VPC then reaches the API server through the cluster's security groups".to_owned(),
    );
    Some(vec![
        Remedy::edit(
            "admit the NAT gateway's address",
            addresses.map(|own| cluster.append("vpc_config.public_access_cidrs", own)),
        ),
        private,
    ])
}
