//! What each AKS pool needs of the network.

use std::collections::BTreeSet;
use std::sync::Arc;

use willjoin_model::{
    self as model, Addr, Addresses, Blame, Exit, Holds, HopId, Impact, IpSet, Need, NeedKind, Origin, Os,
    Protocol, ServerChoice, Source, Target,
};
use willjoin_records::{Object, Unread};

use super::addresses::METADATA;
use super::dns::ServerList;
use super::outbound::{load_balancer_group, with_outbound_groups};
use super::{Lowering, sender_at};
use crate::aks::{Aks, MANAGED_SUBNET};
use crate::environment::Feature;
use crate::inventory::{Address, Direction, Plugin, Pool, Subnet};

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
        model::Cluster {
            name: aks.cluster.name.clone(),
            origin: aks.cluster.origin.clone(),
            pools,
            needs_no_pool: false,
            version: aks.only_version(),
        }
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
        let from = self.source_of(aks, pool);
        let nodes = Nodes { aks, from, os: pool.data.os, features: self.features(aks, pool) };
        let metadata = Target::Address(Addr::each(METADATA.to_string(), METADATA.into()));
        let metadata =
            Need::fatal(NeedKind::Imds, "the instance metadata service", &nodes.from, metadata, 80);
        let mut egress = self.egress_needs(&nodes).unwrap_or_else(|unread| {
            vec![self.unknown_need(&nodes, NeedKind::Egress, "the hosts that they need", unread.gap())]
        });
        let api = self.api_needs(&nodes).unwrap_or_else(|unread| {
            vec![self.unknown_need(&nodes, NeedKind::ApiServer, "their API server", unread.gap())]
        });
        // The script probes the registry, then the API server. It leaves the other hosts untried.
        let registry = egress.iter().position(|need| need.kind == NeedKind::Egress);
        let untried = egress.split_off(registry.map_or(0, |position| position + 1));
        let internal = self.cluster_needs(&nodes, pool);
        [vec![metadata.symptom(nodes.bootstrap_failure("234"))], egress, api, untried, internal].concat()
    }

    fn source_of(&mut self, aks: &Aks<'i>, pool: &Object<Pool>) -> Arc<Source> {
        let (addr, first) = match aks.subnet_of(pool) {
            Ok(Some(subnet)) => return self.source(subnet, self.nodes_addr(aks, pool, subnet)),
            // In a VNet of its own, AKS sees to routes and DNS. Only the public address is of interest.
            Ok(None) if pool.data.has_public_ips == Ok(true) => (self.node_public_addr(pool), self.outside),
            Ok(None) => {
                let addr = Addr::each("AKS's own VNet", IpSet::of(&[MANAGED_SUBNET]));
                (addr.in_group(load_balancer_group(aks)), self.outside)
            }
            Err(unread) => return self.lost_source(&pool.origin, &unread),
        };
        Arc::new(sender_at(&pool.origin, addr, first))
    }

    /// A source from which every look-up and every flow is unknown.
    fn lost_source(&mut self, pool: &Origin, unread: &Unread) -> Arc<Source> {
        let first = self.pass(pool, Exit::unknown(unread.gap()));
        let source = sender_at(pool, Addr::one("its subnet", IpSet::private()), first);
        let list = ServerList { servers: &[Err(unread.clone())], written: pool, vnet: None };
        let dns = self.dns_client(&list, &Arc::new(source.clone()), ServerChoice::InOrder);
        Arc::new(Source { dns: Some(dns), ..source })
    }

    fn nodes_addr(&self, aks: &Aks<'_>, pool: &Object<Pool>, subnet: &Object<Subnet>) -> Addr {
        let addr = with_outbound_groups(self.map.addr_of_subnet(subnet), aks, pool);
        if let Ok(groups) = &pool.data.application_groups {
            return groups.iter().cloned().fold(addr, Addr::in_group);
        }
        let rules = self.inventory.security_rules.iter();
        let ends = rules.flat_map(|rule| rule.data.source.iter().chain(&rule.data.destination));
        let groups = ends.flatten().filter_map(Address::owner);
        groups.fold(addr, |addr, group| addr.with_membership(group.clone(), Holds::Maybe))
    }

    /// A need that `gap` keeps from an answer.
    pub(super) fn unknown_need(
        &mut self,
        nodes: &Nodes<'_, 'i>,
        kind: NeedKind,
        purpose: &str,
        gap: Arc<Blame>,
    ) -> Need {
        let first = self.pass(&nodes.from.origin, Exit::unknown(gap));
        let from = Arc::new(Source { first, ..Source::clone(&nodes.from) });
        Need::fatal(kind, purpose, &from, Target::Address(Addr::one(purpose, IpSet::any())), 443)
    }

    /// Traffic within the cluster. Nodes join without it, but logs and cluster DNS fail.
    fn cluster_needs(&mut self, nodes: &Nodes<'_, 'i>, pool: &Object<Pool>) -> Vec<Need> {
        let aks = nodes.aks;
        let Ok(Some(subnet)) = aks.subnet_of(pool) else { return Vec::new() };
        let mut needs = Vec::new();
        if let (Some(home), Some(first)) = (aks.known_home(), aks.pools.first()) {
            let others = Target::Address(self.nodes_addr(aks, first, home));
            let need = degrading("the other nodes", &nodes.from, others, (Protocol::Tcp, KUBELET_PORT));
            needs.push(need.symptom("kubectl logs and exec time out"));
        }
        let pods: IpSet = aks.pod_ranges().unwrap_or_default().into_iter().map(IpSet::from).collect();
        if let Some(first) = self.pod_filter(aks, subnet, &pods) {
            let pods = Addr::each("pods", pods);
            for addr in [nodes.from.addr.clone(), pods.clone()] {
                let from = Arc::new(sender_at(&subnet.origin, addr, first));
                let need = degrading(
                    "pods on other nodes",
                    &from,
                    Target::Address(pods.clone()),
                    (Protocol::Udp, 53),
                );
                needs.push(need.symptom("cluster DNS fails"));
            }
        }
        needs
    }

    /// Pod traffic is not encapsulated. Azure's default rules pass it, but the user's may not.
    fn pod_filter(&mut self, aks: &Aks<'i>, subnet: &'i Object<Subnet>, pods: &IpSet) -> Option<HopId> {
        let group = self.inventory.security_group_of(subnet).ok()?.filter(|_| !pods.is_empty())?;
        let mut tag = self.virtual_network_tag(subnet);
        // Kubenet writes the pods' ranges into the route table, which puts them in the tag.
        if aks.settings().network.plugin != Ok(Plugin::Overlay) {
            tag = [tag, Addresses::from(pods.clone())].into_iter().collect();
        }
        let mut first = self.outside;
        for direction in [Direction::Inbound, Direction::Outbound] {
            let list = self.rules_of(&group, direction).ok()?;
            let rules = self.filter_rules(&list, &tag, [first, first]);
            first = self.filter(list.owner, rules, Exit::to(first));
        }
        Some(first)
    }
}

/// A flow that nodes join without.
pub(super) fn degrading(
    purpose: &str,
    from: &Arc<Source>,
    to: Target,
    (protocol, port): (Protocol, u16),
) -> Need {
    Need { protocol, impact: Impact::Degrading, ..Need::fatal(NeedKind::Cluster, purpose, from, to, port) }
}
