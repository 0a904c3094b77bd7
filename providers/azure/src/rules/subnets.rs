//! What AKS demands of the subnets that it is given.

use std::collections::HashMap;

use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Change, Object};

use super::capacity;
use crate::aks::Aks;
use crate::id;
use crate::inventory::{Inventory, Plugin, Referrers, Subnet};
use crate::registry::SUBNET_UNSUITABLE;

const DELEGATION: &str = "microsoft.containerservice/managedclusters";
const ADDRESSES_PER_API_SERVER: u64 = 9;
const LONGEST_OVERLAY_NAME: usize = 63;

fn refuse(aks: &Aks<'_>, subnet: &Object<Subnet>, cause: &Origin, label: impl Into<String>) -> Finding {
    let severity = if subnet.change == Change::None { aks.refusal() } else { Severity::Error };
    let finding = aks.finding(
        &SUBNET_UNSUITABLE,
        severity,
        format!("AKS does not accept the subnet {} for {}", subnet.name, aks.name()),
    );
    finding.cause(cause).cause(&subnet.origin).cause(&aks.cluster.origin).label(label)
}

pub(super) fn check(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
    let endpoints =
        Referrers::new(&inventory.private_endpoints, |endpoint| endpoint.subnet.clone().map(Some));
    let mut api_servers = HashMap::new();
    let mut findings = shared_by_kubenet(inventory, clusters);
    for aks in clusters {
        findings.extend(aks.subnets().into_iter().filter_map(|subnet| node_subnet(inventory, aks, subnet)));
        match (&aks.settings().api.is_vnet_integrated, aks.api_subnet()) {
            (Ok(true), Ok(Some(subnet))) => {
                let servers = api_servers.entry(&subnet.id).and_modify(|count| *count += 1).or_insert(1);
                let complaint = api_subnet(aks, subnet, *servers, endpoints.of(&subnet.id).next().is_some());
                findings.extend(complaint.map(|label| refuse(aks, subnet, &subnet.origin, label)));
                findings.extend(undelegated(aks, subnet));
            }
            (Ok(true), Ok(None)) => {
                let label = "in a VNet of your own, API Server VNet Integration needs a subnet_id";
                findings.extend(aks.known_home().map(|home| refuse(aks, home, &aks.cluster.origin, label)));
            }
            _ => {}
        }
    }
    findings
}

fn node_subnet(inventory: &Inventory, aks: &Aks<'_>, subnet: &Object<Subnet>) -> Option<Finding> {
    let vnet = id::parent(&subnet.id);
    let is_apart = aks.home.as_ref().is_ok_and(|home| home.is_none_or(|home| id::parent(&home.id) != vnet));
    let region = inventory.vnets.get(vnet).and_then(|vnet| vnet.data.region.as_ref().ok());
    let is_abroad =
        region.zip(aks.settings().region.as_ref().ok()).is_some_and(|(own, wanted)| own != wanted);
    // A name that is only spelled with a symbol has no length yet.
    let is_long = |name: &str| name.len() > LONGEST_OVERLAY_NAME && !name.contains('{');
    let has_long_name =
        [id::name(&subnet.id), id::name(vnet), id::resource_group(vnet)].into_iter().any(is_long);
    // AKS Automatic delegates the subnet of its system nodes to itself.
    let is_foreign = |service: &&String| !(aks.settings().is_automatic && *service == DELEGATION);
    let (cause, label) = if let Some(service) = subnet.data.delegations.iter().flatten().find(is_foreign) {
        (&subnet.origin, format!("a node subnet cannot be delegated, and this one is, to {service}"))
    } else if is_apart {
        let pool = aks.pools.iter().find(|pool| pool.data.subnet == Ok(Some(subnet.id.clone())));
        (pool.map_or(&subnet.origin, |pool| &pool.origin), "all pools must be in one VNet".to_owned())
    } else if is_abroad {
        (&aks.cluster.origin, "the cluster and its VNet are in different regions".to_owned())
    } else if has_long_name && aks.settings().network.plugin == Ok(Plugin::Overlay) {
        (
            &subnet.origin,
            format!(
                "with overlay, subnet, VNet and group names have at most {LONGEST_OVERLAY_NAME} characters"
            ),
        )
    } else {
        return None;
    };
    Some(refuse(aks, subnet, cause, label))
}

/// Microsoft asks for the delegation, yet its verified module leaves it for AKS to add.
fn undelegated(aks: &Aks<'_>, subnet: &Object<Subnet>) -> Option<Finding> {
    subnet.data.delegations.as_ref().filter(|services| services.is_empty())?;
    let message = format!("{}, the API server's subnet of {}, is not delegated", subnet.name, aks.name());
    let finding = aks
        .finding(&SUBNET_UNSUITABLE, Severity::Warning, message)
        .cause(&subnet.origin)
        .cause(&aks.cluster.origin);
    Some(
        finding
            .label("AKS adds the delegation if it may, and a later apply takes it away again")
            .fix("delegate the subnet to Microsoft.ContainerService/managedClusters"),
    )
}

/// What is wrong with a subnet that holds this many integrated API servers.
fn api_subnet(
    aks: &Aks<'_>,
    subnet: &Object<Subnet>,
    servers: u64,
    has_endpoint: bool,
) -> Option<&'static str> {
    let is_encrypted = aks.vnet().is_some_and(|vnet| vnet.data.is_encrypted == Ok(true));
    let generation = |size: &str| size.rsplit_once("_v").and_then(|(_, number)| number.parse::<u8>().ok());
    if subnet.data.delegations.iter().flatten().any(|service| service != DELEGATION) {
        Some("the API server's subnet can only be delegated to Microsoft.ContainerService/managedClusters")
    } else if capacity::usable(&subnet.data).is_ok_and(|usable| usable < servers * ADDRESSES_PER_API_SERVER) {
        Some("the API server's subnet must be a /28 or larger, with nine addresses for each cluster")
    } else if has_endpoint || aks.subnets().iter().any(|nodes| nodes.id == subnet.id) {
        Some("the API server's subnet can hold nothing else")
    } else if is_encrypted && aks.pools.iter().any(|pool| generation(&pool.data.vm_size) >= Some(4)) {
        Some("VNet Integration does not work in an encrypted VNet with VM sizes of v4 or later")
    } else {
        None
    }
}

/// Kubenet writes its nodes' routes into the subnet's table, so two clusters overwrite each other's.
fn shared_by_kubenet(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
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
