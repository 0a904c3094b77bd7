//! Follows a request from hop to hop, then its reply, and compares the two.

use std::cell::Cell;
use std::sync::Arc;

use willjoin_model::shared_rules::ROUTING_LOOP;
use willjoin_model::{Addr, Blame, Effect, Exit, Hop, HopId, HopKind, IpSet, OVER_LIMIT, Origin, Target};

use super::Simulator;
use super::assumption::{Assumption, Goal};
use super::choose::{Branch, Choice, Entry, first_match};
use super::journey::{Journey, Translation};
use super::outcome::{Mark, Outcome};
use super::packet::Packet;
use crate::rules::MISDELIVERED;

const MAX_HOPS: usize = 256;
const MAX_CASES: usize = 4096;

/// One flow's walk.
struct Walk<'a, 'n> {
    simulator: &'a Simulator<'n>,
    target: &'a Target,
    goal: &'a Goal,
    cases: Cell<usize>,
}

impl Simulator<'_> {
    /// Walks `packet` from the hop `first`, and its reply back.
    pub(super) fn send(&self, first: HopId, packet: Packet, target: &Target, goal: &Goal) -> Outcome {
        let named_by = packet.destination.named_by.clone();
        let journey = &mut Journey::new(packet);
        let mut outcome = Walk { simulator: self, target, goal, cases: Cell::new(0) }.enter(first, journey);
        if let Some(setting) = named_by {
            for fault in outcome.faults.iter_mut().filter(|fault| fault.mark == Mark::Drop) {
                let mut blame = Blame::clone(&fault.blame);
                let others = blame.causes.split_off(blame.causes.len().min(1));
                fault.blame = blame.cause(&setting).causes(&others).into();
            }
        }
        outcome
    }
}

