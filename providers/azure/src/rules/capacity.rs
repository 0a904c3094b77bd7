//! Whether subnets and pod ranges hold the nodes: at first, during an upgrade, and at their most.

use std::collections::{BTreeMap, HashMap};

use ipnet::IpNet;
use willjoin_inventory::{Change, Known, Object};
use willjoin_model::{Finding, Origin, Severity};

use crate::aks::Aks;
use crate::id::Id;
use crate::inventory::{Inventory, Plugin, Pool, Subnet, Surge};
use crate::registry::ADDRESSES_EXHAUSTED;

/// Azure keeps this many addresses of every subnet prefix.
const RESERVED: u64 = 5;
/// Pod subnets are handed out in blocks of this size.
const POD_BLOCK: u64 = 16;
/// From this minor version on, the default surge is 10% rather than one node.
const PERCENT_SURGE_FROM: u16 = 32;
const NODE_PREFIX: u8 = 24;

/// What one pool takes from one range.
struct Demand<'a> {
    aks: &'a Aks<'a>,
    pool: &'a Object<Pool>,
    per_node: u64,
    /// The nodes that Azure counts when it is asked for the pool.
    nodes: u64,
    most_nodes: u64,
}

/// Something that nodes take addresses, or prefixes, from.
struct Space<'a> {
    name: String,
    unit: &'static str,
    origin: &'a Origin,
    size: u64,
    /// What others have taken.
    taken: u64,
    is_changed: bool,
    demands: Vec<Demand<'a>>,
}

pub(super) fn check<'a>(inventory: &'a Inventory, clusters: &'a [Aks<'a>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut subnets: BTreeMap<&str, Space<'_>> = BTreeMap::new();
    let mut pod_ranges = Vec::new();
    let tenants = tenants(inventory, clusters);
    for aks in clusters {
        let mut overlay = Vec::new();
        for pool in &aks.pools {
            let mut take = |subnet: &'a Object<Subnet>, per_node| -> Known<()> {
                let size = subnet
                    .data
                    .prefixes
                    .clone()?
                    .iter()
                    .map(|prefix| size(prefix, 32).saturating_sub(RESERVED))
                    .sum();
                let (name, taken) =
                    (format!("subnet {}", subnet.name), tenants.get(&subnet.id).copied().unwrap_or(0));
                let is_changed = subnet.change != Change::None;
                let space = Space {
                    name,
                    unit: "addresses",
                    origin: &subnet.origin,
                    size,
                    taken,
                    is_changed,
                    demands: Vec::new(),
                };
                subnets.entry(&subnet.id).or_insert(space).demands.push(demand(aks, pool, per_node)?);
                Ok(())
            };
            let counted = per_node(aks, pool).and_then(|(on_nodes, on_pods)| {
                overlay.push(demand(aks, pool, 1)?);
                aks.subnet_of(pool)?.map(|subnet| take(subnet, on_nodes)).transpose()?;
                aks.pod_subnet_of(pool)?.map(|subnet| take(subnet, on_pods)).transpose()
            });
            if let (Err(unread), true) =
                (counted, pool.change != Change::None || aks.upgrade_of(pool).is_some())
            {
                findings.push(aks.undecided(
                    &unread,
                    &format!("there are enough addresses for pool {} of {}", pool.name, aks.name()),
                ));
            }
        }
        pod_ranges.extend(pod_range(aks, overlay));
    }
    findings.extend(subnets.values().chain(&pod_ranges).filter_map(Space::judge));
    findings
}

/// How many ranges of `length` an IPv4 prefix holds.
fn size(prefix: &IpNet, length: u8) -> u64 {
    length.checked_sub(prefix.prefix_len()).filter(|_| prefix.addr().is_ipv4()).map_or(0, |bits| 1 << bits)
}

/// The addresses in each subnet that something other than nodes has.
fn tenants(inventory: &Inventory, clusters: &[Aks<'_>]) -> HashMap<Id, u64> {
    let configs = inventory.devices.iter().flat_map(|device| device.data.ip_configs.iter().flatten());
    let devices = configs.filter_map(|config| config.subnet.clone().ok().flatten());
    let endpoints =
        inventory.private_endpoints.iter().filter_map(|endpoint| endpoint.data.subnet.clone().ok());
    let private = clusters.iter().filter(|aks| aks.has_private_endpoint() == Ok(true));
    let mut tenants = HashMap::new();
    for subnet in
        devices.chain(endpoints).chain(private.filter_map(|aks| Some(aks.home.clone().ok()??.id.clone())))
    {
        *tenants.entry(subnet).or_default() += 1;
    }
    tenants
}

/// The addresses that one node takes from its subnet, and from its pod subnet.
fn per_node(aks: &Aks<'_>, pool: &Object<Pool>) -> Known<(u64, u64)> {
    let max_pods = |default| pool.data.max_pods.clone().map(|pods| pods.map_or(default, u64::from));
    Ok(match (aks.settings().network.plugin.clone()?, pool.data.pod_subnet.clone()?) {
        (_, Some(_)) if pool.data.has_static_pod_blocks => {
            (1, (max_pods(110)? + 1).next_multiple_of(POD_BLOCK))
        }
        (_, Some(_)) => (1, POD_BLOCK),
        (Plugin::Azure, None) => (1 + max_pods(30)?, 0),
        (_, None) => (1, 0),
    })
}

fn demand<'a>(aks: &'a Aks<'a>, pool: &'a Object<Pool>, per_node: u64) -> Known<Demand<'a>> {
    let count = u64::from(pool.data.count.clone()?);
    let most_nodes = pool.data.max_count.clone()?.map_or(count, u64::from).max(count);
    // For an overlay pool Azure checks the autoscaler's maximum at once.
    let nodes = if aks.settings().network.plugin == Ok(Plugin::Overlay) { most_nodes } else { count };
    Ok(Demand { aks, pool, per_node, nodes, most_nodes })
}

