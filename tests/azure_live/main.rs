//! The Azure reader, through the real binary, against a Resource Manager and an Entra ID on loopback.

#![cfg(test)]
// Only on Linux does SSL_CERT_FILE make the binary trust the server.
#![cfg(all(feature = "azure", target_os = "linux"))]

mod access;
mod cases;
mod credentials;
mod estate;
mod faults;
mod launch;
mod picking;
mod scale;
mod server;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use support::Run;

/// Each gap of a report, as `permission: reason`.
fn gaps(run: &Run) -> Vec<String> {
    let report = run.json();
    let gaps = list(&report["coverage"]).iter().flat_map(|scope| list(&scope["gaps"]));
    let mut gaps: Vec<_> =
        gaps.map(|gap| format!("{}: {}", text(&gap["permission"]), text(&gap["reason"]))).collect();
    gaps.sort();
    gaps.dedup();
    gaps
}

/// Each cluster of a report, as `name verdict`.
fn verdicts(run: &Run) -> Vec<String> {
    let report = run.json();
    let line = |cluster: &Value| format!("{} {}", text(&cluster["name"]), text(&cluster["verdict"]));
    list(&report["clusters"]).iter().map(line).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
