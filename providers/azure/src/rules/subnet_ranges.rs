//! Subnets that Azure refuses for their ranges.

use ipnet::IpNet;
use willjoin_model::{Finding, IpSet, Severity};
use willjoin_records::{Change, Object};

use crate::aks::Aks;
use crate::inventory::{Inventory, Subnet, Vnet};
use crate::registry::SUBNET_RANGE_REFUSED;

pub(super) fn check(inventory: &Inventory, clusters: &[Aks<'_>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for vnet in inventory.vnets.iter() {
        let users = || clusters.iter().filter(|aks| aks.vnet().is_some_and(|own| own.id == vnet.id));
        let in_clusters =
            |finding| users().fold(finding, |finding: Finding, aks| finding.in_cluster(&aks.cluster.origin));
        findings.extend(of_vnet(inventory, vnet).into_iter().map(in_clusters));
    }
    findings
}

fn of_vnet(inventory: &Inventory, vnet: &Object<Vnet>) -> Vec<Finding> {
    let subnets = inventory.subnets.below(&vnet.id);
    let mut ranges: Vec<(IpNet, &Object<Subnet>)> = subnets
        .flat_map(|own| own.data.prefixes.iter().flatten().map(move |range| (range.trunc(), own)))
        .collect();
    ranges.sort_by_key(|(range, _)| *range);
    let is_sent = |subnet: &Object<Subnet>| subnet.change != Change::None;
    let refuse = |subnet: &Object<Subnet>, label| {
        let finding = Finding::new(
            &SUBNET_RANGE_REFUSED,
            Severity::Error,
            format!("Azure will refuse the range of the subnet {}", subnet.name),
        );
        finding.cause(&subnet.origin).label(label)
    };
    // The ranges of a VNet that is only named by a peering may be out of date, and those from IPAM are not there yet.
    let space = vnet.data.ranges.as_ref().ok().filter(|own| vnet.read.is_ok() && !own.is_empty());
    let (mut findings, mut widest) = (Vec::new(), None::<(IpNet, &Object<Subnet>)>);
    for (range, subnet) in ranges {
        let is_outside = space.is_some_and(|own| {
            !own.iter().map(|own| IpSet::from(*own)).collect::<IpSet>().covers(&range.into())
        });
        if is_outside && (is_sent(subnet) || vnet.change != Change::None) {
            let label = format!("{range} is outside the address space of {}", vnet.name);
            findings.push(refuse(subnet, label).cause(&vnet.origin).symptom("NetcfgSubnetRangeOutsideVnet"));
        }
        let Some((_, other)) = widest.filter(|(earlier, _)| earlier.contains(&range)) else {
            widest = Some((range, subnet));
            continue;
        };
        let (new, old) = if is_sent(subnet) { (subnet, other) } else { (other, subnet) };
        // Two records of one subnet whose name only apply settles are no overlap.
        if is_sent(new) && new.id != old.id && !(old.is_observed && new.id.contains('{')) {
            findings.push(
                refuse(new, format!("it overlaps {} in {range}", old.name))
                    .cause(&old.origin)
                    .symptom("NetcfgSubnetRangesOverlap"),
            );
        }
    }
    findings
}
