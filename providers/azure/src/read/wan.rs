//! Reads Virtual WAN hubs, their connections and their routing intent.

use willjoin_records::{Node, Record, Side};

use super::ids::Ids;
use super::loader::Read;
use super::values::one_of;
use crate::inventory::{Hub, HubConnection, RoutingIntent};
use crate::schemas;

impl Read for Hub {
    fn read<'a>(node: &Node<'a>, _: &Ids<'a>) -> Self {
        Self {
            prefix: node.at("address_prefix").required(|text| text.parse().ok()),
            has_static_routes: !node.at("route|route_table.routes").is_absent(),
        }
    }
}

impl Read for HubConnection {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        Self {
            vnet: ids
                .required(&node.at("remote_virtual_network_id|remote_virtual_network"), "virtualnetworks"),
            takes_default_route: node.at("internet_security_enabled|enable_internet_security").flag_or(false),
            has_static_routes: !node
                .at("routing.static_vnet_route|routing_configuration.vnet_routes.static_routes")
                .is_absent(),
        }
    }
}

impl Read for RoutingIntent {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let next_hop = |is_internet: bool| {
            for policy in node.at("routing_policy|routing_policies").items()? {
                let kinds = policy
                    .at("destinations")
                    .each(|kind| one_of(kind, &[("internet", true), ("privatetraffic", false)]))?;
                if kinds.contains(&Some(is_internet)) {
                    return ids.reference(&policy.at("next_hop"), "");
                }
            }
            Ok(None)
        };
        Self { internet: next_hop(true), private: next_hop(false) }
    }
}

/// Whether it gives a gateway or a Route Server something to learn routes from.
pub(super) fn is_site_connection(record: Record<'_>) -> bool {
    let of_azapi = schemas::arm_type(record).filter(|_| schemas::is_arm(record));
    let ends = ["_gateway_connection", "_bgp_connection", "microsoft.network/connections", "/bgpconnections"];
    let has_default_site = record.has("default_local_network_gateway_id")
        && !record.node(Side::After).at("default_local_network_gateway_id").is_absent();
    record.is_kept()
        && (has_default_site
            || ends.iter().any(|end| of_azapi.as_deref().unwrap_or(record.kind()).ends_with(end)))
}
