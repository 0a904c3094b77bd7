//! What has an address in which subnet, and so who owns an address that a setting names.

use std::collections::BTreeMap;
use std::net::IpAddr;

use foldhash::{HashMap, HashMapExt};
use ipnet::IpNet;
use willjoin_model::{IpSet, Origin};
use willjoin_records::{Known, Object, Unread};

use crate::id;
use crate::inventory::{Device, Firewall, Inventory, IpConfig, PrivateEndpoint, Role, Subnet, Vnet};

/// Azure keeps a subnet's first four addresses.
const FIRST_FREE: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Occupant<'i> {
    Firewall(&'i Object<Firewall>),
    Device(&'i Object<Device>),
    Endpoint(&'i Object<PrivateEndpoint>),
}

/// One address of one object.
#[derive(Clone, Copy)]
pub(super) struct Resident<'i> {
    pub(super) occupant: Occupant<'i>,
    pub(super) subnet: &'i Object<Subnet>,
    /// `None` until Azure picks it.
    pub(super) ip: Option<IpAddr>,
}

/// Who has an address.
pub(super) enum Owner<'i> {
    Resident(Resident<'i>),
    /// A new object that Azure will give the first free address, as Microsoft's own templates count on.
    FirstComer(Resident<'i>),
    /// With the object that had it until this plan.
    Nobody(Option<&'i Origin>),
    Unknown(Unread),
}

pub(super) struct Residents<'i> {
    inventory: &'i Inventory,
    by_subnet: BTreeMap<&'i str, Vec<Resident<'i>>>,
    by_id: HashMap<&'i str, Resident<'i>>,
    /// By a VNet's id, and an address or a subnet's prefix in it.
    by_address: HashMap<(&'i str, IpAddr), Resident<'i>>,
    subnets: HashMap<(&'i str, IpNet), &'i Object<Subnet>>,
    /// By a VNet's id, why the range of one of its subnets is not known.
    unread_ranges: HashMap<&'i str, &'i Unread>,
    /// Some object's subnet is not known, so it may be in any.
    unplaced: Option<Unread>,
}

impl<'i> Occupant<'i> {
    /// Its id, name and origin.
    pub(super) fn identity(self) -> (&'i str, &'i str, &'i Origin) {
        match self {
            Self::Firewall(object) => (&object.id, &object.name, &object.origin),
            Self::Device(object) => (&object.id, &object.name, &object.origin),
            Self::Endpoint(object) => (&object.id, &object.name, &object.origin),
        }
    }
}

impl Resident<'_> {
    /// Its address, if that is known or certain.
    pub(super) fn address(&self) -> Option<IpAddr> {
        self.ip.or_else(|| first_free(self.subnet).filter(|_| matches!(self.occupant, Occupant::Firewall(_))))
    }

    pub(super) fn first_comer_assumption(&self) -> String {
        format!("{} gets the first free address of {}", self.occupant.identity().1, self.subnet.name)
    }
}

impl<'i> Residents<'i> {
    pub(super) fn new(inventory: &'i Inventory) -> Self {
        let mut residents = Self {
            inventory,
            by_subnet: BTreeMap::new(),
            by_id: HashMap::new(),
            by_address: HashMap::new(),
            subnets: HashMap::new(),
            unread_ranges: HashMap::new(),
            unplaced: None,
        };
        for subnet in inventory.subnets.iter() {
            if let Err(unread) = &subnet.data.prefixes {
                residents.unread_ranges.entry(id::parent(&subnet.id)).or_insert(unread);
            }
            for prefix in subnet.data.prefixes.iter().flatten() {
                residents.subnets.entry((id::parent(&subnet.id), prefix.trunc())).or_insert(subnet);
            }
        }
        for firewall in inventory.firewalls.iter() {
            residents.add(Occupant::Firewall(firewall), firewall.data.ip_configs.clone());
        }
        for device in inventory.devices.iter() {
            residents.add(Occupant::Device(device), device.data.ip_configs.clone());
        }
        for endpoint in inventory.private_endpoints.iter() {
            let PrivateEndpoint { subnet, addresses, .. } = &endpoint.data;
            let config =
                |ip| IpConfig { subnet: subnet.clone().map(Some), private: Ok(ip), public: Ok(None) };
            let ips = addresses.iter().copied().map(Some).chain(addresses.is_empty().then_some(None));
            residents.add(Occupant::Endpoint(endpoint), Ok(ips.map(config).collect()));
        }
        residents
    }

    fn add(&mut self, occupant: Occupant<'i>, configs: Known<Vec<IpConfig>>) {
        let configs = configs.unwrap_or_else(|unread| {
            vec![IpConfig { subnet: Err(unread), private: Ok(None), public: Ok(None) }]
        });
        for config in configs {
            match config.subnet.map(|subnet| self.inventory.subnets.get(&subnet?)) {
                Ok(Some(subnet)) => {
                    let resident = Resident { occupant, subnet, ip: config.private.ok().flatten() };
                    self.by_subnet.entry(&subnet.id).or_default().push(resident);
                    self.by_id.entry(occupant.identity().0).or_insert(resident);
                    if let Some(ip) = resident.ip {
                        self.by_address.entry((id::parent(&subnet.id), ip)).or_insert(resident);
                    }
                }
                Ok(None) => {}
                Err(unread) => drop(self.unplaced.get_or_insert(unread)),
            }
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Resident<'i>> {
        self.by_subnet.values().flatten().copied()
    }

    pub(super) fn of(&self, subnet: &Object<Subnet>) -> &[Resident<'i>] {
        self.by_subnet.get(&*subnet.id).map_or(&[], Vec::as_slice)
    }

    pub(super) fn firewall_in(&self, subnet: &Object<Subnet>) -> Option<&'i Object<Firewall>> {
        self.of(subnet).iter().find_map(|resident| match resident.occupant {
            Occupant::Firewall(firewall) => Some(firewall),
            _ => None,
        })
    }

    /// The first address of the object with this id.
    pub(super) fn find(&self, id: &str) -> Option<Resident<'i>> {
        self.by_id.get(id).copied()
    }

    /// Whether something in the VNet could answer or forward DNS queries.
    pub(super) fn may_serve_dns(&self, vnet: &Object<Vnet>) -> bool {
        let mut residents = self.inventory.subnets.below(&vnet.id).flat_map(|subnet| self.of(subnet));
        let is_unlisted =
            || self.inventory.firewalls.gap(&vnet.id).or(self.inventory.devices.gap(&vnet.id)).is_some();
        self.unplaced.is_some()
            || !vnet.is_new() && is_unlisted()
            || residents.any(|resident| !matches!(resident.occupant, Occupant::Endpoint(_)))
    }

    /// Whether something in the VNet could carry traffic to a network that the inputs do not show.
    pub(super) fn may_hold_appliance(&self, vnet: &Object<Vnet>) -> bool {
        let forwards = |resident: &Resident<'_>| match resident.occupant {
            Occupant::Device(device) => {
                matches!(device.data.role, Role::Other | Role::Interface { forwards: Ok(true) | Err(_) })
            }
            Occupant::Firewall(_) | Occupant::Endpoint(_) => false,
        };
        let mut residents = self.inventory.subnets.below(&vnet.id).flat_map(|subnet| self.of(subnet));
        !vnet.is_new() || self.unplaced.is_some() || residents.any(forwards)
    }

    pub(super) fn subnet_holding(&self, vnet: &Object<Vnet>, ip: &IpSet) -> Option<&'i Object<Subnet>> {
        let around = std::iter::successors(ip.prefixes().first().copied(), IpNet::supernet);
        let mut subnets = around.filter_map(|prefix| self.subnets.get(&(&*vnet.id, prefix)).copied());
        subnets.find(|subnet| subnet.data.addresses().is_ok_and(|range| range.covers(ip)))
    }

    /// The owner of an address that lies in `vnet`. `referrer` names the address.
    pub(super) fn owner(&self, vnet: &Object<Vnet>, ip: IpAddr, referrer: &Origin) -> Owner<'i> {
        if let Some(resident) = self.by_address.get(&(&*vnet.id, ip)) {
            return Owner::Resident(*resident);
        }
        let Some(subnet) = self.subnet_holding(vnet, &ip.into()) else {
            let unread = self.unread_ranges.get(&*vnet.id).copied().cloned();
            let unread = unread.or(vnet.read.clone().err()).or(self.inventory.subnets.complete().err());
            return unread.map_or(Owner::Nobody(None), Owner::Unknown);
        };
        let waiting: Vec<_> = self.of(subnet).iter().filter(|resident| resident.ip.is_none()).collect();
        let is_exclusive = subnet.is_new() || self.firewall_in(subnet).is_some();
        let is_counted = self.inventory.censuses.get(&subnet.id).is_some();
        let unknown = |label: String| Owner::Unknown(Unread::part(referrer, label));
        match (waiting.as_slice(), &self.unplaced, self.former_owner(ip)) {
            ([only], ..) if is_exclusive && first_free(subnet) == Some(ip) => Owner::FirstComer(**only),
            ([first, ..], ..) if subnet.is_observed => unknown(format!(
                "{ip} may be an address of {}, which are not known",
                first.occupant.identity().1
            )),
            ([_, ..], ..) => {
                unknown(format!("which address of {} is whose is settled during apply", subnet.name))
            }
            (_, Some(unread), _) => Owner::Unknown(unread.clone()),
            (_, _, former) if is_exclusive || is_counted || former.is_some() => Owner::Nobody(former),
            _ => {
                let what = format!("what has the address {ip} in {}", subnet.name);
                match self.gap_in(subnet) {
                    Some(gap) => Owner::Unknown(gap.hiding(referrer, &what, &subnet.id)),
                    None => unknown(format!("{what} is not in the inputs")),
                }
            }
        }
    }

    /// The read that may have given more of a subnet's occupants.
    fn gap_in(&self, subnet: &Object<Subnet>) -> Option<Unread> {
        match id::name(&subnet.id) {
            "azurefirewallsubnet" => self.inventory.firewalls.gap(&subnet.id),
            _ => self.inventory.devices.gap(&subnet.id),
        }
    }

    fn former_owner(&self, ip: IpAddr) -> Option<&'i Origin> {
        let firewalls =
            self.inventory.firewalls.deleted().map(|object| (&object.origin, &object.data.ip_configs));
        let devices =
            self.inventory.devices.deleted().map(|object| (&object.origin, &object.data.ip_configs));
        let had_it = |configs: &Known<Vec<IpConfig>>| {
            configs.iter().flatten().any(|config| config.private == Ok(Some(ip)))
        };
        firewalls.chain(devices).find(|(_, configs)| had_it(configs)).map(|(origin, _)| origin)
    }
}

fn first_free(subnet: &Object<Subnet>) -> Option<IpAddr> {
    let prefix = subnet.data.prefixes.iter().flatten().find(|prefix| prefix.addr().is_ipv4())?;
    // `hosts` leaves out the network's own address.
    prefix.hosts().nth(FIRST_FREE - 1)
}
