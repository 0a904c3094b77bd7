//! The way to the API server: public, behind a private endpoint, or integrated in the VNet.

use std::sync::Arc;

use willjoin_model::shared_rules::NOT_AUTHORIZED;
use willjoin_model::{
    Addr, Addresses, Blame, Exit, IpSet, Match, Name, Need, NeedKind, Protocol, PublicAnswer, Target,
};
use willjoin_records::{Known, Rank, Unread};

use super::addresses::{PLATFORM, tagged};
use super::needs::{Nodes, degrading};
use super::outbound::load_balancer_group;
use super::private_names::{api_endpoint, api_name};
use super::{Lowering, sender_at};
use crate::aks::Aks;
use crate::environment::{API_SERVER_TAGS, Environment};
use crate::id;
use crate::inventory::{Address, Outbound, ZoneMode};
use crate::registry::ZONE_NOT_LINKED;

const PURPOSE: &str = "their API server";

impl<'i> Lowering<'i> {
    pub(super) fn api_needs(&mut self, nodes: &Nodes<'_, 'i>) -> Known<Vec<Need>> {
        let api = &nodes.aks.settings().api;
        if api.is_vnet_integrated.clone()? {
            self.integrated_needs(nodes)
        } else if api.is_private.clone()? {
            self.private_needs(nodes)
        } else {
            self.public_needs(nodes)
        }
    }

    /// Nodes dial an internal load balancer, with no name and no private endpoint.
    fn integrated_needs(&self, nodes: &Nodes<'_, 'i>) -> Known<Vec<Need>> {
        let Some(subnet) = nodes.aks.api_subnet()? else {
            let from = Arc::new(sender_at(&nodes.from.origin, nodes.from.addr.clone(), self.outside));
            let to = Target::Address(Addr::one("the API server", IpSet::private()));
            return Ok(vec![Need { from, ..need(nodes, to, 443) }]);
        };
        let balancer = self.map.addr_in(subnet, &format!("the API server in {}", subnet.name), None);
        let on = |port| need(nodes, Target::Address(balancer.clone()), port);
        let prober = Addr::each("Azure's load balancer", PLATFORM.into());
        let prober = Arc::new(sender_at(&subnet.origin, prober, self.map.hops(subnet).inbound));
        Ok(vec![on(443), on(4443), Need { from: prober, kind: NeedKind::Cluster, ..on(9988) }])
    }

    fn private_needs(&mut self, nodes: &Nodes<'_, 'i>) -> Known<Vec<Need>> {
        let (aks, home) = (nodes.aks, nodes.aks.home.clone()?);
        let endpoint = match home {
            Some(home) => api_endpoint(self.map, aks, home),
            None => Addr::one("the API server's private endpoint", IpSet::private()),
        };
        let name = match self.endpoint_exists(aks).and_then(|()| api_name(aks)) {
            Ok(name) => name,
            // The way to the endpoint can be at fault whatever its name is.
            Err(unread) => {
                let lookup = self.unknown_need(nodes, NeedKind::ApiServer, PURPOSE, unread.gap());
                return Ok(vec![lookup, need(nodes, Target::Address(endpoint), 443)]);
            }
        };
        let public = match aks.settings().api.zone.clone()? {
            zone if zone == ZoneMode::None || home.is_none() => {
                PublicAnswer::Addresses(vec![endpoint.clone()])
            }
            zone => PublicAnswer::Missing(self.unlinked_zone(aks, &zone).into()),
        };
        Ok(vec![need(nodes, Target::Name { name, public, places: vec![endpoint] }, 443)])
    }

    /// An error when a running cluster's endpoint is not in a list that should have it.
    fn endpoint_exists(&self, aks: &Aks<'i>) -> Known<()> {
        let is_listed = aks.cluster.rank != Rank::Export
            && self.inventory.private_endpoints.gap(&aks.cluster.id).is_none();
        match aks.is_running() && is_listed && aks.api_endpoint().is_none() {
            true => Err(Unread::part(
                &aks.cluster.origin,
                "its private endpoint kube-apiserver was deleted, or its node resource group may not be read",
            )),
            false => Ok(()),
        }
    }

