//! The objects that no resource defines: those that AWS makes unasked, and those that are only named.

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use willjoin_records::{Change, Object, Rank, Table, Unread};

use super::ids::Ids;
use super::loader::mention;
use super::network::mention_subnet;
use super::{eks, network};
use crate::inventory::{
    AclRule, Address, Direction, GroupRule, Holder, Id, Inventory, NatPlace, Term, Traffic, child,
    is_made_up, parent,
};

pub(super) fn add(inventory: &mut Inventory, ids: &Ids<'_>) {
    add_mentions(inventory, ids);
    let Inventory { vpcs, clusters, nat_gateways, transit_gateways, .. } = &*inventory;
    let mut groups = Vec::new();
    let mut tables = Vec::new();
    let mut acls = Vec::new();
    // A cloud lists these objects itself, so they are not made up for an owner that it reports.
    for vpc in vpcs.iter().filter(|vpc| vpc.is_managed() && !vpc.is_observed) {
        groups.extend(vpc.data.default_group.iter().map(|id| part(vpc, id, "default security group")));
        tables.extend(vpc.data.main_table.iter().map(|id| part(vpc, id, "main route table")));
        acls.extend(vpc.data.default_acl.iter().map(|id| part(vpc, id, "default network ACL")));
    }
    for cluster in clusters.iter().filter(|cluster| cluster.is_managed()) {
        let own = cluster.data.own_group.iter().filter(|id| !cluster.is_observed || is_made_up(id));
        groups.extend(own.map(|id| part(cluster, id, "cluster security group")));
    }
    for gateway in nat_gateways.iter() {
        if let Ok(NatPlace::Region { table, .. }) = &gateway.data.place {
            tables.push(part(gateway, table, "route table"));
        }
    }
    let mut transit_tables = Vec::new();
    for gateway in transit_gateways.iter() {
        let defaults = [&gateway.data.association_table, &gateway.data.propagation_table];
        transit_tables.extend(
            defaults
                .into_iter()
                .flatten()
                .flatten()
                .map(|id| with(gateway, id.clone(), Ok(gateway.id.clone()))),
        );
    }

    let everyone = [IpNet::V4(Ipv4Net::default()), IpNet::V6(Ipv6Net::default())].map(Address::Literal);
    for group in groups.into_iter().filter(|group| put_unless_adopted(&mut inventory.security_groups, group))
    {
        let itself = (Direction::In, Address::Members(group.id.clone()));
        for (direction, peer) in
            everyone.clone().map(|peer| (Direction::Out, peer)).into_iter().chain([itself])
        {
            let id = child(&direction.of(&group.id), &format!("default {:?}", peer.family()));
            put(
                &mut inventory.group_rules,
                with(&group, id, Ok(GroupRule { traffic: Traffic::all(), peer })),
            );
        }
    }
    for acl in acls.into_iter().filter(|acl| put_unless_adopted(&mut inventory.acls, acl)) {
        for (direction, (number, peer)) in Direction::BOTH
            .into_iter()
            .flat_map(|way| (100..).zip(everyone.clone()).map(move |rule| (way, rule)))
        {
            let rule = AclRule { number, allows: true, traffic: Traffic::all(), peer };
            put(
                &mut inventory.acl_rules,
                with(&acl, child(&direction.of(&acl.id), &number.to_string()), Ok(rule)),
            );
        }
    }
    for table in tables {
        put_unless_adopted(&mut inventory.route_tables, &table);
    }
    for table in transit_tables {
        put(&mut inventory.transit_tables, table);
    }
}

/// A holder that AWS makes along with `owner`.
fn part<T>(owner: &Object<T>, id: &Id, what: &str) -> Object<Holder> {
    let holder = with(owner, id.clone(), Holder { inline: Vec::new(), is_implicit: true });
    Object { name: format!("the {what} of {}", owner.name).into(), ..holder }
}

fn with<T, U>(owner: &Object<T>, id: Id, data: U) -> Object<U> {
    let change = if owner.is_new() { Change::Create } else { Change::None };
    Object {
        id,
        name: owner.name.clone(),
        origin: owner.origin.clone(),
        change,
        rank: Rank::StateCopy,
        is_observed: false,
        read: Ok(()),
        data,
    }
}

fn put<T: PartialEq>(table: &mut Table<Result<T, Unread>>, object: Object<Result<T, Unread>>) {
    if table.get(&object.id).is_none() {
        table.put(object, |unread| Err(unread.clone()));
    }
}

/// Says whether it was put. A resource that adopts a default object wipes what AWS gave it, and one
/// that a cloud would not show may have been changed.
fn put_unless_adopted(table: &mut Table<Holder>, holder: &Object<Holder>) -> bool {
    let is_adopted = table.get(&holder.id).is_some() || table.gap(&holder.id).is_some();
    if !is_adopted {
        // An orphan may be what adopts it.
        table.put(Object { read: table.complete(), ..holder.clone() }, |_| Holder::default());
    }
    !is_adopted
}

/// Gives each cluster, subnet and VPC that nodes lie in an object, so that each has a place in the model.
fn add_mentions(inventory: &mut Inventory, ids: &Ids<'_>) {
    let groups =
        inventory.node_groups.iter().map(|group| (Id::from(parent(&group.id)), group.origin.clone()));
    let profiles =
        inventory.fargate_profiles.iter().map(|own| (Id::from(parent(&own.id)), own.origin.clone()));
    for (id, referrer) in groups.chain(profiles).collect::<Vec<_>>() {
        mention(&mut inventory.clusters, &id, "cluster", &referrer, |node| eks::read_cluster(node, ids));
    }
    let lists = (inventory.clusters.iter().map(|cluster| (&cluster.data.subnets, &cluster.origin)))
        .chain(inventory.node_groups.iter().map(|group| (&group.data.subnets, &group.origin)))
        .chain(inventory.machines.iter().map(|group| (&group.data.subnets, &group.origin)))
        .chain(inventory.fargate_profiles.iter().map(|profile| (&profile.data.subnets, &profile.origin)));
    let mut subnets: Vec<_> = lists
        .flat_map(|(list, origin)| list.iter().flatten().map(|id| (id.clone(), origin.clone())))
        .collect();
    subnets.extend(
        inventory
            .endpoint_subnets
            .iter()
            .filter_map(|link| Some((link.data.clone().ok()?, link.origin.clone()))),
    );
    for selector in inventory.node_classes.iter().map(|class| &class.data.subnets) {
        let ids = selector
            .terms
            .iter()
            .flatten()
            .filter_map(|term| if let Term::Id(id) = term { Some(id) } else { None });
        subnets.extend(ids.map(|id| (id.clone(), selector.at.0.clone())));
    }
    for (id, referrer) in subnets {
        mention_subnet(inventory, &id, &referrer, ids);
    }
    let vpcs = inventory
        .subnets
        .iter()
        .filter_map(|subnet| Some((subnet.data.vpc.clone().ok()?, subnet.origin.clone())));
    for (id, referrer) in vpcs.collect::<Vec<_>>() {
        mention(&mut inventory.vpcs, &id, "VPC", &referrer, |node| network::read_vpc(node, ids));
    }
}
