//! Parses JSON into values. Names and short strings recur in every instance, and each is kept once.

use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::Value;

/// Longer text is an id or a script, and is seldom seen twice.
const LONGEST_SHARED: usize = 48;

/// The values that one parser makes share their text.
#[derive(Default)]
pub struct Parser {
    shared: HashSet<Arc<str>>,
    /// The members of the objects that are still open, so that each is allocated once, at its final size.
    members: Vec<(Arc<str>, Value)>,
}

impl Parser {
    pub fn parse(&mut self, json: &str) -> serde_json::Result<Value> {
        self.members.clear();
        let mut deserializer = serde_json::Deserializer::from_str(json);
        let value = self.deserialize(&mut deserializer)?;
        deserializer.end().map(|()| value)
    }

    pub fn text(&mut self, text: &str) -> Arc<str> {
        if text.len() > LONGEST_SHARED {
            return text.into();
        }
        self.shared.get(text).cloned().unwrap_or_else(|| {
            let text: Arc<str> = text.into();
            self.shared.insert(text.clone());
            text
        })
    }
}

/// Any JSON is a wholly known value.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Parser::default().deserialize(deserializer)
    }
}

impl<'de> DeserializeSeed<'de> for &mut Parser {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Parser {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::String(self.text(value)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let first = self.members.len();
        while let Some(name) = access.next_key_seed(NameReader(self))? {
            let member = (name, access.next_value_seed(&mut *self)?);
            self.members.push(member);
        }
        Ok(Value::Object(self.members.drain(first..).collect()))
    }
}

/// Reads an object's key. One that YAML would take for a number is text too.
struct NameReader<'p>(&'p mut Parser);

impl<'de> DeserializeSeed<'de> for NameReader<'_> {
    type Value = Arc<str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Arc<str>, D::Error> {
        deserializer.deserialize_string(self)
    }
}

impl Visitor<'_> for NameReader<'_> {
    type Value = Arc<str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E>(self, name: &str) -> Result<Arc<str>, E> {
        Ok(self.0.text(name))
    }
}

/// A JSON document as a wholly known value.
pub fn from_json(json: serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(flag),
        Json::Number(number) => number.as_f64().map_or(Value::Null, Value::Number),
        Json::String(text) => Value::String(text.into()),
        Json::Array(items) => Value::List(items.into_iter().map(from_json).collect()),
        Json::Object(entries) => {
            Value::Object(entries.into_iter().map(|(key, value)| (key, from_json(value))).collect())
        }
    }
}
