//! Writes an analysis, one file for each format.

mod json;
mod redact;
mod text;

use clap::ValueEnum;
use willjoin_model::NeedKind;

pub(crate) use self::redact::Redactor;
pub(crate) use self::text::issues;
use crate::checks::Analysis;
use crate::sim::{Fault, Status, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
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

impl Format {
    /// The report. Text holds colour codes, which the stream that it is written to may strip.
    pub(crate) fn report(self, analysis: &Analysis) -> serde_json::Result<String> {
        match self {
            Self::Text => Ok(text::report(analysis)),
            Self::Json => json::report(analysis),
        }
    }

    pub(crate) fn trace(self, trace: &Trace) -> serde_json::Result<String> {
        match self {
            Self::Text => Ok(text::trace(trace)),
            Self::Json => json::trace(trace),
        }
    }
}

fn kind_name(kind: NeedKind) -> &'static str {
    match kind {
        NeedKind::ApiServer => "api-server",
        NeedKind::Imds => "imds",
        NeedKind::Dns => "dns",
        NeedKind::Egress => "egress",
        NeedKind::Cluster => "cluster",
    }
}
