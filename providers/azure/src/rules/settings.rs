//! Settings that AKS does not accept together.

use willjoin_model::{Finding, Origin, Os, Severity, Version};
use willjoin_records::{Change, Known, Object};

use crate::aks::Aks;
use crate::environment::Environment;
use crate::id;
use crate::inventory::{
    Bootstrap, ClusterIdentity, Inventory, MADE_BY_AKS, Plugin, Registry, ZoneMode, find,
};
use crate::registry::SETTINGS_CONFLICT;

const MAX_PODS: std::ops::RangeInclusive<u32> = 10..=250;
const MAX_AUTHORIZED_RANGES: usize = 200;
const LONGEST_SUBZONE: usize = 32;
const FIRST_ISOLATED_MINOR: u16 = 30;

struct Conflicts<'a> {
    aks: &'a Aks<'a>,
    findings: Vec<Finding>,
}

impl Conflicts<'_> {
    fn refuse_if(&mut self, holds: bool, cause: &Origin, label: &str) {
        self.add_if(holds, self.aks.refusal(), cause, label);
    }

    fn add_if(&mut self, holds: bool, severity: Severity, cause: &Origin, label: &str) {
        if holds {
            let finding = self.aks.finding(
                &SETTINGS_CONFLICT,
                severity,
                format!("AKS does not support the settings of {}", self.aks.name()),
            );
            self.findings.push(finding.cause(cause).cause(&self.aks.cluster.origin).label(label));
        }
    }
}

pub(super) fn check(inventory: &Inventory, aks: &Aks<'_>) -> Vec<Finding> {
    let mut conflicts = Conflicts { aks, findings: Vec::new() };
    api_server(&mut conflicts);
    kubenet(inventory, &mut conflicts);
    proxy(&mut conflicts);
    isolation(inventory, &mut conflicts);
    auto_provisioning(inventory, &mut conflicts);
    for pool in &aks.pools {
        let is_out_of_range = pool.data.max_pods.iter().flatten().any(|pods| !MAX_PODS.contains(pods));
        conflicts.refuse_if(is_out_of_range, &pool.origin, "max_pods must lie between 10 and 250");
        // The skew policy speaks only of minor versions.
        let is_ahead = |(own, plane): (Version, Version)| {
            own.minor() == plane.minor() && plane.patch().is_some() && own > plane
        };
        let is_ahead =
            pool.change != Change::None && aks.version_of(pool).zip(aks.version()).is_some_and(is_ahead);
        conflicts.refuse_if(
            is_ahead,
            &pool.origin,
            "a pool cannot have a later patch than the control plane",
        );
    }
    conflicts.findings
}

fn api_server(conflicts: &mut Conflicts<'_>) {
    let (aks, api) = (conflicts.aks, &conflicts.aks.settings().api);
    let limit =
        if api.is_vnet_integrated == Ok(false) { MAX_AUTHORIZED_RANGES } else { 10 * MAX_AUTHORIZED_RANGES };
    conflicts.refuse_if(
        api.authorized_ranges.len() > limit,
        &api.authorized_ranges_at,
        &format!("there can be at most {limit} authorized ranges"),
    );
    match (&api.is_private, &api.zone) {
        (Ok(true), Ok(ZoneMode::None)) => {
            let label = "without a private zone, nodes need private_cluster_public_fqdn_enabled = true";
            conflicts.refuse_if(api.has_public_name == Ok(false), &api.zone_at, label);
        }
        (Ok(true), Ok(ZoneMode::Supplied(zone))) => {
            let is_system = matches!(aks.settings().identity, Ok(ClusterIdentity::SystemAssigned(_)));
            conflicts.refuse_if(
                is_system,
                &api.zone_at,
                "a zone of your own needs a user-assigned identity or a service principal",
            );
            if let Some(domain) = missed_domain(aks, id::name(zone)) {
                conflicts.refuse_if(
                    true,
                    &api.zone_at,
                    &format!("the zone must be named {domain}, or be one label below it"),
                );
            }
        }
        _ => {}
    }
}

