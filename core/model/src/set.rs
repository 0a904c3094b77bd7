//! Sets of addresses and of ports.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use ipnet::{IpNet, IpSubnets, Ipv4Subnets, Ipv6Subnets};

use crate::ranges::Set;

/// IPv4 is stored at `::ffff:0:0/96`, which IPv6 prefixes leave out, so the families never mix.
const IPV4: RangeInclusive<u128> = 0xffff_0000_0000..=0xffff_ffff_ffff;

/// A set of IPv4 and IPv6 addresses.
pub type IpSet = Set<u128>;

/// A set of port numbers.
pub type PortSet = Set<u16>;

impl IpSet {
    /// Every address of both families.
    pub fn any() -> Self {
        static ANY: LazyLock<IpSet> = LazyLock::new(|| IpSet::from_ranges([0..=u128::MAX]));
        ANY.clone()
    }

    /// Every IPv4 address.
    pub fn ipv4() -> Self {
        static ALL: LazyLock<IpSet> = LazyLock::new(|| IpSet::from_ranges([IPV4]));
        ALL.clone()
    }

    /// Every IPv6 address.
    pub fn ipv6() -> Self {
        static ALL: LazyLock<IpSet> = LazyLock::new(|| IpSet::any().minus(&IpSet::ipv4()));
        ALL.clone()
    }

    /// The RFC 1918 ranges and the shared address space, `100.64.0.0/10`.
    pub fn private() -> Self {
        static PRIVATE: LazyLock<IpSet> =
            LazyLock::new(|| IpSet::of(&["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"]));
        PRIVATE.clone()
    }

    /// The IPv4 addresses that a host on the Internet can have.
    pub fn public() -> Self {
        static PUBLIC: LazyLock<IpSet> = LazyLock::new(|| {
            let reserved = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "198.18.0.0/15", "224.0.0.0/3"];
            IpSet::ipv4().minus(&IpSet::private()).minus(&IpSet::of(&reserved)).minus(&IpSet::documentation())
        });
        PUBLIC.clone()
    }

    /// The IPv4 addresses that examples and anonymised files give in place of public ones.
    pub(crate) fn documentation() -> Self {
        Self::of(&["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"])
    }

    /// Reads an address, a prefix or a range such as `10.0.0.4-10.0.0.9`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some((first, last)) = text.split_once('-') {
            let (first, last): (IpAddr, IpAddr) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
            let is_range = first.is_ipv4() == last.is_ipv4() && first <= last;
            return is_range.then(|| Self::from_ranges([number(first)..=number(last)]));
        }
        let text = text.trim();
        text.parse::<IpNet>().map(Self::from).or_else(|_| text.parse::<IpAddr>().map(Self::from)).ok()
    }

    /// The union of prefixes that are written in the program.
    pub fn of(prefixes: &[&str]) -> Self {
        prefixes.iter().filter_map(|prefix| Self::parse(prefix)).collect()
    }

    /// Its one member, if it has exactly one.
    pub fn single(&self) -> Option<IpAddr> {
        self.only().map(address)
    }

    /// The fewest prefixes that hold exactly these addresses.
    pub fn prefixes(&self) -> Vec<IpNet> {
        let families = [self.intersection(&Self::ipv4()), self.intersection(&Self::ipv6())];
        let ranges = families.iter().flat_map(Self::ranges);
        ranges
            .flat_map(|range| match (address(*range.start()), address(*range.end())) {
                (IpAddr::V4(first), IpAddr::V4(last)) => IpSubnets::from(Ipv4Subnets::new(first, last, 0)),
                _ => Ipv6Subnets::new((*range.start()).into(), (*range.end()).into(), 0).into(),
            })
            .collect()
    }
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().into(),
        IpAddr::V6(address) => address.into(),
    }
}

fn address(number: u128) -> IpAddr {
    Ipv6Addr::from(number).to_canonical()
}

impl From<IpAddr> for IpSet {
    fn from(address: IpAddr) -> Self {
        Self::from_ranges([number(address)..=number(address)])
    }
}

impl From<Ipv4Addr> for IpSet {
    fn from(address: Ipv4Addr) -> Self {
        IpAddr::V4(address).into()
    }
}

impl From<IpNet> for IpSet {
    fn from(prefix: IpNet) -> Self {
        let set = Self::from_ranges([number(prefix.network())..=number(prefix.broadcast())]);
        match prefix {
            IpNet::V4(_) => set,
            IpNet::V6(_) => set.minus(&Self::ipv4()),
        }
    }
}

impl fmt::Display for IpSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words =
            self.prefixes().into_iter().map(|prefix| match prefix.prefix_len() == prefix.max_prefix_len() {
                true => prefix.addr().to_string(),
                false => prefix.to_string(),
            });
        f.write_str(&words.collect::<Vec<_>>().join(", "))
    }
}

impl PortSet {
    /// Every port.
    pub fn any() -> Self {
        static ANY: LazyLock<PortSet> = LazyLock::new(|| PortSet::from_ranges([0..=u16::MAX]));
        ANY.clone()
    }

    /// Reads `443`, `1024-65535` or `*`.
    pub fn parse(text: &str) -> Option<Self> {
        if text.trim() == "*" {
            return Some(Self::any());
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let (first, last): (u16, u16) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        (first <= last).then(|| Self::from_ranges([first..=last]))
    }
}

impl From<u16> for PortSet {
    fn from(port: u16) -> Self {
        Self::from_ranges([port..=port])
    }
}

impl fmt::Display for PortSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.ranges().map(|range| match range.into_inner() {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        });
        f.write_str(&words.collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> IpSet {
        IpSet::parse(text).unwrap()
    }

    #[test]
    fn the_default_routes_of_the_two_families_are_disjoint() {
        assert!(!set("::/0").overlaps(&set("0.0.0.0/0")));
        assert!(set("::/0").covers(&set("fd00::/8")));
        assert_eq!(set("::/0").union(&set("0.0.0.0/0")), IpSet::any());
    }

    #[test]
    fn a_difference_prints_as_prefixes() {
        assert_eq!(set("10.0.0.0/24").minus(&set("10.0.0.0/26")).to_string(), "10.0.0.64/26, 10.0.0.128/25");
        assert_eq!(set("10.0.0.4-10.0.0.6").to_string(), "10.0.0.4/31, 10.0.0.6");
    }

    #[test]
    fn adjacent_prefixes_cover_their_parent() {
        assert!(IpSet::of(&["10.0.0.0/25", "10.0.0.128/25"]).covers(&set("10.0.0.0/24")));
    }

    #[test]
    fn backward_and_malformed_ranges_are_refused() {
        assert_eq!(IpSet::parse("10.0.0.9-10.0.0.4"), None);
        assert_eq!(IpSet::parse("10.0.0.0/33"), None);
        assert_eq!(PortSet::parse("443-80"), None);
        assert_eq!(PortSet::parse("65536"), None);
    }
}
