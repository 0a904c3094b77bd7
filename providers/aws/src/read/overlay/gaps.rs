//! Records which objects may be missing because a call failed or was not made.
//!
//! A call that failed always leaves a gap. One that an export merely lacks leaves none on what a configuration
//! manages, which is then taken to hold what that configuration gives it, as with no cloud at all.

use std::collections::HashSet;

use willjoin_model::Origin;
use willjoin_records::{Listing, Object, Provenance, Reading, Record, Side, Table, Unread};

use crate::inventory::{Authentication, Cluster, Id, Inventory, Vpc, child, is_made_up};
use crate::observed::{account_and_region, calls};
use crate::read::Ids;

/// The resources whose children are listed by calls of their own.
const PARENTS: [&str; 5] = [
    "aws_vpc",
    "aws_eks_cluster",
    "aws_route53_zone",
    "aws_ec2_transit_gateway",
    "aws_ec2_transit_gateway_route_table",
];

pub(super) fn add(all: &mut Inventory, ids: &Ids<'_>, readings: &[&Reading]) {
    let resources = PARENTS.iter().flat_map(|kind| ids.of_kind(kind));
    let resources = resources.filter(|record| record.reading.is_none() && !record.is_lookup());
    let configured: HashSet<_> = resources.filter_map(|record| ids.own(record, Side::After).ok()).collect();
    let parent = |id: &Id, region: Option<&str>| Parent::new(id, region, configured.contains(id), readings);

    let vpcs: Vec<_> =
        existing(&all.vpcs).map(|vpc| vpc_parent(vpc, parent(&vpc.id, vpc.data.region.as_deref()))).collect();
    vpcs.iter().for_each(|vpc| of_vpc(all, vpc));
    let cluster = |cluster: &Object<Cluster>| {
        let has_entries = cluster.data.authentication != Ok(Authentication::ConfigMap);
        (parent(&cluster.id, cluster.data.region.as_deref()), cluster.data.name.clone(), has_entries)
    };
    for (cluster, name, has_entries) in existing(&all.clusters).map(cluster).collect::<Vec<_>>() {
        of_cluster(all, &cluster, name.as_deref(), has_entries);
    }
    for table in existing(&all.transit_tables).map(|table| parent(&table.id, None)).collect::<Vec<_>>() {
        table.doubt(&mut all.routes, &[calls::TRANSIT_ROUTES], Some(&table.id));
        table.doubt(&mut all.transit_propagations, &[calls::PROPAGATIONS], Some(&table.id));
    }
    for zone in existing(&all.zones).map(|zone| parent(&zone.id, None)).collect::<Vec<_>>() {
        // Its records are read with its owner's profile, which need not be that of any of its VPCs.
        let zone = Parent { readings: readings.to_vec(), ..zone };
        zone.doubt(&mut all.records, &[calls::RECORDS], Some(&zone.id));
    }
    readings.iter().for_each(|reading| name_failures(all, reading));
    all.subnets.drop_sketches_in_gaps();
    all.vpcs.drop_sketches_in_gaps();
    doubt_gateways_of_plans(all);
}

fn existing<T>(table: &Table<T>) -> impl Iterator<Item = &Object<T>> {
    table.iter().filter(|object| !is_made_up(&object.id))
}

/// An existing object, and the reads that ought to list its children.
struct Parent<'r> {
    id: Id,
    is_configured: bool,
    readings: Vec<&'r Reading>,
    /// Set for a VPC that only accounts which it is shared with have read.
    unread_owner: Option<Unread>,
}

