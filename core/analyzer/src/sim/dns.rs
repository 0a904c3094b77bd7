//! Resolves a name the way its client would, walking the network to each server on the way.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use willjoin_model::{
    Addr, Answer, Blame, DnsClient, DnsServer, Effect, Holds, Lookup, Name, OVER_LIMIT, Origin, Protocol,
    PublicAnswer, Resolver, ResolverId, ServerChoice, Target,
};

use super::Simulator;
use super::assumption::{Assumption, DnsView, is_named};
use super::outcome::{Mark, Outcome, Status, StepOrigin};
use crate::rules::{ADDRESS_NOT_KNOWN, DNS_LOOP, SIMULATION_LIMIT};

pub(super) const DNS_PORT: u16 = 53;
const MAX_RESOLVERS_ASKED: usize = 256;

/// The result of a look-up.
#[derive(Default)]
pub(super) struct Resolution {
    pub(super) outcome: Outcome,
    addresses: Vec<Addr>,
    /// Whether no server replied, not even to say that the name does not exist.
    timed_out: bool,
    /// Set when an assumption says that the name resolves, and this gap hides to which of its places.
    doubt: Option<Arc<Blame>>,
}

/// The way from each client to each of its servers, which is the same for every name.
#[derive(Default)]
pub(super) struct Lookups(RefCell<HashMap<*const DnsServer, (Arc<DnsClient>, Outcome)>>);

impl Resolution {
    /// The look-up, followed by `connect` to each answer. Without a sure answer, the flow goes to
    /// where the target is known to live.
    pub(super) fn visit(
        self,
        target: &Target,
        connect: impl Fn(&Addr) -> Outcome,
        either: impl Fn(&Arc<Blame>, Vec<Outcome>) -> Outcome,
    ) -> Outcome {
        let places = match target {
            Target::Name { places, .. } => places.as_slice(),
            Target::Address(addr) => std::slice::from_ref(addr),
        };
        let fault = self.outcome.faults.iter().find(|fault| fault.mark != Mark::Risk);
        let connections = match (fault, &self.doubt, self.addresses.as_slice()) {
            (Some(fault), ..) => Outcome::either(&fault.blame, places.iter().map(connect).collect()),
            (None, _, [only]) => connect(only),
            (None, Some(gap), addresses) => either(gap, addresses.iter().map(connect).collect()),
            (None, None, addresses) => Outcome::all(
                addresses.iter().map(|addr| (format!("connections to {}", addr.label).into(), connect(addr))),
            ),
        };
        self.outcome.then(connections)
    }

    fn after(self, before: Outcome) -> Self {
        Self { outcome: before.then(self.outcome), ..self }
    }
}

impl Simulator<'_> {
    pub(super) fn resolve(&self, client: Option<&Arc<DnsClient>>, target: &Target) -> Resolution {
        let (name, public, places) = match target {
            Target::Address(addr) => {
                return Resolution { addresses: vec![addr.clone()], ..Resolution::default() };
            }
            Target::Name { name, public, places } => (name, public, places),
        };
        let query = Query { simulator: self, name, public, places, asked: Cell::new(0) };
        let mut resolution = match client {
            Some(client) => query.send(client, &[]),
            None => query.ask_publicly(&Origin::new("public DNS")),
        };
        if resolution.addresses.is_empty() && resolution.outcome.status() == Status::Open {
            resolution = give_up(&Origin::new(name.to_string())).after(resolution.outcome);
        }
        resolution.outcome.faults.iter_mut().for_each(|fault| fault.in_lookup = true);
        resolution
    }

    /// Whether queries get to a server and back. TCP only serves long answers, so its loss is a risk.
    fn reach(&self, client: &Arc<DnsClient>, server: &DnsServer) -> Outcome {
        let Some(addr) = &server.addr else { return Outcome::default() };
        if let Some((_, outcome)) = self.lookups.0.borrow().get(&std::ptr::from_ref(server)) {
            return outcome.clone();
        }
        let target = Target::Address(addr.clone());
        let mut outcome = self.connect(&client.from, &target, Protocol::Udp, DNS_PORT);
        if outcome.status() == Status::Open {
            // The way to a server that answers is of no interest in the path of another flow.
            outcome.path.retain(|step| step.mark != Mark::Ok);
            outcome =
                self.connect(&client.from, &target, Protocol::Tcp, DNS_PORT).as_secondary().then(outcome);
        }
        // Keeping the client keeps its server's address from being used again.
        self.lookups.0.borrow_mut().insert(server, (client.clone(), outcome.clone()));
        outcome
    }
}

