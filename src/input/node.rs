//! Node files: kubelet settings, user data, route tables and manifests.

use clap::ValueEnum;
use willjoin_kubernetes::{NodeFile, Options, Version};
use willjoin_model::{Model, Os};

use super::files::File;

/// Source and prose, which quote node files without being any.
const NEVER: &[&str] = &[".hcl", ".md", ".tf", ".tf.json", ".tfvars", ".tofu"];
/// Templates and logs, which count only when they are named. A plan holds what a template renders to.
const ONLY_IF_NAMED: &[&str] = &[".j2", ".log", ".tftpl", ".tmpl", ".tpl"];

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

pub(super) fn may_read(file: &File, is_named: bool) -> bool {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| file.name.ends_with(ending));
    !ends_in(NEVER) && (is_named || !ends_in(ONLY_IF_NAMED))
}

#[derive(Default)]
pub(super) struct NodeFiles(Vec<NodeFile>);

impl NodeFiles {
    /// Gives the file back if it is no node file, or was found in a directory and says nothing of nodes.
    pub(super) fn add(&mut self, file: File, is_named: bool) -> anyhow::Result<Option<File>> {
        if !may_read(&file, is_named) {
            return Ok(Some(file));
        }
        let node = NodeFile::parse(&file.name, &file.bytes)?.filter(|node| is_named || !node.is_empty());
        let Some(node) = node else { return Ok(Some(file)) };
        self.0.push(node);
        Ok(None)
    }

    pub(super) fn lower(&self, args: &NodeArgs) -> Model {
        let os = args.node_os.map(|os| match os {
            NodeOs::Linux => Os::Linux,
            NodeOs::Windows => Os::Windows,
        });
        willjoin_kubernetes::lower(&self.0, Options { version: args.kubernetes_version, os })
    }
}
