//! Rules that let the blocked flows, and no others, through a security group or a firewall. Every deny stays.

use std::collections::{BTreeMap, BTreeSet};

use willjoin_model::{Holds, Need, NeedKind, Protocol, Target};
use willjoin_records::{
    Code, Edit, Fault, Object, Operation, Record, Remedy, body, free_priority, private_destinations,
};

use super::{Proposals, arm_item, flags_for, in_parent};
use crate::id;
use crate::inventory::{Access, Address, Direction, Inventory, RuleGroup};
use crate::lower::PLATFORM;
use crate::schemas::is_arm;

const LEAST_PRIORITY: u32 = 100;
const PAST_SECURITY_RULES: u32 = 4097;
const PAST_COLLECTIONS: u32 = 65_001;
const INTERNET: &str = "Internet";
const PROBES: &str = "AzureLoadBalancer";
/// The tags that can hold a required host, the narrowest first.
const TAGS: [&str; 6] = [
    "AzureResourceManager",
    "AzureActiveDirectory",
    "AzureMonitor",
    "AzureKeyVault",
    "AzureFrontDoor.FirstParty",
    "AzureCloud",
];

/// A security group knows no names, so a public host goes by a service tag that is sure to hold it.
fn tag_of(need: &Need) -> &'static str {
    let places = match &need.to {
        Target::Address(addr) => std::slice::from_ref(addr),
        Target::Name { places, .. } => places,
    };
    let holds = |tag: &&str| {
        places.iter().all(|own| {
            own.groups.iter().any(|(name, holds)| name.eq_ignore_ascii_case(tag) && *holds == Holds::Yes)
        })
    };
    TAGS.into_iter().find(holds).unwrap_or(INTERNET)
}

/// The ports by protocol and destination.
fn openings<'n>(
    needs: impl Iterator<Item = &'n Need> + Clone,
) -> BTreeMap<(Protocol, Vec<String>), BTreeSet<u16>> {
    let is_public = |need: &&Need| private_destinations(need).is_none();
    let unlisted: Vec<_> = needs
        .clone()
        .filter(is_public)
        .filter(|own| tag_of(own) == INTERNET)
        .map(|own| (own.protocol, own.port))
        .collect();
    let mut all: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for need in needs {
        let tag = if unlisted.contains(&(need.protocol, need.port)) { INTERNET } else { tag_of(need) };
        all.entry((need.protocol, private_destinations(need).unwrap_or_else(|| vec![tag.to_owned()])))
            .or_default()
            .insert(need.port);
    }
    all
}

fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|own| own.to_string()).collect()
}

fn repeated<'t>(flag: &'t str, values: &'t [String]) -> Vec<(&'t str, &'t str)> {
    values.iter().map(|own| (flag, &**own)).collect()
}

/// The nodes' prefixes, by reference if they are one subnet's.
fn sources<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Option<Code<'a>> {
    let prefixes = fault.sources()?;
    let subnet = inventory
        .subnets
        .iter()
        .find(|own| fault.is_from(own) && own.data.prefixes.as_ref().is_ok_and(|own| texts(own) == prefixes));
    let record = subnet.and_then(|own| fault.record_of(own)).filter(|own| own.kind() == "azurerm_subnet");
    Some(record.map_or_else(|| prefixes.into(), |own| own.reference("address_prefixes")))
}

/// A name for the nodes' rules that none of `taken` has.
fn unused_name<'t>(taken: impl Iterator<Item = &'t str>) -> String {
    let taken: Vec<_> = taken.collect();
    let numbered = (2..taken.len() + 3).map(|number| format!("allow-nodes-{number}"));
    ["allow-nodes".to_owned()]
        .into_iter()
        .chain(numbered)
        .find(|own| !taken.contains(&&**own))
        .unwrap_or_default()
}

