//! Turns listings into resources of the Terraform provider.
//!
//! Below the top level the readers match keys whatever their case and underscores, so a block whose fields
//! AWS and the provider name alike is passed on as it is.

mod compute;
mod dns;
mod eks;
mod firewall;
mod iam;
mod keys;
mod network;
mod node_classes;
mod routes;
mod security;
mod transit;

use std::any::Any;
use std::sync::Arc;

use serde_json::Value as Json;
use willjoin_records::{Definition, Scope, Unknown, Value, from_json};

use super::answers::{Answer, Answers};
use super::{Fields, LEFT_OUT};
use crate::schemas::SCHEMAS;

/// The states of what is not there, or not there any more. AWS lists such things for up to hours.
const GONE: [&str; 10] = [
    "deleted",
    "deleting",
    "failed",
    "failing",
    "rejected",
    "rejecting",
    "expired",
    "disassociated",
    "disassociating",
    "pendingAcceptance",
];

/// A scope's objects as resources.
pub fn objects(scope: &Scope) -> Vec<Definition> {
    let converters: [fn(&Answers<'_>) -> Vec<Resource>; 11] = [
        keys::convert,
        node_classes::convert,
        network::convert,
        routes::convert,
        security::convert,
        transit::convert,
        firewall::convert,
        dns::convert,
        iam::convert,
        compute::convert,
        eks::convert,
    ];
    let answers = Answers::new(scope);
    let resources = converters.iter().flat_map(|convert| convert(&answers));
    resources.map(|resource| resource.set("region", answers.region).0).collect()
}

/// The attributes of a resource, each with the path to its value in an item.
type Mapping<'m> = &'m [(&'m str, &'m str)];

/// A resource in the making.
struct Resource(Definition);

impl Resource {
    fn new(kind: &'static str, id: &str) -> Self {
        Self(Definition::new(id.to_owned(), kind, Json::Null)).set("id", id)
    }

    /// The resource for an item whose id is at `path`, with the item's tags.
    fn of(kind: &'static str, item: &Json, path: &str) -> Option<Self> {
        let value = |tag: &Json| match tag.text("Value") {
            Some(LEFT_OUT) => left_out("the value of this tag"),
            text => text.unwrap_or_default().into(),
        };
        let tag = |tag: &Json| Some((tag.text("Key")?.to_owned(), value(tag)));
        let tags = item.all("Tags").into_iter().filter_map(tag).collect();
        let mut resource = Self::new(kind, item.text(path)?);
        resource.0.attributes.insert("tags".to_owned(), Value::Object(tags));
        Some(resource)
    }

    /// A resource that ties two objects together.
    fn link(kind: &'static str, (own_key, own): (&str, &str), (other_key, other): (&str, &str)) -> Self {
        Self::new(kind, &format!("{own}/{other}")).set(own_key, own).set(other_key, other)
    }

    fn set(self, attribute: &str, value: impl Into<Json>) -> Self {
        self.answered(attribute, Ok(value))
    }

    fn answered(mut self, attribute: &str, value: Answer<impl Into<Json>>) -> Self {
        let value: Value = value.map_or_else(|hole| hole, |known| from_json(known.into()));
        self.0.attributes.insert(attribute.to_owned(), value);
        self
    }

    fn with_fact(self, fact: impl Any + Send + Sync) -> Self {
        Self(Definition { fact: Some(Arc::new(fact)), ..self.0 })
    }

    /// Says so if the call's answers have lost some tags.
    fn with_tags_of(self, answers: &Answers<'_>, call: &str) -> Self {
        if answers.is_abridged(call) {
            self.answered("tags_all", Err::<Json, _>(left_out("most tags")))
        } else {
            self
        }
    }

    /// Marks the fields of a route or a rule that its section of the schema does not account for.
    fn mark_unread(self, section: &str, item: &Json) -> Self {
        SCHEMAS.unread_in(section, item).iter().fold(self, |resource, field| resource.set(field, true))
    }

    /// Copies attributes from an item. The readers take a lone value for a list of one.
    fn copy(self, item: &Json, mapping: Mapping<'_>) -> Self {
        self.copy_answer(&Ok(item), mapping)
    }

    /// The same, from an item that may not have been read.
    fn copy_answer(self, item: &Answer<&Json>, mapping: Mapping<'_>) -> Self {
        mapping.iter().fold(self, |resource, (attribute, path)| {
            resource.answered(attribute, item.clone().map(|item| picked(item, path)))
        })
    }
}

fn left_out(what: &str) -> Value {
    Value::Unknown(Unknown::because(format!(
        "the snapshot does not hold {what}; take one with the manifests among its inputs"
    )))
}

/// Nothing, the one value at a path, or the list of them.
fn picked(item: &Json, path: &str) -> Json {
    match item.all(path).as_slice() {
        [] => Json::Null,
        [one] => Json::clone(one),
        many => many.iter().copied().cloned().collect(),
    }
}

/// A nested block with these fields.
fn block(item: &Json, mapping: Mapping<'_>) -> Json {
    Json::Object(mapping.iter().map(|(field, path)| ((*field).to_owned(), picked(item, path))).collect())
}

/// The block of a rule, marked as by [`Resource::mark_unread`].
fn marked(mut block: Json, section: &str, item: &Json) -> Json {
    let unread = SCHEMAS.unread_in(section, item).into_iter().map(|field| (field, Json::Bool(true)));
    if let Json::Object(fields) = &mut block {
        fields.extend(unread);
    }
    block
}

/// One such block for each element at a path.
fn blocks(item: &Json, path: &str, mapping: Mapping<'_>) -> Vec<Json> {
    item.all(path).into_iter().map(|element| block(element, mapping)).collect()
}

/// The items that exist, by the state at `path`.
fn present<'j>(items: Vec<&'j Json>, path: &'static str) -> impl Iterator<Item = &'j Json> {
    items.into_iter().filter(move |item| !item.is(path, &GONE))
}

/// A resource of a kind for each item of a call that exists.
fn each(
    answers: &Answers<'_>,
    call: &str,
    kind: &'static str,
    id: &str,
    mapping: Mapping<'_>,
) -> Vec<Resource> {
    let resource = |item| Some(Resource::of(kind, item, id)?.copy(item, mapping));
    present(answers.items(call), "State").filter_map(resource).collect()
}

/// What an account sets once for a region. If it was not asked for, its factory value is assumed, as for a plan.
fn account_setting(
    answers: &Answers<'_>,
    call: &str,
    kind: &'static str,
    mapping: Mapping<'_>,
) -> Option<Resource> {
    let item = match answers.failure(call) {
        Some(hole) => Err(hole),
        None => Ok(answers.whole(call).ok()?.first().unwrap_or(&Json::Null)),
    };
    let name = format!("{}/{}", answers.name(), kind.trim_start_matches("aws_").replace('_', "-"));
    Some(Resource::new(kind, &name).copy_answer(&item, mapping))
}
