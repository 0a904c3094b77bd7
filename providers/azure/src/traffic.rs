//! The planned changes after which a probe's result may no longer hold.

use willjoin_records::{Change, Record};

use crate::schemas::{SCHEMAS, arm_type};

/// The namespaces of what may be an appliance or a DNS server.
const MACHINES: [&str; 2] = ["microsoft.compute/", "microsoft.containerinstance/"];
/// The starts of the types that are read, and carry no traffic.
const OFF_THE_WAY: [&str; 7] = [
    "azurerm_federated_identity",
    "azurerm_kubernetes_",
    "azurerm_resource_group",
    "azurerm_role_",
    "azurerm_user_assigned_",
    "microsoft.containerservice/",
    "microsoft.managedidentity/",
];
/// A new one of these does nothing until another resource attaches it or routes to it.
const WAITING: [&str; 11] = [
    "application_security_group",
    "firewall",
    "firewall_policy",
    "ip_group",
    "lb",
    "network_interface",
    "network_security_group",
    "public_ip",
    "route_table",
    "subnet",
    "virtual_network",
];

pub(crate) fn is_altered_by(record: Record<'_>) -> Option<bool> {
    let kind = match record.kind().split_once('_')? {
        ("azapi", _) => match arm_type(record) {
            Some(kind) => kind,
            None => return Some(true),
        },
        ("azurerm", _) => record.kind().to_owned(),
        _ => return None,
    };
    let starts_with = |starts: &[&str]| starts.iter().any(|start| kind.starts_with(start));
    let is_machine =
        starts_with(&MACHINES) || kind.contains("_virtual_machine") || kind.starts_with("azurerm_palo_alto");
    let is_of_network = SCHEMAS.covers(record) || kind.starts_with("microsoft.network/");
    let is_idle =
        SCHEMAS.is_inert(record) || is_machine || WAITING.contains(&kind.trim_start_matches("azurerm_"));
    Some(
        (is_machine || is_of_network)
            && !starts_with(&OFF_THE_WAY)
            && !(record.change() == Change::Create && is_idle),
    )
}
