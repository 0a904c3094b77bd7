//! Whether subnets and pod ranges hold the nodes: at first, during an upgrade, and at their most.

use std::collections::{BTreeMap, HashMap};

use ipnet::IpNet;
use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Change, Known, Object};

use crate::aks::Aks;
use crate::inventory::{Inventory, Plugin, Pool, Subnet};
use crate::registry::ADDRESSES_EXHAUSTED;

/// Azure keeps this many addresses of every subnet prefix.
const RESERVED: u64 = 5;
/// Pod subnets are handed out in blocks of this size.
const POD_BLOCK: u64 = 16;

const NODE_PREFIX: u8 = 24;

/// What one pool takes from one range.
#[derive(Clone, Copy)]
struct Demand<'a> {
    aks: &'a Aks<'a>,
    pool: &'a Object<Pool>,
    per_node: u64,
    nodes: u64,
    most_nodes: u64,
}

/// Something that nodes take addresses, or prefixes, from.
struct Space<'a> {
    name: String,
    unit: Unit,
    origin: &'a Origin,
    size: u64,
    /// What others have taken.
    taken: u64,
    is_changed: bool,
    demands: Vec<Demand<'a>>,
}

#[derive(Clone, Copy)]
enum Unit {
    Addresses,
    NodePrefixes,
}

/// The subnets that nodes or pods take addresses from.
struct Subnets<'a> {
    spaces: BTreeMap<&'a str, Space<'a>>,
    occupants: HashMap<&'a str, u64>,
}

pub(super) fn check<'a>(inventory: &'a Inventory, clusters: &'a [Aks<'a>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut subnets = Subnets { spaces: BTreeMap::new(), occupants: occupants(inventory, clusters) };
    let mut pod_ranges = Vec::new();
    for aks in clusters {
        let mut demands = Vec::new();
        for pool in aks.pools.iter().chain(&aks.other_pools) {
            let counted = Demand::of(aks, pool).and_then(|demand| {
                demands.push(demand);
                subnets.add_pool(demand)
            });
            let is_growing =
                pool.change != Change::None || aks.upgrade_of(pool).is_some() || aks.has_failed();
            let question = format!("there are enough addresses for pool {} of {}", pool.name, aks.name());
            findings
                .extend(counted.err().filter(|_| is_growing).map(|unread| aks.undecided(&unread, &question)));
        }
        pod_ranges.extend(pod_range(aks, demands));
    }
    findings.extend(subnets.spaces.values().chain(&pod_ranges).filter_map(Space::judge));
    findings
}

/// The addresses that Azure hands out of a subnet.
pub(super) fn usable(subnet: &Subnet) -> Known<u64> {
    Ok(subnet.prefixes.clone()?.iter().map(|prefix| size(prefix, 32).saturating_sub(RESERVED)).sum())
}

/// How many ranges of `length` an IPv4 prefix holds.
fn size(prefix: &IpNet, length: u8) -> u64 {
    length.checked_sub(prefix.prefix_len()).filter(|_| prefix.addr().is_ipv4()).map_or(0, |bits| 1 << bits)
}

/// The addresses in each subnet that something other than nodes has.
fn occupants<'a>(inventory: &'a Inventory, clusters: &[Aks<'a>]) -> HashMap<&'a str, u64> {
    let devices = inventory.devices.iter().flat_map(|device| device.data.subnets());
    let endpoints = inventory.private_endpoints.iter().flat_map(|endpoint| &endpoint.data.subnet);
    let private =
        clusters.iter().filter(|aks| aks.has_private_endpoint() == Ok(true) && aks.api_endpoint().is_none());
    let api_servers = private.filter_map(Aks::known_home).map(|subnet| &subnet.id);
    let mut occupants = HashMap::new();
    for subnet in devices.chain(endpoints).chain(api_servers) {
        *occupants.entry(&**subnet).or_default() += 1;
    }
    occupants
}

fn pod_range<'a>(aks: &'a Aks<'a>, demands: Vec<Demand<'a>>) -> Option<Space<'a>> {
    let network = &aks.settings().network;
    let range = aks.pod_ranges().ok()?.into_iter().find(|range| range.addr().is_ipv4())?;
    // Kubenet needs one route for each node, and a table holds 400.
    let limit = if network.plugin == Ok(Plugin::Kubenet) { 400 } else { 5000 };
    Some(Space {
        name: format!("pod range {range}"),
        unit: Unit::NodePrefixes,
        origin: &network.pod_ranges_at,
        size: size(&range, NODE_PREFIX).min(limit),
        taken: 0,
        is_changed: false,
        demands,
    })
}

impl<'a> Subnets<'a> {
    fn add_pool(&mut self, demand: Demand<'a>) -> Known<()> {
        let Demand { aks, pool, .. } = demand;
        let max_pods = |default| pool.data.max_pods.clone().map(|pods| pods.map_or(default, u64::from));
        let pod_subnet = aks.pod_subnet_of(pool)?;
        if let Some(subnet) = aks.subnet_of(pool)? {
            let holds_pods = pod_subnet.is_none() && aks.settings().network.plugin.clone()? == Plugin::Azure;
            self.add(subnet, Demand { per_node: if holds_pods { 1 + max_pods(30)? } else { 1 }, ..demand })?;
        }
        if let Some(subnet) = pod_subnet {
            let wanted = if pool.data.has_static_pod_blocks { max_pods(110)? + 1 } else { 1 };
            self.add(subnet, Demand { per_node: wanted.next_multiple_of(POD_BLOCK), ..demand })?;
        }
        Ok(())
    }

