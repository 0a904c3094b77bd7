//! Zone links and resolver endpoints that Azure refuses to create.

use std::collections::{HashMap, HashSet};

use willjoin_inventory::Object;
use willjoin_model::{Finding, Origin, Severity};

use crate::aks::Aks;
use crate::id;
use crate::inventory::{Device, Inventory, Role, ZoneMode};
use crate::registry::DNS_SETUP_REFUSED;

const DELEGATION: &str = "microsoft.network/dnsresolvers";

pub(super) fn check(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
    if clusters.is_empty() {
        return Vec::new();
    }
    [twin_zones(inventory, clusters), resolver_endpoints(inventory)].concat()
}

fn resolver_endpoints(inventory: &Inventory) -> Vec<Finding> {
    let is_endpoint =
        |device: &&Object<Device>| matches!(device.data.role, Role::InboundEndpoint | Role::OutboundEndpoint);
    let mut endpoints: Vec<_> = inventory.devices.iter().filter(is_endpoint).collect();
    endpoints.sort_by_key(|endpoint| endpoint.is_new());
    let mut taken = HashSet::new();
    let refusal = |endpoint: &Object<Device>| {
        let subnet = inventory.subnets.get(endpoint.data.subnets().next()?)?;
        let is_shared = !taken.insert(&subnet.id);
        let fits =
            subnet.data.prefixes.iter().flatten().all(|prefix| (24..=28).contains(&prefix.prefix_len()));
        let is_refused = is_shared || !fits || subnet.data.lacks_delegation(DELEGATION);
        let message = format!("Azure refuses the resolver endpoint {}", endpoint.name);
        let label =
            "it must be the endpoint's alone, a /28 to /24, delegated to Microsoft.Network/dnsResolvers";
        let finding = Finding::new(&DNS_SETUP_REFUSED, Severity::Error, message).label(label);
        (is_refused && endpoint.is_new()).then(|| finding.cause(&subnet.origin).cause(&endpoint.origin))
    };
    endpoints.into_iter().filter_map(refusal).collect()
}

/// A VNet that would be linked to two zones of one name, by the plan or by AKS.
fn twin_zones(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
    let mut links: Vec<(bool, &str, &str, &Origin)> = Vec::new();
    for link in inventory.zone_links.iter() {
        if let Ok(vnet) = &link.data.target {
            links.push((link.is_new(), vnet, id::parent(&link.id), &link.origin));
        }
    }
    links.sort_by_key(|(is_new, ..)| *is_new);
    for aks in clusters.iter().filter(|aks| aks.settings().api.is_private == Ok(true)) {
        if let (Ok(Some(home)), Ok(ZoneMode::Supplied(zone))) = (&aks.home, &aks.settings().api.zone) {
            links.push((aks.cluster.is_new(), id::parent(&home.id), zone, &aks.settings().api.zone_at));
        }
    }
    let mut first_links = HashMap::new();
    let mut findings = Vec::new();
    for (is_new, vnet, zone, origin) in links {
        let (first_zone, first) = *first_links.entry((vnet, id::name(zone))).or_insert((zone, origin));
        if is_new && !id::may_cover(first_zone, zone) {
            let message =
                format!("{} cannot be linked to two zones named {}", id::name(vnet), id::name(zone));
            findings.push(
                Finding::new(&DNS_SETUP_REFUSED, Severity::Error, message)
                    .cause(origin)
                    .cause(first)
                    .label("this is the second link"),
            );
        }
    }
    findings
}
