//! What a plan's JSON says about applying it. Exit codes cannot tell, since wrappers change them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Context;
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Plan {
    /// OpenTofu leaves this out.
    applyable: bool,
    resource_changes: Vec<ResourceChange>,
    resource_drift: Vec<IgnoredAny>,
    output_changes: HashMap<String, Change>,
    variables: HashMap<String, IgnoredAny>,
    configuration: Configuration,
}

#[derive(Deserialize)]
struct ResourceChange {
    previous_address: Option<IgnoredAny>,
    change: Change,
}

#[derive(Deserialize)]
struct Change {
    actions: Vec<String>,
    importing: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Configuration {
    root_module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    variables: HashMap<String, IgnoredAny>,
}

impl Plan {
    pub(crate) fn read(json: &Path) -> anyhow::Result<Self> {
        let text = willjoin_text::read_text(json, willjoin_text::MAX_BYTES)?;
        let document = willjoin_terraform::find_json(&text).context("`show -json` printed no plan")?;
        document.parse().context("the output of `show -json`")
    }

    /// Whether Terraform would ask before applying it.
    pub(crate) fn has_changes(&self, is_refresh_only: bool) -> bool {
        let acts = |change: &Change| change.actions != ["no-op"] || change.importing.is_some();
        self.applyable
            || self.resource_changes.iter().any(|own| own.previous_address.is_some() || acts(&own.change))
            || self.output_changes.values().any(acts)
            || is_refresh_only && !self.resource_drift.is_empty()
    }

    /// Whether it declares a variable that it has no value for, which apply must be given again.
    pub(crate) fn has_ephemeral_variables(&self) -> bool {
        self.configuration.root_module.variables.keys().any(|name| !self.variables.contains_key(name))
    }
}
