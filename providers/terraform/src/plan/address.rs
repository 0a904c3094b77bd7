//! Instance keys and module addresses, spelled as Terraform spells them.

use std::fmt::{self, Write};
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
        let name = match self {
            Self::Index(index) => return write!(f, "[{index}]"),
            Self::Name(name) => name.replace("${", "$${").replace("%{", "%%{"),
        };
        f.write_str("[\"")?;
        for character in name.chars() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", character.escape_default())?,
                _ if character.is_control() => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_str("\"]")
    }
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
