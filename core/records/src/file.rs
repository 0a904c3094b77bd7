//! One input file.

use std::path::{Path, PathBuf};

use serde::Serialize;
use willjoin_text::{Error, MAX_BYTES};

const STANDARD_INPUT: &str = "standard input";

/// Source and prose, which quote inputs without being any.
const NEVER: &[&str] = &[".hcl", ".md", ".tf", ".tf.json", ".tfvars", ".tofu"];
/// Templates and logs, which count only when they are named. A plan holds what a template renders to.
const ONLY_IF_NAMED: &[&str] = &[".j2", ".log", ".tftpl", ".tmpl", ".tpl"];

/// Where an input is.
#[derive(Clone)]
pub struct File {
    /// What messages call it.
    pub name: String,
    /// `None` for standard input or a pipe.
    pub path: Option<PathBuf>,
    /// Whether the user named it, rather than its directory.
    pub is_named: bool,
}

impl File {
    pub fn at(path: &Path, is_named: bool) -> Self {
        let is_stdin = path == Path::new("-");
        Self {
            name: if is_stdin { STANDARD_INPUT.to_owned() } else { path.display().to_string() },
            path: (!is_stdin && path.is_file()).then(|| path.to_owned()),
            is_named,
        }
    }

    /// Its bytes, unpacked if they were gzipped.
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        match &*self.name {
            STANDARD_INPUT if self.path.is_none() => willjoin_text::read(std::io::stdin(), MAX_BYTES),
            name => willjoin_text::read_file(self.path.as_deref().unwrap_or(Path::new(name)), MAX_BYTES),
        }
    }

    /// The directory that holds it. A pipe, such as `<(terraform show -json)`, is in the working directory.
    pub fn directory(&self) -> &Path {
        let parent = self.path.as_deref().and_then(Path::parent);
        parent.filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// The last part of its path.
    pub fn file_name(&self) -> &str {
        Path::new(&self.name).file_name().and_then(|name| name.to_str()).unwrap_or(&self.name)
    }

    /// Whether its name says that it only quotes inputs, as prose, source and templates do.
    pub fn only_quotes(&self) -> bool {
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| self.name.ends_with(ending));
        ends_in(NEVER) || !self.is_named && ends_in(ONLY_IF_NAMED)
    }
}

/// What a file was read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileKind {
    Plan,
    SavedPlan,
    State,
    Source,
    Template,
    Snapshot,
    Export,
    ProbeResult,
    ProbeTargets,
    NodeFile,
    InstallerFile,
    Configuration,
}
