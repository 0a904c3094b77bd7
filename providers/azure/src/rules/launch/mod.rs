//! Nodes that are never launched: what the plan shows of it, and what the subscription's answers foretell.

mod encryption;
mod governance;
mod order;
mod ports;
mod quota;
mod sizes;
mod versions;

use std::collections::BTreeSet;

use serde_json::Value as Json;
use willjoin_model::{Model, Quota};
use willjoin_records::{Provenance, Reading, Scope};

use super::identity::{self, Grants};
use crate::aks::Aks;
use crate::id;
use crate::inventory::Inventory;
use crate::observed::launch::{Call, USAGES};

/// One cluster, and what its subscription said.
struct Outlook<'a> {
    inventory: &'a Inventory,
    aks: &'a Aks<'a>,
    /// With the cluster's region.
    scope: Option<(&'a Scope, &'a str)>,
    not_checked: &'a mut BTreeSet<String>,
}

pub(crate) fn foresee<'i>(
    model: &mut Model,
    inventory: &'i Inventory,
    clusters: &'i [Aks<'i>],
    readings: &[Reading],
    is_audit: bool,
) {
    let (mut not_checked, mut quotas, grants) = (BTreeSet::new(), Vec::new(), Grants::new(inventory));
    for aks in clusters {
        let scope = scope_of(aks, readings).zip(aks.region().ok());
        if scope.is_none() {
            not_checked
                .insert("Azure quota, sizes by region, locks and Azure Policy, which need --live".to_owned());
        }
        let mut outlook = Outlook { inventory, aks, scope, not_checked: &mut not_checked };
        let findings = &mut model.findings;
        findings.extend(
            outlook.version().into_iter().chain(outlook.outbound_ports()).chain(outlook.disk_key(&grants)),
        );
        findings.extend(outlook.registration().into_iter().chain(outlook.locks()).chain(outlook.policy()));
        for pool in &aks.pools {
            findings.extend(outlook.size(pool));
            outlook.quotas(pool).into_iter().for_each(|quota| quota.draw_on(&mut quotas));
        }
        model.prerequisites.extend(
            order::prerequisites(inventory, aks)
                .into_iter()
                .chain(identity::prerequisite(inventory, &grants, aks)),
        );
    }
    model.findings.extend(Quota::judge_all(&quotas, is_audit));
    model.not_checked.extend(not_checked);
}

/// A new cluster's subscription may be left to the environment. It is then the one that was asked about its region.
fn scope_of<'r>(aks: &Aks<'_>, readings: &'r [Reading]) -> Option<&'r Scope> {
    let scopes = || {
        readings
            .iter()
            .map(|own| &own.scope)
            .filter(|own| own.cloud == crate::NAME && own.source != Provenance::Export)
    };
    let (subscription, _) = id::split_subscription(&aks.cluster.id)?;
    if !subscription.starts_with([id::UNKNOWN_SUBSCRIPTION, '{']) {
        return scopes().find(|own| own.name == subscription);
    }
    let mut asked = scopes().filter(|own| own.listing(USAGES.name, aks.region().ok()).is_some());
    asked.next().filter(|_| asked.next().is_none())
}

impl<'a> Outlook<'a> {
    fn region(&self) -> Option<&'a str> {
        self.scope.map(|(_, region)| region)
    }

    /// A call's items. Without them, its subject is named as not checked.
    fn answer(&mut self, call: &Call, of: Option<&str>) -> Option<&'a [Json]> {
        let (scope, _) = self.scope?;
        let items = scope.whole(call.name, of);
        if items.is_none() {
            self.not_checked
                .insert(format!("{} in {}, which needs {}/read", call.subject, scope.name, call.name));
        }
        items
    }
}
