//! The rules that need no packet.

mod access;
mod capacity;
mod changes;
mod dependants;
mod health;
mod images;
mod plugin;
mod ranges;
mod role;
mod settings;
mod subnets;
mod user_data;
mod vpc;

use willjoin_model::{Finding, Origin, Rule, Severity};
use willjoin_records::Known;

pub(crate) use self::changes::changes_shared;
use crate::eks::{Eks, Pool, PoolKind};
use crate::inventory::{Find, Inventory};

type Findings = Known<Vec<Finding>>;
type ClusterRule = fn(&Eks<'_>) -> Findings;
type PoolRule = for<'i> fn(&Eks<'i>, &Pool<'i>) -> Findings;

/// Each rule, and the question that it answers. The question ends "cannot tell whether".
const CLUSTER_RULES: [(ClusterRule, &str); 9] = [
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

const POOL_RULES: [(PoolRule, &str); 9] = [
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

/// What could stop a join and is not looked at, one phrase each.
pub(crate) fn not_checked(clusters: &[Eks<'_>]) -> Vec<String> {
    let mut phrases = Vec::new();
    for eks in clusters {
        let name = &eks.cluster.name;
        phrases.push("AWS quota and capacity, organisation policy, permission boundaries, key access and the node image's contents".to_owned());
        if eks
            .addon("vpc-cni")
            .ok()
            .flatten()
            .is_some_and(|addon| addon.data.as_ref().is_ok_and(|own| own.changes_addressing))
        {
            phrases
                .push(format!("the custom networking, prefix mode or warm targets of the VPC CNI of {name}"));
        }
        if eks.settings().remote_ranges.as_ref().is_ok_and(|ranges| !ranges.is_empty()) {
            phrases.push(format!("the hybrid nodes of {name}, apart from their ranges"));
        }
        for pool in &eks.pools {
            phrases.extend(match pool.kind {
                PoolKind::Fargate => Some(format!("the execution role of the Fargate profiles of {name}")),
                PoolKind::AutoMode => {
                    Some(format!("the role and the NodeClasses of the Auto Mode nodes of {name}"))
                }
                PoolKind::Managed(_) | PoolKind::SelfManaged(_) => (pool.family() == Ok(None)).then(|| {
                    format!("whether the image of {} fits its user data and the version of {name}", pool.name)
                }),
            });
            phrases.extend(
                pool.boot
                    .iter()
                    .flatten()
                    .flat_map(|boot| &boot.parsed)
                    .flat_map(|parsed| parsed.not_checked()),
            );
        }
    }
    phrases
}

fn error(rule: &'static Rule, cause: &Origin, message: String) -> Finding {
    Finding::new(rule, Severity::Error, message).cause(cause)
}

fn warning(rule: &'static Rule, cause: &Origin, message: String) -> Finding {
    Finding::new(rule, Severity::Warning, message).cause(cause)
}
