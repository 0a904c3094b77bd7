//! Who is where: the hops of each subnet, VNet and hub, reserved before any is defined.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashMapExt};
use willjoin_model::{Addr, Addresses, HopId, IpSet, Network, ResolverId};
use willjoin_records::Object;

use super::residents::Residents;
use crate::aks::Aks;
use crate::id;
use crate::inventory::{Inventory, Pool, Subnet};
use crate::links::Links;

#[derive(Clone, Copy)]
pub(super) struct SubnetHops {
    /// Where a machine's packets start.
    pub(super) outbound: HopId,
    pub(super) router: HopId,
    /// Where the fabric hands packets in.
    pub(super) inbound: HopId,
    pub(super) host: HopId,
    /// Private endpoints answer differently from machines, so they have a host of their own.
    pub(super) endpoints: HopId,
}

#[derive(Clone, Copy)]
pub(super) struct VnetHops {
    /// Delivers to the VNet's subnets.
    pub(super) fabric: HopId,
    /// Azure DNS, as it answers in this VNet.
    pub(super) resolver: ResolverId,
}

#[derive(Clone, Copy)]
pub(super) struct HubHops {
    pub(super) router: HopId,
    pub(super) host: HopId,
}

pub(super) struct Topology<'i> {
    pub(super) links: &'i Links<'i>,
    pub(super) residents: Residents<'i>,
    pub(super) hubs: BTreeMap<&'i str, HubHops>,
    subnets: HashMap<&'i str, SubnetHops>,
    vnets: HashMap<&'i str, VnetHops>,
    firewalls: HashMap<&'i str, HopId>,
    pools: HashMap<&'i str, Vec<(&'i Aks<'i>, &'i Object<Pool>)>>,
    /// Never defined, so a walk that reaches it is unknown. It answers for an id that has no object.
    nowhere: (HopId, ResolverId),
}

impl<'i> Topology<'i> {
    pub(super) fn new(
        inventory: &'i Inventory,
        links: &'i Links<'i>,
        clusters: &'i [Aks<'i>],
        network: &mut Network,
    ) -> Self {
        let mut map = Self {
            links,
            residents: Residents::new(inventory),
            hubs: BTreeMap::new(),
            subnets: HashMap::new(),
            vnets: HashMap::new(),
            firewalls: inventory
                .firewalls
                .iter()
                .map(|firewall| (&*firewall.id, network.reserve()))
                .collect(),
            pools: HashMap::new(),
            nowhere: (network.reserve(), network.reserve_resolver()),
        };
        for subnet in inventory.subnets.iter() {
            let [outbound, router, inbound, host, endpoints] = [(); 5].map(|()| network.reserve());
            map.subnets.insert(&subnet.id, SubnetHops { outbound, router, inbound, host, endpoints });
        }
        for vnet in inventory.vnets.iter() {
            map.vnets.insert(
                &vnet.id,
                VnetHops { fabric: network.reserve(), resolver: network.reserve_resolver() },
            );
        }
        let connected = inventory.hub_connections.iter().map(|connection| id::parent(&connection.id));
        let secured = inventory
            .firewalls
            .iter()
            .filter_map(|firewall| Some(&*firewall.data.hub.as_ref().ok()?.as_ref()?.hub));
        for hub in connected.chain(secured) {
            map.hubs
                .entry(hub)
                .or_insert_with(|| HubHops { router: network.reserve(), host: network.reserve() });
        }
        for (aks, pool) in clusters.iter().flat_map(|aks| aks.pools.iter().map(move |pool| (aks, *pool))) {
            if let Ok(Some(subnet)) = aks.subnet_of(pool) {
                map.pools.entry(&subnet.id).or_default().push((aks, pool));
            }
        }
        map
    }

    pub(super) fn hops(&self, subnet: &Object<Subnet>) -> SubnetHops {
        let (hop, _) = self.nowhere;
        let nowhere = SubnetHops { outbound: hop, router: hop, inbound: hop, host: hop, endpoints: hop };
        self.subnets.get(&*subnet.id).copied().unwrap_or(nowhere)
    }

    pub(super) fn vnet(&self, vnet: &str) -> VnetHops {
        self.vnets.get(vnet).copied().unwrap_or(VnetHops { fabric: self.nowhere.0, resolver: self.nowhere.1 })
    }

    pub(super) fn hub(&self, hub: &str) -> HubHops {
        self.hubs.get(hub).copied().unwrap_or(HubHops { router: self.nowhere.0, host: self.nowhere.0 })
    }

    /// Where packets that are routed to a firewall enter it.
    pub(super) fn firewall(&self, firewall: &str) -> HopId {
        self.firewalls.get(firewall).copied().unwrap_or(self.nowhere.0)
    }

    pub(super) fn pools_in(&self, subnet: &Object<Subnet>) -> &[(&'i Aks<'i>, &'i Object<Pool>)] {
        self.pools.get(&*subnet.id).map_or(&[], Vec::as_slice)
    }

    /// Every machine that a subnet can hold.
    pub(super) fn addr_of_subnet(&self, subnet: &Object<Subnet>) -> Addr {
        let addr = match subnet.data.addresses() {
            Ok(range) => Addr::each(subnet.name.clone(), range),
            Err(_) => Addr::one(subnet.name.clone(), IpSet::private()),
        };
        self.place(subnet, addr)
    }

    /// One address in a subnet: the one given, or one that Azure is yet to pick.
    pub(super) fn addr_in(&self, subnet: &Object<Subnet>, label: &str, ip: Option<IpSet>) -> Addr {
        let addr = match ip {
            Some(ip) => Addr::each(label, ip),
            None => Addr::one(label, subnet.data.addresses().unwrap_or_else(|_| IpSet::private())),
        };
        self.place(subnet, addr)
    }

    /// A private endpoint in a subnet.
    pub(super) fn endpoint_in(&self, subnet: &Object<Subnet>, label: &str, ip: Option<IpSet>) -> Addr {
        self.addr_in(subnet, label, ip).in_group(endpoints_group(subnet)).at_home(self.hops(subnet).endpoints)
    }

    /// Naming the subnet and VNet lets routes find an address whose range is not known.
    fn place(&self, subnet: &Object<Subnet>, addr: Addr) -> Addr {
        addr.in_group(subnet.id.clone()).in_group(id::parent(&subnet.id)).at_home(self.hops(subnet).host)
    }
}

/// The private endpoints of a subnet.
pub(super) fn endpoints_of(subnet: &Object<Subnet>) -> Addresses {
    Addresses::declared(endpoints_group(subnet), subnet.data.addresses().unwrap_or_else(|_| IpSet::any()))
}

/// Whatever is known to live in a subnet or VNet.
pub(super) fn living_in(network: &str) -> Addresses {
    Addresses::declared(network, IpSet::any())
}

fn endpoints_group(subnet: &Object<Subnet>) -> String {
    format!("{}/endpoints", subnet.id)
}
