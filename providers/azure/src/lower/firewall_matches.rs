//! What one rule of Azure Firewall matches: addresses, names, FQDN tags, web categories and URLs.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use willjoin_model::{
    Addresses, Blame, Effect, Exit, FilterRule, IpSet, Match, NamePattern, Origin, PortSet,
};
use willjoin_records::{Known, Object, Unread};

use super::Lowering;
use super::firewall_rules::Placed;
use super::locate::Found;
use super::topology::living_in;
use crate::environment::{Environment, Feature};
use crate::inventory::{Firewall, Vnet};
use crate::registry::{FIREWALL_DENIES, FQDN_RULE_UNRELIABLE, TLS_INSPECTED};

pub(super) const AKS_TAG: &str = "azurekubernetesservice";

type Patterns = Arc<[NamePattern]>;

/// The catalogued hosts of some features, in any region of any cloud.
fn catalogue(wanted: impl Fn(Feature) -> bool) -> Vec<NamePattern> {
    let hosts = Environment::ALL.into_iter().flat_map(Environment::hosts).filter(|host| wanted(host.feature));
    hosts
        .flat_map(|host| host.fallback.into_iter().chain([host.name]))
        .map(|name| NamePattern::glob(&name.replace("{region}", "*")))
        .collect()
}

fn api_servers() -> impl Iterator<Item = NamePattern> {
    Environment::ALL.into_iter().map(|cloud| NamePattern::domain(cloud.api_domain()))
}

fn is_core(feature: Feature) -> bool {
    matches!(feature, Feature::Bootstrap | Feature::UbuntuUpdates)
}

static API_SERVERS: LazyLock<Patterns> = LazyLock::new(|| api_servers().collect());
static CORE_HOSTS: LazyLock<Patterns> = LazyLock::new(|| catalogue(is_core).into());
static ADD_ON_HOSTS: LazyLock<Patterns> = LazyLock::new(|| catalogue(|feature| !is_core(feature)).into());
static ALL_HOSTS: LazyLock<Patterns> = LazyLock::new(|| api_servers().chain(catalogue(|_| true)).collect());

/// Web categories that none of Microsoft's infrastructure is filed under.
#[rustfmt::skip]
const NARROW_CATEGORIES: &[&str] = &[
    "advertisementsandpopups", "alcoholandtobacco", "arts", "childabuseimages", "childinappropriate",
    "criminalactivity", "cults", "datingandpersonals", "entertainment", "fashionandbeauty", "gambling", "games",
    "greetingcards", "hacking", "hateandintolerance", "healthandmedicine", "homeandgarden", "illegaldrug",
    "illegalsoftware", "imagesharing", "jobsearch", "leisureandrecreation", "lingerieandswimsuits", "marijuana",
    "natureandconservation", "news", "nudity", "peertopeer", "politicsandlaw", "pornographyandsexuallyexplicit",
    "realestate", "religion", "restaurantsanddining", "selfharm", "sexeducation", "shopping", "socialnetworking",
    "sports", "tasteless", "transportation", "travel", "violence", "weapons", "webbasedemail",
];

/// What the rules of one firewall need to know of names.
pub(super) struct Names<'i> {
    /// Whether the DNS proxy is on, and where to change that.
    proxy: Known<(bool, &'i Origin)>,
    /// The VNets that ask nothing but the proxy, or may.
    clients: Addresses,
    /// The names that only private zones hold.
    private: Patterns,
}

