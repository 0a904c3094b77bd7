//! What each AKS pool needs of the network.

use std::collections::BTreeSet;
use std::sync::Arc;

use willjoin_inventory::{Known, Object, Unread};
use willjoin_model::{
    self as model, Addr, Addresses, Exit, HopKind, Impact, IpSet, Need, NeedKind, Os, Protocol, Source,
    Target,
};

use super::addresses::METADATA;
use super::outbound::with_outbound_groups;
use super::{Lowering, sender_at};
use crate::aks::Aks;
use crate::cloud::Feature;
use crate::inventory::{Direction, Plugin, Pool, Subnet};

const KUBELET_PORT: u16 = 10250;

/// The nodes of one pool, or of several that are alike.
pub(super) struct Nodes<'a, 'i> {
    pub(super) aks: &'a Aks<'i>,
    pub(super) from: Arc<Source>,
    pub(super) os: Os,
    pub(super) features: BTreeSet<Feature>,
}

impl Nodes<'_, '_> {
    /// How a failed bootstrap shows, by Linux's exit status. Windows numbers its own differently.
    pub(super) fn bootstrap_failure(&self, status: &str) -> String {
        match self.os {
            Os::Linux => format!("vmssCSE exit status {status}"),
            Os::Windows => "VMExtensionProvisioningError from vmssCSE".to_owned(),
        }
    }
}

impl<'i> Lowering<'i> {
    pub(super) fn cluster(&mut self, aks: &'i Aks<'i>) -> model::Cluster {
        let mut lists: Vec<(&Object<Pool>, Arc<[Need]>)> = Vec::new();
        let mut pools = Vec::new();
        for pool in &aks.pools {
            let needs = match lists.iter().find(|(other, _)| self.are_alike(aks, pool, other)) {
                Some((_, needs)) => needs.clone(),
                None => self.needs(aks, pool).into(),
            };
            lists.push((pool, needs.clone()));
            pools.push(model::Pool {
                name: pool.name.clone(),
                origin: pool.origin.clone(),
                makes_nodes: aks.makes_nodes(pool),
                needs,
            });
        }
        model::Cluster { name: aks.cluster.name.clone(), origin: aks.cluster.origin.clone(), pools }
    }

    fn are_alike(&self, aks: &Aks<'_>, a: &Object<Pool>, b: &Object<Pool>) -> bool {
        let is_plain = |pool: &Object<Pool>| {
            pool.data.has_public_ips == Ok(false) && pool.data.application_groups == Ok(Vec::new())
        };
        let subnet = |pool| aks.subnet_of(pool).ok().map(|subnet| subnet.map(|subnet| &subnet.id));
        is_plain(a)
            && is_plain(b)
            && subnet(a).is_some()
            && subnet(a) == subnet(b)
            && self.features(aks, a) == self.features(aks, b)
    }

    fn features(&self, aks: &Aks<'_>, pool: &Object<Pool>) -> BTreeSet<Feature> {
        let mut features = aks.settings().features.clone();
        features.retain(|feature| *feature != Feature::UbuntuUpdates || pool.data.is_ubuntu);
        let conditional = [
            (Feature::Bootstrap, true),
            (Feature::Windows, pool.data.os == Os::Windows),
            (Feature::Gpu, pool.data.vm_size.starts_with("standard_n")),
            (Feature::Extensions, self.inventory.extensions.below(&aks.cluster.id).next().is_some()),
        ];
        features.extend(conditional.into_iter().filter(|(_, is_on)| *is_on).map(|(feature, _)| feature));
        features
    }

    /// In the order that the bootstrap script tries them.
    fn needs(&mut self, aks: &'i Aks<'i>, pool: &'i Object<Pool>) -> Vec<Need> {
        let subnet = aks.subnet_of(pool);
        let from = match &subnet {
            Ok(Some(subnet)) => {
                let addr = self.nodes_addr(aks, pool, subnet);
                self.source(subnet, addr)
            }
            Ok(None) => {
                let addr = Addr::each("AKS's own VNet", IpSet::of(&["10.224.0.0/16"]));
                Arc::new(sender_at(
                    &pool.origin,
                    addr.in_group(super::outbound::load_balancer_group(aks)),
                    self.outside,
                ))
            }
            Err(unread) => self.lost_source(pool, unread),
        };
        let nodes = Nodes { aks, from, os: pool.data.os, features: self.features(aks, pool) };
        let metadata = Target::Address(Addr::each(METADATA.to_string(), METADATA.into()));
        let metadata =
            Need::fatal(NeedKind::Imds, "the instance metadata service", &nodes.from, metadata, 80);
        let mut needs = vec![metadata.symptom(nodes.bootstrap_failure("234"))];
        let egress = self.egress_needs(&nodes);
        needs.extend(self.or_unknown(egress, &nodes, NeedKind::Egress, "the hosts that they need"));
        // The script probes the registry, then the API server. It leaves the other hosts untried.
        let untried = needs.split_off(
            needs
                .iter()
                .position(|need| need.kind == NeedKind::Egress)
                .map_or(needs.len(), |first| first + 1),
        );
        let api = self.api_needs(&nodes);
        needs.extend(self.or_unknown(api, &nodes, NeedKind::ApiServer, "their API server"));
        needs.extend(untried);
        if let Ok(Some(subnet)) = subnet {
            needs.extend(self.cluster_needs(&nodes, subnet));
        }
        needs
    }

