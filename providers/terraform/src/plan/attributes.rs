//! Parses attribute values, and marks the holes that `after_unknown` lists.

use std::cell::OnceCell;
use std::sync::{Arc, LazyLock};

use serde::de;
use willjoin_records::{Fields, Parser, Unknown, Value};
use willjoin_text::json;

use super::mask::Mask;

static HOLE: LazyLock<Value> =
    LazyLock::new(|| Value::Unknown(Unknown::because("it is known only after apply")));

/// The top-level attributes of one instance. What the plan does not know is a hole, a [`Value::Unknown`].
#[derive(Clone)]
pub(crate) struct Attributes {
    entries: Fields<Attribute>,
    /// Why the JSON did not parse. Its attributes must not then pass for absent.
    fault: Option<json::Error>,
}

#[derive(Clone)]
struct Attribute {
    planned: Value,
    /// The value with its holes filled, or `None` if it has none.
    filled: OnceCell<Option<Box<Value>>>,
}

impl Attributes {
    pub(super) fn parse(parser: &mut Parser, values: Option<&str>, unknown: Option<&str>) -> Self {
        let mut parse = || {
            let mut value = parser.parse(values.unwrap_or("{}"))?;
            mark_holes(&mut value, Mask::parse(unknown.unwrap_or_default())?, parser);
            if let Value::Object(entries) = value { Ok(entries) } else { Err(de::Error::custom("no object")) }
        };
        match parse() {
            Ok(entries) => Self::of(entries),
            Err(error) => Self { entries: Fields::default(), fault: Some(json::Error::of(&error, "")) },
        }
    }

    pub(super) fn of(entries: Fields) -> Self {
        Self { entries: entries.map(|planned| Attribute { planned, filled: OnceCell::new() }), fault: None }
    }

    pub(super) fn is_too_deep(&self) -> bool {
        self.fault == Some(json::Error::TooDeep)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        if self.fault.is_none() { Some(&self.entries.get(name)?.planned) } else { Some(&HOLE) }
    }

    /// The attribute, as `fill` gives it if it has holes. That is asked only once.
    pub(crate) fn filled(&self, name: &str, fill: impl FnOnce() -> Value) -> Option<&Value> {
        let Some(Attribute { planned, filled }) = self.entries.get(name) else { return self.get(name) };
        Some(
            filled
                .get_or_init(|| (!planned.is_known()).then(fill).map(Box::new))
                .as_deref()
                .unwrap_or(planned),
        )
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &Value)> {
        self.entries.iter().map(|(name, attribute)| (name, &attribute.planned))
    }
}

fn mark_holes(value: &mut Value, mask: Mask, parser: &mut Parser) {
    match (&mut *value, mask) {
        (_, Mask::Clear) => {}
        (Value::List(items), Mask::List(masks)) => {
            items.resize(items.len().max(masks.len()), Value::Null);
            items.iter_mut().zip(masks).for_each(|(item, mask)| mark_holes(item, mask, parser));
        }
        (Value::Object(entries), Mask::Object(masks)) => {
            let mut omitted = Vec::new();
            for (key, mask) in masks {
                match entries.get_mut(&key) {
                    Some(entry) => mark_holes(entry, mask, parser),
                    None => omitted.push((parser.text(&key), HOLE.clone())),
                }
            }
            if !omitted.is_empty() {
                *entries = std::mem::take(entries).into_iter().chain(omitted).collect();
            }
        }
        _ => *value = HOLE.clone(),
    }
}
