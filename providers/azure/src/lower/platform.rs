//! The metadata service and Azure DNS, which ignore routes and ordinary rules.
//!
//! Only a deny to their own tag blocks them. The corners that nobody has documented are warnings.

use willjoin_model::{Addresses, Effect, Exit, FilterRule, HopId, IpSet, Match, PortSet};
use willjoin_records::{Known, Object};

use super::Lowering;
use super::addresses::{METADATA, PLATFORM};
use super::security::{Group, RuleList};
use crate::inventory::{Access, Address, Direction, SecurityRule, Subnet};

const DNS_PORT: u16 = 53;

/// How far a deny to a platform tag can be relied on to drop.
#[derive(Clone, Copy)]
enum Denial {
    /// It drops, unless an earlier rule allows the address. That one leads to this hop instead.
    Certain {
        shielded: HopId,
    },
    Doubtful,
}

impl<'i> Lowering<'i> {
    pub(super) fn platform_filter(
        &mut self,
        subnet: &'i Object<Subnet>,
        group: &Group<'i>,
        tag: &Addresses,
    ) -> HopId {
        let outside = self.outside;
        let past_admin = match self.group_rules(group, Direction::Outbound) {
            Ok(None) => outside,
            Ok(Some(list)) => {
                let shielded = self.platform_rules(&list, tag, Denial::Doubtful, outside);
                self.platform_rules(&list, tag, Denial::Certain { shielded }, outside)
            }
            Err(unread) => {
                self.stateful_filter(&subnet.origin, Vec::new(), Exit::unknown(unread.gap()), outside)
            }
        };
        match self.admin_rules(subnet, Direction::Outbound) {
            Ok(Some(list)) => self.platform_rules(&list, tag, Denial::Doubtful, past_admin),
            _ => past_admin,
        }
    }

    fn platform_rules(&mut self, list: &RuleList<'i>, tag: &Addresses, denial: Denial, next: HopId) -> HopId {
        let mut rules = Vec::new();
        for (rule, doubt) in &list.rules {
            let when = self.rule_match(rule, doubt.clone(), tag);
            let judge = Judge { list, rule, denial, next };
            rules.extend(rule.data.destination.iter().filter_map(|to| judge.rule_for(to, &when)));
        }
        self.stateful_filter(list.owner, rules, Exit::to(next), next)
    }
}

/// One rule, as it bears on the platform's addresses.
struct Judge<'a, 'i> {
    list: &'a RuleList<'i>,
    rule: &'i Object<SecurityRule>,
    denial: Denial,
    next: HopId,
}

impl Judge<'_, '_> {
    /// `None` when this destination of the rule has no bearing.
    fn rule_for(&self, destination: &Known<Address>, when: &Match) -> Option<FilterRule> {
        let (to, ports, exit) = match (destination, &self.rule.data.access, self.denial) {
            (Ok(Address::Tag(tag)), ..) if tag == "azureplatformimds" => {
                (METADATA.into(), PortSet::any(), self.at_tag())
            }
            (Ok(Address::Tag(tag)), ..) if tag == "azureplatformdns" => {
                (PLATFORM.into(), DNS_PORT.into(), self.at_tag())
            }
            (Ok(Address::Literal(named)), Ok(Access::Allow), Denial::Certain { shielded }) => {
                (named.clone(), PortSet::any(), Exit::to(shielded))
            }
            (Ok(Address::Literal(named)), Ok(Access::Deny), _) if !named.overlaps(&IpSet::private()) => {
                (named.clone(), PortSet::any(), self.risk("the platform's address"))
            }
            (Err(unread), Ok(Access::Deny) | Err(_), Denial::Certain { .. }) => {
                (IpSet::any(), PortSet::any(), Exit::unknown(unread.gap()))
            }
            _ => return None,
        };
        let when = Match { destination: to.into(), ports: when.ports.intersection(&ports), ..when.clone() };
        Some(when.then(exit.written_at(&self.rule.origin)))
    }

    fn at_tag(&self) -> Exit {
        match (&self.rule.data.access, self.denial) {
            (Ok(Access::Deny), Denial::Certain { .. }) => {
                Exit::drop(self.list.denial(self.rule, "the platform's own tag"))
            }
            (Ok(Access::Deny), Denial::Doubtful) => self.risk("the platform's own tag"),
            (Ok(_), _) => Exit::to(self.next),
            (Err(unread), _) => Exit::unknown(unread.gap()),
        }
    }

    fn risk(&self, what: &str) -> Exit {
        let what = format!("{what}; whether that blocks it is not documented");
        Exit::to(self.next).with(Effect::Risk(self.list.denial(self.rule, &what)))
    }
}
