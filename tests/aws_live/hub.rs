//! A plan laid over what is deployed.

use serde_json::{Value, json};

use crate::server::{Asked, Server};
use crate::snapshots::{answers, check};
use crate::support::{Run, case, root, willjoin};
use crate::{hub_plan, list, rules, unpacked, verdicts};

const RULE_GROUP: &str = "aws_networkfirewall_rule_group.allowed";

fn estate() -> Value {
    Server::start(Asked::replay).snapshot()
}

/// The hub's plan with its one change taken back, and another made.
fn check_other_plan(snapshot: &Value, address: &str, change: impl Fn(&mut Value)) -> Run {
    let mut plan: Value = serde_json::from_str(&unpacked("estate-plan.json.gz")).unwrap();
    for resource in plan["resource_changes"].as_array_mut().unwrap() {
        let (is_meant, own) = (resource["address"] == address, &mut resource["change"]);
        (own["actions"], own["after"], own["after_unknown"]) =
            (json!(["no-op"]), own["before"].clone(), json!({}));
        if is_meant {
            change(own);
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plan.json");
    std::fs::write(&file, plan.to_string()).unwrap();
    check(snapshot, &[file.to_str().unwrap()])
}

fn delete(change: &mut Value) {
    (change["actions"], change["after"]) = (json!(["delete"]), Value::Null);
}

fn first_causes(run: &Run, severity: &str) -> Vec<String> {
    let report = run.json();
    let own = list(&report["findings"]).filter(|finding| finding["severity"] == severity);
    own.map(|finding| finding["cause"][0]["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_change_to_the_firewall_names_each_cluster_that_it_cuts_off() {
    let [plan, flag, sources] = hub_plan();
    let alone = willjoin(root()).check(&[&plan, &flag, &sources]);
    assert_eq!(
        (alone.code, rules(&alone.json(), "unknown")),
        (3, ["hub-dependants-unseen".to_owned()].into())
    );

    for run in [Server::start(Asked::replay).check_hub_plan(), check(&estate(), &[&plan, &flag, &sources])] {
        assert_eq!(verdicts(&run), ["orders fail", "search fail"]);
        assert_eq!(first_causes(&run, "error"), [RULE_GROUP]);
        assert_eq!(first_causes(&run, "unknown"), [""; 0]);
    }
}

#[test]
fn credentials_for_another_account_are_not_taken_for_a_live_check() {
    let server = Server::start(Asked::replay);
    let plan = case("aws-brownfield-nat-shared").join("plan.json");
    let run = server.willjoin().check(&[plan.to_str().unwrap(), "--live"]);
    assert_eq!(first_causes(&run, "warning").len(), 1, "{}", run.stdout);
    assert!(run.stdout.contains("was checked from the plan alone"), "{}", run.stdout);
}

#[test]
fn a_deletion_lies_over_what_was_read() {
    let snapshot = estate();
    for (address, cut_off) in [
        ("aws_route.to_spokes", &["orders fail", "search fail"][..]),
        ("aws_nat_gateway.hub", &["orders fail", "search fail"]),
        (r#"aws_route.spoke["search"]"#, &["search fail"]),
        (r#"aws_ec2_transit_gateway_vpc_attachment.spoke["orders"]"#, &["orders fail"]),
    ] {
        let run = check_other_plan(&snapshot, address, delete);
        assert_eq!(verdicts(&run), cut_off, "{address}: {}", run.stdout);
        assert!(run.json()["findings"].to_string().contains(&address.replace('"', "\\\"")), "{}", run.stdout);
    }
}

fn allow_more(change: &mut Value) {
    change["actions"] = json!(["update"]);
    let list = &mut change["after"]["rule_group"][0]["rules_source"][0]["rules_source_list"][0];
    list["targets"].as_array_mut().unwrap().push(json!(".example.com"));
}

#[test]
fn a_harmless_change_passes_once_its_dependants_are_seen() {
    let run = check_other_plan(&estate(), RULE_GROUP, allow_more);
    assert_eq!((run.code, verdicts(&run)), (0, Vec::new()), "{}", run.stdout);
}

#[test]
fn each_attached_network_that_was_not_read_is_named() {
    let mut snapshot = estate();
    for listing in answers(&mut snapshot, "ec2:DescribeTransitGatewayVpcAttachments") {
        for id in ["a", "b"] {
            let mut foreign = listing["items"][0].clone();
            foreign["TransitGatewayAttachmentId"] = json!(format!("tgw-attach-{id}"));
            (foreign["VpcId"], foreign["SubnetIds"]) =
                (json!(format!("vpc-{id}")), json!([format!("subnet-{id}")]));
            listing["items"].as_array_mut().unwrap().push(foreign);
        }
    }
    let run = check_other_plan(&snapshot, RULE_GROUP, allow_more);
    let report = run.json();
    let unknown = list(&report["findings"]).filter(|finding| finding["severity"] == "unknown");
    let named: Vec<_> = unknown.map(|finding| finding["cause"][1]["id"].as_str().unwrap()).collect();
    assert_eq!((run.code, named), (3, vec!["vpc-a", "vpc-b"]), "{}", run.stdout);
}

#[test]
fn what_the_cloud_has_lost_since_the_plan_counts_as_gone() {
    let mut snapshot = estate();
    let plan: Value = serde_json::from_str(&unpacked("estate-plan.json.gz")).unwrap();
    for listing in answers(&mut snapshot, "ec2:DescribeRouteTables") {
        for table in listing["items"].as_array_mut().unwrap() {
            table["Routes"].as_array_mut().unwrap().retain(|route| route["NatGatewayId"].is_null());
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state.json");
    std::fs::write(&state, plan["prior_state"].to_string()).unwrap();
    assert_eq!(verdicts(&check(&snapshot, &[state.to_str().unwrap()])), ["orders fail", "search fail"]);
}

#[test]
fn an_account_that_only_borrows_the_gateway_cannot_tell_where_it_leads() {
    let mut snapshot = estate();
    answers(&mut snapshot, "ec2:DescribeTransitGateways")
        .for_each(|own| own["items"][0]["OwnerId"] = json!("999999999999"));
    answers(&mut snapshot, "ec2:DescribeTransitGatewayRouteTables").for_each(|own| own["items"] = json!([]));
    assert_eq!(verdicts(&check(&snapshot, &[])), ["orders unknown", "search unknown"]);
}

#[test]
fn a_network_plan_is_unknown_in_an_account_that_does_not_hold_it() {
    let server = Server::start(Asked::replay);
    let plan = case("gate-network-layer-drops-nat").join("plan.json");
    let run = server.willjoin().check(&[plan.to_str().unwrap(), "--live"]);
    assert_eq!(run.code, 3, "{}", run.stderr);
    assert!(rules(&run.json(), "unknown").contains("planned-object-not-in-cloud"), "{}", run.stdout);
}
