//! A cursor over a resource's attributes that keeps track of where it is, and of what is not known.

use std::borrow::Cow;
use std::rc::Rc;

use willjoin_model::Origin;

use crate::value_at::ValueAt;
use crate::{Encoding, Known, Record, Side, Unread, Value, Written, from_json};

/// A place in a resource's attributes.
#[derive(Clone)]
pub struct Node<'a> {
    layer: Layer<'a>,
    /// What shows wherever this has no value: the object that a patch is laid over.
    under: Option<Rc<Self>>,
}

#[derive(Clone)]
enum Layer<'a> {
    Unread(Unread),
    Resource(Record<'a>, Side),
    Within(Record<'a>, Rc<ValueAt<'a>>),
}

impl<'a> Node<'a> {
    pub(crate) fn of(record: Record<'a>, side: Side) -> Self {
        Self { layer: Layer::Resource(record, side), under: None }
    }

    fn within(record: Record<'a>, place: Rc<ValueAt<'a>>) -> Self {
        Self { layer: Layer::Within(record, place), under: None }
    }

    /// A node in which everything is unknown.
    pub fn unread(unread: Unread) -> Self {
        Self { layer: Layer::Unread(unread), under: None }
    }

    /// This node as a patch: `base` shows wherever it has no value.
    #[must_use]
    pub fn over(self, base: Self) -> Self {
        let under = match self.under {
            Some(under) => Self::clone(&under).over(base),
            None => base,
        };
        Self { layer: self.layer, under: Some(Rc::new(under)) }
    }

    /// Descends by the first of the `|`-separated, dotted paths that has a value.
    ///
    /// A single nested block is entered without an index. Below the top level, keys match whatever their
    /// letter case and underscores, and are also sought under `properties`, so that one path serves a
    /// provider's spelling and its cloud's.
    #[must_use]
    pub fn at(&self, paths: &str) -> Self {
        let mut found = paths.split('|').map(|path| path.split('.').fold(self.layer.clone(), Layer::child));
        let first = found.next().unwrap_or_else(|| self.layer.clone());
        let layer =
            if first.is_absent() { found.find(|layer| !layer.is_absent()).unwrap_or(first) } else { first };
        Self { layer, under: self.under.as_ref().map(|under| Rc::new(under.at(paths))) }
    }

    /// Descends by one key, which may hold dots.
    #[must_use]
    pub fn get(&self, key: &str) -> Self {
        Self {
            layer: self.layer.clone().child(key),
            under: self.under.as_ref().map(|under| Rc::new(under.get(key))),
        }
    }

    /// Descends to blocks whose absence would decide a verdict. Without sources, a `dynamic` block over an
    /// unknown collection looks just like a block left to the provider, so both are unknown.
    #[must_use]
    pub fn blocks(&self, paths: &str) -> Self {
        let blocks = self.at(paths);
        match blocks.value() {
            Ok(Value::Unset) if blocks.origin().location.is_none() => {
                Self::unread(blocks.because("may come from a dynamic block, which only the sources show"))
            }
            _ => blocks,
        }
    }

    /// The document that a JSON string or `jsonencode` holds, or else the node itself.
    #[must_use]
    pub fn decoded(&self) -> Self {
        let decoded = match self.value() {
            Ok(Value::String(text)) => serde_json::from_str(text).ok().map(from_json),
            Ok(Value::Encoded(Encoding::Json, value)) => Some(Value::clone(value)),
            _ => None,
        };
        decoded.map_or_else(|| self.clone(), |document| self.holding(document))
    }

    /// A document that the text here stands for, as if it were written in the text's place.
    #[must_use]
    pub fn holding(&self, document: Value) -> Self {
        match self.top() {
            Layer::Within(record, place) => Self::within(*record, place.decoded(document)),
            Layer::Resource(record, side) => {
                Self::within(*record, ValueAt::attribute(*record, *side, "").decoded(document))
            }
            Layer::Unread(_) => self.clone(),
        }
    }

