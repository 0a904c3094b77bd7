//! Changes to shared egress and DNS, whose effect falls on networks that the inputs do not show.

use std::collections::BTreeMap;

use willjoin_model::shared_rules::{CHANGE_NOT_IN_CLOUD, DEPENDANTS_UNSEEN};
use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Known, Object, Rank, Table};

use super::dependants::{Dependants, Unseen, existing};
use crate::inventory::{Borrowed, FarEnd, Id, Inventory, Link, NatPlace, Vpc, is_made_up, parent};

/// Whether the plan changes anything that a cluster outside it may depend on.
pub(crate) fn changes_shared(all: &Inventory) -> bool {
    fn any<T: PartialEq>(table: &Table<T>, new: New) -> bool {
        risky(table, new).any(|object| !is_made_up(object.id.split('/').next().unwrap_or_default()))
    }
    macro_rules! any_of {
        ($new:expr; $($table:ident),*) => { $(any(&all.$table, $new))||* };
    }
    any_of!(New::Counts; routes, table_links, acl_rules, acl_links, prefix_list_entries, endpoint_policies,
        endpoint_dns, public_access_blocks, metadata_defaults, dhcp_links, zone_links, resolver_rule_links,
        profile_links, dns_rules, dns_rule_group_links, transit_propagations)
        || any_of!(New::IsHarmless; vpcs, subnets, internet_gateways, gateway_attachments, nat_gateways,
            nat_addresses, interfaces, peerings, endpoints, endpoint_tables, endpoint_subnets, endpoint_groups,
            public_access_exclusions, group_rules, transit_gateways, attachments, transit_associations, firewalls,
            firewall_policies, rule_groups, records, resolver_endpoints, resolver_rules, domain_lists, roles,
            grants, policies, instance_profiles, templates)
}

pub(super) fn check(inventory: &Inventory) -> Vec<Finding> {
    let of = Dependants::new(inventory);
    let of_table = |table: &str| [of.transit_table(table), of.route_table(table)].concat();
    let of_link = |link: &Object<Link>| of.subnet(parent(&link.id));
    let of_vpc = |id: &str| of.within_or_behind(parent(id));
    let changes = [
        changed(&inventory.routes, New::Counts, |route| of_table(parent(&route.id))),
        changed(&inventory.table_links, New::Counts, of_link),
        changed(&inventory.acl_links, New::Counts, of_link),
        changed(&inventory.acl_rules, New::Counts, |rule| {
            of.subnet_of(&inventory.acl_links, parent(parent(&rule.id)))
        }),
        changed(&inventory.nat_gateways, New::IsHarmless, |nat| match &nat.data.place {
            Ok(NatPlace::Subnet(subnet)) => of.subnet(subnet),
            Ok(NatPlace::Region { vpc, .. }) => of.hub(vpc),
            Err(_) => Vec::new(),
        }),
        changed(&inventory.endpoints, New::IsHarmless, |endpoint| {
            endpoint.data.vpc.iter().flat_map(|vpc| of.hub(vpc)).collect()
        }),
        changed(&inventory.attachments, New::IsHarmless, |attachment| {
            match attachment.data.as_ref().map(|attachment| &attachment.far_end) {
                Ok(FarEnd::Vpc(end)) => of.within_or_behind(&end.vpc),
                _ => Vec::new(),
            }
        }),
        changed(&inventory.transit_associations, New::IsHarmless, |link| {
            link.data.iter().flat_map(|table| of.transit_table(table)).collect()
        }),
        changed(&inventory.transit_propagations, New::IsHarmless, |link| of.transit_table(parent(&link.id))),
        changed(&inventory.firewalls, New::IsHarmless, |firewall| of.firewall(firewall)),
        changed(&inventory.firewall_policies, New::IsHarmless, |policy| of.policy(&policy.id)),
        changed(&inventory.rule_groups, New::IsHarmless, |group| of.rule_group(&group.id)),
        changed(&inventory.resolver_endpoints, New::IsHarmless, |endpoint| {
            of.resolver_endpoint(&endpoint.id)
        }),
        changed(&inventory.resolver_rules, New::IsHarmless, |rule| {
            of.linked(&inventory.resolver_rule_links, &rule.id)
        }),
        changed(&inventory.resolver_rule_links, New::Counts, |link| of_vpc(&link.id)),
        changed(&inventory.dhcp_links, New::Counts, |link| of.foreign_vpc(parent(&link.id))),
        changed(&inventory.zone_links, New::IsHarmless, |link| {
            if of.is_for_aws(link.data.as_deref().unwrap_or_default()) {
                of_vpc(&link.id)
            } else {
                Vec::new()
            }
        }),
        changed(&inventory.records, New::IsHarmless, |record| {
            let zone = parent(&record.id);
            if of.is_for_aws(zone) { of.linked(&inventory.zone_links, zone) } else { Vec::new() }
        }),
        changed(&inventory.dns_rule_group_links, New::Counts, |link| of_vpc(&link.id)),
        changed(&inventory.dns_rules, New::Counts, |rule| of.dns_rule_group(parent(&rule.id))),
        changed(&inventory.domain_lists, New::IsHarmless, |list| {
            let rules = inventory
                .dns_rules
                .iter()
                .filter(|rule| rule.data.as_ref().is_ok_and(|rule| rule.list == list.id));
            rules.flat_map(|rule| of.dns_rule_group(parent(&rule.id))).collect()
        }),
    ];
    let mut found: BTreeMap<Id, Vec<&Origin>> = BTreeMap::new();
    for (origin, unseen) in changes.into_iter().flatten() {
        let origins = found.entry(unseen).or_default();
        if origins.last() != Some(&origin) {
            origins.push(origin);
        }
    }
    let finding = |(unseen, origins): (Id, Vec<&Origin>)| {
        let message =
            format!("cannot tell what this change does to clusters that depend on it through {unseen}");
        let finding = Finding::new(&DEPENDANTS_UNSEEN, Severity::Unknown, message)
            .label("what depends on it is not in the inputs");
        origins.into_iter().fold(finding, Finding::cause).cause(&Origin::new(unseen))
    };
    let gap = trail(inventory)
        .err()
        .map(|unread| unread.finding("cannot tell what depends on the routes that this plan changes"));
    found.into_iter().map(finding).chain(gap).collect()
}

