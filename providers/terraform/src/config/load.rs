//! Finds and parses the sources of every module that a plan's outline lists.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use willjoin_model::Location;
use willjoin_records::{Drafts, Remark, Value};

use super::files::{FileName, clean};
use super::outline::{self, Outline};
use super::store::{Sources, Store, Unusable};
use super::{Configuration, Declarations, Module, drift};
use crate::Error;
use crate::limits::{Limit, MODULE_CALLS, MODULE_DEPTH};
use crate::plan::Plan;
use crate::plan::address::within;
use crate::syntax::{Body, SourceLine};

const MISSING: &str = "the sources of";

impl Configuration {
    /// `name` is what remarks call the plan.
    pub(crate) fn load(name: &str, plan: &Plan, sources: Sources<'_>) -> Result<Self, Error> {
        let Some(outline) = plan.configuration()? else { return Ok(Self::default()) };
        let mut loader = Loader {
            outline: Outline::new(&outline),
            store: Store::open(sources, plan.timestamp.as_deref())?,
            is_opentofu: plan.is_opentofu,
            parsed: HashMap::new(),
            remarks: Vec::new(),
            stale: None,
            over_limit: None,
        };
        let module = outline.get("root_module").unwrap_or(&Value::Null);
        let site = Site { directory: Some(".".into()), ..Site::default() };
        let mut root = loader.module(module, &site);
        loader.over_limit.take().map_or(Ok(()), Err)?;

        // One visible change makes invisible ones likely, in locals above all, so no module is trusted.
        if let Some(drift) = loader.stale.take() {
            let message = format!(
                "the sources differ from {name} at {}, so they were not used; plan again, or give the saved plan",
                drift.subject
            );
            loader.remarks =
                vec![Remark { message, location: drift.place.as_ref().map(SourceLine::location) }];
            loader.store = None;
            root = loader.module(module, &site);
        }
        let (tree, remarks) = (loader.store.map(|store| store.tree), loader.remarks);
        Ok(Self { root, tree, remarks, outline: Some(outline), ..Self::default() })
    }

    /// A root module that no plan describes, and the modules that it calls.
    pub(crate) fn of_directory(directory: &Path) -> Result<Self, Error> {
        Self::of_store(Store::open(Sources::Directory(directory), None)?, HashMap::new())
    }

    /// The user's own modules as they are now, with the drafts. Downloaded ones are kept, as only a saved plan may hold them.
    pub(crate) fn redrafted(&self, drafts: &Drafts) -> Option<Result<Self, Error>> {
        let mut store = Store::open(Sources::Directory(&self.tree.as_ref()?.join(".")), None).ok()??;
        store.tree.drafts = drafts.clone();
        let (mut parsed, mut pending) = (HashMap::new(), vec![(String::new(), &self.root)]);
        while let Some((key, module)) = pending.pop() {
            if let Some(directory) = module.directory.as_ref().filter(|_| module.is_downloaded) {
                store.tree.allow(directory);
                store.installed.insert(key.clone(), directory.clone());
                parsed.insert(directory.clone(), Some(module.declarations.clone()));
            }
            pending.extend(module.children.iter().map(|(name, child)| (within(&key, name, None), child)));
        }
        Some(Self::of_store(Some(store), parsed))
    }

    fn of_store(
        store: Option<Store>,
        parsed: HashMap<String, Option<Arc<Declarations>>>,
    ) -> Result<Self, Error> {
        let names = store.as_ref().map(|store| store.names("", ".")).unwrap_or_default();
        let mut loader = Loader {
            outline: Outline::new(&Value::Null),
            store,
            is_opentofu: names.iter().any(|name| FileName::parse(name).is_some_and(|file| file.is_tofu)),
            parsed,
            remarks: Vec::new(),
            stale: None,
            over_limit: None,
        };
        let root =
            loader.called(&Site { directory: Some(".".into()), ..Site::default() }, &mut { MODULE_CALLS });
        loader.over_limit.take().map_or(Ok(()), Err)?;
        if !root.has_sources() {
            return Err(Error::SourceUnusable(loader.remarks.pop().and_then(|own| own.location)));
        }
        // A module without sources is told of where it matters.
        loader.remarks.retain(|remark| !remark.message.starts_with(MISSING));
        let (tree, remarks) = (loader.store.map(|store| store.tree), loader.remarks);
        Ok(Self { root, tree, remarks, outline: Some(Value::Null), ..Self::default() })
    }
}

