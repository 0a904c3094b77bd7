//! The two roles of Auto Mode, and the access entry of a class's role.

use willjoin_model::{Finding, Severity};
use willjoin_records::Known;

use super::permissions::{CONNECT_PODS, LAUNCH_IN_AUTO_MODE, PULL, Rights, faults_first};
use super::role::EC2;
use super::settings::refused;
use super::{Findings, error};
use crate::eks::{Eks, Pool, PoolKind};
use crate::inventory::{Authentication, Borrowed, ClassSource, Find, Id, child, whole};
use crate::policy::Request;
use crate::registry::{CLASS_REFUSED, ROLE_NOT_MAPPED};
use crate::service::Service;

const NODE_POLICY: &str = "AmazonEKSAutoNodePolicy";

pub(super) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let PoolKind::AutoMode(class) = pool.kind else { return Ok(Vec::new()) };
    let (cluster, settings) = (eks.cluster, eks.settings());
    if !settings.has_auto_mode.clone()? {
        let message = format!("{} is not in Auto Mode, so {} launches no node", cluster.name, pool.name);
        return Ok(vec![
            error(&CLASS_REFUSED, pool.origin, message).cause(&cluster.origin).fix("turn compute_config on"),
        ]);
    }
    if eks.is_changed() && settings.authentication == Ok(Authentication::ConfigMap) {
        return Ok(vec![refused(
            &cluster.name,
            &cluster.origin,
            "Auto Mode needs access entries",
            "set authentication_mode = \"API\"",
        )]);
    }
    let built_in = settings.built_in_role.clone()?;
    let Some(id) = (if class.is_some() { pool.role(eks.inventory)? } else { built_in.clone() }) else {
        let finding = refused(
            &cluster.name,
            &cluster.origin,
            "its built-in pools have no role",
            "set node_role_arn in compute_config",
        );
        return Ok((class.is_none() && cluster.is_new()).then_some(finding).into_iter().collect());
    };
    let is_mapped_by_eks = built_in.as_ref() == Some(&id) && settings.has_built_in_pools != Ok(false);
    let entry = match is_mapped_by_eks
        || class.is_some_and(|class| class.source == ClassSource::Instances && built_in.is_none())
    {
        true => Ok(second_entry(eks, &id)),
        false => entry(eks, pool, &id),
    };
    let roles = [node_role(eks, pool, &id), cluster_role(eks)].into_iter();
    faults_first(roles.flat_map(|answers| answers.unwrap_or_else(|unread| vec![Err(unread)])).chain([entry]))
}

fn node_role(eks: &Eks<'_>, pool: &Pool<'_>, id: &Id) -> Known<Vec<Known<Option<Finding>>>> {
    let rights = Rights::of(eks.inventory, id, pool.origin)?;
    let image = eks.region().and_then(|region| Service::EcrRegistry.resource(&region));
    let pull =
        rights.lack(eks, &PULL, Request { resource: image.as_deref(), ..Request::default() }, pool.origin);
    Ok(vec![rights.distrust(EC2, false, pool.origin), Ok(as_warning(pull))])
}

fn cluster_role(eks: &Eks<'_>) -> Known<Vec<Known<Option<Finding>>>> {
    let origin = &eks.cluster.origin;
    let rights = Rights::of(eks.inventory, eks.settings().role.known()?, origin)?;
    let lack = |permission| rights.lack(eks, permission, Request::default(), origin);
    Ok(vec![
        rights.distrust(("EKS", "eks.amazonaws.com"), true, origin),
        lack(&LAUNCH_IN_AUTO_MODE),
        Ok(as_warning(lack(&CONNECT_PODS))),
    ])
}

/// Nodes join without the permission, so what is not known of it is passed over.
pub(super) fn as_warning(lack: Known<Option<Finding>>) -> Option<Finding> {
    lack.ok().flatten().map(|finding| Finding { severity: Severity::Warning, ..finding })
}

fn second_entry(eks: &Eks<'_>, role: &Id) -> Option<Finding> {
    let entry = eks
        .inventory
        .access_entries
        .get(&child(&eks.cluster.id, role))
        .filter(|entry| entry.is_new() && eks.cluster.is_new())?;
    Some(refused(
        &entry.name,
        &entry.origin,
        "it makes the entry for the built-in pools' role itself",
        "remove the entry",
    ))
}

fn entry(eks: &Eks<'_>, pool: &Pool<'_>, role: &Id) -> Known<Option<Finding>> {
    let (inventory, cluster, key) = (eks.inventory, eks.cluster, child(&eks.cluster.id, role));
    let unmapped = |cause, label: String, fix: String| {
        let message = format!("{} will not admit the nodes of {}", cluster.name, pool.name);
        Some(
            error(&ROLE_NOT_MAPPED, cause, message)
                .label(label)
                .cause(pool.origin)
                .fix(fix)
                .wants("role", role)
                .wants("type", "EC2")
                .wants("policy", NODE_POLICY),
        )
    };
    let Some(entry) = inventory.access_entries.get(&key) else {
        inventory.access_entries.complete()?;
        let others = inventory.access_entries.all_below(&whole(cluster)?.id)?;
        others.iter().try_for_each(|entry| entry.data.known().map(drop))?;
        let fix =
            format!("add an access entry of type EC2 for the role, with the access policy {NODE_POLICY}");
        return Ok(unmapped(pool.origin, "has a role without an access entry".to_owned(), fix));
    };
    let kind = entry.data.known()?.1.known()?;
    if kind != "EC2" {
        return Ok(unmapped(
            &entry.origin,
            format!("is of type {kind}, which Auto Mode does not take"),
            "set type = \"EC2\"".to_owned(),
        ));
    }
    let policies = &inventory.access_policies;
    if policies.below(&key).any(|policy| policy.data.as_deref() == Ok(NODE_POLICY)) {
        return Ok(None);
    }
    policies.complete()?;
    policies.all_below(&key)?.iter().try_for_each(|policy| policy.data.known().map(drop))?;
    Ok(unmapped(
        &entry.origin,
        format!("lacks the access policy {NODE_POLICY}"),
        format!("associate {NODE_POLICY} with the entry, for the whole cluster"),
    ))
}
