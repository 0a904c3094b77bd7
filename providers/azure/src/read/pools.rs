//! Reads node pools: those in a cluster, those that stand alone, and the `spec` of an AKSNodeClass.

use willjoin_model::{Os, Version};
use willjoin_records::{Node, Value, Written};

use super::ids::Ids;
use super::loader::Read;
use crate::inventory::{KubeletSetting, Pool, Surge};

/// A pool's kubelet settings, and the KubeletConfiguration fields that they become.
const KUBELET_FIELDS: &[(&str, &str)] = &[
    ("allowed_unsafe_sysctls", "allowedUnsafeSysctls"),
    ("container_log_max_files|container_log_max_line", "containerLogMaxFiles"),
    ("cpu_cfs_quota_enabled|cpu_cfs_quota", "cpuCFSQuota"),
    ("cpu_cfs_quota_period", "cpuCFSQuotaPeriod"),
    ("cpu_manager_policy", "cpuManagerPolicy"),
    ("image_gc_high_threshold|image_gc_high_threshold_percent", "imageGCHighThresholdPercent"),
    ("image_gc_low_threshold|image_gc_low_threshold_percent", "imageGCLowThresholdPercent"),
    ("pod_max_pid|pod_max_pids|pod_pids_limit", "podPidsLimit"),
    ("topology_manager_policy", "topologyManagerPolicy"),
];

impl Read for Pool {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let word = |path| node.at(path).word_or("").unwrap_or_default();
        let os = if word("os_type") == "windows" { Os::Windows } else { Os::Linux };

        let image = word("os_sku|image_family");
        let is_scaled = node.at("auto_scaling_enabled|enable_auto_scaling").flag_or(false);
        let surge = |text: &str| match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().map(Surge::Percent),
            None => text.parse().ok().map(Surge::Nodes),
        };
        let is_spot = word("priority|scale_set_priority") == "spot";
        let has_no_surge = is_spot || !matches!(&*word("upgrade_settings.max_unavailable"), "" | "0" | "0%");
        let groups =
            "node_network_profile.application_security_group_ids|network_profile.application_security_groups";
        let version = |path| node.at(path).optional(Version::parse).ok().flatten();
        let (wanted, current) = (version("orchestrator_version"), version("current_orchestrator_version"));
        Self {
            os,
            is_ubuntu: os == Os::Linux && (image.is_empty() || image.starts_with("ubuntu")),
            vm_size: word("vm_size"),
            vm_size_at: node.at("vm_size").written(),
            is_system: word("mode") == "system",
            is_spot,
            zones: node
                .at("zones|availability_zones")
                .items()
                .iter()
                .flatten()
                .filter_map(Node::known_text)
                .collect(),
            ephemeral_disk: (word("os_disk_type") == "ephemeral")
                .then(|| node.at("os_disk_size_gb").number().ok().flatten().unwrap_or(0)),
            version: wanted,
            is_mid_upgrade: node.record().is_some_and(|record| record.reading.is_some())
                && wanted.zip(current).is_some_and(|(wanted, current)| wanted.minor() != current.minor()),
            subnet: ids.reference(&node.at("vnet_subnet_id"), "subnets"),
            pod_subnet: ids.reference(&node.at("pod_subnet_id"), "subnets"),
            has_static_pod_blocks: word("pod_ip_allocation_mode") == "staticblock",
            count: node.at("node_count|count|min_count").number().map(|count| count.unwrap_or(1)),
            max_count: is_scaled
                .and_then(|is_scaled| if is_scaled { node.at("max_count").number() } else { Ok(None) }),
            max_pods: node.at("max_pods").number().map(|pods| pods.filter(|pods| *pods > 0)),
            surge: node
                .at("upgrade_settings.max_surge")
                .optional(surge)
                .map(|surge| surge.or(has_no_surge.then_some(Surge::Nodes(0)))),
            has_public_ips: node.at("node_public_ip_enabled|enable_node_public_ip").flag_or(false),
            public_ip_prefix: ids.reference(&node.at("node_public_ip_prefix_id"), "publicipprefixes"),
            application_groups: ids.references(&node.at(groups), "applicationsecuritygroups"),
            kubelet: kubelet_settings(node),
        }
    }
}

/// The settings that are known. One that is not cannot be judged.
fn kubelet_settings(node: &Node<'_>) -> Vec<(KubeletSetting, Written)> {
    let mut settings = Vec::new();
    for (key, value) in node.at("node_labels").entries().unwrap_or_default() {
        let text = value.text().unwrap_or_else(|_| Some(willjoin_kubernetes::UNKNOWN_TEXT.to_string()));
        settings.push((KubeletSetting::Label(key, text.unwrap_or_default()), value.written()));
    }
    for taint in node.at("node_taints").items().unwrap_or_default() {
        settings
            .extend(taint.text().ok().flatten().map(|text| (KubeletSetting::Taint(text), taint.written())));
    }
    let config = node.at("kubelet_config|kubelet");
    for (paths, field) in KUBELET_FIELDS.iter().filter(|_| !config.is_absent()) {
        let setting = config.at(paths);
        let json = match setting.value() {
            // Refreshed state has 0 for a number that is not set.
            Ok(Value::Number(number)) if *number != 0.0 => serde_json::from_str(&number.to_string()).ok(),
            Ok(Value::Bool(flag)) => Some((*flag).into()),
            Ok(Value::String(text)) if !text.is_empty() => Some((**text).into()),
            Ok(Value::List(items)) if !items.is_empty() => items.iter().map(Value::as_str).collect(),
            _ => None,
        };
        settings.extend(json.map(|json| (KubeletSetting::Field(field, json), setting.written())));
    }
    settings
}
