//! `willjoin trace` in the incident's network.

use crate::support::{case, willjoin};

#[test]
fn a_trace_starts_from_a_pool_a_subnet_or_an_address() {
    const API_SERVER: &str = "cluster.privatelink.westeurope.azmk8s.io:443";
    for (name, from, to, status, hop) in [
        ("incident-vnet-local-route", "system", API_SERVER, "blocked", "azurerm_route.vnet_local"),
        ("incident-without-route", "system", API_SERVER, "open", "azurerm_subnet.aks"),
        ("incident-vnet-local-route", "snet-aks", "mcr.microsoft.com:443", "open", "azurerm_route.default"),
        ("incident-vnet-local-route", "10.20.0.9", "10.10.0.4:53", "open", "azurerm_subnet.firewall"),
        ("incident-vnet-local-route", "10.20.0.9", "192.168.1.1:22", "blocked", "azurerm_subnet.firewall"),
        ("firewall-missing-mcr", "10.51.0.9", "example.com:443", "blocked", "azurerm_firewall.hub"),
        ("firewall-missing-mcr", "10.51.0.9", "management.azure.com:443", "open", "azurerm_firewall.hub"),
        ("hub-outside-plan", "system", "mcr.microsoft.com:443", "unknown", "azurerm_route.default"),
    ] {
        let arguments = ["trace", "plan.json", "--from", from, "--to", to, "--format", "json"];
        let trace = willjoin(case(&format!("azure-{name}"))).run(&arguments).json();
        assert_eq!(trace["status"], status, "{name}: {from} to {to}: {trace}");
        assert!(trace["hops"].as_array().unwrap().iter().any(|step| step["id"] == hop), "{name}: {trace}");
    }
}
