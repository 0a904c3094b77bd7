//! Whether a network plugin is there when nodes start, and add-ons can get credentials.

use willjoin_model::{Finding, Origin, Os, Severity};
use willjoin_records::{Known, Unread};

use super::{Findings, error, warning};
use crate::eks::{Eks, PodRole, Pool};
use crate::inventory::{Borrowed, IDENTITY_AGENT, WaitsFor, child};
use crate::registry::{CNI_MISCONFIGURED, CNI_MISSING, METADATA_HOP_LIMIT};

const UNHEALTHY: &str =
    "NodeCreationFailure: Unhealthy nodes in the kubernetes cluster, with `cni plugin not initialized`";

pub(super) fn check(eks: &Eks<'_>) -> Findings {
    let (cluster, name) = (eks.cluster, &eks.cluster.name);
    let pools: Vec<_> = eks.pools.iter().filter(|pool| pool.is_ec2() && pool.os() == Os::Linux).collect();
    if pools.is_empty() {
        return Ok(Vec::new());
    }
    let removed = eks
        .inventory
        .addons
        .before(&child(&cluster.id, "vpc-cni"))
        .filter(|old| !old.data.as_ref().is_ok_and(|old| old.is_preserved));
    let has_default = eks
        .settings()
        .has_default_addons
        .clone()
        .or_else(|unread| if cluster.is_new() { Err(unread) } else { Ok(true) });
    if removed.is_none() && has_default? {
        return Ok(Vec::new());
    }
    if removed.is_none() && !cluster.is_new() {
        return kept_plugin(eks, &pools).map(|()| Vec::new());
    }
    let mut installers: Vec<(&Origin, &WaitsFor)> =
        eks.plugin_installers().map(|installer| (&installer.origin, &installer.data.waits_for)).collect();
    if let Some(addon) = eks.addon("vpc-cni")? {
        installers.insert(0, (&addon.origin, &addon.data.known()?.waits_for));
    }
    let awaited = |waits_for: &WaitsFor| -> Known<Option<&Pool<'_>>> {
        waits_for.known()?;
        Ok(pools.iter().copied().find(|pool| eks.is_after(waits_for, pool) == Ok(true)))
    };
    let mut late = Vec::new();
    for (origin, waits_for) in &installers {
        let Some(pool) = awaited(waits_for)? else { return Ok(Vec::new()) };
        late.push((origin, pool));
    }
    let finding = match (late.first(), removed) {
        (Some((installer, pool)), _) => {
            let message =
                format!("the network plugin of {name} waits for nodes that cannot turn Ready without it");
            error(&CNI_MISSING, installer, message)
                .label(format!("is installed only after {}", pool.name))
                .cause(&cluster.origin)
                .cause(pool.origin)
        }
        (None, Some(removed)) => {
            error(&CNI_MISSING, &removed.origin, format!("the plan removes the network plugin of {name}"))
                .fix("set preserve = true first, or keep the add-on")
        }
        (None, None) => {
            let finding = error(
                &CNI_MISSING,
                &cluster.origin,
                format!("{name} has no network plugin, so its nodes stay NotReady"),
            );
            pools.iter().map(|pool| pool.origin).fold(
                finding.label("has bootstrap_self_managed_addons off, and no vpc-cni add-on"),
                |finding, pool| finding.cause(pool),
            )
        }
    };
    Ok(vec![finding.symptom(UNHEALTHY)])
}

/// What an existing cluster runs need not be in the inputs. Nodes that it already has show that it runs a plugin.
fn kept_plugin(eks: &Eks<'_>, pools: &[&Pool<'_>]) -> Known<()> {
    if !matches!(eks.addon("vpc-cni"), Ok(None)) || eks.plugin_installers().next().is_some() {
        return Ok(());
    }
    match eks.inventory.plugin_installers.deleted().find(|installer| eks.holds(&installer.data.cluster)) {
        Some(deleted) => {
            Err(Unread::part(&deleted.origin, "is deleted, and no other plugin is in the inputs"))
        }
        None if eks.cluster.is_managed() && pools.iter().all(|pool| pool.is_new()) => Err(Unread::part(
            &eks.cluster.origin,
            "has bootstrap_self_managed_addons off, and no plugin in the inputs",
        )),
        None => Ok(()),
    }
}

