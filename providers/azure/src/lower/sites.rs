//! Where each hop lies, for drawing a path.

use willjoin_model::Site;

use super::Lowering;
use crate::id;

impl Lowering<'_> {
    pub(super) fn place_hops(&mut self) {
        let inventory = self.inventory;
        let network_of = |subnet: &str| inventory.vnets.get(id::parent(subnet)).map(|vnet| vnet.name.clone());
        for subnet in inventory.subnets.iter() {
            let hops = self.map.hops(subnet);
            let site = Site { network: network_of(&subnet.id), kind: "subnet", name: subnet.name.clone() };
            self.network.place(&[hops.outbound, hops.inbound, hops.host, hops.endpoints], site);
        }
        for firewall in inventory.firewalls.iter() {
            let network = self.map.residents.find(&firewall.id).and_then(|own| network_of(&own.subnet.id));
            let site = Site { network, kind: "firewall", name: firewall.name.clone() };
            self.network.place(&[self.map.firewall(&firewall.id)], site);
        }
        for hub in inventory.hubs.iter() {
            let site = Site { network: None, kind: "virtual hub", name: hub.name.clone() };
            self.network.place(&[self.map.hub(&hub.id).router], site);
        }
        self.network.place(&[self.outside], Site { network: None, kind: "outside", name: "Internet".into() });
    }
}
