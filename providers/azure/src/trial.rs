//! A small AKS cluster with the service's defaults, and a network to try one in.

use anyhow::Context;
use serde_json::json;
use willjoin_model::Segment;
use willjoin_records::{Definition, Record, Trial};

pub(crate) fn cluster(trial: &Trial<'_>, records: &[Record<'_>]) -> anyhow::Result<Vec<Definition>> {
    let name = trial.identifier();
    let group = format!("/subscriptions/?/resourceGroups/{name}");
    let id = format!("{group}/providers/Microsoft.ContainerService/managedClusters/{name}");
    let pool = |number: usize, segment: &Segment| json!({"name": format!("pool{number}"), "node_count": Trial::NODES, "vnet_subnet_id": segment.id, "kubernetes_cluster_id": id});
    let mut pools = trial.nodes.iter().enumerate().map(|(number, segment)| pool(number + 1, segment));
    let mut ranges = trial.free_ranges();
    let zone = trial.private_dns_zone.map(|zone| zone_id(zone, records)).transpose()?;
    let cluster = json!({
        "id": id,
        "name": name,
        "location": trial.region().context("the inputs do not give the subnet's region")?,
        "private_cluster_enabled": trial.has_private_api,
        "private_cluster_public_fqdn_enabled": true,
        "private_dns_zone_id": zone,
        "api_server_access_profile": trial.control_plane.first().map(|subnet| json!([{"virtual_network_integration_enabled": true, "subnet_id": subnet.id}])),
        "default_node_pool": [pools.next()],
        "network_profile": [{"network_plugin": "azure", "network_plugin_mode": "overlay", "service_cidr": ranges.next(), "pod_cidr": ranges.next()}],
        "identity": [{"type": "UserAssigned", "identity_ids": [format!("{group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}")]}],
    });
    let owner = json!({"scope": "/providers/Microsoft.Management/managementGroups/all", "role_definition_name": "Owner", "principal_id": name});

    let further = pools.zip(2..).map(|(pool, number)| {
        let pool = trial.object("azurerm_kubernetes_cluster_node_pool", pool);
        Definition { address: format!("{}[\"pool{number}\"]", pool.address), ..pool }
    });
    Ok(further
        .chain([
            trial.object("azurerm_kubernetes_cluster", cluster),
            trial.object("azurerm_role_assignment", owner),
        ])
        .collect())
}

/// What `private_dns_zone_id` takes for a mode, an id, or the Terraform address of a zone.
fn zone_id(zone: &str, records: &[Record<'_>]) -> anyhow::Result<String> {
    if zone.starts_with('/') || ["system", "none"].iter().any(|mode| zone.eq_ignore_ascii_case(mode)) {
        return Ok(zone.to_owned());
    }
    let resource = records
        .iter()
        .find(|record| record.address() == zone)
        .with_context(|| format!("the inputs hold no zone {zone}"))?;
    let text = |attribute| resource.after(attribute).as_str().map(str::to_owned);
    let spelled = || {
        let (group, name) = (text("resource_group_name")?, text("name")?);
        Some(format!(
            "/subscriptions/?/resourceGroups/{group}/providers/Microsoft.Network/privateDnsZones/{name}"
        ))
    };
    text("id").or_else(spelled).with_context(|| format!("the name of {zone} is known only after apply"))
}

/// No name of Azure's regions has a dash.
pub(crate) fn network_in(region: &str) -> Option<[Definition; 2]> {
    const RANGE: &str = "10.0.0.0/16";
    let network = json!({"name": "trial", "resource_group_name": "trial", "location": region, "address_space": [RANGE]});
    let subnet = json!({
        "name": "trial", "resource_group_name": "trial", "virtual_network_name": "trial", "address_prefixes": [RANGE],
    });
    let both = [("azurerm_virtual_network", network), ("azurerm_subnet", subnet)];
    (!region.contains('-'))
        .then(|| both.map(|(kind, values)| Definition::new(format!("{kind}.trial"), kind, values)))
}
