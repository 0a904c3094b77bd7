//! A cluster together with its pools, and what follows from their settings.

use ipnet::IpNet;
use willjoin_model::{Finding, Origin, Rule, Severity, Version};
use willjoin_records::{Change, Known, Object, Rank, Unread};

use crate::environment::Environment;
use crate::id::{self, Id};
use crate::inventory::{
    Bootstrap, Cluster, ClusterState, Inventory, Outbound, Plugin, Pool, PrivateEndpoint, Subnet, Surge, Vnet,
};

/// The node subnet of a VNet that AKS makes.
pub(crate) const MANAGED_SUBNET: &str = "10.224.0.0/16";
pub(crate) const ANY_REGION: &str = "*";
const DEFAULT_SERVICES: &str = "10.0.0.0/16";
const DEFAULT_PODS: &str = "10.244.0.0/16";
/// From this minor version on, the default surge is 10% rather than one node.
const PERCENT_SURGE_FROM: u16 = 32;

pub(crate) struct Aks<'i> {
    inventory: &'i Inventory,
    pub(crate) cluster: &'i Object<Cluster>,

    /// The pools to check, the first one first.
    pub(crate) pools: Vec<&'i Object<Pool>>,
    /// The pools that only a data source shows. They take addresses, but are not checked.
    pub(crate) other_pools: Vec<&'i Object<Pool>>,
    /// The subnet of the first pool, which holds the API server's private endpoint.
    /// `None` is a VNet of AKS's own, where Azure was not asked.
    pub(crate) home: Known<Option<&'i Object<Subnet>>>,
    /// What Azure says of it, if it was asked and the plan keeps the cluster.
    state: Option<&'i ClusterState>,
    /// The version of a rehearsed upgrade.
    upgrade_to: Option<Version>,
}

impl<'i> Aks<'i> {
    /// Every cluster that a configuration manages, or manages a pool of.
    pub(crate) fn all(inventory: &'i Inventory, upgrade_to: Option<Version>) -> Vec<Self> {
        let clusters = inventory.clusters.iter().map(|cluster| Self::new(inventory, cluster, upgrade_to));
        clusters.filter(|aks| !aks.pools.is_empty() || aks.cluster.rank > Rank::Lookup).collect()
    }

    fn new(inventory: &'i Inventory, cluster: &'i Object<Cluster>, upgrade_to: Option<Version>) -> Self {
        let mut pools: Vec<_> = inventory.pools.below(&cluster.id).collect();
        pools.sort_by_key(|pool| !is_first(cluster, pool));
        let first = cluster.read.clone().map(|()| pools.first());
        let state = inventory.cluster_states.get(&cluster.id).map(|state| &state.data);
        let home = first.and_then(|first| {
            match (first.map_or(Ok(None), |pool| subnet(inventory, &pool.data.subnet, &pool.origin))?, state)
            {
                (None, Some(state)) => managed_subnet(inventory, cluster, state).map(Some),
                (own, _) => Ok(own),
            }
        });
        let (pools, other_pools) = pools.into_iter().partition(|pool| pool.rank > Rank::Lookup);
        Self { inventory, cluster, pools, other_pools, home, state, upgrade_to }
    }

