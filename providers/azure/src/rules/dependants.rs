//! Changes to a hub whose effect falls on networks that the inputs do not show.

use std::collections::BTreeMap;

use willjoin_inventory::rules::DEPENDANTS_UNSEEN;
use willjoin_inventory::{Object, Table};
use willjoin_model::{Finding, Origin, Severity};

use crate::id::{self, Id};
use crate::inventory::{Address, Attachment, Firewall, Inventory, IpConfig, RuleGroup};
use crate::lower::Links;

/// Follows who depends on what. Each method gives the first dependant that the inputs do not hold.
struct Dependants<'a> {
    inventory: &'a Inventory,
    links: &'a Links<'a>,
}

/// A network, firewall or policy outside the inputs.
type Unseen = Option<Id>;

pub(super) fn check(inventory: &Inventory, links: &Links<'_>) -> Vec<Finding> {
    let of = Dependants { inventory, links };
    let mut found: BTreeMap<Id, Vec<&Origin>> = BTreeMap::new();
    let only_allows = |group: &RuleGroup| {
        group.network.iter().chain(&group.application).flatten().all(|rules| rules.allows == Ok(true))
    };
    let subnet_link = |link: &Object<Attachment>| of.subnet(id::parent(&link.id));
    let changes = [
        changed(&inventory.firewalls, |_| true, |firewall| of.firewall(firewall)),
        changed(&inventory.policies, |_| true, |policy| of.policy(&policy.id, 0)),
        changed(&inventory.rule_groups, only_allows, |group| of.rule_holder(id::parent(&group.id))),
        changed(&inventory.ip_group_entries, |_| true, |entry| of.ip_group(id::parent(&entry.id))),
        changed(&inventory.route_tables, |_| true, |table| of.route_table(&table.id)),
        changed(&inventory.routes, |_| false, |route| of.route_table(id::parent(&route.id))),
        changed(
            &inventory.security_rules,
            |rule| rule.access == Ok(crate::inventory::Access::Allow),
            |rule| of.attached(&inventory.security_group_links, id::parent(&rule.id)),
        ),
        changed(&inventory.route_table_links, |_| false, subnet_link),
        changed(&inventory.security_group_links, |_| false, subnet_link),
        changed(&inventory.nat_gateway_links, |_| false, subnet_link),
        changed(
            &inventory.peerings,
            |_| true,
            |peering| {
                peering
                    .data
                    .remote
                    .clone()
                    .ok()
                    .filter(|remote| of.is_hub(id::parent(&peering.id)) && !of.is_held(remote))
            },
        ),
        changed(
            &inventory.devices,
            |_| true,
            |device| {
                of.serving_from(device.data.ip_configs.as_deref().ok()?)
                    .filter(|_| device.data.serves_others())
            },
        ),
        changed(
            &inventory.dns_servers,
            |_| false,
            |setting| Some(id::parent(&setting.id)).filter(|vnet| !of.is_held(vnet)).map(Id::from),
        ),
        changed(&inventory.zone_links, |_| true, |link| of.resolving_in(link.data.target.as_ref().ok()?)),
        changed(
            &inventory.records,
            |_| true,
            |record| of.linked(&inventory.zone_links, id::parent(&record.id)),
        ),
        changed(&inventory.ruleset_links, |_| false, |link| of.resolving_in(link.data.target.as_ref().ok()?)),
        changed(
            &inventory.forwarding_rules,
            |_| false,
            |rule| of.linked(&inventory.ruleset_links, id::parent(&rule.id)),
        ),
        changed(&inventory.routing_intents, |_| false, |intent| of.hub(id::parent(&intent.id))),
        changed(
            &inventory.hub_connections,
            |_| true,
            |connection| connection.data.vnet.clone().ok().filter(|vnet| !of.is_held(vnet)),
        ),
    ];
    for (origin, unseen) in changes.into_iter().flatten() {
        found.entry(unseen).or_default().push(origin);
    }
    let finding = |(unseen, origins): (Id, Vec<&Origin>)| {
        let message = format!(
            "cannot tell what this change does to clusters that depend on it through {}",
            id::name(&unseen)
        );
        let finding = Finding::new(&DEPENDANTS_UNSEEN, Severity::Unknown, message)
            .label(format!("{} is not in the inputs", id::name(&unseen)));
        origins.into_iter().fold(finding, Finding::cause).cause(&Origin::new(unseen))
    };
    found.into_iter().map(finding).collect()
}

