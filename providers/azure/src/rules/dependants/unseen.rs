//! Follows who depends on an object, to the edge of what the inputs hold.

use std::collections::HashSet;

use willjoin_model::IpSet;
use willjoin_records::{Change, Known, Object, Table};

use crate::id::{self, Id};
use crate::inventory::{
    Address, Attachment, Device, Firewall, HubConnection, Inventory, IpConfig, Referrers, RuleGroup, Subnet,
};
use crate::links::Links;

/// How many generations of child policies are followed.
const DEEPEST_POLICY: usize = 8;

/// The networks, firewalls and policies whose clusters are outside the inputs.
pub(super) type Unseen = Vec<Id>;

/// Each method gives the unseen dependants of the kind of object that it is named after.
pub(super) struct Dependants<'a> {
    inventory: &'a Inventory,
    links: &'a Links<'a>,
    table_users: Referrers<'a, Attachment>,
    group_users: Referrers<'a, Attachment>,
    /// The subnets of appliances and resolvers.
    serving: HashSet<&'a str>,
    node_subnets: HashSet<&'a str>,
}

impl<'a> Dependants<'a> {
    pub(super) fn new(inventory: &'a Inventory, links: &'a Links<'a>) -> Self {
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

    /// Whether a cloud reported a subnet that can hold nodes, but not the clusters of its subscription.
    fn hides_clusters(&self, subnet: &Object<Subnet>) -> bool {
        subnet.is_observed
            && subnet.data.can_hold_nodes(&subnet.id)
            && self.inventory.clusters.gap(&subnet.id).is_some()
    }

    fn any_hides_clusters(&self, vnet: &str) -> bool {
        self.inventory.subnets.below(vnet).any(|subnet| self.hides_clusters(subnet))
    }

    /// The VNet, unless the configuration that manages it or the cloud's list would hold its clusters.
    pub(super) fn unheld(&self, vnet: &str) -> Option<Id> {
        let vnets = &self.inventory.vnets;
        let is_held = |vnet: &Object<_>| vnet.is_managed() && !self.any_hides_clusters(&vnet.id);
        (!vnets.get(vnet).is_some_and(is_held) && vnets.before(vnet).is_none()).then(|| vnet.into())
    }

    /// The same for the VNet that a setting names.
    pub(super) fn named(&self, vnet: &Known<Id>) -> Unseen {
        vnet.iter().filter_map(|vnet| self.unheld(vnet)).collect()
    }

    /// Whether the VNet holds something that serves its peers.
    pub(super) fn is_hub(&self, vnet: &str) -> bool {
        self.inventory.subnets.below(vnet).any(|subnet| self.serves(&subnet.id))
    }

    fn serves(&self, subnet: &str) -> bool {
        matches!(id::name(subnet), "azurefirewallsubnet" | "gatewaysubnet") || self.serving.contains(subnet)
    }

    /// An existing hub's peers, and those of the hubs among them, which may pass their traffic on.
    /// One that is peered by this plan has not depended on it yet.
    fn peers(&self, vnet: &str) -> Unseen {
        let (vnets, peerings) = (&self.inventory.vnets, &self.inventory.peerings);
        let (mut unseen, mut met, mut hubs) = (Vec::new(), HashSet::from([vnet]), vec![vnet]);
        while let Some(id) = hubs.pop() {
            let Some(hub) = vnets.get(id).filter(|hub| hub.read.is_ok()) else {
                unseen.push(id.into());
                continue;
            };
            if hub.is_new() {
                continue;
            }
            if self.any_hides_clusters(id) || !hub.is_observed && vnets.gap(id).is_some() {
                unseen.push(hub.id.clone());
            }
            for peer in self.links.of(id).iter().filter(|link| !link.is_new()).map(|link| &*link.remote.id) {
                match self.unheld(peer) {
                    Some(peer) => unseen.push(peer),
                    None if met.insert(peer) && self.is_hub(peer) => hubs.push(peer),
                    None => {}
                }
            }
            let unplaced = peerings.below(id).filter(|half| !half.is_new() && half.data.remote.is_err());
            unseen.extend(unplaced.map(|half| half.id.clone()));
        }
        unseen
    }

    /// Spokes often manage both halves of their peering, so a hub's plan shows them only as its rules' sources.
    fn strangers(&self, firewall: &Object<Firewall>, vnet: &str) -> Option<Id> {
        let (inventory, groups) = (self.inventory, &self.inventory.rule_groups);
        let peers = self.links.of(vnet).iter().map(|link| link.remote);
        let networks: Vec<_> = inventory.vnets.get(vnet).into_iter().chain(peers).collect();
        let mut subnets = networks.iter().flat_map(|vnet| inventory.subnets.below(&vnet.id));
        if inventory.vnets.get(vnet).is_some_and(|hub| hub.is_observed)
            || subnets.any(|subnet| self.node_subnets.contains(&*subnet.id))
        {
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

    pub(super) fn hub(&self, hub: &str) -> Unseen {
        let connections = self.inventory.hub_connections.below(hub).filter(|connection| !connection.is_new());
        let spoke = |connection: &Object<HubConnection>| match &connection.data.vnet {
            Ok(vnet) => self.unheld(vnet),
            Err(_) => Some(hub.into()),
        };
        let is_held = self.inventory.hubs.get(hub).is_some_and(Object::is_managed);
        connections.filter_map(spoke).chain((!is_held).then(|| hub.into())).collect()
    }

    pub(super) fn device(&self, device: &Device) -> Unseen {
        device
            .subnets()
            .filter(|_| device.serves_others())
            .flat_map(|subnet| self.peers(id::parent(subnet)))
            .collect()
    }

    pub(super) fn firewall(&self, firewall: &Object<Firewall>) -> Unseen {
        let (Ok(_), Ok(configs)) = (&firewall.data.policy, &firewall.data.ip_configs) else {
            return vec![firewall.id.clone()];
        };
        if firewall.is_new() {
            return Vec::new();
        }
        let mut unseen: Unseen =
            firewall.data.hub.iter().flatten().flat_map(|place| self.hub(&place.hub)).collect();
        if let Some(vnet) = configs.iter().find_map(IpConfig::known_subnet).map(|subnet| id::parent(subnet)) {
            unseen.extend(self.peers(vnet));
            if unseen.is_empty() {
                unseen.extend(self.strangers(firewall, vnet));
            }
        }
        unseen
    }

    pub(super) fn rule_holder(&self, holder: &str) -> Unseen {
        match self.inventory.firewalls.get(holder) {
            Some(firewall) => self.firewall(firewall),
            None => self.policy(holder, 0),
        }
    }

    pub(super) fn policy(&self, policy: &str, depth: usize) -> Unseen {
        let (firewalls, policies) = (&self.inventory.firewalls, &self.inventory.policies);
        let Some(object) = policies.get(policy).or(policies.before(policy)) else {
            return vec![policy.into()];
        };
        let is_held = |user: &Id| {
            firewalls.get(user).or(firewalls.before(user)).is_some()
                || policies.get(user).or(policies.before(user)).is_some()
        };
        let may_be_it = |id: &Known<Option<Id>>| id.as_ref().map_or(true, |id| id.as_deref() == Some(policy));
        let users = firewalls.iter().filter(|firewall| may_be_it(&firewall.data.policy));
        let children = policies
            .iter()
            .filter(|child| depth < DEEPEST_POLICY && child.data.parent == Ok(Some(object.id.clone())));
        let foreign = object.data.users.iter().filter(|user| !is_held(user)).cloned();
        foreign
            .chain(users.flat_map(|firewall| self.firewall(firewall)))
            .chain(children.flat_map(|child| self.policy(&child.id, depth + 1)))
            .collect()
    }

    pub(super) fn ip_group(&self, group: &str) -> Unseen {
        let names_it = |rules: &&Object<RuleGroup>| {
            let rules = rules.data.collections().flat_map(|collection| collection.rules.iter().flatten());
            let ends = rules.flat_map(|rule| rule.source.iter().chain(&rule.addresses));
            ends.flatten().filter_map(Address::owner).any(|owner| &**owner == group)
        };
        let users = self
            .inventory
            .rule_groups
            .iter()
            .filter(|rules| names_it(rules) || rules.is_observed && rules.read.is_err());
        users.flat_map(|rules| self.rule_holder(id::parent(&rules.id))).collect()
    }

    /// The VNets that a collection of admin rules applies to.
    pub(super) fn governed(&self, collection: &str) -> Unseen {
        let Some(object) = self.inventory.admin_collections.get(collection) else {
            return vec![collection.into()];
        };
        let members = |group: &Id| {
            let mut members = self.inventory.group_members.below(group).peekable();
            // Without static members, Azure Policy picks them.
            let dynamic = members.peek().is_none().then(|| group.clone());
            members.flat_map(|member| self.named(&member.data.target)).chain(dynamic).collect::<Unseen>()
        };
        object.data.network_groups.iter().flatten().flat_map(members).collect()
    }

    /// An existing subnet that another state manages, or the peers that a hub's subnet serves.
    pub(super) fn subnet(&self, subnet: &str) -> Unseen {
        match self.inventory.subnets.get(subnet).filter(|subnet| !subnet.is_new()) {
            Some(object) if self.serves(subnet) && object.is_managed() => self.peers(id::parent(subnet)),
            Some(object) if self.hides_clusters(object) => vec![object.id.clone()],
            Some(object) if !object.is_managed() && !self.node_subnets.contains(subnet) => {
                vec![object.id.clone()]
            }
            _ => Vec::new(),
        }
    }

    fn attached(&self, users: &Referrers<'_, Attachment>, target: &str) -> Unseen {
        users.of(target).flat_map(|link| self.subnet(id::parent(&link.id))).collect()
    }

    pub(super) fn security_group(&self, group: &str) -> Unseen {
        let mut unseen = self.attached(&self.group_users, group);
        // Only a subnet says which group it has, so a failed list of them hides the group's users.
        let is_new = self.inventory.security_groups.get(group).is_some_and(Object::is_new);
        unseen.extend(self.inventory.subnets.gap(group).filter(|_| !is_new).map(|_| group.into()));
        unseen
    }

    pub(super) fn route_table(&self, table: &str) -> Unseen {
        let tables = &self.inventory.route_tables;
        match tables.get(table).or(tables.before(table)) {
            None => vec![table.into()],
            Some(object) if object.is_new() => Vec::new(),
            Some(object) => {
                let listed = object.data.subnets.iter().flat_map(|subnet| self.subnet(subnet));
                listed.chain(self.attached(&self.table_users, table)).collect()
            }
        }
    }

    /// The VNet that a zone or ruleset is linked to, or the peers that ask a server in it.
    pub(super) fn resolving_in(&self, link: &Object<Attachment>) -> Unseen {
        let Ok(vnet) = &link.data.target else {
            // It stands for the links that could not be listed.
            return Vec::from_iter(link.is_observed.then(|| id::parent(&link.id).into()));
        };
        match self.unheld(vnet) {
            None if self.is_hub(vnet) => self.peers(vnet),
            unheld => Vec::from_iter(unheld),
        }
    }

    pub(super) fn linked(&self, links: &Table<Attachment>, owner: &str) -> Unseen {
        links.below(owner).filter(|link| !link.is_new()).flat_map(|link| self.resolving_in(link)).collect()
    }
}
