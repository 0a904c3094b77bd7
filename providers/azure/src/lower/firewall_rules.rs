//! Azure Firewall's rules in the order that it tries them, and what to blame when none allows a flow.

use std::sync::Arc;

use willjoin_model::{Blame, Exit, FilterRule, HopId, IpSet, Match, Origin};
use willjoin_records::{Change, Known, Object, Unread};

use super::firewall_matches::AKS_TAG;
use super::{Lowering, blame_all};
use crate::id;
use crate::inventory::{Address, Firewall, FirewallRule, RuleCollection, RuleGroup};
use crate::registry::FIREWALL_DENIES;

/// One rule, with what it takes from its collection.
pub(super) struct Placed<'i> {
    pub(super) rule: &'i FirewallRule,
    pub(super) title: String,
    /// Why its place in the order is not known.
    pub(super) doubt: Option<Arc<Blame>>,
    /// What a match leads to.
    pub(super) exit: Exit,
}

/// Everything that holds rules for one firewall.
struct RuleBook<'i> {
    /// Each group with its policy's depth, a parent's being lower.
    groups: Vec<(usize, &'i Object<RuleGroup>)>,
    deleted: Vec<&'i Object<RuleGroup>>,
    /// The policy and the firewall.
    owners: Vec<&'i Origin>,
    /// An error when there may be further groups.
    is_whole: Known<()>,
}

impl<'i> Lowering<'i> {
    /// The rules and the default. What a network rule allows goes to `routed`, and what an application
    /// rule allows to `proxied`.
    pub(super) fn firewall_rules(
        &mut self,
        firewall: &'i Object<Firewall>,
        routed: HopId,
        proxied: HopId,
    ) -> (Vec<FilterRule>, Exit) {
        let book = match self.rule_book(firewall) {
            Ok(book) => book,
            Err(unread) => return (Vec::new(), Exit::unknown(unread.gap())),
        };
        let names = self.firewall_names(firewall);
        let unknown = |unread: &Unread| vec![Match::default().then(Exit::unknown(unread.gap()))];
        let network = book.in_order(|group| &group.network, routed);
        let mut rules = Vec::new();
        for placed in &network {
            rules.extend(placed.as_ref().map_or_else(unknown, |placed| self.network_rule(placed, &names)));
        }
        for placed in &book.in_order(|group| &group.application, proxied) {
            rules
                .extend(placed.as_ref().map_or_else(unknown, |placed| self.application_rule(placed, &names)));
        }
        if let Err(unread) = &book.is_whole {
            return (rules, Exit::unknown(unread.gap()));
        }

        // The rest is the default deny, blamed on whatever was likeliest meant to allow the flow.
        let deny = |blame: Blame| Exit::drop(blame.causes(book.owners.iter().copied())).then(routed);
        let dead = network.iter().flatten().filter_map(|placed| self.dead_names(placed, &names));
        rules.extend(dead.map(|(when, blame)| when.then(deny(blame))));
        let suspects = book.suspects();
        for &group in &suspects {
            let sources: Vec<_> = sources(&group.data).cloned().map(Ok).collect();
            let sources = self.condition(&sources, &group.origin, &IpSet::private().into());
            rules.push(Match::from(sources).then(deny(self.omission(firewall, Some(group)))));
        }
        // Whatever is left comes from a source that no rule has.
        let mut blame = self.omission(firewall, suspects.first().copied());
        if let Some(rule) =
            suspects.first().and_then(|group| group.data.allowing_rules().find(|rule| is_about_aks(rule)))
        {
            blame.label = format!("no rule of {} has the nodes among its sources", firewall.name);
            blame = blame.fix(format!(
                "add the nodes' range to the sources of {}, and of the other rules for AKS",
                rule.name
            ));
        }
        (rules, deny(blame))
    }

