//! Reads the inputs, and turns them into models.

mod account;
mod clouds;
mod directory;
mod file;
mod layers;
mod live;
mod node;
mod observed;
mod pick;
mod probes;
mod recognised;
mod region;
mod sourceless;
mod terraform;
mod unplanned;
mod unreadable;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use willjoin_inventory::{Entry, Reading};
use willjoin_model::{Model, Origin, Severity};
use willjoin_snapshot::Scope;
use willjoin_terraform::{Document, Resource};

use self::account::Account;
pub(crate) use self::clouds::Clouds;
pub(crate) use self::directory::UNFINISHED;
pub(crate) use self::live::LiveArgs;
use self::node::NodeArgs;
use self::recognised::Recognised;
pub(crate) use self::region::load_region;
use crate::checks::coverage::{self, Coverage};
use crate::checks::evidence::{Evidence, Probe};
use crate::checks::files::{FileKind, Files};
use crate::platform::ProposalArgs;
use crate::policy::Policies;
use crate::probe::{Planned, Targets};
use crate::report::{Redactor, Repository, Run};
use crate::{platform, registry};

/// What to read, as every command that reads takes it.
#[derive(Debug, clap::Args)]
pub(crate) struct InputArgs {
    /// Plans, states, snapshots, CLI exports, node files or probe results, a directory of them, or - for standard input [default: .]
    #[arg(value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,

    /// Where the plan's .tf files are [default: the plan's directory]
    #[arg(long, value_name = "DIR")]
    source_dir: Option<PathBuf>,

    /// A central willjoin.toml, laid under those found above the inputs (repeatable) [env: WILLJOIN_CONFIG]
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,

    /// Only this cluster, by its name, Terraform address or cloud id
    #[arg(long, value_name = "NAME|ID")]
    pub(crate) cluster: Option<String>,

    #[command(flatten)]
    nodes: NodeArgs,

    #[command(flatten)]
    proposal: ProposalArgs,

    #[command(flatten)]
    cloud: CloudArgs,
}

/// What to take from the clouds, now or from a snapshot.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct CloudArgs {
    #[command(flatten)]
    live: LiveArgs,

    /// The age past which a snapshot or a probe settles nothing
    #[arg(long, value_name = "AGE", default_value = "24h", value_parser = observed::parse_age)]
    max_age: SignedDuration,
}

impl InputArgs {
    /// The inputs of a plan that was made from `directory` and is kept elsewhere.
    pub(crate) fn of_plan(
        inputs: Vec<PathBuf>,
        directory: &Path,
        config: &[PathBuf],
        cloud: CloudArgs,
    ) -> Self {
        Self {
            inputs,
            source_dir: Some(directory.to_owned()),
            config: config.to_vec(),
            cluster: None,
            nodes: NodeArgs::default(),
            proposal: ProposalArgs::default(),
            cloud,
        }
    }

    /// Whether it names no file and no cloud.
    pub(crate) fn is_empty(&self) -> bool {
        self.inputs.is_empty() && !self.cloud.live.is_audit() && !self.cloud.live.live
    }

    pub(crate) fn has_platform(&self) -> bool {
        self.proposal.proposal().is_some()
    }

    /// The working directory stands in for no input, unless the cloud alone is asked for.
    fn paths(&self) -> Vec<PathBuf> {
        let has_cloud_id = self.cloud.live.live && self.cluster.as_ref().is_some_and(|id| id.contains('/'));
        match self.inputs.is_empty() && !self.cloud.live.is_audit() && !has_cloud_id {
            true => vec![PathBuf::from(".")],
            false => self.inputs.clone(),
        }
    }
}

/// The inputs, ready to be simulated.
pub(crate) struct Loaded {
    pub(crate) models: Vec<Model>,
    pub(crate) policies: Policies,
    pub(crate) files: Files,
    /// Knows the sensitive values of the inputs. Every output passes through it.
    pub(crate) redactor: Redactor,
    pub(crate) run: Run,
    pub(crate) coverage: Vec<Coverage>,
    pub(crate) target_lists: Vec<Targets>,
    probes: Vec<Probe>,
    documents: Vec<Document>,
    documents_before: OnceCell<Vec<Document>>,
    readings: Vec<Reading>,
    /// Whether every cluster of the readings counts in full.
    is_audit: bool,
    /// Whether a cluster that is in no input is tried.
    has_trial: bool,
}

