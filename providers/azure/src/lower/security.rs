//! Network security groups.

use std::sync::Arc;

use willjoin_model::{Addresses, Blame, Exit, FilterRule, HopId, HopKind, IpSet, Match, Origin, PortSet};
use willjoin_records::{Known, Object};

use super::Lowering;
use super::addresses::{METADATA, PLATFORM, not_private};
use super::learned::learned;
use super::topology::{endpoints_of, living_in};
use crate::inventory::{Access, Attached, Bare, Device, Direction, SecurityRule, Subnet};
use crate::registry::NSG_DENIES;

/// The security group of a subnet or an interface, if it has one.
pub(super) type Group<'i> = Known<Option<Attached<'i, Bare>>>;

/// The traffic that a filter judges.
#[derive(Clone, Copy, PartialEq)]
enum Traffic {
    Outbound,
    Inbound,
    /// Inbound to a private endpoint, where rules ignore their source ports.
    ToEndpoint,
}

/// The rules that judge one direction, in order, and what they belong to.
pub(super) struct RuleList<'i> {
    pub(super) name: Arc<str>,
    pub(super) owner: &'i Origin,
    /// What else to blame, after a rule and its owner.
    pub(super) link: Option<&'i Origin>,
    /// Each with the doubt whether it applies at all.
    pub(super) rules: Vec<(&'i Object<SecurityRule>, Option<Arc<Blame>>)>,
}

impl<'i> RuleList<'i> {
    /// Puts the rules of one direction in order. One whose place is not known may come first.
    pub(super) fn sorted(mut self, direction: Direction) -> Self {
        self.rules.retain(|(rule, _)| rule.data.direction.as_ref().map_or(true, |own| *own == direction));
        self.rules.sort_by_key(|(rule, _)| rule.data.priority.clone().ok());
        self
    }

    /// Blames a rule for denying `what`.
    pub(super) fn denial(&self, rule: &Object<SecurityRule>, what: &str) -> Arc<Blame> {
        let label = format!("{} denies {what}", self.title(rule));
        Blame::new(&NSG_DENIES, &rule.origin, label).cause(self.owner).causes(self.link).into()
    }

    fn title(&self, rule: &Object<SecurityRule>) -> String {
        let priority =
            rule.data.priority.as_ref().map(|priority| format!(" ({priority})")).unwrap_or_default();
        format!("{}/{}{priority}", self.name, rule.name)
    }
}

impl<'i> Lowering<'i> {
    pub(super) fn define_filters(&mut self, subnet: &'i Object<Subnet>) {
        let hops = self.map.hops(subnet);
        let group = self.inventory.security_group_of(subnet);
        let is_filtered = !matches!(group, Ok(None)) || self.inventory.admin_rules.iter().next().is_some();
        let tag = if is_filtered { self.virtual_network_tag(subnet) } else { Addresses::default() };

        let outbound = self.group_filter(&group, Traffic::Outbound, &tag, hops.router);
        let outbound = self.admin_filter(subnet, Direction::Outbound, &tag, [outbound, hops.router]);
        let platform = self.platform_filter(subnet, &group, &tag);
        let rules = vec![Match::to(IpSet::from(PLATFORM).union(&METADATA.into())).then(Exit::to(platform))];
        self.network.define(
            hops.outbound,
            &subnet.origin,
            HopKind::Filter { rules, otherwise: Exit::to(outbound), replies: None },
        );

        let machines = self.group_filter(&group, Traffic::Inbound, &tag, hops.host);
        let machines = self.admin_filter(subnet, Direction::Inbound, &tag, [machines, hops.host]);
        let mut rules = Vec::new();
        if self.names.has_endpoints(subnet) {
            let filtered = Exit::to(self.group_filter(&group, Traffic::ToEndpoint, &tag, hops.endpoints));
            let applies = subnet.data.endpoint_policies.clone().map(|policies| policies.security_groups);
            rules.push(Match::to(endpoints_of(subnet)).then(self.depending_on(
                &subnet.origin,
                &applies,
                filtered,
                Exit::to(hops.endpoints),
            )));
        }
        self.network.define(
            hops.inbound,
            &subnet.origin,
            HopKind::Filter { rules, otherwise: Exit::to(machines), replies: None },
        );
    }

    /// The inbound rules of a network interface's own group.
    pub(super) fn interface_filter(
        &mut self,
        device: &Object<Device>,
        subnet: &'i Object<Subnet>,
    ) -> Option<HopId> {
        let group =
            Some(self.inventory.security_group_of(device)).filter(|group| !matches!(group, Ok(None)))?;
        let tag = self.virtual_network_tag(subnet);
        Some(self.group_filter(&group, Traffic::Inbound, &tag, self.outside))
    }

