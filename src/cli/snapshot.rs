//! `willjoin snapshot`: read the clouds now, to check without credentials later.

use std::path::PathBuf;

use willjoin_records::FileKind;

use super::{Exit, output};
use crate::input;
use crate::providers::{AUDIT_FLAGS, LiveArgs};
use crate::report;

const EXIT_CODES: &str = "Exit codes: 0 written, 2 willjoin could not run, 3 written, but some reads failed";

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES, mut_arg("live", |live| live.hide(true)))]
pub(super) struct Args {
    /// Plans or states, whose surroundings are read
    #[arg(value_name = "INPUT", required_unless_present_any = AUDIT_FLAGS)]
    inputs: Vec<PathBuf>,

    /// Where to write it [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Where the plan's .tf files are [default: the plan's directory]
    #[arg(long, value_name = "DIR")]
    source_dir: Option<PathBuf>,

    #[command(flatten)]
    live: LiveArgs,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    args.output
        .iter()
        .try_for_each(|path| output::refuse_to_replace(path, &args.inputs, Some(FileKind::Snapshot)))?;
    let (scopes, coverage) = input::read_clouds(&args.inputs, args.source_dir.as_deref(), &args.live)?;
    anyhow::ensure!(
        !scopes.is_empty(),
        "there is nothing to read: give --azure, --aws, or a plan that uses them"
    );
    let text = willjoin_records::snapshot::print(&scopes)?;
    match &args.output {
        Some(path) => output::save(path, &text)?,
        None => output::print(&text)?,
    }
    output::remark(&report::coverage(&coverage));
    Ok(if coverage.iter().all(|scope| scope.gaps.is_empty()) { Exit::Pass } else { Exit::Unknown })
}
