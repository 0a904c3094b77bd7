//! Network plugins, and the settings of the VPC CNI.

use std::collections::BTreeMap;

use willjoin_records::{Known, Written};

use super::{Id, Link, WaitsFor};

/// Parts of the names of the VPC CNI's settings that change where pods get their addresses.
pub(crate) const ADDRESSING_SETTINGS: [&str; 3] = ["CUSTOM_NETWORK", "WARM_", "PREFIX"];

/// A Helm release, a manifest or a command that installs a network plugin.
#[derive(Debug, PartialEq)]
pub(crate) struct PluginInstaller {
    /// `None` when it could be for any.
    pub(crate) cluster: Option<Id>,
    /// Whether it is the VPC CNI, or runs on top of it.
    pub(crate) is_vpc_cni: bool,
    pub(crate) waits_for: WaitsFor,
}

pub(crate) const CUSTOM_NETWORKING: &str = "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG";
pub(crate) const CONFIG_LABEL: &str = "ENI_CONFIG_LABEL_DEF";
pub(crate) const PREFIX_MODE: &str = "ENABLE_PREFIX_DELEGATION";
pub(crate) const WARM_PREFIXES: &str = "WARM_PREFIX_TARGET";
pub(crate) const IP_TARGETS: [&str; 2] = ["WARM_IP_TARGET", "MINIMUM_IP_TARGET"];
pub(crate) const CNI_VARIABLES: [&str; 6] =
    [CUSTOM_NETWORKING, CONFIG_LABEL, PREFIX_MODE, WARM_PREFIXES, IP_TARGETS[0], IP_TARGETS[1]];

/// The variables that an add-on, a chart or a DaemonSet gives the VPC CNI.
#[derive(Debug, PartialEq)]
pub(crate) struct CniSettings {
    /// `None` when it could be for any.
    pub(crate) cluster: Option<Id>,
    /// Those of [`CNI_VARIABLES`] that are set.
    pub(crate) variables: BTreeMap<&'static str, (Known<String>, Written)>,
    /// Whether the shipped manifest sets the rest.
    pub(crate) has_defaults: bool,
    pub(crate) waits_for: WaitsFor,
}

#[derive(Debug, PartialEq)]
pub(crate) struct EniConfig {
    pub(crate) cluster: Option<Id>,
    pub(crate) name: Known<String>,
    pub(crate) subnet: Link,
    pub(crate) subnet_at: Written,
    pub(crate) waits_for: WaitsFor,
}
