//! The nodes of a pool in one subnet, as senders and as receivers.

use std::sync::Arc;

use willjoin_model::shared_rules::NO_OUTBOUND;
use willjoin_model::{Addr, Blame, Exit, HopId, HopKind, NeedKind, Os, PortSet, Source};
use willjoin_records::Known;

use super::addresses::name_with_zone;
use super::api_server::HTTPS;
use super::groups::Guard;
use super::{Lowering, SubnetHops, or_unknown, sender};
use crate::eks::{Eks, Pool, PoolKind};
use crate::inventory::Id;
use crate::registry::METADATA_DISABLED;

pub(super) const KUBELET_PORT: u16 = 10250;

pub(super) struct Nodes {
    pub(super) from: Arc<Source>,
    /// Set in an IPv6 cluster.
    pub(super) from_ipv6: Option<Arc<Source>>,
    /// The address that the cluster knows them by, behind their groups.
    pub(super) addr: Addr,
}

impl<'i> Lowering<'i> {
    pub(super) fn nodes(&mut self, eks: &Eks<'i>, pool: &Pool<'i>, segment: SubnetHops<'i>) -> Nodes {
        let guard = Guard::new(self.node_groups(eks, pool, segment), pool.settings_origin(), HTTPS);
        let label: Arc<str> = name_with_zone(segment.subnet).into();
        let egress = self.egress(&guard, segment.send);
        let first = self.through_host(pool, NeedKind::Egress, egress);
        let source = |addr: Addr| {
            let linux = sender(segment, Addr { label: label.clone(), ..addr }, first);
            if pool.os() == Os::Windows {
                Source { ports: PortSet::from_ranges([49152..=65535]), ..linux }
            } else {
                linux
            }
        };
        let ipv4 = self.in_groups(self.subnet_addr(segment), &guard.groups);
        let ipv4 = self.with_launch_address(pool, segment, ipv4);
        let from = self.with_dns(segment, source(ipv4));
        let is_ipv6 = eks.settings().is_ipv6 == Ok(true) && segment.subnet.data.ipv6.is_some();
        let from_ipv6 =
            is_ipv6.then(|| Arc::new(source(self.in_groups(self.subnet_addr_v6(segment), &guard.groups))));
        let own = from_ipv6.as_ref().unwrap_or(&from).addr.clone();
        let addr = self.guarded(own, &Guard { port: KUBELET_PORT, ..guard }, Vec::new());
        Nodes { from, from_ipv6, addr }
    }

    /// EKS gives its own nodes the cluster's group, unless their template names any.
    fn node_groups(&self, eks: &Eks<'i>, pool: &Pool<'i>, segment: SubnetHops<'i>) -> Known<Vec<Id>> {
        let own = pool.own_groups()?;
        Ok(match pool.kind {
            _ if !own.is_empty() => own,
            PoolKind::SelfManaged(_) => vec![self.vpc_of(segment)?.vpc.data.default_group.clone()?],
            _ => vec![eks.settings().own_group.clone()?],
        })
    }

    fn with_launch_address(&mut self, pool: &Pool<'i>, segment: SubnetHops<'i>, addr: Addr) -> Addr {
        let subnet = segment.subnet;
        let has_one =
            match (pool.setting(|template| template.assigns_public_ip.clone()), self.vpc_of(segment)) {
                (Ok(Some(false)), Ok(hops)) => {
                    let blame = Blame::new(
                        &NO_OUTBOUND,
                        pool.settings_origin(),
                        "gives nodes no public address, in a subnet that needs one",
                    );
                    return self.as_public_sender(
                        hops,
                        addr,
                        Exit::drop(blame.cause(&subnet.origin).cause(pool.origin)),
                    );
                }
                // EKS refuses these pools in a public subnet that assigns none. That is a finding of its own.
                (Ok(None), _)
                    if pool.is_checked_for_public_subnets()
                        && self.inventory.public_route_of(subnet).is_ok_and(|route| route.is_some()) =>
                {
                    Ok(true)
                }
                (Ok(None), _) => subnet.data.assigns_public_ip.clone(),
                (setting, _) => setting.map(|setting| setting == Some(true)),
            };
        self.with_public_ip(segment, addr, &has_one)
    }

    /// The routes and firewall rules that user data sets on the node, ahead of `next`.
    fn through_host(&mut self, pool: &Pool<'i>, kind: NeedKind, next: HopId) -> HopId {
        pool.known_user_data().map_or(next, |user_data| user_data.lower_host(kind, &mut self.network, next))
    }

    /// The first hop of a request for instance metadata, which never reaches the VPC.
    pub(super) fn metadata_path(&mut self, eks: &Eks<'i>, pool: &Pool<'i>) -> HopId {
        let service = self.network.add(pool.origin, HopKind::Host { reply: None });
        let exit = eks.metadata_of(pool).map(|(options, origin)| match options.is_enabled {
            Some(false) => Exit::drop(
                Blame::new(&METADATA_DISABLED, origin, "turns instance metadata off")
                    .cause(pool.settings_origin()),
            ),
            _ => Exit::to(service),
        });
        let gate = self.pass(pool.settings_origin(), or_unknown(exit));
        self.through_host(pool, NeedKind::Imds, gate)
    }
}