    pub(crate) fn settings(&self) -> &'i Cluster {
        &self.cluster.data
    }

    pub(crate) fn name(&self) -> &'i str {
        &self.cluster.name
    }

    /// A pool that names no subnet shares the first pool's.
    pub(crate) fn subnet_of(&self, pool: &Object<Pool>) -> Known<Option<&'i Object<Subnet>>> {
        subnet(self.inventory, &pool.data.subnet, &pool.origin)?
            .map_or_else(|| self.home.clone(), |subnet| Ok(Some(subnet)))
    }

    pub(crate) fn pod_subnet_of(&self, pool: &Object<Pool>) -> Known<Option<&'i Object<Subnet>>> {
        subnet(self.inventory, &pool.data.pod_subnet, &pool.origin)
    }

    pub(crate) fn api_subnet(&self) -> Known<Option<&'i Object<Subnet>>> {
        subnet(self.inventory, &self.settings().api.subnet, &self.cluster.origin)
    }

    /// The node subnets that are known and are not AKS's own, each once.
    pub(crate) fn subnets(&self) -> Vec<&'i Object<Subnet>> {
        let mut subnets: Vec<_> =
            self.pools.iter().filter_map(|pool| self.subnet_of(pool).ok().flatten()).collect();
        subnets.retain(|subnet| !self.has_made(subnet));
        subnets.sort_by_key(|subnet| &subnet.id);
        subnets.dedup_by_key(|subnet| &subnet.id);
        subnets
    }

    /// The subnet of the first pool, if it is known and is not AKS's own.
    pub(crate) fn known_home(&self) -> Option<&'i Object<Subnet>> {
        self.home.clone().ok().flatten().filter(|home| !self.has_made(home))
    }

    /// The nodes' VNet, if it is known.
    pub(crate) fn vnet(&self) -> Option<&'i Object<Vnet>> {
        let subnet = self.home.clone().ok().flatten().or_else(|| self.subnets().first().copied())?;
        self.inventory.vnet_of(&subnet.id)
    }

    pub(crate) fn region(&self) -> Known<&'i str> {
        let of_vnet = || self.vnet()?.data.region.as_deref().ok();
        self.settings().region.as_deref().or_else(|unread| of_vnet().ok_or_else(|| unread.clone()))
    }

    /// The region, or [`ANY_REGION`] if only apply settles it and no rule or route tells regions apart.
    pub(crate) fn region_or_any(&self) -> Known<&'i str> {
        self.region().or_else(|unread| {
            if self.cluster.is_new() && !self.inventory.names_a_region() {
                Ok(ANY_REGION)
            } else {
                Err(unread)
            }
        })
    }

    pub(crate) fn cloud(&self) -> Environment {
        self.region().map_or(Environment::Global, Environment::of_region)
    }

    /// Whether nodes find the API server through a private endpoint.
    pub(crate) fn has_private_endpoint(&self) -> Known<bool> {
        let api = &self.settings().api;
        Ok(!api.is_vnet_integrated.clone()? && api.is_private.clone()?)
    }

    /// Whether AKS made the subnet for this cluster. Flows cross it, but AKS sets no conditions on it.
    pub(crate) fn has_made(&self, subnet: &Object<Subnet>) -> bool {
        self.state.is_some_and(|state| is_made_for(self.cluster, state, subnet))
    }

    /// Whether Azure says that it is up, so that what AKS makes for it should exist.
    pub(crate) fn is_running(&self) -> bool {
        self.state.is_some_and(|state| state.is_running)
    }

    /// The private endpoint that AKS has made for the API server, if it has been read.
    pub(crate) fn api_endpoint(&self) -> Option<&'i Object<PrivateEndpoint>> {
        let (subscription, _) = id::split_subscription(&self.cluster.id)?;
        let group = format!("/subscriptions/{subscription}/resourcegroups/{}", self.state?.node_group);
        let network = format!("{group}/providers/microsoft.network");
        self.inventory.private_endpoints.get(&id::child(&network, "privateendpoints", "kube-apiserver"))
    }

    /// Whether its last operation failed.
    pub(crate) fn has_failed(&self) -> bool {
        self.state.is_some_and(|state| state.has_failed)
    }

    /// Whether it does without the Internet altogether.
    pub(crate) fn is_isolated(&self) -> bool {
        matches!(self.settings().network.outbound, Ok(Outbound::None | Outbound::Block))
            && matches!(self.settings().bootstrap, Ok(Bootstrap::Cache(_)))
    }

    pub(crate) fn service_ranges(&self) -> Known<Vec<IpNet>> {
        or_default(&self.settings().network.service_ranges, DEFAULT_SERVICES)
    }

    /// Empty when pods take their addresses from the VNet.
    pub(crate) fn pod_ranges(&self) -> Known<Vec<IpNet>> {
        match self.settings().network.plugin.clone()? {
            Plugin::Overlay | Plugin::Kubenet | Plugin::Default => {
                or_default(&self.settings().network.pod_ranges, DEFAULT_PODS)
            }
            Plugin::Azure | Plugin::None => Ok(Vec::new()),
        }
    }

    pub(crate) fn version(&self) -> Option<Version> {
        self.upgrade_to.or(self.settings().version)
    }

    /// The control plane's version before and after, if that changes.
    pub(crate) fn upgrade(&self) -> Option<(Version, Version)> {
        let before = self.inventory.clusters.before(&self.cluster.id).unwrap_or(self.cluster).data.version?;
        Some((before, self.version()?)).filter(|(before, after)| before != after && !self.cluster.is_new())
    }

    /// A new pool that names no version gets the control plane's, and the first pool also follows it later.
    pub(crate) fn version_of(&self, pool: &Object<Pool>) -> Option<Version> {
        let follows = pool.is_new() || is_first(self.cluster, pool);
        self.upgrade_to.or(pool.data.version).or(self.settings().version.filter(|_| follows))
    }

    /// A pool's version before and after, if its nodes are replaced for a new one.
    pub(crate) fn upgrade_of(&self, pool: &Object<Pool>) -> Option<(Version, Version)> {
        let before = self.inventory.pools.before(&pool.id).unwrap_or(pool);
        let control_plane = self.inventory.clusters.before(&self.cluster.id).unwrap_or(self.cluster);
        let from = before.data.version.or(control_plane.data.version)?;
        let to = self.version_of(pool).filter(|_| !pool.is_new())?;
        // Writing 1.31 for 1.31.4, or the reverse, replaces nothing.
        let is_patched = from.patch().zip(to.patch()).is_some_and(|(from, to)| from != to);
        (from.minor() != to.minor() || is_patched).then_some((from, to))
    }

    /// How many nodes the upgrade of a pool of this many adds.
    pub(crate) fn surge(&self, pool: &Object<Pool>, nodes: u64) -> u64 {
        let version = self.version_of(pool).or(self.version());
        let is_old = version.is_some_and(|version| version.minor() < PERCENT_SURGE_FROM);
        let default = if is_old { Surge::Nodes(1) } else { Surge::Percent(10) };
        match pool.data.surge.clone().ok().flatten().unwrap_or(default) {
            Surge::Nodes(count) => u64::from(count).min(nodes),
            Surge::Percent(percent) => nodes.saturating_mul(percent.into()).div_ceil(100),
        }
    }

    pub(crate) fn is_system(&self, pool: &Object<Pool>) -> bool {
        pool.data.is_system || is_first(self.cluster, pool) && self.settings().is_of_azurerm
    }

    /// Whether the plan gives the pool nodes that it does not have yet.
    pub(crate) fn makes_nodes(&self, pool: &Object<Pool>) -> bool {
        let is_relaunched =
            [&pool.id, &self.cluster.id].iter().any(|id| self.inventory.relaunching.contains(*id));
        pool.is_new() || is_relaunched || self.upgrade_of(pool).is_some()
    }

    /// Its version, unless a pool runs another minor.
    pub(crate) fn only_version(&self) -> Option<Version> {
        let own = self.version()?;
        self.pools
            .iter()
            .all(|pool| self.version_of(pool).is_none_or(|version| version.minor() == own.minor()))
            .then_some(own)
    }

    /// An error for a setting that Azure checks when it is sent. An untouched cluster has got past that,
    /// unless it has failed.
    pub(crate) fn refusal(&self) -> Severity {
        let is_sent =
            self.cluster.change != Change::None || self.pools.iter().any(|pool| pool.change != Change::None);
        if is_sent || self.has_failed() { Severity::Error } else { Severity::Warning }
    }

    /// Whether it exists and has not failed, and the plan leaves this setting as it is.
    pub(crate) fn keeps<T: PartialEq>(&self, setting: impl Fn(&Cluster) -> T) -> bool {
        let before = self.inventory.clusters.before(&self.cluster.id).unwrap_or(self.cluster);
        !self.cluster.is_new() && !self.has_failed() && setting(&before.data) == setting(self.settings())
    }

    /// A finding on this cluster.
    pub(crate) fn finding(
        &self,
        rule: &'static Rule,
        severity: Severity,
        message: impl Into<String>,
    ) -> Finding {
        Finding::new(rule, severity, message).in_cluster(&self.cluster.origin)
    }

    /// The finding for a rule that a gap keeps from an answer.
    pub(crate) fn undecided(&self, unread: &Unread, question: &str) -> Finding {
        unread.finding(format!("cannot tell whether {question}")).in_cluster(&self.cluster.origin)
    }
}

