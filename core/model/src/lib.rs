//! The vocabulary that willjoin's providers and analyzer share. It does no I/O and names no cloud.
//!
//! A provider lowers what it has read to a [`Model`]: a [`Network`] of hops and resolvers, and
//! [`Cluster`]s whose pools list the flows they [`Need`]. Every drop in the network carries its
//! [`Blame`], so the simulator never has to know why a cloud behaves as it does.

mod address;
mod blame;
mod cluster;
mod dns;
mod finding;
mod index;
mod name;
mod network;
mod origin;
mod quota;
mod ranges;
mod rule;
mod segment;
mod set;
pub mod shared_rules;
mod shares;
mod suggestion;
mod version;

pub use address::{Addr, Addresses, Extent, Group, Holds, Members};
pub use blame::{Blame, Effect};
pub use cluster::{
    Cluster, Impact, Machine, Model, Need, NeedKind, Os, Pool, Prerequisite, Proxied, PublicAnswer, Source,
    Target,
};
pub use dns::{Answer, DnsClient, DnsServer, Lookup, Resolver, ResolverId, ServerChoice};
pub use finding::{Finding, Severity};
pub use index::Index;
pub use name::{Name, NamePattern};
pub use network::{Exit, FilterRule, Hop, HopId, HopKind, Match, Network, Protocol, Route, Site};
pub use origin::{Location, Origin};
pub use quota::{Draw, Growth, Quota};
pub use rule::{OVER_LIMIT, Rule};
pub use segment::{PublicHosts, Segment};
pub use set::{IpSet, PortSet};
pub use shares::{CLUSTERS_FOR_A_THREAD, in_shares, side_by_side};
pub use suggestion::{LineEdit, Patch, Suggestion};
pub use version::{Version, VersionError, dotted_numbers};
