//! Finds the line on which part of a resource is written.

use std::sync::Arc;

use willjoin_model::{Location, Origin};
use willjoin_records::{Step, Value};

use super::Evaluator;
use super::blocks::Expanded;
use super::matching::fits;
use super::scope::Scope;
use super::turns::Turn;
use crate::plan::Instance;
use crate::syntax::{Body, Expr, ExprKind, SourceLine};
use crate::term::Term;

/// A line is not shown if it holds one of these, whether or not anything marks it as sensitive.
const SECRET_WORDS: [&str; 10] = [
    "password",
    "secret",
    "token",
    "credential",
    "sensitive",
    "_key",
    "certificate",
    "user_data",
    "custom_data",
    "@",
];

/// The syntax that a path has led to so far.
#[derive(Clone)]
enum Node<'a> {
    Body(&'a Body),
    /// The blocks of one type in a body.
    Blocks(&'a Body, &'a str),
    Expr(&'a Expr),
}

#[derive(Clone)]
struct Cursor<'a> {
    node: Node<'a>,
    scope: Scope<'a>,
    place: SourceLine,
    /// The steps that led here.
    way: &'a [Step<'a>],
}

/// Finds the value that a step leads to. That may search a long list, and few steps need it.
type Planned<'f, 'v> = &'f dyn Fn() -> Option<&'v Value>;

impl Evaluator {
    /// The instance's address, and the line of the deepest part of `path` that is found in its sources.
    pub(crate) fn origin(&self, instance: &Instance, path: &[Step<'_>]) -> Origin {
        let location = self.in_block(instance, |block, scope| {
            let header = block.place.clone()?;
            let mut cursor = Cursor {
                node: Node::Body(&block.body),
                scope: scope.clone(),
                place: header.clone(),
                way: &[],
            };
            let attribute = if let Some(Step::Key(name)) = path.first() { name } else { "" };
            for (depth, step) in path.iter().enumerate() {
                let planned = || {
                    let top = self.plan.after(instance).get(attribute)?;
                    path.iter().skip(1).take(depth).try_fold(top, |value, step| step_into(value, *step))
                };

                let Some(next) = self.descend(instance, &cursor, *step, &planned) else { break };
                cursor = Cursor { way: path.get(..=depth).unwrap_or(path), ..next };
            }
            let is_header = cursor.place.line == header.line && cursor.place.file.name == header.file.name;
            let is_shown = is_header || !self.plan.is_sensitive(instance, attribute);
            Some(self.excerpted(&cursor.place, is_header, is_shown))
        });
        let location = location.flatten();
        Origin { id: instance.address.clone(), location, module_call: self.own_module_call(instance) }
    }

    pub(super) fn excerpted(&self, place: &SourceLine, is_header: bool, is_shown: bool) -> Arc<Location> {
        if !is_shown {
            return place.location().into();
        }
        let key = (place.file.name.clone(), place.line, is_header);
        self.excerpts.borrow_mut().entry(key).or_insert_with(|| excerpted(place, is_header).into()).clone()
    }

    /// The innermost call that the user wrote, if the instance lies in a module that they did not.
    fn own_module_call(&self, instance: &Instance) -> Option<Arc<Location>> {
        let frame = self.frame(&instance.module).filter(|frame| frame.module.is_downloaded)?;
        let call = frame.callers().find(|caller| !caller.frame.module.is_downloaded)?.block()?;
        Some(self.excerpted(call.place.as_ref()?, true, true))
    }

    fn descend<'a>(
        &self,
        instance: &Instance,
        from: &Cursor<'a>,
        step: Step<'_>,
        planned: Planned<'_, '_>,
    ) -> Option<Cursor<'a>> {
        let at_line = |expr: &'a Expr, line| Cursor {
            node: Node::Expr(expr),
            scope: from.scope.clone(),
            place: SourceLine { line, ..from.place.clone() },
            way: from.way,
        };
        match (&from.node, step) {
            (Node::Body(body), Step::Key(name)) => {
                let (node, place) = match (body.arguments.get(name), body.blocks_of(name).next()) {
                    (Some(argument), _) => (Node::Expr(&argument.value), &argument.place),
                    (None, Some(block)) => (Node::Blocks(body, block.produces()), &block.place),
                    (None, None) => return None,
                };
                Some(Cursor { node, scope: from.scope.clone(), place: place.clone()?, way: from.way })
            }
            (Node::Body(_), _) => None,
            (Node::Blocks(body, kind), _) => {
                let mut blocks = body.blocks_of(kind);

                let chosen = match (blocks.next(), blocks.next()) {
                    // Every turn of a lone dynamic block is on the same lines, so none needs evaluating.
                    (Some(block), None) if block.is_dynamic() => {
                        Expanded { block, scope: from.scope.clone() }
                    }
                    _ => {
                        let turns = self.expansion_at(instance, from.way, (body, kind), &from.scope)?;
                        let named = if let Step::Named(name) = step {
                            turns.named(self, name, (body, kind), &from.scope)
                        } else {
                            None
                        };
                        let expanded = |turn: &Turn| turn.expanded((body, kind), &from.scope);
                        let value = |turn: &Turn| {
                            turn.value
                                .get_or_init(|| {
                                    expanded(turn).map_or(Term::Null, |own| self.block_value(&own))
                                })
                                .clone()
                        };
                        let name = |turn: &Turn| expanded(turn).map_or(Term::Null, |own| self.name_of(&own));
                        expanded(named.or_else(|| choose(&turns.all, step, planned, name, value))?)?
                    }
                };
                let block = Cursor {
                    node: Node::Body(chosen.block.content()),
                    scope: chosen.scope.clone(),
                    place: chosen.block.place.clone()?,
                    way: from.way,
                };
                // A path may leave out the position of a lone block.
                if matches!(step, Step::Key(_)) {
                    self.descend(instance, &block, step, planned)
                } else {
                    Some(block)
                }
            }
            (Node::Expr(expr), _) => match (&expr.kind, step) {
                (ExprKind::Object(entries), Step::Key(name)) => {
                    let (key, value) =
                        entries.iter().rfind(|(key, _)| key.as_string().is_some_and(|key| **key == *name))?;
                    Some(at_line(value, key.line))
                }
                (ExprKind::Object(_), Step::Index(0)) => Some(from.clone()),
                (ExprKind::Tuple(items), Step::Index(_) | Step::Named(_)) => {
                    let value = |item: &Expr| self.evaluate(item, &from.scope).unwrap_or(Term::Null);
                    let name = |item: &Expr| name_in(&value(item));
                    choose(items, step, planned, name, value).map(|item| at_line(item, item.line))
                }
                (ExprKind::Call(call), _)
                    if matches!(&*call.name, "jsonencode" | "yamlencode" | "toset" | "tolist") =>
                {
                    let inner = call.arguments.first()?;
                    self.descend(instance, &at_line(inner, inner.line), step, planned)
                }
                _ => None,
            },
        }
    }
}

