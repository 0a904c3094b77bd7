//! Versions and kubelet settings, judged by the node checks.

use willjoin_kubernetes::{Settings, skipped_minor, upgrade_defects, version_skew};
use willjoin_model::{Finding, Severity, Version};

use crate::aks::Aks;
use crate::inventory::{KubeletSetting, Pool};

/// A version that AKS offers, as of August 2026, for a cluster that names none.
const DEFAULT_VERSION: &str = "1.34";

pub(super) fn check(aks: &Aks<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    // Long-term support allows a jump to the next long-term version, but no way back.
    let upgrade = aks.upgrade().filter(|(from, to)| !aks.settings().is_long_term_support || to < from);
    findings.extend(upgrade.and_then(|(from, to)| skipped_minor(from, to, &aks.settings().version_at)));
    for pool in &aks.pools {
        let version = aks.version_of(pool);
        let skew = aks
            .version()
            .zip(version)
            .and_then(|(control_plane, own)| version_skew(control_plane, own, &pool.origin));
        // Unlike Kubernetes itself, AKS enforces the policy.
        let severity = if aks.upgrade().is_some() { Severity::Error } else { aks.refusal() };
        findings.extend(skew.map(|finding| Finding { severity, ..finding }.cause(&aks.cluster.origin)));
        if let Some((from, to)) = aks.upgrade_of(pool) {
            findings.extend(upgrade_defects("aks", pool.data.os, from, to, &pool.origin));
        }
        findings.extend(kubelet(&pool.data, version.or(aks.version())));
    }
    findings.into_iter().map(|finding| finding.in_cluster(&aks.cluster.origin)).collect()
}

pub(super) fn kubelet(pool: &Pool, version: Option<Version>) -> Vec<Finding> {
    if pool.kubelet.is_empty() {
        return Vec::new();
    }
    let mut settings = Settings::default();
    for (setting, written) in &pool.kubelet {
        match setting {
            KubeletSetting::Label(key, value) => settings.label(key, value, written),
            KubeletSetting::Taint(taint) => settings.taint(taint, written),
            KubeletSetting::Field(field, value) => settings.field(field, value, written),
        };
    }
    willjoin_kubernetes::check(&settings, version.or(Version::parse(DEFAULT_VERSION)), pool.os)
}
