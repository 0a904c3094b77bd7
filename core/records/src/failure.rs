//! What the log of a failed deploy says.

use willjoin_model::NeedKind;

#[derive(Debug)]
pub struct Failure {
    pub reporter: Reporter,
    /// The step that failed, with its code.
    pub what: String,
    /// The host, port or setting that it failed on.
    pub why: String,
    pub clue: Clue,
}

/// Whose words a failure is taken from, the most exact first. One log often quotes several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reporter {
    /// The kubelet names a setting.
    KubeletSetting,
    /// The script that sets the node up gives an exit code.
    SetupScript,
    /// A program on the node names a request.
    Request,
    /// The service reports on a whole pool.
    Service,
    /// The kubelet says only that it stopped.
    Kubelet,
}

/// What a finding must concern in order to explain a failure.
#[derive(Debug, PartialEq, Eq)]
pub enum Clue {
    /// A flow to this host.
    Connection { host: String, port: u16 },
    /// Any flow of this kind.
    Need(NeedKind),
    /// One of these flags, gates, fields or labels.
    Settings(Vec<String>),
    /// A rule whose id has one of these words.
    Topic(&'static [&'static str]),
    /// Either of the two.
    NeedOrTopic(NeedKind, &'static [&'static str]),
    /// The log does not say, so any blocker may be the cause.
    Anything,
}

impl Clue {
    pub fn connection(host: &str, port: u16) -> Self {
        Self::Connection { host: host.to_lowercase(), port }
    }
}
