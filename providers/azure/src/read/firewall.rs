//! Reads Azure Firewall: classic rules, policies and IP groups.

use willjoin_model::{IpSet, PortSet, Protocol};
use willjoin_records::{Known, Node, Unread};

use super::devices;
use super::ids::Ids;
use super::loader::{Loader, Read};
use super::values::{self, address, addresses, choice, gather, groups, words};
use crate::id::{self, Id};
use crate::inventory::*;
use crate::schemas::{self, SCHEMAS};

pub(super) fn firewall<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.firewalls, &id, node);
    if loader.is_arm() {
        loader.children(&id, &node, "network_rule_collections", "networkrulecollections", into!(rule_groups));
        loader.children(
            &id,
            &node,
            "application_rule_collections",
            "applicationrulecollections",
            into!(rule_groups),
        );
    }
}

impl Read for Firewall {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let hub = ids.reference(&node.at("virtual_hub.virtual_hub_id|virtual_hub.id"), "virtualhubs");
        let place = |hub| HubPlace {
            hub,
            private: values::ip(
                &node.at("virtual_hub.private_ip_address|hub_ip_addresses.private_ip_address"),
            )
            .ok()
            .flatten(),
            public: node
                .at("virtual_hub.public_ip_addresses|hub_ip_addresses.public_ips.addresses")
                .each(|ip| ip.required(IpSet::parse).or_else(|_| ip.at("address").required(IpSet::parse)))
                .unwrap_or_default(),
        };
        // azapi keeps the address that Azure gave out apart from the body.
        let exported = node.at("output.ip_configurations").items().unwrap_or_default();
        let ip_config = |(position, item): (usize, &Node<'a>)| {
            let allocated =
                exported.get(position).and_then(|item| values::ip(&item.at("private_ip_address")).ok()?);
            let config = devices::ip_config(item, ids);
            IpConfig { private: config.private.map(|given| given.or(allocated)), ..config }
        };
        let ip_configs = node.at("ip_configuration|ip_configurations").items();
        Self {
            is_basic: node.at("sku_tier|sku.tier").word_or("standard").map(|tier| tier == "basic"),
            policy: ids.reference(&node.at("firewall_policy_id|firewall_policy"), "firewallpolicies"),
            ip_configs: ip_configs.map(|items| items.iter().enumerate().map(ip_config).collect()),
            can_tunnel: !node.at("management_ip_configuration").is_absent(),
            hub: hub.map(|hub| hub.map(place)),
            settings: classic_settings(node, ids),
        }
    }
}

/// A firewall's own settings. Resource Manager keeps them as strings in `additionalProperties`.
fn classic_settings<'a>(node: &Node<'a>, ids: &Ids<'a>) -> FirewallSettings {
    let additional = node.at("additional_properties").entries().unwrap_or_default();
    let setting = |azurerm: &str, arm: &str| {
        additional
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(arm))
            .map_or_else(|| node.at(azurerm), |(_, value)| value.clone())
    };
    let (proxy, servers) = (
        setting("dns_proxy_enabled", "Network.DNS.EnableProxy"),
        setting("dns_servers", "Network.DNS.Servers"),
    );
    let listed: Addresses = match servers.text() {
        Ok(Some(list)) => {
            let parse = |ip: &str| {
                IpSet::parse(ip)
                    .map(Address::Literal)
                    .ok_or_else(|| servers.because("is not a list of addresses"))
            };
            list.split(',').map(parse).collect()
        }
        _ => gather(node, "dns_servers", |server| address(server, ids)),
    };
    // azurerm turns the proxy on whenever servers are given.
    let is_implied = !listed.is_empty() && additional.is_empty();
    let dns = proxy
        .flag_or(false)
        .map(|is_proxy| Some(FirewallDns { is_proxy: is_proxy || is_implied, servers: listed }));
    let ranges = setting("private_ip_ranges", "Network.SNAT.PrivateRanges");
    FirewallSettings {
        dns,
        dns_at: proxy.written(),
        private_ranges: private_ranges(&ranges),
        private_ranges_at: ranges.written(),
    }
}

