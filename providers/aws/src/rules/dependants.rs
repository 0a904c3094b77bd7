//! Who depends on a shared object, and is not in the inputs to be checked.

use std::collections::HashSet;

use willjoin_records::{Known, Object, Rank, Table};

use crate::inventory::{
    Attachment, EndpointKind, FarEnd, Firewall, Id, Inventory, Link, ResolverAction, Route, RouteTarget,
    parent,
};

/// Follows who depends on what. Each method gives the dependants that the inputs do not hold.
pub(super) struct Dependants<'i> {
    all: &'i Inventory,
    /// The route tables and ACLs that something uses before the plan.
    in_use: HashSet<&'i str>,
}

pub(super) type Unseen = Vec<Id>;

/// The objects of a table as they are before the plan.
pub(super) fn existing<T>(table: &Table<T>) -> impl Iterator<Item = &Object<T>> {
    table
        .iter()
        .filter(|object| !object.is_new())
        .map(|object| table.before(&object.id).unwrap_or(object))
        .chain(table.deleted())
}

fn now_or_before<'t, T>(table: &'t Table<T>, id: &str) -> Option<&'t Object<T>> {
    table.get(id).or(table.before(id))
}

/// Whether a configuration in the inputs manages the object, before or after the plan, or a cloud reports it.
fn is_held<T>(table: &Table<T>, id: &str) -> bool {
    now_or_before(table, id).is_some_and(|object| object.rank > Rank::Lookup)
}

fn is_observed<T>(table: &Table<T>, id: &str) -> bool {
    table.get(id).is_some_and(|object| object.is_observed)
}

fn only_if(is_unseen: bool, id: &str) -> Unseen {
    is_unseen.then(|| id.into()).into_iter().collect()
}

impl<'i> Dependants<'i> {
    pub(super) fn new(all: &'i Inventory) -> Self {
        let links = existing(&all.table_links).chain(existing(&all.acl_links)).map(|link| &link.data);
        let defaults = existing(&all.vpcs).flat_map(|vpc| [&vpc.data.main_table, &vpc.data.default_acl]);
        Self { all, in_use: links.chain(defaults).filter_map(|holder| holder.as_deref().ok()).collect() }
    }

    /// A VPC whose clusters the inputs do not show: another state manages it, or they could not be listed.
    pub(super) fn foreign_vpc(&self, vpc: &str) -> Unseen {
        let subnets = self.all.clusters.iter().flat_map(|cluster| cluster.data.subnets.iter().flatten());
        let mut subnets = subnets.filter_map(|id| self.all.subnets.get(id));
        let is_seen =
            is_held(&self.all.vpcs, vpc) || subnets.any(|subnet| subnet.data.vpc.as_deref() == Ok(vpc));
        only_if(!is_seen || self.all.vpcs_with_unlisted_clusters.contains(vpc), vpc)
    }

    /// What is attached to a gateway, or to the gateways that a cloud shows it to be peered with.
    fn transit_gateway(&self, first: &str) -> Unseen {
        let (mut gateways, mut unseen) = (vec![first], Vec::new());
        let mut next = 0;
        while let Some(&gateway) = gateways.get(next) {
            next += 1;
            unseen.extend(self.attached_to(gateway));
            let attachments = existing(&self.all.attachments).flat_map(|object| &object.data);
            for attachment in attachments.filter(|_| is_observed(&self.all.transit_gateways, gateway)) {
                let FarEnd::Peer(peer) = &attachment.far_end else { continue };
                let ends = [&*attachment.gateway, &**peer];
                let far = ends.into_iter().find(|end| ends.contains(&gateway) && !gateways.contains(end));
                gateways.extend(far);
            }
        }
        unseen
    }