impl<'r> Parent<'r> {
    fn new(id: &Id, region: Option<&str>, is_configured: bool, all: &[&'r Reading]) -> Self {
        let mut readings: Vec<_> =
            all.iter().copied().filter(|own| Record::find(&own.objects, id).is_some()).collect();
        if readings.is_empty() {
            // It may be among those that could not be listed.
            let lists = [calls::VPCS, calls::CLUSTERS, calls::TRANSIT_TABLES];
            readings.extend(all.iter().filter(|reading| {
                let own = account_and_region(&reading.scope.name).1;
                own.zip(region).is_none_or(|(own, region)| own == region)
                    && lists.iter().any(|call| failure(reading, call).is_some())
            }));
        }
        Self { id: id.clone(), is_configured, readings, unread_owner: None }
    }

    /// Why the answer to one of the calls is not whole.
    fn gap(&self, calls: &[&str], about: Option<&str>) -> Option<Unread> {
        calls.iter().find_map(|call| {
            let answers =
                || self.readings.iter().map(|reading| (*reading, reading.scope.listing(call, about)));
            if answers().any(|(_, listing)| listing.is_some_and(|listing| listing.gap.is_none())) {
                return None;
            }
            let failed = answers().find(|(_, listing)| listing.is_some());
            let unasked =
                answers().find(|(reading, _)| !self.is_configured || self.was_skipped(reading, call));
            failed.or(unasked).map(|(reading, listing)| unread(reading, call, listing))
        })
    }

    /// Whether a call about it was never made because the list that would have held it failed.
    fn was_skipped(&self, reading: &Reading, call: &str) -> bool {
        let list = match call {
            calls::ZONES => calls::VPCS,
            calls::RECORDS => calls::ZONES,
            calls::TRANSIT_ROUTES | calls::PROPAGATIONS => calls::TRANSIT_TABLES,
            _ if call.starts_with("eks:") => calls::CLUSTERS,
            _ => return false,
        };
        Record::find(&reading.objects, &self.id).is_none() && failure(reading, list).is_some()
    }

    fn doubt<T>(&self, children: &mut Table<T>, calls: &[&str], about: Option<&str>) {
        if let Some(unread) = self.unread_owner.clone().or_else(|| self.gap(calls, about)) {
            children.put_gap(&child(&self.id, ""), unread);
        }
    }
}

fn unread(reading: &Reading, call: &str, listing: Option<&Listing>) -> Unread {
    let reason = Reading::reason(call, listing.and_then(|listing| listing.gap.as_ref()));
    Unread::failed_read(&Origin::new(reading.scope.name.as_str()), reason)
}

/// Why some use of a call failed.
fn failure(reading: &Reading, call: &str) -> Option<Unread> {
    let failed = reading.scope.answers(call).find(|listing| listing.gap.is_some())?;
    Some(unread(reading, call, Some(failed)))
}

/// An account that a VPC is shared with is not shown its endpoints, its resolver or its attachments.
fn vpc_parent<'r>(vpc: &Object<Vpc>, mut parent: Parent<'r>) -> Parent<'r> {
    let Some(owner) = vpc.data.account.as_deref() else { return parent };
    let is_owner =
        |reading: &&Reading| account_and_region(&reading.scope.name).0.is_none_or(|own| own == owner);
    parent.readings.retain(is_owner);
    if parent.readings.is_empty() && vpc.is_observed {
        let label = format!("is shared by account {owner}, which was not read");
        parent.unread_owner = Some(Unread::part(&vpc.origin, label));
    }
    parent
}

fn of_vpc(all: &mut Inventory, vpc: &Parent<'_>) {
    vpc.doubt(&mut all.endpoints, &[calls::ENDPOINTS], None);
    vpc.doubt(&mut all.internet_gateways, &[calls::INTERNET_GATEWAYS], None);
    vpc.doubt(&mut all.interfaces, &[calls::INTERFACES], None);
    vpc.doubt(&mut all.dhcp_links, &[calls::VPCS], None);
    vpc.doubt(&mut all.zone_links, &[calls::ZONES], Some(&vpc.id));
    vpc.doubt(&mut all.profile_links, &[calls::PROFILE_LINKS], None);
    vpc.doubt(&mut all.resolver_endpoints, &[calls::RESOLVER_ENDPOINTS], None);
    vpc.doubt(&mut all.resolver_rule_links, &[calls::RESOLVER_RULE_LINKS], None);
    vpc.doubt(&mut all.dns_rule_group_links, &[calls::DNS_RULE_GROUP_LINKS], None);
    vpc.doubt(&mut all.public_access_exclusions, &[calls::EXCLUSIONS], None);
    if let Some(unread) = vpc.unread_owner.clone().or_else(|| vpc.gap(&[calls::VPC_ATTACHMENTS], None)) {
        all.attachments.put_gap(&vpc.id, unread);
    }
    vpc.gap(&[calls::PEERINGS], None).into_iter().for_each(|unread| all.peerings.put_gap(&vpc.id, unread));
    for (links, call) in [(&mut all.table_links, calls::ROUTE_TABLES), (&mut all.acl_links, calls::ACLS)] {
        let Some(unread) = vpc.gap(&[call], None) else { continue };
        let own = existing(&all.subnets).filter(|subnet| subnet.data.vpc.as_ref() == Ok(&vpc.id));
        own.for_each(|subnet| links.put_gap(&child(&subnet.id, ""), unread.clone()));
    }
    // Only its subnets show that a cluster is in it.
    if vpc.unread_owner.is_some() || vpc.gap(&[calls::CLUSTERS, calls::SUBNETS], None).is_some() {
        all.vpcs_with_unlisted_clusters.insert(vpc.id.clone());
    }
}