fn private_ranges(node: &Node<'_>) -> Known<Option<IpSet>> {
    let parse = |range: &str| match range.trim().eq_ignore_ascii_case("IANAPrivateRanges") {
        true => Some(IpSet::private()),
        false => IpSet::parse(range),
    };
    let sets =
        node.each(|item| item.required(|list| list.split(',').map(parse).collect::<Option<IpSet>>()))?;
    Ok((!sets.is_empty()).then(|| sets.into_iter().collect()))
}

pub(super) fn policy<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.policies, &id, node);
    // Azure lists every group of an existing policy, those of other states too.
    let listed =
        loader.ids.references(&node.at("rule_collection_groups"), "rulecollectiongroups").unwrap_or_default();
    loader.mentions(|inventory| &mut inventory.rule_groups, "rule collection group", listed, &node);
}

impl Read for Policy {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let (dns, ranges) = (node.at("dns|dns_settings"), node.at("private_ip_ranges|snat.private_ranges"));
        let proxy = dns.at("proxy_enabled|enable_proxy");
        let read_dns = || {
            let servers = gather(&dns, "servers", |server| address(server, ids));
            proxy.flag_or(false).map(|is_proxy| FirewallDns { is_proxy, servers })
        };
        let settings = FirewallSettings {
            dns: (!dns.is_absent()).then(read_dns).transpose(),
            dns_at: proxy.written(),
            private_ranges: private_ranges(&ranges),
            private_ranges_at: ranges.written(),
        };
        Self {
            parent: ids.reference(&node.at("base_policy_id|base_policy"), "firewallpolicies"),
            settings,
            users: gather(node, "firewalls|child_policies", |user| ids.required(user, ""))
                .into_iter()
                .flatten()
                .collect(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RuleType {
    Network,
    Application,
}

impl Read for RuleGroup {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        // A classic collection is a group of one.
        let is_classic = node.value().is_ok() && !node.at("action").is_absent();
        let collections = |wanted, path| -> Known<Vec<RuleCollection>> {
            let nodes = if is_classic { vec![node.clone()] } else { node.blocks(path).items()? };
            let is_nat = |node: &Node<'_>| {
                node.at("rule_collection_type").word_or("").is_ok_and(|kind| kind.contains("nat"))
            };
            let is_sorted = !is_classic && !node.record().is_some_and(schemas::is_arm);
            Ok(nodes
                .iter()
                .filter(|node| !is_nat(node))
                .map(|node| collection(node, wanted, is_sorted, ids))
                .collect())
        };
        Self {
            priority: if is_classic { Ok(0) } else { node.at("priority").required(|text| text.parse().ok()) },
            network: collections(RuleType::Network, "network_rule_collection|rule_collections"),
            application: collections(RuleType::Application, "application_rule_collection|rule_collections"),
        }
    }
}

/// The collection's rules of one type. `is_sorted` says that it holds no other.
fn collection<'a>(node: &Node<'a>, wanted: RuleType, is_sorted: bool, ids: &Ids<'a>) -> RuleCollection {
    let rules = node.at("rule|rules").items().and_then(|rules| {
        let mut read = Vec::new();
        for rule in &rules {
            if is_sorted || rule_type(rule)? == wanted {
                read.push(firewall_rule(rule, wanted, ids));
            }
        }
        Ok(read)
    });
    let action = node.at("action.type|action");
    RuleCollection {
        name: node.at("name").text().ok().flatten().unwrap_or_default(),
        priority: node.at("priority").required(|text| text.parse().ok()),
        allows: choice(&action, &[("allow", true), ("deny", false)]),
        rules,
    }
}

/// Only a network rule has destination ports.
fn rule_type(rule: &Node<'_>) -> Result<RuleType, Unread> {
    rule.value()?;
    Ok(if rule.at("destination_ports").is_absent() { RuleType::Application } else { RuleType::Network })
}

