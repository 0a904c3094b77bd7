//! `willjoin fix`: all the patches that can be proven, as one diff.

use super::check::Subject;
use super::{Exit, gate, output};
use crate::fix::Fixer;
use crate::report::{self, Format};

const EXIT_CODES: &str = "Exit codes: 0 no error would be left, 1 some would, 2 willjoin could not run";

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES)]
pub(super) struct Args {
    /// Change the files, in place of printing the diff
    #[arg(long)]
    write: bool,
    /// Print the report with each finding's patch, in place of the diff
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    subject: Subject,
}

pub(super) fn run(Args { write, format, subject }: &Args) -> anyhow::Result<Exit> {
    let (estate, mut analysis) = subject.analyse()?;
    let fixer = Fixer::new(&estate, &subject.input);
    if format.is_some() || subject.gate.has_outputs() {
        fixer.suggest(analysis.issues.iter_mut().filter(|issue| subject.gate.blocks(issue)));
    }
    let outcome = fixer.fix_all(analysis.issues.iter().filter(|issue| subject.gate.blocks(issue)));
    gate::save_reports(&analysis, &estate, &subject.gate)?;
    if *write {
        output::replace_all(&outcome.files)?;
    }
    match format {
        Some(format) => output::print(&format.report(&analysis, &estate.run)?)?,
        None if !write => output::print_exactly(&outcome.patch.diff)?,
        None => {}
    }
    let unknowns = analysis.count(willjoin_model::Severity::Unknown);
    output::remark(&report::fix_account(
        &outcome.mended,
        &outcome.left,
        unknowns,
        write.then_some(outcome.files.len()),
    ));
    Ok(if outcome.left.is_empty() || subject.gate.never_fails() { Exit::Pass } else { Exit::Fail })
}
