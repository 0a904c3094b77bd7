//! A packet set on its way, and what it has been through.

use std::sync::Arc;

use willjoin_model::{Addr, Blame, Effect, Exit, Hop, HopId, HopKind, Origin, PortSet, Rule, Site};

use super::choose::rivals;
use super::outcome::{Mark, Outcome, StepOrigin};
use super::packet::Packet;
use crate::rules::{ASYMMETRIC_PATH, SIMULATION_LIMIT};

/// Room for this many spares most journeys any regrowing.
const USUAL_HOPS: usize = 16;

/// A route that a user wrote, and its table.
type ChosenRoute<'n> = (&'n Origin, &'n Origin);

#[derive(Clone)]
pub(super) struct Journey<'n> {
    pub(super) packet: Packet,
    pub(super) is_reply: bool,
    pub(super) outcome: Outcome,
    pub(super) hops: usize,
    /// The hops passed since the packet last changed. Meeting one again is a loop.
    pub(super) visited: Vec<HopId>,
    pub(super) translations: Vec<Translation>,
    pub(super) crossings: Vec<Crossing<'n>>,
    pub(super) last_route: Option<ChosenRoute<'n>>,
    pub(super) site: Option<&'n Arc<Site>>,
}

#[derive(Clone)]
pub(super) struct Translation {
    pub(super) hop: HopId,
    pub(super) request: Packet,
    pub(super) back: Option<HopId>,
}

/// A pass through a device that follows connections.
#[derive(Clone)]
pub(super) struct Crossing<'n> {
    hop: HopId,
    device: &'n Origin,
    is_reply: bool,
    route: Option<ChosenRoute<'n>>,
    site: Option<&'n Arc<Site>>,
}

impl<'n> Journey<'n> {
    pub(super) fn new(packet: Packet) -> Self {
        Self {
            packet,
            is_reply: false,
            outcome: Outcome { path: Vec::with_capacity(USUAL_HOPS), ..Outcome::default() },
            hops: 0,
            visited: Vec::with_capacity(USUAL_HOPS),
            translations: Vec::new(),
            crossings: Vec::new(),
            last_route: None,
            site: None,
        }
    }

    pub(super) fn cross(&mut self, hop: HopId, device: &'n Origin) {
        self.crossings.push(Crossing {
            hop,
            device,
            is_reply: self.is_reply,
            route: self.last_route,
            site: self.site,
        });
    }

    /// Ends the request at `host`, and makes the packet its reply.
    pub(super) fn turn_round(&mut self, host: &Origin) {
        let place = StepOrigin { origin: host, stage: "arrive", is_reply: false, site: self.site };
        self.outcome.record(place, Some(&self.packet.destination.label), &Effect::None);
        self.packet.reverse();
        self.is_reply = true;
        self.last_route = None;
        self.visited.clear();
    }

    pub(super) fn take(&mut self, hop: &'n Hop, exit: &'n Exit, effect: &Effect) {
        let stage = match hop.kind {
            HopKind::Filter { .. } => "filter",
            _ => "route",
        };
        if let (HopKind::Router { .. }, Some(route)) = (&hop.kind, &exit.origin) {
            self.last_route = Some((route, &hop.origin));
        }
        let place = StepOrigin {
            origin: exit.origin.as_ref().unwrap_or(&hop.origin),
            stage,
            is_reply: self.is_reply,
            site: self.site,
        };
        let steps = self.outcome.path.len();
        match effect {
            Effect::Stray(blame) => {
                let effect = Effect::Drop(blame_route(self.last_route, Blame::clone(blame)));
                self.outcome.record(place, exit.note.as_ref(), &effect);
            }
            effect => self.outcome.record(place, exit.note.as_ref(), effect),
        }
        if let Some(step) = self.outcome.path.get_mut(steps).filter(|step| step.mark != Mark::Ok) {
            step.rivals = rivals(hop, exit, &self.packet);
        }
    }

    pub(super) fn translate(&mut self, hop: &Hop, addr: &Addr, ports: Option<&PortSet>) {
        self.packet.source = addr.clone();
        if let Some(ports) = ports {
            self.packet.source_ports = ports.clone();
        }
        self.visited.clear();
        let note = format!("leaves from {}", addr.label).into();
        self.outcome.record(
            StepOrigin { origin: &hop.origin, stage: "nat", is_reply: false, site: self.site },
            Some(&note),
            &Effect::None,
        );
    }

    /// Hands over what it has met so far.
    pub(super) fn end(&mut self) -> Outcome {
        std::mem::take(&mut self.outcome)
    }

    /// Ends a completed round trip, which fails if a stateful device saw only half of it.
    pub(super) fn finish(&mut self) -> Outcome {
        for crossing in &self.crossings {
            if !self
                .crossings
                .iter()
                .any(|other| other.hop == crossing.hop && other.is_reply != crossing.is_reply)
            {
                let (seen, missed) =
                    if crossing.is_reply { ("reply", "request") } else { ("request", "reply") };
                let label = format!("the {seen} crosses {}, but the {missed} does not", crossing.device.id);
                let blame = blame_route(crossing.route, Blame::new(&ASYMMETRIC_PATH, crossing.device, label));
                let place = StepOrigin {
                    origin: crossing.device,
                    stage: "filter",
                    is_reply: true,
                    site: crossing.site,
                };
                self.outcome.record(place, None, &Effect::Drop(blame));
            }
        }
        self.end()
    }

    pub(super) fn stray(&mut self, rule: &'static Rule, hop: &Hop, label: &str) -> Outcome {
        let blame = blame_route(self.last_route, Blame::new(rule, &hop.origin, label));
        let place =
            StepOrigin { origin: &hop.origin, stage: "route", is_reply: self.is_reply, site: self.site };
        self.outcome.record(place, None, &Effect::Drop(blame));
        self.end()
    }

    pub(super) fn give_up(&mut self, origin: &Origin) -> Outcome {
        let gap = Blame::new(&SIMULATION_LIMIT, origin, "the flow was not followed beyond this point");
        self.stop(origin, gap)
    }

    pub(super) fn stop(&mut self, origin: &Origin, gap: Blame) -> Outcome {
        let place = StepOrigin { origin, stage: "route", is_reply: self.is_reply, site: self.site };
        self.outcome.record(place, None, &Effect::Unknown(gap.into()));
        self.end()
    }
}

/// Puts a route and its table ahead of the other causes.
fn blame_route(route: Option<ChosenRoute<'_>>, mut blame: Blame) -> Arc<Blame> {
    if let Some((route, table)) = route {
        let others = std::mem::replace(&mut blame.causes, vec![route.clone()]);
        blame = blame.cause(table).causes(&others);
    }
    Arc::new(blame)
}
