//! What a cloud's lists say of the objects that are not in them.

use std::collections::HashMap;

use willjoin_records::{Provenance, Rank, Reading, Record, Table, Value};

use crate::id;
use crate::inventory::Inventory;
use crate::observed::CLUSTER_CALL;

/// The search of every subscription for zones and rulesets that are linked to a scope's VNets.
const LINK_SEARCH: (&str, &str) = ("Microsoft.Network/privateDnsZones/virtualNetworkLinks", "linked");

/// The gaps of one subscription.
struct Gaps<'r> {
    reading: &'r Reading,
    prefix: String,
}

impl Gaps<'_> {
    /// The table may lack objects unless each of these network types was listed.
    fn unless_listed<T>(&self, table: &mut Table<T>, types: &[&str]) {
        let mut gaps = types.iter().filter_map(|kind| self.reading.gap_in(&network(kind)));
        gaps.next().into_iter().for_each(|gap| table.put_gap(&self.prefix, gap));
    }

    /// The same for what a plan alone assumes to be absent, so that only a read which failed puts it in doubt.
    fn if_failed<T>(&self, table: &mut Table<T>, call: &str, of: Option<&str>) {
        self.reading.failure_of(call, of).into_iter().for_each(|gap| table.put_gap(&self.prefix, gap));
    }
}

fn network(kind: &str) -> String {
    if kind.contains('/') { kind.to_owned() } else { format!("Microsoft.Network/{kind}") }
}

impl Inventory {
    pub(super) fn add_gaps(&mut self, readings: &[&Reading]) {
        for reading in readings {
            // An export of a subscription that was read as well adds objects, but no doubt.
            let is_export = reading.scope.source == Provenance::Export;
            let is_twin = |other: &&Reading| {
                other.scope.name == reading.scope.name && other.scope.source != Provenance::Export
            };
            if is_export && readings.iter().any(is_twin) {
                continue;
            }
            self.has_exports |= is_export;
            if reading.scope.source == Provenance::Live {
                let ids = Record::of(&reading.objects)
                    .map(|own| id::top_level(&own.address().to_ascii_lowercase()).to_owned());
                self.shown_live.insert(reading.scope.name.clone(), ids.collect());
            }
            let gaps = Gaps { reading, prefix: format!("/subscriptions/{}/", reading.scope.name) };
            gaps.unless_listed(&mut self.vnets, &["virtualNetworks"]);
            gaps.unless_listed(&mut self.subnets, &["virtualNetworks"]);
            gaps.unless_listed(&mut self.route_tables, &["routeTables"]);
            gaps.unless_listed(&mut self.security_groups, &["networkSecurityGroups"]);
            gaps.unless_listed(&mut self.nat_gateways, &["natGateways"]);
            gaps.unless_listed(&mut self.public_ips, &["publicIPAddresses", "publicIPPrefixes"]);
            gaps.unless_listed(&mut self.devices, &["networkInterfaces", "loadBalancers", "dnsResolvers"]);
            gaps.unless_listed(&mut self.hubs, &["virtualHubs"]);
            gaps.unless_listed(&mut self.deployments, &["effectiveSecurityAdminRules"]);
            gaps.unless_listed(&mut self.firewalls, &["azureFirewalls"]);
            gaps.unless_listed(&mut self.policies, &["firewallPolicies"]);
            gaps.unless_listed(&mut self.ip_groups, &["ipGroups"]);
            gaps.unless_listed(&mut self.zones, &["privateDnsZones"]);
            gaps.unless_listed(&mut self.private_endpoints, &["privateEndpoints"]);
            gaps.unless_listed(&mut self.rulesets, &["dnsForwardingRulesets"]);
            gaps.unless_listed(&mut self.domain_lists, &["dnsResolverDomainLists"]);
            gaps.unless_listed(&mut self.clusters, &[CLUSTER_CALL]);
            gaps.unless_listed(&mut self.registries, &["Microsoft.ContainerRegistry/registries"]);

            gaps.if_failed(&mut self.admin_rules, &network("effectiveSecurityAdminRules"), None);
            gaps.if_failed(&mut self.zone_links, &network("privateDnsZones"), None);
            gaps.if_failed(&mut self.zone_links, LINK_SEARCH.0, Some(LINK_SEARCH.1));
            gaps.if_failed(&mut self.ruleset_links, &network("dnsForwardingRulesets"), None);
            gaps.if_failed(&mut self.dns_policy_links, &network("dnsResolverPolicies"), None);
        }
    }

    /// Drops the children that a state remembers, and that their parent in the cloud no longer has.
    ///
    /// A top-level object stays, since Azure silently leaves out of a list what the caller may not read.
    pub(super) fn drop_stale(&mut self, readings: &[&Reading]) {
        let mut parents: HashMap<String, Option<Rank>> = HashMap::new();
        for reading in readings.iter().filter(|reading| reading.scope.source != Provenance::Export) {
            for resource in Record::of(&reading.objects) {
                let id = resource.address().to_ascii_lowercase();
                if id != id::top_level(&id) && matches!(resource.after("body"), Value::Unknown(_)) {
                    parents.insert(id::top_level(&id).to_owned(), None);
                } else if id == id::top_level(&id) {
                    parents.entry(id).or_insert(Some(reading.rank));
                }
            }
        }
        if parents.is_empty() {
            return;
        }
        let listed = |id: &str| *parents.get(id::top_level(id))?;
        for links in [
            &mut self.route_table_links,
            &mut self.security_group_links,
            &mut self.nat_gateway_links,
            &mut self.nat_addresses,
            &mut self.zone_links,
            &mut self.ruleset_links,
            &mut self.dns_policy_links,
        ] {
            links.drop_stale(listed);
        }
        self.subnets.drop_stale(listed);
        self.dns_security_rules.drop_stale(listed);
        self.dns_servers.drop_stale(listed);
        self.peerings.drop_stale(listed);
        self.routes.drop_stale(listed);
        self.hub_connections.drop_stale(listed);
        self.routing_intents.drop_stale(listed);
        self.security_rules.drop_stale(listed);
        self.rule_groups.drop_stale(listed);
        self.ip_group_entries.drop_stale(listed);
        self.records.drop_stale(listed);
        self.forwarding_rules.drop_stale(listed);
        self.pools.drop_stale(listed);
    }
}
