//! Private DNS, Private Resolver and private endpoints.

use std::net::IpAddr;

use willjoin_records::Known;

use super::Addresses;
use crate::id::Id;

pub(crate) const DNS_POLICY_UNREAD: &str = "the rules of a DNS security policy are not read";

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
