//! The command line's contract: exit codes, streams, bad input and secrets.

#![cfg(test)]

mod support;

use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use support::{Run, case, root, willjoin};

const INCIDENT: &str = "examples/vnet-local-route/plan.json";
const FIXED: &str = "examples/vnet-local-route-fixed/plan.json";

fn run(arguments: &[&str]) -> Run {
    willjoin(root()).run(arguments)
}

/// Checks a file with this content, which must be refused for the reason given.
fn assert_refused(content: &[u8], reason: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my input"), content).unwrap();
    let run = willjoin(&folder).run(&["check", "my input"]);
    assert_eq!((run.code, &*run.stdout), (2, ""), "{}", run.stderr);
    assert!(run.stderr.starts_with("error: my input: ") && run.stderr.contains(reason), "{}", run.stderr);
}

fn incident_plan() -> Value {
    serde_json::from_slice(&fs::read(root().join(INCIDENT)).unwrap()).unwrap()
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap().replace("\r\n", "\n");
    let command =
        readme.lines().find_map(|line| line.strip_prefix("cargo run -q --no-default-features -- ")).unwrap();
    let run = run(&command.split(' ').collect::<Vec<_>>());
    assert_eq!(run.code, 1);
    let mut printed = run.stdout.lines();
    for shown in readme.split("```text\n").nth(1).unwrap().lines().take_while(|line| *line != "```") {
        assert!(printed.any(|line| line == shown), "`{shown}` is not in\n{}", run.stdout);
    }
}

#[test]
fn the_incident_names_the_route_and_its_line() {
    let report = willjoin(root()).check(&[INCIDENT]).json();
    let finding = &report["findings"][0];
    assert_eq!((&report["schema_version"], &report["verdict"]), (&json!(1), &json!("fail")));
    assert_eq!(finding["rule"], "vnet-route-shadows-private-endpoint");
    let route =
        json!({"id": "azurerm_route.vnet_local", "file": "examples/vnet-local-route/spoke.tf", "line": 56});
    assert_eq!(finding["cause"][0], route);
    assert_eq!(finding["path"].as_array().unwrap().last().unwrap()["result"], "drop");
    assert!(finding["symptom"].as_str().unwrap().contains("124"));
    assert_eq!(report["clusters"][0]["id"], "azurerm_kubernetes_cluster.main");
    assert_eq!(report["clusters"][0]["verdict"], "fail");
}

#[test]
fn a_pass_says_what_was_not_checked_and_never_the_word_fail() {
    let run = run(&["check", FIXED]);
    assert_eq!(run.code, 0);
    assert!(run.stdout.contains("not checked:") && run.stdout.ends_with("no blocker found in 1 cluster\n"));
    assert!(!run.stdout.to_lowercase().contains("fail"));
}

#[test]
fn flags_choose_what_exits_non_zero() {
    let code =
        |name: &str, flags: &[&str]| willjoin(case(name)).check(&[&["plan.json"], flags].concat()).code;
    assert_eq!(code("azure-hub-outside-plan", &[]), 3);
    assert_eq!(code("azure-hub-outside-plan", &["--allow-unknown"]), 0);
    assert_eq!(code("azure-incident-policies-disabled", &[]), 0);
    assert_eq!(code("azure-incident-policies-disabled", &["--fail-on", "warning"]), 1);
    assert_eq!(code("azure-incident-vnet-local-route", &["--allow-unknown"]), 1);
    assert_eq!(code("azure-incident-vnet-local-route", &["--fail-on", "never"]), 0);
}

#[test]
fn a_plan_without_a_cluster_has_nothing_to_check() {
    let mut plan = incident_plan();
    plan["resource_changes"]
        .as_array_mut()
        .unwrap()
        .retain(|change| change["type"] != "azurerm_kubernetes_cluster");
    let run = willjoin(root()).stdin(plan.to_string()).run(&["check", "-"]);
    assert_eq!(run.code, 0);
    assert!(run.stdout.contains("nothing to check"), "{}", run.stdout);
}

