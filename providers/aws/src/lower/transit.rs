//! Transit gateways, which keep a flow in its availability zone where they can.

use std::collections::{BTreeMap, BTreeSet};

use ipnet::IpNet;
use willjoin_model::shared_rules::{OPAQUE_HOP, ROUTE_DROPS};
use willjoin_model::{Blame, Exit, Holds, HopKind, IpSet, Match, Origin, Route};
use willjoin_records::{Known, Object, Table, Unread};

use super::routes::{Position, learnt_routes};
use super::{Lowering, SubnetHops, or_unknown};
use crate::inventory::{
    AttachedVpc, Attachment, Borrowed, DefaultTables, Direction, Family, FarEnd, Find, Id, Inventory, Link,
    RouteTarget, TransitGateway, Zone, only_below,
};
use crate::registry::TRANSIT_UNATTACHED;

type AttachmentObject = Object<Known<Attachment>>;

/// A packet inside a gateway.
#[derive(Clone, Copy)]
struct Transit<'i> {
    gateway: &'i Object<TransitGateway>,
    /// Where it came in, unless that was from another gateway.
    zone: Option<&'i Zone>,
}

/// The segment that lies in a zone.
pub(super) fn in_zone<'i>(segments: &[SubnetHops<'i>], zone: &Zone) -> Known<Option<SubnetHops<'i>>> {
    let mut gap = None;
    for segment in segments {
        match segment.subnet.data.zone.as_ref().map(|own| own.is(zone)) {
            Ok(Holds::Yes) => return Ok(Some(*segment)),
            Ok(Holds::No) => {}
            Ok(Holds::Maybe) => {
                gap = Some(Unread::value(
                    &segment.subnet.origin,
                    format!("its zone may or may not be {}", zone.label()),
                ))
            }
            Err(unread) => gap = Some(unread.clone()),
        }
    }
    gap.map_or(Ok(None), Err)
}

impl<'i> Lowering<'i> {
    pub(super) fn via_transit_gateway(&mut self, at: Position<'i>, id: &str, route: &Origin) -> Known<Exit> {
        let (inventory, vpc) = (self.inventory, at.hops.vpc);
        let gateway = inventory.transit_gateways.find_whole(id, "transit gateway", route);
        let mut attachments = self.contents.attachments.of(&vpc.id);
        let Some((object, _, end)) = attachments.find(|(_, own, _)| *own.gateway == *id) else {
            inventory.attachments.gap(&vpc.id).map_or(Ok(()), Err)?;
            inventory.attachments.iter().try_for_each(|other| other.data.known().map(drop))?;
            let was_own = |old: &&AttachmentObject| matches!(&old.data, Ok(Attachment { far_end: FarEnd::Vpc(end), .. }) if end.vpc == vpc.id);
            let deleted = inventory.attachments.deleted().find(was_own).map(|old| &old.origin);
            let gateway = if deleted.is_some() { gateway.ok() } else { Some(gateway?) };
            let blame = Blame::new(
                &TRANSIT_UNATTACHED,
                route,
                format!("leads to a gateway that {} is not attached to", vpc.name),
            );
            return Ok(Exit::drop(blame.causes(deleted).causes(gateway.map(|gateway| &gateway.origin))));
        };
        let segments = self.segments_of(&end.subnets, &object.origin)?;
        let entrance = match at.segment {
            Some(own) if segments.iter().any(|segment| segment.subnet.id == own.subnet.id) => Some(own),
            Some(own) => in_zone(&segments, own.subnet.data.zone.known()?)?,
            None => segments.first().copied(),
        };
        let Some(entrance) = entrance else {
            let zone = at
                .segment
                .and_then(|own| own.subnet.data.zone.as_ref().ok())
                .map_or("that zone", Zone::label);
            return Ok(Exit::drop(
                Blame::new(&TRANSIT_UNATTACHED, &object.origin, format!("has no subnet in {zone}"))
                    .cause(route),
            ));
        };
        let zone = entrance.subnet.data.zone.as_ref().ok();
        let inside = or_unknown(
            gateway.clone().and_then(|gateway| self.enter_gateway(Transit { gateway, zone }, object)),
        );
        let inside = self.pass(&object.origin, inside);
        let gateway_has_references =
            gateway.map_or(Ok(true), |gateway| gateway.data.has_group_references.clone())?;
        let next = match end.has_group_references && gateway_has_references {
            true => self.without_references_at_endpoints(&object.origin, inside),
            false => self.without_references(&object.origin, inside),
        };
        Ok(Exit::to(self.acl(entrance, Direction::In, next)))
    }

