//! The JSON of a plan or a state, indexed by address. An instance's values are parsed on first use,
//! or ahead in a large plan.

pub(crate) mod address;
mod attributes;
pub(crate) mod envelope;
mod mask;
mod read;
mod sensitive;
mod wire;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use address::Key;
pub(crate) use attributes::Attributes;
use foldhash::HashMap;
pub(crate) use sensitive::collect_text;
use willjoin_model::in_shares;
use willjoin_records::{Parser, Value};

use self::mask::Mask;
use crate::{Error, Limit};

const INSTANCES_FOR_A_THREAD: usize = 256;

/// What a plan does to a resource instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// It does not exist yet.
    Create,
    /// It changes in place.
    Update,
    /// A new object takes its place, in either order.
    Replace,
    /// It is destroyed.
    Delete,
    /// It leaves the state, and goes on existing.
    Forget,
    /// It stays as it is. So does everything in a state, and a data source that has been read.
    NoOp,
    /// A data source that is read during apply.
    Read,
}

/// A stretch of the JSON text, or nothing for `null`.
type Span = Option<Range<usize>>;

/// One instance of a resource or data source.
#[derive(Clone)]
pub(crate) struct Instance {
    pub address: Arc<str>,
    /// The address of its module instance, empty for the root.
    pub module: Arc<str>,
    /// The address of its block within that module, such as `data.aws_vpc.main`.
    pub block: Arc<str>,
    pub kind: Arc<str>,
    pub key: Option<Key>,
    pub action: Action,
    /// The provider configuration that a state file records.
    pub provider: Option<Box<str>>,
    before: Snapshot,
    after: Snapshot,
}

/// An instance's attributes at one time.
#[derive(Clone, Default)]
struct Snapshot {
    values: Span,
    unknown: Span,
    sensitive: Span,
    parsed: OnceCell<Attributes>,
    secrecy: OnceCell<Mask>,
}

impl Instance {
    /// One that its block would make, and that no plan describes.
    pub(crate) fn unplanned(module: &Arc<str>, block: &Arc<str>, key: Option<Key>) -> Self {
        let lookup = block.strip_prefix("data.");
        Self {
            address: address::within(module, block, key.as_ref()).into(),
            module: module.clone(),
            block: block.clone(),
            kind: lookup.unwrap_or(block).split('.').next().unwrap_or_default().into(),
            key,
            action: if lookup.is_some() { Action::Read } else { Action::Create },
            provider: None,
            before: Snapshot::default(),
            after: Snapshot::default(),
        }
    }

    pub(crate) fn is_data(&self) -> bool {
        self.block.starts_with("data.")
    }

    /// Whether the configuration still declares it.
    pub(crate) fn is_declared(&self) -> bool {
        !matches!(self.action, Action::Delete | Action::Forget)
    }
}

/// A plan, or a state read as a plan that changes nothing.
#[derive(Default)]
pub(crate) struct Plan {
    text: String,
    /// Sorted by address.
    instances: Vec<Instance>,
    positions: OnceCell<HashMap<Arc<str>, usize>>,
    parser: RefCell<Parser>,
    outputs: Vec<Snapshot>,
    configuration: Span,
    /// The root module's inputs, before type conversion.
    pub variables: BTreeMap<String, Value>,
    pub timestamp: Option<String>,
    pub is_plan: bool,
    /// Made with `-target`, or with changes deferred to a later plan.
    pub is_partial: bool,
    pub is_opentofu: bool,
}

impl Plan {
    pub(crate) fn of_unplanned(mut instances: Vec<Instance>) -> Self {
        instances.sort_by(|a, b| a.address.cmp(&b.address));
        Self { instances, is_plan: true, ..Self::default() }
    }

    /// What exists before the plan, as a plan that changes nothing.
    pub(crate) fn prior(&self) -> Self {
        let existing = self.instances.iter().filter(|instance| instance.before.values.is_some());
        let unchanged = |instance: &Instance| Instance {
            action: Action::NoOp,
            after: instance.before.clone(),
            ..instance.clone()
        };
        Self {
            text: self.text.clone(),
            instances: existing.map(unchanged).collect(),
            is_plan: self.is_plan,
            ..Self::default()
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn instances(&self) -> &[Instance] {
        &self.instances
    }

    pub(crate) fn find(&self, address: &str) -> Option<&Instance> {
        let addresses = self.instances.iter().map(|instance| instance.address.clone());
        self.instances.get(*self.positions.get_or_init(|| addresses.zip(0..).collect()).get(address)?)
    }

    /// The instances whose address starts with `prefix`.
    pub(crate) fn starting_with(&self, prefix: &str) -> impl Iterator<Item = &Instance> {
        let first = self.instances.partition_point(|instance| *instance.address < *prefix);
        self.instances.iter().skip(first).take_while(move |instance| instance.address.starts_with(prefix))
    }

    pub(crate) fn before<'a>(&self, instance: &'a Instance) -> &'a Attributes {
        self.attributes(&instance.before)
    }

    /// The attributes once the plan is applied, with holes where it does not know them.
    pub(crate) fn after<'a>(&self, instance: &'a Instance) -> &'a Attributes {
        self.attributes(&instance.after)
    }

    /// The `configuration` section, which a state lacks.
    pub(crate) fn configuration(&self) -> Result<Option<Value>, Error> {
        self.slice(&self.configuration)
            .map(serde_json::from_str)
            .transpose()
            .map_err(|_| Limit::JsonDepth.into())
    }

    /// Whether any of the attributes that have been asked for nest too deeply to parse.
    pub(crate) fn is_too_deep(&self) -> bool {
        let snapshots = self.instances.iter().flat_map(|instance| [&instance.before, &instance.after]);
        snapshots.filter_map(|snapshot| snapshot.parsed.get()).any(Attributes::is_too_deep)
    }

    /// Parses a large plan's attributes on several cores. What nests too deeply waits to be asked for.
    fn parse_ahead(&self) {
        if self.instances.len() < 2 * INSTANCES_FOR_A_THREAD {
            return;
        }
        let texts =
            |Instance { after, .. }: &Instance| (self.slice(&after.values), self.slice(&after.unknown));
        let texts: Vec<_> = self.instances.iter().map(texts).collect();
        let parse = |share: &[_]| {
            let mut parser = Parser::default();
            share
                .iter()
                .map(|&(values, unknown)| Attributes::parse(&mut parser, values, unknown))
                .collect::<Vec<_>>()
        };
        let parsed = in_shares(&texts, INSTANCES_FOR_A_THREAD, parse).into_iter().flatten();
        for (instance, attributes) in
            self.instances.iter().zip(parsed).filter(|(_, parsed)| !parsed.is_too_deep())
        {
            instance.after.parsed.get_or_init(|| attributes);
        }
    }

    fn attributes<'a>(&self, snapshot: &'a Snapshot) -> &'a Attributes {
        snapshot.parsed.get_or_init(|| {
            let (values, unknown) = (self.slice(&snapshot.values), self.slice(&snapshot.unknown));
            Attributes::parse(&mut self.parser.borrow_mut(), values, unknown)
        })
    }

    fn slice(&self, span: &Span) -> Option<&str> {
        self.text.get(span.clone()?)
    }
}
