//! Private Resolver's forwarding rules, as they apply in one VNet.

use std::cmp::Reverse;
use std::sync::Arc;

use willjoin_model::{Answer, Lookup, NamePattern, ServerChoice};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use super::dns::{ServerList, unknown_answer};
use crate::id;
use crate::inventory::{Attachment, ForwardingRule, Vnet, find};

/// A wildcard forwarding rule leaves Azure's own domains alone.
const RESERVED_DOMAINS: [&str; 3] = ["azure.com", "windows.net", "azure.net"];

type Rules = Vec<(NamePattern, Answer)>;

impl<'i> Lowering<'i> {
    pub(super) fn forwarding_rules(&mut self, vnet: &'i Object<Vnet>, public: &Answer) -> Known<Rules> {
        let inventory = self.inventory;
        inventory.ruleset_links.whole_for(&vnet.id)?;
        let mut found: Vec<(String, &Object<ForwardingRule>, &Object<Attachment>)> = Vec::new();
        for link in self.names.ruleset_links.possibly_of(&vnet.id) {
            link.data.target.clone()?;
            let ruleset =
                find(&inventory.rulesets, id::parent(&link.id), "forwarding ruleset", &link.origin)?;
            if !ruleset.is_managed() {
                return Err(Unread::part(&ruleset.origin, "a data source does not give a ruleset's rules"));
            }
            inventory.forwarding_rules.complete()?;
            for rule in
                inventory.forwarding_rules.below(&ruleset.id).filter(|rule| rule.data.is_enabled != Ok(false))
            {
                found.push((rule.data.domain.clone()?, rule, link));
            }
        }
        found.sort_by_key(|(domain, ..)| Reverse(domain.len()));
        let mut rules = Rules::new();
        for (domain, rule, link) in found {
            if domain == "." {
                rules
                    .extend(RESERVED_DOMAINS.map(|reserved| (NamePattern::domain(reserved), public.clone())));
            }
            let answer = self.forward(rule).unwrap_or_else(|unread| unknown_answer(&unread));
            // Resolvers of their own put the rule and the link among the causes of a loop.
            let answer = Lookup::Ask(
                self.answering(&rule.origin, answer.noted(format!("forwarding rule {}", rule.name))),
            );
            rules.push((
                NamePattern::domain(&domain),
                Lookup::Ask(self.answering(&link.origin, answer.into())).into(),
            ));
        }
        Ok(rules)
    }

    /// Sends a query on from the ruleset's outbound endpoint.
    fn forward(&mut self, rule: &'i Object<ForwardingRule>) -> Known<Answer> {
        rule.data.is_enabled.clone()?;
        let ruleset =
            find(&self.inventory.rulesets, id::parent(&rule.id), "forwarding ruleset", &rule.origin)?;
        let endpoint = ruleset
            .data
            .outbound_endpoints
            .clone()?
            .iter()
            .find_map(|endpoint| self.map.residents.find(endpoint));
        let endpoint = endpoint
            .ok_or_else(|| Unread::part(&ruleset.origin, "its outbound endpoint is not in the inputs"))?;
        let addr = self.addr_of(endpoint);
        let from = Arc::new(self.sender(endpoint.subnet, addr));
        let list = ServerList {
            servers: &rule.data.servers,
            written: &rule.origin,
            vnet: self.inventory.vnet_of(&endpoint.subnet.id),
        };
        Ok(Lookup::Forward(self.dns_client(&list, &from, ServerChoice::InOrder)).into())
    }
}
