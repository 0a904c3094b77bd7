//! Whether user data fits its image, and joins the right cluster once.
//!
//! No finding here quotes user data, which may hold secrets.

use ipnet::IpNet;
use willjoin_model::{Finding, Origin, Rule, Severity};
use willjoin_records::{Known, Unread};

use super::{ImageFamily, UserData};
use crate::host::Loss;
use crate::kubelet::Word;
use crate::place::UNKNOWN_TEXT;
use crate::rules::{
    BOOTSTRAP_INCOMPLETE, BOOTSTRAP_REPEATED, NODE_SETTINGS_UNREAD, PAUSE_IMAGE_HIDDEN, USER_DATA_REFUSED,
    USER_DATA_UNFIT,
};
use crate::setup::{Bootstrap, Join, MimeDefect, Setup, refusal};
use crate::signs::Signs;

/// What writes the part of the user data that joins the node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joiner {
    /// The user data itself must do it.
    User,
    Eks,
    Karpenter,
    Eksctl,
}

/// The nodes that some user data is for.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub pool: &'a str,
    pub origin: &'a Origin,
    pub joiner: Joiner,
    pub family: Option<ImageFamily>,
    /// Whether the image is known only by its id, in a cluster that Amazon Linux 2 has no image for.
    pub has_recent_unnamed_image: bool,
    pub cluster: Option<&'a ClusterDetails<'a>>,
}

/// What user data must agree with. `None` is not known.
pub struct ClusterDetails<'a> {
    /// What findings call it.
    pub label: &'a str,
    pub name: Option<&'a str>,
    pub host: Option<&'a str>,
    /// Whether it is yet to be made, so that nobody can have written its endpoint down.
    pub is_new: bool,
    pub service_range: Option<IpNet>,
}

impl Launch<'_> {
    /// The faults of the nodes' user data, or of their having none. `settings` is where that would be written.
    pub fn check(&self, user_data: Option<&UserData>, settings: &Origin) -> Known<Vec<Finding>> {
        let Some(UserData { setup, origin, .. }) = user_data else {
            let subject = Subject { launch: self, setup: &Setup::default(), origin: settings };
            let finding = subject
                .fault(&BOOTSTRAP_INCOMPLETE, "names an image and has no user data, and EKS adds none");
            return Ok((self.joiner == Joiner::User).then_some(finding).into_iter().collect());
        };
        let subject = Subject { launch: self, setup, origin };
        let mut findings = subject.of_image();
        if !setup.is_refused && findings.iter().all(|finding| finding.severity != Severity::Error) {
            findings.extend(if self.joiner == Joiner::User { subject.alone()? } else { subject.merged() });
        }
        Ok(findings)
    }
}

/// A file by itself shows its image by its form. One that gives the cluster's endpoint or certificate authority
/// is meant to do the whole join. Any other may be merged with more.
pub(crate) fn check_loose(setup: &Setup, name: &Word) -> Vec<Finding> {
    let (join, origin) = (&setup.join, &name.origin());
    let is_whole = (join.endpoint.is_some() || join.has_certificate_authority)
        && !setup.host.is_outside_cloud
        && matches!(join.bootstrap, Some(Bootstrap::Nodeadm | Bootstrap::Bottlerocket));
    let launch = Launch {
        pool: &name.text,
        origin,
        joiner: if is_whole { Joiner::User } else { Joiner::Eks },
        family: join.bootstrap.and_then(family_of).filter(|_| !setup.host.is_outside_cloud),
        has_recent_unnamed_image: false,
        cluster: None,
    };
    let subject = Subject { launch: &launch, setup, origin };
    let mut findings = subject.of_image();
    if is_whole && !setup.is_refused && findings.is_empty() {
        findings.extend(subject.alone().ok().flatten());
    }
    findings
}

fn family_of(bootstrap: Bootstrap) -> Option<ImageFamily> {
    match bootstrap {
        Bootstrap::EksScript => Some(ImageFamily::AmazonLinux2),
        Bootstrap::Nodeadm => Some(ImageFamily::AmazonLinux2023),
        Bootstrap::Bottlerocket => Some(ImageFamily::Bottlerocket),
        Bootstrap::EksWindows => Some(ImageFamily::Windows),
        Bootstrap::Kubeadm => None,
    }
}

fn is_written(text: &str) -> bool {
    !text.contains([UNKNOWN_TEXT, '$', '{', '`'])
}

struct Subject<'a> {
    launch: &'a Launch<'a>,
    setup: &'a Setup,
    origin: &'a Origin,
}

