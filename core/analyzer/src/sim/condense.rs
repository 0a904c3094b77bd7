//! Shortens a long table for one packet set. Entries that lead to the same outcome need not be told apart, so the walk
//! divides the packets once for many of them, or not at all.

use willjoin_model::{Addr, Addresses, Effect, Exit, Extent, Holds, Match, Network};

use super::choose::Entry;
use super::likeness::are_alike;
use super::packet::{Fit, Packet, holds_addr};

/// Each kind of exit costs a walk.
const MAX_KINDS: usize = 64;

/// An entry, or several that are merged.
pub(super) struct Clause<'n> {
    pub(super) when: Match,
    pub(super) exit: &'n Exit,
    /// How many more entries it stands for.
    pub(super) others: usize,
}

impl<'n> Clause<'n> {
    pub(super) fn of(entry: &'n impl Entry) -> Self {
        Self { when: entry.condition(), exit: entry.exit(), others: 0 }
    }
}

/// What becomes of all the packets that take an exit.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Open,
    /// The same as with the other exits of this kind.
    Kind(usize),
    Unexamined,
}

/// The only end on which a clause matches in part.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Source,
    Destination,
}

/// Clauses that give the packets the same outcome as `entries`, which each match in part, and then `last`.
pub(super) fn condensed<'n>(
    network: &Network,
    entries: &[&'n impl Entry],
    last: &'n Exit,
    packet: &Packet,
    is_open: &mut dyn FnMut(&'n Exit) -> bool,
) -> Vec<Clause<'n>> {
    let mut kinds: Vec<(&Exit, Fate)> = Vec::new();
    let mut fate_of = |exit: &'n Exit| match kinds.iter().find(|(own, _)| are_alike(network, own, exit)) {
        Some((_, fate)) => *fate,
        None if kinds.len() == MAX_KINDS => Fate::Unexamined,
        None => {
            let fate = if is_open(exit) { Fate::Open } else { Fate::Kind(kinds.len()) };
            kinds.push((exit, fate));
            fate
        }
    };
    // From the end: an entry matters only if some of its packets would fare otherwise without it.
    let (usual, mut kept, mut unusual) = (fate_of(last), Vec::new(), Vec::<Match>::new());
    for entry in entries.iter().rev() {
        let fate = fate_of(entry.exit());
        if fate == usual && unusual.is_empty() {
            continue;
        }
        let clause = Clause::of(*entry);
        let is_idle = fate == usual && !unusual.iter().any(|later| may_overlap(&clause.when, later));
        if !is_idle && !matches!(packet.fit_headers(&clause.when), Fit::Not) {
            unusual.extend((fate != usual).then(|| clause.when.clone()));
            kept.push((fate, clause));
        }
    }
    kept.reverse();
    let mut clauses = Vec::new();
    // Neighbours with one fate may stand in any order.
    for run in kept.chunk_by(|a, b| a.0 == b.0 && a.0 != Fate::Unexamined) {
        for end in [Some(End::Source), Some(End::Destination), None] {
            let own: Vec<_> =
                run.iter().map(|(_, own)| own).filter(|own| mergeable_end(own, packet) == end).collect();
            match end.zip(own.first()) {
                Some((end, first)) => {
                    clauses.push(Clause { when: union(&own, end), exit: first.exit, others: own.len() - 1 })
                }
                None => clauses.extend(own.into_iter().map(|own| Clause { when: own.when.clone(), ..*own })),
            }
        }
    }
    clauses
}

fn may_overlap(a: &Match, b: &Match) -> bool {
    let meet = |a: &Addresses, b: &Addresses| {
        !a.groups.is_empty() || !b.groups.is_empty() || a.literal.overlaps(&b.literal)
    };
    meet(&a.destination, &b.destination)
        && meet(&a.source, &b.source)
        && a.ports.overlaps(&b.ports)
        && a.source_ports.overlaps(&b.source_ports)
}

/// A rule that surely drops some packets is a fault of its own, and so is kept apart.
fn mergeable_end(clause: &Clause<'_>, packet: &Packet) -> Option<End> {
    let when = &clause.when;
    let is_rest_sure = when.ports.covers(&packet.ports)
        && when.source_ports.covers(&packet.source_ports)
        && packet.doubt(when).is_none();
    let (end, addr): (_, &Addr) = match (
        holds_addr(&packet.source, &when.source),
        holds_addr(&packet.destination, &when.destination),
    ) {
        (_, Holds::Yes) => (End::Source, &packet.source),
        (Holds::Yes, _) => (End::Destination, &packet.destination),
        _ => return None,
    };
    let is_own_fault = matches!(clause.exit.effect, Effect::Drop(_))
        && addr.extent == Extent::Each
        && clause.exit.origin.is_some();
    (is_rest_sure && !is_own_fault).then_some(end)
}

fn union(clauses: &[&Clause<'_>], end: End) -> Match {
    match end {
        End::Source => Match::from(clauses.iter().map(|own| own.when.source.clone()).collect::<Addresses>()),
        End::Destination => {
            Match::to(clauses.iter().map(|own| own.when.destination.clone()).collect::<Addresses>())
        }
    }
}