/// The changed objects of a table that have an unseen dependant. A new object counts unless `is_harmless`.
fn changed<T: PartialEq>(
    table: &Table<T>,
    is_harmless: impl Fn(&T) -> bool,
    dependant: impl Fn(&Object<T>) -> Unseen,
) -> Vec<(&Origin, Id)> {
    let changes = table
        .changes()
        .filter(|(before, after)| before.is_some() || after.is_some_and(|after| !is_harmless(&after.data)));
    changes
        .filter_map(|(before, after)| {
            Some((&after.or(before)?.origin, before.or(after).and_then(&dependant)?))
        })
        .collect()
}

impl Dependants<'_> {
    /// Whether a configuration in the inputs manages the VNet, and so would hold its clusters.
    fn is_held(&self, vnet: &str) -> bool {
        self.inventory.vnets.get(vnet).is_some_and(Object::is_managed)
            || self.inventory.vnets.before(vnet).is_some()
    }

    /// Whether the VNet holds something that serves its peers.
    fn is_hub(&self, vnet: &str) -> bool {
        self.inventory.subnets.below(vnet).any(|subnet| self.serves(&subnet.id))
    }

    fn serves(&self, subnet: &str) -> bool {
        let devices = self.inventory.devices.iter().filter(|device| device.data.serves_others());
        let mut configs = devices.flat_map(|device| device.data.ip_configs.iter().flatten());
        matches!(id::name(subnet), "azurefirewallsubnet" | "gatewaysubnet")
            || configs.any(|config| config.subnet.as_ref().is_ok_and(|own| own.as_deref() == Some(subnet)))
    }

    /// An existing hub's peer. One that is peered by this plan has not depended on it yet.
    fn peer(&self, vnet: &str) -> Unseen {
        let Some(object) = self.inventory.vnets.get(vnet).filter(|vnet| vnet.read.is_ok()) else {
            return Some(vnet.into());
        };
        let peers = self.links.of(vnet).iter().filter(|link| !link.is_new() && !object.is_new());
        let unplaced = self
            .inventory
            .peerings
            .below(vnet)
            .filter(|peering| peering.data.remote.is_err() && !peering.is_new());
        let unheld = peers.map(|link| &link.remote.id).find(|peer| !self.is_held(peer));
        unheld.into_iter().chain(unplaced.map(|peering| &peering.id)).next().cloned()
    }

    fn hub(&self, hub: &str) -> Unseen {
        let connections = self.inventory.hub_connections.below(hub).filter(|connection| !connection.is_new());
        let spoke = connections
            .filter_map(|connection| connection.data.vnet.clone().ok())
            .find(|vnet| !self.is_held(vnet));
        spoke.or_else(|| (!self.inventory.hubs.get(hub).is_some_and(Object::is_managed)).then(|| hub.into()))
    }

    fn serving_from(&self, configs: &[IpConfig]) -> Unseen {
        configs
            .iter()
            .filter_map(|config| config.subnet.clone().ok().flatten())
            .find_map(|subnet| self.peer(id::parent(&subnet)))
    }

    fn firewall(&self, firewall: &Object<Firewall>) -> Unseen {
        if firewall.data.policy.is_err() || firewall.data.ip_configs.is_err() {
            return Some(firewall.id.clone());
        }
        let hub = firewall.data.hub.iter().flatten().find_map(|place| self.hub(&place.hub));
        hub.or_else(|| self.serving_from(firewall.data.ip_configs.as_deref().ok()?))
            .filter(|_| !firewall.is_new())
    }

    fn rule_holder(&self, holder: &str) -> Unseen {
        match self.inventory.firewalls.get(holder) {
            Some(firewall) => self.firewall(firewall),
            None => self.policy(holder, 0),
        }
    }

    fn policy(&self, policy: &str, depth: usize) -> Unseen {
        const DEEPEST: usize = 8;
        let (firewalls, policies) = (&self.inventory.firewalls, &self.inventory.policies);
        let Some(object) = policies.get(policy).or(policies.before(policy)) else {
            return Some(policy.into());
        };
        let is_it = |id: &willjoin_inventory::Known<Option<Id>>| {
            id.as_ref().map_or(true, |id| id.as_deref() == Some(policy))
        };
        let foreign = object
            .data
            .users
            .iter()
            .find(|user| firewalls.get(user).is_none() && policies.get(user).is_none());
        let foreign = foreign
            .filter(|user| firewalls.before(user).is_none() && policies.before(user).is_none())
            .cloned();
        let mut children = policies.iter().filter(|child| is_it(&child.data.parent) && depth < DEEPEST);
        foreign
            .or_else(|| {
                firewalls
                    .iter()
                    .filter(|firewall| is_it(&firewall.data.policy))
                    .find_map(|firewall| self.firewall(firewall))
            })
            .or_else(|| children.find_map(|child| self.policy(&child.id, depth + 1)))
    }

    fn ip_group(&self, group: &str) -> Unseen {
        let names_it = |rules: &RuleGroup| {
            let rules = rules
                .network
                .iter()
                .chain(&rules.application)
                .flatten()
                .flat_map(|collection| collection.rules.iter().flatten());
            rules
                .flat_map(|rule| rule.source.iter().chain(&rule.addresses))
                .any(|address| *address == Ok(Address::Of(group.into())))
        };
        self.inventory
            .rule_groups
            .iter()
            .filter(|rules| names_it(&rules.data))
            .find_map(|rules| self.rule_holder(id::parent(&rules.id)))
    }

    /// An existing subnet that another state manages, or the peers that a hub's subnet serves.
    fn subnet(&self, subnet: &str) -> Unseen {
        let object = self.inventory.subnets.get(subnet).filter(|subnet| !subnet.is_new())?;
        let has_nodes = self
            .inventory
            .pools
            .iter()
            .any(|pool| pool.data.subnet.as_ref().is_ok_and(|own| own.as_deref() == Some(subnet)));
        match object.is_managed() || has_nodes {
            true => self.peer(id::parent(subnet)).filter(|_| self.serves(subnet)),
            false => Some(object.id.clone()),
        }
    }

    fn attached(&self, links: &Table<Attachment>, target: &str) -> Unseen {
        links
            .iter()
            .filter(|link| link.data.target.as_deref() == Ok(target))
            .find_map(|link| self.subnet(id::parent(&link.id)))
    }

    fn route_table(&self, table: &str) -> Unseen {
        let Some(object) =
            self.inventory.route_tables.get(table).or(self.inventory.route_tables.before(table))
        else {
            return Some(table.into());
        };
        let listed = object.data.subnets.iter().find_map(|subnet| self.subnet(subnet));
        listed
            .or_else(|| self.attached(&self.inventory.route_table_links, table))
            .filter(|_| !object.is_new())
    }

    /// A VNet that is linked to a zone or ruleset, or the peers that ask a server in it.
    fn resolving_in(&self, vnet: &str) -> Unseen {
        if self.is_held(vnet) { self.peer(vnet).filter(|_| self.is_hub(vnet)) } else { Some(vnet.into()) }
    }

    fn linked(&self, links: &Table<Attachment>, owner: &str) -> Unseen {
        links
            .below(owner)
            .filter(|link| !link.is_new())
            .find_map(|link| self.resolving_in(link.data.target.as_ref().ok()?))
    }
}
