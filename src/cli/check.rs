//! `willjoin check`: the main job.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use super::Exit;
use super::gate::{self, GateArgs, History};
use crate::estate::Estate;
use crate::input::InputArgs;
use crate::report::Format;

#[derive(Debug, clap::Args)]
#[command(after_help = super::EXIT_CODES)]
pub(super) struct Args {
    /// The format of standard output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    #[command(flatten)]
    gate: GateArgs,

    /// Count only what the plan introduces, or what would stop the nodes that it makes
    #[arg(long)]
    only_new: bool,

    /// Count only what this earlier JSON report does not hold
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,

    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    args.gate.refuse_to_replace(&args.input.inputs, args.baseline.as_deref())?;
    let history = History {
        only_new: args.only_new,
        baseline: args.baseline.as_deref(),
        is_one_cluster: args.input.cluster.is_some(),
    };
    // The process is about to end, and freeing a large plan piece by piece would be a good part of its time.
    let estate = ManuallyDrop::new(Estate::load(&args.input)?);
    gate::run(&estate, &args.gate, args.format, &history)
}
