//! Finds the entry of a table that each part of a packet set takes.

use std::sync::Arc;

use willjoin_model::{Blame, Exit, FilterRule, Holds, Hop, HopKind, Index, IpSet, Origin, Route};

use super::packet::{Doubt, Fit, Packet};
use crate::rules::ADDRESS_NOT_KNOWN;

/// How often one table may divide a packet set, which bounds the recursion.
const MAX_DIVISIONS: usize = 200;
const MAX_RIVALS: usize = 5;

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

    fn fit(&self, packet: &Packet) -> Fit<Packet>;

    /// The end of a packet that a hop's index is about.
    fn indexed_end(packet: &Packet) -> &IpSet;

    /// Why the entry may not apply to a packet that fits it.
    fn doubt(&self, _packet: &Packet) -> Option<Doubt> {
        None
    }
}

impl Entry for Route {
    fn exit(&self) -> &Exit {
        &self.exit
    }

    fn fit(&self, packet: &Packet) -> Fit<Packet> {
        packet.fit_destination(&self.to)
    }

    fn indexed_end(packet: &Packet) -> &IpSet {
        &packet.destination.range
    }
}

impl Entry for FilterRule {
    fn exit(&self) -> &Exit {
        &self.exit
    }

    fn fit(&self, packet: &Packet) -> Fit<Packet> {
        match packet.fit_headers(&self.when) {
            Fit::Not => Fit::Not,
            _ if packet.name_holds(&self.when) == Holds::No => Fit::Not,
            fit => fit,
        }
    }

    fn indexed_end(packet: &Packet) -> &IpSet {
        &packet.source.range
    }

    fn doubt(&self, packet: &Packet) -> Option<Doubt> {
        self.when.doubt.clone().map(Doubt::Unread).or_else(|| {
            let name = packet.name.as_ref().filter(|_| packet.name_holds(&self.when) == Holds::Maybe)?;
            Some(Doubt::StepSite(name.to_string().into()))
        })
    }
}

/// The first entry that matches, for every part and case of `packet`.
pub(super) fn first_match<'n>(
    hop: &Hop,
    entries: &'n [impl Entry],
    otherwise: &'n Exit,
    packet: &Packet,
) -> Choice<'n> {
    Search { table: &hop.origin, index: &hop.index, length: entries.len(), otherwise, divisions: 0 }
        .among(entries, packet)
}

/// The other entries of a hop that match the packet too, as a path would show them.
pub(super) fn rivals(hop: &Hop, taken: &Exit, packet: &Packet) -> Vec<Arc<str>> {
    fn matching<'e>(entries: &'e [impl Entry], packet: &Packet) -> Vec<&'e Exit> {
        entries.iter().filter(|entry| !matches!(entry.fit(packet), Fit::Not)).map(Entry::exit).collect()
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
    index: &'a Index,
    length: usize,
    otherwise: &'n Exit,
    divisions: usize,
}

impl<'n> Search<'_, 'n> {
    fn among<E: Entry>(&mut self, mut entries: &'n [E], packet: &Packet) -> Choice<'n> {
        while let Some((entry, later)) = entries.split_first() {
            let misses = self.index.misses(self.length - entries.len(), E::indexed_end(packet));
            if misses > 0 {
                entries = entries.get(misses..).unwrap_or_default();
                continue;
            }
            match entry.fit(packet) {
                Fit::Not => entries = later,
                Fit::Whole => {
                    let Some(doubt) = entry.doubt(packet) else { return Choice::Exit(entry.exit()) };
                    let cases =
                        [(packet.clone(), Choice::Exit(entry.exit())), self.divided(later, packet.clone())];
                    return Choice::Cases(self.gap(doubt, entry.exit()), Box::new(cases));
                }
                Fit::Split(parts) => {
                    return Choice::Parts(Box::new(parts.map(|part| self.divided(entries, part))));
                }
                Fit::Fork(doubt, cases) => {
                    let cases = cases.map(|case| self.divided(entries, case));
                    return Choice::Cases(self.gap(doubt, entry.exit()), Box::new(cases));
                }
            }
        }
        Choice::Exit(self.otherwise)
    }

    fn divided<E: Entry>(&mut self, entries: &'n [E], packet: Packet) -> Branch<'n> {
        self.divisions += 1;
        let choice =
            if self.divisions > 2 * MAX_DIVISIONS { Choice::TooMany } else { self.among(entries, &packet) };
        (packet, choice)
    }

    fn gap(&self, doubt: Doubt, exit: &Exit) -> Arc<Blame> {
        match doubt {
            Doubt::Unread(gap) => gap,
            Doubt::StepSite(label) => {
                let cause = exit.origin.as_ref().unwrap_or(self.table);
                Arc::new(
                    Blame::new(&ADDRESS_NOT_KNOWN, cause, format!("may or may not match {label}"))
                        .cause(self.table),
                )
            }
        }
    }
}
