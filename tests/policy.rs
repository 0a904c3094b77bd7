//! `willjoin.toml`: severities, waivers, layers, assumptions and further needs.

#![cfg(test)]

mod support;

use serde_json::json;
use support::{Workspace, findings};

const INCIDENT: &str = "azure-incident-vnet-local-route";
const RULE: &str = "vnet-route-shadows-private-endpoint";
const WAIVER: &str =
    "[[waiver]]\nrule = \"vnet-route-*\"\nresource = \"azurerm_route.*\"\nreason = \"NET-12\"\n";

fn with_config(case: &str, config: &str) -> Workspace {
    let workspace = Workspace::of(case);
    workspace.write("willjoin.toml", config);
    workspace
}

#[test]
fn a_waived_finding_is_shown_and_does_not_count() {
    let workspace = with_config(INCIDENT, WAIVER);
    let run = workspace.check(&[]);
    assert_eq!((run.code, findings(&run)), (0, vec![format!("waived error {RULE}")]));
    assert_eq!(run.json()["findings"][0]["waiver"]["reason"], "NET-12");
    assert!(workspace.willjoin().run(&["check", "plan.json"]).stdout.contains("(waived: NET-12)"));
}

#[test]
fn a_waiver_for_something_else_is_reported_as_unused() {
    for other in
        [WAIVER.replace("azurerm_route.*", "azurerm_route.other"), format!("{WAIVER}cluster = \"prod-*\"\n")]
    {
        let run = with_config(INCIDENT, &format!("\n{other}")).check(&[]);
        assert_eq!(run.code, 1);
        let unused = &run.json()["findings"][1];
        assert_eq!(
            (&unused["rule"], &unused["cause"][0]["line"]),
            (&json!("policy-entry-unused"), &json!(2))
        );
    }
}

#[test]
fn a_rule_can_be_made_graver_or_milder() {
    let graded =
        |case, level| with_config(case, &format!("[severity]\n{RULE} = \"{level}\"\n")).check(&[]).code;
    assert_eq!(graded(INCIDENT, "warning"), 0);
    assert_eq!(graded("azure-incident-policies-disabled", "error"), 1);
}

