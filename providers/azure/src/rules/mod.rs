//! The refusals that need no packet, one file each.

mod capacity;
mod dependants;
mod identity;
mod launch;
mod nodes;
mod outbound_type;
mod private_dns;
mod ranges;
mod settings;
mod state;
mod subnet_ranges;
mod subnets;

use willjoin_model::Finding;
use willjoin_records::Unread;

pub(crate) use self::dependants::Changes;
pub(crate) use self::launch::foresee;
use crate::aks::Aks;
use crate::inventory::Inventory;
use crate::links::Links;

pub(crate) fn check<'i>(
    inventory: &'i Inventory,
    links: &'i Links<'i>,
    clusters: &'i [Aks<'i>],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let grants = identity::Grants::new(inventory);
    for aks in clusters {
        findings.extend(outbound_type::check(inventory, links, aks));
        findings.extend(ranges::check(inventory, links, aks));
        findings.extend(settings::check(inventory, aks));
        findings.extend(identity::check(inventory, &grants, aks));
        findings.extend(nodes::check(aks));
        findings.extend(state::check(aks));
    }
    findings.extend(inventory.lone_classes.iter().flat_map(|class| nodes::kubelet(&class.data, None)));
    findings.extend(capacity::check(inventory, clusters));
    findings.extend(subnets::check(inventory, clusters));
    findings.extend(subnet_ranges::check(inventory, clusters));
    findings.extend(private_dns::check(inventory, clusters));
    let effect =
        |unread: &Unread| unread.finding("cannot tell what this does to the nodes that depend on it");
    findings.extend(inventory.unapplied.iter().map(effect));
    let orphan = inventory.pools.complete().err();
    findings.extend(
        orphan
            .map(|unread| unread.finding("cannot tell which cluster a node pool belongs to").hiding_nodes()),
    );
    findings
}
