//! EKS clusters, node groups, add-ons and access entries.

use willjoin_model::{Finding, Version};
use willjoin_records::{Change, Known, Node, Record, Unread};

use super::compute::template_use;
use super::ids::{CLUSTER, Ids, ROLE, made_up};
use super::loader::Loader;
use super::text::{region, render, spelt};
use super::values::{addresses, choice, parse_range};
use super::{cni, lookups, relaunch};
use crate::inventory::{
    ADDRESSING_SETTINGS, Addon, Authentication, Cluster, Family, FargateProfile, IDENTITY_AGENT, Link,
    NodeGroup, PodIdentity, WaitsFor, child,
};
use crate::observed::ReportedFaults;

const MODES: [(&str, Authentication); 3] = [
    ("CONFIG_MAP", Authentication::ConfigMap),
    ("API_AND_CONFIG_MAP", Authentication::Both),
    ("API", Authentication::Api),
];

/// The fact of a cluster that eksctl is to make: what eksctl would say of its file.
pub(crate) struct ByEksctl(pub(crate) Vec<Finding>);

pub(super) fn cluster(loader: &mut Loader<'_, '_>) {
    loader.relaunch_unless(&relaunch::CLUSTER);
    loader.object(|all| &mut all.clusters, read_cluster);
}

pub(super) fn read_cluster<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Cluster {
    let (vpc, network) = (node.at("vpc_config"), node.at("kubernetes_network_config"));
    let remote = |path| node.at("remote_network_config").at(path).each(|range| range.required(parse_range));
    Cluster {
        name: node.at("name").known_text(),
        region: node.record().and_then(region),
        version: node.at("version").optional(Version::parse),
        version_at: node.at("version").written(),
        role: ids.required(&node.at("role_arn"), ROLE),
        subnets: lookups::subnets(&vpc.at("subnet_ids"), ids),
        own_group: ids.part(node, "vpc_config.cluster_security_group_id"),
        further_groups: ids.list(&vpc.at("security_group_ids")),
        has_private_access: vpc.at("endpoint_private_access").flag_or(false),
        has_public_access: vpc.at("endpoint_public_access").flag_or(true),
        public_ranges: addresses(&vpc.at("public_access_cidrs"), Family::Both, ids),
        public_ranges_at: vpc.at("public_access_cidrs").written(),
        host: node
            .at("endpoint")
            .known_text()
            .map(|url| url.trim_start_matches("https://").to_ascii_lowercase()),
        is_ipv6: network.at("ip_family").word_or("ipv4").map(|family| family == "ipv6"),
        service_range: network.at("service_ipv4_cidr").optional(parse_range),
        service_range_at: network.at("service_ipv4_cidr").written(),
        authentication: choice(
            &node.at("access_config.authentication_mode"),
            Authentication::ConfigMap,
            &MODES,
        ),
        has_default_addons: node.at("bootstrap_self_managed_addons").flag_or(true),
        has_auto_mode: node.at("compute_config.enabled").flag_or(false),
        has_built_in_pools: node.at("compute_config.node_pools").items().map(|pools| !pools.is_empty()),
        built_in_role: ids.optional(&node.at("compute_config.node_role_arn"), ROLE),
        by_eksctl: node.record().and_then(|record| record.fact::<ByEksctl>()).map(|own| own.0.clone()),
        remote_ranges: remote("remote_node_networks.cidrs")
            .and_then(|nodes| Ok([nodes, remote("remote_pod_networks.cidrs")?].concat())),
        is_on_outpost: node.at("outpost_config.control_plane_instance_type").known_text().is_some(),
        reported_faults: reported_faults(node),
    }
}

fn reported_faults(node: &Node<'_>) -> Vec<String> {
    node.record()
        .and_then(|record| record.fact::<ReportedFaults>())
        .map(|faults| faults.0.clone())
        .unwrap_or_default()
}

impl Loader<'_, '_> {
    fn cluster(&self) -> Link {
        self.ids.required(&self.node.at("cluster_name"), CLUSTER)
    }

    /// The key of a resource that belongs to a cluster.
    fn within_cluster(&self) -> Link {
        Ok(child(&self.cluster()?, &self.own()?))
    }
}

