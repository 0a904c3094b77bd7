//! Whether user data fits its image, joins the right cluster once, and starts the kubelet.
//!
//! No finding here quotes user data, which may hold secrets.

use ipnet::IpNet;
use willjoin_kubernetes::{Bootstrap, Join, Settings, UNKNOWN_TEXT};
use willjoin_model::{Finding, Rule, Severity};
use willjoin_records::{Known, Unread};

use super::Findings;
use super::images::LAST_MINOR_WITH_AL2;
use crate::eks::{Boot, Eks, ImageFamily, Pool};
use crate::inventory::Borrowed;
use crate::registry::{BOOTSTRAP_INCOMPLETE, BOOTSTRAP_REPEATED, USER_DATA_UNFIT};

struct Subject<'a, 'i> {
    eks: &'a Eks<'i>,
    pool: &'a Pool<'i>,
    boot: &'a Boot<'i>,
    family: Option<ImageFamily>,
}

pub(super) fn check<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    if !pool.is_ec2() {
        return Ok(Vec::new());
    }
    let is_merged = pool.is_bootstrapped_by_eks()?;
    let Some(boot) = pool.boot.known()? else {
        let finding =
            fault(pool, &BOOTSTRAP_INCOMPLETE, "names an image and has no user data, and EKS adds none");
        return Ok((!is_merged).then_some(finding).into_iter().collect());
    };
    let subject = Subject { eks, pool, boot, family: pool.family()? };
    Ok(if is_merged { subject.beside_eks() } else { subject.alone()? }.into_iter().collect())
}

fn fault(pool: &Pool<'_>, rule: &'static Rule, label: impl Into<String>) -> Finding {
    let origin = pool.boot.iter().flatten().next().map_or(pool.settings_origin(), |boot| boot.origin);
    let finding = Finding::new(
        rule,
        Severity::Error,
        format!("the user data of {} will not join its nodes", pool.name),
    );
    finding.cause(origin).cause(pool.origin).label(label)
}

fn is_written(text: &str) -> bool {
    !text.contains([UNKNOWN_TEXT, '$', '{', '`'])
}

impl Subject<'_, '_> {
    fn fault(&self, rule: &'static Rule, label: impl Into<String>) -> Option<Finding> {
        Some(fault(self.pool, rule, label))
    }

    fn risk(&self, rule: &'static Rule, label: &str) -> Option<Finding> {
        let message = format!("the user data of {} does not do what it is meant to", self.pool.name);
        Some(Finding { severity: Severity::Warning, message, ..fault(self.pool, rule, label) })
    }

    /// User data that EKS merges with its own.
    fn beside_eks(&self) -> Option<Finding> {
        match (self.family?, self.boot.bootstrap()) {
            (ImageFamily::AmazonLinux2 | ImageFamily::AmazonLinux2023, _) if !self.boot.script.is_multipart() => self
                .fault(&USER_DATA_UNFIT, "is not a MIME multipart message, so EKS cannot add its own part")
                .map(|finding| finding.symptom("Ec2LaunchTemplateInvalidConfiguration: User data was not in the MIME multipart format")),
            (ImageFamily::Bottlerocket, _) if !self.boot.script.may_be_toml() => self.fault(&USER_DATA_UNFIT, "is not the TOML that Bottlerocket takes"),
            (ImageFamily::AmazonLinux2023, Some(Bootstrap::EksScript)) => {
                self.risk(&USER_DATA_UNFIT, "calls bootstrap.sh, which only fails on Amazon Linux 2023, so its options are lost")
            }
            (ImageFamily::AmazonLinux2023, _) if self.boot.script.runs_nodeadm() => self.risk(&BOOTSTRAP_REPEATED, "runs nodeadm init a second time"),
            (ImageFamily::AmazonLinux2, Some(Bootstrap::Nodeadm)) => self.risk(&USER_DATA_UNFIT, "has a NodeConfig, which Amazon Linux 2 ignores"),
            (ImageFamily::AmazonLinux2, Some(Bootstrap::EksScript)) | (ImageFamily::Windows, Some(Bootstrap::EksWindows)) => {
                self.risk(&BOOTSTRAP_REPEATED, "calls the bootstrap script, which EKS calls again")
            }
            _ => None,
        }
    }

