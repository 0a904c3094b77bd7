//! Changes to shared egress and DNS, whose effect falls on networks that the inputs do not show.

use std::collections::BTreeMap;

use willjoin_inventory::rules::DEPENDANTS_UNSEEN;
use willjoin_inventory::{Known, Object, Rank, Table};
use willjoin_model::{Finding, Origin, Severity};

use crate::inventory::{
    Attachment, Borrowed, FarEnd, Firewall, Id, Inventory, Link, NatPlace, ResolverAction, Route,
    RouteTarget, parent,
};

/// Follows who depends on what. Each method gives the first dependant that the inputs do not hold.
struct Dependants<'i>(&'i Inventory);

type Unseen = Option<Id>;

pub(super) fn check(inventory: &Inventory) -> Vec<Finding> {
    let of = Dependants(inventory);
    let of_table = |table: &str| of.transit_table(table).or_else(|| of.route_table(table));
    let of_link = |link: &Object<Link>| of.subnet(parent(&link.id));
    let of_vpc = |id: &str| of.resolving_in(parent(id));
    let changes = [
        changed(&inventory.routes, New::Counts, |route| of_table(parent(&route.id))),
        changed(&inventory.table_links, New::Counts, of_link),
        changed(&inventory.acl_links, New::Counts, of_link),
        changed(&inventory.acl_rules, New::Counts, |rule| {
            of.subnet_of(&inventory.acl_links, parent(parent(&rule.id)))
        }),
        changed(&inventory.nat_gateways, New::IsHarmless, |nat| match nat.data.place.as_ref().ok()? {
            NatPlace::Subnet(subnet) => of.subnet(subnet),
            NatPlace::Region { vpc, .. } => of.hub(vpc),
        }),
        changed(&inventory.endpoints, New::IsHarmless, |endpoint| of.hub(endpoint.data.vpc.as_ref().ok()?)),
        changed(&inventory.attachments, New::IsHarmless, |attachment| {
            match &attachment.data.as_ref().ok()?.far_end {
                FarEnd::Vpc(end) => of.hub(&end.vpc).or_else(|| of.foreign_vpc(&end.vpc)),
                FarEnd::Peer(_) | FarEnd::Elsewhere => None,
            }
        }),
        changed(&inventory.transit_associations, New::IsHarmless, |link| {
            of.transit_table(link.data.as_ref().ok()?)
        }),
        changed(&inventory.transit_propagations, New::IsHarmless, |link| of.transit_table(parent(&link.id))),
        changed(&inventory.firewalls, New::IsHarmless, |firewall| of.firewall(firewall)),
        changed(&inventory.firewall_policies, New::IsHarmless, |policy| of.policy(&policy.id)),
        changed(&inventory.rule_groups, New::IsHarmless, |group| of.rule_group(&group.id)),
        changed(&inventory.resolver_endpoints, New::IsHarmless, |endpoint| {
            of.resolver_endpoint(&endpoint.id)
        }),
        changed(&inventory.resolver_rules, New::IsHarmless, |rule| {
            of.linked(&inventory.resolver_rule_links, &rule.id)
        }),
        changed(&inventory.resolver_rule_links, New::Counts, |link| of_vpc(&link.id)),
        changed(&inventory.dhcp_links, New::Counts, |link| of.foreign_vpc(parent(&link.id))),
        changed(&inventory.zone_links, New::IsHarmless, |link| {
            of_vpc(&link.id).filter(|_| of.is_for_aws(link.data.as_deref().unwrap_or_default()))
        }),
        changed(&inventory.records, New::IsHarmless, |record| {
            of.linked(&inventory.zone_links, parent(&record.id)).filter(|_| of.is_for_aws(parent(&record.id)))
        }),
        changed(&inventory.dns_rule_group_links, New::Counts, |link| of_vpc(&link.id)),
        changed(&inventory.dns_rules, New::Counts, |rule| of.dns_rule_group(parent(&rule.id))),
        changed(&inventory.domain_lists, New::IsHarmless, |list| {
            let mut rules = inventory
                .dns_rules
                .iter()
                .filter(|rule| rule.data.as_ref().is_ok_and(|rule| rule.list == list.id));
            rules.find_map(|rule| of.dns_rule_group(parent(&rule.id)))
        }),
    ];
    let mut found: BTreeMap<Id, Vec<&Origin>> = BTreeMap::new();
    for (origin, unseen) in changes.into_iter().flatten() {
        found.entry(unseen).or_default().push(origin);
    }
    let finding = |(unseen, origins): (Id, Vec<&Origin>)| {
        let message =
            format!("cannot tell what this change does to clusters that depend on it through {unseen}");
        let finding = Finding::new(&DEPENDANTS_UNSEEN, Severity::Unknown, message)
            .label("what depends on it is not in the inputs");
        origins.into_iter().fold(finding, Finding::cause).cause(&Origin::new(unseen))
    };
    let gap = trail(inventory)
        .err()
        .map(|unread| unread.finding("cannot tell what depends on the routes that this plan changes"));
    found.into_iter().map(finding).chain(gap).collect()
}

