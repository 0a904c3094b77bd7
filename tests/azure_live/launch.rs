//! Quota, sizes, versions, locks and Azure Policy. The answers are written from the models of Microsoft's SDK.

use serde_json::{Value, json};

use crate::estate::{Estate, SPOKES, cluster_id};
use crate::server::Server;
use crate::support::{Run, Workspace, findings};
use crate::{gaps, text};

const FAMILY: &str = "standardDDSv5Family";

/// A subscription with this many vCPUs of the family left.
fn with_quota(free: u32) -> Server {
    let mut estate = Estate::of(1);
    estate.settings(&cluster_id(1))["agentPoolProfiles"][0]["vmSize"] = "Standard_D4ds_v5".into();
    let server = Server::of(estate.0);
    let sku = |name: &str, vcpus: &str| {
        json!({
            "resourceType": "virtualMachines", "name": name, "family": FAMILY, "locationInfo": [{"zones": ["1", "2"]}],
            "restrictions": [{"type": "Zone", "restrictionInfo": {"zones": ["2"]}, "reasonCode": "NotAvailableForSubscription"}],
            "capabilities": [{"name": "vCPUs", "value": vcpus}, {"name": "MaxResourceVolumeMB", "value": "153600"}],
        })
    };
    let usage =
        |name: &str, limit: u32| json!({"name": {"value": name}, "currentValue": "100", "limit": limit});
    let version = |minor: &str, plans: Value| json!({"version": minor, "capabilities": {"supportPlan": plans}, "patchVersions": {format!("{minor}.1"): {"upgrades": []}}});
    server.arm().launch_answers.extend([
        ("/skus", json!({"value": [sku("Standard_D4ds_v5", "4"), sku("Standard_D8ds_v5", "8")]})),
        ("/usages", json!({"value": [usage("cores", 10_000), usage(FAMILY, 100 + free)]})),
        ("/kubernetesversions", json!({"values": [version("1.33", json!(["AKSLongTermSupport"])), version("1.35", json!(["KubernetesOfficial"]))]})),
    ]);
    server
}

/// A new cluster of 3 nodes with 4 vCPUs, and 1 to 45 with 8. `edit` gets the cluster's settings.
pub(crate) fn check_plan(server: &Server, edit: impl FnOnce(&mut Value)) -> Run {
    let workspace = Workspace::of("launch-azure-outbound-ports-exhausted-healthy");
    workspace.edit("azurerm_kubernetes_cluster.forge", |change| {
        change["after_unknown"].as_object_mut().unwrap().remove("kubernetes_version");
        edit(&mut change["after"]);
    });
    server.willjoin(&workspace.0).env("ARM_SUBSCRIPTION_ID", SPOKES).check(&["plan.json", "--live"])
}

/// Moves the estate's cluster to 1.35.
pub(crate) fn check_upgrade(server: &Server) -> Run {
    let at = |version| json!({"id": cluster_id(1), "name": "aks-1", "location": "westeurope", "kubernetes_version": version});
    let change = json!({"address": "azurerm_kubernetes_cluster.main", "mode": "managed", "type": "azurerm_kubernetes_cluster", "name": "main", "change": {"actions": ["update"], "before": at("1.34"), "after": at("1.35")}});
    server.write("plan.json", &json!({"format_version": "1.2", "terraform_version": "1.15.5", "planned_values": {}, "resource_changes": [change]}).to_string());
    server.check(&["plan.json", "--live"])
}

#[track_caller]
fn assert_only(run: &Run, finding: &str, words: &str) {
    assert_eq!(findings(run), [format!("open {finding}")], "{}", run.stdout);
    assert!(run.stdout.contains(words), "{}", run.stdout);
}

#[test]
fn only_the_machines_that_a_plan_adds_count_against_quota() {
    assert_only(
        &check_plan(&with_quota(19), |_| {}),
        "error quota-exhausted",
        "20 vCPUs are needed, and 19 are free",
    );
    assert_only(&check_plan(&with_quota(371), |_| {}), "warning quota-exhausted", "cannot reach its maximum");
    assert_eq!(findings(&check_plan(&with_quota(372), |_| {})), [""; 0]);
}