    fn public_needs(&mut self, nodes: &Nodes<'_, 'i>) -> Known<Vec<Need>> {
        let aks = nodes.aks;
        let addr = self.public_api_server(aks)?;
        let mut needs = vec![need(nodes, Target::public(api_name(aks)?, addr.clone()), 443)];
        if aks.cloud() == Environment::China {
            let domain = format!("tun.{}.{}", aks.region()?, aks.cloud().api_domain());
            needs.push(need(nodes, Target::public(Name::new_under(&domain, aks.name()), addr.clone()), 443));
        }
        let by_address =
            |purpose, service| degrading(purpose, &nodes.from, Target::Address(addr.clone()), service);
        let as_pods = by_address("the API server by its address, as most pods do", (Protocol::Tcp, 443));
        needs.push(as_pods.symptom("pods outside kube-system time out on the kubernetes service"));
        needs.extend(
            aks.cloud().tunnel().iter().map(|service| by_address("the control plane's tunnel", *service)),
        );
        Ok(needs)
    }

    /// The public endpoint, behind its authorized ranges.
    fn public_api_server(&mut self, aks: &Aks<'i>) -> Known<Addr> {
        let label = "the API server";
        let addr =
            if aks.cluster.is_new() { Addr::new_public(label) } else { Addr::one(label, IpSet::public()) };
        let addr = tagged(addr, API_SERVER_TAGS, aks.region_or_any()?);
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
        let own = self.own_addresses(aks);
        let rules = vec![
            Match::from([own, listed].into_iter().collect::<Addresses>())
                .then(Exit::to(self.outside).noted("authorized ranges admit it")),
        ];
        let label = "these ranges leave out the address that nodes come from";
        let fix = "add every egress address to authorized_ip_ranges, by reference to its public IP or prefix";
        let otherwise = Exit::drop(Blame::new(&NOT_AUTHORIZED, written, label).fix(fix));
        Ok(addr.behind(self.filter(written, rules, otherwise)))
    }

    /// The addresses that AKS authorizes unasked: its load balancer's, and those of a NAT gateway that it made.
    fn own_addresses(&self, aks: &Aks<'i>) -> Addresses {
        let inventory = self.inventory;
        let is_managed = aks.settings().network.outbound == Ok(Outbound::ManagedNatGateway);
        let home = aks.home.clone().ok().flatten().filter(|home| is_managed && aks.has_made(home));
        let gateway = home.and_then(|home| inventory.nat_gateway_of(home).ok()?);
        let links = gateway.iter().flat_map(|gateway| inventory.nat_addresses.below(&gateway.object.id));
        let groups =
            links.filter_map(|link| link.data.target.clone().ok()).chain([load_balancer_group(aks).into()]);
        groups.map(|group| Addresses::declared(group, IpSet::any())).collect()
    }

    fn unlinked_zone(&self, aks: &Aks<'i>, zone: &ZoneMode) -> Blame {
        let setting = &*aks.settings().api.zone_at;
        let servers = aks.vnet().and_then(|vnet| self.inventory.dns_servers_of(vnet).ok().flatten());
        let blame = if let ZoneMode::Supplied(zone) = zone {
            let deleted = self.inventory.zone_links.deleted_below(zone).map(|link| &link.origin).next();
            let origin = self.inventory.zones.get(zone).map_or(setting, |zone| &zone.origin);
            let label = format!("{} is not linked to the VNet whose DNS answers the nodes", id::name(zone));
            Blame::new(&ZONE_NOT_LINKED, deleted.unwrap_or(origin), label).cause(origin)
        } else if aks.is_running() {
            let label = "the zone that AKS made is not linked to the VNet whose DNS answers the nodes";
            Blame::new(&ZONE_NOT_LINKED, setting, label).fix("link that zone to the DNS server's VNet")
        } else {
            let label = "AKS links the zone that it makes only to the nodes' VNet, whose DNS is elsewhere";
            let fix =
                "supply a zone that is linked to the DNS server's VNet, or set private_dns_zone_id to None";
            let note = "automation that links the zone during creation would rescue this, and is in no plan";
            Blame::new(&ZONE_NOT_LINKED, setting, label).fix(fix).note(note)
        };
        blame.causes(servers.map(|servers| &servers.origin))
    }
}

fn need(nodes: &Nodes<'_, '_>, to: Target, port: u16) -> Need {
    let need = Need::fatal(NeedKind::ApiServer, PURPOSE, &nodes.from, to, port);
    let unresolved_symptom = Some(nodes.bootstrap_failure("52 or 53").into());
    Need { unresolved_symptom, ..need.symptom(nodes.bootstrap_failure("51 or 124, after about 15 minutes")) }
}
