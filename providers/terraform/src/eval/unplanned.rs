//! Attributes that no plan gives: from the sources, then a state, then what the provider is known to fill in.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use willjoin_records::{Cloud, Record, Side, Source, Unknown, UnplannedBlock, Value};

use super::references::{Reached, collect_instances};
use super::scope::{Frame, Scope};
use super::shapes::has_shape;
use super::{Evaluator, Slot};
use crate::config::{Repetition, clean, is_resource_meta};
use crate::plan::{Instance, Key};
use crate::syntax::{Access, Argument, Block, Name};
use crate::term::{Computed, MappingKind, Outcome, Pending, Stop, Term};

/// What stands in for a plan.
pub(crate) struct Unplanned {
    /// The values that the root module's variables are given.
    pub variables: BTreeMap<Name, Term>,
    /// The value of `path.cwd`.
    pub directory: String,
    pub state: Option<Rc<dyn Source>>,
    pub clouds: &'static [&'static dyn Cloud],
    /// The instances that may not be made at all, or many times.
    pub undecided: HashMap<Arc<str>, Unknown>,
    /// By provider.
    pub majors: RefCell<HashMap<String, Vec<u32>>>,
}

impl Unplanned {
    pub(crate) fn new(
        variables: BTreeMap<Name, Term>,
        directory: &Path,
        state: Option<Rc<dyn Source>>,
        clouds: &'static [&'static dyn Cloud],
    ) -> Self {
        let directory = clean(&directory.canonicalize().unwrap_or_else(|_| directory.to_owned()));
        Self { variables, directory, state, clouds, undecided: HashMap::new(), majors: RefCell::default() }
    }

    pub(crate) fn existing(&self, instance: &Instance) -> Option<Record<'_>> {
        Record::find(self.state.as_deref()?, &instance.address)
    }
}

impl Evaluator {
    /// The value of an argument that can refer to nothing, as in a `.tfvars` file.
    pub(crate) fn constant(&self, argument: &Argument) -> Term {
        self.argument(argument, &Scope::EMPTY)
    }