    fn rule_book(&self, firewall: &'i Object<Firewall>) -> Known<RuleBook<'i>> {
        let table = &self.inventory.rule_groups;
        table.complete()?;
        let policies = self.policies(firewall).collect::<Known<Vec<_>>>()?;
        if policies.is_empty() && !firewall.is_managed() {
            return Err(Unread::part(&firewall.origin, "a data source does not give a firewall's rules"));
        }
        let mut holders: Vec<_> = policies.iter().rev().map(|policy| &policy.id).collect();
        holders.extend(policies.is_empty().then_some(&firewall.id));
        let at_depth =
            |(depth, holder): (usize, &&id::Id)| table.below(holder).map(move |group| (depth, group));
        let looked_up = policies.iter().find(|policy| !policy.is_managed());
        Ok(RuleBook {
            groups: holders.iter().enumerate().flat_map(at_depth).collect(),
            deleted: holders.iter().flat_map(|holder| table.deleted_below(holder)).collect(),
            owners: policies
                .first()
                .map(|policy| &policy.origin)
                .into_iter()
                .chain([&firewall.origin])
                .collect(),
            is_whole: looked_up.map_or(Ok(()), |policy| {
                Err(Unread::part(&policy.origin, "a data source does not give a policy's rules"))
            }),
        })
    }

    /// Blames a group, and the first IP group that it takes sources from, for leaving a flow out.
    fn omission(&self, firewall: &Object<Firewall>, group: Option<&Object<RuleGroup>>) -> Blame {
        let mut owners = group.into_iter().flat_map(|group| sources(&group.data)).filter_map(Address::owner);
        let ip_group = owners.find_map(|owner| self.inventory.ip_groups.get(owner));
        let causes = group.map(|group| &group.origin).into_iter().chain(ip_group.map(|group| &group.origin));
        blame_all(&FIREWALL_DENIES, causes, format!("no rule of {} allows it", firewall.name))
    }
}

impl<'i> RuleBook<'i> {
    /// The groups that allow something: first those that the plan changes, then those that name AKS's hosts.
    fn suspects(&self) -> Vec<&'i Object<RuleGroup>> {
        let groups = self.groups.iter().map(|(_, group)| group).chain(&self.deleted).copied();
        let mut suspects: Vec<_> =
            groups.filter(|group| group.data.allowing_rules().next().is_some()).collect();
        let is_changed = |group: &Object<RuleGroup>| matches!(group.change, Change::Update | Change::Delete);
        suspects
            .sort_by_cached_key(|group| (!is_changed(group), !group.data.allowing_rules().any(is_about_aks)));
        suspects
    }

    /// The rules of one type, or the gaps that hide some. What they allow goes to `next`.
    fn in_order(
        &self,
        of_type: impl Fn(&'i RuleGroup) -> &'i Known<Vec<RuleCollection>>,
        next: HopId,
    ) -> Vec<Known<Placed<'i>>> {
        let mut all = Vec::new();
        for &(depth, group) in &self.groups {
            let order = |collection: Option<u32>| (depth, group.data.priority.clone().ok(), collection);
            let collections = of_type(&group.data);
            all.extend(collections.as_ref().err().map(|unread| (order(None), Err(unread.clone()))));
            for collection in collections.iter().flatten() {
                let order = order(collection.priority.clone().ok());
                all.extend(collection.rules.as_ref().err().map(|unread| (order, Err(unread.clone()))));
                let rules = collection.rules.iter().flatten();
                all.extend(rules.map(|rule| (order, Ok(self.place(group, collection, rule, next)))));
            }
        }
        all.sort_by_key(|(order, _)| *order);
        all.into_iter().map(|(_, rule)| rule).collect()
    }

    fn place(
        &self,
        group: &Object<RuleGroup>,
        collection: &RuleCollection,
        rule: &'i FirewallRule,
        next: HopId,
    ) -> Placed<'i> {
        let title = format!("{}/{}", collection.name, rule.name);
        let exit = match &collection.allows {
            Ok(true) => Exit::to(next).noted(format!("{}/{title} allows", id::name(id::parent(&group.id)))),
            Ok(false) => {
                let blame = Blame::new(&FIREWALL_DENIES, &rule.written, format!("{title} denies it"));
                let fix = "narrow this rule, or allow these hosts in a rule that comes before it";
                Exit::drop(blame.causes(self.owners.iter().copied()).fix(fix)).then(next)
            }
            Err(unread) => Exit::unknown(unread.gap()).then(next),
        };
        let doubt = group.data.priority.as_ref().and(collection.priority.as_ref()).err().map(Unread::gap);
        Placed { rule, title, doubt, exit: exit.written_at(&rule.written) }
    }
}

/// The senders that a group allows something.
fn sources(group: &RuleGroup) -> impl Iterator<Item = &Address> {
    group.allowing_rules().flat_map(|rule| rule.source.iter().flatten())
}

fn is_about_aks(rule: &FirewallRule) -> bool {
    let mut names = rule.fqdns.iter().chain(&rule.fqdn_tags).flatten();
    names.any(|name| name == AKS_TAG || name.contains("azmk8s") || name.contains("mcr."))
}
