//! Files as a patch would leave them, held in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Texts that stand in for files, by their real paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Drafts(pub BTreeMap<PathBuf, Arc<str>>);

impl Drafts {
    pub fn get(&self, path: &Path) -> Option<&str> {
        let real = (!self.0.is_empty()).then(|| path.canonicalize().ok())??;
        self.0.get(&real).map(|text| &**text)
    }

    /// The draft of a file, or else the file.
    pub fn read(&self, path: &Path) -> Result<String, willjoin_text::Error> {
        self.get(path).map_or_else(
            || willjoin_text::read_text(path, willjoin_text::MAX_BYTES),
            |text| Ok(text.to_owned()),
        )
    }
}

/// One file's text, as a source read it and as an edit leaves it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewritten {
    pub file: PathBuf,
    pub before: String,
    pub after: String,
}
