//! What the recorded answers cannot show: versions with no kubelet at hand, Windows, OpenShift, and
//! exits that come after a kubelet has logged its version.

use willjoin_model::Os;

use super::*;

fn flags(arguments: &str, version: &str) -> Vec<String> {
    check(&format!("KUBELET_EXTRA_ARGS={arguments}"), version)
}

fn fields(yaml: &str, version: &str) -> Vec<String> {
    check(&format!("{HEADER}{yaml}"), version)
}

fn on_windows(text: &str, version: &str) -> Vec<String> {
    check_all(&[("file", text)], Options { os: Some(Os::Windows), ..at(version) })
}

#[test]
fn every_offending_setting_is_reported() {
    assert_eq!(
        flags("--network-plugin=cni --cni-bin-dir /opt --feature-gates=A=true,B=false", "1.24"),
        [
            "Error kubelet-flag-unknown --network-plugin:1",
            "Error kubelet-flag-unknown --cni-bin-dir:1",
            "Error feature-gate-unknown A:1",
            "Error feature-gate-unknown B:1",
        ]
    );
}

#[test]
fn a_setting_that_works_names_the_release_that_refuses_it() {
    let findings =
        model(&[("file", "KUBELET_EXTRA_ARGS=--logtostderr --cloud-config=/c")], at("1.25")).findings;
    let found: Vec<_> = findings.iter().map(|finding| (finding.severity, finding.message.as_str())).collect();
    assert_eq!(
        found,
        [
            (Severity::Warning, "--logtostderr works in 1.25, but not in 1.26"),
            (Severity::Note, "--cloud-config works in 1.25, but not in 1.34"),
        ]
    );
}

#[test]
fn with_no_version_only_what_every_release_refuses_is_an_error() {
    assert_eq!(flags("--max-pods=10", ""), NONE);
    assert_eq!(flags("--max-pod=10", ""), ["Error kubelet-flag-unknown --max-pod:1"]);
    assert_eq!(flags("--network-plugin=cni", ""), ["Unknown kubelet-version-unknown --network-plugin:1"]);
    assert_eq!(fields("podLogsDir: /logs\nmaxPod: 1", ""), ["Warning kubelet-field-ignored maxPod:4"]);
}

#[test]
fn past_the_tables_an_unlisted_name_is_unknown_and_a_removed_one_is_still_fatal() {
    assert_eq!(flags("--new-thing", "1.99"), ["Unknown kubelet-version-unknown --new-thing:1"]);
    assert_eq!(
        flags("--feature-gates=NewThing=true", "1.99"),
        ["Unknown kubelet-version-unknown NewThing:1"]
    );
    assert_eq!(
        flags("--feature-gates=NodeSwap=true", "1.99"),
        ["Unknown kubelet-version-unknown NodeSwap:1"]
    );
    assert_eq!(flags("--network-plugin=cni", "1.99"), ["Error kubelet-flag-unknown --network-plugin:1"]);
    assert_eq!(fields("newField: 1", "1.99"), NONE);
}

#[test]
fn a_misspelling_is_offered_the_right_name() {
    let findings =
        model(&[("file", "KUBELET_EXTRA_ARGS=--feature-gates=nodeswap=true")], at("1.30")).findings;
    assert_eq!(findings[0].fix.as_deref(), Some("did you mean NodeSwap?"));
}

#[test]
fn from_1_35_a_gate_needs_those_that_it_depends_on() {
    let gate = "featureGates: {GracefulNodeShutdown: false}";
    assert_eq!(fields(gate, "1.33"), NONE);
    assert_eq!(fields(gate, "1.35"), ["Error feature-gate-required GracefulNodeShutdown:3"; 2]);
}

