//! Changes to a hub whose effect falls on networks that the inputs do not show.

use std::collections::{BTreeMap, HashSet};

use willjoin_inventory::rules::DEPENDANTS_UNSEEN;
use willjoin_inventory::{Change, Known, Object, Table};
use willjoin_model::{Finding, IpSet, Origin, Severity};

use crate::id::{self, Id};
use crate::inventory::{
    Access, Address, Attachment, Device, Firewall, Inventory, IpConfig, Referrers, RuleGroup, SecurityRule,
};
use crate::links::Links;

/// How many generations of child policies are followed.
const DEEPEST_POLICY: usize = 8;

/// A network, firewall or policy outside the inputs.
type Unseen = Option<Id>;

/// The changed objects, by the unseen dependant of each.
#[derive(Default)]
struct Changes<'a>(BTreeMap<Id, Vec<&'a Origin>>);

/// Follows who depends on what. Each method gives the first dependant that the inputs do not hold.
struct Dependants<'a> {
    inventory: &'a Inventory,
    links: &'a Links<'a>,
    table_users: Referrers<'a, Attachment>,
    group_users: Referrers<'a, Attachment>,
    /// The subnets of appliances and resolvers.
    serving: HashSet<&'a str>,
    node_subnets: HashSet<&'a str>,
}

pub(super) fn check<'a>(inventory: &'a Inventory, links: &'a Links<'a>) -> Vec<Finding> {
    let of = Dependants::new(inventory, links);
    let mut changes = Changes::default();
    changes.add_filtering(&of);
    changes.add_routing(&of);
    changes.add_dns(&of);
    let finding = |(unseen, origins): (Id, Vec<&Origin>)| {
        let name = id::name(&unseen);
        let message =
            format!("cannot tell what this change does to clusters that depend on it through {name}");
        let finding = Finding::new(&DEPENDANTS_UNSEEN, Severity::Unknown, message)
            .label(format!("{name} is not in the inputs"));
        origins.into_iter().fold(finding, Finding::cause).cause(&Origin::new(unseen))
    };
    changes.0.into_iter().map(finding).collect()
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
    /// Adds the objects of a table that the plan alters or deletes, and the new ones that are not harmless.
    fn add<T: PartialEq>(
        &mut self,
        table: &'a Table<T>,
        is_harmless: impl Fn(&T) -> bool,
        dependant: impl Fn(&Object<T>) -> Unseen,
    ) {
        for (before, after) in table.changes() {
            let affected = before.or(after.filter(|after| !is_harmless(&after.data)));
            if let Some((unseen, changed)) = affected.and_then(&dependant).zip(after.or(before)) {
                self.0.entry(unseen).or_default().push(&changed.origin);
            }
        }
    }

    fn add_filtering(&mut self, of: &Dependants<'a>) {
        let all = of.inventory;
        let only_allows = |group: &RuleGroup| group.collections().all(|rules| rules.allows == Ok(true));
        let allows = |rule: &SecurityRule| matches!(rule.access, Ok(Access::Allow | Access::AlwaysAllow));
        self.add(&all.firewalls, harmless, |firewall| of.firewall(firewall));
        self.add(&all.policies, harmless, |policy| of.policy(&policy.id, 0));
        self.add(&all.rule_groups, only_allows, |group| of.rule_holder(id::parent(&group.id)));
        self.add(&all.ip_group_entries, harmless, |entry| of.ip_group(id::parent(&entry.id)));
        self.add(&all.security_rules, allows, |rule| of.attached(&of.group_users, id::parent(&rule.id)));
        self.add(&all.security_group_links, intrusive, |link| of.subnet(id::parent(&link.id)));
        self.add(&all.admin_rules, allows, |rule| of.governed(id::parent(&rule.id)));
    }

    fn add_routing(&mut self, of: &Dependants<'a>) {
        let all = of.inventory;
        self.add(&all.route_tables, harmless, |table| of.route_table(&table.id));
        self.add(&all.routes, intrusive, |route| of.route_table(id::parent(&route.id)));
        self.add(&all.route_table_links, intrusive, |link| of.subnet(id::parent(&link.id)));
        self.add(&all.nat_gateway_links, intrusive, |link| of.subnet(id::parent(&link.id)));
        self.add(&all.peerings, harmless, |peering| {
            of.unheld(peering.data.remote.as_ref().ok()?).filter(|_| of.is_hub(id::parent(&peering.id)))
        });
        self.add(&all.devices, harmless, |device| of.device(&device.data));
        self.add(&all.routing_intents, intrusive, |intent| of.hub(id::parent(&intent.id)));
        self.add(&all.hub_connections, harmless, |connection| of.unheld(connection.data.vnet.as_ref().ok()?));
    }

    fn add_dns(&mut self, of: &Dependants<'a>) {
        let all = of.inventory;
        self.add(&all.dns_servers, intrusive, |setting| of.unheld(id::parent(&setting.id)));
        self.add(&all.zone_links, harmless, |link| of.resolving_in(link));
        self.add(&all.records, harmless, |record| of.linked(&all.zone_links, id::parent(&record.id)));
        self.add(&all.ruleset_links, intrusive, |link| of.resolving_in(link));
        self.add(&all.forwarding_rules, intrusive, |rule| {
            of.linked(&all.ruleset_links, id::parent(&rule.id))
        });
    }
}

