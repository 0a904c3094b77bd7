//! Each wrapper, holding one flag or gate that 1.30 refuses.

use super::*;

const SCRIPT: &str = "#!/bin/bash\n/etc/eks/bootstrap.sh c --kubelet-extra-args '--network-plugin=cni'\n";

#[track_caller]
fn assert_flag_on(line: u32, text: &str) {
    assert_eq!(check(text, "1.30"), [format!("Error kubelet-flag-unknown --network-plugin:{line}")]);
}

#[track_caller]
fn assert_gate_on(line: u32, text: &str) {
    assert_eq!(check(text, "1.30"), [format!("Error feature-gate-unknown Gone:{line}")]);
}

fn gated_config() -> String {
    format!("{HEADER}featureGates: {{Gone: true}}\n")
}

#[test]
fn environment_files() {
    assert_flag_on(3, "A=b\nKUBELET_KUBEADM_ARGS=\"--v=2 \\\n  --network-plugin=cni\"");
    assert_flag_on(1, "KUBELET_FLAGS=--eviction-hard=\"\" --node-ip=$IP --network-plugin=cni");
    assert_flag_on(2, "KUBELET_EXTRA_ARGS=--gone\nexport KUBELET_EXTRA_ARGS='--network-plugin cni'");
    assert_flag_on(1, "KUBELET_EXTRA_ARGS=--node-ip={{ ansible_host }} --network-plugin=cni");
    let labels = check("KUBELET_NODE_LABELS=a=b,kubernetes.io/role=agent", "1.30");
    assert_eq!(labels, ["Error node-label-refused kubernetes.io/role:1"]);
}

#[test]
fn units_and_drop_ins() {
    let unit = "[Service]\nEnvironment=\"A=--v=2 --network-plugin=cni\" B=--gone\nExecStart=/usr/bin/kubelet $A $UNSET";
    assert_flag_on(2, unit);
    assert_flag_on(
        4,
        "[Service]\nExecStart=/opt/wrap /usr/bin/kubelet \\\n  # --gone \\\n  --network-plugin=cni",
    );
    assert_flag_on(
        4,
        "[Service]\nExecStart=/bin/kubelet --gone\nExecStart=\nExecStart=/bin/kubelet --network-plugin=cni",
    );
    assert_flag_on(2, "[Service]\nExecStart=/bin/sh -c 'exec kubelet --network-plugin=cni'");
    assert_flag_on(
        2,
        "[Service]\nExecStart=podman run --name kubelet --rm a.io/kubelet:v1.30.1 --network-plugin=cni",
    );
    let unsplit = "[Service]\nEnvironment=\"A=--v=2 --v=3\"\nExecStart=/usr/bin/kubelet ${A}";
    assert_eq!(check(unsplit, "1.30"), ["Error kubelet-argument-malformed --v:2"]);
}

#[test]
fn an_environment_file_overrides_the_unit() {
    let unit =
        "[Service]\nEnvironment=KUBELET_EXTRA_ARGS=--gone\nExecStart=/usr/bin/kubelet $KUBELET_EXTRA_ARGS";
    assert_eq!(check_all(&[("a", "KUBELET_EXTRA_ARGS=--v=2"), ("z.conf", unit)], at("1.30")), NONE);
}

#[test]
fn another_programs_unit_says_nothing_of_nodes() {
    let unit = "[Service]\nExecStart=/usr/bin/node-exporter --path /var/lib/kubelet --gone";
    assert!(NodeFile::parse("exporter.service", unit).unwrap().unwrap().is_empty());
}

#[test]
fn kubeadm_in_both_shapes() {
    let start = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n";
    assert_flag_on(5, &format!("{start}    network-plugin: cni"));
    let spaced = format!("{start}    node-labels: a=b, c=d");
    assert_eq!(check(&spaced, "1.30"), ["Error kubelet-argument-malformed --node-labels:5"]);
    assert_flag_on(5, &format!("{start}  - name: network-plugin\n    value: cni"));
}

