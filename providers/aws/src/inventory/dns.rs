//! DHCP options, private zones, Resolver and DNS Firewall.

use ipnet::IpNet;
use willjoin_records::{Known, Object};

use super::{Address, Borrowed, Find, Id, Inventory, Vpc, only_below};

#[derive(Debug, PartialEq)]
pub(crate) struct DhcpOptions {
    pub(crate) domain: Known<Option<String>>,
    pub(crate) servers: Vec<NameServer>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum NameServer {
    Amazon,
    At(Address),
}

/// A record that gives a name an address.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DnsRecord {
    /// As written, which may leave out the zone's domain.
    pub(crate) name: String,
    pub(crate) values: Vec<Address>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ResolverEndpoint {
    pub(crate) is_inbound: bool,
    pub(crate) groups: Known<Vec<Id>>,
    /// The subnet of each interface, and its address when that is known.
    pub(crate) interfaces: Vec<(Id, Option<IpNet>)>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ResolverRule {
    pub(crate) domain: String,
    pub(crate) action: Known<ResolverAction>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum ResolverAction {
    Forward {
        endpoint: Id,
        targets: Vec<Address>,
    },
    /// Takes a subdomain back from a forwarding rule.
    System,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DnsRule {
    pub(crate) priority: u32,
    pub(crate) blocks: bool,
    pub(crate) list: Id,
    /// Whether the names that an allowed name is an alias of are let through too.
    pub(crate) trusts_aliases: bool,
}

impl Inventory {
    /// A VPC's DHCP options, or `None` for the region's default set.
    pub(crate) fn dhcp_options_of(&self, vpc: &Object<Vpc>) -> Known<Option<&Object<Known<DhcpOptions>>>> {
        match only_below(&self.dhcp_links, &vpc.id)? {
            Some(link) if &**link.data.known()? == "default" => Ok(None),
            Some(link) => {
                self.dhcp_options.find(link.data.known()?, "DHCP option set", &link.origin).map(Some)
            }
            // The VPC's own attribute is from before the plan.
            None if self.dhcp_links.deleted_below(&vpc.id).next().is_some() => Ok(None),
            None => Ok(vpc.data.dhcp_options.as_ref().and_then(|id| self.dhcp_options.get(id))),
        }
    }
}
