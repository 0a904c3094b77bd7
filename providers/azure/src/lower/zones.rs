//! Azure DNS as it answers in one VNet: linked private zones, then forwarding rules, then public DNS.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use willjoin_model::shared_rules::ZONE_HIDES_NAME;
use willjoin_model::{
    Addr, Answer, Blame, Effect, IpSet, Lookup, Name, NamePattern, Origin, Resolver, ResolverId,
};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use super::dns::unknown_answer;
use super::locate::Found;
use super::private_names::PrivateName;
use super::residents::Occupant;
use crate::id::{self, Id};
use crate::inventory::{Address, Attachment, Vnet, find};

use crate::registry::API_RECORD_WRONG;

/// A zone, what links it to the VNet, and why that link is in doubt.
type LinkedZone<'i> = (Id, &'i Origin, Option<Unread>);

impl<'i> Lowering<'i> {
    pub(super) fn define_resolver(&mut self, vnet: &'i Object<Vnet>) {
        let here = format!("Azure DNS in {}", vnet.name);
        let mut resolver = Resolver::always(
            &vnet.origin,
            Answer::from(Lookup::Public).noted(format!("{here} -> public DNS")),
        );
        let mut zones: Vec<LinkedZone<'i>> = Vec::new();
        for private in self.names.of(&vnet.id) {
            match &private.zone {
                // Its links were read, so AKS's own is among them unless somebody removed it.
                Some(zone) if self.is_as_read(private, zone) => {}
                Some(zone) => zones.push((zone.clone(), &private.aks.cluster.origin, None)),
                None => drop(resolver.records.insert(private.name.clone(), own_zone(private, &here))),
            }
        }
        for link in self.names.zone_links.possibly_of(&vnet.id) {
            resolver.rules.extend(self.resource_manager_rule(link));
            zones.push((id::parent(&link.id).into(), &link.origin, link.data.target.clone().err()));
        }
        if !vnet.is_new() && self.map.residents.may_serve_dns(vnet) {
            self.add_unseen_links(vnet, &here, &mut resolver, &mut zones);
        }

        zones.sort_by_key(|(zone, _, doubt)| (Reverse(id::name(zone).len()), doubt.is_some()));
        for (zone, link, doubt) in zones {
            let name = id::name(&zone);
            let answer = match doubt {
                Some(unread) => unknown_answer(&unread),
                None => Answer::from(Lookup::Ask(self.zone_resolver(&zone, link)))
                    .noted(format!("{here} -> zone {name}")),
            };
            // A service's public name is an alias for its name in the Private Link zone.
            if let Some(alias) = registry_aliases(name) {
                resolver.rules.push((alias, answer.clone()));
            }
            resolver.rules.push((NamePattern::domain(name), answer));
        }
        if let Err(unread) = self.inventory.zone_links.whole_for(&vnet.id) {
            resolver.rules.push((NamePattern::domain("."), unknown_answer(&unread)));
        }
        match self.forwarding_rules(vnet, &resolver.otherwise) {
            Ok(rules) => resolver.rules.extend(rules),
            Err(unread) => resolver.otherwise = unknown_answer(&unread),
        }
        let resolver = self.behind_security_policy(vnet, resolver);
        self.network.define_resolver(self.map.vnet(&vnet.id).resolver, resolver);
    }

    /// Resource Manager's public name is always an alias into its Private Link zone, which then has to answer.
    fn resource_manager_rule(&mut self, link: &Object<Attachment>) -> Option<(NamePattern, Answer)> {
        let zone = Some(id::parent(&link.id)).filter(|zone| id::name(zone) == "privatelink.azure.com")?;
        let record = self.inventory.records.below(zone).find(|record| &*record.name == "management");
        let answer = match record {
            // The documented remedy is an alias back to the public service.
            Some(record) if record.data.addresses.is_empty() => return None,
            Some(record) => self.record_answer(&record.data.addresses, &record.origin),
            None if self.inventory.zone_fallbacks.get(&link.id).is_some() => return None,
            None => unknown_answer(&Unread::part(
                &link.origin,
                "the zone hides management.azure.com unless something outside the inputs adds that record",
            )),
        };
        Some((NamePattern::glob("management.azure.com"), answer))
    }

    /// Whether AKS has already done its work in a zone that was read, so that nothing need be assumed.
    fn is_as_read(&self, private: &PrivateName<'_>, zone: &str) -> bool {
        private.aks.is_running() && self.inventory.zones.get(zone).is_some_and(|zone| zone.is_observed)
    }

