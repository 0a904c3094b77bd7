//! YAML, JSON and TOML as one tree that remembers its lines.

mod toml;
mod yaml;

pub(crate) use self::toml::parse_toml;
pub(crate) use self::yaml::parse_yaml;
use crate::place::{Place, is_known};

/// A value and where it is written.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Node {
    pub(crate) value: Value,
    /// Counted from 1. In a mapping, the line of the key.
    pub(crate) line: u32,
    /// Where the text starts, when its lines stand in the file as they are.
    pub(crate) block_line: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Integer(i64),
    /// Kept as written, since 1.30 is a version as often as a number.
    Decimal(String),
    Text(String),
    List(Vec<Node>),
    /// In order, with repeated keys.
    Map(Vec<(String, Node)>),
}

/// The type that a parser wants a value to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Bool,
    Integer,
    Text,
    List,
    Map,
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Bool => "true or false, without quotes",
            Self::Integer => "a whole number, without quotes",
            Self::Text => "text in quotes",
            Self::List => "a list",
            Self::Map => "a map",
        })
    }
}

static ABSENT: Node = Node { value: Value::Null, line: 1, block_line: None };

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self { value, line: 1, block_line: None }
    }
}

impl From<&serde_json::Value> for Node {
    fn from(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        Self::from(match json {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::Bool(*value),
            Json::Number(number) => {
                number.as_i64().map_or_else(|| Value::Decimal(number.to_string()), Value::Integer)
            }
            Json::String(text) => Value::Text(text.clone()),
            Json::Array(items) => Value::List(items.iter().map(Self::from).collect()),
            Json::Object(map) => {
                Value::Map(map.iter().map(|(key, item)| (key.clone(), item.into())).collect())
            }
        })
    }
}

impl Node {
    /// Mappings that hold `leaf` at a dotted path.
    pub(crate) fn nested(path: &str, leaf: Self) -> Self {
        path.rsplit('.').fold(leaf, |inner, key| Value::Map(vec![(key.to_owned(), inner)]).into())
    }

    /// This mapping, with `key` set to `text` unless it has the key.
    pub(crate) fn with_default(mut self, key: &str, text: &str) -> Self {
        if let (true, Value::Map(entries)) = (self.get(key).is_null(), &mut self.value) {
            entries.push((key.to_owned(), Value::Text(text.to_owned()).into()));
        }
        self
    }

    /// The last entry of that key, or null.
    pub(crate) fn get(&self, key: &str) -> &Self {
        self.entries().iter().rfind(|(name, _)| name == key).map_or(&ABSENT, |(_, node)| node)
    }

    /// The node at a dotted path, or null.
    pub(crate) fn at(&self, path: &str) -> &Self {
        path.split('.').fold(self, Self::get)
    }

    /// This node, or `other` if this one is null.
    pub(crate) fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.is_null() { other } else { self }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.value == Value::Null
    }

    /// Whether this is text that a template or a variable has yet to fill in.
    pub(crate) fn is_placeholder(&self) -> bool {
        !is_known(self.text())
    }

    pub(crate) fn fits(&self, shape: Shape) -> bool {
        self.is_placeholder()
            || shape
                == match self.value {
                    Value::Bool(_) => Shape::Bool,
                    Value::Integer(_) => Shape::Integer,
                    Value::Text(_) => Shape::Text,
                    Value::List(_) => Shape::List,
                    Value::Map(_) => Shape::Map,
                    Value::Null | Value::Decimal(_) => return false,
                }
    }

    pub(crate) fn entries(&self) -> &[(String, Self)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub(crate) fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The text, which is empty for any other kind of value.
    pub(crate) fn text(&self) -> &str {
        if let Value::Text(text) = &self.value { text } else { "" }
    }

    pub(crate) fn boolean(&self) -> Option<bool> {
        if let Value::Bool(value) = self.value { Some(value) } else { None }
    }

    pub(crate) fn integer(&self) -> Option<i64> {
        if let Value::Integer(value) = self.value { Some(value) } else { None }
    }

    /// Any scalar as text.
    pub(crate) fn scalar(&self) -> String {
        match &self.value {
            Value::Bool(value) => value.to_string(),
            Value::Integer(value) => value.to_string(),
            Value::Decimal(text) | Value::Text(text) => text.clone(),
            Value::Null | Value::List(_) | Value::Map(_) => String::new(),
        }
    }

    /// Where this node is, in a document that starts at `document`.
    pub(crate) fn place(&self, document: &Place) -> Place {
        document.line(self.line)
    }

    /// Where this node's text starts, for reading it as a file of its own.
    pub(crate) fn text_place(&self, document: &Place) -> Place {
        self.block_line.map_or_else(|| self.place(document).packed(), |line| document.line(line))
    }
}
