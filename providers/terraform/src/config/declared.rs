//! What a source file declares, when no plan says so.

use crate::syntax::{Block, SourceFile, json, native};

/// A `resource` or a `module` block.
#[derive(Debug, PartialEq, Eq)]
pub enum Declared {
    /// A resource of this type.
    Resource {
        /// Its type.
        kind: String,
        /// Its name.
        name: String,
        /// Its `type` argument, which is what counts for a provider such as azapi.
        api_type: Option<String>,
    },
    /// A module call.
    Module {
        /// Its name.
        name: String,
        /// Its `source` argument.
        source: String,
    },
}

/// The resources and module calls of one file, or `None` if it does not parse.
pub fn declared_in(name: &str, text: &str) -> Option<Vec<Declared>> {
    let parse = if name.ends_with(".json") { json::body } else { native::body };
    let body = parse(&SourceFile::new(name, text.to_owned())).ok()?;
    let declared = |block: &Block| {
        let argument = |name| block.body.string(name).map(ToString::to_string);
        match (&*block.kind, block.labels.as_slice()) {
            ("resource", [kind, name]) => Some(Declared::Resource {
                kind: kind.to_string(),
                name: name.to_string(),
                api_type: argument("type"),
            }),
            ("module", [name]) => {
                Some(Declared::Module { name: name.to_string(), source: argument("source")? })
            }
            _ => None,
        }
    };
    Some(body.blocks.iter().filter_map(declared).collect())
}
