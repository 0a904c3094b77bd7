//! Finds the entry of a table that each part of a packet set takes.

use std::sync::Arc;

use willjoin_model::{Blame, Exit, FilterRule, Holds, Hop, HopKind, IpSet, Match, Network, Origin, Route};

use super::condense::{Clause, condensed};
use super::packet::{Doubt, Fit, Packet, holds_addr};
use crate::rules::ADDRESS_NOT_KNOWN;

/// How often one table may divide a packet set, which bounds the recursion.
const MAX_DIVISIONS: usize = 200;
const MAX_RIVALS: usize = 5;
/// Up to this many entries that match in part are each followed, and blamed, by themselves. The property tests have
/// short tables, and must meet the condensed ones too.
const FEW: usize = if cfg!(test) { 1 } else { 8 };

/// The exits that a packet set takes.
pub(super) enum Choice<'n> {
    /// All of it takes this one.
    Exit(&'n Exit),
    /// Both parts exist.
    Parts(Box<[Branch<'n>; 2]>),
    /// One of the cases is real: first the one where the doubtful entry matches.
    Cases(Arc<Blame>, Box<[Branch<'n>; 2]>),
    TooMany,
}

/// A part or a case of a packet set, and its exits.
pub(super) type Branch<'n> = (Packet, Choice<'n>);

/// A route or a filter rule.
pub(super) trait Entry {
    fn exit(&self) -> &Exit;
    /// Whether it surely matches all of the packets, or surely none. It divides nothing, and so is cheap.
    fn holds(&self, packet: &Packet) -> Holds;
    fn condition(&self) -> Match;
    /// The end of a packet that a hop's index is about.
    fn indexed_end(packet: &Packet) -> &IpSet;
}

impl Entry for Route {
    fn exit(&self) -> &Exit {
        &self.exit
    }

    fn holds(&self, packet: &Packet) -> Holds {
        holds_addr(&packet.destination, &self.to)
    }

    fn condition(&self) -> Match {
        Match::to(self.to.clone())
    }

    fn indexed_end(packet: &Packet) -> &IpSet {
        &packet.destination.range
    }
}

impl Entry for FilterRule {
    fn exit(&self) -> &Exit {
        &self.exit
    }

    fn holds(&self, packet: &Packet) -> Holds {
        packet.holds(&self.when)
    }

    fn condition(&self) -> Match {
        self.when.clone()
    }

    fn indexed_end(packet: &Packet) -> &IpSet {
        &packet.source.range
    }
}

/// The first entry that matches, for every part and case of `packet`. `is_open` says whether all of the packets would
/// get through if they took an exit.
pub(super) fn first_match<'n, E: Entry>(
    (network, hop): (&Network, &Hop),
    entries: &'n [E],
    otherwise: &'n Exit,
    packet: &Packet,
    is_open: &mut dyn FnMut(&'n Exit) -> bool,
) -> Choice<'n> {
    let (mut partial, mut last, mut position) = (Vec::new(), otherwise, 0);
    while let Some(entry) = entries.get(position) {
        let misses = hop.index.misses(position, E::indexed_end(packet));
        position += misses.max(1);
        match if misses > 0 { Holds::No } else { entry.holds(packet) } {
            Holds::No => {}
            Holds::Maybe => partial.push(entry),
            Holds::Yes => {
                last = entry.exit();
                break;
            }
        }
    }
    let clauses = match partial.len() > FEW {
        true => condensed(network, &partial, last, packet, is_open),
        false => partial.into_iter().map(Clause::of).collect(),
    };
    Search { table: &hop.origin, blames_table: clauses.len() > FEW, last, divisions: 0 }
        .among(&clauses, packet)
}

/// The other entries of a hop that match the packet too, as a path would show them.
pub(super) fn rivals(hop: &Hop, taken: &Exit, packet: &Packet) -> Vec<Arc<str>> {
    fn matching<'e>(entries: &'e [impl Entry], packet: &Packet) -> Vec<&'e Exit> {
        let possible =
            entries.iter().filter(|entry| entry.exit().note.is_some() && entry.holds(packet) != Holds::No);
        possible
            .filter(|entry| !matches!(packet.fit_headers(&entry.condition()), Fit::Not))
            .map(Entry::exit)
            .take(MAX_RIVALS + 1)
            .collect()
    }
    let (exits, otherwise) = match &hop.kind {
        HopKind::Router { routes, otherwise } => (matching(routes, packet), otherwise),
        HopKind::Filter { rules, otherwise, .. } => (matching(rules, packet), otherwise),
        _ => return Vec::new(),
    };
    let others = exits.into_iter().chain([otherwise]).filter(|exit| !std::ptr::eq(*exit, taken));
    others.filter_map(|exit| exit.note.clone()).take(MAX_RIVALS).collect()
}

struct Search<'a, 'n> {
    table: &'a Origin,
    /// With many doubtful entries, their gaps are one finding on the table.
    blames_table: bool,
    /// Taken by whatever no clause matches.
    last: &'n Exit,
    divisions: usize,
}

impl<'n> Search<'_, 'n> {
    fn among(&mut self, mut clauses: &[Clause<'n>], packet: &Packet) -> Choice<'n> {
        while let Some((clause, later)) = clauses.split_first() {
            match packet.fit_headers(&clause.when) {
                Fit::Not => clauses = later,
                Fit::Whole => {
                    let Some(doubt) = packet.doubt(&clause.when) else { return Choice::Exit(clause.exit) };
                    let cases =
                        [(packet.clone(), Choice::Exit(clause.exit)), self.divided(later, packet.clone())];
                    return Choice::Cases(self.gap(doubt, clause), Box::new(cases));
                }
                Fit::Split(parts) => {
                    return Choice::Parts(Box::new(parts.map(|part| self.divided(clauses, part))));
                }
                Fit::Fork(doubt, cases) => {
                    let cases = cases.map(|case| self.divided(clauses, case));
                    return Choice::Cases(self.gap(doubt, clause), Box::new(cases));
                }
            }
        }
        Choice::Exit(self.last)
    }

    fn divided(&mut self, clauses: &[Clause<'n>], packet: Packet) -> Branch<'n> {
        self.divisions += 1;
        let choice =
            if self.divisions > 2 * MAX_DIVISIONS { Choice::TooMany } else { self.among(clauses, &packet) };
        (packet, choice)
    }

    fn gap(&self, doubt: Doubt, clause: &Clause<'_>) -> Arc<Blame> {
        let (entry, label) = match doubt {
            Doubt::Unread(gap) => return gap,
            Doubt::Place(label) => (clause.exit.origin.as_ref().unwrap_or(self.table), label),
        };
        Arc::new(match (self.blames_table, clause.others) {
            (true, _) => Blame::new(
                &ADDRESS_NOT_KNOWN,
                self.table,
                format!("has many entries that may or may not match {label}"),
            )
            .cause(entry),
            (false, 0) => Blame::new(&ADDRESS_NOT_KNOWN, entry, format!("may or may not match {label}"))
                .cause(self.table),
            (false, others) => Blame::new(
                &ADDRESS_NOT_KNOWN,
                entry,
                format!("it and {others} more like it may or may not match {label}"),
            )
            .cause(self.table),
        })
    }
}
