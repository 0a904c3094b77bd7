//! What `check` and `apply` share: analyse the inputs, write the reports, and choose the exit code.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use willjoin_analyzer::checks::{Analysis, Issue, Standing, Verdict};
use willjoin_model::{Severity, Suggestion};

use super::{Exit, output};
use crate::estate::Estate;
use crate::report::{Format, baseline};

#[derive(Debug, clap::Args)]
pub(super) struct GateArgs {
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

impl GateArgs {
    /// Whether a finding is one that a patch is sought for.
    pub(super) fn blocks(&self, issue: &Issue) -> bool {
        let severity = issue.finding.severity;
        issue.standing == Standing::Open
            && (severity == Severity::Error
                || severity == Severity::Warning && self.fail_on == FailOn::Warning)
    }

    pub(super) fn never_fails(&self) -> bool {
        self.fail_on == FailOn::Never
    }

    pub(super) fn has_outputs(&self) -> bool {
        !self.output.is_empty()
    }

    /// Refuses a report that would replace an input. Only a JSON report may take the place of the baseline.
    pub(super) fn refuse_to_replace(
        &self,
        inputs: &[impl AsRef<Path>],
        baseline: Option<&Path>,
    ) -> anyhow::Result<()> {
        for (format, path) in &self.output {
            output::refuse_to_replace(path, inputs, None)?;
            output::refuse_to_replace(path, baseline.filter(|_| *format != Format::Json).as_slice(), None)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Never,
}

/// What to set aside as already there.
#[derive(Default)]
pub(super) struct History<'a> {
    pub(super) only_new: bool,
    pub(super) baseline: Option<&'a Path>,
    /// Whether `--cluster` leaves the baseline's other clusters out on purpose.
    pub(super) is_one_cluster: bool,
}

pub(super) fn run(
    estate: &Estate,
    args: &GateArgs,
    format: Format,
    history: &History<'_>,
) -> anyhow::Result<Exit> {
    report(&analyse(estate, args, history)?, estate, args, format)
}

/// The analysis as reports show it.
pub(super) fn analyse(estate: &Estate, args: &GateArgs, history: &History<'_>) -> anyhow::Result<Analysis> {
    args.refuse_to_replace(
        &estate.run.files.read.iter().map(|file| &file.name).collect::<Vec<_>>(),
        history.baseline,
    )?;
    if history.only_new {
        estate.require_a_change()?;
    }
    let baseline = history.baseline.map(baseline::read).transpose()?;

    let mut analysis = estate.analyse()?;
    let only_new = history.only_new && analysis.open().any(|issue| issue.finding.severity != Severity::Note);
    let bystanders = estate.bystanders();
    if only_new || !bystanders.is_empty() {
        let before = estate.analyse_before()?;
        analysis.drop_unaffected(&bystanders, &before);
        if only_new {
            analysis.keep_introduced(&before);
        }
    }
    analysis.issues.iter_mut().for_each(|issue| estate.follow_back(&mut issue.finding.causes));
    // A baseline has been through the redactor too, so the two are compared in that form.
    estate.redactor.analysis(&mut analysis);
    if let Some(mut baseline) = baseline {
        if history.is_one_cluster {
            baseline.narrow_to(&analysis);
        }
        analysis.compare_with(&baseline);
    }
    estate.ask_for_sources(&mut analysis);
    estate.policies.waive(&mut analysis);
    for issue in
        analysis.issues.iter_mut().filter(|issue| args.blocks(issue) && estate.may_have_patch(&issue.finding))
    {
        issue.suggestion = Some(Suggestion::Untried);
    }
    Ok(analysis)
}

pub(super) fn save_reports(analysis: &Analysis, estate: &Estate, args: &GateArgs) -> anyhow::Result<()> {
    args.output
        .iter()
        .try_for_each(|(format, path)| output::save(path, &format.report(analysis, &estate.run)?))
}

pub(super) fn report(
    analysis: &Analysis,
    estate: &Estate,
    args: &GateArgs,
    format: Format,
) -> anyhow::Result<Exit> {
    // Files first: they are wanted even if nobody reads standard output to its end.
    save_reports(analysis, estate, args)?;
    output::print(&format.report(analysis, &estate.run)?)?;
    Ok(exit(args, analysis))
}

fn exit(args: &GateArgs, analysis: &Analysis) -> Exit {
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
