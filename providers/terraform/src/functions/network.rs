//! The `cidr` functions.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use crate::term::{Outcome, Stop, Term};

const NO_ROOM: Stop = Stop::Error("the prefix has no room for it");

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    Ok(Some(match (name, arguments) {
        ("cidrhost", [prefix, host]) => host_address(network(prefix)?, host.integer()?)?.to_string().into(),
        ("cidrnetmask", [prefix]) => match network(prefix)? {
            IpNet::V4(network) => network.netmask().to_string().into(),
            IpNet::V6(_) => return Err(Stop::Error("IPv6 has no netmasks")),
        },
        ("cidrsubnet", [prefix, bits, number]) => {
            let network = network(prefix)?;
            let length = extended(network, bits)?;
            let offset = (number.natural()? as u128).checked_mul(size(network, length)).ok_or(NO_ROOM)?;
            subnet(network, offset, length)?
        }
        ("cidrsubnets", [prefix, widths @ ..]) => consecutive(network(prefix)?, widths)?,
        // OpenTofu only.
        ("cidrcontains", [prefix, inner]) => {
            let (outer, text) = (network(prefix)?, inner.string()?);
            let inner = text.parse::<IpAddr>().map(IpNet::from).or_else(|_| network(inner))?;
            if inner.max_prefix_len() != outer.max_prefix_len() {
                return Err(Stop::Error("the address families differ"));
            }
            outer.contains(&inner).into()
        }
        _ => return Ok(None),
    }))
}

fn network(prefix: &Term) -> Outcome<IpNet> {
    let text = prefix.string()?;
    // Terraform reads an octet with leading zeros as decimal.
    let octets = text.split('.').map(|octet| {
        let zeros =
            octet.bytes().zip(octet.bytes().skip(1)).take_while(|(a, b)| *a == b'0' && b.is_ascii_digit());
        octet.get(zeros.count()..).unwrap_or(octet)
    });
    let network = octets.collect::<Vec<_>>().join(".").parse::<IpNet>();
    Ok(network.map_err(|_| Stop::Error("it is not a CIDR prefix"))?.trunc())
}

fn extended(network: IpNet, bits: &Term) -> Outcome<u8> {
    let length = u8::try_from(bits.natural()? + usize::from(network.prefix_len()));
    length.ok().filter(|length| *length <= network.max_prefix_len()).ok_or(NO_ROOM)
}

/// The number of addresses in a prefix of that length. All of IPv6 counts as one fewer.
fn size(family: IpNet, length: u8) -> u128 {
    1_u128.checked_shl(u32::from(family.max_prefix_len() - length)).unwrap_or(u128::MAX)
}

fn address(network: IpNet, offset: u128) -> Outcome<IpAddr> {
    if offset >= size(network, network.prefix_len()) {
        return Err(NO_ROOM);
    }
    Ok(match network.network() {
        IpAddr::V4(first) => Ipv4Addr::from(first.to_bits() + offset as u32).into(),
        IpAddr::V6(first) => Ipv6Addr::from(first.to_bits() + offset).into(),
    })
}

/// A negative number counts from the end.
fn host_address(network: IpNet, host: i64) -> Outcome<IpAddr> {
    let distance = u128::from(host.unsigned_abs());
    let offset =
        if host < 0 { size(network, network.prefix_len()).checked_sub(distance) } else { Some(distance) };
    address(network, offset.ok_or(NO_ROOM)?)
}

fn subnet(network: IpNet, offset: u128, length: u8) -> Outcome {
    Ok(format!("{}/{length}", address(network, offset)?).into())
}

/// Each subnet starts at the first boundary of its own size after the one before.
fn consecutive(network: IpNet, widths: &[Term]) -> Outcome {
    let mut next = 0_u128;
    let subnets = widths.iter().map(|bits| {
        let length = extended(network, bits)?;
        if length == network.prefix_len() {
            return Err(Stop::Error("a subnet must add at least one bit"));
        }
        let offset = next.checked_next_multiple_of(size(network, length)).ok_or(NO_ROOM)?;
        next = offset.saturating_add(size(network, length));
        subnet(network, offset, length)
    });
    Ok(Term::list(subnets.collect::<Outcome<Vec<_>>>()?))
}
