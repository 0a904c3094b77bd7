//! The flows that an installation's nodes need, from each of its subnets.

use std::net::Ipv4Addr;
use std::sync::Arc;

use willjoin_model::{
    Addr, Answer, Blame, Exit, Holds, HopId, HopKind, Impact, IpSet, Lookup, Model, Name, NamePattern, Need,
    NeedKind, Pool, Protocol, Proxied, PublicAnswer, Segment, Source, Target,
};

use super::{Installation, Installer, Layout, hosts};
use crate::rules::{INSTALLATION_ZONE_UNSEEN, PROXY_NOT_READ};

const METADATA: Ipv4Addr = Ipv4Addr::new(169, 254, 169, 254);
const API: u16 = 6443;
const IGNITION: u16 = 22623;
const HTTPS: u16 = 443;
const KUBELET: u16 = 10250;

/// Between all OpenShift nodes, besides the tunnels. One port stands for each documented range.
const OPENSHIFT_PORTS: [(Protocol, u16); 6] = [
    (Protocol::Tcp, KUBELET),
    (Protocol::Tcp, 1936),
    (Protocol::Tcp, 9100),
    (Protocol::Udp, 9100),
    (Protocol::Tcp, 30000),
    (Protocol::Udp, 30000),
];

/// Builds the needs of one installation.
struct Planner<'a> {
    installation: &'a Installation,
    layout: &'a Layout,
    model: &'a Model,
    /// Where nodes find the API server, and on which ports.
    api: Vec<(Target, u16)>,
    proxy: Option<Proxy>,
}

/// A proxy, behind a door that we cannot see through.
struct Proxy {
    host: String,
    port: u16,
    target: Target,
    door: HopId,
    gap: Arc<Blame>,
}

pub(super) fn pools(installation: &Installation, layout: &Layout, model: &mut Model) -> Vec<Pool> {
    let (api, proxy) = (api_server(installation, layout, model), proxy(installation, model));
    let left_out = match installation.installer {
        Installer::Kubeadm | Installer::ClusterApi => {
            "its network plugin's ports, and its own image and package hosts"
        }
        _ if installation.has_mirror => "its image mirror, unless willjoin.toml names it as a need",
        _ => "the load balancers and security groups that its installer makes",
    };
    model.not_checked.push(format!("for {}, {left_out}", installation.name));
    let planner = Planner { installation, layout, model, api, proxy };
    let control_plane = (!installation.is_hosted() && installation.api_endpoint.is_none())
        .then_some(("control-plane", &layout.control_plane));
    let pool = |(name, segments): (&str, &Vec<Segment>)| Pool {
        name: name.into(),
        origin: installation.origin.clone(),
        makes_nodes: installation.makes_nodes,
        needs: segments.iter().flat_map(|segment| planner.needs(segment, name == "control-plane")).collect(),
    };
    [("workers", &layout.workers)].into_iter().chain(control_plane).map(pool).collect()
}

/// One address in a subnet, which the installer is yet to pick.
fn somewhere_in(segment: &Segment, what: &str) -> Addr {
    let machines = &segment.source.addr;
    let one = Addr::one(format!("{what} in {}", machines.label), machines.range.clone());
    Addr { label: one.label, extent: one.extent, ..machines.clone() }
}

