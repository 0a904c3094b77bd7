//! Lets a packet pass over most of a long table, such as a hub's with an entry for each spoke.

use crate::{Addresses, HopKind, IpSet};

/// How many entries make a block, and how many blocks make a larger one.
const FAN_OUT: usize = 8;

/// For nested blocks of a table's entries, the addresses that any of them can match: destinations for
/// routes, and sources for a filter's rules.
#[derive(Debug, Default, PartialEq)]
pub struct Index {
    /// The largest blocks come first.
    levels: Vec<Level>,
}

#[derive(Debug, PartialEq)]
struct Level {
    block_length: usize,
    blocks: Vec<IpSet>,
}

impl Index {
    pub(crate) fn of(kind: &HopKind) -> Self {
        match kind {
            HopKind::Router { routes, .. } => Self::over(routes.iter().map(|route| &route.to)),
            HopKind::Filter { rules, .. } => Self::over(rules.iter().map(|rule| &rule.when.source)),
            _ => Self::default(),
        }
    }

    fn over<'a>(keys: impl ExactSizeIterator<Item = &'a Addresses>) -> Self {
        let mut levels = Vec::new();
        if keys.len() > 2 * FAN_OUT {
            let (mut block_length, mut blocks) = (1, keys.map(reach).collect::<Vec<_>>());
            while blocks.len() > FAN_OUT {
                block_length *= FAN_OUT;
                blocks = blocks.chunks(FAN_OUT).map(|parts| parts.iter().cloned().collect()).collect();
                levels.insert(0, Level { block_length, blocks: blocks.clone() });
            }
        }
        Self { levels }
    }

    /// How many entries from `position` on are sure to match none of the addresses. It may be too few.
    pub fn misses(&self, position: usize, addresses: &IpSet) -> usize {
        let is_missed = |level: &&Level| {
            position.is_multiple_of(level.block_length)
                && level
                    .blocks
                    .get(position / level.block_length)
                    .is_some_and(|block| !block.overlaps(addresses))
        };
        self.levels.iter().find(is_missed).map_or(0, |level| level.block_length)
    }
}

fn reach(key: &Addresses) -> IpSet {
    key.groups.iter().map(|group| group.within.clone()).chain([key.literal.clone()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_each_entry_of_a_long_table_in_few_steps() {
        let host = |number: u128| IpSet::from_ranges([number..=number]);
        let keys: Vec<Addresses> = (0..1000).map(|number| host(number).into()).collect();
        let index = Index::over(keys.iter());
        for wanted in 0..1000 {
            let step =
                |position: &usize| Some(position + index.misses(*position, &host(wanted as u128)).max(1));
            let steps = std::iter::successors(Some(0), step).take(4 * FAN_OUT).position(|at| at == wanted);
            assert!(steps.is_some(), "entry {wanted}");
        }
    }
}
