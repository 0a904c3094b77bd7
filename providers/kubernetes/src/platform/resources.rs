//! ROSA and ARO clusters in Terraform plans and states.

use willjoin_model::Model;
use willjoin_records::{Change, Harmless, Known, Node, Platform, Record, Side, Unread, Value};

use super::{Infrastructure, Installation, Installer, RangeKind};

/// ROSA's ranges, and their defaults.
const ROSA_RANGES: [(RangeKind, &str, &str); 3] = [
    (RangeKind::Machine, "machine_cidr", "10.0.0.0/16"),
    (RangeKind::Pod, "pod_cidr", "10.128.0.0/14"),
    (RangeKind::Service, "service_cidr", "172.30.0.0/16"),
];
const ARO_RANGES: [(RangeKind, &str, &str); 2] = [
    (RangeKind::Pod, "network_profile.pod_cidr", ""),
    (RangeKind::Service, "network_profile.service_cidr", ""),
];

/// Any other change to a cluster or a machine pool makes nodes.
const HARMLESS: Harmless = Harmless {
    settings: &[&["labels", "tags", "taints", "timeouts"]],
    counts: &["max_replicas", "min_replicas", "replicas"],
};

/// The ROSA and ARO clusters among the records.
pub struct ManagedOpenShift;

impl Platform for ManagedOpenShift {
    fn add_to(&self, models: &mut Vec<Model>, records: &[Record<'_>]) {
        let managed = records.iter().filter(|record| record.is_kept());
        managed
            .filter_map(|record| installation(*record, records))
            .for_each(|own| own.add_to(models, records));
    }
}

/// Whether it is one of these clusters, or a machine pool of one.
pub(crate) fn is_installed(record: Record<'_>, all: &[Record<'_>]) -> bool {
    installer(record).is_some()
        || is_pool(record)
            && all.iter().any(|cluster| installer(*cluster).is_some() && is_of(record, *cluster))
}

fn installer(record: Record<'_>) -> Option<(Installer, Infrastructure)> {
    match record.kind() {
        "rhcs_cluster_rosa_classic" => Some((Installer::RosaClassic, Infrastructure::Aws)),
        "rhcs_cluster_rosa_hcp" => Some((Installer::RosaHosted, Infrastructure::Aws)),
        "azurerm_redhat_openshift_cluster" => Some((Installer::Aro, Infrastructure::Azure)),
        _ => None,
    }
}

fn is_pool(record: Record<'_>) -> bool {
    matches!(record.kind(), "rhcs_machine_pool" | "rhcs_hcp_machine_pool")
        && record.change() != Change::Delete
}

fn installation(record: Record<'_>, all: &[Record<'_>]) -> Option<Installation> {
    let (installer, cloud) = installer(record)?;
    let node = record.node(Side::After);
    let name = node.at("name").text().ok().flatten().unwrap_or_else(|| record.address().to_owned());
    let mut installation = Installation::new(name, record.origin(), installer, cloud);
    installation.makes_nodes = !HARMLESS.covers(record);
    let read = if cloud == Infrastructure::Aws {
        rosa(&node, &mut installation)
    } else {
        aro(&node, &mut installation)
    };
    let mut gaps = Vec::from_iter(read.err());
    // A further machine pool has a subnet of its own.
    for pool in all.iter().filter(|pool| is_pool(**pool) && is_of(**pool, record)) {
        installation.makes_nodes |= !HARMLESS.covers(*pool);
        match subnets(&pool.node(Side::After).at("subnet_id")) {
            Ok(mut own) => {
                own.retain(|subnet| !installation.subnets.contains(subnet));
                installation.subnets.extend(own);
            }
            Err(unread) => gaps.push(unread),
        }
    }
    let finding = |gap: &Unread| {
        gap.finding(format!("cannot tell whether nodes of {} can join", installation.name)).hiding_nodes()
    };
    installation.gaps = gaps.iter().map(finding).collect();
    Some(installation)
}

fn is_of(pool: Record<'_>, cluster: Record<'_>) -> bool {
    pool.after("cluster") == cluster.after("id")
}

fn rosa(node: &Node<'_>, installation: &mut Installation) -> Known<()> {
    ranges(node, &ROSA_RANGES, installation)?;
    if installation.installer == Installer::RosaHosted && node.at("properties.zero_egress").flag_or(false)? {
        installation.installer = Installer::RosaZeroEgress;
    }
    let base = if installation.installer == Installer::RosaClassic {
        "openshiftapps.com"
    } else {
        "hypershift.local"
    };
    installation.domain = Some(format!("{}.{base}", installation.name));
    installation.has_private_api =
        node.at("private").flag_or(false)? || node.at("aws_private_link").flag_or(false)?;
    installation.subnets = subnets(&node.at("aws_subnet_ids"))?;
    let proxy = node.at("proxy.https_proxy|proxy.http_proxy").text()?.unwrap_or_default();
    installation.set_proxy(&proxy, &node.at("proxy.no_proxy").text()?.unwrap_or_default());
    Ok(())
}

fn aro(node: &Node<'_>, installation: &mut Installation) -> Known<()> {
    ranges(node, &ARO_RANGES, installation)?;
    installation.has_private_api = node.at("api_server_profile.visibility").word_or("public")? == "private";
    installation.has_outbound_balancer =
        node.at("network_profile.outbound_type").word_or("")? != "userdefinedrouting";
    installation.keeps_filters =
        node.at("network_profile.preconfigured_network_security_group_enabled").flag_or(false)?;
    installation.control_plane_subnets = subnets(&node.at("main_profile.subnet_id"))?;
    installation.subnets = subnets(&node.at("worker_profile.subnet_id"))?;
    Ok(())
}

fn ranges(
    node: &Node<'_>,
    settings: &[(RangeKind, &str, &str)],
    installation: &mut Installation,
) -> Known<()> {
    for (kind, path, default) in settings {
        let setting = node.at(path);
        let range = setting.optional(|range| range.parse().ok())?.or(default.parse().ok());
        installation.ranges.extend(range.map(|range| (*kind, range, setting.origin())));
    }
    Ok(())
}

/// Each subnet's id, or its address while it has none.
fn subnets(node: &Node<'_>) -> Known<Vec<String>> {
    node.each(|subnet| match (subnet.value()?, subnet.record()) {
        (Value::Symbol(symbol), Some(record)) => record
            .sibling(&symbol.resource)
            .map(|subnet| subnet.origin().id.to_string())
            .ok_or_else(|| subnet.not_known()),
        _ => subnet.required(|id| Some(id.to_owned())),
    })
}