impl Loaded {
    pub(crate) fn planned(&self) -> Planned<'_> {
        Planned::of(
            self.documents.iter().chain(self.readings.iter().map(|reading| &reading.document)).collect(),
        )
    }

    /// The probes' results, and what limits their use.
    pub(crate) fn evidence(&self) -> anyhow::Result<Evidence<'_>> {
        let has_probe_files = !self.probes.is_empty() || !self.target_lists.is_empty();
        let has_clusters = self.models.iter().any(|model| !model.clusters.is_empty());
        if has_probe_files && !has_clusters && self.documents.is_empty() && self.coverage.is_empty() {
            bail!(
                "{}: a probe's files say nothing by themselves: give the plan, state or snapshot too",
                self.run.input
            );
        }
        Ok(Evidence { probes: &self.probes, planned: self.planned() })
    }

    /// The resource that an origin's id names, and its document.
    fn resource(&self, id: &str) -> Option<(&Document, Resource<'_>)> {
        let mut found = self
            .documents
            .iter()
            .filter_map(|document| Some((document, document.resource(Origin::unqualified(id))?)));
        found.find(|(_, resource)| *resource.origin().id == *id)
    }

    fn documents_before(&self) -> anyhow::Result<&[Document]> {
        if let Some(documents) = self.documents_before.get() {
            return Ok(documents);
        }
        let documents = self.documents.iter().map(Document::prior).collect::<Result<_, _>>()?;
        Ok(self.documents_before.get_or_init(|| documents))
    }

    /// The clouds as they are before the plans.
    pub(crate) fn models_before(&self) -> anyhow::Result<Vec<Model>> {
        let entries = Entry::all(self.documents_before()?, &self.readings);
        let mut models = Clouds::lower(&entries, &self.readings, None).into_models();
        models.iter_mut().for_each(|model| platform::add_needs(model, |of| self.policies.needs(of)));
        Ok(models)
    }

    /// Refuses inputs that only say what exists, for `--only-new` would excuse every fault in them.
    pub(crate) fn require_a_change(&self) -> anyhow::Result<()> {
        let has_installer = self.files.read.iter().any(|file| file.kind == FileKind::InstallerFile);
        let existing =
            self.documents.iter().chain(self.readings.iter().map(|reading| &reading.document)).next();
        match existing
            .filter(|_| !has_installer && !self.has_trial && !self.documents.iter().any(Document::is_plan))
        {
            Some(existing) => Err(unplanned::nothing_to_compare(existing.name())),
            None => Ok(()),
        }
    }

    /// The clusters that were read along with a plan, and of which it holds no part.
    pub(crate) fn bystanders(&self) -> HashSet<Arc<str>> {
        let is_observed = |origin: &Origin| {
            !self.is_audit
                && self.readings.iter().any(|reading| reading.document.resource(&origin.id).is_some())
        };
        let clusters = self.models.iter().flat_map(|model| &model.clusters);
        clusters
            .filter(|cluster| {
                is_observed(&cluster.origin) && !cluster.pools.iter().any(|pool| pool.makes_nodes)
            })
            .map(|cluster| cluster.origin.id.clone())
            .collect()
    }
}

