//! Private DNS, Private Resolver and private endpoints.

use std::net::IpAddr;

use willjoin_records::Known;

use super::Addresses;
use crate::id::Id;

/// A rule of a DNS security policy.
#[derive(Debug, PartialEq)]
pub(crate) struct DnsSecurityRule {
    pub(crate) priority: Known<u32>,
    pub(crate) is_enabled: Known<bool>,
    pub(crate) blocks: Known<bool>,
    /// Microsoft's own list of threats holds none of its hosts, and is not among them.
    pub(crate) lists: Known<Vec<Id>>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct DomainList {
    pub(crate) domains: Known<Vec<String>>,
}

/// An A or CNAME record set. Its name is that of its id.
#[derive(Debug, PartialEq)]
pub(crate) struct DnsRecord {
    /// Empty for a CNAME.
    pub(crate) addresses: Addresses,
}

#[derive(Debug, PartialEq)]
pub(crate) struct PrivateEndpoint {
    pub(crate) subnet: Known<Id>,
    /// Empty until Azure picks them. A registry's endpoint has several.
    pub(crate) addresses: Vec<IpAddr>,
    /// The registry, vault or other service behind it.
    pub(crate) service: Known<Option<Id>>,
}

/// Has Azure keep a private endpoint's records in these zones.
#[derive(Debug, PartialEq)]
pub(crate) struct ZoneGroup {
    pub(crate) zones: Known<Vec<Id>>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Ruleset {
    pub(crate) outbound_endpoints: Known<Vec<Id>>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ForwardingRule {
    pub(crate) domain: Known<String>,
    pub(crate) is_enabled: Known<bool>,
    pub(crate) servers: Addresses,
}
