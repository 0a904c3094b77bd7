//! Azure's ways to name addresses, in the model's terms.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use willjoin_model::{Addr, Addresses, Group, Holds, IpSet, Members, Origin};
use willjoin_records::{Known, Unread};

use super::Lowering;
use super::residents::{Occupant, Resident};
use crate::id;
use crate::inventory::{Address, HUB_PUBLIC_ADDRESSES, find};

/// Azure DNS, the VM agent's endpoint and the source of health probes.
pub(crate) const PLATFORM: Ipv4Addr = Ipv4Addr::new(168, 63, 129, 16);
pub(super) const METADATA: Ipv4Addr = Ipv4Addr::new(169, 254, 169, 254);

pub(super) fn not_private() -> IpSet {
    static RANGE: LazyLock<IpSet> = LazyLock::new(|| IpSet::any().minus(&IpSet::private()));
    RANGE.clone()
}

/// Where a public service can be. The platform's own address is public too, but is no service's.
pub(super) fn public_services() -> IpSet {
    static RANGE: LazyLock<IpSet> = LazyLock::new(|| IpSet::public().minus(&PLATFORM.into()));
    RANGE.clone()
}

/// The members of a service tag of Azure's public services.
pub(super) fn service_tag(tag: &str) -> Addresses {
    Group { name: tag.into(), within: public_services(), members: Members::Published }.into()
}

/// A public address in the service tags given, and in no other.
pub(super) fn tagged(addr: Addr, tags: &[(&str, Holds)], region: &str) -> Addr {
    let groups = tags.iter().map(|(tag, holds)| (tag.replace("{region}", region).into(), *holds));
    Addr { groups: groups.collect(), range: public_services(), ..addr }
}

impl<'i> Lowering<'i> {
    /// Addresses of which nothing is known but that they lie in `within`.
    pub(super) fn unread_group(&mut self, within: IpSet, unread: &Unread) -> Addresses {
        self.unread_groups += 1;
        Addresses::unread(format!("unread {}", self.unread_groups), within, unread.gap())
    }

    /// The condition of a rule. `virtual_network` is what that tag means where the rule applies.
    pub(super) fn condition(
        &mut self,
        list: &[Known<Address>],
        rule: &Origin,
        virtual_network: &Addresses,
    ) -> Addresses {
        let each = |address: &Known<Address>| {
            let members = address.clone().and_then(|address| self.members(&address, rule, virtual_network));
            members.unwrap_or_else(|unread| self.unread_group(IpSet::any(), &unread))
        };
        list.iter().map(each).collect()
    }

    fn members(&mut self, address: &Address, rule: &Origin, virtual_network: &Addresses) -> Known<Addresses> {
        let inventory = self.inventory;
        Ok(match address {
            Address::Literal(set) => set.clone().into(),
            Address::Tag(tag) => match &**tag {
                "virtualnetwork" => virtual_network.clone(),
                "internet" => not_private().into(),
                "azureloadbalancer" => IpSet::from(PLATFORM).into(),
                platform if platform.starts_with("azureplatform") => Addresses::default(),
                tag => service_tag(tag),
            },
            Address::Of(group) if id::kind(group) == "ipgroups" => {
                find(&inventory.ip_groups, group, "IP group", rule)?;
                let is_group = |id: &id::Id| id::kind(id) == "ipgroups";
                let entries =
                    inventory.ip_group_entries.below(group).flat_map(|entry| entry.data.addresses.clone());
                // Groups cannot be nested, and an input that nests them must not make this recurse.
                let mut entries: Vec<_> =
                    entries.filter(|entry| !entry.iter().filter_map(Address::owner).any(is_group)).collect();
                entries.extend(inventory.ip_group_entries.complete().err().map(Err));
                self.condition(&entries, rule, virtual_network)
            }
            Address::Of(owner) if self.is_placed(owner) => Addresses::declared(owner.clone(), IpSet::any()),
            Address::Of(owner) => {
                let label = format!("the address of {} is known only after apply", id::name(owner));
                return Err(Unread::value(rule, label));
            }
        })
    }

    /// Whether every flow from or to the object says that it is the object's.
    fn is_placed(&self, owner: &str) -> bool {
        let firewall = self.inventory.firewalls.get(owner.trim_end_matches(HUB_PUBLIC_ADDRESSES));
        self.map.residents.find(owner).is_some()
            || self.inventory.public_ips.get(owner).is_some_and(|ip| ip.read.is_ok())
            || firewall.is_some_and(|firewall| firewall.read.is_ok())
            || id::kind(owner) == "applicationsecuritygroups"
    }

    /// A resident as the end of a flow, behind its interface's security group if it has one.
    pub(super) fn addr_of(&mut self, resident: Resident<'i>) -> Addr {
        let (id, name, _) = resident.occupant.identity();
        let ip = resident.address().map(IpSet::from);
        let addr = match resident.occupant {
            Occupant::Endpoint(_) => self.map.endpoint_in(
                resident.subnet,
                &format!("private endpoint {name} in {}", resident.subnet.name),
                ip,
            ),
            Occupant::Firewall(_) => self.map.addr_in(resident.subnet, name, ip),
            Occupant::Device(device) => {
                let door = self.interface_filter(device, resident.subnet);
                Addr { door, ..self.map.addr_in(resident.subnet, name, ip) }
            }
        };
        addr.in_group(id)
    }

    /// The addresses of a public IP or prefix, as a flow leaves from them.
    pub(super) fn public_addr(&self, id: &Known<id::Id>) -> Addr {
        let public_ips = &self.inventory.public_ips;
        let Ok(id) = id else {
            let addr = Addr::unread_public("a public address that is not known");
            return public_ips
                .iter()
                .fold(addr, |addr, ip| addr.with_membership(ip.id.clone(), Holds::Maybe));
        };
        let Some(ip) = public_ips.get(id).filter(|ip| ip.read.is_ok()) else {
            let why =
                public_ips.gap(id).map(|unread| format!(" ({})", unread.gap().label)).unwrap_or_default();
            return Addr::unread_public(format!("{}{why}", id::name(id))).in_group(id.clone());
        };
        let prefix = ip.data.prefix.clone().ok().flatten();
        let pool = prefix
            .as_ref()
            .map(|prefix| public_ips.get(prefix).map(|prefix| (prefix.is_new(), &prefix.data.addresses)));
        let addr = match (&ip.data.addresses, pool) {
            (Ok(Some(addresses)), _) => Addr::each(format!("{} ({addresses})", ip.name), addresses.clone()),
            (_, Some(Some((_, Ok(Some(range)))))) => Addr::one(ip.name.clone(), range.clone()),
            (Ok(None), None | Some(Some((true, _)))) if ip.is_new() && ip.data.prefix.is_ok() => {
                Addr::new_public(ip.name.clone())
            }
            _ => Addr::unread_public(ip.name.clone()),
        };
        prefix.into_iter().fold(addr.in_group(id.clone()), Addr::in_group)
    }
}
