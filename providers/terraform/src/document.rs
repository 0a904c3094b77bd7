//! One plan or one state, together with its sources.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::{Configuration, SourceTree};
use crate::eval::Evaluator;
use crate::plan::Plan;
use crate::{Error, Remark, Resource, Sources, Value};

/// One plan or one state.
pub struct Document {
    name: String,
    evaluator: Evaluator,
}

/// An object that a cloud reported, as a resource would hold it after an import.
#[derive(Debug)]
pub struct Observed {
    /// What findings call it: its cloud id.
    pub address: String,
    /// Its resource type, which must hold no dot.
    pub kind: &'static str,
    /// Its attributes. One that could not be read is a [`Value::Unknown`].
    pub attributes: BTreeMap<String, Value>,
}

impl Document {
    /// A state of objects that a cloud reported, so that the readers of resources serve them too.
    pub fn observed(name: &str, objects: Vec<Observed>) -> Self {
        let evaluator = Evaluator::new(Plan::observed(objects), Configuration::default());
        Self { name: name.to_owned(), evaluator }
    }

    /// Reads plan JSON, the JSON of a shown state, or a state file. `name` is what remarks call the input.
    pub fn parse(name: &str, json: String, sources: Sources<'_>) -> Result<Self, Error> {
        let plan = Plan::parse(json)?;
        let mut configuration = Configuration::load(name, &plan, sources)?;
        if plan.is_partial {
            let message =
                format!("{name} is a partial plan (-target or deferred changes); the rest was not checked");
            configuration.remarks.push(Remark { message, location: None });
        }
        Ok(Self { name: name.to_owned(), evaluator: Evaluator::new(plan, configuration) })
    }

    /// Puts the document's name after every address in an origin, for when another has the same addresses.
    pub fn qualify(&mut self) {
        self.evaluator.qualifier = Some(self.name.clone());
    }

    /// The same resources as they are before the plan.
    pub fn prior(&self) -> Result<Self, Error> {
        let plan = self.evaluator.plan.prior();
        let configuration = Configuration::load(&self.name, &plan, Sources::None)?;
        let mut evaluator = Evaluator::new(plan, configuration);
        evaluator.qualifier.clone_from(&self.evaluator.qualifier);
        Ok(Self { name: self.name.clone(), evaluator })
    }

    /// What remarks call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is a plan rather than a state.
    pub fn is_plan(&self) -> bool {
        self.evaluator.plan.is_plan
    }

    /// When the plan was made, in RFC 3339, if it says.
    pub fn timestamp(&self) -> Option<&str> {
        self.evaluator.plan.timestamp.as_deref()
    }

    /// Every managed resource and data source, whatever the plan does to it, sorted by address.
    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        self.evaluator.plan.instances().iter().map(|instance| Resource::new(&self.evaluator, instance))
    }

    /// The instance at a full address, such as the one in a [`Symbol`](crate::Symbol).
    pub fn resource(&self, address: &str) -> Option<Resource<'_>> {
        self.evaluator.plan.find(address).map(|instance| Resource::new(&self.evaluator, instance))
    }

    /// The text of every string and number that is marked sensitive, for a report to keep out of its output.
    pub fn secrets(&self) -> Vec<String> {
        let mut found = BTreeSet::new();
        self.evaluator
            .plan
            .collect_secrets(|instance, name| Resource::new(&self.evaluator, instance).get(name), &mut found);
        self.evaluator.configuration.collect_secrets(&self.evaluator.plan.variables, &mut found);
        found.into_iter().collect()
    }

    /// Fails if a value that has been asked for passed a limit. Such a value was given as unknown.
    pub fn within_limits(&self) -> Result<(), Error> {
        self.evaluator.within_limits()
    }

    /// The files that have been read from the disk as its sources, or by functions such as `templatefile`.
    pub fn source_files(&self) -> Vec<String> {
        self.evaluator.configuration.tree.as_ref().map(SourceTree::opened).unwrap_or_default()
    }

    /// Whether it is a plan that has a configuration, and some module's sources are not at hand.
    pub fn lacks_sources(&self) -> bool {
        let configuration = &self.evaluator.configuration;
        configuration.is_present() && !configuration.root.has_all_sources()
    }

    /// Whether it has a resource or a module call at this address within any module, such as `aws_vpc.main` or
    /// `module.network`.
    pub fn declares(&self, block: &str) -> bool {
        let calls = |module: &str| {
            module.match_indices(block).any(|(at, _)| {
                !module
                    .get(at + block.len()..)
                    .unwrap_or_default()
                    .starts_with(|next: char| next != '.' && next != '[')
            })
        };
        self.evaluator
            .plan
            .instances()
            .iter()
            .any(|instance| *instance.block == *block || calls(&instance.module))
    }

    /// What limited the reading: stale or missing sources, a partial plan.
    pub fn remarks(&self) -> Vec<Remark> {
        self.evaluator.configuration.remarks.clone()
    }
}
