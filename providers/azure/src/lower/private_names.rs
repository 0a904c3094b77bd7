//! The names that exist only in private zones: API servers and registries behind private endpoints.

use foldhash::{HashMap, HashMapExt, HashSet};
use willjoin_model::{Addr, IpSet, Name};
use willjoin_records::{Known, Object};

use super::residents::Occupant;
use super::topology::Topology;
use crate::aks::Aks;
use crate::id::{self, Id};
use crate::inventory::{
    Attachment, Bootstrap, Inventory, PrivateEndpoint, Referrers, Subnet, ZoneGroup, ZoneMode,
};

/// A name, and the private endpoint that AKS makes for it.
pub(super) struct PrivateName<'i> {
    pub(super) aks: &'i Aks<'i>,
    pub(super) name: Name,
    pub(super) addr: Addr,
    /// Its zone, unless that is one of AKS's own and has not been read. AKS links it to the nodes' VNet.
    pub(super) zone: Option<Id>,
    pub(super) vnet: &'i str,
}

pub(super) struct PrivateNames<'i> {
    pub(super) all: Vec<PrivateName<'i>>,
    /// Positions in `all`, by supplied zone and by VNet.
    index: HashMap<Id, Vec<usize>>,
    endpoint_subnets: HashSet<&'i str>,
    /// By VNet.
    pub(super) zone_links: Referrers<'i, Attachment>,
    pub(super) ruleset_links: Referrers<'i, Attachment>,
    /// By zone.
    pub(super) zone_groups: Referrers<'i, ZoneGroup>,
    /// By the service behind each.
    pub(super) endpoints: Referrers<'i, PrivateEndpoint>,
}

impl<'i> PrivateNames<'i> {
    pub(super) fn new(inventory: &'i Inventory, map: &Topology<'i>, clusters: &'i [Aks<'i>]) -> Self {
        let endpoints =
            map.residents.all().filter(|resident| matches!(resident.occupant, Occupant::Endpoint(_)));
        let endpoint_subnets = endpoints.map(|resident| &*resident.subnet.id).collect();
        let mut names = Self {
            all: Vec::new(),
            index: HashMap::new(),
            endpoint_subnets,
            zone_links: Referrers::by_target(&inventory.zone_links),
            ruleset_links: Referrers::by_target(&inventory.ruleset_links),
            zone_groups: Referrers::new(&inventory.zone_groups, |group| group.zones.clone()),
            endpoints: Referrers::new(&inventory.private_endpoints, |endpoint| endpoint.service.clone()),
        };
        let own_zones = OwnZones::new(inventory);
        for aks in clusters {
            let Ok(Some(subnet)) = aks.home else { continue };
            let vnet = id::parent(&subnet.id);
            let has_own_registry = aks.settings().bootstrap == Ok(Bootstrap::Cache(None));
            if has_own_registry || aks.has_private_endpoint() != Ok(false) {
                names.endpoint_subnets.insert(&subnet.id);
            }
            if has_own_registry {
                let (name, addr) = managed_registry(map, aks, subnet);
                names.add(PrivateName { aks, name, addr, zone: None, vnet });
            }
            let zone = match (aks.has_private_endpoint(), &aks.settings().api.zone) {
                (Ok(true), Ok(ZoneMode::Supplied(zone))) => Some(zone.clone()),
                (Ok(true), Ok(ZoneMode::System)) => own_zones.of(aks),
                _ => continue,
            };
            if let Ok(name) = api_name(aks) {
                names.add(PrivateName { aks, name, addr: api_endpoint(map, aks, subnet), zone, vnet });
            }
        }
        names
    }

    fn add(&mut self, name: PrivateName<'i>) {
        for key in name.zone.clone().into_iter().chain([name.vnet.into()]) {
            self.index.entry(key).or_default().push(self.all.len());
        }
        self.all.push(name);
    }

    /// The names in a supplied zone, or those of the clusters in a VNet.
    pub(super) fn of(&self, zone_or_vnet: &str) -> impl Iterator<Item = &PrivateName<'i>> {
        self.index.get(zone_or_vnet).into_iter().flatten().filter_map(|position| self.all.get(*position))
    }

    pub(super) fn has_endpoints(&self, subnet: &Object<Subnet>) -> bool {
        self.endpoint_subnets.contains(&*subnet.id)
    }
}

/// The name that nodes of a cluster without VNet integration look up.
pub(super) fn api_name(aks: &Aks<'_>) -> Known<Name> {
    let api = &aks.settings().api;
    let zone = if api.is_private.clone()? { api.zone.clone()? } else { ZoneMode::None };
    let existing = if zone == ZoneMode::None { &api.public_name } else { &api.private_name };
    if let Some(name) = existing {
        return Ok(Name::parse(name));
    }
    let regional = |label: &str| {
        aks.region_or_any().map(|region| format!("{label}.{region}.{}", aks.cloud().api_domain()))
    };
    let domain = match zone {
        ZoneMode::None => regional("hcp")?,
        ZoneMode::System => regional("privatelink")?,
        ZoneMode::Supplied(zone) => id::name(&zone).to_owned(),
    };
    Ok(Name::new_under(&domain, aks.cluster.id.clone()))
}

/// The endpoint where it has been read, or else where AKS puts it: in the cluster's `home`.
pub(super) fn api_endpoint(map: &Topology<'_>, aks: &Aks<'_>, home: &Object<Subnet>) -> Addr {
    let read = aks.api_endpoint().and_then(|endpoint| map.residents.find(&endpoint.id));
    let (subnet, ip) = read.map_or((home, None), |endpoint| (endpoint.subnet, endpoint.ip));
    map.endpoint_in(
        subnet,
        &format!("the API server's private endpoint in {}", subnet.name),
        ip.map(IpSet::from),
    )
}

/// The zones that were read, by name. One that AKS makes has a GUID in its name.
struct OwnZones<'i>(HashMap<&'i str, &'i Id>);

impl<'i> OwnZones<'i> {
    fn new(inventory: &'i Inventory) -> Self {
        let zones = inventory.zones.iter().filter(|zone| zone.is_observed);
        Self(zones.map(|zone| (id::name(&zone.id), &zone.id)).collect())
    }

    fn of(&self, aks: &Aks<'_>) -> Option<Id> {
        let name = aks.settings().api.private_name.as_ref()?.to_ascii_lowercase();
        let (_, domain) = name.split_once('.').filter(|(_, domain)| !domain.starts_with("privatelink."))?;
        self.0.get(domain).copied().cloned()
    }
}

/// The registry that AKS makes for a network-isolated cluster.
pub(super) fn managed_registry(map: &Topology<'_>, aks: &Aks<'_>, subnet: &Object<Subnet>) -> (Name, Addr) {
    let name = Name::new_under(aks.cloud().registry_domain(), aks.cluster.id.clone());
    (name, map.endpoint_in(subnet, &format!("the registry's private endpoint in {}", subnet.name), None))
}