/// Where a module is called from, and where its files should be.
#[derive(Default)]
struct Site {
    /// `module.a.module.b`.
    address: String,
    /// `a.b`, as manifests and saved plans name it.
    key: String,
    /// Relative to the root module.
    directory: Option<String>,
    is_downloaded: bool,
    /// The call, if the caller has sources.
    call: Option<Location>,
}

struct Loader<'a> {
    outline: Outline<'a>,
    store: Option<Store>,
    is_opentofu: bool,
    /// By directory, since one module may be called many times.
    parsed: HashMap<String, Option<Arc<Declarations>>>,
    remarks: Vec<Remark>,
    stale: Option<drift::Drift>,
    over_limit: Option<Error>,
}

impl<'a> Loader<'a> {
    fn module(&mut self, outline: &'a Value, site: &Site) -> Arc<Module> {
        let planned = self.outline.declarations(outline, &site.address);
        let sources = self.sources(site);
        let is_saved = self.store.as_ref().is_some_and(Store::is_saved_plan);
        if let Some(sources) = sources.as_ref().filter(|_| !is_saved && self.stale.is_none()) {
            let drift = drift::find(sources, &planned).err();
            self.stale = drift
                .map(|drift| drift::Drift { subject: within(&site.address, &drift.subject, None), ..drift });
        }

        let mut module = Module {
            directory: sources.as_ref().and(site.directory.clone()),
            declarations: sources.unwrap_or_else(|| Arc::new(planned)),
            is_downloaded: site.is_downloaded,
            provider_keys: self.outline.provider_keys(outline),
            children: BTreeMap::new(),
        };
        for (name, call) in outline::entries(outline, "module_calls") {
            let source = call.get("source").and_then(Value::as_str).unwrap_or_default();
            let child = self.child_site(site, &module, name, source);
            module
                .children
                .insert(name.clone(), self.module(call.get("module").unwrap_or(&Value::Null), &child));
        }
        Arc::new(module)
    }

    /// A module by its own sources alone. One that calls itself ends at a limit.
    fn called(&mut self, site: &Site, calls_left: &mut usize) -> Arc<Module> {
        *calls_left = calls_left.saturating_sub(1);
        if *calls_left == 0 || site.key.matches('.').count() >= MODULE_DEPTH {
            *calls_left = 0;
            self.over_limit
                .get_or_insert(Error::OverLimit { limit: Limit::ModuleCalls, location: site.call.clone() });
            return Arc::default();
        }
        let sources = self.sources(site);
        let mut module = Module {
            directory: sources.as_ref().and(site.directory.clone()),
            declarations: sources.unwrap_or_default(),
            is_downloaded: site.is_downloaded,
            ..Module::default()
        };
        for (name, call) in &module.declarations.clone().calls {
            let child =
                self.child_site(site, &module, name, call.body.string("source").map_or("", |own| own));
            module.children.insert(name.clone(), self.called(&child, calls_left));
        }
        Arc::new(module)
    }