fn of_cluster(all: &mut Inventory, cluster: &Parent<'_>, name: Option<&str>, has_entries: bool) {
    let Some(name) = name else { return };
    cluster.doubt(&mut all.node_groups, &[calls::NODE_GROUPS], Some(name));
    cluster.doubt(&mut all.fargate_profiles, &[calls::FARGATE_PROFILES], Some(name));
    cluster.doubt(&mut all.addons, &[calls::ADDONS], Some(name));
    cluster.doubt(&mut all.pod_identities, &[calls::POD_IDENTITIES], Some(name));
    cluster.doubt(&mut all.machines, &[calls::SCALING_GROUPS, calls::INSTANCES], None);
    if has_entries {
        cluster.doubt(&mut all.access_entries, &[calls::ACCESS_ENTRIES], Some(name));
    }
    let mut entries =
        cluster.readings.iter().filter_map(|own| own.scope.listing(calls::ACCESS_ENTRIES, Some(name)));
    if entries.any(|listing| listing.gap.is_none()) {
        all.clusters_with_listed_entries.insert(cluster.id.clone());
    }
}

/// Lets whatever misses an object of a kind name the call that would have given it.
fn name_failures(all: &mut Inventory, reading: &Reading) {
    let has_network = reading.scope.listing(calls::VPCS, None).is_some();
    let why = |calls: &[&str]| {
        let unasked =
            || calls.iter().find(|call| has_network && reading.scope.answers(call).next().is_none());
        let failed = calls.iter().find_map(|call| failure(reading, call));
        failed.or_else(|| {
            unasked()
                .filter(|_| reading.scope.source == Provenance::Export)
                .map(|call| unread(reading, call, None))
        })
    };
    macro_rules! name {
        ($($table:ident: $prefix:literal, $calls:expr;)*) => {
            $(why(&$calls).into_iter().for_each(|unread| all.$table.put_gap($prefix, unread));)*
        };
    }
    name! {
        vpcs: "vpc-", [calls::VPCS];
        subnets: "subnet-", [calls::SUBNETS];
        route_tables: "rtb-", [calls::ROUTE_TABLES];
        acls: "acl-", [calls::ACLS];
        security_groups: "sg-", [calls::GROUPS];
        nat_gateways: "nat-", [calls::NAT_GATEWAYS];
        interfaces: "eni-", [calls::INTERFACES];
        peerings: "pcx-", [calls::PEERINGS];
        endpoints: "vpce-", [calls::ENDPOINTS];
        prefix_lists: "pl-", [calls::PREFIX_LISTS];
        transit_gateways: "tgw-", calls::TRANSIT_LISTS;
        firewalls: "vpce-", [calls::FIREWALLS, calls::FIREWALL];
        firewall_policies: "arn:", [calls::FIREWALL_POLICY];
        rule_groups: "arn:", [calls::RULE_GROUP];
        dhcp_options: "dopt-", [calls::DHCP_OPTIONS];
        resolver_rules: "rslvr-", [calls::RESOLVER_RULES];
        resolver_endpoints: "rslvr-", [calls::RESOLVER_ENDPOINTS];
        dns_rule_groups: "rslvr-", [calls::DNS_RULES];
        domain_lists: "rslvr-", [calls::DOMAIN_LISTS];
        roles: "", [calls::ROLE];
        instance_profiles: "", [calls::INSTANCE_PROFILE];
        templates: "", [calls::TEMPLATE_VERSIONS, calls::LAUNCH_CONFIGURATIONS];
    }
}

/// A plan shows only its own attachments, so its gateway is in doubt if the cloud would not show the rest.
fn doubt_gateways_of_plans(all: &mut Inventory) {
    for object in all.attachments.iter() {
        let Ok(attachment) = &object.data else { continue };
        let is_unconfirmed =
            all.transit_gateways.get(&attachment.gateway).is_some_and(|own| !own.is_observed);
        if let Some(unread) = all.transit_gateways.gap(&attachment.gateway).filter(|_| is_unconfirmed) {
            all.transit_associations.put_gap(&child(&object.id, ""), unread);
        }
    }
}
