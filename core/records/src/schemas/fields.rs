//! Finds the fields that are set, and are neither read nor known to have no bearing.

use std::collections::BTreeMap;

use willjoin_model::shared_rules::FIELD_NOT_READ;
use willjoin_model::{Finding, Origin, Severity};

use super::{Field, Role, Schemas, Section};
use crate::{Known, Node, Reading, Record, Side, Step, Unread, Value, from_json};

/// Resource Manager's wrapper around an object's settings, which its CLI leaves out.
const WRAPPER: &str = "properties";

/// The way from an object to one of its fields.
type Path<'v> = Vec<Step<'v>>;

impl Schemas {
    /// An error when the node is a route or a filter rule with such a field, which may change what it matches.
    pub fn account_for_entry(&self, node: &Node<'_>) -> Known<()> {
        for (record, side, place) in node.layers() {
            let ((kind, body), path) =
                (self.kind_of(record), place.map(|place| place.keys()).unwrap_or_default());
            let Some(path) = path.strip_prefix(body.as_slice()) else { continue };
            let mut steps = path.iter().filter(|step| **step != WRAPPER);
            let section = self.section(&kind).and_then(|top| {
                steps.try_fold(top, |section, step| match self.field(section, step) {
                    Field::Block(inner) => self.sections.get(inner),
                    _ => None,
                })
            });
            let Some(section) = section.filter(|section| section.role == Role::Entry) else { continue };
            let found = match place {
                Some(place) => self.in_value(section, place.value()),
                None => self.in_record(section, record, side),
            };
            if let Some(path) = found.first() {
                let label = format!("`{}` is not read, and may change what it does", dotted(path));
                return Err(Unread::because_of(&FIELD_NOT_READ, &node.origin(), label));
            }
        }
        Ok(())
    }

    /// Such fields of JSON that a section describes, as dotted paths. Routes and rules within it are left out.
    pub fn unread_in(&self, section: &str, json: &serde_json::Value) -> Vec<String> {
        let Some(section) = self.section(section) else { return Vec::new() };
        self.in_value(section, &from_json(json.clone())).iter().map(dotted).collect()
    }

    /// One note for each such field of a type, other than those of routes and rules.
    pub fn field_notes(&self, records: &[Record<'_>], readings: &[Reading]) -> Vec<Finding> {
        let mut first: BTreeMap<(String, String), Origin> = BTreeMap::new();
        for &record in records.iter().filter(|record| record.is_kept()) {
            let (kind, body) = self.kind_of(record);
            // An object that was made from an answer is accounted for there.
            let is_original = body.is_some() || record.reading.is_none();
            let Some(section) = self.section(&kind).filter(|own| own.role == Role::Object && is_original)
            else {
                continue;
            };
            let document = body.map(|body| record.node(Side::After).at(body).decoded());
            let found = match &document {
                Some(document) => {
                    document.value().map(|value| self.in_value(section, value)).unwrap_or_default()
                }
                None => self.in_record(section, record, Side::After),
            };
            for path in found {
                let whole =
                    || body.map(Step::Key).into_iter().chain(path.iter().copied()).collect::<Path<'_>>();
                first.entry((kind.to_string(), dotted(&path))).or_insert_with(|| record.origin_at(&whole()));
            }
        }
        for scope in readings.iter().map(|reading| &reading.scope) {
            let is_answer = |call: &str| self.section(call).is_some_and(|own| own.role == Role::Answer);
            for listing in scope.listings.iter().filter(|listing| is_answer(&listing.call)) {
                for field in listing.items.iter().flat_map(|item| self.unread_in(&listing.call, item)) {
                    let origin = || Origin::new(listing.of.as_deref().unwrap_or(&scope.name));
                    first.entry((listing.call.clone(), field)).or_insert_with(origin);
                }
            }
        }
        let note = |((kind, field), origin)| {
            let message = format!("`{field}` of {kind} is not read, so what it does is not checked");
            Finding::new(&FIELD_NOT_READ, Severity::Note, message).cause(&origin)
        };
        first.into_iter().map(note).collect()
    }

    /// A source works a value out when it is asked for, so only those are asked for that could matter.
    fn in_record<'v>(&self, section: &Section, record: Record<'v>, side: Side) -> Vec<Path<'v>> {
        let value = |name| if side == Side::After { record.after(name) } else { record.before(name) };
        let of_field = |name| self.in_field(section, name, || value(name));
        record.attribute_names(side).into_iter().flat_map(of_field).collect()
    }

    fn in_value<'v>(&self, section: &Section, value: &'v Value) -> Vec<Path<'v>> {
        match value {
            Value::List(items) => {
                let of_item = |(index, item)| below(Step::Index(index), self.in_value(section, item));
                items.iter().enumerate().flat_map(of_item).collect()
            }
            Value::Object(fields) => {
                fields.iter().flat_map(|(name, value)| self.in_field(section, name, || value)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn in_field<'v>(&self, section: &Section, name: &'v str, value: impl Fn() -> &'v Value) -> Vec<Path<'v>> {
        let inner = match name {
            WRAPPER => Some(section),
            _ => match self.field(section, name) {
                Field::Block(inner) => self.sections.get(inner).filter(|inner| inner.role != Role::Entry),
                Field::Unread(usual) if is_set(value(), usual) => return vec![vec![Step::Key(name)]],
                Field::Unread(_) | Field::Accounted => None,
            },
        };
        inner.map(|inner| below(Step::Key(name), self.in_value(inner, value()))).unwrap_or_default()
    }
}

fn below<'v>(step: Step<'v>, mut paths: Vec<Path<'v>>) -> Vec<Path<'v>> {
    paths.iter_mut().for_each(|path| path.insert(0, step));
    paths
}

fn dotted(path: &Path<'_>) -> String {
    let names = path.iter().filter_map(|step| if let Step::Key(name) = step { Some(*name) } else { None });
    names.filter(|name| *name != WRAPPER).collect::<Vec<_>>().join(".")
}

/// Providers and APIs write what nobody set as nothing, as an empty value, as false or as zero.
fn is_set(value: &Value, usual: Option<&str>) -> bool {
    match value {
        Value::Null | Value::Unset => false,
        Value::Bool(flag) => flag.to_string() != usual.unwrap_or("false"),
        Value::Number(number) => *number != 0.0 && usual != Some(&number.to_string()),
        Value::String(text) => {
            !text.is_empty() && usual.is_none_or(|usual| !usual.eq_ignore_ascii_case(text))
        }
        Value::List(items) => items.iter().any(|item| is_set(item, usual)),
        Value::Object(fields) => fields.values().any(|field| is_set(field, usual)),
        _ => true,
    }
}
