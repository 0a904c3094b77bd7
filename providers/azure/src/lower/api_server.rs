//! The way to the API server: public, behind a private endpoint, or integrated in the VNet.

use std::sync::Arc;

use willjoin_inventory::Known;
use willjoin_inventory::rules::NOT_AUTHORIZED;
use willjoin_model::{
    Addr, Addresses, Blame, Exit, HopKind, Impact, IpSet, Match, Need, NeedKind, Protocol, PublicAnswer,
    Target,
};

use super::addresses::{PLATFORM, tagged};
use super::needs::Nodes;
use super::outbound::load_balancer_group;
use super::private_names::{api_endpoint, api_name};
use super::{Lowering, sender_at};
use crate::aks::Aks;
use crate::cloud::{API_SERVER_TAGS, Cloud};
use crate::id;
use crate::inventory::{Address, ZoneMode};
use crate::registry::ZONE_NOT_LINKED;

const PURPOSE: &str = "their API server";

impl<'i> Lowering<'i> {
    pub(super) fn api_needs(&mut self, nodes: &Nodes<'_, 'i>) -> Known<Vec<Need>> {
        let aks = nodes.aks;
        let need = |to, port| Need {
            unresolved_symptom: Some(nodes.bootstrap_failure("52 or 53").into()),
            ..Need::fatal(NeedKind::ApiServer, PURPOSE, &nodes.from, to, port)
                .symptom(nodes.bootstrap_failure("51 or 124, after about 15 minutes"))
        };
        let home = aks.home.clone()?;
        if aks.settings().api.is_vnet_integrated.clone()? {
            // Nodes dial an internal load balancer, with no name and no private endpoint.
            let Some(subnet) = aks.api_subnet()? else {
                let from = Arc::new(sender_at(&nodes.from.origin, nodes.from.addr.clone(), self.outside));
                let to = Target::Address(Addr::one("the API server", IpSet::private()));
                return Ok(vec![Need { from, ..need(to, 443) }]);
            };
            let balancer = Target::Address(self.map.addr_in(
                subnet,
                &format!("the API server in {}", subnet.name),
                None,
            ));
            let prober = Arc::new(sender_at(
                &subnet.origin,
                Addr::each("Azure's load balancer", PLATFORM.into()),
                self.map.hops(subnet).inbound,
            ));
            let probe = Need { from: prober, kind: NeedKind::Cluster, ..need(balancer.clone(), 9988) };
            return Ok(vec![need(balancer.clone(), 443), need(balancer, 4443), probe]);
        }
        let name = api_name(aks)?;
        if aks.settings().api.is_private.clone()? {
            let endpoint = home.map_or_else(
                || Addr::one("the API server's private endpoint", IpSet::private()),
                |home| api_endpoint(self.map, home),
            );
            let public = match aks.settings().api.zone.clone()? {
                zone if zone == ZoneMode::None || home.is_none() => {
                    PublicAnswer::Addresses(vec![endpoint.clone()])
                }
                zone => PublicAnswer::Missing(self.unlinked_zone(aks, &zone).into()),
            };
            return Ok(vec![need(Target::Name { name, public, places: vec![endpoint] }, 443)]);
        }

        let addr = self.public_api_server(aks)?;
        let by_name = Target::public(name, addr.clone());
        let degrading = |purpose: &str, to, protocol, port| Need {
            protocol,
            impact: Impact::Degrading,
            ..Need::fatal(NeedKind::Cluster, purpose, &nodes.from, to, port)
        };
        let mut needs = vec![need(by_name, 443)];
        let by_address = degrading(
            "the API server by its address, as most pods do",
            Target::Address(addr.clone()),
            Protocol::Tcp,
            443,
        );
        needs.push(by_address.symptom("pods outside kube-system time out on the kubernetes service"));
        // The sovereign clouds' tables still list the ports of the older tunnel.
        let tunnel: &[_] = match aks.cloud() {
            Cloud::Global => &[],
            Cloud::UsGovernment => &[(Protocol::Udp, 1194), (Protocol::Tcp, 9000)],
            Cloud::China => &[(Protocol::Udp, 1194), (Protocol::Tcp, 9000), (Protocol::Tcp, 22)],
        };
        needs.extend(tunnel.iter().map(|&(protocol, port)| {
            degrading("the control plane's tunnel", Target::Address(addr.clone()), protocol, port)
        }));
        Ok(needs)
    }

    /// The public endpoint, behind its authorized ranges.
    fn public_api_server(&mut self, aks: &Aks<'i>) -> Known<Addr> {
        let label = "the API server";
        let addr =
            if aks.cluster.is_new() { Addr::new_public(label) } else { Addr::one(label, IpSet::public()) };
        let addr = tagged(addr, API_SERVER_TAGS, aks.region()?);
        let api = &aks.settings().api;
        if api.authorized_ranges.is_empty() {
            return Ok(addr);
        }
        let written = &api.authorized_ranges_at;
        let is_open =
            |range: &Known<Address>| matches!(range, Ok(Address::Literal(all)) if all.covers(&IpSet::ipv4()));
        let listed = match api.authorized_ranges.iter().any(is_open) {
            true => Addresses::any(),
            false => self.condition(&api.authorized_ranges, written, &Addresses::default()),
        };
        let own = Addresses::declared(load_balancer_group(aks), IpSet::any());
        let rules = vec![
            Match::from([own, listed].into_iter().collect::<Addresses>())
                .then(Exit::to(self.outside).noted("authorized ranges admit it")),
        ];
        let otherwise = Exit::drop(Blame::new(&NOT_AUTHORIZED, written, "these ranges leave out the address that nodes come from").fix("add every egress address to authorized_ip_ranges, by reference to its public IP or prefix"));
        Ok(addr.behind(self.network.add(written, HopKind::Filter { rules, otherwise, replies: None })))
    }

    fn unlinked_zone(&self, aks: &Aks<'i>, zone: &ZoneMode) -> Blame {
        let setting = &*aks.settings().api.zone_at;
        let vnet = aks.home.clone().ok().flatten().and_then(|home| self.inventory.vnet_of(&home.id));
        let servers = vnet
            .and_then(|vnet| self.inventory.dns_servers_of(vnet).ok().flatten())
            .map(|servers| &servers.origin);
        let blame = match zone {
            ZoneMode::Supplied(zone) => {
                let deleted = self.inventory.zone_links.deleted_below(zone).map(|link| &link.origin).next();
                let origin = self.inventory.zones.get(zone).map_or(setting, |zone| &zone.origin);
                let label = format!("{} is not linked to the VNet whose DNS answers the nodes", id::name(zone));
                Blame::new(&ZONE_NOT_LINKED, deleted.unwrap_or(origin), label).cause(origin)
            }
            _ => Blame::new(&ZONE_NOT_LINKED, setting, "AKS links the zone that it makes only to the nodes' VNet, whose DNS is elsewhere")
                .fix("supply a zone that is linked to the DNS server's VNet, or set private_dns_zone_id = \"None\"")
                .note("automation that links the zone during creation would rescue this, and is in no plan"),
        };
        blame.causes(servers)
    }
}
