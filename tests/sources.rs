//! Terraform's sources with no plan.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::{Run, Workspace, case, new_plans, willjoin};
use willjoin_records::{Cloud, Record, Side, Source};
use willjoin_terraform::{Document, RootSources, Sources, Surroundings};

const CLOUDS: [&dyn Cloud; 2] = [&willjoin_azure::Azure, &willjoin_aws::Aws];
const ROUTE_TYPE: &str = "\"VnetLocal\"";

/// The verdict, and the first cause of a failure.
fn answer(run: &Run) -> (Value, Value) {
    let report = run.json();
    let cause = if report["verdict"] == "fail" {
        report["findings"][0]["cause"][0]["id"].clone()
    } else {
        Value::Null
    };
    (report["verdict"].clone(), cause)
}

/// The incident, with the next hop of its faulty route in a variable.
fn with_variable(default: &str) -> Workspace {
    let workspace = Workspace::of_sources("azure-incident-vnet-local-route");
    workspace.replace("spoke.tf", ROUTE_TYPE, "var.hop");
    workspace.write(
        "variables.tf",
        format!("variable \"hop\" {{\n  type = string\n{default}\n}}\nvariable \"unused\" {{}}\n"),
    );
    workspace
}

fn detail(workspace: &Workspace, flags: &[&str]) -> String {
    workspace.willjoin().check(flags).json()["findings"][0].to_string()
}

#[test]
fn the_sources_alone_give_the_answer_of_their_plan_or_are_unknown() {
    let (names, mut unknown) = (new_plans(), Vec::new());
    for name in &names {
        let planned = answer(&willjoin(case(name)).check(&["plan.json"]));
        let alone = answer(&Workspace::of_sources(name).willjoin().check(&[]));
        if alone != planned {
            assert_eq!(alone.0, "unknown", "{name}: the plan gives {planned:?}, and the sources {alone:?}");
            unknown.push(name);
        }
    }
    println!("{} cases, of which these are unknown: {unknown:?}", names.len());
    assert!(names.len() > 100 && unknown.len() * 20 <= names.len(), "{unknown:?}");
}

