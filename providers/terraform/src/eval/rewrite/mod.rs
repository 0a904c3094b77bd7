//! Writes edits into the user's own sources. Where a value could be changed in several places, it gives each.

mod code;
mod layout;
mod removal;
mod resources;

use std::collections::BTreeMap;
use std::sync::Arc;

use willjoin_records::{Code, Edit, Operation, Rewritten};
use willjoin_text::Splice;

use self::code::Writer;
use self::layout::{Spot, add_argument, add_block, add_element, descend};
use super::Evaluator;
use super::own_lines::{Lack, Literal};
use super::scope::{Frame, Scope};
use crate::plan::address::within;
use crate::plan::{Instance, Key};
use crate::syntax::{Block, Expr, ExprKind, SourceFile, SourceLine};
use crate::term::{SequenceKind, Term};

/// One way to make an edit.
type Way = Vec<(Arc<SourceFile>, Splice)>;

/// The block that an edit is about, as one of its instances sees it.
struct Target<'a> {
    evaluator: &'a Evaluator,
    /// The name of the source that holds it.
    source: &'a str,
    instance: &'a Instance,
    block: &'a Block,
    header: &'a SourceLine,
    frame: &'a Arc<Frame>,
    scope: &'a Scope<'a>,
    line: Option<u32>,
}

fn way(file: &Arc<SourceFile>, splices: impl IntoIterator<Item = Splice>) -> Way {
    splices.into_iter().map(|splice| (file.clone(), splice)).collect()
}

impl Evaluator {
    /// The first edit's ways are all tried, with the best way of each other one.
    pub(crate) fn rewrite(&self, source: &str, edits: &[Edit<'_>]) -> Vec<Vec<Rewritten>> {
        let mut ways = edits.iter().map(|edit| self.ways(source, edit).unwrap_or_default());
        let first = ways.next().unwrap_or_default();
        let Some(others) = ways.map(|own| own.into_iter().next()).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        first.into_iter().filter_map(|way| rewritten(way.into_iter().chain(others.concat()))).collect()
    }

    fn ways(&self, source: &str, edit: &Edit<'_>) -> Option<Vec<Way>> {
        let instance =
            self.plan.find(edit.record.address()).filter(|_| edit.record.source.name() == source)?;
        self.in_block(instance, |block, scope| {
            let (header, frame) = block.place.as_ref().zip(scope.frame)?;
            let target =
                Target { evaluator: self, source, instance, block, header, frame, scope, line: edit.line };
            Some(match &edit.operation {
                Operation::Set(path, value) => target.set(path, value),
                Operation::Append(path, block @ Code::Block(_)) => {
                    Vec::from_iter(target.append_block(path, block))
                }
                Operation::Append(path, item) => target.append(path, item),
                Operation::Remove(name) => target.remove(name),
                Operation::Add { kind, purpose, body } => target.add(kind, purpose, body),
                Operation::Enable(parts) => {
                    flipped(self.switches(instance, &header.location(), parts), false)
                }
                Operation::WaitFor(other) => Vec::from_iter(target.wait_for(*other)),
            })
        })?
    }
}

fn rewritten(splices: impl Iterator<Item = (Arc<SourceFile>, Splice)>) -> Option<Vec<Rewritten>> {
    let mut by_file = BTreeMap::new();
    for (file, splice) in splices {
        let (_, own): &mut (_, Vec<_>) = by_file.entry(file.name.clone()).or_insert((file, Vec::new()));
        if !own.contains(&splice) {
            own.push(splice);
        }
    }
    let apply = |(file, splices): (Arc<SourceFile>, _)| {
        Some(Rewritten {
            file: (*file.name).into(),
            before: file.text.clone(),
            after: Splice::apply(&file.text, splices)?,
        })
    };
    by_file.into_values().map(apply).collect()
}

/// Turns each switch that is `from` the other way.
fn flipped(literals: Vec<Literal>, from: bool) -> Vec<Way> {
    let switches =
        literals.iter().filter(|own| matches!(own.expr.kind, ExprKind::Bool(flag) if flag == from));
    switches.filter_map(|own| own.replaced(&(!from).to_string())).collect()
}

impl Literal {
    fn replaced(&self, text: &str) -> Option<Way> {
        Some(way(
            &self.file,
            match &self.lack {
                Some(Lack::Argument(call, name)) => {
                    vec![add_argument(&self.file, call, &format!("{name} = {text}"))?]
                }
                Some(Lack::Key(name)) => add_element(
                    &self.file,
                    &self.expr,
                    &format!("{} = {text}", Some(name).filter(|own| code::is_identifier(own))?),
                )?,
                None => vec![Splice::replace(&self.file.text, self.expr.span.range()?, text)],
            },
        ))
    }

