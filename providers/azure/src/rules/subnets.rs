//! What AKS demands of the subnets that it is given.

use std::collections::HashMap;

use willjoin_inventory::Object;
use willjoin_model::{Finding, Origin, Severity};

use crate::aks::Aks;
use crate::id;
use crate::inventory::{Inventory, Plugin, Subnet};
use crate::registry::SUBNET_UNSUITABLE;

const DELEGATION: &str = "microsoft.containerservice/managedclusters";
const SMALLEST_API_SUBNET: u8 = 28;
const LONGEST_OVERLAY_NAME: usize = 63;

fn refuse(aks: &Aks<'_>, subnet: &Object<Subnet>, cause: &Origin, label: impl Into<String>) -> Finding {
    let severity =
        if subnet.change == willjoin_inventory::Change::None { aks.refusal() } else { Severity::Error };
    let finding = aks.finding(
        &SUBNET_UNSUITABLE,
        severity,
        format!("AKS does not accept the subnet {} for {}", subnet.name, aks.name()),
    );
    finding.cause(cause).cause(&subnet.origin).cause(&aks.cluster.origin).label(label)
}

pub(super) fn check(inventory: &Inventory, aks: &Aks<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let home = aks.home.clone().ok().flatten();
    for subnet in aks.subnets() {
        let vnet = id::parent(&subnet.id);
        let region = inventory.vnets.get(vnet).and_then(|vnet| vnet.data.region.as_ref().ok());
        // A name that is only spelled with a symbol has no length yet.
        let is_long = |name: &str| name.len() > LONGEST_OVERLAY_NAME && !name.contains('{');
        let names = [id::name(&subnet.id), id::name(vnet), id::resource_group(vnet)];
        let pool = aks
            .pools
            .iter()
            .find(|pool| pool.data.subnet.as_ref().is_ok_and(|id| id.as_ref() == Some(&subnet.id)));
        let pool = pool.map_or(&subnet.origin, |pool| &pool.origin);
        findings.extend(if let Some(service) = subnet.data.delegations.iter().flatten().next() {
            Some(refuse(
                aks,
                subnet,
                &subnet.origin,
                format!("a node subnet cannot be delegated, and this one is, to {service}"),
            ))
        } else if matches!(aks.home, Ok(None)) || home.is_some_and(|home| id::parent(&home.id) != vnet) {
            Some(refuse(aks, subnet, pool, "all pools must be in one VNet"))
        } else if region.zip(aks.settings().region.as_ref().ok()).is_some_and(|(own, wanted)| own != wanted) {
            Some(refuse(
                aks,
                subnet,
                &aks.cluster.origin,
                "the cluster and its VNet are in different regions",
            ))
        } else if aks.settings().network.plugin == Ok(Plugin::Overlay) && names.into_iter().any(is_long) {
            Some(refuse(
                aks,
                subnet,
                &subnet.origin,
                "with overlay, the names of subnet, VNet and resource group have at most 63 characters",
            ))
        } else {
            None
        });
    }
    if aks.settings().api.is_vnet_integrated == Ok(true) {
        findings.extend(api_subnet(inventory, aks));
    }
    findings
}

fn api_subnet(inventory: &Inventory, aks: &Aks<'_>) -> Option<Finding> {
    let Some(subnet) = aks.api_subnet().ok()? else {
        let label = "in a VNet of your own, API Server VNet Integration needs a subnet_id";
        return aks.home.clone().ok()?.map(|home| refuse(aks, home, &aks.cluster.origin, label));
    };
    let holds_endpoint =
        inventory.private_endpoints.iter().any(|endpoint| endpoint.data.subnet.as_ref() == Ok(&subnet.id));
    let is_encrypted = inventory.vnet_of(&subnet.id).is_some_and(|vnet| vnet.data.is_encrypted == Ok(true));
    let generation =
        |size: &str| size.rsplit_once("_v").and_then(|(_, generation)| generation.parse::<u8>().ok());
    let label = if subnet
        .data
        .delegations
        .as_ref()
        .is_some_and(|services| !services.iter().any(|service| service == DELEGATION))
    {
        "the API server's subnet must be delegated to Microsoft.ContainerService/managedClusters"
    } else if subnet
        .data
        .prefixes
        .iter()
        .flatten()
        .any(|prefix| prefix.addr().is_ipv4() && prefix.prefix_len() > SMALLEST_API_SUBNET)
    {
        "the API server's subnet must be a /28 or larger"
    } else if holds_endpoint || aks.subnets().iter().any(|nodes| nodes.id == subnet.id) {
        "the API server's subnet can hold nothing else"
    } else if is_encrypted && aks.pools.iter().any(|pool| generation(&pool.data.vm_size) >= Some(4)) {
        "VNet Integration does not work in an encrypted VNet with VM sizes of v4 or later"
    } else {
        return None;
    };
    Some(refuse(aks, subnet, &subnet.origin, label))
}

/// Kubenet writes its nodes' routes into the subnet's table, so two clusters overwrite each other's.
pub(super) fn check_sharing(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
    let mut kubenet: Vec<_> =
        clusters.iter().filter(|aks| aks.settings().network.plugin == Ok(Plugin::Kubenet)).collect();
    kubenet.sort_by_key(|aks| aks.cluster.is_new());
    let mut users: HashMap<&str, &Aks<'_>> = HashMap::new();
    let mut findings = Vec::new();
    for aks in kubenet {
        for subnet in aks.subnets() {
            let table = inventory.route_table_of(subnet).ok().flatten().map(|table| table.object);
            let (shared, origin) =
                table.map_or((&subnet.id, &subnet.origin), |table| (&table.id, &table.origin));
            let first = *users.entry(shared).or_insert(aks);
            if first.cluster.id != aks.cluster.id {
                let label = format!(
                    "kubenet clusters cannot share a subnet or route table, and {} uses this one",
                    first.name()
                );
                findings.push(refuse(aks, subnet, origin, label));
            }
        }
    }
    findings
}
