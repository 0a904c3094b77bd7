//! Writes an analysis, one file for each format.

pub(crate) mod baseline;
mod github;
mod html;
pub(crate) mod json;
mod junit;
mod markdown;
mod policy_entries;
mod probe;
mod prometheus;
mod redact;
mod repository;
mod sarif;
mod text;
mod words;

use clap::ValueEnum;
use jiff::Timestamp;
use willjoin_analyzer::checks::Analysis;
use willjoin_analyzer::sim::{Fault, Status, Step};

pub(crate) use self::probe::run as probe;
pub(crate) use self::redact::Redactor;
pub(crate) use self::repository::Repository;
pub(crate) use self::text::{coverage, fix_account, issues};
pub(crate) use self::words::plain_lines;
use crate::coverage::Coverage;
use crate::files::Files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    /// For people
    Text,
    /// One object, for programs
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for a pipeline's test view
    Junit,
    /// For a pull request's comment
    Markdown,
    /// GitHub Actions annotations
    Github,
    /// One self-contained page
    Html,
    /// Metrics for the textfile collector
    Prometheus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum TraceFormat {
    /// For people
    Text,
    /// One object, for programs
    Json,
}

/// The answer of `willjoin trace`.
pub(crate) struct Trace {
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) status: Status,
    pub(crate) path: Vec<Step>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) assumptions: Vec<String>,
}

/// What a report needs to know of the run, besides its findings.
pub(crate) struct Run {
    pub(crate) now: Timestamp,
    /// The name of the first input.
    pub(crate) input: String,
    pub(crate) repository: Repository,
    /// What was read from each subscription and region.
    pub(crate) coverage: Vec<Coverage>,
    pub(crate) files: Files,
}

impl Format {
    /// The report. Text holds colour codes, which the stream that it is written to may strip.
    pub(crate) fn report(self, analysis: &Analysis, run: &Run) -> anyhow::Result<String> {
        Ok(match self {
            Self::Text => text::report(analysis, run),
            Self::Json => json::report(analysis, run)?,
            Self::Sarif => sarif::report(analysis, run)?,
            Self::Junit => junit::report(analysis)?,
            Self::Markdown => markdown::report(analysis, run),
            Self::Github => github::report(analysis, &run.repository),
            Self::Html => html::report(analysis, run),
            Self::Prometheus => prometheus::report(analysis, run),
        })
    }
}

impl TraceFormat {
    pub(crate) fn trace(self, trace: &Trace) -> serde_json::Result<String> {
        match self {
            Self::Text => Ok(text::trace(trace)),
            Self::Json => json::trace(trace),
        }
    }
}