    fn nodes_addr(&self, aks: &Aks<'_>, pool: &Object<Pool>, subnet: &Object<Subnet>) -> Addr {
        let addr = with_outbound_groups(self.map.addr_of_subnet(subnet), aks, pool);
        match &pool.data.application_groups {
            Ok(groups) => groups.iter().cloned().fold(addr, Addr::in_group),
            Err(_) => {
                let named = self
                    .inventory
                    .security_rules
                    .iter()
                    .flat_map(|rule| rule.data.source.iter().chain(&rule.data.destination));
                named.flatten().fold(addr, |addr, named| match named {
                    crate::inventory::Address::Of(group) => {
                        addr.with_membership(group.clone(), model::Holds::Maybe)
                    }
                    _ => addr,
                })
            }
        }
    }

    /// A source from which every flow is unknown.
    fn lost_source(&mut self, pool: &Object<Pool>, unread: &Unread) -> Arc<Source> {
        let first = self.pass(&pool.origin, Exit::unknown(unread.gap()));
        Arc::new(sender_at(&pool.origin, Addr::one("its subnet", IpSet::private()), first))
    }

    /// The needs, or one that is unknown because they cannot be listed.
    fn or_unknown(
        &mut self,
        needs: Known<Vec<Need>>,
        nodes: &Nodes<'_, 'i>,
        kind: NeedKind,
        purpose: &str,
    ) -> Vec<Need> {
        needs.unwrap_or_else(|unread| {
            let first = self.pass(&nodes.from.origin, Exit::unknown(unread.gap()));
            let from = Arc::new(Source { first, ..Source::clone(&nodes.from) });
            vec![Need::fatal(kind, purpose, &from, Target::Address(Addr::one(purpose, IpSet::any())), 443)]
        })
    }

    /// Traffic within the cluster. Nodes join without it, but logs and cluster DNS fail.
    fn cluster_needs(&mut self, nodes: &Nodes<'_, 'i>, subnet: &'i Object<Subnet>) -> Vec<Need> {
        let aks = nodes.aks;
        let degrading = |purpose: &str, from: &Arc<Source>, to: Addr, protocol, port| Need {
            protocol,
            impact: Impact::Degrading,
            ..Need::fatal(NeedKind::Cluster, purpose, from, Target::Address(to), port)
        };
        let mut needs = Vec::new();
        if let (Ok(Some(home)), Some(first)) = (&aks.home, aks.pools.first()) {
            let need = degrading(
                "the other nodes",
                &nodes.from,
                self.nodes_addr(aks, first, home),
                Protocol::Tcp,
                KUBELET_PORT,
            );
            needs.push(need.symptom("kubectl logs and exec time out"));
        }
        let pods: IpSet = aks.pod_ranges().unwrap_or_default().into_iter().map(IpSet::from).collect();
        let (Ok(Some(group)), false) = (self.inventory.security_group_of(subnet), pods.is_empty()) else {
            return needs;
        };

        // Pod traffic is not encapsulated. Azure's default rules pass it, but the user's may not.
        let mut tag = self.virtual_network_tag(subnet);
        if aks.settings().network.plugin != Ok(Plugin::Overlay) {
            tag = [tag, Addresses::from(pods.clone())].into_iter().collect();
        }
        let mut first = self.outside;
        for list in [Direction::Inbound, Direction::Outbound]
            .into_iter()
            .filter_map(|direction| self.rules_of(&group, direction).ok())
            .collect::<Vec<_>>()
        {
            let rules = self.filter_rules(&list, &tag, [first, first]);
            first = self
                .network
                .add(list.owner, HopKind::Filter { rules, otherwise: Exit::to(first), replies: None });
        }
        let pods = Addr::each("pods", pods);
        for addr in [nodes.from.addr.clone(), pods.clone()] {
            let from = Arc::new(sender_at(&subnet.origin, addr, first));
            needs.push(
                degrading("pods on other nodes", &from, pods.clone(), Protocol::Udp, 53)
                    .symptom("cluster DNS fails"),
            );
        }
        needs
    }
}
