//! VPC route tables: the routes that a user wrote, and those that AWS adds.

use std::cmp::Reverse;

use willjoin_model::shared_rules::{OPAQUE_HOP, ROUTE_DROPS};
use willjoin_model::{Addresses, Blame, Effect, Exit, HopId, HopKind, IpSet, Origin, Route};
use willjoin_records::{Known, Object, Unread};

use super::addresses::{name_with_zone, ranges_of, unread_addresses};
use super::{Lowering, SubnetHops, VpcHops, member_route, or_unknown};
use crate::inventory::{
    self, Address, Applied, Borrowed, Direction, Find, NatPlace, RouteTarget, Vpc, whole,
};

pub(super) type RouteObject = Object<Known<inventory::Route>>;

/// Where a packet is when a VPC's table is consulted.
#[derive(Clone, Copy)]
pub(super) struct Position<'i> {
    pub(super) hops: VpcHops<'i>,
    /// `None` at a gateway.
    pub(super) segment: Option<SubnetHops<'i>>,
}

impl<'i> Lowering<'i> {
    pub(super) fn subnet_router(&mut self, segment: SubnetHops<'i>) -> HopId {
        let router = self.vpc_of(segment).and_then(|hops| {
            let applied = self.inventory.table_of(segment.subnet)?;
            self.router(Position { hops, segment: Some(segment) }, &applied)
        });
        router.unwrap_or_else(|unread| self.past_unread(&segment.subnet.origin, &unread))
    }

    pub(super) fn router(&mut self, at: Position<'i>, applied: &Applied<'i>) -> Known<HopId> {
        let table = applied.holder;
        let local = Exit::to(at.hops.deliver).noted(format!("{}: local route", table.name));
        // Among equal lengths the first counts, and a route of the user's may replace a local one.
        let mut routes = self.written_routes(&table.id, |lowering, object, target| {
            let exit = lowering.route_exit(at, table, object, target)?;
            Ok(Exit { note: exit.note.map(|note| format!("{}: {note}", table.name).into()), ..exit })
        })?;
        self.blame_deleted_routes(&table.id, &mut routes);
        routes.extend(self.own_prefixes(at.hops).into_iter().map(|(to, length)| Route {
            to,
            length,
            exit: local.clone(),
        }));
        routes.extend(self.gateway_endpoint_routes(at.hops, table));
        if let Some(link) = self.inventory.route_propagations.all_below(&table.id)?.first() {
            routes.extend(learnt_routes(&link.origin));
        }
        let blame = self.no_route(at, applied);
        routes.extend(self.unserved_service_routes(at.hops, table, &blame));
        Ok(self.network.add(&table.origin, HopKind::Router { routes, otherwise: Exit::drop(blame) }))
    }

    /// What a deleted route carried falls to a wider one. It goes the same way, but the deletion is to blame.
    fn blame_deleted_routes(&self, table: &str, routes: &mut Vec<Route>) {
        for deleted in self.inventory.routes.deleted_below(table) {
            let Some(range) = deleted.data.as_ref().ok().and_then(|route| route.to.literal()) else {
                continue;
            };
            let wider = routes.iter().enumerate().filter(|(_, route)| route.to.literal.covers(&range.into()));
            if let Some((index, wider)) = wider.min_by_key(|(_, route)| Reverse(route.length)) {
                let exit = wider
                    .exit
                    .clone()
                    .written_at(&deleted.origin)
                    .noted(format!("{} is deleted, so a wider route takes it", deleted.origin.id));
                routes.insert(index, Route { to: IpSet::from(range).into(), length: wider.length, exit });
            }
        }
    }

    /// The routes that are written for a table of a VPC or a transit gateway: prefixes, then prefix lists.
    pub(super) fn written_routes(
        &mut self,
        table: &str,
        exit: impl Fn(&mut Self, &'i RouteObject, &'i RouteTarget) -> Known<Exit>,
    ) -> Known<Vec<Route>> {
        let (mut routes, mut listed) = (Vec::new(), Vec::<(&inventory::Route, Route)>::new());
        for object in self.inventory.routes.all_below(table)? {
            let route = object.data.known()?;
            let exit = or_unknown(route.target.known().and_then(|target| exit(self, object, target)))
                .written_at(&object.origin);
            for (to, length) in self.prefixes(&route.to, &object.origin) {
                let entry = Route { to, length, exit: exit.clone() };
                if !matches!(route.to, Address::PrefixList(_)) {
                    routes.push(entry);
                    continue;
                }
                let is_rival = |other: &&mut (&inventory::Route, Route)| {
                    other.0.target != route.target
                        && other.1.length == length
                        && other.1.to.literal.overlaps(&entry.to.literal)
                };
                match listed.iter_mut().find(is_rival) {
                    Some((_, rival)) => {
                        let gap = Unread::value(
                            &object.origin,
                            "AWS picks between two prefix lists that share a prefix",
                        );
                        rival.exit = self.either(&object.origin, &gap, vec![rival.exit.clone(), entry.exit]);
                    }
                    None => listed.push((route, entry)),
                }
            }
        }
        Ok(routes.into_iter().chain(listed.into_iter().map(|(_, route)| route)).collect())
    }

