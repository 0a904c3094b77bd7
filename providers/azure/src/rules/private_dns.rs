//! Zone links and resolver endpoints that Azure refuses to create.

use std::collections::{HashMap, HashSet};

use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Object, Unread};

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

/// A link between a zone and a VNet, which the plan or AKS makes.
struct ZoneLink<'a> {
    is_new: bool,
    vnet: Result<&'a str, &'a Unread>,
    zone: &'a str,
    origin: &'a Origin,
}

/// A VNet that would be linked to two zones of one name.
fn twin_zones(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
    let mut links = Vec::new();
    for link in inventory.zone_links.iter() {
        let (vnet, zone) = (link.data.target.as_deref(), id::parent(&link.id));
        links.push(ZoneLink { is_new: link.is_new(), vnet, zone, origin: &link.origin });
    }
    for aks in clusters {
        let api = &aks.settings().api;
        if let (Ok(true), Ok(ZoneMode::Supplied(zone)), Some(vnet)) = (&api.is_private, &api.zone, aks.vnet())
        {
            links.push(ZoneLink {
                is_new: aks.cluster.is_new(),
                vnet: Ok(&vnet.id),
                zone,
                origin: &api.zone_at,
            });
        }
    }
    links.sort_by_key(|link| link.is_new);
    let mut first_links = HashMap::new();
    let refusal = |link| {
        let &ZoneLink { is_new, vnet, zone, origin } = link;
        let name = id::name(zone);
        let is_twin =
            |other: &&ZoneLink<'_>| id::name(other.zone) == name && !id::may_cover(other.zone, zone);
        match vnet {
            Ok(vnet) => {
                let first = Some(*first_links.entry((vnet, name)).or_insert(link))
                    .filter(is_twin)
                    .filter(|_| is_new)?;
                let message = format!("{} cannot be linked to two zones named {name}", id::name(vnet));
                let finding = Finding::new(&DNS_SETUP_REFUSED, Severity::Error, message)
                    .label("this is the second link");
                Some(finding.cause(origin).cause(first.origin))
            }
            Err(unread) => {
                links.iter().filter(is_twin).find(|twin| is_new || twin.is_new)?;
                Some(
                    unread.finding(format!("cannot tell whether a VNet is linked to two zones named {name}")),
                )
            }
        }
    };
    links.iter().filter_map(refusal).collect()
}
