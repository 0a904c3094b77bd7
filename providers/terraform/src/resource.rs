//! One resource instance, as a cloud's reader sees it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use willjoin_model::{Location, Origin};
use willjoin_records::{PartType, Side, Step, Value};

use crate::Action;
use crate::eval::Evaluator;
use crate::plan::Instance;

/// One instance of a managed resource or a data source.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    evaluator: &'a Evaluator,
    pub(crate) instance: &'a Instance,
}

impl<'a> Resource<'a> {
    pub(crate) fn new(evaluator: &'a Evaluator, instance: &'a Instance) -> Self {
        Self { evaluator, instance }
    }

    /// The full address, such as `module.net.azurerm_subnet.this["aks"]`.
    pub fn address(&self) -> &'a str {
        &self.instance.address
    }

    /// The resource type, such as `azurerm_subnet`.
    pub fn kind(&self) -> &'a str {
        &self.instance.kind
    }

    /// Whether it is a data source.
    pub fn is_data(&self) -> bool {
        self.instance.is_data()
    }

    /// What the plan does to it.
    pub fn action(&self) -> Action {
        self.instance.action
    }

    /// Its address, and the header of its block.
    pub fn origin(&self) -> Origin {
        self.origin_at(&[])
    }

    /// Its address, and the line of the deepest part of `path` that is found in the sources.
    pub fn origin_at(&self, path: &[Step<'_>]) -> Origin {
        let origin = self.evaluator.origin(self.instance, path);
        match &self.evaluator.qualifier {
            Some(qualifier) => origin.qualified(qualifier),
            None => origin,
        }
    }

    pub(crate) fn own_lines(&self, line: &Location, parts: &[PartType]) -> Vec<Arc<Location>> {
        self.evaluator.own_lines(self.instance, line, parts)
    }

    /// A top-level attribute once the plan is applied, with its unknown leaves resolved as far as they can be.
    ///
    /// A computed leaf that the configuration does not set is [`Value::Unset`], except that a new `id` is its
    /// own [`Value::Symbol`]. An attribute that the schema lacks is null, as is all of a deleted resource.
    pub fn get(&self, attribute: &str) -> Value {
        self.attribute(Side::After, attribute).cloned().unwrap_or(Value::Null)
    }

    pub(crate) fn attribute(&self, side: Side, name: &str) -> Option<&'a Value> {
        let fill = || self.resolved(name, (name != "id").then_some(self.address()));
        match side {
            Side::Before => self.evaluator.plan.before(self.instance).get(name),
            Side::After => self.evaluator.plan.after(self.instance).filled(name, fill),
        }
    }

    pub(crate) fn attribute_names(&self, side: Side) -> Vec<&'a str> {
        let plan = &self.evaluator.plan;
        let attributes =
            if side == Side::Before { plan.before(self.instance) } else { plan.after(self.instance) };
        attributes.iter().map(|(name, _)| &**name).collect()
    }

    /// The same attribute as a reference to it sees it: each [`Value::Unset`] is a [`Value::Symbol`] instead.
    ///
    /// This gives the symbol that other resources hold for, say, a firewall's new address.
    pub fn exported(&self, attribute: &str) -> Value {
        self.resolved(attribute, None)
    }

    pub(crate) fn resolved(&self, attribute: &str, owner: Option<&str>) -> Value {
        match self.evaluator.plan.after(self.instance).get(attribute) {
            Some(planned) if planned.is_known() => planned.clone(),
            _ => self
                .evaluator
                .attribute(self.instance, attribute)
                .map_or(Value::Null, |term| term.to_value(owner)),
        }
    }

    /// What the configuration gives for an attribute. A write-only argument is nowhere else.
    pub fn configured(&self, attribute: &str) -> Value {
        self.evaluator.configured(self.instance, attribute).to_value(None)
    }

    /// A top-level attribute before the plan. All of a new resource is null.
    pub fn before(&self, attribute: &str) -> Value {
        self.attribute(Side::Before, attribute).cloned().unwrap_or(Value::Null)
    }

    /// Whether the provider's schema has the attribute, as far as the plan shows.
    pub fn has(&self, attribute: &str) -> bool {
        let plan = &self.evaluator.plan;
        plan.after(self.instance)
            .get(attribute)
            .or_else(|| plan.before(self.instance).get(attribute))
            .is_some()
    }

    /// Whether the configuration gives the attribute a value other than null, or at least one block.
    ///
    /// `None` when that cannot be told, as in a state.
    pub fn is_configured(&self, attribute: &str) -> Option<bool> {
        self.evaluator.is_configured(self.instance, attribute)
    }

    /// The top-level attributes that differ, or may differ, between before and after. They are sorted.
    pub fn changed(&self) -> Vec<String> {
        let (before, after) =
            (self.evaluator.plan.before(self.instance), self.evaluator.plan.after(self.instance));
        let names: BTreeSet<&str> = before.iter().chain(after.iter()).map(|(name, _)| &**name).collect();
        let differs =
            |name: &&str| before.get(name).unwrap_or(&Value::Null) != after.get(name).unwrap_or(&Value::Null);
        names.into_iter().filter(differs).map(String::from).collect()
    }

    /// The key of its provider configuration, such as `azurerm.hub`, resolved through module calls.
    pub fn provider(&self) -> &'a str {
        let configured = || self.evaluator.provider_key(self.instance);
        let implied = || self.kind().split('_').next().unwrap_or_default();
        self.instance.provider.as_deref().or_else(configured).unwrap_or_else(implied)
    }

    /// An argument of its provider's block. [`Value::Unset`] leaves it to the environment or to a default.
    pub fn provider_setting(&self, name: &str) -> Value {
        self.evaluator
            .provider_setting(self.provider(), name)
            .map_or(Value::Unset, |term| term.to_value(None))
    }

    /// Whether Terraform finishes `other` before it starts on this, by any chain of references and `depends_on`.
    ///
    /// `None` when no chain is found and some of the sources are missing, or the two are of different inputs.
    pub fn depends_on(&self, other: Resource<'_>) -> Option<bool> {
        if !std::ptr::eq(self.evaluator, other.evaluator) {
            return None;
        }
        self.evaluator.configuration.depends_on(self.instance, other.instance)
    }
}

impl fmt::Debug for Resource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.address())
    }
}