impl<'a> Dependants<'a> {
    fn new(inventory: &'a Inventory, links: &'a Links<'a>) -> Self {
        let servers = inventory.devices.iter().filter(|device| device.data.serves_others());
        Self {
            inventory,
            links,
            table_users: Referrers::by_target(&inventory.route_table_links),
            group_users: Referrers::by_target(&inventory.security_group_links),
            serving: servers.flat_map(|device| device.data.subnets()).map(|subnet| &**subnet).collect(),
            node_subnets: inventory
                .pools
                .iter()
                .filter_map(|pool| pool.data.subnet.as_ref().ok()?.as_deref())
                .collect(),
        }
    }

    /// The VNet, unless a configuration in the inputs manages it and so would hold its clusters.
    fn unheld(&self, vnet: &str) -> Unseen {
        let vnets = &self.inventory.vnets;
        let is_held = vnets.get(vnet).is_some_and(Object::is_managed) || vnets.before(vnet).is_some();
        (!is_held).then(|| vnet.into())
    }

    /// Whether the VNet holds something that serves its peers.
    fn is_hub(&self, vnet: &str) -> bool {
        self.inventory.subnets.below(vnet).any(|subnet| self.serves(&subnet.id))
    }

    fn serves(&self, subnet: &str) -> bool {
        matches!(id::name(subnet), "azurefirewallsubnet" | "gatewaysubnet") || self.serving.contains(subnet)
    }

    /// An existing hub's peer. One that is peered by this plan has not depended on it yet.
    fn peer(&self, vnet: &str) -> Unseen {
        let Some(hub) = self.inventory.vnets.get(vnet).filter(|vnet| vnet.read.is_ok()) else {
            return Some(vnet.into());
        };
        if hub.is_new() {
            return None;
        }
        let mut peers = self.links.of(vnet).iter().filter(|link| !link.is_new());
        let mut halves = self.inventory.peerings.below(vnet).filter(|half| !half.is_new());
        let unplaced = || halves.find(|half| half.data.remote.is_err()).map(|half| half.id.clone());
        peers.find_map(|link| self.unheld(&link.remote.id)).or_else(unplaced)
    }

    /// Spokes often manage both halves of their peering, so a hub shows them only as its rules' sources.
    fn strangers(&self, firewall: &Object<Firewall>, vnet: &str) -> Unseen {
        let (inventory, groups) = (self.inventory, &self.inventory.rule_groups);
        let peers = self.links.of(vnet).iter().map(|link| link.remote);
        let networks: Vec<_> = inventory.vnets.get(vnet).into_iter().chain(peers).collect();
        let mut subnets = networks.iter().flat_map(|vnet| inventory.subnets.below(&vnet.id));
        if subnets.any(|subnet| self.node_subnets.contains(&*subnet.id)) {
            return None;
        }
        let seen: IpSet = networks.iter().filter_map(|vnet| vnet.data.addresses().ok()).collect();
        let holder = firewall.data.policy.iter().flatten().next().unwrap_or(&firewall.id);
        let as_it_was = groups.below(holder).map(|group| groups.before(&group.id).unwrap_or(group));
        as_it_was.chain(groups.deleted_below(holder)).filter(|group| group.change != Change::Create).find_map(
            |group| {
                let mut sources = group.data.allowing_rules().flat_map(|rule| rule.source.iter().flatten());
                let outside =
                    sources.find_map(|source| source.literal().filter(|range| !seen.overlaps(range)));
                let first = outside.and_then(|range| range.prefixes().into_iter().next());
                let unread = group.read.is_err().then(|| group.id.clone());
                first.map(|prefix| format!("the network at {}", prefix.addr()).into()).or(unread)
            },
        )
    }

    fn hub(&self, hub: &str) -> Unseen {
        let mut connections =
            self.inventory.hub_connections.below(hub).filter(|connection| !connection.is_new());
        let spoke = connections.find_map(|connection| self.unheld(connection.data.vnet.as_ref().ok()?));
        spoke.or_else(|| (!self.inventory.hubs.get(hub).is_some_and(Object::is_managed)).then(|| hub.into()))
    }

    fn device(&self, device: &Device) -> Unseen {
        device.subnets().filter(|_| device.serves_others()).find_map(|subnet| self.peer(id::parent(subnet)))
    }

