//! Reads AKS clusters and pools, identities, roles and registries.

use std::collections::BTreeSet;

use willjoin_inventory::{Known, Node, Unread, Written};
use willjoin_kubernetes::Version;
use willjoin_model::Os;
use willjoin_terraform::Value;

use super::values::{self, one_of};
use super::{Ids, Loader, Read, kinds};
use crate::cloud::Feature;
use crate::id::{self, Id};
use crate::inventory::*;

/// The settings that turn a feature on: a flag, or a block that is there at all.
const FEATURES: &[(Feature, &str)] = &[
    (
        Feature::Monitor,
        "oms_agent|monitor_metrics|addon_profiles.omsagent.enabled|azure_monitor_profile.metrics.enabled",
    ),
    (Feature::Defender, "microsoft_defender|security_profile.defender.security_monitoring.enabled"),
    (Feature::AzurePolicy, "azure_policy_enabled|addon_profiles.azurepolicy.enabled"),
    (Feature::KeyVault, "key_vault_secrets_provider|addon_profiles.azure_keyvault_secrets_provider.enabled"),
];

/// A pool's kubelet settings, and the KubeletConfiguration fields that they become.
const KUBELET_FIELDS: &[(&str, &str)] = &[
    ("allowed_unsafe_sysctls", "allowedUnsafeSysctls"),
    ("container_log_max_files|container_log_max_line", "containerLogMaxFiles"),
    ("cpu_cfs_quota_enabled|cpu_cfs_quota", "cpuCFSQuota"),
    ("cpu_cfs_quota_period", "cpuCFSQuotaPeriod"),
    ("cpu_manager_policy", "cpuManagerPolicy"),
    ("image_gc_high_threshold", "imageGCHighThresholdPercent"),
    ("image_gc_low_threshold", "imageGCLowThresholdPercent"),
    ("pod_max_pid|pod_max_pids", "podPidsLimit"),
    ("topology_manager_policy", "topologyManagerPolicy"),
];

pub(super) fn cluster<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = match loader.entry.resource.is_data() {
        true => {
            let partial = Unread::part(
                &node.origin(),
                "a data source leaves out a cluster's outbound type and DNS zone",
            );
            loader.put(|inventory| &mut inventory.clusters, &id, &Node::unread(partial));
            node.clone()
        }
        false => loader.put(|inventory| &mut inventory.clusters, &id, node),
    };
    let Ok(id) = id else { return };
    // Unlike other children, these are never a copy of separate resources.
    let pools = node.at("default_node_pool|agent_pool_profiles|agent_pool_profile");
    for item in pools.items().unwrap_or_else(|unread| vec![Node::unread(unread)]) {
        let name = loader.ids.name(&item.at("name")).unwrap_or_else(|_| "default".to_owned());
        pool(loader, Ok(id::child(&id, "agentpools", &name)), &item);
    }
}

impl Read for Cluster {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let version = node.at("kubernetes_version|current_kubernetes_version");
        let bootstrap = node.at("bootstrap_profile");
        let bootstrap = match bootstrap.at("artifact_source").word_or("direct") {
            Ok(source) if source == "cache" => {
                ids.reference(&bootstrap.at("container_registry_id"), "registries").map(Bootstrap::Cache)
            }
            other => other.map(|_| Bootstrap::Direct),
        };
        let proxy = node.at("http_proxy_config");
        let has_proxy = !proxy.is_absent() && proxy.at("enabled").flag_or(true) != Ok(false);
        Self {
            region: values::region(node),
            version: version.optional(Version::parse).ok().flatten(),
            version_at: version.written(),
            api: api_server(node, ids),
            network: network_profile(&node.at("network_profile")),
            identity: cluster_identity(node, ids),
            proxy: has_proxy.then(|| proxy.items().map(|_| read_proxy(&proxy))).transpose(),
            bootstrap,
            features: features(node),
            is_long_term_support: node
                .at("support_plan")
                .word_or("")
                .is_ok_and(|plan| plan.contains("longterm")),
        }
    }
}

