//! What the sources add to a plan.

use willjoin_records::{Source, Value};

use crate::support::{INCIDENT, brief, case, constructs, get, with_sources};

const FIRST: &str = "<azurerm_public_ip.this[0].ip_address>";
const SECOND: &str = "<azurerm_public_ip.this[1].ip_address>";

fn construct(address: &str, attribute: &str) -> String {
    get(&with_sources(constructs()), address, attribute)
}

fn expression(name: &str) -> Value {
    with_sources(constructs())
        .resource("terraform_data.values")
        .unwrap()
        .get("input")
        .get(name)
        .unwrap()
        .clone()
}

#[test]
fn unset_is_told_from_unknown() {
    let document = with_sources(case(INCIDENT));
    let firewall = "<azurerm_firewall.hub.ip_configuration[0].private_ip_address>";
    assert_eq!(get(&document, "azurerm_virtual_network.hub", "dns_servers"), "Unset");
    assert_eq!(get(&document, "azurerm_virtual_network.spoke", "dns_servers"), format!("[{firewall}]"));
    assert_eq!(construct("azurerm_virtual_network.switched_off", "dns_servers"), "Unset");
}

#[test]
fn a_resource_exports_the_symbols_that_others_hold() {
    let document = with_sources(case(INCIDENT));
    let firewall = document.resource("azurerm_firewall.hub").unwrap();
    let address = |blocks: Value| blocks.as_list().unwrap()[0].get("private_ip_address").unwrap().clone();
    assert_eq!(address(firewall.get("ip_configuration")), Value::Unset);
    let next_hop = document.resource("azurerm_route.default").unwrap().get("next_hop_in_ip_address");
    assert_eq!(address(firewall.exported("ip_configuration")), next_hop);
    assert_eq!(brief(&firewall.get("id")), "<azurerm_firewall.hub.id>");
}

#[test]
fn plans_with_the_same_json_are_told_apart() {
    let subnets = |name| {
        let document = with_sources(case(name));
        let networks = document.resources().filter(|resource| resource.kind() == "azurerm_virtual_network");
        networks.map(|network| brief(&network.get("subnet"))).collect::<String>()
    };
    let (healthy, broken) =
        (subnets("azure-inline-subnets-healthy"), subnets("azure-inline-subnets-fallback-nsg"));
    assert!(!healthy.contains('?') && !broken.contains('?'));
    assert_ne!(healthy, broken);
}

#[test]
fn a_list_that_the_plan_lost_comes_back() {
    assert_eq!(
        construct("azurerm_virtual_network.lost_list", "dns_servers"),
        format!("[10.0.0.4, {SECOND}]")
    );
}

#[test]
fn the_elements_of_a_set_are_matched_by_their_fields() {
    assert_eq!(
        construct("azurerm_route_table.reordered", "route"),
        format!(
            "[{{address_prefix: {SECOND}/32, name: a-second, next_hop_type: Internet}}, \
             {{address_prefix: {FIRST}/32, name: z-first, next_hop_type: Internet}}]"
        )
    );
}

#[test]
fn a_placeholder_is_expanded_or_else_makes_the_whole_unknown() {
    assert_eq!(construct("azurerm_route_table.uncounted", "route"), "?");
    assert_eq!(
        construct("azurerm_route_table.counted", "route"),
        format!(
            "[{{address_prefix: 0.0.0.0/0, name: default, next_hop_type: None}}, \
             {{address_prefix: {FIRST}/32, name: route-0, next_hop_type: Internet}}, \
             {{address_prefix: {SECOND}/32, name: route-1, next_hop_type: Internet}}]"
        )
    );
}

#[test]
fn encodings_keep_what_is_known() {
    assert_eq!(brief(&expression("body")), "Json({properties: {id: <azurerm_public_ip.this[0].id>}})");
    assert_eq!(brief(&expression("user_data")), format!("Base64(server={FIRST}\nbooted=?\n)"));
    assert_eq!(brief(&expression("embedded")), format!("config: [\"{SECOND}\"]"));
}

#[test]
fn a_symbol_decides_only_what_is_certain_of_it() {
    assert_eq!(brief(&expression("chosen")), "<azurerm_public_ip.this[0].id>");
    assert_eq!(brief(&expression("absent")), SECOND);
    for undecided in ["unsure", "guarded", "sorted"] {
        assert_eq!(brief(&expression(undecided)), "?", "{undecided}");
    }
}

#[test]
fn a_position_is_trusted_in_a_list_but_not_in_what_may_be_a_set() {
    assert_eq!(brief(&expression("in_list")), SECOND);
    assert_eq!(brief(&expression("in_set")), "?");
}