impl Subject<'_> {
    fn signs(&self) -> Signs {
        self.setup.signs.unwrap_or_default()
    }

    fn fault(&self, rule: &'static Rule, label: impl Into<String>) -> Finding {
        let message = format!("the user data of {} will not join its nodes", self.launch.pool);
        let call = self.setup.joined_at.iter().map(Word::origin);
        let causes = call.chain([self.origin.clone(), self.launch.origin.clone()]);
        causes.fold(Finding::new(rule, Severity::Error, message).label(label), |finding, cause| {
            finding.cause(&cause)
        })
    }

    fn risk(&self, rule: &'static Rule, label: &str) -> Finding {
        let message = format!("the user data of {} does not do what it is meant to", self.launch.pool);
        Finding { severity: Severity::Warning, message, ..self.fault(rule, label) }
    }

    /// What does not depend on who joins the node.
    fn of_image(&self) -> Vec<Finding> {
        let family = self.launch.family.or_else(|| {
            self.setup.join.bootstrap.and_then(family_of).filter(|_| !self.setup.host.is_outside_cloud)
        });
        // A part that is hidden may be the NodeConfig.
        let has_nodeadm =
            family.map_or(self.signs().has_node_config, |own| own == ImageFamily::AmazonLinux2023);
        let defects = self.setup.mime_defects.iter().filter_map(|defect| self.of_defect(defect, has_nodeadm));
        defects.chain(self.hidden_pause_image().filter(|_| has_nodeadm)).collect()
    }

    fn of_defect(&self, defect: &MimeDefect, has_nodeadm: bool) -> Option<Finding> {
        let MimeDefect { at, reason, hides_part } = defect;
        let lesser = |rule, severity, message: String| {
            Some(at.place.blame(&at.text, Finding::new(rule, severity, message)))
        };
        match self.launch.joiner {
            Joiner::Karpenter => Some(refusal("Karpenter", at, reason)),
            // EKS writes the message anew, and what it makes of this is not documented.
            Joiner::Eks if has_nodeadm && !hides_part => lesser(
                &USER_DATA_REFUSED,
                Severity::Warning,
                format!("nodeadm may refuse the user data: {reason}"),
            ),
            _ if has_nodeadm => Some(refusal("nodeadm", at, reason)),
            _ => {
                lesser(&NODE_SETTINGS_UNREAD, Severity::Unknown, (*reason).to_owned()).filter(|_| *hides_part)
            }
        }
    }

    fn hidden_pause_image(&self) -> Option<Finding> {
        let (at, loss) = self.setup.host.image_store.loss()?;
        let (severity, when) = match loss {
            Loss::Certain => (Severity::Error, ""),
            Loss::InABranch => (Severity::Unknown, ", if that branch of its script runs"),
            Loss::UnlessOnTheDisk => (Severity::Warning, ", unless what takes the store's place holds it"),
        };
        let message = format!("the user data of {} hides the cached pause image{when}", self.launch.pool);
        let finding = Finding::new(&PAUSE_IMAGE_HIDDEN, severity, message)
            .label("takes the place of containerd's store");
        Some(at.place.blame(
            &at.text,
            finding.symptom(
                "nodes stay NotReady, with: failed to get sandbox image \"localhost/kubernetes/pause\"",
            ),
        ))
    }

    /// User data that a launcher merges with its own.
    fn merged(&self) -> Option<Finding> {
        use ImageFamily::{AmazonLinux2, AmazonLinux2023, Bottlerocket, Windows};
        let (joiner, signs) = (self.launch.joiner, self.signs());
        let launcher = match joiner {
            Joiner::Karpenter => "Karpenter",
            Joiner::Eksctl => "eksctl",
            Joiner::Eks | Joiner::User => "EKS",
        };
        Some(match (self.launch.family?, self.setup.join.bootstrap) {
            (AmazonLinux2 | AmazonLinux2023, _) if joiner == Joiner::Eks && !signs.is_multipart => self
                .fault(&USER_DATA_UNFIT, "is not a MIME multipart message, so EKS cannot add its own part")
                .symptom(
                    "Ec2LaunchTemplateInvalidConfiguration: User data was not in the MIME multipart format",
                ),
            (AmazonLinux2023, _) if joiner == Joiner::Karpenter && signs.is_cloud_config => self
                .fault(
                    &USER_DATA_UNFIT,
                    "is a cloud-config, which Karpenter hands to nodeadm as a NodeConfig",
                )
                .fix("put it into a MIME multipart message, as a part of type text/cloud-config"),
            (Bottlerocket, _) if !signs.may_be_toml => {
                self.fault(&USER_DATA_UNFIT, "is not the TOML that Bottlerocket takes")
            }
            (AmazonLinux2 | AmazonLinux2023, Some(Bootstrap::Bottlerocket)) => {
                self.risk(&USER_DATA_UNFIT, "has Bottlerocket's settings, which Amazon Linux ignores")
            }
            (AmazonLinux2023, Some(Bootstrap::EksScript)) => self.risk(
                &USER_DATA_UNFIT,
                "calls bootstrap.sh, which only fails on Amazon Linux 2023, so its options are lost",
            ),
            (AmazonLinux2023, _) if signs.runs_nodeadm => {
                self.risk(&BOOTSTRAP_REPEATED, "runs nodeadm init a second time")
            }
            (AmazonLinux2, Some(Bootstrap::Nodeadm)) => {
                self.risk(&USER_DATA_UNFIT, "has a NodeConfig, which Amazon Linux 2 ignores")
            }
            (AmazonLinux2, Some(Bootstrap::EksScript)) | (Windows, Some(Bootstrap::EksWindows)) => self.risk(
                &BOOTSTRAP_REPEATED,
                &format!("calls the bootstrap script, which {launcher} calls again"),
            ),
            // Karpenter's own details come last, and win. The others' come first.
            _ => return self.wrong_details().filter(|_| joiner != Joiner::Karpenter),
        })
    }

    /// User data that must join the node by itself.
    fn alone(&self) -> Known<Option<Finding>> {
        let (join, signs) = (&self.setup.join, self.signs());
        let unseen = || Unread::value(self.origin, "it may join the node in a part that cannot be read");
        let Some(bootstrap) = join.bootstrap else {
            return match signs.has_gaps || signs.runs_more {
                true => Err(unseen()),
                false => Ok(Some(self.fault(
                    &BOOTSTRAP_INCOMPLETE,
                    "does not bootstrap the node, and EKS adds nothing to it",
                ))),
            };
        };
        let fitting = family_of(bootstrap).ok_or_else(unseen)?;
        match self.launch.family.filter(|family| *family != fitting) {
            Some(ImageFamily::AmazonLinux2023)
                if bootstrap == Bootstrap::EksScript && signs.has_node_config =>
            {
                return Ok(Some(
                    self.risk(&USER_DATA_UNFIT, "calls bootstrap.sh, which only fails on Amazon Linux 2023"),
                ));
            }
            Some(family) => {
                let label =
                    format!("is written for {}, but the image is {}", fitting.label(), family.label());
                return Ok(Some(self.fault(&USER_DATA_UNFIT, label)));
            }
            None => {}
        }
        match missing_details(bootstrap, join).as_slice() {
            [] => Ok(self.wrong_details().or_else(|| self.outdated_script(bootstrap))),
            _ if signs.has_gaps || signs.runs_nodeadm => Err(unseen()),
            missing => Ok(Some(
                self.fault(&BOOTSTRAP_INCOMPLETE, format!("lacks the cluster's {}", missing.join(", "))),
            )),
        }
    }

    /// An image that is known only by its id may be Ubuntu's, which still has the script.
    fn outdated_script(&self, bootstrap: Bootstrap) -> Option<Finding> {
        let is_doubtful = bootstrap == Bootstrap::EksScript && self.launch.has_recent_unnamed_image;
        is_doubtful.then(|| {
            self.risk(&USER_DATA_UNFIT, "calls bootstrap.sh, which no Amazon Linux image has after 1.32")
        })
    }

    fn wrong_details(&self) -> Option<Finding> {
        let (cluster, join) = (self.launch.cluster?, &self.setup.join);
        let written = |text: &Option<String>| text.clone().filter(|text| is_written(text));
        if written(&join.cluster_name).zip(cluster.name).is_some_and(|(own, name)| own != name) {
            return Some(
                self.fault(&BOOTSTRAP_INCOMPLETE, format!("names another cluster than {}", cluster.label)),
            );
        }
        let is_other = |url: String| {
            cluster.host.map_or(cluster.is_new, |host| !url.to_ascii_lowercase().contains(host))
        };
        if written(&join.endpoint)
            .filter(|url| url.contains(".eks.amazonaws.") || url.contains(".api.aws"))
            .is_some_and(is_other)
        {
            return Some(self.fault(
                &BOOTSTRAP_INCOMPLETE,
                format!("names another API server than that of {}", cluster.label),
            ));
        }
        let range = written(&join.service_cidr)?
            .parse::<IpNet>()
            .ok()
            .filter(|range| matches!(range, IpNet::V4(_)))?;
        let label = "has another service range than the cluster, so pods get the wrong DNS server";
        (cluster.service_range? != range).then(|| self.risk(&BOOTSTRAP_INCOMPLETE, label))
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
