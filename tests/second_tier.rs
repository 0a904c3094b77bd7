//! willjoin before the real tools around it. `tests/tools/second-tier` installs them and runs these.

#![cfg(test)]

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use support::{Workspace, cases, root, willjoin};

/// Runs a command, which must be installed and must succeed.
fn succeed(command: &mut Command) {
    let output = command.current_dir(root()).output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&text));
}

/// Writes the report of every case in one format.
fn reports(format: &str, folder: &Path) -> Vec<PathBuf> {
    let write = |(case, expect): (PathBuf, Value)| {
        let path = folder.join(case.file_name().unwrap()).with_extension("json");
        let inputs = expect["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let arguments: Vec<_> = ["check", "--format", format].into_iter().chain(inputs).collect();
        fs::write(&path, willjoin(&case).run(&arguments).stdout).unwrap();
        path
    };
    cases("")
        .into_iter()
        .filter(|(_, expect)| !expect["verdict"].to_string().contains("refused"))
        .map(write)
        .collect()
}

#[test]
#[ignore = "second tier: needs check-jsonschema and the SARIF schema"]
fn reports_and_configuration_fit_their_schemas() {
    let sarif =
        std::env::var("WILLJOIN_SARIF_SCHEMA").expect("WILLJOIN_SARIF_SCHEMA names the official schema");
    for (format, schema) in [("sarif", &*sarif), ("json", "docs/schemas/report.json")] {
        let folder = tempfile::tempdir().unwrap();
        succeed(
            Command::new("check-jsonschema")
                .args(["--regex-variant", "nonunicode", "--schemafile", schema])
                .args(reports(format, folder.path())),
        );
    }
    succeed(Command::new("check-jsonschema").args([
        "--schemafile",
        "docs/schemas/willjoin.toml.json",
        "examples/config/willjoin.toml",
    ]));
}

#[test]
#[ignore = "second tier: needs actionlint and check-jsonschema"]
fn the_pipeline_recipes_pass_their_linters() {
    succeed(
        Command::new("actionlint")
            .args(["examples/recipes/github/pull-request.yml", "examples/recipes/github/nightly.yml"]),
    );
    let recipes = [
        ("vendor.github-actions", "action.yml"),
        ("vendor.gitlab-ci", "examples/recipes/gitlab/gitlab-ci.yml"),
        ("vendor.azure-pipelines", "examples/recipes/azure-pipelines/azure-pipelines.yml"),
        ("vendor.azure-pipelines", "examples/recipes/azure-pipelines/bicep.yml"),
    ];
    for (schema, file) in recipes {
        succeed(Command::new("check-jsonschema").args(["--builtin-schema", schema, file]));
    }
}

#[test]
#[ignore = "second tier: needs Terraform, the providers and the vendors' API models"]
fn every_type_and_field_of_the_vendors_is_classified() {
    succeed(&mut Command::new(root().join("tests/tools/check-schemas")));
}

#[test]
#[ignore = "second tier: needs promtool"]
fn metrics_and_alert_rules_pass_promtool() {
    let folder = tempfile::tempdir().unwrap();
    for report in reports("prometheus", folder.path()) {
        succeed(Command::new("promtool").args(["check", "metrics"]).stdin(fs::File::open(report).unwrap()));
    }
    succeed(Command::new("promtool").args(["check", "rules", "examples/recipes/prometheus/alerts.yml"]));
    succeed(Command::new("promtool").args(["test", "rules", "tests/alerts.yml"]));
}

#[test]
#[ignore = "second tier: needs Chromium"]
fn the_html_report_of_500_clusters_works_in_chromium() {
    let workspace = Workspace::of("azure-incident-vnet-local-route");
    let mut plan: Value =
        serde_json::from_slice(&fs::read(support::case("azure-default-cluster").join("plan.json")).unwrap())
            .unwrap();
    let resources = plan["resource_changes"].as_array_mut().unwrap();
    let cluster = resources.remove(
        resources.iter().position(|resource| resource["type"] == "azurerm_kubernetes_cluster").unwrap(),
    );
    resources.extend((1..500).map(|number| {
        let mut copy = cluster.clone();
        (copy["address"], copy["index"]) =
            (json!(format!("{}[{number}]", cluster["address"].as_str().unwrap())), json!(number));
        copy["change"]["after"]["name"] = json!(format!("team-{number:03}"));
        copy
    }));
    let denied = json!({"permission": "eks:ListClusters", "reason": "HTTP 403 AccessDeniedException"});
    let scope = json!({
        "cloud": "aws",
        "name": "111111111111/eu-west-1",
        "taken_at": jiff::Timestamp::now(),
        "listings": [{"call": "eks:ListClusters", "gap": denied}],
    });
    workspace.write("fleet/snapshot.json", json!({"willjoin_snapshot": 1, "scopes": [scope]}).to_string());
    workspace.write("fleet/plan.json", plan.to_string()).check(&["fleet", "--output", "html=report.html"]);
    let (report, screenshots) = (workspace.0.path().join("report.html"), env!("CARGO_TARGET_TMPDIR"));
    succeed(Command::new(root().join("tests/tools/drive-report")).arg(report).args(["500", screenshots]));
}

/// Runs a tool on willjoin while moto is up, with this folder applied to it, or nothing.
fn against_moto(applied: Option<&Path>, tool: &str, arguments: &[&str]) {
    let nothing = tempfile::tempdir().unwrap();
    fs::write(nothing.path().join("main.tf"), "").unwrap();
    let mut lab = Command::new(root().join("tests/tools/plan-aws"));
    lab.arg("--apply").arg(applied.unwrap_or(nothing.path()));
    succeed(lab.args(["--", tool, env!("CARGO_BIN_EXE_willjoin")]).args(arguments));
}

#[test]
#[ignore = "second tier: needs Terraform, OpenTofu, Terragrunt and moto"]
fn each_hook_stops_a_broken_cluster_and_applies_its_twin() {
    for hook in ["terraform", "tofu", "terragrunt"] {
        against_moto(None, "tests/tools/try-hooks", &[hook]);
    }
}

#[test]
#[ignore = "second tier: needs Terraform and moto"]
fn each_pipeline_stops_a_broken_cluster_and_passes_its_twin() {
    against_moto(None, "tests/tools/try-pipelines", &[]);
}

#[test]
#[ignore = "second tier: needs moto, kubectl and a Pushgateway"]
fn the_scheduled_recipes_keep_a_baseline_and_deliver_their_metrics() {
    against_moto(Some(&support::case("aws-private-nat")), "tests/tools/try-schedules", &[]);
}

#[test]
#[ignore = "second tier: needs etcd, kube-apiserver and kubectl"]
fn an_api_server_admits_the_kubernetes_recipes() {
    succeed(&mut Command::new(root().join("tests/tools/try-manifests")));
}

#[test]
#[ignore = "second tier: needs bash and tar, and packs a debug build"]
fn the_release_archive_works_outside_the_checkout() {
    let folder = tempfile::tempdir().unwrap();
    let mut build = Command::new(root().join("scripts/build-archive"));
    succeed(build.arg(folder.path()).arg(env!("CARGO_BIN_EXE_willjoin")));
    let archive = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    succeed(Command::new(root().join("tests/tools/try-install")).arg("archive").arg(archive));
}
