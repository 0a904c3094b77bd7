//! Clusters and needs that no cloud's own reader describes.

pub(crate) mod cluster_kinds;
mod extra;
mod proposal;
mod resources;
mod trial_network;
mod trial_plan;
pub(crate) mod unmodelled;

pub(crate) use self::extra::{ExtraNeed, add_needs};
pub(crate) use self::proposal::{Platform, Proposal, ProposalArgs, Trial, parse_endpoint};
pub(crate) use self::resources::installations;
pub(crate) use self::trial_network::network_in;
