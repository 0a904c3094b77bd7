//! A part of a resource's attribute, and the way to it.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use crate::{Fields, Record, Side, Step, Value};

pub(crate) struct ValueAt<'a> {
    /// `None` for a top-level attribute.
    parent: Option<Rc<Self>>,
    key: Key<'a>,
    held: Held<'a>,
}

enum Key<'a> {
    Name(Cow<'a, str>),
    Index(usize),
}

/// Where the value of a place is kept.
enum Held<'a> {
    InDocument(&'a Value),
    Here(Box<Value>),
    /// Within a value that a place further up keeps.
    InParent,
}

impl<'a> ValueAt<'a> {
    pub(crate) fn attribute(record: Record<'a>, side: Side, name: &str) -> Rc<Self> {
        let held = match side {
            Side::Before => Held::InDocument(record.before(name)),
            // By convention a write-only argument is named so. A plan holds null for it.
            Side::After if name.ends_with("_wo") && record.is_configured(name) == Some(true) => {
                Held::Here(record.configured(name).into())
            }
            Side::After => Held::InDocument(record.after(name)),
        };
        Self::top(name, held)
    }

    /// The document that this place encodes, as if it were the whole attribute.
    pub(crate) fn decoded(&self, document: Value) -> Rc<Self> {
        Self::top(self.upward().last().map_or("", Self::name), Held::Here(document.into()))
    }

    fn top(name: &str, held: Held<'a>) -> Rc<Self> {
        Rc::new(Self { parent: None, key: Key::Name(name.to_owned().into()), held })
    }

    pub(crate) fn element(self: &Rc<Self>, index: usize) -> Rc<Self> {
        self.child(Key::Index(index))
    }

    /// The entry with exactly this key. It is null if there is none.
    pub(crate) fn entry(self: &Rc<Self>, name: &str) -> Rc<Self> {
        self.child(Key::Name(name.to_owned().into()))
    }

    /// The entry with this key, whatever its letter case and underscores.
    pub(crate) fn loose_entry(self: &Rc<Self>, name: &str) -> Option<Rc<Self>> {
        match (&self.held, self.value()) {
            (Held::InDocument(Value::Object(entries)), _) => {
                let (key, value) = find(entries, name)?;
                let (key, held) = (Key::Name(Cow::Borrowed(key)), Held::InDocument(value));
                Some(Rc::new(Self { parent: Some(self.clone()), key, held }))
            }
            (_, Value::Object(entries)) => Some(self.entry(find(entries, name)?.0)),
            _ => None,
        }
    }

    fn child(self: &Rc<Self>, key: Key<'a>) -> Rc<Self> {
        let held = match self.held {
            Held::InDocument(value) => Held::InDocument(key.within(value)),
            Held::Here(_) | Held::InParent => Held::InParent,
        };
        Rc::new(Self { parent: Some(self.clone()), key, held })
    }

    pub(crate) fn value(&self) -> &Value {
        match &self.held {
            Held::InDocument(value) => value,
            Held::Here(value) => value,
            Held::InParent => {
                self.parent.as_ref().map_or(&Value::Null, |parent| self.key.within(parent.value()))
            }
        }
    }

    /// The last name on the way here.
    pub(crate) fn name(&self) -> &str {
        self.names_upward().next().unwrap_or_default()
    }

    /// The names on the way here from the resource.
    pub(crate) fn keys(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.names_upward().collect();
        names.reverse();
        names
    }

    fn names_upward(&self) -> impl Iterator<Item = &str> {
        self.upward().filter_map(|place| match &place.key {
            Key::Name(name) => Some(&**name),
            Key::Index(_) => None,
        })
    }

    /// The way here from the resource. An element goes by its name if it has one, since a plan reorders sets.
    pub(crate) fn path(&self) -> Vec<Step<'_>> {
        let steps = self.upward().map(|place| match &place.key {
            Key::Name(name) => Step::Key(name),
            Key::Index(index) => {
                place.value().get("name").and_then(Value::as_str).map_or(Step::Index(*index), Step::Named)
            }
        });
        let mut path: Vec<_> = steps.collect();
        path.reverse();
        path
    }

    fn upward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |place| place.parent.as_deref())
    }
}

impl Key<'_> {
    fn within<'v>(&self, value: &'v Value) -> &'v Value {
        let child = match self {
            Self::Name(name) => value.get(name),
            Self::Index(index) => value.as_list().and_then(|items| items.get(*index)),
        };
        child.unwrap_or(&Value::Null)
    }
}

fn find<'v>(entries: &'v Fields, name: &str) -> Option<(&'v Arc<str>, &'v Value)> {
    entries.get_key_value(name).or_else(|| entries.iter().find(|(key, _)| same_key(key, name)))
}

/// Compares from the end, since the keys of one object often start alike.
pub(crate) fn same_key(a: &str, b: &str) -> bool {
    let letters = |byte: u8| (byte != b'_').then(|| byte.to_ascii_lowercase());
    a.bytes().rev().filter_map(letters).eq(b.bytes().rev().filter_map(letters))
}
