//! Module instances and their outputs.

use std::sync::Arc;

use super::references::{Reached, collect_instances};
use super::scope::{Caller, Frame, Repeated, Scope};
use super::{Evaluator, Slot};
use crate::config::{Configuration, Repetition, call_path};
use crate::limits::{Limit, MODULE_INSTANCES};
use crate::plan::address::within;
use crate::plan::{Instance, Key};
use crate::syntax::{Access, Block, Name};
use crate::term::{Outcome, Stop, Term};

impl Evaluator {
    /// The module instance at an address, if the configuration still has its module.
    pub(super) fn frame(&self, address: &str) -> Option<Arc<Frame>> {
        if let Some(frame) = self.frames.borrow().get(address) {
            return Some(frame.clone());
        }
        let root =
            Arc::new(Frame { address: "".into(), module: self.configuration.root.clone(), caller: None });
        let frame = call_path(address)?
            .into_iter()
            .try_fold(root, |parent, (name, key)| Self::child(&parent, &name, key))?;
        self.frames.borrow_mut().insert(address.into(), frame.clone());
        Some(frame)
    }

    pub(super) fn child(parent: &Arc<Frame>, name: &Name, key: Option<Key>) -> Option<Arc<Frame>> {
        let module = parent.module.children.get(name)?.clone();
        let address = within(&parent.address, &call_name(name), key.as_ref()).into();
        Some(Arc::new(Frame {
            address,
            module,
            caller: Some(Caller { frame: parent.clone(), name: name.clone(), key }),
        }))
    }

    /// A `module` block, and the scope of its arguments.
    pub(super) fn call_scope(caller: &Caller) -> Outcome<(&Block, Scope<'_>)> {
        let block = caller.block().ok_or_else(|| undeclared(&caller.name))?;
        let repeated = Repeated { name: call_name(&caller.name), block, key: caller.key.as_ref() };
        Ok((block, Scope::of_instance(&caller.frame, repeated)))
    }

    /// Resolves `module.name` and as many accesses as select one output, so that no other is evaluated.
    /// Two modules may well use each other's outputs.
    pub(super) fn module_reference<'a>(
        &self,
        frame: &Arc<Frame>,
        name: &Name,
        accesses: &'a [Access],
        scope: &Scope<'_>,
    ) -> Outcome<Reached<'a>> {
        let block = frame.module.declarations.calls.get(name).ok_or_else(|| undeclared(name))?;
        if self.unplanned.is_some() && !frame.module.children.get(name).is_some_and(|own| own.has_sources()) {
            return Err(Stop::unknown(format!(
                "the sources of module.{name} are missing; run `terraform get`"
            )));
        }
        let (key, rest) = match self.repeats(frame, &call_name(name), block) {
            Repetition::Single => (None, accesses),
            Repetition::Enabled if self.is_enabled(frame, block)? => (None, accesses),
            Repetition::Enabled => return Ok((Term::Null, accesses)),
            repetition => {
                let is_count = repetition == Repetition::Count;
                let Some((key, rest)) = self.selection(accesses, is_count, scope)? else {
                    return Ok((self.module_instances(frame, name, block, is_count), accesses));
                };
                self.require_instance(frame, name, block, &key)?;
                (Some(key), rest)
            }
        };
        let child = Self::child(frame, name, key).ok_or_else(|| undeclared(name))?;
        match rest {
            [Access::Attribute(output), rest @ ..]
                if child.module.declarations.outputs.contains_key(output) =>
            {
                Ok((self.output(&child, output), rest))
            }
            _ => Ok((self.outputs(&child), rest)),
        }
    }

    pub(super) fn is_enabled(&self, frame: &Arc<Frame>, block: &Block) -> Outcome<bool> {
        let mut settings =
            block.body.blocks_of("lifecycle").filter_map(|block| block.body.arguments.get("enabled"));
        settings.next().map_or(Ok(true), |enabled| self.argument(enabled, &Scope::of(frame)).boolean())
    }

    fn require_instance(&self, frame: &Arc<Frame>, name: &Name, block: &Block, key: &Key) -> Outcome<()> {
        // A resource in the plan proves the instance, even where its `for_each` cannot be seen.
        let prefix = within(&frame.address, &call_name(name), Some(key)) + ".";
        if self.plan.starting_with(&prefix).any(|instance| instance.is_declared()) {
            return Ok(());
        }
        let repetition = self.repetition(frame, &call_name(name), block);
        let exists = match key {
            Key::Index(index) => *index < repetition.natural()?,
            Key::Name(key) => repetition.mapping()?.get(key)?.is_some(),
        };
        if exists { Ok(()) } else { Err(Stop::Error("the module has no such instance")) }
    }

    fn module_instances(&self, frame: &Arc<Frame>, name: &Name, block: &Block, is_count: bool) -> Term {
        self.memoised(&frame.address, Slot::Instances(call_name(name)), || {
            let repetition = self.repetition(frame, &call_name(name), block);
            let count = if is_count { repetition.natural()? } else { repetition.mapping()?.entries().len() };
            if count > MODULE_INSTANCES {
                return Err(Stop::Over(Limit::ModuleInstances));
            }
            self.spend(count)?;
            let keys: Vec<Key> = match &repetition {
                Term::Mapping(each) => each.entries().keys().cloned().map(Key::Name).collect(),
                _ => (0..count).map(Key::Index).collect(),
            };
            let instances = keys.into_iter().map(|key| {
                let child = Self::child(frame, name, Some(key.clone())).ok_or_else(|| undeclared(name))?;
                Ok((key, self.outputs(&child)))
            });
            collect_instances(is_count, instances.collect::<Outcome<_>>()?)
        })
    }

    fn outputs(&self, frame: &Arc<Frame>) -> Term {
        self.memoised(&frame.address, Slot::Whole, || {
            let names = frame.module.declarations.outputs.keys();
            Ok(Term::object(names.map(|name| (name.clone(), self.output(frame, name)))))
        })
    }

    fn output(&self, frame: &Arc<Frame>, name: &Name) -> Term {
        self.memoised(&frame.address, Slot::Output(name.clone()), || {
            let block =
                frame.module.declarations.outputs.get(name).ok_or(Stop::Error("there is no such output"))?;
            let value = block.body.arguments.get("value").ok_or(Stop::Error("an output has no value"))?;
            self.constrained(self.argument(value, &Scope::of(frame)), &block.body)
        })
    }

    /// The key of the provider configuration that the plan gives for an instance's block.
    pub(crate) fn provider_key(&self, instance: &Instance) -> Option<&str> {
        let frame = self.frame(&instance.module)?;
        let callers: Vec<_> = frame.callers().collect();
        let root = &*self.configuration.root;
        let module =
            callers.iter().rev().try_fold(root, |module, call| Some(&**module.children.get(&call.name)?))?;
        module.provider_keys.get(&*instance.block).map(|key| &**key)
    }

    /// An argument of the provider block with this key. `None` if it is not set.
    pub(crate) fn provider_setting(&self, key: &str, name: &str) -> Option<Term> {
        let (module, provider) = Configuration::provider_block(key);
        let Some(frame) = self.frame(module).filter(|_| self.configuration.is_present()) else {
            return Some(Term::unknown("the input does not show how its provider is configured"));
        };
        let block = frame.module.declarations.providers.get(provider)?;
        Some(self.written(&block.body, name, &Scope::of(&frame))).filter(|value| *value != Term::Null)
    }
}

pub(super) fn call_name(name: &str) -> Name {
    format!("module.{name}").into()
}

fn undeclared(name: &str) -> Stop {
    Stop::unknown(format!("module.{name} is not declared"))
}