    /// The way to the one table that an attachment is associated with.
    fn enter_gateway(&mut self, transit: Transit<'i>, attachment: &'i AttachmentObject) -> Known<Exit> {
        let (inventory, gateway) = (self.inventory, transit.gateway);
        let mut table = None;
        // A peering attachment has an association in each of its two gateways.
        for link in inventory.transit_associations.all_below(&attachment.id)? {
            let found = inventory.transit_tables.find(
                link.data.known()?,
                "transit gateway route table",
                &link.origin,
            )?;
            table = table.or((*found.data.known()? == gateway.id).then_some(found));
        }
        if table.is_none() && default_tables(inventory, attachment)?.association {
            let default =
                default_table(&inventory.transit_associations, gateway, &gateway.data.association_table)?;
            table = default
                .map(|id| inventory.transit_tables.find(&id, "transit gateway route table", &gateway.origin))
                .transpose()?;
        }
        let Some(table) = table else {
            let deleted =
                inventory.transit_associations.deleted_below(&attachment.id).map(|link| &link.origin);
            let blame =
                Blame::new(&TRANSIT_UNATTACHED, &attachment.origin, "is associated with no route table");
            return Ok(Exit::drop(blame.causes(deleted).cause(&gateway.origin)));
        };
        let owner = format!("{} {:?}", table.id, transit.zone);
        let hop = self.shared("transit table", owner, &table.origin, |lowering| {
            lowering
                .transit_router(transit, table)
                .unwrap_or_else(|unread| HopKind::Pass(Exit::unknown(unread.gap())))
        });
        Ok(Exit::to(self.place_device(hop, None, "transit gateway", &gateway.name)))
    }

    fn transit_router(&mut self, transit: Transit<'i>, table: &'i Object<Link>) -> Known<HopKind> {
        let inventory = self.inventory;
        let mut routes = self.written_routes(&table.id, |lowering, route, target| {
            let blackhole = Blame::new(&ROUTE_DROPS, &route.origin, "is a blackhole").cause(&table.origin);
            let RouteTarget::Object(id) = target else { return Ok(Exit::drop(blackhole)) };
            match inventory.attachments.before(id).filter(|_| inventory.attachments.get(id).is_none()) {
                Some(deleted) => Ok(Exit::drop(blackhole.cause(&deleted.origin))),
                None => lowering
                    .leave_gateway(transit, inventory.attachments.find(id, "attachment", &route.origin)?),
            }
        })?;
        let deleted = (inventory.routes.deleted_below(&table.id).map(|route| &route.origin))
            .chain(inventory.transit_propagations.deleted_below(&table.id).map(|link| &link.origin));
        let no_route = Blame::new(&ROUTE_DROPS, &table.origin, "has no route for it").causes(deleted.take(1));
        let [propagating, silent] = self.attachments_by_propagation(transit.gateway, table)?;
        routes.extend(self.propagated_routes(transit, &propagating)?);
        for attachment in silent {
            if let FarEnd::Vpc(end) = &attachment.data.known()?.far_end
                && let Some(vpc) = inventory.vpcs.get(&end.vpc)
            {
                let label =
                    format!("has no route to {}, whose attachment does not propagate to it", vpc.name);
                let exit = Exit::drop(Blame { label, ..no_route.clone() }.cause(&attachment.origin));
                routes.push(Route { to: inventory.literal_ranges_of(vpc).into(), length: 0, exit });
            }
        }
        Ok(HopKind::Router { routes, otherwise: Exit::drop(no_route) })
    }

    /// A gateway's attachments: those that propagate to the table, and the others.
    fn attachments_by_propagation(
        &self,
        gateway: &'i Object<TransitGateway>,
        table: &Object<Link>,
    ) -> Known<[Vec<&'i AttachmentObject>; 2]> {
        let inventory = self.inventory;
        let default =
            default_table(&inventory.transit_propagations, gateway, &gateway.data.propagation_table)?;
        let links = inventory.transit_propagations.all_below(&table.id)?;
        let named = links.iter().map(|link| link.data.clone()).collect::<Known<BTreeSet<_>>>()?;
        let [mut propagating, mut silent] = [Vec::new(), Vec::new()];
        for object in inventory.attachments.iter() {
            let attachment = object.data.known()?;
            let by_default =
                default_tables(inventory, object)?.propagation && default.as_ref() == Some(&table.id);
            if attachment.gateway == gateway.id {
                if by_default || named.contains(&object.id) { &mut propagating } else { &mut silent }
                    .push(object);
            }
        }
        Ok([propagating, silent])
    }

