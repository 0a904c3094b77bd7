//! One record of a source, as a cloud's reader sees it.

use std::sync::Arc;

use willjoin_model::{Location, Origin};

use crate::{Change, Header, Node, PartType, Rank, Reading, Side, Source, Step, Unread, Value};

/// A resource of a plan or a state, or an object that a cloud reported. [`Source`] describes its accessors.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub source: &'a dyn Source,
    /// Tells the sources of one run apart.
    pub source_number: usize,
    /// The read of a cloud that it comes from, if any.
    pub reading: Option<&'a Reading>,
    header: &'a Header,
    position: usize,
    is_unread: bool,
    /// Why nothing of it is known, if that is another record's doing.
    gap: Option<&'a Unread>,
}

impl<'a> Record<'a> {
    /// Every record of the sources, and then every object of the readings.
    pub fn all(sources: impl IntoIterator<Item = &'a dyn Source>, readings: &'a [Reading]) -> Vec<Self> {
        let given = sources.into_iter().map(|source| (source, None));
        let observed = readings.iter().map(|reading| (&reading.objects as &dyn Source, Some(reading)));
        let numbered = |(source_number, (source, reading))| {
            Self::of(source).map(move |record| Self { source_number, reading, ..record })
        };
        given.chain(observed).enumerate().flat_map(numbered).collect()
    }

    pub fn of(source: &'a dyn Source) -> impl Iterator<Item = Self> {
        let record = move |(position, header)| Self {
            source,
            source_number: 0,
            reading: None,
            header,
            position,
            is_unread: false,
            gap: None,
        };
        source.headers().iter().enumerate().map(record)
    }

    pub fn find(source: &'a dyn Source, address: &str) -> Option<Self> {
        let position = source.headers().binary_search_by(|header| (*header.address).cmp(address)).ok()?;
        Some(Self {
            source,
            source_number: 0,
            reading: None,
            header: source.headers().get(position)?,
            position,
            is_unread: false,
            gap: None,
        })
    }

    /// Another record of the same source.
    pub fn sibling(self, address: &str) -> Option<Self> {
        Some(Self {
            source_number: self.source_number,
            reading: self.reading,
            ..Self::find(self.source, address)?
        })
    }

    /// The same record, with a [`node`](Self::node) in which nothing is known.
    #[must_use]
    pub fn unread(self) -> Self {
        Self { is_unread: true, ..self }
    }

    /// The same for a reason of the caller's.
    #[must_use]
    pub fn hidden_by(self, gap: &'a Unread) -> Self {
        Self { gap: Some(gap), ..self.unread() }
    }

    /// Undoes [`unread`](Self::unread), for what is known of any object, such as its name.
    #[must_use]
    pub fn as_given(self) -> Self {
        Self { is_unread: false, ..self }
    }

    pub fn address(&self) -> &'a str {
        &self.header.address
    }

    pub fn kind(&self) -> &'a str {
        &self.header.kind
    }

    pub fn change(&self) -> Change {
        self.header.change
    }

    pub fn is_lookup(&self) -> bool {
        self.header.is_lookup
    }

    /// Whether its source manages the object, and keeps it.
    pub fn is_kept(&self) -> bool {
        !self.is_lookup() && self.change() != Change::Delete
    }

    pub fn is_deferred(&self) -> bool {
        self.header.is_deferred
    }

    /// The sides that are worth reading: a changed resource may no longer define what it did.
    pub fn sides(&self) -> &'static [Side] {
        match self.change() {
            Change::None | Change::Create => &[Side::After],
            Change::Update | Change::Replace => &[Side::Before, Side::After],
            Change::Delete => &[Side::Before],
        }
    }

    /// How far to trust it against another source of the same object.
    pub fn rank(&self) -> Rank {
        match (self.reading, self.change()) {
            (Some(reading), _) => reading.rank,
            _ if self.is_lookup() => Rank::Lookup,
            (_, Change::None) if self.source.is_plan() => Rank::Refreshed,
            (_, Change::None) => Rank::State,
            _ => Rank::Planned,
        }
    }

    /// The rank of the children that it holds in an attribute, or `None` if they say nothing of this side. Unless
    /// the plan writes the attribute, it is only a stale copy of separate resources.
    pub fn rank_of_children(&self, attribute: &str, side: Side) -> Option<Rank> {
        let is_written = match self.change() {
            Change::None => false,
            Change::Create | Change::Delete => true,
            Change::Replace => side == Side::After || self.is_configured(attribute) != Some(false),
            Change::Update => self.changed().iter().any(|changed| changed == attribute),
        };
        if is_written { Some(self.rank()) } else { (side == Side::After).then(|| self.rank().of_copy()) }
    }

    pub fn node(self, side: Side) -> Node<'a> {
        match (self.is_unread, self.gap) {
            (false, _) => Node::of(self, side),
            (true, Some(gap)) => Node::unread(gap.clone()),
            (true, None) => Node::unread(Unread::part(&self.origin(), "it could not be read")),
        }
    }

    pub fn origin(&self) -> Origin {
        self.origin_at(&[])
    }

    pub fn origin_at(&self, path: &[Step<'_>]) -> Origin {
        self.source.locate(self.position, path).unwrap_or_else(|| Origin::new(self.header.address.clone()))
    }

    pub fn own_lines(&self, line: &Location, parts: &[PartType]) -> Vec<Arc<Location>> {
        self.source.own_lines(self.position, line, parts)
    }

    /// An attribute once the plan is applied. All of a deleted record is null.
    pub fn after(&self, name: &str) -> &'a Value {
        self.source.attribute(self.position, Side::After, name).unwrap_or(&Value::Null)
    }

    /// An attribute before the plan. All of a new record is null.
    pub fn before(&self, name: &str) -> &'a Value {
        self.source.attribute(self.position, Side::Before, name).unwrap_or(&Value::Null)
    }

    pub fn attribute_names(&self, side: Side) -> Vec<&'a str> {
        self.source.attribute_names(self.position, side)
    }

    /// Its [fact](Source::fact), if that is of this type.
    pub fn fact<T: 'static>(&self) -> Option<&'a T> {
        self.source.fact(self.position).filter(|_| !self.is_unread)?.downcast_ref()
    }

    pub fn has(&self, name: &str) -> bool {
        self.source.has(self.position, name)
    }

    pub fn changed(&self) -> Vec<String> {
        self.source.changed(self.position)
    }

    pub fn exported(&self, name: &str) -> Value {
        self.source.exported(self.position, name).unwrap_or(Value::Null)
    }

    pub fn configured(&self, name: &str) -> Value {
        self.source.configured(self.position, name).unwrap_or(Value::Null)
    }

    pub fn is_configured(&self, name: &str) -> Option<bool> {
        self.source.is_configured(self.position, name)
    }

    /// The first word of its type, unless the source names another.
    pub fn provider(&self) -> &'a str {
        self.source
            .provider(self.position)
            .unwrap_or_else(|| self.kind().split('_').next().unwrap_or_default())
    }

    /// [`Value::Unset`] leaves it to the environment or to a default.
    pub fn provider_setting(&self, name: &str) -> Value {
        self.source.provider_setting(self.position, name).unwrap_or(Value::Unset)
    }

    /// When the latest plan among the records was made, in RFC 3339.
    pub fn planned_at(all: &[Self]) -> Option<&'a str> {
        all.iter().filter_map(|record| record.source.timestamp()).max()
    }

    pub fn depends_on(&self, other: Record<'_>) -> Option<bool> {
        (self.source_number == other.source_number)
            .then(|| self.source.depends_on(self.position, other.position))?
    }
}
