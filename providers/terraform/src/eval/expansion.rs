//! Finds the instances of a root module that no plan lists, from `count` and `for_each`.

use std::collections::BTreeSet;
use std::sync::Arc;

use willjoin_records::{Remark, Unknown};

use super::Evaluator;
use super::modules::call_name;
use super::scope::Frame;
use crate::config::Repetition;
use crate::limits::{Limit, MODULE_INSTANCES, STEPS_PER_INSTANCE};
use crate::plan::address::within;
use crate::plan::{Instance, Key, Plan, collect_text};
use crate::syntax::{Block, ExprKind, Name, SourceLine};
use crate::term::{Outcome, Stop};

/// The key of the one instance that stands for an unknown number of them.
const ANY_KEY: &str = "*";

#[derive(Default)]
pub(crate) struct Expansion {
    instances: Vec<Instance>,
    undecided: Vec<(Arc<str>, Unknown)>,
    /// The addresses of the blocks and modules whose instances are not known.
    pub hidden: Vec<String>,
    /// The modules without sources, and whether each could bear on a join.
    pub missing: Vec<(Remark, bool)>,
    pub secrets: BTreeSet<String>,
    pub has_moves: bool,
}

impl Evaluator {
    /// Lists the instances, and makes them the plan. `may_hold_nodes` judges a module by its source address.
    pub(crate) fn expand_all(&mut self, may_hold_nodes: fn(&str) -> bool) -> Expansion {
        let mut found = Expansion::default();
        if let Some(root) = self.frame("") {
            self.expand_module(&root, None, may_hold_nodes, &mut found);
        }
        self.plan = Plan::of_unplanned(std::mem::take(&mut found.instances));
        self.unplanned.iter_mut().for_each(|own| own.undecided.extend(found.undecided.drain(..)));
        // A look-up may now find what it reads among the instances.
        self.memo.get_mut().retain(|_, value| value.as_ref().is_some_and(|own| own.is_known()));
        found
    }

    fn expand_module(
        &self,
        frame: &Arc<Frame>,
        doubt: Option<&Unknown>,
        may_hold_nodes: fn(&str) -> bool,
        found: &mut Expansion,
    ) {
        let declared = &frame.module.declarations;
        found.has_moves |= declared.has_moves;
        for name in declared
            .variables
            .iter()
            .filter(|(_, own)| own.body.flag("sensitive") == Some(true))
            .map(|(name, _)| name)
        {
            collect_text(&self.variable(frame, name).to_value(None), &mut found.secrets);
        }
        for (name, block) in &declared.resources {
            let (keys, doubt) = self.keys_or_doubt(frame, name, block, doubt, found);
            for key in keys.into_iter().filter(|_| doubt.is_none() || !name.starts_with("data.")) {
                let instance = self.unplanned_instance(frame, name, key);
                found.undecided.extend(doubt.clone().map(|own| (instance.address.clone(), own)));
                found.instances.push(instance);
                self.steps_left.set(self.steps_left.get().saturating_add(STEPS_PER_INSTANCE));
            }
        }
        for (name, call) in &declared.calls {
            let (keys, doubt) = self.keys_or_doubt(frame, &call_name(name), call, doubt, found);
            for child in keys.into_iter().filter_map(|key| Self::child(frame, name, key)) {
                if found.instances.len() > MODULE_INSTANCES || self.spend(1).is_err() {
                    self.settle(Stop::Over(Limit::ModuleInstances));
                    return;
                }
                if child.module.has_sources() {
                    self.expand_module(&child, doubt.as_ref(), may_hold_nodes, found);
                    continue;
                }
                let address = within(&frame.address, &call_name(name), None);
                let message =
                    format!("what {address} makes is not known, as its sources are missing or do not parse");
                let matters = call.body.string("source").is_none_or(|source| may_hold_nodes(source))
                    || is_given_objects(frame, call);
                found.missing.push((
                    Remark { message, location: call.place.as_ref().map(SourceLine::location) },
                    matters,
                ));
                found.hidden.push(address);
                break;
            }
        }
    }

