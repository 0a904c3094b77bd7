//! Lists the files below a directory.

use std::path::{Path, PathBuf};

/// Ends the name of a file that willjoin is still writing. Only a kill leaves one behind.
pub(crate) const UNFINISHED: &str = ".willjoin-unfinished";

/// Tools' own folders, which hold copies and downloads rather than inputs.
const SKIPPED_DIRECTORIES: &[&str] = &[".git", ".terraform", "node_modules"];

/// All but the directories, in order, and so also pipes and links that lead nowhere. State backups are older
/// revisions, and are left out.
///
/// A linked directory comes after the real ones, and only if it is none of them.
pub(super) fn files_below(top: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let (mut files, mut pending, mut listed) = (Vec::new(), vec![top.to_owned()], Vec::<PathBuf>::new());
    while let Some(directory) = pending.pop() {
        let real = directory.canonicalize().map_err(|error| unlisted(&directory, error))?;
        // A link to a parent would take in the neighbours of what was asked for.
        if listed.iter().any(|other| real.starts_with(other) || other.starts_with(&real)) {
            continue;
        }
        listed.push(real);
        let entries = walkdir::WalkDir::new(&directory).min_depth(1).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| !is_skipped(&entry.file_name().to_string_lossy())) {
            let entry = entry.map_err(|error| {
                let at = error.path().unwrap_or(&directory).to_owned();
                unlisted(&at, error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into()))
            })?;
            let path = entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned();
            if !path.is_dir() {
                files.push(path);
            } else if entry.path_is_symlink() {
                pending.push(path);
            }
        }
    }
    Ok(files)
}

fn is_skipped(name: &str) -> bool {
    SKIPPED_DIRECTORIES.contains(&name) || name.ends_with(".backup") || name.ends_with(UNFINISHED)
}

fn unlisted(directory: &Path, error: std::io::Error) -> anyhow::Error {
    anyhow::Error::new(error).context(directory.display().to_string())
}