#[test]
fn an_audit_says_whether_there_is_room() {
    let audit = |free| with_quota(free).audit().stdout;
    assert!(audit(0).contains("cannot replace a node"));
    assert!(audit(1000).contains("1 cluster has room to replace a node"));
}

#[test]
fn a_size_must_be_in_the_region_and_the_zones_and_hold_its_disk() {
    let with = |pool: Value| {
        check_plan(&with_quota(1000), |own| {
            own["default_node_pool"][0].as_object_mut().unwrap().extend(pool.as_object().unwrap().clone())
        })
    };
    let fault = "error machine-size-unavailable";
    assert_only(&with(json!({"vm_size": "Standard_D4ds_v9"})), fault, "the region does not have it");
    assert_only(&with(json!({"zones": ["1", "2"]})), fault, "zone 2");
    assert_only(&with(json!({"zones": ["3"]})), fault, "zone 3");
    assert_eq!(with(json!({"zones": ["1"], "os_disk_type": "Ephemeral"})).code, 0);
}

#[test]
fn the_regions_versions_count_in_place_of_the_calendar() {
    let at = |version: &str| check_plan(&with_quota(1000), |own| own["kubernetes_version"] = version.into());
    assert_only(&at("1.33"), "error version-out-of-support", "only with long-term support");
    assert_only(&at("1.35.9"), "error version-out-of-support", "does not offer it");
    assert_eq!(findings(&at("1.35.1")), [""; 0]);

    let server = with_quota(1000);
    let profile =
        json!({"properties": {"controlPlaneProfile": {"upgrades": [{"kubernetesVersion": "1.34.7"}]}}});
    server.arm().launch_answers.insert("/upgradeprofiles/default", profile);
    assert!(check_upgrade(&server).stdout.contains("can move only to: 1.34.7"));
}

#[test]
fn registration_locks_and_policy_refuse_a_new_cluster() {
    let with = |end, answer| {
        let server = with_quota(1000);
        server.arm().launch_answers.insert(end, answer);
        check_plan(&server, |_| {})
    };
    assert_only(
        &with("/providers/microsoft.containerservice", json!({"registrationState": "NotRegistered"})),
        "error azure-provider-unregistered",
        "has not registered",
    );
    let lock = |scope: &str| json!({"value": [{"id": format!("/subscriptions/{SPOKES}{scope}/providers/Microsoft.Authorization/locks/frozen"), "properties": {"level": "ReadOnly", "notes": "CANARY"}}]});
    assert_only(
        &with("/locks", lock("/resourceGroups/RG-forge")),
        "error azure-scope-locked",
        "locks/frozen",
    );
    assert_eq!(with("/locks", lock("/resourceGroups/rg-for")).code, 0);
    let denial = |path: &str| {
        json!({"contentEvaluationResult": {"policyEvaluations": [{
            "evaluationResult": "NonCompliant", "effectDetails": {"policyEffect": "Deny"}, "policyInfo": {"policyAssignmentId": "/private-only"},
            "evaluationDetails": {"evaluatedExpressions": [{"path": "type"}, {"path": path}]},
        }]}})
    };
    let private = "properties.apiServerAccessProfile.enablePrivateCluster";
    assert_only(&with("/checkpolicyrestrictions", denial(private)), "error azure-policy-denies", private);
    assert_eq!(findings(&with("/checkpolicyrestrictions", denial("tags[owner]"))), [""; 0]);
}

#[test]
fn the_earlier_role_gets_no_unknown_and_is_told_what_it_lacks() {
    let server = with_quota(0);
    let actions = [
        "Microsoft.Compute/locations/usages/read",
        "Microsoft.Compute/skus/read",
        "Microsoft.Authorization/locks/read",
        "Microsoft.PolicyInsights/checkPolicyRestrictions/read",
    ];
    actions.iter().for_each(|action| server.arm().revoke(action));
    let run = check_plan(&server, |_| {});
    assert_eq!((run.code, gaps(&run).len()), (0, 0), "{}", run.stdout);
    let report = run.json();
    for action in actions {
        assert!(
            crate::list(&report["not_checked"]).iter().any(|line| text(line).ends_with(action)),
            "{action}"
        );
    }
}
