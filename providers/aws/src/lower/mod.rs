//! Turns the inventory into hops, resolvers and needs.
//!
//! A packet that leaves an interface passes its security groups, then its subnet's `send` hop: straight to
//! a neighbour, or through the ACL to the route table. One for a subnet passes the VPC's `deliver` hop, the
//! subnet's ACL, and the door of its receiver.

mod acl;
mod addresses;
mod api_server;
mod contents;
mod dns;
mod dns_firewall;
mod endpoints;
mod firewall;
mod groups;
mod interfaces;
mod internet;
mod needs;
mod nodes;
mod routes;
mod sites;
mod stateful;
mod targets;
mod transit;
mod zones;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use willjoin_model::{
    self as model, Addr, Addresses, Effect, Exit, FilterRule, HopId, HopKind, IpSet, Match, Model, Name,
    Network, Origin, PortSet, PublicHosts, ResolverId, Route, Segment, Source,
};
use willjoin_records::{Known, Object, Unread};

use self::addresses::{IN_A_SUBNET, Internet};
use self::contents::{ByVpc, Contents};
pub(crate) use self::groups::membership;
use crate::eks::{Eks, Pool};
use crate::inventory::{Authentication, Borrowed, Direction, Find, Id, Inventory, Subnet, Vpc};
use crate::service::Service;

/// Longer than any prefix, for a route that goes by what an address is known to be in.
const BY_MEMBERSHIP: u8 = u8::MAX;

struct Lowering<'i> {
    inventory: &'i Inventory,
    contents: Contents<'i>,
    network: Network,
    internet: Internet,
    segments: BTreeMap<&'i str, SubnetHops<'i>>,
    vpcs: BTreeMap<&'i str, VpcHops<'i>>,
    /// Where every public address lives.
    outside: HopId,
    /// Delivers to any subnet, for a walk to go on past what was not read.
    shortcut: HopId,
    /// The hops that many routes lead to, by their role and what they belong to.
    shared: HashMap<(&'static str, String), HopId>,
    /// What each VPC's internet gateway does with the senders that it knows.
    public_senders: BTreeMap<&'i str, Vec<FilterRule>>,
    /// The name and the public address of each service, by region. Every pool there calls the same.
    service_hosts: HashMap<(Service, Option<String>), (Name, Addr)>,
}

/// A subnet, and the hops that others lead to.
#[derive(Clone, Copy)]
struct SubnetHops<'i> {
    subnet: &'i Object<Subnet>,
    /// Takes what leaves an interface in it.
    send: HopId,
    /// Takes what has passed its ACL, or need not.
    host: HopId,
}

#[derive(Clone, Copy)]
struct VpcHops<'i> {
    vpc: &'i Object<Vpc>,
    /// Takes what a local route matches.
    deliver: HopId,
    internet_gateway: HopId,
    amazon_dns: ResolverId,
}

pub(crate) fn lower<'i>(inventory: &'i Inventory, clusters: &'i [Eks<'i>]) -> Model {
    let mut lowering = Lowering::new(inventory);
    let (segments, vpcs): (Vec<_>, Vec<_>) =
        (lowering.segments.values().copied().collect(), lowering.vpcs.values().copied().collect());
    segments.iter().for_each(|segment| lowering.define_subnet(*segment));
    let servers: Vec<_> = clusters.iter().map(|eks| lowering.api_server(eks)).collect();
    let homes = servers.iter().map(|server| (server.eks.vpc().ok().map(|vpc| &*vpc.id), server));
    let servers_by_vpc = ByVpc::new(inventory, homes);
    for &hops in &vpcs {
        lowering.define_delivery(hops);
        lowering.define_amazon_dns(hops, &servers_by_vpc);
    }
    let internet = lowering.internet.clone();
    let model = Model {
        clusters: servers.iter().map(|server| lowering.cluster(server)).collect(),
        segments: segments.iter().map(|segment| lowering.as_segment(*segment)).collect(),
        endpoints: inventory
            .endpoints
            .iter()
            .flat_map(|endpoint| lowering.endpoint_addrs(endpoint).unwrap_or_default())
            .chain(internet.service_ranges())
            .collect(),
        machines: lowering.machines(),
        public_hosts: PublicHosts::new(move |name, _| internet.host(name)),
        assumptions: assumptions(inventory, clusters),
        ..Model::default()
    };
    // Only now is every sender known.
    vpcs.iter().for_each(|hops| lowering.define_internet_gateway(*hops));
    lowering.place_gateways();
    Model { network: lowering.network, ..model }
}

/// A class that is given with no network, as a cluster of its own in which whatever leaves a node arrives.
pub(crate) fn class_alone(pool: &Pool<'_>, network: &mut Network) -> model::Cluster {
    let needs = pool.known_user_data().map(|own| own.needs_on_host(network)).unwrap_or_default();
    let (name, origin) = (pool.name.clone(), pool.origin.clone());
    let pools = vec![model::Pool {
        name: name.clone(),
        origin: origin.clone(),
        makes_nodes: true,
        needs: needs.into(),
    }];
    model::Cluster { name, origin, pools, needs_no_pool: false, version: None }
}

