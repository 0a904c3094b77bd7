//! What a cloud offers to flows and clusters that it knows nothing of.

use std::fmt;
use std::sync::Arc;

use crate::{Addr, Name, Origin, ResolverId, Source, Target};

/// A subnet, as a place to send from or to put a cluster in.
#[derive(Clone, Debug)]
pub struct Segment {
    /// Its key in its cloud's inventory: the cloud id, once it has one.
    pub id: Arc<str>,
    /// Any machine in it, with no filter of its own.
    pub source: Arc<Source>,
    /// The id of its VNet or VPC.
    pub network: Option<Arc<str>>,
    /// Its region.
    pub region: Option<Arc<str>>,
    /// Its zone, in a cloud whose subnets lie in one.
    pub zone: Option<Arc<str>>,
    /// The resolver that would answer for a private zone attached to its network.
    pub resolver: Option<ResolverId>,
    /// The setting that keeps its network from using private zones, if one does.
    pub refuses_private_zones: Option<Origin>,
    /// Whether it has a route to an Internet gateway, in a cloud that has those.
    pub is_public: Option<bool>,
    /// Whether a filter is attached to it, in a cloud where that is optional.
    pub has_filter: Option<bool>,
    /// Whether it exists, can hold nodes, and no cloud has listed the clusters that use it.
    pub may_hold_unseen_nodes: bool,
}

impl Segment {
    /// The group of machines that have an outbound load balancer, in a cloud that has those.
    pub const LOAD_BALANCED: &str = "load-balanced";

    /// Whether a user means this subnet by `name`: its Terraform address, its id, the end of its id, or its name.
    pub fn is_called(&self, name: &str) -> bool {
        let is_end_of_id = || self.id.ends_with(&format!("/{}", name.to_ascii_lowercase()));
        [&self.id, &self.source.origin.id, &self.source.addr.label]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(name))
            || is_end_of_id()
    }
}

type Locate = dyn Fn(&Name, Option<&str>) -> Addr + Send + Sync;

/// Where public hosts are, as a cloud's tags and prefix lists see them.
#[derive(Clone)]
pub struct PublicHosts(Arc<Locate>);

impl PublicHosts {
    /// `locate` is given a name, and the region that it is asked from.
    pub fn new(locate: impl Fn(&Name, Option<&str>) -> Addr + Send + Sync + 'static) -> Self {
        Self(Arc::new(locate))
    }

    /// A host, which may start with `*.`, as the destination of a flow from `region`.
    pub fn target(&self, host: &str, region: Option<&str>) -> Target {
        let name = Name::parse(host);
        let addr = (self.0)(&name, region);
        Target::public(name, addr)
    }
}

impl Default for PublicHosts {
    fn default() -> Self {
        Self::new(|name, _| Addr::service(name.to_string()).uncatalogued())
    }
}

impl fmt::Debug for PublicHosts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PublicHosts")
    }
}
