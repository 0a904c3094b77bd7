//! Who answers a node's queries: the DNS servers of VNets and firewalls.

use std::collections::BTreeMap;
use std::sync::Arc;

use willjoin_model::shared_rules::{DNS_SERVER_SILENT, OPAQUE_HOP};
use willjoin_model::{
    Addr, Answer, Blame, DnsClient, DnsServer, Effect, IpSet, Lookup, Origin, Resolver, ResolverId,
    ServerChoice, Source,
};
use willjoin_records::{Known, Object, Unread};

use super::addresses::PLATFORM;
use super::locate::Found;
use super::next_hop::{blame_gap, naming};
use super::residents::{Occupant, Resident};
use super::{Lowering, blame_all};
use crate::id;
use crate::inventory::{Address, Firewall, Role, Vnet};

/// A list of DNS servers, as seen from where it is used.
pub(super) struct ServerList<'a, 'i> {
    pub(super) servers: &'a [Known<Address>],
    pub(super) written: &'a Origin,
    /// `None` for a firewall in a Virtual WAN hub.
    pub(super) vnet: Option<&'i Object<Vnet>>,
}

pub(super) fn unknown_answer(unread: &Unread) -> Answer {
    Answer::none(Effect::Unknown(unread.gap()))
}

impl<'i> Lowering<'i> {
    /// How a machine in a VNet resolves names.
    pub(super) fn vnet_dns_client(&mut self, vnet: &str, from: &Arc<Source>) -> Arc<DnsClient> {
        let vnet = self.inventory.vnets.get(vnet);
        let platform = [Ok(Address::Literal(PLATFORM.into()))];
        let unread;
        let (servers, written) = match vnet.map_or(Ok(None), |vnet| self.inventory.dns_servers_of(vnet)) {
            Ok(Some(setting)) => (setting.data.servers.as_slice(), &setting.origin),
            Ok(None) => (platform.as_slice(), &from.origin),
            Err(reason) => {
                unread = [Err(reason)];
                (unread.as_slice(), &from.origin)
            }
        };
        self.dns_client(&ServerList { servers, written, vnet }, from, ServerChoice::InOrder)
    }

    /// How a firewall resolves names, for itself and for those who use its proxy.
    pub(super) fn upstream_client(
        &mut self,
        firewall: &'i Object<Firewall>,
        from: &Arc<Source>,
    ) -> Arc<DnsClient> {
        let vnet = self
            .map
            .residents
            .find(&firewall.id)
            .and_then(|resident| self.inventory.vnet_of(&resident.subnet.id));
        let (servers, written) = match self.firewall_dns(firewall) {
            Ok((dns, written)) if dns.servers.is_empty() => {
                (vec![Ok(Address::Literal(PLATFORM.into()))], written)
            }
            Ok((dns, written)) => (dns.servers, written),
            Err(unread) => (vec![Err(unread)], &firewall.origin),
        };
        self.dns_client(&ServerList { servers: &servers, written, vnet }, from, ServerChoice::Random)
    }

    pub(super) fn dns_client(
        &mut self,
        list: &ServerList<'_, 'i>,
        from: &Arc<Source>,
        choice: ServerChoice,
    ) -> Arc<DnsClient> {
        let mut servers: Vec<_> = list.servers.iter().map(|server| self.dns_server(list, server)).collect();
        if choice == ServerChoice::Random {
            // Only a firewall picks at random, and nothing can stand between it and Azure DNS.
            let is_platform = |addr: &mut Addr| addr.range == PLATFORM.into();
            servers.iter_mut().for_each(|server| drop(server.addr.take_if(is_platform)));
        }
        Arc::new(DnsClient { from: from.clone(), servers, choice })
    }

