//! Instance keys and module addresses, spelled as Terraform spells them.

use std::fmt;
use std::sync::Arc;

use serde::Deserialize;

/// What tells the instances of one block apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(untagged)]
pub(crate) enum Key {
    /// From `count`.
    Index(usize),
    /// From `for_each`.
    Name(Arc<str>),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Name(name) => write!(f, "[\"{}\"]", escaped(name)),
        }
    }
}

/// Text as it stands between quotes.
pub(crate) fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.replace("${", "$${").replace("%{", "%%{").chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            _ if character.is_control() => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The address of a resource block within its module.
pub(crate) fn block_name(is_data: bool, kind: &str, name: &str) -> String {
    [if is_data { "data." } else { "" }, kind, ".", name].concat()
}

/// The address of something in the module instance at `module`, which is empty for the root.
pub(crate) fn within(module: &str, name: &str, key: Option<&Key>) -> String {
    let mut address = [module, if module.is_empty() { "" } else { "." }, name].concat();
    address.extend(key.map(Key::to_string));
    address
}
