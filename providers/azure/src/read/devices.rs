//! Reads what has an address in a subnet: interfaces, load balancers, resolver endpoints and gateways.

use willjoin_records::{Known, Node};

use super::ids::Ids;
use super::loader::{Loader, Read};
use super::network::{SECURITY_GROUP, security_group_link};
use super::values;
use crate::id::{self, Id};
use crate::inventory::{Device, Gateway, IpConfig, Role};

pub(super) fn device<'a>(loader: &mut Loader<'_, 'a>, id: Known<Id>, node: &Node<'a>) {
    let node = loader.put(|inventory| &mut inventory.devices, &id, node);
    if node.value().is_ok() && !node.at(SECURITY_GROUP).is_absent() {
        security_group_link(loader, id, &node);
    }
}

impl Read for Device {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let forwards = || {
            // Late versions of azurerm 3 hold both names, and may leave the unused one false.
            let flags =
                ["ip_forwarding_enabled", "enable_ip_forwarding"].map(|name| node.at(name).flag_or(false));
            flags.into_iter().try_fold(false, |any, flag| Ok(any | flag?))
        };
        let role = match node.record().and_then(ids.kind_of).map(|kind| id::name(kind.arm)) {
            Some("networkinterfaces") => Role::Interface { forwards: forwards() },
            Some("inboundendpoints") => Role::InboundEndpoint,
            Some("outboundendpoints") => Role::OutboundEndpoint,
            _ => Role::Other,
        };
        let lists = node
            .at("ip_configuration|ip_configurations|frontend_ip_configuration|frontend_ip_configurations\
             |network_interface.ip_configuration|initial_replica_set|network_profile.vnet_configuration");
        let ip_configs = match lists.is_absent() {
            true => Ok(vec![ip_config(node, ids)]),
            false => lists.items().map(|items| items.iter().map(|item| ip_config(item, ids)).collect()),
        };
        Self { role, ip_configs }
    }
}

pub(super) fn ip_config<'a>(node: &Node<'a>, ids: &Ids<'a>) -> IpConfig {
    let subnets = ids.references(&node.at("subnet_id|subnet|subnet_ids|trusted_subnet_id"), "subnets");
    IpConfig {
        subnet: subnets.map(|subnets| subnets.into_iter().next()),
        private: values::ip(&node.at("private_ip_address")),
        public: ids.reference(&node.at("public_ip_address_id|public_ip_address"), "publicipaddresses"),
    }
}

impl Read for Gateway {
    fn read<'a>(node: &Node<'a>, ids: &Ids<'a>) -> Self {
        let subnet = node.at("ip_configuration.subnet_id|ip_configurations.subnet|subnet_id");
        Self { subnet: ids.reference(&subnet, "subnets") }
    }
}
