//! What each EKS pool needs of the network, in the order that a booting node tries it.

use std::net::Ipv4Addr;
use std::sync::Arc;

use willjoin_kubernetes::{Bootstrap, ImageFamily, Joiner, NodeProxy, UserData};
use willjoin_model::shared_rules::OPAQUE_HOP;
use willjoin_model::{
    self as model, Addr, Blame, Exit, Holds, Impact, IpSet, Name, Need, NeedKind, Origin, Os, PortSet,
    Protocol, Proxied, PublicAnswer, Source, Target,
};
use willjoin_records::{Known, Unread};

use super::addresses::global_ipv6;
use super::api_server::{ApiServer, HTTPS};
use super::dns::DNS_PORT;
use super::nodes::{KUBELET_PORT, Nodes};
use super::{Lowering, SubnetHops};
use crate::eks::{Eks, PodRole, Pool};
use crate::inventory::{Address, child, whole};
use crate::service::Service;

const METADATA: Ipv4Addr = Ipv4Addr::new(169, 254, 169, 254);
const NEVER_JOINS: &str = "NodeCreationFailure: Instances failed to join the kubernetes cluster";
const NEVER_READY: &str = "nodes stay NotReady, with aws-node unable to start";

/// A call to one of AWS's services.
struct Call {
    service: Service,
    is_by_controller: bool,
    impact: Impact,
    symptom: &'static str,
}

/// The services that a pool's nodes call. The kubelet signs its token itself, so STS is not among them.
fn calls(eks: &Eks<'_>, pool: &Pool<'_>) -> Known<Vec<Call>> {
    let call = |service, impact, symptom| Call { service, is_by_controller: false, impact, symptom };
    let runs_cni = pool.is_ec2() && pool.os() == Os::Linux && eks.uses_vpc_cni();
    let mut calls = Vec::new();
    if pool.is_ec2() && (runs_cni || !pool.is_named_by_instance()) {
        let symptom = if pool.is_named_by_instance() { NEVER_READY } else { NEVER_JOINS };
        calls.push(call(Service::Ec2, Impact::Fatal, symptom));
    }
    let describes_cluster = pool.known_user_data().map(UserData::join).is_some_and(|join| {
        matches!(join.bootstrap, Some(Bootstrap::EksScript | Bootstrap::EksWindows))
            && !(join.endpoint.is_some() && join.has_certificate_authority)
    });
    if describes_cluster && pool.joiner()? == Joiner::User {
        calls.push(call(Service::Eks, Impact::Fatal, NEVER_JOINS));
    }
    let (impact, symptom) = match pool.os() {
        _ if runs_cni => (Impact::Fatal, NEVER_READY),
        _ if pool.is_fargate() && eks.standing_pools().is_empty() => {
            (Impact::Fatal, "no pod starts, CoreDNS included")
        }
        Os::Linux => (Impact::Degrading, "pods with images from ECR do not start"),
        Os::Windows => (Impact::Optional, "pods with images from ECR do not start"),
    };
    calls.extend(
        [Service::EcrApi, Service::EcrRegistry, Service::Layers]
            .map(|service| call(service, impact, symptom)),
    );
    calls.extend(match if runs_cni { eks.plugin_role()? } else { None } {
        Some(PodRole::ServiceAccount(_)) => Some(call(Service::Sts, Impact::Fatal, NEVER_READY)),
        Some(PodRole::PodIdentity(_)) => Some(call(Service::PodIdentity, Impact::Fatal, NEVER_READY)),
        None => None,
    });
    let services = eks.controller_services();
    if !services.is_empty() && eks.controller_hosts().iter().any(|host| host.id == pool.id) {
        for service in services {
            let (impact, symptom) = match service {
                Service::Sqs => (Impact::Degrading, "Karpenter misses interruption notices"),
                _ => (Impact::Fatal, "pods stay Pending, and Karpenter launches no node"),
            };
            if calls.iter().all(|own| own.service != service) {
                calls.push(Call { is_by_controller: true, ..call(service, impact, symptom) });
            }
        }
    }
    Ok(calls)
}

