//! Whether two entries of a table treat a packet alike. A cloud may give each route hops of its own, to name it in a
//! path or a finding, so the first few hops are compared by what they do.

use std::mem::discriminant;

use willjoin_model::{Blame, Effect, Exit, HopId, HopKind, Network, Origin};

const HOPS_COMPARED: usize = 6;

struct Pair<'a> {
    network: &'a Network,
    /// The two entries. Each may be blamed where the other is.
    entries: [Option<&'a Origin>; 2],
}

pub(super) fn are_alike(network: &Network, a: &Exit, b: &Exit) -> bool {
    Pair { network, entries: [a.origin.as_ref(), b.origin.as_ref()] }.exits(a, b, HOPS_COMPARED)
}

impl Pair<'_> {
    fn exits(&self, a: &Exit, b: &Exit, depth: usize) -> bool {
        let has_same_effect = match (&a.effect, &b.effect) {
            (
                Effect::Drop(x) | Effect::Stray(x) | Effect::Unknown(x) | Effect::Risk(x),
                Effect::Drop(y) | Effect::Stray(y) | Effect::Unknown(y) | Effect::Risk(y),
            ) => discriminant(&a.effect) == discriminant(&b.effect) && self.blames(x, y),
            (x, y) => x == y,
        };
        has_same_effect && self.hops(a.next, b.next, depth)
    }

    /// An assumption goes by a gap's causes, so gaps at two devices are never one.
    fn blames(&self, a: &Blame, b: &Blame) -> bool {
        let is_same = |(a, b): (&Origin, &Origin)| a == b || [Some(a), Some(b)] == self.entries;
        a.rule.id == b.rule.id
            && a.causes.len() == b.causes.len()
            && a.causes.iter().zip(&b.causes).all(is_same)
    }

    fn hops(&self, a: Option<HopId>, b: Option<HopId>, depth: usize) -> bool {
        let kind = |id: Option<HopId>| Some(&self.network.hop(id?)?.kind);
        match (kind(a), kind(b), depth.checked_sub(1)) {
            _ if a == b => true,
            (Some(HopKind::Pass(a)), Some(HopKind::Pass(b)), Some(depth)) => self.exits(a, b, depth),
            (
                Some(HopKind::Filter { rules, otherwise, replies }),
                Some(HopKind::Filter { rules: others, otherwise: other, replies: other_replies }),
                Some(depth),
            ) => {
                rules.len() == others.len()
                    && rules
                        .iter()
                        .zip(others)
                        .all(|(a, b)| a.when == b.when && self.exits(&a.exit, &b.exit, depth))
                    && self.exits(otherwise, other, depth)
                    && self.hops(*replies, *other_replies, depth)
            }
            _ => false,
        }
    }
}
