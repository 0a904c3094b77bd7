//! A root module that nobody planned, as the plan that it would give.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use willjoin_model::{Location, Origin};
use willjoin_records::{
    Change, Cloud, Definitions, Drafts, Edit, Header, PartType, Record, Remark, Rewritten, Side, Source,
    Step, Value,
};

use crate::config::{Configuration, clean};
use crate::eval::{Evaluator, Expansion, Unplanned};
use crate::plan::{Instance, Plan};
use crate::syntax::Name;
use crate::variables::carried_over;
use crate::{Document, Error, Resource, Variables};

/// What is known of Terraform's surroundings without running it.
pub struct Surroundings<'a> {
    pub variables: &'a Variables,
    pub clouds: &'static [&'static dyn Cloud],
    /// Whether a module's source address suggests a cluster or nodes.
    pub may_hold_nodes: fn(&str) -> bool,
}

/// A root module's sources, parsed.
pub struct RootSources {
    name: String,
    configuration: Configuration,
}

pub struct RootModule {
    document: Document,
    state: Option<Rc<dyn Source>>,
    headers: Vec<Header>,
    entries: Vec<Entry>,
    expansion: Expansion,
    variable_files: Vec<String>,
}

/// Where a record's values come from.
struct Entry {
    /// Its position in the document, if the sources declare it.
    declared: Option<usize>,
    attributes: OnceCell<BTreeMap<Name, OnceCell<Value>>>,
}

impl RootSources {
    pub fn load(directory: &Path) -> Result<Self, Error> {
        Ok(Self { name: clean(directory), configuration: Configuration::of_directory(directory)? })
    }

    /// Whether a state holds an object of one of its blocks.
    pub fn is_source_of(&self, state: &dyn Source) -> bool {
        let declared = &self.configuration.root.declarations;
        let resources =
            declared.resources.keys().filter(|name| !name.starts_with("data.")).map(ToString::to_string);
        resources
            .chain(declared.calls.keys().map(|name| format!("module.{name}")))
            .any(|block| state.declares(&block))
    }

    /// Without a state, everything is new.
    pub fn evaluate(
        self,
        surroundings: &Surroundings<'_>,
        state: Option<Box<dyn Source>>,
    ) -> Result<RootModule, Error> {
        let (directory, state) = (Path::new(&self.name), state.map(Rc::<dyn Source>::from));
        let evaluator = Evaluator::new(Plan::default(), self.configuration);
        let (variables, files) = surroundings.variables.resolve(&evaluator, directory)?;
        let unplanned = Unplanned::new(variables, directory, state, surroundings.clouds);
        let module = RootModule::new(&self.name, evaluator, unplanned, surroundings.may_hold_nodes);
        Ok(RootModule { variable_files: files.iter().map(|file| clean(file)).collect(), ..module })
    }
}

impl RootModule {
    fn new(
        name: &str,
        mut evaluator: Evaluator,
        unplanned: Unplanned,
        may_hold_nodes: fn(&str) -> bool,
    ) -> Self {
        let (state, timestamp) = (unplanned.state.clone(), evaluator.plan.timestamp.take());
        evaluator.unplanned = Some(unplanned);
        let expansion = evaluator.expand_all(may_hold_nodes);
        evaluator.plan.timestamp = timestamp;
        let document = Document::new(name, evaluator);
        let mut module = Self {
            document,
            state,
            headers: Vec::new(),
            entries: Vec::new(),
            expansion,
            variable_files: Vec::new(),
        };
        module.list_records();
        module
    }

