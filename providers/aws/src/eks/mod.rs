//! An EKS cluster as a whole: its pools of every kind, and its network plugin.

mod classes;
mod controller;
mod pool;
mod selection;

use std::collections::HashSet;

use willjoin_model::{Origin, Version};
use willjoin_records::{Change, Known, Object, Rank, Unread};

pub(crate) use self::classes::{Miss, MissKind, classes_alone};
use self::pool::Owner;
pub(crate) use self::pool::{Pool, PoolKind};

use crate::inventory::{
    Addon, Borrowed, Cluster, Find, Id, Inventory, Metadata, PluginInstaller, PodIdentity, Template, Vpc,
    WaitsFor, Zone, account_setting, child,
};
use crate::service::EndpointService;

pub(crate) struct Eks<'i> {
    pub(crate) inventory: &'i Inventory,
    pub(crate) cluster: &'i Object<Cluster>,
    pub(crate) pools: Vec<Pool<'i>>,
    /// The machines that could be its nodes, for all that can be read of them.
    pub(crate) doubtful_machines: Vec<Unread>,
    /// The selectors that give its pools nothing, or also what they cannot use.
    pub(crate) misses: Vec<Miss<'i>>,
    /// Whether any subnet of the inputs is marked as one for pods.
    pub(crate) may_have_pod_subnets: bool,
    upgrade_to: Option<Version>,
}

/// How a pod comes by a role of its own.
pub(crate) enum PodRole {
    ServiceAccount(Id),
    PodIdentity(Id),
}

impl<'i> Eks<'i> {
    /// The clusters that a configuration manages, or adds nodes to, and the nodes of any other.
    pub(crate) fn all(inventory: &'i Inventory, upgrade_to: Option<Version>) -> (Vec<Self>, Vec<Unread>) {
        let may_have_pod_subnets = inventory.subnets.iter().any(|subnet| subnet.data.is_for_pods);
        let of_cluster = |cluster| {
            let pools = Pool::of_cluster(inventory, cluster);
            Self {
                inventory,
                cluster,
                pools,
                doubtful_machines: Vec::new(),
                misses: Vec::new(),
                may_have_pod_subnets,
                upgrade_to,
            }
        };
        let mut clusters: Vec<_> = inventory.clusters.iter().map(of_cluster).collect();
        let mut strays = Vec::new();
        for machines in inventory.machines.iter() {
            match Pool::self_managed(inventory, machines) {
                Ok(Owner::Cluster(Ok(id), pool)) => {
                    if let Some(eks) = clusters.iter_mut().find(|eks| eks.cluster.id == id) {
                        eks.pools.push(*pool);
                    } else if !machines.rank.is_observed() {
                        strays.push(Unread::object(&machines.origin, "the cluster that its tags name", &id));
                    }
                }
                Ok(Owner::None) => {}
                Ok(Owner::Cluster(Err(unread), _)) if !machines.rank.is_observed() => strays.push(unread),
                Ok(Owner::Cluster(Err(unread), _)) | Err(unread) => {
                    // A region holds many machines that are nothing to the clusters of other VPCs.
                    let is_near = |eks: &&mut Self| {
                        !(machines.is_observed
                            && inventory.lie_apart(&eks.settings().subnets, &machines.data.subnets))
                    };
                    clusters
                        .iter_mut()
                        .filter(is_near)
                        .for_each(|eks| eks.doubtful_machines.push(unread.clone()));
                }
            }
        }
        strays.extend(classes::add_pools(inventory, &mut clusters));
        strays.extend(unused_templates(inventory));
        // With a cluster at hand, these are told as its gaps.
        let orphans = [inventory.node_groups.complete(), inventory.fargate_profiles.complete()];
        strays.extend(orphans.into_iter().filter_map(Result::err).filter(|_| clusters.is_empty()));
        clusters.retain(|eks| eks.cluster.rank > Rank::Lookup || !eks.pools.is_empty());
        (clusters, strays)
    }