    /// The answer for an API server's name. A record that was read must point at the endpoint.
    fn api_answer(&self, private: &PrivateName<'_>, zone: &Id, origin: &Origin) -> Answer {
        let records = &self.inventory.records;
        let name = private.name.to_string();
        let label = name.strip_suffix(id::name(zone)).map(|label| label.trim_end_matches('.'));
        let is_listed =
            self.is_as_read(private, zone) && records.below(zone).all(|record| record.read.is_ok());
        let is_elsewhere = |address: &Known<Address>| {
            address
                .as_ref()
                .ok()
                .and_then(Address::literal)
                .is_some_and(|ip| !ip.overlaps(&private.addr.range))
        };
        let blame = match label.filter(|_| is_listed).map(|label| records.get(&id::child(zone, "a", label))) {
            Some(None) => Blame::new(&API_RECORD_WRONG, origin, format!("it has no record for {name}")),
            Some(Some(record)) if record.data.addresses.iter().any(is_elsewhere) => Blame::new(
                &API_RECORD_WRONG,
                &record.origin,
                format!("it does not point at {}", private.addr.label),
            ),
            _ => return Lookup::Addresses(vec![private.addr.clone()]).into(),
        };
        Answer::none(Effect::Drop(blame.cause(&private.aks.cluster.origin).into()))
    }

    /// An existing hub may be linked to zones whose links the inputs do not show.
    fn add_unseen_links(
        &self,
        vnet: &Object<Vnet>,
        here: &str,
        resolver: &mut Resolver,
        zones: &mut Vec<LinkedZone<'i>>,
    ) {
        for private in self.names.all.iter().filter(|private| private.vnet != &*vnet.id) {
            let cluster = private.aks.cluster;
            let unseen = |zone: &str| {
                let what = format!("whether {zone} is linked to {}", vnet.name);
                match self.inventory.zones.gap(private.zone.as_ref().unwrap_or(&cluster.id)) {
                    Some(gap) => gap.hiding(&cluster.origin, &what, &vnet.id),
                    None => Unread::part(&cluster.origin, format!("{what} is not in the inputs")),
                }
            };
            let is_linked = |name: &str| zones.iter().any(|(zone, ..)| id::name(zone) == name);
            match (&private.zone, &private.name) {
                (Some(zone), _)
                    if !self.inventory.zones.get(zone).is_some_and(Object::is_managed)
                        && !is_linked(id::name(zone)) =>
                {
                    zones.push((zone.clone(), &cluster.origin, Some(unseen(id::name(zone)))));
                }
                (None, _) if cluster.is_new() => {}
                (None, name) => {
                    let is_linked =
                        name.to_string().split_once('.').is_some_and(|(_, domain)| is_linked(domain));
                    let answer = if is_linked {
                        own_zone(private, here)
                    } else {
                        unknown_answer(&unseen("the zone that AKS made"))
                    };
                    resolver.records.insert(name.clone(), answer);
                }
                (Some(_), _) => {}
            }
        }
    }

    fn zone_resolver(&mut self, zone: &Id, link: &Origin) -> ResolverId {
        if let Some(resolver) = self.zones.get(zone) {
            return *resolver;
        }
        let (inventory, name) = (self.inventory, id::name(zone));
        let object = find(&inventory.zones, zone, "private zone", link);
        let origin = object.as_ref().map_or(link, |object| &object.origin);
        let complete = object.and_then(|object| match object.is_managed() {
            true => inventory
                .records
                .below(zone)
                .try_for_each(|record| record.read.clone())
                .and(inventory.records.complete()),
            false => Err(Unread::part(origin, "a data source does not give a zone's records")),
        });
        let is_private_link = name.split('.').any(|label| label == "privatelink");
        let otherwise = match complete {
            // Nobody else writes an API server's record, so the need itself says what its absence means.
            _ if is_private_link && !name.contains("azurecr") => Lookup::Public.into(),
            Ok(()) if is_private_link => Lookup::Public.into(),
            Ok(()) => {
                let blame =
                    Blame::new(&ZONE_HIDES_NAME, origin, format!("the zone {name} has no record for it"));
                Answer::none(Effect::Drop(blame.cause(link).into()))
            }
            Err(unread) => unknown_answer(&unread),
        };
        let mut resolver = Resolver::always(origin, otherwise);
        resolver.records = self
            .names
            .of(zone)
            .map(|private| (private.name.clone(), self.api_answer(private, zone, origin)))
            .collect();
        let domain =
            if registry_aliases(name).is_some() { name.trim_start_matches("privatelink.") } else { name };
        for record in inventory.records.below(zone) {
            let answer = self.record_answer(&record.data.addresses, &record.origin);
            let full =
                if &*record.name == "@" { domain.to_owned() } else { format!("{}.{domain}", record.name) };
            resolver.rules.push((NamePattern::glob(&full), answer));
        }
        resolver.rules.sort_by_key(|(pattern, _)| !matches!(pattern, NamePattern::Exact(_)));
        resolver.records.extend(self.registered_records(zone, domain));
        let resolver = self.network.add_resolver(resolver);
        self.zones.insert(zone.clone(), resolver);
        resolver
    }

