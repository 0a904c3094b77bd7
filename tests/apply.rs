//! `willjoin apply` around a stand-in for Terraform. The second tier runs the real one against moto.

#![cfg(test)]
#![cfg(unix)]

mod support;

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use support::{Run, Willjoin, Workspace};

/// Logs each call, gives the case's saved plan and its JSON, and ends as `$APPLY` says.
const TERRAFORM: &str = r#"#!/bin/sh
echo "$*" >> calls
case $1 in -chdir=*) shift ;; esac
for last; do :; done
case $1 in
  plan) cp saved "${last#-out=}"; ls -ld "$(dirname "${last#-out=}")" > folder; exit "${PLAN_EXIT:-2}" ;;
  show) [ "$2" != -json ] || cat plan.json ;;
  apply) cmp -s saved "$last" || exit 99; eval "${APPLY:-}" ;;
esac
"#;

fn workspace(is_broken: bool) -> Workspace {
    let workspace = Workspace::of("azure-incident-vnet-local-route");
    std::fs::rename(workspace.0.path().join("plan.tfplan"), workspace.0.path().join("saved")).unwrap();
    if !is_broken {
        workspace.write("willjoin.toml", "[severity]\nvnet-route-shadows-private-endpoint = \"note\"\n");
    }
    workspace.write("tmp/.keep", "");
    workspace.write("bin/terraform", TERRAFORM);
    let program = workspace.0.path().join("bin/terraform");
    std::fs::set_permissions(program, std::fs::Permissions::from_mode(0o755)).unwrap();
    workspace
}

fn willjoin(workspace: &Workspace) -> Willjoin {
    let folder = workspace.0.path();
    workspace
        .willjoin()
        .env("PATH", format!("{}/bin:/usr/bin:/bin", folder.display()))
        .env("TMPDIR", folder.join("tmp"))
}

/// The subcommands that ran, once the temporary plan is known to be gone.
fn steps(workspace: &Workspace) -> Vec<String> {
    assert_eq!(
        std::fs::read_dir(workspace.0.path().join("tmp")).unwrap().count(),
        1,
        "the plan was left behind"
    );
    workspace
        .read("calls")
        .lines()
        .map(|call| call.split(' ').find(|word| !word.starts_with('-')).unwrap().to_owned())
        .collect()
}

fn apply(workspace: &Workspace, answer: &str, arguments: &[&str]) -> Run {
    willjoin(workspace).stdin(answer).run(&[&["apply", "--"], arguments].concat())
}

#[test]
fn a_blocker_means_that_apply_never_starts() {
    let workspace = workspace(true);
    let run = apply(&workspace, "yes\n", &["-auto-approve"]);
    assert_eq!((run.code, steps(&workspace)), (1, vec!["plan".to_owned(), "show".to_owned()]));
    assert!(
        run.stdout.contains("spoke.tf:56") && run.stdout.contains("Nothing was applied"),
        "{}",
        run.stdout
    );
    assert!(workspace.read("folder").starts_with("drwx------"));
}

#[test]
fn only_yes_applies_and_what_is_applied_is_the_plan_that_was_checked() {
    for (answer, arguments, code, count) in
        [("yes\n", &[][..], 0, 3), ("y\n", &[], 1, 2), ("", &[], 1, 2), ("", &["-auto-approve"], 0, 3)]
    {
        let workspace = workspace(false);
        assert_eq!(
            (apply(&workspace, answer, arguments).code, steps(&workspace).len()),
            (code, count),
            "{answer:?}"
        );
    }
}

#[test]
fn a_switch_that_terraform_refuses_runs_nothing() {
    for switch in ["-auto-approve=no", "-auto-approve=off", "-auto-approve="] {
        let workspace = workspace(false);
        workspace.write("calls", "");
        assert_eq!((apply(&workspace, "", &["-destroy", switch]).code, steps(&workspace).len()), (2, 0));
    }
}

#[test]
fn the_plan_decides_whether_to_ask_even_when_a_wrapper_exits_0() {
    let workspace = workspace(false);
    assert_eq!(willjoin(&workspace).env("PLAN_EXIT", "0").stdin("no\n").run(&["apply"]).code, 1);
    assert_eq!(steps(&workspace), ["plan", "show"]);
}

#[test]
fn no_report_replaces_the_saved_plan() {
    let workspace = workspace(false);
    let saved = || std::fs::read(workspace.0.path().join("saved")).unwrap();
    let before = saved();
    assert_eq!(willjoin(&workspace).run(&["apply", "--output", "json=saved", "--", "saved"]).code, 2);
    assert_eq!(saved(), before);
}

#[test]
fn arguments_and_exit_codes_pass_through() {
    let workspace = workspace(false);
    let arguments = ["apply", "--", "-chdir=.", "-var", "a=b", "-target=x.y", "-auto-approve"];
    assert_eq!(willjoin(&workspace).env("APPLY", "exit 7").run(&arguments).code, 7);
    let calls = workspace.read("calls");
    assert!(
        calls.starts_with("-chdir=. plan -var a=b -target=x.y ") && calls.contains("\n-chdir=. apply /"),
        "{calls}"
    );

    workspace.write("calls", "");
    assert_eq!(willjoin(&workspace).env("PLAN_EXIT", "1").run(&arguments).code, 1);
    assert_eq!(steps(&workspace), ["plan"]);
}

#[test]
fn apply_gets_the_variables_again_only_if_one_is_ephemeral() {
    for (is_ephemeral, call) in [(false, "\napply /"), (true, "\napply -var token=t -var-file=f /")] {
        let workspace = workspace(false);
        let mut plan: serde_json::Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
        plan["configuration"]["root_module"]["variables"]["token"] = serde_json::json!({});
        if !is_ephemeral {
            plan["variables"]["token"]["value"] = "t".into();
        }
        workspace.write("plan.json", plan.to_string());
        assert_eq!(apply(&workspace, "yes\n", &["-var", "token=t", "-target=x.y", "-var-file=f"]).code, 0);
        assert!(workspace.read("calls").contains(call), "{}", workspace.read("calls"));
    }
}

#[test]
fn a_saved_plan_is_checked_and_applied_without_a_question() {
    for (is_broken, code, expected) in
        [(false, 0, &["show", "show", "apply"][..]), (true, 1, &["show", "show"])]
    {
        let workspace = workspace(is_broken);
        assert_eq!(apply(&workspace, "", &["saved"]).code, code);
        assert_eq!(steps(&workspace), expected);
    }
}

#[test]
fn a_signal_reaches_terraform_and_the_plan_is_still_removed() {
    interrupt(Signal::TERM);
    interrupt(Signal::QUIT);
}

fn interrupt(signal: Signal) {
    let workspace = workspace(false);
    let waits = "trap 'exit 5' TERM QUIT; touch started; for _ in $(seq 300); do sleep 0.1; done";
    let mut command = willjoin(&workspace).env("APPLY", waits).command;
    let mut child = command
        .args(["apply", "--", "-auto-approve"])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let start = Instant::now();
    while !workspace.0.path().join("started").exists() && start.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(20));
    }
    kill_process(Pid::from_child(&child), signal).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(5));
    assert_eq!(steps(&workspace), ["plan", "show", "apply"]);
}