fn api_server(installation: &Installation, layout: &Layout, model: &mut Model) -> Vec<(Target, u16)> {
    if let Some((host, port)) = &installation.api_endpoint {
        return vec![(elsewhere(model, host), *port)];
    }
    let ports: &[u16] = match installation.installer {
        _ if installation.is_hosted() => &[HTTPS],
        Installer::Kubeadm | Installer::ClusterApi => &[API],
        _ => &[IGNITION, API],
    };
    let is_public = installation.installer == Installer::ClusterApi && !installation.has_private_api;
    let places: Vec<Addr> = match is_public {
        true => vec![Addr::new_public("the API server's load balancer").uncatalogued()],
        false => layout.control_plane.iter().map(|segment| somewhere_in(segment, "the API server")).collect(),
    };
    let resolver = layout.workers.first().and_then(|segment| segment.resolver);
    let targets = match installation.domain.as_ref().filter(|_| !is_public) {
        Some(domain) => {
            let name = Name::parse(&format!(
                "{}.{domain}",
                if installation.is_hosted() { "api" } else { "api-int" }
            ));
            let answer =
                Answer::from(Lookup::Addresses(places.clone())).noted("the zone that the installer makes");
            resolver
                .into_iter()
                .for_each(|resolver| model.network.add_record(resolver, name.clone(), answer.clone()));
            let label =
                format!("the zone {domain} is attached only to the nodes' network, whose DNS is elsewhere");
            let public = PublicAnswer::Missing(
                Blame::new(&INSTALLATION_ZONE_UNSEEN, &installation.origin, label).into(),
            );
            vec![Target::Name { name, public, places }]
        }
        None => places.into_iter().map(Target::Address).collect(),
    };
    targets.iter().flat_map(|target| ports.iter().map(|port| (target.clone(), *port))).collect()
}

/// A host that the user names. A name may be a private one, so it could lie anywhere.
fn elsewhere(model: &Model, host: &str) -> Target {
    match IpSet::parse(host) {
        Some(ip) => Target::Address(model.addr_of(host, ip)),
        None => Target::public(
            Name::parse(host),
            Addr::one(host, IpSet::public().union(&IpSet::private())).uncatalogued(),
        ),
    }
}

fn proxy(installation: &Installation, model: &mut Model) -> Option<Proxy> {
    let (host, port, _) = installation.proxy.as_ref()?;
    let gap =
        Arc::new(Blame::new(&PROXY_NOT_READ, &installation.origin, "what the proxy passes cannot be read"));
    let door = HopKind::Filter { rules: Vec::new(), otherwise: Exit::unknown(gap.clone()), replies: None };
    let door = model.network.add(&installation.origin, door);
    let target = match elsewhere(model, host) {
        Target::Address(addr) => Target::Address(addr.behind(door)),
        Target::Name { name, places, .. } => Target::public(name, places.into_iter().next()?.behind(door)),
    };
    Some(Proxy { host: host.clone(), port: *port, target, door, gap })
}

