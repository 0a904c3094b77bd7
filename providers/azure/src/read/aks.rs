//! Reads AKS clusters.

use std::collections::BTreeSet;
use std::sync::Arc;

use willjoin_kubernetes::UNKNOWN_TEXT;
use willjoin_model::{IpSet, Version};
use willjoin_records::{Known, Node, Part, Value};
use willjoin_text::Authority;

use super::ids::Ids;
use super::loader::{Loader, Read};
use super::values::{self, one_of};
use crate::environment::Feature;
use crate::id::{self, Id};
use crate::inventory::*;
use crate::schemas;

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

const AUTOMATIC: &str = "azurerm_kubernetes_automatic_cluster";
const POOLS: &str = "default_node_pool|agent_pool_profiles|agent_pool_profile";

pub(super) fn cluster<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.clusters, &id, node);
    if loader.record.reading.is_some() && node.value().is_ok() {
        loader.put(|inventory| &mut inventory.cluster_states, &id, &node);
    }
    let Ok(id) = id else { return };
    // Unlike other children, these are never a copy of separate resources.
    for pool in pools(&node) {
        let id = Ok(id::child(&id, "agentpools", &pool_name(&pool, loader.ids)));
        loader.put(|inventory| &mut inventory.pools, &id, &pool);
    }
}

/// The pools that a cluster holds. Those of AKS Automatic are only named by their subnets.
pub(super) fn pools<'a>(cluster: &Node<'a>) -> Vec<Node<'a>> {
    let listed = cluster.at(POOLS).items().unwrap_or_else(|unread| vec![Node::unread(unread)]);
    let hosted = cluster.at("hosted_system_profile|hosted_system");
    let has_subnets = cluster.value().is_ok() && hosted.at("enabled").flag_or(true) != Ok(false);
    let subnets = [("nodes", hosted.at("node_subnet_id")), ("system", hosted.at("system_node_subnet_id"))];
    let mut pools: Vec<_> = subnets
        .iter()
        .filter(|(_, subnet)| has_subnets && !subnet.is_absent())
        .map(|(name, subnet)| match subnet.value() {
            Ok(id) => pool_at(subnet, &format!("hosted-{name}"), id.clone()),
            Err(unread) => Node::unread(unread),
        })
        .chain(listed)
        .collect();
    if pools.is_empty() && is_automatic(cluster) == Ok(true) {
        pools.push(pool_at(cluster, "hosted-system", Value::Null));
    }
    pools
}

fn pool_at<'a>(place: &Node<'a>, name: &str, subnet: Value) -> Node<'a> {
    let fields = [("name", Value::from(name)), ("vnet_subnet_id", subnet)];
    place.holding(Value::Object(
        fields.into_iter().map(|(key, value)| (Arc::<str>::from(key), value)).collect(),
    ))
}

fn is_automatic(cluster: &Node<'_>) -> Known<bool> {
    let has_own_type = cluster.record().is_some_and(|record| record.kind() == AUTOMATIC);
    Ok(has_own_type || cluster.at("sku.name").word_or("")? == "automatic")
}

/// Whether it is an azurerm resource for a cluster.
pub(super) fn is_cluster(kind: &str) -> bool {
    matches!(kind, "azurerm_kubernetes_cluster" | AUTOMATIC)
}

pub(super) fn pool_name<'a>(pool: &Node<'a>, ids: &Ids<'a>) -> String {
    ids.name(&pool.at("name")).map_or_else(|_| "default".to_owned(), |name| name.to_ascii_lowercase())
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
        let proxy = node.blocks("http_proxy_config");
        let has_proxy = !proxy.is_absent() && proxy.at("enabled").flag_or(true) != Ok(false);
        let (pools, is_automatic) = (pools(node), is_automatic(node));
        let provisioning = node.at("node_provisioning_profile.mode");
        let mut network = network_profile(&node.at("network_profile"), ids);
        if is_automatic == Ok(true) {
            automatic_defaults(&mut network, &node.at("network_profile"), &pools);
        }
        Self {
            region: values::region(node, ids),
            first_pool: pools.first().map(|pool| pool_name(pool, ids)),
            provisions_nodes: is_automatic == Ok(true)
                || provisioning.word_or("").is_ok_and(|mode| mode == "auto"),
            is_automatic: is_automatic == Ok(true),
            version: version.optional(Version::parse).ok().flatten(),
            version_at: version.written(),
            api: api_server(node, is_automatic, ids),
            network,
            identity: cluster_identity(node, ids),
            proxy: has_proxy.then(|| proxy.items().map(|_| read_proxy(&proxy, ids))).transpose(),
            bootstrap,
            features: features(node),
            disk_encryption_set: ids
                .reference(&node.at("disk_encryption_set_id"), "diskencryptionsets")
                .ok()
                .flatten(),
            is_of_azurerm: node.record().is_some_and(|record| record.kind().starts_with("azurerm_")),
            is_long_term_support: node
                .at("support_plan")
                .word_or("")
                .is_ok_and(|plan| plan.contains("longterm")),
        }
    }
}

