//! The ways to the Internet: NAT gateways, internet gateways, and Block Public Access.
//!
//! A NAT gateway gives a packet its private address. The internet gateway then gives it, like any sender
//! that has one, its public address.

use willjoin_model::shared_rules::{NO_OUTBOUND, ROUTE_DROPS};
use willjoin_model::{
    Addr, Addresses, Blame, Effect, Exit, FilterRule, HopId, HopKind, IpSet, Match, Origin, PortSet,
};
use willjoin_records::{Known, Object, Unread};

use super::routes::Position;
use super::{Lowering, SubnetHops, VpcHops, or_unknown};
use crate::inventory::{
    Applied, Borrowed, Direction, Family, Find, Id, NatGateway, NatPlace, PublicAccess, account_setting,
    only_below,
};
use crate::registry::PUBLIC_ACCESS_BLOCKED;

fn stray(blame: Blame) -> Exit {
    Exit::default().with(Effect::Stray(blame.into()))
}

fn nat_ports() -> Option<PortSet> {
    Some(PortSet::from_ranges([1024..=65535]))
}

impl<'i> Lowering<'i> {
    pub(super) fn via_internet_gateway(&mut self, at: Position<'i>, id: &str, route: &Origin) -> Known<Exit> {
        let attachments = &self.inventory.gateway_attachments;
        // AWS takes a route only to the gateway of its own VPC.
        let Some(gateway) = self.inventory.internet_gateways.get(id) else {
            return Ok(Exit::to(at.hops.internet_gateway));
        };
        let detached = attachments.deleted_below(id).next();
        let vpc = match gateway.data.clone()?.filter(|_| detached.is_none()) {
            Some(vpc) => Some(vpc),
            None => only_below(attachments, id)?.map(|link| link.data.clone()).transpose()?,
        };
        let blame = Blame::new(&ROUTE_DROPS, &gateway.origin, "is not attached to this VPC");
        Ok(match vpc.as_ref() == Some(&at.hops.vpc.id) {
            true => Exit::to(at.hops.internet_gateway),
            false => Exit::drop(blame.causes(detached.map(|link| &link.origin)).cause(route)),
        })
    }

    pub(super) fn via_egress_only_gateway(&mut self, at: Position<'i>, route: &Origin) -> Exit {
        let outside =
            self.network.add(&Origin::new("Internet"), HopKind::Host { reply: Some(at.hops.deliver) });
        let out = self.unless_blocked(at, PublicAccess::Egress, Exit::to(outside));
        let otherwise = stray(Blame::new(&ROUTE_DROPS, route, "an egress-only gateway carries only IPv6"));
        let rules = vec![Match::to(Family::V6.addresses()).then(out)];
        Exit::to(self.network.add(route, HopKind::Filter { rules, otherwise, replies: None }))
    }

    /// The first hop of what is routed to a NAT gateway.
    pub(super) fn nat_gateway(&mut self, nat: &'i Object<NatGateway>) -> Known<HopId> {
        match nat.data.place.known()? {
            NatPlace::Subnet(subnet) => {
                let segment = self.segment(subnet, &nat.origin)?;
                let hops = self.vpc_of(segment)?;
                let hop = self.shared("NAT", nat.id.to_string(), &nat.origin, |lowering| {
                    lowering.zonal_nat(nat, hops, segment)
                });
                Ok(self.place_device(hop, Some(hops), "NAT gateway", &nat.name))
            }
            NatPlace::Region { vpc, table } => {
                let at = Position { hops: self.vpc(vpc, &nat.origin)?, segment: None };
                let build =
                    |lowering: &mut Self| HopKind::Pass(or_unknown(lowering.regional_nat(nat, at, table)));
                let hop = self.shared("NAT", nat.id.to_string(), &nat.origin, build);
                Ok(self.place_device(hop, Some(at.hops), "NAT gateway", &nat.name))
            }
        }
    }

    fn zonal_nat(
        &mut self,
        nat: &'i Object<NatGateway>,
        hops: VpcHops<'i>,
        segment: SubnetHops<'i>,
    ) -> HopKind {
        let at = Position { hops, segment: Some(segment) };
        let outward = nat.data.is_public.clone().and_then(|is_public| {
            let addresses = if is_public { self.nat_addresses(nat)? } else { Vec::new() };
            let label = if is_public {
                "has no elastic IP"
            } else {
                "is private, so the internet gateway drops what it sends"
            };
            Ok(match addresses.is_empty() {
                true => Exit::drop(Blame::new(&NO_OUTBOUND, &nat.origin, label)),
                false => self.translated(at, &nat.origin, addresses, PublicAccess::Egress),
            })
        });
        self.add_public_sender(hops, nat.id.clone(), or_unknown(outward));
        let (addresses, send) = (vec![self.interface_addr(nat, segment, None)], segment.send);
        let translate = self
            .network
            .add(&nat.origin, HopKind::Nat { addresses, ports: nat_ports(), next: send, back: Some(send) });
        HopKind::Pass(Exit::to(self.acl(segment, Direction::In, translate)))
    }