    fn record_answer(&mut self, addresses: &[Known<Address>], record: &Origin) -> Answer {
        let addr = |address: &Known<Address>| match (self.locate_anywhere(address, record), address.clone()?)
        {
            (Some(Found::Resident(resident, _)), _) => Ok(self.addr_of(resident)),
            (_, Address::Literal(ip)) => {
                self.is_no_endpoint(&ip, record).map(|()| Addr::each(ip.to_string(), ip))
            }
            _ => Err(Unread::value(record, "its address is known only after apply")),
        };
        match addresses.iter().map(addr).collect::<Known<Vec<_>>>() {
            Ok(addresses) if addresses.is_empty() => {
                unknown_answer(&Unread::part(record, "where an alias leads is not modelled"))
            }
            Ok(addresses) => Lookup::Addresses(addresses).into(),
            Err(unread) => unknown_answer(&unread),
        }
    }

    /// An error when the address may be that of a private endpoint, which routes treat as no other.
    fn is_no_endpoint(&self, ip: &IpSet, record: &Origin) -> Known<()> {
        let unplaced = self.map.residents.all().find(|resident| {
            matches!(resident.occupant, Occupant::Endpoint(endpoint) if endpoint.is_observed && resident.ip.is_none())
                && resident.subnet.data.addresses().is_ok_and(|range| range.covers(ip))
        });
        let Some(endpoint) = unplaced else { return Ok(()) };
        let (id, name, _) = endpoint.occupant.identity();
        let what = format!("the address of {name}");
        Err(self
            .inventory
            .devices
            .gap(id)
            .map_or_else(|| Unread::object(record, &what, id), |gap| gap.hiding(record, &what, id)))
    }

    /// The records that Azure keeps in a zone for registries' private endpoints.
    fn registered_records(&mut self, zone: &Id, domain: &str) -> BTreeMap<Name, Answer> {
        let inventory = self.inventory;
        let mut records = BTreeMap::new();
        for group in self.names.zone_groups.possibly_of(zone) {
            let endpoint = id::parent(&group.id);
            let service = inventory
                .private_endpoints
                .get(endpoint)
                .and_then(|endpoint| endpoint.data.service.clone().ok().flatten());
            let (Some(registry), Some(resident)) =
                (service.filter(|id| id::kind(id) == "registries"), self.map.residents.find(endpoint))
            else {
                continue;
            };
            let answer = group
                .data
                .zones
                .as_ref()
                .map_or_else(unknown_answer, |_| Lookup::Addresses(vec![self.addr_of(resident)]).into());
            let region =
                inventory.vnet_of(&resident.subnet.id).and_then(|vnet| vnet.data.region.as_deref().ok());
            records.extend(registry_names(&registry, region, domain).map(|name| (name, answer.clone())));
        }
        records
    }
}

/// The public names of the registries that a zone is for, if it is their Private Link zone.
fn registry_aliases(zone: &str) -> Option<NamePattern> {
    zone.strip_prefix("privatelink.").filter(|domain| domain.starts_with("azurecr.")).map(NamePattern::domain)
}

fn own_zone(private: &PrivateName<'_>, here: &str) -> Answer {
    Answer::from(Lookup::Addresses(vec![private.addr.clone()]))
        .noted(format!("{here} -> the zone that AKS makes"))
}

/// A registry's login server and its data endpoint.
pub(super) fn registry_names(
    registry: &str,
    region: Option<&str>,
    domain: &str,
) -> impl Iterator<Item = Name> + use<> {
    let name = id::name(registry);
    let data = region.map(|region| format!("{name}.{region}.data.{domain}"));
    [format!("{name}.{domain}")].into_iter().chain(data).map(|name| Name::parse(&name))
}
