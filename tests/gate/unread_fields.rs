//! A field or a type that willjoin has never heard of, in a healthy estate.

use serde_json::{Value, json};

use crate::support::{Run, Workspace, case};

/// Gives the field to every object that has the marker.
fn add(json: &mut Value, marker: &str, field: &(&str, Value)) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| add(item, marker, field)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|own| add(own, marker, field));
            if fields.get(marker).is_some_and(|own| !own.is_null()) {
                fields.insert(field.0.to_owned(), field.1.clone());
            }
        }
        _ => {}
    }
}

fn plan_with(name: &str, marker: &str, field: &(&str, Value)) -> Run {
    let workspace = Workspace::of(name);
    let mut plan: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
    for resource in plan["resource_changes"].as_array_mut().unwrap() {
        add(&mut resource["change"]["after"], marker, field);
    }
    workspace.write("plan.json", plan.to_string()).check(&[])
}

/// The case's exports, without the field that they are about and with this one.
fn exports_with(name: &str, marker: &str, field: &(&str, Value)) -> Run {
    let workspace = Workspace(tempfile::tempdir().unwrap());
    for file in std::fs::read_dir(case(name).join("exports")).unwrap().map(Result::unwrap) {
        let mut json: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
        for own in ["IgwFirewall", "destinationGeoLocations"] {
            add(&mut json, own, &(own, Value::Null));
        }
        add(&mut json, marker, field);
        workspace.write(file.file_name().to_str().unwrap(), json.to_string());
    }
    workspace.willjoin().check(&["."])
}

/// The exit code, and the severity of the first finding that names the field.
fn outcome(run: &Run) -> (i32, String) {
    let report = run.json();
    let found =
        report["findings"].as_array().unwrap().iter().find(|finding| finding.to_string().contains("newer`"));
    (run.code, found.map(|finding| finding["severity"].as_str().unwrap().to_owned()).unwrap_or_default())
}

#[test]
fn a_route_or_a_rule_with_such_a_field_may_or_may_not_match() {
    type Check = fn(&str, &str, &(&str, Value)) -> Run;
    let entries: [(Check, &str, &str); 11] = [
        (plan_with, "azure-firewall-fqdn-tag", "next_hop_type"),
        (plan_with, "azure-firewall-fqdn-tag", "destination_fqdn_tags"),
        (plan_with, "azure-nsg-deny-all-with-allows", "direction"),
        (plan_with, "aws-main-route-table", "destination_cidr_block"),
        (plan_with, "aws-nacl-strict", "rule_no"),
        (plan_with, "aws-node-sg-admitted", "ip_protocol"),
        (plan_with, "aws-tgw-egress", "blackhole"),
        (exports_with, "export-azure-firewall-geo-deny", "nextHopType"),
        (exports_with, "export-azure-firewall-geo-deny", "fqdnTags"),
        (exports_with, "export-aws-gateway-firewall", "NatGatewayId"),
        (exports_with, "export-aws-gateway-firewall", "RuleAction"),
    ];
    let wrong = entries.iter().filter_map(|(check, name, marker)| {
        let outcomes = [json!("x"), json!([])].map(|value| outcome(&check(name, marker, &("newer", value))));
        (outcomes != [(3, "unknown".into()), (0, String::new())])
            .then(|| format!("{name} {marker}: {outcomes:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn elsewhere_it_is_a_note_that_does_not_show_its_value() {
    let field = ("newer", json!("canary"));
    for run in [
        plan_with("azure-firewall-fqdn-tag", "vm_size", &field),
        plan_with("aws-main-route-table", "endpoint_public_access", &field),
        exports_with("export-azure-firewall-geo-deny", "addressSpace", &field),
        exports_with("export-aws-gateway-firewall", "MapPublicIpOnLaunch", &field),
    ] {
        assert_eq!(outcome(&run), (0, "note".into()), "{}", run.stdout);
        assert!(!run.stdout.contains("canary"));
    }
}

#[test]
fn a_rule_by_country_matters_only_on_its_own_ports() {
    let workspace = Workspace(tempfile::tempdir().unwrap());
    workspace.add("export-azure-firewall-geo-deny/exports", ".");
    let mut groups: Value = serde_json::from_str(&workspace.read("rule-groups.json")).unwrap();
    add(&mut groups, "destinationGeoLocations", &("destinationPorts", json!(["25"])));
    assert_eq!(workspace.write("rule-groups.json", groups.to_string()).willjoin().check(&["."]).code, 0);
}

#[test]
fn a_type_is_unknown_only_where_it_is_attached_and_a_note_if_it_is_new() {
    let with = |kind: &str, table: Option<&str>| {
        let workspace = Workspace::of("aws-brownfield-nat-shared");
        let mut plan: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
        let resources = plan["resource_changes"].as_array_mut().unwrap();
        let tables = resources.iter().filter(|own| own["type"] == "aws_route_table");
        let ids: Vec<_> =
            tables.map(|own| table.map_or(own["change"]["before"]["id"].clone(), Value::from)).collect();
        for (name, id) in ids.iter().enumerate() {
            let change = json!({"actions": ["create"], "after": {"route_table_id": id}, "after_unknown": {}});
            resources.push(json!({"address": format!("{kind}.n{name}"), "mode": "managed", "type": kind, "name": format!("n{name}"), "change": change}));
        }
        let run = workspace.write("plan.json", plan.to_string()).check(&[]);
        (run.code, run.stdout.contains("type-not-read"))
    };
    assert_eq!(with("aws_vpc_route_server_propagation", None), (3, true));
    assert_eq!(with("aws_vpc_route_server_propagation", Some("rtb-elsewhere")), (0, false));
    assert_eq!(with("aws_vpc_newer_thing", None), (0, true));
    assert_eq!(with("aws_vpc_ipam_scope", None), (0, false));
}
