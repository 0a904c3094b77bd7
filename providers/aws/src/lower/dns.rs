//! Whom machines ask for names, and what lives at an address.

use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;
use willjoin_model::shared_rules::{DNS_SERVER_SILENT, OPAQUE_HOP};
use willjoin_model::{
    Addr, Answer, Blame, DnsClient, DnsServer, Effect, IpSet, Lookup, Origin, Resolver, ServerChoice, Source,
};
use willjoin_records::{Known, Object, Unread};

use super::addresses::ranges_of;
use super::groups::Guard;
use super::{Lowering, SubnetHops, VpcHops};
use crate::inventory::{Address, Borrowed, Find, Id, Interface, NameServer, ResolverEndpoint, Vpc};

pub(super) const DNS_PORT: u16 = 53;
const LINK_LOCAL_RESOLVERS: [&str; 2] = ["169.254.169.253", "fd00:ec2::253"];
/// Resolvers that are known to answer from public DNS alone.
const PUBLIC_RESOLVERS: [&str; 8] = [
    "8.8.8.8",
    "8.8.4.4",
    "1.1.1.1",
    "1.0.0.1",
    "9.9.9.9",
    "149.112.112.112",
    "208.67.222.222",
    "208.67.220.220",
];

pub(super) fn undecided(unread: &Unread) -> Answer {
    Answer::none(Effect::Unknown(unread.gap()))
}

/// The address two above the start of a VPC's first range.
fn amazon_dns_address(vpc: &Object<Vpc>) -> Option<IpAddr> {
    vpc.data.ranges.first()?.literal()?.hosts().nth(1)
}

impl<'i> Lowering<'i> {
    /// The sender, with the servers that its VPC's DHCP options give it.
    pub(super) fn with_dns(&mut self, segment: SubnetHops<'i>, source: Source) -> Arc<Source> {
        let servers = self.vpc_of(segment).and_then(|hops| self.dhcp_servers(hops));
        let servers = servers
            .unwrap_or_else(|unread| vec![self.server(None, &segment.subnet.origin, undecided(&unread))]);
        let client = DnsClient { from: Arc::new(source.clone()), servers, choice: ServerChoice::InOrder };
        Arc::new(Source { dns: Some(Arc::new(client)), ..source })
    }

    fn dhcp_servers(&mut self, hops: VpcHops<'i>) -> Known<Vec<DnsServer>> {
        // No route, group or ACL has a say in the way to Amazon's resolver.
        let amazon = DnsServer { addr: None, resolver: hops.amazon_dns };
        let Some(options) = self.inventory.dhcp_options_of(hops.vpc)? else { return Ok(vec![amazon]) };
        let mut servers = Vec::new();
        for server in &options.data.known()?.servers {
            match server {
                NameServer::Amazon => servers.push(amazon.clone()),
                NameServer::At(address) => servers.extend(self.servers_at(hops, address, &options.origin)?),
            }
        }
        Ok(if servers.is_empty() { vec![amazon] } else { servers })
    }

    /// What takes the queries that a VPC sends to an address.
    pub(super) fn servers_at(
        &mut self,
        hops: VpcHops<'i>,
        address: &Address,
        referrer: &Origin,
    ) -> Known<Vec<DnsServer>> {
        let inventory = self.inventory;
        let literal = address.literal();
        let is_among =
            |addresses: &[&str]| literal.is_some_and(|own| IpSet::of(addresses).covers(&own.into()));
        let is_resolver_of = |vpc| literal.is_some_and(|own| Some(own.addr()) == amazon_dns_address(vpc));
        if is_among(&LINK_LOCAL_RESOLVERS) || is_resolver_of(hops.vpc) {
            return Ok(vec![DnsServer { addr: None, resolver: hops.amazon_dns }]);
        }
        if let Some(other) = inventory.vpcs.iter().find(|vpc| is_resolver_of(vpc)) {
            let blame = Blame::new(
                &DNS_SERVER_SILENT,
                referrer,
                format!("names the resolver of {}, which answers only inside that VPC", other.name),
            );
            let answer = Answer::from(Lookup::Timeout)
                .with(Effect::Drop(blame.fix("use an inbound Resolver endpoint there").into()));
            return Ok(vec![self.server(None, referrer, answer)]);
        }
        for object in inventory.resolver_endpoints.iter() {
            let endpoint = object.data.known()?;
            let is_meant = |own: &Option<IpNet>| {
                matches!(address, Address::Of(id, _) if *id == object.id)
                    || literal.is_some() && *own == literal
            };
            if endpoint.is_inbound && endpoint.interfaces.iter().any(|(_, own)| is_meant(own)) {
                let mut servers = Vec::new();
                for (segment, addr, _) in
                    self.resolver_interfaces(object, endpoint)?.into_iter().filter(|(.., own)| is_meant(own))
                {
                    let addr = self.guarded(
                        addr,
                        &Guard::new(endpoint.groups.clone(), &object.origin, DNS_PORT),
                        Vec::new(),
                    );
                    servers.push(DnsServer { addr: Some(addr), resolver: self.vpc_of(segment)?.amazon_dns });
                }
                return Ok(servers);
            }
        }
        let unlisted = inventory.resolver_endpoints.complete_below(&hops.vpc.id).err();
        let mut servers = Vec::new();
        for addr in self.locate(hops, address, referrer, DNS_PORT)? {
            let opaque = Blame::new(
                &OPAQUE_HOP,
                referrer,
                format!("what the DNS server {} answers cannot be read", addr.label),
            );
            // An assumption may name the server by its address.
            let opaque = opaque.causes(&literal.map(|own| Origin::new(own.addr().to_string())));
            let answer = if is_among(&PUBLIC_RESOLVERS) {
                Lookup::Public.into()
            } else {
                unlisted.as_ref().map_or_else(|| Answer::none(Effect::Unknown(opaque.into())), undecided)
            };
            servers.push(self.server(Some(addr), referrer, answer));
        }
        Ok(servers)
    }