impl<'n> Walk<'_, 'n> {
    fn enter(&self, id: HopId, journey: &mut Journey<'n>) -> Outcome {
        let Some(hop) = self.simulator.network.hop(id) else {
            return journey.give_up(&Origin::new("network"));
        };
        journey.site = self.simulator.network.site(id).or(journey.site);
        journey.hops += 1;
        if journey.hops > MAX_HOPS {
            let label = format!("a flow takes more than the limit of {MAX_HOPS} hops");
            return journey.stop(&hop.origin, Blame::new(&OVER_LIMIT, &hop.origin, label));
        }
        if self.cases.get() > MAX_CASES {
            return journey.give_up(&hop.origin);
        }
        if journey.visited.contains(&id)
            || !journey.is_reply && journey.translations.iter().any(|nat| nat.hop == id)
        {
            return journey.stray(&ROUTING_LOOP, hop, "sends the packet back to where it has been");
        }
        journey.visited.push(id);

        match &hop.kind {
            HopKind::Router { routes, otherwise } => {
                self.look_up(hop, routes, otherwise, journey, &|exit, journey| self.leave(hop, exit, journey))
            }
            HopKind::Filter { replies: Some(next), .. }
            | HopKind::Nat { next, .. }
            | HopKind::Mask { next, .. }
            | HopKind::Proxy { next, .. }
                if journey.is_reply =>
            {
                self.enter(*next, journey)
            }
            HopKind::Filter { rules, otherwise, .. } => {
                self.look_up(hop, rules, otherwise, journey, &|exit, journey| self.leave(hop, exit, journey))
            }
            HopKind::Pass(exit) => self.leave(hop, exit, journey),
            HopKind::Either { gap, exits } if !exits.is_empty() => self.either(
                gap,
                exits.iter().map(|exit| self.leave(hop, exit, &mut self.copy(journey))).collect(),
            ),
            HopKind::Nat { addresses, ports, next, back } if !addresses.is_empty() => {
                Outcome::all(addresses.iter().map(|addr| {
                    let journey = &mut self.copy(journey);
                    journey.translations.push(Translation {
                        hop: id,
                        request: journey.packet.clone(),
                        back: *back,
                    });
                    journey.translate(hop, addr, ports.as_ref());
                    (format!("connections that leave from {}", addr.label).into(), self.enter(*next, journey))
                }))
            }
            HopKind::Either { .. } | HopKind::Nat { .. } => journey.give_up(&hop.origin),
            HopKind::Tracker { next } => {
                journey.cross(id, &hop.origin);
                self.enter(*next, journey)
            }
            HopKind::Mask { groups, next } => {
                let source = &mut journey.packet.source;
                source.groups =
                    source.groups.iter().filter(|(name, _)| !name.starts_with(&**groups)).cloned().collect();
                self.enter(*next, journey)
            }
            HopKind::Proxy { next, .. } if journey.packet.name.is_none() => self.enter(*next, journey),
            HopKind::Proxy { dns, next } => {
                let before = journey.end();
                let send = |addr: &Addr| {
                    let journey = &mut self.copy(journey);
                    journey.packet.destination = addr.clone();
                    self.enter(*next, journey)
                };
                let resolution = self.simulator.resolve(Some(dns), self.target);
                before.then(resolution.visit(self.target, send, |gap, cases| self.either(gap, cases)))
            }
            HopKind::Host { .. } if journey.packet.destination.home.is_some_and(|home| home != id) => {
                let label = format!("leads away from {}", journey.packet.destination.label);
                journey.stray(&MISDELIVERED, hop, &label)
            }
            HopKind::Host { .. } if journey.is_reply => self.untranslate(journey),
            HopKind::Host { reply } => self.arrive(hop, *reply, journey),
        }
    }

    /// Sends the packets through a table.
    fn look_up(
        &self,
        hop: &'n Hop,
        entries: &'n [impl Entry],
        otherwise: &'n Exit,
        journey: &mut Journey<'n>,
        take: &dyn Fn(&'n Exit, &mut Journey<'n>) -> Outcome,
    ) -> Outcome {
        let mut assumed = Outcome::default();
        let mut is_open = |exit| {
            let onward = take(exit, &mut Journey { outcome: Outcome::default(), ..self.copy(journey) });
            assumed.assumptions.extend(onward.assumptions.into_iter().filter(|_| onward.faults.is_empty()));
            onward.faults.is_empty()
        };
        let choice =
            first_match((self.simulator.network, hop), entries, otherwise, &journey.packet, &mut is_open);
        self.follow(choice, hop, journey, take).then(assumed)
    }

    /// Takes each exit that a table chose.
    fn follow(
        &self,
        choice: Choice<'n>,
        hop: &'n Hop,
        journey: &mut Journey<'n>,
        take: &dyn Fn(&'n Exit, &mut Journey<'n>) -> Outcome,
    ) -> Outcome {
        let branch_off = |journey: &Journey<'n>, (packet, choice): Branch<'n>| {
            self.follow(choice, hop, &mut Journey { packet, ..self.copy(journey) }, take)
        };
        match choice {
            Choice::Exit(exit) => take(exit, journey),
            Choice::Parts(parts) => Outcome::all(
                parts.map(|part| (describe_part(&journey.packet, &part), branch_off(journey, part))),
            ),
            Choice::Cases(gap, cases) => {
                self.either(&gap, cases.map(|case| branch_off(journey, case)).into())
            }
            Choice::TooMany => journey.give_up(&hop.origin),
        }
    }

    fn leave(&self, hop: &'n Hop, exit: &'n Exit, journey: &mut Journey<'n>) -> Outcome {
        let assumption = self.take(hop, exit, journey);
        if let (Some(assumption), None) = (assumption, exit.next) {
            return self.deliver_assumed(hop, assumption, journey);
        }
        match (exit.next, &exit.effect) {
            (Some(next), _) => self.enter(next, journey),
            (None, Effect::Drop(_) | Effect::Stray(_) | Effect::Unknown(_)) => journey.end(),
            // A path that ends nowhere must not count as open.
            (None, _) => journey.give_up(&hop.origin),
        }
    }

    /// Records an exit. Returns the assumption that settles its gap, if one does.
    fn take(&self, hop: &'n Hop, exit: &'n Exit, journey: &mut Journey<'n>) -> Option<&'n Assumption> {
        let is_end = exit.next.is_none() && !matches!(hop.kind, HopKind::Filter { .. });
        let probed = |gap| self.simulator.trusts_probes.then(|| Assumption::of_probe(gap, is_end)).flatten();
        let assumption = match &exit.effect {
            Effect::Unknown(gap) => self.simulator.settling(gap, self.goal).or_else(|| probed(gap)),
            _ => None,
        };
        match assumption {
            Some(assumption) => journey.take(hop, exit, &Effect::Assume(assumption.text.clone())),
            None => journey.take(hop, exit, &exit.effect),
        }
        assumption
    }

    fn either(&self, gap: &Arc<Blame>, cases: Vec<Outcome>) -> Outcome {
        self.simulator.either(gap, self.goal, cases)
    }

    /// Takes a packet from where the model ends to its destination, whose own filter still judges it.
    fn deliver_assumed(&self, hop: &'n Hop, assumption: &Assumption, journey: &mut Journey<'n>) -> Outcome {
        // The way back is part of what is assumed.
        journey.translations.clear();
        journey.crossings.clear();
        if journey.is_reply {
            return journey.end();
        }
        if IpSet::private().covers(&journey.packet.destination.range) {
            return self.arrive(hop, None, journey);
        }
        let mut sources: Vec<_> =
            assumption.leaves_from.iter().map(|ip| Addr::each(ip.to_string(), ip.clone())).collect();
        if sources.is_empty() {
            sources.push(Addr::one(
                format!("the public address of {}", assumption.at),
                IpSet::any().minus(&IpSet::private()),
            ));
        }
        Outcome::all(sources.iter().map(|source| {
            let journey = &mut self.copy(journey);
            journey.translate(hop, source, None);
            (format!("connections that leave from {}", source.label).into(), self.arrive(hop, None, journey))
        }))
    }

    /// Lets a request in at its destination's door, and sends the reply.
    fn arrive(&self, host: &'n Hop, reply: Option<HopId>, journey: &mut Journey<'n>) -> Outcome {
        let answer = |journey: &mut Journey<'n>| {
            journey.turn_round(&host.origin);
            match reply {
                Some(first) => self.enter(first, journey),
                None => self.untranslate(journey),
            }
        };
        let Some(door) = journey.packet.destination.door else { return answer(journey) };
        let Some(door @ Hop { kind: HopKind::Filter { rules, otherwise, .. }, .. }) =
            self.simulator.network.hop(door)
        else {
            return journey.give_up(&host.origin);
        };
        self.look_up(door, rules, otherwise, journey, &|exit, journey| {
            self.take(door, exit, journey);
            if matches!(exit.effect, Effect::Drop(_)) && exit.next.is_none() {
                journey.end()
            } else {
                answer(journey)
            }
        })
    }

    /// A reply has reached the address that it was sent to: a translation's, or the sender's own.
    fn untranslate(&self, journey: &mut Journey<'n>) -> Outcome {
        while let Some(Translation { request, back, .. }) = journey.translations.pop() {
            journey.packet = request;
            journey.packet.reverse();
            journey.visited.clear();
            if let Some(back) = back {
                return self.enter(back, journey);
            }
        }
        journey.finish()
    }

    fn copy(&self, journey: &Journey<'n>) -> Journey<'n> {
        self.cases.set(self.cases.get() + 1);
        journey.clone()
    }
}

