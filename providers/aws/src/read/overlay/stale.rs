//! What one source still holds, although a better one shows it to be gone.

use std::collections::HashMap;

use willjoin_records::{Provenance, Rank, Reading, Record, Table};

use crate::inventory::{Holder, Inventory, parent};
use crate::observed::calls;

pub(super) fn drop_all(all: &mut Inventory, readings: &[&Reading]) {
    drop_wiped(all);
    // An export has no time, so it may be older than what it seems to contradict.
    let dated = Lists(
        readings.iter().copied().filter(|reading| reading.scope.source != Provenance::Export).collect(),
    );
    drop_unlisted(all, &dated);
}

/// A resource that adopts a default table, group or ACL starts by wiping it.
fn drop_wiped(all: &mut Inventory) {
    let is_adopted =
        |holders: &Table<Holder>, id: &str| holders.get(id).is_some_and(|holder| holder.is_new());
    all.routes.drop_observed(|id| is_adopted(&all.route_tables, parent(id)));
    all.group_rules.drop_observed(|id| is_adopted(&all.security_groups, parent(parent(id))));
    all.acl_rules.drop_observed(|id| is_adopted(&all.acls, parent(parent(id))));
}

struct Lists<'r>(Vec<&'r Reading>);

impl Lists<'_> {
    /// The rank of the best read that holds `owner`, and the whole answer to each of the calls.
    fn rank(&self, owner: &str, calls: &[&str], about: Option<&str>) -> Option<Rank> {
        let is_whole = |reading: &&&Reading| {
            Record::find(&reading.objects, owner).is_some()
                && calls
                    .iter()
                    .all(|call| reading.scope.listing(call, about).is_some_and(|own| own.gap.is_none()))
        };
        self.0.iter().filter(is_whole).map(|reading| reading.rank).max()
    }

    /// For children that a call about the whole region lists.
    fn in_region(&self, call: &'static str) -> impl Fn(&str) -> Option<Rank> {
        move |id| self.rank(parent(id), &[call], None)
    }

    /// For children that a call about their parent lists, which names it by the end of its id.
    fn of_parent(&self, calls: &'static [&'static str]) -> impl Fn(&str) -> Option<Rank> {
        move |id| self.rank(parent(id), calls, parent(id).rsplit('/').next())
    }
}

/// Drops what a state remembers and the cloud no longer lists.
fn drop_unlisted(all: &mut Inventory, lists: &Lists<'_>) {
    all.vpc_ranges.drop_stale(lists.in_region(calls::VPCS));
    all.routes.drop_stale(|id| match id.starts_with("tgw-") {
        true => lists.of_parent(&[calls::TRANSIT_ROUTES])(id),
        false => lists.in_region(calls::ROUTE_TABLES)(id),
    });
    all.table_links.drop_stale(lists.in_region(calls::ROUTE_TABLES));
    all.route_propagations.drop_stale(lists.in_region(calls::ROUTE_TABLES));
    all.nat_addresses.drop_stale(lists.in_region(calls::NAT_GATEWAYS));
    all.prefix_list_entries.drop_stale(lists.of_parent(&[calls::PREFIX_LIST_ENTRIES]));
    all.group_rules.drop_stale(|id| lists.in_region(calls::GROUPS)(parent(id)));
    all.acl_rules.drop_stale(|id| lists.in_region(calls::ACLS)(parent(id)));
    all.acl_links.drop_stale(lists.in_region(calls::ACLS));

    let vpcs: HashMap<_, _> = all
        .endpoints
        .iter()
        .filter_map(|endpoint| Some((endpoint.id.clone(), endpoint.data.vpc.clone().ok()?)))
        .collect();
    all.endpoints.drop_stale(|id| lists.rank(vpcs.get(id)?, &[calls::ENDPOINTS], None));
    for links in [&mut all.endpoint_tables, &mut all.endpoint_subnets, &mut all.endpoint_groups] {
        links.drop_stale(lists.in_region(calls::ENDPOINTS));
    }
    all.endpoint_dns.drop_stale(lists.in_region(calls::ENDPOINTS));
    all.endpoint_policies.drop_stale(lists.in_region(calls::ENDPOINTS));

    // Only the account that holds the table is shown an association.
    all.transit_associations.drop_stale(|id| {
        lists
            .rank(id.rsplit('/').next()?, &[calls::ATTACHMENTS], None)
            .filter(|_| id.starts_with("tgw-attach-"))
    });
    all.transit_propagations.drop_stale(lists.of_parent(&[calls::PROPAGATIONS]));

    all.zone_links.drop_stale(lists.of_parent(&[calls::ZONES]));
    all.records.drop_stale(lists.of_parent(&[calls::RECORDS]));
    all.resolver_rule_links.drop_stale(lists.in_region(calls::RESOLVER_RULE_LINKS));
    all.dns_rule_group_links.drop_stale(lists.in_region(calls::DNS_RULE_GROUP_LINKS));
    all.dns_rules.drop_stale(lists.of_parent(&[calls::DNS_RULES]));

    all.grants.drop_stale(lists.of_parent(&[calls::ATTACHED_POLICIES, calls::INLINE_POLICIES]));
    all.node_groups.drop_stale(lists.of_parent(&[calls::NODE_GROUPS]));
    all.fargate_profiles.drop_stale(lists.of_parent(&[calls::FARGATE_PROFILES]));
    all.addons.drop_stale(lists.of_parent(&[calls::ADDONS]));
    all.pod_identities.drop_stale(lists.of_parent(&[calls::POD_IDENTITIES]));
    all.access_entries.drop_stale(lists.of_parent(&[calls::ACCESS_ENTRIES]));
}
