//! The flags that say what to read.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use willjoin_model::{Os, Version};

use super::source_args::SourceArgs;
use crate::proposal::ProposalArgs;
use crate::providers::{FormatOptions, LiveArgs};

/// What to read, as every command that reads takes it.
#[derive(Debug, clap::Args)]
pub(crate) struct InputArgs {
    /// Plans, states, Bicep or ARM templates, snapshots, CLI exports, node files or probe results, a directory of them or of .tf files, or - for standard input [default: .]
    #[arg(value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,

    /// Where the plan's .tf files are [default: the plan's directory]
    #[arg(long, value_name = "DIR")]
    pub(super) source_dir: Option<PathBuf>,

    /// A central willjoin.toml, laid under those found above the inputs (repeatable) [env: WILLJOIN_CONFIG]
    #[arg(long, value_name = "FILE")]
    pub(super) config: Vec<PathBuf>,

    /// Only this cluster, by its name, Terraform address or cloud id
    #[arg(long, value_name = "NAME|ID")]
    pub(crate) cluster: Option<String>,

    #[command(flatten)]
    nodes: NodeArgs,

    #[command(flatten)]
    pub(crate) proposal: ProposalArgs,

    #[command(flatten)]
    pub(super) cloud: CloudArgs,

    #[command(flatten)]
    pub(super) unplanned: SourceArgs,
}

/// What to take from the clouds, now or from a snapshot.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct CloudArgs {
    #[command(flatten)]
    pub(super) live: LiveArgs,

    /// The age past which a snapshot or a probe settles nothing
    #[arg(long, value_name = "AGE", default_value = "24h", value_parser = parse_age)]
    pub(super) max_age: SignedDuration,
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
            unplanned: SourceArgs::default(),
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

    pub(crate) fn is_audit(&self) -> bool {
        self.cloud.live.is_audit()
    }

    pub(crate) fn upgrade_to(&self) -> Option<Version> {
        self.nodes.kubernetes_version
    }

    pub(super) fn format_options(&self) -> FormatOptions<'_> {
        let os = self.nodes.node_os.map(|os| match os {
            NodeOs::Linux => Os::Linux,
            NodeOs::Windows => Os::Windows,
        });
        let nodes = willjoin_kubernetes::Options { version: self.upgrade_to(), os, cluster_version: None };
        FormatOptions {
            source_dir: self.source_dir.as_deref(),
            nodes,
            deployment: self.unplanned.deployment(),
            deployments: Vec::new(),
            reads_clouds: self.cloud.live.live || self.is_audit(),
            drafts: Default::default(),
        }
    }

    /// The working directory stands in for no input, unless the cloud alone is asked for.
    pub(super) fn paths(&self) -> Vec<PathBuf> {
        let has_cloud_id = self.cloud.live.live && self.cluster.as_ref().is_some_and(|id| id.contains('/'));
        match self.inputs.is_empty() && !self.cloud.live.is_audit() && !has_cloud_id {
            true => vec![PathBuf::from(".")],
            false => self.inputs.clone(),
        }
    }
}

/// What the user says of the nodes.
#[derive(Debug, Default, clap::Args)]
struct NodeArgs {
    /// Judge every pool at this version, to rehearse an upgrade [default: the version in the inputs]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<Version>,

    /// The system of nodes whose files could be either's [default: linux]
    #[arg(long, value_enum, value_name = "OS", ignore_case = true)]
    node_os: Option<NodeOs>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum NodeOs {
    Linux,
    Windows,
}

fn parse_age(text: &str) -> Result<SignedDuration, &'static str> {
    let span = text.parse::<Span>().ok().filter(|span| !span.is_negative());
    span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
        .ok_or("expected a length of time, such as 90m, 12h or 7d")
}
