//! Real plans to read, and a short way to write down what they should give.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use willjoin_records::{Part, Value};
use willjoin_terraform::{Document, Sources};

pub(crate) const INCIDENT: &str = "azure-incident-vnet-local-route";

pub(crate) fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases").join(name)
}

pub(crate) fn plan_json(name: &str) -> String {
    fs::read_to_string(case(name).join("plan.json")).unwrap()
}

/// A root module with one resource for each construct.
pub(crate) fn constructs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/plans/constructs")
}

pub(crate) fn with_sources(directory: impl AsRef<Path>) -> Document {
    let json = fs::read_to_string(directory.as_ref().join("plan.json")).unwrap();
    Document::parse("plan.json", json, Sources::Directory(directory.as_ref())).unwrap()
}

pub(crate) fn without_sources(json: impl ToString) -> Document {
    Document::parse("plan.json", json.to_string(), Sources::None).unwrap()
}

/// A copy of a directory, for a test to change.
pub(crate) fn copy_of(directory: &Path) -> TempDir {
    fn copy(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() {
                copy(&from, &to);
            } else {
                fs::copy(from, to).unwrap();
            }
        }
    }
    let target = TempDir::with_prefix("with space ").unwrap();
    copy(directory, target.path());
    target
}

pub(crate) fn edit(directory: &TempDir, file: &str, old: &str, new: &str) {
    let path = directory.path().join(file);
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains(old), "{file} lacks {old}");
    fs::write(path, text.replace(old, new)).unwrap();
}

/// An attribute, as [`brief`] writes it.
pub(crate) fn get(document: &Document, address: &str, attribute: &str) -> String {
    brief(&document.resource(address).unwrap().get(attribute))
}

/// Writes a symbol as `<address.attribute>` and something unknown as `?`. Empty fields are left out.
pub(crate) fn brief(value: &Value) -> String {
    match value {
        Value::String(text) => text.to_string(),
        Value::Number(number) => number.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(brief).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| (key, brief(value)));
            let filled = entries.filter(|(_, text)| !matches!(text.as_str(), "" | "[]" | "Null" | "Unset"));
            format!(
                "{{{}}}",
                filled.map(|(key, text)| format!("{key}: {text}")).collect::<Vec<_>>().join(", ")
            )
        }
        Value::Symbol(symbol) => format!("<{symbol}>"),
        Value::Derived(symbol) => format!("from <{symbol}>"),
        Value::Template(parts) => parts
            .iter()
            .map(|part| match part {
                Part::Text(text) => text.to_string(),
                Part::Symbol(symbol) => format!("<{symbol}>"),
                Part::Unknown(_) => "?".into(),
            })
            .collect(),
        Value::Encoded(encoding, inner) => format!("{encoding:?}({})", brief(inner)),
        Value::Unknown(_) => "?".into(),
        Value::Null | Value::Bool(_) | Value::Unset => format!("{value:?}"),
    }
}
