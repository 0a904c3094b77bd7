//! Whether a node class finds its subnets and groups, and has an image that fits.

use willjoin_kubernetes::{ImageFamily, Joiner};
use willjoin_model::{Finding, Severity, Version};
use willjoin_records::Known;

use super::{Findings, error, warning};
use crate::eks::{Eks, Miss, MissKind, Pool};
use crate::inventory::{ClassSource, ImageTerm, Inventory};
use crate::read::family_named;
use crate::registry::{CLASS_IMAGE_UNFIT, CLASS_SELECTS_NOTHING, KARPENTER_UNFIT};

const FIRST_MINOR_WITH_WINDOWS_2025: u16 = 35;

pub(super) fn of_cluster(eks: &Eks<'_>) -> Findings {
    let finding = |Miss { pool, at, kind }: &Miss<'_>| {
        let missing = |what: &str| {
            error(&CLASS_SELECTS_NOTHING, at, format!("{pool} finds no {what}, so no node is launched"))
        };
        match kind {
            MissKind::NoSubnet => missing("subnet")
                .label("matches no subnet of the cluster's VPC")
                .symptom("the class is not Ready: SubnetsNotFound"),
            MissKind::NoGroup => missing("security group")
                .label("matches no group of the cluster's VPC")
                .symptom("the class is not Ready: SecurityGroupsNotFound"),
            MissKind::NoZone => missing("subnet")
                .label("allows no zone in which its class has a subnet")
                .fix("allow a zone that the class has a subnet in"),
            MissKind::NoBuiltInClass => missing("class")
                .label("names the class that only Auto Mode's built-in pools bring")
                .cause(&eks.cluster.origin)
                .fix("turn a built-in pool on, or write a NodeClass"),
            MissKind::AlsoElsewhere(other) => warning(
                &CLASS_SELECTS_NOTHING,
                at,
                format!("{pool} also selects a subnet of another VPC, where a launch fails"),
            )
            .cause(other)
            .fix("select by a tag that only the cluster's subnets have"),
        }
    };
    let of_eksctl = eks.settings().by_eksctl.iter().flatten().cloned();
    Ok(eks.misses.iter().map(finding).chain(of_eksctl).collect())
}

pub(super) fn of_pool<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    // A cluster that names no version gets a current one.
    let version = || Ok(Some(eks.version()?.unwrap_or(Version::of_minor(u16::MAX))));
    settings(eks.inventory, pool, version)
}

/// The faults that need no network. `version` gives `None` where there is no cluster to have one.
pub(super) fn settings<'i>(
    inventory: &'i Inventory,
    pool: &Pool<'i>,
    version: impl Fn() -> Known<Option<Version>>,
) -> Findings {
    let Some(class) = pool.class().filter(|class| class.source != ClassSource::Instances) else {
        return Ok(Vec::new());
    };
    let of_pools = pool.node_pools(inventory).into_iter().flat_map(|own| &own.data.faults);
    let mut findings: Vec<_> = class.faults.iter().chain(of_pools).cloned().collect();
    let unfit = |label: String| {
        error(
            &CLASS_IMAGE_UNFIT,
            &class.images_at,
            format!("{} has no image that its nodes can join with", pool.name),
        )
        .label(label)
    };
    for term in &class.images {
        match term {
            ImageTerm::Alias(alias) if family_named(alias) == Some(ImageFamily::AmazonLinux2) => {
                let finding = unfit("Amazon Linux 2 has no image after 1.32".to_owned())
                    .fix("use the alias al2023 or bottlerocket")
                    .symptom("the class is not Ready: UnsupportedAlias");
                match version()? {
                    None => findings.push(Finding {
                        severity: Severity::Warning,
                        message: format!("{} has an image only up to 1.32", pool.name),
                        ..finding
                    }),
                    version => {
                        findings.extend((!ImageFamily::AmazonLinux2.serves(version)).then_some(finding))
                    }
                }
            }
            ImageTerm::Alias(alias)
                if alias == "windows2025"
                    && version()?.is_some_and(|own| own.minor() < FIRST_MINOR_WITH_WINDOWS_2025) =>
            {
                findings.push(unfit(format!(
                    "Windows Server 2025 has no image before 1.{FIRST_MINOR_WITH_WINDOWS_2025}"
                )));
            }
            ImageTerm::Named(name) | ImageTerm::Parameter(Some(name)) => {
                let (image, written_for) = (
                    ImageFamily::of(name),
                    pool.family()?.filter(|_| pool.joiner() == Ok(Joiner::Karpenter)),
                );
                if let Some((image, own)) = image.zip(written_for).filter(|(image, own)| image != own) {
                    let label = format!(
                        "selects {}, but amiFamily has Karpenter write user data for {}",
                        image.label(),
                        own.label()
                    );
                    findings.push(unfit(label).cause(pool.origin));
                } else if image
                    .zip(ImageFamily::version_in(name))
                    .is_some_and(|(image, own)| !image.serves(Some(own)))
                {
                    findings.push(unfit("Amazon Linux 2 has no image after 1.32".to_owned()));
                }
            }
            ImageTerm::Alias(_) | ImageTerm::Parameter(None) | ImageTerm::Other => {}
        }
    }
    if let Some(own) = pool
        .known_user_data()
        .filter(|own| pool.joiner() == Ok(Joiner::User) && !own.may_register_karpenter_taint())
    {
        let message = format!("pods may land on nodes of {} before Karpenter has labelled them", pool.name);
        let fix = "register the taint karpenter.sh/unregistered:NoExecute";
        findings.push(
            warning(&KARPENTER_UNFIT, own.origin(), message)
                .label("does not register Karpenter's taint")
                .fix(fix),
        );
    }
    Ok(findings)
}