    fn server(&mut self, addr: Option<Addr>, origin: &Origin, answer: Answer) -> DnsServer {
        DnsServer { addr, resolver: self.network.add_resolver(Resolver::always(origin, answer)) }
    }

    pub(super) fn resolver_interfaces(
        &self,
        object: &Object<Known<ResolverEndpoint>>,
        endpoint: &ResolverEndpoint,
    ) -> Known<Vec<(SubnetHops<'i>, Addr, Option<IpNet>)>> {
        let place = |(subnet, address): &(Id, Option<IpNet>)| {
            let segment = self.segment(subnet, &object.origin)?;
            Ok((segment, self.interface_addr(object, segment, *address), *address))
        };
        endpoint.interfaces.iter().map(place).collect()
    }

    /// What lives at an address that a VPC's machines call on `port`.
    pub(super) fn locate(
        &mut self,
        from: VpcHops<'i>,
        address: &Address,
        referrer: &Origin,
        port: u16,
    ) -> Known<Vec<Addr>> {
        let inventory = self.inventory;
        let is_meant = |interface: &&Object<Interface>| match address {
            Address::Of(id, _) => interface.id == *id,
            _ => address.literal().is_some_and(|own| interface.data.address == Some(own)),
        };
        let is_far = |interface: &&Object<Interface>| {
            let subnet = interface.data.subnet.iter().flatten().find_map(|id| inventory.subnets.get(id));
            subnet.is_none_or(|subnet| subnet.data.vpc.as_ref() != Ok(&from.vpc.id))
        };
        // VPCs of one region often use the same range.
        let is_local =
            address.literal().is_some_and(|own| inventory.literal_ranges_of(from.vpc).covers(&own.into()));
        let mut meant = inventory.interfaces.iter().filter(is_meant);
        if let Some(interface) =
            meant.find(|interface| !(is_local && interface.is_observed && is_far(interface)))
            && let Some(subnet) = interface.data.subnet.known()?
        {
            let segment = self.segment(subnet, &interface.origin)?;
            let groups = self.interface_groups(&interface.data, segment);
            let addr = self.interface_addr(interface, segment, interface.data.address);
            return Ok(vec![self.guarded(addr, &Guard::new(groups, &interface.origin, port), Vec::new())]);
        }
        let range = match address {
            Address::Literal(range) => *range,
            Address::Unread(unread, _) => return Err(unread.clone()),
            Address::Of(id, _) if inventory.endpoints.get(id).is_some() => {
                return inventory
                    .endpoints
                    .get(id)
                    .map_or(Ok(Vec::new()), |endpoint| self.endpoint_addrs(endpoint));
            }
            _ => return Err(Unread::value(referrer, "what it points at is known only after apply")),
        };
        let addr = Addr {
            named_by: Some(referrer.clone().into()),
            ..Addr::each(range.addr().to_string(), range.into())
        };
        let holders = self
            .segments
            .values()
            .filter(|segment| ranges_of(segment.subnet).any(|own| own.contains(&range)));
        let (near, far): (Vec<&SubnetHops<'i>>, Vec<_>) =
            holders.partition(|segment| segment.subnet.data.vpc.as_ref() == Ok(&from.vpc.id));
        Ok(vec![match (near.as_slice(), far.as_slice()) {
            ([segment, ..], _) | ([], [segment]) => {
                inventory.interfaces.complete_below(segment.subnet.data.vpc.known()?)?;
                let subnet = self.subnet_addr(**segment);
                Addr { groups: subnet.groups, home: subnet.home, ..addr }
            }
            _ => addr,
        }])
    }
}
