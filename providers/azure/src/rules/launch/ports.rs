//! The load balancer's outbound ports, against the most nodes.

use willjoin_model::Finding;
use willjoin_records::Change;

use super::Outlook;
use crate::inventory::{Outbound, OutboundPorts};
use crate::registry::OUTBOUND_PORTS;

const PORTS_PER_ADDRESS: u64 = 64_000;

impl Outlook<'_> {
    pub(super) fn outbound_ports(&mut self) -> Option<Finding> {
        let (aks, network) = (self.aks, &self.aks.settings().network);
        let ports =
            network.outbound_ports.as_ref().filter(|_| network.outbound == Ok(Outbound::LoadBalancer))?;
        let refuse = |message: String| {
            aks.finding(&OUTBOUND_PORTS, aks.refusal(), message)
                .cause(&ports.at)
                .symptom("InvalidLoadBalancerProfileAllocatedOutboundPorts")
        };
        if ports.per_node % 8 != 0 {
            return Some(
                refuse(format!("the outbound ports of each node of {} are no multiple of 8", aks.name()))
                    .fix("round the number down"),
            );
        }
        let Some(addresses) = self.addresses(ports) else {
            self.not_checked.insert(format!(
                "the outbound ports of {}, as the number of its addresses is not known",
                aks.name()
            ));
            return None;
        };
        // A node with an address of its own does not use the load balancer's.
        let pools =
            || aks.pools.iter().chain(&aks.other_pools).filter(|pool| pool.data.has_public_ips != Ok(true));
        let peak = pools().map(|pool| {
            let most = u64::from(
                pool.data.max_count.clone().ok().flatten().max(pool.data.count.clone().ok()).unwrap_or(0),
            );
            most + aks.surge(pool, most)
        });
        let (nodes, room) = (
            peak.fold(0, u64::saturating_add),
            (PORTS_PER_ADDRESS / u64::from(ports.per_node)).saturating_mul(addresses),
        );
        let finding =
            refuse(format!("the load balancer of {} has too few outbound ports for its nodes", aks.name()))
                .label(format!("they serve {room} nodes, and the pools may reach {nodes} with their surge"))
                .wants("addresses", nodes.div_ceil((PORTS_PER_ADDRESS / u64::from(ports.per_node)).max(1)));
        let changed = pools().filter(|pool| pool.change != Change::None).map(|pool| &pool.origin);
        (nodes > room).then(|| changed.fold(finding, Finding::cause))
    }

    fn addresses(&self, ports: &OutboundPorts) -> Option<u64> {
        let size = |id| Some(1_u64 << (32 - self.inventory.public_ips.get(id)?.data.length?));
        ports.prefixes.as_ref().ok()?.iter().map(|id| size(id)).chain([ports.addresses.clone().ok()]).sum()
    }
}
