//! Accounts for the resources that a cloud has no reader for.

use willjoin_model::shared_rules::TYPE_NOT_READ;
use willjoin_model::{Finding, Model, Severity};

use super::{Schemas, TypeClass};
use crate::{Node, Record, Side, Unread, Value};

impl Schemas {
    /// Whether the record's type is of a service whose types are all classified.
    pub fn covers(&self, record: Record<'_>) -> bool {
        let (kind, _) = self.kind_of(record);
        self.services.iter().any(|service| kind.starts_with(service))
    }

    pub fn is_inert(&self, record: Record<'_>) -> bool {
        self.types.get(&*self.kind_of(record).0) == Some(&TypeClass::Inert)
    }

    /// Says in the model what goes unchecked because the record has no reader.
    pub fn account_for_type(&self, record: Record<'_>, model: &mut Model) {
        let (kind, _) = self.kind_of(record);
        let is_placed =
            |value: &Value| matches!(value, Value::String(_) | Value::Symbol(_) | Value::Derived(_));
        let (severity, message) = match (self.types.get(&*kind), self.target_of(record)) {
            (Some(TypeClass::Inert), _) => return,
            (_, Some(target)) if !target.is_absent() && !target.value().is_ok_and(is_placed) => {
                (Severity::Unknown, format!("cannot tell what {} is attached to", record.address()))
            }
            (Some(_), _) => {
                let line = format!("what {kind} does, as that type is not read");
                let is_new = !model.not_checked.contains(&line);
                return model.not_checked.extend(is_new.then_some(line));
            }
            (None, _) if !self.covers(record) || self.section(&kind).is_some() => return,
            (None, _) => {
                (Severity::Note, format!("the type {kind} is not known, so what it does is not checked"))
            }
        };
        if model.findings.iter().all(|finding| finding.message != message) {
            model.findings.push(Finding::new(&TYPE_NOT_READ, severity, message).cause(&record.origin()));
        }
    }

    /// The position of each record that a resource without a reader changes, and the gap that this leaves.
    pub fn changed_unseen(&self, records: &[Record<'_>]) -> Vec<(usize, Unread)> {
        let mut gaps = Vec::new();
        for &record in records.iter().filter(|record| record.is_kept()) {
            let Some(target) = self.target_of(record) else { continue };
            let (owner, id) = match target.value() {
                Ok(Value::Symbol(symbol) | Value::Derived(symbol)) => {
                    (record.sibling(&symbol.resource), None)
                }
                value => (None, value.ok().and_then(Value::as_str).filter(|id| !id.is_empty())),
            };
            let holds_id = |other: &Record<'_>, name: &str| {
                id.is_some_and(|id| {
                    other.after(name).as_str().is_some_and(|own| own.eq_ignore_ascii_case(id))
                })
            };
            // An object that a cloud makes along with another has no record, and shows only as that one's attribute.
            let has_record = records.iter().any(|other| holds_id(other, "id"));
            let is_target = |other: &Record<'_>| match owner {
                Some(owner) => {
                    (owner.source_number, owner.address()) == (other.source_number, other.address())
                }
                None if has_record => holds_id(other, "id"),
                None => other.attribute_names(Side::After).into_iter().any(|name| holds_id(other, name)),
            };
            let label = "it changes an object on the way, and its type is not read";
            let gap = Unread::because_of(&TYPE_NOT_READ, &record.origin(), label);
            let targets = records.iter().enumerate().filter(|(_, other)| is_target(other));
            gaps.extend(targets.map(|(position, _)| (position, gap.clone())));
        }
        gaps
    }

    /// The reference to the object that the record changes, if its type is listed as attached.
    fn target_of<'a>(&self, record: Record<'a>) -> Option<Node<'a>> {
        let (kind, body) = self.kind_of(record);
        let TypeClass::Attached(path) = self.types.get(&*kind)? else { return None };
        let node = record.node(Side::After);
        Some(body.map_or(node.clone(), |body| node.at(body).decoded().over(node.clone())).at(path))
    }
}
