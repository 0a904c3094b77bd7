//! What EKS asks of the subnets of a cluster and of its pools.

use std::collections::BTreeSet;

use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::{Known, Object, Unread};

use super::{Findings, error};
use crate::eks::{Eks, Pool};
use crate::inventory::{Borrowed, Id, Subnet, Zone};
use crate::registry::SUBNET_UNSUITABLE;

const ZONES_WITHOUT_EKS: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];

fn unsuitable(user: (&str, &Origin), subnet: &Object<Subnet>, label: &str) -> Finding {
    let message = format!("EKS will refuse {}: its subnet {} {label}", user.0, subnet.name);
    error(&SUBNET_UNSUITABLE, &subnet.origin, message).label(label).cause(user.1)
}

fn subnets<'i>(eks: &Eks<'i>, ids: &Known<Vec<Id>>) -> Known<Vec<&'i Object<Subnet>>> {
    ids.known()?.iter().map(|id| eks.inventory.subnet(id, &eks.cluster.origin)).collect()
}

fn zones<'i>(subnets: &[&'i Object<Subnet>]) -> Known<BTreeSet<&'i Zone>> {
    subnets.iter().map(|subnet| subnet.data.zone.known()).collect()
}

pub(super) fn of_cluster(eks: &Eks<'_>) -> Findings {
    let (cluster, settings) = (eks.cluster, eks.settings());
    let is_moved = eks.before().is_some_and(|before| before.subnets != settings.subnets);
    if !cluster.is_new() && !is_moved || settings.is_on_outpost {
        return Ok(Vec::new());
    }
    let refused = |label: &str| {
        error(&SUBNET_UNSUITABLE, &cluster.origin, format!("EKS will refuse {}: {label}", cluster.name))
            .label(label)
    };
    if settings.subnets.known()?.len() < 2 {
        return Ok(vec![refused("it has fewer than two subnets")]);
    }
    let own = match subnets(eks, &settings.subnets) {
        // The nodes' flows report the same gap.
        Err(_) if eks.pools.iter().any(|pool| pool.subnets.is_ok() && pool.subnets == settings.subnets) => {
            return Ok(Vec::new());
        }
        own => own?,
    };
    let with_subnets = |finding| own.iter().map(|subnet| &subnet.origin).fold(finding, Finding::cause);
    let mut findings = Vec::new();
    if own.iter().map(|subnet| subnet.data.vpc.known()).collect::<Known<BTreeSet<_>>>()?.len() > 1 {
        findings.push(with_subnets(refused("its subnets are in several VPCs")));
    }
    let own_zones = zones(&own)?;
    if let (1, Some(zone)) = (own_zones.len(), own_zones.first()) {
        findings.push(with_subnets(refused(&format!("all its subnets are in {}", zone.label()))));
    }
    let earlier = eks.before().filter(|_| !cluster.is_new()).and_then(|before| {
        let earlier = before
            .subnets
            .as_ref()
            .ok()?
            .iter()
            .map(|id| eks.inventory.subnets.before(id).or(eks.inventory.subnets.get(id)));
        zones(&earlier.collect::<Option<Vec<_>>>()?).ok()
    });
    if earlier.is_some_and(|earlier| earlier != own_zones) {
        findings.push(refused("its new subnets are not in the zones that it was created with"));
    }
    for subnet in own {
        let user = (&*cluster.name, &cluster.origin);
        if let Some(zone) = subnet.data.zone_id.as_deref().filter(|zone| ZONES_WITHOUT_EKS.contains(zone)) {
            findings.push(unsuitable(
                user,
                subnet,
                &format!("is in {zone}, where EKS has no control planes"),
            ));
        }
        if subnet.data.is_on_outpost {
            findings.push(unsuitable(user, subnet, "is on an Outpost"));
        }
        if settings.is_ipv6.clone()? && (subnet.data.ipv6.is_none() || subnet.data.ipv4.is_none()) {
            findings.push(unsuitable(user, subnet, "is not dual-stack"));
        }
    }
    Ok(findings)
}

/// What is not known of a pool's subnets shows in its flows, so it is passed over here.
pub(super) fn of_pool<'i>(eks: &Eks<'i>, pool: &Pool<'i>) -> Findings {
    let (inventory, user) = (eks.inventory, (&*pool.name, pool.origin));
    let mut findings = Vec::new();
    for subnet in pool.subnets.iter().flatten().filter_map(|id| inventory.subnet(id, pool.origin).ok()) {
        if subnet.data.ipv4.is_none() {
            findings.push(
                Unread::part(&subnet.origin, "nodes without an IPv4 address are not modelled")
                    .finding(format!("cannot tell whether nodes of {} can join", pool.name)),
            );
        }
        let is_elsewhere =
            eks.vpc().is_ok_and(|vpc| subnet.data.vpc.as_ref().is_ok_and(|own| *own != vpc.id));
        if is_elsewhere && (pool.is_checked_for_public_subnets() || pool.class().is_some()) {
            findings.push(unsuitable(user, subnet, "is not in the cluster's VPC"));
        }
        if eks.settings().is_ipv6 == Ok(true)
            && pool.is_ec2()
            && (subnet.data.ipv6.is_none() || !subnet.data.assigns_ipv6.clone()?)
        {
            let message = format!("nodes of {} get no IPv6 address in {}", pool.name, subnet.name);
            let finding = error(&SUBNET_UNSUITABLE, &subnet.origin, message)
                .label("assigns no IPv6 address")
                .cause(pool.origin);
            findings
                .push(finding.fix("give it an IPv6 range, and set assign_ipv6_address_on_creation = true"));
        }
        let (Ok(Some(route)), Ok(table), true) = (
            inventory.public_route_of(subnet),
            inventory.table_of(subnet),
            pool.is_checked_for_public_subnets(),
        ) else {
            continue;
        };
        let public = |label| {
            let finding = unsuitable(user, subnet, label);
            Finding { causes: vec![subnet.origin.clone()], ..finding }
                .cause(&route.origin)
                .cause(&table.holder.origin)
                .cause(pool.origin)
        };
        if pool.is_fargate() {
            findings.push(
                unsuitable(user, subnet, "is public")
                    .cause(&route.origin)
                    .fix("give Fargate private subnets"),
            );
        } else if !subnet.data.assigns_public_ip.clone()? {
            let finding = public("leads to an internet gateway, but assigns no public address")
                .symptom("Ec2SubnetInvalidConfiguration")
                .fix("set map_public_ip_on_launch = true, or route the subnet through a NAT gateway");
            // Whether EKS is content with the template's setting is not documented.
            let is_set_by_template =
                pool.setting(|template| template.assigns_public_ip.clone())? == Some(true);
            findings.push(if is_set_by_template {
                Finding { severity: Severity::Warning, ..finding }
            } else {
                finding
            });
        }
    }
    Ok(findings)
}
