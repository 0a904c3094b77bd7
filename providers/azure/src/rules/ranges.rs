//! Service, pod and node ranges that overlap, or that AKS reserves.

use ipnet::IpNet;
use willjoin_inventory::Object;
use willjoin_model::{Finding, IpSet, Origin, Severity};

use crate::aks::Aks;
use crate::inventory::{Address, Inventory, Vnet};
use crate::lower::Links;
use crate::registry::RANGE_CONFLICT;

const RESERVED: [&str; 4] = ["169.254.0.0/16", "192.0.2.0/24", "172.30.0.0/16", "172.31.0.0/16"];
/// The node subnet of a VNet that AKS makes.
const MANAGED_SUBNET: &str = "10.224.0.0/16";
const LARGEST_SERVICE_RANGE: u8 = 12;

/// A service or pod range.
struct Range<'a> {
    kind: &'static str,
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
        let message = format!("the {} range of {} {complaint}", self.kind, aks.name());
        aks.finding(&RANGE_CONFLICT, severity, message)
            .cause(self.written)
            .label(format!("the {which}{} range is {}", self.kind, self.prefix))
    }
}

pub(super) fn check(inventory: &Inventory, links: &Links<'_>, aks: &Aks<'_>) -> Vec<Finding> {
    let network = &aks.settings().network;
    let mut findings = Vec::new();
    let kinds = [
        ("service", aks.service_ranges(), &network.service_ranges, &network.service_ranges_at),
        ("pod", aks.pod_ranges(), &network.pod_ranges, &network.pod_ranges_at),
    ];
    let mut ranges = Vec::new();
    for (kind, prefixes, given, written) in kinds {
        let is_default = given.as_ref().is_ok_and(Vec::is_empty);
        match prefixes {
            Ok(prefixes) => {
                ranges.extend(prefixes.into_iter().map(|prefix| Range { kind, prefix, written, is_default }))
            }
            Err(unread) if aks.cluster.is_new() => {
                findings.push(aks.undecided(&unread, &format!("the {kind} range of {} is free", aks.name())));
            }
            Err(_) => {}
        }
    }
    let vnet = aks.subnets().first().and_then(|subnet| inventory.vnet_of(&subnet.id));
    for range in &ranges {
        let own = own_fault(aks, range, &ranges);
        findings.extend(
            own.or_else(|| in_vnet(inventory, aks, range, vnet))
                .or_else(|| in_peers(inventory, links, aks, range, vnet?)),
        );
    }
    findings.extend(dns_service(aks, &ranges));
    findings.extend(vnet.and_then(|vnet| reserved_nodes(aks, vnet)));
    findings
}

