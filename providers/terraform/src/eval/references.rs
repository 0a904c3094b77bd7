//! Resolves the name that a reference starts with.

use std::sync::Arc;

use super::scope::{Frame, Repeated, Scope};
use super::{Evaluator, Slot};
use crate::config::Repetition;
use crate::plan::Key;
use crate::plan::address::{block_name, within};
use crate::syntax::{Access, Block, Name, Reference};
use crate::term::{Outcome, Stop, Term};

/// A value, and the accesses that are still to be applied to it.
pub(super) type Reached<'a> = (Term, &'a [Access]);

impl Evaluator {
    pub(super) fn reference(&self, reference: &Reference, scope: &Scope<'_>) -> Outcome {
        let (value, rest) = match (scope.bound(&reference.root), scope.frame) {
            (Some(value), _) => (value.clone(), reference.accesses.as_slice()),
            (None, Some(frame)) => self.named(reference, frame, scope)?,
            (None, None) => return Err(Stop::Error("it uses a name that it was not given")),
        };
        self.traverse(value, rest, scope)
    }

    fn named<'a>(
        &self,
        reference: &'a Reference,
        frame: &Arc<Frame>,
        scope: &Scope<'_>,
    ) -> Outcome<Reached<'a>> {
        let unreadable = || Stop::unknown(format!("`{}` cannot be evaluated from a plan", reference.root));
        let [Access::Attribute(name), rest @ ..] = reference.accesses.as_slice() else {
            return Err(unreadable());
        };
        let value = match (&*reference.root, &**name, rest) {
            ("var", ..) => self.variable(frame, name),
            ("local", ..) => self.local(frame, name),
            ("module", ..) => return self.module_reference(frame, name, rest, scope),
            ("data" | "resource", kind, [Access::Attribute(name), rest @ ..]) => {
                let block = block_name(&*reference.root == "data", kind, name);
                return self.resource_reference(frame, &block, rest, scope);
            }
            ("count", "index", _) | ("each", "key", _) => {
                match scope.repeated.as_ref().and_then(|repeated| repeated.key) {
                    Some(Key::Index(index)) => (*index).into(),
                    Some(Key::Name(key)) => key.clone().into(),
                    None => return Err(unreadable()),
                }
            }
            ("each", "value", _) => {
                self.each_value(frame, scope.repeated.as_ref().ok_or_else(unreadable)?)?
            }
            ("path", "module", _) => frame.module.directory.as_deref().ok_or_else(unreadable)?.into(),
            ("path", "root", _) => ".".into(),
            ("path", "cwd", _) if self.unplanned.is_some() => {
                self.unplanned.as_ref().map_or("", |own| &own.directory).into()
            }
            ("path" | "terraform" | "tofu" | "self" | "ephemeral", ..) => {
                return Err(Stop::unknown(format!("a plan does not record `{}.{name}`", reference.root)));
            }
            (kind, ..) => return self.resource_reference(frame, &block_name(false, kind, name), rest, scope),
        };
        Ok((value, rest))
    }

    fn local(&self, frame: &Arc<Frame>, name: &Name) -> Term {
        self.memoised(&frame.address, Slot::Local(name.clone()), || {
            let missing = || Stop::unknown(format!("it uses local.{name}, which only the sources define"));
            Ok(self
                .argument(frame.module.declarations.locals.get(name).ok_or_else(missing)?, &Scope::of(frame)))
        })
    }

    /// How a block repeats. The outline may omit that, and then the plan's addresses show it.
    pub(super) fn repeats(&self, frame: &Frame, name: &str, block: &Block) -> Repetition {
        let declared = Repetition::of(block);
        if declared != Repetition::Single || frame.module.has_sources() {
            return declared;
        }
        let prefix = within(&frame.address, name, None) + "[";
        let first = self.plan.starting_with(&prefix).find(|instance| instance.is_declared());
        match first.and_then(|instance| instance.address.strip_prefix(&prefix)) {
            Some(key) if key.starts_with('"') => Repetition::ForEach,
            Some(_) => Repetition::Count,
            None => Repetition::Single,
        }
    }

    /// The value of a block's `count` or `for_each`.
    pub(super) fn repetition(&self, frame: &Arc<Frame>, name: &Name, block: &Block) -> Term {
        self.memoised(&frame.address, Slot::Repetition(name.clone()), || {
            let arguments = &block.body.arguments;
            let Some(collection) = arguments.get("for_each") else {
                let count = arguments
                    .get("count")
                    .ok_or_else(|| Stop::unknown("only the sources show how its block repeats"))?;
                return Ok(self.argument(count, &Scope::of(frame)));
            };
            let collection = self.argument(collection, &Scope::of(frame));
            let Term::Sequence(set) = &collection else { return Ok(collection) };
            let entries = set.items().iter().map(|key| Ok((key.string()?, key.clone())));
            Ok(Term::object(entries.collect::<Outcome<Vec<_>>>()?))
        })
    }

    fn each_value(&self, frame: &Arc<Frame>, repeated: &Repeated<'_>) -> Outcome {
        let found = match (repeated.key, self.repetition(frame, &repeated.name, repeated.block)) {
            (Some(Key::Name(key)), Term::Mapping(collection)) => collection.entries().get(key).cloned(),
            (_, other) if !other.is_settled() => return Err(Stop::Unknown(other.obstacle())),
            _ => None,
        };
        found.ok_or_else(|| Stop::unknown("the sources' `for_each` lacks an instance that the plan has"))
    }

    /// The instance key that the first access selects, and the accesses after it. `None` if all are wanted.
    pub(super) fn selection<'a>(
        &self,
        accesses: &'a [Access],
        is_count: bool,
        scope: &Scope<'_>,
    ) -> Outcome<Option<(Key, &'a [Access])>> {
        let (key, rest) = match accesses {
            [Access::Attribute(name), rest @ ..] => (name.clone().into(), rest),
            [Access::Index(key), rest @ ..] => (self.evaluate(key, scope)?, rest),
            [Access::Splat { .. }, ..] | [] => return Ok(None),
        };
        Ok(Some((if is_count { Key::Index(key.natural()?) } else { Key::Name(key.string()?) }, rest)))
    }
}

/// The value of a repeated block: a tuple for `count`, an object for `for_each`.
pub(super) fn collect_instances(is_count: bool, mut instances: Vec<(Key, Term)>) -> Outcome {
    instances.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mismatch = || Stop::unknown("the plan holds only some of the instances");
    if is_count {
        let items = instances
            .into_iter()
            .enumerate()
            .map(|(index, (key, value))| (key == Key::Index(index)).then_some(value));
        items.collect::<Option<Vec<_>>>().map(Term::tuple).ok_or_else(mismatch)
    } else {
        let entries = instances
            .into_iter()
            .map(|(key, value)| if let Key::Name(key) = key { Some((key, value)) } else { None });
        entries.collect::<Option<Vec<_>>>().map(Term::object).ok_or_else(mismatch)
    }
}