/// The domain that a supplied zone should lie in, if it is known not to.
fn missed_domain(aks: &Aks<'_>, zone: &str) -> Option<String> {
    // The other clouds' zone names are not documented, and a name with a symbol in it is not known yet.
    let region = aks.region().ok().filter(|_| aks.cloud() == Environment::Global && !zone.contains('{'))?;
    let lies_in = |domain: &String| {
        let subzone = zone.strip_suffix(domain);
        subzone.is_some_and(|sub| sub.is_empty() || sub.ends_with('.') && sub.len() <= LONGEST_SUBZONE + 1)
    };
    // Clusters that were converted to VNet Integration keep their Private Link zone.
    let is_integrated = aks.settings().api.is_vnet_integrated.clone().ok()?;
    let labels: &[&str] = if is_integrated { &["private", "privatelink"] } else { &["privatelink"] };
    let mut domains = labels.iter().map(|label| format!("{label}.{region}.azmk8s.io"));
    if domains.clone().any(|domain| lies_in(&domain)) { None } else { domains.next() }
}

fn kubenet(inventory: &Inventory, conflicts: &mut Conflicts<'_>) {
    let (aks, settings) = (conflicts.aks, conflicts.aks.settings());
    if settings.network.plugin != Ok(Plugin::Kubenet) {
        return;
    }
    for pool in &aks.pools {
        conflicts.refuse_if(
            pool.data.os == Os::Windows,
            &pool.origin,
            "kubenet does not support Windows pools",
        );
    }
    let mut tables = aks.subnets().into_iter().filter_map(|subnet| inventory.route_table_of(subnet).ok()?);
    let has_own_table = tables.any(|table| !id::name(&table.object.id).starts_with(MADE_BY_AKS));
    let is_system = matches!(settings.identity, Ok(ClusterIdentity::SystemAssigned(_)));
    let label = "kubenet with a route table of your own needs a user-assigned identity";
    conflicts.refuse_if(has_own_table && is_system, &settings.network.written, label);
    let has_custom_dns =
        aks.vnet().is_some_and(|vnet| inventory.dns_servers_of(vnet).is_ok_and(|servers| servers.is_some()));
    let is_risky =
        has_own_table && has_custom_dns && settings.api.is_private == Ok(true) && aks.cluster.is_new();
    let label = "a private kubenet cluster with custom DNS and its own route table is said to fail at first";
    conflicts.add_if(is_risky, Severity::Warning, &settings.network.written, label);
}

fn auto_provisioning(inventory: &Inventory, conflicts: &mut Conflicts<'_>) {
    let (aks, settings) = (conflicts.aks, conflicts.aks.settings());
    let network = &settings.network;
    let earlier = inventory
        .clusters
        .before(&aks.cluster.id)
        .filter(|own| own.data.provisions_nodes && !aks.cluster.is_new());
    let outbound_types =
        earlier.and_then(|own| own.data.network.outbound.as_ref().ok()).zip(network.outbound.as_ref().ok());
    let of_cluster = [
        (network.has_ipv6, &*network.written, "IPv6"),
        (network.has_calico, &network.written, "Calico's network policy"),
        (network.has_basic_load_balancer, &network.written, "the Basic load balancer"),
        (
            outbound_types.is_some_and(|(from, to)| from != to),
            &network.outbound_at,
            "a change of outbound type",
        ),
        (
            aks.cluster.change != Change::None && settings.identity == Ok(ClusterIdentity::ServicePrincipal),
            &aks.cluster.origin,
            "a service principal",
        ),
    ];
    let of_pools = aks.pools.iter().flat_map(|pool| {
        [
            (pool.data.os == Os::Windows, &pool.origin, "Windows pools"),
            (matches!(pool.data.pod_subnet, Ok(Some(_))), &pool.origin, "a pod subnet"),
        ]
    });
    for (holds, cause, what) in of_cluster.into_iter().chain(of_pools).filter(|_| settings.provisions_nodes) {
        conflicts.refuse_if(holds, cause, &format!("node auto-provisioning does not support {what}"));
    }
}

