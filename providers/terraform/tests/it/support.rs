//! Access to the planned cases.

use std::fs;
use std::path::{Path, PathBuf};

use willjoin_terraform::{Document, Sources};

pub(crate) const INCIDENT: &str = "azure-incident-vnet-local-route";

pub(crate) fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases").join(name)
}

pub(crate) fn plan_json(name: &str) -> String {
    fs::read_to_string(case(name).join("plan.json")).unwrap()
}

pub(crate) fn without_sources(json: impl ToString) -> Document {
    Document::parse("plan.json", json.to_string(), Sources::None).unwrap()
}