    fn dns_server(&mut self, list: &ServerList<'_, 'i>, server: &Known<Address>) -> DnsServer {
        let literal = match server {
            Ok(Address::Literal(ip)) => Some(Addr::each(ip.to_string(), ip.clone())),
            _ => None,
        };
        if literal.as_ref().is_some_and(|addr| addr.range == PLATFORM.into()) {
            let resolver = match list.vnet {
                Some(vnet) => self.map.vnet(&vnet.id).resolver,
                None => self.answering(
                    list.written,
                    Answer::from(Lookup::Public)
                        .noted("Azure DNS in a Virtual WAN hub, which takes no zone links"),
                ),
            };
            return DnsServer { addr: Some(Addr::each("Azure DNS", PLATFORM.into())), resolver };
        }
        match self.locate_server(list, server) {
            Found::Resident(resident, assumption) => self.resident_server(list, resident, assumption),
            Found::HubFirewall(firewall) => self.firewall_server(list, firewall, Effect::None),
            Found::Vacant(vnet, former) => {
                let ip = literal.as_ref().map_or("", |addr| &addr.label);
                self.missing_server(list, former, format!("nothing in {} has the address {ip}", vnet.name))
            }
            Found::Elsewhere(ip) if !IpSet::private().covers(&ip.into()) => {
                let answer = Answer::from(Lookup::Public)
                    .noted(format!("{ip} is a public resolver, and sees no private zone"));
                DnsServer { addr: literal, resolver: self.answering(list.written, answer) }
            }
            Found::Elsewhere(ip) if list.vnet.is_some_and(|vnet| self.is_nowhere(vnet, ip)) => {
                self.missing_server(list, None, format!("no connected network holds the address {ip}"))
            }
            Found::Elsewhere(ip) => {
                let label = format!("what the DNS server at {ip} answers is not in the inputs");
                let gap = match list.vnet.map(|vnet| self.all_neighbours_known(vnet)) {
                    Some(Err(unread)) => blame_gap(&unread, list.written, label),
                    _ => Blame::new(&OPAQUE_HOP, list.written, label).into(),
                };
                DnsServer { addr: literal, resolver: self.foreign_resolver(list, naming(&gap, server)) }
            }
            Found::Unknown(unread) => {
                let answer = Answer::none(Effect::Unknown(naming(&unread.gap(), server)));
                DnsServer { addr: literal, resolver: self.answering(list.written, answer) }
            }
        }
    }

