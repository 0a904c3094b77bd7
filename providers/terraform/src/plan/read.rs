//! Builds a [`Plan`] from any of the three JSON forms.

use std::sync::Arc;

use serde::Deserialize;
use willjoin_records::Value;
use willjoin_text::json;

use super::address::{block_name, within};
use super::wire::{self, Mode, Raw, Verb};
use super::{Action, Instance, Plan, Snapshot, Span, envelope};
use crate::{Error, Limit};

const FORMAT_VERSION: u64 = 1;
const STATE_FILE_VERSION: u64 = 4;

impl Plan {
    /// Reads a plan, a shown state or a state file.
    pub(crate) fn parse(text: String) -> Result<Self, Error> {
        let (_, start) = envelope::find(&text).ok_or(Error::NotTerraform)?;
        let mut reader = Reader { text: &text, plan: Plan::default() };
        let top = reader.top(start)?;
        reader.read(top)?;
        let plan = reader.plan;
        let plan = Self { text, ..plan };
        plan.parse_ahead();
        Ok(plan)
    }
}

struct Reader<'a> {
    text: &'a str,
    plan: Plan,
}

impl<'a> Reader<'a> {
    fn top(&self, start: usize) -> Result<wire::Top<'a>, Error> {
        let json = self.text.get(start..).unwrap_or_default();
        let mut stream = serde_json::Deserializer::from_str(json).into_iter::<wire::Top<'a>>();
        let top = stream.next().ok_or(Error::NotTerraform)?.map_err(|error| self.explain(start, &error))?;
        check_version(top.format_version.as_deref(), top.version)?;
        if top.format_version.is_none() && (top.version.is_none() || top.terraform_version.is_none()) {
            return Err(Error::NotTerraform);
        }
        if json.get(stream.byte_offset()..).and_then(envelope::find).is_some() {
            return Err(Error::Several);
        }
        Ok(top)
    }

    fn explain(&self, start: usize, error: &serde_json::Error) -> Error {
        let (before, document) = self.text.split_at_checked(start).unwrap_or_default();
        match json::Error::of(error, before) {
            json::Error::CutShort => Error::CutShort,
            json::Error::TooDeep => Limit::JsonDepth.into(),
            json::Error::Invalid { line, column } => {
                wire::Versions::deserialize(&mut serde_json::Deserializer::from_str(document))
                    .ok()
                    .and_then(|found| check_version(found.format_version.as_deref(), found.version).err())
                    .unwrap_or(Error::Malformed { line, column })
            }
        }
    }

    fn read(&mut self, top: wire::Top<'a>) -> Result<(), Error> {
        if top.errored {
            return Err(Error::Errored);
        }
        let plan = &mut self.plan;
        plan.is_plan = top.planned_values.is_some() || top.resource_changes.is_some();
        if !plan.is_plan && top.values.is_none() && top.version.is_none() && top.configuration.is_some() {
            return Err(Error::NotTerraform);
        }
        plan.is_partial = top.complete == Some(false) || !top.deferred_changes.is_empty();
        plan.is_opentofu = top.applyable.is_none()
            || top.configuration.is_some_and(|raw| raw.get().contains("\"registry.opentofu.org/"));
        plan.timestamp = top.timestamp;
        plan.variables = top
            .variables
            .into_iter()
            .map(|(name, input)| (name, input.value.unwrap_or(Value::Null)))
            .collect();
        self.plan.configuration = self.span(top.configuration);

        let deferred = top.deferred_changes.into_iter().map(|deferred| deferred.resource_change);
        for change in top.resource_changes.into_iter().flatten().chain(deferred) {
            self.add_change(change);
        }
        for change in top.output_changes.values() {
            self.add_output(change.before, change.before_sensitive);
            self.add_output(change.after, change.after_sensitive);
        }
        if let Some(state) = top.prior_state.and_then(|state| state.values).or(top.values) {
            state.outputs.values().for_each(|output| self.add_output(output.value, output.sensitive));
            self.add_state_module(state.root_module);
        }
        top.outputs.values().for_each(|output| self.add_output(output.value, output.sensitive));
        top.resources.into_iter().for_each(|resource| self.add_stored(resource));

        // The sort is stable, so a change wins over the prior state's copy of the same instance.
        self.plan.instances.sort_by(|a, b| a.address.cmp(&b.address));
        self.plan.instances.dedup_by(|later, first| later.address == first.address);
        Ok(())
    }

    fn add_change(&mut self, resource: wire::ResourceChange<'a>) {
        let change = resource.change;
        if resource.deposed.is_some() || resource.mode == Mode::Ephemeral {
            return;
        }
        let action = match change.actions.as_slice() {
            [] | [Verb::NoOp | Verb::Open] => Action::NoOp,
            [Verb::Create] => Action::Create,
            [Verb::Read] => Action::Read,
            [Verb::Update] => Action::Update,
            [Verb::Delete] => Action::Delete,
            [Verb::Forget] => Action::Forget,
            [_, _, ..] => Action::Replace,
        };
        let before = self.snapshot(change.before, None, change.before_sensitive);
        let after = match action {
            Action::Forget => before.clone(),
            _ => self.snapshot(change.after, change.after_unknown, change.after_sensitive),
        };
        self.plan.instances.push(Instance {
            address: resource.address.into(),
            module: self.shared(&resource.module_address),
            block: self.shared(&block_name(resource.mode == Mode::Data, &resource.kind, &resource.name)),
            kind: self.shared(&resource.kind),
            key: resource.index,
            action,
            provider: None,
            before,
            after,
        });
    }

    fn add_state_module(&mut self, module: wire::StateModule<'a>) {
        for resource in module.resources {
            if resource.deposed_key.is_some() || resource.mode == Mode::Ephemeral {
                continue;
            }
            let before = self.snapshot(resource.values, None, resource.sensitive_values);
            self.plan.instances.push(Instance {
                address: resource.address.into(),
                module: self.shared(&module.address),
                block: self.shared(&block_name(resource.mode == Mode::Data, &resource.kind, &resource.name)),
                kind: self.shared(&resource.kind),
                key: resource.index,
                action: Action::NoOp,
                provider: None,
                after: before.clone(),
                before,
            });
        }
        module.child_modules.into_iter().for_each(|child| self.add_state_module(child));
    }

    fn add_stored(&mut self, resource: wire::StoredResource<'a>) {
        let block = block_name(resource.mode == Mode::Data, &resource.kind, &resource.name);
        for instance in resource.instances.into_iter().filter(|instance| instance.deposed.is_none()) {
            let before = self.snapshot(instance.attributes, None, instance.sensitive_attributes);
            self.plan.instances.push(Instance {
                address: within(&resource.module, &block, instance.index_key.as_ref()).into(),
                module: self.shared(&resource.module),
                block: self.shared(&block),
                kind: self.shared(&resource.kind),
                key: instance.index_key,
                action: Action::NoOp,
                provider: provider_key(&resource.provider),
                after: before.clone(),
                before,
            });
        }
    }

    fn add_output(&mut self, value: Raw<'a>, sensitive: Raw<'a>) {
        self.plan.outputs.push(self.snapshot(value, None, sensitive));
    }

    fn shared(&self, text: &str) -> Arc<str> {
        self.plan.parser.borrow_mut().text(text)
    }

    fn snapshot(&self, values: Raw<'a>, unknown: Raw<'a>, sensitive: Raw<'a>) -> Snapshot {
        Snapshot {
            values: self.span(values),
            unknown: self.span(unknown),
            sensitive: self.span(sensitive),
            ..Snapshot::default()
        }
    }

    fn span(&self, raw: Raw<'a>) -> Span {
        let slice = raw?.get();
        let start = slice.as_ptr().addr() - self.text.as_ptr().addr();
        Some(start..start + slice.len())
    }
}

fn check_version(format_version: Option<&str>, state_file_version: Option<u64>) -> Result<(), Error> {
    if let Some(version) = format_version {
        let major = version.split('.').next().and_then(|major| major.parse().ok());
        return match major.ok_or(Error::NotTerraform)? {
            ..=FORMAT_VERSION => Ok(()),
            found => Err(Error::Version { found, supported: FORMAT_VERSION }),
        };
    }
    match state_file_version {
        None | Some(STATE_FILE_VERSION) => Ok(()),
        Some(found) => Err(Error::Version { found, supported: STATE_FILE_VERSION }),
    }
}

/// Turns `module.a.provider["host/hashicorp/azurerm"].hub` into a plan's `module.a:azurerm.hub`.
fn provider_key(stored: &str) -> Option<Box<str>> {
    let (module, rest) = stored.split_once("provider[\"")?;
    let (source, alias) = rest.split_once("\"]")?;
    let name = source.rsplit('/').next()?;
    let module = module.strip_suffix('.').map(|module| format!("{module}:")).unwrap_or_default();
    Some(format!("{module}{name}{alias}").into())
}
