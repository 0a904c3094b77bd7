//! Hands each file to the reader that knows it, and accounts for the rest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use willjoin_records::{Claim, Contents, File, FileKind, Format};
use willjoin_text::Error;

use super::directory;
use super::probes::ProbeFiles;
use super::unreadable::{self, HOW_TO_PLAN, Unreadable};
use crate::providers::{FormatOptions, Providers};

/// How much of a file in a directory is read to see whether the rest is worth reading.
const HEAD_BYTES: u64 = 8 << 10;

/// The files that some reader has claimed.
pub(super) struct Recognised<'p> {
    providers: &'p Providers,
    formats: Vec<Box<dyn Format>>,
    pub(super) probes: ProbeFiles,
    pub(super) read: Vec<(File, FileKind)>,
    /// The other files of the directories.
    pub(super) passed_over: Vec<File>,
    unreadable: Vec<Unreadable>,
    /// A file counts once, however many ways lead to it.
    seen: HashSet<PathBuf>,
}

impl<'p> Recognised<'p> {
    fn new(providers: &'p Providers, options: &FormatOptions<'_>) -> Self {
        Self {
            providers,
            formats: (providers.formats)(options),
            probes: ProbeFiles::default(),
            read: Vec::new(),
            passed_over: Vec::new(),
            unreadable: Vec::new(),
            seen: HashSet::new(),
        }
    }