#[test]
fn what_is_filled_in_for_a_provider_is_what_real_plans_hold() {
    let surroundings =
        Surroundings { variables: &Default::default(), clouds: &CLOUDS, may_hold_nodes: |_| true };
    let mut compared = 0;
    for name in new_plans() {
        let text = std::fs::read_to_string(case(&name).join("plan.json")).unwrap();
        let plan = Document::parse("plan", text, Sources::None).unwrap();
        let module = RootSources::load(&case(&name)).unwrap().evaluate(&surroundings, None).unwrap();
        for (of, own) in Record::of(&module).enumerate() {
            let Some(planned) = Record::find(&plan, own.address()) else { continue };
            // Who the caller is cannot be known, and is not a default.
            if ["aws_caller_identity", "aws_iam_session_context"].contains(&own.kind()) {
                continue;
            }
            let filled = own
                .attribute_names(Side::After)
                .into_iter()
                .filter(|key| module.is_configured(of, key) == Some(false));
            for key in filled {
                if let (Some(own), Some(real)) = (own.after(key).as_str(), planned.after(key).as_str()) {
                    assert_eq!(own, real, "{name}: {}.{key}", planned.address());
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 0);
}

#[test]
fn variables_are_taken_in_terraforms_order() {
    let workspace = with_variable("  default = \"VnetLocal\"");
    // Each of the two next hops fails by a rule of its own.
    let is_local = |flags: &[&str], environment: Option<&str>| {
        let command =
            environment.iter().fold(workspace.willjoin(), |own, value| own.env("TF_VAR_hop", value));
        command.check(flags).stdout.contains("vnet-route-shadows-private-endpoint")
    };
    assert!(is_local(&[], None));
    assert!(!is_local(&[], Some("None")));
    workspace.write("terraform.tfvars", "hop = \"VnetLocal\"\n");
    assert!(is_local(&[], Some("None")));
    workspace.write("a.auto.tfvars.json", json!({"hop": "None"}).to_string());
    assert!(!is_local(&[], None));
    workspace.write("prod.tfvars", "hop = \"VnetLocal\"\n");
    assert!(is_local(&["--var-file", "prod.tfvars"], None));
    assert!(!is_local(&["--var-file", "prod.tfvars", "--var", "hop=None"], None));
}

#[test]
fn a_variable_without_a_value_matters_only_where_the_answer_needs_it() {
    let workspace = with_variable("");
    assert_eq!(workspace.willjoin().check(&[]).code, 3);
    assert!(detail(&workspace, &[]).contains("var.hop has no value; give it with --var"));
    assert_eq!(workspace.willjoin().check(&["--var", "hop=VnetLocal"]).code, 1);
}

#[test]
fn a_bad_variable_file_is_named_and_a_bad_flag_is_not_quoted() {
    let workspace = with_variable("");
    let run =
        workspace.write("bad.tfvars", "hop = \"hunter2").willjoin().check(&["--var-file", "bad.tfvars"]);
    assert!(
        run.code == 2 && run.stderr.contains("bad.tfvars") && !run.stderr.contains("hunter2"),
        "{}",
        run.stderr
    );
    let run = workspace.willjoin().check(&["--var", "hunter2"]);
    assert!(run.code == 2 && !run.stderr.contains("hunter2"), "{}", run.stderr);
}

#[test]
fn a_sensitive_variable_reaches_no_output() {
    let workspace = Workspace::of_sources("azure-incident-vnet-local-route");
    workspace.replace("aks.tf", "\"clus-non-prod-cluster\"", "var.name");
    workspace.write("variables.tf", "variable \"name\" {\n  sensitive = true\n}\n");
    let run = workspace.willjoin().check(&["--var", "name=hunter2"]);
    assert!(run.code == 1 && !run.stdout.contains("hunter2"), "{}", run.stdout);
}

#[test]
fn a_module_that_is_not_downloaded_matters_if_it_could_bear_on_nodes() {
    let workspace = Workspace::of_sources("azure-incident-without-route");
    let call = |arguments: &str| {
        format!("module \"extra\" {{\n  source = \"acme/extra/azurerm\"\n  {arguments}\n}}\n")
    };
    assert_eq!(workspace.write("extra.tf", call("name = \"x\"")).willjoin().check(&[]).code, 0);
    workspace.write("extra.tf", call("table = azurerm_route_table.aks.name"));
    assert_eq!(workspace.willjoin().check(&[]).code, 3);
    assert!(detail(&workspace, &[]).contains("terraform get"));
}

#[test]
fn each_root_module_of_a_repository_is_checked() {
    let workspace = Workspace::of_sources("aws-private-nat");
    assert_eq!(workspace.willjoin().check(&[]).code, 0);
    workspace.add("azure-incident-vnet-local-route", "other");
    for plan in ["plan.json", "plan.tfplan"] {
        std::fs::remove_file(workspace.0.path().join("other").join(plan)).unwrap();
    }
    let report = workspace.willjoin().check(&[]).json();
    assert_eq!((&report["verdict"], report["clusters"].as_array().unwrap().len()), (&json!("fail"), 2));
    assert!(report["assumptions"].to_string().contains("is new"));
}

#[test]
fn a_default_that_differs_by_version_is_unknown_until_the_version_is() {
    let workspace = Workspace::of_sources("azure-incident-azurerm3-default");
    let versions = |constraint: &str| {
        let azurerm = format!("azurerm = {{ source = \"hashicorp/azurerm\", version = \"{constraint}\" }}");
        let text = format!("terraform {{\n  required_providers {{\n    {azurerm}\n  }}\n}}\n");
        workspace.write("versions.tf", text).willjoin().check(&[]).code
    };
    assert_eq!([versions("~> 3.0"), versions("~> 4.0"), versions(">= 3.0")], [1, 0, 3]);
    workspace.write(
        ".terraform.lock.hcl",
        "provider \"registry.terraform.io/hashicorp/azurerm\" {\n  version = \"3.117.0\"\n}\n",
    );
    assert_eq!(versions(">= 3.0"), 1);
}

#[test]
fn a_state_resolves_data_sources() {
    let name = "azure-brownfield-data-sources";
    let workspace = Workspace::of_sources(name);
    assert_eq!(workspace.willjoin().check(&[]).code, 3);
    let plan: Value = serde_json::from_slice(&std::fs::read(case(name).join("plan.json")).unwrap()).unwrap();
    let mut state = plan["prior_state"].clone();
    // A state is matched to its sources by a managed object.
    let group = json!({"address": "terraform_data.own", "mode": "managed", "type": "terraform_data", "name": "own", "values": {"id": "1"}});
    state["values"]["root_module"]["resources"].as_array_mut().unwrap().push(group);
    workspace
        .write("own.tf", "resource \"terraform_data\" \"own\" {}\n")
        .write("state.json", state.to_string());
    assert_eq!(answer(&workspace.willjoin().check(&[])).0, "pass");
}
