//! The configuration that a kubelet ends up with: its files in order, then its flags.

use std::collections::BTreeMap;

use willjoin_model::Rule;

use super::arguments::Argument;
use super::fault::{Build, Fault};
use super::settings::Config;
use super::tables::{FIELDS, Kind};
use crate::document::{Node, Value};
use crate::place::Place;
use crate::rules::KUBELET_SETTING_INVALID;
use crate::syntax;

/// A value that the user gave, under the name that they used: a field's or a flag's.
#[derive(Clone, Debug)]
pub(super) struct Given {
    pub(super) name: String,
    pub(super) node: Node,
    kind: Kind,
    /// Where the document that holds `node` starts.
    document: Place,
}

impl Given {
    pub(super) fn place(&self) -> Place {
        self.place_of(&self.node)
    }

    /// The place of one of this value's items.
    pub(super) fn place_of(&self, item: &Node) -> Place {
        item.place(&self.document)
    }

    pub(super) fn is_flag(&self) -> bool {
        self.name.starts_with("--")
    }

    /// The text, unless part of it is unknown.
    pub(super) fn known_text(&self) -> Option<&str> {
        Some(self.node.text())
            .filter(|_| matches!(self.node.value, Value::Text(_)) && !self.node.is_placeholder())
    }

    pub(super) fn seconds(&self) -> Option<f64> {
        syntax::duration(self.node.text())
    }

    /// Whether the value differs from its type's zero, which to the kubelet is the same as none.
    pub(super) fn is_set(&self) -> bool {
        match &self.node.value {
            Value::Null | Value::Bool(false) | Value::Integer(0) => false,
            Value::Text(text) => {
                !text.is_empty() && (self.kind != Kind::Duration || self.seconds() != Some(0.0))
            }
            Value::List(items) => !items.is_empty(),
            Value::Map(entries) => !entries.is_empty(),
            _ => true,
        }
    }

    /// A fatal fault of this setting; `complaint` follows its name.
    pub(super) fn fault(&self, rule: &'static Rule, complaint: &str) -> Fault {
        Fault::exit(rule, &self.name, &self.place(), format!("{} {complaint}", self.name))
    }

    pub(super) fn invalid(&self, complaint: &str) -> Fault {
        self.fault(&KUBELET_SETTING_INVALID, complaint)
    }

    /// A fault that this setting makes together with another, if the user gave that one too.
    pub(super) fn invalid_with(&self, other: Option<&Self>, complaint: &str) -> Fault {
        other
            .into_iter()
            .fold(self.invalid(complaint), |fault, other| fault.with(&other.name, &other.place()))
    }
}

/// Values by their field's path, or by the flag's name for a flag that has no field. A list or map
/// that is built up from several places has several.
pub(super) struct Merged {
    pub(super) build: Build,
    values: BTreeMap<String, Vec<Given>>,
}

impl Merged {
    pub(super) fn new(configs: &[Config], arguments: Vec<Argument>, build: Build) -> Self {
        let mut merged = Self { build, values: BTreeMap::new() };
        for config in configs {
            merged.add_fields(&config.root, "", &config.document);
        }
        for Argument { name, flag, value, place } in arguments {
            let layers =
                merged.values.entry(flag.field.map_or_else(|| name.clone(), str::to_owned)).or_default();
            match flag.kind {
                Kind::Gates => {}
                // Repeats of the flag add up, and together replace what the file says.
                Kind::Labels | Kind::List | Kind::Map | Kind::Pair | Kind::Taints | Kind::Thresholds => {
                    layers.retain(Given::is_flag);
                }
                _ => layers.clear(),
            }
            layers.push(Given { name, node: value, kind: flag.kind, document: place.packed() });
        }
        merged
    }

    fn add_fields(&mut self, object: &Node, prefix: &str, document: &Place) {
        for (key, node) in object.entries().iter().filter(|(_, node)| !node.is_null()) {
            let path = format!("{prefix}{key}");
            match FIELDS.get(&path, self.build.minor()) {
                Ok(Kind::Object) => self.add_fields(node, &format!("{path}."), document),
                Ok(kind) => {
                    let given = Given {
                        name: path.clone(),
                        node: node.clone(),
                        kind: *kind,
                        document: document.clone(),
                    };
                    let layers = self.values.entry(path).or_default();
                    if *kind != Kind::Map {
                        layers.clear();
                    }
                    layers.push(given);
                }
                Err(_) => {}
            }
        }
    }

    /// Every value that makes up a list or a map, the last to apply last.
    pub(super) fn layers(&self, path: &str) -> &[Given] {
        self.values.get(path).map_or(&[], Vec::as_slice)
    }

    pub(super) fn get(&self, path: &str) -> Option<&Given> {
        self.layers(path).last()
    }

    /// The value, unless it is its type's zero.
    pub(super) fn set(&self, path: &str) -> Option<&Given> {
        self.get(path).filter(|given| given.is_set())
    }

    /// A boolean's value, or `None` when that is unknown.
    pub(super) fn boolean(&self, path: &str, default: bool) -> Option<bool> {
        self.get(path).map_or(Some(default), |given| given.node.boolean())
    }

    /// The items of a list, each with the setting that holds it.
    pub(super) fn items(&self, path: &str) -> impl Iterator<Item = (&Given, &Node)> {
        self.layers(path).iter().flat_map(|given| given.node.items().iter().map(move |item| (given, item)))
    }

    /// The entries of a map, each with the setting that holds it.
    pub(super) fn entries(&self, path: &str) -> BTreeMap<&str, (&Given, &Node)> {
        let layers = self.layers(path).iter();
        layers
            .flat_map(|given| {
                given.node.entries().iter().map(move |(key, node)| (key.as_str(), (given, node)))
            })
            .collect()
    }
}
