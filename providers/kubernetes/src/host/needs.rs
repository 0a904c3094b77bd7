//! The flows that a node's own files show it to need.

use std::sync::Arc;

use willjoin_model::{
    Addr, HopId, HopKind, Impact, IpSet, Name, Need, NeedKind, Network, Origin, Os, PortSet, Source, Target,
};

use super::endpoint::Endpoint;
use super::{Flow, Host, METADATA, Proxies, lower};
use crate::setup::{Bootstrap, Join};

/// The needs of a node whose network is not known, so that whatever leaves the host arrives.
pub(crate) fn needs(host: &Host, join: &Join, os: Os, network: &mut Network) -> Vec<Need> {
    let outside = network.add(&Origin::new("network"), HopKind::Host { reply: None });
    let mut from = |flow| source(lower(host, os, flow, network, outside));
    let mut needs = Vec::new();
    if let Some(impact) = metadata_impact(host, join, os) {
        let to = Target::Address(Addr::each(METADATA.to_string(), METADATA.into()));
        let need = Need::fatal(NeedKind::Imds, "instance metadata", &from(Flow::Metadata), to, 80);
        needs.push(Need {
            impact,
            ..need.symptom("the node cannot learn its name or credentials, and never joins")
        });
    }
    if let Some(endpoint) = Endpoint::of(join) {
        let (flow, to) = match endpoint.address() {
            Some(address) => (Flow::Address, Target::Address(Addr::each(endpoint.host, address.into()))),
            None => {
                (Flow::Name, Target::public(Name::parse(&endpoint.host), Addr::one(endpoint.host, unicast())))
            }
        };
        let need = Need::fatal(NeedKind::ApiServer, "their API server", &from(flow), to, endpoint.port);
        needs.push(need.symptom("the join times out, or fails with: no route to host"));
    }
    needs
}

fn unicast() -> IpSet {
    IpSet::ipv4().minus(&IpSet::of(&["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"]))
}

fn source(first: HopId) -> Arc<Source> {
    let ports = PortSet::from_ranges([32768..=60999]);
    Arc::new(Source {
        origin: Origin::new("node"),
        addr: Addr::one("the node", unicast()),
        ports,
        first,
        dns: None,
    })
}

/// What losing instance metadata would cost, or `None` if nothing shows that the node has any.
fn metadata_impact(host: &Host, join: &Join, os: Os) -> Option<Impact> {
    let rules = host.chains.values().flat_map(|chain| &chain.rules).map(|rule| &rule.written);
    let mut written = rules.chain(host.routes.iter().map(|route| &route.written));
    let is_mentioned = written.any(|word| word.text.starts_with("169.254.169."));
    match join.bootstrap {
        _ if host.is_outside_cloud => None,
        // The request never takes the host's routes, and must not be summarised as getting through.
        Some(Bootstrap::EksScript) if host.proxies.iter().any(Proxies::may_hide_metadata) => {
            Some(Impact::Degrading)
        }
        Some(Bootstrap::EksScript | Bootstrap::Nodeadm | Bootstrap::Bottlerocket | Bootstrap::EksWindows) => {
            Some(Impact::Fatal)
        }
        _ if host.is_on_aws() => Some(Impact::Fatal),
        // kubeadm does not ask it, though a cloud's controller or cloud-init may.
        Some(Bootstrap::Kubeadm) => is_mentioned.then_some(Impact::Degrading),
        None if is_mentioned => Some(Impact::Fatal),
        None => (os == Os::Windows && host.whole_table.is_some()).then_some(Impact::Degrading),
    }
}