struct Query<'a, 'n> {
    simulator: &'a Simulator<'n>,
    name: &'a Name,
    public: &'a PublicAnswer,
    places: &'a [Addr],
    asked: Cell<usize>,
}

impl Query<'_, '_> {
    /// `passed` holds the resolvers that the query has come through.
    fn send(&self, client: &Arc<DnsClient>, passed: &[ResolverId]) -> Resolution {
        let attempt = |server| {
            let way = self.simulator.reach(client, server);
            let answer = self.ask(server.resolver, passed);
            Resolution { timed_out: answer.timed_out || way.status() == Status::Blocked, ..answer }.after(way)
        };
        let mut attempts: Vec<Resolution> = client.servers.iter().map(attempt).collect();
        match (client.choice, attempts.iter().position(|attempt| !attempt.timed_out)) {
            (ServerChoice::InOrder, Some(first)) => {
                let answer = attempts.remove(first);
                attempts
                    .iter()
                    .fold(answer, |answer, secondary| answer.after(secondary.outcome.as_secondary()))
            }
            (_, replying) => {
                let addresses = distinct(attempts.iter().flat_map(|attempt| &attempt.addresses));
                let doubt = attempts.iter().find_map(|attempt| attempt.doubt.clone());
                let parts = client.servers.iter().zip(attempts).map(|(server, attempt)| {
                    let label = server.addr.as_ref().map_or("one server", |addr| &addr.label);
                    (format!("queries to {label}").into(), attempt.outcome)
                });
                Resolution { outcome: Outcome::all(parts), addresses, timed_out: replying.is_none(), doubt }
            }
        }
    }

    fn ask(&self, id: ResolverId, passed: &[ResolverId]) -> Resolution {
        let Some(resolver) = self.simulator.network.resolver(id) else { return give_up(&Origin::new("DNS")) };
        self.asked.set(self.asked.get() + 1);
        if self.asked.get() > MAX_RESOLVERS_ASKED {
            let label = format!("a look-up asks more than the limit of {MAX_RESOLVERS_ASKED} resolvers");
            let gap = Blame::new(&OVER_LIMIT, &resolver.origin, label);
            return end(&resolver.origin, &Effect::Unknown(gap.into()));
        }
        if let Some(start) = passed.iter().position(|earlier| *earlier == id) {
            let circle = passed.iter().skip(start).filter_map(|id| self.simulator.network.resolver(*id));
            let mut circle = circle.rev().map(|resolver| &resolver.origin);
            let last = circle.next().unwrap_or(&resolver.origin);
            let blame =
                Blame::new(&DNS_LOOP, last, "forwards the query back to where it has been").causes(circle);
            return end(&resolver.origin, &Effect::Drop(blame.into()));
        }
        let passed = [passed, &[id]].concat();
        match resolver.records.get(self.name) {
            Some(answer) => self.obey(resolver, answer, &passed),
            None => self.ask_rules(resolver, &passed),
        }
    }

    fn ask_rules(&self, resolver: &Resolver, passed: &[ResolverId]) -> Resolution {
        let mut cases = Vec::new();
        let mut sure = &resolver.otherwise;
        for (pattern, answer) in &resolver.rules {
            match pattern.holds(self.name) {
                Holds::No => {}
                Holds::Maybe => cases.push(self.obey(resolver, answer, passed)),
                Holds::Yes => {
                    sure = answer;
                    break;
                }
            }
        }
        let likeliest = self.obey(resolver, sure, passed);
        if cases.is_empty() {
            return likeliest;
        }
        cases.push(likeliest);
        let gap =
            Blame::new(&ADDRESS_NOT_KNOWN, &resolver.origin, format!("may or may not match {}", self.name));
        let addresses = distinct(cases.iter().flat_map(|case| &case.addresses));
        Resolution {
            doubt: cases.iter().find_map(|case| case.doubt.clone()),
            outcome: Outcome::either(&gap.into(), cases.into_iter().map(|case| case.outcome).collect()),
            addresses,
            timed_out: false,
        }
    }

