//! Resource instances: the plan's values, completed from the configuration.

use std::sync::Arc;

use willjoin_records::{Part, Value};

use super::fill::Filler;
use super::references::{Reached, collect_instances};
use super::scope::{Frame, Repeated, Scope};
use super::shapes::has_shape;
use super::{Evaluator, Slot};
use crate::Action;
use crate::config::{Repetition, is_resource_meta};
use crate::plan::address::within;
use crate::plan::{Instance, Key};
use crate::syntax::{Access, Block, Body};
use crate::term::{MappingKind, Outcome, Pending, Stop, Term};

impl Evaluator {
    /// Runs `work` on the block that declares an instance, in the instance's own scope.
    pub(super) fn in_block<T>(
        &self,
        instance: &Instance,
        work: impl for<'a> FnOnce(&'a Block, &Scope<'a>) -> T,
    ) -> Option<T> {
        let frame = self.frame(&instance.module)?;
        let (name, block) = frame.module.declarations.resources.get_key_value(&*instance.block)?;
        let repeated = Repeated { name: name.clone(), block, key: instance.key.as_ref() };
        Some(work(block, &Scope::of_instance(&frame, repeated)))
    }

    /// What the configuration gives for an attribute, without a look at its planned value.
    pub(crate) fn configured(&self, instance: &Instance, name: &str) -> Term {
        // A provider may compute an attribute that shares its name with one of Terraform's own arguments.
        if is_resource_meta(name) && name != "provisioner" {
            return Term::Null;
        }
        self.in_block(instance, |block, scope| self.written(&block.body, name, scope))
            .unwrap_or_else(|| Term::unknown("the plan does not show its configuration"))
    }

    /// An attribute once the plan is applied, as a reference to it sees it. `None` if there is no such attribute.
    pub(crate) fn attribute(&self, instance: &Instance, name: &str) -> Option<Term> {
        if let Some(unplanned) = &self.unplanned {
            return Some(self.unplanned_attribute(unplanned, instance, name));
        }
        let planned = self.plan.after(instance).get(name)?;
        if !matches!(planned, Value::List(_) | Value::Object(_) | Value::Unknown(_)) {
            return Some(Term::from_plan(planned));
        }
        // Terraform's built-in resource echoes its input, which is how configurations defer a value.
        if name == "output" && &*instance.kind == "terraform_data" && !planned.is_known() {
            return Some(self.attribute(instance, "input").unwrap_or(Term::Null));
        }
        // Most holes are the provider's to fill, and are not worth remembering.
        if matches!(planned, Value::Unknown(_)) && self.is_left_out(instance, name) {
            let own = || Pending::at(instance, name);
            let worked_out = || {
                Ok(if instance.is_data() {
                    self.looked_up(instance, name)
                } else {
                    self.firewall_status(instance)
                }
                .unwrap_or_else(own))
            };
            let is_plain = !instance.is_data() && !has_shape(instance, name);
            return Some(if is_plain {
                own()
            } else {
                self.memoised(&instance.address, Slot::Attribute(name.into()), worked_out)
            });
        }
        Some(self.memoised(&instance.address, Slot::Attribute(name.into()), || {
            if planned.is_known() {
                return Ok(Term::from_plan(planned));
            }
            let filler = Filler { evaluator: self, instance, has_sources: self.has_sources(instance) };
            Ok(filler.fill(planned, &self.configured(instance, name), name))
        }))
    }

    /// The same, except that a name which cannot be worked out is a symbol. Children find their parent
    /// by its name, and for that it is enough to know whose name it is.
    pub(super) fn referred(&self, instance: &Instance, name: &str) -> Option<Term> {
        let term = self.attribute(instance, name)?;
        let is_lost = match &term {
            Term::Template(parts) => parts.iter().any(|part| matches!(part, Part::Unknown(_))),
            other => matches!(other, Term::Unknown(_)),
        };
        let stands_in = name == "name" && is_lost && self.has_sources(instance);
        Some(if stands_in { Pending::at(instance, name) } else { term })
    }

