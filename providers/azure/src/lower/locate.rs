//! Who has an address that a route or a setting names.

use std::collections::HashSet;
use std::net::IpAddr;

use willjoin_model::{Effect, IpSet, Origin};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use super::residents::{Owner, Resident};
use crate::id;
use crate::inventory::{Address, Deploys, Firewall, Vnet};

/// What an address turns out to be.
pub(super) enum Found<'i> {
    /// With the assumption that it rests on, if any.
    Resident(Resident<'i>, Effect),
    HubFirewall(&'i Object<Firewall>),
    /// It lies in this VNet, and is nobody's. With the object that had it until this plan.
    Vacant(&'i Object<Vnet>, Option<&'i Origin>),
    /// It lies in no VNet that this one is connected to.
    Elsewhere(IpAddr),
    Unknown(Unread),
}

impl<'i> Lowering<'i> {
    /// Looks for an address in a VNet, its peers and its hub.
    pub(super) fn locate(
        &self,
        vnet: &'i Object<Vnet>,
        address: &Known<Address>,
        referrer: &Origin,
    ) -> Found<'i> {
        let in_hub = |firewall: &&Object<Firewall>| firewall.data.hub.as_ref().is_ok_and(Option::is_some);
        let ip = match address {
            Err(unread) => return Found::Unknown(unread.clone()),
            Ok(Address::Of(owner)) => {
                let resident =
                    self.map.residents.find(owner).map(|resident| Found::Resident(resident, Effect::None));
                let unplaced =
                    || Unread::part(referrer, format!("where {} lives is not known", id::name(owner)));
                let hub = || self.inventory.firewalls.get(owner).filter(in_hub).map(Found::HubFirewall);
                return resident.or_else(hub).unwrap_or_else(|| Found::Unknown(unplaced()));
            }
            Ok(Address::Literal(set)) => set.single(),
            Ok(Address::Tag(_)) => None,
        };
        let Some(ip) = ip else {
            return Found::Unknown(Unread::value(referrer, "it does not give one address"));
        };
        let has_it = |firewall: &&Object<Firewall>| {
            firewall.data.hub.iter().flatten().any(|hub| hub.private == Some(ip))
        };
        if let Some(firewall) = self.inventory.firewalls.iter().find(has_it) {
            return Found::HubFirewall(firewall);
        }
        let links = self.map.links;
        let near = links.working(&vnet.id).chain(links.of(&vnet.id)).map(|link| link.remote);
        std::iter::once(vnet)
            .chain(near)
            .find_map(|vnet| self.locate_in(vnet, ip, referrer))
            .unwrap_or(Found::Elsewhere(ip))
    }

    /// `None` when the address does not lie in the VNet, as far as is known.
    pub(super) fn locate_in(
        &self,
        vnet: &'i Object<Vnet>,
        ip: IpAddr,
        referrer: &Origin,
    ) -> Option<Found<'i>> {
        let set = IpSet::from(ip);
        let is_inside = vnet.data.addresses().is_ok_and(|ranges| ranges.covers(&set))
            || self.map.residents.subnet_holding(vnet, &set).is_some();
        match self.map.residents.owner(vnet, ip, referrer) {
            Owner::Resident(resident) => Some(Found::Resident(resident, Effect::None)),
            _ if !is_inside => None,
            Owner::FirstComer(resident) => {
                Some(Found::Resident(resident, Effect::Assume(resident.first_comer_assumption().into())))
            }
            Owner::Nobody(former) => Some(Found::Vacant(vnet, former)),
            Owner::Unknown(unread) => Some(Found::Unknown(unread)),
        }
    }

    /// An error when the VNet may reach networks that the inputs do not show.
    pub(super) fn all_neighbours_known(&self, vnet: &Object<Vnet>) -> Known<()> {
        self.map.links.all_peers_known(vnet)?;
        self.inventory.unmanaged(vnet, &[Deploys::Connectivity])?;
        self.map.links.hub_connection_known(&vnet.id)?;
        match self.map.links.hub_connection(&vnet.id) {
            Some(connection) => {
                Err(Unread::part(&connection.origin, "what has this address behind the hub is not known"))
            }
            None => Ok(()),
        }
    }

    /// The one resident of any VNet that has the address. It need not be near: a firewall may lead there.
    pub(super) fn locate_anywhere(&self, address: &Known<Address>, referrer: &Origin) -> Option<Found<'i>> {
        let ip = match address.as_ref().ok()? {
            Address::Of(owner) => {
                return Some(Found::Resident(self.map.residents.find(owner)?, Effect::None));
            }
            other => other.literal()?.single()?,
        };
        let mut found = self.inventory.vnets.iter().filter_map(|vnet| self.locate_in(vnet, ip, referrer));
        found.next().filter(|only| matches!(only, Found::Resident(..)) && found.next().is_none())
    }

    /// Whether no chain of peerings from the VNet leads to the address, or out of the networks that we see.
    pub(super) fn is_nowhere(&self, vnet: &'i Object<Vnet>, ip: IpAddr) -> bool {
        let links = self.map.links;
        let (mut waiting, mut seen) = (vec![vnet], HashSet::from([&vnet.id]));
        while let Some(vnet) = waiting.pop() {
            let may_lead_there = vnet.data.addresses().map_or(true, |ranges| ranges.covers(&ip.into()))
                || links.has_gateway_subnet(vnet)
                || self.map.residents.may_hold_appliance(vnet)
                || self.all_neighbours_known(vnet).is_err();
            if may_lead_there {
                return false;
            }
            waiting.extend(
                links.of(&vnet.id).iter().map(|link| link.remote).filter(|peer| seen.insert(&peer.id)),
            );
        }
        true
    }
}