#[test]
fn the_file_is_found_above_the_input_in_any_encoding() {
    let workspace = Workspace::of(INCIDENT);
    let utf16: Vec<u8> = format!("\u{feff}{}", WAIVER.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    workspace.write("willjoin.toml", utf16).write("envs/prod/plan.json", workspace.read("plan.json"));
    assert_eq!(workspace.willjoin().check(&["envs/prod/plan.json"]).code, 0);
}

#[test]
fn a_central_file_can_forbid_local_waivers_however_it_is_named() {
    let local = format!("{WAIVER}[severity]\n{RULE} = \"note\"\n");
    let workspace = with_config(INCIDENT, &local);
    workspace.write("central/policy.toml", "forbid_local_waivers = true\n");
    let forbidden = "open warning policy-entry-forbidden".to_owned();
    let expected = vec![format!("open error {RULE}"), forbidden.clone(), forbidden];
    assert_eq!(findings(&workspace.check(&["--config", "central/policy.toml"])), expected);
    assert_eq!(
        findings(&workspace.willjoin().env("WILLJOIN_CONFIG", "central/policy.toml").check(&["plan.json"])),
        expected
    );
    workspace.write("willjoin.toml", format!("extends = \"central/policy.toml\"\n{local}"));
    assert_eq!(findings(&workspace.check(&[])), expected);

    workspace.write("central/policy.toml", format!("forbid_local_waivers = true\n{WAIVER}"));
    assert_eq!(workspace.check(&[]).code, 0, "its own waivers hold");
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    let mistakes = [
        (
            "\n\n[[waiver]]\nrule = \"x\"\nresource = \"*\"\nreason = \"r\"",
            "willjoin.toml:3: there is no rule `x`",
        ),
        ("[severity]\nrouting-loop = \"fatal\"", "willjoin.toml:2: unknown variant `fatal`"),
        ("\n[[waivers]]", "willjoin.toml:2: unknown field `waivers`"),
        (&WAIVER.replace("NET-12", " "), "willjoin.toml:1: `reason` must say why"),
        (&format!("{WAIVER}expires = \"soon\""), "willjoin.toml:1: `expires` must be a date"),
        (
            "[[assumption]]\nat = \"10.0.0.4\"\npasses = [\"https://x\"]\nreason = \"r\"",
            "`https://x` is not HOST",
        ),
        ("version = 2\nfuture = true", "willjoin.toml: its version is 2"),
        ("extends = \"nowhere.toml\"", "willjoin.toml:1: nowhere.toml"),
    ];
    for (config, message) in mistakes {
        let run = with_config(INCIDENT, config).check(&[]);
        assert!(run.code == 2 && run.stderr.contains(message), "{config}\n{}", run.stderr);
    }
}

#[test]
fn the_lines_that_an_unknown_prints_settle_it() {
    let mut settled = 0;
    for (folder, expect) in
        support::cases("").into_iter().filter(|(_, expect)| expect["verdict"] == "unknown")
    {
        let workspace = Workspace::of(folder.file_name().unwrap().to_str().unwrap());
        let arguments: Vec<_> =
            expect["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        let mut config = String::new();
        // Settling one gap can uncover the next.
        let is_settled = (0..4).any(|_| {
            let report = workspace.write("willjoin.toml", &config).willjoin().check(&arguments).json();
            let suggested: Vec<_> = report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(|finding| finding["settle_with"].as_str())
                .collect();
            for lines in &suggested {
                config += &(lines.replace("reason = \"\"", "reason = \"checked\"") + "\n");
            }
            settled += usize::from(report["verdict"] != "unknown");
            suggested.is_empty()
        });
        assert!(is_settled, "{}:\n{config}", folder.display());
    }
    assert!(settled > 3);
}

#[test]
fn no_suggestion_drops_a_pool() {
    let workspace = Workspace::of("azure-inline-subnets-fallback-nsg");
    let run = workspace.check(&["--source-dir", ".git"]);
    assert_eq!((run.code, findings(&run)), (3, vec!["open unknown input-incomplete".to_owned()]));
    assert_eq!(run.json()["findings"][0]["settle_with"], json!(null));
    assert!(run.json()["findings"][0]["fix"].as_str().unwrap().contains("--source-dir"));

    let unread_subnets = Workspace::of("aws-existing-vpc-lookups").check(&[]);
    assert_eq!(
        (unread_subnets.code, &unread_subnets.json()["findings"][0]["settle_with"]),
        (3, &json!(null))
    );
}

#[test]
fn a_file_governs_only_the_inputs_beneath_it() {
    let tree = Workspace::of("azure-default-cluster");
    tree.add(INCIDENT, "dev").add(INCIDENT, "prod").write("dev/willjoin.toml", WAIVER);
    assert_eq!(tree.willjoin().check(&["dev"]).code, 0);
    for inputs in
        [&["."][..], &["dev/plan.json", "prod/plan.json"], &["prod", "dev"], &["dev", "dev/../prod"]]
    {
        let mut found = findings(&tree.willjoin().check(inputs));
        found.retain(|finding| finding.contains(RULE));
        assert!(found.contains(&format!("open error {RULE}")), "{inputs:?}: {found:?}");
    }
    assert_eq!(support::willjoin(tree.0.path().join("dev")).check(&["../prod/plan.json"]).code, 1);
}

/// A spoke whose default route leads to 10.0.0.4, in a hub that the plan does not hold.
fn behind_an_appliance(assumption: &str) -> Workspace {
    with_config(
        "azure-hub-outside-plan",
        &format!("[[assumption]]\nat = \"10.0.0.4\"\nreason = \"r\"\n{assumption}"),
    )
}

#[test]
fn an_assumption_settles_only_the_hosts_that_it_lists() {
    let run = behind_an_appliance("passes = [\"*.azmk8s.io:443\", \"mcr.microsoft.com\"]").check(&[]);
    assert_eq!((run.code, &run.json()["clusters"][0]["needs"]["api-server"]["status"]), (3, &json!("open")));
    assert_eq!(run.json()["clusters"][0]["needs"]["egress"]["open"], 1);
    assert!(run.json()["assumptions"][0].as_str().unwrap().starts_with("10.0.0.4 passes *.azmk8s.io:443"));
}

#[test]
fn authorized_ranges_are_checked_against_an_assumed_address() {
    let verdict = |leaves_from: &str| {
        let workspace = behind_an_appliance(&format!("passes = [\"*\"]\n{leaves_from}"));
        workspace.edit("azurerm_kubernetes_cluster.claims", |change| {
            change["after"]["api_server_access_profile"] =
                json!([{"authorized_ip_ranges": ["203.0.113.8/32"]}]);
        });
        findings(&workspace.check(&[]))
    };
    assert_eq!(verdict("leaves_from = [\"203.0.113.8\"]"), [""; 0]);
    assert_eq!(
        verdict("leaves_from = [\"203.0.113.8\", \"203.0.113.9\"]"),
        ["open error egress-address-not-authorized"]
    );
    assert_eq!(verdict(""), ["open unknown address-not-known"]);
}

#[test]
fn an_assumption_never_hides_a_drop_that_the_plan_shows() {
    let config =
        "[[assumption]]\nat = \"10.0.0.4\"\npasses = [\"*\"]\nforwards_to = \"vnet-hub\"\nreason = \"r\"\n";
    let run = with_config("azure-incident-hub-outside-plan", config).check(&[]);
    assert_eq!(findings(&run), [format!("open error {RULE}")]);
    assert_eq!(run.json()["clusters"][0]["needs"]["dns"]["status"], "open");
}

#[test]
fn a_team_can_add_needs_of_its_own() {
    let need = |fields: &str| {
        findings(&with_config("azure-firewall-fqdn-tag", &format!("[[need]]\n{fields}")).check(&[]))
    };
    assert_eq!(need("host = \"packages.microsoft.com\""), [""; 0]);
    assert_eq!(need("host = \"registry.example.com\"\nport = 5000"), ["open error firewall-denies-traffic"]);
    assert_eq!(
        need("host = \"registry.example.com\"\nport = 5000\nseverity = \"warning\""),
        ["open warning firewall-denies-traffic"]
    );
    assert_eq!(need("host = \"registry.example.com\"\nport = 5000\ncluster = \"other\""), [""; 0]);
}
