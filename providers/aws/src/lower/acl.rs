//! Network ACLs, which are stateless and judge only what crosses a subnet's edge.

use willjoin_inventory::{Known, Object};
use willjoin_model::{Addresses, Blame, Effect, Exit, HopId, HopKind, Match};

use super::{Lowering, SubnetHops};
use crate::inventory::{AclRule, Applied, Borrowed, Direction, Find, Traffic};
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
            Ok((acl, filter)) => self.network.add(&acl.origin, filter),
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
                true => Exit::to(next).noted(format!("{word} rule {} allows it", rule.number)),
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
