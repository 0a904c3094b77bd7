//! Each cluster of the plans that hold many, and what reports say.

use serde_json::Value;

use crate::state::{list, read};
use crate::support::{blames, case, willjoin};

/// Each cluster must have the findings that name it in `expect.json`, and no other but notes.
fn assert_each_cluster(name: &str) {
    let (expect, report) = (read(name, "expect.json"), willjoin(case(name)).check(&["plan.json"]).json());
    let fits = |found: &Value, wanted: &Value| {
        found["rule"] == wanted["rule"] && found["severity"] == wanted["severity"] && blames(found, wanted)
    };
    let (mut misses, mut judged) = (Vec::new(), 0);
    for cluster in list(&report["clusters"]) {
        let wanted: Vec<_> =
            list(&expect["findings"]).filter(|wanted| wanted["cluster"] == cluster["name"]).collect();
        let is_own = |found: &&Value| list(&found["clusters"]).any(|id| *id == cluster["id"]);
        let found: Vec<_> = list(&report["findings"])
            .filter(is_own)
            .filter(|found| !crate::support::is_incidental(found))
            .collect();
        let has = |severity| wanted.iter().any(|wanted| wanted["severity"] == severity);
        let verdict = if has("error") {
            "fail"
        } else if has("unknown") {
            "unknown"
        } else {
            "pass"
        };
        let is_right = cluster["verdict"] == verdict
            && wanted.iter().all(|wanted| found.iter().any(|found| fits(found, wanted)))
            && found
                .iter()
                .all(|found| found["severity"] == "note" || wanted.iter().any(|wanted| fits(found, wanted)));
        if !is_right {
            let told: Vec<_> = found
                .iter()
                .map(|found| format!("{} on {}", found["rule"], found["cause"][0]["id"]))
                .collect();
            misses.push(format!("{}: {told:?}", cluster["name"]));
        }
        judged += wanted.len();
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
    assert_eq!(judged, list(&expect["findings"]).count(), "a finding names no cluster of the report");
}

#[test]
fn each_network_scenario_has_its_verdict_and_cause() {
    assert_each_cluster("aws-network-scenarios");
}

#[test]
fn each_node_scenario_has_its_verdict_and_cause() {
    assert_each_cluster("aws-node-scenarios");
}

#[test]
fn without_sources_no_scenario_has_the_opposite_verdict() {
    let nowhere = tempfile::tempdir().unwrap();
    for name in ["aws-network-scenarios", "aws-node-scenarios"] {
        let full = willjoin(case(name)).check(&["plan.json"]).json();
        let bare = willjoin(case(name))
            .check(&["plan.json", "--source-dir", nowhere.path().to_str().unwrap()])
            .json();
        for (full, bare) in list(&full["clusters"]).zip(list(&bare["clusters"])) {
            assert!(bare["verdict"] == full["verdict"] || bare["verdict"] == "unknown", "{bare}");
        }
    }
}

#[test]
fn a_secret_in_user_data_is_in_no_report() {
    let sources = std::fs::read_to_string(case("aws-node-scenarios").join("user_data.tf")).unwrap();
    assert!(sources.contains("hunter2"));
    for format in ["text", "json"] {
        let run = willjoin(case("aws-node-scenarios")).run(&["check", "plan.json", "--format", format]);
        assert!(run.stdout.contains("proxy-nowhere") && !run.stdout.contains("hunter2"));
    }
}

#[test]
fn one_broken_zone_is_named() {
    let run = willjoin(case("aws-nested-modules-third-zone")).run(&["check", "plan.json"]);
    assert!(run.stdout.contains("eu-central-1c") && !run.stdout.contains("eu-central-1a"), "{}", run.stdout);
}

#[test]
fn a_trace_from_a_subnet_uses_its_endpoints() {
    let status = |host: &str| {
        let arguments =
            ["trace", "plan.json", "--from", "aws_subnet.private[0]", "--to", host, "--format", "json"];
        willjoin(case("aws-endpoints")).run(&arguments).json()["status"].clone()
    };
    assert_eq!(status("logs.eu-west-1.amazonaws.com:443"), "open");
    assert_eq!(status("ours.s3.eu-west-1.amazonaws.com:443"), "open");
    assert_eq!(status("ours.s3.eu-west-2.amazonaws.com:443"), "blocked");
}
