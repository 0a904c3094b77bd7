//! Azure's objects, typed, in Azure's own words. Children stand apart from their parents, so that
//! sources can be merged one object at a time.

mod aks;
mod dns;
mod firewall;
mod index;
mod network;
mod security;

use std::collections::{HashMap, HashSet};

use willjoin_model::{IpSet, Origin};
use willjoin_records::{Change, Known, Object, Table, Unread};

pub(crate) use self::aks::*;
pub(crate) use self::dns::*;
pub(crate) use self::firewall::*;
pub(crate) use self::index::Referrers;
pub(crate) use self::network::*;
pub(crate) use self::security::*;
use crate::id::{self, Id};

/// Everything that the inputs say of Azure.
#[derive(Debug, Default)]
pub(crate) struct Inventory {
    pub(crate) vnets: Table<Vnet>,
    pub(crate) dns_servers: Table<DnsServers>,
    pub(crate) subnets: Table<Subnet>,
    /// The subnets whose every occupant is among the firewalls, devices and private endpoints.
    pub(crate) censuses: Table<Bare>,
    pub(crate) route_table_links: Table<Attachment>,
    pub(crate) security_group_links: Table<Attachment>,
    pub(crate) nat_gateway_links: Table<Attachment>,
    pub(crate) peerings: Table<Peering>,
    pub(crate) route_tables: Table<RouteTable>,
    pub(crate) routes: Table<Route>,
    pub(crate) nat_gateways: Table<Bare>,
    pub(crate) nat_addresses: Table<Attachment>,
    pub(crate) public_ips: Table<PublicIp>,
    pub(crate) devices: Table<Device>,
    pub(crate) gateways: Table<Gateway>,
    /// Whether an input connects some gateway or Route Server to a peer.
    pub(crate) has_site_connections: bool,
    pub(crate) hubs: Table<Hub>,
    pub(crate) hub_connections: Table<HubConnection>,
    pub(crate) routing_intents: Table<RoutingIntent>,
    /// A hub's route tables and their routes. What they say is not modelled.
    pub(crate) hub_routes: Table<Bare>,
    /// The connections over which hubs learn routes from other sites.
    pub(crate) hub_branches: Table<Bare>,

    pub(crate) security_groups: Table<Bare>,
    pub(crate) security_rules: Table<SecurityRule>,
    pub(crate) admin_collections: Table<AdminCollection>,
    pub(crate) admin_rules: Table<SecurityRule>,
    pub(crate) group_members: Table<Attachment>,
    pub(crate) deployments: Table<Deployment>,

    pub(crate) firewalls: Table<Firewall>,
    pub(crate) policies: Table<Policy>,
    pub(crate) rule_groups: Table<RuleGroup>,
    pub(crate) ip_groups: Table<Bare>,
    pub(crate) ip_group_entries: Table<IpGroupEntry>,

    pub(crate) zones: Table<Bare>,
    pub(crate) zone_links: Table<Attachment>,
    /// The links that look a name up publicly when their zone lacks it.
    pub(crate) zone_fallbacks: Table<Bare>,
    pub(crate) records: Table<DnsRecord>,
    pub(crate) private_endpoints: Table<PrivateEndpoint>,
    pub(crate) zone_groups: Table<ZoneGroup>,
    pub(crate) rulesets: Table<Ruleset>,
    pub(crate) ruleset_links: Table<Attachment>,
    pub(crate) forwarding_rules: Table<ForwardingRule>,
    pub(crate) dns_policies: Table<Bare>,
    pub(crate) dns_policy_links: Table<Attachment>,
    pub(crate) dns_security_rules: Table<DnsSecurityRule>,
    pub(crate) domain_lists: Table<DomainList>,

    pub(crate) clusters: Table<Cluster>,
    /// By the cluster's id.
    pub(crate) cluster_states: Table<ClusterState>,
    pub(crate) pools: Table<Pool>,
    /// The node classes of files that are given without any of Azure's objects.
    pub(crate) lone_classes: Table<Pool>,
    /// Whether a Helm release installs Karpenter, in place of node auto-provisioning.
    pub(crate) runs_karpenter: bool,
    pub(crate) extensions: Table<Bare>,
    pub(crate) identities: Table<Identity>,
    pub(crate) role_assignments: Table<RoleAssignment>,
    pub(crate) registries: Table<Registry>,
    pub(crate) cache_rules: Table<CacheRule>,
    pub(crate) encryption_sets: Table<EncryptionSet>,
    pub(crate) vaults: Table<Vault>,
    /// Whom each access policy of a vault is for.
    pub(crate) vault_policies: Table<Known<Principal>>,
    /// Whether a plan has something that may grant roles and is not read, such as a group or a command.
    pub(crate) may_grant_unseen: bool,
    /// Whether a plan registers a resource provider.
    pub(crate) registers_providers: bool,
    /// When the latest plan was made, if an input says so.
    pub(crate) planned_at: Option<String>,

    /// The objects, of any type, that a plan creates, replaces or deletes.
    pub(crate) made_or_deleted: HashMap<Id, Change>,
    /// The clusters and pools that a plan changes in a way that makes nodes.
    pub(crate) relaunching: HashSet<Id>,
    /// What plans do that none of the tables shows.
    pub(crate) unapplied: Vec<Unread>,
    /// The subscriptions that were read in this run, and the top-level objects that Azure showed there.
    pub(crate) shown_live: HashMap<String, HashSet<String>>,
    /// Whether some objects came from an export, whose lists are taken to be whole.
    pub(crate) has_exports: bool,
}

/// An object that is only the parent of its children.
#[derive(Debug, PartialEq)]
pub(crate) struct Bare;

