//! Lowers the inventory to the neutral model.
//!
//! A packet leaves a machine through its subnet's admin rules, security group and router. It then
//! crosses a peering or a firewall, the destination VNet's fabric, and that subnet's inbound rules.

mod addresses;
mod admin;
mod api_server;
mod crossing;
mod dns;
mod dns_policy;
mod egress;
mod endpoints;
mod firewall;
mod firewall_matches;
mod firewall_rules;
mod forwarding;
mod learned;
mod locate;
mod needs;
mod next_hop;
mod outbound;
mod platform;
mod private_names;
mod registry;
mod residents;
mod routes;
mod security;
mod segments;
mod sites;
mod topology;
mod wan;
mod zones;

use std::collections::HashMap;
use std::sync::Arc;

use willjoin_model::{
    Addr, Blame, DnsClient, Exit, FilterRule, HopId, HopKind, Model, Network, Origin, PortSet, PublicHosts,
    ResolverId, Rule, Source,
};
use willjoin_records::{Known, Object, Rank, Unread};

pub(crate) use self::addresses::PLATFORM;
use self::private_names::PrivateNames;
use self::topology::Topology;
use crate::aks::{ANY_REGION, Aks};
use crate::id::{self, Id};
use crate::inventory::{Inventory, Subnet};
use crate::links::Links;

/// What the builders of hops share.
struct Lowering<'i> {
    inventory: &'i Inventory,
    map: &'i Topology<'i>,
    names: &'i PrivateNames<'i>,
    network: Network,
    /// Delivers whatever reaches it, and answers by the way it came.
    outside: HopId,
    /// Tells unread address groups apart.
    unread_groups: usize,
    /// The resolvers of private zones and of firewalls' proxies, which many VNets share.
    zones: HashMap<Id, ResolverId>,
    proxies: HashMap<&'i str, ResolverId>,
}

pub(crate) fn lower<'i>(inventory: &'i Inventory, links: &'i Links<'i>, clusters: &'i [Aks<'i>]) -> Model {
    let mut network = Network::default();
    let map = Topology::new(inventory, links, clusters, &mut network);
    let names = PrivateNames::new(inventory, &map, clusters);
    let outside = network.add(&Origin::new("Internet"), HopKind::Host { reply: None });
    let mut lowering = Lowering {
        inventory,
        map: &map,
        names: &names,
        network,
        outside,
        unread_groups: 0,
        zones: HashMap::new(),
        proxies: HashMap::new(),
    };

    for vnet in inventory.vnets.iter() {
        lowering.define_fabric(vnet);
        lowering.define_resolver(vnet);
    }
    for subnet in inventory.subnets.iter() {
        lowering.define_router(subnet);
        lowering.define_filters(subnet);
    }
    inventory.firewalls.iter().for_each(|firewall| lowering.define_firewall(firewall));
    map.hubs.keys().for_each(|hub| lowering.define_hub(hub));
    lowering.place_hops();

    Model {
        clusters: clusters.iter().map(|aks| lowering.cluster(aks)).collect(),
        segments: inventory.subnets.iter().map(|subnet| lowering.segment(subnet)).collect(),
        public_hosts: PublicHosts::new(segments::public_host),
        endpoints: map.residents.all().map(|resident| lowering.addr_of(resident)).collect(),
        assumptions: assumptions(inventory, clusters),
        not_checked: not_checked(inventory, clusters),
        network: lowering.network,
        ..Model::default()
    }
}

