//! Azure Firewall's rules, in the order that it tries them.

use std::sync::{Arc, LazyLock};

use willjoin_inventory::{Change, Known, Object, Unread};
use willjoin_model::{
    Addresses, Blame, Effect, Exit, FilterRule, HopId, IpSet, Match, NamePattern, Origin, PortSet,
};

use super::Lowering;
use super::next_hop::Found;
use crate::cloud::{Cloud, Feature};
use crate::id;
use crate::inventory::{Address, Firewall, FirewallRule, RuleCollection, RuleGroup};
use crate::registry::{FIREWALL_DENIES, FQDN_RULE_UNRELIABLE, TLS_INSPECTED};

const AKS_TAG: &str = "azurekubernetesservice";

type Patterns = Arc<[NamePattern]>;

/// The catalogued hosts of some features, in any region of any cloud.
fn catalogue(wanted: impl Fn(Feature) -> bool) -> Vec<NamePattern> {
    let hosts = Cloud::ALL.into_iter().flat_map(Cloud::hosts).filter(|host| wanted(host.feature));
    hosts
        .flat_map(|host| host.fallback.into_iter().chain([host.name]))
        .map(|name| NamePattern::glob(&name.replace("{region}", "*")))
        .collect()
}

fn api_servers() -> impl Iterator<Item = NamePattern> {
    Cloud::ALL.into_iter().map(|cloud| NamePattern::domain(cloud.api_domain()))
}

fn is_core(feature: Feature) -> bool {
    matches!(feature, Feature::Bootstrap | Feature::UbuntuUpdates)
}

static API_SERVERS: LazyLock<Patterns> = LazyLock::new(|| api_servers().collect());
static CORE_HOSTS: LazyLock<Patterns> = LazyLock::new(|| api_servers().chain(catalogue(is_core)).collect());
static ADD_ON_HOSTS: LazyLock<Patterns> = LazyLock::new(|| catalogue(|feature| !is_core(feature)).into());
static ALL_HOSTS: LazyLock<Patterns> = LazyLock::new(|| api_servers().chain(catalogue(|_| true)).collect());

/// Web categories that Microsoft's own hosts may be filed under.
const BROAD_CATEGORIES: [&str; 5] =
    ["computersandtechnology", "business", "downloadsites", "general", "uncategorized"];