#[test]
fn plan_json_with_its_saved_plan_needs_neither_sources_nor_terraform() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["plan.json", "plan.tfplan"] {
        fs::copy(case("azure-nested-modules-isolated-by-default").join(file), folder.path().join(file))
            .unwrap();
    }
    for inputs in [&["plan.json", "plan.tfplan"][..], &["plan.tfplan", "plan.json"], &["."]] {
        let report = willjoin(&folder).env("PATH", "").check(inputs).json();
        assert_eq!(report["verdict"], "fail");
        assert!(report["findings"][0]["cause"][0]["file"].as_str().unwrap().starts_with("modules/"));
    }
    let alone = willjoin(&folder).env("PATH", "").run(&["check", "plan.tfplan"]);
    assert_eq!(alone.code, 2);
    assert!(alone.stderr.contains("plan.tfplan") && alone.stderr.contains("terraform"), "{}", alone.stderr);
}

#[test]
fn what_is_no_plan_is_refused_with_the_file_and_the_cause() {
    let plan = fs::read(root().join(INCIDENT)).unwrap();
    let mut future = incident_plan();
    future["format_version"] = "2.0".into();
    assert_refused(&plan[..plan.len() / 2], "cut short");
    assert_refused(future.to_string().as_bytes(), "format version is 2");
    assert_refused(b"", "empty");
    assert_refused(b"{\"name\": \"left-pad\"}", "not a Terraform plan");
    assert_refused(&[0x1f, 0x8b, 8, 0], "gzip");
    let text =
        "Terraform will perform the following actions:\n\nPlan: 3 to add, 0 to change, 0 to destroy.\n";
    assert_refused(text.as_bytes(), "terraform show -json plan.tfplan > plan.json");

    let missing = run(&["check", "nowhere.json"]);
    assert_eq!(missing.code, 2);
    assert!(missing.stderr.contains("nowhere.json"));
}

/// Marks the attributes of every resource of a type as sensitive.
fn mark_sensitive(plan: &mut Value, kind: &str, marks: Value) {
    for change in
        plan["resource_changes"].as_array_mut().unwrap().iter_mut().filter(|change| change["type"] == kind)
    {
        change["change"]["after_sensitive"] = marks.clone();
    }
}

#[test]
fn sensitive_values_are_simulated_but_never_shown() {
    let mut plan = incident_plan();
    mark_sensitive(&mut plan, "azurerm_route", json!({"address_prefix": true}));
    mark_sensitive(&mut plan, "azurerm_subnet", json!({"name": true, "address_prefixes": [true]}));
    mark_sensitive(&mut plan, "azurerm_kubernetes_cluster", json!({"name": true}));
    let trace = ["trace", "--from", "system", "--to", "x.privatelink.westeurope.azmk8s.io:443"];
    for command in [&["check"][..], &trace] {
        for format in ["text", "json"] {
            let arguments =
                [command, &["-", "--source-dir", "examples/vnet-local-route", "--format", format]].concat();
            let run = willjoin(root()).stdin(plan.to_string()).run(&arguments);
            assert_eq!(run.code, 1);
            assert!(run.stdout.contains("azurerm_route.vnet_local") && run.stdout.contains("(sensitive)"));
            for secret in ["10.20.0.0", "snet-aks", "clus-non-prod-cluster"] {
                assert!(
                    !run.stdout.contains(secret) && !run.stderr.contains(secret),
                    "{secret} in {}",
                    run.stdout
                );
            }
        }
    }
}

#[test]
fn colour_is_for_terminals_only() {
    let has_colour = |variables: &[&str]| {
        let command = variables.iter().fold(willjoin(root()), |command, name| command.env(name, "1"));
        command.run(&["check", INCIDENT]).stdout.contains('\x1b')
    };
    assert!(!has_colour(&[]));
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = willjoin(root())
        .command
        .args(["check", INCIDENT])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(1), &b""[..]));
}