#[test]
fn configurations_in_other_objects() {
    let indented = gated_config().replace('\n', "\n      ");
    assert_gate_on(
        8,
        &format!("kind: List\nitems:\n- kind: ConfigMap\n  data:\n    kubelet: |\n      {indented}"),
    );
    assert_gate_on(1, r#"{"kubeletconfig": {"featureGates": {"Gone": true}}}"#);
}

#[test]
fn cluster_api_judges_each_pool_at_its_own_version() {
    let deployment = |name, version| {
        format!(
            "kind: MachineDeployment\nmetadata: {{name: {name}}}\nspec: {{template: {{spec: {{version: {version}, \
            bootstrap: {{configRef: {{name: {name}}}}}}}}}}}\n---\nkind: KubeadmConfigTemplate\nmetadata: {{name: {name}}}\n\
            spec: {{template: {{spec: {{joinConfiguration: {{nodeRegistration: {{kubeletExtraArgs: {{network-plugin: cni}}}}}}}}}}}}\n"
        )
    };
    let text = format!("{}---\n{}", deployment("old", "v1.21.1"), deployment("new", "v1.24.1"));
    assert_eq!(check(&text, ""), ["Error kubelet-flag-unknown --network-plugin:15"]);
}

#[test]
fn a_control_planes_files_and_commands_count() {
    let plane = "kind: KubeadmControlPlane\nspec:\n  kubeadmConfigSpec:\n    preKubeadmCommands:\n    \
        - echo 'KUBELET_EXTRA_ARGS=--network-plugin=cni' > /etc/default/kubelet";
    assert_flag_on(5, plane);
}

#[test]
fn ignition_and_butane() {
    let file = |contents: &str| {
        format!(
            r#"{{"ignition": {{"version": "3.4.0"}}, "storage": {{"files": [{{"path": "/k.yaml", "contents": {contents}}}]}}}}"#
        )
    };
    let packed = base64(gzip(gated_config()));
    assert_gate_on(1, &file(&format!(r#"{{"compression": "gzip", "source": "data:;base64,{packed}"}}"#)));
    let inline = gated_config().replace('\n', "\n        ");
    assert_gate_on(
        8,
        &format!("variant: flatcar\nstorage:\n  files:\n  - contents:\n      inline: |\n        {inline}"),
    );
}

#[test]
fn settings_that_are_fetched_at_boot_are_unknown() {
    let pointer =
        r#"{"ignition": {"version": "3.2.0", "config": {"merge": [{"source": "https://a.example/w"}]}}}"#;
    assert_eq!(check(pointer, "1.30"), ["Unknown node-settings-unread ignition.config.merge:1"]);
    assert_eq!(check("#include\nhttps://a.example/w", "1.30"), ["Unknown node-settings-unread #include:1"]);
}

#[test]
fn cloud_init_files_in_each_encoding() {
    let written = |encoding: &str, content: String| {
        format!("#cloud-config\nwrite_files:\n- path: /k.yaml\n  encoding: {encoding}\n  content: {content}")
    };
    assert_gate_on(5, &written("b64", base64(gated_config())));
    assert_gate_on(5, &written("gz+b64", base64(gzip(gated_config()))));
    assert_gate_on(5, &written("gzip", format!("!!binary {}", base64(gzip(gated_config())))));
}

#[test]
fn cloud_init_commands_share_one_shell() {
    assert_flag_on(
        3,
        "#cloud-config\nruncmd:\n- A=--network-plugin=cni\n- /etc/eks/bootstrap.sh c --kubelet-extra-args $A",
    );
    assert_flag_on(
        3,
        "#cloud-config\nruncmd:\n- [/etc/eks/bootstrap.sh, c, --kubelet-extra-args, --v=2 --network-plugin=cni]",
    );
}

#[test]
fn mime_base64_and_gzip_nest_in_any_order() {
    let mime = |encoding: &str, body: &str| {
        format!(
            "Content-Type: multipart/mixed; boundary=\"b\"\n\n--b\nContent-Type: text/x-shellscript\n\
            Content-Transfer-Encoding: {encoding}\n\n{body}\n--b--\n"
        )
    };
    assert_flag_on(8, &mime("7bit", SCRIPT));
    assert_flag_on(7, &mime("base64", &base64(gzip(SCRIPT))));
    assert_flag_on(1, &base64(gzip(mime("base64", &base64(SCRIPT)))));
    assert_flag_on(1, &base64(base64(SCRIPT)));
    assert_flag_on(3, &format!("kind: Secret\ndata:\n  userData: {}", base64(SCRIPT)));
}

#[test]
fn a_later_node_config_wins() {
    let config = |fields| {
        format!(
            "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {{kubelet: {{config: {{{fields}}}}}}}\n"
        )
    };
    let part = |fields| format!("--b\nContent-Type: application/node.eks.aws\n\n{}", config(fields));
    let (first, second) = (part("imageGCHighThresholdPercent: 70"), part("imageGCHighThresholdPercent: 90"));
    let mime = |parts: &str| format!("Content-Type: multipart/mixed; boundary=b\n\n{parts}--b--\n");
    assert_eq!(check(&mime(&format!("{first}{second}")), "1.30"), NONE);
    assert_eq!(check(&mime(&format!("{second}{first}")), "1.30").len(), 1);
}

#[test]
fn bottlerocket_labels_and_taints() {
    let toml = "[settings.kubernetes]\ncpu-manager-policy = \"static\"\n${more}\n[settings.kubernetes.node-labels]\n\
        \"node-role.kubernetes.io/ci\" = \"\"\n[settings.kubernetes.node-taints]\na = [\"b:NoSchedule\", \"b:Never\"]";
    assert_eq!(
        check(toml, "1.30"),
        ["Error node-label-refused node-role.kubernetes.io/ci:5", "Error node-taint-invalid a:7"]
    );
}

#[test]
fn eks_on_windows() {
    assert_flag_on(
        4,
        "<powershell>\n[string]$File = \"$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1\"\n\
        & $File -EKSClusterName c `\n  -KubeletExtraArgs \"--windows-service --network-plugin=cni\" 3>&1\n</powershell>",
    );
}

#[test]
fn other_installers() {
    assert_flag_on(2, "kubelet-arg:\n- network-plugin=cni");
}

#[test]
fn templates_are_judged_where_they_are_known() {
    let template = format!(
        "{HEADER}{{{{- if .x }}}}\nmaxPods: {{{{ .pods }}}}\n{{{{- end }}}}\nfeatureGates: {{Gone: true}}"
    );
    assert_gate_on(6, &template);
    let default = "kind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n    feature-gates: ${GATES:-\"A=true,B=true\"}";
    assert_eq!(check(default, "1.30"), NONE);
    assert_eq!(check(&format!("{HEADER}maxPods: ${{pods}}\nclusterDNS: {{{{ dns }}}}"), "1.30"), NONE);
}

#[test]
fn unrelated_objects_say_nothing() {
    let text = "apiVersion: apps/v1\nkind: Deployment\n---\napiVersion: kubelet.config.k8s.io/v1\nkind: CredentialProviderConfig";
    assert!(NodeFile::parse("app.yaml", text).unwrap().unwrap().is_empty());
    assert!(NodeFile::parse("values.yaml", "port: 80\naddress: a").unwrap().is_none());
}

#[test]
fn other_installers_files_are_read() {
    for text in [
        "kind: EKSConfigTemplate\nspec: {template: {spec: {kubeletExtraArgs: {feature-gates: Gone=true}}}}",
        "apiVersion: kops.k8s.io/v1alpha2\nkind: Cluster\nspec: {kubelet: {featureGates: {Gone: 'true'}}}",
        "machine: {kubelet: {extraConfig: {featureGates: {Gone: true}}}}",
        "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nkubeadmConfigPatches: ['{kind: KubeletConfiguration, featureGates: {Gone: true}}']",
    ] {
        let line = text.lines().count();
        assert_eq!(check(text, "1.30"), [format!("Error feature-gate-unknown Gone:{line}")]);
    }
}

#[test]
fn a_kubeadm_patch_needs_no_header_and_a_drop_in_does() {
    let with = |path| check_all(&[(path, "maxPods: 50")], at("1.30"));
    assert_eq!(with("patches/kubeletconfiguration0+strategic.yaml"), NONE);
    assert_eq!(
        with("kubelet.conf.d/10.conf"),
        ["Error kubelet-config-malformed apiVersion:1", "Error kubelet-config-malformed kind:1"]
    );
}

#[test]
fn a_misnamed_file_in_any_drop_in_directory_is_skipped() {
    let script = format!("#!/bin/sh\ncat > /d/a.yaml <<E\n{HEADER}maxPods: x\nE\nkubelet --config-dir=/d");
    assert_eq!(check(&script, "1.30"), ["Warning kubelet-field-ignored /d/a.yaml:3"]);
}