    fn child_site(&mut self, parent: &Site, caller: &Module, name: &str, source: &str) -> Site {
        let is_local =
            |source: &str| ["./", "../", ".\\", "..\\"].iter().any(|start| source.starts_with(start));
        let block = caller.declarations.calls.get(name);
        let place = block.and_then(|block| block.place.clone());
        let (key, address) =
            (within(&parent.key, name, None), within(&parent.address, &format!("module.{name}"), None));

        let directory = if is_local(source) {
            let relative = source.replace('\\', "/");
            parent.directory.as_ref().map(|directory| clean(&Path::new(directory).join(relative)))
        } else {
            self.store.as_ref().and_then(|store| store.installed.get(&key).cloned())
        };
        let written = block.and_then(|block| block.body.string("source"));
        if written.is_some_and(|written| {
            is_local(written) && clean(Path::new(&**written)) != clean(Path::new(source))
        }) {
            self.stale.get_or_insert(drift::Drift { subject: address.clone(), place: place.clone() });
        }
        let is_downloaded = parent.is_downloaded || !is_local(source);
        Site { address, key, directory, is_downloaded, call: place.as_ref().map(SourceLine::location) }
    }

    fn sources(&mut self, site: &Site) -> Option<Arc<Declarations>> {
        let store = self.store.as_mut()?;
        let directory = site.directory.as_deref();
        if let Some(parsed) = directory.and_then(|directory| self.parsed.get(directory)) {
            return parsed.clone();
        }
        let names = directory.map(|directory| store.names(&site.key, directory)).unwrap_or_default();
        let Some(directory) = directory.filter(|_| !names.is_empty()) else {
            let advice = if site.is_downloaded { "run `terraform init`, or give" } else { "give" };
            let message = format!("{MISSING} {} are missing; {advice} the saved plan", site.address);
            self.remarks.extend(site.call.clone().map(|call| Remark { message, location: Some(call) }));
            return None;
        };
        store.tree.allow(directory);
        // `terraform init` may download a module at any time, and nobody edits it.
        if let Some(at) = store.edited(directory, &names).filter(|_| !site.is_downloaded) {
            let message = format!(
                "{} was changed after the plan was made, so the sources of its module were not used; plan again",
                at.file
            );
            self.remarks.push(Remark { message, location: Some(at) });
            self.parsed.insert(directory.into(), None);
            return None;
        }

        let mut declarations = Declarations::default();
        let mut unparsed = None;
        let mut add = |file: Body| {
            unparsed = unparsed.take().or_else(|| file.unparsed().map(SourceLine::location));
            declarations.add(file);
        };
        let parsed = in_reading_order(&names, self.is_opentofu)
            .into_iter()
            .try_for_each(|name| store.parse(&site.key, directory, name).map(&mut add))
            .map(|()| Arc::new(declarations))
            .map_err(|why| self.set_aside(why))
            .ok();
        self.remarks.extend(unparsed.filter(|_| parsed.is_some()).map(|at| Remark {
            message: format!("an expression in {} does not parse, so only its references were used", at.file),
            location: Some(at),
        }));
        self.parsed.insert(directory.into(), parsed.clone());
        parsed
    }

    fn set_aside(&mut self, why: Unusable) {
        match why {
            Unusable::Faulty(at, fault) => {
                let message = format!("{} {fault}, so the sources of its module were not used", at.file);
                self.remarks.push(Remark { message, location: Some(at) });
            }
            Unusable::Over(at, limit) => {
                self.over_limit.get_or_insert(Error::OverLimit { limit, location: Some(at) });
            }
        }
    }
}

/// Overrides come last. OpenTofu prefers `x.tofu` to `x.tf`, and Terraform does not see it.
fn in_reading_order(names: &[String], is_opentofu: bool) -> Vec<&str> {
    let mut files: Vec<_> =
        names.iter().filter_map(|name| Some((FileName::parse(name)?, name.as_str()))).collect();
    let tofu: Vec<_> =
        files.iter().map(|(file, _)| *file).filter(|file| file.is_tofu && is_opentofu).collect();
    files.retain(|(file, _)| file.is_tofu == tofu.contains(&FileName { is_tofu: true, ..*file }));
    files.sort_by_key(|(file, name)| (file.is_override(), *name));
    files.into_iter().map(|(_, name)| name).collect()
}
