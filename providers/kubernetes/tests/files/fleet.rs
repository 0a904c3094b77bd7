//! The rebuild loop, Windows nodes on AWS, and version skew.

use super::*;

const CHECK: &str = "kind: MachineHealthCheck\nmetadata: {name: c}\nspec:\n  clusterName: a\n  unhealthyConditions:\n  \
    - {type: Ready, status: Unknown, timeout: 5m}\n";
const PRISMA: &str = "kind: DaemonSet\nmetadata: {name: d}\nspec:\n  template:\n    spec:\n      \
    containers: [{image: 'mirror:5000/twistlock/defender:defender_32'}]\n";

fn loops(manifests: &[&str]) -> Vec<Finding> {
    let findings = model(&[("file", &manifests.join("---\n"))], at("1.30")).findings;
    findings.into_iter().filter(|finding| finding.rule.id == "rebuild-loop").collect()
}

#[test]
fn every_shape_of_health_check_makes_the_loop() {
    let conditions = "{unhealthyConditions: [{type: Ready, status: Unknown, timeout: 300s}]}";
    let v1beta2 =
        "{checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]}}";
    for check in [
        CHECK.to_owned(),
        format!("apiVersion: machine.openshift.io/v1beta1\nkind: MachineHealthCheck\nspec: {conditions}\n"),
        format!("kind: MachineHealthCheck\nspec: {v1beta2}\n"),
        format!(
            "kind: Cluster\nspec: {{topology: {{workers: {{machineDeployments: [{{machineHealthCheck: {conditions}}}]}}}}}}\n"
        ),
        format!(
            "kind: ClusterClass\nspec: {{workers: {{machineDeployments: [{{healthCheck: {v1beta2}}}]}}}}\n"
        ),
        "CLUSTER_PLAN: prod\n".to_owned(),
    ] {
        assert_eq!(loops(&[&check, PRISMA]).len(), 1, "{check}");
    }
}

#[test]
fn a_patient_paused_or_idle_check_makes_none() {
    let paused_cluster = "kind: Cluster\nmetadata: {name: a}\nspec: {paused: true}\n";
    let spared = "kind: Machine\nmetadata: {annotations: {cluster.x-k8s.io/skip-remediation: ''}}\n";
    for check in [
        CHECK.replace("5m", "5m1s"),
        CHECK.replace("Unknown", "'False'"),
        CHECK.replace("name: c", "annotations: {cluster.x-k8s.io/paused: ''}"),
        format!("{CHECK}  maxUnhealthy: 0\n"),
        format!("{CHECK}---\n{paused_cluster}"),
        format!("{CHECK}---\n{spared}"),
        "ENABLE_MHC: false\n".to_owned(),
    ] {
        assert_eq!(loops(&[&check, PRISMA]), [], "{check}");
    }
}

#[test]
fn aquas_node_agent_counts_and_its_admission_controller_does_not() {
    let aqua =
        |image| PRISMA.replace("twistlock/defender:defender_32", image).replace("name: d", "name: aqua-ds");
    assert_eq!(loops(&[CHECK, &aqua("enforcer")]).len(), 1);
    assert_eq!(loops(&[CHECK, &aqua("kube-enforcer")]), []);
}

#[test]
fn only_a_taint_that_survives_a_rebuild_ends_the_loop() {
    let taints = "taints: [{key: APP, value: 'true', effect: NoSchedule}]";
    let node = format!("kind: Node\nspec: {{{taints}}}\n");
    let pool = format!("kind: MachineSet\nspec: {{template: {{spec: {{{taints}}}}}}}\n");
    let tolerant = format!("{PRISMA}      tolerations: [{{key: APP, value: 'true'}}]\n");
    let has_note = |findings: Vec<Finding>, words| findings[0].notes.iter().any(|note| note.contains(words));
    assert!(has_note(loops(&[CHECK, PRISMA, &node]), "a rebuilt node loses a hand-made taint"));
    assert_eq!(loops(&[CHECK, PRISMA, &pool]), []);
    assert!(has_note(loops(&[CHECK, &tolerant, &pool]), "belongs on the workload"));

    let shipper = PRISMA.replace("twistlock/defender", "fluent-bit");
    assert!(has_note(loops(&[CHECK, PRISMA]), "no log shipper is among"));
    assert!(!has_note(loops(&[CHECK, PRISMA, &shipper]), "log shipper"));
    assert!(has_note(
        loops(&[CHECK, PRISMA, &shipper, &node]),
        "no log shipper tolerates APP=true:NoSchedule"
    ));
}

