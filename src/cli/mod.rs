//! The command line, one file for each subcommand.

mod apply;
mod check;
mod completions;
mod diagnose;
mod explain;
mod fix;
mod gate;
mod output;
mod probe;
mod snapshot;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Says, before terraform apply, whether anything will stop a Kubernetes cluster's nodes from joining
#[derive(Debug, Parser)]
#[command(name = "willjoin", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 no blocker found, 1 blocked, 2 willjoin could not run, 3 unknown";

#[derive(Debug, Subcommand)]
enum Command {
    /// Check every cluster in the inputs
    Check(check::Args),
    /// Print or write the patches that mend the errors, each proven by simulating again
    Fix(fix::Args),
    /// Plan, check, and apply that very plan
    Apply(apply::Args),
    /// Follow one flow, hop by hop
    Trace(trace::Args),
    /// Save what the clouds hold, to check without credentials later
    Snapshot(snapshot::Args),
    /// Try what nodes need from a machine in their subnet, as evidence for check
    Probe(probe::Args),
    /// Say what a failed deploy's log means, and which finding explains it
    Diagnose(diagnose::Args),
    /// Describe a rule, or list them all
    Explain(explain::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Pass,
    Fail,
    CouldNotRun,
    Unknown,
    /// Terraform's own code, passed on.
    Terraform(u8),
}

pub(crate) fn run() -> ExitCode {
    output::survive_size_limit();
    let result = match Cli::parse().command {
        Command::Check(args) => check::run(&args),
        Command::Fix(args) => fix::run(&args),
        Command::Apply(args) => apply::run(&args),
        Command::Trace(args) => trace::run(&args),
        Command::Snapshot(args) => snapshot::run(&args),
        Command::Probe(args) => probe::run(&args),
        Command::Diagnose(args) => diagnose::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Completions(args) => completions::run::<Cli>(&args),
    };
    let exit = result.unwrap_or_else(|error| {
        output::remark(&crate::report::plain_lines(&format!("error: {error:#}")));
        Exit::CouldNotRun
    });
    ExitCode::from(match exit {
        Exit::Pass => 0,
        Exit::Fail => 1,
        Exit::CouldNotRun => 2,
        Exit::Unknown => 3,
        Exit::Terraform(code) => code,
    })
}
