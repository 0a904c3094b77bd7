//! Whether AKS offers the version that a cluster is to get: by the region's own list, or else by the calendar.

use serde_json::Value as Json;
use willjoin_kubernetes::{VERSION_OUT_OF_SUPPORT, VersionRequest};
use willjoin_model::{Finding, Severity, Version};

use super::Outlook;
use crate::observed::arm::{at, items, text};
use crate::observed::launch::{UPGRADES, VERSIONS};

impl Outlook<'_> {
    pub(super) fn version(&mut self) -> Option<Finding> {
        let (aks, settings) = (self.aks, self.aks.settings());
        let upgrade = aks.upgrade().filter(|(from, to)| {
            from.minor() != to.minor() || to.patch().is_some() && from.patch().is_some()
        });
        let version = aks.version().filter(|_| aks.cluster.is_new() || upgrade.is_some())?;
        let Some(offered) = self.answer(&VERSIONS, self.region()).filter(|all| !all.is_empty()) else {
            let planned_at = self.inventory.planned_at.as_deref();
            let request = VersionRequest {
                service: "aks",
                version,
                is_long_term: settings.is_long_term_support,
                planned_at,
            };
            let is_patch = upgrade.is_some_and(|(from, to)| from.minor() == to.minor());
            return request
                .judge(&settings.version_at)
                .filter(|_| !is_patch)
                .map(|finding| finding.in_cluster(&aks.cluster.origin));
        };
        let label = not_offered(offered, version, settings.is_long_term_support).or_else(|| {
            let profile = upgrade.and_then(|_| self.answer(&UPGRADES, Some(&aks.cluster.id)))?.first()?;
            let targets: Vec<_> = items(profile, "controlPlaneProfile.upgrades")
                .iter()
                .map(|own| text(own, "kubernetesVersion"))
                .collect();
            let is_target = |own: &&str| {
                Version::parse(own).is_some_and(|own| {
                    own.minor() == version.minor()
                        && version.patch().is_none_or(|patch| own.patch() == Some(patch))
                })
            };
            (!targets.iter().any(is_target))
                .then(|| format!("the cluster can move only to: {}", targets.join(", ")))
        })?;
        let finding = aks.finding(
            &VERSION_OUT_OF_SUPPORT,
            Severity::Error,
            format!("AKS will not give {} the version {version}", aks.name()),
        );
        Some(
            finding
                .cause(&settings.version_at)
                .label(label)
                .symptom("K8sVersionNotSupported")
                .fix("choose one that `az aks get-versions` lists"),
        )
    }
}

fn not_offered(offered: &[Json], version: Version, is_long_term: bool) -> Option<String> {
    let minor =
        offered.iter().find(|own| text(own, "version") == Version::of_minor(version.minor()).to_string());
    let has_patch = |own: &&Json| {
        version.patch().is_none() || at(own, "patchVersions").get(version.to_string()).is_some()
    };
    let Some(minor) = minor.filter(has_patch) else { return Some("the region does not offer it".to_owned()) };
    let plans = items(minor, "capabilities.supportPlan");
    let is_long_term_only = !plans.is_empty() && plans.iter().all(|plan| plan == "AKSLongTermSupport");
    (is_long_term_only && !is_long_term).then(|| "it is offered only with long-term support".to_owned())
}
