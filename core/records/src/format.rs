//! What turns files into sources.

use crate::{File, FileKind, Platform, Scope, Source};

/// Is offered each file of a run, and keeps its own. It gives what they hold only at the end, as files often
/// belong together.
pub trait Format {
    /// A damaged file of this format is an error, never `None`. With [`Claim::Whole`], it may take the text.
    fn claim(&mut self, file: &File, text: &mut String) -> anyhow::Result<Option<Claim>>;

    /// The same for a file that is not text.
    fn claim_binary(&mut self, _file: &File, _bytes: &mut Vec<u8>) -> Option<FileKind> {
        None
    }

    fn finish(&mut self, contents: &mut Contents) -> anyhow::Result<()>;
}

#[derive(Clone, Copy, Debug)]
pub enum Claim {
    /// No other format is asked.
    Whole(FileKind),
    /// Others may read it too, as a manifest can describe both a network and nodes.
    Part(FileKind),
}

/// What the files of a run hold.
#[derive(Default)]
pub struct Contents {
    pub sources: Vec<Box<dyn Source>>,
    pub scopes: Vec<Scope>,
    pub platforms: Vec<Box<dyn Platform>>,
    /// The name of each source and scope, with each file that it comes from.
    pub origins: Vec<(String, File)>,
    /// Files that were read without being given.
    pub found: Vec<(File, FileKind)>,
    /// Files that were claimed, and turned out to have no bearing.
    pub unused: Vec<File>,
}

impl Contents {
    pub fn files_of<'a>(&'a self, source: &'a dyn Source) -> impl Iterator<Item = &'a File> {
        self.origins.iter().filter(|(name, _)| name == source.name()).map(|(_, file)| file)
    }
}
