//! Remedies in a cluster's own settings, and in the ranges of what does not exist yet.

use ipnet::IpNet;
use willjoin_model::IpSet;
use willjoin_records::{Code, Fault, Object, Record, Remedy, body};

use super::{CLUSTER, Proposals};
use crate::inventory::{Inventory, Subnet};

/// Adds the public addresses of the firewall or the NAT gateway that the flow leaves by.
pub(super) fn authorized_ranges<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let cluster = fault.cause_of_kind(CLUSTER)?;
    let of_firewalls = fault
        .passed_in(&inventory.firewalls)
        .flat_map(|own| own.data.ip_configs.iter().flatten())
        .filter_map(|own| own.public.clone().ok()?);
    let gateways = inventory
        .subnets
        .iter()
        .filter(|own| fault.is_from(own))
        .filter_map(|own| inventory.nat_gateway_of(own).ok()?);
    let of_gateways = gateways.chain(
        fault
            .passed_in(&inventory.firewalls)
            .flat_map(|own| own.data.ip_configs.iter().flatten())
            .filter_map(|own| inventory.nat_gateway_of(inventory.subnets.get(own.known_subnet()?)?).ok()?),
    );
    let of_gateways = of_gateways
        .flat_map(|own| inventory.nat_addresses.below(&own.object.id))
        .filter_map(|own| own.data.target.clone().ok());
    let remedy = |ids: Vec<crate::id::Id>| {
        let range = |id: &crate::id::Id| {
            let record = fault.record_of(inventory.public_ips.get(id)?)?;
            Some(match record.kind() {
                "azurerm_public_ip_prefix" => record.reference("ip_prefix"),
                _ => Code::Joined(vec![record.reference("ip_address"), "/32".into()]),
            })
        };
        let edits = ids
            .iter()
            .map(|id| Some(cluster.append("api_server_access_profile.authorized_ip_ranges", range(id)?)));
        Some(Remedy::edit(
            "authorize the address that the nodes leave from",
            edits.collect::<Option<Vec<_>>>()?,
        ))
    };
    Some([of_gateways.collect(), of_firewalls.collect()].into_iter().filter_map(remedy).collect())
}

pub(super) fn zone_role<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let (identity, zone) = (
        fault.cause_of_kind("azurerm_user_assigned_identity")?,
        fault.cause_of_kind("azurerm_private_dns_zone")?,
    );
    let assignment = body![
        "scope" => zone.reference("id"), "role_definition_name" => "Private DNS Zone Contributor",
        "principal_id" => identity.reference("principal_id"), "principal_type" => "ServicePrincipal",
    ];
    Some(vec![Remedy::edit(
        "let the cluster's identity write to its private zone",
        [identity.add("azurerm_role_assignment", "zone", assignment)],
    )])
}

pub(super) fn outbound_addresses<'a>(fault: &Fault<'a>, _: &Inventory) -> Proposals<'a> {
    let cluster = fault.cause_of_kind(CLUSTER)?;
    let profile = cluster.node(willjoin_records::Side::After).at("network_profile.load_balancer_profile");
    let count: u32 = fault
        .wanted("addresses")
        .filter(|_| profile.at("outbound_ip_address_ids|outbound_ip_prefix_ids").is_absent())?
        .parse()
        .ok()?;
    let edit = cluster.set("network_profile.load_balancer_profile.managed_outbound_ip_count", count);
    Some(vec![Remedy::edit(format!("give the load balancer {count} outbound addresses"), [edit])])
}

/// These ranges cannot change in place, so only a new cluster gets another.
pub(super) fn free_range<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let cluster = fault.cause_of_kind(CLUSTER).filter(Record::is_surely_new)?;
    let used: IpSet = inventory.vnets.iter().filter_map(|own| own.data.addresses().ok()).collect();
    let free = (20..30)
        .map(|second| format!("172.{second}.0"))
        .filter(|start| !IpSet::of(&[&format!("{start}.0/16")]).overlaps(&used));
    let remedy = |start: String| {
        let (range, kind) = (format!("{start}.0/16"), fault.wanted("range")?);
        let edits = match kind {
            "service" => vec![
                cluster.set("network_profile.service_cidr", &*range),
                cluster.set("network_profile.dns_service_ip", format!("{start}.10")),
            ],
            "pod" => vec![cluster.set("network_profile.pod_cidr", &*range)],
            _ => return None,
        };
        let mut remedy = Remedy::edit(format!("use {range} as the {kind} range"), edits);
        remedy.effects.push(format!(
            "hides {range} from the cluster, so no network that is not in the inputs may use it"
        ));
        Some(remedy)
    };
    Some(free.take(2).filter_map(remedy).collect())
}

/// The blamed subnet if a plan makes it, with its one prefix and the addresses of its VNet that no other has.
fn new_subnet<'a, 'i>(
    fault: &Fault<'a>,
    inventory: &'i Inventory,
) -> Option<(Record<'a>, &'i Object<Subnet>, IpNet, IpSet)> {
    let subnet = fault.causes_in(&inventory.subnets).next()?;
    let record =
        fault.record_of(subnet).filter(|own| own.kind() == "azurerm_subnet" && own.is_surely_new())?;
    let (vnet, [prefix]) = (
        inventory.vnet_of(&subnet.id).filter(|own| own.is_managed())?,
        subnet.data.prefixes.as_deref().ok()?,
    ) else {
        return None;
    };
    let others = inventory
        .subnets
        .below(&vnet.id)
        .filter(|own| own.id != subnet.id)
        .map(|own| own.data.addresses().ok());
    Some((record, subnet, *prefix, vnet.data.addresses().ok()?.minus(&others.collect::<Option<_>>()?)))
}

fn moved<'a>(record: Record<'a>, subnet: &Object<Subnet>, prefix: IpNet) -> Remedy<'a> {
    Remedy::edit(
        format!("give {} the range {prefix}", subnet.name),
        [record.set("address_prefixes", vec![prefix.to_string()])],
    )
}

fn first_free(free: &IpSet, length: u8) -> Option<IpNet> {
    free.intersection(&IpSet::ipv4()).prefixes().into_iter().find_map(|own| own.subnets(length).ok()?.next())
}

pub(super) fn wider_subnet<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let (record, subnet, prefix, free) = new_subnet(fault, inventory)?;
    let wider = std::iter::successors(prefix.supernet(), IpNet::supernet).take(4);
    let placed = wider.filter_map(|own| {
        if free.covers(&own.into()) { Some(own) } else { first_free(&free, own.prefix_len()) }
    });
    Some(placed.map(|own| moved(record, subnet, own)).collect())
}

pub(super) fn subnet_within_vnet<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let (record, subnet, prefix, free) = new_subnet(fault, inventory)?;
    Some(vec![moved(record, subnet, first_free(&free, prefix.prefix_len())?)])
}

pub(super) fn least_surge<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let pool = fault.record_of(fault.causes_in(&inventory.pools).next()?)?;
    let path = match pool.kind() {
        CLUSTER => "default_node_pool.upgrade_settings.max_surge",
        "azurerm_kubernetes_cluster_node_pool" => "upgrade_settings.max_surge",
        _ => return None,
    };
    Some(vec![Remedy::edit("upgrade one node at a time", [pool.set(path, "1")])])
}
