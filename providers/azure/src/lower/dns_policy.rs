//! DNS security policies, which see every query that Azure DNS gets in a VNet.

use willjoin_model::{Answer, Blame, Effect, Lookup, NamePattern, Resolver};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use crate::id::{self, Id};
use crate::inventory::{Attachment, Vnet, find};
use crate::registry::DNS_POLICY_BLOCKS;

impl<'i> Lowering<'i> {
    /// The resolver that stands in front of a VNet's `view`.
    pub(super) fn behind_security_policy(&mut self, vnet: &Object<Vnet>, view: Resolver) -> Resolver {
        let Some(link) = self.policy_link(vnet).transpose() else { return view };
        let onward = Answer::from(Lookup::Ask(self.network.add_resolver(view)));
        let mut resolver = Resolver::always(&vnet.origin, onward.clone());
        // The rules ahead of a gap still decide.
        if let Err(unread) = link.and_then(|link| self.add_policy_rules(link, &onward, &mut resolver)) {
            resolver.otherwise = onward.with(Effect::Unknown(unread.gap()));
        }
        resolver
    }

    /// A VNet has at most one.
    fn policy_link(&self, vnet: &Object<Vnet>) -> Known<Option<&'i Object<Attachment>>> {
        let links = &self.inventory.dns_policy_links;
        for link in links.iter() {
            if link.data.target.clone()? == vnet.id {
                return Ok(Some(link));
            }
        }
        links.whole_for(&vnet.id).map(|()| None)
    }

    fn add_policy_rules(
        &self,
        link: &Object<Attachment>,
        onward: &Answer,
        resolver: &mut Resolver,
    ) -> Known<()> {
        let inventory = self.inventory;
        let policy =
            find(&inventory.dns_policies, id::parent(&link.id), "DNS security policy", &link.origin)?;
        inventory.dns_security_rules.complete()?;
        let rules = inventory
            .dns_security_rules
            .below(&policy.id)
            .map(|rule| Ok((rule.data.priority.clone()?, rule)));
        let mut rules = rules.collect::<Known<Vec<_>>>()?;
        rules.sort_by_key(|(priority, _)| *priority);
        let is_root = |list: &Id| {
            inventory
                .domain_lists
                .get(list)
                .is_some_and(|own| own.data.domains.iter().flatten().any(|domain| domain == "."))
        };
        let mut for_all =
            rules.iter().map(|(_, rule)| &rule.data).filter(|rule| rule.is_enabled != Ok(false));
        let blocks_all = for_all
            .find(|rule| rule.lists.iter().flatten().any(is_root))
            .is_some_and(|rule| rule.blocks != Ok(false));
        for (_, rule) in rules {
            if !rule.data.is_enabled.clone()? {
                continue;
            }
            for list in &rule.data.lists.clone()? {
                let list = find(&inventory.domain_lists, list, "domain list", &rule.origin)?;
                let answer = match rule.data.blocks.clone()? {
                    true => {
                        let blame = Blame::new(
                            &DNS_POLICY_BLOCKS,
                            &rule.origin,
                            format!("blocks the names of {}", list.name),
                        );
                        Answer::none(Effect::Drop(blame.causes([&list.origin, &link.origin]).into()))
                    }
                    // Azure also judges the names that a name is an alias of, and most of Microsoft's are aliases.
                    false if blocks_all => {
                        let label = "allows the name, but not the names that it may be an alias of";
                        onward.clone().with(Effect::Unknown(Unread::part(&rule.origin, label).gap()))
                    }
                    false => {
                        onward.clone().noted(format!("{} allows the names of {}", policy.name, list.name))
                    }
                };
                let domains = list.data.domains.clone()?;
                resolver
                    .rules
                    .extend(domains.iter().map(|domain| (NamePattern::domain(domain), answer.clone())));
            }
        }
        Ok(())
    }
}
