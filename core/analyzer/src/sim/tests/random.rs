//! Random small networks: four subnets of eight addresses, a firewall, and a translating gateway.

use std::net::Ipv4Addr;
use std::ops::RangeInclusive;
use std::sync::Arc;

use ipnet::Ipv4Net;
use proptest::collection::vec;
use proptest::prelude::*;
use willjoin_model::{
    Addr, Addresses, Blame, Exit, HopId, HopKind, IpSet, Match, Network, Origin, PortSet, Protocol, Route,
};

use crate::rules::MISDELIVERED;

pub(super) const SUBNETS: usize = 4;
pub(super) const SOURCE_PORTS: RangeInclusive<u8> = 4..=7;
/// Both devices sit in the last subnet, and forward by its table.
pub(super) const DEVICE_SUBNET: usize = SUBNETS - 1;
pub(super) const GATEWAY_ADDRESS: u8 = 30;

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) subnets: Vec<Subnet>,
    pub(super) firewall: Filter,
}

#[derive(Debug)]
pub(super) struct Subnet {
    /// Tried before the direct routes of equal length.
    pub(super) routes: Vec<(Prefix, NextHop)>,
    pub(super) outbound: Filter,
    pub(super) inbound: Filter,
}

/// A prefix of the 32 addresses, with 0 to 5 fixed bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prefix {
    pub(super) address: u8,
    pub(super) bits: u8,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum NextHop {
    Subnet(usize),
    Firewall,
    Gateway,
    Nowhere,
}

#[derive(Debug)]
pub(super) struct Filter {
    pub(super) rules: Vec<Rule>,
    pub(super) allows_the_rest: bool,
    pub(super) is_stateful: bool,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) source: RangeInclusive<u8>,
    pub(super) destination: RangeInclusive<u8>,
    pub(super) source_ports: RangeInclusive<u8>,
    pub(super) ports: RangeInclusive<u8>,
    pub(super) is_tcp: Option<bool>,
    pub(super) allows: bool,
}

#[derive(Debug)]
pub(super) struct Flow {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) port: u8,
    pub(super) is_tcp: bool,
}

pub(super) fn subnet(index: usize) -> RangeInclusive<u8> {
    let first = u8::try_from(index * 8).unwrap();
    first..=first + 7
}

pub(super) fn addresses(range: RangeInclusive<u8>) -> IpSet {
    IpSet::parse(&format!("10.0.0.{}-10.0.0.{}", range.start(), range.end())).unwrap()
}

pub(super) fn ports(range: RangeInclusive<u8>) -> PortSet {
    PortSet::from_ranges([(*range.start()).into()..=(*range.end()).into()])
}

pub(super) fn flow() -> impl Strategy<Value = Flow> {
    (0..SUBNETS, 0..SUBNETS, 0..4u8, any::<bool>()).prop_map(|(from, to, port, is_tcp)| Flow {
        from,
        to,
        port,
        is_tcp,
    })
}

pub(super) fn layout() -> impl Strategy<Value = Layout> {
    let prefix = (0..32u8, 0..=5u8).prop_map(|(address, bits)| Prefix { address, bits });
    let next_hop = prop_oneof![
        1 => (0..SUBNETS).prop_map(NextHop::Subnet),
        3 => Just(NextHop::Firewall),
        3 => Just(NextHop::Gateway),
        1 => Just(NextHop::Nowhere),
    ];
    let subnet = (vec((prefix, next_hop), 0..5), filter(), filter())
        .prop_map(|(routes, outbound, inbound)| Subnet { routes, outbound, inbound });
    (vec(subnet, SUBNETS), filter()).prop_map(|(subnets, firewall)| Layout { subnets, firewall })
}

fn filter() -> impl Strategy<Value = Filter> {
    let range =
        |last: u8| prop_oneof![Just(0..=last), (0..=last, 0..=last).prop_map(|(a, b)| a.min(b)..=a.max(b))];
    let rule = (range(31), range(31), range(7), range(7), any::<Option<bool>>(), any::<bool>()).prop_map(
        |(source, destination, source_ports, ports, is_tcp, allows)| Rule {
            source,
            destination,
            source_ports,
            ports,
            is_tcp,
            allows,
        },
    );
    (vec(rule, 0..4), prop::bool::weighted(0.9), any::<bool>())
        .prop_map(|(rules, allows_the_rest, is_stateful)| Filter { rules, allows_the_rest, is_stateful })
}

