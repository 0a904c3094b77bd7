//! A source whose records are all at hand: a cloud's answers, or a cluster that willjoin makes up.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use willjoin_model::{Location, Origin};

use crate::{Change, Fields, Header, Side, Source, Step, Value, from_json};

/// A value of a type that only its cloud knows.
pub type Fact = Arc<dyn Any + Send + Sync>;

/// One object, in the words of a type that some cloud reads.
#[derive(Debug)]
pub struct Definition {
    pub address: String,
    pub kind: &'static str,
    /// One that could not be read is a [`Value::Unknown`].
    pub attributes: BTreeMap<String, Value>,
    /// What its cloud knows of it that no attribute of its type can say.
    pub fact: Option<Fact>,
    /// Where some of its attributes are written. The empty name stands for the whole.
    pub places: Vec<(&'static str, Arc<Location>)>,
}

impl Definition {
    /// Its attributes are the fields of a JSON object.
    pub fn new(address: String, kind: &'static str, attributes: serde_json::Value) -> Self {
        let fields =
            if let serde_json::Value::Object(fields) = attributes { fields } else { Default::default() };
        Self {
            address,
            kind,
            attributes: fields.into_iter().map(|(name, value)| (name, from_json(value))).collect(),
            fact: None,
            places: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub struct Definitions {
    name: String,
    headers: Vec<Header>,
    attributes: Vec<Fields>,
    facts: Vec<Option<Fact>>,
    places: Vec<Vec<(&'static str, Arc<Location>)>>,
    is_plan: bool,
    is_qualified: bool,
}

impl Definitions {
    /// Of two with one address, the first counts.
    pub fn existing(name: &str, all: Vec<Definition>) -> Self {
        Self::new(name, all, Change::None)
    }

    /// The plan that would create them.
    pub fn planned(name: &str, all: Vec<Definition>) -> Self {
        Self::new(name, all, Change::Create)
    }

    fn new(name: &str, mut all: Vec<Definition>, change: Change) -> Self {
        all.sort_by(|a, b| a.address.cmp(&b.address));
        all.dedup_by(|later, first| later.address == first.address);
        let facts = all.iter_mut().map(|definition| definition.fact.take()).collect();
        let places = all.iter_mut().map(|definition| std::mem::take(&mut definition.places)).collect();
        let split = |Definition { address, kind, attributes, .. }| {
            (
                Header {
                    address: address.into(),
                    kind: kind.into(),
                    change,
                    is_lookup: false,
                    is_deferred: false,
                },
                Fields::from_iter(attributes),
            )
        };
        let (headers, attributes) = all.into_iter().map(split).unzip();
        Self {
            name: name.to_owned(),
            headers,
            attributes,
            facts,
            places,
            is_plan: change == Change::Create,
            is_qualified: false,
        }
    }
}

impl Source for Definitions {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_plan(&self) -> bool {
        self.is_plan
    }

    fn headers(&self) -> &[Header] {
        &self.headers
    }

    fn attribute(&self, of: usize, side: Side, name: &str) -> Option<&Value> {
        self.attributes.get(of)?.get(name).filter(|_| side == Side::After || !self.is_plan)
    }

    fn attribute_names(&self, of: usize, _: Side) -> Vec<&str> {
        self.attributes.get(of).into_iter().flat_map(Fields::keys).map(|name| &**name).collect()
    }

    fn fact(&self, of: usize) -> Option<&Fact> {
        self.facts.get(of)?.as_ref()
    }

    fn locate(&self, of: usize, path: &[Step<'_>]) -> Option<Origin> {
        let is_on_path = |name: &str| name.is_empty() || path.contains(&Step::Key(name));
        let places = self.places.get(of)?.iter().filter(|(name, _)| is_on_path(name));
        let location = places.max_by_key(|(name, _)| name.len()).map(|(_, location)| location.clone());
        let origin = Origin { location, ..Origin::new(self.headers.get(of)?.address.clone()) };
        Some(if self.is_qualified { origin.qualified(&self.name) } else { origin })
    }

    fn before(&self) -> anyhow::Result<Box<dyn Source>> {
        Ok(Box::new(if self.is_plan { Self::planned(&self.name, Vec::new()) } else { self.clone() }))
    }

    fn depends_on(&self, _: usize, _: usize) -> Option<bool> {
        Some(false)
    }

    fn qualify(&mut self) {
        self.is_qualified = true;
    }
}
