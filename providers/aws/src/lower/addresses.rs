//! The addresses of things, and what rules and routes match.
//!
//! An address is in a group for each object that it belongs to, named by the object's key. That is how a
//! rule matches a range or an address that only apply will allocate.

use std::collections::BTreeMap;
use std::sync::Arc;

use ipnet::IpNet;
use willjoin_model::{Addr, Addresses, IpSet, Name, Origin};
use willjoin_records::{Known, Object, Unread};

use super::{Lowering, SubnetHops, groups};
use crate::inventory::{Address, Borrowed, Family, Find, Inventory, Subnet, Zone};
use crate::service::EndpointService;

/// The group of every address whose subnet is known.
pub(super) const IN_A_SUBNET: &str = "in a subnet";

/// The prefix lengths that are taken for ranges which are not known: IPv4's, and IPv6's.
const VPC_LENGTHS: [u8; 2] = [16, 56];
const SUBNET_LENGTHS: [u8; 2] = [24, 64];
/// AWS's lists are of narrower prefixes than any default route.
pub(super) const SERVICE_LENGTH: u8 = 24;

/// The public addresses, as the inventory's VPCs see them.
#[derive(Clone)]
pub(super) struct Internet {
    /// A VPC may use a public range, but no host that nodes need is in it.
    range: IpSet,
    /// AWS's prefix lists, where the inputs hold them.
    services: BTreeMap<String, IpSet>,
}

impl Internet {
    pub(super) fn around(inventory: &Inventory) -> Self {
        let taken = inventory.vpcs.iter().map(|vpc| inventory.literal_ranges_of(vpc)).collect();
        let mut services = BTreeMap::new();
        for list in inventory.prefix_lists.iter() {
            let entries = inventory.prefix_list_entries.below(&list.id);
            let ranges: IpSet =
                entries.filter_map(|entry| entry.data.as_ref().ok()?.literal()).map(IpSet::from).collect();
            if let Some(service) = list.data.service.as_deref().and_then(EndpointService::parse)
                && IpSet::ipv4().overlaps(&ranges)
            {
                services.insert(service.group(), ranges);
            }
        }
        Self { range: IpSet::public().minus(&taken), services }
    }

    pub(super) fn any(&self) -> Addresses {
        self.range.clone().into()
    }

    /// The addresses of each service whose prefix list is known.
    pub(super) fn service_ranges(&self) -> impl Iterator<Item = Addr> {
        self.services
            .iter()
            .map(|(group, ranges)| Addr::each(group.as_str(), ranges.clone()).in_group(group.as_str()))
    }

    /// A host of one of AWS's regional services is in the group that is named as its endpoint service.
    pub(super) fn host(&self, name: &Name) -> Addr {
        let addr = Addr { range: self.range.clone(), ..Addr::service(name.to_string()) };
        let Some(group) = EndpointService::of_host(name).map(|service| service.group()) else { return addr };
        self.services
            .get(&group)
            .map_or(addr, |ranges| Addr::each(name.to_string(), ranges.clone()))
            .in_group(group)
    }
}

pub(super) fn ranges_of(subnet: &Object<Subnet>) -> impl Iterator<Item = IpNet> {
    subnet.data.ipv4.iter().chain(&subnet.data.ipv6).filter_map(Address::literal)
}

pub(super) fn name_with_zone(subnet: &Object<Subnet>) -> String {
    match subnet.data.zone.as_ref().map(Zone::label) {
        Ok(zone) if !subnet.name.contains(zone) => format!("{} in {zone}", subnet.name),
        _ => subnet.name.to_string(),
    }
}

pub(super) fn global_ipv6() -> IpSet {
    IpSet::of(&["2000::/3"])
}

/// The members of an endpoint service's prefix list.
pub(super) fn service_addresses(name: &str) -> Addresses {
    Addresses::declared(
        EndpointService::parse(name).map_or(name.to_owned(), |service| service.group()),
        IpSet::any(),
    )
}

/// May match anything of the family.
pub(super) fn unread_addresses(unread: &Unread, within: IpSet) -> Addresses {
    let gap = unread.gap();
    // Conditions of one name are taken to be the same, which two gaps need not be.
    Addresses::unread(format!("gap {:p}", Arc::as_ptr(&gap)), within, gap)
}

impl<'i> Lowering<'i> {
    /// Every IPv4 address of a subnet.
    pub(super) fn subnet_addr(&self, segment: SubnetHops<'i>) -> Addr {
        self.addr_within(segment, segment.subnet.data.ipv4.as_ref(), Family::V4)
    }

