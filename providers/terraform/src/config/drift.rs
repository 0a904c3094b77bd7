//! Tells whether sources have changed since the plan was made, by holding them against its outline.

use std::collections::{BTreeMap, BTreeSet};

use super::{Declarations, is_resource_meta};
use crate::syntax::{Argument, Block, Body, Expr, ExprKind, Name, Reference, SourceLine};

/// The first difference that was found.
pub(super) struct Drift {
    /// The declaration that differs, as the configuration would refer to it.
    pub subject: String,
    pub place: Option<SourceLine>,
}

type Check = Result<(), Option<SourceLine>>;

pub(super) fn find(sources: &Declarations, outline: &Declarations) -> Result<(), Drift> {
    let is_call_meta =
        |name: &str| matches!(name, "source" | "version" | "providers" | "depends_on" | "lifecycle");
    let is_unlisted = |name: &str| is_resource_meta(name) && !matches!(name, "count" | "for_each");
    compare("", &sources.resources, &outline.resources, |a, b| bodies(a, b, &is_unlisted))?;
    compare("module.", &sources.calls, &outline.calls, |a, b| bodies(a, b, &is_call_meta))?;
    compare("output.", &sources.outputs, &outline.outputs, |a, b| bodies(a, b, &|name| name != "value"))?;
    // The outline has a default after type conversion, and a root variable's value is in the plan anyway.
    compare("var.", &sources.variables, &outline.variables, |_, _| Ok(()))
}

fn compare(
    prefix: &str,
    sources: &BTreeMap<Name, Block>,
    outline: &BTreeMap<Name, Block>,
    check: impl Fn(&Body, &Body) -> Check,
) -> Result<(), Drift> {
    let drift = |name: &str, place| Drift { subject: format!("{prefix}{name}"), place };
    for (name, block) in sources {
        let checked = outline.get(name).map_or(Err(None), |planned| check(&block.body, &planned.body));
        checked.map_err(|place| drift(name, place.or_else(|| block.place.clone())))?;
    }
    outline.keys().find(|name| !sources.contains_key(*name)).map_or(Ok(()), |name| Err(drift(name, None)))
}

fn bodies(source: &Body, outline: &Body, is_ignored: &dyn Fn(&str) -> bool) -> Check {
    let names: BTreeSet<&Name> = [source, outline]
        .into_iter()
        .flat_map(|body| body.arguments.keys().chain(body.blocks.iter().map(|block| &block.kind)))
        .filter(|name| &***name != "dynamic" && !is_ignored(name))
        .collect();
    names.into_iter().try_for_each(|name| setting(source, outline, name))
}

fn setting<'a>(source: &'a Body, outline: &'a Body, name: &str) -> Check {
    let written =
        |body: &'a Body| body.blocks_of(name).filter(|block| !block.is_dynamic()).collect::<Vec<_>>();
    let (blocks, planned_blocks) = (written(source), written(outline));
    match (source.arguments.get(name), outline.arguments.get(name)) {
        (Some(argument), Some(planned)) => ensure(arguments_agree(argument, &planned.value), &argument.place),
        // The outline omits a repetition that is neither a constant nor refers to anything.
        (Some(argument), None) if matches!(name, "count" | "for_each") => {
            ensure(argument.value.references().is_empty(), &argument.place)
        }
        // JSON syntax writes a nested block as an argument.
        (Some(argument), None) => {
            let is_empty = matches!(&argument.value.kind, ExprKind::Tuple(items) if items.is_empty());
            let is_block = argument.place.as_ref().is_some_and(SourceLine::is_json)
                && (is_empty || !planned_blocks.is_empty());
            ensure(is_block, &argument.place)
        }
        // Where an attribute may be written as blocks, the outline pools them into one expression.
        (None, Some(planned)) => {
            let found = paths(source.blocks_of(name).flat_map(Block::references));
            let listed = paths(planned.value.references());
            let is_pool = source.blocks_of(name).next().is_some() && covers(&found, &listed);
            let found_outside_dynamic = paths(blocks.iter().flat_map(|block| block.references()));
            ensure(
                is_pool && covers(&listed, &found_outside_dynamic),
                blocks.first().map_or(&None, |block| &block.place),
            )
        }
        (None, None) if blocks.len() != planned_blocks.len() => {
            Err(blocks.last().and_then(|block| block.place.clone()))
        }
        (None, None) => blocks.iter().zip(planned_blocks).try_for_each(|(block, planned)| {
            bodies(&block.body, &planned.body, &|_| false)
                .map_err(|place| place.or_else(|| block.place.clone()))
        }),
    }
}

fn ensure(holds: bool, place: &Option<SourceLine>) -> Check {
    if holds { Ok(()) } else { Err(place.clone()) }
}

fn arguments_agree(source: &Argument, outline: &Expr) -> bool {
    let (found, listed) = (paths(source.value.references()), paths(outline.references()));
    let is_unparsed = matches!(source.value.kind, ExprKind::Hidden(_));
    is_unparsed
        || covers(&found, &listed) && covers(&listed, &found) && !constants_differ(&source.value, outline)
}

fn paths<'a>(references: impl IntoIterator<Item = &'a Reference>) -> BTreeSet<Vec<Name>> {
    references.into_iter().map(Reference::static_path).collect()
}

/// Whether each of `needed` starts one of `paths`. The outline cannot tell a reference from a prefix of another.
fn covers(paths: &BTreeSet<Vec<Name>>, needed: &BTreeSet<Vec<Name>>) -> bool {
    needed
        .iter()
        .all(|start| paths.range::<Vec<Name>, _>(start..).next().is_some_and(|path| path.starts_with(start)))
}

/// Compares as much of the source as is written as literals.
fn constants_differ(source: &Expr, outline: &Expr) -> bool {
    use ExprKind::{Bool, Null, Number, Object, String, Tuple};
    match (&source.kind, &outline.kind) {
        (Null, Null) => false,
        (Bool(a), Bool(b)) => a != b,
        (Number(a), Number(b)) => (a - b).abs() > a.abs() * 1e-12,
        // Terraform normalises Unicode, which can only change text outside ASCII.
        (String(a), String(b)) => a != b && a.is_ascii(),
        (Tuple(a), Tuple(b)) => a.len() != b.len() || a.iter().zip(b).any(|(a, b)| constants_differ(a, b)),
        (Object(a), Object(b)) => {
            let planned = literal_entries(b);
            literal_entries(a)
                .iter()
                .any(|(key, value)| planned.get(key).is_some_and(|other| constants_differ(value, other)))
        }
        (
            Null | Bool(_) | Number(_) | String(_),
            Null | Bool(_) | Number(_) | String(_) | Tuple(_) | Object(_),
        ) => true,
        _ => false,
    }
}

fn literal_entries(entries: &[(Expr, Expr)]) -> BTreeMap<&Name, &Expr> {
    entries.iter().filter_map(|(key, value)| Some((key.as_string()?, value))).collect()
}
