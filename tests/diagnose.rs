//! `willjoin diagnose`.

#![cfg(test)]

use std::io::Write;
use std::process::{Command, Stdio};

const AKS_LOG: &str = include_str!("logs/aks-exit-124.json");
const NO_METADATA: &str = "E0612 controller.go:329] \"Reconciler error\" err=\"could not resolve PowerShell variable HOSTNAME_OVERRIDE\"";

/// The exit code and the output, for a log and inputs under `tests/cases`.
fn diagnose(log: &str, inputs: &[&str]) -> (i32, String) {
    let mut child = Command::new(env!("CARGO_BIN_EXE_willjoin"))
        .args(["diagnose", "-"])
        .args(inputs)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(log.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[track_caller]
fn assert_says(log: &str, words: &[&str]) {
    let (code, output) = diagnose(log, &[]);
    assert_eq!((code, output.lines().count()), (0, 2), "{output}");
    assert!(words.iter().all(|word| output.contains(word)), "{output}");
}

#[test]
fn a_nested_activity_log_gives_the_code_the_host_and_the_port() {
    assert_eq!(
        diagnose(AKS_LOG, &[]).1,
        "an AKS node's set-up script (vmssCSE) ended with exit code 124: it ran out of time\n\
        it was trying to reach clus-non-prod-cluster-x7k2m9qa.privatelink.westeurope.azmk8s.io, port 443\n"
    );
}

#[test]
fn other_aks_failures() {
    let extension = "VM has reported a failure when processing extension 'vmssCSE'.";
    assert_says(
        &format!("{extension} exit status=50\\n+ timeout 5 curl -v --insecure https://mcr.microsoft.com/v2/"),
        &["50: it has no outbound connection", "mcr.microsoft.com, port 443"],
    );
    assert_says(
        &format!("{extension} exit status=52\\n+ nslookup -timeout=15 a.hcp.azmk8s.io"),
        &["looking up a.hcp.azmk8s.io"],
    );
    assert_says(
        &format!("{extension} exit status=34\\n+ nc -vz a.hcp.azmk8s.io 443"),
        &["the kubelet did not start", "no host"],
    );
    assert_says(
        &format!("{extension} CustomScriptExtension failed, ExitCode: 5"),
        &["5: it could not connect to the API"],
    );
    assert_says(&format!("{extension} exit status=77"), &["77: willjoin does not know that code"]);
    assert_says("Code=\"VMExtensionError_OutboundConnFail\"", &["exit code 50"]);
}

#[test]
fn eks_health_issues() {
    assert_says(
        "Error: waiting for EKS Node Group (a:b) create: i-0123456789abcdef0: NodeCreationFailure: Instances failed to join",
        &["NodeCreationFailure (i-0123456789abcdef0)", "did not join"],
    );
    assert_says(
        r#"{"issues": [{"code": "Ec2SubnetInvalidConfiguration", "resourceIds": ["subnet-0a1b2c3d"]}]}"#,
        &["subnet-0a1b2c3d", "no public address"],
    );
}

#[test]
fn kubelet_logs() {
    for (line, words) in [
        ("failed to parse kubelet flag: unknown flag: --network-plugin", "--network-plugin is a flag"),
        (
            "F1114 server.go:182] unrecognized feature gate: TLSSecurityProfile",
            "TLSSecurityProfile is a feature gate",
        ),
        (
            "cannot set feature gate CSIMigration to false, feature is locked to true",
            "CSIMigration is a feature gate that is locked",
        ),
        ("A is enabled, but depends on features that are disabled: [B]", "A is a feature gate that needs"),
        (
            "unknown 'kubernetes.io' labels specified with --node-labels: [kubernetes.io/role]",
            "kubernetes.io/role is a label",
        ),
        ("failed to validate kubelet flags: invalid node labels: 'a b'", "--node-labels holds"),
        (r#"invalid argument \"abc\" for \"--max-pods\" flag: strconv.ParseInt"#, "--max-pods has a value"),
        (
            "invalid configuration: CgroupsPerQOS (--cgroups-per-qos) true is not supported on Windows",
            "not supported on Windows",
        ),
        (
            "invalid configuration: imageGCLowThresholdPercent (--image-gc-low-threshold) 80 must be",
            "imageGCLowThresholdPercent has",
        ),
        (
            "cannot unmarshal string into Go struct field KubeletConfiguration.maxPods of type int32",
            "maxPods has a value of the wrong",
        ),
        ("kubelet is configured to not run on a host using cgroup v1", "failCgroupV1 is true"),
        ("running with swap on is not supported, please disable swap", "failSwapOn is true"),
        ("could not init cloud provider: unknown cloud provider \"aws\"", "--cloud-provider names"),
        ("unsupported CRI runtime: \"docker\"", "--container-runtime names"),
        (
            r#"Post \"https://10.0.0.5:6443/api/v1/nodes\": dial tcp 10.0.0.5:6443: i/o timeout"#,
            "10.0.0.5, port 6443, and the connection timed out",
        ),
        (
            r#"Get "https://api.example.com/api": dial tcp: lookup api.example.com: no such host"#,
            "api.example.com, port 443, and its name",
        ),
    ] {
        assert_says(&format!("Jun 12 10:00:00 node kubelet[9]: {line}"), &[words]);
    }
}

#[test]
fn a_log_that_is_not_recognised_is_said_to_be_so() {
    let openshift_warning =
        "kubelet[9]: W0612 feature_gate.go:227] unrecognized feature gate: BuildCSIVolumes";
    for log in ["", "all is well", "helm: unknown flag: --x", "s3: AccessDenied", openshift_warning] {
        let (code, output) = diagnose(log, &[]);
        assert!(code == 3 && output.contains("this log is not recognised"), "{log}: {output}");
    }
}

#[test]
fn the_finding_that_explains_a_log_is_shown_without_the_others() {
    let log = "server.go:188] the DynamicKubeletConfig feature gate must be enabled in order to use the --dynamic-config-dir flag";
    let (code, output) =
        diagnose(log, &["node-incident-aks-dynamic-config", "--kubernetes-version", "1.22.4"]);
    assert_eq!(code, 0);
    assert!(output.contains("this explains it") && output.contains("kubeclusterconfig.json:45"), "{output}");
    assert!(!output.contains("--network-plugin"), "{output}");

    let (_, output) = diagnose(NO_METADATA, &["node-incident-wmco-imds-reboot"]);
    assert!(
        output.contains("169.254.169.254, port 80")
            && output.contains("error[metadata-route-lost-at-reboot]"),
        "{output}"
    );

    let (_, output) = diagnose(
        "kubeadm: dial tcp 172.22.40.10:6443: no route to host",
        &["node-cloud-init-bridge-overlap"],
    );
    assert!(output.contains("error[bridge-range-captures-traffic]"), "{output}");
}

#[test]
fn an_unrelated_error_explains_nothing() {
    let (code, output) = diagnose(NO_METADATA, &["node-capi-removed-flag"]);
    assert!(code == 3 && output.contains("finds other errors") && !output.contains("error["), "{output}");
}

#[test]
fn the_activity_log_and_its_plan_give_the_host_the_port_and_the_route() {
    let (code, output) = diagnose(AKS_LOG, &["azure-incident-vnet-local-route/plan.json"]);
    assert_eq!(code, 0);
    for words in [
        "x7k2m9qa.privatelink.westeurope.azmk8s.io, port 443",
        "this explains it",
        "azurerm_route.vnet_local",
    ] {
        assert!(output.contains(words), "{output}");
    }
    let (code, output) = diagnose(AKS_LOG, &["azure-incident-without-route/plan.json"]);
    assert!(code == 3 && output.contains("no finding in the inputs explains it"), "{output}");
}

#[test]
fn a_kubelets_late_and_wordy_complaints() {
    for (message, words) in [
        ("invalid configuration: FeatureGate NodeLogQuery is required", "NodeLogQuery has"),
        ("invalid configuration: Specifying shutdownGracePeriod requires", "shutdownGracePeriod has"),
        (
            "invalid configuration: the memory has a duplicate, path: &TypeMeta{Kind:}",
            "refuses its configuration",
        ),
        ("unsupported eviction signal memory.free", "a signal that does not exist"),
        ("unable to determine reserved CPU resources for static policy", "cpuManagerPolicy is static"),
        ("Node \"a\" is invalid: metadata.labels: Invalid value: \"a b\"", "one of its labels"),
        ("failed to load kubelet config file, path: /a", "its configuration file"),
    ] {
        assert_says(&format!("kubelet[1]: {message}"), &[words]);
    }
}

#[test]
fn refusals_and_failed_launches_name_their_cause() {
    assert_says(include_str!("logs/aks-quota.txt"), &["InsufficientVCPUQuota", "quota"]);
    assert_says(include_str!("logs/aks-subnet-size.txt"), &["too few addresses"]);
    assert_says(include_str!("logs/aks-zone-permission.txt"), &["private zone"]);
    assert_says(include_str!("logs/eks-disk-key.txt"), &["the key of their disks"]);
    assert_says(include_str!("logs/kubelet-unauthorized.txt"), &["does not accept its credentials"]);
}

/// Those that the cases' reports hold, and those that the sources spell out.
#[test]
fn every_symptom_that_a_report_gives_is_recognised() {
    let symptom =
        regex::Regex::new(r#"(?i)symptom\w*(?:": |\(\s*| =\s*|: &str =\s*)"((?s:\\.|[^"\\])*)""#).unwrap();
    let mut symptoms = std::collections::BTreeSet::new();
    for folder in ["tests/reports", "providers", "core"] {
        let files = walkdir::WalkDir::new(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR")));
        for text in files.into_iter().filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok()) {
            symptoms.extend(symptom.captures_iter(&text).map(|found| found[1].replace("\\\"", "\"")));
        }
    }
    assert!(symptoms.len() > 40, "{symptoms:?}");
    symptoms.retain(|symptom| diagnose(symptom, &[]).0 != 0);
    assert!(symptoms.is_empty(), "{symptoms:#?}");
}
