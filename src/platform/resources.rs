//! ROSA and ARO clusters in Terraform plans and states.

use willjoin_inventory::{Change, Entry, Harmless, Known, Node, Side, Unread};
use willjoin_kubernetes::{Cloud, Installation, Installer, RangeKind};
use willjoin_terraform::Value;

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

pub(crate) fn installations(entries: &[Entry<'_>]) -> Vec<Installation> {
    let managed =
        entries.iter().filter(|entry| !entry.resource.is_data() && entry.change() != Change::Delete);
    managed.filter_map(|entry| installation(*entry, entries)).collect()
}

/// Whether it is one of these clusters, or a machine pool of one.
pub(super) fn is_installed(entry: Entry<'_>, all: &[Entry<'_>]) -> bool {
    installer(entry).is_some()
        || is_pool(entry) && all.iter().any(|cluster| installer(*cluster).is_some() && is_of(entry, *cluster))
}

fn installer(entry: Entry<'_>) -> Option<(Installer, Cloud)> {
    match entry.resource.kind() {
        "rhcs_cluster_rosa_classic" => Some((Installer::RosaClassic, Cloud::Aws)),
        "rhcs_cluster_rosa_hcp" => Some((Installer::RosaHosted, Cloud::Aws)),
        "azurerm_redhat_openshift_cluster" => Some((Installer::Aro, Cloud::Azure)),
        _ => None,
    }
}

fn is_pool(entry: Entry<'_>) -> bool {
    matches!(entry.resource.kind(), "rhcs_machine_pool" | "rhcs_hcp_machine_pool")
        && entry.change() != Change::Delete
}

fn installation(entry: Entry<'_>, all: &[Entry<'_>]) -> Option<Installation> {
    let (installer, cloud) = installer(entry)?;
    let node = entry.node(Side::After);
    let name = node.at("name").text().ok().flatten().unwrap_or_else(|| entry.resource.address().to_owned());
    let mut installation = Installation::new(name, entry.resource.origin(), installer, cloud);
    installation.makes_nodes = !HARMLESS.covers(entry);
    let read =
        if cloud == Cloud::Aws { rosa(&node, &mut installation) } else { aro(&node, &mut installation) };
    let mut gaps = Vec::from_iter(read.err());
    // A further machine pool has a subnet of its own.
    for pool in all.iter().filter(|pool| is_pool(**pool) && is_of(**pool, entry)) {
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

fn is_of(pool: Entry<'_>, cluster: Entry<'_>) -> bool {
    pool.resource.get("cluster") == cluster.resource.get("id")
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
    node.each(|subnet| match (subnet.value()?, subnet.entry()) {
        (Value::Symbol(symbol), Some(entry)) => entry
            .sibling(&symbol.resource)
            .map(|subnet| subnet.resource.origin().id.to_string())
            .ok_or_else(|| subnet.not_known()),
        _ => subnet.required(|id| Some(id.to_owned())),
    })
}
