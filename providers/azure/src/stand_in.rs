//! The clusters that could be running in an existing subnet, for all that the inputs show.

use serde_json::json;
use willjoin_model::Segment;
use willjoin_records::Definition;

use crate::environment::Environment;
use crate::id;
use crate::inventory::Inventory;

/// Public clusters with and without a load balancer, and a private one for AKS's own zone and for each zone of
/// the inputs that could hold its name. Their addresses start with `name`.
pub(crate) fn stand_ins(inventory: &Inventory, subnet: &Segment, name: &str) -> Vec<Definition> {
    let region = subnet.region.as_deref();
    let domain = region.map_or(Environment::Global, Environment::of_region).api_domain();
    let linked = inventory.zone_links.iter().chain(inventory.zone_links.deleted());
    let mut zones: Vec<_> =
        linked.map(|link| id::parent(&link.id)).filter(|zone| zone.ends_with(domain)).collect();
    zones.sort_unstable();
    zones.dedup();
    let private = ["System"].into_iter().chain(zones).map(|zone| ("loadBalancer", Some(zone)));
    let kinds = [("loadBalancer", None), ("userDefinedRouting", None)].into_iter().chain(private);
    let cluster = |(number, (outbound, zone)): (usize, (&str, Option<&str>))| {
        let name = format!("{name} {number}");
        let group = subnet.id.split("/providers/").next().unwrap_or_default();
        let cluster = json!({
            "id": format!("{group}/providers/Microsoft.ContainerService/managedClusters/{name}"),
            "name": name,
            "location": region,
            // Any name of the region may be the API server's.
            "fqdn": region.map(|region| format!("*.hcp.{region}.{domain}")),
            "private_cluster_enabled": zone.is_some(),
            "private_dns_zone_id": zone,
            "default_node_pool": [{"name": "nodes", "vnet_subnet_id": subnet.id}],
            "network_profile": [{"network_plugin": "azure", "outbound_type": outbound}],
        });
        Definition::new(name, "azurerm_kubernetes_cluster", cluster)
    };
    kinds.enumerate().map(cluster).collect()
}
