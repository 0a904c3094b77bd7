//! What a result must not settle. Each test starts from one that gives a pass.

use serde_json::{Value, json};

use crate::evidence::eks_lab;
use crate::lab::{Lab, connection, destinations, move_host};
use crate::plans::{AKS_HOSTS, EC2, EKS_API, GROUP, IN_SUBNET, MCR, Plan, eks_access};
use crate::support::{Run, findings};

const UNREAD: &str = "object-not-read";

fn passing() -> (Lab, Value) {
    let lab = eks_lab(Plan::eks());
    let record = lab.probe_as(IN_SUBNET, &[]);
    assert_eq!(lab.check(&[&record], &[]).code, 0);
    (lab, record)
}

fn edited(record: &Value, from: &str, to: &str) -> Value {
    serde_json::from_str(&record.to_string().replace(from, to)).unwrap()
}

#[track_caller]
fn assert_unused(run: &Run, reason: &str) {
    assert_eq!(run.code, 3);
    assert!(findings(run).contains(&"open warning probe-not-used".to_owned()));
    let given = run.json()["probes"][0]["reason"].to_string();
    assert!(given.contains(reason), "{given}");
}

#[test]
fn only_within_the_age_limit() {
    let (lab, record) = passing();
    assert_unused(&lab.check(&[&record], &["--max-age", "9m"]), "older than --max-age");
    assert_unused(&lab.check(&[&edited(&record, "2027-01-15", "2027-01-16")], &[]), "in the future");
}

#[test]
fn only_for_the_subnet_that_it_ran_in() {
    let (lab, record) = passing();
    let (in_b, elsewhere) =
        (edited(&record, IN_SUBNET, "10.64.16.9"), edited(&record, IN_SUBNET, "10.244.0.9"));
    assert_unused(
        &lab.check(&[&elsewhere], &[]),
        "no existing subnet in the inputs holds its address (10.244.0.9)",
    );
    assert_unused(&lab.check(&[&in_b], &[]), "no pool in its subnet");

    Plan::eks().with("aws_eks_node_group.main", json!({"subnet_ids": ["subnet-a", "subnet-b"]})).write(&lab);
    assert_eq!(lab.check(&[&record], &[]).code, 3);
    assert_eq!(lab.check(&[&record, &in_b], &[]).code, 0);
}

#[test]
fn a_pod_states_its_node_and_twin_subnets_must_be_told_apart() {
    let (lab, mut record) = passing();
    let mut from_pod = edited(&record, IN_SUBNET, "10.244.0.9");
    from_pod["stated_place"] = lab.probe(&["--from", IN_SUBNET]).json()["stated_place"].clone();
    assert_eq!(lab.check(&[&from_pod], &[]).code, 0);

    Plan::eks()
        .with("aws_vpc.twin", json!({"id": "vpc-2", "cidr_block": "10.64.0.0/16"}))
        .with("aws_subnet.twin", json!({"id": "subnet-c", "vpc_id": "vpc-2", "cidr_block": "10.64.0.0/20"}))
        .write(&lab);
    assert_unused(&lab.check(&[&record], &[]), "lies in both aws_subnet.a and aws_subnet.twin");
    for (subnet, code) in [("subnet-a", 0), ("subnet-c", 3)] {
        record["stated_place"] = json!(subnet);
        assert_eq!(lab.check(&[&record], &[]).code, code);
    }
}

#[test]
fn only_the_same_host_and_port_dialled_where_dns_said_from_the_same_interface() {
    let (lab, record) = passing();
    let to = format!("{EC2}:443");
    let changes = [
        ("to", json!(format!("{EC2}:8443"))),
        ("to", json!(format!("x.{to}"))),
        ("is_redirected", json!(true)),
        ("address", json!("20.0.0.2:443")),
        ("proxy", json!("10.0.0.9:3128")),
        ("from", json!("10.64.16.9")),
        ("result", json!("unclear")),
    ];
    for (field, value) in changes {
        let mut record = record.clone();
        let mut connections = record["connections"].as_array_mut().unwrap().iter_mut();
        connections.find(|connection| connection["to"] == to).unwrap()[field] = value;
        assert_eq!(destinations(&lab.check(&[&record], &[]), "unknown", UNREAD), [EC2], "{field}");
    }
}

#[test]
fn a_run_with_overridden_targets_settles_nothing() {
    let (lab, _) = passing();
    assert_unused(&lab.check(&[&lab.probe(&["plan.json", "--from", IN_SUBNET]).json()], &[]), "no pool");
}

#[test]
fn a_host_that_answers_at_only_some_of_its_addresses_stays_unknown() {
    let (lab, mut record) = passing();
    let mut second = connection(&record, &format!("{EC2}:443")).clone();
    (second["address"], second["result"]) = (json!("20.0.0.2:443"), json!("failed"));
    record["connections"].as_array_mut().unwrap().push(second);
    let record = edited(&record, "[\"20.0.0.1\"]", "[\"20.0.0.1\",\"20.0.0.2\"]");
    assert_eq!(destinations(&lab.check(&[&record], &[]), "unknown", UNREAD), [EC2]);
}

