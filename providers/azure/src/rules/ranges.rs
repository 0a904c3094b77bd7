//! Service, pod and node ranges that overlap, or that AKS reserves.

use ipnet::IpNet;
use willjoin_model::{Finding, IpSet, Origin, Severity};
use willjoin_records::Object;

use crate::aks::{Aks, MANAGED_SUBNET};
use crate::inventory::{Address, Inventory, IpConfig, Proxy, ProxyHost, Subnet};
use crate::links::Links;
use crate::registry::RANGE_CONFLICT;

const RESERVED: [&str; 4] = ["169.254.0.0/16", "192.0.2.0/24", "172.30.0.0/16", "172.31.0.0/16"];
const MULTICAST: &str = "224.0.0.0/4";
/// The documentation says smaller than this, and AKS's published validation takes it.
const LARGEST_SERVICE_RANGE: u8 = 12;
/// Cluster DNS has the tenth address of the service range, unless it is given another.
const DEFAULT_DNS_HOST: usize = 9;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Service,
    Pod,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Service => "service",
            Self::Pod => "pod",
        }
    }
}

/// A service or pod range.
struct Range<'a> {
    kind: Kind,
    prefix: IpNet,
    written: &'a Origin,
    is_default: bool,
}

impl Range<'_> {
    fn overlaps(&self, other: &IpSet) -> bool {
        other.overlaps(&self.prefix.into())
    }

    fn finding(&self, aks: &Aks<'_>, severity: Severity, complaint: &str) -> Finding {
        let which = if self.is_default { "default " } else { "" };
        let message = format!("the {} range of {} {complaint}", self.kind.name(), aks.name());
        aks.finding(&RANGE_CONFLICT, severity, message)
            .cause(self.written)
            .wants("range", self.kind.name())
            .label(format!("the {which}{} range is {}", self.kind.name(), self.prefix))
    }
}

pub(super) fn check(inventory: &Inventory, links: &Links<'_>, aks: &Aks<'_>) -> Vec<Finding> {
    let network = &aks.settings().network;
    let mut findings = Vec::new();
    let kinds = [
        (Kind::Service, aks.service_ranges(), &network.service_ranges, &network.service_ranges_at),
        (Kind::Pod, aks.pod_ranges(), &network.pod_ranges, &network.pod_ranges_at),
    ];
    let mut ranges = Vec::new();
    for (kind, prefixes, given, written) in kinds {
        let is_default = given.as_ref().is_ok_and(Vec::is_empty);
        match prefixes {
            Ok(prefixes) => {
                ranges.extend(prefixes.into_iter().map(|prefix| Range { kind, prefix, written, is_default }))
            }
            Err(unread) if aks.cluster.is_new() => {
                findings.push(
                    aks.undecided(&unread, &format!("the {} range of {} is free", kind.name(), aks.name())),
                );
            }
            Err(_) => {}
        }
    }
    for range in &ranges {
        let fault = refused(aks, range, &ranges)
            .or_else(|| in_subnet(inventory, aks, range))
            .or_else(|| hides_server(inventory, aks, range))
            .or_else(|| in_network(inventory, links, aks, range))
            .or_else(|| public(aks, range));
        findings.extend(fault);
    }
    findings.extend(dns_service(aks, &ranges));
    findings.extend(reserved_nodes(aks));
    findings
}

