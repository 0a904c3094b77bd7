//! Code scanning and annotations find a file by its path from the repository's root, wherever willjoin ran.

use std::path::{Component, Path, PathBuf};

/// Where a run stands in a Git repository.
pub(crate) struct Repository {
    here: PathBuf,
    root: Option<PathBuf>,
}

impl Repository {
    pub(crate) fn of_working_directory() -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        let root = here.ancestors().find(|directory| directory.join(".git").exists()).map(Path::to_owned);
        Self { here, root }
    }

    /// As `git apply` takes it: from the root or, outside a repository, from the working directory.
    pub(crate) fn name_in_diff(&self, real: &Path) -> String {
        let mut tops = self.root.iter().chain([&self.here]).filter_map(|own| own.canonicalize().ok());
        let inside = tops.find_map(|top| real.strip_prefix(top).ok()).unwrap_or(real);
        inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches('/').to_owned()
    }

    /// The file's path from the root, or as given if it lies outside.
    pub(super) fn path_of(&self, file: &str) -> String {
        let mut whole = PathBuf::new();
        for part in self.here.join(file).components() {
            match part {
                Component::ParentDir => drop(whole.pop()),
                _ => whole.push(part),
            }
        }
        match self.root.as_ref().and_then(|root| whole.strip_prefix(root).ok()) {
            Some(inside) if inside != Path::new("") => {
                inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
            }
            _ => file.to_owned(),
        }
    }
}
