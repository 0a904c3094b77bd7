//! DHCP options, Route 53 zones, Resolver and DNS Firewall.

use willjoin_records::{Known, Node, Side};

use super::ids::Ids;
use super::loader::Loader;
use super::text::spelt;
use super::values::{address, addresses, each_address, known_range};
use crate::inventory::{
    Address, DhcpOptions, DnsRecord, DnsRule, Family, NameServer, ResolverAction, ResolverEndpoint,
    ResolverRule,
};
use crate::schemas::SCHEMAS;

pub(super) fn dhcp_options(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.dhcp_options,
        |node, ids| {
            let server = |server: &Node<'_>| server.known_text().filter(|text| text == "AmazonProvidedDNS");
            let servers = node.at("domain_name_servers").each(|item| {
                Ok(server(item)
                    .map_or_else(|| NameServer::At(address(item, Family::Both, ids)), |_| NameServer::Amazon))
            })?;
            Ok(DhcpOptions { domain: node.at("domain_name").text(), servers })
        },
    );
}

pub(super) fn dhcp_association(loader: &mut Loader<'_, '_>) {
    loader.setting(|all| &mut all.dhcp_links, &loader.link("vpc_id"), loader.link("dhcp_options_id"));
}

/// A name in lower case and without its final dot. A part that apply makes up stays in as `${..}`.
fn domain(node: &Node<'_>) -> Known<String> {
    let name = spelt(node)?;
    match name.starts_with("${") && name.ends_with('}') {
        true => Err(node.not_known()),
        false => Ok(name.trim_end_matches('.').to_ascii_lowercase()),
    }
}

pub(super) fn zone(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.zones, |node, _| domain(&node.at("name")));
    let zone = loader.own();
    loader.inline("vpc", |loader, link| {
        loader.tie(|all| &mut all.zone_links, &loader.ids.required(&link.at("vpc_id"), ""), zone.clone());
    });
}

pub(super) fn zone_association(loader: &mut Loader<'_, '_>) {
    loader.tie(|all| &mut all.zone_links, &loader.link("vpc_id"), loader.link("zone_id"));
}

pub(super) fn record(loader: &mut Loader<'_, '_>) {
    let node = loader.node.clone();
    if node.at("type").word_or("").is_ok_and(|kind| kind != "a" && kind != "cname") {
        return;
    }
    let name = if node.at("name").is_absent() { Ok(String::new()) } else { domain(&node.at("name")) };
    let record = name
        .map(|name| DnsRecord { name: name.replace("\\052", "*"), values: record_values(&node, loader.ids) });
    let set = node.at("set_identifier").known_text().unwrap_or_default();
    let key = record.as_ref().ok().map(|record| format!("{} {set}", record.name));
    loader.child(|all| &mut all.records, &loader.link("zone_id"), key, &node, record);
}

fn record_values<'a>(record: &Node<'a>, ids: &Ids<'a>) -> Vec<Address> {
    let endpoint_named = |name: String| {
        let has_name = |record: &Node<'_>| {
            record.at("dns_name").known_text().is_some_and(|own| own == name.trim_end_matches('.'))
        };
        let mut endpoints = ids.of_kind("aws_vpc_endpoint");
        let endpoint = endpoints.find(|endpoint| {
            endpoint.node(Side::After).at("dns_entry").items().iter().flatten().any(has_name)
        })?;
        Some(Address::Of(ids.own(endpoint, Side::After).ok()?, Family::V4))
    };
    each_address(&record.at("alias.name|records"), Family::V4, |value| {
        value.known_text().and_then(endpoint_named).unwrap_or_else(|| address(value, Family::V4, ids))
    })
}

pub(super) fn resolver_endpoint(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.resolver_endpoints,
        |node, ids| {
            Ok(ResolverEndpoint {
                is_inbound: node.at("direction").word_or("")? != "outbound",
                groups: ids.list(&node.at("security_group_ids")),
                interfaces: node.at("ip_address").each(|item| {
                    Ok((ids.required(&item.at("subnet_id"), "")?, known_range(&item.at("ip"))))
                })?,
            })
        },
    );
}

pub(super) fn resolver_rule(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.resolver_rules,
        |node, ids| {
            Ok(ResolverRule { domain: domain(&node.at("domain_name"))?, action: resolver_action(node, ids) })
        },
    );
}

fn resolver_action<'a>(rule: &Node<'a>, ids: &Ids<'a>) -> Known<ResolverAction> {
    match &*rule.at("rule_type").word_or("")? {
        "system" => Ok(ResolverAction::System),
        "forward" => Ok(ResolverAction::Forward {
            endpoint: ids.required(&rule.at("resolver_endpoint_id"), "")?,
            targets: rule
                .at("target_ip")
                .each(|target| Ok(addresses(&target.at("ip|ipv6"), Family::Both, ids)))?
                .concat(),
        }),
        _ => Err(rule.at("rule_type").because("is of a kind that willjoin does not follow")),
    }
}

pub(super) fn resolver_rule_association(loader: &mut Loader<'_, '_>) {
    loader.tie(|all| &mut all.resolver_rule_links, &loader.link("vpc_id"), loader.link("resolver_rule_id"));
}

pub(super) fn profile_association(loader: &mut Loader<'_, '_>) {
    loader.tie(|all| &mut all.profile_links, &loader.link("resource_id"), loader.link("profile_id"));
}

pub(super) fn domain_list(loader: &mut Loader<'_, '_>) {
    loader.object(|all| &mut all.domain_lists, |node, _| node.at("domains").each(domain));
}

pub(super) fn firewall_rule(loader: &mut Loader<'_, '_>) {
    let node = loader.node.clone();
    // Nodes ask for A records, and threat protection looks for names that no vendor uses.
    let is_for_others = node.at("q_type").word_or("a").is_ok_and(|kind| kind != "a");
    if is_for_others || node.at("dns_threat_protection").known_text().is_some() {
        return;
    }
    let rule = loader.link("firewall_domain_list_id").and_then(|list| {
        SCHEMAS.account_for_entry(&node)?;
        Ok(DnsRule {
            priority: node.at("priority").required(|text| text.parse().ok())?,
            blocks: node.at("action").word_or("")? == "block",
            list,
            trusts_aliases: node.at("firewall_domain_redirection_action").word_or("")?.starts_with("trust"),
        })
    });
    let key = rule.as_ref().ok().map(|rule| rule.priority.to_string());
    loader.child(|all| &mut all.dns_rules, &loader.link("firewall_rule_group_id"), key, &node, rule);
}

pub(super) fn firewall_association(loader: &mut Loader<'_, '_>) {
    let (node, group) = (loader.node.clone(), loader.link("firewall_rule_group_id"));
    let key = group.as_deref().ok().map(str::to_owned);
    let link = group.and_then(|group| Ok((node.at("priority").required(|text| text.parse().ok())?, group)));
    loader.child(|all| &mut all.dns_rule_group_links, &loader.link("vpc_id"), key, &node, link);
}
