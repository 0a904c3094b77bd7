//! Nodes that are never launched. What a plan shows is judged like any rule; the rest needs the account's answers.

pub(super) mod disks;
mod key_policy;
pub(super) mod keys;
mod quota;
pub(super) mod tags;

use std::collections::BTreeSet;

use serde_json::Value as Json;
use willjoin_model::shared_rules::SIZE_UNAVAILABLE;
use willjoin_model::{Finding, Model, Quota, Severity};
use willjoin_records::{Provenance, Reading, Scope};

use super::permissions::Rights;
use super::{add, warning};
use crate::eks::{Eks, Pool, PoolKind};
use crate::inventory::Zone;
use crate::observed::{Fields, account_and_region, launch};
use crate::registry::{ROLE_LACKS_PERMISSION, UPGRADE_NOT_READY};

/// One cluster, and what its account said of its region.
struct Outlook<'a, 'i> {
    eks: &'a Eks<'i>,
    scope: &'a Scope,
    not_checked: &'a mut BTreeSet<String>,
}

/// Adds what the readings foretell, and names what they could not.
pub(crate) fn foresee(model: &mut Model, clusters: &[Eks<'_>], readings: &[Reading], is_audit: bool) {
    let (mut not_checked, mut quotas) = (BTreeSet::new(), Vec::new());
    for eks in clusters {
        not_checked.extend(unseen_in_inputs(eks));
        let Some(scope) = scope_of(eks, readings) else {
            not_checked.insert("AWS quota, instance types by zone, free addresses, default disk encryption and organisation policy, which need --live".to_owned());
            continue;
        };
        let mut outlook = Outlook { eks, scope, not_checked: &mut not_checked };
        let mut findings = outlook.insights();
        outlook.answer(launch::ENCRYPTION_BY_DEFAULT, None, "default disk encryption");
        outlook.answer(launch::DEFAULT_KEY, None, "the default key of disks");
        for pool in eks.pools.iter().filter(|pool| pool.is_ec2()) {
            findings.extend(outlook.organisation(pool));
            if matches!(pool.kind, PoolKind::Karpenter(_)) {
                outlook.not_checked.insert("the quota for the nodes that Karpenter launches".to_owned());
                continue;
            }
            findings.extend(outlook.offerings(pool));
            [outlook.vcpus(pool), outlook.addresses(pool)]
                .into_iter()
                .flatten()
                .for_each(|own| own.draw_on(&mut quotas));
        }
        findings.into_iter().for_each(|finding| add(&mut model.findings, finding, &eks.cluster.origin));
    }
    let has_quota = !not_checked.iter().any(|phrase| phrase.starts_with(quota::SUBJECT));
    model.findings.extend(Quota::judge_all(&quotas, is_audit && has_quota));
    model.not_checked.extend(not_checked);
}

fn scope_of<'r>(eks: &Eks<'_>, readings: &'r [Reading]) -> Option<&'r Scope> {
    let fits =
        |own: Option<&str>, wanted: Option<&str>| own.zip(wanted).is_none_or(|(own, wanted)| own == wanted);
    let mut found = readings.iter().map(|reading| &reading.scope).filter(|scope| {
        let (account, region) = account_and_region(&scope.name);
        scope.cloud == crate::NAME
            && scope.source != Provenance::Export
            && fits(account, eks.account())
            && fits(region, eks.region().as_deref())
    });
    found.next().filter(|_| found.next().is_none())
}

fn unseen_in_inputs(eks: &Eks<'_>) -> Vec<String> {
    let (mut phrases, inventory) = (Vec::new(), eks.inventory);
    let has_role = eks.settings().role.as_ref().is_ok_and(|id| inventory.roles.get(id).is_some());
    phrases.extend(
        (eks.cluster.is_new() && !has_role)
            .then(|| format!("the role of {}, which is not in the inputs", eks.cluster.name)),
    );
    for pool in &eks.pools {
        let keys = || {
            format!(
                "access to the disk key of {}, which needs its policy: kms:DescribeKey and kms:GetKeyPolicy, with --live",
                pool.name
            )
        };
        phrases.extend(keys::has_unseen_key(eks, pool).then(keys));
        let role = pool
            .role(inventory)
            .ok()
            .flatten()
            .filter(|id| inventory.roles.get(id).is_some_and(|own| own.data.boundary != Ok(None)));
        let rights = role
            .and_then(|id| Rights::of(inventory, &id, pool.origin).ok())
            .filter(|own| own.boundary().is_err());
        phrases.extend(
            rights.map(|own| {
                format!("the permissions boundary of {}, which is not in the inputs", own.role.name)
            }),
        );
    }
    phrases
}

impl<'a> Outlook<'a, '_> {
    /// A call's items. Without them, `subject` is named as not checked.
    fn answer(&mut self, call: &str, of: Option<&str>, subject: &str) -> Option<&'a [Json]> {
        let items = self.scope.whole(call, of);
        if items.is_none() {
            let permission = self
                .scope
                .listing(call, of)
                .and_then(|own| own.gap.as_ref())
                .map_or(call, |gap| &gap.permission);
            self.not_checked.insert(format!("{subject} in {}, which needs {permission}", self.scope.name));
        }
        items
    }

    fn zones_of(&self, pool: &Pool<'_>) -> Option<BTreeSet<&'a str>> {
        let zone = |id| match &self.eks.inventory.subnets.get(id)?.data.zone {
            Ok(Zone::Name(name)) => Some(&**name),
            _ => None,
        };
        pool.subnets.as_ref().ok()?.iter().map(|id| zone(id)).collect()
    }

    fn offerings(&mut self, pool: &Pool<'_>) -> Option<Finding> {
        let (types, mut lacking) = (quota::instance_types(pool), self.zones_of(pool)?);
        let zones = lacking.len();
        for kind in &types {
            let offered =
                self.answer(launch::OFFERINGS, Some(kind), "instance types by zone")?.texts("Location");
            lacking.retain(|zone| !offered.contains(zone));
        }
        let is_fatal = lacking.len() == zones && self.eks.makes_nodes(pool);
        let message = format!(
            "AWS offers no instance type of {} in {}",
            pool.name,
            Vec::from_iter(lacking.iter().copied()).join(" or ")
        );
        let finding = Finding::new(
            &SIZE_UNAVAILABLE,
            if is_fatal { Severity::Error } else { Severity::Warning },
            message,
        );
        let finding = finding.cause(pool.origin).label(format!("asks for {}", types.join(" or ")));
        (!lacking.is_empty() && !types.is_empty())
            .then(|| finding.symptom("is not supported in your requested Availability Zone"))
    }

    /// The simulator cannot always judge the conditions of a service control policy, so this only warns.
    fn organisation(&mut self, pool: &Pool<'_>) -> Option<Finding> {
        let role = self.eks.inventory.roles.get(&pool.role(self.eks.inventory).ok()??)?;
        if role.is_new() {
            self.not_checked.insert("organisation policy, for roles that do not exist yet".to_owned());
            return None;
        }
        let results = self.answer(launch::SIMULATION, role.data.name.as_deref(), "organisation policy")?;
        let refused = results
            .iter()
            .filter(|own| *own.one("OrganizationsDecisionDetail.AllowedByOrganizations") == false);
        let actions: Vec<_> = refused.filter_map(|own| own.text("EvalActionName")).collect();
        let finding = warning(
            &ROLE_LACKS_PERMISSION,
            &role.origin,
            format!("the organisation may keep the role {} from what nodes need", role.name),
        );
        let finding = finding
            .label(format!("a service control policy refuses {}", actions.join(" and ")))
            .cause(pool.origin);
        (!actions.is_empty()).then(|| finding.fix("exempt the role from that policy"))
    }

    fn insights(&mut self) -> Vec<Finding> {
        let (eks, target) = (self.eks, self.eks.upgrade().map(|(_, to)| format!("1.{}", to.minor())));
        if eks.cluster.is_new() || target.is_none() && !eks.cluster.rank.is_observed() {
            return Vec::new();
        }
        let all = self
            .answer(launch::INSIGHTS, eks.settings().name.as_deref(), "upgrade insights")
            .unwrap_or_default();
        let blocks = |own: &&Json| {
            own.is("category", &["UPGRADE_READINESS"])
                && own.is("insightStatus.status", &["ERROR"])
                && target.as_deref().is_none_or(|version| own.is("kubernetesVersion", &[version]))
        };
        let finding = |own: &Json| {
            let message = format!(
                "EKS finds {} not ready for {}",
                eks.cluster.name,
                own.text("kubernetesVersion").unwrap_or("its next version")
            );
            warning(&UPGRADE_NOT_READY, &eks.settings().version_at, message)
                .label(own.text("name").unwrap_or_default())
        };
        all.iter().filter(blocks).map(finding).collect()
    }
}
