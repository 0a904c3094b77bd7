//! Plans that hold many independent scenarios, each judged by its row in `expect.txt`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::plans;
use crate::support::willjoin;

const CAUSES_READ: usize = 3;

/// The findings of one instance of `module.case`.
pub(crate) struct Scenario<'a> {
    prefix: String,
    findings: Vec<&'a Value>,
}

fn scenario_of(id: &Value) -> Option<&str> {
    id.as_str()?.strip_prefix("module.case[\"")?.split('"').next()
}

fn causes(finding: &Value) -> impl Iterator<Item = &Value> {
    finding["cause"].as_array().into_iter().flatten().map(|cause| &cause["id"])
}

impl<'a> Scenario<'a> {
    pub(crate) fn of(report: &'a Value, name: &str) -> Self {
        let is_here = |finding: &&Value| {
            let clusters = finding["clusters"].as_array().into_iter().flatten();
            !crate::support::is_incidental(finding)
                && clusters.chain(causes(finding)).any(|id| scenario_of(id) == Some(name))
        };
        let findings = report["findings"].as_array().into_iter().flatten().filter(is_here).collect();
        Self { prefix: format!("module.case[\"{name}\"]."), findings }
    }

    /// Whether the findings are what a row expects. `plans/README.md` describes the rows.
    pub(crate) fn meets(&self, row: &[&str]) -> bool {
        let gravest =
            ["error", "unknown", "warning"].into_iter().find(|severity| self.with(severity).count() > 0);
        match *row {
            ["quiet"] => gravest.is_none(),
            ["pass"] => matches!(gravest, None | Some("warning")),
            [severity, rule, cause] => {
                let cause = format!("{}{cause}", self.prefix);
                let blames = |finding: &Value| causes(finding).take(CAUSES_READ).any(|id| *id == cause);
                gravest == Some(severity)
                    && self.with(severity).any(|finding| finding["rule"] == rule && blames(finding))
                    && self.with("error").all(blames)
            }
            _ => false,
        }
    }

    fn with(&self, severity: &str) -> impl Iterator<Item = &'a Value> {
        self.findings.iter().copied().filter(move |finding| finding["severity"] == severity)
    }

    fn describe(&self) -> String {
        let line = |finding: &&Value| {
            let causes: Vec<_> = causes(finding).take(CAUSES_READ).filter_map(Value::as_str).collect();
            let causes = causes.join(", ").replace(&self.prefix, "");
            format!("\n    {} {} on {causes}: {}", finding["severity"], finding["rule"], finding["message"])
        };
        self.findings.iter().map(line).collect()
    }
}

/// Fails with every scenario of the report that misses its row, or has none.
pub(crate) fn assert_rows(report: &Value, table: &str) {
    let rows = table.lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<Vec<&str>> = rows.map(|line| line.split_whitespace().collect()).collect();
    let mut untested: BTreeSet<_> = report["clusters"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|cluster| scenario_of(&cluster["id"]))
        .collect();
    let mut misses = Vec::new();
    for (name, expected) in rows.iter().filter_map(|row| row.split_first()) {
        let scenario = Scenario::of(report, name);
        // A misspelt name must not count as quiet. Scenarios named `*-only` may have no cluster.
        let exists = untested.remove(name) || name.ends_with("-only");
        if !exists || !scenario.meets(expected) {
            misses.push(format!("{name}: wanted {}{}", expected.join(" "), scenario.describe()));
        }
    }
    assert!(misses.is_empty(), "{} scenarios miss:\n{}", misses.len(), misses.join("\n"));
    assert!(untested.is_empty(), "no row for {untested:?}");
}

fn check(name: &str) -> Value {
    willjoin(plans(name)).check(&["plan.json.gz"]).json()
}

fn assert_plan(name: &str) {
    assert_rows(&check(name), &std::fs::read_to_string(plans(name).join("expect.txt")).unwrap());
}

#[test]
fn routes() {
    assert_plan("routes");
}

#[test]
fn security_groups() {
    assert_plan("security");
}

#[test]
fn firewalls() {
    assert_plan("firewall");
}

#[test]
fn transit_through_a_hub() {
    assert_plan("transit");
}

#[test]
fn dns() {
    assert_plan("dns");
}

#[test]
fn cluster_settings() {
    assert_plan("cluster");
}

#[test]
fn changes_to_what_exists() {
    assert_plan("changes");
}

#[test]
fn data_sources_ids_and_lone_pools() {
    assert_plan("lookups");
}

#[test]
fn random_names_and_provider_aliases() {
    assert_plan("styles");
}

#[test]
fn azurerm_3_under_opentofu() {
    assert_plan("legacy");
}

#[test]
fn azurerm_5() {
    assert_plan("azurerm5");
}

#[test]
fn azapi() {
    assert_plan("azapi");
}

#[test]
fn azapi_changes() {
    assert_plan("azapi-changes");
}

#[test]
fn a_vnet_local_finding_lists_the_other_endpoints_that_the_route_covers() {
    let report = check("routes");
    let notes = |name| Scenario::of(&report, name).findings[0]["notes"].to_string();
    assert!(notes("endpoint-local-route").contains("drops traffic to these private endpoints: pe-registry"));
    assert!(notes("endpoint-policy-off").contains("goes around the firewall: pe-registry"));
}

#[test]
fn the_symptom_is_that_of_the_first_check_of_the_bootstrap_script_to_fail() {
    let (dns, security) = (check("dns"), check("security"));
    for (report, name, status) in [
        (&security, "platform-imds", "234"),
        (&security, "deny-first", "50"),
        (&security, "endpoint-outbound", "51 or 124"),
        (&dns, "proxy-off", "50"),
        (&dns, "proxy-system-zone", "52"),
        (&dns, "isolated-local-route", "211"),
    ] {
        let symptom = Scenario::of(report, name).findings[0]["symptom"].to_string();
        assert!(symptom.contains(&format!("exit status {status}")), "{name}: {symptom}");
    }
}

#[test]
fn a_version_on_the_command_line_rehearses_an_upgrade() {
    let rehearse = |version| {
        willjoin(plans("azapi-changes")).check(&["plan.json.gz", "--kubernetes-version", version]).json()
    };
    let skipped = ["error", "minor-version-skipped", "azapi_update_resource.version"];
    assert!(Scenario::of(&rehearse("1.33"), "untouched").meets(&["quiet"]));
    assert!(Scenario::of(&rehearse("1.34"), "untouched").meets(&skipped));
}

#[test]
fn without_sources_no_scenario_gets_the_opposite_verdict() {
    let nowhere = tempfile::tempdir().unwrap();
    for name in [
        "routes", "security", "firewall", "dns", "cluster", "changes", "lookups", "legacy", "styles", "azapi",
    ] {
        let blind =
            willjoin(plans(name)).check(&["plan.json.gz", "--source-dir", nowhere.path().to_str().unwrap()]);
        let (blind, sighted) = (blind.json(), check(name));
        for cluster in blind["clusters"].as_array().unwrap() {
            let same =
                sighted["clusters"].as_array().unwrap().iter().find(|other| other["id"] == cluster["id"]);
            assert!(
                cluster["verdict"] == "unknown"
                    || same.is_some_and(|same| same["verdict"] == cluster["verdict"]),
                "{cluster}"
            );
        }
    }
}
