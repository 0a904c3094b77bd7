//! Clusters and nodes that no provider models are named.

use serde_json::{Value, json};

use crate::HEALTHY;
use crate::support::{Run, Workspace, findings};

/// A healthy plan with one more resource.
fn with(kind: &str, actions: &[&str], before: &Value, after: &Value) -> Run {
    let workspace = Workspace::of(HEALTHY);
    let change = json!({"actions": actions, "before": before, "after": after, "after_unknown": {}});
    let resource = json!({"address": format!("{kind}.it"), "mode": "managed", "type": kind, "name": "it", "change": change});
    let plan = json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [resource]});
    workspace.write("other/plan.json", plan.to_string()).willjoin().check(&["."])
}

fn with_new(kind: &str, after: &Value) -> Run {
    with(kind, &["create"], &Value::Null, after)
}

#[test]
fn a_new_cluster_of_another_kind_is_unknown_by_name() {
    let template = json!({"resources": [{"type": "Microsoft.RedHatOpenShift/openShiftClusters"}]});
    for (kind, after) in [
        ("google_container_node_pool", json!({})),
        ("awscc_eks_cluster", json!({})),
        ("newcloud_cluster", json!({"kubernetes_version": "1.33"})),
        ("azapi_resource", json!({"type": "Microsoft.RedHatOpenShift/openShiftClusters@2023-11-22"})),
        ("azurerm_resource_group_template_deployment", json!({"template_content": template.to_string()})),
        ("aws_cloudformation_stack", json!({"template_url": "https://example.com/stack.yaml"})),
        ("hcloud_server", json!({"user_data": "#!/bin/sh\nkubeadm join 10.0.0.1:6443"})),
        (
            "kubectl_manifest",
            json!({"yaml_body": "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineDeployment"}),
        ),
    ] {
        let run = with_new(kind, &after);
        assert_eq!(findings(&run).first().unwrap(), "open unknown cluster-kind-not-modelled", "{kind}");
        let named = if kind.ends_with("deployment") { "openShiftClusters" } else { kind };
        assert!(run.json()["findings"][0]["cause"][0]["id"].to_string().contains(named), "{kind}");
    }
}

#[test]
fn other_clusters_and_templates_pass() {
    let queue = json!({"template_body": "Resources:\n  Queue:\n    Type: AWS::SQS::Queue"});
    for (kind, after) in
        [("aws_rds_cluster", json!({})), ("aws_ecs_cluster", json!({})), ("aws_cloudformation_stack", queue)]
    {
        assert_eq!(with_new(kind, &after).code, 0, "{kind}");
    }
}

#[test]
fn a_change_to_such_a_cluster_counts_unless_it_is_to_tags() {
    let before = json!({"node_version": "1.32", "resource_labels": {}});
    let upgraded = json!({"node_version": "1.33", "resource_labels": {}});
    assert_eq!(with("google_container_cluster", &["update"], &before, &upgraded).code, 3);
    let tagged = json!({"node_version": "1.32", "resource_labels": {"team": "x"}});
    let run = with("google_container_cluster", &["update"], &before, &tagged);
    assert!(run.code == 0 && run.json()["not_checked"].to_string().contains("google_container_cluster.it"));
}

#[test]
fn not_checked_names_only_what_is_there() {
    let not_checked = |run: Run| run.json()["not_checked"].to_string();
    assert!(not_checked(with_new("helm_release", &json!({"chart": "karpenter"}))).contains("AKSNodeClass"));
    assert!(!not_checked(Workspace::of("aws-private-nat").check(&[])).contains("Karpenter"));
}

#[test]
fn a_cluster_whose_nodes_are_elsewhere_is_unknown() {
    let workspace = Workspace::of("aws-private-nat");
    let mut plan: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
    plan["resource_changes"]
        .as_array_mut()
        .unwrap()
        .retain(|resource| resource["type"] != "aws_eks_node_group");
    let run = workspace.write("plan.json", plan.to_string()).check(&[]);
    assert_eq!(findings(&run), ["open unknown cluster-nodes-unseen"]);
}
