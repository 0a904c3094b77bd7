//! Addresses, ports and protocols, as the provider writes them.

use std::net::IpAddr;

use ipnet::IpNet;
use willjoin_model::{PortSet, Protocol};
use willjoin_records::{Known, Node, Part, Symbol, Value};

use super::ids::Ids;
use super::text::spell;
use crate::inventory::{Address, Family, Id, Traffic};

/// The last step of a computed attribute that holds an object's own range or address.
const OWN_ADDRESSES: [&str; 7] =
    ["cidr_block", "ipv6_cidr_block", "public_ip", "private_ip", "ip", "dns_name", "zone_id"];

/// A prefix, or a lone address as one.
pub(super) fn parse_range(text: &str) -> Option<IpNet> {
    text.parse::<IpNet>().map(|range| range.trunc()).or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok()
}

/// A range that is only of use when it is known.
pub(super) fn known_range(node: &Node<'_>) -> Option<IpNet> {
    node.optional(parse_range).ok().flatten()
}

pub(super) fn address<'a>(node: &Node<'a>, family: Family, ids: &Ids<'a>) -> Address {
    let of = |symbol: &Symbol| {
        let record = node.record()?;
        let last = symbol.attribute.rsplit('.').next()?.split('[').next()?;
        match last {
            "cidr_blocks" => service_of(node, symbol).map(Address::Service),
            "ipv6_cidr_block" => Some(Address::Of(ids.owner(record, symbol)?, Family::V6)),
            _ if OWN_ADDRESSES.contains(&last) => Some(Address::Of(ids.owner(record, symbol)?, Family::V4)),
            _ => None,
        }
    };
    let symbolic = match node.value() {
        Ok(Value::Symbol(symbol)) => of(symbol),
        // An expression over a range may cut it up, but one over an address can only give it a length.
        Ok(Value::Derived(symbol)) if symbol.attribute.ends_with("_ip") => of(symbol),
        Ok(Value::Template(parts)) => match parts.as_slice() {
            [Part::Symbol(symbol), Part::Text(length)] if &**length == "/32" => of(symbol),
            _ => None,
        },
        _ => None,
    };
    symbolic.unwrap_or_else(|| {
        node.required(parse_range).map_or_else(|unread| Address::Unread(unread, family), Address::Literal)
    })
}

/// Reads each element of a list. One that is only known to come from one value may hold others too.
pub(super) fn each_address<'a>(
    list: &Node<'a>,
    family: Family,
    read: impl Fn(&Node<'a>) -> Address,
) -> Vec<Address> {
    let mut addresses: Vec<_> = match list.items() {
        Ok(items) => items.iter().map(read).collect(),
        Err(unread) => return vec![Address::Unread(unread, family)],
    };
    if matches!(list.value(), Ok(Value::Derived(_))) {
        addresses.push(Address::Unread(list.not_known(), family));
    }
    addresses
}

pub(super) fn addresses<'a>(list: &Node<'a>, family: Family, ids: &Ids<'a>) -> Vec<Address> {
    each_address(list, family, |item| address(item, family, ids))
}

pub(super) fn members<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Address {
    match ids.required(node, "") {
        // A group of another account is written `account/id`.
        Ok(id) => Address::Members(
            id.split_once("/sg-").map_or(id.clone(), |(_, rest)| format!("sg-{rest}").into()),
        ),
        Err(unread) => Address::Unread(unread, Family::Both),
    }
}

pub(super) fn prefix_list<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Address {
    let service = match node.value() {
        Ok(Value::Symbol(symbol) | Value::Derived(symbol)) => service_of(node, symbol),
        _ => None,
    };
    service.map(Address::Service).unwrap_or_else(|| {
        ids.required(node, "")
            .map_or_else(|unread| Address::Unread(unread, Family::Both), Address::PrefixList)
    })
}

/// The service of the gateway endpoint, or of the look-up of AWS's own list, that a symbol belongs to.
fn service_of(node: &Node<'_>, symbol: &Symbol) -> Option<String> {
    let owner = node.record()?.sibling(&symbol.resource)?;
    let argument = |name| spell(owner.after(name), owner);
    match owner.kind() {
        "aws_vpc_endpoint" => argument("service_name"),
        "aws_prefix_list" | "aws_ec2_managed_prefix_list" if owner.is_lookup() => {
            let by_id = || match owner.after("prefix_list_id") {
                Value::Symbol(endpoint) => {
                    spell(owner.sibling(&endpoint.resource)?.after("service_name"), owner)
                }
                _ => None,
            };
            argument("name").filter(|name| name.contains("com.amazonaws.")).or_else(by_id)
        }
        _ => None,
    }
}

/// The protocol of that name or number, if nodes use it.
pub(super) fn protocol(word: &str) -> Option<Protocol> {
    match word {
        "tcp" | "6" => Some(Protocol::Tcp),
        "udp" | "17" => Some(Protocol::Udp),
        _ => None,
    }
}

pub(super) fn port_range(node: &Node<'_>) -> Known<PortSet> {
    let port = |name| node.at(name).optional(|text| text.parse::<u16>().ok());
    let first = port("from_port")?.unwrap_or(0);
    Ok(PortSet::from_ranges([first..=port("to_port")?.unwrap_or(first)]))
}

/// A rule's protocol and ports. "All protocols" ignores the ports.
pub(super) fn traffic(rule: &Node<'_>) -> Known<Traffic> {
    let word = rule.at("protocol|ip_protocol").word_or("-1")?;
    match (&*word, protocol(&word)) {
        ("-1" | "all", _) => Ok(Traffic::all()),
        (_, Some(protocol)) => Ok(Traffic { protocols: vec![protocol], ports: port_range(rule)? }),
        (_, None) => Ok(Traffic { protocols: Vec::new(), ports: PortSet::any() }),
    }
}

/// A setting that is written `enable` or `enabled`, and their opposites.
pub(super) fn switch(node: &Node<'_>) -> Known<Option<bool>> {
    Ok(node.text()?.filter(|word| word != "no-preference").map(|word| word.starts_with("enable")))
}

/// The value whose word, in lower case, the node holds.
pub(super) fn choice<T: Copy>(node: &Node<'_>, default: T, words: &[(&str, T)]) -> Known<T> {
    let find =
        |text: &str| words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|(_, value)| *value);
    Ok(node.optional(find)?.unwrap_or(default))
}

/// What tells an address from others in a child's key.
pub(super) fn key_of(address: &Address) -> Option<String> {
    match address {
        Address::Literal(range) => Some(range.to_string()),
        Address::Of(id, family) => Some(format!("{id} {family:?}")),
        Address::PrefixList(id) | Address::Members(id) => Some(Id::to_string(id)),
        Address::Service(name) => Some(name.clone()),
        Address::Unread(..) => None,
    }
}
