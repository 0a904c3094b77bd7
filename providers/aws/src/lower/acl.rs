//! Network ACLs, which are stateless and judge only what crosses a subnet's edge.

use willjoin_model::{Addresses, Blame, Effect, Exit, HopId, HopKind, Match};
use willjoin_records::{Known, Object};

use super::{Lowering, SubnetHops};
use crate::inventory::{AclRule, Address, Applied, Borrowed, Direction, Family, Find, Traffic};
use crate::registry::ACL_DENIES;

/// Inbound rules test the source, and outbound rules the destination.
pub(super) fn matching(direction: Direction, peer: Addresses, traffic: &Traffic) -> Match {
    let ends = if direction == Direction::In { Match::from(peer) } else { Match::to(peer) };
    Match { protocols: Some(traffic.protocols.clone()), ports: traffic.ports.clone(), ..ends }
}

impl<'i> Lowering<'i> {
    /// The first hop of what crosses a subnet's edge on its way to `next`.
    pub(super) fn acl(&mut self, segment: SubnetHops<'i>, direction: Direction, next: HopId) -> HopId {
        let applied = self.inventory.acl_of(segment.subnet);
        let filter =
            applied.and_then(|applied| Ok((applied.holder, self.acl_filter(&applied, direction, next)?)));
        match filter {
            Ok((acl, _)) if acl.data.is_implicit && self.is_untouched(&acl.id, direction) => next,
            Ok((acl, _)) if acl.is_observed && self.is_open(&acl.id, direction, segment) => next,
            Ok((acl, filter)) => {
                let hop = self.network.add(&acl.origin, filter);
                self.place_in_subnet(&[hop], segment);
                hop
            }
            Err(unread) => {
                self.pass(&segment.subnet.origin, Exit::to(next).with(Effect::Unknown(unread.gap())))
            }
        }
    }

    /// Whether a default ACL has only the rules that AWS gave it, which are not worth a line in a path.
    fn is_untouched(&self, acl: &str, direction: Direction) -> bool {
        let (rules, list) = (&self.inventory.acl_rules, direction.of(acl));
        let is_default = |rule: &Object<Known<AclRule>>| rule.data.as_ref().is_ok_and(|rule| rule.allows);
        rules.below(&list).all(is_default) && rules.deleted_below(&list).next().is_none()
    }

    /// Whether it denies nothing and allows everything, as the default one that a cloud reports mostly does.
    fn is_open(&self, acl: &str, direction: Direction, segment: SubnetHops<'i>) -> bool {
        let rules = || self.inventory.acl_rules.below(&direction.of(acl)).flat_map(|rule| &rule.data);
        let allows_all = |family| {
            let is_everyone = |peer: &Address| {
                peer.family() == family && peer.literal().is_some_and(|range| range.prefix_len() == 0)
            };
            rules().any(|rule| rule.traffic == Traffic::all() && is_everyone(&rule.peer))
        };
        self.is_untouched(acl, direction)
            && allows_all(Family::V4)
            && (segment.subnet.data.ipv6.is_none() || allows_all(Family::V6))
    }

    fn acl_filter(&self, applied: &Applied<'i>, direction: Direction, next: HopId) -> Known<HopKind> {
        let (acl, list, word) = (applied.holder, direction.of(&applied.holder.id), direction.word());
        let objects = self.inventory.acl_rules.all_below(&list)?;
        let mut written = objects
            .iter()
            .map(|object| Ok((object.data.known()?, &object.origin)))
            .collect::<Known<Vec<_>>>()?;
        written.sort_by_key(|(rule, _)| rule.number);
        let rules = written.iter().map(|(rule, origin)| {
            let exit = match rule.allows {
                true => {
                    Exit::to(next).noted(format!("{word} rule {} of {} allows it", rule.number, acl.name))
                }
                false => {
                    let blame =
                        Blame::new(&ACL_DENIES, origin, format!("{word} rule {} denies it", rule.number));
                    Exit::drop(blame.cause(&acl.origin)).then(next)
                }
            };
            matching(direction, self.addresses(&rule.peer, origin), &rule.traffic)
                .then(exit.written_at(origin))
        });
        let deleted = self.inventory.acl_rules.deleted_below(&list).map(|rule| &rule.origin).take(1);
        let blame = Blame::new(&ACL_DENIES, &acl.origin, format!("no {word} rule allows it"))
            .causes(deleted)
            .causes(applied.link.map(|link| &link.origin));
        Ok(HopKind::Filter { rules: rules.collect(), otherwise: Exit::drop(blame).then(next), replies: None })
    }
}
