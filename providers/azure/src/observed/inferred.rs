//! What no single object says, but follows from several.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::{Value as Json, json};
use willjoin_records::{Definition, Fact, Provenance, Scope};

use super::arm::{self, type_of};
use super::{AllOccupantsRead, EndpointAddresses, Object, Objects};
use crate::id;

/// The types of occupant whose every address is read.
const OCCUPANTS: [&str; 5] =
    ["applicationgateways", "azurefirewalls", "loadbalancers", "networkinterfaces", "privateendpoints"];

/// How a subnet shows occupants that have no IP configuration of their own.
const OTHER_OCCUPANTS: [&str; 4] = [
    "delegations",
    "serviceAssociationLinks",
    "ipConfigurationProfiles",
    "applicationGatewayIPConfigurations",
];

/// The services that show only as a subnet's delegation.
const DELEGATED_OCCUPANTS: [&str; 2] =
    ["microsoft.containerinstance/containergroups", "paloaltonetworks.cloudngfw/firewalls"];

/// Gives the facts about objects, by their keys.
pub(super) fn add(objects: &mut Objects, scope: &Scope) -> HashMap<String, Fact> {
    let mut facts = take_censuses(objects, scope);
    facts.extend(fold_endpoint_interfaces(objects));

    inherit_nat_gateways(objects);
    add_gateways(objects, scope);
    add_opaque_occupants(objects);
    drop_hub_defaults(objects);
    facts
}

fn of_kind<'o>(objects: &'o Objects, kind: &'o str) -> impl Iterator<Item = (&'o String, &'o Json)> {
    let objects = objects.iter().filter(move |(key, _)| id::kind(key) == kind);
    objects.filter_map(|(key, object)| Some((key, object.body.as_ref().ok()?)))
}

/// Marks the subnets whose every occupant was read, so that any other address in them is nobody's.
fn take_censuses(objects: &Objects, scope: &Scope) -> HashMap<String, Fact> {
    let is_read = |config: &Json| {
        let config = arm::text(config, "id").to_ascii_lowercase();
        let owner = id::top_level(&config);
        OCCUPANTS.contains(&id::kind(owner)) && objects.get(owner).is_some_and(|owner| owner.body.is_ok())
    };
    let is_counted = |subnet: &Json| {
        // Azure leaves an empty list out, and so may whoever trims an export.
        scope.source != Provenance::Export
            && OTHER_OCCUPANTS.iter().all(|list| arm::items(subnet, list).is_empty())
            && arm::items(subnet, "ipConfigurations").iter().all(is_read)
    };
    let counted = of_kind(objects, "subnets").filter(|(_, subnet)| is_counted(subnet));
    counted.map(|(key, _)| (key.clone(), Arc::new(AllOccupantsRead) as Fact)).collect()
}

/// A private endpoint's addresses are those of its interface, which is no device of its own.
fn fold_endpoint_interfaces(objects: &mut Objects) -> Vec<(String, Fact)> {
    let mut addresses = Vec::new();
    let mut interfaces = Vec::new();
    for (key, endpoint) in of_kind(objects, "privateendpoints") {
        let own = arm::items(endpoint, "networkInterfaces").iter();
        let own: Vec<_> = own.map(|interface| arm::text(interface, "id").to_ascii_lowercase()).collect();
        let bodies = own.iter().filter_map(|interface| objects.get(interface)?.body.as_ref().ok());
        let configs = bodies.chain([endpoint]).flat_map(|body| arm::items(body, "ipConfigurations"));
        let in_dns =
            arm::items(endpoint, "customDnsConfigs").iter().flat_map(|dns| arm::items(dns, "ipAddresses"));
        let all = configs.map(|config| arm::at(config, "privateIPAddress")).chain(in_dns);
        let all = EndpointAddresses(all.filter_map(|ip| ip.as_str()?.parse().ok()).collect());
        addresses.push((key.clone(), Arc::new(all) as Fact));
        interfaces.extend(own);
    }

    interfaces.iter().for_each(|interface| drop(objects.remove(interface)));
    addresses
}

/// A NAT gateway of a whole VNet serves each subnet that has none of its own.
fn inherit_nat_gateways(objects: &mut Objects) {
    let inherited = |(key, subnet): (&String, &Json)| {
        let gateway = arm::at(objects.get(id::parent(key))?.body.as_ref().ok()?, "defaultPublicNatGateway");
        (arm::at(subnet, "natGateway").is_null() && !gateway.is_null())
            .then(|| (key.clone(), gateway.clone()))
    };
    for (key, gateway) in of_kind(objects, "subnets").filter_map(inherited).collect::<Vec<_>>() {
        if let Some(Object { body: Ok(subnet), .. }) = objects.get_mut(&key) {
            arm::set(subnet, "natGateway", gateway);
        }
    }
}