impl Read for ClusterState {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        let word = |path| node.at(path).word_or("").unwrap_or_default();
        Self {
            has_failed: word("provisioning_state") == "failed",
            is_running: word("provisioning_state") == "succeeded" && word("power_state.code") != "stopped",
            node_group: word("node_resource_group"),
        }
    }
}

fn api_server<'a>(node: &Node<'a>, is_automatic: Known<bool>, ids: &Ids<'a>) -> ApiServer {
    let is_private = match node.record().is_some_and(|record| record.kind() == AUTOMATIC) {
        true => node.blocks("private_cluster").items().map(|blocks| !blocks.is_empty()),
        false => {
            node.at("private_cluster_enabled|api_server_access_profile.enable_private_cluster").flag_or(false)
        }
    };
    // azurerm 3 computes the profile, so there it looks unset as a rule. A private cluster has no ranges to hide.
    let is_azurerm_3 = node.record().is_some_and(|record| record.has("api_server_authorized_ip_ranges"));
    let path = "api_server_access_profile|api_server_access";
    let profile = if is_azurerm_3 && is_private == Ok(true) { node.at(path) } else { node.blocks(path) };
    let zone = node.at(
        "private_dns_zone_id|api_server_access_profile.private_dns_zone|private_cluster.private_dns_zone_id",
    );
    let mode = match zone.word_or("system").as_deref() {
        Ok("system") => Ok(ZoneMode::System),
        Ok("none") => Ok(ZoneMode::None),
        _ => ids.required(&zone, "privatednszones").map(ZoneMode::Supplied),
    };
    let integration = "virtual_network_integration_enabled|vnet_integration_enabled|enable_vnet_integration";
    let public_name = "private_cluster_public_fqdn_enabled|api_server_access_profile.enable_private_cluster_public_fqdn|\
        private_cluster.public_fully_qualified_domain_name_enabled";
    let ranges = "api_server_access_profile.authorized_ip_ranges|api_server_authorized_ip_ranges|\
        api_server_access.authorized_ip_ranges";
    ApiServer {
        is_private,
        is_vnet_integrated: match profile.at(integration).flag_or(false) {
            Ok(true) => Ok(true),
            flag => is_automatic.and_then(|is_automatic| Ok(is_automatic || flag?)),
        },
        subnet: ids.reference(&profile.at("subnet_id"), "subnets"),
        zone: mode,
        zone_at: zone.written(),
        // The service's default is on, and azurerm's is off.
        has_public_name: node.at(public_name).flag_or(node.record().is_some_and(schemas::is_arm)),
        public_name: node.at("fqdn|output.fqdn|fully_qualified_domain_name").text().ok().flatten(),
        private_name: node
            .at("private_fqdn|output.private_fqdn|private_fully_qualified_domain_name")
            .text()
            .ok()
            .flatten(),
        authorized_ranges: values::addresses(node, ranges, ids),
        authorized_ranges_at: node.at(ranges).written(),
    }
}

fn outbound_ports<'a>(profile: &Node<'a>, ids: &Ids<'a>) -> Option<OutboundPorts> {
    let ports = profile.at("outbound_ports_allocated|allocated_outbound_ports");
    let per_node = ports.number().ok()?.filter(|own| *own > 0)?;
    let prefixes = profile.at("outbound_ip_prefix_ids|outbound_ip_prefixes.public_ip_prefixes");
    let prefixes = ids.references(&prefixes, "publicipprefixes");
    let addresses = || {
        let given = profile.at("outbound_ip_address_ids|outbound_ips.public_ips").items()?.len() as u64;
        let managed = profile.at("managed_outbound_ip_count|managed_outbound_ips.count").number()?;
        Ok(if given > 0 || !prefixes.clone()?.is_empty() {
            given
        } else {
            managed.unwrap_or(1).max(1).into()
        })
    };
    Some(OutboundPorts { per_node, at: ports.written(), addresses: addresses(), prefixes })
}