/// One rule, with what it takes from its collection.
struct Placed<'i> {
    rule: &'i FirewallRule,
    title: String,
    /// Why its place in the order is not known.
    doubt: Option<Arc<Blame>>,
    /// What a match leads to.
    exit: Exit,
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
        let (groups, owners) = match self.rule_groups(firewall) {
            Ok(found) => found,
            Err(unread) => return (Vec::new(), Exit::unknown(unread.gap())),
        };
        let mut rules = Vec::new();
        for placed in placed_rules(&groups, |group| &group.network, &owners, routed) {
            rules.extend(placed.map_or_else(unknown, |placed| self.network_rule(firewall, &placed)));
        }
        for placed in placed_rules(&groups, |group| &group.application, &owners, proxied) {
            rules.extend(placed.map_or_else(unknown, |placed| self.application_rule(&placed)));
        }

        let deny = |first: Option<&Origin>| {
            let causes: Vec<&Origin> = first.into_iter().chain(owners.iter().copied()).collect();
            let label = format!("no rule of {} allows it", firewall.name);
            Exit::drop(
                Blame::new(&FIREWALL_DENIES, causes.first().unwrap_or(&&firewall.origin), label)
                    .causes(causes),
            )
            .then(routed)
        };
        // What nothing allows is blamed on the group that was likeliest meant to.
        let mut suspects: Vec<_> =
            groups.iter().map(|(_, group)| *group).chain(self.deleted_groups(firewall)).collect();
        suspects.sort_by_key(|group| {
            (!matches!(group.change, Change::Update | Change::Delete), !is_about_aks(&group.data))
        });
        suspects.retain(|group| allowing_rules(&group.data).next().is_some());
        for group in suspects.iter().filter(|_| suspects.len() > 1) {
            let sources = allowing_rules(&group.data).flat_map(|rule| rule.source.iter().flatten());
            let literal =
                sources.filter_map(
                    |source| if let Address::Literal(set) = source { Some(set.clone()) } else { None },
                );
            rules.push(Match::from(literal.collect::<IpSet>()).then(deny(Some(&group.origin))));
        }
        (rules, deny(suspects.first().map(|group| &group.origin)))
    }

    /// Each group with its policy's depth, a parent's being lower, and the policy and firewall to blame.
    fn rule_groups(
        &self,
        firewall: &'i Object<Firewall>,
    ) -> Known<(Vec<(usize, &'i Object<RuleGroup>)>, Vec<&'i Origin>)> {
        let table = &self.inventory.rule_groups;
        table.complete()?;
        let policies = self.policies(firewall).collect::<Known<Vec<_>>>()?;
        if policies.is_empty() && !firewall.is_managed() {
            return Err(Unread::part(&firewall.origin, "a data source does not give a firewall's rules"));
        }
        let holders =
            policies.iter().rev().map(|policy| &policy.id).chain(policies.is_empty().then_some(&firewall.id));
        let groups = holders
            .enumerate()
            .flat_map(|(depth, holder)| table.below(holder).map(move |group| (depth, group)));
        Ok((
            groups.collect(),
            policies.first().map(|policy| &policy.origin).into_iter().chain([&firewall.origin]).collect(),
        ))
    }

    fn deleted_groups(&self, firewall: &'i Object<Firewall>) -> Vec<&'i Object<RuleGroup>> {
        let holders = self.policies(firewall).flatten().map(|policy| &policy.id).chain([&firewall.id]);
        holders.flat_map(|holder| self.inventory.rule_groups.deleted_below(holder)).collect()
    }

    /// A rule's conditions other than its destination.
    fn common(&mut self, placed: &Placed<'_>) -> Match {
        let FirewallRule { protocols, ports, source, written, .. } = placed.rule;
        let gap = protocols.as_ref().err().or(ports.as_ref().err()).map(Unread::gap);
        Match {
            source: self.condition(source, written, &IpSet::private().into()),
            protocols: protocols.clone().ok(),
            ports: ports.clone().unwrap_or_else(|_| PortSet::any()),
            doubt: gap.or(placed.doubt.clone()),
            ..Match::default()
        }
    }

    fn network_rule(&mut self, firewall: &'i Object<Firewall>, placed: &Placed<'_>) -> Vec<FilterRule> {
        let (common, rule) = (self.common(placed), placed.rule);
        let destination = self.condition(&rule.addresses, &rule.written, &IpSet::private().into());
        let mut rules = vec![Match { destination, ..common.clone() }.then(placed.exit.clone())];
        for when in by_name(&common, &rule.fqdns) {
            let risk = |label: &str| match placed.exit.effect {
                Effect::None => Effect::Risk(
                    Blame::new(&FQDN_RULE_UNRELIABLE, &rule.written, format!("{} {label}", placed.title))
                        .into(),
                ),
                ref other => other.clone(),
            };
            match self.firewall_dns(firewall) {
                // Without the proxy the firewall has resolved nothing, and the rule matches nothing.
                Ok((dns, _)) if !dns.is_proxy => continue,
                Ok(_) => {}
                Err(unread) => rules.push(when.clone().then(Exit::unknown(unread.gap()))),
            }
            let unproxied = placed.exit.clone().with(risk("names a host that these nodes resolve elsewhere"));
            let strangers = self.networks_resolving_elsewhere(firewall);
            rules.push(
                Match { source: when.source.literal.intersection(&strangers).into(), ..when.clone() }
                    .then(unproxied),
            );
            rules.push(when.then(placed.exit.clone()));
        }
        rules
    }

    /// The addresses of the VNets that do not use this firewall for DNS.
    fn networks_resolving_elsewhere(&self, firewall: &Object<Firewall>) -> IpSet {
        let is_this = |found| match found {
            Found::Resident(resident, _) => resident.tenant.identity().0 == &*firewall.id,
            Found::HubFirewall(found) => found.id == firewall.id,
            Found::Unknown(_) => true,
            Found::Vacant(..) | Found::Elsewhere(_) => false,
        };
        let strangers =
            self.inventory.vnets.iter().filter(|vnet| match self.inventory.dns_servers_of(vnet) {
                Ok(Some(setting)) => !setting
                    .data
                    .servers
                    .iter()
                    .all(|server| is_this(self.locate(vnet, server, &setting.origin))),
                Ok(None) => true,
                Err(_) => false,
            });
        strangers.filter_map(|vnet| vnet.data.addresses().ok()).collect()
    }

    fn application_rule(&mut self, placed: &Placed<'_>) -> Vec<FilterRule> {
        let (common, rule) = (self.common(placed), placed.rule);
        let doubted = |names: Option<&Patterns>, except: Option<&Patterns>, what: &str| {
            let doubt = Unread::part(&rule.written, format!("the hosts of {what} are not published")).gap();
            let names = names.cloned().unwrap_or_else(|| [NamePattern::glob("*")].into());
            Match { names: Some(names), except_names: except.cloned(), doubt: Some(doubt), ..common.clone() }
        };
        let mut matches: Vec<(Match, Option<&str>)> =
            by_name(&common, &rule.fqdns).into_iter().map(|when| (when, None)).collect();
        for tag in &rule.fqdn_tags {
            let named = |names: &Patterns| Match { names: Some(names.clone()), ..common.clone() };
            matches.extend(match tag.as_deref() {
                Ok(AKS_TAG) => vec![
                    (named(&CORE_HOSTS), None),
                    (
                        named(&ADD_ON_HOSTS),
                        Some("the FQDN tag AzureKubernetesService covers the add-ons' hosts"),
                    ),
                ],
                Ok("windowsupdate") => {
                    vec![(named(&catalogue(|feature| feature == Feature::Windows).into()), None)]
                }
                Ok(tag) => vec![(doubted(None, Some(&ALL_HOSTS), &format!("the FQDN tag {tag}")), None)],
                Err(unread) => vec![(Match { doubt: Some(unread.gap()), ..common.clone() }, None)],
            });
        }
        for category in &rule.web_categories {
            let is_narrow = category.as_deref().is_ok_and(|category| !BROAD_CATEGORIES.contains(&category));
            matches.push((doubted(None, is_narrow.then_some(&ALL_HOSTS), "a web category"), None));
        }
        for url in &rule.urls {
            let (host, path) =
                url.as_deref().map_or(("*", "?"), |url| url.split_once('/').unwrap_or((url, "")));
            let host: Patterns = [NamePattern::glob(host)].into();
            let whole_host = Match { names: Some(host.clone()), ..common.clone() };
            matches.push((
                if matches!(path, "" | "*") {
                    whole_host
                } else {
                    doubted(Some(&host), None, "a URL's path")
                },
                None,
            ));
        }
        if matches.is_empty() {
            let destination = self.condition(&rule.addresses, &rule.written, &Addresses::default());
            matches.push((Match { destination, ..common }, None));
        }
        let lower = |(when, assumption): (Match, Option<&str>)| match (&placed.exit.effect, assumption) {
            (Effect::None, _) if rule.inspects_tls != Ok(false) => inspected(when, placed),
            (Effect::None, Some(assumption)) => {
                vec![when.then(placed.exit.clone().with(Effect::Assume(assumption.into())))]
            }
            _ => vec![when.then(placed.exit.clone())],
        };
        matches.into_iter().flat_map(lower).collect()
    }
}

/// The rules of one type in order, or the gap that hides some.
fn placed_rules<'i>(
    groups: &[(usize, &'i Object<RuleGroup>)],
    of_type: impl Fn(&'i RuleGroup) -> &'i Known<Vec<RuleCollection>>,
    owners: &[&Origin],
    next: HopId,
) -> Vec<Known<Placed<'i>>> {
    let mut all = Vec::new();
    for &(depth, group) in groups {
        let group_priority = group.data.priority.clone().ok();
        let collections = match of_type(&group.data) {
            Ok(collections) => collections,
            Err(unread) => {
                all.push(((depth, group_priority, None), Err(unread.clone())));
                continue;
            }
        };
        for collection in collections {
            let order = (depth, group_priority, collection.priority.clone().ok());
            let doubt = group.data.priority.as_ref().and(collection.priority.as_ref()).err().map(Unread::gap);
            let place = |rule: &'i FirewallRule| {
                let title = format!("{}/{}", collection.name, rule.name);
                let denial = || {
                    let blame = Blame::new(&FIREWALL_DENIES, &rule.written, format!("{title} denies it"));
                    blame
                        .causes(owners.iter().copied())
                        .fix("narrow this rule, or allow these hosts in a rule that comes before it")
                };
                let exit = match &collection.allows {
                    Ok(true) => {
                        Exit::to(next).noted(format!("{}/{title} allows", id::name(id::parent(&group.id))))
                    }
                    Ok(false) => Exit::drop(denial()).then(next),
                    Err(unread) => Exit::unknown(unread.gap()).then(next),
                };
                Placed { rule, title, doubt: doubt.clone(), exit: exit.written_at(&rule.written) }
            };
            match &collection.rules {
                Ok(rules) => all.extend(rules.iter().map(|rule| (order, Ok(place(rule))))),
                Err(unread) => all.push((order, Err(unread.clone()))),
            }
        }
    }
    all.sort_by_key(|(order, _)| *order);
    all.into_iter().map(|(_, rule)| rule).collect()
}

fn unknown(unread: Unread) -> Vec<FilterRule> {
    vec![Match::default().then(Exit::unknown(unread.gap()))]
}

/// One match for the names that are known, and one for any that is not.
fn by_name(common: &Match, names: &[Known<String>]) -> Vec<Match> {
    let known: Patterns = names.iter().flatten().map(|name| NamePattern::glob(name)).collect();
    let known = (!known.is_empty()).then(|| Match { names: Some(known), ..common.clone() });
    let unread = names.iter().find_map(|name| name.as_ref().err());
    known
        .into_iter()
        .chain(unread.map(|unread| Match { doubt: Some(unread.gap()), ..common.clone() }))
        .collect()
}

/// Splits an allowing rule that terminates TLS: fatal for the API server, a risk for the rest.
fn inspected(when: Match, placed: &Placed<'_>) -> Vec<FilterRule> {
    let blame = Arc::new(Blame::new(
        &TLS_INSPECTED,
        &placed.rule.written,
        format!("{} terminates TLS", placed.title),
    ));
    let fatal = match &placed.rule.inspects_tls {
        Ok(_) => Effect::Drop(blame.clone()),
        Err(unread) => Effect::Unknown(unread.gap()),
    };
    let plain = Match { ports: when.ports.intersection(&80.into()), ..when.clone() };
    let others = Match {
        except_names: Some(when.except_names.clone().unwrap_or(API_SERVERS.clone())),
        ..when.clone()
    };
    let exit = |effect| Exit { note: None, ..placed.exit.clone() }.with(effect);
    vec![plain.then(placed.exit.clone()), others.then(exit(Effect::Risk(blame))), when.then(exit(fatal))]
}

fn allowing_rules(group: &RuleGroup) -> impl Iterator<Item = &FirewallRule> {
    let collections = group.network.iter().chain(&group.application).flatten();
    collections
        .filter(|collection| collection.allows == Ok(true))
        .flat_map(|collection| collection.rules.iter().flatten())
}

fn is_about_aks(group: &RuleGroup) -> bool {
    let mut names = allowing_rules(group).flat_map(|rule| rule.fqdns.iter().chain(&rule.fqdn_tags).flatten());
    names.any(|name| name == AKS_TAG || name.contains("azmk8s") || name.contains("mcr."))
}
