//! `willjoin check`: the main job.

use std::path::PathBuf;

use clap::ValueEnum;
use willjoin_model::Severity;

use super::{Exit, output};
use crate::checks::{self, Analysis, Verdict};
use crate::input::{self, InputArgs};
use crate::report::Format;

#[derive(Debug, clap::Args)]
#[command(after_help = super::EXIT_CODES)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,

    /// The format of standard output
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// Also write the report to a file (repeatable)
    #[arg(long, value_name = "FORMAT=FILE", value_parser = parse_output)]
    output: Vec<(Format, PathBuf)>,

    /// The least severity that exits 1
    #[arg(long, value_enum, value_name = "SEVERITY", default_value_t = FailOn::Error)]
    fail_on: FailOn,

    /// Exit 0 when the verdict is unknown
    #[arg(long)]
    allow_unknown: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Never,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    let loaded = input::load(&args.input)?;
    let mut analysis = checks::analyse(&loaded.models);
    loaded.redactor.analysis(&mut analysis);
    output::print(&args.format.report(&analysis)?)?;
    for (format, path) in &args.output {
        output::save(path, &format.report(&analysis)?)?;
    }
    Ok(exit(args, &analysis))
}

fn exit(args: &Args, analysis: &Analysis) -> Exit {
    match (args.fail_on, analysis.verdict()) {
        (FailOn::Never, _) => Exit::Pass,
        (_, Verdict::Fail) => Exit::Fail,
        (FailOn::Warning, _) if analysis.count(Severity::Warning) > 0 => Exit::Fail,
        (_, Verdict::Unknown) if !args.allow_unknown => Exit::Unknown,
        _ => Exit::Pass,
    }
}

fn parse_output(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) =
        text.split_once('=').filter(|(_, file)| !file.is_empty()).ok_or("expected FORMAT=FILE")?;
    Ok((Format::from_str(format, true).map_err(|_| format!("there is no format `{format}`"))?, file.into()))
}
