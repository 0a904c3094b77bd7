//! Where each hop lies, for drawing a path.

use std::sync::Arc;

use willjoin_model::{HopId, Site};

use super::{Lowering, SubnetHops, VpcHops};

impl<'i> Lowering<'i> {
    pub(super) fn place_in_subnet(&mut self, hops: &[HopId], segment: SubnetHops<'i>) {
        let network = self.vpc_of(segment).ok().map(|own| own.vpc.name.clone());
        self.network.place(hops, Site { network, kind: "subnet", name: segment.subnet.name.clone() });
    }

    pub(super) fn place_device(
        &mut self,
        hop: HopId,
        vpc: Option<VpcHops<'i>>,
        kind: &'static str,
        name: &Arc<str>,
    ) -> HopId {
        self.network
            .place(&[hop], Site { network: vpc.map(|own| own.vpc.name.clone()), kind, name: name.clone() });
        hop
    }

    pub(super) fn place_gateways(&mut self) {
        for hops in Vec::from_iter(self.vpcs.values().copied()) {
            self.place_device(hops.internet_gateway, Some(hops), "gateway", &"internet gateway".into());
        }
        self.place_device(self.outside, None, "outside", &"Internet".into());
    }
}