#[test]
fn a_check_that_its_api_refuses_is_a_warning() {
    let refused = ["Warning health-check-invalid MachineHealthCheck/c:6"];
    assert_eq!(check(&CHECK.replace("Unknown", "False"), "1.30"), refused);
    assert_eq!(check(&format!("{CHECK}  nodeStartupTimeout: 10s"), "1.30").len(), 1);
    assert_eq!(check(&format!("{CHECK}  nodeStartupTimeout: 0s"), "1.30"), NONE);
}

fn machine_set(image: &str, more: &str) -> String {
    format!(
        "kind: MachineSet\nmetadata: {{name: w}}\nspec:\n  template:\n    metadata: {{labels: {{machine.openshift.io/os-id: Windows}}}}\n    \
        spec: {{providerSpec: {{value: {{kind: AWSMachineProviderConfig, ami: {{filters: [{{values: [{image}]}}]}}, {more}}}}}}}\n"
    )
}

fn reboot(operator: &str, image: &str, version: &str) -> Option<Severity> {
    let csv = format!(
        "kind: ClusterServiceVersion\nmetadata: {{name: windows-machine-config-operator.v{operator}}}\n"
    );
    model(&[("csv", &csv), ("pool", &machine_set(image, ""))], at(version))
        .findings
        .first()
        .map(|finding| finding.severity)
}

#[test]
fn the_metadata_route_depends_on_the_operator_and_the_image() {
    let image = "Windows_Server-2022-English-Core-Base-2024.06.13";
    assert_eq!(reboot("6.0.0", image, ""), None);
    assert_eq!(reboot("7.0.0", image, ""), Some(Severity::Error));
    assert_eq!(reboot("10.16.1", image, ""), Some(Severity::Error));
    assert_eq!(reboot("10.17.0", image, ""), Some(Severity::Warning));
    assert_eq!(reboot("10.19.0", image, ""), None);
    assert_eq!(
        reboot("10.19.0", "Windows_Server-2022-English-Core-Base-2025.10.15", ""),
        Some(Severity::Warning)
    );
    assert_eq!(reboot("9.0.2", "golden", ""), Some(Severity::Warning));
    assert_eq!(reboot("9.0.2", "Windows_Server-2019-English-Core-Base-2024.06.13", ""), None);
    assert_eq!(reboot("", image, ""), Some(Severity::Unknown));
    assert_eq!(reboot("", image, "1.27"), Some(Severity::Warning));
    assert_eq!(reboot("", image, "1.32"), None);
}

#[test]
fn a_node_shows_its_own_operator_and_image() {
    let node = "kind: Node\nmetadata: {name: n1, annotations: {windowsmachineconfig.openshift.io/version: 9.0.2-ab1}}\n\
        spec: {providerID: 'aws:///a/i-1'}\nstatus: {nodeInfo: {osImage: Windows Server 2022 Datacenter}}";
    assert_eq!(check(node, ""), ["Error metadata-route-lost-at-reboot Node/n1:2"]);
    assert_eq!(check(&node.replace("aws:", "vsphere:"), ""), NONE);
}

#[test]
fn the_windows_operator_needs_imdsv1() {
    let pool = machine_set("a", "metadataServiceOptions: {authentication: Required}");
    assert_eq!(check(&pool, "1.32"), ["Error metadata-token-required MachineSet/w:6"]);
}

#[test]
fn skew_is_measured_from_the_target_or_else_the_control_plane() {
    let nodes = "kind: NodeList\nitems:\n\
        - {metadata: {name: cp, labels: {node-role.kubernetes.io/control-plane: ''}}, status: {nodeInfo: {kubeletVersion: v1.30.1}}}\n\
        - {metadata: {name: new}, status: {nodeInfo: {kubeletVersion: v1.31.0+k3s1}}}\n\
        - {metadata: {name: old}, status: {nodeInfo: {kubeletVersion: v1.27.9-eks-1}}}";
    assert_eq!(check(nodes, ""), ["Warning version-skew Node/new:4"]);
    assert_eq!(check(nodes, "1.31"), ["Warning version-skew Node/old:5"]);
}

#[test]
fn a_mirrored_agent_is_known_by_the_end_of_its_image() {
    let mirrored = |image| {
        PRISMA
            .replace("twistlock/defender:defender_32", image)
            .replace("containers", "hostPID: true\n      containers")
    };
    for (image, count) in [("a/private:defender_32", 1), ("a/enforcer:1", 1), ("neuvector/enforcer:1", 0)] {
        assert_eq!(loops(&[CHECK, &mirrored(image)]).len(), count, "{image}");
    }
}