    fn obey(&self, resolver: &Resolver, answer: &Answer, passed: &[ResolverId]) -> Resolution {
        let gap = if let Effect::Unknown(gap) = &answer.effect { Some(gap) } else { None };
        let stated = gap.and_then(|gap| self.assumed(gap, passed));
        let doubt = gap.filter(|_| stated.is_some()).cloned();
        let assumed = stated.or_else(|| self.probed(gap?));
        let answer = assumed.as_ref().unwrap_or(answer);
        let mut step = Outcome::default();
        step.record(place(&resolver.origin), answer.note.as_ref(), &answer.effect);
        let rest = match &answer.lookup {
            Lookup::Addresses(addresses) => {
                Resolution { addresses: addresses.clone(), doubt, ..Resolution::default() }
            }
            Lookup::Public => self.ask_publicly(&resolver.origin),
            Lookup::Ask(id) => self.ask(*id, passed),
            Lookup::Forward(client) => self.send(client, passed),
            Lookup::Nothing => Resolution::default(),
            Lookup::Timeout => Resolution { timed_out: true, ..Resolution::default() },
        };
        rest.after(step)
    }

    /// The answer that a user has stated for a gap.
    fn assumed(&self, gap: &Blame, passed: &[ResolverId]) -> Option<Answer> {
        let mut assumptions = self.simulator.assumptions.iter().filter(|assumption| assumption.is_about(gap));
        assumptions.find_map(|assumption| {
            let is_listed = assumption.resolves.iter().any(|pattern| pattern.holds(self.name) == Holds::Yes);
            let lookup = match (self.places.first().filter(|_| is_listed), &assumption.forwards_to) {
                (Some(_), _) => Lookup::Addresses(self.places.to_vec()),
                (None, Some(DnsView::Public)) => Lookup::Public,
                (None, Some(DnsView::Network(name))) => {
                    let (view, _) = self
                        .simulator
                        .network
                        .resolvers()
                        .find(|(_, view)| is_named(&view.origin.id, name))?;
                    Lookup::Ask(Some(view).filter(|view| !passed.contains(view))?)
                }
                (None, None) => return None,
            };
            Some(
                Answer::from(lookup)
                    .with(Effect::Assume(assumption.text.clone()))
                    .noted(format!("asks {}", assumption.at)),
            )
        })
    }

    /// The answer that a probe got, to which the target's places have been narrowed.
    fn probed(&self, gap: &Blame) -> Option<Answer> {
        let assumption = Assumption::of_probe(gap, true).filter(|_| self.simulator.trusts_probes)?;
        let answer = Answer::from(Lookup::Addresses(self.places.to_vec()));
        Some(answer.with(Effect::Assume(assumption.text.clone())).noted("the answer that the probe got"))
    }

    fn ask_publicly(&self, asker: &Origin) -> Resolution {
        match self.public {
            PublicAnswer::Addresses(addresses) => {
                Resolution { addresses: addresses.clone(), ..Resolution::default() }
            }
            PublicAnswer::Missing(blame) => {
                end(asker, &Effect::Drop(Blame::clone(blame).cause(asker).into()))
            }
        }
    }
}

fn distinct<'a>(addresses: impl Iterator<Item = &'a Addr>) -> Vec<Addr> {
    let mut distinct: Vec<Addr> = Vec::new();
    for addr in addresses {
        if !distinct
            .iter()
            .any(|seen| (&seen.label, &seen.range, seen.home) == (&addr.label, &addr.range, addr.home))
        {
            distinct.push(addr.clone());
        }
    }
    distinct
}

fn place(origin: &Origin) -> StepOrigin<'_> {
    StepOrigin { origin, stage: "dns", is_reply: false, site: None }
}

fn end(origin: &Origin, effect: &Effect) -> Resolution {
    let mut resolution = Resolution::default();
    resolution.outcome.record(place(origin), None, effect);
    resolution
}

fn give_up(origin: &Origin) -> Resolution {
    let gap = Blame::new(&SIMULATION_LIMIT, origin, "the query was not followed beyond this point");
    end(origin, &Effect::Unknown(gap.into()))
}