    fn add(&mut self, subnet: &'a Object<Subnet>, demand: Demand<'a>) -> Known<()> {
        let space = Space {
            name: format!("subnet {}", subnet.name),
            unit: Unit::Addresses,
            origin: &subnet.origin,
            size: usable(&subnet.data)?,
            taken: self.occupants.get(&*subnet.id).copied().unwrap_or(0),
            is_changed: subnet.change != Change::None,
            demands: Vec::new(),
        };
        self.spaces.entry(&subnet.id).or_insert(space).demands.push(demand);
        Ok(())
    }
}

impl<'a> Demand<'a> {
    fn of(aks: &'a Aks<'a>, pool: &'a Object<Pool>) -> Known<Self> {
        let nodes = u64::from(pool.data.count.clone()?);
        let most_nodes = pool.data.max_count.clone()?.map_or(nodes, u64::from).max(nodes);
        Ok(Self { aks, pool, per_node: 1, nodes, most_nodes })
    }

    fn is_sent(&self) -> bool {
        self.pool.change != Change::None || self.aks.has_failed()
    }

    /// What Azure counts when it is asked for the pool. For an overlay that is the autoscaler's maximum.
    fn at_first(&self) -> u64 {
        let is_overlay = self.aks.settings().network.plugin == Ok(Plugin::Overlay);
        if is_overlay { self.at_most() } else { self.nodes.saturating_mul(self.per_node) }
    }

    fn at_most(&self) -> u64 {
        self.most_nodes.saturating_mul(self.per_node)
    }

    /// What the upgrade of that many nodes takes besides.
    fn surge(&self, nodes: u64) -> u64 {
        self.aks.surge(self.pool, nodes).saturating_mul(self.per_node)
    }
}

impl Space<'_> {
    fn judge(&self) -> Option<Finding> {
        self.too_small_at_first().or_else(|| self.too_small_for_upgrade()).or_else(|| self.too_small_later())
    }

    fn total(&self, amount: impl Fn(&Demand<'_>) -> u64) -> u64 {
        self.demands.iter().map(amount).fold(self.taken, u64::saturating_add)
    }

    fn too_small_at_first(&self) -> Option<Finding> {
        let largest = self.demands.iter().max_by_key(|demand| (demand.is_sent(), demand.at_first()))?;
        let severity = if self.is_changed || largest.is_sent() { Severity::Error } else { Severity::Warning };
        self.shortfall(largest, severity, "its nodes", self.total(|demand| demand.at_first()))
    }

    fn too_small_for_upgrade(&self) -> Option<Finding> {
        let is_upgraded = |Demand { aks, pool, .. }: &&Demand<'_>| {
            aks.upgrade_of(pool).is_some() || aks.has_failed() && pool.data.is_mid_upgrade
        };
        let upgraded = self.demands.iter().filter(is_upgraded);
        // Pools are upgraded one at a time.
        let largest = upgraded.max_by_key(|demand| demand.surge(demand.nodes))?;
        let in_use = self.total(|demand| demand.nodes.saturating_mul(demand.per_node));
        let needed = in_use.saturating_add(largest.surge(largest.nodes));
        let finding = self.shortfall(largest, Severity::Error, "the surge nodes of its upgrade", needed)?;
        Some(
            finding.fix(
                "lower max_surge or the node count for the upgrade, or move the pool to a larger subnet",
            ),
        )
    }

    fn too_small_later(&self) -> Option<Finding> {
        let largest = self.demands.iter().max_by_key(|demand| demand.surge(demand.most_nodes))?;
        let most = self.total(|demand| demand.at_most());
        let peak = most.saturating_add(largest.surge(largest.most_nodes));
        self.shortfall(largest, Severity::Warning, "its autoscaler's maximum", most).or_else(|| {
            self.shortfall(largest, Severity::Warning, "the surge nodes of a later upgrade", peak)
        })
    }

    /// A finding, if `needed` is more than there is.
    fn shortfall(&self, demand: &Demand<'_>, severity: Severity, what: &str, needed: u64) -> Option<Finding> {
        let Self { name, size, .. } = self;
        let Demand { aks, pool, per_node, .. } = demand;
        if needed <= *size {
            return None;
        }
        let message =
            format!("{name} is too small for pool {} of {}: no room for {what}", pool.name, aks.name());
        let mut finding =
            aks.finding(&ADDRESSES_EXHAUSTED, severity, message).cause(self.origin).cause(&pool.origin);
        if *per_node > 1 {
            finding = finding.note(format!("each node of {} takes {per_node}", pool.name));
        }
        let (finding, unit) = match self.unit {
            Unit::Addresses => (finding.symptom("InsufficientSubnetSize"), "addresses"),
            Unit::NodePrefixes => (finding, "node prefixes"),
        };
        Some(
            finding
                .cause(&aks.cluster.origin)
                .label(format!("it has {size} {unit}, and {needed} are needed")),
        )
    }
}