pub(crate) fn load(args: &InputArgs) -> anyhow::Result<Loaded> {
    let inputs = args.paths();
    let mut recognised = Recognised::of(&inputs, args.source_dir.as_deref())?;
    let run = Run {
        now: now()?,
        input: inputs.first().map(|input| input.display().to_string()).unwrap_or_default(),
        repository: Repository::of_working_directory(),
    };
    let source_dir = args.source_dir.as_deref();
    let parsed = std::mem::take(&mut recognised.terraform).parse(source_dir)?;
    let has_others =
        args.cloud.live.is_audit() || recognised.read.iter().any(|(_, kind)| *kind != FileKind::State);
    unplanned::refuse_states(&parsed, has_others)?;
    unplanned::refuse_sources(&recognised.passed_over, &parsed, source_dir, &inputs)?;
    let terraform::Parsed { mut documents, files, siblings } = parsed;
    let mut scopes = recognised.observed.take_scopes();
    let probes = recognised.probes.take_results(run.now, args.cloud.max_age);
    let account = Account { recognised: &recognised, source_dir };
    let today = run.now.to_zoned(TimeZone::UTC).date();
    let mut policies = Policies::load(&args.config, &account.homes(), &registry::rules(), today)?;

    scopes.extend(args.cloud.live.read(&Entry::all(&documents, &[]), args.cluster.as_deref(), run.now)?);
    let (readings, coverage) = observed::readings(scopes, &documents, run.now, args.cloud.max_age);

    let proposals: Vec<_> = policies.clusters().into_iter().chain(args.proposal.proposal()).collect();
    let (installations, upgrade_to) = (recognised.installations.clone(), args.nodes.kubernetes_version);
    let mut models =
        Clouds::load(&mut documents, &readings, installations, &proposals, upgrade_to)?.into_models();
    if policies.differ() {
        account.place(&mut policies, &documents, &files, &readings, &models);
    }
    models.iter_mut().for_each(|model| platform::add_needs(model, |of| policies.needs(of)));
    let nodes = recognised.nodes.lower(&args.nodes, &models);
    models.extend([
        nodes,
        terraform::remarks(&documents),
        platform::unmodelled::account(&Entry::all(&documents, &[])),
    ]);
    let files = account.files(&siblings, &documents, &policies);

    let is_audit =
        args.cloud.live.is_audit() || !coverage.is_empty() && !documents.iter().any(Document::is_plan);
    let has_clusters = models.iter().any(|model| !model.clusters.is_empty());
    let mut findings = coverage::findings(&coverage, is_audit, has_clusters);
    let redactor = terraform::redactor(&documents)?;
    terraform::within_limits(&documents)?;
    if let Some(wanted) = &args.cluster {
        match pick::find(&models, wanted) {
            Ok(id) => {
                pick::keep(&mut models, &id);
                findings.clear();
            }
            // It may be among those that could not be listed.
            Err(_)
                if findings.iter().any(|finding| finding.severity == Severity::Unknown) && !has_clusters => {}
            Err(error) => bail!(redactor.text(&error.to_string())),
        }
    }
    models.push(Model { findings, ..Model::default() });
    let is_audit = is_audit || args.cluster.is_some();
    let target_lists = recognised.probes.lists;
    Ok(Loaded {
        models,
        policies,
        files,
        documents_before: OnceCell::new(),
        has_trial: !proposals.is_empty(),
        redactor,
        run,
        coverage,
        target_lists,
        probes,
        documents,
        readings,
        is_audit,
    })
}

/// Reads the clouds for a snapshot: what the flags name, and what the plans refer to.
pub(crate) fn read_clouds(
    plans: &[PathBuf],
    source_dir: Option<&Path>,
    live: &LiveArgs,
) -> anyhow::Result<(Vec<Scope>, Vec<Coverage>)> {
    let documents = Recognised::of(plans, source_dir)?.terraform.parse(source_dir)?.documents;
    let now = now()?;
    let scopes = live.around_plans().read(&Entry::all(&documents, &[]), None, now)?;
    terraform::within_limits(&documents)?;
    let scopes = willjoin_snapshot::merge(scopes);
    let coverage = scopes.iter().map(|scope| observed::coverage(scope, now, true)).collect();
    Ok((scopes, coverage))
}

/// The time, which `SOURCE_DATE_EPOCH` fixes for a run that must give the same bytes again.
pub(crate) fn now() -> anyhow::Result<Timestamp> {
    let Ok(seconds) = std::env::var("SOURCE_DATE_EPOCH") else { return Ok(Timestamp::now()) };
    let time = seconds.parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.context("SOURCE_DATE_EPOCH is not a number of seconds")
}

/// Reads a log. Bytes that are not text do not make the rest unreadable.
pub(crate) fn read_log(path: &Path) -> anyhow::Result<String> {
    let read = || anyhow::Ok(willjoin_text::decode(&file::bytes_of(path)?)?.into_owned());
    read().with_context(|| file::File::at(path, true).name)
}

/// What a file holds, if it is something that willjoin or Terraform takes as input.
pub(crate) fn kind_of(path: &Path) -> Option<FileKind> {
    let name = path.file_name()?.to_string_lossy();
    let is_source =
        willjoin_terraform::is_source(&name) || name.ends_with(".tfvars") || name.ends_with(".tfvars.json");
    match &*name {
        _ if is_source => Some(FileKind::Source),
        "willjoin.toml" => Some(FileKind::Configuration),
        _ if name.ends_with(".tfstate") => Some(FileKind::State),
        _ => Recognised::kind_of(path),
    }
}
