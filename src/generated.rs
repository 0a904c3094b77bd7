//! Keeps the generated files of `docs/` in step with the code. `UPDATE_DOCS=1 cargo test` rewrites them.

use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

pub(crate) fn assert_current(file: &str, content: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, content).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(written == content, "{file} is out of date: run UPDATE_DOCS=1 cargo test --bin willjoin");
}

pub(crate) fn assert_schema<T: JsonSchema>(file: &str) {
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>();
    assert_current(file, &(serde_json::to_string_pretty(&schema).unwrap() + "\n"));
}
