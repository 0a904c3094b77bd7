//! Where a probe ran, and which of its attempts were the ones that a node there would make.

use std::net::{IpAddr, SocketAddr};

use willjoin_model::{Addr, Extent, Model, Need, NeedKind, Origin, Segment, Source};

use super::Probe;
use crate::probe::record::{Connection, Lookup};
use crate::probe::targets::servers;
use crate::probe::{DNS_PORT, Endpoint, Observation, Planned, Seen};

/// One address of a probe's machine, in its subnet.
pub(super) struct ProbeSite<'a> {
    pub(super) probe: &'a Probe,
    pub(super) address: IpAddr,
    /// Whether the user gave the address, which all of the machine's traffic is then taken to leave from.
    is_stated: bool,
    segment: &'a Segment,
}

impl<'a> ProbeSite<'a> {
    /// The error says why there is none.
    pub(super) fn all(probe: &'a Probe, models: &'a [Model], planned: &Planned) -> Result<Vec<Self>, String> {
        let stated = probe.record.stated_place.as_deref();
        let stated_address = stated.and_then(|place| place.parse().ok());
        let stated_subnet = stated.filter(|_| stated_address.is_none());
        let addresses = stated_address.map_or_else(|| probe.record.addresses(), |address| [address].into());
        let mut sites = Vec::new();
        for &address in &addresses {
            let mut homes = models.iter().flat_map(|model| &model.segments).filter(|segment| {
                holds(&segment.source.addr, address)
                    && stated_subnet.is_none_or(|name| segment.is_called(name))
                    && !planned.new_subnets.contains(&segment.source.origin.id)
            });
            match (homes.next(), homes.next()) {
                (Some(segment), None) => {
                    sites.push(Self { probe, address, is_stated: stated_address.is_some(), segment });
                }
                (Some(one), Some(other)) => {
                    let (one, other) = (&one.source.origin.id, &other.source.origin.id);
                    return Err(format!(
                        "{address} lies in both {one} and {other}: probe with --from SUBNET"
                    ));
                }
                (None, _) => {}
            }
        }
        if sites.is_empty() {
            let addresses: Vec<_> = addresses.iter().map(IpAddr::to_string).collect();
            let called = stated_subnet.map(|name| format!(" called {name}")).unwrap_or_default();
            return Err(format!(
                "no existing subnet{called} in the inputs holds its address ({})",
                addresses.join(", ")
            ));
        }
        Ok(sites)
    }

    pub(super) fn describe(&self) -> String {
        let stated = if self.is_stated { ", as stated" } else { "" };
        format!("{} ({}{stated})", self.segment.source.addr.label, self.address)
    }

    pub(super) fn subnet(&self) -> &Origin {
        &self.segment.source.origin
    }

    pub(super) fn is_beside(&self, nodes: &Source) -> bool {
        nodes.origin.id == self.subnet().id && holds(&nodes.addr, self.address)
    }

    /// The probe's machine, which is in none of the nodes' groups and behind none of their balancers.
    pub(super) fn source(&self) -> Source {
        let machine = &*self.segment.source;
        Source { addr: Addr { range: self.address.into(), ..machine.addr.clone() }, ..machine.clone() }
    }

    /// What it saw of a need, by way of the nodes' own DNS servers.
    pub(super) fn observe(&self, need: &Need, to: &Endpoint) -> Option<Observation> {
        let answers = match to.address() {
            Some(address) => vec![address.ip()],
            None => match Observation::of_lookups(&self.lookups(&need.from, to.host()))? {
                lookup if lookup.seen == Seen::Failed || need.kind == NeedKind::Dns => return Some(lookup),
                lookup => lookup.answers,
            },
        };
        let connections = self.connections(to, None).filter(|own| answers.contains(&own.address.ip()));
        let observation = Observation::of_connections(&connections.collect::<Vec<_>>(), is_api_server(need))?;
        Some(Observation { answers, ..observation })
    }

    /// What it saw of a need through a proxy, which looks the name up itself.
    pub(super) fn observe_through(
        &self,
        proxy: &Endpoint,
        need: &Need,
        to: &Endpoint,
    ) -> Option<Observation> {
        Observation::of_connections(
            &self.connections(to, Some(proxy)).collect::<Vec<_>>(),
            is_api_server(need),
        )
    }

    /// The look-up at each of the nodes' servers, in order, or none if one was not asked.
    ///
    /// Where the inputs do not give all their addresses, the machine got the same ones from the same network.
    pub(super) fn lookups(&self, nodes: &Source, name: &str) -> Vec<&'a Lookup> {
        let all =
            self.probe.record.lookups.iter().filter(|lookup| lookup.name == name && self.sent(lookup.from));
        let at = |ip| all.clone().find(|lookup| lookup.server == SocketAddr::new(ip, DNS_PORT));
        let Some(known) = servers(nodes).flatten().map(at).collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        if servers(nodes).all(|server| server.is_some()) {
            return known;
        }
        let is_set_up_alike = known.iter().all(|lookup| lookup.is_own_server);
        all.filter(|lookup| is_set_up_alike && lookup.is_own_server).collect()
    }

    fn connections(&self, to: &Endpoint, proxy: Option<&Endpoint>) -> impl Iterator<Item = &'a Connection> {
        self.probe.record.connections.iter().filter(move |connection| {
            (&connection.to, connection.proxy.as_ref()) == (to, proxy)
                && !connection.is_redirected
                && self.sent(connection.from)
        })
    }

    /// A machine with several interfaces may have sent an attempt from another subnet.
    fn sent(&self, from: Option<IpAddr>) -> bool {
        self.is_stated || from == Some(self.address)
    }
}

fn holds(subnet: &Addr, address: IpAddr) -> bool {
    subnet.extent == Extent::Each && subnet.range.covers(&address.into())
}

fn is_api_server(need: &Need) -> bool {
    need.kind == NeedKind::ApiServer
}