    /// It lies in no subnet, and leaves straight through the VPC's internet gateway.
    fn regional_nat(&mut self, nat: &'i Object<NatGateway>, at: Position<'i>, table: &str) -> Known<Exit> {
        let holder = self.inventory.route_tables.find(table, "route table", &nat.origin)?;
        let back = Some(self.router(at, &Applied { holder, link: None })?);
        let mut addresses = self.nat_addresses(nat)?;
        if addresses.is_empty() {
            let unknown =
                Addr::one(format!("an address of {}", nat.name), IpSet::ipv4().minus(&IpSet::private()));
            addresses.push(if nat.is_new() { Addr::new_public(unknown.label) } else { unknown });
        }
        let out = self.unless_blocked(at, PublicAccess::Egress, Exit::to(self.outside));
        let rules = vec![private_destinations(&nat.origin)];
        let next = self.network.add(&nat.origin, HopKind::Filter { rules, otherwise: out, replies: None });
        Ok(Exit::to(
            self.network.add(&nat.origin, HopKind::Nat { addresses, ports: nat_ports(), next, back }),
        ))
    }

    fn nat_addresses(&self, nat: &Object<NatGateway>) -> Known<Vec<Addr>> {
        let mut allocations = nat.data.allocations.clone()?;
        for link in self.inventory.nat_addresses.all_below(&nat.id)? {
            allocations.extend(Some(link.data.clone()?).filter(|id| !allocations.contains(id)));
        }
        let addr = |(index, id): (usize, &Id)| {
            let elastic = self.inventory.elastic_ips.get(id);
            let known = elastic
                .and_then(|elastic| elastic.data.clone().ok()?)
                .or(nat.data.public_ip.filter(|_| index == 0));
            let label = format!("the address of {}", elastic.map_or(id, |elastic| &elastic.name));
            let addr = match (known, elastic.is_some_and(|elastic| elastic.is_new() && elastic.read.is_ok()))
            {
                (Some(address), _) => Addr::each(address.addr().to_string(), address.into()),
                (None, true) => Addr::new_public(label),
                (None, false) => Addr::one(label, IpSet::ipv4().minus(&IpSet::private())),
            };
            // A gateway's own `public_ip` is that of its first allocation.
            let addr = if index == 0 { addr.in_group(nat.id.clone()) } else { addr };
            addr.in_group(id.clone())
        };
        Ok(allocations.iter().enumerate().map(addr).collect())
    }

    /// The address of machines in a subnet that may get public addresses at launch.
    pub(super) fn with_public_ip(
        &mut self,
        segment: SubnetHops<'i>,
        addr: Addr,
        has_one: &Known<bool>,
    ) -> Addr {
        let Some(hops) = self.vpc_of(segment).ok().filter(|_| *has_one != Ok(false)) else { return addr };
        let public = vec![Addr::new_public("a public address of its own")];
        let at = Position { hops, segment: Some(segment) };
        let exit =
            has_one.clone().map(|_| self.translated(at, &segment.subnet.origin, public, PublicAccess::All));
        self.as_public_sender(hops, addr, or_unknown(exit))
    }

    /// The address, with what the internet gateway is to do with its packets.
    pub(super) fn as_public_sender(&mut self, hops: VpcHops<'i>, addr: Addr, exit: Exit) -> Addr {
        let number = self.public_senders.get(&*hops.vpc.id).map_or(0, Vec::len);
        let group: Id = format!("sender {number} of {}", hops.vpc.id).into();
        self.add_public_sender(hops, group.clone(), exit);
        addr.in_group(group)
    }

    fn add_public_sender(&mut self, hops: VpcHops<'i>, group: Id, exit: Exit) {
        let rule = Match::from(Addresses::declared(group, IpSet::ipv4())).then(exit);
        self.public_senders.entry(&hops.vpc.id).or_default().push(rule);
    }

    pub(super) fn translated(
        &mut self,
        at: Position<'i>,
        origin: &Origin,
        addresses: Vec<Addr>,
        needed: PublicAccess,
    ) -> Exit {
        let back = Some(self.ingress(at.hops));
        let translate =
            self.network.add(origin, HopKind::Nat { addresses, ports: None, next: self.outside, back });
        self.unless_blocked(at, needed, Exit::to(translate))
    }