fn api_server<'a>(node: &Node<'a>, ids: &Ids<'a>) -> ApiServer {
    let profile = node.at("api_server_access_profile");
    let zone = node.at("private_dns_zone_id|api_server_access_profile.private_dns_zone");
    let mode = match zone.word_or("system").as_deref() {
        Ok("system") => Ok(ZoneMode::System),
        Ok("none") => Ok(ZoneMode::None),
        _ => ids.required(&zone, "privatednszones").map(ZoneMode::Supplied),
    };
    let integration = "virtual_network_integration_enabled|vnet_integration_enabled|enable_vnet_integration";
    let public_name =
        "private_cluster_public_fqdn_enabled|api_server_access_profile.enable_private_cluster_public_fqdn";
    let ranges = "api_server_access_profile.authorized_ip_ranges|api_server_authorized_ip_ranges";
    ApiServer {
        is_private: node
            .at("private_cluster_enabled|api_server_access_profile.enable_private_cluster")
            .flag_or(false),
        is_vnet_integrated: profile.at(integration).flag_or(false),
        subnet: ids.reference(&profile.at("subnet_id"), "subnets"),
        zone: mode,
        zone_at: zone.written(),
        // The service's default is on, and azurerm's is off.
        has_public_name: node.at(public_name).flag_or(node.entry().is_some_and(kinds::is_arm)),
        public_name: node.at("fqdn|output.fqdn").text().ok().flatten(),
        private_name: node.at("private_fqdn|output.private_fqdn").text().ok().flatten(),
        authorized_ranges: values::addresses(node, ranges, ids),
        authorized_ranges_at: node.at(ranges).written(),
    }
}

fn network_profile(node: &Node<'_>) -> NetworkProfile {
    let plugins = [("azure", Plugin::Azure), ("kubenet", Plugin::Kubenet), ("none", Plugin::None)];
    let plugin = one_of(&node.at("network_plugin"), &plugins).and_then(|plugin| {
        let is_overlay = node.at("network_plugin_mode").word_or("")? == "overlay";
        Ok(if is_overlay { Plugin::Overlay } else { plugin.unwrap_or(Plugin::Default) })
    });
    let outbound_types = [
        ("loadbalancer", Outbound::LoadBalancer),
        ("managednatgateway", Outbound::ManagedNatGateway),
        ("managednatgatewayv2", Outbound::ManagedNatGateway),
        ("userassignednatgateway", Outbound::UserAssignedNatGateway),
        ("userdefinedrouting", Outbound::UserDefinedRouting),
        ("none", Outbound::None),
        ("block", Outbound::Block),
    ];
    let outbound = node.at("outbound_type");
    let (services, pods) = (node.at("service_cidrs|service_cidr"), node.at("pod_cidrs|pod_cidr"));
    NetworkProfile {
        written: node.written(),
        plugin,
        outbound: one_of(&outbound, &outbound_types)
            .map(|outbound| outbound.unwrap_or(Outbound::LoadBalancer)),
        outbound_at: outbound.written(),
        has_basic_load_balancer: node.at("load_balancer_sku").word_or("").is_ok_and(|sku| sku == "basic"),
        service_ranges: values::prefixes(&services),
        service_ranges_at: services.written(),
        pod_ranges: values::prefixes(&pods),
        pod_ranges_at: pods.written(),
        dns_service: values::ip(&node.at("dns_service_ip")),
    }
}

fn cluster_identity<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<ClusterIdentity> {
    let identity = node.at("identity");
    Ok(match &*identity.at("type").word_or("none")? {
        "none" => ClusterIdentity::ServicePrincipal,
        "systemassigned" => {
            ClusterIdentity::SystemAssigned(identity.at("principal_id").text().ok().flatten())
        }
        _ => ClusterIdentity::UserAssigned(
            ids.references(&identity.at("identity_ids"), "userassignedidentities")?,
        ),
    })
}

fn read_proxy(node: &Node<'_>) -> Proxy {
    Proxy {
        written: node.written(),
        http: node.at("http_proxy").optional(proxy_url),
        https: node.at("https_proxy").optional(proxy_url),
        exceptions: values::words(node, "no_proxy").into_iter().flatten().collect(),
    }
}

fn proxy_url(url: &str) -> Option<ProxyUrl> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
    let is_https = scheme.eq_ignore_ascii_case("https");
    // A password may hold a slash, so it is cut off first.
    let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    let authority = rest.split('/').next()?;
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) => (host, port.parse().ok()?),
        None => (authority, if is_https { 443 } else { 80 }),
    };
    Some(ProxyUrl {
        is_https,
        has_credentials: !credentials.is_empty(),
        host: host.to_ascii_lowercase(),
        port,
    })
}

