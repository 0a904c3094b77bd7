//! The JSON of plans and states as Terraform writes it. Attribute values stay unparsed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use willjoin_records::Value;

use super::Key;

pub(super) type Raw<'a> = Option<&'a RawValue>;

/// Just enough to tell whether the rest can be trusted to have the shape that we know.
#[derive(Deserialize)]
pub(super) struct Versions {
    pub format_version: Option<String>,
    pub version: Option<u64>,
}

/// The top level of a plan, of a shown state and of a state file.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Top<'a> {
    pub format_version: Option<String>,
    pub terraform_version: Option<IgnoredAny>,

    pub planned_values: Option<IgnoredAny>,
    #[serde(borrow)]
    pub resource_changes: Option<Vec<ResourceChange<'a>>>,
    pub deferred_changes: Vec<DeferredChange<'a>>,
    pub output_changes: BTreeMap<String, Change<'a>>,
    pub prior_state: Option<ShownState<'a>>,
    pub configuration: Raw<'a>,
    pub variables: BTreeMap<String, Variable>,
    pub timestamp: Option<String>,
    pub applyable: Option<bool>,
    pub complete: Option<bool>,
    pub errored: bool,

    pub values: Option<StateValues<'a>>,

    pub version: Option<u64>,
    pub resources: Vec<StoredResource<'a>>,
    pub outputs: BTreeMap<String, Output<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Variable {
    pub value: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    Managed,
    Data,
    Ephemeral,
}

#[derive(Deserialize)]
pub(super) struct ResourceChange<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    #[serde(borrow, default)]
    pub module_address: Cow<'a, str>,
    pub mode: Mode,
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    pub index: Option<Key>,
    pub deposed: Option<IgnoredAny>,
    pub change: Change<'a>,
}

#[derive(Deserialize)]
pub(super) struct DeferredChange<'a> {
    #[serde(borrow)]
    pub resource_change: ResourceChange<'a>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Verb {
    NoOp,
    Create,
    Read,
    Update,
    Delete,
    Forget,
    /// OpenTofu lists the ephemeral resources that it opens.
    Open,
}

#[derive(Deserialize)]
pub(super) struct Change<'a> {
    pub actions: Vec<Verb>,
    #[serde(borrow)]
    pub before: Raw<'a>,
    pub after: Raw<'a>,
    pub after_unknown: Raw<'a>,
    pub before_sensitive: Raw<'a>,
    pub after_sensitive: Raw<'a>,
}

#[derive(Deserialize)]
pub(super) struct ShownState<'a> {
    #[serde(borrow)]
    pub values: Option<StateValues<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StateValues<'a> {
    #[serde(borrow)]
    pub root_module: StateModule<'a>,
    pub outputs: BTreeMap<String, Output<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Output<'a> {
    #[serde(borrow)]
    pub value: Raw<'a>,
    pub sensitive: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StateModule<'a> {
    pub address: String,
    #[serde(borrow)]
    pub resources: Vec<StateResource<'a>>,
    pub child_modules: Vec<StateModule<'a>>,
}

#[derive(Deserialize)]
pub(super) struct StateResource<'a> {
    #[serde(borrow)]
    pub address: Cow<'a, str>,
    pub mode: Mode,
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    pub index: Option<Key>,
    pub deposed_key: Option<IgnoredAny>,
    pub values: Raw<'a>,
    pub sensitive_values: Raw<'a>,
}

/// A resource block in a state file.
#[derive(Deserialize)]
pub(super) struct StoredResource<'a> {
    #[serde(default)]
    pub module: String,
    pub mode: Mode,
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    #[serde(default)]
    pub provider: String,
    #[serde(borrow, default)]
    pub instances: Vec<StoredInstance<'a>>,
}

#[derive(Deserialize)]
pub(super) struct StoredInstance<'a> {
    pub index_key: Option<Key>,
    pub deposed: Option<IgnoredAny>,
    #[serde(borrow)]
    pub attributes: Raw<'a>,
    pub sensitive_attributes: Raw<'a>,
}
