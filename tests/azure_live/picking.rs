//! Which subscriptions are read, and which clusters are checked.

use serde_json::{Value, json};

use crate::estate::{ELSEWHERE, Estate, HUB, SECURITY, SPOKES, cluster_id, id, peering, spoke_id};
use crate::server::Server;
use crate::support::{Run, findings, root};
use crate::{gaps, list, text, verdicts};

/// Each subscription that was read, with its number of clusters if those were listed.
fn coverage(run: &Run) -> Value {
    let report = run.json();
    list(&report["coverage"]).iter().map(|scope| (text(&scope["scope"]), scope["clusters"].clone())).collect()
}

#[test]
fn an_audit_follows_ids_and_checks_only_the_subscription_that_it_names() {
    let mut estate = Estate::of(2).blocking(2);
    estate.add(&id(ELSEWHERE, "rg", "routeTables/unrelated"), json!({"routes": []}));
    let server = Server::of(estate.0);
    for name in [SPOKES, "SUB-1", &format!("/subscriptions/{SPOKES}")] {
        let run = server.check(&["--azure", name]);
        assert_eq!(verdicts(&run), ["aks-1 pass", "aks-2 fail"]);
        assert_eq!(coverage(&run), json!({SPOKES: 2, HUB: null, SECURITY: null}));
    }
    assert_eq!(coverage(&server.audit()), json!({SPOKES: 2, HUB: 0, SECURITY: 0, ELSEWHERE: 0}));
    server.arm().subscriptions.get_mut(ELSEWHERE).unwrap().state = "Disabled";
    assert_eq!(coverage(&server.audit()), json!({SPOKES: 2, HUB: 0, SECURITY: 0}));
}

#[test]
fn a_name_that_picks_no_single_subscription_is_an_error() {
    let server = Server::of(Estate::of(1).0);
    server.arm().subscriptions.get_mut(HUB).unwrap().name = "sub-1".to_owned();
    for (name, error) in
        [("prod", "sees sub-1, sub-1, sub-3"), ("sub-1", &*format!("give one of {SPOKES}, {HUB}"))]
    {
        let run = server.check(&["--azure", name]);
        assert!(run.code == 2 && run.stderr.contains(error), "{}", run.stderr);
    }
}

#[test]
fn an_audit_that_sees_no_cluster_is_unknown() {
    let server = Server::of(Estate::of(1).0);
    let told = |subscription| {
        let run = server.check(&["--azure", subscription]);
        assert_eq!(run.code, 3, "{}", run.stderr);
        findings(&run).concat()
    };
    assert!(told(HUB).ends_with("no-cluster-seen"));
    assert!(told(ELSEWHERE).ends_with("clusters-not-listed"));
    server.arm().subscriptions.clear();
    assert!(told("all").ends_with("no-cluster-seen"));
}

#[test]
fn a_zone_or_a_network_manager_is_found_in_any_subscription() {
    for (estate, cause) in
        [(Estate::of(1).shadowing(), "mcr.microsoft.com"), (Estate::of(1).governed(), "no-https")]
    {
        let run = Server::of(estate.0).check(&["--azure", SPOKES]);
        assert_eq!(verdicts(&run), ["aks-1 fail"], "{}", run.stdout);
        let report = run.json();
        let blamed = text(&report["findings"][0]["cause"][0]["id"]);
        assert!(blamed.contains(ELSEWHERE) && blamed.ends_with(cause), "{blamed}");
    }
}

#[test]
fn admin_rules_in_effect_on_a_vnet_that_is_no_static_member_are_unknown() {
    let mut estate = Estate::of(1).governed();
    let member = id(ELSEWHERE, "rg-avnm", "networkManagers/avnm/networkGroups/all/staticMembers/first");
    estate.settings(&member)["resourceId"] = spoke_id(2).into();
    assert_eq!(verdicts(&Server::of(estate.0).audit()), ["aks-1 unknown"]);
}

#[test]
fn an_extension_adds_its_service_to_what_nodes_need() {
    let run = Server::of(Estate::of(1).extended().0).audit();
    assert!(run.code == 0 && run.stdout.contains("westeurope.dp.kubernetesconfiguration"), "{}", run.stdout);
}

