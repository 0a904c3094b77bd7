//! Whether a network plugin is there when nodes start, and add-ons can get credentials.

use willjoin_model::{Origin, Os};
use willjoin_records::{Known, Object, Unread};

use super::{Findings, error, warning};
use crate::eks::{Eks, Pool};
use crate::inventory::{Borrowed, PluginInstaller, WaitsFor, child};
use crate::registry::{CNI_MISSING, METADATA_HOP_LIMIT};

const UNHEALTHY: &str =
    "NodeCreationFailure: Unhealthy nodes in the kubernetes cluster, with `cni plugin not initialized`";

pub(super) fn check(eks: &Eks<'_>) -> Findings {
    let (cluster, name) = (eks.cluster, &eks.cluster.name);
    let pools: Vec<_> = eks.pools.iter().filter(|pool| pool.is_ec2() && pool.os() == Os::Linux).collect();
    if pools.is_empty() || eks.settings().has_auto_mode.clone()? {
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
        let groups = waits_for.known()?;
        Ok(pools
            .iter()
            .copied()
            .find(|pool| pool.count() > 0 && groups.iter().any(|group| pool.id == child(&cluster.id, group))))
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
    let is_own = |installer: &&Object<PluginInstaller>| {
        installer.data.cluster.as_ref().is_none_or(|id| *id == eks.cluster.id)
    };
    match eks.inventory.plugin_installers.deleted().find(is_own) {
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
