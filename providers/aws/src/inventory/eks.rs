//! EKS clusters, and what belongs to them.

use ipnet::IpNet;
use willjoin_model::{Finding, Origin, Version};
use willjoin_records::{Known, Written};

use super::{Address, Disk, Id, Link, TemplateUse};

#[derive(Debug, PartialEq)]
pub(crate) struct Cluster {
    /// `None` when only apply settles it.
    pub(crate) name: Option<String>,
    pub(crate) region: Option<String>,
    pub(crate) version: Known<Option<Version>>,
    pub(crate) version_at: Written,
    pub(crate) role: Link,
    pub(crate) subnets: Known<Vec<Id>>,
    /// The group that EKS makes.
    pub(crate) own_group: Link,
    pub(crate) further_groups: Known<Vec<Id>>,
    pub(crate) has_private_access: Known<bool>,
    pub(crate) has_public_access: Known<bool>,
    /// Empty admits everyone.
    pub(crate) public_ranges: Vec<Address>,
    pub(crate) public_ranges_at: Written,
    /// The API server's host name, once it exists.
    pub(crate) host: Option<String>,
    pub(crate) is_ipv6: Known<bool>,
    pub(crate) service_range: Known<Option<IpNet>>,
    pub(crate) service_range_at: Written,
    pub(crate) authentication: Known<Authentication>,
    pub(crate) has_default_addons: Known<bool>,
    pub(crate) has_auto_mode: Known<bool>,
    pub(crate) has_built_in_pools: Known<bool>,
    /// The role of the nodes of Auto Mode's built-in pools.
    pub(crate) built_in_role: Known<Option<Id>>,
    /// Set if eksctl is to make it, to what eksctl would say of its file.
    pub(crate) by_eksctl: Option<Vec<Finding>>,
    /// The ranges of hybrid nodes and their pods.
    pub(crate) remote_ranges: Known<Vec<IpNet>>,
    pub(crate) is_on_outpost: bool,
    /// What EKS says is wrong with it.
    pub(crate) reported_faults: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Authentication {
    ConfigMap,
    Both,
    Api,
}

/// A managed node group.
#[derive(Debug, PartialEq)]
pub(crate) struct NodeGroup {
    pub(crate) subnets: Known<Vec<Id>>,
    pub(crate) role: Link,
    /// In capitals, as AWS spells it.
    pub(crate) image_type: Known<Option<String>>,
    pub(crate) version: Known<Option<Version>>,
    pub(crate) has_release_version: bool,
    pub(crate) instance_types: Vec<String>,
    pub(crate) count: Option<u32>,
    pub(crate) max_count: Option<u32>,
    pub(crate) max_unavailable: Option<u32>,
    pub(crate) is_spot: bool,
    /// The one that it sets when it has no template.
    pub(crate) disk: Disk,
    pub(crate) template: Known<Option<TemplateUse>>,
    /// Whether it sets `disk_size` or `remote_access`, which belong in a template if there is one.
    pub(crate) has_launch_settings: bool,
    pub(crate) labels: Vec<(String, String, Written)>,
    /// What EKS says is wrong with it.
    pub(crate) reported_faults: Vec<String>,
}

pub(crate) const IDENTITY_AGENT: &str = "eks-pod-identity-agent";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Addon {
    pub(crate) service_account_role: Known<Option<Id>>,
    pub(crate) pod_identity_role: Known<Option<Id>>,
    /// Whether its configuration takes pod addresses from other subnets or by prefix.
    pub(crate) changes_addressing: bool,
    pub(crate) version: Option<String>,
    /// Whether it stays on the cluster when the add-on is deleted.
    pub(crate) is_preserved: bool,
    pub(crate) waits_for: WaitsFor,
}

/// The new managed node groups that Terraform finishes first, by address.
pub(crate) type WaitsFor = Known<Vec<Id>>;

#[derive(Debug, PartialEq)]
pub(crate) struct FargateProfile {
    pub(crate) subnets: Known<Vec<Id>>,
    /// `None` in a snapshot that did not keep it.
    pub(crate) role: Known<Option<Id>>,
    /// The patterns of the namespaces whose pods it may run.
    pub(crate) namespaces: Known<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PodIdentity {
    pub(crate) role: Id,
    pub(crate) waits_for: WaitsFor,
}

/// The aws-auth ConfigMap.
#[derive(Debug, PartialEq)]
pub(crate) struct AuthMap {
    /// `None` when it could be of any.
    pub(crate) cluster: Option<Id>,
    pub(crate) rows: Known<Vec<AuthRow>>,
    pub(crate) waits_for: WaitsFor,
}

#[derive(Debug, PartialEq)]
pub(crate) struct AuthRow {
    /// A role or, by mistake, an instance profile.
    pub(crate) principal: Link,
    /// Whether the ARN holds a path. `None` when it is the role's own ARN, whatever that holds.
    pub(crate) has_path: Option<bool>,
    pub(crate) user: String,
    pub(crate) groups: Vec<String>,
}

/// A provisioner that may write aws-auth, or make access entries.
#[derive(Debug)]
pub(crate) struct MappingCommand {
    pub(crate) origin: Origin,
    pub(crate) makes_entries: bool,
}
