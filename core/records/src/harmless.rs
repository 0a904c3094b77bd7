//! Tells the changes that leave a pool's machines alone from all the rest, which make nodes.

use crate::value_at::same_key;
use crate::{Change, Encoding, Record, Value, from_json};

/// The settings of a resource that may change without a new machine. Names match at any depth, whatever their
/// letter case and underscores.
pub struct Harmless {
    /// These may change in any way.
    pub settings: &'static [&'static [&'static str]],
    /// These may go down.
    pub counts: &'static [&'static str],
}

impl Harmless {
    /// Whether the plan leaves the resource as it is, deletes it, or changes only such settings.
    pub fn covers(&self, record: Record<'_>) -> bool {
        let resource = record;
        matches!(record.change(), Change::None | Change::Delete)
            || record.change() == Change::Update
                && resource
                    .changed()
                    .iter()
                    .all(|name| self.allows(name, resource.before(name), resource.after(name)))
    }

    /// Whether two values differ only in such settings.
    pub fn covers_values(&self, before: &Value, after: &Value) -> bool {
        match (before, after) {
            _ if before == after || is_blank(before) && is_blank(after) => true,
            (Value::List(before), Value::List(after)) if before.len() == after.len() => {
                before.iter().zip(after).all(|(before, after)| self.covers_values(before, after))
            }
            (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
                keys(before).chain(keys(after)).all(|key| {
                    let [before, after] = [before, after].map(|side| side.get(key).unwrap_or(&Value::Null));
                    self.allows(key, before, after)
                })
            }
            _ => document(before).zip(document(after)).is_some_and(|(a, b)| self.covers_values(&a, &b)),
        }
    }

    fn allows(&self, name: &str, before: &Value, after: &Value) -> bool {
        let is_among = |names: &[&str]| names.iter().any(|own| same_key(own, name));
        let is_lowered = before.as_f64().zip(after.as_f64()).is_some_and(|(before, after)| after <= before);
        self.settings.iter().any(|names| is_among(names))
            || is_among(self.counts) && (is_lowered || is_blank(after))
            || self.covers_values(before, after)
    }
}

fn keys(value: &Value) -> impl Iterator<Item = &str> {
    let fields = if let Value::Object(fields) = value { Some(fields) } else { None };
    fields.into_iter().flat_map(|fields| fields.keys().map(|key| &**key))
}

/// Providers write what is not set in any of these ways.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Object(fields) => fields.keys().next().is_none(),
        _ => false,
    }
}

/// The object that a JSON string or `jsonencode` holds.
fn document(value: &Value) -> Option<Value> {
    match value {
        Value::String(text) if text.starts_with('{') => serde_json::from_str(text).ok().map(from_json),
        Value::Encoded(Encoding::Json, inner) => Some(Value::clone(inner)),
        _ => None,
    }
}