/// Gateways are listed only by resource group, but their subnet names them.
fn add_gateways(objects: &mut Objects, scope: &Scope) {
    let gateway = |(key, subnet): (&String, &Json)| {
        let kind = match id::name(key) {
            "gatewaysubnet" => "virtualNetworkGateways",
            "routeserversubnet" => "routeServers",
            _ => return None,
        };
        let occupant = arm::items(subnet, "ipConfigurations").first().map(|config| arm::text(config, "id"));
        // An export may have been trimmed, so there the subnet alone counts.
        let owner = id::top_level(occupant.or((scope.source == Provenance::Export).then_some(key))?);
        let id = format!("{}/{kind}/{}", id::parent(owner), id::name(owner));
        Some((id.to_ascii_lowercase(), Object { id, body: Ok(json!({ "subnet_id": key })) }))
    };
    let gateways: Vec<_> = of_kind(objects, "subnets").filter_map(gateway).collect();
    objects.extend(gateways);
}

/// Only the place of these is modelled, and their subnet gives it. A right to read them would expose their secrets.
fn add_opaque_occupants(objects: &mut Objects) {
    let mut occupants: BTreeMap<String, Vec<Json>> = BTreeMap::new();
    for (key, subnet) in of_kind(objects, "subnets") {
        let configs = arm::items(subnet, "ipConfigurations").iter();
        let owners = configs.map(|config| id::top_level(arm::text(config, "id")).to_ascii_lowercase());
        let is_pool = |set: &str| id::name(set).starts_with("aks");
        let scale_sets =
            owners.filter(|owner| id::kind(owner) == "virtualmachinescalesets" && !is_pool(owner));
        let delegations = arm::items(subnet, "delegations").iter();
        let services =
            delegations.map(|delegation| arm::text(delegation, "serviceName").to_ascii_lowercase());
        let group = key.split("/providers/").next().unwrap_or_default();
        let services = services.filter(|service| DELEGATED_OCCUPANTS.contains(&&**service));
        let delegated =
            services.map(|service| format!("{group}/providers/{service}/the tenant of {}", id::name(key)));
        for occupant in scale_sets.chain(delegated) {
            occupants.entry(occupant).or_default().push(json!({ "subnet_id": key }));
        }
    }
    for (id, places) in occupants {
        objects.insert(id.clone(), Object { id, body: Ok(json!({ "ipConfigurations": places })) });
    }
}

/// Every hub has two route tables, and routing intent writes routes of its own. A route server is no hub.
fn drop_hub_defaults(objects: &mut Objects) {
    let servers = of_kind(objects, "virtualhubs").filter(|(_, hub)| arm::text(hub, "kind") == "RouteServer");
    let servers: Vec<_> = servers.map(|(key, _)| key.clone()).collect();
    let is_own = |route: &Json| arm::text(route, "name").starts_with("_policy_");
    objects.retain(|key, object| {
        let is_default = id::kind(key) == "hubroutetables"
            && matches!(id::name(key), "defaultroutetable" | "noneroutetable")
            && object.body.as_ref().is_ok_and(|table| arm::items(table, "routes").iter().all(is_own));
        !is_default && !servers.iter().any(|server| server == id::top_level(key))
    });
}

/// What network managers have deployed to each VNet. Resource Graph names the configurations.
pub(super) fn deployments(scope: &Scope) -> impl Iterator<Item = Definition> {
    let deployment = |row: &Json| {
        let id = arm::text(row, "id");
        let (kind, list) = match &*type_of(id) {
            "microsoft.network/effectivesecurityadminrules" => {
                ("SecurityAdmin", "effectiveSecurityAdminConfigurations")
            }
            "microsoft.network/effectiveconnectivityconfigurations" => {
                ("Connectivity", "effectiveConnectivityConfigurations")
            }
            _ => return None,
        };
        if arm::at(row, list).as_array().is_some_and(Vec::is_empty) {
            return None;
        }
        let without_version = |configuration: &Json| {
            arm::text(configuration, "id").to_ascii_lowercase().split("/snapshots/").next().map(str::to_owned)
        };
        let attributes = json!({
            "location": arm::text(row, "location"),
            "scope_access": kind,
            "configuration_ids": arm::items(row, list).iter().map(without_version).collect::<Vec<_>>(),
            "virtual_network_id": id::top_level(id),
        });
        Some(Definition::new(id.to_owned(), "azurerm_network_manager_deployment", attributes))
    };
    scope.listings.iter().flat_map(|listing| &listing.items).filter_map(deployment)
}