impl<'i> Lowering<'i> {
    pub(super) fn cluster(&mut self, server: &ApiServer<'i>) -> model::Cluster {
        let eks = server.eks;
        let pool = |pool: &Pool<'i>| {
            let needs = self.pool_needs(server, pool).into();
            model::Pool {
                name: pool.name.clone(),
                origin: pool.origin.clone(),
                makes_nodes: eks.makes_nodes(pool),
                needs,
            }
        };
        let pools = eks.pools.iter().map(pool).collect();
        model::Cluster {
            name: eks.cluster.name.clone(),
            origin: eks.cluster.origin.clone(),
            pools,
            needs_no_pool: eks.has_listed_nodes(),
            version: eks.only_version(),
        }
    }

    fn pool_needs(&mut self, server: &ApiServer<'i>, pool: &Pool<'i>) -> Vec<Need> {
        let eks = server.eks;
        // A class that selects no subnet is a finding of its own.
        if pool.class().is_some() && pool.subnets.as_ref().is_ok_and(Vec::is_empty) {
            return Vec::new();
        }
        let segments =
            self.segments_of(&pool.subnets, pool.origin).and_then(|segments| match segments.is_empty() {
                true => Err(Unread::part(
                    pool.origin,
                    "it names no subnet, and the default VPC is not in the inputs",
                )),
                false => Ok(segments),
            });
        let mut needs = Vec::new();
        if let Err(unread) = &segments {
            needs.push(self.undecided(NeedKind::ApiServer, "their API server", pool.origin, unread.gap()));
        }
        let all: Vec<_> =
            segments.into_iter().flatten().map(|segment| (segment, self.nodes(eks, pool, segment))).collect();
        for (index, (segment, nodes)) in all.iter().enumerate() {
            needs.extend(self.joining_needs(server, pool, *segment, nodes));
            // Each subnet is paired with the next, which covers every ACL and table in both directions.
            let neighbours = all.iter().cycle().nth(index + 1).filter(|_| pool.is_ec2());
            needs.extend(
                neighbours.into_iter().flat_map(|(_, neighbours)| cluster_needs(server, nodes, neighbours)),
            );
        }
        if pool.is_ec2() {
            let first = self.metadata_path(eks, pool);
            let from = all.first().map_or_else(
                || placeless(pool.origin, first),
                |(_, nodes)| Source { first, ..Source::clone(&nodes.from) },
            );
            let to = Target::Address(Addr::each(METADATA.to_string(), METADATA.into()));
            needs.insert(
                0,
                Need::fatal(NeedKind::Imds, "instance metadata", &Arc::new(from), to, 80)
                    .symptom(NEVER_JOINS),
            );
        }
        needs
    }

    fn joining_needs(
        &mut self,
        server: &ApiServer<'i>,
        pool: &Pool<'i>,
        segment: SubnetHops<'i>,
        nodes: &Nodes,
    ) -> Vec<Need> {
        let (eks, from) = (server.eks, &nodes.from);
        let mut needs = Vec::new();
        let proxy = pool.known_user_data().and_then(|own| Some((own.proxy()?, own.origin())));
        let has_nodeadm = pool.family() == Ok(Some(ImageFamily::AmazonLinux2023));
        let serves_bootstrap = proxy.is_some_and(|(proxy, _)| proxy.reaches_nodeadm || !has_nodeadm);
        let mut direct = Vec::new();
        match server.target() {
            // With both kinds of access off, the cluster is refused, which is a finding of its own.
            Ok(Target::Name { places, .. }) if places.is_empty() => {}
            Ok(to) => direct.push((
                Need::fatal(NeedKind::ApiServer, "their API server", from, to, HTTPS).symptom(NEVER_JOINS),
                true,
            )),
            Err(unread) => {
                needs.push(self.undecided(NeedKind::ApiServer, "their API server", pool.origin, unread.gap()))
            }
        }
        match calls(eks, pool) {
            Ok(calls) => {
                let (region, endpoint) = (eks.region(), self.unseen_endpoint(segment));
                direct.extend(calls.into_iter().map(|Call { service, is_by_controller, impact, symptom }| {
                    let purpose = match is_by_controller {
                        true => format!("{}, which Karpenter's controller needs", service.label()),
                        false => service.label().to_owned(),
                    };
                    let need = Need::fatal(
                        NeedKind::Egress,
                        purpose,
                        from,
                        self.service_target(service, region.clone(), endpoint.clone()),
                        HTTPS,
                    );
                    // A pod takes no proxy from its node.
                    let may_be_proxied = !is_by_controller && (serves_bootstrap || service != Service::Ec2);
                    (Need { impact, ..need.symptom(symptom) }, may_be_proxied)
                }))
            }
            Err(unread) => {
                needs.push(self.undecided(NeedKind::Egress, "AWS's services", pool.origin, unread.gap()))
            }
        }
        for (need, may_be_proxied) in direct {
            match (&proxy, &need.to) {
                (Some((proxy, origin)), Target::Name { name, .. })
                    if proxy.exempts(name) != Holds::Yes && may_be_proxied =>
                {
                    needs.extend(self.proxied(&need, segment, proxy, origin));
                }
                _ => needs.push(need),
            }
        }
        // Any server answers a name of some kind, so this fails only where none can be asked.
        let first_name =
            needs.iter().find(|need| matches!(need.to, Target::Name { .. }) && need.impact == Impact::Fatal);
        let lookup = first_name.map(|need| Need {
            kind: NeedKind::Dns,
            port: DNS_PORT,
            protocol: Protocol::Udp,
            ..need.clone()
        });
        let over_ipv6 = nodes.from_ipv6.as_ref().map(|from| {
            let own_ranges = eks.vpc().map(|vpc| self.inventory.literal_ranges_of(vpc)).unwrap_or_default();
            let to = Target::Address(Addr {
                range: global_ipv6().minus(&own_ranges),
                ..Addr::service("the IPv6 Internet")
            });
            Need {
                impact: Impact::Optional,
                ..Need::fatal(NeedKind::Cluster, "the Internet over IPv6", from, to, HTTPS)
            }
        });
        lookup.into_iter().chain(needs).chain(over_ipv6).collect()
    }

    /// The way to the proxy, if its address is known, and then what the proxy alone decides.
    fn proxied(
        &mut self,
        need: &Need,
        segment: SubnetHops<'i>,
        proxy: &NodeProxy,
        origin: &Origin,
    ) -> Vec<Need> {
        let gap = Arc::new(Blame::new(&OPAQUE_HOP, origin, "sets a proxy, whose rules cannot be read"));
        let beyond = self.undecided(need.kind, &need.purpose, &segment.subnet.origin, gap.clone());
        let mut ways = Vec::new();
        let is_proxied = matches!(&need.to, Target::Name { name, .. } if proxy.exempts(name) == Holds::No);
        if let (Some((address, port)), Ok(hops), true) = (proxy.address, self.vpc_of(segment), is_proxied) {
            let addrs =
                self.locate(hops, &Address::Literal(address.into()), origin, port).unwrap_or_default();
            ways.extend(addrs.into_iter().map(|addr| Need {
                purpose: "their proxy".into(),
                to: Target::Address(addr),
                port,
                ..need.clone()
            }));
        }
        // A probe is in none of the nodes' groups, so it can stand for them only once their way is walked.
        let named = proxy.name.clone().filter(|_| is_proxied);
        let way = named.as_ref().map(|(name, port)| {
            let anywhere = Addr::one(name.as_str(), IpSet::public().union(&IpSet::private())).uncatalogued();
            let to = Target::public(Name::parse(name), anywhere);
            Need { purpose: "their proxy".into(), to, port: *port, ..need.clone() }
        });
        let address =
            proxy.address.filter(|_| !ways.is_empty()).map(|(ip, port)| (ip.to_string(), port)).or(named);
        let proxied =
            Some(Proxied { address, entry: beyond.from.first, gap, way, needs: vec![need.clone()] }.into());
        [vec![Need { impact: need.impact, to: need.to.clone(), proxied, ..beyond }], ways].concat()
    }

    fn service_target(&mut self, service: Service, region: Option<String>, endpoint: Option<Addr>) -> Target {
        let (name, public) = self.service_hosts.entry((service, region)).or_insert_with_key(|(_, region)| {
            let name =
                region.as_ref().map_or_else(|| Name::parse("*.amazonaws.com"), |region| service.host(region));
            (name.clone(), self.internet.host(&name))
        });
        Target::Name {
            name: name.clone(),
            public: PublicAnswer::Addresses(vec![public.clone()]),
            places: endpoint.into_iter().chain([public.clone()]).collect(),
        }
    }

    /// When a look-up is undecided, the answer may be an endpoint that the inputs do not show.
    fn unseen_endpoint(&self, segment: SubnetHops<'i>) -> Option<Addr> {
        let inventory = self.inventory;
        let vpc = inventory.vpc_of(segment.subnet).and_then(whole);
        let is_alone = vpc.is_ok_and(|vpc| inventory.endpoints.gap(&child(&vpc.id, "")).is_none())
            && inventory.endpoints.iter().next().is_none()
            && inventory.attachments.iter().next().is_none()
            && inventory.peerings.iter().next().is_none()
            && inventory.vpn_gateways.iter().next().is_none();
        (!is_alone).then(|| Addr { label: "an endpoint".into(), ..self.subnet_addr(segment) })
    }

    /// A need that ends in a gap at once.
    fn undecided(&mut self, kind: NeedKind, purpose: &str, origin: &Origin, gap: Arc<Blame>) -> Need {
        let from = Arc::new(placeless(origin, self.pass(origin, Exit::unknown(gap))));
        Need::fatal(kind, purpose, &from, Target::Address(Addr::one(purpose, IpSet::ipv4())), HTTPS)
    }
}

