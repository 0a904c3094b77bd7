//! The inputs as models, ready to be simulated.

mod analysis;
mod layers;
mod lower;
mod order;
mod own_lines;
mod pick;
mod planned;
mod remedies;
mod sourceless;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{bail, ensure};
use willjoin_analyzer::checks::evidence::{Evidence, Probe};
use willjoin_analyzer::checks::extra_needs::add_needs;
use willjoin_analyzer::probe::Targets;
use willjoin_kubernetes::Unmodelled;
use willjoin_model::{Finding, Model, Origin, Severity};
use willjoin_records::{Change, Drafts, FileKind, Platform, Reading, Record, Remark, Source};

pub(crate) use self::lower::in_region;
use crate::coverage;
use crate::input::{self, Account, InputArgs, Inputs, records};
use crate::policy::Policies;
use crate::providers::{BUILT_IN, Providers};
use crate::report::{Redactor, Repository, Run};
use crate::rules::INPUT_INCOMPLETE;

pub(crate) struct Estate {
    pub(crate) models: Vec<Model>,
    pub(crate) policies: Policies,
    /// Knows the sensitive values of the inputs. Every output passes through it.
    pub(crate) redactor: Redactor,
    pub(crate) run: Run,
    pub(crate) target_lists: Vec<Targets>,
    providers: &'static Providers,
    probes: Rc<[Probe]>,
    account: Account,
    sources: Vec<Box<dyn Source>>,
    sources_before: OnceCell<Vec<Box<dyn Source>>>,
    readings: Rc<[Reading]>,
    /// Whether every cluster of the readings counts in full.
    is_audit: bool,
    /// Whether a cluster that is in no input is tried.
    has_trial: bool,
}

impl Estate {
    pub(crate) fn load(args: &InputArgs) -> anyhow::Result<Self> {
        Self::new(&BUILT_IN, input::read(&BUILT_IN, args)?, args)
    }

    pub(crate) fn new(
        providers: &'static Providers,
        inputs: Inputs,
        args: &InputArgs,
    ) -> anyhow::Result<Self> {
        let Inputs {
            mut sources,
            readings,
            mut platforms,
            mut coverage,
            mut policies,
            probes,
            target_lists,
            account,
            now,
        } = inputs;
        let proposals: Vec<_> = policies.clusters().into_iter().chain(args.proposal.proposal()).collect();
        let mut models = lower::with_trials(
            providers,
            &mut sources,
            &mut platforms,
            &readings,
            &proposals,
            args.upgrade_to(),
        )?;
        if policies.differ() {
            account.place(&mut policies, &records(&sources, &readings), &models);
        }
        add_needs(&mut models, |of| policies.needs(of));
        let remarks = sources.iter().flat_map(|source| source.remarks()).map(remark);
        let schemas = providers.clouds.iter().filter_map(|cloud| cloud.schemas());
        let notes = schemas.flat_map(|schemas| schemas.field_notes(&records(&sources, &readings), &readings));
        let gaps = sources.iter().flat_map(|source| source.gaps()).map(gap);
        let assumptions = sources.iter().flat_map(|source| source.assumptions()).collect();
        models.push(Model {
            findings: remarks.chain(notes).chain(gaps).collect(),
            assumptions,
            ..Model::default()
        });
        let given = records(&sources, &[]);
        Unmodelled(providers.clouds).add_to(&mut models, &given);
        let files = account.files(&sources, &policies);

        let is_audit =
            args.is_audit() || !coverage.is_empty() && !sources.iter().any(|source| source.is_plan());
        let has_clusters = models.iter().any(|model| !model.clusters.is_empty());
        let mut findings = coverage::findings(&coverage, is_audit, has_clusters);
        let secrets: Vec<_> = sources.iter().flat_map(|source| source.secrets()).collect();
        let redactor = Redactor::new(&secrets, given.iter().map(Record::address))?;
        input::within_limits(&sources)?;
        if let Some(wanted) = &args.cluster {
            match pick::find(&models, wanted) {
                Ok(id) => {
                    pick::keep(&mut models, &id);
                    findings.clear();
                }
                // It may be among those that could not be listed.
                Err(_)
                    if findings.iter().any(|finding| finding.severity == Severity::Unknown)
                        && !has_clusters => {}
                Err(error) => bail!(redactor.text(&error.to_string())),
            }
        }
        models.push(Model { findings, ..Model::default() });
        coverage.iter_mut().for_each(|read| read.scope = redactor.text(&read.scope));
        let run = Run {
            now,
            input: account.first.clone(),
            repository: Repository::of_working_directory(),
            coverage,
            files,
        };
        let (is_audit, has_trial) = (is_audit || args.cluster.is_some(), !proposals.is_empty());
        Ok(Self {
            models,
            policies,
            redactor,
            run,
            target_lists,
            providers,
            probes,
            account,
            sources,
            sources_before: OnceCell::new(),
            readings,
            is_audit,
            has_trial,
        })
    }

