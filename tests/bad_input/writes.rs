//! A full disk or a kill leaves a file as it was, or whole.

use std::process::Stdio;

use crate::samples::{INCIDENT, state_of};
use crate::support::Workspace;

const CHECK: [&str; 4] = ["check", "plan.json", "--output", "json=out/report.json"];

fn with_old_report() -> Workspace {
    let workspace = Workspace::of(INCIDENT);
    workspace.write("out/report.json", "old");
    workspace
}

fn files_out(workspace: &Workspace) -> usize {
    std::fs::read_dir(workspace.0.path().join("out")).unwrap().count()
}

#[test]
fn a_write_that_fails_halfway_keeps_the_old_file() {
    let workspace = with_old_report();
    let run = workspace.willjoin().with_little_disk().run(&CHECK);
    assert!(
        run.code == 2 && run.stderr.starts_with("error: cannot write out/report.json: "),
        "{}",
        run.stderr
    );
    assert_eq!((&*workspace.read("out/report.json"), files_out(&workspace)), ("old", 1));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_an_error_rather_than_a_verdict() {
    let workspace = Workspace::of("azure-default-cluster");
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = workspace.willjoin().command.args(["check", "plan.json"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(output.stderr.starts_with(b"error: standard output: No space left"), "{output:?}");
}

#[test]
fn a_kill_during_the_write_leaves_the_old_file_or_the_new() {
    let workspace = with_old_report();
    let new = workspace.check(&[]).stdout;
    let mut child = workspace.willjoin().command.args(CHECK).stdout(Stdio::null()).spawn().unwrap();
    let is_untouched = || files_out(&workspace) == 1 && workspace.read("out/report.json") == "old";
    while is_untouched() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(["old", &new].contains(&&*workspace.read("out/report.json")));
}

#[test]
fn what_a_kill_leaves_beside_it_is_no_input() {
    let workspace = Workspace::of(INCIDENT);
    workspace.write(".tmpA1b2C3.willjoin-unfinished", "{\"willjoin_snapshot\": 1, \"scopes\": [");
    assert_eq!(workspace.willjoin().check(&["."]).code, 1);
}

#[test]
fn an_input_is_never_replaced_however_it_was_found() {
    let workspace = Workspace::of(INCIDENT);
    workspace.write("terraform.tfstate", state_of("azure-brownfield-firewall-tightened").to_string());
    workspace.write("willjoin.toml", "# ours\n");
    for input in [".", "plan.json"] {
        for file in ["terraform.tfstate", "./plan.json", "spoke.tf", "willjoin.toml"] {
            let before = workspace.read(file);
            let run = workspace.willjoin().run(&["check", input, "--output", &format!("json={file}")]);
            assert_eq!((run.code, workspace.read(file)), (2, before), "{file} beside {input}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_log_that_standard_output_appends_to_keeps_its_lines() {
    let workspace = Workspace::of(INCIDENT);
    workspace.write("job.log", "earlier\n");
    let log = std::fs::File::options().append(true).open(workspace.0.path().join("job.log")).unwrap();
    let arguments = ["check", "plan.json", "--output", "json=/dev/stdout"];
    assert_eq!(workspace.willjoin().command.args(arguments).stdout(log).status().unwrap().code(), Some(1));
    let log = workspace.read("job.log");
    assert!(
        log.starts_with("earlier\n") && log.contains("\"verdict\"") && log.contains("spoke.tf:56"),
        "{log}"
    );
}