fn firewall_rule<'a>(node: &Node<'a>, kind: RuleType, ids: &Ids<'a>) -> FirewallRule {
    let end = |end: &str| {
        [addresses(node, &format!("{end}_addresses"), ids), groups(node, &format!("{end}_ip_groups"), ids)]
            .concat()
    };
    let (protocols, ports) = match kind {
        RuleType::Network => {
            (values::protocols(&node.at("protocols|ip_protocols")), values::ports(node, "destination_ports"))
        }
        RuleType::Application => (Ok(vec![Protocol::Tcp]), application_ports(&node.at("protocols|protocol"))),
    };
    let countries = node.at("destination_geo_locations");
    let in_countries = (!countries.is_absent())
        .then(|| Err(countries.because("names countries, and where hosts are is not published")));
    let rule = FirewallRule {
        name: node.at("name").text().ok().flatten().unwrap_or_default(),
        written: node.written(),
        protocols,
        ports,
        source: end("source"),
        addresses: end("destination").into_iter().chain(in_countries).collect(),
        fqdns: words(node, "destination_fqdns|target_fqdns"),
        fqdn_tags: words(node, "destination_fqdn_tags|fqdn_tags"),
        urls: words(node, "destination_urls|target_urls"),
        web_categories: words(node, "web_categories"),
        inspects_tls: node.at("terminate_tls").flag_or(false),
    };
    let Err(unread) = SCHEMAS.account_for_entry(node) else { return rule };
    // The field may be another way to name either end, or a further condition.
    let (anything, any_name) =
        (vec![Err(unread.clone())], (kind == RuleType::Application).then_some(Err(unread)));
    FirewallRule {
        source: anything.clone(),
        addresses: anything,
        fqdns: any_name.into_iter().collect(),
        ..rule
    }
}

/// Nodes speak plain HTTP on port 80 and TLS on every other, so a protocol counts only on its ports.
fn application_ports(protocols: &Node<'_>) -> Known<PortSet> {
    let ports = protocols.each(|protocol| {
        let kind = protocol.at("type|protocol_type").word_or("")?;
        let port = protocol.at("port").optional(|text| text.parse::<u16>().ok())?;
        Ok(match (&*kind, port) {
            ("http", None | Some(80)) => 80.into(),
            ("https", None) => 443.into(),
            ("http", Some(443)) | ("https", Some(80)) | (_, None) => PortSet::default(),
            (_, Some(port)) => port.into(),
        })
    })?;
    // A classic rule with an FQDN tag has no protocols of its own.
    Ok(if ports.is_empty() {
        PortSet::from_ranges([80..=80, 443..=443])
    } else {
        ports.into_iter().collect()
    })
}

pub(super) fn ip_group<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.ip_groups, &id, node);
    loader.inside("cidrs", |loader| {
        for record in gather(&node, "cidrs|ip_addresses", |record| Ok(record.clone())) {
            put_ip_group_entry(loader, id.clone(), &record.unwrap_or_else(Node::unread));
        }
    });
}

pub(super) fn ip_group_entry<'a>(loader: &mut Loader<'_, 'a>, group: Known<Id>, node: &Node<'a>) {
    put_ip_group_entry(loader, group, &node.at("cidr"));
}

fn put_ip_group_entry<'a>(loader: &mut Loader<'_, 'a>, group: Known<Id>, record: &Node<'a>) {
    let key = loader.ids.name(record).unwrap_or_else(|_| "#".to_owned());
    loader.put(
        |inventory| &mut inventory.ip_group_entries,
        &group.map(|id| id::child(&id, "cidrs", &key)),
        record,
    );
}

impl Read for IpGroupEntry {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let mut addresses = vec![address(node, ids)];
        if matches!(node.value(), Ok(willjoin_records::Value::Derived(_))) {
            addresses.push(Err(node.not_known()));
        }
        Self { addresses }
    }
}
