//! Takes out a resource or a nested item, or else the entry or the switch that makes it.

use std::ops::Range;

use willjoin_text::Splice;

use super::layout::{argument_span, element_spans};
use super::{Target, Way, flipped, way};
use crate::plan::Key;
use crate::syntax::{Block, Expr, ExprKind, Reference};

impl<'a> Target<'a> {
    pub(super) fn remove(&self, name: &str) -> Vec<Way> {
        let Some(line) = self.line.filter(|line| *line != self.header.line) else {
            let key = match &self.instance.key {
                Some(Key::Name(key)) => Some(&**key),
                _ => None,
            };
            let names: Vec<_> = key.into_iter().chain([name]).collect();
            return self
                .repetition_without(self.block, &names)
                .into_iter()
                .chain(self.without_block())
                .collect();
        };
        match self.block.body.blocks.iter().find(|own| own.place.as_ref().is_some_and(|own| own.line == line))
        {
            Some(nested) if nested.is_dynamic() => self.repetition_without(nested, &[name]),
            Some(nested) => Vec::from_iter(self.without_nested(nested)),
            None => {
                let written = self
                    .block
                    .body
                    .arguments
                    .values()
                    .filter(|own| own.value.line <= line)
                    .max_by_key(|own| own.value.line);
                written.map(|own| self.collection_without(&own.value, &[name])).unwrap_or_default()
            }
        }
    }

    /// A provider keeps the entries that it has unless an empty list says otherwise.
    fn without_nested(&self, nested: &Block) -> Option<Way> {
        let (file, span) = (self.file()?, nested.span.range()?);
        Some(way(
            file,
            [match self.block.body.blocks_of(&nested.kind).nth(1) {
                Some(_) => Splice::remove(&file.text, span),
                None => Splice::replace(&file.text, span, &format!("{} = []", nested.kind)),
            }],
        ))
    }

    fn repetition_without(&self, block: &'a Block, names: &[&str]) -> Vec<Way> {
        let over = ["for_each", "count"].into_iter().filter_map(|key| block.body.arguments.get(key));
        over.flat_map(|own| {
            [self.collection_without(&own.value, names), flipped(self.literals(&own.value), true)].concat()
        })
        .collect()
    }

    fn collection_without(&self, expr: &'a Expr, names: &[&str]) -> Vec<Way> {
        let literals = self.literals(expr).into_iter().filter(|own| own.lack.is_none());
        let ways = literals.flat_map(|own| {
            entries_named(&own.expr, names)
                .into_iter()
                .map(move |span| way(&own.file, [Splice::remove(&own.file.text, span)]))
        });
        ways.collect()
    }

    /// Only `depends_on` may name a block that goes, and then no longer does.
    fn without_block(&self) -> Option<Way> {
        let (file, declared) = (self.file()?, &self.frame.module.declarations);
        let is_it = |own: &&Reference| {
            own.static_path().iter().take(2).map(|step| &**step).eq(self.instance.block.split('.'))
        };
        let mut changes = way(file, [Splice::remove(&file.text, self.block.span.range()?)]);
        for block in
            declared.resources.values().chain(declared.calls.values()).chain(declared.outputs.values())
        {
            let mut uses = block.references().into_iter().filter(is_it).count();
            if let Some((argument, place)) =
                block.body.arguments.get("depends_on").and_then(|own| Some((own, own.place.as_ref()?)))
                && let ExprKind::Tuple(items) = &argument.value.kind
                && let Some(item) = items.iter().find(|item| item.references().iter().any(is_it))
            {
                let span = if items.len() == 1 {
                    argument_span(&place.file, "depends_on", argument)
                } else {
                    item.span.range()
                };
                changes.extend(way(&place.file, [Splice::remove(&place.file.text, span?)]));
                uses = uses.saturating_sub(1);
            }
            (uses == 0).then_some(())?;
        }
        declared.locals.values().all(|own| !own.value.references().iter().any(is_it)).then_some(changes)
    }
}

/// At any depth, the entries that have one of the names as their key, their value or a value of theirs.
fn entries_named(collection: &Expr, names: &[&str]) -> Vec<Range<usize>> {
    let is_name = |expr: &Expr| expr.as_string().is_some_and(|own| names.contains(&&**own));
    let has_name = |expr: &Expr| {
        is_name(expr)
            || matches!(&expr.kind, ExprKind::Object(own) if own.iter().any(|(_, value)| is_name(value)))
    };
    let entries: Vec<_> = match &collection.kind {
        ExprKind::Tuple(items) => items.iter().map(|item| (has_name(item), item)).collect(),
        ExprKind::Object(entries) => entries
            .iter()
            .map(|(key, value)| (is_name(key) || !is_name(value) && has_name(value), value))
            .collect(),
        _ => Vec::new(),
    };
    let spans = element_spans(collection).unwrap_or_default();
    entries
        .into_iter()
        .zip(spans)
        .flat_map(|((is_named, value), span)| if is_named { vec![span] } else { entries_named(value, names) })
        .collect()
}
