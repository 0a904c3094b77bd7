//! Lets a packet pass over most of a long table, such as a hub's with an entry for each spoke.

use crate::{Addresses, HopKind, IpSet};

/// For each block of a table's entries, the addresses that any of them can match: destinations for routes,
/// and sources for a filter's rules.
#[derive(Debug, Default)]
pub struct Index {
    block_length: usize,
    blocks: Vec<IpSet>,
}

impl Index {
    pub(crate) fn of(kind: &HopKind) -> Self {
        let keys: Vec<&Addresses> = match kind {
            HopKind::Router { routes, .. } => routes.iter().map(|route| &route.to).collect(),
            HopKind::Filter { rules, .. } => rules.iter().map(|rule| &rule.when.source).collect(),
            _ => Vec::new(),
        };
        let block_length = keys.len().isqrt();
        if block_length < 2 {
            return Self::default();
        }
        let reach = |key: &&Addresses| {
            let groups = key.groups.iter().map(|group| group.within.clone());
            groups.chain([key.literal.clone()]).collect::<Vec<_>>()
        };
        let blocks = keys.chunks(block_length).map(|block| block.iter().flat_map(reach).collect());
        Self { block_length, blocks: blocks.collect() }
    }

    /// How many entries from `position` on are sure to match none of the addresses. It may be too few.
    pub fn misses(&self, position: usize, addresses: &IpSet) -> usize {
        let starts_block = position.checked_rem(self.block_length) == Some(0);
        let block = starts_block.then(|| self.blocks.get(position / self.block_length)).flatten();
        if block.is_some_and(|block| !block.overlaps(addresses)) { self.block_length } else { 0 }
    }
}
