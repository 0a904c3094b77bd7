//! The output formats. The second tier also puts them before their real consumers.

#![cfg(test)]

mod support;

use serde_json::{Value, json};
use support::Workspace;

const FORMATS: [&str; 8] = ["text", "json", "sarif", "junit", "markdown", "github", "html", "prometheus"];

fn incident() -> Workspace {
    Workspace::of("azure-incident-vnet-local-route")
}

fn report(workspace: &Workspace, format: &str) -> String {
    let run = workspace.willjoin().env("SOURCE_DATE_EPOCH", "1800000000").run(&[
        "check",
        "plan.json",
        "--format",
        format,
    ]);
    assert_eq!(run.stderr, "");
    run.stdout
}

#[test]
fn sarif_has_the_line_and_the_path_as_a_code_flow() {
    let sarif: Value = serde_json::from_str(&report(&incident(), "sarif")).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(
        (&result["ruleId"], &result["level"]),
        (&run["tool"]["driver"]["rules"][0]["id"], &json!("error"))
    );
    let place = json!({"artifactLocation": {"uri": "spoke.tf"}, "region": {"startLine": 56}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert!(steps.last().unwrap()["location"]["message"]["text"].as_str().unwrap().starts_with("DROP route"));
}

#[test]
fn annotations_name_a_file_from_the_root_of_the_repository() {
    let workspace = incident();
    let root = workspace.write("docs/README", "").0.path().canonicalize().unwrap();
    for plan in ["../plan.json", root.join("plan.json").to_str().unwrap()] {
        for (format, place) in [("sarif", "\"uri\": \"spoke.tf\""), ("github", "file=spoke.tf,")] {
            let run = support::willjoin(root.join("docs")).run(&["check", plan, "--format", format]);
            assert!(run.stdout.contains(place), "{}", run.stdout);
        }
    }
}

#[test]
fn a_report_never_replaces_an_input() {
    let workspace = incident();
    let plan = workspace.read("plan.json");
    let run = workspace.check(&["--output", "json=./plan.json"]);
    assert!(run.code == 2 && run.stderr.contains("plan.json is an input"), "{}", run.stderr);
    assert_eq!(workspace.read("plan.json"), plan);
}

#[test]
fn junit_fails_on_an_error_and_never_passes_an_unknown() {
    assert!(report(&incident(), "junit").contains("failures=\"1\""));
    assert!(report(&Workspace::of("azure-hub-outside-plan"), "junit").contains("errors=\"1\""));
    let clean = report(&Workspace::of("azure-default-cluster"), "junit");
    assert!(
        ["tests=\"1\"", "errors=\"0\"", "failures=\"0\""].iter().all(|count| clean.contains(count)),
        "{clean}"
    );
}

#[test]
fn the_other_formats_name_the_fault() {
    let expected = [
        ("markdown", "| clus-non-prod-cluster | **fail** | blocked | ok | ok | ok |"),
        (
            "github",
            "::error file=spoke.tf,line=56,title=willjoin error%3A vnet-route-shadows-private-endpoint::nodes of",
        ),
        ("html", "<small>instead of the private endpoint's /32 route</small>"),
        ("prometheus", "willjoin_last_run_timestamp_seconds 1800000000\n"),
        ("prometheus", "cluster_name=\"clus-non-prod-cluster\",verdict=\"fail\"} 1\n"),
    ];
    for (format, line) in expected {
        assert!(report(&incident(), format).contains(line), "{format} lacks {line}");
    }
}

#[test]
fn a_drawn_path_reaches_its_destination_before_the_reply_is_dropped() {
    let html = report(&Workspace::of("aws-tgw-no-return-route"), "html");
    assert!(html.find("<b>to</b>").unwrap() < html.find("<b>reply · dropped here</b>").unwrap());
}

#[test]
fn a_hostile_name_stays_plain_text_in_every_format() {
    let workspace = incident();
    let name = "<img src=x>\"|[a](b)```\x1b[31m\n::error::x\r\n##vso[task.complete]@team";
    workspace.edit("azurerm_kubernetes_cluster.main", |change| {
        change["after"]["default_node_pool"][0]["name"] = name.into()
    });
    workspace.edit("azurerm_kubernetes_cluster.main", |change| change["after"]["name"] = name.into());
    for format in FORMATS {
        let report = report(&workspace, format);
        assert!(report.contains("img src=x"), "{format} does not show the name");
        assert!(!report.contains(['\x1b', '\r']), "{format}");
        assert!(!report.lines().any(|line| line.trim_start().starts_with("::error::x")), "{format}");
        // Azure Pipelines obeys this anywhere in a line.
        assert!(!report.contains("##vso["), "{format}");
    }
    for format in ["html", "junit"] {
        assert!(!report(&workspace, format).contains("<img"), "{format}");
    }
    let markdown = report(&workspace, "markdown");
    let prose: String = markdown.split("````").step_by(2).collect();
    assert!(prose.contains("\\<img src=x\\>\"\\|\\[a\\](b)\\`\\`\\`") && !prose.contains("@team"), "{prose}");
    assert!(report(&workspace, "prometheus").contains("<img src=x>\\\"|"));
    let json: Value = serde_json::from_str(&report(&workspace, "json")).unwrap();
    assert_eq!(json["clusters"][0]["name"], name);
}

#[test]
fn a_sensitive_value_is_in_no_format() {
    let workspace = Workspace::of("azure-hub-outside-plan");
    workspace.edit("azurerm_route.default", |change| {
        change["after_sensitive"] = json!({"next_hop_in_ip_address": true})
    });
    for format in FORMATS {
        assert!(!report(&workspace, format).contains("10.0.0.4"), "{format}");
    }
}

fn incident_named(name: &str) -> Workspace {
    let workspace = incident();
    workspace.edit("azurerm_kubernetes_cluster.main", |change| change["after"]["name"] = name.into());
    workspace
}

#[test]
fn no_name_starts_a_workflow_command() {
    for name in ["::error::x", "a\n::stop-commands::x", "  ::warning::x"] {
        let text = report(&incident_named(name), "text");
        assert!(
            text.contains("::x") && !text.lines().any(|line| line.trim_start().starts_with("::")),
            "{text}"
        );
    }
}

#[test]
fn junit_holds_no_character_that_xml_forbids() {
    let xml = report(&incident_named("a\u{fffe}b\u{ffff}c\u{1}d"), "junit");
    assert!(xml.contains("<failure") && !xml.contains(['\u{fffe}', '\u{ffff}', '\u{1}']), "{xml}");
}