fn network_profile<'a>(node: &Node<'a>, ids: &Ids<'a>) -> NetworkProfile {
    let is_lookup = node.record().is_some_and(|record| record.is_lookup());
    let plugins = [("azure", Plugin::Azure), ("kubenet", Plugin::Kubenet), ("none", Plugin::None)];
    let plugin = one_of(&node.at("network_plugin"), &plugins).and_then(|plugin| {
        // The data source leaves the mode out, but only an overlay has a pod range under Azure CNI.
        let has_pod_range = is_lookup && plugin == Some(Plugin::Azure) && !node.at("pod_cidr").is_absent();
        let is_overlay = has_pod_range || node.at("network_plugin_mode").word_or("")? == "overlay";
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
        outbound: match one_of(&outbound, &outbound_types) {
            Ok(None) if is_lookup => Err(outbound.because("is not among what the data source returns")),
            given => given.map(|given| given.unwrap_or(Outbound::LoadBalancer)),
        },
        outbound_at: outbound.written(),
        outbound_ports: outbound_ports(&node.at("load_balancer_profile"), ids),
        has_basic_load_balancer: node.at("load_balancer_sku").word_or("").is_ok_and(|sku| sku == "basic"),
        service_ranges: values::prefixes(&services),
        service_ranges_at: services.written(),
        pod_ranges: values::prefixes(&pods),
        pod_ranges_at: pods.written(),
        dns_service: values::ip(&node.at("dns_service_ip")),
        has_ipv6: values::words(node, "ip_versions|ip_families")
            .iter()
            .flatten()
            .any(|family| family == "ipv6"),
        has_calico: node.at("network_policy").word_or("").is_ok_and(|policy| policy == "calico"),
    }
}

/// AKS Automatic uses an overlay, and leaves a VNet of its own through a NAT gateway.
fn automatic_defaults(network: &mut NetworkProfile, profile: &Node<'_>, pools: &[Node<'_>]) {
    if network.plugin == Ok(Plugin::Default) {
        network.plugin = Ok(Plugin::Overlay);
    }
    if profile.at("outbound_type").is_absent()
        && pools.iter().all(|pool| pool.at("vnet_subnet_id").is_absent())
    {
        network.outbound = Ok(Outbound::ManagedNatGateway);
    }
}

fn cluster_identity<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<ClusterIdentity> {
    let identity = node.at("identity");
    Ok(match &*identity.at("type").word_or("none")? {
        "none" => ClusterIdentity::ServicePrincipal,
        "systemassigned" => {
            ClusterIdentity::SystemAssigned(identity.at("principal_id").text().ok().flatten())
        }
        _ => {
            let mut all = ids.references(&identity.at("identity_ids"), "userassignedidentities")?;
            let keyed = identity.at("user_assigned_identities").entries()?;
            all.extend(keyed.iter().map(|(id, _)| Id::from(id.to_ascii_lowercase())));
            ClusterIdentity::UserAssigned(all)
        }
    })
}

fn read_proxy<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Proxy {
    Proxy {
        written: node.written(),
        http: proxy_url(&node.at("http_proxy"), ids),
        https: proxy_url(&node.at("https_proxy"), ids),
        exceptions: values::words(node, "no_proxy").into_iter().flatten().collect(),
    }
}

/// A URL, whose host may be an address that Azure is yet to allocate.
fn proxy_url<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<Option<ProxyUrl>> {
    let Value::Template(parts) = node.value()? else { return node.optional(parse_url) };
    let (start, symbol, end) = match parts.as_slice() {
        [Part::Text(start), Part::Symbol(symbol)] => (start, symbol, ""),
        [Part::Text(start), Part::Symbol(symbol), Part::Text(end)] => (start, symbol, &**end),
        _ => return Err(node.not_known()),
    };
    let url = parse_url(&format!("{start}{UNKNOWN_TEXT}{end}"))
        .filter(|url| url.host == ProxyHost::Name(UNKNOWN_TEXT.into()));
    let host = ProxyHost::Address(values::allocated(node, symbol, ids)?);
    Ok(Some(ProxyUrl { host, ..url.ok_or_else(|| node.not_known())? }))
}

fn parse_url(url: &str) -> Option<ProxyUrl> {
    let url = Authority::parse(url)?;
    let (is_https, port) = (url.is_https(), url.port_or_default());
    let host = IpSet::parse(&url.host)
        .map_or(ProxyHost::Name(url.host), |ip| ProxyHost::Address(Address::Literal(ip)));
    Some(ProxyUrl {
        is_https,
        has_credentials: url.credentials.is_some_and(|text| !text.is_empty()),
        host,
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

pub(super) fn extension<'a>(loader: &mut Loader<'_, 'a>, cluster: Known<Id>, node: &Node<'a>) {
    let name = loader.ids.name(&node.at("name")).unwrap_or_default();
    loader.put(
        |inventory| &mut inventory.extensions,
        &cluster.map(|id| id::child(&id, "extensions", &name)),
        node,
    );
}
