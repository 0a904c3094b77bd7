//! The simulator: resolves a name as the node would, then walks the flow and its reply.
//!
//! It works on sets of packets. A rule that matches part of a set splits it; a rule that may match
//! forks the walk, and the answer is unknown only if the branches disagree.

pub mod assumption;
mod choose;
mod condense;
mod dns;
mod journey;
mod likeness;
mod outcome;
mod packet;
#[cfg(test)]
mod tests;
mod walk;

use std::sync::Arc;

use willjoin_model::{Addr, Blame, Name, Network, Protocol, Source, Target};

use self::assumption::{Assumption, Goal};
pub use self::outcome::{Fault, Mark, Outcome, Status, Step, as_shown};
use self::packet::Packet;

/// Answers questions about one network.
pub(crate) struct Simulator<'n> {
    network: &'n Network,
    assumptions: &'n [Assumption],
    /// Whether to go through the gaps that a probe can vouch for.
    trusts_probes: bool,
    lookups: dns::Lookups,
}

impl<'n> Simulator<'n> {
    pub(crate) fn new(network: &'n Network, assumptions: &'n [Assumption]) -> Self {
        Self { network, assumptions, trusts_probes: false, lookups: dns::Lookups::default() }
    }

    /// The simulator for a flow that a probe has got through.
    pub(crate) fn trusting_probes(self) -> Self {
        Self { trusts_probes: true, ..self }
    }

    /// Whether `from` can open a connection to `to`.
    pub(crate) fn connect(&self, from: &Source, to: &Target, protocol: Protocol, port: u16) -> Outcome {
        let send = |addr: &Addr, name: Option<&Name>| {
            let goal = Goal { name: name.cloned(), addr: addr.clone(), port };
            self.send(from.first, Packet::new(from, addr, protocol, port, name.cloned()), to, &goal)
        };
        match to {
            Target::Address(addr) => send(addr, None),
            Target::Name { name, places, .. } => {
                let either = |gap: &_, cases| match places.last() {
                    Some(addr) => {
                        self.either(gap, &Goal { name: Some(name.clone()), addr: addr.clone(), port }, cases)
                    }
                    None => Outcome::either(gap, cases),
                };
                self.resolve(from.dns.as_ref(), to).visit(to, |addr| send(addr, Some(name)), either)
            }
        }
    }

    /// The assumption that lets a flow past a gap.
    fn settling(&self, gap: &Blame, goal: &Goal) -> Option<&'n Assumption> {
        self.assumptions.iter().find(|assumption| assumption.lets_through(gap, goal))
    }

    /// Cases of which one is real: the best, if an assumption lets the flow past the gap.
    fn either(&self, gap: &Arc<Blame>, goal: &Goal, cases: Vec<Outcome>) -> Outcome {
        match self.settling(gap, goal) {
            Some(assumption) => Outcome::best(cases, &assumption.text),
            None => Outcome::either(gap, cases),
        }
    }

    /// Whether `from` can resolve the name of `to`.
    pub(crate) fn look_up(&self, from: &Source, to: &Target) -> Outcome {
        self.resolve(from.dns.as_ref(), to).outcome
    }
}