    pub(super) fn unplanned_reference<'a>(
        &self,
        unplanned: &Unplanned,
        frame: &Arc<Frame>,
        name: &str,
        accesses: &'a [Access],
        scope: &Scope<'_>,
    ) -> Outcome<Reached<'a>> {
        let (name, block) = frame
            .module
            .declarations
            .resources
            .get_key_value(name)
            .ok_or(Stop::Error("it is not declared"))?;
        let whole = |key| self.unplanned_whole(unplanned, &self.unplanned_instance(frame, name, key));
        let (key, rest) = match Repetition::of(block) {
            Repetition::Enabled if !self.is_enabled(frame, block)? => return Ok((Term::Null, accesses)),
            Repetition::Single | Repetition::Enabled => (None, accesses),
            repetition => {
                let is_count = repetition == Repetition::Count;
                let Some((key, rest)) = self.selection(accesses, is_count, scope)? else {
                    let all = self.memoised(&frame.address, Slot::Instances(name.clone()), || {
                        let keys = self.keys(frame, name, block)?.into_iter().flatten();
                        collect_instances(is_count, keys.map(|key| (key.clone(), whole(Some(key)))).collect())
                    });
                    return Ok((all, accesses));
                };
                let repeated = self.repetition(frame, name, block);
                let exists = match &key {
                    Key::Index(index) => *index < repeated.natural()?,
                    Key::Name(key) => repeated.mapping()?.get(key)?.is_some(),
                };
                (Some(exists.then_some(key).ok_or(Stop::Error("the resource has no such instance"))?), rest)
            }
        };
        Ok(match rest {
            [Access::Attribute(attribute), rest @ ..] => (
                self.referred(&self.unplanned_instance(frame, name, key), attribute).unwrap_or(Term::Null),
                rest,
            ),
            _ => (whole(key), rest),
        })
    }

    fn unplanned_whole(&self, unplanned: &Unplanned, instance: &Instance) -> Term {
        self.memoised(&instance.address, Slot::Whole, || {
            let names = self.unplanned_names(unplanned, instance).into_iter();
            let entries = names.filter_map(|name| Some((name.clone(), self.referred(instance, &name)?)));
            Ok(Term::mapping_with(
                MappingKind::Block,
                entries,
                Some(Computed::within(instance, String::new())),
            ))
        })
    }

    /// The attributes of which something is known.
    pub(crate) fn unplanned_names(&self, unplanned: &Unplanned, instance: &Instance) -> BTreeSet<Name> {
        let written = self.in_block(instance, |block, _| {
            block
                .body
                .arguments
                .keys()
                .chain(block.body.blocks.iter().map(Block::produces))
                .filter(|name| !is_resource_meta(name))
                .cloned()
                .collect()
        });
        let mut names: BTreeSet<Name> = written.unwrap_or_default();
        names.extend(
            unplanned
                .existing(instance)
                .iter()
                .flat_map(|own| own.attribute_names(Side::After))
                .map(Name::from),
        );
        names.extend(self.defaults(unplanned, instance).into_keys().chain(["id"]).map(Name::from));
        if let Some(sought) =
            Some(instance).filter(|own| own.is_data()).and_then(|own| self.object_sought(own))
        {
            names.extend(self.unplanned_names(unplanned, sought));
        }
        names.extend(Some("firewall_status").filter(|name| has_shape(instance, name)).map(Name::from));
        names
    }

    pub(super) fn unplanned_attribute(&self, unplanned: &Unplanned, instance: &Instance, name: &str) -> Term {
        // A generic resource's type says whether it matters at all.
        if let Some(doubt) = unplanned.undecided.get(&instance.address).filter(|_| name != "type") {
            return doubt.clone().into();
        }
        self.memoised(&instance.address, Slot::Attribute(name.into()), || {
            let written = self.configured(instance, name);
            let held =
                unplanned.existing(instance).and_then(|own| Some(own.after(name)).filter(|_| own.has(name)));
            if let Some(held) = held.filter(|own| agrees(&written.to_value(None), own)) {
                return Ok(Term::from_plan(held));
            }
            if written != Term::Null {
                return Ok(opened(&written, instance, name));
            }
            let worked_out = match (&*instance.kind, name) {
                ("terraform_data", "output") => Some(self.configured(instance, "input")),
                _ if has_shape(instance, name) => self.firewall_status(instance),
                _ => self
                    .defaults(unplanned, instance)
                    .remove(name)
                    .or_else(|| instance.is_data().then(|| self.looked_up(instance, name))?),
            };
            Ok(worked_out.unwrap_or_else(|| Pending::at(instance, name)))
        })
    }

    /// What the provider fills in. Where its possible versions differ, that is unknown.
    fn defaults(&self, unplanned: &Unplanned, instance: &Instance) -> BTreeMap<&'static str, Term> {
        let provider = instance.kind.split('_').next().unwrap_or_default();
        let majors = unplanned
            .majors
            .borrow_mut()
            .entry(provider.to_owned())
            .or_insert_with(|| self.configuration.majors_of(provider))
            .clone();
        let setting = |name: &str| {
            let own = self.provider_setting(instance.provider.as_deref().unwrap_or(provider), name);
            own.map_or(Value::Unset, |own| own.to_value(None))
        };
        let of_major = |&major: &u32| {
            let block = UnplannedBlock {
                kind: &instance.kind,
                is_lookup: instance.is_data(),
                major,
                provider_setting: &setting,
            };
            unplanned
                .clouds
                .iter()
                .flat_map(|cloud| cloud.provider_defaults(&block))
                .collect::<BTreeMap<_, _>>()
        };
        let all: Vec<_> = majors.iter().map(of_major).collect();
        let agreed = |(name, value): (&&'static str, &Value)| match all
            .iter()
            .all(|other| other.get(name) == Some(value))
        {
            true => (*name, Term::from_plan(value)),
            false => (
                *name,
                Term::unknown(format!(
                    "its default depends on the version of {provider}; set it, or commit the lock file"
                )),
            ),
        };
        all.iter().flatten().map(agreed).collect()
    }
}

/// Whether what exists could be what is written. What is left out, or is not known, is taken to be as it is.
fn agrees(written: &Value, held: &Value) -> bool {
    let plain = |value: &Value| match value {
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(flag) => Some(flag.to_string()),
        other => other.as_str().map(str::to_owned),
    };
    match (written, held) {
        (Value::Null | Value::Unknown(_), _) => true,
        (Value::Object(own), Value::Object(_)) => {
            own.iter().all(|(key, value)| agrees(value, held.get(key).unwrap_or(&Value::Null)))
        }
        // A state has its sets in an order of its own.
        (Value::List(own), Value::List(other)) => {
            own.len() == other.len() && own.iter().all(|item| other.iter().any(|held| agrees(item, held)))
        }
        (Value::List(own), Value::Null) => own.is_empty(),
        _ => plain(written).is_some() && plain(written) == plain(held),
    }
}

/// Nested blocks whose other attributes are symbols, as a plan would list them.
fn opened(written: &Term, instance: &Instance, path: &str) -> Term {
    let is_block = |item: &Term| matches!(item, Term::Mapping(own) if own.kind == MappingKind::Block);
    let blocks = match written {
        Term::Sequence(blocks) if blocks.items().first().is_some_and(is_block) => blocks,
        _ => return written.clone(),
    };
    let open = |(position, block): (usize, &Term)| {
        let Ok(own) = block.mapping() else { return block.clone() };
        let prefix = format!("{path}[{position}].");
        let entries: Vec<_> = own
            .entries()
            .iter()
            .map(|(key, value)| (key.clone(), opened(value, instance, &format!("{prefix}{key}"))))
            .collect();
        Term::mapping_with(MappingKind::Block, entries, Some(Computed::within(instance, prefix)))
    };
    Term::sequence_of(blocks.kind, blocks.order, blocks.items().iter().enumerate().map(open).collect())
}