/// Says how the first packets of `part` differ from the whole set.
fn describe_part(whole: &Packet, mut part: &Branch<'_>) -> Arc<str> {
    let packet = loop {
        match &part.1 {
            Choice::Exit(_) => break &part.0,
            Choice::Parts(branches) | Choice::Cases(_, branches) => [part, _] = branches.each_ref(),
            Choice::TooMany => return "some connections".into(),
        }
    };
    let differences = [
        (packet.source.range != whole.source.range).then(|| format!("from {}", brief(&packet.source.range))),
        (packet.source_ports != whole.source_ports).then(|| format!("from ports {}", packet.source_ports)),
        (packet.destination.range != whole.destination.range)
            .then(|| format!("to {}", brief(&packet.destination.range))),
        (packet.ports != whole.ports).then(|| format!("to ports {}", packet.ports)),
    ];
    format!("packets {}", differences.into_iter().flatten().collect::<Vec<_>>().join(" ")).into()
}

fn brief(range: &IpSet) -> String {
    const SHOWN: usize = 8;
    match range.prefixes().split_at_checked(SHOWN).filter(|(_, rest)| !rest.is_empty()) {
        Some((shown, rest)) => format!(
            "{} and {} more",
            shown.iter().map(|own| IpSet::from(*own)).collect::<IpSet>(),
            rest.len()
        ),
        None => range.to_string(),
    }
}