impl<'i> Lowering<'i> {
    pub(super) fn firewall_names(&self, firewall: &'i Object<Firewall>) -> Names<'i> {
        let clients = self.inventory.vnets.iter().filter(|vnet| self.may_resolve_through(vnet, firewall));
        let private: BTreeSet<_> = self.names.all.iter().map(|private| private.name.to_string()).collect();
        Names {
            proxy: self.firewall_dns(firewall).map(|(dns, written)| (dns.is_proxy, written)),
            clients: clients.map(|vnet| living_in(&vnet.id)).collect(),
            private: private.iter().map(|name| NamePattern::glob(name)).collect(),
        }
    }

    fn may_resolve_through(&self, vnet: &'i Object<Vnet>, firewall: &Object<Firewall>) -> bool {
        let setting = match self.inventory.dns_servers_of(vnet) {
            Ok(Some(setting)) => setting,
            other => return other.is_err(),
        };
        setting.data.servers.iter().all(|server| match self.locate(vnet, server, &setting.origin) {
            Found::Resident(resident, _) => resident.occupant.identity().0 == &*firewall.id,
            Found::HubFirewall(found) => found.id == firewall.id,
            Found::Unknown(_) => true,
            Found::Vacant(..) | Found::Elsewhere(_) => false,
        })
    }

    /// A rule's conditions other than its destination.
    fn common(&mut self, placed: &Placed<'_>) -> Match {
        let rule = placed.rule;
        let gap = rule.protocols.as_ref().err().or(rule.ports.as_ref().err()).map(Unread::gap);
        Match {
            source: self.condition(&rule.source, &rule.written, &IpSet::private().into()),
            protocols: rule.protocols.clone().ok(),
            ports: rule.ports.clone().unwrap_or_else(|_| PortSet::any()),
            doubt: gap.or(placed.doubt.clone()),
            ..Match::default()
        }
    }

    pub(super) fn network_rule(&mut self, placed: &Placed<'_>, names: &Names<'_>) -> Vec<FilterRule> {
        let (common, rule) = (self.common(placed), placed.rule);
        let destination = self.condition(&rule.addresses, &rule.written, &IpSet::private().into());
        let mut rules = vec![Match { destination, ..common.clone() }.then(placed.exit.clone())];
        let exact: Vec<_> = rule.fqdns.iter().filter(|name| !is_wildcard(name)).cloned().collect();
        let exit = match (&names.proxy, &placed.exit) {
            (Ok((false, _)), _) => return rules,
            _ if exact.is_empty() => return rules,
            (Err(unread), _) => Exit::unknown(unread.gap()),
            (Ok(_), allowing @ Exit { effect: Effect::None, .. }) => {
                let label = format!("{} names a host that these nodes resolve elsewhere", placed.title);
                let risk = Effect::Risk(Blame::new(&FQDN_RULE_UNRELIABLE, &rule.written, label).into());
                let sure = vec![Match::from(names.clients.clone()).then(allowing.clone())];
                Exit::to(self.filter(&rule.written, sure, allowing.clone().with(risk)))
            }
            (Ok(_), denying) => denying.clone(),
        };
        rules.extend(by_name(&common, &exact).into_iter().map(|when| when.then(exit.clone())));
        rules
    }

    /// What a network rule was meant to allow and cannot: a wildcard, or any name while the proxy is off.
    pub(super) fn dead_names(&mut self, placed: &Placed<'_>, names: &Names<'_>) -> Option<(Match, Blame)> {
        let rule = placed.rule;
        let (is_proxy, setting) =
            names.proxy.clone().ok().filter(|_| matches!(placed.exit.effect, Effect::None))?;
        let dead: Vec<_> = rule.fqdns.iter().filter(|name| !is_proxy || is_wildcard(name)).cloned().collect();
        let when = by_name(&self.common(placed), &dead).into_iter().next()?;
        let why = if is_proxy { "takes no wildcard" } else { "matches no name while the DNS proxy is off" };
        let blame = Blame::new(
            &FIREWALL_DENIES,
            &rule.written,
            format!("{} is a network rule, which {why}", placed.title),
        );
        Some((when, blame.cause(setting).fix("allow these hosts in an application rule")))
    }

    pub(super) fn application_rule(&mut self, placed: &Placed<'_>, names: &Names<'_>) -> Vec<FilterRule> {
        let rule = placed.rule;
        let hosts = Hosts { common: self.common(placed), written: &rule.written };
        let mut matches = by_name(&hosts.common, &rule.fqdns);
        matches.extend(rule.fqdn_tags.iter().flat_map(|tag| hosts.of_tag(tag, &names.private)));
        matches.extend(rule.web_categories.iter().map(|category| hosts.of_category(category)));
        matches.extend(rule.urls.iter().map(|url| hosts.of_url(url)));
        if matches.is_empty() {
            let destination = self.condition(&rule.addresses, &rule.written, &Addresses::default());
            matches.push(Match { destination, ..hosts.common });
        }
        let is_add_ons =
            |when: &Match| when.names.as_ref().is_some_and(|own| Arc::ptr_eq(own, &ADD_ON_HOSTS));
        let lower = |when: Match| match placed.exit.effect {
            Effect::None if rule.inspects_tls != Ok(false) => inspected(when, placed),
            Effect::None if is_add_ons(&when) => {
                let assumption = "the FQDN tag AzureKubernetesService covers the add-ons' hosts";
                vec![when.then(placed.exit.clone().with(Effect::Assume(assumption.into())))]
            }
            _ => vec![when.then(placed.exit.clone())],
        };
        matches.into_iter().flat_map(lower).collect()
    }
}

/// Makes the matches of an application rule for hosts that it does not list.
struct Hosts<'a> {
    common: Match,
    written: &'a Origin,
}

