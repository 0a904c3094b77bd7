//! Image types against versions and instance types, and versions against each other.

use willjoin_kubernetes::{ImageFamily, VersionRequest, skipped_minor, version_skew};
use willjoin_model::{Finding, Os, Severity, Version};
use willjoin_records::{Change, Known};

use super::settings::refused;
use super::{Findings, error};
use crate::eks::{Eks, Pool};
use crate::inventory::Borrowed;
use crate::registry::CNI_MISSING;

const OLDEST_CNI_FOR_AL2023: &str = "1.16.2";

pub(super) fn of_cluster(eks: &Eks<'_>) -> Findings {
    let Some((from, to)) = eks.upgrade() else { return Ok(Vec::new()) };
    let finding = skipped_minor(from, to, &eks.settings().version_at).map(|finding| {
        match from.minor().checked_sub(to.minor()) {
            Some(1) => Finding {
                severity: Severity::Warning,
                message: format!(
                    "{} can go back from {from} to {to} only within 7 days of its upgrade",
                    eks.cluster.name
                ),
                ..finding
            },
            _ => finding,
        }
    });
    Ok(finding.into_iter().collect())
}

pub(super) fn support(eks: &Eks<'_>) -> Findings {
    let is_asked = eks.cluster.is_new() || eks.upgrade().is_some_and(|(from, to)| from.minor() != to.minor());
    let planned_at = eks.inventory.planned_at.as_deref();
    let request = |version| VersionRequest { service: "eks", version, is_long_term: false, planned_at };
    let version = eks.version().ok().flatten().filter(|_| is_asked);
    Ok(version.and_then(|version| request(version).judge(&eks.settings().version_at)).into_iter().collect())
}

pub(super) fn of_pool<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    if !pool.is_ec2() {
        return Ok(Vec::new());
    }
    let (plane, own, family) = (eks.version()?, eks.version_of(pool)?, pool.family()?);
    let refuse = |label: &str, fix: &str| refused(&pool.name, pool.origin, label, fix);
    let mut findings = Vec::new();
    if pool.group().is_some() && pool.has_own_image() == Ok(false) {
        let is_sent = pool.change != Change::None || eks.is_upgrade_asked();
        if is_sent && family.is_some_and(|family| !family.serves(own)) {
            findings.push(
                refuse("Amazon Linux 2 has no image after 1.32", "use an AL2023 or a Bottlerocket ami_type")
                    .cause(&eks.cluster.origin),
            );
        }
        if let Some((plane, own)) =
            plane.zip(own).filter(|(plane, own)| pool.is_new() && plane.minor() != own.minor())
        {
            let label = format!("a new group must have the cluster's version {plane}, not {own}");
            return Ok([
                findings,
                vec![refuse(&label, "remove the group's version").cause(&eks.cluster.origin)],
            ]
            .concat());
        }
    }
    let other_processor = is_for_arm(pool)?.and_then(|is_for_arm| {
        pool.instance_types().into_iter().find(|kind| eks.makes_nodes(pool) && is_arm(kind) != is_for_arm)
    });
    findings.extend(other_processor.map(|other| {
        refuse(
            &format!("its image is not for the processor of {other}"),
            "choose an image of the instance's architecture",
        )
        .cause(pool.settings_origin())
    }));
    if pool.os() == Os::Windows && eks.settings().is_ipv6.clone()? {
        findings.push(
            refuse("an IPv6 cluster takes no Windows nodes", "use an IPv4 cluster")
                .cause(&eks.cluster.origin),
        );
    }
    findings.extend(plane.zip(own).and_then(|(plane, own)| version_skew(plane, own, pool.origin)));
    if let (Some(ImageFamily::AmazonLinux2023), Ok(Some(addon))) = (family, eks.addon("vpc-cni")) {
        let version = addon.data.known()?.version.as_deref().and_then(Version::parse);
        if version.is_some() && version < Version::parse(OLDEST_CNI_FOR_AL2023) {
            let message = format!("the VPC CNI is too old for the Amazon Linux 2023 nodes of {}", pool.name);
            let finding = error(&CNI_MISSING, &addon.origin, message);
            findings.push(
                finding
                    .label("is too old")
                    .cause(pool.origin)
                    .fix(format!("use version {OLDEST_CNI_FOR_AL2023} or later")),
            );
        }
    }
    Ok(findings)
}

/// `None` unless its type, or the name of one of EKS's images, says.
fn is_for_arm(pool: &Pool<'_>) -> Known<Option<bool>> {
    // eksctl and Karpenter pick the image for the instance.
    if pool.is_generated() {
        return Ok(None);
    }
    if let Some(group) = pool.group().filter(|_| pool.has_own_image() == Ok(false)) {
        return Ok(Some(group.image_type.known()?.as_ref().is_some_and(|kind| kind.contains("ARM_64"))));
    }
    let Some(name) = pool.image_name()?.filter(|name| ImageFamily::of(name).is_some()) else {
        return Ok(None);
    };
    let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_arm = has_any(&["arm64", "aarch64"]);
    Ok((is_arm || has_any(&["x86_64", "/amazon-linux-2/", "amazon-eks-node-1."])).then_some(is_arm))
}

/// Graviton families have a `g` straight after their generation.
fn is_arm(instance_type: &str) -> bool {
    let features = instance_type
        .trim_start_matches(char::is_alphabetic)
        .trim_start_matches(|c: char| c.is_ascii_digit());
    instance_type.starts_with("a1.") || features.starts_with('g') || features.contains("-gb")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn graviton_is_told_from_gpu_families() {
        assert!(["t4g.small", "c7gn.large", "g5g.xlarge", "im4gn.large", "a1.large"].into_iter().all(is_arm));
        assert!(
            !["g4dn.xlarge", "m6i.large", "m7i-flex.large", "g6.xlarge", "u-6tb1.metal"]
                .into_iter()
                .any(is_arm)
        );
    }
}