impl Planner<'_> {
    fn needs(&self, segment: &Segment, is_control_plane: bool) -> Vec<Need> {
        let mut from = Source::clone(&segment.source);
        if self.installation.has_outbound_balancer {
            from.addr = from.addr.in_group(Segment::LOAD_BALANCED);
        }
        let from = Arc::new(from);
        let metadata = Target::Address(Addr::each(METADATA.to_string(), METADATA.into()));
        let mut needs =
            vec![Need::fatal(NeedKind::Imds, "the instance metadata service", &from, metadata, 80)];
        let egress = self.egress(segment, &from);
        let probe =
            egress.iter().find(|need| need.impact == Impact::Fatal && matches!(need.to, Target::Name { .. }));
        needs.extend(probe.map(|need| Need { kind: NeedKind::Dns, ..need.clone() }));
        needs.extend(self.api.iter().map(|(target, port)| {
            match *port {
                IGNITION => Need::fatal(
                    NeedKind::ApiServer,
                    "their Ignition configuration",
                    &from,
                    target.clone(),
                    *port,
                )
                .symptom("machines never leave their first boot"),
                _ => Need::fatal(NeedKind::ApiServer, "their API server", &from, target.clone(), *port),
            }
        }));
        needs.extend(egress);
        needs.extend(self.between_nodes(&from, is_control_plane));
        needs
    }

    fn egress(&self, segment: &Segment, from: &Arc<Source>) -> Vec<Need> {
        let exceptions = self.installation.proxy.as_ref().map(|(.., exceptions)| exceptions);
        let is_direct = |name: &str| {
            let covers =
                |entry: &String| NamePattern::no_proxy(entry).holds(&Name::parse(name)) == Holds::Yes;
            exceptions.is_none_or(|exceptions| exceptions.iter().any(covers))
        };
        let (mut direct, mut proxied) = (Vec::new(), Vec::new());
        for hosts in hosts::of(self.installation) {
            for name in hosts.names.split_whitespace() {
                // Without a region, any name of the service may be the one.
                let name = match (&segment.region, name.split_once("{region}")) {
                    (None, Some((_, domain))) => format!("*{domain}"),
                    (region, _) => name.replace("{region}", region.as_deref().unwrap_or_default()),
                };
                let to = self.model.public_hosts.target(&name, segment.region.as_deref());
                let need = Need::fatal(NeedKind::Egress, hosts.purpose, from, to, HTTPS);
                let needs = if is_direct(&name) { &mut direct } else { &mut proxied };
                needs.push(Need { impact: hosts.impact, ..need });
            }
        }
        self.through_proxy(from, proxied).into_iter().chain(direct).collect()
    }

    fn through_proxy(&self, from: &Arc<Source>, needs: Vec<Need>) -> Option<Need> {
        let Proxy { host, port, target, door, gap } = self.proxy.as_ref()?;
        let need = |purpose, to| Need::fatal(NeedKind::Egress, purpose, from, to, *port);
        let way = Some(need("their proxy", elsewhere(self.model, host)));
        let proxied =
            Proxied { address: Some((host.clone(), *port)), entry: *door, gap: gap.clone(), way, needs };
        Some(Need {
            proxied: Some(proxied.into()),
            ..need("the Internet through their proxy", target.clone())
        })
    }

    fn between_nodes(&self, from: &Arc<Source>, is_control_plane: bool) -> Vec<Need> {
        let (installation, layout) = (self.installation, self.layout);
        let mut all: Vec<&Segment> = layout.workers.iter().chain(&layout.control_plane).collect();
        all.sort_by_key(|segment| &segment.id);
        all.dedup_by_key(|segment| &segment.id);
        let control_plane: Vec<_> = layout.control_plane.iter().filter(|_| is_control_plane).collect();

        let mut flows =
            vec![("etcd", &control_plane, Impact::Fatal, vec![(Protocol::Tcp, 2379), (Protocol::Tcp, 2380)])];
        if installation.is_openshift() {
            let ipsec = [500, 4500].into_iter().filter(|_| installation.has_ipsec);
            let tunnels = ipsec.chain([installation.tunnel_port]).map(|port| (Protocol::Udp, port));
            flows.push(("pods on other nodes", &all, Impact::Fatal, tunnels.collect()));
            flows.push(("the other nodes' services", &all, Impact::Degrading, OPENSHIFT_PORTS.into()));
        } else if is_control_plane {
            flows.push((
                "the other nodes' kubelets",
                &all,
                Impact::Degrading,
                vec![(Protocol::Tcp, KUBELET)],
            ));
        }
        let mut needs = Vec::new();
        for (purpose, segments, impact, ports) in flows {
            for (segment, &(protocol, port)) in
                segments.iter().flat_map(|segment| ports.iter().map(move |port| (segment, port)))
            {
                let to = Target::Address(segment.source.addr.clone());
                needs.push(Need {
                    protocol,
                    impact,
                    ..Need::fatal(NeedKind::Cluster, purpose, from, to, port)
                });
            }
        }
        if let (Installer::OpenShift, true, Some(workers)) =
            (installation.installer, is_control_plane, layout.workers.first())
        {
            let router = match installation.has_private_api {
                true => somewhere_in(workers, "the ingress load balancer"),
                false => Addr::new_public("the ingress load balancer").uncatalogued(),
            };
            let to = installation
                .domain
                .as_ref()
                .filter(|_| !installation.has_private_api)
                .map_or(Target::Address(router.clone()), |domain| {
                    Target::public(Name::parse(&format!("*.apps.{domain}")), router)
                });
            let need = Need::fatal(NeedKind::Cluster, "their own console and OAuth routes", from, to, HTTPS);
            needs.push(
                Need { impact: Impact::Degrading, ..need }
                    .symptom("the console, authentication and ingress operators stay degraded"),
            );
        }
        needs
    }
}
