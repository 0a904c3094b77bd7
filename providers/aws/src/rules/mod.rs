//! The rules that need no packet.

mod access;
mod auto_mode;
mod capacity;
mod changes;
mod classes;
mod dependants;
mod fargate;
mod health;
mod images;
mod karpenter;
mod launch;
mod permissions;
mod plugin;
mod ranges;
mod role;
mod settings;
mod subnets;
mod unchecked;
mod user_data;
mod vpc;
mod vpc_cni;

use willjoin_kubernetes::ImageFamily;
use willjoin_model::{Finding, Origin, Rule, Severity, Version};
use willjoin_records::{Known, Unread};

pub(crate) use self::changes::changes_shared;
pub(crate) use self::launch::foresee;
pub(crate) use self::unchecked::{not_checked, not_checked_alone};
use crate::eks::{Eks, Pool};
use crate::inventory::{Find, Inventory};
use crate::registry::METADATA_DISABLED;

type Findings = Known<Vec<Finding>>;
type ClusterRule = fn(&Eks<'_>) -> Findings;
type PoolRule = for<'i> fn(&Eks<'i>, &Pool<'i>) -> Findings;

/// Each rule, and the question that it answers. The question ends "cannot tell whether".
const CLUSTER_RULES: [(ClusterRule, &str); 14] = [
    (role::of_cluster, "EKS may use its role"),
    (images::support, "EKS offers its version"),
    (classes::of_cluster, "its classes select anything"),
    (karpenter::check, "Karpenter can launch its nodes"),
    (plugin::identity_agent, "its network plugin gets credentials"),
    (settings::of_cluster, "EKS takes its settings"),
    (subnets::of_cluster, "EKS takes its subnets"),
    (ranges::check, "its ranges overlap another"),
    (capacity::check, "its subnets hold its nodes"),
    (plugin::check, "a network plugin is there for its nodes"),
    (images::of_cluster, "it can be upgraded"),
    (vpc::check, "its VPC serves names"),
    (health::check, "EKS finds it sound"),
    (all_pools_are_seen, "the inputs hold further nodes"),
];

const POOL_RULES: [(PoolRule, &str); 16] = [
    (launch::disks::root_size, "its root disk holds its image"),
    (launch::keys::check, "the key of its disks can be used"),
    (launch::tags::check, "EC2 takes its tags"),
    (classes::of_pool, "its class can be used"),
    (auto_mode::check, "Auto Mode can launch and admit its nodes"),
    (fargate::check, "Fargate may use its role"),
    (vpc_cni::check, "the VPC CNI starts on its nodes"),
    (settings::of_group, "EKS takes its settings"),
    (subnets::of_pool, "EKS takes its subnets"),
    (images::of_pool, "its image fits"),
    (role::check, "its role may do what nodes need"),
    (role::of_windows, "Windows pods can run"),
    (access::check, "the cluster admits its role"),
    (user_data::check, "its user data joins it"),
    (user_data::kubelet, "its kubelet starts"),
    (plugin::addons_have_credentials, "its add-ons get credentials"),
];

pub(crate) fn check(inventory: &Inventory, clusters: &[Eks<'_>]) -> Vec<Finding> {
    let mut findings = changes::check(inventory);
    for eks in clusters {
        let of_cluster =
            CLUSTER_RULES.iter().map(|(rule, question)| (rule(eks), &eks.cluster.name, question));
        let of_pools = eks.pools.iter().flat_map(|pool| {
            POOL_RULES.iter().map(move |(rule, question)| (rule(eks, pool), &pool.name, question))
        });
        for (found, name, question) in of_cluster.chain(of_pools) {
            let found = found.unwrap_or_else(|unread| {
                vec![unread.finding(format!("cannot tell, for {name}, whether {question}"))]
            });
            found.into_iter().for_each(|finding| add(&mut findings, finding, &eks.cluster.origin));
        }
    }
    let unapplied = inventory.unapplied.iter().filter(|_| !clusters.is_empty());
    findings.extend(unapplied.map(|unread| unread.finding("cannot tell whether nodes keep what they need")));
    findings.extend(vpc::mixed_forms(inventory, clusters));
    findings.extend(changes::not_in_cloud(inventory));
    findings
}

/// The rules that need neither a cluster nor a network.
pub(crate) fn of_class_alone<'i>(
    inventory: &'i Inventory,
    pool: &Pool<'i>,
    version: Option<Version>,
) -> Vec<Finding> {
    let is_off = pool
        .setting(|template| template.metadata.clone())
        .is_ok_and(|options| options.is_enabled == Some(false));
    let metadata = pool.template.iter().flatten().filter(|_| is_off).map(|template| {
        let message = format!("nodes of {} cannot reach instance metadata", pool.name);
        error(&METADATA_DISABLED, &template.data.metadata_at, message).label("turns instance metadata off")
    });
    let answers = [
        classes::settings(inventory, pool, || Ok(version)),
        user_data::joins(pool, None, version.is_some() && !ImageFamily::AmazonLinux2.serves(version)),
        user_data::starts_kubelet(pool, pool.version().map(|own| version.or(own))),
        Ok(metadata.collect()),
    ];
    let gap =
        |unread: Unread| vec![unread.finding(format!("cannot tell whether nodes of {} can join", pool.name))];
    answers
        .into_iter()
        .flat_map(|found| found.unwrap_or_else(gap))
        .map(|finding| finding.in_cluster(pool.origin))
        .collect()
}

/// One cause is one finding, however many pools and clusters meet it.
fn add(findings: &mut Vec<Finding>, finding: Finding, cluster: &Origin) {
    let is_same = |other: &&mut Finding| {
        (other.rule, other.severity, other.causes.first(), &other.label)
            == (finding.rule, finding.severity, finding.causes.first(), &finding.label)
            && (other.label.is_some() || other.message == finding.message)
    };
    match findings.iter_mut().find(is_same) {
        Some(same) if same.clusters.contains(&cluster.id) => {}
        Some(same) => same.clusters.push(cluster.id.clone()),
        None => findings.push(finding.in_cluster(cluster)),
    }
}

fn all_pools_are_seen(eks: &Eks<'_>) -> Findings {
    let (inventory, id) = (eks.inventory, &eks.cluster.id);
    let gaps = [
        eks.cluster.read.clone(),
        inventory.node_groups.complete_below(id),
        inventory.fargate_profiles.complete_below(id),
        inventory.machines.complete_below(id),
        eks.settings().has_auto_mode.clone().map(drop),
    ];
    let gap = gaps.into_iter().find_map(Result::err).or_else(|| eks.doubtful_machines.first().cloned());
    let message = || format!("cannot tell, for {}, whether the inputs hold further nodes", eks.cluster.name);
    Ok(gap.map(|unread| unread.finding(message()).hiding_nodes()).into_iter().collect())
}

fn error(rule: &'static Rule, cause: &Origin, message: String) -> Finding {
    Finding::new(rule, Severity::Error, message).cause(cause)
}

fn warning(rule: &'static Rule, cause: &Origin, message: String) -> Finding {
    Finding::new(rule, Severity::Warning, message).cause(cause)
}
