//! `willjoin check`: the main job.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use willjoin_analyzer::checks::Analysis;

use super::Exit;
use super::gate::{self, GateArgs, History};
use crate::estate::Estate;
use crate::fix::Fixer;
use crate::input::InputArgs;
use crate::report::Format;

#[derive(Debug, clap::Args)]
#[command(after_help = super::EXIT_CODES)]
pub(super) struct Args {
    /// The format of standard output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Add a proven patch to each error that has one
    #[arg(long)]
    suggest: bool,
    #[command(flatten)]
    subject: Subject,
}

/// What `check` and `fix` both take.
#[derive(Debug, clap::Args)]
pub(super) struct Subject {
    #[command(flatten)]
    pub(super) gate: GateArgs,

    /// Count only what the plan introduces, or what would stop the nodes that it makes
    #[arg(long)]
    only_new: bool,

    /// Count only what this earlier JSON report does not hold
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,

    #[command(flatten)]
    pub(super) input: InputArgs,
}

impl Subject {
    /// The process is about to end, and freeing a large plan piece by piece would be a good part of its time.
    pub(super) fn analyse(&self) -> anyhow::Result<(ManuallyDrop<Estate>, Analysis)> {
        self.gate.refuse_to_replace(&self.input.inputs, self.baseline.as_deref())?;
        let history = History {
            only_new: self.only_new,
            baseline: self.baseline.as_deref(),
            is_one_cluster: self.input.cluster.is_some(),
        };
        let estate = ManuallyDrop::new(Estate::load(&self.input)?);
        gate::analyse(&estate, &self.gate, &history).map(|analysis| (estate, analysis))
    }
}

pub(super) fn run(Args { format, suggest, subject }: &Args) -> anyhow::Result<Exit> {
    let (estate, mut analysis) = subject.analyse()?;
    if *suggest {
        Fixer::new(&estate, &subject.input)
            .suggest(analysis.issues.iter_mut().filter(|issue| subject.gate.blocks(issue)));
    }
    gate::report(&analysis, &estate, &subject.gate, *format)
}