    /// What `VirtualNetwork` means in a subnet: the VNet, all that it is connected to, and the prefixes
    /// of its user routes. With a default route that is everything.
    pub(super) fn virtual_network_tag(&mut self, subnet: &'i Object<Subnet>) -> Addresses {
        let mut parts = vec![IpSet::from(PLATFORM).into(), living_in(&subnet.id)];
        let Some(vnet) = self.inventory.vnet_of(&subnet.id) else { return parts.into_iter().collect() };
        let peers = self
            .map
            .links
            .working(&vnet.id)
            .filter(|link| link.near.is_none_or(|near| near.data.allows_access != Ok(false)));
        for member in peers.map(|link| link.remote).chain([vnet]) {
            parts.push(member.data.addresses().map_or_else(|_| living_in(&member.id), Into::into));
        }
        match self.user_routes(subnet) {
            Ok(user) => parts.extend(user.routes.iter().map(|route| self.destination(route).0)),
            Err(unread) => parts.push(self.unread_group(IpSet::any(), &unread)),
        }
        parts.extend(self.hub_routes(vnet).into_iter().map(|route| route.to));
        if let Err(unread) = self.map.links.all_peers_known(vnet) {
            parts.push(self.unread_group(IpSet::private(), &unread));
        }
        parts.extend(self.gateway_gap(vnet).map(|gap| learned(vnet, IpSet::private(), &gap)));
        parts.into_iter().collect()
    }

    pub(super) fn rules_of(&self, group: &Attached<'i, Bare>, direction: Direction) -> Known<RuleList<'i>> {
        self.inventory.security_rules.complete()?;
        let rules = self.inventory.security_rules.below(&group.object.id).map(|rule| (rule, None)).collect();
        Ok(RuleList {
            name: group.object.name.clone(),
            owner: &group.object.origin,
            link: Some(group.link),
            rules,
        }
        .sorted(direction))
    }

    pub(super) fn group_rules(&self, group: &Group<'i>, direction: Direction) -> Known<Option<RuleList<'i>>> {
        let group = group.as_ref().map_err(Clone::clone)?;
        group.as_ref().map(|group| self.rules_of(group, direction)).transpose()
    }

    /// A group's own rules and then Azure's default ones, on the way to `next`.
    fn group_filter(&mut self, group: &Group<'i>, traffic: Traffic, tag: &Addresses, next: HopId) -> HopId {
        let direction = if traffic == Traffic::Outbound { Direction::Outbound } else { Direction::Inbound };
        let list = match self.group_rules(group, direction) {
            Ok(None) => return next,
            Ok(Some(list)) => list,
            Err(unread) => {
                let unknown = Exit::unknown(unread.gap()).then(next);
                return self.stateful_filter(&Origin::new("security group"), Vec::new(), unknown, next);
            }
        };
        let mut rules = self.filter_rules(&list, tag, [next, next]);
        if traffic == Traffic::ToEndpoint {
            rules.iter_mut().for_each(|rule| rule.when.source_ports = PortSet::any());
        }
        let allow = |name: &str| Exit::to(next).noted(format!("{}/{name} allows", list.name));
        rules.push(
            Match { source: tag.clone(), ..Match::to(tag.clone()) }
                .then(allow("the default rule for VirtualNetwork")),
        );
        rules.push(match direction {
            Direction::Inbound => {
                Match::from(IpSet::from(PLATFORM)).then(allow("the default rule for AzureLoadBalancer"))
            }
            Direction::Outbound => Match::to(not_private()).then(allow("the default rule for Internet")),
        });
        let label = format!("no rule of {} allows it, so the default rule denies it", list.name);
        let otherwise = Exit::drop(Blame::new(&NSG_DENIES, list.owner, label).causes(list.link)).then(next);
        self.stateful_filter(list.owner, rules, otherwise, next)
    }

    /// The rules as a filter's. What they allow goes to `next`, and what they always allow to `past`.
    pub(super) fn filter_rules(
        &mut self,
        list: &RuleList<'i>,
        tag: &Addresses,
        [next, past]: [HopId; 2],
    ) -> Vec<FilterRule> {
        let lower = |(rule, doubt): &(&'i Object<SecurityRule>, Option<Arc<Blame>>)| {
            let title = list.title(rule);
            let exit = match &rule.data.access {
                Ok(Access::Allow) => Exit::to(next).noted(format!("{title} allows")),
                Ok(Access::AlwaysAllow) => Exit::to(past).noted(format!("{title} always allows")),
                Ok(Access::Deny) => Exit::drop(list.denial(rule, "it")).then(next),
                Err(unread) => Exit::unknown(unread.gap()).then(past),
            };
            self.rule_match(rule, doubt.clone(), tag).then(exit.written_at(&rule.origin))
        };
        list.rules.iter().map(lower).collect()
    }

    pub(super) fn rule_match(
        &mut self,
        rule: &Object<SecurityRule>,
        doubt: Option<Arc<Blame>>,
        tag: &Addresses,
    ) -> Match {
        let SecurityRule { priority, direction, protocols, source, destination, source_ports, ports, .. } =
            &rule.data;
        let gaps = [
            priority.as_ref().err(),
            direction.as_ref().err(),
            protocols.as_ref().err(),
            source_ports.as_ref().err(),
            ports.as_ref().err(),
        ];
        Match {
            source: self.condition(source, &rule.origin, tag),
            destination: self.condition(destination, &rule.origin, tag),
            protocols: protocols.clone().ok(),
            source_ports: source_ports.clone().unwrap_or_else(|_| PortSet::any()),
            ports: ports.clone().unwrap_or_else(|_| PortSet::any()),
            doubt: gaps.into_iter().flatten().next().map(|unread| unread.gap()).or(doubt),
            ..Match::default()
        }
    }
}
