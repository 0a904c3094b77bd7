//! Reading AWS, through the real binary and the real SDK.
//!
//! `recorded` holds what moto answered, as `tests/tools/record-aws` left it. No test reaches a cloud.

#![cfg(test)]

mod access;
mod credentials;
mod exports;
mod faults;
mod hub;
mod launch;
mod moto;
mod reach;
mod server;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;

use std::io::Read;
use std::path::PathBuf;

use serde_json::Value;

use self::support::{Run, root};

/// The region and the account of the estate.
const REGION: &str = "eu-west-1";
const ACCOUNT: &str = "100000000001";

fn recorded(file: &str) -> PathBuf {
    root().join("tests/aws_live/recorded").join(file)
}

fn unpacked(file: &str) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(recorded(file)).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    text
}

/// The arguments for the plan that takes ECR off the hub's allow list.
fn hub_plan() -> [String; 3] {
    let text = |path: PathBuf| path.display().to_string();
    [
        text(recorded("estate-plan.json.gz")),
        "--source-dir".to_owned(),
        text(root().join("tests/aws_live/estate")),
    ]
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

/// Each cluster of a report, as `name verdict`.
fn verdicts(run: &Run) -> Vec<String> {
    let told = |cluster: &Value| {
        format!("{} {}", cluster["name"].as_str().unwrap(), cluster["verdict"].as_str().unwrap())
    };
    list(&run.json()["clusters"]).map(told).collect()
}

/// The distinct rules of a report's findings of one severity.
fn rules(report: &Value, severity: &str) -> std::collections::BTreeSet<String> {
    let own = list(&report["findings"]).filter(|finding| finding["severity"] == severity);
    own.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
}