fn proxy(conflicts: &mut Conflicts<'_>) {
    let aks = conflicts.aks;
    let Ok(Some(proxy)) = &aks.settings().proxy else { return };

    conflicts.refuse_if(
        proxy.http.iter().flatten().any(|url| url.is_https),
        &proxy.written,
        "http_proxy must start with http://",
    );
    // AKS validates the list only when it changes.
    let is_kept = aks.keeps(|own| {
        own.proxy.iter().flatten().flat_map(|proxy| proxy.exceptions.clone()).collect::<Vec<_>>()
    });
    let has_wildcard = proxy.exceptions.iter().any(|entry| entry.contains('*'));
    conflicts.add_if(
        has_wildcard,
        if is_kept { Severity::Warning } else { aks.refusal() },
        &proxy.written,
        "no_proxy does not support wildcards",
    );
    let unsupported = [
        (proxy.urls().any(|url| url.has_credentials), "a proxy that needs a password is not supported"),
        (aks.pools.iter().any(|pool| pool.data.os == Os::Windows), "Windows pools do not support a proxy"),
    ];
    for (holds, label) in unsupported {
        conflicts.refuse_if(holds, &proxy.written, label);
    }
}

fn isolation(inventory: &Inventory, conflicts: &mut Conflicts<'_>) {
    let (aks, settings) = (conflicts.aks, conflicts.aks.settings());
    let Ok(Bootstrap::Cache(registry)) = &settings.bootstrap else { return };
    let is_public = settings.api.is_private == Ok(false) && settings.api.is_vnet_integrated == Ok(false);
    let unsupported = [
        (
            is_public && aks.is_isolated(),
            "a network-isolated cluster needs a private or VNet-integrated API server",
        ),
        (
            aks.version().is_some_and(|version| version.minor() < FIRST_ISOLATED_MINOR),
            "a network-isolated cluster needs Kubernetes 1.30 or later",
        ),
        (settings.network.plugin == Ok(Plugin::Kubenet), "a network-isolated cluster cannot use kubenet"),
        (
            aks.pools.iter().any(|pool| pool.data.os == Os::Windows),
            "a network-isolated cluster cannot have Windows pools",
        ),
    ];
    for (holds, label) in unsupported {
        conflicts.refuse_if(holds, &aks.cluster.origin, label);
    }
    match registry.as_ref().map(|id| find(&inventory.registries, id, "registry", &aks.cluster.origin)) {
        Some(Ok(registry)) => bootstrap_registry(inventory, conflicts, registry),
        Some(Err(unread)) => conflicts
            .findings
            .push(aks.undecided(&unread, &format!("{} can bootstrap from its registry", aks.name()))),
        None => {}
    }
}

fn bootstrap_registry(inventory: &Inventory, conflicts: &mut Conflicts<'_>, registry: &Object<Registry>) {
    conflicts.refuse_if(
        registry.data.is_premium == Ok(false),
        &registry.origin,
        "the bootstrap registry must be Premium",
    );
    let may_be = |value: &Known<String>, wanted| value.as_deref().map_or(true, |value| value == wanted);
    let has_rule = inventory.cache_rules.complete().is_err()
        || inventory.cache_rules.below(&registry.id).any(|rule| {
            may_be(&rule.data.source, "mcr.microsoft.com/*")
                && may_be(&rule.data.target, "aks-managed-repository/*")
        });
    let label =
        "the bootstrap registry needs the cache rule from mcr.microsoft.com/* to aks-managed-repository/*";
    let severity = if registry.is_managed() { Severity::Error } else { Severity::Warning };
    conflicts.add_if(!has_rule, severity, &registry.origin, label);
}
