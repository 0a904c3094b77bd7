//! Finds and parses the layers of configuration, the most central first.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use willjoin_model::{Location, Origin};

use super::file::{File, VERSION};

const NAME: &str = "willjoin.toml";
const VARIABLE: &str = "WILLJOIN_CONFIG";
const MAX_BYTES: u64 = 16 << 20;
/// How many files may extend one another.
const MAX_DEPTH: usize = 32;

/// One file.
pub(super) struct Layer {
    pub(super) file: File,
    pub(super) text: Text,
    /// Whether it belongs to the repository that is checked.
    pub(super) is_local: bool,
}

/// A file's text, to point into.
pub(super) struct Text {
    pub(super) name: String,
    content: String,
}

impl Text {
    fn line(&self, span: &Range<usize>) -> u32 {
        let breaks = self.content.bytes().take(span.start).filter(|byte| *byte == b'\n').count();
        u32::try_from(breaks + 1).unwrap_or(u32::MAX)
    }

    pub(super) fn origin(&self, span: &Range<usize>) -> Origin {
        let line = self.line(span);
        let excerpt = self.content.lines().nth(line as usize - 1).map(Into::into);
        Origin::new(&*self.name).at(Location { file: self.name.as_str().into(), line, excerpt })
    }

    pub(super) fn error(&self, span: &Range<usize>, message: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}:{}: {message}", self.name, self.line(span))
    }
}

/// The environment's files, then those of `--config`, then those that were `found` above an input.
pub(super) fn layers(given: &[PathBuf], found: &[PathBuf]) -> anyhow::Result<Vec<Layer>> {
    let variable = std::env::var_os(VARIABLE).unwrap_or_default();
    let central = std::env::split_paths(&variable).filter(|path| !path.as_os_str().is_empty());
    let mut reader = Reader::default();
    for path in central.chain(given.iter().cloned()) {
        reader.add(&path, false, 1)?;
    }
    found.iter().try_for_each(|path| reader.add(path, true, 1))?;
    // A lone file is the repository's own, however it was named.
    if let [only] = reader.layers.as_mut_slice() {
        only.is_local |= variable.is_empty();
    }
    Ok(reader.layers)
}

/// The files from the root of a directory's repository down to the directory.
pub(super) fn above(directory: &Path) -> Vec<PathBuf> {
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    let mut files = Vec::new();
    for directory in directory.canonicalize().iter().flat_map(|directory| directory.ancestors()) {
        let path = directory.join(NAME);
        if path.is_file() {
            files.push(path.strip_prefix(&here).map_or_else(|_| path.clone(), Path::to_owned));
        }
        if directory.join(".git").exists() {
            break;
        }
    }
    files.reverse();
    files
}

#[derive(Default)]
struct Reader {
    layers: Vec<Layer>,
    /// Each file counts once, which also ends a cycle of `extends`.
    seen: Vec<PathBuf>,
}

impl Reader {
    fn add(&mut self, path: &Path, is_local: bool, depth: usize) -> anyhow::Result<()> {
        let name = path.display().to_string();
        let identity = path.canonicalize().with_context(|| name.clone())?;
        if self.seen.contains(&identity) {
            return Ok(());
        }
        self.seen.push(identity);
        let content = willjoin_text::read_text(path, MAX_BYTES).with_context(|| name.clone())?;
        let text = Text { name, content };
        let file = parse(&text)?;
        if let Some(base) = &file.extends {
            let path = path.parent().unwrap_or(Path::new("")).join(base.get_ref());
            if depth >= MAX_DEPTH {
                return Err(text.error(
                    &base.span(),
                    format!("`extends` chains more than the limit of {MAX_DEPTH} files"),
                ));
            }
            self.add(&path, false, depth + 1)
                .map_err(|error| text.error(&base.span(), format!("{error:#}")))?;
        }
        self.layers.push(Layer { file, text, is_local });
        Ok(())
    }
}

fn parse(text: &Text) -> anyhow::Result<File> {
    /// Read first, since a later format may have keys that this one refuses.
    #[derive(serde::Deserialize)]
    struct Header {
        version: Option<u32>,
    }
    if let Ok(Header { version: Some(version) }) = toml::from_str(&text.content)
        && version != VERSION
    {
        bail!("{}: its version is {version}, and this willjoin reads version {VERSION}", text.name);
    }
    toml::from_str(&text.content)
        .map_err(|error| text.error(&error.span().unwrap_or_default(), error.message()))
}
