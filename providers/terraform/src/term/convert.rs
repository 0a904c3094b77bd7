//! Conversions between terms, plain Rust values and the public [`Value`].

use std::sync::Arc;

use willjoin_records::{Unknown, Value};

use super::{MappingKind, Order, SequenceKind, Term};

impl From<bool> for Term {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<usize> for Term {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<&str> for Term {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Term {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<Arc<str>> for Term {
    fn from(text: Arc<str>) -> Self {
        Self::String(text)
    }
}

impl From<Unknown> for Term {
    fn from(unknown: Unknown) -> Self {
        Self::Unknown(Arc::new(unknown))
    }
}

impl Term {
    /// JSON as `jsondecode` reads it: tuples and objects.
    pub(crate) fn from_json(json: &Value) -> Self {
        Self::from_value(json, SequenceKind::Tuple, MappingKind::Object)
    }

    /// A resource's attribute in a plan, where the provider's types are not shown.
    pub(crate) fn from_plan(planned: &Value) -> Self {
        Self::from_value(planned, SequenceKind::Untyped, MappingKind::Untyped)
    }

    fn from_value(value: &Value, sequences: SequenceKind, mappings: MappingKind) -> Self {
        let child = |value| Self::from_value(value, sequences, mappings);
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => Self::Number(*number),
            Value::String(text) => Self::String(text.clone()),
            Value::List(items) => {
                Self::sequence_of(sequences, Order::Exact, items.iter().map(child).collect())
            }
            Value::Object(entries) => {
                Self::mapping_of(mappings, entries.iter().map(|(key, value)| (key.clone(), child(value))))
            }
            _ => Self::unknown("it is known only after apply"),
        }
    }

    /// The public form. Symbols of the resource at `owner` are its own unset attributes, and are shown as that.
    pub(crate) fn to_value(&self, owner: Option<&str>) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Number(number) => Value::Number(*number),
            Self::String(text) => Value::String(text.clone()),
            Self::Sequence(sequence) => {
                Value::List(sequence.items().iter().map(|item| item.to_value(owner)).collect())
            }
            Self::Mapping(mapping) => {
                let entries =
                    mapping.entries().iter().map(|(key, value)| (key.clone(), value.to_value(owner)));
                Value::Object(entries.collect())
            }
            Self::Sparse(sparse) => sparse.whole.to_value(owner),
            Self::Pending(pending) if owner == Some(&pending.symbol.resource) => Value::Unset,
            Self::Pending(pending) => Value::Symbol(pending.symbol.clone()),
            Self::Template(parts) => Value::Template(parts.to_vec()),
            Self::Encoded(encoding, inner) => Value::Encoded(*encoding, Box::new(inner.to_value(owner))),
            Self::Derived(symbol) => Value::Derived((**symbol).clone()),
            Self::Unknown(unknown) => Value::Unknown((**unknown).clone()),
        }
    }
}
