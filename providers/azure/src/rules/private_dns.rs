//! Zone links and resolver endpoints that Azure refuses to create.

use std::collections::HashMap;

use willjoin_model::{Finding, Origin, Severity};

use crate::aks::Aks;
use crate::id;
use crate::inventory::{Inventory, Role, ZoneMode};
use crate::registry::DNS_SETUP_REFUSED;

const DELEGATION: &str = "microsoft.network/dnsresolvers";

pub(super) fn check(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
    if clusters.is_empty() {
        return Vec::new();
    }
    let mut findings = twin_zones(inventory, clusters);
    let is_endpoint = |role: &Role| matches!(role, Role::InboundEndpoint | Role::OutboundEndpoint);
    for endpoint in
        inventory.devices.iter().filter(|device| device.is_new() && is_endpoint(&device.data.role))
    {
        let subnet = endpoint
            .data
            .ip_configs
            .iter()
            .flatten()
            .find_map(|config| inventory.subnets.get(config.subnet.as_ref().ok()?.as_ref()?));
        let Some(subnet) = subnet else { continue };
        let is_delegated = subnet
            .data
            .delegations
            .as_ref()
            .is_none_or(|services| services.iter().any(|service| service == DELEGATION));
        if !is_delegated
            || subnet.data.prefixes.iter().flatten().any(|prefix| !(24..=28).contains(&prefix.prefix_len()))
        {
            let finding = Finding::new(
                &DNS_SETUP_REFUSED,
                Severity::Error,
                format!("Azure refuses the resolver endpoint {}", endpoint.name),
            );
            findings.push(
                finding
                    .cause(&subnet.origin)
                    .cause(&endpoint.origin)
                    .label("it must be a /28 to /24, delegated to Microsoft.Network/dnsResolvers"),
            );
        }
    }
    findings
}

/// A VNet that would be linked to two zones of one name, by the plan or by AKS.
fn twin_zones(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
    let mut links: Vec<(bool, &str, &str, &Origin)> = Vec::new();
    for link in inventory.zone_links.iter() {
        links.extend(
            link.data
                .target
                .as_deref()
                .ok()
                .map(|vnet| (link.is_new(), vnet, id::parent(&link.id), &link.origin)),
        );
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
