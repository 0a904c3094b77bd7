//! Audits of what `az`, Resource Graph and Resource Manager print.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::estate::{Estate, Shape};
use crate::support::{Run, Workspace, cases, findings, willjoin};

const HEALTHY: &str = "azure-incident-without-route";

fn errors(run: &Run) -> BTreeSet<String> {
    findings(run).into_iter().filter(|finding| finding.contains(" error ")).collect()
}

#[test]
fn every_case_has_its_plans_verdict_and_errors_once_deployed() {
    let mut wrong = Vec::new();
    for (folder, expect) in cases("azure-") {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let planned = errors(&willjoin(&folder).check(&["plan.json"]));
        for shape in [Shape::Arm, Shape::Graph, Shape::Cli] {
            let run = Estate::of(name).check(shape, &[]);
            if run.json()["verdict"] != expect["verdict"] || errors(&run) != planned {
                wrong.push(format!("{name} as {shape:?}: {:?}", findings(&run)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_export_that_lacks_a_type_keeps_its_verdict_or_is_unknown() {
    let mut wrong = Vec::new();
    for (folder, expect) in cases("azure-") {
        let estate = Estate::of(folder.file_name().unwrap().to_str().unwrap());
        for kind in estate.types() {
            let rest = Estate(estate.0.iter().filter(|object| object["type"] != kind).cloned().collect());
            let run = rest.check(Shape::Arm, &[]);
            if run.code != 3 && run.json()["verdict"] != expect["verdict"] {
                wrong.push(format!(
                    "{} without {kind}: {:?}",
                    folder.file_name().unwrap().display(),
                    findings(&run)
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_running_clusters_record_must_point_at_its_endpoint() {
    let moved = |record: &mut Value| record["aRecords"] = json!([{ "ipv4Address": "10.20.3.99" }]);
    let run = Estate::of(HEALTHY).edit("/A/", moved).check(Shape::Arm, &[]);
    assert_eq!(errors(&run), ["open error aks-api-record-wrong".to_owned()].into());
}

#[test]
fn a_disconnected_peering_is_an_error() {
    let disconnect = |vnet: &mut Value| {
        vnet["virtualNetworkPeerings"][0]["properties"]["peeringState"] = "Disconnected".into();
    };
    let run = Estate::of(HEALTHY).edit("/virtualNetworks/", disconnect).check(Shape::Cli, &[]);
    assert!(
        findings(&run).iter().any(|finding| finding.contains("error peering-not-connected")),
        "{}",
        run.stdout
    );
}

#[test]
fn a_vnet_that_aks_made_is_checked_like_any_other() {
    let estate = Estate::of("azure-default-cluster");
    let no_server = |vnet: &mut Value| vnet["dhcpOptions"] = json!({ "dnsServers": ["192.168.7.7"] });
    assert_eq!(estate.clone().edit("/aks-vnet-", no_server).check(Shape::Cli, &[]).code, 1);
    assert_eq!(estate.without("/aks-vnet-").check(Shape::Cli, &[]).code, 3);
}

#[test]
fn what_aks_made_for_itself_is_not_held_to_the_conditions_for_a_users_own() {
    let mut estate = Estate::of("azure-default-cluster");
    let address = estate.0.iter().find(|object| object["properties"]["ipAddress"].is_string()).unwrap();
    let address = address["id"].as_str().unwrap().to_owned();
    let [gateway, table] =
        ["natGateways", "routeTables"].map(|kind| address.replace("publicIPAddresses", kind));
    estate.0.extend([
        json!({ "id": gateway, "type": "gateway", "properties": { "publicIpAddresses": [{ "id": address }] } }),
        json!({ "id": table, "type": "table", "properties": { "routes": [] } }),
    ]);
    let estate = estate.edit("/aks-vnet-", |vnet| {
        let subnet = &mut vnet["subnets"][0]["properties"];
        (subnet["natGateway"], subnet["routeTable"]) = (json!({ "id": gateway }), json!({ "id": table }));
    });
    for access in [json!({ "authorizedIPRanges": ["8.8.8.8/32"] }), json!({ "enableVnetIntegration": true })]
    {
        let estate = estate.clone().edit("/managedClusters/", |cluster| {
            cluster["networkProfile"] =
                json!({ "networkPlugin": "kubenet", "outboundType": "managedNATGateway" });
            cluster["apiServerAccessProfile"] = access;
        });
        assert_eq!(findings(&estate.check(Shape::Arm, &[])), [""; 0]);
    }
}

#[test]
fn a_next_hop_may_be_a_scale_set_that_only_its_subnet_shows() {
    let set = "/subscriptions/1/resourceGroups/a/providers/Microsoft.Compute/virtualMachineScaleSets/routers";
    let estate = Estate::of("azure-default-cluster");
    let table =
        estate.0.iter().find(|object| object["name"] == "kubernetes").unwrap()["id"].as_str().unwrap();
    let table = table.replace("loadBalancers", "routeTables");
    let mut estate = estate.edit("/aks-vnet-", |vnet| {
        vnet["subnets"][0]["properties"]["routeTable"] = json!({ "id": table });
        let tenants =
            json!([{ "id": format!("{set}/virtualMachines/0/networkInterfaces/a/ipConfigurations/a") }]);
        let subnet = json!({ "name": "edge", "addressPrefix": "10.230.0.0/24", "ipConfigurations": tenants });
        vnet["subnets"].as_array_mut().unwrap().push(subnet);
    });
    let route = json!({ "addressPrefix": "0.0.0.0/0", "nextHopType": "VirtualAppliance", "nextHopIpAddress": "10.230.0.4" });
    estate.0.push(json!({ "id": table, "type": "table", "routes": [route] }));
    let run = estate.check(Shape::Arm, &[]);
    assert!(
        run.code == 3 && run.stdout.contains("10.230.0.4 may be an address of routers"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_failed_cluster_with_no_fault_is_a_warning() {
    let fail = |cluster: &mut Value| cluster["provisioningState"] = "Failed".into();
    let run = Estate::of("azure-default-cluster").edit("/managedClusters/", fail).check(Shape::Cli, &[]);
    assert_eq!((run.code, findings(&run)), (0, vec!["open warning aks-cluster-failed".to_owned()]));
}

#[test]
fn settings_that_a_query_left_out_are_unknown() {
    let trim = |table: &mut Value| drop(table.as_object_mut().unwrap().remove("routes"));
    let run = Estate::of("azure-default-route-to-none").edit("/routeTables/", trim).check(Shape::Graph, &[]);
    assert_eq!(run.code, 3, "{}", run.stdout);
}

#[test]
fn one_page_of_several_or_an_empty_list_is_no_pass() {
    let workspace = Workspace(tempfile::tempdir().unwrap());
    let page = json!({ "value": Estate::of(HEALTHY).0, "nextLink": "https://arm.test/next" });
    workspace.write("page.json", page.to_string()).write("empty.json", "[]");
    let rules = |file| findings(&workspace.willjoin().check(&[file]));
    assert!(rules("page.json").contains(&"open unknown clusters-not-listed".to_owned()));
    assert_eq!(rules("empty.json"), ["open unknown no-cluster-seen"]);
}

#[test]
fn one_cluster_is_picked_by_name_or_id() {
    let estate = Estate::of("azure-spoke-map-vnet-local-route");
    let all = estate.check(Shape::Arm, &[]).json();
    for cluster in all["clusters"].as_array().unwrap() {
        for key in
            [cluster["name"].as_str().unwrap().to_owned(), cluster["id"].as_str().unwrap().to_uppercase()]
        {
            let one = estate.check(Shape::Arm, &["--cluster", &key]).json();
            assert_eq!((&one["clusters"], &one["verdict"]), (&json!([cluster]), &cluster["verdict"]));
        }
    }
    let missing = estate.check(Shape::Arm, &["--cluster", "nobody"]);
    assert!(missing.code == 2 && missing.stderr.contains("there are "), "{}", missing.stderr);
}

#[test]
fn a_query_with_fewer_rows_than_its_total_is_no_whole_list() {
    let file =
        std::fs::File::open(crate::support::root().join("tests/azure/arm/azure-default-cluster.json.gz"))
            .unwrap();
    let rows: Vec<Value> = serde_json::from_reader(flate2::read::GzDecoder::new(file)).unwrap();
    for (total, code) in [(rows.len(), 0), (rows.len() + 100, 3)] {
        let page = json!({"data": rows, "total_records": total, "skip_token": null});
        assert_eq!(willjoin(crate::support::case("")).stdin(page.to_string()).check(&["-"]).code, code);
    }
}
