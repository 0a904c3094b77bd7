//! The account of a run's files.

use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub(crate) struct Files {
    /// In order of name.
    pub(crate) read: Vec<FileRead>,
    /// How many others the directories hold.
    pub(crate) passed_over: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct FileRead {
    /// Its path, as the user would type it.
    pub(crate) name: String,
    pub(crate) kind: FileKind,
}

/// What a file was read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FileKind {
    Plan,
    SavedPlan,
    State,
    Source,
    Snapshot,
    Export,
    ProbeResult,
    ProbeTargets,
    NodeFile,
    InstallerFile,
    Configuration,
}
