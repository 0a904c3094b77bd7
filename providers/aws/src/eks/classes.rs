//! Makes a pool of each node class, in the cluster that it is for.

use willjoin_model::Origin;
use willjoin_records::{Change, Known, Object, Rank, Unread};

use super::selection::Selected;
use super::{Eks, Pool, PoolKind};
use crate::inventory::{
    ClassSource, Id, Inventory, Launcher, NodeClass, NodePool, Subnet, Term, Zone, ZoneRequirement,
};

/// The class that Auto Mode makes for its built-in pools.
const BUILT_IN_CLASS: &str = "default";

/// A setting of a class or a NodePool that does not find what it is meant to.
pub(crate) struct Miss<'i> {
    pub(crate) pool: &'i str,
    pub(crate) at: &'i Origin,
    pub(crate) kind: MissKind<'i>,
}

pub(crate) enum MissKind<'i> {
    NoSubnet,
    NoGroup,
    NoZone,
    NoBuiltInClass,
    AlsoElsewhere(&'i Origin),
}

/// A file is often the template of what Terraform applies, and running instances show only what a class was.
fn classes(inventory: &Inventory) -> impl Iterator<Item = &Object<NodeClass>> {
    let outranks = |other: &Object<NodeClass>, own: &Object<NodeClass>| {
        let clusters = other.data.cluster.as_ref().zip(own.data.cluster.as_ref());
        (&other.name, other.data.launcher) == (&own.name, own.data.launcher)
            && other.data.source > own.data.source
            && clusters.is_none_or(|(other, own)| other == own)
    };
    inventory
        .node_classes
        .iter()
        .filter(move |own| !inventory.node_classes.iter().any(|other| outranks(other, own)))
}

fn is_alone(inventory: &Inventory, class: &Object<NodeClass>) -> bool {
    class.data.source == ClassSource::File
        && inventory.clusters.iter().next().is_none()
        && inventory.subnets.iter().all(|subnet| subnet.rank == Rank::Mention)
}

/// The classes that are given with no cluster and no network.
pub(crate) fn classes_alone(inventory: &Inventory) -> Vec<Pool<'_>> {
    classes(inventory)
        .filter(|class| is_alone(inventory, class))
        .map(|class| Pool::of_class(inventory, class, Ok(Vec::new())))
        .collect()
}

impl<'i> Pool<'i> {
    fn of_class(inventory: &'i Inventory, class: &'i Object<NodeClass>, subnets: Known<Vec<Id>>) -> Self {
        let kind = match class.data.launcher {
            Launcher::Karpenter => PoolKind::Karpenter(&class.data),
            Launcher::AutoMode => PoolKind::AutoMode(Some(&class.data)),
        };
        Self::new(class, kind, subnets, Ok(inventory.templates.get(&class.id)))
    }