/// Users can change the VNet that AKS made, so once it exists it cannot be taken to be as AKS left it.
fn managed_subnet<'i>(
    inventory: &'i Inventory,
    cluster: &Object<Cluster>,
    state: &ClusterState,
) -> Known<&'i Object<Subnet>> {
    let what = "the VNet that AKS made for it";
    inventory.subnets.iter().find(|subnet| is_made_for(cluster, state, subnet)).ok_or_else(|| match inventory
        .vnets
        .gap(&cluster.id)
    {
        Some(gap) => gap.hiding(&cluster.origin, what, &cluster.id),
        None => Unread::object(&cluster.origin, what, &state.node_group),
    })
}

fn is_first(cluster: &Object<Cluster>, pool: &Object<Pool>) -> bool {
    cluster.data.first_pool.as_deref() == Some(id::name(&pool.id))
}

fn subnet<'i>(
    inventory: &'i Inventory,
    id: &Known<Option<Id>>,
    referrer: &Origin,
) -> Known<Option<&'i Object<Subnet>>> {
    let find = |id: Id| inventory.subnets.get(&id).ok_or_else(|| Unread::object(referrer, "its subnet", &id));
    id.clone()?.map(find).transpose()
}

fn or_default(ranges: &Known<Vec<IpNet>>, default: &str) -> Known<Vec<IpNet>> {
    ranges
        .clone()
        .map(|ranges| if ranges.is_empty() { default.parse().into_iter().collect() } else { ranges })
}

/// A pool names no subnet in a VNet that AKS made, but that subnet's name and resource group are fixed.
fn is_made_for(cluster: &Object<Cluster>, state: &ClusterState, subnet: &Object<Subnet>) -> bool {
    let subscription = |id| id::split_subscription(id).map(|(subscription, _)| subscription);
    id::name(&subnet.id) == "aks-subnet"
        && id::resource_group(&subnet.id) == state.node_group
        && subscription(&subnet.id) == subscription(&cluster.id)
        && subnet.read.is_ok()
}