#[test]
fn not_once_the_plan_changes_the_network() {
    let (lab, record) = passing();
    Plan::eks().updating("aws_route_table.main", "route", json!([])).write(&lab);
    assert_unused(&lab.check(&[&record], &[]), "the plan's change to aws_route_table.main");
    Plan::eks()
        .with("panos_security_policy.hub", json!({}))
        .creating("panos_security_policy.hub")
        .write(&lab);
    assert_unused(&lab.check(&[&record], &[]), "panos_security_policy.hub");
    Plan::eks().creating("aws_subnet.a").write(&lab);
    assert_unused(&lab.check(&[&record], &[]), "no existing subnet");

    Plan::eks().updating("aws_route_table.main", "tags", json!({"old": "tag"})).write(&lab);
    assert_eq!(lab.check(&[&record], &[]).code, 0);
}

#[test]
fn not_an_api_server_that_the_plan_moves() {
    let (lab, record) = passing();
    Plan::eks().updating("aws_eks_cluster.main", "vpc_config", eks_access(true)).write(&lab);
    assert_eq!(destinations(&lab.check(&[&record], &[]), "unknown", UNREAD), [EKS_API]);
    Plan::eks().updating("aws_eks_cluster.main", "version", json!("1.33")).write(&lab);
    assert_eq!(lab.check(&[&record], &[]).code, 0);
}

#[test]
fn not_ranges_that_judge_the_source_address() {
    let (lab, record) = passing();
    let mut access = eks_access(false);
    access[0]["public_access_cidrs"] = json!(["20.1.0.0/16"]);
    Plan::eks().with("aws_eks_cluster.main", json!({"vpc_config": access})).write(&lab);
    let run = lab.check(&[&record], &[]);
    assert_eq!((run.code, destinations(&run, "unknown", "address-not-known")), (3, vec![EKS_API.to_owned()]));
}

#[test]
fn not_the_nodes_own_security_group() {
    let (lab, record) = passing();
    let with_group = || {
        Plan::eks()
            .with(
                "aws_launch_template.main",
                json!({"id": "lt-1", "name": "lt", "vpc_security_group_ids": ["sg-nodes"]}),
            )
            .with(
                "aws_eks_node_group.main",
                json!({"launch_template": [{"id": "lt-1", "version": "$Latest"}]}),
            )
    };
    with_group().write(&lab);
    let unread = lab.check(&[&record], &[]);
    assert!(unread.code == 3 && destinations(&unread, "unknown", UNREAD).contains(&EC2.to_owned()));

    with_group()
        .with(
            "aws_security_group.nodes",
            json!({"id": "sg-nodes", "vpc_id": "vpc-1", "egress": [], "ingress": []}),
        )
        .write(&lab);
    let closed = lab.check(&[&record], &[]);
    assert!(closed.code == 1 && !closed.stdout.contains("probe-disagrees"), "{}", closed.stdout);
}

#[test]
fn not_an_unread_filter_on_the_subnet() {
    let lab = Lab::new(&AKS_HOSTS);
    let link = json!({
        "subnet_id": format!("{GROUP}/Microsoft.Network/virtualNetworks/vnet/subnets/nodes"),
        "network_security_group_id": format!("{GROUP}/Microsoft.Network/networkSecurityGroups/theirs"),
    });
    Plan::aks().with("azurerm_subnet_network_security_group_association.nodes", link).write(&lab);
    let run = lab.check(&[&lab.probe_as(IN_SUBNET, &["168.63.129.16"])], &[]);
    assert!(destinations(&run, "unknown", UNREAD).contains(&MCR.to_owned()));
}

#[test]
fn not_an_endpoint_beside_the_nodes_that_the_inputs_do_not_hold() {
    let lab = eks_lab(Plan::eks_with_dns(&["10.0.0.4"]));
    let mut record = lab.probe_as(IN_SUBNET, &["10.0.0.4"]);
    for (address, code) in [("10.200.0.7", 0), ("10.64.16.7", 3)] {
        move_host(&mut record, EC2, address);
        assert_eq!(lab.check(&[&record], &[]).code, code, "{address}");
    }
}

#[test]
fn a_log_of_two_pods_counts_as_both_results() {
    let (lab, record) = passing();
    let failing = edited(&edited(&record, IN_SUBNET, "10.64.0.10"), "completed", "failed");
    let summary = lab.probe(&["plan.json"]).stderr;
    lab.files.write("pods.log", format!("{summary}{record:#}\n{summary}{failing:#}\n"));
    let run = lab.check(&[], &["pods.log"]);
    assert_eq!((run.code, &run.json()["probes"][1]["file"]), (1, &json!("pods.log (2)")));
}

#[test]
fn a_damaged_or_newer_or_lone_result_is_refused_by_name() {
    let (lab, record) = passing();
    let whole = serde_json::to_string_pretty(&lab.probe(&[]).json()).unwrap();
    let files = [
        ("{\n  \"willjoin_probe\": 1,\n  \"taken".to_owned(), "it is not a whole probe's result"),
        (whole.replace("\"completed\"", "canary"), "it is not a whole probe's result"),
        (whole.replace("completed", "canary"), "it is not a whole probe's result"),
        (
            whole.replace("\"willjoin_probe\": 1", "\"willjoin_probe\": 2"),
            "it is a probe's result of format 2",
        ),
    ];
    for (content, message) in files {
        let run = lab.files.write("bad.json", content).check(&["bad.json"]);
        assert!(run.code == 2 && run.stderr.contains(&format!("bad.json: {message}")), "{}", run.stderr);
        assert!(!run.stderr.contains("canary"));
    }
    let lone = lab.files.write("lone.json", record.to_string()).willjoin().check(&["lone.json"]);
    assert!(lone.code == 2 && lone.stderr.contains("give the plan"), "{}", lone.stderr);
}