/// An error when routes may change beside a transit gateway, and what leads to their users is not known.
fn trail(inventory: &Inventory) -> Known<()> {
    if existing(&inventory.attachments).next().is_none() {
        return Ok(());
    }
    inventory.routes.complete()?;
    if inventory.routes.changes().all(|(before, _)| before.is_none()) {
        return Ok(());
    }
    inventory.table_links.complete()?;
    existing(&inventory.attachments).try_for_each(|attachment| attachment.data.known().map(drop))?;
    let mut managed = existing(&inventory.subnets).filter(|subnet| subnet.rank > Rank::Lookup);
    managed.try_for_each(|subnet| subnet.data.vpc.known().map(drop))
}

/// Whether adding an object of a kind can take anything away.
#[derive(Clone, Copy, PartialEq)]
enum New {
    Counts,
    IsHarmless,
}

fn changed<T: PartialEq>(
    table: &Table<T>,
    new: New,
    dependant: impl Fn(&Object<T>) -> Unseen,
) -> Vec<(&Origin, Id)> {
    let changes =
        table.changes().filter_map(|(before, after)| before.or(after.filter(|_| new == New::Counts)));
    changes.filter_map(|object| Some((&object.origin, dependant(object)?))).collect()
}

/// The objects of a table as they are before the plan.
fn existing<T>(table: &Table<T>) -> impl Iterator<Item = &Object<T>> {
    table
        .iter()
        .filter(|object| !object.is_new())
        .map(|object| table.before(&object.id).unwrap_or(object))
        .chain(table.deleted())
}

/// Whether a configuration in the inputs manages the object, before or after the plan.
fn is_held<T>(table: &Table<T>, id: &str) -> bool {
    table.get(id).or(table.before(id)).is_some_and(|object| object.rank > Rank::Lookup)
}