    pub(super) fn of(
        providers: &'p Providers,
        inputs: &[PathBuf],
        options: &FormatOptions<'_>,
    ) -> anyhow::Result<Self> {
        if let Some(directory) = options.source_dir.filter(|directory| !directory.is_dir()) {
            bail!("{}: --source-dir is not a directory", directory.display());
        }
        let mut all = Self::new(providers, options);
        let (directories, files): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| input.is_dir());
        for path in files {
            let file = File::at(path, true);
            all.add_named(&file).with_context(|| file.name.clone())?;
        }
        for top in &directories {
            for path in directory::files_below(top)? {
                let file = File::at(&path, false);
                all.add_found(&file).with_context(|| file.name.clone())?;
            }
        }
        let plans =
            || all.read.iter().filter(|(_, kind)| matches!(kind, FileKind::Plan | FileKind::SavedPlan));
        if let Some(bad) = all.unreadable.iter().find(|bad| !plans().any(|(plan, _)| bad.is_twin_of(plan))) {
            bail!("{}: {}", bad.file.name, bad.reason);
        }
        if let Some(empty) = directories.iter().find(|top| !all.has_read_below(top)) {
            bail!(
                "{}: holds no Terraform, template, snapshot, export or node file\n{HOW_TO_PLAN}",
                empty.display()
            );
        }
        Ok(all)
    }

    /// Reads files again that were understood before, or their drafts.
    pub(super) fn again<'f>(
        providers: &'p Providers,
        files: impl Iterator<Item = &'f File>,
        options: &FormatOptions<'_>,
    ) -> anyhow::Result<Self> {
        let mut all = Self::new(providers, options);
        for file in files {
            let text = options.drafts.read(file.path.as_deref().context("it cannot be read twice")?)?;
            anyhow::ensure!(
                all.claim(file, text.into_bytes())?.is_none(),
                "{} is no longer an input",
                file.name
            );
        }
        Ok(all)
    }

    pub(super) fn finish(&mut self) -> anyhow::Result<Contents> {
        self.add_to(Contents::default())
    }

    pub(super) fn add_to(&mut self, mut contents: Contents) -> anyhow::Result<Contents> {
        self.formats.iter_mut().try_for_each(|format| format.finish(&mut contents))?;
        let unused = std::mem::take(&mut contents.unused);
        self.read.retain(|(file, _)| unused.iter().all(|own| own.name != file.name));
        self.passed_over.extend(unused);
        Ok(contents)
    }

    pub(super) fn kind_of(providers: &'p Providers, path: &Path) -> Option<FileKind> {
        let mut one = Self::new(providers, &FormatOptions::default());
        one.add_found(&File::at(path, false)).ok()?;
        one.read.pop().map(|(_, kind)| kind)
    }

    fn has_read_below(&self, top: &Path) -> bool {
        let (real, top) = (top.canonicalize().ok(), top.strip_prefix(".").unwrap_or(top));
        let sources = self.passed_over.iter().filter(|file| willjoin_terraform::is_source(file.file_name()));
        self.read.iter().map(|(file, _)| file).chain(sources).filter(|file| file.path.is_some()).any(|file| {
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
    fn add_named(&mut self, file: &File) -> anyhow::Result<()> {
        if self.is_new(file)
            && let Some(text) = self.claim(file, file.read()?)?
        {
            bail!(unreadable::why_unread(file, &text));
        }
        Ok(())
    }

    /// One that is found is understood, or is plainly no input.
    fn add_found(&mut self, file: &File) -> anyhow::Result<()> {
        if !self.is_new(file) {
            return Ok(());
        }
        let is_expected = unreadable::is_named_as_input(file);
        if file.path.is_none() && is_expected {
            bail!("it is a link that leads nowhere, or no regular file");
        }
        let head = file.path.as_ref().map(|path| willjoin_text::head(path, HEAD_BYTES)).transpose()?;
        let is_read = |head: &Vec<u8>| is_expected || head.starts_with(b"PK") || !is_binary(head);
        let claimed = head.as_ref().filter(|head| is_read(head)).map(|_| self.claim(file, file.read()?));
        match claimed.transpose() {
            Ok(Some(None)) => return Ok(()),
            Ok(Some(Some(text))) => self.unreadable.extend(Unreadable::of(file, &text)),
            Ok(None) => {}
            Err(error) => match error.downcast_ref() {
                Some(Error::NotText) if !is_expected && !self.is_input_without_nuls(file)? => {}
                // Only JSON could be an input that has outgrown the limit.
                Some(Error::TooLarge(_) | Error::Expansion(_))
                    if !is_expected && !head.iter().any(|head| holds_json(head)) => {}
                _ => return Err(error),
            },
        }
        self.passed_over.push(file.clone());
        Ok(())
    }

    /// Gives the text back if no reader knows it.
    fn claim(&mut self, file: &File, mut bytes: Vec<u8>) -> anyhow::Result<Option<String>> {
        let mut kind = self.formats.iter_mut().find_map(|format| format.claim_binary(file, &mut bytes));
        if kind.is_none() {
            let mut text = willjoin_text::decode(&bytes)?.into_owned();
            drop(bytes);
            kind = self.claim_text(file, &mut text)?;
            if kind.is_none() {
                return Ok(Some(text));
            }
        }
        self.read.extend(kind.map(|kind| (file.clone(), kind)));
        Ok(None)
    }

    fn claim_text(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<FileKind>> {
        if let Some(kind) = self.probes.add(file, text)? {
            return Ok(Some(kind));
        }
        let mut first = None;
        for format in &mut self.formats {
            match format.claim(file, text)? {
                Some(Claim::Whole(kind)) => return Ok(Some(kind)),
                Some(Claim::Part(kind)) => first = first.or(Some(kind)),
                None => {}
            }
        }
        Ok(first)
    }

    /// Whether a file that is refused as text, as UTF-16 without its mark is, was meant as an input.
    fn is_input_without_nuls(&self, file: &File) -> Result<bool, Error> {
        let mut trial = Self::new(self.providers, &FormatOptions::default());
        Ok(!matches!(trial.claim_text(file, &mut without_nuls(&file.read()?)), Ok(None)))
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

fn without_nuls(bytes: &[u8]) -> String {
    bytes.iter().filter(|byte| byte.is_ascii() && **byte != 0).map(|byte| char::from(*byte)).collect()
}
