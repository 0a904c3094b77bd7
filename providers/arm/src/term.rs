//! The values of a template, before and after evaluation.

use std::sync::Arc;

use crate::late;

/// Resource Manager itself refuses a template that expands to more than 4 MB.
const MOST_WEIGHT: usize = 1 << 20;
const MOST_DEPTH: usize = 128;
const BYTES_PER_WEIGHT: usize = 16;

/// Why there is no value. It never quotes one.
pub(crate) type Reason = Arc<str>;
pub(crate) type Outcome<T = Term> = Result<T, Reason>;

/// Cloning one is cheap.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Term {
    #[default]
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// It may hold [marks](late) for the parts that only the deployment settles.
    Text(Arc<str>),
    List(Arc<List>),
    Object(Arc<Object>),
    Unknown(Reason),
}

#[derive(Debug, PartialEq)]
pub(crate) struct List {
    items: Vec<Term>,
    size: Size,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Object {
    pub(crate) entries: Vec<(Arc<str>, Term)>,
    /// For a part of Azure's answer: the object's id and the path within it. Its other keys are late.
    pub(crate) answer: Option<(Arc<str>, String)>,
    /// Its first and last line, if it is written in a file.
    pub(crate) lines: Option<(u32, u32)>,
    size: Size,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Size {
    weight: usize,
    depth: usize,
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.entries.len() == other.entries.len()
            && self.entries.iter().all(|entry| other.entries.contains(entry))
    }
}

impl Object {
    pub(crate) fn new(entries: Vec<(Arc<str>, Term)>) -> Self {
        Self {
            size: Size::around(entries.iter().map(|(_, value)| value)),
            entries,
            answer: None,
            lines: None,
        }
    }

    /// Keys match in any letter case, and one of the same case comes first.
    pub(crate) fn get(&self, key: &str) -> Option<&Term> {
        let exact = self.entries.iter().find(|(own, _)| **own == *key);
        exact
            .or_else(|| self.entries.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)))
            .map(|(_, value)| value)
    }
}

impl Size {
    fn around<'t>(children: impl Iterator<Item = &'t Term>) -> Self {
        children.map(Term::size).fold(Self { weight: 1, depth: 1 }, |all, own| Self {
            weight: all.weight.saturating_add(own.weight),
            depth: all.depth.max(own.depth + 1),
        })
    }
}

impl Term {
    pub(crate) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        Self::List(Arc::new(List { size: Size::around(items.iter()), items }))
    }

    pub(crate) fn object<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Object::new(entries.into_iter().map(|(key, value)| (key.into(), value)).collect()).into()
    }

    /// One bad expression spoils no more than its own place.
    pub(crate) fn settled(outcome: Outcome) -> Self {
        outcome.unwrap_or_else(Self::Unknown)
    }

    fn size(&self) -> Size {
        match self {
            Self::List(list) => list.size,
            Self::Object(object) => object.size,
            Self::Text(text) => Size { weight: 1 + text.len() / BYTES_PER_WEIGHT, depth: 0 },
            _ => Size { weight: 1, depth: 0 },
        }
    }

    pub(crate) fn weight(&self) -> usize {
        self.size().weight
    }

    /// The value, unless it is unknown or has outgrown what a deployment can hold.
    pub(crate) fn usable(self) -> Outcome {
        match self.size() {
            Size { weight, depth } if weight > MOST_WEIGHT || depth > MOST_DEPTH => {
                Err("it is larger than a deployment can hold".into())
            }
            _ => {
                if let Self::Unknown(reason) = self {
                    Err(reason)
                } else {
                    Ok(self)
                }
            }
        }
    }

    /// Null if it is no object, or lacks the key.
    pub(crate) fn at(&self, key: &str) -> &Self {
        self.fields().ok().and_then(|object| object.get(key)).unwrap_or(&Self::Null)
    }

    /// Empty unless it is an object.
    pub(crate) fn entries(&self) -> &[(Arc<str>, Self)] {
        self.fields().map_or(&[], |object| &object.entries)
    }

    pub(crate) fn unfit(&self, wanted: &str) -> Reason {
        match self {
            Self::Unknown(reason) => reason.clone(),
            Self::Text(text) if late::is_in(text) => {
                "it needs a value that only the deployment settles".into()
            }
            _ => format!("it could not be evaluated: {wanted} is required").into(),
        }
    }

    pub(crate) fn text(&self) -> Outcome<&str> {
        if let Self::Text(text) = self { Ok(text) } else { Err(self.unfit("a string")) }
    }

    /// A string of which every character is known.
    pub(crate) fn known_text(&self) -> Outcome<&str> {
        self.text().ok().filter(|text| !late::is_in(text)).ok_or_else(|| self.unfit("a string"))
    }

    pub(crate) fn integer(&self) -> Outcome<i64> {
        if let Self::Integer(number) = self { Ok(*number) } else { Err(self.unfit("an integer")) }
    }

    pub(crate) fn flag(&self) -> Outcome<bool> {
        if let Self::Bool(flag) = self { Ok(*flag) } else { Err(self.unfit("a boolean")) }
    }

    pub(crate) fn items(&self) -> Outcome<&[Self]> {
        if let Self::List(list) = self { Ok(&list.items) } else { Err(self.unfit("an array")) }
    }

    pub(crate) fn fields(&self) -> Outcome<&Object> {
        if let Self::Object(object) = self { Ok(object) } else { Err(self.unfit("an object")) }
    }

    /// The same object with another value for a key, or with `None` without the key.
    pub(crate) fn with(&self, key: &str, value: Option<Self>) -> Self {
        let others = self.entries().iter().filter(|(own, _)| !own.eq_ignore_ascii_case(key)).cloned();
        Self::object(others.chain(value.map(|value| (key.into(), value))))
    }

    /// An error when that depends on something which is not known.
    pub(crate) fn equals(&self, other: &Self) -> Outcome<bool> {
        let all = |pairs: &mut dyn Iterator<Item = Outcome<bool>>| {
            let answers: Vec<_> = pairs.collect();
            if answers.contains(&Ok(false)) {
                Ok(false)
            } else {
                answers.into_iter().try_fold(true, |_, own| own)
            }
        };
        match (self, other) {
            (Self::Unknown(reason), _) | (_, Self::Unknown(reason)) => Err(reason.clone()),
            (Self::Text(a), Self::Text(b)) => late::equals(a, b),
            (Self::Text(text), Self::Bool(_) | Self::Integer(_))
            | (Self::Bool(_) | Self::Integer(_), Self::Text(text))
                if late::is_whole(text) =>
            {
                Err(Self::Text(text.clone()).unfit(""))
            }
            (Self::List(a), Self::List(b)) if a.items.len() == b.items.len() => {
                all(&mut a.items.iter().zip(&b.items).map(|(a, b)| a.equals(b)))
            }
            (Self::Object(a), Self::Object(b)) if a.entries.len() == b.entries.len() => {
                let twin = |key| b.entries.iter().find(|(own, _)| own == key).map(|(_, value)| value);
                all(&mut a
                    .entries
                    .iter()
                    .map(|(key, value)| twin(key).map_or(Ok(false), |own| value.equals(own))))
            }
            _ => Ok(self == other),
        }
    }
}

impl From<Object> for Term {
    fn from(object: Object) -> Self {
        Self::Object(Arc::new(object))
    }
}

impl From<&str> for Term {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Term {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<bool> for Term {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<usize> for Term {
    fn from(count: usize) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }
}

/// Runs `work` with room for any recursion that the limits on depth allow.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, work)
}