    /// Takes what comes in through a VPC's internet gateway, which may have a route table of its own.
    fn ingress(&mut self, hops: VpcHops<'i>) -> HopId {
        let inventory = self.inventory;
        self.shared("ingress", hops.vpc.id.to_string(), &hops.vpc.origin, |lowering| {
            let is_own = |vpc: Option<&Id>| vpc.is_none_or(|vpc| *vpc == hops.vpc.id);
            let mut gateways = inventory.internet_gateways.iter().filter(|gateway| {
                let attached =
                    inventory.gateway_attachments.below(&gateway.id).find_map(|link| link.data.as_ref().ok());
                is_own(attached.or(gateway.data.as_ref().ok().and_then(Option::as_ref)))
            });
            let exit = match gateways.find_map(|gateway| inventory.table_links.below(&gateway.id).next()) {
                Some(link) => link.data.known().and_then(|table| {
                    let holder = inventory.route_tables.find_whole(table, "route table", &link.origin)?;
                    lowering.router(Position { hops, segment: None }, &Applied { holder, link: Some(link) })
                }),
                // Such a table only ever leads to a firewall.
                None if inventory.firewalls.iter().next().is_some() => {
                    let unlisted = inventory.internet_gateways.complete_below(&hops.vpc.id);
                    inventory.table_links.complete().and(unlisted).map(|()| hops.deliver)
                }
                None => Ok(hops.deliver),
            };
            HopKind::Pass(or_unknown(exit.map(Exit::to)))
        })
    }

    pub(super) fn define_internet_gateway(&mut self, hops: VpcHops<'i>) {
        let origin = &hops.vpc.origin;
        let mut rules = vec![private_destinations(origin)];
        let back = Some(self.ingress(hops));
        let over_ipv6 = Exit::to(self.network.add(&Origin::new("Internet"), HopKind::Host { reply: back }));
        rules.extend(self.public_senders.remove(&*hops.vpc.id).unwrap_or_default());
        for segment in self.segments_in(&hops.vpc.id) {
            let (subnet, at) = (segment.subnet, Position { hops, segment: Some(segment) });
            let from =
                |family: Family| Match::from(Addresses::declared(subnet.id.clone(), family.addresses()));
            let label = format!(
                "leads to the internet gateway, but machines in {} get no public address",
                subnet.name
            );
            rules.push(from(Family::V4).then(stray(Blame::new(&NO_OUTBOUND, &subnet.origin, label))));
            rules.push(from(Family::V6).then(self.unless_blocked(at, PublicAccess::All, over_ipv6.clone())));
        }
        let otherwise = stray(Blame::new(
            &NO_OUTBOUND,
            origin,
            "leads to the internet gateway with a private source address",
        ));
        self.network.define(
            hops.internet_gateway,
            origin,
            HopKind::Filter { rules, otherwise, replies: None },
        );
    }

    /// The exit, if Block Public Access leaves the sender the access that it needs.
    fn unless_blocked(&self, at: Position<'i>, needed: PublicAccess, exit: Exit) -> Exit {
        let (inventory, vpc) = (self.inventory, at.hops.vpc);
        let (account, region) = (vpc.data.account.as_deref(), vpc.data.region.as_deref());
        let Some(block) = account_setting(&inventory.public_access_blocks, account, region) else {
            return exit;
        };
        let exclusion = |id: &str| {
            only_below(&inventory.public_access_exclusions, id)?.map(|found| found.data.clone()).transpose()
        };
        let is_blocked = || -> Known<bool> {
            let own = || at.segment.map_or(Ok(None), |segment| exclusion(&segment.subnet.id));
            if block.data.clone()? >= needed || exclusion(&vpc.id)?.max(own()?) >= Some(needed) {
                return Ok(false);
            }
            let other =
                self.segments_in(&vpc.id).into_iter().find(|other| exclusion(&other.subnet.id) != Ok(None));
            match other.filter(|_| needed == PublicAccess::Egress) {
                Some(other) => Err(Unread::value(
                    &block.origin,
                    format!(
                        "whether the exclusion of {} covers a gateway elsewhere is not documented",
                        other.subnet.name
                    ),
                )),
                None => Ok(true),
            }
        };
        match is_blocked() {
            Ok(false) => exit,
            Ok(true) => {
                let blame =
                    Blame::new(&PUBLIC_ACCESS_BLOCKED, &block.origin, "blocks this traffic at the gateway");
                exit.with(Effect::Drop(blame.causes(at.segment.map(|segment| &segment.subnet.origin)).into()))
            }
            Err(unread) => exit.with(Effect::Unknown(unread.gap())),
        }
    }
}

fn private_destinations(origin: &Origin) -> FilterRule {
    Match::to(IpSet::private()).then(stray(Blame::new(
        &ROUTE_DROPS,
        origin,
        "sends a private address to the Internet, as no narrower route leads to it",
    )))
}
