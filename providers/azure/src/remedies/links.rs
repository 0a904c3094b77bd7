//! Remedies that connect networks: peerings, zone links and the firewall's DNS proxy.

use willjoin_records::{Code, Fault, Remedy, body};

use super::{Proposals, arm_child, flags_for, in_parent};
use crate::id;
use crate::inventory::Inventory;
use crate::schemas::is_arm;

pub(super) fn dns_proxy<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let record = fault.record_at(fault.cause()?)?;
    let path = match record.kind() {
        "azurerm_firewall_policy" => "dns.proxy_enabled",
        "azurerm_firewall" => "dns_proxy_enabled",
        _ => {
            fault.causes_in(&inventory.policies).next().map(|_| "body.properties.dnsSettings.enableProxy")?
        }
    };
    Some(vec![match fault.causes_in(&inventory.policies).next().filter(|_| record.reading.is_some()) {
        Some(policy) => Remedy::run(
            "az network firewall policy update",
            &[("ids", &policy.id), ("enable-dns-proxy", "true")],
        ),
        None => Remedy::edit("turn the firewall's DNS proxy on", [record.set(path, true)]),
    }])
}

pub(super) fn zone_link<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let zone = fault.causes_in(&inventory.zones).next()?;
    let record = fault.record_of(zone)?;
    let is_linked =
        |vnet: &str| inventory.zone_links.below(&zone.id).any(|link| link.data.target.as_deref() == Ok(vnet));
    // The DNS server's VNet is the last cause.
    let vnet = fault.causes_in(&inventory.vnets).filter(|own| !is_linked(&own.id)).last()?;
    let name = id::readable(&vnet.name).replace('*', "");
    if record.reading.is_some() {
        let link = [("name", &*name), ("virtual-network", &vnet.id), ("registration-enabled", "false")];
        return Some(vec![Remedy::run(
            "az network private-dns link vnet create",
            &[&flags_for(&zone.id, "zone-name")[..], &link].concat(),
        )]);
    }
    let target = fault.record_of(vnet)?.reference("id");
    let edit = if is_arm(record) {
        let properties = Code::Object(
            body!["registrationEnabled" => false, "virtualNetwork" => Code::Object(body!["id" => target])],
        );
        arm_child(
            record,
            "Microsoft.Network/privateDnsZones/virtualNetworkLinks@2020-06-01",
            &name,
            body!["location" => "global", "properties" => properties],
        )
    } else {
        let link = [in_parent(record, "private_dns_zone_name", &name), body!["virtual_network_id" => target]]
            .concat();
        record.add("azurerm_private_dns_zone_virtual_network_link", name, link)
    };
    Some(vec![Remedy::edit(format!("link {} to {}", zone.name, vnet.name), [edit])])
}

/// The half that is missing. Forwarded traffic is accepted only if the flows fail without that.
pub(super) fn peering<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let mut vnets = fault.causes_in(&inventory.vnets);
    let (local, remote) = (vnets.next()?, vnets.last()?);
    let half = inventory.peerings.below(&remote.id).find(|own| own.data.remote.as_ref() == Ok(&local.id))?;
    let (record, name) =
        (fault.record_of(local)?, format!("to-{}", id::readable(&remote.name).replace('*', "")));
    if record.reading.is_some() {
        let half = [("name", &*name), ("remote-vnet", &remote.id), ("allow-vnet-access", "true")];
        return Some(vec![Remedy::run(
            "az network vnet peering create",
            &[&flags_for(&local.id, "vnet-name")[..], &half].concat(),
        )]);
    }
    let (target, offers_gateway) =
        (fault.record_of(remote)?.reference("id"), half.data.uses_remote_gateways == Ok(true));
    let edit = if is_arm(record) {
        let properties = body!["remoteVirtualNetwork" => Code::Object(body!["id" => target]), "allowVirtualNetworkAccess" => true, "allowGatewayTransit" => offers_gateway];
        arm_child(
            record,
            "Microsoft.Network/virtualNetworks/virtualNetworkPeerings@2023-11-01",
            &name,
            body!["properties" => Code::Object(properties)],
        )
    } else {
        let mut half =
            [in_parent(record, "virtual_network_name", &name), body!["remote_virtual_network_id" => target]]
                .concat();
        half.extend(offers_gateway.then(|| ("allow_gateway_transit", true.into())));
        record.add("azurerm_virtual_network_peering", name, half)
    };
    let mut remedy = Remedy::edit(format!("peer {} with {}", local.name, remote.name), [edit]);
    remedy.effects.push(format!("connects all subnets of {} and {}", local.name, remote.name));
    Some(vec![remedy])
}

pub(super) fn forwarding<'a>(fault: &Fault<'a>, inventory: &Inventory) -> Proposals<'a> {
    let half = fault.causes_in(&inventory.peerings).next()?;
    let record = fault.record_of(half)?;
    let path =
        if is_arm(record) { "body.properties.allowForwardedTraffic" } else { "allow_forwarded_traffic" };
    Some(vec![match record.reading {
        Some(_) => Remedy::run(
            "az network vnet peering update",
            &[("ids", &half.id), ("set", "allowForwardedTraffic=true")],
        ),
        None => Remedy::edit(format!("accept forwarded traffic on {}", half.name), [record.set(path, true)]),
    }])
}
