//! Source files by module, from the disk or from a saved plan.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use willjoin_model::Location;

use super::edits::Edits;
use super::{SourceTree, files};
use crate::limits::TEXT_BYTES;
use crate::syntax::{Body, SourceFile, json, native};
use crate::{Error, Limit, saved_plan};

const SAVED_SOURCES: &str = "tfconfig/";
const SAVED_MANIFEST: &str = "tfconfig/modules.json";
const INSTALLED_MANIFEST: &str = ".terraform/modules/modules.json";

/// Where a plan's `.tf` files are.
#[derive(Clone, Copy, Debug)]
pub enum Sources<'a> {
    /// Nowhere: only the references in the plan's JSON are followed.
    None,
    /// In the root module's directory. One that holds no `.tf` file is the same as [`Sources::None`].
    Directory(&'a Path),
    /// The same, but a module is left out if one of its files was edited after the plan was written.
    UneditedIn {
        /// The root module's directory.
        directory: &'a Path,
        /// The file that holds the plan's JSON, unless that came from a pipe.
        plan: Option<&'a std::fs::Metadata>,
    },
    /// In the saved plan that the JSON was made from.
    SavedPlan {
        /// The saved plan's content.
        bytes: &'a [u8],
        /// The root module's directory, for `file()` and for the paths that we print.
        directory: &'a Path,
    },
}

/// The files of a directory tree or of a saved plan.
pub(super) struct Store {
    pub tree: SourceTree,
    saved: Option<BTreeMap<String, Vec<u8>>>,
    /// The directory of each module that `terraform init` installed, by key.
    pub installed: HashMap<String, String>,
    edits: Option<Edits>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Installed {
    key: String,
    dir: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Manifest {
    Saved(Vec<Installed>),
    OnDisk {
        #[serde(rename = "Modules")]
        modules: Vec<Installed>,
    },
}

impl Store {
    pub(super) fn open(sources: Sources<'_>, timestamp: Option<&str>) -> Result<Option<Self>, Error> {
        let mut edits = None;
        let (tree, saved, manifest) = match sources {
            Sources::None => return Ok(None),
            Sources::Directory(directory) | Sources::UneditedIn { directory, .. } => {
                let tree = SourceTree::new(directory);
                let names = files::source_names(&tree.join("."))
                    .map_err(|cause| Error::SourceDirectory { directory: tree.display("."), cause })?;
                if names.is_empty() {
                    return Ok(None);
                }
                if let Sources::UneditedIn { plan, .. } = sources {
                    edits = Edits::new(plan, timestamp, names.iter().map(|name| tree.join(name)).collect());
                }
                let manifest = files::read(&tree.join(INSTALLED_MANIFEST)).ok().flatten();
                (tree, None, manifest)
            }
            Sources::SavedPlan { bytes, directory } => {
                let mut entries = saved_plan::entries(bytes, |name| name.starts_with(SAVED_SOURCES))?;
                let manifest = entries.remove(SAVED_MANIFEST);
                (SourceTree::new(directory), Some(entries), manifest)
            }
        };
        let modules = match manifest.and_then(|manifest| serde_json::from_slice(&manifest).ok()) {
            Some(Manifest::Saved(modules) | Manifest::OnDisk { modules }) => modules,
            None => Vec::new(),
        };
        let installed =
            modules.into_iter().map(|module| (module.key, module.dir.replace('\\', "/"))).collect();
        Ok(Some(Self { tree, saved, installed, edits }))
    }

    pub(super) fn is_saved_plan(&self) -> bool {
        self.saved.is_some()
    }

    /// The first of a module's files that was edited after the plan was written.
    pub(super) fn edited(&self, directory: &str, names: &[String]) -> Option<Location> {
        let edits = self.edits.as_ref()?;
        let mut paths = names.iter().map(|name| format!("{directory}/{name}"));
        let edited = paths.find(|path| edits.includes(&self.tree.join(path)))?;
        Some(Location { file: self.tree.display(&edited).into(), line: 1, excerpt: None })
    }

    /// The names of a module's files. A saved plan knows the module by `key`, and the disk by `directory`.
    pub(super) fn names(&self, key: &str, directory: &str) -> Vec<String> {
        let Some(saved) = &self.saved else {
            return files::source_names(&self.tree.join(directory)).unwrap_or_default();
        };
        let prefix = saved_name(key, "");
        saved
            .range(prefix.clone()..)
            .map_while(|(name, _)| name.strip_prefix(&prefix))
            .map(String::from)
            .collect()
    }

    pub(super) fn parse(&self, key: &str, directory: &str, name: &str) -> Result<Body, Unusable> {
        let relative = format!("{directory}/{name}");
        let shown: Arc<str> = self.tree.display(&relative).into();
        let at = |line| Location { file: shown.clone(), line, excerpt: None };
        let bytes = match self.saved.as_ref().map(|saved| saved.get(&saved_name(key, name))) {
            Some(Some(bytes)) if bytes.len() > TEXT_BYTES => Err(Limit::FileSize),
            Some(bytes) => Ok(bytes.cloned()),
            None => self.tree.read_source(&relative),
        };
        let bytes = bytes.map_err(|limit| Unusable::Over(at(1), limit))?;
        let bytes = bytes.ok_or_else(|| Unusable::Faulty(at(1), "is unreadable"))?;
        let text = willjoin_text::decode(&bytes)
            .map_err(|_| Unusable::Faulty(at(1), "is UTF-16 without a byte-order mark"))?;
        let file = SourceFile::new(shown.clone(), text.into_owned());
        let parse = if name.ends_with(".json") { json::body } else { native::body };
        parse(&file).map_err(|error| match error.limit {
            Some(limit) => Unusable::Over(at(error.line), limit),
            None => Unusable::Faulty(at(error.line), "does not parse"),
        })
    }
}

/// Why a source file was not read.
pub(super) enum Unusable {
    /// Its module is read as if without sources.
    Faulty(Location, &'static str),
    Over(Location, Limit),
}

fn saved_name(key: &str, file: &str) -> String {
    format!("{SAVED_SOURCES}m-{key}/{file}")
}
