//! Route 53 Resolver DNS Firewall, which sees the queries that Amazon's resolver gets.

use willjoin_model::{Answer, Blame, Effect, Holds, Lookup, Name, NamePattern, Origin, Resolver, ResolverId};
use willjoin_records::{Known, Unread};

use super::dns::undecided;
use super::{Lowering, VpcHops};
use crate::inventory::{Borrowed, DnsRule, Find};
use crate::registry::DNS_FIREWALL_BLOCKS;

/// A name such as those that AWS's host names are aliases of.
const LIKELY_ALIAS: &str = "*.amazonaws.com";

impl<'i> Lowering<'i> {
    /// The resolver that stands in front of a VPC's `view`.
    pub(super) fn dns_firewall(&self, hops: VpcHops<'i>, view: ResolverId) -> Known<Resolver> {
        let onward = Answer::from(Lookup::Ask(view));
        let written = self.dns_rules(hops)?;
        let mut lists = Vec::new();
        for (origin, rule) in &written {
            let list = self.inventory.domain_lists.find(&rule.list, "domain list", origin);
            lists.push(list.and_then(|list| {
                Ok((
                    list,
                    list.data.known()?.iter().map(|domain| NamePattern::glob(domain)).collect::<Vec<_>>(),
                ))
            }));
        }
        let entries =
            || written.iter().zip(&lists).filter_map(|(rule, list)| Some((rule, list.as_ref().ok()?)));
        let alias = Name::parse(LIKELY_ALIAS);
        let for_alias = entries()
            .find(|(_, (_, patterns))| patterns.iter().any(|pattern| pattern.holds(&alias) == Holds::Yes));
        let blocks_aliases =
            for_alias.map_or_else(|| lists.iter().any(Result::is_err), |((_, rule), _)| rule.blocks);
        let allow_lists =
            || entries().filter(|((_, rule), _)| !rule.blocks).map(|(_, (list, _))| &list.origin);

        let mut resolver = Resolver::always(&hops.vpc.origin, onward.clone());
        for ((origin, rule), list) in written.iter().zip(&lists) {
            let (list, patterns) = match list {
                Ok(found) => found,
                Err(unread) => return Ok(Resolver { otherwise: undecided(unread), ..resolver }),
            };
            let answer = match (rule.blocks, blocks_aliases && !rule.trusts_aliases) {
                (true, _) => {
                    let blame = Blame::new(
                        &DNS_FIREWALL_BLOCKS,
                        origin,
                        format!("blocks the names of {}", list.name),
                    );
                    Answer::none(Effect::Drop(blame.causes(allow_lists().take(1)).cause(&list.origin).into()))
                }
                (false, true) => {
                    let gap = Unread::value(
                        origin,
                        "allows the name, but not the names that it may be an alias of",
                    );
                    onward.clone().with(Effect::Unknown(gap.gap()))
                }
                (false, false) => {
                    onward.clone().noted(format!("DNS Firewall allows the names of {}", list.name))
                }
            };
            resolver.rules.extend(patterns.iter().map(|pattern| (pattern.clone(), answer.clone())));
        }
        Ok(resolver)
    }

    /// A VPC's rules, in the order of their groups' priorities and then their own.
    fn dns_rules(&self, hops: VpcHops<'i>) -> Known<Vec<(&'i Origin, &'i DnsRule)>> {
        let inventory = self.inventory;
        let mut rules = Vec::new();
        for link in inventory.dns_rule_group_links.all_below(&hops.vpc.id)? {
            let (priority, group) = link.data.known()?;
            inventory.dns_rule_groups.find_whole(group, "DNS Firewall rule group", &link.origin)?;
            for object in inventory.dns_rules.all_below(group)? {
                rules.push((*priority, &object.origin, object.data.known()?));
            }
        }
        rules.sort_by_key(|(group, _, rule)| (*group, rule.priority));
        Ok(rules.into_iter().map(|(_, origin, rule)| (origin, rule)).collect())
    }
}