#[test]
fn late_exits_are_errors() {
    for (yaml, cause) in [
        ("evictionHard: {memory.free: 1Gi}", "evictionHard"),
        ("evictionHard: {memory.available: 110%}", "evictionHard"),
        ("evictionSoft: {memory.available: 1Gi}", "evictionSoft"),
        ("kubeReserved: {memory: 1GB}", "kubeReserved"),
        ("systemReserved: {disk: 1Gi}", "systemReserved"),
        ("cpuManagerPolicy: static", "cpuManagerPolicy"),
        ("cpuManagerPolicy: Static", "cpuManagerPolicy"),
        ("topologyManagerPolicy: single", "topologyManagerPolicy"),
        ("containerLogMaxSize: 10MB", "containerLogMaxSize"),
        ("allowedUnsafeSysctls: [vm.max_map_count]", "allowedUnsafeSysctls"),
    ] {
        assert_eq!(fields(yaml, "1.30"), [format!("Error kubelet-setting-invalid {cause}:3")], "{yaml}");
    }
    let valid = "cpuManagerPolicy: static\nkubeReserved: {cpu: 100m}\nevictionHard: {nodefs.available: 0%}\n\
        evictionSoft: {memory.available: 1Gi}\nevictionSoftGracePeriod: {memory.available: 1m}";
    assert_eq!(fields(valid, "1.30"), NONE);
    assert_eq!(fields("cgroupDriver: Systemd", "1.30"), ["Warning kubelet-setting-invalid cgroupDriver:3"]);
}

#[test]
fn seccomp_default_in_a_file_needs_its_gate_until_1_25() {
    assert_eq!(fields("seccompDefault: true", "1.24"), ["Error feature-gate-required seccompDefault:3"]);
    assert_eq!(fields("seccompDefault: true", "1.25"), NONE);
}

#[test]
fn a_gate_that_needs_a_file_is_a_warning_where_the_command_may_name_one() {
    let gate = "--feature-gates=KubeletCrashLoopBackOffMax=true";
    assert_eq!(flags(gate, "1.33"), ["Warning feature-gate-required KubeletCrashLoopBackOffMax:1"]);
    assert_eq!(flags(&format!("{gate} --config=/c"), "1.33"), NONE);
}

#[test]
fn in_tree_cloud_providers_go_one_by_one() {
    let is_refused =
        |arguments, version| flags(arguments, version).iter().any(|line| line.starts_with("Error"));
    assert!(!is_refused("--cloud-provider=aws", "1.26") && is_refused("--cloud-provider=aws", "1.27"));
    assert!(!is_refused("--cloud-provider=azure", "1.28") && is_refused("--cloud-provider=azure", "1.29"));
    assert!(!is_refused("--cloud-provider=gce --feature-gates=DisableCloudProviders=false", "1.29"));
    assert!(!is_refused("--cloud-provider=external", "1.35") && !is_refused("--cloud-provider=", "1.35"));
}

#[test]
fn windows_refuses_cgroup_settings_and_later_ignores_them() {
    let config = format!("{HEADER}cgroupsPerQOS: true");
    assert_eq!(on_windows(&config, "1.30"), ["Error linux-setting-on-windows cgroupsPerQOS:3"]);
    assert_eq!(on_windows(&config, "1.31"), ["Warning linux-setting-on-windows cgroupsPerQOS:3"]);
    assert_eq!(on_windows(HEADER, "1.30"), NONE);
    assert_eq!(
        on_windows(&format!("{HEADER}cgroupsPerQOS: false"), "1.30"),
        ["Warning kubelet-setting-invalid cgroupsPerQOS:3"]
    );
}

#[test]
fn some_flags_belong_to_one_system() {
    let arguments = "--windows-service\n--housekeeping-interval=10s";
    assert_eq!(on_windows(arguments, "1.30"), ["Error kubelet-flag-unknown --housekeeping-interval:2"]);
    assert_eq!(check(arguments, "1.30"), ["Error kubelet-flag-unknown --windows-service:1"]);
}