/// Ties the object above its id to another: a subnet to a route table, a zone to a VNet.
#[derive(Debug, PartialEq)]
pub(crate) struct Attachment {
    pub(crate) target: Known<Id>,
}

/// An address as a setting or a rule gives it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Address {
    Literal(IpSet),
    /// The address that Azure will give this object, or the members of this IP or application group.
    Of(Id),
    /// A service tag, in lower case.
    Tag(String),
}

impl Address {
    pub(crate) fn literal(&self) -> Option<&IpSet> {
        if let Self::Literal(set) = self { Some(set) } else { None }
    }

    pub(crate) fn owner(&self) -> Option<&Id> {
        if let Self::Of(owner) = self { Some(owner) } else { None }
    }
}

/// A list of which any element, or all the rest, may be unknown.
pub(crate) type Addresses = Vec<Known<Address>>;

/// The object `id`, if the inputs hold it. `kind` names it in the gap, which blames `referrer`.
pub(crate) fn find<'t, T>(
    table: &'t Table<T>,
    id: &str,
    kind: &str,
    referrer: &Origin,
) -> Known<&'t Object<T>> {
    let object = table.get(id).ok_or_else(|| missing(table, id, kind, referrer))?;
    object.read.clone().map(|()| object)
}

/// Why the inputs do not hold the object `id`.
pub(crate) fn missing<T>(table: &Table<T>, id: &str, kind: &str, referrer: &Origin) -> Unread {
    let what = format!("{kind} {}", id::name(id));
    match table.gap(id) {
        Some(gap) => gap.hiding(referrer, &what, id),
        None => Unread::object(referrer, &what, id),
    }
}

/// An object attached to a subnet, and the attachment.
pub(crate) struct Attached<'t, T> {
    pub(crate) link: &'t Origin,
    pub(crate) object: &'t Object<T>,
}

impl Inventory {
    /// Whether a rule or a route has a regional service tag, or a firewall lists an API server's name.
    pub(crate) fn names_a_region(&self) -> bool {
        let collections = self.rule_groups.iter().flat_map(|group| group.data.collections());
        let of_firewalls: Vec<_> =
            collections.flat_map(|collection| collection.rules.iter().flatten()).collect();
        let of_groups =
            self.security_rules.iter().chain(self.admin_rules.iter()).flat_map(|rule| &rule.data.destination);
        let of_routes = self.routes.iter().filter_map(|route| match &route.data.destination {
            Ok(Destination::Named(address)) => Some(address),
            _ => None,
        });
        let mut addresses =
            of_groups.chain(of_firewalls.iter().flat_map(|rule| &rule.addresses)).flatten().chain(of_routes);
        addresses.any(|address| matches!(address, Address::Tag(tag) if tag.contains('.')))
            || of_firewalls
                .iter()
                .flat_map(|rule| rule.fqdns.iter().flatten())
                .any(|name| name.contains("azmk8s"))
    }

    pub(crate) fn route_table_of(&self, subnet: &Object<Subnet>) -> Known<Option<Attached<'_, RouteTable>>> {
        attached(&self.route_table_links, &self.route_tables, "route table", subnet)
    }

    pub(crate) fn security_group_of<T>(&self, owner: &Object<T>) -> Known<Option<Attached<'_, Bare>>> {
        attached(&self.security_group_links, &self.security_groups, "security group", owner)
    }

    pub(crate) fn nat_gateway_of(&self, subnet: &Object<Subnet>) -> Known<Option<Attached<'_, Bare>>> {
        attached(&self.nat_gateway_links, &self.nat_gateways, "NAT gateway", subnet)
    }

    /// A table's routes, if all of them are known to be there.
    pub(crate) fn routes_of(&self, table: &Object<RouteTable>) -> Known<Vec<&Object<Route>>> {
        self.routes.complete()?;
        Ok(self.routes.below(&table.id).collect())
    }

    pub(crate) fn vnet_of(&self, subnet: &str) -> Option<&Object<Vnet>> {
        self.vnets.get(id::parent(subnet))
    }

    /// An error when a network manager may deploy one of these to the VNet, since neither is modelled.
    pub(crate) fn unmanaged(&self, vnet: &Object<Vnet>, kinds: &[Deploys]) -> Known<()> {
        let applies = |deployment: &&Object<Deployment>| {
            deployment.data.may_apply_to(vnet)
                && deployment.data.kind.as_ref().map_or(true, |kind| kinds.contains(kind))
        };
        self.deployments.iter().find(applies).map_or(Ok(()), |deployment| {
            Err(Unread::part(
                &deployment.origin,
                "the connectivity and routes that it deploys are not modelled",
            ))
        })
    }

    /// The setting that gives a VNet servers other than Azure's own.
    pub(crate) fn dns_servers_of(&self, vnet: &Object<Vnet>) -> Known<Option<&Object<DnsServers>>> {
        match self.dns_servers.below(&vnet.id).next() {
            Some(setting) => Ok(Some(setting).filter(|setting| !setting.data.servers.is_empty())),
            None => vnet.read.clone().and(self.dns_servers.complete()).map(|()| None),
        }
    }
}

fn attached<'t, O, T>(
    links: &'t Table<Attachment>,
    targets: &'t Table<T>,
    kind: &str,
    owner: &Object<O>,
) -> Known<Option<Attached<'t, T>>> {
    let Some(link) = links.below(&owner.id).next() else {
        return owner.read.clone().and(links.complete()).map(|()| None);
    };
    let object = find(targets, &link.data.target.clone()?, kind, &link.origin)?;
    Ok(Some(Attached { link: &link.origin, object }))
}
