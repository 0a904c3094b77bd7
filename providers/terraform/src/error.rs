//! Why an input could not be read.

use willjoin_model::Location;

use crate::Limit;

/// Why an input could not be read. The message gives the cause, and never quotes the input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text holds neither a plan nor a state.
    #[error("it is not a Terraform plan or state; make one with `terraform show -json PLANFILE`")]
    NotTerraform,
    /// The JSON ends early.
    #[error("its JSON is cut short; write it again with `terraform show -json`")]
    CutShort,
    /// The JSON is invalid, or not shaped as Terraform writes it.
    #[error("its JSON is not as Terraform writes it, at line {line}, column {column}")]
    Malformed {
        /// Counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
    },
    /// A file of a root module that has no plan is unreadable, or is not HCL.
    #[error("{}it does not parse; `terraform validate` says why", .0.as_ref().map(|at| format!("{}:{}: ", at.file, at.line)).unwrap_or_default())]
    SourceUnusable(Option<Location>),
    /// A file of variables is unreadable, or is not HCL or JSON.
    #[error("{0}: it cannot be read as a file of variables")]
    VariableFile(String),
    /// The input is larger or deeper than we follow.
    #[error("{}{limit}", .location.as_ref().map(|at| format!("{}:{}: ", at.file, at.line)).unwrap_or_default())]
    OverLimit {
        /// Which limit.
        limit: Limit,
        /// The source line that passed it.
        location: Option<Location>,
    },
    /// One document follows another. Reading only the first would hide the rest.
    #[error("it holds more than one plan or state; give each as a file of its own")]
    Several,
    /// The format's major version is not one that we read.
    #[error("its format version is {found}, and this willjoin reads version {supported}")]
    Version {
        /// The input's major version.
        found: u64,
        /// The newest major version that we read.
        supported: u64,
    },
    /// Planning failed, so the plan holds only part of the changes.
    #[error("Terraform stopped with an error while making this plan; fix that error and plan again")]
    Errored,
    /// The saved plan's archive cannot be opened.
    #[error("the saved plan is damaged, cut short or encrypted")]
    Archive,
    /// The directory given for the sources cannot be listed.
    #[error("its source directory {directory} cannot be read: {cause}")]
    SourceDirectory {
        /// The directory as given.
        directory: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The program that made a saved plan could not turn it into JSON.
    #[error(
        "a saved plan is read through `{program} show -json`, which {failure}; \
         run that command where the plan was made, and give its output together with the saved plan"
    )]
    Show {
        /// `terraform` or `tofu`.
        program: &'static str,
        /// What went wrong.
        failure: String,
    },
}

impl From<Limit> for Error {
    fn from(limit: Limit) -> Self {
        Self::OverLimit { limit, location: None }
    }
}
