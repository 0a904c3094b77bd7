//! Source files, and places in them.

use std::sync::Arc;

use willjoin_model::Location;

/// The text of one file.
pub(crate) struct SourceFile {
    /// The path as the user would type it.
    pub name: Arc<str>,
    pub text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    pub(crate) fn new(name: impl Into<Arc<str>>, text: String) -> Arc<Self> {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1);
        Arc::new(Self { name: name.into(), line_starts: std::iter::once(0).chain(breaks).collect(), text })
    }

    /// The line, counted from 1, that holds a byte offset.
    pub(crate) fn line_at(&self, offset: usize) -> u32 {
        u32::try_from(self.line_starts.partition_point(|start| *start <= offset)).unwrap_or(u32::MAX)
    }

    /// A line's position, with no excerpt.
    pub(crate) fn location(&self, line: u32) -> Location {
        Location { file: self.name.clone(), line, excerpt: None }
    }
}

/// A line of a source file.
#[derive(Clone)]
pub(crate) struct SourceLine {
    pub file: Arc<SourceFile>,
    pub line: u32,
}

impl SourceLine {
    pub(crate) fn location(&self) -> Location {
        self.file.location(self.line)
    }

    pub(crate) fn text(&self) -> Option<&str> {
        let start = *self.file.line_starts.get((self.line as usize).checked_sub(1)?)?;
        self.file.text.get(start..)?.lines().next()
    }

    pub(crate) fn is_json(&self) -> bool {
        self.file.name.ends_with(".json")
    }
}

/// Bytes of a source file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub(super) fn new(start: usize, end: usize) -> Self {
        u32::try_from(start)
            .ok()
            .zip(u32::try_from(end).ok())
            .map(|(start, end)| Self { start, end })
            .unwrap_or_default()
    }

    pub(crate) fn range(self) -> Option<std::ops::Range<usize>> {
        (self.start < self.end).then_some(self.start as usize..self.end as usize)
    }
}