    /// Whether it is null, unset, or an empty string or list.
    pub fn is_absent(&self) -> bool {
        self.top().is_absent()
    }

    /// The value here. It may still be a symbol or hold unknown parts.
    pub fn value(&self) -> Known<&Value> {
        match self.top() {
            Layer::Unread(unread) => Err(unread.clone()),
            layer => Ok(layer.value()),
        }
    }

    /// The resource that the value belongs to, whose document its symbols refer to.
    pub fn record(&self) -> Option<Record<'a>> {
        match self.top() {
            Layer::Unread(_) => None,
            Layer::Resource(record, _) | Layer::Within(record, _) => Some(*record),
        }
    }

    /// The elements of a list. A lone value is a list of one, and an absent one is empty.
    pub fn items(&self) -> Known<Vec<Self>> {
        match (self.value()?, self.top()) {
            _ if self.is_absent() => Ok(Vec::new()),
            (Value::List(items), Layer::Within(record, place)) => {
                Ok((0..items.len()).map(|index| Self::within(*record, place.element(index))).collect())
            }
            (Value::Unknown(_), _) => Err(self.not_known()),
            _ => Ok(vec![self.clone()]),
        }
    }

    /// Reads every element of a list.
    pub fn each<T>(&self, read: impl Fn(&Self) -> Known<T>) -> Known<Vec<T>> {
        self.items()?.iter().map(read).collect()
    }

    /// The keys and values of a map.
    pub fn entries(&self) -> Known<Vec<(String, Self)>> {
        match (self.value()?, self.top()) {
            _ if self.is_absent() => Ok(Vec::new()),
            (Value::Object(entries), Layer::Within(record, place)) => Ok(entries
                .keys()
                .map(|key| (key.to_string(), Self::within(*record, place.entry(key))))
                .collect()),
            _ => Err(self.not_known()),
        }
    }

    /// A string, a number or a boolean as text, or `None` when absent.
    pub fn text(&self) -> Known<Option<String>> {
        Ok(self.as_text()?.map(Cow::into_owned))
    }

    fn as_text(&self) -> Known<Option<Cow<'_, str>>> {
        match self.value()? {
            _ if self.is_absent() => Ok(None),
            Value::String(text) => Ok(Some(Cow::Borrowed(text))),
            Value::Number(number) => Ok(Some(number.to_string().into())),
            Value::Bool(flag) => Ok(Some(flag.to_string().into())),
            _ => Err(self.not_known()),
        }
    }

    /// Text that is only of use when it is known.
    pub fn known_text(&self) -> Option<String> {
        // Asking first saves working out why a value is not known.
        self.value().ok().filter(|value| value.is_known())?;
        self.text().ok().flatten()
    }

    /// The text in lower case, or `default` when absent.
    pub fn word_or(&self, default: &str) -> Known<String> {
        Ok(self.as_text()?.as_deref().unwrap_or(default).to_ascii_lowercase())
    }

    /// The text as `parse` reads it, or `None` when absent.
    pub fn optional<T>(&self, parse: impl FnOnce(&str) -> Option<T>) -> Known<Option<T>> {
        let refused = || self.because("has a value that willjoin does not know");
        self.as_text()?.map(|text| parse(text.trim()).ok_or_else(refused)).transpose()
    }

    /// The text as `parse` reads it.
    pub fn required<T>(&self, parse: impl FnOnce(&str) -> Option<T>) -> Known<T> {
        self.optional(parse)?.ok_or_else(|| self.because("has no value"))
    }

    /// A boolean, or `default` when absent.
    pub fn flag_or(&self, default: bool) -> Known<bool> {
        Ok(self.optional(|text| text.to_ascii_lowercase().parse().ok())?.unwrap_or(default))
    }

    /// A whole number, or `None` when absent.
    pub fn number(&self) -> Known<Option<u32>> {
        self.optional(|text| text.parse().ok())
    }

    /// The resource's address, and the line of this place.
    pub fn origin(&self) -> Origin {
        match self.top() {
            Layer::Unread(unread) => {
                unread.gap().causes.first().cloned().unwrap_or_else(|| Origin::new("input"))
            }
            Layer::Resource(record, _) => record.origin(),
            Layer::Within(record, place) => record.origin_at(&place.path()),
        }
    }

    /// The same, for an object's settings to hold.
    pub fn written(&self) -> Written {
        Written(self.origin())
    }

    /// Why the value here is not known.
    pub fn not_known(&self) -> Unread {
        match self.value() {
            Err(unread) => unread,
            Ok(Value::Unknown(unknown)) if self.record().is_some_and(|record| record.reading.is_some()) => {
                Unread::failed_read(&self.origin(), &*unknown.reason)
            }
            Ok(Value::Unknown(unknown)) => {
                let place =
                    unknown.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
                self.because(&format!("is not known: {}{place}", unknown.reason))
            }
            Ok(Value::Symbol(symbol) | Value::Derived(symbol)) => {
                self.because(&format!("comes from {symbol}, which is known only after apply"))
            }
            Ok(_) => self.because("is known only after apply"),
        }
    }

    /// A gap here. `reason` follows the attribute's name, and must not hold its value.
    pub fn because(&self, reason: &str) -> Unread {
        let name = match self.top() {
            Layer::Within(_, place) => Some(place.name()),
            _ => None,
        };
        Unread::value(&self.origin(), format!("`{}` {reason}", name.unwrap_or("it")))
    }

    /// The record of this node and of each that it is laid over, with the place within it.
    pub(crate) fn layers(&self) -> impl Iterator<Item = (Record<'a>, Side, Option<&ValueAt<'a>>)> {
        std::iter::successors(Some(self), |node| node.under.as_deref()).filter_map(|node| match &node.layer {
            Layer::Unread(_) => None,
            Layer::Resource(record, side) => Some((*record, *side, None)),
            Layer::Within(record, place) => Some((*record, Side::After, Some(&**place))),
        })
    }

    /// The uppermost layer that has a value.
    fn top(&self) -> &Layer<'a> {
        match &self.under {
            Some(under)
                if matches!(self.layer.value(), Value::Null | Value::Unset) && self.layer.is_absent() =>
            {
                under.top()
            }
            _ => &self.layer,
        }
    }
}

