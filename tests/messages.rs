//! A finding points at a line that the user owns, and names the thing to change once.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::{Workspace, case, findings, willjoin};

/// The case, as if its module came from a registry.
fn with_downloaded_module() -> Workspace {
    let workspace = Workspace::of("real-aws-module-switch");
    workspace.add("real-aws-module-switch/network", ".terraform/modules/network");
    let modules = json!({"Modules": [{"Key": "", "Dir": "."}, {"Key": "network", "Dir": ".terraform/modules/network"}]});
    workspace.write(".terraform/modules/modules.json", modules.to_string());
    for file in ["main.tf", "plan.json"] {
        workspace.write(file, workspace.read(file).replace("./network", "acme/network/aws"));
    }
    workspace
}

#[test]
fn a_fault_in_a_downloaded_module_is_at_the_users_tfvars_line_in_every_format() {
    let workspace = with_downloaded_module();
    let report = |format| workspace.willjoin().run(&["check", "plan.json", "--format", format]).stdout;
    for format in ["text", "markdown", "html", "junit"] {
        let report = report(format);
        let own = report.find("terraform.tfvars:2").expect(format);
        assert!(report.find("modules/network/main.tf").is_none_or(|theirs| own < theirs), "{format}");
    }
    assert!(report("text").contains("in the module at: .terraform/modules/network/main.tf"));
    assert!(report("github").contains("file=terraform.tfvars,line=2"));
    let sarif: Value = serde_json::from_str(&report("sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startLine"]),
        (&json!("terraform.tfvars"), &json!(2))
    );
}

#[test]
fn without_that_line_it_is_at_the_argument_of_the_call() {
    let workspace = with_downloaded_module();
    std::fs::remove_file(workspace.0.path().join("terraform.tfvars")).unwrap();
    let call = &workspace.check(&[]).json()["findings"][0]["cause"][0]["module_call"];
    assert_eq!((&call["file"], &call["line"]), (&json!("main.tf"), &json!(7)));
}

#[test]
fn a_missing_endpoint_is_one_finding_that_names_it() {
    let run = willjoin(case("aws-endpoints-no-ecr-dkr")).check(&["plan.json"]);
    assert_eq!(findings(&run), ["open error vpc-endpoint-missing"]);
    assert!(run.json()["findings"][0]["cause"][0]["id"].as_str().unwrap().ends_with(".ecr.dkr"));
}

#[test]
fn a_missing_state_is_one_finding() {
    let run = willjoin(case("azure-hub-outside-plan")).check(&["plan.json"]);
    assert_eq!(findings(&run).len(), 1, "{}", run.stdout);
}

#[test]
fn trace_meets_the_group_of_the_interface_that_holds_an_address() {
    let trace = |name, to| willjoin(case(name)).run(&["trace", "exports", "--from", "main", "--to", to]);
    assert_eq!(trace("real-aws-export-healthy", "10.8.1.50:443").code, 0);
    assert_eq!(trace("real-aws-export-endpoint-group-closed", "10.8.1.50:443").code, 1);
    let nobody = trace("real-aws-export-endpoint-group-closed", "10.8.1.51:443").stdout;
    assert!(nobody.contains("that address"), "{nobody}");
}
