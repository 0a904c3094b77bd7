//! Every list that is asked of Resource Manager itself.

use serde_json::Value;
use willjoin_azure::observed::{CLUSTER_CALL, reduce};
use willjoin_records::{Gap, Listing};

use crate::pages::Versions;
use crate::{Failure, id};

/// A list of a subscription's objects of one type, or of one object's children.
pub(crate) struct Call {
    pub(crate) kind: &'static str,
    pub(crate) versions: Versions,
    /// Asked of each item that `has_children` picks.
    pub(crate) children: &'static [Call],
    pub(crate) has_children: fn(&Value) -> bool,
}

const NETWORK: Versions = &["2025-07-01", "2024-05-01"];
const PRIVATE_DNS: Versions = &["2024-06-01", "2020-06-01"];
const RESOLVER: Versions = &["2025-05-01", "2022-07-01"];
pub(crate) const DNS_POLICY: Versions = &["2025-05-01"];
const REGISTRY: Versions = &["2023-07-01"];
pub(crate) const AUTHORIZATION: Versions = &["2022-04-01"];

const fn call(kind: &'static str, versions: Versions) -> Call {
    parent(kind, versions, &[])
}

const fn parent(kind: &'static str, versions: Versions, children: &'static [Call]) -> Call {
    Call { kind, versions, children, has_children: |_| true }
}

pub(crate) const ZONES: &str = "Microsoft.Network/privateDnsZones";
pub(crate) const ZONE_LINKS: &str = "Microsoft.Network/privateDnsZones/virtualNetworkLinks";
pub(crate) const ZONE_RECORDS: &str = "Microsoft.Network/privateDnsZones/ALL";
pub(crate) const RULESETS: &str = "Microsoft.Network/dnsForwardingRulesets";
pub(crate) const RULESET_LINKS: &str = "Microsoft.Network/dnsForwardingRulesets/virtualNetworkLinks";

pub(crate) const HUBS: &str = "Microsoft.Network/virtualHubs";
pub(crate) const ROLE_ASSIGNMENTS: &str = "Microsoft.Authorization/roleAssignments";

#[rustfmt::skip]
pub(crate) const CALLS: &[Call] = &[
    call(CLUSTER_CALL, &["2026-05-01", "2025-01-01"]),

    call("Microsoft.Network/virtualNetworks", NETWORK),
    call("Microsoft.Network/routeTables", NETWORK),
    call("Microsoft.Network/networkSecurityGroups", NETWORK),
    call("Microsoft.Network/natGateways", NETWORK),
    call("Microsoft.Network/publicIPAddresses", NETWORK),
    call("Microsoft.Network/publicIPPrefixes", NETWORK),
    call("Microsoft.Network/networkInterfaces", NETWORK),
    call("Microsoft.Network/loadBalancers", NETWORK),
    call("Microsoft.Network/applicationGateways", NETWORK),
    Call { has_children: is_wan_hub, ..parent(HUBS, NETWORK, &[
        call("Microsoft.Network/virtualHubs/hubVirtualNetworkConnections", NETWORK),
        call("Microsoft.Network/virtualHubs/routingIntent", NETWORK),
        call("Microsoft.Network/virtualHubs/hubRouteTables", NETWORK),
    ]) },

    call("Microsoft.Network/azureFirewalls", NETWORK),
    call("Microsoft.Network/ipGroups", NETWORK),
    parent("Microsoft.Network/firewallPolicies", NETWORK, &[
        call("Microsoft.Network/firewallPolicies/ruleCollectionGroups", NETWORK),
    ]),
    parent("Microsoft.Network/networkManagers", NETWORK, &[
        parent("Microsoft.Network/networkManagers/networkGroups", NETWORK, &[
            call("Microsoft.Network/networkManagers/networkGroups/staticMembers", NETWORK),
        ]),
        parent("Microsoft.Network/networkManagers/securityAdminConfigurations", NETWORK, &[
            parent("Microsoft.Network/networkManagers/securityAdminConfigurations/ruleCollections", NETWORK, &[
                call("Microsoft.Network/networkManagers/securityAdminConfigurations/ruleCollections/rules", NETWORK),
            ]),
        ]),
    ]),

    parent(ZONES, PRIVATE_DNS, &[call(ZONE_LINKS, PRIVATE_DNS), call(ZONE_RECORDS, PRIVATE_DNS)]),
    Call { has_children: leads_to_registry, ..parent("Microsoft.Network/privateEndpoints", NETWORK, &[
        call("Microsoft.Network/privateEndpoints/privateDnsZoneGroups", NETWORK),
    ]) },
    parent("Microsoft.Network/dnsResolvers", RESOLVER, &[
        call("Microsoft.Network/dnsResolvers/inboundEndpoints", RESOLVER),
        call("Microsoft.Network/dnsResolvers/outboundEndpoints", RESOLVER),
    ]),
    parent(RULESETS, RESOLVER, &[
        call("Microsoft.Network/dnsForwardingRulesets/forwardingRules", RESOLVER),
        call(RULESET_LINKS, RESOLVER),
    ]),

    parent("Microsoft.Network/dnsResolverPolicies", DNS_POLICY, &[
        call("Microsoft.Network/dnsResolverPolicies/dnsSecurityRules", DNS_POLICY),
        call("Microsoft.Network/dnsResolverPolicies/virtualNetworkLinks", DNS_POLICY),
    ]),
    call("Microsoft.Network/dnsResolverDomainLists", DNS_POLICY),
    call("Microsoft.ManagedIdentity/userAssignedIdentities", &["2023-01-31"]),
    call(ROLE_ASSIGNMENTS, AUTHORIZATION),
    parent("Microsoft.ContainerRegistry/registries", REGISTRY, &[
        call("Microsoft.ContainerRegistry/registries/cacheRules", REGISTRY),
    ]),
];

/// A route server is listed as a hub too.
pub(crate) fn is_wan_hub(hub: &Value) -> bool {
    hub.get("kind").is_none_or(|kind| kind != "RouteServer")
}

/// Of all endpoints, only a registry's has a zone group that matters to nodes.
fn leads_to_registry(endpoint: &Value) -> bool {
    ["privateLinkServiceConnections", "manualPrivateLinkServiceConnections"].iter().any(|list| {
        let service = id::at(endpoint, &format!("/properties/{list}/0/properties/privateLinkServiceId"));
        id::top_level(&service).0 == "registries"
    })
}

/// The action that lets an identity read objects of this type.
pub(crate) fn permission(kind: &str) -> String {
    let of_vnets = |name| format!("Microsoft.Network/virtualNetworks/listNetworkManagerEffective{name}/read");
    kind.strip_prefix("Microsoft.Network/effective").map_or_else(|| format!("{kind}/read"), of_vnets)
}

/// An answer as it is stored: reduced to the settings that are read, in order, and with each object once.
pub(crate) fn listing(kind: &str, of: Option<&str>, answer: Result<Vec<Value>, Failure>) -> Listing {
    let has_ids = |items: &Vec<Value>| items.iter().all(|item| !id::of(item).is_empty());
    let (mut items, gap) = match answer
        .and_then(|items| Some(items).filter(has_ids).ok_or(Failure::Malformed))
    {
        Ok(items) => (items, None),
        Err(failure) => (Vec::new(), Some(Gap { permission: permission(kind), reason: failure.to_string() })),
    };
    items.iter_mut().for_each(reduce);
    items.sort_by_cached_key(id::of);
    items.dedup_by_key(|item| id::of(item));
    Listing { call: kind.to_owned(), of: of.map(str::to_owned), revision: 0, gap, items }
}
