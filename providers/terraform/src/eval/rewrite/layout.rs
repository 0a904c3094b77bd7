//! Where in a block or a collection new code goes.

use std::ops::Range;

use willjoin_text::{Splice, enclosed};

use crate::config::is_resource_meta;
use crate::syntax::{Argument, Block, Expr, ExprKind, SourceFile};

pub(super) enum Spot<'a> {
    Body(&'a Block),
    Value(&'a Expr),
}

/// As far as the keys are written out, and those that are left. Of several blocks, the last that starts by `line` is meant.
pub(super) fn descend<'a, 'k>(
    block: &'a Block,
    mut keys: &'k [&'k str],
    line: Option<u32>,
) -> (Spot<'a>, &'k [&'k str]) {
    let mut spot = Spot::Body(block);
    while let Some((key, rest)) = keys.split_first() {
        let next = match spot {
            Spot::Body(block) => {
                block.body.arguments.get(*key).map(|own| Spot::Value(&own.value)).or_else(|| {
                    let started = block
                        .body
                        .blocks_of(key)
                        .filter(|own| own.place.as_ref().map(|own| own.line) <= line);
                    let nested = started.last().or_else(|| block.body.blocks_of(key).next())?;
                    Some(Spot::Body(
                        nested.body.blocks_of("content").find(|_| nested.is_dynamic()).unwrap_or(nested),
                    ))
                })
            }
            Spot::Value(Expr { kind: ExprKind::Call(call), .. }) if &*call.name == "jsonencode" => {
                let Some(inner) = call.arguments.first() else { break };
                spot = Spot::Value(inner);
                continue;
            }
            Spot::Value(Expr { kind: ExprKind::Object(entries), .. }) => entries
                .iter()
                .rfind(|(own, _)| own.as_string().is_some_and(|own| **own == **key))
                .map(|(_, value)| Spot::Value(value)),
            Spot::Value(_) => None,
        };
        let Some(next) = next else { break };
        (spot, keys) = (next, rest);
    }
    (spot, keys)
}

/// From its name to the end of its value.
pub(super) fn argument_span(file: &SourceFile, name: &str, argument: &Argument) -> Option<Range<usize>> {
    let value = argument.value.span.range()?;
    Some(file.text.get(..value.start)?.rfind(name)?..value.end)
}

/// The elements of a tuple or the entries of an object.
pub(super) fn element_spans(collection: &Expr) -> Option<Vec<Range<usize>>> {
    match &collection.kind {
        ExprKind::Tuple(items) => items.iter().map(|item| item.span.range()).collect(),
        ExprKind::Object(entries) => entries
            .iter()
            .map(|(key, value)| Some(key.span.range()?.start..value.span.range()?.end))
            .collect(),
        _ => None,
    }
}

pub(super) fn add_element(file: &SourceFile, collection: &Expr, text: &str) -> Option<Vec<Splice>> {
    let span = collection
        .span
        .range()
        .filter(|own| file.text.get(own.clone()).is_some_and(|own| own.starts_with(['[', '{'])))?;
    let comma = if matches!(collection.kind, ExprKind::Tuple(_)) { "," } else { "" };
    Some(Splice::add_item(&file.text, span, element_spans(collection)?.pop(), text, comma))
}

/// A block's arguments and nested blocks in their order, each with its name and whether it is a block.
fn items<'b>(file: &SourceFile, block: &'b Block) -> Vec<(Range<usize>, &'b str, bool)> {
    let arguments = block
        .body
        .arguments
        .iter()
        .filter_map(|(name, own)| Some((argument_span(file, name, own)?, &**name, false)));
    let blocks =
        block.body.blocks.iter().filter_map(|own| Some((own.span.range()?, &**own.produces(), true)));
    // An override file's items are not in this block's text.
    let is_inside = |span: &Range<usize>| block.span.range().is_some_and(|own| own.contains(&span.start));
    let mut all: Vec<_> = arguments.chain(blocks).filter(|(span, ..)| is_inside(span)).collect();
    all.sort_by_key(|(span, ..)| span.start);
    all
}

fn is_setting(name: &str) -> bool {
    !is_resource_meta(name) && name != "tags"
}

/// After the last plain argument that comes before any nested block.
pub(super) fn add_argument(file: &SourceFile, block: &Block, text: &str) -> Option<Splice> {
    let all = items(file, block);
    let sibling =
        all.iter().take_while(|(.., is_block)| !is_block).filter(|(_, name, _)| is_setting(name)).last();
    match sibling.filter(|_| !text.contains('\n')) {
        Some((span, ..)) => add_after(file, block, Some(span), text),
        None => add_after(file, block, sibling.or(all.last()).map(|(span, ..)| span), &format!("\n{text}")),
    }
}

/// After the others of its type, or else after the last setting.
pub(super) fn add_block(file: &SourceFile, block: &Block, kind: &str, text: &str) -> Option<Splice> {
    let all = items(file, block);
    let sibling = all
        .iter()
        .rfind(|(_, name, _)| *name == kind)
        .or(all.iter().rfind(|(_, name, _)| is_setting(name) || !is_setting(kind)));
    add_after(file, block, sibling.or(all.last()).map(|(span, ..)| span), &format!("\n{text}"))
}

fn add_after(file: &SourceFile, block: &Block, sibling: Option<&Range<usize>>, text: &str) -> Option<Splice> {
    let span = block.span.range()?;
    let whole = file.text.get(span.clone())?;
    let open = span.start + whole.find('{')? + 1;
    match sibling {
        // A block on one line holds one argument at most.
        _ if !whole.contains('\n') => {
            let own = file.text.get(open..span.end - 1)?.trim();
            Some(Splice::replace(
                &file.text,
                open..span.end - 1,
                &enclosed("", format!("{own}\n{text}").trim(), ""),
            ))
        }
        Some(sibling) => Some(Splice::below(&file.text, sibling.clone(), text)),
        None => Some(Splice::below(
            &file.text,
            span.start..open,
            enclosed("", text.trim(), "").trim_matches('\n'),
        )),
    }
}