impl Dependants<'_> {
    /// A VPC that another state manages, and that has no cluster in the inputs to be judged by.
    fn foreign_vpc(&self, vpc: &str) -> Unseen {
        let subnets = self.0.clusters.iter().flat_map(|cluster| cluster.data.subnets.iter().flatten());
        let has_cluster = subnets
            .filter_map(|id| self.0.subnets.get(id))
            .any(|subnet| subnet.data.vpc.as_deref() == Ok(vpc));
        (!is_held(&self.0.vpcs, vpc) && !has_cluster).then(|| vpc.into())
    }

    /// A gateway that others own or that is shared with them, or an attachment of theirs that its tables name.
    fn transit_gateway(&self, gateway: &str) -> Unseen {
        let all = self.0;
        if !is_held(&all.transit_gateways, gateway)
            || existing(&all.shares).any(|share| parent(&share.id) == gateway)
        {
            return Some(gateway.into());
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
            _ => None,
        };
        associated
            .chain(propagating)
            .find(is_foreign)
            .map(Id::from)
            .or_else(|| existing(&all.attachments).find_map(far_vpc))
    }

    fn transit_table(&self, table: &str) -> Unseen {
        match self.0.transit_tables.get(table).or(self.0.transit_tables.before(table)) {
            Some(table) => self.transit_gateway(table.data.as_ref().ok().filter(|_| !table.is_new())?),
            None => table.starts_with("tgw-rtb-").then(|| table.into()),
        }
    }

    /// A VPC that gives others egress or DNS over a transit gateway.
    fn hub(&self, vpc: &str) -> Unseen {
        let all = self.0;
        let is_inside =
            |subnet: &Id| all.subnets.get(subnet).is_some_and(|subnet| subnet.data.vpc.as_deref() == Ok(vpc));
        let has_service = existing(&all.firewalls).any(|firewall| firewall.data.vpc.as_deref() == Ok(vpc))
            || existing(&all.resolver_endpoints)
                .flat_map(|endpoint| &endpoint.data)
                .any(|own| own.is_inbound && own.interfaces.iter().any(|(subnet, _)| is_inside(subnet)));
        let is_to_nat = |route: &Object<Known<Route>>| matches!(&route.data, Ok(Route { target: Ok(RouteTarget::Object(id)), .. }) if id.starts_with("nat-"));
        let has_nat_route = |subnet: &Id| {
            let mut links = existing(&all.table_links)
                .filter(|link| parent(&link.id) == &**subnet)
                .flat_map(|link| &link.data);
            links.any(|table| {
                existing(&all.routes).any(|route| parent(&route.id) == &**table && is_to_nat(route))
            })
        };
        existing(&all.attachments).flat_map(|object| &object.data).find_map(|attachment| {
            match &attachment.far_end {
                FarEnd::Vpc(end)
                    if *end.vpc == *vpc
                        && (has_service || end.subnets.iter().flatten().any(has_nat_route)) =>
                {
                    self.transit_gateway(&attachment.gateway)
                }
                _ => None,
            }
        })
    }

    fn subnet(&self, id: &str) -> Unseen {
        match self.0.subnets.get(id).or(self.0.subnets.before(id)) {
            Some(subnet) if subnet.is_new() => None,
            Some(subnet) if subnet.rank > Rank::Lookup => self.hub(subnet.data.vpc.as_ref().ok()?),
            _ => {
                let has_nodes = self
                    .0
                    .node_groups
                    .iter()
                    .any(|group| group.data.subnets.iter().flatten().any(|own| **own == *id));
                (id.starts_with("subnet-") && !has_nodes).then(|| id.into())
            }
        }
    }

    fn subnet_of(&self, links: &Table<Link>, holder: &str) -> Unseen {
        existing(links)
            .filter(|link| link.data.as_deref() == Ok(holder))
            .find_map(|link| self.subnet(parent(&link.id)))
    }

    fn route_table(&self, table: &str) -> Unseen {
        match is_held(&self.0.route_tables, table) {
            true => self.subnet_of(&self.0.table_links, table),
            false => table.starts_with("rtb-").then(|| table.into()),
        }
    }

    fn firewall(&self, firewall: &Object<Firewall>) -> Unseen {
        let vpc = firewall.data.vpc.as_ref().ok()?;
        self.foreign_vpc(vpc).or_else(|| self.hub(vpc))
    }

    fn shared(&self, id: &str) -> Unseen {
        existing(&self.0.shares).any(|share| parent(&share.id) == id).then(|| id.into())
    }

    fn policy(&self, policy: &str) -> Unseen {
        let mut users =
            existing(&self.0.firewalls).filter(|firewall| firewall.data.policy.as_deref() == Ok(policy));
        self.shared(policy).or_else(|| users.find_map(|firewall| self.firewall(firewall)))
    }

    fn rule_group(&self, group: &str) -> Unseen {
        let mut users = existing(&self.0.firewall_policies).filter(|policy| {
            policy.data.as_ref().is_ok_and(|policy| {
                policy.stateless_groups.iter().chain(&policy.stateful_groups).any(|own| **own == *group)
            })
        });
        self.shared(group).or_else(|| users.find_map(|policy| self.policy(&policy.id)))
    }

    fn resolving_in(&self, vpc: &str) -> Unseen {
        self.foreign_vpc(vpc).or_else(|| self.hub(vpc))
    }

    /// What a rule or a zone is shared with, or associated with.
    fn linked(&self, links: &Table<Link>, id: &str) -> Unseen {
        let mut own = existing(links).filter(|link| link.data.as_deref() == Ok(id));
        self.shared(id).or_else(|| own.find_map(|link| self.resolving_in(parent(&link.id))))
    }

    fn resolver_endpoint(&self, id: &str) -> Unseen {
        let all = self.0;
        let mut rules = existing(&all.resolver_rules).filter(|rule| {
            rule.data.as_ref().is_ok_and(|rule| matches!(&rule.action, Ok(ResolverAction::Forward { endpoint, .. }) if **endpoint == *id))
        });
        let inbound =
            all.resolver_endpoints.before(id)?.data.as_ref().ok().filter(|endpoint| endpoint.is_inbound);
        let of_hub = inbound.and_then(|endpoint| self.subnet(&endpoint.interfaces.first()?.0));
        of_hub.or_else(|| rules.find_map(|rule| self.linked(&all.resolver_rule_links, &rule.id)))
    }

    fn dns_rule_group(&self, group: &str) -> Unseen {
        let mut links = existing(&self.0.dns_rule_group_links)
            .filter(|link| link.data.as_ref().is_ok_and(|(_, own)| **own == *group));
        self.shared(group).or_else(|| links.find_map(|link| self.resolving_in(parent(&link.id))))
    }

    /// Whether a zone holds names of AWS's services. Nodes need none of an application's.
    fn is_for_aws(&self, zone: &str) -> bool {
        let zone = self.0.zones.get(zone).or(self.0.zones.before(zone));
        zone.and_then(|zone| zone.data.as_ref().ok())
            .is_some_and(|domain| domain.contains("amazonaws.com") || domain.ends_with("api.aws"))
    }
}