    fn firewall(&self, firewall: &Object<Firewall>) -> Unseen {
        let (Ok(_), Ok(configs)) = (&firewall.data.policy, &firewall.data.ip_configs) else {
            return Some(firewall.id.clone());
        };
        let vnet = configs.iter().find_map(IpConfig::known_subnet).map(|subnet| id::parent(subnet));
        let in_vnet = || vnet.and_then(|vnet| self.peer(vnet).or_else(|| self.strangers(firewall, vnet)));
        let in_hub = firewall.data.hub.iter().flatten().find_map(|place| self.hub(&place.hub));
        in_hub.or_else(in_vnet).filter(|_| !firewall.is_new())
    }

    fn rule_holder(&self, holder: &str) -> Unseen {
        match self.inventory.firewalls.get(holder) {
            Some(firewall) => self.firewall(firewall),
            None => self.policy(holder, 0),
        }
    }

    fn policy(&self, policy: &str, depth: usize) -> Unseen {
        let (firewalls, policies) = (&self.inventory.firewalls, &self.inventory.policies);
        let Some(object) = policies.get(policy).or(policies.before(policy)) else {
            return Some(policy.into());
        };
        let is_held = |user: &Id| {
            firewalls.get(user).or(firewalls.before(user)).is_some()
                || policies.get(user).or(policies.before(user)).is_some()
        };
        let may_be_it = |id: &Known<Option<Id>>| id.as_ref().map_or(true, |id| id.as_deref() == Some(policy));
        let mut users = firewalls.iter().filter(|firewall| may_be_it(&firewall.data.policy));
        let mut children = policies
            .iter()
            .filter(|child| depth < DEEPEST_POLICY && child.data.parent == Ok(Some(object.id.clone())));
        let foreign = object.data.users.iter().find(|user| !is_held(user)).cloned();
        foreign
            .or_else(|| users.find_map(|firewall| self.firewall(firewall)))
            .or_else(|| children.find_map(|child| self.policy(&child.id, depth + 1)))
    }

    fn ip_group(&self, group: &str) -> Unseen {
        let names_it = |rules: &&Object<RuleGroup>| {
            let rules = rules.data.collections().flat_map(|collection| collection.rules.iter().flatten());
            let ends = rules.flat_map(|rule| rule.source.iter().chain(&rule.addresses));
            ends.flatten().filter_map(Address::owner).any(|owner| &**owner == group)
        };
        self.inventory
            .rule_groups
            .iter()
            .filter(names_it)
            .find_map(|rules| self.rule_holder(id::parent(&rules.id)))
    }

    /// A VNet that a collection of admin rules applies to.
    fn governed(&self, collection: &str) -> Unseen {
        let Some(object) = self.inventory.admin_collections.get(collection) else {
            return Some(collection.into());
        };
        object.data.network_groups.iter().flatten().find_map(|group| {
            let mut members = self.inventory.group_members.below(group).peekable();
            // Without static members, Azure Policy picks them.
            let dynamic = members.peek().is_none().then(|| group.clone());
            dynamic.or_else(|| members.find_map(|member| self.unheld(member.data.target.as_ref().ok()?)))
        })
    }

    /// An existing subnet that another state manages, or the peers that a hub's subnet serves.
    fn subnet(&self, subnet: &str) -> Unseen {
        let object = self.inventory.subnets.get(subnet).filter(|subnet| !subnet.is_new())?;
        if self.serves(subnet) && object.is_managed() {
            return self.peer(id::parent(subnet));
        }
        (!object.is_managed() && !self.node_subnets.contains(subnet)).then(|| object.id.clone())
    }

    fn attached(&self, users: &Referrers<'_, Attachment>, target: &str) -> Unseen {
        users.of(target).find_map(|link| self.subnet(id::parent(&link.id)))
    }

    fn route_table(&self, table: &str) -> Unseen {
        let tables = &self.inventory.route_tables;
        let Some(object) = tables.get(table).or(tables.before(table)) else { return Some(table.into()) };
        let listed = object.data.subnets.iter().find_map(|subnet| self.subnet(subnet));
        listed.or_else(|| self.attached(&self.table_users, table)).filter(|_| !object.is_new())
    }

    /// The VNet that a zone or ruleset is linked to, or the peers that ask a server in it.
    fn resolving_in(&self, link: &Object<Attachment>) -> Unseen {
        let vnet = link.data.target.as_ref().ok()?;
        self.unheld(vnet).or_else(|| self.is_hub(vnet).then(|| self.peer(vnet))?)
    }

    fn linked(&self, links: &Table<Attachment>, owner: &str) -> Unseen {
        links.below(owner).filter(|link| !link.is_new()).find_map(|link| self.resolving_in(link))
    }
}
