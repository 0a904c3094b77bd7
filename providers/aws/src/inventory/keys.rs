//! Nodes' disks, and the KMS keys that encrypt them.

use willjoin_records::{Known, Written};

use super::{Id, Policy};

#[derive(Debug, PartialEq)]
pub(crate) struct Disk {
    /// `None` for the root disk, whatever the image calls it.
    pub(crate) device: Option<String>,
    pub(crate) gibibytes: Option<u32>,
    pub(crate) size_at: Written,
    pub(crate) is_encrypted: bool,
    /// By id, alias or ARN.
    pub(crate) key: Known<Option<Id>>,
    pub(crate) key_at: Written,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Key {
    /// `None` is the default policy, which only defers to the account's IAM policies.
    pub(crate) policy: Known<Option<Policy>>,
    pub(crate) is_enabled: bool,
    pub(crate) is_symmetric: bool,
    pub(crate) is_managed_by_aws: bool,
    /// False if a cloud would not list them.
    pub(crate) shows_grants: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct KeyGrant {
    pub(crate) grantee: String,
    pub(crate) operations: Vec<String>,
}

/// A key's or an alias's place in its table: the id, or `alias/NAME`.
pub(crate) fn key_name(reference: &str) -> &str {
    let resource = reference.strip_prefix("arn:").and_then(|rest| rest.splitn(5, ':').nth(4));
    resource.map_or(reference, |own| own.trim_start_matches("key/"))
}