    pub(super) fn own_prefixes(&self, hops: VpcHops<'i>) -> Vec<(Addresses, u8)> {
        self.inventory
            .ranges_of(hops.vpc)
            .iter()
            .flat_map(|range| self.range_prefixes(hops.vpc, range))
            .collect()
    }

    /// One of a VPC's own ranges. If it is not read, it may be any private range.
    pub(super) fn range_prefixes(&self, vpc: &Object<Vpc>, range: &Address) -> Vec<(Addresses, u8)> {
        let Address::Unread(unread, family) = range else { return self.prefixes(range, &vpc.origin) };
        let mut prefixes = self.prefixes(&Address::Of(vpc.id.clone(), *family), &vpc.origin);
        let within = IpSet::private().intersection(&family.addresses());
        prefixes.extend(prefixes.first().map(|(_, length)| (unread_addresses(unread, within), *length)));
        prefixes
    }

    pub(super) fn define_delivery(&mut self, hops: VpcHops<'i>) {
        let mut routes = Vec::new();
        for segment in self.segments_in(&hops.vpc.id) {
            let enter = Exit::to(self.acl(segment, Direction::In, segment.host));
            routes.extend(ranges_of(segment.subnet).map(|range| Route::new(range, enter.clone())));
            routes.push(member_route(&segment.subnet.id, enter));
        }
        let unplaced = self.contents.unplaced_subnets.first().map(|&(_, unread)| unread.clone());
        let otherwise = whole(hops.vpc).and(unplaced.map_or(Ok(()), Err)).map(|()| {
            let blame = Blame::new(
                &ROUTE_DROPS,
                &hops.vpc.origin,
                format!("no subnet of {} holds the address", hops.vpc.name),
            );
            Exit::default().with(Effect::Stray(blame.into()))
        });
        self.network.define(
            hops.deliver,
            &hops.vpc.origin,
            HopKind::Router { routes, otherwise: or_unknown(otherwise) },
        );
    }

    fn no_route(&self, at: Position<'i>, applied: &Applied<'i>) -> Blame {
        let (inventory, table) = (self.inventory, applied.holder);
        let deleted = inventory.routes.deleted_below(&table.id).map(|route| &route.origin).take(1);
        let Some(subnet) = at.segment.map(|segment| segment.subnet) else {
            return Blame::new(&ROUTE_DROPS, &table.origin, "has no route for it").causes(deleted);
        };
        let place = name_with_zone(subnet);
        let is_here = |nat: &&Object<inventory::NatGateway>| {
            nat.data.place.as_ref().is_ok_and(|place| *place == NatPlace::Subnet(subnet.id.clone()))
        };
        let gateway = inventory.nat_gateways.iter().find(is_here).map(|nat| &nat.origin);
        let blame = match applied.link {
            Some(link) => {
                Blame::new(&ROUTE_DROPS, &table.origin, format!("has no route for it, and serves {place}"))
                    .causes(deleted)
                    .causes(gateway)
                    .cause(&link.origin)
            }
            None => {
                let label = format!("{place} has no association, and the main table has no route for it");
                let unlinked = inventory.table_links.deleted_below(&subnet.id).map(|link| &link.origin);
                Blame::new(&ROUTE_DROPS, &subnet.origin, label)
                    .causes(unlinked)
                    .causes(deleted)
                    .causes(gateway)
                    .cause(&table.origin)
            }
        };
        blame.cause(&subnet.origin)
    }
}

/// What a gateway learns from another site: any private range, and perhaps the default route.
pub(super) fn learnt_routes(origin: &Origin) -> [Route; 2] {
    let exit = Exit::unknown(Blame::new(
        &OPAQUE_HOP,
        origin,
        "routes that are learnt from another site are in no plan",
    ));
    [
        Route { to: IpSet::private().into(), length: 1, exit: exit.clone() },
        Route { to: Addresses::any(), length: 0, exit },
    ]
}
