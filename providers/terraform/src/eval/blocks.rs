//! Arguments and nested blocks, `dynamic` ones included, as values.

use std::collections::BTreeSet;

use willjoin_records::Unknown;

use super::Evaluator;
use super::scope::Scope;
use crate::syntax::{Block, Body, SourceLine};
use crate::term::{MappingKind, Order, Outcome, SequenceKind, Stop, Term};

/// One nested block, or one turn of a dynamic block.
pub(super) struct Expanded<'a> {
    pub block: &'a Block,
    pub scope: Scope<'a>,
}

impl Evaluator {
    /// What a body gives for `name`: an argument's value, a list of blocks, or null if it has neither.
    pub(super) fn written<'a>(&self, body: &'a Body, name: &str, scope: &Scope<'a>) -> Term {
        let argument = body.arguments.get(name).map(|argument| self.argument(argument, scope));
        let blocks = self.nested(|| {
            let (expanded, order) = self.expand(body, name, scope)?;
            if expanded.is_empty() {
                return Ok(None);
            }
            // JSON syntax writes plain blocks as an argument, beside any dynamic ones.
            let mut blocks = match &argument {
                Some(Term::Sequence(several)) => several.items().to_vec(),
                one => one.iter().cloned().collect(),
            };
            blocks.extend(expanded.iter().map(|one| self.block_value(one)));
            Term::sequence_of(SequenceKind::List, order, blocks).within_limits().map(Some)
        });
        match blocks {
            Ok(blocks) => blocks.or(argument).unwrap_or(Term::Null),
            Err(stop) => stop.into_unknown().into(),
        }
    }

    /// Every block of one type. It fails if the number of them is unknown.
    pub(super) fn expand<'a>(
        &self,
        body: &'a Body,
        kind: &str,
        scope: &Scope<'a>,
    ) -> Outcome<(Vec<Expanded<'a>>, Order)> {
        let mut expanded = Vec::new();
        let mut worst = Order::Exact;
        for block in body.blocks_of(kind) {
            let Some(collection) = block.body.arguments.get("for_each").filter(|_| block.is_dynamic()) else {
                expanded.push(Expanded { block, scope: scope.clone() });
                continue;
            };
            let (elements, order) = self.argument(collection, scope).elements().map_err(|stop| {
                let unknown = stop.into_unknown();
                let location = unknown
                    .location
                    .or_else(|| collection.place.as_ref().map(SourceLine::location).map(Box::new));
                Stop::Unknown(Unknown { location, ..unknown })
            })?;
            self.spend(elements.len())?;
            worst = worst.max(order);
            expanded.extend(elements.into_iter().map(|(key, value)| {
                let turn = Term::object([("key".into(), key), ("value".into(), value)]);
                Expanded { block, scope: scope.with([(block.iterator().clone(), turn)]) }
            }));
        }
        Ok((expanded, worst))
    }

    /// An object of what the block sets.
    pub(super) fn block_value(&self, Expanded { block, scope }: &Expanded<'_>) -> Term {
        let body = block.content();
        let names: BTreeSet<_> =
            body.arguments.keys().chain(body.blocks.iter().map(Block::produces)).collect();
        let entries = names.into_iter().map(|name| (name.clone(), self.written(body, name, scope)));
        Term::mapping_of(MappingKind::Block, entries.filter(|(_, value)| *value != Term::Null))
    }
}