pub(super) fn node_group(loader: &mut Loader<'_, '_>) {
    loader.relaunch_unless(&relaunch::NODE_GROUP);
    let is_new = matches!(loader.record.change(), Change::Create | Change::Replace);
    loader.object_as(
        |all| &mut all.node_groups,
        loader.within_cluster(),
        |node, ids| {
            let labels = node.at("labels").entries().unwrap_or_default();
            let label = |(key, value): (String, Node<'_>)| {
                Some((key, value.text().ok()?.unwrap_or_default(), value.written()))
            };
            // An existing group shows what AWS chose, which its configuration need not set.
            let sets = |path| is_new && node.at(path).known_text().is_some();
            NodeGroup {
                subnets: lookups::subnets(&node.at("subnet_ids"), ids),
                role: ids.required(&node.at("node_role_arn"), ROLE),
                image_type: node.at("ami_type").text(),
                version: node.at("version").optional(Version::parse),
                has_release_version: sets("release_version"),
                instance_types: node
                    .at("instance_types")
                    .items()
                    .iter()
                    .flatten()
                    .filter_map(Node::known_text)
                    .collect(),
                count: node.at("scaling_config.desired_size").number().ok().flatten(),
                max_count: node.at("scaling_config.max_size").number().ok().flatten(),
                max_unavailable: node.at("update_config.max_unavailable").number().ok().flatten(),
                is_spot: node.at("capacity_type").word_or("").is_ok_and(|own| own == "spot"),
                disk: super::keys::disk(node, "disk_size", ids),
                template: template_use(&node.at("launch_template"), ids),
                has_launch_settings: sets("disk_size") || sets("remote_access.ec2_ssh_key"),
                labels: labels.into_iter().filter_map(label).collect(),
                reported_faults: reported_faults(node),
            }
        },
    );
}

pub(super) fn fargate_profile(loader: &mut Loader<'_, '_>) {
    let id = loader.within_cluster();
    loader.object_as(
        |all| &mut all.fargate_profiles,
        id,
        |node, ids| FargateProfile {
            subnets: lookups::subnets(&node.at("subnet_ids"), ids),
            role: ids.optional(&node.at("pod_execution_role_arn"), ROLE),
            namespaces: node.at("selector").each(|selector| spelt(&selector.at("namespace"))),
        },
    );
}

pub(super) fn addon(loader: &mut Loader<'_, '_>) {
    let (node, ids) = (loader.node.clone(), loader.ids);
    let name = node.at("addon_name").word_or("");
    let settings = node.at("configuration_values").value().map(|value| render(value, &mut |_| String::new()));
    let addon = Addon {
        service_account_role: ids.optional(&node.at("service_account_role_arn"), ROLE),
        pod_identity_role: ids.optional(&node.at("pod_identity_association.role_arn"), ROLE),
        changes_addressing: settings
            .is_ok_and(|text| ADDRESSING_SETTINGS.iter().any(|key| text.contains(key))),
        version: node.at("addon_version").known_text(),
        is_preserved: node.at("preserve").flag_or(false) == Ok(true),
        waits_for: match name.as_deref() {
            Ok("vpc-cni" | IDENTITY_AGENT) => waits_for(loader.record, ids),
            _ => Ok(Vec::new()),
        },
    };
    let cluster = name.clone().and(loader.cluster());
    if name.as_deref() == Ok("vpc-cni") {
        cni::addon(loader, cluster.clone().ok());
    }
    loader.child(|all| &mut all.addons, &cluster, name.ok(), &node, Ok(addon));
}

pub(super) fn waits_for<'a>(record: Record<'a>, ids: &Ids<'a>) -> WaitsFor {
    let is_new = |record: &Record<'_>| matches!(record.change(), Change::Create | Change::Replace);
    let mut awaited = Vec::new();
    for group in ids.beside(record, "aws_eks_node_group").filter(|group| is_new(group) && is_new(&record)) {
        let unseen = || Unread::value(&record.origin(), "only the sources show what it waits for");
        if record.depends_on(group).ok_or_else(unseen)? {
            awaited.push(made_up(group));
        }
    }
    Ok(awaited)
}

pub(super) fn pod_identity(loader: &mut Loader<'_, '_>) {
    let node = loader.node.clone();
    let account = node.at("service_account").word_or("");
    let role = loader
        .ids
        .required(&node.at("role_arn"), ROLE)
        .map(|role| PodIdentity { role, waits_for: waits_for(loader.record, loader.ids) });
    loader.child(
        |all| &mut all.pod_identities,
        &account.clone().and(loader.cluster()),
        account.ok(),
        &node,
        role,
    );
}

pub(super) fn access_entry(loader: &mut Loader<'_, '_>) {
    let node = loader.node.clone();
    let role = loader.ids.required(&node.at("principal_arn"), ROLE);
    let kind: Known<String> = node.at("type").word_or("standard").map(|kind| kind.to_ascii_uppercase());
    let key = role.as_deref().ok().map(str::to_owned);
    loader.child(|all| &mut all.access_entries, &loader.cluster(), key, &node, role.map(|role| (role, kind)));
}

pub(super) fn access_policy(loader: &mut Loader<'_, '_>) {
    let node = loader.node.clone();
    let role = loader.ids.required(&node.at("principal_arn"), ROLE);
    let entry = loader.cluster().and_then(|cluster| Ok(child(&cluster, &role?)));
    let name = spelt(&node.at("policy_arn")).map(|arn| arn.rsplit('/').next().unwrap_or_default().to_owned());
    loader.child(|all| &mut all.access_policies, &entry, name.clone().ok(), &node, name);
}
