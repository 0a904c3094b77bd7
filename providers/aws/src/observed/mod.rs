//! What the cloud itself reports: live, in a snapshot or in a CLI's export.
//!
//! Every source gives listings whose items are spelt as the `aws` CLI prints them. [`objects`] turns those
//! into resources in the Terraform provider's words, so that one set of readers serves plans and clouds.

mod answers;
pub mod calls;
mod convert;
mod export;
mod fields;
pub mod launch;
mod reduce;
mod user_data;
mod wanted;

use ipnet::IpNet;
use serde_json::Value;

pub use self::calls::CLUSTERS as CLUSTER_CALL;
pub use self::convert::objects;
pub use self::export::{from_exports, is_export};
pub use self::fields::Fields;
pub use self::reduce::listing;
pub use self::wanted::{Kind, Wanted};

/// The add-ons whose settings bear on nodes.
pub const ADDONS_READ: [&str; 2] = ["vpc-cni", "aws-ebs-csi-driver"];
/// The service accounts of those add-ons, and of Karpenter's controller.
pub const SERVICE_ACCOUNTS_READ: [&str; 3] = ["aws-node", "ebs-csi-controller-sa", "karpenter"];
/// What the key of the tag that ties a machine to a cluster starts with. The cluster's name follows.
pub const CLUSTER_TAG: &str = "kubernetes.io/cluster/";

/// Stands in a scope's name for an account or a region that no export shows.
const NOT_SHOWN: &str = "unknown";

/// Stands for a value that may be a secret, and that no rule has asked for.
pub(crate) const LEFT_OUT: &str = "?";

/// Marks user data of a listing's first revision, which kept no more of it than the rules then read.
pub(crate) struct Abridged;

/// What KMS says of a key that no attribute of the provider's can.
pub(crate) struct KeyFacts {
    pub(crate) is_managed_by_aws: bool,
    pub(crate) shows_grants: bool,
}

/// A status that is not sound, and the codes of EKS's health issues. Their messages are never kept.
pub(crate) struct ReportedFaults(pub(crate) Vec<String>);

/// What a transit gateway's table has learnt by a propagation, which is all that shows of another account's VPC.
pub(crate) struct LearntRanges(pub(crate) Vec<IpNet>);

/// The account and the region in a scope's name.
pub(crate) fn account_and_region(scope: &str) -> (Option<&str>, Option<&str>) {
    let (account, region) = scope.split_once('/').unwrap_or((NOT_SHOWN, NOT_SHOWN));
    (Some(account).filter(|own| *own != NOT_SHOWN), Some(region).filter(|own| *own != NOT_SHOWN))
}

/// The partition that a region is in.
pub fn partition_of(region: &str) -> &'static str {
    let partitions = [
        ("cn-", "aws-cn"),
        ("us-gov-", "aws-us-gov"),
        ("eusc-", "aws-eusc"),
        ("us-iso-", "aws-iso"),
        ("us-isob-", "aws-iso-b"),
        ("eu-isoe-", "aws-iso-e"),
        ("us-isof-", "aws-iso-f"),
    ];
    partitions.iter().find(|(start, _)| region.starts_with(start)).map_or("aws", |(_, partition)| partition)
}

/// The launch template of an Auto Scaling group, with its version.
pub fn template_of(group: &Value) -> &Value {
    let of_mixed = || group.one("MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification");
    group.get("LaunchTemplate").unwrap_or_else(of_mixed)
}

/// Whether a group or an instance is made by something else, whose settings count in place of its own.
pub fn is_launched_by_controller(machines: &Value) -> bool {
    let marks = [
        "eks:nodegroup-name",
        "eks:kubernetes-node-pool-name",
        "karpenter.sh/nodepool",
        "aws:autoscaling:groupName",
    ];
    marks.iter().any(|key| machines.tag(key).is_some())
}

/// The tags with the names of an instance's class and pool, for Karpenter and then for Auto Mode.
pub(crate) const CLASS_TAGS: [[&str; 2]; 2] = [
    ["karpenter.k8s.aws/ec2nodeclass", "karpenter.sh/nodepool"],
    ["eks:kubernetes-node-class-name", "eks:kubernetes-node-pool-name"],
];

/// For an instance that is launched from a class, what tells it from those that fare alike.
pub fn launch_of(instance: &Value) -> Option<String> {
    let class = CLASS_TAGS.iter().flatten().find_map(|key| instance.tag(key))?;
    let clusters = instance.texts("Tags.Key").into_iter().filter(|key| key.starts_with(CLUSTER_TAG));
    let settings = ["SubnetId", "SecurityGroups.GroupId", "IamInstanceProfile.Arn"]
        .into_iter()
        .flat_map(|path| instance.texts(path));
    Some([class].into_iter().chain(clusters).chain(settings).collect::<Vec<_>>().join(" "))
}