fn assumptions(inventory: &Inventory, clusters: &[Eks<'_>]) -> Vec<String> {
    let has_existing_vpc = clusters
        .iter()
        .any(|eks| eks.vpc().is_ok_and(|vpc| vpc.is_managed() && !vpc.is_new() && !vpc.is_observed));
    let has_classes = |eks: &Eks<'_>| eks.karpenter_pools().next().is_some();
    let all = [
        (
            clusters.iter().any(|eks| {
                has_classes(eks) && (eks.controller().is_none() || eks.controller_hosts().is_empty())
            }),
            "Karpenter's controller is installed and running",
        ),
        (
            clusters.iter().any(|eks| has_classes(eks) && matches!(eks.controller_role(), Ok(None))),
            "Karpenter's controller has a role that may launch these nodes",
        ),
        (
            clusters.iter().any(|eks| eks.settings().by_eksctl.is_some()),
            "a ClusterConfig is checked as `eksctl create cluster` would build it",
        ),
        (inventory.public_access_blocks.iter().next().is_none(), "VPC Block Public Access is off"),
        (
            inventory.metadata_defaults.iter().next().is_none(),
            "the AWS account sets no defaults for instance metadata",
        ),
        (
            clusters.iter().any(|eks| {
                eks.cluster.is_observed && eks.settings().authentication != Ok(Authentication::Api)
            }),
            "the aws-auth ConfigMap still holds the rows that EKS wrote for managed node groups",
        ),
        (
            clusters.iter().any(Eks::hides_plugin),
            "a cluster without the VPC CNI add-on runs a network plugin",
        ),
        (
            has_existing_vpc,
            "existing VPCs hold no route, rule, endpoint or private zone beyond those in the inputs",
        ),
    ];
    all.iter()
        .filter(|(applies, _)| *applies && !clusters.is_empty())
        .map(|(_, text)| (*text).to_owned())
        .collect()
}

impl<'i> Lowering<'i> {
    fn new(inventory: &'i Inventory) -> Self {
        let mut network = Network::default();
        let outside = network.add(&Origin::new("Internet"), HopKind::Host { reply: None });
        let segment = |subnet: &'i Object<Subnet>| {
            let send = network.reserve();
            (
                &*subnet.id,
                SubnetHops {
                    subnet,
                    send,
                    host: network.add(&subnet.origin, HopKind::Host { reply: Some(send) }),
                },
            )
        };
        let segments: BTreeMap<_, _> = inventory.subnets.iter().map(segment).collect();
        let hops = |vpc: &'i Object<Vpc>| {
            let (deliver, internet_gateway) = (network.reserve(), network.reserve());
            (&*vpc.id, VpcHops { vpc, deliver, internet_gateway, amazon_dns: network.reserve_resolver() })
        };
        let vpcs = inventory.vpcs.iter().map(hops).collect();
        let routes = segments
            .values()
            .map(|segment| member_route(&segment.subnet.id, Exit::to(segment.host)))
            .collect();
        let shortcut =
            network.add(&Origin::new("AWS"), HopKind::Router { routes, otherwise: Exit::default() });
        let (internet, shared, public_senders) =
            (Internet::around(inventory), HashMap::new(), BTreeMap::new());
        let contents = Contents::of(inventory);
        Self {
            inventory,
            contents,
            network,
            internet,
            segments,
            vpcs,
            outside,
            shortcut,
            shared,
            public_senders,
            service_hosts: HashMap::new(),
        }
    }

    fn segment(&self, id: &str, referrer: &Origin) -> Known<SubnetHops<'i>> {
        self.segments.get(id).copied().ok_or_else(|| self.inventory.subnets.missing(id, "subnet", referrer))
    }

    fn segments_of(&self, ids: &Known<Vec<Id>>, referrer: &Origin) -> Known<Vec<SubnetHops<'i>>> {
        ids.known()?.iter().map(|id| self.segment(id, referrer)).collect()
    }

    fn segments_in(&self, vpc: &str) -> Vec<SubnetHops<'i>> {
        self.contents.subnets.of(vpc).filter_map(|subnet| self.segments.get(&*subnet.id).copied()).collect()
    }

    fn vpc(&self, id: &str, referrer: &Origin) -> Known<VpcHops<'i>> {
        self.vpcs.get(id).copied().ok_or_else(|| self.inventory.vpcs.missing(id, "VPC", referrer))
    }

    fn vpc_of(&self, segment: SubnetHops<'i>) -> Known<VpcHops<'i>> {
        self.vpc(segment.subnet.data.vpc.known()?, &segment.subnet.origin)
    }

    /// Traffic within a subnet meets neither its ACL nor its route table.
    fn define_subnet(&mut self, segment: SubnetHops<'i>) {
        let subnet = segment.subnet;
        let table = self.subnet_router(segment);
        let onward = Exit::to(self.acl(segment, Direction::Out, table));
        let mut routes = vec![member_route(&subnet.id, Exit::to(segment.host))];
        for (other, unread) in self.contents.unplaced_subnets.clone() {
            routes.push(member_route(&other.id, Exit::to(self.past_unread(&other.origin, unread))));
        }
        routes.push(member_route(IN_A_SUBNET, onward.clone()));
        routes.extend(addresses::ranges_of(subnet).map(|range| Route::new(range, Exit::to(segment.host))));
        self.network.define(segment.send, &subnet.origin, HopKind::Router { routes, otherwise: onward });
        self.place_in_subnet(&[segment.send, segment.host], segment);
    }

    /// A hop that cannot be seen into. What is bound for a subnet goes on, so that its door is judged.
    fn past_unread(&mut self, origin: &Origin, unread: &Unread) -> HopId {
        let onward = Exit::to(self.shortcut).with(Effect::Unknown(unread.gap()));
        let routes = vec![member_route(IN_A_SUBNET, onward)];
        self.network.add(origin, HopKind::Router { routes, otherwise: Exit::unknown(unread.gap()) })
    }

    /// The hop for a role and an owner, which `build` makes the first time.
    fn shared(
        &mut self,
        role: &'static str,
        owner: String,
        origin: &Origin,
        build: impl FnOnce(&mut Self) -> HopKind,
    ) -> HopId {
        if let Some(id) = self.shared.get(&(role, owner.clone())) {
            return *id;
        }
        let id = self.network.reserve();
        self.shared.insert((role, owner), id);
        let kind = build(self);
        self.network.define(id, origin, kind);
        id
    }

    fn pass(&mut self, origin: &Origin, exit: Exit) -> HopId {
        self.network.add(origin, HopKind::Pass(exit))
    }

    /// An exit to one of several, when a gap hides which. The likeliest comes last.
    fn either(&mut self, origin: &Origin, unread: &Unread, mut exits: Vec<Exit>) -> Exit {
        match (exits.pop(), exits.is_empty()) {
            (None, _) => Exit::unknown(unread.gap()),
            (Some(only), true) => only,
            (Some(last), false) => {
                exits.push(last);
                Exit::to(self.network.add(origin, HopKind::Either { gap: unread.gap(), exits }))
            }
        }
    }

    fn as_segment(&mut self, segment: SubnetHops<'i>) -> Segment {
        let (subnet, hops) = (segment.subnet, self.vpc_of(segment).ok());
        let vpc = hops.map(|hops| hops.vpc);
        let is_off = |vpc: &&Object<Vpc>| {
            vpc.data.has_dns_support == Ok(false) || vpc.data.has_dns_hostnames == Ok(false)
        };
        Segment {
            id: subnet.id.clone(),
            source: self.machine_in(segment),
            network: vpc.map(|vpc| vpc.id.clone()),
            region: vpc.and_then(|vpc| vpc.data.region.as_deref()).map(Into::into),
            zone: subnet.data.zone.as_ref().ok().map(|zone| zone.label().into()),
            resolver: hops.map(|hops| hops.amazon_dns),
            refuses_private_zones: vpc.filter(is_off).map(|vpc| vpc.origin.clone()),
            is_public: self.inventory.public_route_of(subnet).ok().map(|route| route.is_some()),
            has_filter: None,
            may_hold_unseen_nodes: subnet.read.is_ok()
                && !subnet.is_new()
                && (!subnet.is_observed
                    || vpc.is_none_or(|vpc| self.inventory.vpcs_with_unlisted_clusters.contains(&vpc.id))),
        }
    }

    /// A machine in a subnet whose security group lets everything out.
    fn machine_in(&mut self, segment: SubnetHops<'i>) -> Arc<Source> {
        let mut addr = self.subnet_addr(segment);
        if let Some(range) = segment.subnet.data.ipv6.as_ref().and_then(|range| range.literal()) {
            addr.range = addr.range.union(&range.into());
        }
        let addr = self.with_public_ip(segment, addr, &segment.subnet.data.assigns_public_ip);
        let first = self.past_link_local(segment, segment.send);
        self.with_dns(segment, sender(segment, addr, first))
    }

    /// No route or filter of a VPC can touch instance metadata or the other link-local services.
    fn past_link_local(&mut self, segment: SubnetHops<'i>, next: HopId) -> HopId {
        let local = Match::to(IpSet::of(&["169.254.168.0/22", "fd00:ec2::/32"])).then(Exit::to(self.outside));
        let filter = HopKind::Filter { rules: vec![local], otherwise: Exit::to(next), replies: None };
        self.network.add(&segment.subnet.origin, filter)
    }
}

/// A Linux machine that needs no names.
fn sender(segment: SubnetHops<'_>, addr: Addr, first: HopId) -> Source {
    Source {
        origin: segment.subnet.origin.clone(),
        addr,
        ports: PortSet::from_ranges([32768..=60999]),
        first,
        dns: None,
    }
}

fn member_route(group: &str, exit: Exit) -> Route {
    Route { to: Addresses::declared(group, IpSet::any()), length: BY_MEMBERSHIP, exit }
}

/// The exit, or the way into the gap that keeps it from being known.
fn or_unknown(exit: Known<Exit>) -> Exit {
    exit.unwrap_or_else(|unread| Exit::unknown(unread.gap()))
}