impl Layer<'_> {
    fn value(&self) -> &Value {
        match self {
            Self::Within(_, place) => place.value(),
            Self::Unread(_) | Self::Resource(..) => &Value::Null,
        }
    }

    fn is_absent(&self) -> bool {
        matches!(self, Self::Within(..))
            && match self.value() {
                Value::Null | Value::Unset => true,
                Value::String(text) => text.is_empty(),
                Value::List(items) => items.is_empty(),
                _ => false,
            }
    }

    fn child(self, name: &str) -> Self {
        match self {
            Self::Unread(_) => self,
            Self::Resource(record, side) => Self::Within(record, ValueAt::attribute(record, side, name)),
            Self::Within(record, ref place) => match place.value() {
                Value::List(items) if !items.is_empty() => Self::Within(record, place.element(0)).child(name),
                Value::Object(_) => match place.loose_entry(name) {
                    Some(found) => Self::Within(record, found),
                    None => match place.loose_entry("properties") {
                        Some(properties) => Self::Within(record, properties).child(name),
                        None => Self::Within(record, place.entry(name)),
                    },
                },
                // Whatever lies within an unknown value is unknown for the same reason.
                Value::Unknown(_)
                | Value::Symbol(_)
                | Value::Derived(_)
                | Value::Template(_)
                | Value::Encoded(..) => Self::Unread(Node { layer: self, under: None }.not_known()),
                _ => Self::Within(record, place.entry(name)),
            },
        }
    }
}
