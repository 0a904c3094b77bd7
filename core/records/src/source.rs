//! One input, as the records that it holds.

use std::sync::Arc;

use willjoin_model::{Location, Origin};

use crate::{Change, Cloud, Drafts, Edit, Fact, Reading, Rewritten, Value};

/// A plan, a state, a template or a cloud's answers. `of` is a position among its [`headers`](Self::headers).
///
/// Values are asked for one at a time, so a source may work them out on demand.
pub trait Source {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Whether it says what is to be done, rather than what exists.
    fn is_plan(&self) -> bool;

    /// Its records, in order of address.
    fn headers(&self) -> &[Header];

    /// A top-level attribute, or `None` if the record's type has none of that name.
    fn attribute(&self, of: usize, side: Side, name: &str) -> Option<&Value>;

    /// The names of its top-level attributes. It works nothing out.
    fn attribute_names(&self, of: usize, side: Side) -> Vec<&str>;

    /// The record's address, and the line of the deepest part of `path` that the user wrote.
    fn locate(&self, of: usize, path: &[Step<'_>]) -> Option<Origin>;

    /// The same records as they are before the plan.
    fn before(&self) -> anyhow::Result<Box<dyn Source>>;

    /// Puts its name after the address in every origin, for when another source has the same addresses.
    fn qualify(&mut self);

    /// Whether the type has the attribute. Unlike [`attribute`](Self::attribute), it works nothing out.
    fn has(&self, of: usize, name: &str) -> bool {
        self.attribute(of, Side::After, name).is_some()
    }

    /// The user's own lines that decide a line of a downloaded module, likeliest first. `parts` are what the record may lack.
    fn own_lines(&self, _of: usize, _line: &Location, _parts: &[PartType]) -> Vec<Arc<Location>> {
        Vec::new()
    }

    /// The top-level attributes that differ, or may differ, between the two sides. They are sorted.
    fn changed(&self, _of: usize) -> Vec<String> {
        Vec::new()
    }

    /// An attribute as a reference to it sees it: each [`Value::Unset`] is a [`Value::Symbol`] instead.
    fn exported(&self, of: usize, name: &str) -> Option<Value> {
        self.attribute(of, Side::After, name).cloned()
    }

    /// What the user wrote for an attribute. A write-only argument is nowhere else.
    fn configured(&self, _of: usize, _name: &str) -> Option<Value> {
        None
    }

    /// Whether the user gave the attribute a value, if that can be told.
    fn is_configured(&self, _of: usize, _name: &str) -> Option<bool> {
        None
    }

    /// The key of the provider configuration that the record is made with.
    fn provider(&self, _of: usize) -> Option<&str> {
        None
    }

    fn provider_setting(&self, _of: usize, _name: &str) -> Option<Value> {
        None
    }

    /// Whether `other` is finished before `of` is begun, if that can be told.
    fn depends_on(&self, _of: usize, _other: usize) -> Option<bool> {
        None
    }

    /// For each record, how many minutes into an apply it can begin, given how many each takes. It is empty, or has
    /// `None`, where that cannot be told.
    fn start_times(&self, _minutes: &[u32]) -> Vec<Option<u32>> {
        Vec::new()
    }

    /// What its maker knows of the record that no attribute can say.
    fn fact(&self, _of: usize) -> Option<&Fact> {
        None
    }

    /// When the plan was made, in RFC 3339.
    fn timestamp(&self) -> Option<&str> {
        None
    }

    /// The texts that no output may hold.
    fn secrets(&self) -> Vec<String> {
        Vec::new()
    }

    /// Fails if a value that has been asked for passed a limit. Such a value was given as unknown.
    fn within_limits(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// The files that it has read from the disk, besides its own.
    fn source_files(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether it was made from files that are not all at hand.
    fn lacks_sources(&self) -> bool {
        false
    }

    /// Whether it was made from a block with this address, in any module.
    fn declares(&self, _block: &str) -> bool {
        false
    }

    /// The parts of it that could not be read at all, and that may hold anything.
    fn gaps(&self) -> Vec<Remark> {
        Vec::new()
    }

    /// What it takes to be so without knowing.
    fn assumptions(&self) -> Vec<String> {
        Vec::new()
    }

    /// Shows it what the clouds hold, if it cannot tell by itself which of its objects exist.
    fn lay_over(&mut self, _readings: &[Reading]) {}

    /// The ways to write the edits, each as the files that it changes.
    fn rewrite(&self, _edits: &[Edit<'_>]) -> Vec<Vec<Rewritten>> {
        Vec::new()
    }

    /// Itself, evaluated again with some files changed. `None` if its format can simply read its files again.
    fn redrafted(
        &self,
        _drafts: &Drafts,
        _clouds: &'static [&'static dyn Cloud],
    ) -> Option<anyhow::Result<Box<dyn Source>>> {
        None
    }

    /// What limited the reading, such as stale sources.
    fn remarks(&self) -> Vec<Remark> {
        Vec::new()
    }
}

/// A type of record that adds to another object, as a route does to its table, and an argument that it has.
pub type PartType = (&'static str, &'static str);

/// What a record is, and what the plan does to it.
#[derive(Clone, Debug)]
pub struct Header {
    /// What findings call it.
    pub address: Arc<str>,
    /// Its type, in its format's words.
    pub kind: Arc<str>,
    pub change: Change,
    /// Whether it only looks an object up, as a data source does.
    pub is_lookup: bool,
    /// Whether that look-up waits for apply.
    pub is_deferred: bool,
}

/// Which state of a resource to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// As it is now.
    Before,
    /// As the plan leaves it.
    After,
}

/// One step of a path into a resource's attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'s> {
    /// An attribute, a type of nested block, or a key of an object.
    Key(&'s str),
    /// An element, by its position in the value.
    Index(usize),
    /// The element whose `name` is this.
    Named(&'s str),
}

/// Something that the user should know about how an input was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// What happened, and what would mend it.
    pub message: String,
    /// The place that it concerns.
    pub location: Option<Location>,
}