    /// A server need not be in a peered VNet: it can be behind a firewall or a hub.
    fn locate_server(&self, list: &ServerList<'_, 'i>, server: &Known<Address>) -> Found<'i> {
        let near = match (list.vnet, server.clone().map(|server| server.literal().and_then(IpSet::single))) {
            (Some(vnet), _) => self.locate(vnet, server, list.written),
            (None, Ok(Some(ip))) => Found::Elsewhere(ip),
            (None, Err(unread)) => Found::Unknown(unread),
            (None, _) => Found::Unknown(Unread::part(list.written, "its DNS servers are not in the inputs")),
        };
        match (&near, list.vnet) {
            (Found::Elsewhere(ip), _) if !IpSet::private().covers(&(*ip).into()) => near,
            (Found::Elsewhere(_), _) | (_, None) => {
                self.locate_anywhere(server, list.written).unwrap_or(near)
            }
            _ => near,
        }
    }

    /// A server that we cannot see into. It cannot know a zone that AKS is yet to make and link to this
    /// VNet alone, unless it can ask something here.
    fn foreign_resolver(&mut self, list: &ServerList<'_, 'i>, gap: Arc<Blame>) -> ResolverId {
        let sealed = list.vnet.filter(|vnet| vnet.is_new() && !self.map.residents.may_serve_dns(vnet));
        let names = sealed.into_iter().flat_map(|vnet| self.names.of(&vnet.id));
        let answer = Answer::from(Lookup::Public)
            .noted("the DNS server is outside the only VNet that AKS links its zone to");
        let records: BTreeMap<_, _> = names
            .filter(|name| name.zone.is_none())
            .map(|name| (name.name.clone(), answer.clone()))
            .collect();
        self.network.add_resolver(Resolver {
            records,
            ..Resolver::always(list.written, Answer::none(Effect::Unknown(gap)))
        })
    }

    fn resident_server(
        &mut self,
        list: &ServerList<'_, 'i>,
        resident: Resident<'i>,
        assumption: Effect,
    ) -> DnsServer {
        let (_, name, origin) = resident.occupant.identity();
        let azure_dns = Answer::from(Lookup::Ask(self.map.vnet(id::parent(&resident.subnet.id)).resolver));
        let answer = match resident.occupant {
            Occupant::Firewall(firewall) => return self.firewall_server(list, firewall, assumption),
            Occupant::Device(device) if device.data.role == Role::InboundEndpoint => {
                azure_dns.with(assumption)
            }
            Occupant::Device(device) if device.data.role != Role::OutboundEndpoint => azure_dns
                .with(Effect::Assume(format!("the DNS server behind {name} forwards to Azure DNS").into())),
            _ => {
                let blame =
                    Blame::new(&DNS_SERVER_SILENT, list.written, format!("{name} is not a DNS server"));
                return self
                    .silent_server(list.written, blame.cause(origin).fix("correct the server's address"));
            }
        };
        DnsServer {
            addr: Some(self.addr_of(resident)),
            resolver: self.answering(origin, answer.noted(format!("asks {name}"))),
        }
    }

    fn firewall_server(
        &mut self,
        list: &ServerList<'_, 'i>,
        firewall: &'i Object<Firewall>,
        assumption: Effect,
    ) -> DnsServer {
        let found = self.firewall_source(firewall).and_then(|own| Ok((own, self.firewall_dns(firewall)?)));
        match found {
            Err(unread) => {
                DnsServer { addr: None, resolver: self.answering(&firewall.origin, unknown_answer(&unread)) }
            }
            Ok((_, (dns, written))) if !dns.is_proxy => {
                let why = if firewall.data.is_basic == Ok(true) {
                    "the Basic tier has no DNS proxy"
                } else {
                    "its DNS proxy is off"
                };
                let blame = Blame::new(
                    &DNS_SERVER_SILENT,
                    written,
                    format!("{} is the DNS server, but {why}", firewall.name),
                );
                self.silent_server(written, blame.causes([&firewall.origin, list.written]))
            }
            Ok((own, _)) => DnsServer {
                addr: Some(own.addr.clone()),
                resolver: self.proxy_resolver(firewall, &own, assumption),
            },
        }
    }

    fn proxy_resolver(
        &mut self,
        firewall: &'i Object<Firewall>,
        own: &Arc<Source>,
        assumption: Effect,
    ) -> ResolverId {
        // Named before it is defined, so that a firewall that is its own upstream ends as a loop.
        let proxy = match self.proxies.get(&*firewall.id) {
            Some(proxy) => *proxy,
            None => {
                let proxy = self.network.reserve_resolver();
                self.proxies.insert(&firewall.id, proxy);
                let answer = Answer::from(Lookup::Forward(self.upstream_client(firewall, own)));
                let answer = answer.noted(format!("asks the DNS proxy of {}", firewall.name));
                self.network.define_resolver(proxy, Resolver::always(&firewall.origin, answer));
                proxy
            }
        };
        match assumption {
            Effect::None => proxy,
            assumption => self.answering(&firewall.origin, Answer::from(Lookup::Ask(proxy)).with(assumption)),
        }
    }

    /// An address that nothing has, or that `former` had until this plan.
    fn missing_server(
        &mut self,
        list: &ServerList<'_, 'i>,
        former: Option<&Origin>,
        label: String,
    ) -> DnsServer {
        let causes = former.into_iter().chain([list.written]).chain(list.vnet.map(|vnet| &vnet.origin));
        let blame = blame_all(&DNS_SERVER_SILENT, causes, label);
        self.silent_server(
            list.written,
            blame.fix("point the setting at the firewall or resolver by reference"),
        )
    }

    /// A server that never answers, so that a client moves on to the next.
    fn silent_server(&mut self, origin: &Origin, blame: Blame) -> DnsServer {
        DnsServer {
            addr: None,
            resolver: self.answering(origin, Answer::from(Lookup::Timeout).with(Effect::Drop(blame.into()))),
        }
    }

    pub(super) fn answering(&mut self, origin: &Origin, answer: Answer) -> ResolverId {
        self.network.add_resolver(Resolver::always(origin, answer))
    }
}
