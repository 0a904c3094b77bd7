//! The lines that a finding can point at.

use willjoin_records::Step;
use willjoin_records::Step::{Index, Key, Named};
use willjoin_terraform::Document;

use crate::support::{INCIDENT, case, constructs, plan_json, with_sources, without_sources};

/// `file:line`, and the excerpt without its indentation.
fn place(document: &Document, address: &str, path: &[Step<'_>]) -> (String, Option<String>) {
    let origin = document.resource(address).unwrap().origin_at(path);
    assert_eq!((&*origin.id, &origin.module_call), (address, &None));
    let location = origin.location.unwrap();
    let shown = location.to_string();
    (shown.rsplit('/').next().unwrap().into(), location.excerpt.as_ref().map(|line| line.trim().into()))
}

fn excerpt(document: &Document, address: &str, path: &[Step<'_>]) -> String {
    place(document, address, path).1.unwrap()
}

#[test]
fn a_resource_is_at_its_header() {
    assert_eq!(
        place(&with_sources(case(INCIDENT)), "azurerm_route.vnet_local", &[]),
        ("spoke.tf:56".into(), Some(r#"resource "azurerm_route" "vnet_local" {"#.into()))
    );
    assert_eq!(
        without_sources(plan_json(INCIDENT)).resource("azurerm_route.vnet_local").unwrap().origin().location,
        None
    );
}

#[test]
fn a_path_is_followed_as_far_as_it_is_written() {
    let document = with_sources(case(INCIDENT));
    let at = |path: &[Step<'_>]| excerpt(&document, "azurerm_kubernetes_cluster.main", path);
    assert_eq!(
        at(&[Key("network_profile"), Index(0), Key("service_cidr")]),
        r#"service_cidr   = "172.20.0.0/16""#
    );
    assert_eq!(at(&[Key("network_profile"), Key("service_cidr")]), r#"service_cidr   = "172.20.0.0/16""#);
    assert_eq!(at(&[Key("network_profile"), Index(0), Key("pod_cidr")]), "network_profile {");
    assert!(at(&[Key("http_proxy_config")]).starts_with("resource "));
}

#[test]
fn an_element_of_a_set_is_found_by_its_fields() {
    let document = with_sources(constructs());
    let at = |path: &[Step<'_>]| excerpt(&document, "azurerm_route_table.reordered", path);
    assert_eq!(at(&[Key("route"), Named("a-second")]), r#"dynamic "route" {"#);
    assert_eq!(at(&[Key("route"), Index(0), Key("name")]), "name           = each_route.key");
    assert_eq!(at(&[Key("route"), Index(1), Key("name")]), r#"name           = "z-first""#);
}

#[test]
fn a_path_goes_on_into_an_object() {
    let path = [Key("input"), Key("body"), Key("properties")];
    assert!(excerpt(&with_sources(constructs()), "terraform_data.values", &path).starts_with("body "));
}

#[test]
fn a_line_that_may_hold_a_secret_is_not_shown() {
    let document = with_sources(constructs());
    assert_eq!(place(&document, "terraform_data.secret", &[Key("input")]).1, None);
    assert_eq!(place(&document, "terraform_data.values", &[Key("input"), Key("user_data")]).1, None);
    assert_eq!(
        place(&document, "azurerm_lb.from_json", &[Key("location")]),
        ("generated.tf.json:8".into(), None)
    );
}