    pub(super) fn subnet_addr_v6(&self, segment: SubnetHops<'i>) -> Addr {
        self.addr_within(segment, segment.subnet.data.ipv6.as_ref(), Family::V6)
    }

    fn addr_within(&self, segment: SubnetHops<'i>, range: Option<&Address>, family: Family) -> Addr {
        let subnet = segment.subnet;
        let vpc = self.inventory.vpc_of(subnet).ok();
        let addr = match range.and_then(Address::literal) {
            Some(range) => Addr::each(subnet.name.clone(), range.into()),
            None => {
                let own = vpc.map(|vpc| self.inventory.ranges_of(vpc)).unwrap_or_default();
                let own = own
                    .iter()
                    .filter(|range| range.family() == family)
                    .map(|range| range.literal().map(IpSet::from));
                let anywhere = || if family == Family::V4 { IpSet::private() } else { global_ipv6() };
                Addr::one(
                    subnet.name.clone(),
                    own.collect::<Option<IpSet>>().filter(|set| !set.is_empty()).unwrap_or_else(anywhere),
                )
            }
        };
        let addr = addr.in_group(IN_A_SUBNET).in_group(subnet.id.clone()).at_home(segment.host);
        vpc.into_iter().fold(addr, |addr, vpc| addr.in_group(vpc.id.clone()))
    }

    /// The interface that an object has in a subnet.
    pub(super) fn interface_addr<T>(
        &self,
        owner: &Object<T>,
        segment: SubnetHops<'i>,
        address: Option<IpNet>,
    ) -> Addr {
        let subnet = self.subnet_addr(segment);
        let one = Addr::one(
            format!("{} in {}", owner.name, segment.subnet.name),
            address.map_or(subnet.range, IpSet::from),
        );
        Addr { groups: subnet.groups, home: subnet.home, ..one }.in_group(owner.id.clone())
    }

    pub(super) fn addresses(&self, address: &Address, referrer: &Origin) -> Addresses {
        self.prefixes(address, referrer).into_iter().map(|(addresses, _)| addresses).collect()
    }

    /// The prefixes that an address stands for, each with its length.
    pub(super) fn prefixes(&self, address: &Address, referrer: &Origin) -> Vec<(Addresses, u8)> {
        let within = address.family().addresses();
        let unread = |unread: &Unread| (unread_addresses(unread, within.clone()), 128);
        vec![match address {
            Address::Literal(range) => (IpSet::from(*range).into(), range.prefix_len()),
            Address::Of(id, family) => match self.length_of(id, *family) {
                Some(length) => (Addresses::declared(id.clone(), within), length),
                None => unread(&Unread::value(referrer, "an address in it is known only after apply")),
            },
            Address::Service(name) => (service_addresses(name), SERVICE_LENGTH),
            Address::Members(group) => (Addresses::declared(groups::membership(group), within), 128),
            Address::Unread(gap, _) => unread(gap),
            Address::PrefixList(id) => {
                return self.list_entries(id, referrer).unwrap_or_else(|gap| vec![unread(&gap)]);
            }
        }]
    }

    /// `None` for an object that gives no address its group.
    fn length_of(&self, id: &str, family: Family) -> Option<u8> {
        let inventory = self.inventory;
        let pick = |[v4, v6]: [u8; 2]| if family == Family::V6 { v6 } else { v4 };
        let is_single = inventory.elastic_ips.get(id).is_some()
            || inventory.nat_gateways.get(id).is_some()
            || inventory.interfaces.get(id).is_some()
            || inventory.resolver_endpoints.get(id).is_some();
        (inventory.vpcs.get(id).map(|_| pick(VPC_LENGTHS)))
            .or(inventory.subnets.get(id).map(|_| pick(SUBNET_LENGTHS)))
            .or(is_single.then_some(32))
    }

    fn list_entries(&self, id: &str, referrer: &Origin) -> Known<Vec<(Addresses, u8)>> {
        let list = self.inventory.prefix_lists.find(id, "prefix list", referrer)?;
        if let Some(service) = &list.data.service {
            return Ok(vec![(service_addresses(service), SERVICE_LENGTH)]);
        }
        let mut prefixes = Vec::new();
        for entry in self.inventory.prefix_list_entries.all_below(id)? {
            prefixes.extend(self.prefixes(entry.data.known()?, &entry.origin));
        }
        Ok(prefixes)
    }
}
