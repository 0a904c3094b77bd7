//! Launches that a plan alone shows the cloud will refuse. The `launch-*` cases hold more.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::{Run, Workspace, case, willjoin};

/// Each finding above a note as `severity rule cause`, but for the version's age.
fn told(run: &Run) -> Vec<String> {
    let line = |own: &Value| {
        format!("{} {} {}", own["severity"], own["rule"], own["cause"][0]["id"]).replace(['"', '\\'], "")
    };
    let mut lines: Vec<_> = run.json()["findings"].as_array().unwrap().iter().map(line).collect();
    lines.retain(|line| !line.starts_with("note") && !line.starts_with("warning version-out-of-support"));
    lines.sort();
    lines
}

#[test]
fn sizes_ports_keys_ranges_and_races_on_azure() {
    let run = willjoin(case("launch-azure-scenarios")).check(&["plan.json"]);
    assert_eq!(
        told(&run),
        [
            "error aks-outbound-ports-exhausted azurerm_kubernetes_cluster.plain[odd-ports]",
            "error disk-key-unusable azurerm_key_vault.this[key-abroad]",
            "error disk-key-unusable azurerm_key_vault.this[key-purgeable]",
            "error machine-size-unavailable azurerm_kubernetes_cluster.plain[tiny]",
            "error subnet-range-refused azurerm_subnet.crowded[within]",
            "warning created-too-early azurerm_kubernetes_cluster.late-rules",
            "warning created-too-early azurerm_kubernetes_cluster.together",
            "warning disk-key-unusable azurerm_disk_encryption_set.this[key-withheld]",
            "warning machine-size-unavailable azurerm_kubernetes_cluster.plain[burstable]",
        ]
    );
    assert!(run.stdout.contains("add `depends_on = [azurerm_subnet_route_table_association.nodes]` to azurerm_kubernetes_cluster.together"));
}

#[test]
fn key_policies_grants_aliases_and_defaults_on_aws() {
    let run = willjoin(case("launch-aws-scenarios")).check(&["plan.json"]);
    assert_eq!(
        told(&run),
        [
            "error disk-key-unusable aws_kms_key.this[account]",
            "error disk-key-unusable aws_kms_key.this[aliased]",
            "error disk-key-unusable aws_kms_key.this[denied]",
            "error disk-key-unusable aws_kms_key.this[disabled]",
            "error disk-key-unusable aws_kms_key.this[via-s3]",
            "error disk-key-unusable aws_launch_template.this[abroad]",
            "error ec2-launch-refused aws_launch_template.this[tags]",
            "unknown value-not-known aws_kms_key.this[tagged]",
        ]
    );
    assert!(run.json()["not_checked"].to_string().contains("the disk key of unchecked"));
}

#[test]
fn karpenters_controller_needs_the_key_in_its_own_policy_or_the_keys() {
    let with_policy = |principal: &str| {
        let workspace = Workspace::of("pool-aws-karpenter-private-role");
        let policy = json!({"Statement": [{"Effect": "Allow", "Principal": {"AWS": principal}, "Action": "kms:*", "Resource": "*"}]});
        let key = json!({"address": "aws_kms_key.disks", "mode": "managed", "type": "aws_kms_key", "name": "disks", "values": {"id": "1234abcd", "policy": policy.to_string()}});
        let resource = |kind: &str, values| json!({"address": format!("{kind}.karpenter"), "mode": "managed", "type": kind, "name": "karpenter", "values": values});
        let arn = "arn:aws:iam::123456789012:role/karpenter";
        let release = json!({"chart": "karpenter", "namespace": "kube-system", "values": [json!({"serviceAccount": {"annotations": {"eks.amazonaws.com/role-arn": arn}}}).to_string()]});
        let resources = [
            key,
            resource("aws_iam_role", json!({"arn": arn, "name": "karpenter"})),
            resource("helm_release", release),
        ];
        let state = json!({"format_version": "1.0", "terraform_version": "1.15.5", "values": {"root_module": {"resources": resources}}});
        workspace.write("keys.json", state.to_string());
        let disks = "spec:\n  blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 20Gi, kmsKeyID: 1234abcd}}]\n";
        workspace.write("karpenter.yaml", workspace.read("karpenter.yaml").replacen("spec:\n", disks, 1));
        told(&workspace.check(&["karpenter.yaml", "keys.json"]))
            .contains(&"error disk-key-unusable aws_kms_key.disks".to_owned())
    };
    assert!(with_policy("arn:aws:iam::123456789012:root"));
    assert!(!with_policy("*"));
}

#[test]
fn an_own_image_must_be_for_the_processor_of_its_instances() {
    let workspace = Workspace::of("launch-aws-metadata-tags-with-slash-healthy");
    workspace
        .edit("aws_launch_template.workers", |change| change["after"]["instance_type"] = "m7g.large".into());
    assert_eq!(told(&workspace.check(&[])), ["error eks-setting-refused aws_autoscaling_group.workers"]);
}

#[test]
fn a_retired_version_is_no_fault_while_it_is_left_alone() {
    let workspace = Workspace::of("launch-azure-retired-version-new-cluster");
    assert_eq!(workspace.check(&[]).code, 1);
    workspace.edit("azurerm_kubernetes_cluster.main", |change| {
        (change["actions"], change["before"]) = (json!(["no-op"]), change["after"].clone());
    });
    assert!(!workspace.check(&[]).stdout.contains("version-out-of-support"));
}
