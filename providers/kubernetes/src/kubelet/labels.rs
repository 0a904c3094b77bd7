//! The labels and taints that a kubelet gives its own node.

use super::fault::Fault;
use super::merged::{Given, Merged};
use super::settings::Distribution;
use crate::document::Node;
use crate::place::is_known;
use crate::rules::{NODE_LABEL_REFUSED, NODE_TAINT_INVALID};
use crate::syntax::{is_in_domain, is_label_value, is_qualified_name};

const RESERVED_DOMAINS: [&str; 2] = ["kubernetes.io", "k8s.io"];
const OWN_DOMAINS: [&str; 2] = ["kubelet.kubernetes.io", "node.kubernetes.io"];
const OWN_LABELS: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];
/// Red Hat's kubelet lets these roles through, and no others (`well_known_openshift_labels.go`).
const OPENSHIFT_ROLES: [&str; 5] = ["arbiter", "control-plane", "etcd", "master", "worker"];
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
/// Before this minor the kubelet started with a malformed label, and the API server refused its node
/// (kubernetes/kubernetes#109262).
const SYNTAX_CHECKED_FROM: u16 = 25;

pub(super) fn check(merged: &Merged, faults: &mut Vec<Fault>) {
    for (key, (given, value)) in merged.entries("--node-labels").into_iter().filter(|(key, _)| is_known(key))
    {
        let place = given.place();
        let fault = |reason| Fault::exit(&NODE_LABEL_REFUSED, key, &place, reason).with(&given.name, &place);
        if is_reserved(key, merged.build.distribution) {
            faults.push(
                fault(format!("a node may not give itself the label {key}"))
                    .logging("unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels"),
            );
        } else if !is_qualified_name(key) || !(value.is_placeholder() || is_label_value(value.text())) {
            let part = if is_qualified_name(key) { "value" } else { "key" };
            let log = if merged.build.minor() >= SYNTAX_CHECKED_FROM {
                "invalid node labels"
            } else {
                "Unable to register node"
            };
            let fix = "use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";
            faults.push(fault(format!("the label {key} has a malformed {part}")).logging(log).fix(fix));
        }
    }
    faults.extend(merged.items("registerWithTaints").filter_map(|(given, taint)| check_taint(given, taint)));
}

fn is_reserved(key: &str, distribution: Distribution) -> bool {
    let Some((prefix, name)) = key.split_once('/') else { return false };
    let is_openshift_role = distribution == Distribution::OpenShift
        && prefix == "node-role.kubernetes.io"
        && OPENSHIFT_ROLES.contains(&name);
    RESERVED_DOMAINS.iter().any(|domain| is_in_domain(prefix, domain))
        && !OWN_DOMAINS.iter().any(|domain| is_in_domain(prefix, domain))
        && !OWN_LABELS.contains(&key)
        && !is_openshift_role
}

fn check_taint(given: &Given, taint: &Node) -> Option<Fault> {
    let fault = |key: &str, complaint: &str| {
        let place = given.place_of(taint);
        Fault::exit(&NODE_TAINT_INVALID, key, &place, format!("the taint {key} {complaint}"))
            .with(&given.name, &place)
    };
    let (key, value, effect) = if given.is_flag() {
        let (pair, effect) = taint.text().split_once(':').unwrap_or((taint.text(), ""));
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        (key, value, effect)
    } else if taint.entries().is_empty() && !taint.is_placeholder() {
        return Some(given.fault(&NODE_TAINT_INVALID, "must list objects with a key and an effect"));
    } else {
        (taint.get("key").text(), taint.get("value").text(), taint.get("effect").text())
    };
    if taint.is_placeholder() && (effect.is_empty() || !is_known(effect)) {
        None
    } else if is_known(effect) && !EFFECTS.contains(&effect) {
        Some(fault(key, "needs the effect NoSchedule, PreferNoSchedule or NoExecute"))
    } else if is_known(key) && !is_qualified_name(key) {
        Some(fault(key, "has a malformed key"))
    } else {
        (is_known(value) && !is_label_value(value)).then(|| fault(key, "has a malformed value"))
    }
}