/// Pod Identity gives credentials only through its agent on the node.
pub(super) fn identity_agent(eks: &Eks<'_>) -> Findings {
    let is_used = eks.uses_vpc_cni()
        && eks.pools.iter().any(Pool::is_ec2)
        && matches!(eks.plugin_role(), Ok(Some(PodRole::PodIdentity(_))));
    let of_addon = eks
        .addon("vpc-cni")
        .unwrap_or_default()
        .and_then(|addon| Some((&addon.origin, addon.data.as_ref().ok()?)));
    let of_addon = of_addon
        .filter(|(_, addon)| addon.pod_identity_role != Ok(None))
        .map(|(origin, addon)| (origin, &addon.waits_for));
    let of_association = || {
        eks.pod_identity("aws-node")
            .ok()?
            .and_then(|own| Some((&own.origin, &own.data.as_ref().ok()?.waits_for)))
    };
    let Some((user, identity_waits_for)) = of_addon.or_else(of_association).filter(|_| is_used) else {
        return Ok(Vec::new());
    };
    let Some(agent) = eks.addon(IDENTITY_AGENT)? else {
        return Ok(agent_missing(eks, "the VPC CNI", user).into_iter().collect());
    };
    for pool in &eks.pools {
        if eks.is_after(&agent.data.known()?.waits_for, pool)? && !eks.is_after(identity_waits_for, pool)? {
            let message = format!(
                "the Pod Identity agent of {} waits for nodes that cannot turn Ready without it",
                eks.cluster.name
            );
            let finding = error(&CNI_MISCONFIGURED, &agent.origin, message)
                .label(format!("is installed only after {}", pool.name));
            return Ok(vec![
                finding
                    .cause(user)
                    .symptom(UNHEALTHY)
                    .fix("install it before the nodes; in the module, set before_compute = true"),
            ]);
        }
    }
    Ok(Vec::new())
}

/// An existing cluster may have been given the agent by other means.
pub(super) fn agent_missing(eks: &Eks<'_>, pod: &str, user: &Origin) -> Option<Finding> {
    let is_missing = matches!(eks.addon(IDENTITY_AGENT), Ok(None))
        && !eks.inventory.has_agent_chart
        && eks.cluster.is_managed();
    let severity = if eks.cluster.is_new() { Severity::Error } else { Severity::Warning };
    let finding = Finding::new(
        &CNI_MISCONFIGURED,
        severity,
        format!("{pod} gets no credentials, as {} has no Pod Identity agent", eks.cluster.name),
    );
    is_missing.then(|| {
        finding
            .cause(user)
            .label("gets its role by Pod Identity")
            .cause(&eks.cluster.origin)
            .fix(format!("add the add-on {IDENTITY_AGENT}"))
    })
}

/// It only ever warns, so what is not known is passed over.
pub(super) fn addons_have_credentials<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let is_out_of_reach = eks
        .metadata_of(pool)
        .is_ok_and(|(options, _)| options.hop_limit == Some(1) && options.requires_tokens == Some(true));
    let has_identity =
        eks.inventory.pod_identities.get(&child(&eks.cluster.id, "ebs-csi-controller-sa")).is_some();
    let driver = eks.addon("aws-ebs-csi-driver").ok().flatten().filter(|addon| {
        addon
            .data
            .as_ref()
            .is_ok_and(|addon| addon.service_account_role == Ok(None) && addon.pod_identity_role == Ok(None))
    });
    let finding = driver.filter(|_| is_out_of_reach && !has_identity).map(|addon| {
        let message = format!("the EBS CSI controller gets no credentials on the nodes of {}", pool.name);
        warning(&METADATA_HOP_LIMIT, &addon.origin, message)
            .label("has no role of its own")
            .cause(pool.settings_origin())
    });
    Ok(finding.into_iter().collect())
}