fn pod_range<'a>(aks: &'a Aks<'a>, demands: Vec<Demand<'a>>) -> Option<Space<'a>> {
    let network = &aks.settings().network;
    let range = aks.pod_ranges().ok()?.into_iter().find(|range| range.addr().is_ipv4())?;
    // Kubenet needs one route for each node, and a table holds 400.
    let limit = if network.plugin == Ok(Plugin::Kubenet) { 400 } else { 5000 };
    Some(Space {
        name: format!("pod range {range}"),
        unit: "node prefixes",
        origin: &network.pod_ranges_at,
        size: size(&range, NODE_PREFIX).min(limit),
        taken: 0,
        is_changed: false,
        demands,
    })
}

impl Demand<'_> {
    fn surge(&self, nodes: u64) -> u64 {
        let is_old = self
            .aks
            .version_of(self.pool)
            .or(self.aks.version())
            .is_some_and(|version| version.minor() < PERCENT_SURGE_FROM);
        let default = if is_old { Surge::Nodes(1) } else { Surge::Percent(10) };
        let surge = match self.pool.data.surge.clone().ok().flatten().unwrap_or(default) {
            Surge::Nodes(count) => u64::from(count).min(nodes),
            Surge::Percent(percent) => nodes.saturating_mul(percent.into()).div_ceil(100),
        };
        surge.saturating_mul(self.per_node)
    }
}

impl Space<'_> {
    fn judge(&self) -> Option<Finding> {
        let total = |nodes: fn(&Demand<'_>) -> u64| {
            self.demands.iter().fold(self.taken, |sum, demand| {
                sum.saturating_add(nodes(demand).saturating_mul(demand.per_node))
            })
        };
        let (now, most) = (total(|demand| demand.nodes), total(|demand| demand.most_nodes));
        let is_sent = |demand: &&Demand<'_>| demand.pool.change != Change::None;
        let largest = self
            .demands
            .iter()
            .max_by_key(|demand| (is_sent(demand), demand.nodes.saturating_mul(demand.per_node)))?;
        if now > self.size {
            let severity =
                if self.is_changed || is_sent(&largest) { Severity::Error } else { Severity::Warning };
            return Some(self.finding(largest, severity, "its nodes", now));
        }
        // Pools are upgraded one at a time.
        let upgraded = self.demands.iter().filter(|demand| demand.aks.upgrade_of(demand.pool).is_some());
        let during = |demand: &Demand<'_>| {
            now.saturating_add(demand.surge(demand.pool.data.count.clone().map_or(demand.nodes, u64::from)))
        };
        if let Some(demand) =
            upgraded.max_by_key(|demand| during(demand)).filter(|demand| during(demand) > self.size)
        {
            let finding =
                self.finding(demand, Severity::Error, "the surge nodes of its upgrade", during(demand));
            return Some(finding.fix(
                "lower max_surge or the node count for the upgrade, or move the pool to a larger subnet",
            ));
        }
        let demand = self.demands.iter().max_by_key(|demand| demand.surge(demand.most_nodes))?;
        let peak = most.saturating_add(demand.surge(demand.most_nodes));
        let what =
            if most > self.size { "its autoscaler's maximum" } else { "the surge nodes of a later upgrade" };
        (peak > self.size).then(|| {
            self.finding(demand, Severity::Warning, what, if most > self.size { most } else { peak })
        })
    }

    fn finding(&self, demand: &Demand<'_>, severity: Severity, what: &str, needed: u64) -> Finding {
        let (aks, pool) = (demand.aks, demand.pool);
        let message = format!(
            "{} is too small for pool {} of {}: no room for {what}",
            self.name,
            pool.name,
            aks.name()
        );
        let finding = aks
            .finding(&ADDRESSES_EXHAUSTED, severity, message)
            .cause(self.origin)
            .cause(&pool.origin)
            .cause(&aks.cluster.origin);
        let finding = finding.label(format!("it has {} {}, and {needed} are needed", self.size, self.unit));
        let finding = if demand.per_node > 1 {
            finding.note(format!("each node of {} takes {}", pool.name, demand.per_node))
        } else {
            finding
        };
        if self.unit == "addresses" { finding.symptom("InsufficientSubnetSize") } else { finding }
    }
}
