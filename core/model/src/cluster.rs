//! Clusters, their pools, and the flows that each pool needs.

use std::fmt;
use std::sync::Arc;

use crate::{
    Addr, Blame, DnsClient, Extent, Finding, HopId, IpSet, Name, Network, Origin, PortSet, Protocol,
    PublicHosts, Segment, Version,
};

/// Everything that one provider has to say about its inputs.
#[derive(Debug, Default)]
pub struct Model {
    /// The name of the cloud that it describes, if it is a cloud's.
    pub cloud: Option<&'static str>,
    /// The hops and resolvers that the rest refers to.
    pub network: Network,
    /// The clusters to check.
    pub clusters: Vec<Cluster>,
    /// Every subnet.
    pub segments: Vec<Segment>,
    /// Where hosts that no need names are.
    pub public_hosts: PublicHosts,
    /// Addresses with a filter or a group of their own, for `trace` to aim at.
    pub endpoints: Vec<Addr>,
    /// The machines whose addresses are known, for `trace` to start from and to aim at.
    pub machines: Vec<Machine>,
    /// What the rules that need no packet found.
    pub findings: Vec<Finding>,
    /// What was taken to be true, one sentence each.
    pub assumptions: Vec<String>,
    /// What could stop a join and was not looked at, one phrase each.
    pub not_checked: Vec<String>,
    /// Whether a plan changes existing routing, filtering or DNS that serves more than its own clusters.
    pub changes_shared: bool,
    pub prerequisites: Vec<Prerequisite>,
}

impl Model {
    /// What has an address that a user names, if anything is known to.
    pub fn holder_of(&self, range: &IpSet) -> Option<Addr> {
        let machines = self.machines.iter().flat_map(|machine| &machine.addresses);
        let exact = self.endpoints.iter().chain(machines).find(|own| own.range == *range);
        let service = || {
            self.endpoints
                .iter()
                .find(|own| own.home.is_none() && own.extent == Extent::Each && own.range.covers(range))
        };
        exact.or_else(service).map(|own| Addr { range: range.clone(), ..own.clone() })
    }

    /// The same, or else the address in the subnet that it lies in.
    pub fn addr_of(&self, label: &str, range: IpSet) -> Addr {
        if let Some(holder) = self.holder_of(&range) {
            return holder;
        }
        let mut homes =
            self.segments.iter().map(|segment| &segment.source.addr).filter(|addr| addr.range.covers(&range));
        // Where ranges overlap, the address means whichever subnet the routes lead to.
        let home = homes.next().filter(|_| homes.next().is_none()).and_then(|addr| addr.home);
        Addr { home, ..Addr::each(label, range) }
    }
}

/// A network interface.
#[derive(Debug)]
pub struct Machine {
    /// Its private address, and any public one, behind its own filter.
    pub addresses: Vec<Addr>,
    /// Where its flows start, if that differs from any other address of its subnet.
    pub source: Option<Arc<Source>>,
}

/// A Kubernetes cluster, or the loose node files that stand for one.
#[derive(Debug)]
pub struct Cluster {
    /// What its users call it.
    pub name: Arc<str>,
    /// Where it is defined.
    pub origin: Origin,
    /// Its node pools.
    pub pools: Vec<Pool>,
    /// Whether a pass is earned without a pool, as when a cloud has listed all its nodes and there are none.
    pub needs_no_pool: bool,
    /// Its Kubernetes version, if that is known and no pool runs another minor.
    pub version: Option<Version>,
}

/// Nodes that are configured alike.
#[derive(Debug)]
pub struct Pool {
    /// What its users call it.
    pub name: Arc<str>,
    /// Where it is defined.
    pub origin: Origin,
    /// Whether the plan creates it or changes its machines, so that new nodes will have to join.
    pub makes_nodes: bool,
    /// The flows that must work, in the order that a booting node tries them. Pools that share one
    /// list are simulated once.
    pub needs: Arc<[Need]>,
}

/// A node's operating system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Os {
    /// Any Linux.
    #[default]
    Linux,
    /// Windows Server.
    Windows,
}

/// Where a flow starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// The subnet or device.
    pub origin: Origin,
    /// The sender. Its label names the place, such as `snet-aks`.
    pub addr: Addr,
    /// Its ephemeral ports.
    pub ports: PortSet,
    /// The first hop.
    pub first: HopId,
    /// How it resolves names. With `None`, every name has its public answer.
    pub dns: Option<Arc<DnsClient>>,
}

