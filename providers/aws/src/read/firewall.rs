//! Network Firewall: firewalls, policies and rule groups.

use willjoin_kubernetes::UNKNOWN_TEXT;
use willjoin_model::PortSet;
use willjoin_records::{Known, Node};

use super::ids::Ids;
use super::loader::Loader;
use super::text::{render, spelt};
use super::values::{address, addresses, each_address, port_range, prefix_list, protocol};
use crate::inventory::{
    Address, DomainList, Family, Firewall, FirewallPolicy, Id, RuleGroup, Rules, StatefulDefault,
    StatelessAction, StatelessRule, Variables,
};
use crate::schemas::SCHEMAS;

pub(super) fn firewall(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.firewalls,
        |node, ids| {
            let endpoint = |state: &Node<'_>| {
                let text = |path| state.at(path).known_text().map(Id::from);
                text("attachment.endpoint_id").zip(text("attachment.subnet_id"))
            };
            let states = node.at("firewall_status.sync_states").items().unwrap_or_default();
            Firewall {
                vpc: ids.required(&node.at("vpc_id"), ""),
                policy: ids.required(&node.at("firewall_policy_arn"), ""),
                subnets: node.at("subnet_mapping").each(|mapping| ids.required(&mapping.at("subnet_id"), "")),
                endpoints: states.iter().filter_map(endpoint).collect(),
            }
        },
    );
}

pub(super) fn policy(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.firewall_policies,
        |node, ids| {
            let policy = node.at("firewall_policy");
            let defaults = policy.at("stateful_default_actions").each(|action| action.word_or(""))?;
            let has_default = |start| defaults.iter().any(|action| action.starts_with(start));
            Ok(FirewallPolicy {
                stateless_default: stateless_action(&policy.at("stateless_default_actions"))?,
                stateless_groups: groups(&policy.at("stateless_rule_group_reference"), ids)?,
                stateful_groups: groups(&policy.at("stateful_rule_group_reference"), ids)?,
                has_strict_order: policy.at("stateful_engine_options.rule_order").word_or("")?
                    == "strict_order",
                stateful_default: match (has_default("aws:drop_strict"), has_default("aws:drop_established"))
                {
                    (true, _) => StatefulDefault::DropAll,
                    (false, true) => StatefulDefault::DropEstablished,
                    (false, false) => StatefulDefault::Pass,
                },
                variables: variables(&policy.at("policy_variables.rule_variables"), ids)?,
                inspects_tls: !policy.at("tls_inspection_configuration_arn").is_absent(),
            })
        },
    );
}

/// The elements of a list, read in order of their `priority`.
fn by_priority<'a, T>(list: &Node<'a>, read: impl Fn(&Node<'a>) -> Known<T>) -> Known<Vec<T>> {
    let mut items = list.each(|item| Ok((item.at("priority").number()?, read(item)?)))?;
    items.sort_by_key(|(priority, _)| *priority);
    Ok(items.into_iter().map(|(_, item)| item).collect())
}

fn groups<'a>(references: &Node<'a>, ids: &Ids<'a>) -> Known<Vec<Id>> {
    by_priority(references, |reference| ids.required(&reference.at("resource_arn"), ""))
}

/// The one standard action of a list that may also name custom ones.
fn stateless_action(actions: &Node<'_>) -> Known<StatelessAction> {
    let standard = |action: String| match &*action {
        "aws:pass" => Some(StatelessAction::Pass),
        "aws:drop" => Some(StatelessAction::Drop),
        "aws:forward_to_sfe" => Some(StatelessAction::Forward),
        _ => None,
    };
    let action = actions.each(|action| action.word_or(""))?.into_iter().find_map(standard);
    action.ok_or_else(|| actions.because("has no standard action"))
}

fn variables<'a>(ip_sets: &Node<'a>, ids: &Ids<'a>) -> Known<Variables> {
    let sets = ip_sets.each(|set| {
        Ok((spelt(&set.at("key"))?, addresses(&set.at("ip_set.definition"), Family::Both, ids)))
    })?;
    Ok(Variables { addresses: sets.into_iter().collect(), ..Variables::default() })
}

