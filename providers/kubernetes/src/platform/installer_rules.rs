//! What the OpenShift installers refuse, with no packet sent.

use std::collections::BTreeSet;

use ipnet::IpNet;
use willjoin_model::{Extent, Finding, IpSet, Origin, Segment, Severity};

use super::{Infrastructure, Installation, Installer, Layout, RangeKind};
use crate::rules::INSTALLATION_REFUSED;

/// Ranges that ARO keeps for itself.
const ARO_RESERVED: [&str; 3] = ["100.64.0.0/16", "100.88.0.0/16", "169.254.169.0/29"];

/// A cause, and what is wrong with it.
type Refusal<'a> = (&'a Origin, String);

pub(super) fn check(installation: &Installation, layout: Option<&Layout>) -> Vec<Finding> {
    if !installation.is_openshift() {
        return Vec::new();
    }
    let mut refusals = ranges(installation, layout);
    if let Some(layout) = layout {
        refusals.extend(subnets(installation, layout));
        refusals.extend(match (installation.installer, installation.cloud) {
            (Installer::Aro, _) => aro_subnets(installation, layout),
            (_, Infrastructure::Aws) => aws_subnets(installation, layout),
            (_, Infrastructure::Azure) => Vec::new(),
        });
    } else if installation.cloud == Infrastructure::Azure
        && !installation.has_outbound_balancer
        && installation.subnets.is_empty()
    {
        refusals.push((&installation.origin, "UserDefinedRouting needs an existing VNet".to_owned()));
    }
    // A cluster that exists has got past its installer.
    let severity = if installation.makes_nodes { Severity::Error } else { Severity::Warning };
    let finding = |(cause, label): Refusal<'_>| {
        let message = format!("the installer refuses the network of {}", installation.name);
        Finding::new(&INSTALLATION_REFUSED, severity, message)
            .cause(cause)
            .cause(&installation.origin)
            .label(label)
    };
    refusals.into_iter().map(finding).collect()
}

fn name(kind: RangeKind) -> &'static str {
    match kind {
        RangeKind::Machine => "machine",
        RangeKind::Pod => "pod",
        RangeKind::Service => "service",
        RangeKind::Internal => "internal join",
    }
}

fn overlap(a: IpNet, b: IpNet) -> bool {
    a.contains(&b) || b.contains(&a)
}

fn ranges<'a>(installation: &'a Installation, layout: Option<&Layout>) -> Vec<Refusal<'a>> {
    let is_rosa = installation.is_hosted() || installation.installer == Installer::RosaClassic;
    let is_aro = installation.installer == Installer::Aro;
    let zones: BTreeSet<_> =
        layout.iter().flat_map(|layout| &layout.workers).map(|segment| &segment.zone).collect();
    let mut refusals = Vec::new();
    for (position, &(kind, range, ref origin)) in installation.ranges.iter().enumerate() {
        let mut others = installation.ranges.iter().take(position).filter(|(other, ..)| *other != kind);
        let reserved = ARO_RESERVED
            .iter()
            .filter(|_| is_aro)
            .filter_map(|range| range.parse().ok())
            .find(|reserved| overlap(range, *reserved));
        let longest = match kind {
            RangeKind::Machine if is_rosa => {
                if zones.len() > 1 {
                    24
                } else {
                    25
                }
            }
            RangeKind::Pod if is_aro => 18,
            RangeKind::Service if is_aro => 22,
            _ => u8::MAX,
        };
        let complaint = match (others.find(|(_, other, _)| overlap(range, *other)), reserved) {
            (Some((other, prefix, _)), _) => format!("overlaps the {} range, {prefix}", name(*other)),
            (None, Some(reserved)) => format!("overlaps {reserved}, which ARO reserves"),
            (None, None) if range.prefix_len() > longest => format!("must be a /{longest} or larger"),
            (None, None) => continue,
        };
        refusals.push((origin, format!("the {} range, {range}, {complaint}", name(kind))));
    }
    refusals
}

fn known_range(segment: &Segment) -> Option<IpSet> {
    let addr = &segment.source.addr;
    (addr.extent == Extent::Each).then(|| addr.range.intersection(&IpSet::ipv4()))
}