fn name_in(element: &Term) -> Term {
    element.index(&"name".into()).unwrap_or(Term::Null)
}

fn step_into<'v>(value: &'v Value, step: Step<'_>) -> Option<&'v Value> {
    match (step, value.as_list()) {
        (Step::Key(name), Some([only])) => only.get(name),
        (Step::Key(name), _) => value.get(name),
        (Step::Index(index), items) => items?.get(index),
        (Step::Named(name), items) => {
            items?.iter().find(|item| item.get("name").and_then(Value::as_str) == Some(name))
        }
    }
}

/// The written element that a step selects. A plan reorders sets, so a position only breaks ties.
fn choose<'c, T>(
    written: &'c [T],
    step: Step<'_>,
    planned: Planned<'_, '_>,
    name: impl Fn(&T) -> Term,
    value: impl Fn(&T) -> Term,
) -> Option<&'c T> {
    match (step, written) {
        (Step::Named(wanted), _) => {
            let name_of = |one: &T| Some(name(one)).filter(|name| *name != Term::Null && name.is_known());
            let wanted = Some(wanted.into());
            let named = written.iter().find(|one| name_of(one) == wanted);
            named.or_else(|| written.first().filter(|only| written.len() == 1 && name_of(only).is_none()))
        }
        (_, [only]) => Some(only),
        (Step::Key(_), _) => None,
        (Step::Index(index), _) => {
            let planned = planned();
            let is_fitting = |one: &&T| planned.is_none_or(|planned| fits(planned, &value(one)));
            written.get(index).filter(is_fitting).or_else(|| written.iter().find(is_fitting))
        }
    }
}

/// A header is cut at its brace, since a one-line block may go on to anything. So may a line of JSON.
fn excerpted(place: &SourceLine, is_header: bool) -> Location {
    let line = place.text().filter(|_| !place.is_json());
    let excerpt = if is_header {
        line.and_then(|line| line.split_inclusive('{').next())
    } else {
        line.filter(|line| {
            let line = line.to_ascii_lowercase();
            !SECRET_WORDS.iter().any(|word| line.contains(word))
        })
    };
    Location { excerpt: excerpt.map(Into::into), ..place.location() }
}