fn features(node: &Node<'_>) -> BTreeSet<Feature> {
    let is_on = |path: &str| {
        let setting = node.at(path);
        setting.value().is_ok() && !setting.is_absent() && setting.flag_or(true) != Ok(false)
    };
    let mut features: BTreeSet<_> = FEATURES
        .iter()
        .filter(|(_, paths)| paths.split('|').any(is_on))
        .map(|(feature, _)| *feature)
        .collect();
    // On the other channels nodes are patched by replacing their image.
    let channel = node
        .at("node_os_upgrade_channel|node_os_channel_upgrade|auto_upgrade_profile.node_os_upgrade_channel");
    if matches!(channel.word_or("").as_deref(), Ok("unmanaged" | "securitypatch")) {
        features.insert(Feature::UbuntuUpdates);
    }
    features
}

pub(super) fn pool<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.pools, &id, node);
}

impl Read for Pool {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let word = |path| node.at(path).word_or("").unwrap_or_default();
        let os = if word("os_type") == "windows" { Os::Windows } else { Os::Linux };
        let version_text = node.at("orchestrator_version").text().ok().flatten();
        let is_scaled = node.at("auto_scaling_enabled|enable_auto_scaling").flag_or(false);
        let surge = |text: &str| match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().map(Surge::Percent),
            None => text.parse().ok().map(Surge::Nodes),
        };
        let is_spot = word("priority|scale_set_priority") == "spot";
        let has_no_surge = is_spot || !matches!(&*word("upgrade_settings.max_unavailable"), "" | "0" | "0%");
        let groups =
            "node_network_profile.application_security_group_ids|network_profile.application_security_groups";
        Self {
            is_first: node
                .entry()
                .and_then(kinds::of)
                .is_none_or(|kind| id::name(kind.arm) == "managedclusters"),
            os,
            is_ubuntu: os == Os::Linux && (word("os_sku").is_empty() || word("os_sku").starts_with("ubuntu")),
            vm_size: word("vm_size"),
            version: version_text.as_deref().and_then(Version::parse),
            version_text,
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
    let config = node.at("kubelet_config");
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

pub(super) fn extension<'a>(loader: &mut Loader<'_, 'a>, cluster: Known<Id>, node: &Node<'a>) {
    let name = loader.ids.name(&node.at("name")).unwrap_or_default();
    loader.put(
        |inventory| &mut inventory.extensions,
        &cluster.map(|id| id::child(&id, "extensions", &name)),
        node,
    );
}

pub(super) fn identity<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.identities, &id, node);
}

impl Read for Identity {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self { principal: node.at("principal_id|output.principal_id").text().ok().flatten() }
    }
}

pub(super) fn role_assignment<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.role_assignments, &id, node);
}

impl Read for RoleAssignment {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let principal = node.at("principal_id");
        let principal = principal.value().and_then(|value| match value {
            Value::Symbol(symbol) | Value::Derived(symbol)
                if !symbol.attribute.starts_with("kubelet_identity") =>
            {
                ids.owner(&principal, symbol).map(Principal::Of)
            }
            Value::Symbol(symbol) | Value::Derived(symbol) => Ok(Principal::Guid(symbol.to_string())),
            _ => principal.word_or("").map(Principal::Guid),
        });
        Self {
            scope: ids.required(&node.at("scope|parent_id"), ""),
            principal,
            role: node
                .at("role_definition_name|role_definition_id")
                .word_or("")
                .map(|role| id::name(&role).to_owned()),
        }
    }
}

pub(super) fn registry<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.registries, &id, node);
}

impl Read for Registry {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self { is_premium: node.at("sku.name|sku").word_or("").map(|sku| sku == "premium") }
    }
}

pub(super) fn cache_rule<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    loader.put(|inventory| &mut inventory.cache_rules, &id, node);
}

impl Read for CacheRule {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self {
            source: node.at("source_repo|source_repository").word_or(""),
            target: node.at("target_repo|target_repository").word_or(""),
        }
    }
}
