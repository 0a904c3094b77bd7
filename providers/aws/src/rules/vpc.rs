//! Settings of a cluster's VPC that work today and are one step from not working, or that could not be confirmed.

use std::collections::BTreeSet;

use willjoin_model::shared_rules::OBJECT_NOT_READ;
use willjoin_model::{Finding, Origin};
use willjoin_records::{Object, Table};

use super::{Findings, warning};
use crate::eks::Eks;
use crate::inventory::{Direction, Holder, Id, Inventory};
use crate::registry::{DHCP_INCOMPLETE, FORMS_MIXED, VPC_DNS_OFF};

/// It only ever warns, so what is not known is passed over.
pub(super) fn check(eks: &Eks<'_>) -> Findings {
    let Ok(vpc) = eks.vpc() else { return Ok(Vec::new()) };
    let mut findings = Vec::new();
    if eks.inventory.is_read_live && vpc.is_managed() && !vpc.is_new() && !vpc.is_observed {
        let message = format!("the VPC of {} was checked from the plan alone", eks.cluster.name);
        let finding = warning(&OBJECT_NOT_READ, &vpc.origin, message).label("AWS did not show it");
        findings.push(finding.fix("add --aws-profile for the account that owns it"));
    }
    // Where nodes need a private name, their flows report it.
    if vpc.data.has_dns_hostnames == Ok(false)
        && vpc.data.has_dns_support == Ok(true)
        && eks.settings().has_public_access == Ok(true)
    {
        let message = format!("EKS asks for DNS host names in the VPC of {}", eks.cluster.name);
        findings
            .push(warning(&VPC_DNS_OFF, &vpc.data.dns_hostnames_at, message).label("has DNS host names off"));
    }
    if let Ok(Some(object @ Object { data: Ok(options), .. })) = eks.inventory.dhcp_options_of(vpc) {
        let label = match &options.domain {
            _ if options.servers.is_empty() => Some("has no domain_name_servers"),
            Ok(None) => Some("has no domain_name"),
            Ok(Some(domain)) if domain.trim().contains(' ') => Some("has several domain names"),
            _ => None,
        };
        let message = format!("the nodes of {} may get no valid host name", eks.cluster.name);
        findings.extend(label.map(|label| warning(&DHCP_INCOMPLETE, &object.origin, message).label(label)));
    }
    Ok(findings)
}

/// The tables, ACLs and groups of clusters and their nodes that are written in two forms.
pub(super) fn mixed_forms(inventory: &Inventory, clusters: &[Eks<'_>]) -> Vec<Finding> {
    let mut used: BTreeSet<Id> = BTreeSet::new();
    for eks in clusters {
        used.extend(eks.settings().further_groups.iter().flatten().cloned());
        for pool in &eks.pools {
            used.extend(pool.own_groups().unwrap_or_default());
            for subnet in pool.subnets.iter().flatten().filter_map(|id| inventory.subnets.get(id)) {
                used.extend(
                    [inventory.table_of(subnet), inventory.acl_of(subnet)]
                        .into_iter()
                        .flatten()
                        .map(|applied| applied.holder.id.clone()),
                );
            }
        }
    }
    let by_direction = |holder: &str, word: &str| {
        Direction::BOTH.into_iter().find(|way| way.word() == word).map_or(holder.into(), |way| way.of(holder))
    };
    let mixed = [
        separate_entries(&inventory.route_tables, &inventory.routes, by_direction),
        separate_entries(&inventory.acls, &inventory.acl_rules, by_direction),
        separate_entries(&inventory.security_groups, &inventory.group_rules, by_direction),
    ];
    let finding = |(holder, entry): (&Object<Holder>, &Origin)| {
        warning(
            &FORMS_MIXED,
            entry,
            format!("the next apply of {} will delete an entry that is written apart from it", holder.name),
        )
        .cause(&holder.origin)
    };
    mixed.into_iter().flatten().filter(|(holder, _)| used.contains(&holder.id)).map(finding).collect()
}

fn separate_entries<'i, T>(
    holders: &'i Table<Holder>,
    entries: &'i Table<T>,
    list: impl Fn(&str, &str) -> Id,
) -> Vec<(&'i Object<Holder>, &'i Origin)> {
    let of_holder = |holder: &'i Object<Holder>| {
        let mut own =
            holder.data.inline.iter().flat_map(|attribute| entries.below(&list(&holder.id, attribute)));
        own.find(|entry| entry.origin.id != holder.origin.id).map(|entry| (holder, &entry.origin))
    };
    holders.iter().filter_map(of_holder).collect()
}
