//! Reads the inputs, recognises each by its content, and hands it to its provider.

mod clouds;
mod files;
mod node;
mod terraform;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use willjoin_inventory::Entry;
use willjoin_kubernetes::Installation;
use willjoin_model::Model;
use willjoin_terraform::Document;

pub(crate) use self::clouds::Clouds;
use self::files::File;
use self::node::{NodeArgs, NodeFiles};
use self::terraform::TerraformFiles;
use crate::platform::ProposalArgs;
use crate::policy::{Policy, Search};
use crate::report::{Redactor, Run};
use crate::{platform, registry};

/// What to read, as every command that reads takes it.
#[derive(Debug, clap::Args)]
pub(crate) struct InputArgs {
    /// Plans, states or node files, a directory of them, or - for standard input [default: .]
    #[arg(value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,

    /// Where the plan's .tf files are [default: the plan's directory]
    #[arg(long, value_name = "DIR")]
    source_dir: Option<PathBuf>,

    /// A central willjoin.toml, laid under those found above the inputs (repeatable) [env: WILLJOIN_CONFIG]
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,

    #[command(flatten)]
    nodes: NodeArgs,

    #[command(flatten)]
    proposal: ProposalArgs,
}

impl InputArgs {
    /// The inputs of a plan that was made from `directory` and is kept elsewhere.
    pub(crate) fn of_plan(inputs: Vec<PathBuf>, directory: &Path, config: &[PathBuf]) -> Self {
        Self {
            inputs,
            source_dir: Some(directory.to_owned()),
            config: config.to_vec(),
            nodes: NodeArgs::default(),
            proposal: ProposalArgs::default(),
        }
    }
}

/// The inputs, ready to be simulated.
pub(crate) struct Loaded {
    pub(crate) models: Vec<Model>,
    pub(crate) policy: Policy,
    /// Knows the sensitive values of the inputs. Every output passes through it.
    pub(crate) redactor: Redactor,
    pub(crate) run: Run,
    documents: Vec<Document>,
}

impl Loaded {
    /// The clouds as they are before the plans.
    pub(crate) fn models_before(&self) -> anyhow::Result<Vec<Model>> {
        let documents = self.documents.iter().map(Document::prior).collect::<Result<Vec<_>, _>>()?;
        let mut models = Clouds::lower(&Entry::all(&documents), None).into_models();
        models.iter_mut().for_each(|model| platform::add_needs(model, &self.policy.needs));
        Ok(models)
    }
}

pub(crate) fn load(args: &InputArgs) -> anyhow::Result<Loaded> {
    if let Some(directory) = args.source_dir.as_ref().filter(|directory| !directory.is_dir()) {
        bail!("{}: --source-dir is not a directory", directory.display());
    }
    let here = [PathBuf::from(".")];
    let inputs = if args.inputs.is_empty() { &here } else { args.inputs.as_slice() };
    let mut recognised = Recognised::default();
    inputs.iter().try_for_each(|input| recognised.add_input(input))?;

    let run = Run {
        now: now()?,
        input: inputs.first().map(|input| input.display().to_string()).unwrap_or_default(),
    };
    // A plan that is kept apart from its sources may lie in a folder that anybody can write to.
    let directories: Vec<&Path> = match &args.source_dir {
        Some(directory) => vec![directory],
        None => inputs
            .iter()
            .map(|input| if input.is_dir() { input } else { files::directory_of(input) })
            .collect(),
    };
    let search = Search { given: &args.config, directories: &directories };
    let policy = Policy::load(&search, &registry::rules(), run.now.to_zoned(TimeZone::UTC).date())?;

    let mut documents = recognised.terraform.parse(args.source_dir.as_deref())?;
    let proposals: Vec<_> = policy.clusters.iter().cloned().chain(args.proposal.proposal()).collect();
    let upgrade_to = args.nodes.kubernetes_version;
    let mut models =
        Clouds::load(&mut documents, recognised.installations, &proposals, upgrade_to)?.into_models();
    models.iter_mut().for_each(|model| platform::add_needs(model, &policy.needs));
    models.extend([recognised.nodes.lower(&args.nodes), terraform::remarks(&documents)]);
    Ok(Loaded { models, policy, redactor: terraform::redactor(&documents)?, run, documents })
}

/// The time, which `SOURCE_DATE_EPOCH` fixes for a run that must give the same bytes again.
fn now() -> anyhow::Result<Timestamp> {
    let Ok(seconds) = std::env::var("SOURCE_DATE_EPOCH") else { return Ok(Timestamp::now()) };
    let time = seconds.parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.context("SOURCE_DATE_EPOCH is not a number of seconds")
}

/// Reads a log, in whatever encoding. Bytes that are not text do not make the rest unreadable.
pub(crate) fn read_log(path: &Path) -> anyhow::Result<String> {
    let bytes = File::read(path)?.bytes;
    Ok(willjoin_text::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes)).into_owned())
}

/// The files that some provider has claimed.
#[derive(Default)]
struct Recognised {
    terraform: TerraformFiles,
    nodes: NodeFiles,
    installations: Vec<Installation>,
}

impl Recognised {
    /// A file that is named must be understood. In a directory, other files are passed over.
    fn add_input(&mut self, input: &Path) -> anyhow::Result<()> {
        if !input.is_dir() {
            let file = File::read(input)?;
            let name = file.name.clone();
            return match self.add(file, true).with_context(|| name.clone())? {
                None => Ok(()),
                Some(file) => bail!("{name}: {}", file.why_unrecognised()),
            };
        }
        let mut any = false;
        for path in files::below(input)? {
            let Some(file) = File::read_if_likely(&path)? else { continue };
            any |= self.add(file, false).with_context(|| path.display().to_string())?.is_none();
        }
        if !any {
            bail!("{}: holds no plan, state or node file\n{}", input.display(), files::HOW_TO_PLAN);
        }
        Ok(())
    }

    /// Gives the file back if no provider knows it.
    fn add(&mut self, file: File, is_named: bool) -> anyhow::Result<Option<File>> {
        let Some(file) = self.terraform.add(file)? else { return Ok(None) };
        // A file of Cluster API's manifests is about both the network and the nodes.
        let installations = if node::may_read(&file, is_named) {
            Installation::read(&file.name, &file.bytes)?
        } else {
            Vec::new()
        };
        let rest = self.nodes.add(file, is_named)?.filter(|_| installations.is_empty());
        self.installations.extend(installations);
        Ok(rest)
    }
}
