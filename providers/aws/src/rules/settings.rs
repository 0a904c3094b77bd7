//! Settings that the EKS API turns down.

use willjoin_model::{Finding, IpSet, Origin};
use willjoin_records::Change;

use super::{Findings, error};
use crate::eks::{Eks, Pool};
use crate::inventory::{Address, Borrowed};
use crate::registry::SETTING_REFUSED;

pub(super) fn refused(name: &str, cause: &Origin, label: &str, fix: &str) -> Finding {
    error(&SETTING_REFUSED, cause, format!("EKS will refuse {name}: {label}")).label(label).fix(fix)
}

pub(super) fn of_cluster(eks: &Eks<'_>) -> Findings {
    let (cluster, settings) = (eks.cluster, eks.settings());
    let mut findings = Vec::new();
    if !eks.is_changed() {
        return Ok(findings);
    }
    if !settings.has_private_access.clone()? && !settings.has_public_access.clone()? {
        findings.push(refused(
            &cluster.name,
            &cluster.origin,
            "public and private access are both off",
            "turn endpoint_private_access on",
        ));
    }
    let mut ranges = settings.public_ranges.iter().filter_map(Address::literal);
    if let Some(range) = ranges.find(|range| IpSet::private().covers(&(*range).into())) {
        let label = format!("{range} is not a public range");
        findings.push(refused(
            &cluster.name,
            &settings.public_ranges_at,
            &label,
            "list only public ranges; private access has no list",
        ));
    }
    if cluster.is_new() && settings.has_auto_mode.clone()? && settings.has_default_addons.clone()? {
        let fix = "set bootstrap_self_managed_addons = false";
        findings.push(refused(
            &cluster.name,
            &cluster.origin,
            "Auto Mode does not go with the default add-ons",
            fix,
        ));
    }
    Ok(findings)
}

pub(super) fn of_group(_: &Eks<'_>, pool: &Pool<'_>) -> Findings {
    let Some(group) = pool.group() else { return Ok(Vec::new()) };
    let Some(object) = pool.template.clone()? else {
        let is_custom = pool.is_new() && group.image_type.known()?.as_deref() == Some("CUSTOM");
        let finding = refused(
            &pool.name,
            pool.origin,
            "ami_type is CUSTOM, but no template names an image",
            "choose another ami_type",
        );
        return Ok(is_custom.then_some(finding).into_iter().collect());
    };
    let template = &object.data;
    let has_image = template.image.known()?.is_some();
    let is_custom = group.image_type.known()?.as_deref().map(|kind| kind == "CUSTOM");
    let of_template = [
        (
            template.subnet.known()?.is_some(),
            "its launch template sets a subnet",
            "leave the subnets to the node group",
        ),
        (
            template.profile.known()?.is_some(),
            "its launch template sets an instance profile",
            "leave the role to the node group",
        ),
        (
            !template.instance_groups.known()?.is_empty() && !template.interface_groups.known()?.is_empty(),
            "its launch template names security groups for both the instance and an interface",
            "name them in one place",
        ),
    ];
    let sets_version = group.version.known()?.is_some() || group.has_release_version;
    let of_group = [
        (
            has_image && is_custom == Some(false),
            "it sets ami_type, and its launch template an image",
            "remove ami_type",
        ),
        (
            has_image && sets_version,
            "it sets a version, and its launch template an image",
            "remove version and release_version",
        ),
        (
            !has_image && is_custom == Some(true),
            "ami_type is CUSTOM, but its launch template names no image",
            "set image_id",
        ),
        (
            group.has_launch_settings,
            "it sets disk_size or remote_access beside a launch template",
            "move them into the template",
        ),
        (
            template.instance_type.is_some() && !group.instance_types.is_empty(),
            "both it and its launch template set instance types",
            "set them in one place",
        ),
    ];
    let is_sent = pool.is_new() || object.change != Change::None;
    let of_template =
        of_template.into_iter().filter(|_| is_sent).map(|fault| (fault, [&object.origin, pool.origin]));
    let of_group =
        of_group.into_iter().filter(|_| pool.is_new()).map(|fault| (fault, [pool.origin, &object.origin]));
    let faults = of_template.chain(of_group).filter(|((applies, ..), _)| *applies);
    Ok(faults
        .map(|((_, label, fix), [first, second])| refused(&pool.name, first, label, fix).cause(second))
        .collect())
}