fn not_checked(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<String> {
    let unseen = "Azure's spare hardware, and the node image's contents";
    let provisioning =
        clusters.iter().filter(|aks| aks.settings().provisions_nodes || inventory.runs_karpenter);
    let classes =
        provisioning.map(|aks| format!("the AKSNodeClasses of {} that are not in the inputs", aks.name()));
    let alone = inventory
        .lone_classes
        .iter()
        .map(|class| format!("the network of {}, as its cluster is not in the inputs", class.origin.id));
    clusters.first().map(|_| unseen.to_owned()).into_iter().chain(classes).chain(alone).collect()
}

/// What no plan shows, and nothing in the inputs points to.
fn assumptions(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<String> {
    let subnets = || clusters.iter().flat_map(Aks::subnets);
    let assumptions = [
        (
            subnets().next().is_some(),
            "no Azure Policy or network manager outside the inputs adds routes or rules",
        ),
        (
            subnets().any(|subnet| !subnet.is_new() && (!subnet.is_observed || inventory.has_exports)),
            "existing Azure networks have no peering, zone link, NAT gateway or other tenant beyond those in \
             the inputs",
        ),
        (
            subnets().any(|subnet| subnet.is_observed) || clusters.iter().any(|aks| aks.cluster.is_observed),
            "whoever read Azure may see all that bears on these networks, since it hides the rest without a sign",
        ),
        (
            clusters.iter().any(|aks| aks.region_or_any().is_ok_and(|region| region == ANY_REGION)),
            "a region that only apply settles is one of Azure's global cloud",
        ),
        (
            clusters.iter().any(|aks| aks.cluster.rank == Rank::Lookup),
            "a cluster that a data source shows has no proxy, bootstrap registry or VNet Integration",
        ),
    ];
    assumptions.into_iter().filter(|(applies, _)| *applies).map(|(_, sentence)| sentence.to_owned()).collect()
}

impl<'i> Lowering<'i> {
    /// A machine in a subnet, which uses its VNet's DNS servers.
    fn source(&mut self, subnet: &'i Object<Subnet>, addr: Addr) -> Arc<Source> {
        let source = Arc::new(self.sender(subnet, addr));
        let dns: Arc<DnsClient> = self.vnet_dns_client(id::parent(&subnet.id), &source);
        Arc::new(Source { dns: Some(dns), ..Source::clone(&source) })
    }

    /// A machine in a subnet that needs no names.
    fn sender(&self, subnet: &Object<Subnet>, addr: Addr) -> Source {
        sender_at(&subnet.origin, addr, self.map.hops(subnet).outbound)
    }

    /// A hop that always takes this exit.
    fn pass(&mut self, origin: &Origin, exit: Exit) -> HopId {
        self.network.add(origin, HopKind::Pass(exit))
    }

    /// A stateless filter.
    fn filter(&mut self, origin: &Origin, rules: Vec<FilterRule>, otherwise: Exit) -> HopId {
        self.network.add(origin, HopKind::Filter { rules, otherwise, replies: None })
    }

    /// A filter that lets every reply go on to `replies`.
    fn stateful_filter(
        &mut self,
        origin: &Origin,
        rules: Vec<FilterRule>,
        otherwise: Exit,
        replies: HopId,
    ) -> HopId {
        self.network.add(origin, HopKind::Filter { rules, otherwise, replies: Some(replies) })
    }

    /// An exit to one of two, when a gap hides which. The second is the likelier.
    fn either(&mut self, origin: &Origin, unread: &Unread, exits: [Exit; 2]) -> Exit {
        Exit::to(self.network.add(origin, HopKind::Either { gap: unread.gap(), exits: exits.into() }))
    }

    /// The exit for a setting that is on, off or not known.
    fn depending_on(&mut self, origin: &Origin, setting: &Known<bool>, on: Exit, off: Exit) -> Exit {
        match setting {
            Ok(true) => on,
            Ok(false) => off,
            Err(unread) => self.either(origin, unread, [on, off]),
        }
    }
}

/// Blames each of the causes once, likeliest first.
fn blame_all<'a>(rule: &'static Rule, causes: impl IntoIterator<Item = &'a Origin>, label: String) -> Blame {
    Blame { rule, causes: Vec::new(), label, fix: None, notes: Vec::new() }.causes(causes)
}

fn sender_at(origin: &Origin, addr: Addr, first: HopId) -> Source {
    // Linux takes ports from 32768, and Windows up to 65535.
    Source { origin: origin.clone(), addr, ports: PortSet::from_ranges([32768..=65535]), first, dns: None }
}
