//! Changes to a hub whose effect falls on networks that the inputs do not show.

mod unseen;

use std::collections::BTreeMap;

use willjoin_model::shared_rules::{CHANGE_NOT_IN_CLOUD, DEPENDANTS_UNSEEN};
use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Change, Object, Table};

use self::unseen::{Dependants, Unseen};
use crate::id::{self, Id};
use crate::inventory::{Access, Inventory, RuleGroup, SecurityRule};
use crate::links::Links;

/// What a plan does to routing, filtering and DNS that others may depend on.
pub(crate) struct Changes<'a> {
    inventory: &'a Inventory,
    /// The changed objects, by each unseen dependant.
    by_dependant: BTreeMap<Id, Vec<&'a Origin>>,
    /// The changed objects, by each existing top-level object that a live read should have shown.
    not_in_cloud: BTreeMap<&'a str, &'a Origin>,
    /// Whether any of them can affect a network that exists.
    pub(crate) is_any_shared: bool,
}

/// A new object of this kind takes nothing away from anybody.
fn harmless<T>(_: &T) -> bool {
    true
}

/// A new object of this kind can redirect or block what works today.
fn intrusive<T>(_: &T) -> bool {
    false
}

impl<'a> Changes<'a> {
    pub(crate) fn new(inventory: &'a Inventory, links: &'a Links<'a>) -> Self {
        let is_loss =
            |(id, change): (&Id, &Change)| *change != Change::Create && id.contains("/microsoft.network/");
        let is_any_shared = inventory.made_or_deleted.iter().any(is_loss);
        let mut changes =
            Self { inventory, by_dependant: BTreeMap::new(), not_in_cloud: BTreeMap::new(), is_any_shared };
        let of = Dependants::new(inventory, links);
        changes.add_filtering(&of);
        changes.add_routing(&of);
        changes.add_dns(&of);
        changes
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = Finding> {
        let missing = self.not_in_cloud.iter().map(|(missing, origin)| {
            let message =
                format!("cannot tell what this plan does to the clusters that use {}", id::name(missing));
            let finding = Finding::new(&CHANGE_NOT_IN_CLOUD, Severity::Unknown, message).cause(origin);
            finding.label(format!("Azure did not show {missing}")).hiding_nodes()
        });
        let unseen = self.by_dependant.iter().map(|(unseen, origins)| {
            let name = id::name(unseen);
            let message =
                format!("cannot tell what this change does to clusters that depend on it through {name}");
            let label = match self.inventory.vnets.gap(unseen).or_else(|| self.inventory.clusters.gap(unseen))
            {
                Some(unread) => format!("what depends on {name} is not known: {}", unread.gap().label),
                None => format!("{name} is not in the inputs"),
            };
            let finding = Finding::new(&DEPENDANTS_UNSEEN, Severity::Unknown, message).label(label);
            origins.iter().copied().fold(finding, Finding::cause).cause(&Origin::new(unseen.clone()))
        });
        unseen.chain(missing)
    }

    /// Adds the objects of a table that the plan alters or deletes, and the new ones that are not harmless.
    fn add<T: PartialEq>(
        &mut self,
        table: &'a Table<T>,
        is_harmless: impl Fn(&T) -> bool,
        dependants: impl Fn(&Object<T>) -> Unseen,
    ) {
        let is_made = |id: &str| self.inventory.made_or_deleted.get(id) == Some(&Change::Create);
        for (before, after) in table.changes() {
            let affected = before.or(after.filter(|after| !is_harmless(&after.data)));
            let Some((affected, changed)) = affected.zip(after.or(before)) else { continue };
            let is_shared = !id::lineage(id::parent(&affected.id)).any(is_made);
            self.is_any_shared |= is_shared;
            let top = id::top_level(&affected.id);
            let shown = id::split_subscription(top)
                .and_then(|(subscription, _)| self.inventory.shown_live.get(subscription));
            if is_shared && !is_made(top) && shown.is_some_and(|shown| !shown.contains(top)) {
                self.not_in_cloud.entry(top).or_insert(&changed.origin);
            }
            for unseen in dependants(affected) {
                self.by_dependant.entry(unseen).or_default().push(&changed.origin);
            }
        }
    }

    fn add_filtering(&mut self, of: &Dependants<'a>) {
        let all = self.inventory;
        let only_allows = |group: &RuleGroup| group.collections().all(|rules| rules.allows == Ok(true));
        let allows = |rule: &SecurityRule| matches!(rule.access, Ok(Access::Allow | Access::AlwaysAllow));
        self.add(&all.firewalls, harmless, |firewall| of.firewall(firewall));
        self.add(&all.policies, harmless, |policy| of.policy(&policy.id, 0));
        self.add(&all.rule_groups, only_allows, |group| of.rule_holder(id::parent(&group.id)));
        self.add(&all.ip_group_entries, harmless, |entry| of.ip_group(id::parent(&entry.id)));
        self.add(&all.security_rules, allows, |rule| of.security_group(id::parent(&rule.id)));
        self.add(&all.security_group_links, intrusive, |link| of.subnet(id::parent(&link.id)));
        self.add(&all.admin_rules, allows, |rule| of.governed(id::parent(&rule.id)));
    }

    fn add_routing(&mut self, of: &Dependants<'a>) {
        let all = self.inventory;
        self.add(&all.route_tables, harmless, |table| of.route_table(&table.id));
        self.add(&all.routes, intrusive, |route| of.route_table(id::parent(&route.id)));
        self.add(&all.route_table_links, intrusive, |link| of.subnet(id::parent(&link.id)));
        self.add(&all.nat_gateway_links, intrusive, |link| of.subnet(id::parent(&link.id)));
        self.add(&all.peerings, harmless, |peering| {
            if of.is_hub(id::parent(&peering.id)) { of.named(&peering.data.remote) } else { Vec::new() }
        });
        self.add(&all.devices, harmless, |device| of.device(&device.data));
        self.add(&all.routing_intents, intrusive, |intent| of.hub(id::parent(&intent.id)));
        self.add(&all.hub_connections, harmless, |connection| of.named(&connection.data.vnet));
    }

    fn add_dns(&mut self, of: &Dependants<'a>) {
        let all = self.inventory;
        self.add(&all.dns_servers, intrusive, |setting| Vec::from_iter(of.unheld(id::parent(&setting.id))));
        self.add(&all.zone_links, harmless, |link| of.resolving_in(link));
        self.add(&all.records, harmless, |record| of.linked(&all.zone_links, id::parent(&record.id)));
        self.add(&all.ruleset_links, intrusive, |link| of.resolving_in(link));
        self.add(&all.forwarding_rules, intrusive, |rule| {
            of.linked(&all.ruleset_links, id::parent(&rule.id))
        });
    }
}