fn placeless(origin: &Origin, first: model::HopId) -> Source {
    Source {
        origin: origin.clone(),
        addr: Addr::one("its subnets", IpSet::private()),
        ports: PortSet::any(),
        first,
        dns: None,
    }
}

/// Traffic within the cluster. Nodes join without it, but logs and cluster DNS fail.
fn cluster_needs(server: &ApiServer<'_>, nodes: &Nodes, neighbours: &Nodes) -> Vec<Need> {
    let degrading = |purpose, from, to: &Nodes, port| Need {
        impact: Impact::Degrading,
        ..Need::fatal(NeedKind::Cluster, purpose, from, Target::Address(to.addr.clone()), port)
    };
    let kubelet = server.callers.iter().map(|caller| Need {
        is_inbound: true,
        ..degrading("the control plane", caller, nodes, KUBELET_PORT)
            .symptom("kubectl logs and exec time out")
    });
    let from = nodes.from_ipv6.as_ref().unwrap_or(&nodes.from);
    let dns = [Protocol::Udp, Protocol::Tcp].map(|protocol| Need {
        protocol,
        ..degrading("cluster DNS on other nodes", from, neighbours, DNS_PORT)
            .symptom("pods cannot resolve names")
    });
    kubelet.chain(dns).collect()
}