#[test]
fn an_unknown_says_why_and_where() {
    let Value::Unknown(unknown) = expression("guarded") else { panic!("it is known") };
    assert_eq!(
        &*unknown.reason,
        "it needs azurerm_public_ip.this[0].ip_address, which is known only after apply"
    );
    let location = unknown.location.unwrap();
    let text = std::fs::read_to_string(&*location.file).unwrap();
    assert!(text.lines().nth(location.line as usize - 1).unwrap().contains("guarded"));
}

#[test]
fn values_pass_through_modules_and_other_resources() {
    let east = r#"module.network["east.1"]"#;
    let association = format!(r#"{east}.azurerm_subnet_route_table_association.this["aks"]"#);
    assert_eq!(construct(&association, "route_table_id"), "<azurerm_route_table.reordered.id>");
    assert_eq!(
        brief(&expression("subnets")),
        format!(
            r#"[<{east}.azurerm_subnet.this["aks"].id>, <module.network["west"].azurerm_subnet.this["aks"].id>]"#
        )
    );
    assert_eq!(
        brief(&expression("from_pair")),
        "[<module.right.terraform_data.this.id>, <module.left.terraform_data.this.id>]"
    );
    assert_eq!(brief(&expression("echoed")), FIRST);
}

#[test]
fn override_files_and_json_syntax_are_read() {
    assert_eq!(construct("terraform_data.overridden", "input"), SECOND);
    let (first, second) = ("<azurerm_public_ip.this[0].id>", "<azurerm_public_ip.this[1].id>");
    assert_eq!(
        construct("azurerm_lb.from_json", "frontend_ip_configuration"),
        format!("[{{name: only, public_ip_address_id: {second}}}]")
    );
    assert_eq!(
        construct("azurerm_lb.dynamic_from_json", "frontend_ip_configuration"),
        format!(
            "[{{name: pip-0, public_ip_address_id: {first}}}, {{name: pip-1, public_ip_address_id: {second}}}]"
        )
    );
}

#[test]
fn inline_children_are_told_from_a_parents_copies() {
    let existing = with_sources(case("azure-brownfield-firewall-tightened"));
    let table = existing.resources().find(|resource| resource.kind() == "azurerm_route_table").unwrap();
    assert!(!table.get("route").as_list().unwrap().is_empty());
    assert_eq!(table.is_configured("route"), Some(false));

    let document = with_sources(constructs());
    let is_configured = |address, attribute| document.resource(address).unwrap().is_configured(attribute);
    assert_eq!(is_configured("azurerm_route_table.reordered", "route"), Some(true));
    assert_eq!(is_configured("azurerm_lb.dynamic_from_json", "frontend_ip_configuration"), Some(true));
    assert_eq!(is_configured("azurerm_virtual_network.switched_off", "dns_servers"), Some(false));
}

#[test]
fn a_provider_is_found_through_module_calls() {
    let document = with_sources(constructs());
    let subnet = document.resource(r#"module.network["west"].azurerm_subnet.this["aks"]"#).unwrap();
    assert_eq!(
        (subnet.provider(), subnet.provider_setting("environment").as_str()),
        ("azurerm.hub", Some("public"))
    );
    let table = document.resource("azurerm_route_table.counted").unwrap();
    assert_eq!((table.provider(), table.provider_setting("environment")), ("azurerm", Value::Unset));
}

#[test]
fn dependencies_are_transitive() {
    let document = with_sources(constructs());
    let depends = |from, to| document.resource(from).unwrap().depends_on(document.resource(to).unwrap());
    let subnet = r#"module.network["west"].azurerm_subnet.this["data"]"#;
    assert_eq!(depends(subnet, "terraform_data.echo"), Some(true));
    assert_eq!(depends(subnet, "azurerm_public_ip.this[0]"), Some(true));
    assert_eq!(depends("terraform_data.values", subnet), Some(true));
    assert_eq!(depends("azurerm_lb.from_json", "terraform_data.echo"), Some(true));
    assert_eq!(depends(subnet, "azurerm_route_table.counted"), Some(false));
    assert_eq!(depends("terraform_data.echo", subnet), Some(false));
    assert_eq!(depends("module.left.terraform_data.this", "module.right.terraform_data.this"), Some(false));
}

#[test]
fn secrets_that_only_the_sources_show_are_gathered_too() {
    let secrets = with_sources(constructs()).secrets();
    assert!(secrets.contains(&"canary-in-a-variable".into()));
    assert!(secrets.iter().any(|secret| secret.contains("canary-in-the-sources")));
}
