//! An attribute's value, with whatever is known about the parts that only apply will settle.

use std::fmt;
use std::sync::Arc;

use willjoin_model::Location;

use crate::Fields;

/// The value of an attribute.
///
/// A leaf that the plan knows has the provider's type. A leaf recovered from the sources has the type that
/// it was written in, so a port may be a number where the provider wants a string.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// No value.
    Null,
    /// A known boolean.
    Bool(bool),
    /// A known number.
    Number(f64),
    /// A known string.
    String(Arc<str>),
    /// A list, a set or the nested blocks of one type.
    List(Vec<Value>),
    /// A map, an object or one nested block. A block that the plan lost wholly has only the keys it sets.
    Object(Fields),
    /// The configuration does not set it, or sets null: the provider or the cloud picks.
    Unset,
    /// Exactly that computed attribute of that resource, known only after apply.
    Symbol(Symbol),
    /// A string of which some parts are known only after apply.
    Template(Vec<Part>),
    /// The string that encodes a partly known value, as in `base64encode(templatefile(..))`.
    ///
    /// The encoding of a wholly known value is a plain [`Value::String`].
    Encoded(Encoding, Box<Value>),
    /// Computed from that symbol by an expression that we cannot see, for want of sources.
    ///
    /// It may stand where a whole list is expected, and the expression may add literals of its own.
    Derived(Symbol),
    /// Nothing is known, not even the length of a collection.
    Unknown(Unknown),
}

/// How a [`Value::Encoded`] becomes a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// `jsonencode`.
    Json,
    /// `yamlencode`.
    Yaml,
    /// `base64encode`.
    Base64,
    /// `base64gzip`.
    Base64Gzip,
}

/// A stretch of a [`Value::Template`].
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Known text. It is never empty, and never follows other text.
    Text(Arc<str>),
    /// The text of a computed attribute.
    Symbol(Symbol),
    /// Any text, or none.
    Unknown(Unknown),
}

/// A computed attribute of one resource instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol {
    /// The instance's full address.
    pub resource: Arc<str>,
    /// The path within it, such as `id` or `ip_configuration[0].private_ip_address`.
    pub attribute: Arc<str>,
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.resource, self.attribute)
    }
}

/// Why a value could not be worked out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// A clause such as "`timestamp` gives its result only during apply". It never holds a value.
    pub reason: Arc<str>,
    /// The expression that stopped us. In a box, it does not widen every [`Value`].
    pub location: Option<Box<Location>>,
}

impl Unknown {
    /// One that no expression is to blame for.
    pub fn because(reason: impl Into<Arc<str>>) -> Self {
        Self { reason: reason.into(), location: None }
    }
}

impl Value {
    /// The text of a known string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// A known boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    /// A known number.
    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Number(value) = self { Some(*value) } else { None }
    }

    /// The elements of a list, which may themselves be unknown.
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// One entry of an object.
    pub fn get(&self, key: &str) -> Option<&Value> {
        if let Self::Object(entries) = self { entries.get(key) } else { None }
    }

    /// Whether every leaf is a null, boolean, number or string.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::String(_) => true,
            Self::List(items) => items.iter().all(Self::is_known),
            Self::Object(entries) => entries.values().all(Self::is_known),
            _ => false,
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl<T: Into<Self>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
