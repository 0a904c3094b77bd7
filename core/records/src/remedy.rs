//! Changes that may mend a fault, in no file's syntax. A cloud proposes them, a source writes them, and a second
//! simulation judges them.

use willjoin_model::Origin;

use crate::{Change, PartType, Record, Step};

pub struct Remedy<'a> {
    /// An order in a few words, such as "delete the route".
    pub title: String,
    pub action: Action<'a>,
    /// What else it is known to change, one phrase each.
    pub effects: Vec<String>,
}

pub enum Action<'a> {
    /// All are to records of one source.
    Edit(Vec<Edit<'a>>),
    /// For text whose syntax no source knows, such as a script.
    Substitute(Substitution),
    /// The words of a command, for an object that only a cloud reported.
    Run(Vec<String>),
}

/// Replaces a match of a regular expression, at a finding's line if there is one there.
pub struct Substitution {
    pub near: Origin,
    /// Each pattern with its replacement. The first that matches counts.
    pub patterns: Vec<(String, String)>,
}

pub struct Edit<'a> {
    pub record: Record<'a>,
    /// Picks among nested blocks of one type.
    pub line: Option<u32>,
    pub operation: Operation<'a>,
}

/// A path is the dotted names of nested blocks and keys.
pub enum Operation<'a> {
    Set(&'static str, Code<'a>),
    /// Adds an element to a list, or a [`Code::Block`] to the blocks of its type.
    Append(&'static str, Code<'a>),
    /// Removes the record, or its nested item at `line`. In a collection that makes it, it goes by this name.
    Remove(String),
    /// Declares a new resource beside the record. Its own name is the record's and then `purpose`.
    Add {
        kind: &'static str,
        purpose: String,
        body: Body<'a>,
    },
    /// Switches on the blocks of the record's module that would give it these parts.
    Enable(&'static [PartType]),
    WaitFor(Record<'a>),
}

pub type Body<'a> = Vec<(&'static str, Code<'a>)>;

/// An expression that is yet to be written.
#[derive(Clone)]
pub enum Code<'a> {
    Text(String),
    Number(u64),
    Bool(bool),
    List(Vec<Self>),
    Object(Body<'a>),
    Block(Body<'a>),
    /// The JSON text of a value.
    Json(Box<Self>),
    /// One string, of these parts.
    Joined(Vec<Self>),
    /// An attribute of a record. Where no reference can reach it, its value is written, if that is known.
    Reference(Record<'a>, &'static str),
    /// An attribute of the data source of this type, which takes no argument. It is declared if need be.
    Lookup(&'static str, &'static str),
}

/// A [`Body`], as `body!["name" => "a", "priority" => 100]`.
#[macro_export]
macro_rules! body {
    ($($key:expr => $value:expr),* $(,)?) => { vec![$(($key, $crate::Code::from($value))),*] };
}

impl<'a> Remedy<'a> {
    fn new(title: impl Into<String>, action: Action<'a>) -> Self {
        Self { title: title.into(), action, effects: Vec::new() }
    }

    pub fn edit(title: impl Into<String>, edits: impl IntoIterator<Item = Edit<'a>>) -> Self {
        Self::new(title, Action::Edit(edits.into_iter().collect()))
    }

    pub fn substitute(
        title: impl Into<String>,
        near: &Origin,
        patterns: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        Self::new(
            title,
            Action::Substitute(Substitution { near: near.clone(), patterns: patterns.into_iter().collect() }),
        )
    }

    /// `program` holds no text of the user's. A flag that is repeated has several values.
    pub fn run(program: &str, flags: &[(&str, &str)]) -> Self {
        let mut words: Vec<_> = program.split(' ').map(str::to_owned).collect();
        for group in flags.chunk_by(|a, b| a.0 == b.0) {
            match group {
                // Joined so, a value cannot be taken for a flag.
                [(flag, value)] if value.starts_with('-') => words.push(format!("--{flag}={value}")),
                [(flag, _), ..] => {
                    words.push(format!("--{flag}"));
                    words.extend(group.iter().map(|(_, value)| value.trim_start_matches('-').to_owned()));
                }
                [] => {}
            }
        }
        Self::new(program, Action::Run(words))
    }

    /// Says that it also changes the routes of these subnets, if there are any.
    #[must_use]
    pub fn also_routing<'s>(mut self, subnets: impl IntoIterator<Item = &'s str>) -> Self {
        let names: Vec<_> = subnets.into_iter().collect();
        self.effects.extend(
            (!names.is_empty())
                .then(|| format!("changes the routes of {}, in the same table", names.join(", "))),
        );
        self
    }
}

impl<'a> Record<'a> {
    pub fn edit(self, operation: Operation<'a>) -> Edit<'a> {
        Edit { record: self, line: None, operation }
    }

    pub fn set(self, path: &'static str, value: impl Into<Code<'a>>) -> Edit<'a> {
        self.edit(Operation::Set(path, value.into()))
    }

    pub fn append(self, path: &'static str, value: impl Into<Code<'a>>) -> Edit<'a> {
        self.edit(Operation::Append(path, value.into()))
    }

    pub fn add(self, kind: &'static str, purpose: impl Into<String>, body: Body<'a>) -> Edit<'a> {
        self.edit(Operation::Add { kind, purpose: purpose.into(), body })
    }

    pub fn reference(self, attribute: &'static str) -> Code<'a> {
        Code::Reference(self, attribute)
    }

    /// Whether its block has the attribute or such nested blocks, even if they give this instance none.
    pub fn writes(&self, name: &str) -> bool {
        self.origin_at(&[Step::Key(name)]) != self.origin()
    }

    /// Whether a real plan creates it. Sources alone do not show what exists, so no edit may then replace an object.
    pub fn is_surely_new(&self) -> bool {
        self.change() == Change::Create && self.source.timestamp().is_some()
    }
}

impl Edit<'_> {
    #[must_use]
    pub fn at(self, origin: &Origin) -> Self {
        Self { line: origin.location.as_ref().map(|own| own.line), ..self }
    }
}

impl Code<'_> {
    pub fn has_references(&self) -> bool {
        match self {
            Self::Text(_) | Self::Number(_) | Self::Bool(_) => false,
            Self::List(parts) | Self::Joined(parts) => parts.iter().any(Self::has_references),
            Self::Object(body) | Self::Block(body) => body.iter().any(|(_, own)| own.has_references()),
            Self::Json(inner) => inner.has_references(),
            Self::Reference(..) | Self::Lookup(..) => true,
        }
    }
}

impl From<&str> for Code<'_> {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Code<'_> {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<bool> for Code<'_> {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<u32> for Code<'_> {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl<T: Into<Self>> From<Vec<T>> for Code<'_> {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