    pub(crate) fn settings(&self) -> &'i Cluster {
        &self.cluster.data
    }

    /// Whether the plan sends the cluster's settings to the API, which may refuse them.
    pub(crate) fn is_changed(&self) -> bool {
        self.cluster.change != Change::None
    }

    /// The cluster as it is before a change in place.
    pub(crate) fn before(&self) -> Option<&'i Cluster> {
        self.inventory.clusters.before(&self.cluster.id).map(|before| &before.data)
    }

    pub(crate) fn version(&self) -> Known<Option<Version>> {
        self.upgrade_to.map_or(self.settings().version.clone(), |version| Ok(Some(version)))
    }

    /// The versions that the control plane moves between.
    pub(crate) fn upgrade(&self) -> Option<(Version, Version)> {
        let from = self.before().or(Some(self.settings()).filter(|_| !self.cluster.is_new()))?;
        from.version.clone().ok()?.zip(self.version().ok()?).filter(|(from, to)| from != to)
    }

    /// The version of a pool's kubelet, which is the cluster's unless the pool or its image says otherwise.
    pub(crate) fn version_of(&self, pool: &Pool<'_>) -> Known<Option<Version>> {
        match self.upgrade_to.map_or_else(|| pool.version(), |version| Ok(Some(version)))? {
            Some(version) => Ok(Some(version)),
            None => self.version(),
        }
    }

    /// Whether the plan gives the pool nodes that it does not have yet.
    pub(crate) fn makes_nodes(&self, pool: &Pool<'_>) -> bool {
        let is_relaunched = |origin: &Origin| self.inventory.relaunching.contains(&origin.id);
        // A pool that stays on an earlier version of its template is left alone.
        let has_new_template = pool.template.iter().flatten().any(|used| {
            self.inventory.templates.get(&used.id).is_some_and(|latest| std::ptr::eq(latest, *used))
                && (used.is_new() || is_relaunched(&used.origin))
        });
        pool.is_new() || is_relaunched(pool.origin) || has_new_template || self.is_upgrade_asked()
    }

    /// Its version, unless a pool runs another minor.
    pub(crate) fn only_version(&self) -> Option<Version> {
        let own = self.version().ok()??;
        let runs_it = |pool| {
            self.version_of(pool)
                .is_ok_and(|version| version.is_some_and(|version| version.minor() == own.minor()))
        };
        self.pools.iter().all(runs_it).then_some(own)
    }

    /// Whether AWS or an eksctl file has listed its nodes of every kind, so that there are no others. A list that failed is a gap.
    pub(crate) fn has_listed_nodes(&self) -> bool {
        self.settings().by_eksctl.is_some()
            || self.cluster.is_observed
                && self.cluster.rank != Rank::Export
                && self.settings().remote_ranges == Ok(Vec::new())
    }

    pub(crate) fn is_upgrade_asked(&self) -> bool {
        self.upgrade_to.is_some()
    }

    pub(crate) fn vpc(&self) -> Known<&'i Object<Vpc>> {
        let subnets = self.settings().subnets.known()?;
        let vpcs =
            subnets.iter().map(|id| self.inventory.vpc_of(self.inventory.subnet(id, &self.cluster.origin)?));
        vpcs.reduce(Result::or)
            .unwrap_or_else(|| Err(Unread::value(&self.cluster.origin, "it has no subnet")))
    }

    /// The account that it is in, if it or its VPC exists.
    pub(crate) fn account(&self) -> Option<&'i str> {
        let of_arn = self.cluster.id.strip_prefix("arn:").and_then(|rest| rest.split(':').nth(3));
        of_arn.or_else(|| self.vpc().ok()?.data.account.as_deref())
    }

    /// A provider may take its region from the environment, so zones and endpoints are asked too.
    pub(crate) fn region(&self) -> Option<String> {
        let inventory = self.inventory;
        let of_subnet = |id: &Id| {
            let subnet = &inventory.subnets.get(id)?.data;
            if let Ok(Zone::Name(name)) = &subnet.zone {
                return Some(name.trim_end_matches(char::is_alphabetic).to_owned());
            }
            let vpc = inventory.vpcs.get(subnet.vpc.as_ref().ok()?)?;
            let mut services = inventory.endpoints_in(&vpc.id).flat_map(|endpoint| &endpoint.data.service);
            vpc.data.region.clone().or_else(|| services.find_map(|name| EndpointService::parse(name)?.region))
        };
        let lists = [&self.settings().subnets].into_iter().chain(self.pools.iter().map(|pool| &pool.subnets));
        self.settings().region.clone().or_else(|| lists.flatten().flatten().find_map(of_subnet))
    }

    /// A pool's metadata options, each from its template or else the account, and where the endpoint is set.
    pub(crate) fn metadata_of(&self, pool: &Pool<'i>) -> Known<(Metadata, &'i Origin)> {
        let own = pool.setting(|template| template.metadata.clone())?;
        let origin = pool.template.clone()?.map_or(pool.origin, |template| &template.data.metadata_at);
        let (account, region) = (self.vpc().ok().and_then(|vpc| vpc.data.account.as_deref()), self.region());
        let Some(account) = account_setting(&self.inventory.metadata_defaults, account, region.as_deref())
        else {
            return Ok((own, origin));
        };
        let default = match &account.data {
            Err(_) if own.is_enabled.is_some() => Metadata::default(),
            default => default.clone()?,
        };
        let options = Metadata {
            is_enabled: own.is_enabled.or(default.is_enabled),
            requires_tokens: own.requires_tokens.or(default.requires_tokens),
            hop_limit: own.hop_limit.or(default.hop_limit),
            serves_tags: own.serves_tags.or(default.serves_tags),
        };
        Ok((options, if own.is_enabled.is_some() { origin } else { &account.origin }))
    }

    pub(crate) fn addon(&self, name: &str) -> Known<Option<&'i Object<Known<Addon>>>> {
        match self.inventory.addons.get(&child(&self.cluster.id, name)) {
            Some(addon) => Ok(Some(addon)),
            None => self.inventory.addons.complete_below(&self.cluster.id).map(|()| None),
        }
    }

    /// Whether an object that is for this cluster, or for any, counts here.
    pub(crate) fn holds(&self, cluster: &Option<Id>) -> bool {
        cluster.as_ref().is_none_or(|id| *id == self.cluster.id)
    }

    /// Whether something is made only after the nodes of a new managed group are Ready.
    pub(crate) fn is_after(&self, waits_for: &WaitsFor, pool: &Pool<'_>) -> Known<bool> {
        Ok(pool.count() > 0
            && waits_for.known()?.iter().any(|group| pool.id == child(&self.cluster.id, group)))
    }

    pub(crate) fn pod_identity(&self, account: &str) -> Known<Option<&'i Object<Known<PodIdentity>>>> {
        let all = &self.inventory.pod_identities;
        match all.get(&child(&self.cluster.id, account)) {
            Some(identity) => Ok(Some(identity)),
            None => all.complete_below(&self.cluster.id).map(|()| None),
        }
    }

    pub(crate) fn plugin_installers(&self) -> impl Iterator<Item = &'i Object<PluginInstaller>> {
        self.inventory.plugin_installers.iter().filter(|installer| self.holds(&installer.data.cluster))
    }

    /// Whether nodes run the VPC CNI, which is so unless the inputs install another plugin in its place.
    pub(crate) fn uses_vpc_cni(&self) -> bool {
        matches!(self.addon("vpc-cni"), Ok(Some(_)))
            || self.plugin_installers().any(|installer| installer.data.is_vpc_cni)
            || self.plugin_installers().next().is_none()
    }

    /// Whether it is known from the cloud, which shows no network plugin but an add-on, and has none.
    pub(crate) fn hides_plugin(&self) -> bool {
        self.cluster.rank.is_observed() && matches!(self.addon("vpc-cni"), Ok(None))
    }

    pub(crate) fn plugin_role(&self) -> Known<Option<PodRole>> {
        if let Some(addon) = self.addon("vpc-cni")? {
            let addon = addon.data.known()?;
            let by_identity = addon.pod_identity_role.clone()?.map(PodRole::PodIdentity);
            if let Some(role) =
                addon.service_account_role.clone()?.map(PodRole::ServiceAccount).or(by_identity)
            {
                return Ok(Some(role));
            }
        }
        let identity = self.pod_identity("aws-node")?.map(|identity| identity.data.known()).transpose()?;
        Ok(identity.map(|identity| PodRole::PodIdentity(identity.role.clone())))
    }
}

