//! Computed attributes whose structure follows from the configuration, so that an expression can search them.

use super::Evaluator;
use crate::plan::Instance;
use crate::term::{MappingKind, Order, Pending, SequenceKind, Term, equals};

pub(super) fn has_shape(instance: &Instance, name: &str) -> bool {
    (&*instance.kind, name) == ("aws_networkfirewall_firewall", "firewall_status")
}

impl Evaluator {
    /// A firewall has an endpoint in each of its subnets. The symbol of one has the position of its `subnet_mapping`.
    pub(super) fn firewall_status(&self, firewall: &Instance) -> Option<Term> {
        let mappings = self.attribute(firewall, "subnet_mapping")?;
        let state = |(position, mapping): (usize, &Term)| {
            let late =
                |name| Pending::at(firewall, &format!("firewall_status[0].sync_states[{position}].{name}"));
            let subnet = mapping.index(&"subnet_id".into()).ok()?;
            let is_it = |own: &&Instance| {
                &*own.kind == "aws_subnet"
                    && self.attribute(own, "id").is_some_and(|id| equals(&id, &subnet) == Some(true))
            };
            let zone = self
                .plan
                .instances()
                .iter()
                .find(is_it)
                .and_then(|own| self.attribute(own, "availability_zone"));
            let attachment =
                block([("endpoint_id", late("attachment[0].endpoint_id")), ("subnet_id", subnet)]);
            let zone = zone.unwrap_or_else(|| late("availability_zone"));
            Some(block([("attachment", Term::list([attachment])), ("availability_zone", zone)]))
        };
        let states =
            mappings.sequence().ok()?.items().iter().enumerate().map(state).collect::<Option<_>>()?;
        // Terraform orders the set by the endpoints' ids.
        Some(Term::list([block([(
            "sync_states",
            Term::sequence_of(SequenceKind::Set, Order::Shuffled, states),
        )])]))
    }
}

fn block<const N: usize>(entries: [(&str, Term); N]) -> Term {
    Term::mapping_of(MappingKind::Block, entries.map(|(name, value)| (name.into(), value)))
}
