//! Network Firewall's stateful engine, as two filters: one for the handshake, which shows no host name,
//! and one for the first request.

use std::sync::Arc;

use willjoin_model::shared_rules::OPAQUE_HOP;
use willjoin_model::{
    Blame, Exit, FilterRule, HopId, HopKind, IpSet, Match, NamePattern, Origin, PortSet, Protocol,
};
use willjoin_records::{Known, Object, Unread, Written};

use super::Lowering;
use crate::inventory::{
    Address, Borrowed, DomainList, Find, Firewall, FirewallPolicy, RuleGroup, Rules, StatefulDefault,
    Variables,
};
use crate::registry::FIREWALL_DENIES;
use crate::suricata::{self, Stage};

/// Suricata tells protocols by their content. Here their ports stand in for that.
const PLAIN_PROTOCOLS: [(&str, u16); 4] = [("ssh", 22), ("dns", 53), ("http", 80), ("ntp", 123)];

struct StatefulRule {
    passes: bool,
    stage: Stage,
    when: Match,
    origin: Origin,
}

/// What a rule's variables stand for.
struct Scope<'a, 'i> {
    lowering: &'a Lowering<'i>,
    group: &'a Variables,
    policy: &'a Variables,
    /// The ranges of the firewall's VPC.
    home: &'a [Address],
    origin: &'a Origin,
}

impl<'i> Lowering<'i> {
    pub(super) fn stateful_engine(
        &mut self,
        firewall: &Object<Firewall>,
        object: &Object<Known<FirewallPolicy>>,
        onward: HopId,
    ) -> Known<HopId> {
        let policy = object.data.known()?;
        let home = self.inventory.ranges_of(self.vpc(firewall.data.vpc.known()?, &firewall.origin)?.vpc);
        let mut rules = Vec::new();
        if policy.inspects_tls {
            rules.extend(unread_rules(
                &object.origin,
                Blame::new(&OPAQUE_HOP, &object.origin, "TLS inspection is not modelled").into(),
            ));
        }
        for id in &policy.stateful_groups {
            let group = self.inventory.rule_groups.find(id, "rule group", &object.origin);
            match group.and_then(|group| Ok((group.data.known()?, &group.origin))) {
                Ok((group, origin)) => {
                    let scope = Scope {
                        lowering: self,
                        group: &group.variables,
                        policy: &policy.variables,
                        home: &home,
                        origin,
                    };
                    rules.extend(scope.rules(group, policy.has_strict_order));
                }
                // AWS's own groups list threats, and never pass anything.
                Err(unread) => rules.extend(
                    unread_rules(&object.origin, unread.gap())
                        .into_iter()
                        .filter(|rule| !rule.passes || !id.contains(":aws-managed:")),
                ),
            }
        }
        if !policy.has_strict_order {
            rules.sort_by_key(|rule| !rule.passes);
        }
        let default = if policy.has_strict_order { policy.stateful_default } else { StatefulDefault::Pass };
        let allowing =
            || rules.iter().filter(|rule| rule.passes && rule.when.names.is_some()).map(|rule| &rule.origin);
        let dropped = |blame: Blame| Exit::drop(blame.causes(allowing()).cause(&object.origin)).then(onward);
        let at_stage = |skipped: Stage, passed: &dyn Fn(&StatefulRule) -> HopId| -> Vec<FilterRule> {
            let exit = |rule: &StatefulRule| match rule.passes {
                true => Exit::to(passed(rule)).noted("a stateful rule passes it"),
                false => dropped(Blame::new(&FIREWALL_DENIES, &rule.origin, "drops it")),
            };
            let applying = rules.iter().filter(|rule| rule.stage != skipped);
            applying.map(|rule| rule.when.clone().then(exit(rule).written_at(&rule.origin))).collect()
        };

        let unmatched = Blame::new(
            &FIREWALL_DENIES,
            allowing().next().unwrap_or(&object.origin),
            "no rule passes it, and the default is to drop",
        );
        let otherwise = if default == StatefulDefault::Pass {
            Exit::to(onward)
        } else {
            dropped(unmatched.cause(&object.origin))
        };
        let request = HopKind::Filter {
            rules: at_stage(Stage::Handshake, &|_| onward),
            otherwise,
            replies: Some(onward),
        };
        let request = self.network.add(&object.origin, request);

        let early = Blame::new(
            &FIREWALL_DENIES,
            &object.origin,
            "aws:drop_strict drops the handshake, before any host name is seen",
        );
        let otherwise = if default == StatefulDefault::DropAll { dropped(early) } else { Exit::to(request) };
        let rules = at_stage(Stage::Established, &|rule| {
            if rule.stage == Stage::Handshake { request } else { onward }
        });
        Ok(self.network.add(&object.origin, HopKind::Filter { rules, otherwise, replies: Some(onward) }))
    }
}

