//! Security groups and network ACLs, in their inline and their separate forms.

use willjoin_records::{Known, Node};

use super::ids::Ids;
use super::loader::Loader;
use super::values::{address, addresses, each_address, key_of, members, prefix_list, traffic};
use crate::inventory::{AclRule, Address, Direction, Family, GroupRule, Link};
use crate::schemas::SCHEMAS;

pub(super) fn group(loader: &mut Loader<'_, '_>) {
    loader.holder(|all| &mut all.security_groups, &Direction::BOTH.map(Direction::word));
    let group = loader.own();
    for direction in Direction::BOTH {
        loader.inline(direction.word(), |loader, rule| put_rule(loader, &group, Ok(direction), rule));
    }
}

pub(super) fn typed_rule(loader: &mut Loader<'_, '_>) {
    let direction =
        loader.node.at("type").required(|word| Direction::BOTH.into_iter().find(|way| way.word() == word));
    put_rule(loader, &loader.link("security_group_id"), direction, &loader.node.clone());
}

pub(super) fn rule(loader: &mut Loader<'_, '_>, direction: Direction) {
    put_rule(loader, &loader.link("security_group_id"), Ok(direction), &loader.node.clone());
}

/// One rule for each peer, as AWS holds them, so that a group's copy and a separate resource coincide.
fn put_rule<'a>(loader: &mut Loader<'_, 'a>, group: &Link, direction: Known<Direction>, node: &Node<'a>) {
    let list = group.clone().and_then(|group| Ok(direction?.of(&group)));
    let traffic = match traffic(node) {
        Ok(traffic) => traffic,
        Err(unread) => return loader.child(|all| &mut all.group_rules, &list, None, node, Err(unread)),
    };
    for peer in peers(node, group, loader.ids) {
        let key = key_of(&peer).map(|peer| format!("{:?} {} {peer}", traffic.protocols, traffic.ports));
        loader.child(
            |all| &mut all.group_rules,
            &list,
            key,
            node,
            Ok(GroupRule { traffic: traffic.clone(), peer }),
        );
    }
}

fn peers<'a>(rule: &Node<'a>, group: &Link, ids: &Ids<'a>) -> Vec<Address> {
    if let Err(unread) = SCHEMAS.account_for_entry(rule) {
        return vec![Address::Unread(unread, Family::Both)];
    }
    let groups = rule.at("security_groups|source_security_group_id|referenced_security_group_id");
    // A lone reference is all that its attribute can hold, even when only that much is known of it.
    let is_list = !rule.at("security_groups").is_absent();
    let groups = match groups.is_absent() || is_list {
        true => each_address(&groups, Family::Both, |item| members(item, ids)),
        false => vec![members(&groups, ids)],
    };
    let itself = match rule.at("self").flag_or(false).and_then(|is_set| Ok(is_set.then_some(group.clone()?)))
    {
        Ok(group) => group.map(Address::Members),
        Err(unread) => Some(Address::Unread(unread, Family::Both)),
    };
    [
        addresses(&rule.at("cidr_blocks|cidr_ipv4"), Family::V4, ids),
        addresses(&rule.at("ipv6_cidr_blocks|cidr_ipv6"), Family::V6, ids),
        each_address(&rule.at("prefix_list_ids|prefix_list_id"), Family::Both, |item| prefix_list(item, ids)),
        groups,
        itself.into_iter().collect(),
    ]
    .concat()
}

pub(super) fn acl(loader: &mut Loader<'_, '_>) {
    loader.holder(|all| &mut all.acls, &Direction::BOTH.map(Direction::word));
    let acl = loader.own();
    for direction in Direction::BOTH {
        loader.inline(direction.word(), |loader, rule| put_acl_rule(loader, &acl, Ok(direction), rule));
    }
    // The default ACL lists the subnets that nothing else has claimed yet.
    if loader.record.kind() != "aws_default_network_acl" {
        loader.inline("subnet_ids", |loader, subnet| {
            loader.setting(|all| &mut all.acl_links, &loader.ids.required(subnet, ""), acl.clone());
        });
    }
}

pub(super) fn acl_rule(loader: &mut Loader<'_, '_>) {
    let direction =
        loader.node.at("egress").flag_or(false).map(|out| if out { Direction::Out } else { Direction::In });
    put_acl_rule(loader, &loader.link("network_acl_id"), direction, &loader.node.clone());
}

fn put_acl_rule<'a>(loader: &mut Loader<'_, 'a>, acl: &Link, direction: Known<Direction>, node: &Node<'a>) {
    let list = acl.clone().and_then(|acl| Ok(direction?.of(&acl)));
    let rule = read_acl_rule(node, loader.ids);
    let key = rule.as_ref().ok().map(|rule| rule.number.to_string());
    loader.child(|all| &mut all.acl_rules, &list, key, node, rule);
}

fn read_acl_rule<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<AclRule> {
    let ipv4 = node.at("cidr_block");
    Ok(AclRule {
        number: node.at("rule_no|rule_number").required(|text| text.parse().ok())?,
        allows: node.at("action|rule_action").word_or("")? == "allow",
        traffic: traffic(node)?,
        peer: match SCHEMAS.account_for_entry(node) {
            Err(unread) => Address::Unread(unread, Family::Both),
            Ok(()) if ipv4.is_absent() => address(&node.at("ipv6_cidr_block"), Family::V6, ids),
            Ok(()) => address(&ipv4, Family::V4, ids),
        },
    })
}

pub(super) fn acl_association(loader: &mut Loader<'_, '_>) {
    loader.setting(|all| &mut all.acl_links, &loader.link("subnet_id"), loader.link("network_acl_id"));
}