    /// A gateway that others own or that is shared with them, or their attachments and VPCs.
    fn attached_to(&self, gateway: &str) -> Unseen {
        let all = self.all;
        // A cloud shows a gateway's owner every attachment, whoever made it.
        let may_have_more = !is_observed(&all.transit_gateways, gateway)
            && (!self.shared(gateway).is_empty() || all.transit_gateways.gap(gateway).is_some());
        if !is_held(&all.transit_gateways, gateway) || may_have_more {
            return vec![gateway.into()];
        }
        let is_own = |table: &str| {
            all.transit_tables.get(table).is_some_and(|table| table.data.as_deref() == Ok(gateway))
        };
        let associated = existing(&all.transit_associations)
            .filter(|link| link.data.as_deref().is_ok_and(is_own))
            .map(|link| parent(&link.id));
        let propagating = existing(&all.transit_propagations)
            .filter(|link| is_own(parent(&link.id)))
            .filter_map(|link| link.data.as_deref().ok());
        let is_foreign = |id: &&str| !is_held(&all.attachments, id) && *id != gateway && !is_own(id);
        let far_vpc = |object: &Object<Known<Attachment>>| match &object.data {
            Ok(Attachment { gateway: own, far_end: FarEnd::Vpc(end), .. }) if **own == *gateway => {
                self.foreign_vpc(&end.vpc)
            }
            _ => Vec::new(),
        };
        let foreign = associated.chain(propagating).filter(is_foreign).map(Id::from);
        foreign.chain(existing(&all.attachments).flat_map(far_vpc)).collect()
    }

    pub(super) fn transit_table(&self, id: &str) -> Unseen {
        match now_or_before(&self.all.transit_tables, id) {
            Some(table) if table.is_new() => Vec::new(),
            Some(table) => table.data.iter().flat_map(|gateway| self.transit_gateway(gateway)).collect(),
            None => only_if(id.starts_with("tgw-rtb-"), id),
        }
    }

    /// Those whom a VPC gives egress or DNS, over a transit gateway or a peering.
    pub(super) fn hub(&self, vpc: &str) -> Unseen {
        let all = self.all;
        let is_inside =
            |subnet: &Id| all.subnets.get(subnet).is_some_and(|subnet| subnet.data.vpc.as_deref() == Ok(vpc));
        let has_resolver = existing(&all.resolver_endpoints)
            .flat_map(|endpoint| &endpoint.data)
            .any(|own| own.is_inbound && own.interfaces.iter().any(|(subnet, _)| is_inside(subnet)));
        // An endpoint that serves other VPCs has private DNS off, and a zone in its place.
        let shares_endpoint = is_observed(&all.vpcs, vpc)
            && existing(&all.endpoints).map(|endpoint| &endpoint.data).any(|own| {
                own.vpc.as_deref() == Ok(vpc)
                    && own.kind == Ok(EndpointKind::Interface)
                    && own.has_private_dns != Ok(true)
            });
        let serves_peers = has_resolver || shares_endpoint;
        let has_service =
            serves_peers || existing(&all.firewalls).any(|firewall| firewall.data.vpc.as_deref() == Ok(vpc));
        let is_to_nat = |route: &Object<Known<Route>>| matches!(&route.data, Ok(Route { target: Ok(RouteTarget::Object(id)), .. }) if id.starts_with("nat-"));
        let has_nat_route = |subnet: &Id| {
            let links = existing(&all.table_links).filter(|link| parent(&link.id) == &**subnet);
            let main = all.vpcs.get(vpc).and_then(|vpc| vpc.data.main_table.as_ref().ok());
            let table = links.flat_map(|link| &link.data).next().or(main);
            table.is_some_and(|table| {
                existing(&all.routes).any(|route| parent(&route.id) == &**table && is_to_nat(route))
            })
        };
        let behind_gateway = |attachment: &Attachment| match &attachment.far_end {
            FarEnd::Vpc(end)
                if *end.vpc == *vpc && (has_service || end.subnets.iter().flatten().any(has_nat_route)) =>
            {
                self.transit_gateway(&attachment.gateway)
            }
            _ => Vec::new(),
        };
        let peerings = existing(&all.peerings).flat_map(|peering| &peering.data.ends);
        let peers = peerings.filter(|ends| serves_peers && ends.iter().any(|end| **end == *vpc)).flatten();
        let is_hidden = all.attachments.gap(vpc).is_some() || serves_peers && all.peerings.gap(vpc).is_some();
        (existing(&all.attachments).flat_map(|object| &object.data).flat_map(behind_gateway))
            .chain(peers.filter(|peer| ***peer != *vpc).flat_map(|peer| self.foreign_vpc(peer)))
            .chain(only_if(is_hidden || all.vpcs_with_unlisted_clusters.contains(vpc), vpc))
            .collect()
    }

    /// The clusters in a VPC, and those that it serves.
    pub(super) fn within_or_behind(&self, vpc: &str) -> Unseen {
        [self.foreign_vpc(vpc), self.hub(vpc)].concat()
    }

