//! `cidrSubnet`, `cidrHost` and `parseCidr`, which count differently from Terraform's.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use crate::term::{Outcome, Term};

const OUT_OF_RANGE: &str = "its address is out of range";

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    Ok(Some(match (name, arguments) {
        ("cidrsubnet", [range, length, index]) => {
            let (range, length, index) = (parse(range)?, length.integer()?, index.integer()?);
            let subnet = || {
                let length = u8::try_from(length).ok().filter(|own| *own >= range.prefix_len())?;
                let size = 1_u128.checked_shl(range.max_prefix_len().checked_sub(length)?.into())?;
                IpNet::new(at(range, u128::try_from(index).ok()?.checked_mul(size)?)?, length).ok()
            };
            subnet().ok_or(OUT_OF_RANGE)?.to_string().into()
        }
        ("cidrhost", [range, index]) => {
            let (range, offset) =
                (parse(range)?, index.integer()?.checked_add(1).and_then(|own| u128::try_from(own).ok()));
            let host = offset
                .and_then(|own| at(range, own))
                .filter(|own| own.is_ipv6() || *own != range.broadcast());
            host.ok_or(OUT_OF_RANGE)?.to_string().into()
        }
        ("parsecidr", [range]) => {
            let range = parse(range)?;
            let (first, last) =
                (range.hosts().next().ok_or(OUT_OF_RANGE)?, range.hosts().next_back().ok_or(OUT_OF_RANGE)?);
            let broadcast = Some(("broadcast", range.broadcast())).filter(|(_, own)| own.is_ipv4());
            let addresses = [
                ("network", range.network()),
                ("netmask", range.netmask()),
                ("firstUsable", first),
                ("lastUsable", last),
            ];
            let addresses =
                addresses.into_iter().chain(broadcast).map(|(key, own)| (key, own.to_string().into()));
            Term::object(addresses.chain([("cidr", Term::Integer(range.prefix_len().into()))]))
        }
        _ => return Ok(None),
    }))
}

/// An IPv4 address alone stands for the network of its class.
fn parse(range: &Term) -> Outcome<IpNet> {
    let classful = |address: Ipv4Addr| match address.octets() {
        [..128, ..] => IpNet::new(address.into(), 8).ok(),
        [..192, ..] => IpNet::new(address.into(), 16).ok(),
        _ => IpNet::new(address.into(), 24).ok(),
    };
    let text = range.known_text()?;
    text.parse()
        .ok()
        .or_else(|| classful(text.parse().ok()?))
        .map(|own: IpNet| own.trunc())
        .ok_or_else(|| range.unfit("an address range"))
}

fn at(range: IpNet, offset: u128) -> Option<IpAddr> {
    let address: IpAddr = match range.network() {
        IpAddr::V4(base) => Ipv4Addr::from(u32::from(base).checked_add(offset.try_into().ok()?)?).into(),
        IpAddr::V6(base) => Ipv6Addr::from(u128::from(base).checked_add(offset)?).into(),
    };
    range.contains(&address).then_some(address)
}