    /// The plan that a document's sources would give with the drafts. `None` if they are not at hand.
    pub(crate) fn of_drafts(
        earlier: &Document,
        state: Option<Rc<dyn Source>>,
        drafts: &Drafts,
        clouds: &'static [&'static dyn Cloud],
    ) -> Option<anyhow::Result<Box<dyn Source>>> {
        let old = &earlier.evaluator;
        let (directory, configuration) =
            (old.configuration.tree.as_ref()?.display("."), old.configuration.redrafted(drafts)?);
        Some(configuration.map_err(Into::into).map(|configuration| {
            let mut evaluator = Evaluator::new(Plan::default(), configuration);
            evaluator.plan.timestamp.clone_from(&old.plan.timestamp);
            let unplanned =
                Unplanned::new(carried_over(old, &evaluator), Path::new(&directory), state, clouds);
            Box::new(Self::new(earlier.name(), evaluator, unplanned, |_| false)) as _
        }))
    }

    fn list_records(&mut self) {
        let is_hidden = |address: &str| {
            self.expansion
                .hidden
                .iter()
                .any(|own| address.strip_prefix(own).is_some_and(|rest| rest.starts_with(['.', '['])))
        };
        let held: Vec<_> = self.state.iter().flat_map(|state| state.headers()).collect();
        let has_held = |hidden: &str| held.iter().any(|own| own.address.starts_with(hidden));
        let mut all = Vec::new();
        for (position, (header, resource)) in
            self.document.headers().iter().zip(self.document.resources()).enumerate()
        {
            // The state's instances stand for those whose number is not known.
            let stands_in =
                self.expansion.hidden.iter().any(|own| header.address.starts_with(own) && has_held(own));
            match self.held(&header.address) {
                _ if stands_in && is_hidden(&header.address) => {}
                Some(_) => {
                    let is_changed = !header.is_lookup && !self.differences(resource).is_empty();
                    let change = if is_changed { Change::Update } else { Change::None };
                    all.push((Header { change, is_deferred: false, ..header.clone() }, Some(position)));
                }
                None => all.push((header.clone(), Some(position))),
            }
        }
        for header in held {
            if is_hidden(&header.address) {
                all.push((header.clone(), None));
            } else if self.document.resource(&header.address).is_none()
                && !header.is_lookup
                && !self.expansion.has_moves
            {
                all.push((Header { change: Change::Delete, ..header.clone() }, None));
            }
        }
        all.sort_by(|(a, _), (b, _)| a.address.cmp(&b.address));
        (self.headers, self.entries) = all
            .into_iter()
            .map(|(header, declared)| (header, Entry { declared, attributes: OnceCell::new() }))
            .unzip();
    }

    fn held(&self, address: &str) -> Option<Record<'_>> {
        Record::find(self.state.as_deref()?, address)
    }

    fn declared(&self, of: usize) -> Option<usize> {
        self.entries.get(of)?.declared
    }

    fn names(&self, instance: &Instance) -> Vec<Name> {
        let evaluator = &self.document.evaluator;
        evaluator.unplanned.iter().flat_map(|own| evaluator.unplanned_names(own, instance)).collect()
    }

    fn value(&self, resource: Resource<'_>, name: &str) -> Value {
        resource.resolved(name, (name != "id").then_some(resource.address()))
    }

    fn differences(&self, resource: Resource<'_>) -> Vec<String> {
        let Some(held) = self.held(resource.address()) else { return Vec::new() };
        let differs = |name: &&Name| held.has(name) && self.value(resource, name) != *held.after(name);
        self.names(resource.instance).iter().filter(differs).map(ToString::to_string).collect()
    }

    fn attributes(&self, of: usize) -> Option<(Resource<'_>, &BTreeMap<Name, OnceCell<Value>>)> {
        let resource = self.document.at(self.declared(of)?)?;
        let empty =
            || self.names(resource.instance).into_iter().map(|name| (name, OnceCell::new())).collect();
        Some((resource, self.entries.get(of)?.attributes.get_or_init(empty)))
    }

    /// The state's record, for the side before the plan and for what the sources do not declare.
    fn held_side(&self, of: usize, side: Side) -> Option<Record<'_>> {
        let header = self.headers.get(of)?;
        self.held(&header.address).filter(|_| side == Side::Before || header.change != Change::Delete)
    }
}

impl Source for RootModule {
    fn name(&self) -> &str {
        self.document.name()
    }

    fn is_plan(&self) -> bool {
        true
    }

    fn headers(&self) -> &[Header] {
        &self.headers
    }

    fn attribute(&self, of: usize, side: Side, name: &str) -> Option<&Value> {
        match self.attributes(of).filter(|_| side == Side::After) {
            Some((resource, all)) => Some(all.get(name)?.get_or_init(|| self.value(resource, name))),
            None => self.held_side(of, side).filter(|own| own.has(name)).map(|own| own.after(name)),
        }
    }

    fn attribute_names(&self, of: usize, side: Side) -> Vec<&str> {
        match self.attributes(of).filter(|_| side == Side::After) {
            Some((_, all)) => all.keys().map(|name| &**name).collect(),
            None => self.held_side(of, side).map(|own| own.attribute_names(Side::After)).unwrap_or_default(),
        }
    }

    fn has(&self, of: usize, name: &str) -> bool {
        self.attributes(of).map_or_else(
            || self.attribute(of, Side::Before, name).is_some(),
            |(_, all)| all.contains_key(name),
        )
    }