/// What AKS refuses whatever the network.
fn refused(aks: &Aks<'_>, range: &Range<'_>, all: &[Range<'_>]) -> Option<Finding> {
    let is_ipv4_service = range.kind == Kind::Service && range.prefix.addr().is_ipv4();
    let is_service_here =
        |other: &Range<'_>| other.kind == Kind::Service && other.overlaps(&range.prefix.into());
    let reserved = RESERVED.iter().find(|reserved| range.overlaps(&IpSet::of(&[reserved])));
    let complaint = if let Some(reserved) = reserved {
        format!("overlaps {reserved}, which AKS reserves")
    } else if is_ipv4_service && range.prefix.prefix_len() < LARGEST_SERVICE_RANGE {
        format!("is larger than a /{LARGEST_SERVICE_RANGE}")
    } else if is_ipv4_service && range.overlaps(&IpSet::of(&[MULTICAST])) {
        "holds multicast addresses".to_owned()
    } else if range.kind == Kind::Pod && all.iter().any(is_service_here) {
        "overlaps its service range".to_owned()
    } else if matches!(aks.home, Ok(None)) && range.overlaps(&IpSet::of(&[MANAGED_SUBNET])) {
        format!("overlaps AKS's own subnet, {MANAGED_SUBNET}")
    } else {
        return None;
    };
    // AKS leaves alone a cluster whose range is older than the rule against it.
    let is_kept = aks.keeps(|own| (own.network.pod_ranges.clone(), own.network.service_ranges.clone()));
    Some(range.finding(aks, if is_kept { Severity::Warning } else { aks.refusal() }, &complaint))
}

/// AKS's release notes say that it may refuse one, and its recorded tests show it taking one.
fn public(aks: &Aks<'_>, range: &Range<'_>) -> Option<Finding> {
    let is_public =
        range.kind == Kind::Service && range.prefix.addr().is_ipv4() && range.overlaps(&IpSet::public());
    is_public
        .then(|| range.finding(aks, Severity::Warning, "is not private, and may hide hosts of the Internet"))
}

fn in_subnet(inventory: &Inventory, aks: &Aks<'_>, range: &Range<'_>) -> Option<Finding> {
    let overlaps = |subnet: &&Object<Subnet>| subnet.data.addresses().is_ok_and(|own| range.overlaps(&own));
    let subnet = inventory.subnets.below(&aks.vnet()?.id).find(overlaps)?;
    let severity = if subnet.is_new() { Severity::Error } else { aks.refusal() };
    let finding =
        range.finding(aks, severity, &format!("overlaps the subnet {}", subnet.name)).cause(&subnet.origin);
    Some(match range.kind {
        Kind::Service => finding.symptom("ServiceCidrOverlapExistingSubnetsCidr"),
        Kind::Pod => finding,
    })
}

/// AKS accepts an overlap with a connected network. Only the addresses that Services hold are captured.
fn hides_server(inventory: &Inventory, aks: &Aks<'_>, range: &Range<'_>) -> Option<Finding> {
    let vnet = aks.vnet()?;
    let setting = inventory.dns_servers_of(vnet).ok().flatten();
    let servers = setting.into_iter().flat_map(|setting| setting.data.servers.iter().flatten());
    let urls = aks.settings().proxy.iter().flatten().flat_map(Proxy::urls);
    let proxies = urls.filter_map(|url| match &url.host {
        ProxyHost::Address(address) => Some(("proxy", address)),
        ProxyHost::Name(_) => None,
    });
    let is_hidden =
        |address| address_of(inventory, address).is_some_and(|own| IpSet::from(range.prefix).covers(&own));
    let hidden: Vec<_> = servers
        .map(|server| ("DNS server", server))
        .chain(proxies)
        .filter(|(_, address)| is_hidden(address))
        .collect();
    let dns = aks
        .settings()
        .network
        .dns_service
        .clone()
        .ok()
        .flatten()
        .or_else(|| range.prefix.hosts().nth(DEFAULT_DNS_HOST));
    let held: IpSet = range.prefix.hosts().next().into_iter().chain(dns).map(IpSet::from).collect();
    let is_captured =
        |address: &Address| range.kind == Kind::Pod || address.literal().is_some_and(|own| held.covers(own));
    let finding = match hidden.iter().find(|(_, address)| is_captured(address)) {
        Some((what, _)) => range
            .finding(aks, Severity::Error, &format!("hides the address of its {what}"))
            .symptom("pods cannot resolve names or reach the proxy, and system pods never turn Ready"),
        None => range.finding(
            aks,
            Severity::Warning,
            &format!("holds the address of its {}, which a Service may get", hidden.first()?.0),
        ),
    };
    Some(finding.cause(&vnet.origin))
}

/// An overlap with the VNet or a peer that touches nothing that nodes are known to need.
fn in_network(inventory: &Inventory, links: &Links<'_>, aks: &Aks<'_>, range: &Range<'_>) -> Option<Finding> {
    let vnet = aks.vnet()?;
    let mut networks = std::iter::once(vnet).chain(links.working(&vnet.id).map(|link| link.remote));
    let network = networks.find(|network| network.data.addresses().is_ok_and(|own| range.overlaps(&own)))?;
    let unread = inventory.subnets.below(&vnet.id).find_map(|subnet| subnet.data.prefixes.as_ref().err());
    Some(match unread.filter(|_| network.id == vnet.id && aks.cluster.is_new()) {
        Some(unread) => {
            let question = format!("the {} range of {} overlaps a subnet", range.kind.name(), aks.name());
            aks.undecided(unread, &question).cause(range.written)
        }
        None => range
            .finding(aks, Severity::Warning, &format!("hides addresses of {}", network.name))
            .cause(&network.origin),
    })
}

/// An address, or the subnet of the object that will get it.
fn address_of(inventory: &Inventory, address: &Address) -> Option<IpSet> {
    let configs = match address {
        Address::Literal(ip) => return Some(ip.clone()),
        Address::Of(owner) => {
            let of_firewall = inventory.firewalls.get(owner).map(|firewall| &firewall.data.ip_configs);
            of_firewall.or_else(|| inventory.devices.get(owner).map(|device| &device.data.ip_configs))?
        }
        Address::Tag(_) => return None,
    };
    let subnet = configs.iter().flatten().find_map(IpConfig::known_subnet)?;
    inventory.subnets.get(subnet)?.data.addresses().ok()
}

fn dns_service(aks: &Aks<'_>, ranges: &[Range<'_>]) -> Option<Finding> {
    let network = &aks.settings().network;
    let ip = network.dns_service.clone().ok()??;
    let range = ranges
        .iter()
        .find(|range| range.kind == Kind::Service && range.prefix.addr().is_ipv4() == ip.is_ipv4())?;
    let complaint = match range.prefix.contains(&ip) {
        false => format!("does not hold its DNS service address, {ip}"),
        true if ip == range.prefix.addr() || range.prefix.hosts().next() == Some(ip) => {
            format!("keeps its first address for the kubernetes service, so DNS cannot have {ip}")
        }
        true => return None,
    };
    Some(
        range
            .finding(aks, aks.refusal(), &complaint)
            .fix("set dns_service_ip to the tenth address of service_cidr"),
    )
}

fn reserved_nodes(aks: &Aks<'_>) -> Option<Finding> {
    let vnet = aks.vnet()?;
    let subnets = aks.subnets().into_iter().map(|subnet| (&subnet.origin, subnet.data.addresses()));
    // azurerm's acceptance tests have a cluster in such a VNet, outside the reserved part.
    let (cause, overlap) = subnets
        .chain([(&vnet.origin, vnet.data.addresses())])
        .filter_map(|(origin, addresses)| Some((origin, addresses.ok()?.intersection(&IpSet::of(&RESERVED)))))
        .find(|(_, overlap)| !overlap.is_empty())?;
    let message = format!("the network of {} uses a range that AKS reserves", aks.name());
    let severity = if std::ptr::eq(cause, &vnet.origin) { Severity::Warning } else { aks.refusal() };
    let finding = aks.finding(&RANGE_CONFLICT, severity, message).label(format!("AKS reserves {overlap}"));
    Some(finding.cause(cause).cause(&vnet.origin).cause(&aks.cluster.origin))
}