#[test]
fn several_formats_come_from_one_run_and_the_same_input_gives_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let (json, text) = (folder.path().join("report.json"), folder.path().join("report.txt"));
    let output = |format: &str, path: &Path| format!("--output={format}={}", path.display());
    let run = willjoin(root()).env("CLICOLOR_FORCE", "1").run(&[
        "check",
        INCIDENT,
        &output("json", &json),
        &output("text", &text),
    ]);
    assert_eq!(run.code, 1);
    assert_eq!(fs::read_to_string(json).unwrap(), willjoin(root()).check(&[INCIDENT]).stdout);
    assert_eq!(fs::read_to_string(text).unwrap(), willjoin(root()).run(&["check", INCIDENT]).stdout);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn trace_follows_one_flow_and_exits_by_its_status() {
    let trace = |plan: &str, from: &str, to: &str| {
        run(&["trace", plan, "--from", from, "--to", to, "--format", "json"])
    };
    let api = "api.privatelink.westeurope.azmk8s.io:443";
    let blocked = trace(INCIDENT, "system", api);
    assert_eq!((blocked.code, &blocked.json()["status"]), (1, &json!("blocked")));
    assert_eq!(blocked.json()["hops"].as_array().unwrap().last().unwrap()["id"], "azurerm_route.vnet_local");
    assert_eq!(trace(FIXED, "system", api).code, 0);
    for from in ["snet-aks", "azurerm_subnet.aks", "10.20.0.9"] {
        let open = trace(INCIDENT, from, "example.com:443");
        assert_eq!((open.code, &open.json()["status"]), (0, &json!("open")));
    }
    assert_eq!(trace("tests/cases/azure-hub-outside-plan/plan.json", "system", "example.com:443").code, 3);
    let lost = trace(INCIDENT, "nowhere", api);
    assert_eq!(lost.code, 2);
    assert!(lost.stderr.contains("clus-non-prod-cluster/system"), "{}", lost.stderr);
}

#[test]
fn explain_and_completions_print_their_text() {
    assert!(
        run(&["explain", "vnet-route-shadows-private-endpoint"]).stdout.contains("Fix: delete this route")
    );
    assert!(run(&["explain"]).stdout.lines().any(|line| line.starts_with("routing-loop ")));
    assert_eq!(run(&["explain", "no-such-rule"]).code, 2);
    assert!(run(&["completions", "bash"]).stdout.contains("--allow-unknown"));
}

#[test]
fn clusters_with_one_address_in_two_plans_are_told_apart() {
    let tree = tempfile::tempdir().unwrap();
    for (unit, name) in [("good", "azure-incident-without-route"), ("small", "azure-subnet-too-small")] {
        fs::create_dir(tree.path().join(unit)).unwrap();
        fs::copy(case(name).join("plan.json"), tree.path().join(unit).join("tfplan.json")).unwrap();
    }
    let report = willjoin(&tree).check(&[]).json();
    let verdict = |id: &str| {
        report["clusters"].as_array().unwrap().iter().find(|cluster| cluster["id"] == id).unwrap()["verdict"]
            .clone()
    };
    assert_eq!(verdict("azurerm_kubernetes_cluster.main (good/tfplan.json)"), "pass");
    assert_eq!(verdict("azurerm_kubernetes_cluster.main (small/tfplan.json)"), "fail");
}

#[test]
fn trace_takes_the_way_that_a_pool_uses_for_that_destination() {
    let trace = |name: &str, to: &str| {
        let report = willjoin(case(name)).check(&["plan.json"]).json();
        let pool = report["findings"][0]["flows"][0]["pool"].as_str().unwrap().to_owned();
        willjoin(case(name)).run(&["trace", "plan.json", "--from", &pool, "--to", to]).code
    };
    let (metadata, elsewhere) = ("169.254.169.254:80", "example.com:443");
    assert_eq!((trace("aws-no-default-route", metadata), trace("aws-no-default-route", elsewhere)), (0, 1));
    assert_eq!((trace("aws-imds-disabled", metadata), trace("aws-imds-disabled", elsewhere)), (1, 0));
}

#[test]
fn a_dynamic_block_that_only_the_sources_would_show_is_unknown() {
    let workspace = support::Workspace::of("azure-default-cluster");
    let mut plan: Value = serde_json::from_str(&workspace.read("plan.json")).unwrap();
    let resources = plan["resource_changes"].as_array_mut().unwrap();
    let cluster =
        resources.iter_mut().find(|resource| resource["type"] == "azurerm_kubernetes_cluster").unwrap();
    cluster["change"]["after"].as_object_mut().unwrap().remove("api_server_access_profile");
    cluster["change"]["after_unknown"]["api_server_access_profile"] = true.into();
    assert_eq!(
        workspace.write("bare/plan.json", plan.to_string()).willjoin().check(&["bare/plan.json"]).code,
        3
    );
}
