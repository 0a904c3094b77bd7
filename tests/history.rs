//! `--only-new` and `--baseline`: what counts, and what was already there.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::{Workspace, findings};

/// Its plan cuts an existing cluster off by a change to this group.
const TIGHTENED: &str = "azure-brownfield-firewall-tightened";
const RULES: &str = "azurerm_firewall_policy_rule_collection_group.egress";
const CLUSTER: &str = "azurerm_kubernetes_cluster.fleet";
const DENIED: &str = "error firewall-denies-traffic";
const NEW_YEAR_2027: i64 = 1_798_761_600;

/// The same estate once that change has been applied.
fn already_broken() -> Workspace {
    let workspace = Workspace::of(TIGHTENED);
    workspace.edit(RULES, |change| {
        change["before"] = change["after"].clone();
        change["actions"] = json!(["no-op"]);
    });
    workspace
}

fn update(workspace: &Workspace, address: &str, edit: impl FnOnce(&mut Value)) -> i32 {
    workspace.edit(address, |change| {
        change["actions"] = json!(["update"]);
        edit(&mut change["after"]);
    });
    workspace.check(&["--only-new"]).code
}

#[test]
fn a_fault_that_the_plan_introduces_counts() {
    assert_eq!(Workspace::of(TIGHTENED).check(&["--only-new"]).code, 1);
    assert_eq!(Workspace::of("azure-hub-change-dependants-unseen").check(&["--only-new"]).code, 3);
}

#[test]
fn an_old_fault_is_shown_and_holds_up_no_tag_edit_or_destroy() {
    let workspace = already_broken();
    assert_eq!(update(&workspace, CLUSTER, |cluster| cluster["tags"] = json!({"team": "x"})), 0);
    assert_eq!(workspace.check(&[]).code, 1);
    let run = workspace.check(&["--only-new"]);
    assert_eq!(findings(&run), [format!("already-there {DENIED}")]);
    assert_eq!(run.json()["clusters"][0]["verdict"], "fail");

    workspace.edit(CLUSTER, |change| (change["actions"], change["after"]) = (json!(["delete"]), Value::Null));
    assert_eq!(workspace.check(&["--only-new"]).code, 0);
}

#[test]
fn a_partial_repair_goes_through_and_a_further_cut_does_not() {
    let hosts = |rules: &mut Value| {
        rules["application_rule_collection"][0]["rule"][1]["destination_fqdns"].as_array_mut().unwrap().pop()
    };
    let workspace = already_broken();
    workspace.edit(RULES, |change| drop(hosts(&mut change["before"])));
    assert_eq!(update(&workspace, RULES, |_| ()), 0);

    let cut = |rules: &mut Value| {
        rules["application_rule_collection"][0]["rule"][1]["destination_fqdns"] = json!(["example.com"])
    };
    assert_eq!(update(&already_broken(), RULES, cut), 1);
}

#[test]
fn an_old_fault_counts_once_the_plan_makes_nodes_behind_it() {
    assert_eq!(
        update(&already_broken(), CLUSTER, |cluster| cluster["default_node_pool"][0]["node_count"] =
            json!(5)),
        1
    );
    assert_eq!(
        update(&already_broken(), CLUSTER, |cluster| cluster["default_node_pool"][0]["node_count"] =
            json!(1)),
        0
    );
    let workspace = already_broken();
    workspace
        .edit(CLUSTER, |change| (change["actions"], change["before"]) = (json!(["create"]), Value::Null));
    assert_eq!(workspace.check(&["--only-new"]).code, 1);
}

#[test]
fn any_change_to_a_pool_makes_nodes_unless_it_is_known_to_be_harmless() {
    for (setting, value, code) in [
        ("os_disk_size_gb", json!(256), 1),
        ("zones", json!(["1"]), 1),
        ("os_sku", json!("AzureLinux"), 1),
        ("min_count", json!(5), 1),
        ("a_setting_of_next_year", json!(true), 1),
        ("tags", json!({"team": "x"}), 0),
    ] {
        let edit = |cluster: &mut Value| cluster["default_node_pool"][0][setting] = value;
        assert_eq!(update(&already_broken(), CLUSTER, edit), code, "{setting}");
    }
}

