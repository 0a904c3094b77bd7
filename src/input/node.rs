//! Node files: kubelet settings, user data, route tables and manifests.

use clap::ValueEnum;
use willjoin_kubernetes::{NodeFile, Options, Version};
use willjoin_model::{Model, Os};

use super::file::File;
use crate::checks::files::FileKind;

/// What the user says of the nodes.
#[derive(Debug, Default, clap::Args)]
pub(super) struct NodeArgs {
    /// Judge every pool at this version, to rehearse an upgrade [default: the version in the inputs]
    #[arg(long, value_name = "VERSION")]
    pub(super) kubernetes_version: Option<Version>,

    /// The system of nodes whose files could be either's [default: linux]
    #[arg(long, value_enum, value_name = "OS", ignore_case = true)]
    node_os: Option<NodeOs>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum NodeOs {
    Linux,
    Windows,
}

#[derive(Default)]
pub(super) struct NodeFiles(Vec<NodeFile>);

impl NodeFiles {
    /// Gives `None` if it is no node file, or was found in a directory and says nothing of nodes.
    pub(super) fn add(&mut self, file: &File, text: &str) -> anyhow::Result<Option<FileKind>> {
        let node = NodeFile::parse(&file.name, text)?.filter(|node| file.is_named || !node.is_empty());
        Ok(node.map(|node| {
            self.0.push(node);
            FileKind::NodeFile
        }))
    }

    pub(super) fn lower(&self, args: &NodeArgs, clouds: &[Model]) -> Model {
        let os = args.node_os.map(|os| match os {
            NodeOs::Linux => Os::Linux,
            NodeOs::Windows => Os::Windows,
        });
        let clusters = clouds.iter().flat_map(|model| &model.clusters);
        let versions: Vec<_> =
            clusters.map(|cluster| cluster.version.as_deref().and_then(Version::parse)).collect();
        let agree =
            versions.windows(2).all(|pair| matches!(pair, [Some(a), Some(b)] if a.minor() == b.minor()));
        let cluster_version = versions.first().copied().flatten().filter(|_| agree);
        willjoin_kubernetes::lower(&self.0, Options { version: args.kubernetes_version, cluster_version, os })
    }
}