    pub(super) fn subnet(&self, id: &str) -> Unseen {
        match now_or_before(&self.all.subnets, id) {
            Some(subnet) if subnet.is_new() => Vec::new(),
            Some(subnet) if subnet.rank > Rank::Lookup => {
                subnet.data.vpc.iter().flat_map(|vpc| self.hub(vpc)).collect()
            }
            _ => {
                let mut used =
                    self.all.node_groups.iter().flat_map(|group| group.data.subnets.iter().flatten());
                only_if(id.starts_with("subnet-") && !used.any(|own| **own == *id), id)
            }
        }
    }

    pub(super) fn subnet_of(&self, links: &Table<Link>, holder: &str) -> Unseen {
        if !self.in_use.contains(holder) {
            return Vec::new();
        }
        let own = existing(links).filter(|link| link.data.as_deref() == Ok(holder));
        let is_default = |parts: [&Link; 2]| parts.iter().any(|part| part.as_deref() == Ok(holder));
        let owners =
            existing(&self.all.vpcs).filter(|vpc| is_default([&vpc.data.main_table, &vpc.data.default_acl]));
        own.flat_map(|link| self.subnet(parent(&link.id)))
            .chain(owners.flat_map(|vpc| self.hub(&vpc.id)))
            .collect()
    }

    pub(super) fn route_table(&self, table: &str) -> Unseen {
        match is_held(&self.all.route_tables, table) {
            true => self.subnet_of(&self.all.table_links, table),
            false => only_if(table.starts_with("rtb-"), table),
        }
    }

    pub(super) fn firewall(&self, firewall: &Object<Firewall>) -> Unseen {
        firewall.data.vpc.iter().flat_map(|vpc| self.within_or_behind(vpc)).collect()
    }

    fn shared(&self, id: &str) -> Unseen {
        only_if(existing(&self.all.shares).any(|share| parent(&share.id) == id), id)
    }

    pub(super) fn policy(&self, policy: &str) -> Unseen {
        let users =
            existing(&self.all.firewalls).filter(|firewall| firewall.data.policy.as_deref() == Ok(policy));
        self.shared(policy).into_iter().chain(users.flat_map(|firewall| self.firewall(firewall))).collect()
    }

    pub(super) fn rule_group(&self, group: &str) -> Unseen {
        let users = existing(&self.all.firewall_policies).filter(|policy| {
            policy.data.as_ref().is_ok_and(|policy| {
                policy.stateless_groups.iter().chain(&policy.stateful_groups).any(|own| **own == *group)
            })
        });
        self.shared(group).into_iter().chain(users.flat_map(|policy| self.policy(&policy.id))).collect()
    }

    /// What a rule or a zone is shared with, or associated with.
    pub(super) fn linked(&self, links: &Table<Link>, id: &str) -> Unseen {
        let own = existing(links).filter(|link| link.data.as_deref() == Ok(id));
        self.shared(id)
            .into_iter()
            .chain(own.flat_map(|link| self.within_or_behind(parent(&link.id))))
            .collect()
    }

    pub(super) fn resolver_endpoint(&self, id: &str) -> Unseen {
        let all = self.all;
        let rules = existing(&all.resolver_rules).filter(|rule| {
            rule.data.as_ref().is_ok_and(|rule| matches!(&rule.action, Ok(ResolverAction::Forward { endpoint, .. }) if **endpoint == *id))
        });
        let inbound = all.resolver_endpoints.before(id).into_iter().flat_map(|endpoint| &endpoint.data);
        let subnets = inbound.filter(|own| own.is_inbound).filter_map(|own| own.interfaces.first());
        let of_hub = subnets.flat_map(|(subnet, _)| self.subnet(subnet));
        of_hub.chain(rules.flat_map(|rule| self.linked(&all.resolver_rule_links, &rule.id))).collect()
    }

    pub(super) fn dns_rule_group(&self, group: &str) -> Unseen {
        let links = existing(&self.all.dns_rule_group_links)
            .filter(|link| link.data.as_ref().is_ok_and(|(_, own)| **own == *group));
        self.shared(group)
            .into_iter()
            .chain(links.flat_map(|link| self.within_or_behind(parent(&link.id))))
            .collect()
    }

    /// Whether a zone holds names of AWS's services. Nodes need none of an application's.
    pub(super) fn is_for_aws(&self, zone: &str) -> bool {
        let domain = now_or_before(&self.all.zones, zone).and_then(|zone| zone.data.as_ref().ok());
        domain.is_some_and(|domain| domain.contains("amazonaws.com") || domain.ends_with("api.aws"))
    }
}
