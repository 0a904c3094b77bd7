//! One input file, as text or as a saved plan.

use std::path::{Path, PathBuf};

use willjoin_text::{Error, MAX_BYTES};

pub(super) const HOW_TO_PLAN: &str =
    "make the input with: terraform plan -out=plan.tfplan && terraform show -json plan.tfplan > plan.json";

/// Source and prose, which quote inputs without being any.
const NEVER: &[&str] = &[".hcl", ".md", ".tf", ".tf.json", ".tfvars", ".tofu"];
/// Templates and logs, which count only when they are named. A plan holds what a template renders to.
const ONLY_IF_NAMED: &[&str] = &[".j2", ".log", ".tftpl", ".tmpl", ".tpl"];

/// Where an input is.
#[derive(Clone)]
pub(super) struct File {
    /// What messages call it.
    pub(super) name: String,
    /// `None` for standard input or a pipe.
    pub(super) path: Option<PathBuf>,
    /// Whether the user named it, rather than its directory.
    pub(super) is_named: bool,
}

pub(super) enum Content {
    Text(String),
    SavedPlan(Vec<u8>),
}

impl File {
    pub(super) fn at(path: &Path, is_named: bool) -> Self {
        let is_stdin = path == Path::new("-");
        Self {
            name: if is_stdin { "standard input".to_owned() } else { path.display().to_string() },
            path: (!is_stdin && path.is_file()).then(|| path.to_owned()),
            is_named,
        }
    }

    /// The directory that holds it. A pipe, such as `<(terraform show -json)`, is in the working directory.
    pub(super) fn directory(&self) -> &Path {
        let parent = self.path.as_deref().and_then(Path::parent);
        parent.filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// The last part of its path.
    pub(super) fn file_name(&self) -> &str {
        Path::new(&self.name).file_name().and_then(|name| name.to_str()).unwrap_or(&self.name)
    }

    /// Whether its name says that it only quotes inputs, as prose, source and templates do.
    pub(super) fn only_quotes(&self) -> bool {
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| self.name.ends_with(ending));
        ends_in(NEVER) || !self.is_named && ends_in(ONLY_IF_NAMED)
    }
}

/// The bytes of a file or, for `-`, of standard input. They are unpacked if they were gzipped.
pub(super) fn bytes_of(path: &Path) -> Result<Vec<u8>, Error> {
    match path == Path::new("-") {
        true => willjoin_text::read(std::io::stdin(), MAX_BYTES),
        false => willjoin_text::read_file(path, MAX_BYTES),
    }
}

impl Content {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let bytes = bytes_of(path)?;
        match willjoin_terraform::is_saved_plan(&bytes) {
            true => Ok(Self::SavedPlan(bytes)),
            false => Ok(Self::Text(willjoin_text::decode(&bytes)?.into_owned())),
        }
    }
}