/// The existing VPCs of a plan that changes something, which a live read should have shown.
pub(super) fn not_in_cloud(inventory: &Inventory) -> Vec<Finding> {
    let is_missing = |vpc: &&Object<Vpc>| {
        vpc.rank >= Rank::Refreshed
            && !vpc.is_new()
            && !vpc.is_observed
            && inventory.vpcs.gap(&vpc.id).is_none()
    };
    let finding = |vpc: &Object<Vpc>| {
        let message = format!("cannot tell what this plan does to the clusters in {}", vpc.name);
        let finding = Finding::new(&CHANGE_NOT_IN_CLOUD, Severity::Unknown, message).cause(&vpc.origin);
        finding
            .label(format!("AWS did not show {}", vpc.id))
            .fix("add --aws-profile for the account that owns it")
            .hiding_nodes()
    };
    match inventory.is_read_live && changes_shared(inventory) {
        true => inventory.vpcs.iter().filter(is_missing).map(finding).collect(),
        false => Vec::new(),
    }
}

/// An error when routes may change beside a transit gateway, and what leads to their users is not known.
fn trail(inventory: &Inventory) -> Known<()> {
    if existing(&inventory.attachments).next().is_none() {
        return Ok(());
    }
    inventory.routes.complete()?;
    if inventory.routes.changes().all(|(before, _)| before.is_none()) {
        return Ok(());
    }
    inventory.table_links.complete()?;
    existing(&inventory.attachments).try_for_each(|attachment| attachment.data.known().map(drop))?;
    let mut managed = existing(&inventory.subnets).filter(|subnet| subnet.rank > Rank::Lookup);
    managed.try_for_each(|subnet| subnet.data.vpc.known().map(drop))
}

/// Whether adding an object of a kind can take anything away.
#[derive(Clone, Copy, PartialEq)]
enum New {
    Counts,
    IsHarmless,
}

/// The objects whose change may take something away, each as it was if it was there.
fn risky<T: PartialEq>(table: &Table<T>, new: New) -> impl Iterator<Item = &Object<T>> {
    table.changes().filter_map(move |(before, after)| before.or(after.filter(|_| new == New::Counts)))
}

fn changed<T: PartialEq>(
    table: &Table<T>,
    new: New,
    dependant: impl Fn(&Object<T>) -> Unseen,
) -> Vec<(&Origin, Id)> {
    let changes = risky(table, new);
    changes.flat_map(|object| dependant(object).into_iter().map(|unseen| (&object.origin, unseen))).collect()
}