#[test]
fn a_virtual_wan_hub_is_found_and_its_hidden_subscription_is_left_alone() {
    const HIDDEN: &str = "ffffffff-0000-0000-0000-000000000009";
    let mut estate = Estate::of(1);
    let hidden = id(HIDDEN, "RG_vhub_1234", "virtualNetworks/HV_vhub_1234");
    let peerings = estate.settings(&spoke_id(1))["virtualNetworkPeerings"].as_array_mut().unwrap();
    peerings.push(peering(&spoke_id(1), &hidden, "10.200.0.0/23"));
    estate.add(&id(ELSEWHERE, "rg", "virtualHubs/vhub"), json!({"addressPrefix": "10.200.0.0/23"}));
    let server = Server::of(estate.0);
    let run = server.check(&["--azure", SPOKES]);
    assert_eq!(coverage(&run), json!({SPOKES: 1, HUB: null, SECURITY: null, ELSEWHERE: null}));
    assert_eq!((gaps(&run).len(), server.requests("/hubVirtualNetworkConnections").len()), (0, 1));
}

/// The second cluster's creation has failed, because its nodes could not look up their API server.
fn failed() -> Server {
    let mut estate = Estate::of(2).unlinking(2);
    estate.settings(&cluster_id(2))["provisioningState"] = "Failed".into();
    Server::of(estate.0)
}

#[test]
fn check_picks_a_cluster_by_name_or_id() {
    let server = failed();
    assert_eq!(verdicts(&server.check(&["--azure", "all", "--cluster", "aks-2"])), ["aks-2 fail"]);
    assert_eq!(
        verdicts(&server.check(&["--live", "--cluster", &cluster_id(2).to_uppercase()])),
        ["aks-2 fail"]
    );
    assert_eq!(server.check(&["--azure", "all", "--cluster", "aks-1"]).code, 0);
    let run = server.check(&["--azure", "all", "--cluster", "aks-3"]);
    assert!(run.code == 2 && run.stderr.contains("there are aks-1, aks-2"), "{}", run.stderr);
}

#[test]
fn trace_starts_from_the_pool_of_the_cluster_that_is_picked() {
    let server = Server::of(Estate::of(2).blocking(2).0);
    for (cluster, status) in [("aks-1", "open"), ("aks-2", "blocked")] {
        let flow = ["--from", "system", "--to", "mcr.microsoft.com:443", "--format", "json"];
        let run = server.run(&[&["trace", "--azure", SPOKES, "--cluster", cluster], &flow[..]].concat());
        assert_eq!(run.json()["status"], status, "{}", run.stdout);
    }
}

#[test]
fn diagnose_explains_a_log_by_the_cluster_that_is_picked() {
    let server = failed();
    server.write("log", "VM has reported a failure when processing extension 'vmssCSE'. exit status=52");
    let run = server.run(&["diagnose", "log", "--azure", SPOKES, "--cluster", "aks-2"]);
    assert!(
        run.code == 0 && run.stdout.contains("this explains it") && run.stdout.contains("aks-2"),
        "{}",
        run.stdout
    );
    assert_eq!(server.run(&["diagnose", "log", "--azure", SPOKES, "--cluster", "aks-1"]).code, 3);
}

#[test]
fn a_snapshot_has_the_same_bytes_however_it_was_paged() {
    let server = failed();
    let take = || {
        server.willjoin(root()).env("SOURCE_DATE_EPOCH", "1800000000").run(&["snapshot", "--azure", SPOKES])
    };
    let first = take();
    server.arm().page_size = 1;
    server.arm().graph_page_size = 1;
    assert_eq!((first.code, &first.stdout), (0, &take().stdout));
}

#[test]
fn a_network_plan_is_unknown_for_an_identity_that_does_not_see_its_network() {
    let plan = crate::support::case("gate-spoke-change-cluster-in-other-state").join("plan.json");
    let run = Server::of(Estate::of(1).0).check(&[plan.to_str().unwrap(), "--live"]);
    assert_eq!(run.code, 3, "{}", run.stderr);
}
