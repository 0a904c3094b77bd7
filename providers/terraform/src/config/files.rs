//! Reads files, and keeps `file()` and its kin inside the source tree.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use willjoin_records::Drafts;

use crate::limits::{Limit, TEXT_BYTES};

/// The directories of the root module and of the modules that it calls.
pub(crate) struct SourceTree {
    /// As the user gave it. Terraform takes every relative path from here.
    root: PathBuf,
    /// With links resolved.
    allowed: Vec<PathBuf>,
    /// The files that have been read, as they are displayed.
    opened: RefCell<BTreeSet<String>>,
    pub(super) drafts: Drafts,
}

impl SourceTree {
    pub(super) fn new(root: &Path) -> Self {
        let root = if root.as_os_str().is_empty() { Path::new(".") } else { root };
        Self {
            root: root.to_owned(),
            allowed: Vec::new(),
            opened: RefCell::default(),
            drafts: Drafts::default(),
        }
    }

    /// Adds a module's directory. A plan names these, so one counts only if it does hold a module.
    pub(super) fn allow(&mut self, directory: &str) {
        let Ok(real) = self.join(directory).canonicalize() else { return };
        if !self.holds(&real) && source_names(&real).is_ok_and(|names| !names.is_empty()) {
            self.allowed.push(real);
        }
    }

    pub(super) fn join(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// The path as the user would type it from the working directory.
    pub(crate) fn display(&self, relative: &str) -> String {
        clean(&self.join(relative))
    }

    /// Where a path really leads, if that is inside the tree. Its last components need not exist.
    pub(crate) fn confine(&self, path: &str) -> Option<PathBuf> {
        if path.starts_with('~') {
            return None;
        }
        let path = PathBuf::from(self.display(path));
        // A dangling link counts as there, or `fileexists` would tell what lies at its far end.
        let here = Path::new(".");
        let existing = path.ancestors().find(|ancestor| here.join(ancestor).symlink_metadata().is_ok())?;
        let real = here.join(existing).canonicalize().ok()?;
        let missing = path.strip_prefix(existing).ok()?;
        let whole = if missing.as_os_str().is_empty() { real.clone() } else { real.join(missing) };
        self.holds(&real).then_some(whole)
    }

    /// The content of a regular file inside the tree.
    pub(crate) fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Limit> {
        self.confine(path).map_or(Ok(None), |real| self.record(path, &real))
    }

    /// The content of one of a module's files, which may be a link to one outside the tree.
    pub(super) fn read_source(&self, path: &str) -> Result<Option<Vec<u8>>, Limit> {
        self.record(path, &self.join(path))
    }

    fn record(&self, path: &str, real: &Path) -> Result<Option<Vec<u8>>, Limit> {
        self.drafts
            .get(real)
            .map_or_else(|| read(real), |draft| Ok(Some(draft.into())))
            .inspect(|content| self.opened.borrow_mut().extend(content.as_ref().map(|_| self.display(path))))
    }

    pub(crate) fn opened(&self) -> Vec<String> {
        self.opened.borrow().iter().cloned().collect()
    }

    fn holds(&self, real: &Path) -> bool {
        self.allowed.iter().any(|directory| real.starts_with(directory))
    }
}

/// The content of a file, if it is regular and readable. Opening a pipe or a device could block for ever.
pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>, Limit> {
    let mut content = Vec::new();
    let is_read = path.is_file()
        && fs::File::open(path)
            .and_then(|file| file.take(TEXT_BYTES as u64 + 1).read_to_end(&mut content))
            .is_ok();
    if content.len() > TEXT_BYTES { Err(Limit::FileSize) } else { Ok(is_read.then_some(content)) }
}

/// The names of the configuration files in a directory.
pub(super) fn source_names(directory: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_source(&name) && !entry.path().is_dir() {
            names.push(name);
        }
    }
    Ok(names)
}

/// Whether Terraform or OpenTofu reads a file of this name as configuration.
pub fn is_source(name: &str) -> bool {
    FileName::parse(name).is_some()
}

/// The name of a configuration file, taken apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FileName<'a> {
    pub stem: &'a str,
    pub is_tofu: bool,
    pub is_json: bool,
}

impl<'a> FileName<'a> {
    pub(super) fn parse(name: &'a str) -> Option<Self> {
        let native = name.strip_suffix(".json");
        let (stem, extension) = native.unwrap_or(name).rsplit_once('.')?;
        (matches!(extension, "tf" | "tofu") && !name.starts_with('.')).then_some(Self {
            stem,
            is_tofu: extension == "tofu",
            is_json: native.is_some(),
        })
    }

    pub(super) fn is_override(self) -> bool {
        self.stem == "override" || self.stem.ends_with("_override")
    }
}

/// Drops `.` and folds `..` without asking the file system, as Terraform does, and joins with `/`.
pub(crate) fn clean(path: &Path) -> String {
    let mut kept = PathBuf::new();
    for component in path.components() {
        match (component, kept.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(kept.pop()),
            _ => kept.push(component),
        }
    }
    let text = kept.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if text.is_empty() { ".".into() } else { text }
}
