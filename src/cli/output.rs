//! Where results go: standard output, or a file that is replaced whole.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anstream::ColorChoice;
use anstream::adapter::strip_str;
use anyhow::Context;
use same_file::Handle;
use tempfile::NamedTempFile;
use willjoin_records::{FileKind, Rewritten};

use crate::input::{self, UNFINISHED};

/// Makes a write past `ulimit -f` an error like a full disk, where it would otherwise kill the process.
pub(super) fn survive_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
}

/// Prints, in colour only on a terminal. A reader that has gone away is not an error.
pub(super) fn print(text: &str) -> anyhow::Result<()> {
    let mut stdout = anstream::stdout().lock();
    // Left to strip the colour itself, the stream would make a system call for every line.
    let plain = (stdout.current_choice() == ColorChoice::Never).then(|| strip_str(text).to_string());
    write_out(&mut stdout, plain.as_deref().unwrap_or(text))
}

/// Prints every byte as it is, as a diff needs.
pub(super) fn print_exactly(text: &str) -> anyhow::Result<()> {
    write_out(&mut std::io::stdout().lock(), text)
}

fn write_out(stdout: &mut impl Write, text: &str) -> anyhow::Result<()> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("standard output"),
        _ => Ok(()),
    }
}

/// Prints to standard error. Nothing depends on it being read.
pub(super) fn remark(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Refuses an output that would replace one of `inputs`, or any other file that holds an input, such as a state
/// with no other copy. An earlier output of the kind that it `writes` may go.
pub(super) fn refuse_to_replace(
    path: &Path,
    inputs: &[impl AsRef<Path>],
    writes: Option<FileKind>,
) -> anyhow::Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let is_named = inputs
        .iter()
        .map(AsRef::as_ref)
        .any(|input| input.is_file() && same_file::is_same_file(path, input).unwrap_or(false));
    let holds_input = || input::kind_of(path).is_some_and(|kind| Some(kind) != writes);
    anyhow::ensure!(
        !is_named && !holds_input(),
        "{} is an input, and the output would replace it",
        path.display()
    );
    Ok(())
}

/// Writes the text without colour. The file holds its old content or the new, never a part.
pub(super) fn save(path: &Path, text: &str) -> anyhow::Result<()> {
    let text = strip_str(text).to_string();
    replace(path, text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let existing = path.metadata().ok();
    // Through a new handle, this and the stream's own writes would land on top of each other.
    let is_stream = |stream: std::io::Result<Handle>| {
        path.is_file() && stream.is_ok_and(|stream| Handle::from_path(path).is_ok_and(|own| own == stream))
    };
    if is_stream(Handle::stdout()) {
        return std::io::stdout().write_all(bytes);
    } else if is_stream(Handle::stderr()) {
        return std::io::stderr().write_all(bytes);
    } else if existing.as_ref().is_some_and(|existing| !existing.is_file() || is_descriptor(path)) {
        // A rename would replace a device or a pipe rather than fill it.
        return std::fs::File::options().append(true).open(path)?.write_all(bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    staged(&path, bytes)?.persist(&path).map(drop).map_err(|error| error.error)
}

/// Gives every file its new text, or none. It refuses if one is no longer as it was read.
pub(super) fn replace_all(files: &[Rewritten]) -> anyhow::Result<()> {
    let mut pending = Vec::new();
    for Rewritten { file, before, after } in files {
        let stage = || {
            anyhow::ensure!(std::fs::read(file)? == before.as_bytes(), "it has changed since it was read");
            anyhow::ensure!(!file.metadata()?.permissions().readonly(), "it is read-only");
            Ok((file, staged(file, after.as_bytes())?, staged(file, before.as_bytes())?))
        };
        pending.push(stage().with_context(|| format!("nothing was written, because of {}", file.display()))?);
    }
    let mut done: Vec<(_, NamedTempFile)> = Vec::new();
    for (file, new, old) in pending {
        if let Err(failure) = new.persist(file) {
            for (file, old) in done {
                old.persist(file)
                    .with_context(|| format!("cannot undo the change of {}", Path::display(file)))?;
            }
            return Err(failure.error).context(format!("nothing was written, because of {}", file.display()));
        }
        done.push((file.as_path(), old));
    }
    Ok(())
}

/// A file that is ready to take the place of `path`.
fn staged(path: &Path, bytes: &[u8]) -> std::io::Result<NamedTempFile> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Created as any file is, so that it gets the user's usual permissions.
    let mut file = tempfile::Builder::new()
        .suffix(UNFINISHED)
        .make_in(directory, |path| std::fs::File::create_new(path))?;
    if let Ok(existing) = path.metadata() {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Whether the path, or a link that it leads through, names a file that the caller has opened, as `/dev/fd/3` does.
fn is_descriptor(path: &Path) -> bool {
    const MOST_LINKS: usize = 40;
    let links = std::iter::successors(Some(path.to_owned()), |link| {
        Some(link.parent()?.join(link.read_link().ok()?))
    });
    let mut directories = links.take(MOST_LINKS).filter_map(|link| link.parent()?.canonicalize().ok());
    directories.any(|directory| {
        directory.ends_with("fd") && (directory.starts_with("/dev") || directory.starts_with("/proc"))
    })
}

#[test]
fn no_file_is_replaced_if_one_has_changed_since_it_was_read() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("a.tf", "as read"), ("b.tf", "edited since")].map(|(name, text)| {
        let file = folder.path().join(name);
        std::fs::write(&file, text).unwrap();
        Rewritten { file, before: "as read".into(), after: "patched".into() }
    });
    assert!(format!("{:#}", replace_all(&files).unwrap_err()).contains("b.tf: it has changed"));
    assert_eq!(files.map(|own| std::fs::read_to_string(own.file).unwrap()), ["as read", "edited since"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