pub(super) fn security_rule<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let group = fault.causes_in(&inventory.security_groups).next()?;
    let (record, rules) =
        (fault.record_of(group)?, Vec::from_iter(inventory.security_rules.below(&group.id)));
    let denials =
        rules.iter().filter(|own| Some(&own.origin) == fault.cause() && own.data.access == Ok(Access::Deny));
    let deny = denials.min_by_key(|own| own.data.priority.clone().ok());
    // Azure takes no allow for the platform's own tags, so a deny of one of them has to go.
    if let Some(deny) = deny.filter(|own| matches!(&own.data.destination[..], [Ok(Address::Tag(tag))] if tag.starts_with("azureplatform"))) {
        let removal = fault.record_of(deny)?.edit(Operation::Remove(deny.name.to_string())).at(&deny.origin);
        let mut remedy = Remedy::edit(format!("delete the rule {}", deny.name), [removal]);
        remedy.effects.push(format!("everything behind {} can then reach that service of the platform", group.name));
        return Some(vec![if record.reading.is_some() { Remedy::run("az network nsg rule delete", &[("ids", &deny.id)]) } else { remedy }]);
    }
    let is_outbound = match deny {
        Some(deny) => deny.data.direction == Ok(Direction::Outbound),
        None => fault.needs.iter().any(|(_, need)| private_destinations(need).is_none()),
    };
    let direction = if is_outbound { "Outbound" } else { "Inbound" };
    let limit = deny.map_or(Some(PAST_SECURITY_RULES), |own| own.data.priority.clone().ok())?;
    let mut taken: Vec<_> = rules.iter().filter_map(|own| own.data.priority.clone().ok()).collect();
    let mut names = texts(rules.iter().map(|own| &own.name));
    let mut ways: [Vec<Edit<'a>>; 2] = Default::default();
    // Azure's health probes have no private address. They get their rule in a further step, once the nodes have theirs.
    let (of_nodes, of_probes): (Vec<_>, Vec<_>) =
        fault.needs.iter().partition(|(_, need)| need.from.addr.range.single() != Some(PLATFORM.into()));
    let is_probe = of_nodes.is_empty();
    let fault = &Fault { needs: if is_probe { of_probes } else { of_nodes }, path: Vec::new(), ..*fault };
    let source = |one, several, prefixes: Option<Code<'a>>| {
        if is_probe { Some((one, PROBES.into())) } else { Some((several, prefixes?)) }
    };
    for ((protocol, to), ports) in
        openings(fault.needs.iter().map(|(_, need)| *need).filter(|own| own.kind != NeedKind::Imds))
    {
        let (priority, name) =
            (free_priority(&taken, LEAST_PRIORITY, limit)?, unused_name(names.iter().map(String::as_str)));
        let (protocol, ports) = (if protocol == Protocol::Tcp { "Tcp" } else { "Udp" }, texts(ports));
        let common = body!["priority" => priority, "direction" => direction, "access" => "Allow", "protocol" => protocol];
        // Only the singular form takes a tag.
        let destination = |one, several| match &to[..] {
            [only] => (one, Code::from(&**only)),
            _ => (several, to.clone().into()),
        };
        if record.reading.is_some() {
            let (priority, from) =
                (priority.to_string(), if is_probe { vec![PROBES.to_owned()] } else { fault.sources()? });
            let rule = [
                ("name", &*name),
                ("priority", &priority),
                ("direction", direction),
                ("access", "Allow"),
                ("protocol", protocol),
            ];
            let ends = [
                repeated("source-address-prefixes", &from),
                repeated("destination-address-prefixes", &to),
                repeated("destination-port-ranges", &ports),
            ];
            return Some(vec![Remedy::run(
                "az network nsg rule create",
                &[&flags_for(&group.id, "nsg-name")[..], &rule, &ends.concat()].concat(),
            )]);
        } else if is_arm(record) {
            let ends = vec![
                source("sourceAddressPrefix", "sourceAddressPrefixes", fault.sources().map(Code::from))?,
                destination("destinationAddressPrefix", "destinationAddressPrefixes"),
            ];
            let properties =
                [common, ends, body!["sourcePortRange" => "*", "destinationPortRanges" => ports]].concat();
            let list = (
                "body.properties.securityRules",
                "Microsoft.Network/networkSecurityGroups/securityRules@2023-11-01",
            );
            ways.iter_mut()
                .zip(arm_item(record, list, &name, properties))
                .for_each(|(way, edit)| way.push(edit));
        } else {
            let ends = vec![
                source("source_address_prefix", "source_address_prefixes", sources(fault, inventory))?,
                destination("destination_address_prefix", "destination_address_prefixes"),
            ];
            let rule = [common, ends, body!["source_port_range" => "*", "destination_port_ranges" => ports]]
                .concat();
            ways[0].push(match record.writes("security_rule") {
                true => record.append("security_rule", Code::Block([body!["name" => &*name], rule].concat())),
                _ => record.add(
                    "azurerm_network_security_rule",
                    &name,
                    [in_parent(record, "network_security_group_name", &name), rule].concat(),
                ),
            });
        }
        taken.push(priority);
        names.push(name);
    }
    Some(ways.map(|edits| Remedy::edit(format!("allow the nodes' flows in {}", group.name), edits)).into())
}

/// The blocked hosts of one port, if it is one that an application rule can serve.
fn blocked_hosts(fault: &Fault<'_>) -> Option<(u16, Vec<String>)> {
    let named = fault
        .needs
        .iter()
        .map(|(_, need)| need)
        .filter(|own| matches!(own.to, Target::Name { .. }) && own.protocol == Protocol::Tcp);
    let port = named.clone().map(|own| own.port).find(|port| [80, 443].contains(port))?;
    Some((
        port,
        texts(named.filter(|own| own.port == port).map(|own| own.to.to_string()).collect::<BTreeSet<_>>()),
    ))
}

