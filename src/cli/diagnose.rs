//! `willjoin diagnose`: what a failed deploy's log means.

use std::path::PathBuf;

use willjoin_analyzer::checks;
use willjoin_model::Severity;

use super::{Exit, output};
use crate::diagnose;
use crate::estate::Estate;
use crate::input::{self, InputArgs};
use crate::providers::BUILT_IN;
use crate::report;

const EXIT_CODES: &str = "Exit codes: 0 diagnosed, 2 willjoin could not run, 3 the log is not recognised, or no finding explains it";

#[derive(Debug, clap::Args)]
#[command(after_help = EXIT_CODES, mut_arg("inputs", |inputs| inputs.help("The plan or node files that were deployed")))]
pub(super) struct Args {
    /// An Azure activity-log error, an EKS node group's health, or a node's own log; - for standard input
    #[arg(value_name = "LOG")]
    log: PathBuf,

    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    let Some(failure) = diagnose::failure(&input::read_log(&args.log)?, BUILT_IN.clouds) else {
        output::print(&format!(
            "{}: this log is not recognised\nwilljoin reads errors of Azure and of AKS's vmssCSE, health issues of EKS \
             node groups, events of nodes and pods, and logs of the kubelet, kubeadm and OpenShift's Windows daemon\n",
            args.log.display()
        ))?;
        return Ok(Exit::Unknown);
    };
    let summary = report::plain_lines(&format!("{}\n{}", failure.what, failure.why));
    if args.input.is_empty() {
        return output::print(&summary).map(|()| Exit::Pass);
    }
    let estate = Estate::load(&args.input)?;
    let policies = &estate.policies;
    let mut analysis = checks::analyse(&estate.models, &|of| policies.assumptions(of), &estate.evidence()?);
    checks::limits::of_analysis(&analysis).map_err(|limit| estate.redactor.error(&limit))?;
    let errors = analysis.count(Severity::Error);
    analysis.issues.retain(|issue| diagnose::explains(issue, &failure, BUILT_IN.clouds));
    // Beside a certain cause, the lesser findings only distract.
    let gravest = analysis.issues.first().map(|issue| issue.finding.severity);
    analysis.issues.retain(|issue| Some(issue.finding.severity) == gravest);
    analysis.issues.iter_mut().for_each(|issue| estate.follow_back(&mut issue.finding.causes));
    estate.redactor.analysis(&mut analysis);

    let verdict = match (gravest, errors) {
        (Some(Severity::Error), _) => "this explains it:\n",
        (Some(_), _) => "this may explain it:\n",
        (None, 0) => "no finding in the inputs explains it",
        (None, _) => "no finding in the inputs explains it, but `willjoin check` finds other errors",
    };
    output::print(&format!(
        "{}\n{verdict}\n{}",
        estate.redactor.text(&summary),
        report::issues(&analysis.issues)
    ))?;
    Ok(if gravest.is_some() { Exit::Pass } else { Exit::Unknown })
}