    /// The same estate with some files changed. A plan's place is taken by its sources, laid over its prior state.
    pub(crate) fn redrafted(&self, args: &InputArgs, drafts: &Drafts) -> anyhow::Result<Self> {
        let contents = input::redrafted(
            self.providers,
            args,
            (&self.sources, &self.readings),
            (&self.account, &self.policies),
            drafts,
        )?;
        let inputs = Inputs {
            sources: contents.sources,
            readings: self.readings.clone(),
            platforms: contents.platforms,
            coverage: self.run.coverage.clone(),
            policies: self.policies.clone(),
            probes: self.probes.clone(),
            target_lists: Vec::new(),
            account: self.account.clone(),
            now: self.run.now,
        };
        Self::new(self.providers, inputs, args)
    }

    pub(crate) fn records(&self) -> Vec<Record<'_>> {
        records(&self.sources, &self.readings)
    }

    /// The directories that the inputs are in.
    pub(crate) fn homes(&self) -> impl Iterator<Item = &Path> {
        self.account.homes().into_iter()
    }

    /// The probes' results, and what limits their use.
    pub(crate) fn evidence(&self) -> anyhow::Result<Evidence<'_>> {
        let has_probe_files = !self.probes.is_empty() || !self.target_lists.is_empty();
        let has_clusters = self.models.iter().any(|model| !model.clusters.is_empty());
        ensure!(
            !has_probe_files || has_clusters || !self.sources.is_empty() || !self.run.coverage.is_empty(),
            "{}: a probe's files say nothing by themselves: give the plan, state or snapshot too",
            self.run.input
        );
        Ok(Evidence { probes: &self.probes, planned: self.planned() })
    }

    /// The record of a plan or a state that an origin's id names.
    fn record(&self, id: &str) -> Option<Record<'_>> {
        let mut found =
            self.sources.iter().filter_map(|source| Record::find(&**source, Origin::unqualified(id)));
        found.find(|record| *record.origin().id == *id)
    }

    fn sources_before(&self) -> anyhow::Result<&[Box<dyn Source>]> {
        if let Some(sources) = self.sources_before.get() {
            return Ok(sources);
        }
        let sources = self.sources.iter().map(|source| source.before()).collect::<Result<_, _>>()?;
        Ok(self.sources_before.get_or_init(|| sources))
    }

    /// The clouds as they are before the plans.
    pub(crate) fn models_before(&self) -> anyhow::Result<Vec<Model>> {
        let mut models = lower::models(
            self.providers,
            &records(self.sources_before()?, &self.readings),
            &self.readings,
            None,
        );
        add_needs(&mut models, |of| self.policies.needs(of));
        Ok(models)
    }

    /// Refuses inputs that only say what exists, for `--only-new` would excuse every fault in them.
    pub(crate) fn require_a_change(&self) -> anyhow::Result<()> {
        let has_installer = self.run.files.read.iter().any(|file| file.kind == FileKind::InstallerFile);
        let has_change = has_installer
            || self.has_trial
            || self.sources.iter().any(|source| {
                source.is_plan() || source.headers().iter().any(|own| own.change != Change::None)
            });
        let mut names = self
            .sources
            .iter()
            .map(|source| source.name())
            .chain(self.readings.iter().map(|reading| &*reading.scope.name));
        names.next().filter(|_| !has_change).map_or(Ok(()), |name| Err(input::nothing_to_compare(name)))
    }

    /// The clusters that were read along with a plan, and of which it holds no part.
    pub(crate) fn bystanders(&self) -> HashSet<Arc<str>> {
        let clusters = self.models.iter().flat_map(|model| &model.clusters);
        let idle =
            clusters.filter(|cluster| !self.is_audit && !cluster.pools.iter().any(|pool| pool.makes_nodes));
        idle.map(|cluster| cluster.origin.id.clone()).filter(|id| self.is_observed(id)).collect()
    }

    fn is_observed(&self, id: &str) -> bool {
        self.readings.iter().any(|reading| Record::find(&reading.objects, id).is_some())
    }
}

fn remark(Remark { message, location }: Remark) -> Finding {
    let origins = location.map(|location| Origin::new(location.file.clone()).at(location));
    origins.iter().fold(Finding::new(&INPUT_INCOMPLETE, Severity::Note, message), Finding::cause)
}

fn gap(missing: Remark) -> Finding {
    let fix = "fetch the module with `terraform get`, or write a linked template inline";
    Finding { severity: Severity::Unknown, ..remark(missing) }.fix(fix).hiding_nodes()
}