/// The collection to add, in azurerm's words: the name of its block, and its rules.
fn policy_rules<'a>(fault: &Fault<'a>, from: &Code<'a>) -> (&'static str, Vec<(&'static str, Code<'a>)>) {
    if let Some((port, hosts)) = blocked_hosts(fault) {
        let protocols = Code::Block(
            body!["type" => if port == 80 { "Http" } else { "Https" }, "port" => u32::from(port)],
        );
        let rule = body!["name" => "required-hosts", "source_addresses" => from.clone(), "destination_fqdns" => hosts, "protocols" => protocols];
        return ("application_rule_collection", body!["rule" => Code::Block(rule)]);
    }
    let placed = openings(fault.needs.iter().map(|(_, need)| *need))
        .into_iter()
        .filter(|((_, to), _)| to != &[INTERNET]);
    let rule = |(((protocol, to), ports), number): (((Protocol, _), _), u32)| {
        let protocols = vec![protocol.to_string().to_uppercase()];
        let rule = body!["name" => format!("required-{number}"), "protocols" => protocols, "source_addresses" => from.clone(), "destination_addresses" => to, "destination_ports" => texts(ports)];
        ("rule", Code::Block(rule))
    };
    ("network_rule_collection", placed.zip(1..).map(rule).collect())
}

pub(super) fn firewall_rules<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let group: Option<&Object<RuleGroup>> = fault.causes_in(&inventory.rule_groups).next();
    let collections = || group.into_iter().flat_map(|own| own.data.collections());
    let denies =
        collections().filter(|own| own.allows == Ok(false)).filter_map(|own| own.priority.clone().ok());
    let taken: Vec<_> = collections().filter_map(|own| own.priority.clone().ok()).collect();
    let after_others =
        taken.iter().max().map_or(LEAST_PRIORITY + 1, |last| last.saturating_add(101)).min(PAST_COLLECTIONS);
    let priority = free_priority(&taken, LEAST_PRIORITY, denies.min().unwrap_or(after_others))?;
    let name = unused_name(collections().map(|own| &*own.name));
    let record: Record<'a> = group
        .and_then(|own| fault.record_of(own))
        .or_else(|| fault.cause_of_kind("azurerm_firewall_policy"))?;
    let title = "allow the hosts that the nodes need";
    if is_arm(record) {
        let ((port, hosts), from) = (blocked_hosts(fault)?, fault.sources()?);
        let scheme = if port == 80 { "Http" } else { "Https" };
        if let Some(group) =
            group.filter(|own| record.reading.is_some() && id::kind(&own.id) == "rulecollectiongroups")
        {
            let (priority, protocol) = (priority.to_string(), format!("{scheme}={port}"));
            let collection = [
                ("rule-collection-group-name", id::name(&group.id)),
                ("name", &name),
                ("collection-priority", &priority),
                ("action", "Allow"),
            ];
            let rule =
                [("rule-name", "required-hosts"), ("rule-type", "ApplicationRule"), ("protocols", &protocol)];
            let flags = [
                &flags_for(id::parent(&group.id), "policy-name")[..],
                &collection,
                &rule,
                &repeated("source-addresses", &from),
                &repeated("target-fqdns", &hosts),
            ];
            return Some(vec![Remedy::run(
                "az network firewall policy rule-collection-group collection add-filter-collection",
                &flags.concat(),
            )]);
        }
        let protocols = vec![Code::Object(body!["protocolType" => scheme, "port" => u32::from(port)])];
        let rule = body!["ruleType" => "ApplicationRule", "name" => "required-hosts", "protocols" => protocols, "sourceAddresses" => from, "targetFqdns" => hosts];
        let collection = body![
            "ruleCollectionType" => "FirewallPolicyFilterRuleCollection", "name" => name, "priority" => priority,
            "action" => Code::Object(body!["type" => "Allow"]), "rules" => vec![Code::Object(rule)],
        ];
        return Some(vec![Remedy::edit(
            title,
            [record.append("body.properties.ruleCollections", Code::Object(collection))],
        )]);
    }
    let (block, rules) = policy_rules(fault, &sources(fault, inventory)?);
    let collection = Code::Block(
        [
            body!["name" => &*name, "priority" => priority, "action" => "Allow"],
            Some(rules).filter(|own| !own.is_empty())?,
        ]
        .concat(),
    );
    let edit = match record.kind() {
        "azurerm_firewall_policy_rule_collection_group" => record.append(block, collection),
        "azurerm_firewall_policy" => {
            let policy = fault.causes_in(&inventory.policies).next()?;
            let taken: Vec<_> = inventory
                .rule_groups
                .below(&policy.id)
                .filter_map(|own| own.data.priority.clone().ok())
                .collect();
            let group = body!["name" => &*name, "firewall_policy_id" => record.reference("id"), "priority" => free_priority(&taken, LEAST_PRIORITY, 501)?, block => collection];
            record.add("azurerm_firewall_policy_rule_collection_group", "nodes", group)
        }
        _ => return None,
    };
    Some(vec![Remedy::edit(title, [edit])])
}