pub(super) fn rule_group(loader: &mut Loader<'_, '_>) {
    loader.object(
        |all| &mut all.rule_groups,
        |node, ids| {
            let group = node.at("rule_group");
            let mut variables = variables(&group.at("rule_variables.ip_sets"), ids)?;
            for set in group.at("rule_variables.port_sets").items()? {
                variables.ports.insert(spelt(&set.at("key"))?, set.at("port_set.definition").each(spelt)?);
            }
            for set in group.at("reference_sets.ip_set_references").items()? {
                let list = prefix_list(&set.at("ip_set_reference.reference_arn"), ids);
                variables.addresses.insert(spelt(&set.at("key"))?, vec![list]);
            }
            Ok(RuleGroup { variables, rules: rules(node, ids)? })
        },
    );
}

fn rules<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<Rules> {
    let source = node.at("rule_group.rules_source");
    let (text, list) =
        (node.at("rules|rule_group.rules_source.rules_string"), source.at("rules_source_list"));
    if node.at("type").word_or("")? == "stateless" {
        let rules = source.at("stateless_rules_and_custom_actions.stateless_rule");
        by_priority(&rules, |rule| stateless_rule(rule, ids)).map(Rules::Stateless)
    } else if !text.is_absent() {
        Ok(Rules::Suricata(vec![(with_gaps(&text)?, text.written())]))
    } else if list.is_absent() {
        source.at("stateful_rule").each(|rule| Ok((as_suricata(rule)?, rule.written()))).map(Rules::Suricata)
    } else {
        let types = list.at("target_types").each(|kind| kind.word_or(""))?;
        let kind = list.at("generated_rules_type").word_or("")?;
        Ok(Rules::Domains(DomainList {
            allows: (kind != "alertlist").then_some(kind == "allowlist"),
            covers_tls: types.iter().any(|kind| kind == "tls_sni"),
            covers_http: types.iter().any(|kind| kind == "http_host"),
            domains: list.at("targets").items()?.iter().map(|domain| domain.word_or("")).collect(),
            written: list.at("targets").written(),
        }))
    }
}

fn with_gaps(node: &Node<'_>) -> Known<String> {
    Ok(render(node.value()?, &mut |_| UNKNOWN_TEXT.to_string()))
}

/// A 5-tuple rule, in the text that AWS turns it into.
fn as_suricata(rule: &Node<'_>) -> Known<String> {
    SCHEMAS.account_for_entry(rule)?;
    let field = |name| Ok(with_gaps(&rule.at("header").at(name))?.replace(' ', ""));
    let [protocol, source, source_port, destination, port]: [Known<String>; 5] =
        ["protocol", "source", "source_port", "destination", "destination_port"].map(field);
    let arrow = if rule.at("header.direction").word_or("")? == "any" { "<>" } else { "->" };
    let options = rule.at("rule_option").each(|option| {
        let settings = option.at("settings").each(with_gaps)?.join(",");
        Ok(format!("{}:{settings};", with_gaps(&option.at("keyword"))?))
    })?;
    let (action, options) = (rule.at("action").word_or("")?, options.concat());
    Ok(format!(
        "{action} {} {} {} {arrow} {} {} ({options})",
        protocol?, source?, source_port?, destination?, port?
    ))
}

fn stateless_rule<'a>(rule: &Node<'a>, ids: &Ids<'a>) -> Known<StatelessRule> {
    let when = rule.at("rule_definition.match_attributes");
    let accounted = SCHEMAS.account_for_entry(rule);
    let ends = |name| match accounted.clone() {
        Err(unread) => vec![Address::Unread(unread, Family::Both)],
        Ok(()) => each_address(&when.at(name), Family::Both, |end| {
            address(&end.at("address_definition"), Family::Both, ids)
        }),
    };
    let ports = |name| -> Known<PortSet> {
        let ranges = when.at(name).each(port_range)?;
        Ok(if ranges.is_empty() { PortSet::any() } else { ranges.into_iter().collect() })
    };
    let numbers = when.at("protocols").each(|number| number.word_or(""))?;
    Ok(StatelessRule {
        action: stateless_action(&rule.at("rule_definition.actions"))?,
        protocols: (!numbers.is_empty())
            .then(|| numbers.iter().filter_map(|number| protocol(number)).collect()),
        sources: ends("source"),
        destinations: ends("destination"),
        source_ports: ports("source_port")?,
        ports: ports("destination_port")?,
        tests_tcp_flags: !when.at("tcp_flag").is_absent(),
        written: rule.written(),
    })
}