    fn is_left_out(&self, instance: &Instance, name: &str) -> bool {
        let lacks = |body: &Body| !body.arguments.contains_key(name) && body.blocks_of(name).next().is_none();
        self.in_block(instance, |block, _| lacks(&block.body)) == Some(true)
    }

    fn has_sources(&self, instance: &Instance) -> bool {
        self.frame(&instance.module).is_some_and(|frame| frame.module.has_sources())
    }

    /// Whether the configuration gives an attribute a value, or at least one block.
    pub(crate) fn is_configured(&self, instance: &Instance, name: &str) -> Option<bool> {
        if !instance.is_declared() {
            return None;
        }
        let planned = self.plan.after(instance).get(name).unwrap_or(&Value::Null);
        // An existing object keeps what it has when the configuration is silent, so its values prove nothing.
        let is_new = matches!(instance.action, Action::Create | Action::Replace);
        let has_blocks =
            planned.as_list().is_some_and(|items| matches!(items.first(), Some(Value::Object(_))));
        let is_written_out =
            self.in_block(instance, |block, _| block.body.blocks_of(name).any(|block| !block.is_dynamic()))?;
        if is_written_out {
            return Some(true);
        }
        match self.configured(instance, name) {
            // The outline leaves dynamic blocks out.
            Term::Null if has_blocks && !self.has_sources(instance) => is_new.then_some(true),
            Term::Null => Some(false),
            Term::Unknown(_) => match planned {
                Value::Null => Some(false),
                Value::List(_) | Value::Object(_) => is_new.then_some(true),
                // A single value may be the provider's default.
                _ => None,
            },
            _ => Some(true),
        }
    }

    /// Resolves a resource block and as many accesses as select one attribute, so that no other is evaluated.
    ///
    /// The plan says which instances there are, so `count` and `for_each` need not be evaluated.
    pub(super) fn resource_reference<'a>(
        &self,
        frame: &Arc<Frame>,
        name: &str,
        accesses: &'a [Access],
        scope: &Scope<'_>,
    ) -> Outcome<Reached<'a>> {
        let missing = || Stop::unknown(format!("the plan does not hold {name}"));
        let block = frame.module.declarations.resources.get(name).ok_or_else(missing)?;
        if let Some(unplanned) = &self.unplanned {
            return self.unplanned_reference(unplanned, frame, name, accesses, scope);
        }
        let find = |key: Option<&Key>| {
            self.plan.find(&within(&frame.address, name, key)).filter(|instance| instance.is_declared())
        };
        let (instance, rest) = match (self.repeats(frame, name, block), find(None)) {
            (Repetition::Enabled, None) => return Ok((Term::Null, accesses)),
            (Repetition::Single | Repetition::Enabled, found) => (found.ok_or_else(missing)?, accesses),
            (repetition, _) => {
                let is_count = repetition == Repetition::Count;
                let Some((key, rest)) = self.selection(accesses, is_count, scope)? else {
                    return Ok((self.resource_instances(frame, name, is_count), accesses));
                };
                (find(Some(&key)).ok_or(Stop::Error("the resource has no such instance"))?, rest)
            }
        };
        match rest {
            [Access::Attribute(attribute), rest @ ..] => Ok((
                self.referred(instance, attribute).ok_or(Stop::Error("there is no such attribute"))?,
                rest,
            )),
            _ => Ok((self.attributes(instance), rest)),
        }
    }

    fn resource_instances(&self, frame: &Frame, name: &str, is_count: bool) -> Term {
        self.memoised(&frame.address, Slot::Instances(name.into()), || {
            let prefix = within(&frame.address, name, None) + "[";
            let declared = self.plan.starting_with(&prefix).filter(|instance| instance.is_declared());
            let instances =
                declared.filter_map(|instance| Some((instance.key.clone()?, self.attributes(instance))));
            collect_instances(is_count, instances.collect())
        })
    }

    fn attributes(&self, instance: &Instance) -> Term {
        self.memoised(&instance.address, Slot::Whole, || {
            let names = self.plan.after(instance).iter().map(|(name, _)| name);
            let entries = names.filter_map(|name| Some((name.clone(), self.referred(instance, name)?)));
            Ok(Term::mapping_of(MappingKind::Untyped, entries))
        })
    }
}
