//! `willjoin fix` and `check --suggest`, as a user runs them.

#![cfg(test)]

mod support;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use support::{Run, Workspace, cases, findings, new_plans, root};

const INCIDENT: &str = "azure-incident-vnet-local-route";

fn fix(workspace: &Workspace, arguments: &[&str]) -> Run {
    workspace.willjoin().run(&[&["fix"], arguments].concat())
}

fn git_apply(workspace: &Workspace, diff: &str) {
    let mut git =
        Command::new("git").arg("apply").current_dir(&workspace.0).stdin(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(diff.as_bytes()).unwrap();
    assert!(git.wait().unwrap().success(), "git refuses\n{diff}");
}

fn lines(diff: &str, sign: char) -> Vec<&str> {
    let changed = diff.lines().filter(|line| !line.starts_with("+++") && !line.starts_with("---"));
    changed.filter_map(|line| line.strip_prefix(sign)).map(str::trim).collect()
}

fn errors(run: &Run) -> Vec<String> {
    findings(run).into_iter().filter(|own| own.starts_with("open error")).collect()
}

#[test]
fn most_faulty_plans_get_a_diff_that_git_applies_and_that_leaves_no_error() {
    let failing: Vec<_> = cases("").into_iter().filter(|(_, expect)| expect["verdict"] == "fail").collect();
    let names = new_plans()
        .into_iter()
        .filter(|name| !name.ends_with("scenarios") && failing.iter().any(|(own, _)| own.ends_with(name)));
    let (mut mended, mut left) = (0, Vec::new());
    for name in names {
        let workspace = Workspace::without(&name, &["expect.json"]);
        let run = fix(&workspace, &["plan.json"]);
        if run.code != 0 {
            assert_eq!(run.code, 1, "{name}: {}", run.stderr);
            left.push(name);
            continue;
        }
        git_apply(&workspace, &run.stdout);
        for plan in ["plan.json", "plan.tfplan"] {
            let _ = std::fs::remove_file(workspace.0.path().join(plan));
        }
        assert_eq!(errors(&workspace.willjoin().check(&[])), [""; 0], "{name}");
        mended += 1;
    }
    assert!(mended >= 3 * left.len() && mended >= 40, "{mended} mended, and not {left:?}");
}

#[test]
fn write_changes_the_files_as_the_diff_does_and_says_to_plan_again() {
    let (written, applied) = (Workspace::of(INCIDENT), Workspace::of(INCIDENT));
    let before = applied.read("spoke.tf");
    let printed = fix(&applied, &["plan.json"]);
    assert_eq!((printed.code, applied.read("spoke.tf")), (0, before));
    git_apply(&applied, &printed.stdout);

    let run = fix(&written, &["plan.json", "--write"]);
    assert_eq!((run.code, &*run.stdout), (0, ""));
    assert!(run.stderr.to_lowercase().contains("plan again"), "{}", run.stderr);
    for file in ["spoke.tf", "aks.tf"] {
        assert_eq!(written.read(file), applied.read(file));
        assert!(!written.read(file).contains("vnet_local"), "{file}");
    }
}

#[test]
fn a_healthy_estate_gets_no_patch() {
    let run = fix(&Workspace::of("azure-incident-without-route"), &["plan.json"]);
    assert_eq!((run.code, &*run.stdout), (0, ""));
}

#[test]
fn write_changes_no_file_if_one_cannot_be_changed() {
    for locked in ["aks.tf", "spoke.tf"] {
        let workspace = Workspace::of_sources(INCIDENT);
        let before = ["aks.tf", "spoke.tf"].map(|file| workspace.read(file));
        let path = workspace.0.path().join(locked);
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(path, permissions).unwrap();
        let run = fix(&workspace, &["--write"]);
        assert!(run.code == 2 && run.stderr.contains(locked), "{}", run.stderr);
        assert_eq!(["aks.tf", "spoke.tf"].map(|file| workspace.read(file)), before);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_sources_whole() {
    let workspace = Workspace::of_sources(INCIDENT);
    let before = ["aks.tf", "spoke.tf"].map(|file| workspace.read(file));
    assert_eq!(workspace.willjoin().with_little_disk().run(&["fix", "--write"]).code, 2);
    assert_eq!(["aks.tf", "spoke.tf"].map(|file| workspace.read(file)), before);
}

#[test]
fn a_file_that_was_edited_after_its_plan_is_not_overwritten() {
    let workspace = Workspace::of(INCIDENT);
    let edited = format!("# An edit of the user's.\n{}", workspace.read("spoke.tf"));
    workspace.write("spoke.tf", &edited);
    fix(&workspace, &["plan.tfplan", "--write"]);
    assert!(workspace.read("spoke.tf").starts_with("# An edit of the user's.\n"));
}

#[test]
fn line_ends_a_byte_order_mark_and_comments_stay() {
    let (plain, windows) =
        (Workspace::of_sources("aws-no-default-route"), Workspace::of_sources("aws-no-default-route"));
    let as_windows = |text: String| format!("\u{feff}# Café.\n{text}").replace('\n', "\r\n");
    windows.write("network.tf", as_windows(plain.read("network.tf")));
    git_apply(&windows, &fix(&windows, &[]).stdout);
    assert_eq!(fix(&plain, &["--write"]).code, 0);
    assert!(plain.read("network.tf").contains("= aws_nat_gateway.main.id"));
    assert_eq!(windows.read("network.tf"), as_windows(plain.read("network.tf")));
}

#[test]
fn no_secret_beside_the_edit_reaches_any_output() {
    for distance in 0..3 {
        let workspace = Workspace::of_sources("aws-vpc-dns-off");
        let gap = "  # A comment.\n".repeat(distance);
        let new = format!("enable_dns_support = false\n{gap}  # password = \"hunter2hunter2\"");
        workspace.replace("network.tf", "enable_dns_support = false", &new);
        let run = fix(&workspace, &[]);
        assert_eq!(run.stdout.is_empty(), distance == 0, "{}", run.stdout);
        let report = workspace.willjoin().check(&["--suggest"]);
        assert!(![run.stdout, run.stderr, report.stdout].concat().contains("hunter2"));
    }
}

#[test]
fn a_downloaded_module_is_never_edited() {
    let workspace = Workspace::of_sources("real-aws-module-switch");
    let module = workspace.read("network/main.tf");
    std::fs::remove_dir_all(workspace.0.path().join("network")).unwrap();
    let source = "registry.terraform.io/acme/network/aws";
    let manifest =
        json!({"Modules": [{"Key": "network", "Source": source, "Dir": ".terraform/modules/network"}]});
    workspace
        .write(".terraform/modules/network/main.tf", &module)
        .write(".terraform/modules/modules.json", manifest.to_string())
        .replace("main.tf", "\"./network\"", "\"acme/network/aws\"");
    assert_eq!(errors(&workspace.willjoin().check(&[])).len(), 1);
    let run = fix(&workspace, &[]);
    assert!(run.stdout.contains("+++ b/terraform.tfvars"), "{}{}", run.stdout, run.stderr);
    fix(&workspace, &["--write"]);
    assert_eq!(workspace.read(".terraform/modules/network/main.tf"), module);
    assert_eq!(errors(&workspace.willjoin().check(&[])), [""; 0]);
}

#[test]
fn a_route_that_is_only_switched_off_is_switched_on() {
    let diff = fix(&Workspace::without("real-aws-module-switch", &[]), &["plan.json"]).stdout;
    assert_eq!((lines(&diff, '-'), lines(&diff, '+')), (vec!["nat = false"], vec!["nat = true"]));
}

#[test]
fn one_instance_is_mended_at_its_tfvars_entry() {
    let run = fix(&Workspace::without("azure-spoke-map-vnet-local-route", &[]), &["plan.json"]);
    assert!(run.stdout.contains("+++ b/estate.auto.tfvars"), "{}", run.stdout);
    assert!(matches!(lines(&run.stdout, '+')[..], [line] if line.starts_with("staging")), "{}", run.stdout);
}

#[test]
fn a_deny_rule_stays_and_only_what_nodes_need_is_opened() {
    for name in ["azure-nsg-denies-internet", "azure-firewall-deny-outranks-allow", "aws-node-sg-no-api"] {
        let diff = fix(&Workspace::of_sources(name), &[]).stdout;
        assert_eq!(lines(&diff, '-'), [""; 0], "{name}");
        let added = lines(&diff, '+');
        assert!(added.iter().any(|line| line.contains("443")), "{diff}");
        let is_wide = |line: &&&str| line.contains("0.0.0.0/0") || line.contains("\"*\"");
        assert!(added.iter().filter(is_wide).all(|line| line.starts_with("source_port_range")), "{diff}");
    }
}

#[test]
fn what_only_a_wide_opening_or_a_replacement_would_mend_stays_advice() {
    for name in
        ["azure-default-route-to-none", "azure-upgrade-no-surge-room", "launch-aws-node-role-boundary"]
    {
        let run = fix(&Workspace::of(name), &["plan.json"]);
        assert_eq!((run.code, &*run.stdout), (1, ""), "{name}");
        assert!(run.stderr.contains("no patch["), "{}", run.stderr);
    }
}

#[test]
fn root_modules_that_share_addresses_each_get_their_own_patch() {
    let workspace = Workspace(tempfile::tempdir().unwrap());
    workspace
        .add(INCIDENT, "a")
        .add("azure-firewall-missing-mcr", "b")
        .add("azure-incident-without-route", "c");
    let run = fix(&workspace, &["a/plan.json", "b/plan.json", "c/plan.json"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    let files: Vec<_> = run.stdout.lines().filter_map(|line| line.strip_prefix("+++ b/")).collect();
    assert_eq!(files, ["a/aks.tf", "a/spoke.tf", "b/firewall.tf"]);
}

#[test]
fn a_patch_says_what_else_it_changes() {
    let run = fix(&Workspace::of("azure-one-sided-peering"), &["plan.json"]);
    assert!(run.stderr.contains("it also: connects all subnets of"), "{}", run.stderr);
}

#[test]
fn a_fault_behind_another_is_mended_too() {
    let workspace = Workspace::of_sources("aws-no-default-route");
    workspace.replace(
        "network.tf",
        "subnet_id     = aws_subnet.public_a.id",
        "subnet_id     = aws_subnet.private_a.id",
    );
    assert_eq!(errors(&workspace.willjoin().check(&[])).len(), 1);
    let run = fix(&workspace, &["--write"]);
    assert!(
        run.stderr.contains("route 0.0.0.0/0") && run.stderr.contains("put the NAT gateway"),
        "{}",
        run.stderr
    );
    assert_eq!(workspace.willjoin().check(&[]).code, 0);
}

#[test]
fn node_files_manifests_and_parameters_are_patched() {
    for name in [
        "node-default-kubelet-dockershim",
        "node-capi-removed-flag",
        "node-kubeadm-locked-gate",
        "node-eks-bootstrap-role-label",
        "node-proxy-hides-imds",
        "pool-aws-eksctl-nat-disabled",
        "bicep-vnet-local-route",
    ] {
        let workspace = Workspace::without(name, &[]);
        let expect: Value = serde_json::from_str(&workspace.read("expect.json")).unwrap();
        let arguments: Vec<_> = expect["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        assert_eq!(fix(&workspace, &[&arguments[..], &["--write"]].concat()).code, 0, "{name}");
        assert_eq!(workspace.willjoin().check(&arguments).code, 0, "{name}");
    }
}

#[test]
fn an_object_without_sources_gets_a_command_and_still_fails() {
    let workspace = Workspace::without("real-aws-export-endpoint-group-closed", &[]);
    let expect: Value = serde_json::from_str(&workspace.read("expect.json")).unwrap();
    let arguments: Vec<_> = expect["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
    let run = fix(&workspace, &arguments);
    assert_eq!((run.code, &*run.stdout), (1, ""));
    let report = workspace.willjoin().check(&[&arguments[..], &["--suggest"]].concat()).json();
    let command = report["findings"][0]["command"].as_str().unwrap();
    assert!(run.stderr.contains(command));
    let words = shlex::split(command).unwrap();
    assert_eq!(words[..3], ["aws", "ec2", "authorize-security-group-ingress"]);
    assert!(words.last().unwrap().starts_with("IpProtocol=tcp,FromPort=443,ToPort=443,"), "{command}");
}

#[test]
fn every_format_carries_the_patch_when_asked_and_only_then() {
    let workspace = Workspace::of("aws-no-default-route");
    let report = |format: &str, flags: &[&str]| {
        let run = workspace.willjoin().run(&[&["check", "plan.json", "--format", format], flags].concat());
        assert_eq!(run.code, 1);
        run
    };
    for format in ["text", "json", "sarif", "markdown", "html", "github", "junit"] {
        assert!(report(format, &["--suggest"]).stdout.contains("private_default"), "{format}");
        assert!(!report(format, &[]).stdout.contains("private_default"), "{format}");
    }
    assert!(report("text", &[]).stdout.contains("willjoin fix"));

    let (before, json) = (workspace.read("network.tf"), report("json", &["--suggest"]).json());
    let edit = &json["findings"][0]["patch"]["edits"][0];
    let sarif = report("sarif", &["--suggest"]).json();
    let replacement = &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
    assert_eq!(replacement["insertedContent"]["text"], edit["text"]);
    assert_eq!(replacement["deletedRegion"]["startLine"], edit["start_line"]);

    let mut edited: Vec<_> = before.split_inclusive('\n').collect();
    let line = |key: &str| usize::try_from(edit[key].as_u64().unwrap()).unwrap() - 1;
    edited.splice(line("start_line")..line("end_line"), edit["text"].as_str());
    fix(&workspace, &["plan.json", "--write"]);
    assert_eq!(workspace.read("network.tf"), edited.concat());
}

#[test]
fn a_waived_finding_is_left_alone() {
    let workspace = Workspace::of(INCIDENT);
    let waiver = "[[waiver]]\nrule = \"vnet-route-shadows-private-endpoint\"\nresource = \"*\"\nreason = \"being moved\"\n";
    let run = fix(workspace.write("willjoin.toml", waiver), &["plan.json"]);
    assert_eq!((run.code, &*run.stdout), (0, ""), "{}", run.stderr);
}

#[test]
#[ignore = "second tier: needs Terraform and the providers"]
fn real_terraform_plans_the_patched_sources_and_the_plan_passes() {
    let names = [
        INCIDENT,
        "azure-nsg-denies-internet",
        "aws-subnet-map-empty-table",
        "launch-aws-kms-default-policy",
    ];
    let mut judge = Command::new(root().join("tests/tools/try-fixes"));
    let output = judge.arg(env!("CARGO_BIN_EXE_willjoin")).args(names.map(support::case)).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("{'pass': 4}"), "{text}");
}

#[test]
#[ignore = "second tier: needs kubelets"]
fn a_real_kubelet_refuses_the_settings_and_starts_once_they_are_patched() {
    let kubelets = std::env::var_os("WILLJOIN_KUBELETS").expect("WILLJOIN_KUBELETS names no kubelet");
    let kubelet = std::env::split_paths(&kubelets).last().unwrap();
    let version =
        String::from_utf8(Command::new(&kubelet).arg("--version").output().unwrap().stdout).unwrap();
    let version = version.trim().trim_start_matches("Kubernetes v");
    let faulty = [
        "--max-pods=50 --network-plugin=cni --cni-conf-dir=/etc/cni/net.d",
        "--feature-gates=RotateKubeletServerCertificate=true,NoSuchGate=true",
        "--node-labels=node-role.kubernetes.io/batch=true,team=a",
    ];
    let mut rows = String::new();
    for flags in faulty {
        let workspace = Workspace(tempfile::tempdir().unwrap());
        workspace.write("kubelet", format!("KUBELET_EXTRA_ARGS=\"{flags}\"\n"));
        assert_eq!(
            fix(&workspace, &["kubelet", "--kubernetes-version", version, "--write"]).code,
            0,
            "{flags}"
        );
        rows += &format!("\n\t{flags}\n\t{}", workspace.read("kubelet").split('"').nth(1).unwrap());
    }
    let answers = Workspace(tempfile::tempdir().unwrap());
    answers.write("settings.tsv", rows);
    let mut recorder = Command::new(root().join("tests/tools/record-kubelets"));
    assert!(recorder.arg("--settings-only").arg(answers.0.path()).arg(kubelet).status().unwrap().success());
    let marks: String =
        answers.read("settings.tsv").lines().skip(1).flat_map(|line| line.chars().next()).collect();
    assert_eq!(marks, "-+-+-+");
}
