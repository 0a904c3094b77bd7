//! Nodes that come from a class, a profile or an eksctl file. Each test edits a healthy `pool-*` case.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::{Run, Workspace, findings, root, willjoin};

const KARPENTER: &str = "pool-aws-karpenter-discovery";
const AUTOMATIC: &str = "pool-azure-automatic-subnet-no-way-out-healthy";
const NONE: [&str; 0] = [];

/// Checks a case with one stretch of one file replaced.
fn edited(case: &str, file: &str, old: &str, new: &str) -> Run {
    let workspace = Workspace::of(case);
    let text = workspace.read(file);
    assert!(text.contains(old), "{old}");
    workspace.write(file, text.replacen(old, new, 1)).willjoin().check(&["."])
}

/// The rule and the line of the one error.
#[track_caller]
fn fault(run: &Run) -> String {
    let report = run.json();
    let errors: Vec<_> =
        report["findings"].as_array().unwrap().iter().filter(|own| own["severity"] == "error").collect();
    let [error] = errors[..] else { panic!("{}", run.stdout) };
    let causes = error["cause"].as_array().unwrap().iter();
    let place = causes
        .map(|own| (own["file"].as_str(), &own["line"]))
        .find(|(file, _)| file.is_some_and(|own| own.ends_with(".yaml")));
    format!("{} {}", error["rule"].as_str().unwrap(), place.map_or(&Value::Null, |(_, line)| line))
}

#[test]
fn the_examples_fail_as_their_page_says() {
    let check = |name| findings(&willjoin(root().join("examples")).check(&[name]));
    assert_eq!(check("karpenter"), ["open error eks-node-role-not-mapped"]);
    assert_eq!(check("eksctl"), ["open error route-drops-traffic"]);
}

#[test]
fn a_fault_in_a_class_is_at_its_own_line() {
    for (old, new, wanted) in [
        ("discovery: orchard\n  sec", "discovery: other\n  sec", "node-class-selects-nothing 9"),
        ("discovery: orchard\n  user", "discovery: other\n  user", "node-class-selects-nothing 12"),
        ("al2023@latest", "al2@latest", "node-class-image-unfit 7"),
        (
            "  userData:",
            "  metadataOptions:\n    httpEndpoint: disabled\n  userData:",
            "metadata-service-disabled 16",
        ),
        ("vm.max_map_count=262144", "vm.overcommit_memory=0", "kernel-parameter-refused 17"),
        ("karpenter.sh/capacity-type", "topology.kubernetes.io/zone", "node-class-selects-nothing 31"),
    ] {
        assert_eq!(fault(&edited(KARPENTER, "karpenter.yaml", old, new)), wanted, "{new}");
    }
}

#[test]
fn manifests_are_read_however_they_are_printed() {
    let workspace = Workspace::of("pool-aws-karpenter-role-unmapped");
    let text = workspace.read("karpenter.yaml");
    let items: String = text.split("---\n").map(|own| format!("- {}\n", own.replace('\n', "\n  "))).collect();
    let listed = format!("apiVersion: v1\nkind: List\nitems:\n{items}");
    let rendered = format!("---\n# Source: nodes/templates/all.yaml\n{text}");
    let values = format!("extraObjects:\n{items}");
    for manifests in [listed, rendered, values, text.replace('\n', "\r\n")] {
        let run = workspace.willjoin().stdin(manifests.clone()).check(&["plan.json", "-"]);
        assert_eq!(findings(&run), ["open error eks-node-role-not-mapped"], "{manifests}");
    }
}

#[test]
fn a_pool_whose_class_is_not_given_is_unknown() {
    assert_eq!(edited(KARPENTER, "karpenter.yaml", "        name: general", "        name: other").code, 3);
}

#[test]
fn a_damaged_manifest_is_not_passed_over() {
    let run = edited(KARPENTER, "karpenter.yaml", "[on-demand]", "[on-demand");
    assert!(run.code == 2 && run.stderr.contains("karpenter.yaml"), "{}", run.stderr);
}