    fn locate(&self, of: usize, path: &[Step<'_>]) -> Option<Origin> {
        if let Some(declared) = self.declared(of) {
            return self.document.locate(declared, path);
        }
        let origin = Origin::new(self.headers.get(of)?.address.clone());
        Some(self.document.evaluator.qualifier.iter().fold(origin, |origin, name| origin.qualified(name)))
    }

    fn own_lines(&self, of: usize, line: &Location, parts: &[PartType]) -> Vec<Arc<Location>> {
        self.declared(of).map(|own| self.document.own_lines(own, line, parts)).unwrap_or_default()
    }

    fn before(&self) -> anyhow::Result<Box<dyn Source>> {
        self.state.as_ref().map_or_else(
            || Ok(Box::new(Definitions::planned(self.name(), Vec::new())) as _),
            |state| state.before(),
        )
    }

    fn rewrite(&self, edits: &[Edit<'_>]) -> Vec<Vec<Rewritten>> {
        self.document.evaluator.rewrite(self.name(), edits)
    }

    fn redrafted(
        &self,
        drafts: &Drafts,
        clouds: &'static [&'static dyn Cloud],
    ) -> Option<anyhow::Result<Box<dyn Source>>> {
        Self::of_drafts(&self.document, self.state.clone(), drafts, clouds)
    }

    fn timestamp(&self) -> Option<&str> {
        self.document.timestamp()
    }

    fn qualify(&mut self) {
        self.document.qualify();
    }

    fn changed(&self, of: usize) -> Vec<String> {
        match (self.headers.get(of).map(|own| own.change), self.attributes(of)) {
            (Some(Change::Update), Some((resource, _))) => self.differences(resource),
            (Some(Change::Create), Some((_, all))) => all.keys().map(ToString::to_string).collect(),
            _ => Vec::new(),
        }
    }

    fn exported(&self, of: usize, name: &str) -> Option<Value> {
        self.declared(of).map_or_else(
            || self.attribute(of, Side::After, name).cloned(),
            |own| self.document.exported(own, name),
        )
    }

    fn configured(&self, of: usize, name: &str) -> Option<Value> {
        self.document.configured(self.declared(of)?, name)
    }

    fn is_configured(&self, of: usize, name: &str) -> Option<bool> {
        let written = self.configured(of, name)?;
        (!matches!(written, Value::Unknown(_))).then_some(written != Value::Null)
    }

    fn provider(&self, of: usize) -> Option<&str> {
        self.document.provider(self.declared(of)?)
    }

    fn provider_setting(&self, of: usize, name: &str) -> Option<Value> {
        self.document.provider_setting(self.declared(of)?, name)
    }

    fn depends_on(&self, of: usize, other: usize) -> Option<bool> {
        self.document.depends_on(self.declared(of)?, self.declared(other)?)
    }

    fn start_times(&self, minutes: &[u32]) -> Vec<Option<u32>> {
        let mut own = vec![0; self.document.headers().len()];
        for (entry, minutes) in self.entries.iter().zip(minutes) {
            entry
                .declared
                .and_then(|position| own.get_mut(position))
                .into_iter()
                .for_each(|slot| *slot = *minutes);
        }
        let starts = self.document.start_times(&own);
        self.entries.iter().map(|entry| *starts.get(entry.declared?)?).collect()
    }

    fn secrets(&self) -> Vec<String> {
        self.expansion
            .secrets
            .iter()
            .cloned()
            .chain(self.state.iter().flat_map(|state| state.secrets()))
            .collect()
    }

    fn within_limits(&self) -> anyhow::Result<()> {
        self.document.within_limits()
    }

    fn source_files(&self) -> Vec<String> {
        [self.document.source_files(), self.variable_files.clone()].concat()
    }

    fn declares(&self, block: &str) -> bool {
        self.document.declares(block)
    }

    fn gaps(&self) -> Vec<Remark> {
        self.expansion
            .missing
            .iter()
            .filter(|(_, matters)| *matters)
            .map(|(remark, _)| remark.clone())
            .collect()
    }

    fn remarks(&self) -> Vec<Remark> {
        let harmless =
            self.expansion.missing.iter().filter(|(_, matters)| !matters).map(|(remark, _)| remark.clone());
        self.document.remarks().into_iter().chain(harmless).collect()
    }

    fn assumptions(&self) -> Vec<String> {
        let reads_zones =
            self.headers.iter().any(|own| own.is_deferred && &*own.kind == "aws_availability_zones");
        let own = match &self.state {
            Some(state) => {
                format!("what the sources leave out, or leave unknown, is as {} has it", state.name())
            }
            None => {
                "everything that the .tf files declare is new, as they have no plan or state among the inputs"
                    .to_owned()
            }
        };
        [own]
            .into_iter()
            .chain(reads_zones.then(|| "the AWS region has the zones a, b and c".to_owned()))
            .collect()
    }
}