#[test]
fn an_old_unknown_is_set_aside_until_the_route_leads_somewhere_else() {
    const ROUTE: &str = "azurerm_route.to_firewall";
    let workspace = already_broken();
    workspace.edit(ROUTE, |change| {
        change["after"]["next_hop_type"] = json!("VirtualNetworkGateway");
        change["before"] = change["after"].clone();
    });
    assert_eq!(findings(&workspace.check(&["--only-new"])), ["already-there unknown opaque-hop"]);
    workspace.edit(ROUTE, |change| change["before"]["next_hop_type"] = json!("VirtualAppliance"));
    assert_eq!(update(&workspace, ROUTE, |_| ()), 3);
}

#[test]
fn a_second_fault_of_one_rule_and_cause_is_new() {
    let workspace = Workspace::of("aws-brownfield-nat-shared");
    let attachment = |name: &str| format!("aws_iam_role_policy_attachment.{name}");
    let other_policy = json!("arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore");
    for name in ["node_worker", "node_cni"] {
        workspace.edit(&attachment(name), |change| {
            change["after"]["policy_arn"] = other_policy.clone();
            change["before"] = change["after"].clone();
        });
    }
    workspace.edit("aws_iam_role.node", |change| {
        change["after"]["managed_policy_arns"] = json!([]);
        change["before"] = change["after"].clone();
    });
    workspace.write("last.json", workspace.check(&[]).stdout);
    update(&workspace, &attachment("node_ecr"), |after| after["policy_arn"] = other_policy);
    for flags in [&["--only-new"][..], &["--baseline", "last.json"]] {
        let run = workspace.check(flags);
        let wanted = ["open", "already-there", "already-there"]
            .map(|status| format!("{status} error eks-node-role-lacks-permission"));
        assert_eq!(findings(&run), wanted, "{flags:?}");
        assert!(run.json()["findings"][0]["message"].as_str().unwrap().ends_with("pull from ECR"));
    }
}

/// Plays one night of the scheduled job, whose report becomes the next night's baseline.
fn night(job: &Workspace, day: i64, case: &str) -> support::Run {
    let plan = support::case(case).join("plan.json");
    let arguments = [plan.to_str().unwrap(), "--config", "willjoin.toml", "--output", "json=last.json"];
    let baseline: &[&str] =
        if job.0.path().join("last.json").exists() { &["--baseline", "last.json"] } else { &[] };
    job.willjoin()
        .env("SOURCE_DATE_EPOCH", (NEW_YEAR_2027 + (day - 1) * 86_400).to_string())
        .check(&[&arguments, baseline].concat())
}

#[test]
fn the_nights_of_a_scheduled_job() {
    const ROUTE: &str = "error vnet-route-shadows-private-endpoint";
    let (clean, bad_route) = ("azure-incident-without-route", "azure-incident-vnet-local-route");
    let job = Workspace::of(clean);
    job.write("willjoin.toml", "");
    let first = night(&job, 1, clean);
    assert_eq!((first.code, findings(&first)), (0, vec![]));

    let second = night(&job, 2, bad_route);
    assert_eq!((second.code, findings(&second)), (1, vec![format!("open {ROUTE}")]));
    let again = night(&job, 2, bad_route);
    assert_eq!((again.code, findings(&again)), (0, vec![format!("already-there {ROUTE}")]));

    job.write(
        "willjoin.toml",
        "[[waiver]]\nrule = \"*\"\nresource = \"*.vnet_local\"\nreason = \"r\"\nexpires = 2027-01-02\n",
    );
    assert_eq!(findings(&night(&job, 2, bad_route)), [format!("waived {ROUTE}")]);
    let third = night(&job, 3, bad_route);
    assert_eq!(
        (third.code, findings(&third)),
        (1, vec![format!("open {ROUTE}"), "open warning policy-entry-expired".into()])
    );

    let mended = night(&job, 4, clean).json();
    assert_eq!(
        (&mended["verdict"], &mended["resolved"][0]["rule"]),
        (&json!("pass"), &json!("vnet-route-shadows-private-endpoint"))
    );
}

