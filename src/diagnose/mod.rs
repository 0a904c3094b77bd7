//! Reads the log of a deploy that has failed, and picks out the findings that explain it.

mod aks;
mod eks;
mod log;
mod node;

use willjoin_model::{NeedKind, Severity};

use self::log::Log;
use crate::checks::{Flow, Issue};

/// What a log says went wrong.
#[derive(Debug)]
pub(crate) struct Failure {
    /// The step that failed, with its code.
    pub(crate) what: String,
    /// The host, port or setting that it failed on.
    pub(crate) why: String,
    clue: Clue,
}

/// What a finding must concern in order to explain a failure.
#[derive(Debug, PartialEq, Eq)]
enum Clue {
    /// A flow to this host, or of this kind where the inputs cannot name the host yet.
    Connection { host: String, port: u16, kind: Option<NeedKind> },
    /// Any flow of this kind.
    Need(NeedKind),
    /// One of these flags, gates, fields or labels.
    Settings(Vec<String>),
    /// A rule whose id has one of these words.
    Topic(&'static [&'static str]),
    /// The log does not say, so any blocker may be the cause.
    Anything,
}

impl Failure {
    /// The failure in a log, or `None` if the log is not recognised.
    pub(crate) fn of(text: &str) -> Option<Self> {
        let log = Log::new(text);
        // A kubelet's own words are more exact than those of the script that started it.
        node::refused_setting(&log)
            .or_else(|| aks::failure(&log))
            .or_else(|| node::failed_request(&log))
            .or_else(|| eks::failure(&log))
            .or_else(|| node::stopped_kubelet(&log))
    }

    pub(crate) fn is_explained_by(&self, Issue { finding, flows, .. }: &Issue) -> bool {
        let has_topic = |words: &[&str]| words.iter().any(|word| finding.rule.id.contains(word));
        let concerns = |kind| {
            // Without DNS nothing is reached by name, and some faults of the host have no flow.
            flows
                .iter()
                .any(|flow| flow.kind == kind || (flow.kind == NeedKind::Dns && kind != NeedKind::Imds))
                || (kind == NeedKind::Imds && has_topic(&["metadata", "imds"]))
        };
        match &self.clue {
            Clue::Settings(names) => {
                finding.causes.iter().any(|cause| names.iter().any(|name| *cause.id == **name))
            }
            _ if finding.severity == Severity::Note => false,
            Clue::Connection { host, port, kind } => {
                flows.iter().any(|flow| flow.kind == NeedKind::Dns || goes_to(flow, host, *port))
                    || kind.is_some_and(concerns)
            }
            Clue::Need(kind) => concerns(*kind),
            Clue::Topic(words) => has_topic(words),
            Clue::Anything => finding.severity < Severity::Warning,
        }
    }
}

fn goes_to(flow: &Flow, host: &str, port: u16) -> bool {
    let to = flow.to.to_lowercase();
    flow.port == port && (to == host || to.strip_prefix('*').is_some_and(|domain| host.ends_with(domain)))
}

impl Clue {
    fn connection(host: &str, port: u16) -> Self {
        let host = host.to_lowercase();
        let is_api_server =
            port == 6443 || host.ends_with(".azmk8s.io") || host.ends_with(".eks.amazonaws.com");
        let kind = if host == "169.254.169.254" {
            Some(NeedKind::Imds)
        } else {
            is_api_server.then_some(NeedKind::ApiServer)
        };
        Self::Connection { host, port, kind }
    }
}