fn own_fault(aks: &Aks<'_>, range: &Range<'_>, all: &[Range<'_>]) -> Option<Finding> {
    let is_ipv4_service = range.kind == "service" && range.prefix.addr().is_ipv4();
    let complaint =
        if let Some(reserved) = RESERVED.iter().find(|reserved| range.overlaps(&IpSet::of(&[reserved]))) {
            format!("overlaps {reserved}, which AKS reserves")
        } else if is_ipv4_service && range.prefix.prefix_len() < LARGEST_SERVICE_RANGE {
            format!("is larger than a /{LARGEST_SERVICE_RANGE}")
        } else if is_ipv4_service && range.overlaps(&IpSet::public().union(&IpSet::of(&["224.0.0.0/4"]))) {
            "is not private".to_owned()
        } else if range.kind == "pod"
            && all.iter().any(|other| other.kind == "service" && other.overlaps(&range.prefix.into()))
        {
            "overlaps its service range".to_owned()
        } else if is_ipv4_service && range.prefix.prefix_len() == LARGEST_SERVICE_RANGE {
            return Some(range.finding(
                aks,
                Severity::Warning,
                "is a /12, and the documentation asks for a smaller one",
            ));
        } else {
            return None;
        };
    Some(range.finding(aks, aks.refusal(), &complaint))
}

fn in_vnet(
    inventory: &Inventory,
    aks: &Aks<'_>,
    range: &Range<'_>,
    vnet: Option<&Object<Vnet>>,
) -> Option<Finding> {
    let Some(vnet) = vnet else {
        let overlaps = matches!(aks.home, Ok(None)) && range.overlaps(&IpSet::of(&[MANAGED_SUBNET]));
        return overlaps.then(|| {
            range.finding(aks, aks.refusal(), &format!("overlaps AKS's own subnet, {MANAGED_SUBNET}"))
        });
    };
    let subnets = || inventory.subnets.below(&vnet.id);
    if let Some(subnet) =
        subnets().find(|subnet| subnet.data.addresses().is_ok_and(|addresses| range.overlaps(&addresses)))
    {
        let severity = if subnet.is_new() { Severity::Error } else { aks.refusal() };
        let finding = range
            .finding(aks, severity, &format!("overlaps the subnet {}", subnet.name))
            .cause(&subnet.origin);
        return Some(if range.kind == "service" {
            finding.symptom("ServiceCidrOverlapExistingSubnetsCidr")
        } else {
            finding
        });
    }
    vnet.data.addresses().ok().filter(|addresses| range.overlaps(addresses))?;
    Some(
        match subnets()
            .find_map(|subnet| subnet.data.prefixes.as_ref().err())
            .filter(|_| aks.cluster.is_new())
        {
            Some(unread) => aks
                .undecided(unread, &format!("the {} range of {} overlaps a subnet", range.kind, aks.name()))
                .cause(range.written),
            None => range
                .finding(aks, Severity::Warning, &format!("overlaps the address space of {}", vnet.name))
                .cause(&vnet.origin),
        },
    )
}

/// AKS accepts this, and nodes then cannot reach what lives in the overlap.
fn in_peers(
    inventory: &Inventory,
    links: &Links<'_>,
    aks: &Aks<'_>,
    range: &Range<'_>,
    vnet: &Object<Vnet>,
) -> Option<Finding> {
    let servers = inventory
        .dns_servers_of(vnet)
        .ok()
        .flatten()
        .into_iter()
        .flat_map(|setting| setting.data.servers.iter().flatten());
    let servers = servers.filter_map(|server| Some(("DNS server", address_of(inventory, server)?)));
    let urls = aks
        .settings()
        .proxy
        .iter()
        .flatten()
        .flat_map(|proxy| [&proxy.http, &proxy.https])
        .flatten()
        .flatten();
    let mut vital = servers.chain(urls.filter_map(|url| Some(("proxy", IpSet::parse(&url.host)?))));
    if let Some((what, _)) = vital.find(|(_, addresses)| IpSet::from(range.prefix).covers(addresses)) {
        let finding = range.finding(aks, Severity::Error, &format!("hides the address of its {what}"));
        return Some(
            finding
                .cause(&vnet.origin)
                .symptom("pods cannot resolve names or reach the proxy, and system pods never turn Ready"),
        );
    }
    let peer = links
        .working(&vnet.id)
        .map(|link| link.remote)
        .find(|peer| peer.data.addresses().is_ok_and(|addresses| range.overlaps(&addresses)))?;
    Some(
        range
            .finding(aks, Severity::Warning, &format!("hides addresses of the peered VNet {}", peer.name))
            .cause(&peer.origin),
    )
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
    let subnet = configs.iter().flatten().find_map(|config| config.subnet.clone().ok().flatten())?;
    inventory.subnets.get(&subnet)?.data.addresses().ok()
}

fn dns_service(aks: &Aks<'_>, ranges: &[Range<'_>]) -> Option<Finding> {
    let network = &aks.settings().network;
    let ip = network.dns_service.clone().ok()??;
    let range = ranges
        .iter()
        .find(|range| range.kind == "service" && range.prefix.addr().is_ipv4() == ip.is_ipv4())?;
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

fn reserved_nodes(aks: &Aks<'_>, vnet: &Object<Vnet>) -> Option<Finding> {
    let reserved = IpSet::of(&RESERVED);
    let overlap =
        |addresses: IpSet| Some(addresses.intersection(&reserved)).filter(|overlap| !overlap.is_empty());
    let of_subnet = aks
        .subnets()
        .into_iter()
        .find_map(|subnet| Some((aks.refusal(), &subnet.origin, overlap(subnet.data.addresses().ok()?)?)));
    let (severity, cause, overlap) = of_subnet
        .or_else(|| Some((Severity::Warning, &vnet.origin, overlap(vnet.data.addresses().ok()?)?)))?;
    let finding = aks.finding(
        &RANGE_CONFLICT,
        severity,
        format!("the network of {} uses a range that AKS reserves", aks.name()),
    );
    Some(
        finding
            .cause(cause)
            .cause(&vnet.origin)
            .cause(&aks.cluster.origin)
            .label(format!("AKS reserves {overlap}")),
    )
}