#[test]
fn cgroup_v1_is_refused_only_on_evidence() {
    let script = "#!/bin/bash\ngrubby --args=systemd.unified_cgroup_hierarchy=0\nkubeadm join a.example:6443";
    assert_eq!(check(script, "1.33"), NONE);
    assert_eq!(check(script, "1.35"), ["Error cgroup-v1-refused systemd.unified_cgroup_hierarchy=0:2"]);
    let allowed = format!("{HEADER}failCgroupV1: false");
    assert_eq!(check_all(&[("start.sh", script), ("config.yaml", &allowed)], at("1.35")), NONE);
    assert_eq!(fields("failCgroupV1: true", "1.35"), NONE);
    let node = "kind: Node\nmetadata: {name: a}\nstatus: {nodeInfo: {osImage: Amazon Linux 2}}";
    assert_eq!(
        check_all(&[("node", node), ("config", HEADER)], at("1.35")),
        ["Error cgroup-v1-refused Node/a:3"]
    );
}

#[test]
fn swap_is_a_warning_unless_it_is_allowed() {
    assert_eq!(check("#!/bin/sh\nswapon /f\nkubelet --v=2", "1.30"), ["Warning swap-refused swapon:2"]);
    assert_eq!(check("#!/bin/sh\nswapon /f\nkubelet --fail-swap-on=false", "1.30"), NONE);
}

#[test]
fn openshift_takes_its_own_roles_and_no_others() {
    let unit = |role| {
        format!(
            "kind: MachineConfig\nspec: {{config: {{systemd: {{units: [{{name: kubelet.service, contents: \
            \"[Service]\\nExecStart=/usr/bin/kubelet --node-labels=node-role.kubernetes.io/{role}\"}}]}}}}}}"
        )
    };
    assert_eq!(check(&unit("worker"), "4.14"), NONE);
    assert_eq!(check(&unit("infra"), "4.14"), ["Error node-label-refused node-role.kubernetes.io/infra:2"]);
}

#[test]
fn openshifts_kubelet_config_is_checked_against_the_defaults() {
    let patch = "kind: KubeletConfig\nspec:\n  kubeletConfig:\n    clusterDomain: a\n    imageGCHighThresholdPercent: 75";
    assert_eq!(
        check(patch, "1.29"),
        [
            "Warning kubelet-field-ignored clusterDomain:4",
            "Error kubelet-setting-invalid imageGCHighThresholdPercent:5"
        ]
    );
}

#[test]
fn a_flag_in_one_file_repairs_the_configuration_in_another() {
    let config = format!("{HEADER}imageGCHighThresholdPercent: 70");
    let repair = "KUBELET_EXTRA_ARGS=--image-gc-low-threshold=60";
    assert_eq!(check_all(&[("config.yaml", &config), ("kubelet", repair)], at("1.30")), NONE);
}

#[test]
fn two_configurations_are_two_pools_and_a_drop_in_is_not() {
    let high = format!("{HEADER}imageGCHighThresholdPercent: 70");
    let low = format!("{HEADER}imageGCLowThresholdPercent: 60");
    let broken = "Error kubelet-setting-invalid imageGCHighThresholdPercent:3";
    assert_eq!(check_all(&[("a.yaml", &high), ("b.yaml", &low)], at("1.30")), [broken]);
    assert_eq!(check_all(&[("a.yaml", &high), ("kubelet.conf.d/10.conf", &low)], at("1.30")), NONE);
    assert_eq!(
        check_all(&[("a.yaml", &high), ("kubelet.conf.d/10.yaml", &low)], at("1.30")),
        ["Warning kubelet-field-ignored kubelet.conf.d/10.yaml:1", broken]
    );
}

#[test]
fn the_static_memory_policy_needs_reserved_memory() {
    let policy = "--memory-manager-policy=Static";
    assert_eq!(check(policy, "1.30"), ["Error kubelet-setting-invalid --memory-manager-policy:1"]);
    assert_eq!(check(&format!("{policy} --reserved-memory=0:memory=100Mi"), "1.30"), NONE);
}

#[test]
fn a_gate_with_a_malformed_value_is_named() {
    let findings = model(&[("file", "--feature-gates=AllBeta=true,NodeSwap=yes")], at("1.30")).findings;
    assert_eq!(&*findings[0].causes[1].id, "NodeSwap");
}
