//! Addresses, ports and protocols, as Azure writes them.

use std::net::IpAddr;

use ipnet::IpNet;
use willjoin_model::{IpSet, PortSet, Protocol};
use willjoin_records::{Known, Node, Part, Side, Symbol, Value};

use super::ids::Ids;
use crate::inventory::{Address, Addresses, HUB_PUBLIC_ADDRESSES};

/// The last step of a computed attribute that holds an object's address, without case or underscores.
const ADDRESS_ATTRIBUTES: &[&str] =
    &["privateipaddress", "privateipaddresses", "ipaddress", "ipaddresses", "ipprefix"];

pub(super) fn address<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<Address> {
    match node.value()? {
        Value::Symbol(symbol) | Value::Derived(symbol) => allocated(node, symbol, ids),
        Value::Template(parts) => match parts.as_slice() {
            [Part::Symbol(symbol), Part::Text(length)] if &**length == "/32" => allocated(node, symbol, ids),
            _ => Err(node.not_known()),
        },
        _ => node.required(|text| match text.to_ascii_lowercase() {
            any if any == "*" || any == "any" => Some(Address::Literal(IpSet::any())),
            tag if tag.starts_with(|c: char| c.is_ascii_alphabetic()) && !tag.contains(':') => {
                Some(Address::Tag(tag))
            }
            literal => IpSet::parse(&literal).map(Address::Literal),
        }),
    }
}

/// The address that a symbol in `node` stands for, which Azure is yet to allocate.
pub(super) fn allocated<'a>(node: &Node<'a>, symbol: &Symbol, ids: &Ids<'a>) -> Known<Address> {
    let last_step = symbol.attribute.rsplit('.').next().and_then(|step| step.split('[').next());
    let attribute = last_step.unwrap_or_default().replace('_', "").to_ascii_lowercase();
    let source = node.record().and_then(|record| record.sibling(&symbol.resource));
    let machine = source.filter(|record| record.kind().ends_with("_virtual_machine"));
    let owner = match (machine, &*attribute) {
        // A machine's address is that of its first interface.
        (Some(machine), "privateipaddress") => {
            let interfaces = machine.node(Side::After).at("network_interface_ids");
            ids.references(&interfaces, "networkinterfaces")?.into_iter().next()
        }
        (None, "publicipaddresses") => {
            Some(format!("{}{HUB_PUBLIC_ADDRESSES}", ids.owner(node, symbol)?).into())
        }
        (None, attribute) if ADDRESS_ATTRIBUTES.contains(&attribute) => Some(ids.owner(node, symbol)?),
        _ => None,
    };
    owner.map(Address::Of).ok_or_else(|| node.not_known())
}

/// The elements of every one of the `|`-separated lists.
pub(super) fn gather<'a, T>(
    node: &Node<'a>,
    paths: &str,
    read: impl Fn(&Node<'a>) -> Known<T>,
) -> Vec<Known<T>> {
    let mut all = Vec::new();
    for list in paths.split('|').map(|path| node.at(path)) {
        match list.items() {
            Ok(items) => all.extend(items.iter().map(&read)),
            Err(unread) => all.push(Err(unread)),
        }
    }
    all
}

/// The addresses of a rule. A list that is only known to come from one address may hold others too.
pub(super) fn addresses<'a>(node: &Node<'a>, paths: &str, ids: &Ids<'a>) -> Addresses {
    let mut addresses = gather(node, paths, |item| address(item, ids));
    let lists = paths.split('|').map(|path| node.at(path));
    addresses.extend(
        lists.filter(|list| matches!(list.value(), Ok(Value::Derived(_)))).map(|list| Err(list.not_known())),
    );
    addresses
}

/// The members of the IP groups or application security groups in the lists.
pub(super) fn groups<'a>(node: &Node<'a>, paths: &str, ids: &Ids<'a>) -> Addresses {
    gather(node, paths, |item| ids.required(item, "ipgroups|applicationsecuritygroups").map(Address::Of))
}

pub(super) fn words(node: &Node<'_>, paths: &str) -> Vec<Known<String>> {
    gather(node, paths, |item| item.word_or(""))
}

/// The union of the port lists, or every port if all are absent.
pub(super) fn ports(node: &Node<'_>, paths: &str) -> Known<PortSet> {
    let parse = |text: &str| text.split(',').map(PortSet::parse).collect::<Option<PortSet>>();
    let sets = gather(node, paths, |item| item.required(parse)).into_iter().collect::<Known<Vec<_>>>()?;
    Ok(if sets.is_empty() { PortSet::any() } else { sets.into_iter().collect() })
}

pub(super) fn protocols(node: &Node<'_>) -> Known<Vec<Protocol>> {
    let names = node.each(|item| item.word_or(""))?;
    let is_named = |name: &str| names.iter().any(|given| matches!(&**given, "*" | "any") || given == name);
    Ok([("tcp", Protocol::Tcp), ("udp", Protocol::Udp)]
        .into_iter()
        .filter(|(name, _)| is_named(name))
        .map(|(_, protocol)| protocol)
        .collect())
}

pub(super) fn prefixes(node: &Node<'_>) -> Known<Vec<IpNet>> {
    node.each(|item| item.required(|text| text.parse::<IpNet>().ok().map(|prefix| prefix.trunc())))
}

pub(super) fn ip(node: &Node<'_>) -> Known<Option<IpAddr>> {
    node.optional(|text| text.parse().ok())
}

/// A location as Azure spells it in names and tags.
pub(super) fn region<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Known<String> {
    let location = node.at("location");
    let location = ids.read_through(&location).unwrap_or(location);
    location.required(|text| Some(text.replace(' ', "").to_ascii_lowercase()))
}

/// The value whose word, in lower case, the node holds.
pub(super) fn one_of<T: Clone>(node: &Node<'_>, choices: &[(&str, T)]) -> Known<Option<T>> {
    node.optional(|text| {
        choices.iter().find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|(_, value)| value.clone())
    })
}

/// The same, for a setting that has no default.
pub(super) fn choice<T: Clone>(node: &Node<'_>, choices: &[(&str, T)]) -> Known<T> {
    one_of(node, choices)?.ok_or_else(|| node.because("has no value"))
}
