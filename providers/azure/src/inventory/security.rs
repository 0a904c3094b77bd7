//! Network security groups, and the admin rules of Virtual Network Manager.

use willjoin_model::{PortSet, Protocol};
use willjoin_records::{Known, Object};

use super::{Addresses, Vnet};
use crate::id::Id;

/// A rule of a security group, or an admin rule.
#[derive(Debug, PartialEq)]
pub(crate) struct SecurityRule {
    pub(crate) priority: Known<u32>,
    pub(crate) direction: Known<Direction>,
    pub(crate) access: Known<Access>,
    /// Empty for a protocol that no node needs, such as ICMP.
    pub(crate) protocols: Known<Vec<Protocol>>,
    pub(crate) source: Addresses,
    pub(crate) destination: Addresses,
    pub(crate) source_ports: Known<PortSet>,
    pub(crate) ports: Known<PortSet>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Direction {
    Inbound,
    Outbound,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Access {
    Allow,
    /// An admin rule that also skips the security groups.
    AlwaysAllow,
    Deny,
}

#[derive(Debug, PartialEq)]
pub(crate) struct AdminCollection {
    pub(crate) network_groups: Known<Vec<Id>>,
}

/// Puts a network manager's configurations into effect in one region.
#[derive(Debug, PartialEq)]
pub(crate) struct Deployment {
    pub(crate) region: Known<String>,
    pub(crate) configurations: Known<Vec<Id>>,
    pub(crate) kind: Known<Deploys>,
    /// The one VNet that Azure says it is in effect on.
    pub(crate) vnet: Option<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Deploys {
    AdminRules,
    Connectivity,
    Routes,
}

impl Deployment {
    /// Whether it is in effect on the VNet, or is in its region, or may be.
    pub(crate) fn may_apply_to(&self, vnet: &Object<Vnet>) -> bool {
        if let Some(own) = &self.vnet {
            return *own == vnet.id;
        }
        !matches!((&self.region, &vnet.data.region), (Ok(deployed), Ok(own)) if deployed != own)
    }
}
