//! A cluster that is in no input, in subnets that are.

use std::sync::Arc;

use willjoin_model::{Extent, IpSet, Model, Origin, Segment};

use crate::Definition;

pub struct Trial<'a> {
    pub name: &'a str,
    pub origin: &'a Origin,
    /// The model that holds the subnets.
    pub model: &'a Model,
    pub nodes: Vec<&'a Segment>,
    /// Empty when they are the nodes'.
    pub control_plane: Vec<&'a Segment>,
    pub has_private_api: bool,
    pub private_dns_zone: Option<&'a str>,
    pub api_endpoint: Option<&'a (String, u16)>,
}

impl Trial<'_> {
    pub const NODES: u32 = 3;

    /// A name that is valid in an address and as a cluster's.
    pub fn identifier(&self) -> String {
        self.name.replace(|character: char| !character.is_ascii_alphanumeric(), "-")
    }

    /// One of its objects, with the address that Terraform would give it.
    pub fn object(&self, kind: &'static str, attributes: serde_json::Value) -> Definition {
        Definition::new(format!("{kind}.{}", self.identifier()), kind, attributes)
    }

    pub fn region(&self) -> Option<Arc<str>> {
        self.nodes.iter().find_map(|segment| segment.region.clone())
    }

    /// Private /16 ranges that no subnet of the model uses, the least usual first.
    pub fn free_ranges(&self) -> impl Iterator<Item = String> {
        let known = self
            .model
            .segments
            .iter()
            .map(|segment| &segment.source.addr)
            .filter(|addr| addr.extent == Extent::Each);
        let used: IpSet = known.map(|addr| addr.range.clone()).collect();
        let unusual = (16..30).rev().map(|second| format!("172.{second}.0.0/16"));
        let candidates = unusual.chain((0..=255).rev().map(|second| format!("10.{second}.0.0/16")));
        candidates.filter(move |range| !IpSet::of(&[range]).overlaps(&used))
    }
}
