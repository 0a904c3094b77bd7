//! The service range and the ranges of hybrid nodes, against the networks around them.

use ipnet::IpNet;
use willjoin_model::{Finding, IpSet};

use super::{Findings, error, warning};
use crate::eks::Eks;
use crate::inventory::{Borrowed, NameServer};
use crate::registry::RANGE_OVERLAPS;

const RFC_1918: [&str; 3] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

pub(super) fn check(eks: &Eks<'_>) -> Findings {
    let (inventory, cluster, settings) = (eks.inventory, eks.cluster, eks.settings());
    let (services, remote) = (settings.service_range.clone()?, settings.remote_ranges.known()?);
    let origin = &settings.service_range_at.0;
    let refused = |cause, label: String| {
        error(&RANGE_OVERLAPS, cause, format!("EKS will refuse {}: {label}", cluster.name)).label(label)
    };
    let is_valid = |range: &IpNet| {
        IpSet::of(&RFC_1918).covers(&(*range).into()) && (12..=24).contains(&range.prefix_len())
    };
    let mut findings = Vec::new();
    if let Some(range) = services.filter(|range| cluster.is_new() && !is_valid(range)) {
        findings.push(refused(origin, format!("{range} is not a private range of /12 to /24")));
    }
    // Without its VPC the cluster's subnets are not known either, which is reported.
    let Ok(vpc) = eks.vpc() else { return Ok(findings) };
    let own = inventory.literal_ranges_of(vpc);
    if let Some(range) = services.filter(|_| cluster.is_new()) {
        vpc.read.clone().and(inventory.vpc_ranges.complete())?;
        if own.overlaps(&range.into()) {
            return Ok(vec![
                refused(origin, format!("its service range {range} overlaps {}", vpc.name))
                    .cause(&vpc.origin),
            ]);
        }
    }
    let services: IpSet = services.into_iter().map(IpSet::from).collect();
    if let Some(range) =
        remote.iter().find(|range| eks.is_changed() && own.union(&services).overlaps(&(**range).into()))
    {
        findings.push(refused(
            &cluster.origin,
            format!("its remote range {range} overlaps its VPC or its service range"),
        ));
    }
    findings.extend(shadowed(eks, &services));
    Ok(findings)
}

/// Pods never reach an address of the service range that lies outside the cluster.
fn shadowed(eks: &Eks<'_>, services: &IpSet) -> Option<Finding> {
    let (inventory, vpc) = (eks.inventory, eks.vpc().ok()?);
    let finding = |what: String| {
        let message = format!("the service range of {} hides {what} from its pods", eks.cluster.name);
        warning(&RANGE_OVERLAPS, &eks.settings().service_range_at, message)
    };
    let options = inventory.dhcp_options_of(vpc).ok().flatten();
    let mut servers =
        options.iter().flat_map(|options| &options.data).flat_map(|options| &options.servers).filter_map(
            |server| match server {
                NameServer::At(address) => address.literal(),
                NameServer::Amazon => None,
            },
        );
    if let Some(server) = servers.find(|server| services.covers(&(*server).into())) {
        return Some(finding(format!("the DNS server {}", server.addr())).cause(&options?.origin));
    }
    let subnets = eks
        .pools
        .iter()
        .flat_map(|pool| pool.subnets.iter().flatten())
        .filter_map(|id| inventory.subnets.get(id));
    let mut routes = subnets
        .filter_map(|subnet| inventory.table_of(subnet).ok())
        .flat_map(|table| inventory.routes.below(&table.holder.id));
    routes.find_map(|route| {
        let to = route
            .data
            .as_ref()
            .ok()?
            .to
            .literal()
            .filter(|to| to.prefix_len() >= 16 && services.overlaps(&(*to).into()))?;
        Some(finding(format!("the network {to}")).cause(&route.origin))
    })
}