    fn propagated_routes(
        &mut self,
        transit: Transit<'i>,
        attachments: &[&'i AttachmentObject],
    ) -> Known<Vec<Route>> {
        let mut routes = Vec::new();
        let mut claims: BTreeMap<IpNet, Vec<&'i AttachmentObject>> = BTreeMap::new();
        for &object in attachments {
            match &object.data.known()?.far_end {
                FarEnd::Peer(_) => {}
                FarEnd::Elsewhere => routes.extend(learnt_routes(&object.origin)),
                FarEnd::Vpc(end) => {
                    let Ok(hops) = self.vpc(&end.vpc, &object.origin) else {
                        let learnt = self.inventory.learnt_ranges.below(&object.id);
                        for prefix in learnt.filter_map(|range| range.data.as_ref().ok()?.literal()) {
                            claims.entry(prefix).or_default().push(object);
                        }
                        continue;
                    };
                    let ranges = self.inventory.ranges_of(hops.vpc);
                    for range in ranges.iter().filter(|range| end.has_ipv6 || range.family() != Family::V6) {
                        match range.literal() {
                            Some(prefix) => claims.entry(prefix).or_default().push(object),
                            None => {
                                let exit = or_unknown(self.leave_gateway(transit, object));
                                let prefixes = self.range_prefixes(hops.vpc, range).into_iter();
                                routes.extend(prefixes.map(|(to, length)| Route {
                                    to,
                                    length,
                                    exit: exit.clone(),
                                }));
                            }
                        }
                    }
                }
            }
        }
        // Of VPCs with the same range, only the first to be attached is propagated.
        for (prefix, mut rivals) in claims {
            if rivals.iter().any(|rival| !rival.is_new()) {
                rivals.retain(|rival| !rival.is_new());
            }
            let exits = rivals.iter().map(|rival| or_unknown(self.leave_gateway(transit, rival))).collect();
            let origin = rivals.first().map_or(&transit.gateway.origin, |rival| &rival.origin);
            let gap = Unread::value(origin, format!("another attached VPC has the range {prefix} too"));
            routes.push(Route::new(prefix, self.either(origin, &gap, exits)));
        }
        Ok(routes)
    }

    fn leave_gateway(&mut self, transit: Transit<'i>, object: &'i AttachmentObject) -> Known<Exit> {
        let attachment = object.data.known()?;
        let exit = match &attachment.far_end {
            FarEnd::Elsewhere => {
                return Ok(Exit::unknown(Blame::new(
                    &OPAQUE_HOP,
                    &object.origin,
                    "leads to another site, whose routes cannot be read",
                )));
            }
            FarEnd::Vpc(end) if end.has_group_references => return self.arrive_in_vpc(transit, object, end),
            FarEnd::Vpc(end) => self.arrive_in_vpc(transit, object, end)?,
            FarEnd::Peer(peer) => {
                let far = if *peer == transit.gateway.id { &attachment.gateway } else { peer };
                let gateway =
                    self.inventory.transit_gateways.find_whole(far, "transit gateway", &object.origin)?;
                let arrival = self.inventory.peering_in(far, object).unwrap_or(object);
                self.enter_gateway(Transit { gateway, zone: None }, arrival)?
            }
        };
        let next = self.pass(&object.origin, exit);
        Ok(Exit::to(self.without_references(&object.origin, next)))
    }

    /// The packet goes on as if an interface in the attachment's subnet had sent it.
    fn arrive_in_vpc(
        &mut self,
        transit: Transit<'i>,
        object: &'i AttachmentObject,
        end: &'i AttachedVpc,
    ) -> Known<Exit> {
        let segments = self.segments_of(&end.subnets, &object.origin)?;
        let exit = |segment: &SubnetHops<'i>| {
            Exit::to(segment.send).noted(format!("leads to {} in {}", object.name, segment.subnet.name))
        };
        let by_zone = match transit.zone.and_then(|zone| in_zone(&segments, zone).ok().flatten()) {
            Some(segment) => exit(&segment),
            None => {
                let gap = Unread::value(&object.origin, "the gateway picks one of its subnets");
                self.either(&object.origin, &gap, segments.iter().map(exit).collect())
            }
        };
        let Some(first) = segments.first().filter(|_| end.has_appliance_mode) else { return Ok(by_zone) };
        // Appliance mode sends both directions between two networks through one zone.
        let between_networks = Match { source: IpSet::private().into(), ..Match::to(IpSet::private()) };
        let filter = HopKind::Filter {
            rules: vec![between_networks.then(exit(first))],
            otherwise: by_zone,
            replies: None,
        };
        Ok(Exit::to(self.network.add(&object.origin, filter)))
    }
}

/// A gateway's default table, which a resource of its own may replace.
fn default_table(
    links: &Table<Link>,
    gateway: &Object<TransitGateway>,
    own: &Known<Option<Id>>,
) -> Known<Option<Id>> {
    only_below(links, &gateway.id)?.map_or(own.clone(), |link| link.data.clone().map(Some))
}

/// The gateway's owner has the last word, when it accepts another account's attachment.
fn default_tables(inventory: &Inventory, attachment: &AttachmentObject) -> Known<DefaultTables> {
    match inventory.acceptances.below(&attachment.id).next() {
        Some(acceptance) => acceptance.data.clone(),
        None => Ok(attachment.data.known()?.defaults),
    }
}