#[test]
fn a_fingerprint_survives_moved_lines() {
    let workspace = Workspace::of("azure-incident-vnet-local-route").without_saved_plan();
    workspace
        .write("last.json", workspace.check(&[]).stdout)
        .write("spoke.tf", format!("\n\n{}", workspace.read("spoke.tf")));
    let run = workspace.check(&["--baseline", "last.json"]);
    assert_eq!((run.code, &run.json()["findings"][0]["cause"][0]["line"]), (0, &json!(58)));
    assert_eq!(run.json()["findings"][0]["fingerprint"], "fdf93a311c4c80cb");
}

#[test]
fn a_cluster_that_is_no_longer_seen_stays_unknown_and_resolves_nothing() {
    let job = Workspace::of("azure-default-cluster");
    job.write("willjoin.toml", "");
    night(&job, 1, TIGHTENED);
    for day in [2, 3] {
        let run = night(&job, day, "azure-incident-without-route");
        assert_eq!(
            (run.code, findings(&run)),
            (3, vec!["open unknown baseline-cluster-not-seen".to_owned()])
        );
        assert_eq!(run.json()["resolved"], json!([]));
    }
}

#[test]
fn one_cluster_is_compared_with_its_own_part_of_the_baseline() {
    let job = Workspace::of("aws-no-default-route");
    let other = support::case("azure-incident-vnet-local-route").join("plan.json");
    let other = other.to_str().unwrap();
    job.write("last.json", job.check(&[other]).stdout);
    let run = job.check(&[other, "--cluster", "shop", "--baseline", "last.json"]);
    assert_eq!((run.code, findings(&run)), (0, vec!["already-there error route-drops-traffic".to_owned()]));
    assert_eq!(run.json()["resolved"], json!([]));
}

/// A snapshot of one region, in which the list of clusters is empty or was denied.
fn snapshot(region: &str, is_denied: bool, taken_at: &str) -> String {
    let gap = is_denied.then(|| json!({"permission": "eks:ListClusters", "reason": "HTTP 403"}));
    let listings = json!([{"call": "eks:ListClusters", "gap": gap}]);
    let scope =
        json!({"cloud": "aws", "name": format!("1/{region}"), "taken_at": taken_at, "listings": listings});
    json!({"willjoin_snapshot": 1, "scopes": [scope]}).to_string()
}

#[test]
fn what_was_not_read_is_never_already_there_or_resolved() {
    let job = Workspace::of("aws-no-default-route");
    job.write("last.json", job.check(&[]).stdout);
    let nights = [
        (snapshot("eu-west-1", true, "2027-01-01T00:00:00Z"), "clusters-not-listed"),
        (snapshot("eu-west-1", false, "2026-12-01T00:00:00Z"), "snapshot-too-old"),
        (snapshot("us-east-1", false, "2027-01-01T00:00:00Z"), "no-cluster-seen"),
    ];
    for (snapshot, rule) in nights.iter().flat_map(|night| [night, night]) {
        let willjoin =
            job.write("now.json", snapshot).willjoin().env("SOURCE_DATE_EPOCH", NEW_YEAR_2027.to_string());
        let run = willjoin.check(&["now.json", "--baseline", "last.json", "--output", "json=last.json"]);
        let wanted = [rule, "baseline-cluster-not-seen"].map(|rule| format!("open unknown {rule}"));
        assert_eq!((run.code, findings(&run)), (3, wanted.to_vec()));
        assert_eq!(run.json()["resolved"], json!([]));
    }
}

#[test]
fn what_is_no_report_is_refused_as_a_baseline() {
    let workspace = Workspace::of("azure-default-cluster");
    workspace.write("future.json", "{\"schema_version\": 2}");
    for (file, cause) in
        [("plan.json", "not a whole report"), ("future.json", "schema version is 2"), ("none.json", "")]
    {
        let run = workspace.check(&["--baseline", file]);
        assert!(run.code == 2 && run.stderr.contains(file) && run.stderr.contains(cause), "{}", run.stderr);
    }
}
