//! VPCs, and what routes within and out of them.

use ipnet::IpNet;
use willjoin_model::{Holds, IpSet, Origin};
use willjoin_records::{Known, Object, Unread, Written};

use super::{Borrowed, Find, Holder, Id, Inventory, Link, Policy, only_below, whole};

/// What a rule or route matches.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Address {
    Literal(IpNet),
    /// The range or address that apply will give an object.
    Of(Id, Family),
    PrefixList(Id),
    /// The prefix list of an endpoint service, such as `com.amazonaws.eu-west-1.s3`.
    Service(String),
    /// The members of a security group.
    Members(Id),
    Unread(Unread, Family),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    V4,
    V6,
    Both,
}

impl Family {
    pub(crate) fn addresses(self) -> IpSet {
        match self {
            Self::V4 => IpSet::ipv4(),
            Self::V6 => IpSet::any().minus(&IpSet::ipv4()),
            Self::Both => IpSet::any(),
        }
    }
}

impl Address {
    pub(crate) fn literal(&self) -> Option<IpNet> {
        if let Self::Literal(range) = self { Some(*range) } else { None }
    }

    pub(crate) fn family(&self) -> Family {
        match self {
            Self::Literal(IpNet::V4(_)) => Family::V4,
            Self::Literal(IpNet::V6(_)) => Family::V6,
            Self::Of(_, family) | Self::Unread(_, family) => *family,
            Self::PrefixList(_) | Self::Service(_) | Self::Members(_) => Family::Both,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Vpc {
    /// The primary IPv4 range comes first.
    pub(crate) ranges: Vec<Address>,
    pub(crate) has_dns_support: Known<bool>,
    pub(crate) dns_support_at: Written,
    pub(crate) has_dns_hostnames: Known<bool>,
    pub(crate) dns_hostnames_at: Written,
    pub(crate) dhcp_options: Option<Id>,
    pub(crate) main_table: Link,
    pub(crate) default_acl: Link,
    pub(crate) default_group: Link,
    pub(crate) region: Option<String>,
    /// The account that owns it, once it exists.
    pub(crate) account: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Subnet {
    pub(crate) vpc: Link,
    pub(crate) ipv4: Option<Address>,
    pub(crate) ipv6: Option<Address>,
    pub(crate) zone: Known<Zone>,
    pub(crate) zone_id: Option<String>,
    pub(crate) assigns_public_ip: Known<bool>,
    pub(crate) assigns_ipv6: Known<bool>,
    pub(crate) is_on_outpost: bool,
    /// Whether it has the tag by which the VPC CNI finds further subnets.
    pub(crate) is_for_pods: bool,
}

/// An availability zone, in one of the ways that a configuration can name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Zone {
    Name(String),
    Id(String),
    /// An element of the region's list, which is read during apply.
    Listed(String),
}

impl Zone {
    pub(crate) fn is(&self, other: &Self) -> Holds {
        match self == other {
            true => Holds::Yes,
            false if std::mem::discriminant(self) == std::mem::discriminant(other) => Holds::No,
            false => Holds::Maybe,
        }
    }

    pub(crate) fn label(&self) -> &str {
        let (Self::Name(text) | Self::Id(text) | Self::Listed(text)) = self;
        text
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Route {
    pub(crate) to: Address,
    pub(crate) target: Known<RouteTarget>,
}

impl Route {
    pub(crate) fn is_ipv4_default(&self) -> bool {
        matches!(self.to, Address::Literal(IpNet::V4(range)) if range.prefix_len() == 0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RouteTarget {
    Local,
    /// A gateway, an endpoint, an interface, a peering or an attachment.
    Object(Id),
    /// An endpoint of one of these firewalls, which only apply will make.
    FirewallEndpoint(Vec<Id>),
    /// The endpoint that apply will make for a firewall, in its subnet at this position.
    FirewallEndpointAt(Id, usize),
    /// Cloud WAN, a local gateway or a carrier gateway.
    Elsewhere,
    Blackhole,
}

#[derive(Debug, PartialEq)]
pub(crate) struct NatGateway {
    pub(crate) place: Known<NatPlace>,
    pub(crate) is_public: Known<bool>,
    /// Empty when a regional gateway allocates its own.
    pub(crate) allocations: Known<Vec<Id>>,
    /// The address of the first allocation, once it exists.
    pub(crate) public_ip: Option<IpNet>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum NatPlace {
    Subnet(Id),
    Region { vpc: Id, table: Id },
}

/// A network interface, or the first one of an instance.
#[derive(Debug, PartialEq)]
pub(crate) struct Interface {
    pub(crate) subnet: Known<Option<Id>>,
    pub(crate) address: Option<IpNet>,
    pub(crate) public_address: Option<IpNet>,
    pub(crate) groups: Known<Vec<Id>>,
    pub(crate) checks_source: Known<bool>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Peering {
    pub(crate) ends: Known<[Id; 2]>,
    pub(crate) is_accepted: Known<bool>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct PrefixList {
    /// The endpoint service whose addresses it lists, if AWS keeps it.
    pub(crate) service: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Endpoint {
    pub(crate) vpc: Link,
    pub(crate) service: Known<String>,
    pub(crate) kind: Known<EndpointKind>,
    pub(crate) has_private_dns: Known<bool>,
    /// S3's option that keeps the VPC's own clients on the gateway endpoint.
    pub(crate) is_for_inbound_queries_only: bool,
    pub(crate) policy: Known<Option<Policy>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EndpointKind {
    Gateway,
    Interface,
    LoadBalancer,
    Other,
}

/// What Block Public Access lets through an internet gateway, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PublicAccess {
    None,
    /// Only what a NAT gateway or an egress-only gateway sends.
    Egress,
    All,
}

/// The route table or the ACL of a subnet.
pub(crate) struct Applied<'i> {
    pub(crate) holder: &'i Object<Holder>,
    /// `None` when the subnet is left on its VPC's default.
    pub(crate) link: Option<&'i Object<Link>>,
}

impl Inventory {
    pub(crate) fn subnet(&self, id: &str, referrer: &Origin) -> Known<&Object<Subnet>> {
        self.subnets.find(id, "subnet", referrer)
    }

    /// A subnet's VPC, which may be known only to exist.
    pub(crate) fn vpc_of(&self, subnet: &Object<Subnet>) -> Known<&Object<Vpc>> {
        let id = subnet.data.vpc.known()?;
        self.vpcs.get(id).ok_or_else(|| Unread::object(&subnet.origin, "its VPC", id))
    }

    /// Whether two lists of subnets are known to be in different VPCs.
    pub(crate) fn lie_apart(&self, these: &Known<Vec<Id>>, those: &Known<Vec<Id>>) -> bool {
        let vpc = |subnets: &Known<Vec<Id>>| {
            self.subnets.get(subnets.as_ref().ok()?.first()?)?.data.vpc.clone().ok()
        };
        vpc(these).zip(vpc(those)).is_some_and(|(this, that)| this != that)
    }

    /// All of a VPC's ranges that the inputs show.
    pub(crate) fn ranges_of(&self, vpc: &Object<Vpc>) -> Vec<Address> {
        let unread = |unread| Address::Unread(unread, Family::Both);
        let added = self.vpc_ranges.below(&vpc.id).map(|range| range.data.clone().unwrap_or_else(unread));
        vpc.data
            .ranges
            .iter()
            .cloned()
            .chain(added)
            .chain(self.vpc_ranges.complete().err().map(unread))
            .collect()
    }

    pub(crate) fn literal_ranges_of(&self, vpc: &Object<Vpc>) -> IpSet {
        self.ranges_of(vpc).iter().filter_map(Address::literal).map(IpSet::from).collect()
    }

    pub(crate) fn table_of(&self, subnet: &Object<Subnet>) -> Known<Applied<'_>> {
        let link = only_below(&self.table_links, &subnet.id)?;
        let (id, referrer) = match link {
            Some(link) => (link.data.known()?, &link.origin),
            None => {
                let vpc = whole(self.vpc_of(whole(subnet)?)?)?;
                match only_below(&self.table_links, &vpc.id)? {
                    Some(main) => (main.data.known()?, &main.origin),
                    None => (vpc.data.main_table.known()?, &vpc.origin),
                }
            }
        };
        Ok(Applied { holder: self.route_tables.find_whole(id, "route table", referrer)?, link })
    }

    pub(crate) fn acl_of(&self, subnet: &Object<Subnet>) -> Known<Applied<'_>> {
        let link = only_below(&self.acl_links, &subnet.id)?;
        let (id, referrer) = match link {
            Some(link) => (link.data.known()?, &link.origin),
            None => (whole(self.vpc_of(whole(subnet)?)?)?.data.default_acl.known()?, &subnet.origin),
        };
        Ok(Applied { holder: self.acls.find_whole(id, "network ACL", referrer)?, link })
    }

    pub(crate) fn is_internet_gateway(&self, id: &str) -> bool {
        self.internet_gateways.get(id).is_some() || id.starts_with("igw-")
    }

    /// The default route to an internet gateway that makes a subnet public, if it has one.
    pub(crate) fn public_route_of(&self, subnet: &Object<Subnet>) -> Known<Option<&Object<Known<Route>>>> {
        let table = self.table_of(subnet)?.holder;
        for object in self.routes.below(&table.id) {
            let route = object.data.known()?;
            if route.is_ipv4_default() {
                let is_public =
                    matches!(route.target.known()?, RouteTarget::Object(id) if self.is_internet_gateway(id));
                return Ok(is_public.then_some(object));
            }
        }
        self.routes.complete_below(&table.id).map(|()| None)
    }

    /// The endpoints that are in a VPC, or may be.
    pub(crate) fn endpoints_in<'i>(&'i self, vpc: &'i str) -> impl Iterator<Item = &'i Object<Endpoint>> {
        self.endpoints
            .iter()
            .filter(move |endpoint| endpoint.data.vpc.as_ref().map_or(true, |own| **own == *vpc))
    }

    pub(crate) fn has_private_dns(&self, endpoint: &Object<Endpoint>) -> Known<bool> {
        only_below(&self.endpoint_dns, &endpoint.id)?
            .map_or(&endpoint.data.has_private_dns, |set| &set.data)
            .clone()
    }
}
