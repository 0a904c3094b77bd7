//! What is wrong with a node class or a NodePool by itself, mostly as the rules of their CRDs have it.

use willjoin_model::{Finding, Severity};
use willjoin_records::Node;

use super::ids::{Ids, ROLE};
use super::node_classes::{alias_of, family_named};
use crate::inventory::Launcher;
use crate::registry::{CLASS_REFUSED, CLASS_SELECTS_NOTHING};

const ALIASES: [&str; 6] = ["al2", "al2023", "bottlerocket", "windows2019", "windows2022", "windows2025"];
/// The keys in Karpenter's domain that a pool may set.
const OWN_LABELS: [&str; 2] = ["karpenter.sh/capacity-type", "karpenter.sh/do-not-sync-taints"];
/// How the keys in the domain of its AWS provider start.
const PROVIDER_LABELS: [&str; 3] = ["capacity-reservation", "ec2nodeclass", "instance-"];

fn refused(name: &str, at: &Node<'_>, label: &str) -> Finding {
    let message = format!("the API server will refuse {name}: {label}");
    Finding::new(&CLASS_REFUSED, Severity::Error, message).cause(&at.origin()).label(label)
}

pub(super) fn of_class<'a>(class: &Node<'a>, launcher: Launcher, name: &str, ids: &Ids<'a>) -> Vec<Finding> {
    let spec = class.at("spec");
    let selectors = ["subnetSelectorTerms", "securityGroupSelectorTerms"];
    let mut faults: Vec<(Node<'_>, String)> = Vec::new();
    // One with neither is a patch, and the rest of it is elsewhere.
    if selectors.iter().any(|key| !spec.at(key).is_absent()) {
        faults.extend(
            selectors
                .iter()
                .filter(|key| spec.at(key).is_absent())
                .map(|key| (spec.clone(), format!("it has no {key}"))),
        );
        let given = ["role", "instanceProfile"].map(|key| spec.at(key));
        if given.iter().all(Node::is_absent) || given.iter().all(|own| own.known_text().is_some()) {
            faults.push((spec.at("role"), "it must have one of role and instanceProfile".to_owned()));
        }
        let is_v1 = class.at("apiVersion").known_text().is_some_and(|api| api.ends_with("/v1"));
        if launcher == Launcher::Karpenter && is_v1 {
            faults.extend(of_images(&spec).map(|(at, label)| (at, label.to_owned())));
        }
    }
    for term in selectors.iter().flat_map(|key| spec.at(key).items().unwrap_or_default()) {
        if term.entries().is_ok_and(|keys| {
            ["id", "name", "tags"].iter().filter(|own| keys.iter().any(|(key, _)| key == *own)).count() != 1
        }) {
            faults.push((term, "a term must have one of id, name and tags".to_owned()));
        }
    }
    for (signal, period) in spec.at("kubelet.evictionSoftGracePeriod").entries().unwrap_or_default() {
        if spec.at("kubelet.evictionSoft").get(&signal).is_absent() {
            faults.push((period, format!("{signal} has a grace period and no evictionSoft")));
        }
    }
    let refusals = faults.iter().map(|(at, label)| refused(name, at, label));
    refusals.chain(of_role(&spec.at("role"), name, ids)).collect()
}

fn of_images<'a>(spec: &Node<'a>) -> Option<(Node<'a>, &'static str)> {
    let (list, family) = (spec.at("amiSelectorTerms"), spec.at("amiFamily"));
    let terms = list.items().ok()?;
    let Some(term) = terms.iter().find(|term| !term.at("alias").is_absent()) else {
        let label = if terms.is_empty() {
            "it has no amiSelectorTerms"
        } else {
            "it has neither an alias nor an amiFamily"
        };
        return (terms.is_empty() || family.is_absent()).then_some((list, label));
    };
    let ((alias, version), word) = (alias_of(term)?, family.word_or("custom").ok()?);
    let label = if terms.len() > 1 {
        "an alias must be its only image term"
    } else if !ALIASES.contains(&&*alias) || version.is_empty() {
        "an alias must be a family such as al2023, then @ and a version"
    } else if alias.starts_with("windows") && version != "latest" && !version.contains('?') {
        "an alias for Windows must end in @latest"
    } else if word != "custom" && (word != alias || family_named(&word).is_none()) {
        return Some((family, "its amiFamily is not that of its alias"));
    } else {
        return None;
    };
    Some((term.at("alias"), label))
}

/// terraform-aws-eks names its role by a prefix, and people copy that.
fn of_role<'a>(role: &Node<'a>, name: &str, ids: &Ids<'a>) -> Option<Finding> {
    let text = role.known_text()?;
    let fault = |label: &str| {
        let message = format!("{name} names a role that does not exist, so no node is launched");
        Finding::new(&CLASS_SELECTS_NOTHING, Severity::Error, message).cause(&role.origin()).label(label)
    };
    if text.starts_with("arn:") {
        return Some(fault("is an ARN, where a name is wanted").fix("give the role's name"));
    }
    let is = |value: &willjoin_records::Value| {
        value.as_str().is_some_and(|own| own.trim_end_matches('-') == text.trim_end_matches('-'))
    };
    let meant = ids.of_kind(ROLE).find(|own| own.is_kept() && is(own.after("name_prefix")))?;
    let exists = ids.of_kind(ROLE).any(|own| is(own.after("name")));
    let fix = "name the role by reference, or give it a name in place of its name_prefix";
    (!exists).then(|| fault("is only the prefix of a role's name").cause(&meant.origin()).fix(fix))
}

pub(super) fn of_pool(template: &Node<'_>, name: &str) -> Vec<Finding> {
    let labels = template.at("metadata.labels").entries().unwrap_or_default();
    let requirements = template.at("spec.requirements").items().unwrap_or_default();
    let required = requirements.into_iter().filter_map(|own| Some((own.at("key").known_text()?, own)));
    let is_restricted = |key: &str| match key.split_once('/') {
        Some(("karpenter.sh", _)) => !OWN_LABELS.contains(&key),
        Some(("karpenter.k8s.aws", rest)) => !PROVIDER_LABELS.iter().any(|start| rest.starts_with(start)),
        _ => key == "kubernetes.io/hostname",
    };
    let restricted = labels.into_iter().chain(required).filter(|(key, _)| is_restricted(key));
    restricted.map(|(key, at)| refused(name, &at, &format!("a pool may not set {key}"))).collect()
}
