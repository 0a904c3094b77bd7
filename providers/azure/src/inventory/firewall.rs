//! Azure Firewall, its policies and their rules.

use std::net::IpAddr;

use willjoin_model::{IpSet, PortSet, Protocol};
use willjoin_records::{Known, Written};

use super::{Addresses, IpConfig};
use crate::id::Id;

#[derive(Debug, PartialEq)]
pub(crate) struct Firewall {
    pub(crate) is_basic: Known<bool>,
    pub(crate) policy: Known<Option<Id>>,
    pub(crate) ip_configs: Known<Vec<IpConfig>>,
    /// Whether it has a management interface, and so may send its traffic elsewhere than the Internet.
    pub(crate) can_tunnel: bool,
    pub(crate) hub: Known<Option<HubPlace>>,
    pub(crate) settings: FirewallSettings,
}

/// A firewall's place in a Virtual WAN hub.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HubPlace {
    pub(crate) hub: Id,
    pub(crate) private: Option<IpAddr>,
    /// Empty until Azure allocates them.
    pub(crate) public: Vec<IpSet>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Policy {
    pub(crate) parent: Known<Option<Id>>,
    pub(crate) settings: FirewallSettings,
    /// The firewalls and child policies that Azure says use it, other teams' included.
    pub(crate) users: Vec<Id>,
}

/// What a firewall and a policy can both set. `None` leaves it to the parent, or the default.
#[derive(Debug, PartialEq)]
pub(crate) struct FirewallSettings {
    pub(crate) dns: Known<Option<FirewallDns>>,
    pub(crate) dns_at: Written,
    /// The destinations that network rules do not translate the source for.
    pub(crate) private_ranges: Known<Option<IpSet>>,
    pub(crate) private_ranges_at: Written,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FirewallDns {
    pub(crate) is_proxy: bool,
    pub(crate) servers: Addresses,
}

/// A policy's rule collection group, or one classic collection of a firewall.
#[derive(Debug, PartialEq)]
pub(crate) struct RuleGroup {
    pub(crate) priority: Known<u32>,
    /// Apart, so that one unknown type leaves the other known.
    pub(crate) network: Known<Vec<RuleCollection>>,
    pub(crate) application: Known<Vec<RuleCollection>>,
}

impl RuleGroup {
    /// The collections of both types that are known.
    pub(crate) fn collections(&self) -> impl Iterator<Item = &RuleCollection> {
        self.network.iter().chain(&self.application).flatten()
    }

    pub(crate) fn allowing_rules(&self) -> impl Iterator<Item = &FirewallRule> {
        let allowing = self.collections().filter(|collection| collection.allows == Ok(true));
        allowing.flat_map(|collection| collection.rules.iter().flatten())
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct RuleCollection {
    pub(crate) name: String,
    pub(crate) priority: Known<u32>,
    pub(crate) allows: Known<bool>,
    pub(crate) rules: Known<Vec<FirewallRule>>,
}

/// A network or an application rule. Its destinations are alternatives.
#[derive(Debug, PartialEq)]
pub(crate) struct FirewallRule {
    pub(crate) name: String,
    pub(crate) written: Written,
    pub(crate) protocols: Known<Vec<Protocol>>,
    pub(crate) ports: Known<PortSet>,
    pub(crate) source: Addresses,
    pub(crate) addresses: Addresses,
    pub(crate) fqdns: Vec<Known<String>>,
    pub(crate) fqdn_tags: Vec<Known<String>>,
    pub(crate) urls: Vec<Known<String>>,
    pub(crate) web_categories: Vec<Known<String>>,
    pub(crate) inspects_tls: Known<bool>,
}

/// Some of an IP group's addresses.
#[derive(Debug, PartialEq)]
pub(crate) struct IpGroupEntry {
    pub(crate) addresses: Addresses,
}

/// After a hub firewall's id, this names its public addresses, which are no objects of their own.
pub(crate) const HUB_PUBLIC_ADDRESSES: &str = "/public";
