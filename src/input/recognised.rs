//! Hands each file to the reader that knows it, and accounts for the rest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use willjoin_kubernetes::Installation;
use willjoin_text::Error;

use super::directory;
use super::file::{self, Content, File, HOW_TO_PLAN};
use super::node::NodeFiles;
use super::observed::ObservedFiles;
use super::probes::ProbeFiles;
use super::terraform::TerraformFiles;
use super::unreadable::{self, Unreadable};
use crate::checks::files::FileKind;

/// How much of a file in a directory is read to see whether the rest is worth reading.
const HEAD_BYTES: u64 = 8 << 10;

/// The files that some reader has claimed.
#[derive(Default)]
pub(super) struct Recognised {
    pub(super) terraform: TerraformFiles,
    pub(super) observed: ObservedFiles,
    pub(super) probes: ProbeFiles,
    pub(super) nodes: NodeFiles,
    pub(super) installations: Vec<Installation>,
    pub(super) read: Vec<(File, FileKind)>,
    /// The other files of the directories.
    pub(super) passed_over: Vec<File>,
    unreadable: Vec<Unreadable>,
    /// A file counts once, however many ways lead to it.
    seen: HashSet<PathBuf>,
}

impl Recognised {
    pub(super) fn of(inputs: &[PathBuf], source_dir: Option<&Path>) -> anyhow::Result<Self> {
        if let Some(directory) = source_dir.filter(|directory| !directory.is_dir()) {
            bail!("{}: --source-dir is not a directory", directory.display());
        }
        let mut all = Self::default();
        let (directories, files): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| input.is_dir());
        for path in files {
            let file = File::at(path, true);
            all.add_named(&file, path).with_context(|| file.name.clone())?;
        }
        for top in &directories {
            for path in directory::files_below(top)? {
                let file = File::at(&path, false);
                all.add_found(&file, &path).with_context(|| file.name.clone())?;
            }
        }
        let plans =
            || all.read.iter().filter(|(_, kind)| matches!(kind, FileKind::Plan | FileKind::SavedPlan));
        if let Some(bad) = all.unreadable.iter().find(|bad| !plans().any(|(plan, _)| bad.is_twin_of(plan))) {
            bail!("{}: {}", bad.file.name, bad.reason);
        }
        if let Some(empty) = directories.iter().find(|top| !all.has_read_below(top)) {
            bail!("{}: holds no plan, state, snapshot, export or node file\n{HOW_TO_PLAN}", empty.display());
        }
        Ok(all)
    }

    pub(super) fn kind_of(path: &Path) -> Option<FileKind> {
        let mut one = Self::default();
        one.add_found(&File::at(path, false), path).ok()?;
        one.read.pop().map(|(_, kind)| kind)
    }

    fn has_read_below(&self, top: &Path) -> bool {
        let (real, top) = (top.canonicalize().ok(), top.strip_prefix(".").unwrap_or(top));
        self.read.iter().filter(|(file, _)| file.path.is_some()).any(|(file, _)| {
            !file.is_named && Path::new(&file.name).starts_with(top)
                || file
                    .directory()
                    .canonicalize()
                    .is_ok_and(|own| real.iter().any(|real| own.starts_with(real)))
        })
    }

    fn is_new(&mut self, file: &File) -> bool {
        let directory = file.path.as_ref().and_then(|_| file.directory().canonicalize().ok());
        directory.is_none_or(|directory| self.seen.insert(directory.join(file.file_name())))
    }

    /// A file that is named must be understood.
    fn add_named(&mut self, file: &File, path: &Path) -> anyhow::Result<()> {
        if self.is_new(file)
            && let Some(text) = self.claim(file, Content::read(path)?)?
        {
            bail!(unreadable::why_unread(file, &text));
        }
        Ok(())
    }

    /// One that is found is understood, or is plainly no input.
    fn add_found(&mut self, file: &File, path: &Path) -> anyhow::Result<()> {
        if !self.is_new(file) {
            return Ok(());
        }
        let is_expected = unreadable::is_named_as_input(file);
        if file.path.is_none() && is_expected {
            bail!("it is a link that leads nowhere, or no regular file");
        }
        let head = file.path.as_ref().map(|path| willjoin_text::head(path, HEAD_BYTES)).transpose()?;
        let is_read = |head: &Vec<u8>| is_expected || head.starts_with(b"PK") || !is_binary(head);
        let content = match head.as_ref().filter(|head| is_read(head)).map(|_| Content::read(path)) {
            Some(Err(Error::NotText)) if !is_expected && !is_input_without_nuls(file, path)? => None,
            // Only JSON could be an input that has outgrown the limit.
            Some(Err(Error::TooLarge(_) | Error::Expansion(_)))
                if !is_expected && !head.iter().any(|head| holds_json(head)) =>
            {
                None
            }
            content => content.transpose()?,
        };
        match content.map(|content| self.claim(file, content)).transpose()? {
            Some(None) => return Ok(()),
            Some(Some(text)) => self.unreadable.extend(Unreadable::of(file, &text)),
            None => {}
        }
        self.passed_over.push(file.clone());
        Ok(())
    }

    /// Gives the text back if no reader knows it.
    fn claim(&mut self, file: &File, content: Content) -> anyhow::Result<Option<String>> {
        let kind = match content {
            Content::SavedPlan(bytes) => self.terraform.add_saved_plan(file, bytes),
            Content::Text(text) => match self.terraform.add(file, text) {
                Ok(kind) => kind,
                Err(text) => match self.claim_other(file, &text)? {
                    Some(kind) => kind,
                    None => return Ok(Some(text)),
                },
            },
        };
        self.read.push((file.clone(), kind));
        Ok(None)
    }

    fn claim_other(&mut self, file: &File, text: &str) -> anyhow::Result<Option<FileKind>> {
        if let Some(kind) = self.observed.add(file, text)? {
            return Ok(Some(kind));
        }
        if file.only_quotes() {
            return Ok(None);
        }
        if let Some(kind) = self.probes.add(file, text)? {
            return Ok(Some(kind));
        }
        // A file of Cluster API's manifests is about both the network and the nodes.
        let installations = Installation::read(&file.name, text)?;
        let installer = (!installations.is_empty()).then_some(FileKind::InstallerFile);
        self.installations.extend(installations);
        Ok(installer.or(self.nodes.add(file, text)?))
    }
}

/// Text of either width has few control characters other than NUL.
fn is_binary(head: &[u8]) -> bool {
    let controls = head.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count();
    head.contains(&0) && controls * 100 > head.len()
}

fn holds_json(head: &[u8]) -> bool {
    willjoin_text::json::documents(&without_nuls(head)).next().is_some()
}

/// Whether a file that is refused as text, as UTF-16 without its mark is, was meant as an input.
fn is_input_without_nuls(file: &File, path: &Path) -> Result<bool, Error> {
    let text = without_nuls(&file::bytes_of(path)?);
    Ok(!matches!(Recognised::default().claim(file, Content::Text(text)), Ok(Some(_))))
}

fn without_nuls(bytes: &[u8]) -> String {
    bytes.iter().filter(|byte| byte.is_ascii() && **byte != 0).map(|byte| char::from(*byte)).collect()
}