    /// The NodePools that launch from its class.
    pub(crate) fn node_pools(&self, inventory: &'i Inventory) -> Vec<&'i Object<NodePool>> {
        let class = self.class().filter(|class| class.source != ClassSource::Instances);
        class
            .map(|class| {
                inventory.node_pools.iter().filter(|pool| uses(&pool.data, &self.name, class)).collect()
            })
            .unwrap_or_default()
    }
}

fn uses(pool: &NodePool, name: &str, class: &NodeClass) -> bool {
    pool.launcher == class.launcher
        && pool.class.as_deref() == Ok(name)
        && pool.cluster.as_ref().zip(class.cluster.as_ref()).is_none_or(|(pool, class)| pool == class)
}

/// Gives the gaps of the classes and NodePools that cannot be placed.
pub(super) fn add_pools<'i>(inventory: &'i Inventory, clusters: &mut [Eks<'i>]) -> Vec<Unread> {
    let mut strays = Vec::new();
    for class in classes(inventory).filter(|class| !is_alone(inventory, class)) {
        match owner(clusters, class).map(|position| clusters.get_mut(position)) {
            Ok(eks) => eks.into_iter().for_each(|eks| eks.add_class(class)),
            Err(unread) => strays.push(unread),
        }
    }
    for pool in inventory.node_pools.iter() {
        let NodePool { launcher, class, class_at, cluster, .. } = &pool.data;
        let is_given = |own: &Object<NodeClass>| uses(&pool.data, &own.name, &own.data);
        let is_built_in = *launcher == Launcher::AutoMode && class.as_deref() == Ok(BUILT_IN_CLASS);
        let mut hosts: Vec<_> = clusters
            .iter_mut()
            .filter(|eks| is_built_in && eks.holds(cluster) && eks.settings().has_auto_mode == Ok(true))
            .collect();
        match (class, hosts.as_mut_slice()) {
            (Err(unread), _) => strays.push(unread.clone()),
            _ if inventory.node_classes.iter().any(is_given) => {}
            (_, [eks]) if eks.settings().has_built_in_pools == Ok(false) => {
                eks.misses.push(Miss { pool: &pool.name, at: class_at, kind: MissKind::NoBuiltInClass });
            }
            (Ok(name), []) => {
                strays.push(Unread::part(class_at, format!("its class {name} is not in the inputs")))
            }
            _ => {}
        }
    }
    strays
}

/// The position of the cluster that a class is for. Each sign narrows the choice, unless it would leave none.
fn owner(clusters: &[Eks<'_>], class: &Object<NodeClass>) -> Known<usize> {
    let NodeClass { subnets, groups, cluster, .. } = &class.data;
    let is_named = |eks: &Eks<'_>| {
        let terms = [subnets, groups].into_iter().flat_map(|selector| selector.terms.iter().flatten());
        let mut tags = terms.flat_map(|term| if let Term::Tags(tags) = term { &tags[..] } else { &[] });
        let name = eks.settings().name.as_deref();
        tags.any(|(key, value)| {
            name == Some(value) || name == key.strip_prefix("kubernetes.io/cluster/") && name.is_some()
        })
    };
    let is_in_vpc = |eks: &Eks<'_>| {
        eks.select(subnets, Selected::Subnets)
            .is_ok_and(|own| !own.is_empty() && !eks.inventory.lie_apart(&eks.settings().subnets, &Ok(own)))
    };
    let signs: [&dyn Fn(&Eks<'_>) -> bool; 3] =
        [&is_named, &is_in_vpc, &|eks| !eks.cluster.rank.is_observed()];
    let mut left: Vec<_> = clusters.iter().enumerate().filter(|(_, eks)| eks.holds(cluster)).collect();
    for sign in signs {
        if left.len() > 1 && left.iter().any(|(_, eks)| sign(eks)) {
            left.retain(|(_, eks)| sign(eks));
        }
    }
    match left.as_slice() {
        [(position, _)] => Ok(*position),
        [] => Err(Unread::part(&class.origin, "the cluster that it is for is not in the inputs")),
        _ => Err(Unread::part(
            &class.origin,
            "it could be for any of several clusters; check it with its own alone",
        )),
    }
}

impl ZoneRequirement {
    /// A zone that is not known may be any.
    fn allows(&self, subnet: &Subnet) -> bool {
        let zone = match &subnet.zone {
            _ if self.is_by_id => subnet.zone_id.as_ref(),
            Ok(Zone::Name(name)) => Some(name),
            _ => None,
        };
        zone.is_none_or(|zone| self.zones.contains(zone) != self.is_negated)
    }
}

impl<'i> Eks<'i> {
    fn add_class(&mut self, class: &'i Object<NodeClass>) {
        let (inventory, NodeClass { subnets, groups, .. }) = (self.inventory, &class.data);
        let mut pool = Pool::of_class(inventory, class, self.select(subnets, Selected::Subnets));
        pool.selected_groups = self.select(groups, Selected::Groups);
        let miss = |at, kind| Miss { pool: &class.name, at, kind };
        let is_empty = |found: &Known<Vec<Id>>| found.as_ref().is_ok_and(Vec::is_empty);
        let elsewhere = self
            .selected_elsewhere(subnets)
            .map(|other| miss(&subnets.at, MissKind::AlsoElsewhere(&other.origin)));
        self.misses
            .extend(is_empty(&pool.subnets).then(|| miss(&subnets.at, MissKind::NoSubnet)).or(elsewhere));
        self.misses.extend(is_empty(&pool.selected_groups).then(|| miss(&groups.at, MissKind::NoGroup)));
        let node_pools = pool.node_pools(inventory);
        let allows = |own: &Object<NodePool>, id: &Id| {
            inventory
                .subnets
                .get(id)
                .is_none_or(|subnet| own.data.zones.iter().all(|zones| zones.allows(&subnet.data)))
        };
        if let Some(found) =
            pool.subnets.as_mut().ok().filter(|found| !found.is_empty() && !node_pools.is_empty())
        {
            for own in node_pools.iter().filter(|own| !found.iter().any(|id| allows(own, id))) {
                self.misses.extend(own.data.zones.first().map(|zones| Miss {
                    pool: &own.name,
                    at: &zones.at,
                    kind: MissKind::NoZone,
                }));
            }
            found.retain(|id| node_pools.iter().any(|own| allows(own, id)));
        }
        // A new or changed NodePool launches nodes from a class that stays as it is.
        if node_pools.iter().any(|own| own.change != Change::None) {
            pool.change = Change::Create;
        }
        self.pools.push(pool);
    }
}