/// Rules that may pass or drop anything.
fn unread_rules(origin: &Origin, gap: Arc<Blame>) -> [StatefulRule; 2] {
    let when = Match { doubt: Some(gap), ..Match::default() };
    [true, false].map(|passes| StatefulRule {
        passes,
        stage: Stage::Any,
        when: when.clone(),
        origin: origin.clone(),
    })
}

impl Scope<'_, '_> {
    fn rules(&self, group: &RuleGroup, has_strict_order: bool) -> Vec<StatefulRule> {
        match &group.rules {
            Rules::Stateless(_) => Vec::new(),
            Rules::Domains(list) => self.domain_rules(list, has_strict_order),
            Rules::Suricata(texts) => {
                let rules = texts.iter().flat_map(|(text, written)| {
                    suricata::parse(text).into_iter().map(move |rule| (rule, written))
                });
                let lower = |(rule, origin): (Option<suricata::Rule<'_>>, &Written)| match rule {
                    Some(rule) => self.suricata_rules(&rule, origin),
                    None => unread_rules(origin, not_modelled(origin)).into(),
                };
                rules.flat_map(lower).collect()
            }
        }
    }

    fn domain_rules(&self, list: &DomainList, has_strict_order: bool) -> Vec<StatefulRule> {
        let Some(passes) = list.allows else { return Vec::new() };
        let pattern = |domain: &String| {
            domain
                .strip_prefix('.')
                .map_or_else(|| NamePattern::Exact(domain.as_str().into()), NamePattern::domain)
        };
        let names: Arc<[NamePattern]> = list.domains.iter().flatten().map(pattern).collect();
        let unread = list.domains.iter().find_map(|domain| domain.as_ref().err()).map(Unread::gap);
        let undocumented = Unread::value(
            &list.written,
            "whether an allow list denies other names in strict order is not documented",
        );
        let mut rules = Vec::new();
        for (protocol, _) in [("tls", list.covers_tls), ("http", list.covers_http)]
            .into_iter()
            .filter(|(_, is_covered)| *is_covered)
        {
            let Some(all) = self.header(protocol, ["$HOME_NET", "any"], ["$EXTERNAL_NET", "any"]) else {
                continue;
            };
            let doubted = |gap: Option<Arc<Blame>>| Match { doubt: gap.or(all.doubt.clone()), ..all.clone() };
            let listed = [Match { names: Some(names.clone()), ..all.clone() }]
                .into_iter()
                .chain(unread.clone().map(|gap| doubted(Some(gap))));
            let others = passes.then(|| (false, doubted(has_strict_order.then(|| undocumented.gap()))));
            let rule = |(passes, when)| StatefulRule {
                passes,
                stage: Stage::Established,
                when,
                origin: list.written.0.clone(),
            };
            rules.extend(listed.map(|when| (passes, when)).chain(others).map(rule));
        }
        rules
    }

    fn suricata_rules(&self, rule: &suricata::Rule<'_>, origin: &Origin) -> Vec<StatefulRule> {
        let directions =
            [(rule.from, rule.to)].into_iter().chain(rule.is_two_way.then_some((rule.to, rule.from)));
        let is_transport = ["ip", "tcp", "udp"].contains(&&*rule.protocol);
        let stage = if is_transport { rule.stage } else { Stage::Established };
        let mut matches = Vec::new();
        for mut when in directions.filter_map(|(from, to)| self.header(&rule.protocol, from, to)) {
            when.doubt = when.doubt.or(rule.is_doubtful.then(|| not_modelled(origin)));
            let Some(test) = &rule.name else {
                matches.push(when);
                continue;
            };
            let patterns = Some([test.pattern.clone()].into());
            let loosely = Match { doubt: Some(not_modelled(origin)), ..when.clone() };
            matches.extend(match (test.is_negated, test.is_unanchored) {
                (false, false) => vec![Match { names: patterns, ..when }],
                (false, true) => vec![Match { names: patterns, ..when }, loosely],
                (true, false) => vec![Match { except_names: patterns, ..when }],
                (true, true) => vec![Match { except_names: patterns, ..loosely }],
            });
        }
        matches
            .into_iter()
            .map(|when| StatefulRule { passes: rule.passes, stage, when, origin: origin.clone() })
            .collect()
    }

