//! Fills the holes of a planned value with what the configuration gives. No known leaf is replaced.

use std::collections::BTreeSet;
use std::sync::Arc;

use willjoin_records::{Fields, Value};

use super::Evaluator;
use super::matching::{self, Source, is_placeholder};
use crate::plan::Instance;
use crate::term::{MappingKind, Order, Outcome, Pending, Stop, Term};

pub(super) struct Filler<'a> {
    pub evaluator: &'a Evaluator,
    pub instance: &'a Instance,
    pub has_sources: bool,
}

impl Filler<'_> {
    /// `written` is null where the configuration is silent. A hole there is the provider's to fill: a symbol.
    pub(super) fn fill(&self, planned: &Value, written: &Term, path: &str) -> Term {
        match planned {
            _ if planned.is_known() => Term::from_plan(planned),
            Value::Object(entries) => self.object(entries, written, path),
            Value::List(items) => {
                self.list(items, written, path).unwrap_or_else(|stop| stop.into_unknown().into())
            }
            _ if *written == Term::Null => Pending::at(self.instance, path),
            _ => written.retyped(),
        }
    }

    fn object(&self, planned: &Fields, written: &Term, path: &str) -> Term {
        let entry = |key: &str| match matching::sole_block(written).whole() {
            Term::Mapping(mapping) => mapping.entries().get(key).cloned().unwrap_or(Term::Null),
            Term::Null => Term::Null,
            Term::Derived(_) if key != "id" => written.clone(),
            _ => written.obstacle().into(),
        };
        if matches!(written, Term::Derived(_)) && !has_one_kind_of_hole(planned.iter()) {
            return self.object(planned, &written.obstacle().into(), path);
        }
        let entries = planned.iter().map(|(key, value)| {
            let filled = if value.is_known() {
                Term::from_plan(value)
            } else {
                self.fill(value, &entry(key), &format!("{path}.{key}"))
            };
            (key.clone(), filled)
        });
        Term::mapping_of(MappingKind::Untyped, entries)
    }

    fn list(&self, planned: &[Value], written: &Term, path: &str) -> Outcome {
        let (order, pairs) = match written {
            Term::Sequence(sequence) => (sequence.order, self.pair(planned, sequence.items())?),
            // JSON syntax may write a lone block as an object.
            Term::Mapping(_) => (Order::Exact, self.pair(planned, std::slice::from_ref(written))?),
            Term::Null if self.has_sources && !planned.iter().any(is_placeholder) => {
                (Order::Exact, planned.iter().map(|item| (item, Term::Null)).collect())
            }
            _ => (Order::Exact, pair_with_opaque(planned, written)?),
        };
        let items = pairs
            .iter()
            .enumerate()
            .map(|(index, (item, written))| self.fill(item, written, &format!("{path}[{index}]")));
        Ok(Term::list_or_set(order, items.collect()))
    }

    fn pair<'p>(&self, planned: &'p [Value], written: &[Term]) -> Outcome<Vec<(&'p Value, Term)>> {
        self.evaluator.spend(planned.len().saturating_mul(planned.len() + written.len()) / 16)?;
        let unmatched =
            || Term::unknown("its block in the plan could not be matched to one in the configuration");
        let sources = matching::assign(planned, written, self.has_sources).ok_or_else(uncounted)?;
        let pairs = planned.iter().zip(sources).flat_map(|(item, source)| match source {
            Source::These(positions) => positions
                .iter()
                .filter_map(|position| Some((item, written.get(*position)?.clone())))
                .collect(),
            Source::Unclear => vec![(item, unmatched())],
        });
        Ok(pairs.collect())
    }
}

/// Pairs each element with an expression whose elements we cannot see.
fn pair_with_opaque<'p>(planned: &'p [Value], written: &Term) -> Outcome<Vec<(&'p Value, Term)>> {
    if planned.iter().any(is_placeholder) {
        return Err(if matches!(written, Term::Unknown(_)) {
            Stop::Unknown(written.obstacle())
        } else {
            uncounted()
        });
    }
    let fields =
        planned.iter().filter_map(|item| if let Value::Object(fields) = item { Some(fields) } else { None });
    let each = match written {
        Term::Derived(_) if has_one_kind_of_hole(fields.flat_map(Fields::iter)) => written.clone(),
        Term::Null => Term::unknown("it is in a dynamic block, which only the sources show"),
        _ => written.obstacle().into(),
    };
    Ok(planned.iter().map(|item| (item, each.clone())).collect())
}

/// Whether a lone candidate explains every hole. With holes in two fields, one may be the provider's own, as a
/// nested `id` usually is.
fn has_one_kind_of_hole<'a>(fields: impl Iterator<Item = (&'a Arc<str>, &'a Value)>) -> bool {
    let holed = fields.filter(|(name, value)| &***name != "id" && !value.is_known());
    holed.map(|(name, _)| name).collect::<BTreeSet<_>>().len() <= 1
}

fn uncounted() -> Stop {
    Stop::unknown("the number of its blocks is known only after apply")
}
