//! Reads security groups and the admin rules of Virtual Network Manager.

use willjoin_model::IpSet;
use willjoin_records::{Known, Node};

use super::ids::Ids;
use super::loader::{Loader, Read};
use super::values::{self, address, addresses, choice, gather, groups, ports};
use crate::id::Id;
use crate::inventory::{
    Access, Address, Addresses, AdminCollection, Deployment, Deploys, Direction, SecurityRule,
};
use crate::schemas::SCHEMAS;

pub(super) fn group<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.security_groups, &id, node);
    loader.children(&id, &node, "security_rule|security_rules", "securityrules", into!(security_rules));
}

impl Read for SecurityRule {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let directions = [("inbound", Direction::Inbound), ("outbound", Direction::Outbound)];
        let accesses =
            [("allow", Access::Allow), ("alwaysallow", Access::AlwaysAllow), ("deny", Access::Deny)];
        let accounted = SCHEMAS.account_for_entry(node);
        let end = |name| accounted.clone().map_or_else(|unread| vec![Err(unread)], |()| end(node, name, ids));
        Self {
            priority: node.at("priority").required(|text| text.parse().ok()),
            direction: choice(&node.at("direction"), &directions),
            access: choice(&node.at("access|action"), &accesses),
            protocols: values::protocols(&node.at("protocol")),
            source: end("source"),
            destination: end("destination"),
            source_ports: ports(node, "source_port_range|source_port_ranges"),
            ports: ports(node, "destination_port_range|destination_port_ranges"),
        }
    }
}

/// The union of every field that can name one end. An admin rule that names none means any.
fn end<'a>(node: &Node<'a>, end: &str, ids: &Ids<'a>) -> Addresses {
    let mut all = addresses(node, &format!("{end}_address_prefix|{end}_address_prefixes"), ids);
    all.extend(groups(
        node,
        &format!("{end}_application_security_group_ids|{end}_application_security_groups"),
        ids,
    ));
    all.extend(gather(node, &format!("{end}|{end}s"), |block| address(&block.at("address_prefix"), ids)));
    if all.is_empty() {
        all.push(Ok(Address::Literal(IpSet::any())));
    }
    all
}

impl Read for AdminCollection {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let mut groups = gather(node, "network_group_ids", |group| ids.required(group, "networkgroups"));
        groups.extend(gather(node, "applies_to_groups", |group| {
            ids.required(&group.at("network_group_id"), "networkgroups")
        }));
        Self { network_groups: groups.into_iter().collect() }
    }
}

pub(super) fn group_member<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(
        |inventory| &mut inventory.group_members,
        &id,
        &node.at("target_virtual_network_id|resource_id"),
    );
}

impl Read for Deployment {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let kinds = [
            ("securityadmin", Deploys::AdminRules),
            ("connectivity", Deploys::Connectivity),
            ("routing", Deploys::Routes),
        ];
        Self {
            region: values::region(node, ids),
            configurations: ids.references(&node.at("configuration_ids"), ""),
            kind: choice(&node.at("scope_access"), &kinds),
            vnet: ids.reference(&node.at("virtual_network_id"), "virtualnetworks").ok().flatten(),
        }
    }
}
