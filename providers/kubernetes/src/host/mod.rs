//! What a host does to its own packets before they reach any network.

mod endpoint;
mod image_store;
mod kernel;
mod lower;
mod needs;
mod node_proxy;
mod proxy;

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;
use willjoin_model::Match;

pub(crate) use self::image_store::{ImageStore, Loss};
pub(crate) use self::kernel::Kernel;
pub(crate) use self::lower::{Flow, lower};
pub(crate) use self::needs::needs;
pub use self::node_proxy::NodeProxy;
pub(crate) use self::proxy::{Client, Proxies, check_proxies};
use crate::kubelet::Word;

/// The address of instance metadata in every large cloud.
const METADATA: IpAddr = IpAddr::V4(Ipv4Addr::new(169, 254, 169, 254));

#[derive(Clone, Debug, Default)]
pub(crate) struct Host {
    pub(crate) routes: Vec<Route>,
    /// The listing that `routes` came from, if it shows them all.
    pub(crate) whole_table: Option<Word>,
    pub(crate) persistent_routes: Vec<IpNet>,
    pub(crate) knows_persistent_routes: bool,
    /// By table and name.
    pub(crate) chains: BTreeMap<(String, String), Chain>,
    /// The proxy variables of each program that joins the node.
    pub(crate) proxies: Vec<Proxies>,
    pub(crate) proxy: NodeProxy,
    pub(crate) kernel: Kernel,
    pub(crate) image_store: ImageStore,
    /// What shows that Docker runs.
    pub(crate) docker: Option<Word>,
    /// Whether Docker is told which range to use.
    pub(crate) docker_is_configured: bool,
    pub(crate) launch_agent: LaunchAgent,
    /// Whether an adapter's name or the cluster's manifests show that the node runs on AWS.
    pub(crate) is_known_on_aws: bool,
    /// Whether the node runs in the user's own data centre, with no instance metadata.
    pub(crate) is_outside_cloud: bool,
    /// While a script is being read, whether it has come past the join.
    pub(crate) has_joined: bool,
}

/// What Windows user data says of EC2Launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct LaunchAgent {
    pub(crate) is_v2: bool,
    /// The version that the user data installs if the image's is older.
    pub(crate) least_version: Vec<u16>,
}

#[derive(Clone, Debug)]
pub(crate) struct Route {
    pub(crate) to: IpNet,
    pub(crate) via: Via,
    pub(crate) metric: u32,
    pub(crate) written: Word,
    /// Whether a branch of a script adds it.
    pub(crate) is_conditional: bool,
    pub(crate) after_join: bool,
}

impl Route {
    pub(crate) fn new(to: IpNet, via: Via, written: Word) -> Self {
        Self { to: to.trunc(), via, metric: 0, written, is_conditional: false, after_join: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    /// One of the host's own subnets.
    Link,
    Gateway(IpAddr),
    /// Out of the host, by a way that is not judged.
    Elsewhere,
    Bridge,
    /// A range that a bridge may or may not be given.
    MaybeBridge,
    Discard,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Chain {
    pub(crate) rules: Vec<FirewallRule>,
    /// Set when the policy is to drop.
    pub(crate) policy: Option<FirewallRule>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FirewallRule {
    pub(crate) when: Match,
    /// Some condition rules out a new connection that root opens.
    pub(crate) never_matches: bool,
    /// Some condition is not modelled, or a branch of a script adds the rule.
    pub(crate) is_doubtful: bool,
    /// `ACCEPT`, `DROP`, another chain and so on.
    pub(crate) target: String,
    /// Its destination, or else its chain.
    pub(crate) written: Word,
    pub(crate) after_join: bool,
    /// Its options, by which `iptables -D` finds it.
    pub(crate) specification: String,
}

impl Host {
    pub(crate) fn is_empty(&self) -> bool {
        self.routes.is_empty() && self.chains.is_empty() && self.launch_agent == LaunchAgent::default()
    }

    /// Adds a route ahead of any that is as good.
    pub(crate) fn add_route(&mut self, route: Route) {
        self.routes.insert(0, Route { after_join: self.has_joined, ..route });
    }

    pub(crate) fn extend(&mut self, later: Self) {
        self.routes.extend(later.routes);
        self.whole_table = later.whole_table.or(self.whole_table.take());
        self.persistent_routes.extend(later.persistent_routes);
        self.knows_persistent_routes |= later.knows_persistent_routes;
        for (name, Chain { rules, policy }) in later.chains {
            let chain = self.chains.entry(name).or_default();
            chain.rules.extend(rules);
            chain.policy = policy.or(chain.policy.take());
        }
        self.proxies.extend(later.proxies);
        self.kernel.0.extend(later.kernel.0);
        self.image_store.extend(later.image_store);
        self.docker = later.docker.or(self.docker.take());
        self.docker_is_configured |= later.docker_is_configured;
        if later.launch_agent != LaunchAgent::default() {
            self.launch_agent = later.launch_agent;
        }
        self.is_known_on_aws |= later.is_known_on_aws;
        self.is_outside_cloud |= later.is_outside_cloud;
    }

    /// Whether the host has an adapter, an agent or one of the link-local services that only AWS has.
    pub(crate) fn is_on_aws(&self) -> bool {
        let is_aws_service = |range: &IpNet| match range.addr() {
            IpAddr::V4(address) => matches!(address.octets(), [169, 254, 169, 123 | 249..=251 | 253]),
            IpAddr::V6(_) => false,
        };
        let mut ranges = self.routes.iter().map(|route| &route.to).chain(&self.persistent_routes);
        self.is_known_on_aws || self.launch_agent.is_v2 || ranges.any(is_aws_service)
    }
}