    fn keys_or_doubt(
        &self,
        frame: &Arc<Frame>,
        name: &Name,
        block: &Block,
        outer: Option<&Unknown>,
        found: &mut Expansion,
    ) -> (Vec<Option<Key>>, Option<Unknown>) {
        match self.keys(frame, name, block) {
            Ok(keys) => (keys, outer.cloned()),
            Err(stop) => {
                let Unknown { reason, location } = self.settle(stop);
                found.hidden.push(within(&frame.address, name, None));
                let reason = format!("the number of instances of {name} is not known, as {reason}").into();
                (vec![Some(Key::Name(ANY_KEY.into()))], Some(Unknown { reason, location }))
            }
        }
    }

    /// The key of each instance of a resource block, or of `module.name`.
    pub(super) fn keys(&self, frame: &Arc<Frame>, name: &Name, block: &Block) -> Outcome<Vec<Option<Key>>> {
        Ok(match Repetition::of(block) {
            Repetition::Single => vec![None],
            Repetition::Enabled => self.is_enabled(frame, block)?.then_some(None).into_iter().collect(),
            Repetition::Count => {
                let count = self.repetition(frame, name, block).natural()?;
                if count > MODULE_INSTANCES {
                    return Err(Stop::Over(Limit::ModuleInstances));
                }
                (0..count).map(|index| Some(Key::Index(index))).collect()
            }
            Repetition::ForEach => self
                .repetition(frame, name, block)
                .mapping()?
                .entries()
                .keys()
                .map(|key| Some(Key::Name(key.clone())))
                .collect(),
        })
    }

    pub(super) fn unplanned_instance(&self, frame: &Frame, name: &Name, key: Option<Key>) -> Instance {
        let mut instance = Instance::unplanned(&frame.address, name, key);
        let written = frame
            .module
            .declarations
            .resources
            .get(name)
            .and_then(|block| provider_name(&block.body.arguments.get("provider")?.value.kind));
        let local = written.unwrap_or_else(|| instance.kind.split('_').next().unwrap_or_default().to_owned());
        instance.provider = Some(provider_key(frame, local).into());
        instance
    }
}

/// Follows a provider's local name up through the module calls, to the block that configures it.
fn provider_key(frame: &Frame, name: String) -> String {
    let Some(caller) = &frame.caller else { return name };
    if frame
        .module
        .declarations
        .providers
        .get(&*name)
        .is_some_and(|own| own.body.arguments.keys().any(|key| &**key != "alias"))
    {
        return format!("{}:{name}", frame.address);
    }
    let passed = || {
        let ExprKind::Object(entries) = &caller.block()?.body.arguments.get("providers")?.value.kind else {
            return None;
        };
        provider_name(
            &entries.iter().find(|(key, _)| provider_name(&key.kind).as_ref() == Some(&name))?.1.kind,
        )
    };
    provider_key(&caller.frame, passed().unwrap_or_else(|| name.clone()))
}

fn provider_name(written: &ExprKind) -> Option<String> {
    match written {
        ExprKind::String(name) => Some(name.to_string()),
        ExprKind::Reference(reference) => Some(reference.static_path().join(".")),
        _ => None,
    }
}

/// A module can attach things to an object only if it is told which. Variables, and locals made of them, name none of the root's.
fn is_given_objects(frame: &Frame, call: &Block) -> bool {
    let (mut references, mut seen) = (call.references(), BTreeSet::new());
    while let Some(reference) = references.pop() {
        match (&*reference.root, reference.static_path().get(1)) {
            ("local", Some(name)) if seen.insert(name.clone()) => {
                references.extend(
                    frame.module.declarations.locals.get(name).iter().flat_map(|own| own.value.references()),
                );
            }
            ("var", _) if frame.caller.is_some() => return true,
            (root, _)
                if root == "module"
                    || root.contains('_')
                        && root != "azurerm_resource_group"
                        && !root.starts_with("random_") =>
            {
                return true;
            }
            _ => {}
        }
    }
    false
}