/// One flow that a pool depends on.
#[derive(Clone, Debug)]
pub struct Need {
    /// The column of the summary that it counts in.
    pub kind: NeedKind,
    /// Completes "nodes cannot reach ...", such as `their API server`.
    pub purpose: Arc<str>,
    /// Whether nodes receive it. Then `purpose` completes "nodes cannot be reached by ...".
    pub is_inbound: bool,
    /// Where it starts.
    pub from: Arc<Source>,
    /// Where it goes.
    pub to: Target,
    /// A substitute that nodes try next. While it is open, a block of `to` is only a warning.
    pub fallback: Option<Box<Target>>,
    /// Its transport.
    pub protocol: Protocol,
    /// The port that it goes to.
    pub port: u16,
    /// What a block costs.
    pub impact: Impact,
    /// What the user sees when it is blocked.
    pub symptom: Option<Arc<str>>,
    /// What the user sees when its name does not resolve, if that differs.
    pub unresolved_symptom: Option<Arc<str>>,
    /// What it stands for, when it ends at a proxy.
    pub proxied: Option<Arc<Proxied>>,
}

/// The flows that go through an HTTP proxy. Only a probe can tell them apart.
#[derive(Debug)]
pub struct Proxied {
    /// The proxy's host and port, if they are known and it speaks plain HTTP.
    pub address: Option<(String, u16)>,
    /// The hop where a request meets the proxy's rules.
    pub entry: HopId,
    /// That hop's gap.
    pub gap: Arc<Blame>,
    /// The way to the proxy, unless the pool has that as a need of its own.
    pub way: Option<Need>,
    /// The flows, as they would be without the proxy.
    pub needs: Vec<Need>,
}

impl Need {
    /// A TCP flow that nodes cannot join without.
    pub fn fatal(
        kind: NeedKind,
        purpose: impl Into<Arc<str>>,
        from: &Arc<Source>,
        to: Target,
        port: u16,
    ) -> Self {
        Self {
            kind,
            purpose: purpose.into(),
            is_inbound: false,
            from: from.clone(),
            to,
            fallback: None,
            protocol: Protocol::Tcp,
            port,
            impact: Impact::Fatal,
            symptom: None,
            unresolved_symptom: None,
            proxied: None,
        }
    }

    /// The same need, with what the user sees when it is blocked.
    #[must_use]
    pub fn symptom(self, symptom: impl Into<Arc<str>>) -> Self {
        Self { symptom: Some(symptom.into()), ..self }
    }
}

/// The groups that needs are summarised in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NeedKind {
    /// Node to API server.
    ApiServer,
    /// Node to the instance metadata service.
    Imds,
    /// Name resolution. Only the look-up is simulated.
    Dns,
    /// Node to a registry or a cloud API.
    Egress,
    /// Between nodes, pods and the control plane.
    Cluster,
}

/// What a blocked need costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    /// Nodes do not join or turn Ready: an error.
    Fatal,
    /// Something that was asked for does not work: a warning.
    Degrading,
    /// Something that many clusters never use does not work: a note.
    Optional,
}

/// Where a flow goes.
#[derive(Clone, Debug)]
pub enum Target {
    /// An address, with no look-up.
    Address(Addr),
    /// A name.
    Name {
        /// The name that is looked up and that the flow carries.
        name: Name,
        /// What public DNS says of it.
        public: PublicAnswer,
        /// Where it is known to live, one of these. When the look-up fails or is undecided, the
        /// walk still goes there, so that a fault on the way shows.
        places: Vec<Addr>,
    },
}

impl Target {
    /// A name that public DNS resolves to `addr`.
    pub fn public(name: Name, addr: Addr) -> Self {
        Self::Name { name, public: PublicAnswer::Addresses(vec![addr.clone()]), places: vec![addr] }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(addr) => f.write_str(&addr.label),
            Self::Name { name, .. } => name.fmt(f),
        }
    }
}

/// What public DNS says of a name.
#[derive(Clone, Debug)]
pub enum PublicAnswer {
    /// These addresses. A client may use any of them.
    Addresses(Vec<Addr>),
    /// No such name. The resolver that asked becomes a further cause.
    Missing(Arc<Blame>),
}

/// Something that the cloud looks for at once when it is asked for a cluster or a pool.
#[derive(Debug)]
pub struct Prerequisite {
    pub cluster: Origin,
    /// The cluster or the pool.
    pub of: Origin,
    /// The objects of which one must be there.
    pub any_of: Vec<Origin>,
    pub symptom: &'static str,
}