#[test]
fn a_controller_without_classes_says_what_to_give() {
    let workspace = Workspace::of(KARPENTER);
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: karpenter, namespace: kube-system}\nspec: {}";
    let run = workspace.write("karpenter.yaml", deployment).willjoin().check(&["."]);
    assert_eq!(findings(&run), ["open warning karpenter-nodes-not-checked"]);
}

#[test]
fn eksctl_refuses_what_its_validation_refuses() {
    let with = |lists: &str| {
        let config = format!(
            "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {{name: a, region: eu-west-1, version: '1.34'}}\n{lists}"
        );
        willjoin(root()).stdin(config).check(&["-"])
    };
    let windows =
        "[{name: w, amiFamily: WindowsServer2022FullContainer, ami: ami-1, overrideBootstrapCommand: x}]";
    assert_eq!(fault(&with(&format!("managedNodeGroups: {windows}"))), "eksctl-config-refused null");
    assert!(!with(&format!("nodeGroups: {windows}")).stdout.contains("eksctl-config-refused"));
    let gate = "nodeGroups: [{name: n, kubeletExtraConfig: {featureGates: {Gone: true}}}]";
    assert_eq!(findings(&with(gate)), ["open error feature-gate-unknown"]);
    assert_eq!(findings(&with("fargateProfiles: [{name: f, selectors: [{namespace: default}]}]")), NONE);
}

fn aks_class(spec: &str) -> String {
    format!(
        "apiVersion: karpenter.azure.com/v1beta1\nkind: AKSNodeClass\nmetadata:\n  name: batch\nspec:\n  {spec}\n"
    )
}

#[test]
fn an_aks_node_class_is_walked_from_its_own_subnet() {
    let workspace = Workspace::of("pool-azure-automatic-export");
    let group = "/subscriptions/5b1c7e0a-3d42-4f68-9a10-2c4e6f8a0b1d/resourceGroups/rg-quay";
    let with = |vnet: &str| {
        let spec =
            format!("vnetSubnetID: {group}/providers/Microsoft.Network/virtualNetworks/{vnet}/subnets/other");
        workspace.write("class.yaml", aks_class(&spec)).willjoin().check(&["exports", "class.yaml"])
    };
    let run = with("vnet-quay");
    assert!(
        run.stdout.contains("class-batch") && findings(&run).contains(&"open unknown object-not-read".into())
    );
    assert!(findings(&with("vnet-far")).contains(&"open error aks-subnet-unsuitable".into()));
}

#[test]
fn an_aks_node_class_alone_gets_the_checks_that_need_no_network() {
    let alone = |spec| willjoin(root()).stdin(aks_class(spec)).check(&["-"]);
    assert_eq!(
        findings(&alone("kubelet: {imageGCHighThresholdPercent: 50}")),
        ["open error kubelet-setting-invalid"]
    );
    let run = alone("maxPods: 30");
    assert!(run.code == 0 && run.json()["not_checked"].to_string().contains("AKSNodeClass/batch"));
}

#[test]
fn auto_provisioning_refuses_some_settings() {
    let with = |key: &str, value: Value| {
        let workspace = Workspace::of(AUTOMATIC);
        workspace.edit("azapi_resource.pilot", |change| {
            change["after"]["body"]["properties"]["networkProfile"][key] = value
        });
        let mut found = findings(&workspace.check(&[]));
        found.retain(|line| !line.ends_with("created-too-early"));
        found
    };
    assert_eq!(with("networkPolicy", json!("cilium")), NONE);
    assert_eq!(with("networkPolicy", json!("calico")), ["open error aks-settings-conflict"]);
    assert_eq!(with("ipFamilies", json!(["IPv4", "IPv6"])), ["open error aks-settings-conflict"]);
}
