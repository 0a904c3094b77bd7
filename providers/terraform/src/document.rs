//! One plan or one state, together with its sources.

use std::collections::BTreeSet;
use std::sync::Arc;

use willjoin_model::{Location, Origin};
use willjoin_records::{Change, Cloud, Drafts, Header, PartType, Remark, Side, Source, Step, Value};

use crate::config::{Configuration, SourceTree};
use crate::eval::Evaluator;
use crate::plan::{Instance, Plan};
use crate::{Action, Error, Resource, RootModule, Sources};

/// One plan or one state.
pub struct Document {
    name: String,
    pub(crate) evaluator: Evaluator,
    headers: Vec<Header>,
}

impl Document {
    /// Reads plan JSON, the JSON of a shown state, or a state file. `name` is what remarks call the input.
    pub fn parse(name: &str, json: String, sources: Sources<'_>) -> Result<Self, Error> {
        let plan = Plan::parse(json)?;
        let mut configuration = Configuration::load(name, &plan, sources)?;
        if plan.is_partial {
            let message =
                format!("{name} is a partial plan (-target or deferred changes); the rest was not checked");
            configuration.remarks.push(Remark { message, location: None });
        }
        Ok(Self::new(name, Evaluator::new(plan, configuration)))
    }

    pub(crate) fn new(name: &str, evaluator: Evaluator) -> Self {
        let header = |instance: &Instance| Header {
            address: instance.address.clone(),
            kind: instance.kind.clone(),
            change: match instance.action {
                Action::Create => Change::Create,
                Action::Update => Change::Update,
                Action::Replace => Change::Replace,
                Action::Delete => Change::Delete,
                Action::Forget | Action::NoOp | Action::Read => Change::None,
            },
            is_lookup: instance.is_data(),
            is_deferred: instance.action == Action::Read,
        };
        Self {
            name: name.to_owned(),
            headers: evaluator.plan.instances().iter().map(header).collect(),
            evaluator,
        }
    }

    /// Every managed resource and data source, whatever the plan does to it, sorted by address.
    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        self.evaluator.plan.instances().iter().map(|instance| Resource::new(&self.evaluator, instance))
    }

    /// The instance at a full address, such as the one in a [`Symbol`](willjoin_records::Symbol).
    pub fn resource(&self, address: &str) -> Option<Resource<'_>> {
        self.evaluator.plan.find(address).map(|instance| Resource::new(&self.evaluator, instance))
    }

    pub(crate) fn at(&self, position: usize) -> Option<Resource<'_>> {
        Some(Resource::new(&self.evaluator, self.evaluator.plan.instances().get(position)?))
    }
}

impl Source for Document {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_plan(&self) -> bool {
        self.evaluator.plan.is_plan
    }

    fn headers(&self) -> &[Header] {
        &self.headers
    }

    fn attribute(&self, of: usize, side: Side, name: &str) -> Option<&Value> {
        self.at(of)?.attribute(side, name)
    }

    fn attribute_names(&self, of: usize, side: Side) -> Vec<&str> {
        self.at(of).map(|resource| resource.attribute_names(side)).unwrap_or_default()
    }

    fn locate(&self, of: usize, path: &[Step<'_>]) -> Option<Origin> {
        Some(self.at(of)?.origin_at(path))
    }

    fn own_lines(&self, of: usize, line: &Location, parts: &[PartType]) -> Vec<Arc<Location>> {
        self.at(of).map(|resource| resource.own_lines(line, parts)).unwrap_or_default()
    }

    fn before(&self) -> anyhow::Result<Box<dyn Source>> {
        let plan = self.evaluator.plan.prior();
        let configuration = Configuration::load(&self.name, &plan, Sources::None)?;
        let mut evaluator = Evaluator::new(plan, configuration);
        evaluator.qualifier.clone_from(&self.evaluator.qualifier);
        Ok(Box::new(Self::new(&self.name, evaluator)))
    }

    fn redrafted(
        &self,
        drafts: &Drafts,
        clouds: &'static [&'static dyn Cloud],
    ) -> Option<anyhow::Result<Box<dyn Source>>> {
        let evaluated = self
            .before()
            .ok()
            .and_then(|state| RootModule::of_drafts(self, Some(state.into()), drafts, clouds));
        let unchanged = || {
            Ok(Box::new(Self::parse(&self.name, self.evaluator.plan.text().to_owned(), Sources::None)?) as _)
        };
        Some(evaluated.unwrap_or_else(unchanged))
    }

    fn qualify(&mut self) {
        self.evaluator.qualifier = Some(self.name.clone());
    }

    fn has(&self, of: usize, name: &str) -> bool {
        self.at(of).is_some_and(|resource| resource.has(name))
    }

    fn changed(&self, of: usize) -> Vec<String> {
        self.at(of).map(|resource| resource.changed()).unwrap_or_default()
    }

    fn exported(&self, of: usize, name: &str) -> Option<Value> {
        Some(self.at(of)?.exported(name))
    }

    fn configured(&self, of: usize, name: &str) -> Option<Value> {
        Some(self.at(of)?.configured(name))
    }

    fn is_configured(&self, of: usize, name: &str) -> Option<bool> {
        self.at(of)?.is_configured(name)
    }

    fn provider(&self, of: usize) -> Option<&str> {
        Some(self.at(of)?.provider())
    }

    fn provider_setting(&self, of: usize, name: &str) -> Option<Value> {
        Some(self.at(of)?.provider_setting(name))
    }

    fn depends_on(&self, of: usize, other: usize) -> Option<bool> {
        self.at(of)?.depends_on(self.at(other)?)
    }

    fn start_times(&self, minutes: &[u32]) -> Vec<Option<u32>> {
        let timed =
            minutes.iter().enumerate().map_while(|(of, minutes)| Some((self.at(of)?.instance, *minutes)));
        self.evaluator.configuration.start_times(&timed.collect::<Vec<_>>())
    }

    fn timestamp(&self) -> Option<&str> {
        self.evaluator.plan.timestamp.as_deref()
    }

    fn secrets(&self) -> Vec<String> {
        let mut found = BTreeSet::new();
        self.evaluator
            .plan
            .collect_secrets(|instance, name| Resource::new(&self.evaluator, instance).get(name), &mut found);
        self.evaluator.configuration.collect_secrets(&self.evaluator.plan.variables, &mut found);
        found.into_iter().collect()
    }

    fn within_limits(&self) -> anyhow::Result<()> {
        Ok(self.evaluator.within_limits()?)
    }

    fn source_files(&self) -> Vec<String> {
        self.evaluator.configuration.tree.as_ref().map(SourceTree::opened).unwrap_or_default()
    }

    fn lacks_sources(&self) -> bool {
        let configuration = &self.evaluator.configuration;
        configuration.is_present() && !configuration.root.has_all_sources()
    }

    fn declares(&self, block: &str) -> bool {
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

    fn remarks(&self) -> Vec<Remark> {
        self.evaluator.configuration.remarks.clone()
    }
}
