//! The account of a run's files.

use serde::Serialize;
use willjoin_records::FileKind;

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
    /// What it was read as.
    #[cfg_attr(test, schemars(with = "String", extend("enum" = [
        "plan", "saved-plan", "state", "source", "snapshot", "export", "probe-result", "probe-targets", "node-file",
        "installer-file", "configuration", "template",
    ])))]
    pub(crate) kind: FileKind,
}
