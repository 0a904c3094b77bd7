//! What the references in a plan's JSON show by themselves.

use std::fs;

use willjoin_records::{Part, Symbol, Value};

use crate::support::{INCIDENT, case, constructs, get, plan_json, with_sources, without_sources};

#[test]
fn a_lone_candidate_is_followed() {
    let document = without_sources(plan_json(INCIDENT));
    let firewall = "from <azurerm_firewall.hub.ip_configuration[0].private_ip_address>";
    assert_eq!(get(&document, "azurerm_virtual_network.spoke", "dns_servers"), firewall);
    assert_eq!(get(&document, "azurerm_virtual_network.hub", "dns_servers"), "Unset");
    assert_eq!(
        get(&document, "azurerm_subnet_route_table_association.aks", "subnet_id"),
        "from <azurerm_subnet.aks.id>"
    );
    assert!(
        get(&document, "azurerm_kubernetes_cluster.main", "default_node_pool")
            .contains("vnet_subnet_id: from <azurerm_subnet.aks.id>")
    );
}

#[test]
fn what_the_json_hides_is_unknown() {
    let document = without_sources(fs::read_to_string(constructs().join("plan.json")).unwrap());
    let association = r#"module.network["west"].azurerm_subnet_route_table_association.this["aks"]"#;
    for (address, attribute) in [
        ("azurerm_virtual_network.switched_off", "dns_servers"),
        ("azurerm_route_table.counted", "route"),
        ("azurerm_route_table.uncounted", "route"),
        ("terraform_data.overridden", "input"),
        (association, "subnet_id"),
    ] {
        assert_eq!(get(&document, address, attribute), "?", "{address}");
    }
    let resource = |address| document.resource(address).unwrap();
    assert_eq!(resource("terraform_data.echo").depends_on(resource("azurerm_public_ip.this[0]")), None);
    assert_eq!(resource(association).depends_on(resource("terraform_data.echo")), Some(true));
}

#[test]
fn a_parents_copies_may_be_dynamic_blocks() {
    let document = without_sources(plan_json("azure-brownfield-firewall-tightened"));
    let table = document.resources().find(|resource| resource.kind() == "azurerm_route_table").unwrap();
    assert_eq!(table.is_configured("route"), None);
}

fn mentions(value: &Value, symbol: &Symbol) -> bool {
    match value {
        Value::Symbol(own) => own == symbol,
        Value::List(items) => items.iter().any(|item| mentions(item, symbol)),
        Value::Object(entries) => entries.values().any(|entry| mentions(entry, symbol)),
        Value::Template(parts) => parts.contains(&Part::Symbol(symbol.clone())),
        Value::Encoded(_, inner) => mentions(inner, symbol),
        // A function of it, such as `cidrsubnet`.
        Value::Unknown(unknown) => unknown.reason.contains(&symbol.to_string()),
        _ => false,
    }
}

fn is_consistent(blind: &Value, full: &Value) -> bool {
    match (blind, full) {
        (Value::Unknown(_), _) => true,
        // The sources show which object of the plan a data source will read.
        (Value::Derived(symbol), _) if symbol.resource.starts_with("data.") => true,
        (Value::Derived(symbol), _) => mentions(full, symbol),
        (Value::List(items), _) if matches!(items[..], [Value::Unknown(_), Value::Derived(_)]) => {
            is_consistent(&items[1], full)
        }
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_consistent(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_consistent(a, b))
        }
        _ => blind == full,
    }
}

#[test]
fn no_case_gives_a_value_that_its_sources_contradict() {
    let planned = fs::read_dir(case(""))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|case| case.join("plan.json").exists());
    let mut compared = 0;
    for directory in planned {
        let full = with_sources(&directory);
        let blind = without_sources(fs::read_to_string(directory.join("plan.json")).unwrap());
        // Only the sources show which object of the plan a data source will read.
        for (full, blind) in
            full.resources().zip(blind.resources()).filter(|(own, _)| !own.address().starts_with("data."))
        {
            // The sources show the structure of what the provider will put there.
            for attribute in full.changed().into_iter().filter(|name| &**name != "firewall_status") {
                let subject = format!("{}: {}.{attribute}", directory.display(), full.address());
                let (seen, truth) = (blind.get(&attribute), full.get(&attribute));
                assert!(is_consistent(&seen, &truth), "{subject}: {seen:?} against {truth:?}");
                let is_configured = blind.is_configured(&attribute).zip(full.is_configured(&attribute));
                assert!(is_configured.is_none_or(|(seen, truth)| seen == truth), "{subject}");
                compared += 1;
            }
        }
    }
    assert!(compared > 1000);
}