fn subnets<'a>(installation: &'a Installation, layout: &'a Layout) -> Vec<Refusal<'a>> {
    let of_kind =
        |wanted| installation.ranges.iter().filter(move |(kind, ..)| (*kind == RangeKind::Machine) == wanted);
    let machines: IpSet = of_kind(true).map(|(_, range, _)| IpSet::from(*range)).collect();
    let mut refusals = Vec::new();
    for (segment, addresses) in layout.all.iter().filter_map(|segment| Some((segment, known_range(segment)?)))
    {
        let subnet = &segment.source.addr.label;
        if let Some((.., origin)) = of_kind(true).next().filter(|_| !machines.covers(&addresses)) {
            refusals.push((
                origin,
                format!("the machine range, {machines}, does not hold {subnet}, {addresses}"),
            ));
            break;
        }
        let clash = of_kind(false)
            .find(|(_, range, _)| addresses.overlaps(&(*range).into()))
            .filter(|_| machines.is_empty());
        refusals.extend(clash.map(|(kind, range, origin)| {
            (origin, format!("the {} range, {range}, overlaps {subnet}", name(*kind)))
        }));
    }
    let networks: BTreeSet<_> = layout.all.iter().filter_map(|segment| segment.network.as_ref()).collect();
    refusals.extend(
        (networks.len() > 1).then(|| (&installation.origin, "its subnets must be in one network".to_owned())),
    );
    refusals
}

fn aws_subnets<'a>(installation: &'a Installation, layout: &'a Layout) -> Vec<Refusal<'a>> {
    let mut refusals = Vec::new();
    let setting = layout.all.iter().find_map(|segment| segment.refuses_private_zones.as_ref());
    refusals.extend(
        setting.map(|setting| (setting, "the VPC needs both DNS support and DNS host names".to_owned())),
    );
    let Some(placed) = layout
        .all
        .iter()
        .map(|segment| Some((segment.zone.as_ref()?, segment.is_public?, segment)))
        .collect::<Option<Vec<_>>>()
    else {
        return refusals;
    };
    if placed.iter().all(|(_, is_public, _)| *is_public) {
        refusals.push((
            &installation.origin,
            "it needs a private subnet, and all of these have a route to an Internet gateway".to_owned(),
        ));
    }
    let mut seen = BTreeSet::new();
    for &(zone, is_public, segment) in placed.iter().filter(|_| !installation.is_hosted()) {
        let has_public = placed.iter().any(|(other, is_public, _)| *other == zone && *is_public);
        if seen.iter().any(|(other, kind, id)| (*other, *kind) == (zone, is_public) && *id != &segment.id) {
            let kind = if is_public { "public" } else { "private" };
            refusals.push((&segment.source.origin, format!("it is the second {kind} subnet in {zone}")));
        } else if !has_public && !installation.has_private_api {
            refusals.push((
                &segment.source.origin,
                format!("a public cluster needs a public subnet in {zone} too"),
            ));
        }
        seen.insert((zone, is_public, &segment.id));
    }
    refusals
}

fn aro_subnets<'a>(installation: &'a Installation, layout: &'a Layout) -> Vec<Refusal<'a>> {
    const SMALLEST: u8 = 27;
    let refusal = |segment: &'a Segment| {
        let is_small = known_range(segment)
            .is_some_and(|range| range.prefixes().iter().all(|prefix| prefix.prefix_len() > SMALLEST));
        let label = match segment.has_filter {
            _ if layout.all.iter().filter(|other| other.id == segment.id).count() > 1 => {
                "masters and workers need different subnets"
            }
            _ if is_small => "ARO needs a /27 or larger",
            _ if known_range(segment).is_some_and(|range| range.overlaps(&IpSet::of(&ARO_RESERVED))) => {
                "it overlaps a range that ARO reserves"
            }
            Some(true) if !installation.keeps_filters => {
                "it has a security group, and preconfigured ones are not turned on"
            }
            Some(false) if installation.keeps_filters => {
                "preconfigured security groups are turned on, and it has none"
            }
            _ => return None,
        };
        Some((&segment.source.origin, label.to_owned()))
    };
    let mut refusals: Vec<_> = layout.all.iter().filter_map(refusal).collect();
    refusals.dedup();
    refusals
}
