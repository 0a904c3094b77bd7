//! Virtual networks, what connects them, and what lives in them.

use std::net::IpAddr;

use ipnet::IpNet;
use willjoin_model::IpSet;
use willjoin_records::{Known, Written};

use super::{Address, Addresses};
use crate::id::Id;

#[derive(Debug, PartialEq)]
pub(crate) struct Vnet {
    pub(crate) region: Known<String>,
    pub(crate) ranges: Known<Vec<IpNet>>,
    /// `privateEndpointVNetPolicies` is `Basic`.
    pub(crate) has_endpoint_policies: Known<bool>,
    pub(crate) is_encrypted: Known<bool>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct DnsServers {
    pub(crate) servers: Addresses,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Subnet {
    pub(crate) prefixes: Known<Vec<IpNet>>,
    pub(crate) endpoint_policies: Known<EndpointPolicies>,
    pub(crate) endpoint_policies_at: Written,
    pub(crate) has_default_outbound: Known<bool>,
    /// In lower case, such as `microsoft.storage`.
    pub(crate) service_endpoints: Known<Vec<String>>,
    /// In lower case. `None` when the source does not say, as a data source does not.
    pub(crate) delegations: Option<Vec<String>>,
}

/// What a subnet applies to the private endpoints in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct EndpointPolicies {
    pub(crate) route_tables: bool,
    pub(crate) security_groups: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Peering {
    pub(crate) remote: Known<Id>,
    pub(crate) allows_access: Known<bool>,
    pub(crate) allows_forwarded: Known<bool>,
    pub(crate) allows_gateway_transit: Known<bool>,
    pub(crate) uses_remote_gateways: Known<bool>,
    /// The names of the local and the remote subnets, when not all are peered.
    pub(crate) only_subnets: Known<Option<[Vec<String>; 2]>>,
    pub(crate) is_ipv6_only: Known<bool>,
    /// Whether Azure says that the other half was deleted since, after which only a new peering connects.
    pub(crate) is_disconnected: bool,
    /// The remote ranges as Azure last synced them, which are those that it makes routes for.
    pub(crate) remote_ranges: Option<Vec<IpNet>>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct RouteTable {
    pub(crate) propagates_gateway_routes: Known<bool>,
    pub(crate) disables_peering_routes: Known<bool>,
    /// The subnets that Azure says use it, other teams' included.
    pub(crate) subnets: Vec<Id>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Route {
    pub(crate) destination: Known<Destination>,
    pub(crate) next_hop: Known<NextHop>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Destination {
    Prefix(IpNet),
    /// A service tag, or the address that Azure will give an object.
    Named(Address),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum NextHop {
    Appliance(Known<Address>),
    Gateway,
    VnetLocal,
    Internet,
    None,
}

/// A public address or a prefix of them.
#[derive(Debug, PartialEq)]
pub(crate) struct PublicIp {
    /// `None` until Azure allocates it.
    pub(crate) addresses: Known<Option<IpSet>>,
    pub(crate) prefix: Known<Option<Id>>,
    /// That of an IPv4 prefix.
    pub(crate) length: Option<u32>,
}

/// A place in a subnet.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IpConfig {
    pub(crate) subnet: Known<Option<Id>>,
    /// `None` until Azure allocates it.
    pub(crate) private: Known<Option<IpAddr>>,
    pub(crate) public: Known<Option<Id>>,
}

/// Something with addresses in a subnet, other than a firewall or a private endpoint.
#[derive(Debug, PartialEq)]
pub(crate) struct Device {
    pub(crate) role: Role,
    pub(crate) ip_configs: Known<Vec<IpConfig>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    /// A machine's network interface.
    Interface {
        forwards: Known<bool>,
    },
    InboundEndpoint,
    OutboundEndpoint,
    /// A load balancer, a scale set, or a service whose inside we cannot see.
    Other,
}

/// A VPN or ExpressRoute gateway, or a Route Server.
#[derive(Debug, PartialEq)]
pub(crate) struct Gateway {
    pub(crate) subnet: Known<Option<Id>>,
}

/// A Virtual WAN hub.
#[derive(Debug, PartialEq)]
pub(crate) struct Hub {
    pub(crate) prefix: Known<IpNet>,
    pub(crate) has_static_routes: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct HubConnection {
    pub(crate) vnet: Known<Id>,
    pub(crate) takes_default_route: Known<bool>,
    pub(crate) has_static_routes: bool,
}

/// Where a hub sends each kind of traffic.
#[derive(Debug, PartialEq)]
pub(crate) struct RoutingIntent {
    pub(crate) internet: Known<Option<Id>>,
    pub(crate) private: Known<Option<Id>>,
}

impl Vnet {
    pub(crate) fn addresses(&self) -> Known<IpSet> {
        self.ranges.as_deref().map(union).map_err(Clone::clone)
    }
}

impl IpConfig {
    pub(crate) fn known_subnet(&self) -> Option<&Id> {
        self.subnet.as_ref().ok()?.as_ref()
    }
}

/// The subnets that only Azure's own services may use.
const RESERVED_SUBNETS: [&str; 5] = [
    "azurebastionsubnet",
    "azurefirewallmanagementsubnet",
    "azurefirewallsubnet",
    "gatewaysubnet",
    "routeserversubnet",
];

impl Subnet {
    /// Whether the subnet with this id is neither reserved for one of Azure's services nor delegated to one.
    pub(crate) fn can_hold_nodes(&self, id: &str) -> bool {
        !RESERVED_SUBNETS.contains(&crate::id::name(id))
            && self.delegations.as_ref().is_none_or(Vec::is_empty)
    }

    /// Whether it is known to lack the delegation.
    pub(crate) fn lacks_delegation(&self, service: &str) -> bool {
        self.delegations.as_ref().is_some_and(|services| !services.iter().any(|own| own == service))
    }

    pub(crate) fn addresses(&self) -> Known<IpSet> {
        self.prefixes.as_deref().map(union).map_err(Clone::clone)
    }
}

impl Device {
    /// The subnet of each of its addresses, where that is known.
    pub(crate) fn subnets(&self) -> impl Iterator<Item = &Id> {
        self.ip_configs.iter().flatten().filter_map(IpConfig::known_subnet)
    }

    /// Whether other networks may route through it or ask it for names.
    pub(crate) fn serves_others(&self) -> bool {
        !matches!(self.role, Role::Interface { forwards: Ok(false) } | Role::Other)
    }
}

fn union(prefixes: &[IpNet]) -> IpSet {
    prefixes.iter().copied().map(IpSet::from).collect()
}

impl Route {
    pub(crate) fn prefix(&self) -> Option<IpNet> {
        match self.destination {
            Ok(Destination::Prefix(prefix)) => Some(prefix),
            _ => None,
        }
    }

    /// Whether it is for `0.0.0.0/0`.
    pub(crate) fn is_default(&self) -> bool {
        matches!(self.prefix(), Some(IpNet::V4(prefix)) if prefix.prefix_len() == 0)
    }

    /// Its prefix, if it can take private traffic away from a VNet's own route.
    pub(crate) fn detour(&self) -> Option<IpNet> {
        let is_private =
            |prefix: &IpNet| prefix.prefix_len() > 0 && IpSet::private().overlaps(&(*prefix).into());
        self.prefix().filter(|prefix| is_private(prefix) && self.next_hop != Ok(NextHop::VnetLocal))
    }
}