    /// User data that must join the node by itself.
    fn alone(&self) -> Known<Option<Finding>> {
        let unseen = || Unread::value(self.boot.origin, "it may join the node in a part that cannot be read");
        let (Some(join), Some(bootstrap)) = (self.boot.join(), self.boot.bootstrap()) else {
            return match self.boot.script.has_gaps || self.boot.script.runs_more() {
                true => Err(unseen()),
                false => Ok(self
                    .fault(&BOOTSTRAP_INCOMPLETE, "does not bootstrap the node, and EKS adds nothing to it")),
            };
        };
        let has_both = bootstrap == Bootstrap::EksScript && self.boot.script.has_node_config();
        let fitting = match bootstrap {
            Bootstrap::EksScript => ImageFamily::AmazonLinux2,
            Bootstrap::Nodeadm => ImageFamily::AmazonLinux2023,
            Bootstrap::Bottlerocket => ImageFamily::Bottlerocket,
            Bootstrap::EksWindows => ImageFamily::Windows,
            Bootstrap::Kubeadm => return Err(unseen()),
        };
        match self.family.filter(|family| *family != fitting) {
            Some(ImageFamily::AmazonLinux2023) if has_both => {
                return Ok(
                    self.risk(&USER_DATA_UNFIT, "calls bootstrap.sh, which only fails on Amazon Linux 2023")
                );
            }
            Some(family) => {
                return Ok(self.fault(
                    &USER_DATA_UNFIT,
                    format!("is written for {}, but the image is {}", fitting.label(), family.label()),
                ));
            }
            None => {}
        }
        match missing_details(bootstrap, join).as_slice() {
            [] => Ok(self.wrong_details(join).or_else(|| self.outdated_script(bootstrap))),
            _ if self.boot.script.has_gaps || self.boot.script.runs_nodeadm() => Err(unseen()),
            missing => {
                Ok(self.fault(&BOOTSTRAP_INCOMPLETE, format!("lacks the cluster's {}", missing.join(", "))))
            }
        }
    }

    /// An image that is known only by its id may be Ubuntu's, which still has the script.
    fn outdated_script(&self, bootstrap: Bootstrap) -> Option<Finding> {
        let is_recent = self.eks.version().ok()?.is_none_or(|version| version.minor() > LAST_MINOR_WITH_AL2);
        let is_doubtful =
            bootstrap == Bootstrap::EksScript && is_recent && self.pool.image_name() == Ok(None);
        self.risk(&USER_DATA_UNFIT, "calls bootstrap.sh, which no Amazon Linux image has after 1.32")
            .filter(|_| is_doubtful)
    }

    fn wrong_details(&self, join: &Join) -> Option<Finding> {
        let (cluster, settings) = (self.eks.cluster, self.eks.settings());
        let written = |text: &Option<String>| text.clone().filter(|text| is_written(text));
        if written(&join.cluster_name).zip(settings.name.as_ref()).is_some_and(|(own, name)| own != *name) {
            return self.fault(&BOOTSTRAP_INCOMPLETE, format!("names another cluster than {}", cluster.name));
        }
        let is_other = |url: String| {
            settings.host.as_ref().map_or(cluster.is_new(), |host| !url.to_ascii_lowercase().contains(host))
        };
        if written(&join.endpoint)
            .filter(|url| url.contains(".eks.amazonaws.") || url.contains(".api.aws"))
            .is_some_and(is_other)
        {
            return self.fault(
                &BOOTSTRAP_INCOMPLETE,
                format!("names another API server than that of {}", cluster.name),
            );
        }
        let range = written(&join.service_cidr)?
            .parse::<IpNet>()
            .ok()
            .filter(|range| matches!(range, IpNet::V4(_)))?;
        let is_wrong = settings.service_range.clone().ok()?? != range;
        self.risk(
            &BOOTSTRAP_INCOMPLETE,
            "has another service range than the cluster, so pods get the wrong DNS server",
        )
        .filter(|_| is_wrong)
    }
}

/// The scripts ask the EKS API for whatever else they need.
fn missing_details(bootstrap: Bootstrap, join: &Join) -> Vec<&'static str> {
    let is_declared = matches!(bootstrap, Bootstrap::Nodeadm | Bootstrap::Bottlerocket);
    let details = [
        ("name", join.cluster_name.is_none()),
        ("endpoint", is_declared && join.endpoint.is_none()),
        ("certificate authority", is_declared && !join.has_certificate_authority),
        ("service range", bootstrap == Bootstrap::Nodeadm && join.service_cidr.is_none()),
    ];
    details.into_iter().filter(|(_, is_missing)| *is_missing).map(|(detail, _)| detail).collect()
}

/// The node checks, on user data and on a managed group's labels.
pub(super) fn kubelet<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let user_data = pool.boot.known()?.as_ref().and_then(|boot| boot.parsed.as_ref());
    let labels = pool.group().map(|group| group.labels.as_slice()).unwrap_or_default();
    if user_data.is_none() && labels.is_empty() {
        return Ok(Vec::new());
    }
    let version = eks.version_of(pool)?;
    let mut settings = Settings::default();
    for (key, value, written) in labels {
        settings.label(key, value, written);
    }
    let of_labels = (!labels.is_empty()).then(|| willjoin_kubernetes::check(&settings, version, pool.os()));
    let late = pool.boot.iter().flatten().filter(|boot| boot.script.has_gaps).map(|boot| {
        let unread = Unread::value(boot.origin, "whole lines of its user data are known only after apply");
        unread.finding(format!("cannot tell, for {}, whether its kubelet starts", pool.name))
    });
    Ok(of_labels
        .into_iter()
        .chain(user_data.map(|user_data| user_data.check(version)))
        .flatten()
        .chain(late)
        .collect())
}
