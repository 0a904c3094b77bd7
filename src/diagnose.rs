//! Reads the log of a deploy that has failed, and picks out the findings that explain it.

use willjoin_analyzer::checks::{Flow, Issue};
use willjoin_model::{NeedKind, Severity};
use willjoin_records::{Cloud, Clue, Failure, Log};

const KUBEADM_PORT: u16 = 6443;

/// The failure in a log, or `None` if the log is not recognised.
pub(crate) fn failure(text: &str, clouds: &[&dyn Cloud]) -> Option<Failure> {
    let log = Log::new(text);
    let of_clouds = clouds.iter().filter_map(|cloud| cloud.failure(&log));
    willjoin_kubernetes::failures(&log).chain(of_clouds).min_by_key(|failure| failure.reporter)
}

pub(crate) fn explains(
    Issue { finding, flows, .. }: &Issue,
    failure: &Failure,
    clouds: &[&dyn Cloud],
) -> bool {
    let has_topic = |words: &[&str]| words.iter().any(|word| finding.rule.id.contains(word));
    let concerns = |kind| {
        // Without DNS nothing is reached by name, and some faults of the host have no flow.
        flows.iter().any(|flow| flow.kind == kind || (flow.kind == NeedKind::Dns && kind != NeedKind::Imds))
            || (kind == NeedKind::Imds && has_topic(&["metadata", "imds"]))
    };
    match &failure.clue {
        Clue::Settings(names) => {
            finding.causes.iter().any(|cause| names.iter().any(|name| *cause.id == **name))
        }
        _ if finding.severity == Severity::Note => false,
        Clue::Connection { host, port } => {
            // The inputs may not name the API server yet.
            let is_api_server = *port == KUBEADM_PORT || clouds.iter().any(|cloud| cloud.is_api_server(host));
            let kind = if host == "169.254.169.254" {
                Some(NeedKind::Imds)
            } else {
                is_api_server.then_some(NeedKind::ApiServer)
            };
            flows.iter().any(|flow| flow.kind == NeedKind::Dns || goes_to(flow, host, *port))
                || kind.is_some_and(concerns)
        }
        Clue::Need(kind) => concerns(*kind),
        Clue::Topic(words) => has_topic(words),
        Clue::NeedOrTopic(kind, words) => concerns(*kind) || has_topic(words),
        Clue::Anything => finding.severity < Severity::Warning,
    }
}

fn goes_to(flow: &Flow, host: &str, port: u16) -> bool {
    let to = flow.to.to_lowercase();
    flow.port == port && (to == host || to.strip_prefix('*').is_some_and(|domain| host.ends_with(domain)))
}