    /// Whether a value could take its place.
    fn fits(&self, value: &Code<'_>) -> bool {
        matches!(self.lack, Some(Lack::Key(_)))
            || matches!(
                (&self.expr.kind, value),
                (ExprKind::Bool(_), Code::Bool(_))
                    | (ExprKind::Number(_), Code::Number(_))
                    | (ExprKind::String(_), Code::Text(_))
                    | (ExprKind::Tuple(_), Code::List(_))
            )
    }
}

impl<'a> Target<'a> {
    /// Its file, unless the user does not own that.
    fn file(&self) -> Option<&'a Arc<SourceFile>> {
        (!self.frame.module.is_downloaded).then_some(&self.header.file)
    }

    fn writer(&self, frame: Option<&'a Arc<Frame>>) -> Writer<'a> {
        Writer::new(self.evaluator, self.source, frame, Some(self.instance))
    }

    fn has_siblings(&self) -> bool {
        self.evaluator
            .plan
            .starting_with(&(within(&self.instance.module, &self.instance.block, None) + "["))
            .nth(1)
            .is_some()
    }

    fn literals(&self, expr: &'a Expr) -> Vec<Literal> {
        self.evaluator.literals(expr, self.header, self.scope)
    }

    /// A constant is changed where it comes from, and a reference goes where it is used.
    fn ordered(value: &Code<'_>, at_origin: Vec<Way>, in_place: Option<Way>) -> Vec<Way> {
        let in_place = Vec::from_iter(in_place);
        if value.has_references() { [in_place, at_origin] } else { [at_origin, in_place] }.concat()
    }

    fn set(&self, path: &str, value: &Code<'_>) -> Vec<Way> {
        let keys: Vec<_> = path.split('.').collect();
        let expr = match descend(self.block, &keys, self.line) {
            (Spot::Value(expr), []) => expr,
            (spot, rest) => return Vec::from_iter(self.insert(&spot, rest, value)),
        };
        let at_origin = self.literals(expr).into_iter().filter(|own| own.fits(value));
        let at_origin = at_origin.filter_map(|own| own.replaced(&self.writer(None).expression(value)?));
        // An expression may give each instance a value of its own, which one constant would take from the others.
        let is_shared = self.has_siblings() && !expr.references().is_empty();
        let in_place = self.file().filter(|_| !is_shared).and_then(|file| {
            let mut writer = self.writer(Some(self.frame));
            let splice = Splice::replace(&file.text, expr.span.range()?, &writer.expression(value)?);
            Some(self.with_lookups(way(file, [splice]), &writer))
        });
        Self::ordered(value, at_origin.collect(), in_place)
    }

    /// Writes a setting that is not there, and the blocks or objects around it.
    fn insert(&self, spot: &Spot<'_>, keys: &[&str], value: &Code<'_>) -> Option<Way> {
        let (file, mut writer, (name, outer)) =
            (self.file()?, self.writer(Some(self.frame)), keys.split_last()?);
        let (is_block, sign) = (
            !outer.is_empty() || matches!(value, Code::Block(_)),
            if matches!(spot, Spot::Body(_)) { "" } else { " =" },
        );
        let text = outer.iter().rfold(writer.entry(name, value)?, |inner, key| {
            willjoin_text::enclosed(&format!("{key}{sign} {{"), &inner, "}")
        });
        let splices = match spot {
            Spot::Body(block) if is_block => vec![add_block(file, block, keys.first()?, &text)?],
            Spot::Body(block) => vec![add_argument(file, block, &text)?],
            Spot::Value(object @ Expr { kind: ExprKind::Object(_), .. }) => add_element(file, object, &text)?,
            Spot::Value(_) => return None,
        };
        Some(self.with_lookups(way(file, splices), &writer))
    }

    fn append(&self, path: &str, item: &Code<'_>) -> Vec<Way> {
        let keys: Vec<_> = path.split('.').collect();
        let expr = match descend(self.block, &keys, self.line) {
            (Spot::Value(expr), []) => expr,
            (spot @ Spot::Body(_), rest) => {
                return Vec::from_iter(self.insert(&spot, rest, &vec![item.clone()].into()));
            }
            (Spot::Value(_), _) => return Vec::new(),
        };
        let lists = self
            .literals(expr)
            .into_iter()
            .filter(|own| matches!(own.expr.kind, ExprKind::Tuple(_)) && own.lack.is_none());
        let at_origin = lists.filter_map(|own| {
            let text = Writer::new(self.evaluator, self.source, own.frame.as_ref(), Some(self.instance))
                .strict()
                .expression(item)?;
            Some(way(&own.file, add_element(&own.file, &own.expr, &text)?))
        });
        let in_place = self.file().and_then(|file| {
            let (mut writer, span) = (self.writer(Some(self.frame)), expr.span.range()?);
            let splices = if matches!(expr.kind, ExprKind::Tuple(_)) {
                add_element(file, expr, &writer.expression(item)?)?
            } else {
                let is_set = matches!(self.evaluator.evaluate(expr, self.scope), Ok(Term::Sequence(own)) if own.kind == SequenceKind::Set);
                let (start, end) = (if is_set { "setunion(" } else { "concat(" }, writer.expression(&vec![item.clone()].into())?);
                vec![Splice::replace(&file.text, span.start..span.start, start), Splice::replace(&file.text, span.end..span.end, &format!(", {end})"))]
            };
            Some(self.with_lookups(way(file, splices), &writer))
        });
        Self::ordered(item, at_origin.collect(), in_place)
    }

    /// In a block with several instances, only this one gets it.
    fn append_block(&self, kind: &str, nested: &Code<'_>) -> Option<Way> {
        let (file, mut writer) = (
            self.file().filter(|_| !self.block.body.arguments.contains_key(kind))?,
            self.writer(Some(self.frame)),
        );

        let text = match self.instance.key.as_ref().filter(|_| self.has_siblings()) {
            None => writer.entry(kind, nested)?,
            Some(key) => {
                let is_this = match key {
                    Key::Index(index) => format!("count.index == {index}"),
                    Key::Name(name) => format!("each.key == {}", writer.expression(&Code::from(&**name))?),
                };
                let inside =
                    format!("for_each = {is_this} ? [1] : []\n\n{}", writer.entry("content", nested)?);
                willjoin_text::enclosed(&format!("dynamic \"{kind}\" {{"), &inside, "}")
            }
        };
        Some(way(file, [add_block(file, self.block, kind, &text)?]))
    }

    /// Declares the data sources that the new code refers to.
    fn with_lookups(&self, mut changes: Way, writer: &Writer<'_>) -> Way {
        let file = &self.header.file;
        for declaration in &writer.lookups {
            changes.extend(way(
                file,
                self.block
                    .span
                    .range()
                    .map(|span| Splice::below(&file.text, span, &format!("\n{declaration}"))),
            ));
        }
        changes
    }
}