    /// `None` for a protocol that no node speaks. A part that cannot be worked out matches anything, with a doubt.
    fn header(
        &self,
        protocol: &str,
        [source, source_ports]: [&str; 2],
        [destination, ports]: [&str; 2],
    ) -> Option<Match> {
        let plain: PortSet = PLAIN_PROTOCOLS.iter().map(|(_, port)| PortSet::from(*port)).collect();
        let (protocols, spoken_on) = match protocol {
            "ip" => (None, PortSet::any()),
            "tcp" => (Some(vec![Protocol::Tcp]), PortSet::any()),
            "udp" => (Some(vec![Protocol::Udp]), PortSet::any()),
            "tls" => (Some(vec![Protocol::Tcp]), PortSet::any().minus(&plain)),
            _ => (None, PLAIN_PROTOCOLS.iter().find(|(name, _)| *name == protocol)?.1.into()),
        };
        let (addresses, numbers) = (
            [source, destination].map(|list| self.addresses(list)),
            [source_ports, ports].map(|list| self.ports(list)),
        );
        let is_known = addresses.iter().all(Option::is_some) && numbers.iter().all(Option::is_some);
        let [source, destination] = addresses.map(|set| set.unwrap_or_else(IpSet::any).into());
        let [source_ports, ports] = numbers.map(|set| set.unwrap_or_else(PortSet::any));
        let doubt = (!is_known)
            .then(|| Unread::value(self.origin, "an address or port of a rule is not known").gap());
        Some(Match {
            source,
            destination,
            protocols,
            source_ports,
            ports: ports.intersection(&spoken_on),
            doubt,
            ..Match::default()
        })
    }

    fn addresses(&self, list: &str) -> Option<IpSet> {
        let literal = |addresses: &[Address]| -> Option<IpSet> {
            let sets = addresses.iter().map(|address| self.lowering.addresses(address, self.origin));
            sets.map(|set| set.groups.is_empty().then_some(set.literal)).collect()
        };
        let home = || literal(self.policy.addresses.get("HOME_NET").map_or(self.home, Vec::as_slice));
        let term = |term: &&str| match (term.strip_prefix(['$', '@']), term.eq_ignore_ascii_case("any")) {
            (Some(name), _) => match (self.group.addresses.get(name), name) {
                (Some(own), _) => literal(own),
                (None, "HOME_NET") => home(),
                (None, "EXTERNAL_NET") => Some(IpSet::any().minus(&home()?)),
                (None, _) => None,
            },
            (None, true) => Some(IpSet::any()),
            (None, false) => IpSet::parse(term),
        };
        let [included, excluded] =
            suricata::terms(list).map(|terms| terms.iter().map(term).collect::<Option<IpSet>>());
        Some(Some(included?).filter(|set| !set.is_empty()).unwrap_or_else(IpSet::any).minus(&excluded?))
    }

    fn ports(&self, list: &str) -> Option<PortSet> {
        let literal = |term: &str| match term.split_once(':') {
            _ if term.eq_ignore_ascii_case("any") => Some(PortSet::any()),
            Some((first, last)) => {
                let end = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
                Some(PortSet::from_ranges([end(first, 0)?..=end(last, u16::MAX)?]))
            }
            None => PortSet::parse(term),
        };
        let term = |term: &&str| match term.strip_prefix('$') {
            Some(name) => self.group.ports.get(name)?.iter().map(|term| literal(term)).collect(),
            None => literal(term),
        };
        let [included, excluded] =
            suricata::terms(list).map(|terms| terms.iter().map(term).collect::<Option<PortSet>>());
        Some(Some(included?).filter(|set| !set.is_empty()).unwrap_or_else(PortSet::any).minus(&excluded?))
    }
}

fn not_modelled(origin: &Origin) -> Arc<Blame> {
    Blame::new(&OPAQUE_HOP, origin, "has a Suricata rule that willjoin does not fully model").into()
}