impl Layout {
    /// The network, and each subnet's first hop and host. The subnet `unread` loses the destination
    /// of its first outbound rule.
    pub(super) fn lower(&self, unread: Option<usize>) -> (Network, Vec<(HopId, HopId)>) {
        let mut network = Network::default();
        let origin = Origin::new("hop");
        let mut hops = || -> Vec<HopId> { (0..SUBNETS).map(|_| network.reserve()).collect() };
        let (outbound, routers, inbound, hosts) = (hops(), hops(), hops(), hops());
        let onward = routers[DEVICE_SUBNET];
        let rules = network.add(&origin, self.firewall.lower("firewall", onward, false));
        let firewall = network.add(&origin, HopKind::Tracker { next: rules });
        let translated =
            Addr::each("gateway", addresses(GATEWAY_ADDRESS..=GATEWAY_ADDRESS)).at_home(hosts[DEVICE_SUBNET]);
        let gateway = network.add(
            &origin,
            HopKind::Nat { addresses: vec![translated], ports: None, next: onward, back: Some(onward) },
        );

        for (index, subnet) in self.subnets.iter().enumerate() {
            let routes = subnet.all_routes().enumerate().map(|(position, (prefix, next_hop))| {
                let exit = match next_hop {
                    NextHop::Subnet(index) => Exit::to(inbound[index]),
                    NextHop::Firewall => Exit::to(firewall),
                    NextHop::Gateway => Exit::to(gateway),
                    NextHop::Nowhere => Exit::drop(blame(format!("route {index}.{position}"))),
                };
                let prefix = Ipv4Net::new(Ipv4Addr::new(10, 0, 0, prefix.address), 27 + prefix.bits).unwrap();
                Route::new(prefix.into(), exit)
            });
            let router =
                HopKind::Router { routes: routes.collect(), otherwise: Exit::drop(blame("no route".into())) };
            network.define(routers[index], &origin, router);
            let filter =
                subnet.outbound.lower(&format!("out {index}"), routers[index], unread == Some(index));
            network.define(outbound[index], &origin, filter);
            network.define(
                inbound[index],
                &origin,
                subnet.inbound.lower(&format!("in {index}"), hosts[index], false),
            );
            network.define(hosts[index], &origin, HopKind::Host { reply: Some(outbound[index]) });
        }
        (network, outbound.into_iter().zip(hosts).collect())
    }
}

impl Subnet {
    pub(super) fn all_routes(&self) -> impl Iterator<Item = (Prefix, NextHop)> {
        let direct = (0..SUBNETS)
            .map(|index| (Prefix { address: *subnet(index).start(), bits: 2 }, NextHop::Subnet(index)));
        self.routes.iter().copied().chain(direct)
    }
}

impl Filter {
    fn lower(&self, name: &str, next: HopId, first_is_unread: bool) -> HopKind {
        let exit = |allows: bool, position: usize| match allows {
            true => Exit::to(next),
            false => Exit::drop(blame(format!("{name} rule {position}"))).then(next),
        };
        let rules = self.rules.iter().enumerate().map(|(position, rule)| {
            let when = Match {
                source: addresses(rule.source.clone()).into(),
                destination: match first_is_unread && position == 0 {
                    true => Addresses::unread("unread", IpSet::any(), blame("unread".into())),
                    false => addresses(rule.destination.clone()).into(),
                },
                source_ports: ports(rule.source_ports.clone()),
                ports: ports(rule.ports.clone()),
                protocols: rule.is_tcp.map(|is_tcp| vec![if is_tcp { Protocol::Tcp } else { Protocol::Udp }]),
                ..Match::default()
            };
            when.then(exit(rule.allows, position))
        });
        let otherwise = exit(self.allows_the_rest, self.rules.len());
        HopKind::Filter { rules: rules.collect(), otherwise, replies: self.is_stateful.then_some(next) }
    }
}

fn blame(cause: String) -> Arc<Blame> {
    Blame::new(&MISDELIVERED, &Origin::new(cause), "drops").into()
}