/// The templates that a plan writes for nodes, and that no pool launches from: a fleet, an override or another
/// state does.
fn unused_templates(inventory: &Inventory) -> impl Iterator<Item = Unread> {
    let of_groups =
        inventory.node_groups.iter().map(|group| group.data.template.as_ref().map(Option::as_ref));
    let of_machines = inventory.machines.iter().map(|machines| machines.data.template.as_ref().map(Some));
    // Where a pool's template is not known, that pool is unknown already.
    let used: Result<HashSet<_>, _> =
        of_groups.chain(of_machines).map(|used| used.map(|used| used.map(|used| &used.id))).collect();
    let is_unused = move |template: &&Object<Template>| {
        template.change != Change::None
            && inventory.node_groups.complete().is_ok()
            && inventory.machines.get(&template.id).is_none()
            && inventory.node_classes.get(&template.id).is_none()
            && used.as_ref().is_ok_and(|used| !used.contains(&Some(&template.id)))
    };
    let joins = |template: &&Object<Template>| {
        template.data.user_data.iter().flatten().any(|script| script.user_data.bootstrap().is_some())
    };
    let label = "its user data joins nodes, and what launches them is not in the inputs or not modelled";
    inventory
        .templates
        .iter()
        .filter(is_unused)
        .filter(joins)
        .map(move |template| Unread::part(&template.origin, label))
}