impl Hosts<'_> {
    fn of_tag(&self, tag: &Known<String>, private: &Patterns) -> Vec<Match> {
        match tag.as_deref() {
            Ok(AKS_TAG) => vec![
                Match { except_names: Some(private.clone()), ..self.named(API_SERVERS.clone()) },
                self.named(CORE_HOSTS.clone()),
                self.named(ADD_ON_HOSTS.clone()),
                self.doubted(private.clone(), "whether its FQDN tag holds private names is not published"),
            ],
            Ok("windowsupdate") => vec![self.named(catalogue(|feature| feature == Feature::Windows).into())],
            Ok(tag) => vec![self.unlisted(&format!("the hosts of the FQDN tag {tag} are not published"))],
            Err(unread) => vec![Match { doubt: Some(unread.gap()), ..self.common.clone() }],
        }
    }

    fn of_category(&self, category: &Known<String>) -> Match {
        let when = self.unlisted("the hosts of a web category are not published");
        let is_narrow = category.as_deref().is_ok_and(|category| NARROW_CATEGORIES.contains(&category));
        if is_narrow { when } else { Match { except_names: None, ..when } }
    }

    fn of_url(&self, url: &Known<String>) -> Match {
        let (host, path) = url.as_deref().map_or(("*", "?"), |url| url.split_once('/').unwrap_or((url, "")));
        let host = [NamePattern::glob(host)].into();
        match path {
            "" | "*" => self.named(host),
            _ => self.doubted(host, "which paths nodes ask for is not published"),
        }
    }

    fn named(&self, names: Patterns) -> Match {
        Match { names: Some(names), ..self.common.clone() }
    }

    fn doubted(&self, names: Patterns, why: &str) -> Match {
        Match { doubt: Some(Unread::part(self.written, why).gap()), ..self.named(names) }
    }

    /// May match any host but those that AKS is documented to need.
    fn unlisted(&self, why: &str) -> Match {
        Match { except_names: Some(ALL_HOSTS.clone()), ..self.doubted([NamePattern::glob("*")].into(), why) }
    }
}

fn is_wildcard(name: &Known<String>) -> bool {
    name.as_ref().is_ok_and(|name| name.contains('*'))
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
    let excepted = API_SERVERS.iter().chain(when.except_names.as_deref().unwrap_or_default());
    let others = Match { except_names: Some(excepted.cloned().collect()), ..when.clone() };
    let exit = |effect| Exit { note: None, ..placed.exit.clone() }.with(effect);
    vec![plain.then(placed.exit.clone()), others.then(exit(Effect::Risk(blame))), when.then(exit(fatal))]
}
