//! Reads the inputs, recognises each by its content, and hands it to its provider.

pub(crate) mod clouds;
mod files;
mod node;
mod terraform;

use std::path::PathBuf;

use anyhow::{Context, bail};
use willjoin_inventory::Entry;
use willjoin_model::{Model, Rule};

use self::files::File;
use self::node::{NodeArgs, NodeFiles};
use self::terraform::TerraformFiles;
use crate::report::Redactor;

/// The rules of the providers, and those about the inputs themselves.
pub(crate) const RULES: &[&Rule] = &[&terraform::INPUT_INCOMPLETE];

/// What to read, as every command that reads takes it.
#[derive(Debug, clap::Args)]
pub(crate) struct InputArgs {
    /// Plans, states or node files, a directory of them, or - for standard input [default: .]
    #[arg(value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,

    /// Where the plan's .tf files are [default: the plan's directory]
    #[arg(long, value_name = "DIR")]
    source_dir: Option<PathBuf>,

    #[command(flatten)]
    nodes: NodeArgs,
}

/// The inputs, ready to be simulated.
pub(crate) struct Loaded {
    pub(crate) models: Vec<Model>,
    /// Knows the sensitive values of the inputs. Every output passes through it.
    pub(crate) redactor: Redactor,
}

pub(crate) fn load(args: &InputArgs) -> anyhow::Result<Loaded> {
    if let Some(directory) = args.source_dir.as_ref().filter(|directory| !directory.is_dir()) {
        bail!("{}: --source-dir is not a directory", directory.display());
    }
    let mut recognised = Recognised::default();
    let here = [PathBuf::from(".")];
    for input in if args.inputs.is_empty() { &here } else { args.inputs.as_slice() } {
        recognised.add_input(input)?;
    }
    let documents = recognised.terraform.parse(args.source_dir.as_deref())?;
    let mut models = clouds::lower(&Entry::all(&documents), args.nodes.kubernetes_version);
    models.extend([recognised.nodes.lower(&args.nodes), terraform::remarks(&documents)]);
    Ok(Loaded { models, redactor: terraform::redactor(&documents)? })
}

/// Reads a log, in whatever encoding. Bytes that are not text do not make the rest unreadable.
pub(crate) fn read_log(path: &std::path::Path) -> anyhow::Result<String> {
    let bytes = File::read(path)?.bytes;
    Ok(willjoin_text::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes)).into_owned())
}

/// The files that some provider has claimed.
#[derive(Default)]
struct Recognised {
    terraform: TerraformFiles,
    nodes: NodeFiles,
}

impl Recognised {
    /// A file that is named must be understood. In a directory, other files are passed over.
    fn add_input(&mut self, input: &std::path::Path) -> anyhow::Result<()> {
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
        self.nodes.add(file, is_named)
    }
}
