//! One flow as simulated, against the same flow as a probe found it.

use std::sync::Arc;

use willjoin_model::{Blame, Effect, Model, Need, NeedKind, Origin, Source, Target};

use super::Bearing;
use super::pin::pinned;
use super::sample::ProbeSample;
use crate::probe::Seen;
use crate::rules::PROBE_DISAGREES;
use crate::sim::{Mark, Outcome, Simulator, Status};

pub(super) struct Comparison<'a> {
    pub(super) model: &'a Model,
    pub(super) simulator: &'a Simulator<'a>,
    pub(super) trusting: &'a Simulator<'a>,
    pub(super) need: &'a Need,
    pub(super) target: &'a Target,
    pub(super) simulated: &'a Outcome,
    pub(super) sample: &'a ProbeSample<'a>,
}

/// The nodes' flow, once it is let through the gaps that the probe met too.
struct Beyond {
    outcome: Outcome,
    /// What the likeliest of those gaps blames.
    causes: Vec<Origin>,
    /// Whether nothing but those gaps could have stopped the probe.
    is_all_in_question: bool,
}

impl Comparison<'_> {
    pub(super) fn conclude(&self) -> (Outcome, Bearing) {
        let Self { sample, simulated, .. } = *self;
        let secondaries = sample.failed_secondary_lookups(self.need, self.target);
        // The way to the server that did answer may be open to the probe alone.
        let rests_on_risk =
            !secondaries.is_empty() && simulated.marked(Mark::Risk).any(|risk| risk.in_lookup);
        let conclusion = match (simulated.status(), sample.observation.seen) {
            (_, Seen::Unclear) | (Status::Blocked, Seen::Untrusted) => None,
            (Status::Open, Seen::Reached) | (Status::Blocked, Seen::Failed) => {
                Some((simulated.clone(), Bearing::Agrees))
            }
            (Status::Blocked, Seen::Reached) => self.despite_block(),
            (Status::Open, Seen::Failed) => self.despite_open_way(),
            (Status::Open, Seen::Untrusted) => {
                Some((sample.untrusted(simulated.clone(), &[]), Bearing::Disagrees))
            }
            (Status::Unknown, Seen::Reached) if rests_on_risk => None,
            (Status::Unknown, Seen::Reached) => {
                self.beyond().map(|beyond| (beyond.outcome, Bearing::Settles))
            }
            (Status::Unknown, Seen::Untrusted) => Some(match self.beyond() {
                Some(Beyond { outcome, causes, .. }) => {
                    (sample.untrusted(outcome, &causes), Bearing::Inconclusive)
                }
                None => (sample.untrusted(simulated.clone(), &[]), Bearing::Inconclusive),
            }),
            (Status::Unknown, Seen::Failed) => self.failure_in_gap().or_else(|| self.despite_open_way()),
        };
        let (outcome, bearing) = conclusion.unwrap_or_else(|| (simulated.clone(), Bearing::Inconclusive));
        let outcome = secondaries
            .into_iter()
            .fold(outcome, |outcome, secondary| sample.with_failed_secondary(outcome, secondary));
        // Another gap may remain, and then nothing is settled yet.
        let is_left_open = bearing == Bearing::Settles && outcome.status() == Status::Unknown;
        (outcome, if is_left_open { Bearing::Inconclusive } else { bearing })
    }

    /// The block stands. It is in doubt only if it should have stopped the probe too.
    fn despite_block(&self) -> Option<(Outcome, Bearing)> {
        let own = self.as_far_as_tried(self.simulator, &self.sample.site.source(), self.target);
        let stops_probe = |blame: &Blame| {
            own.marked(Mark::Drop).any(|drop| drop.part.is_none() && drop.blame.is_same_fault(blame))
        };
        let shared = self.simulated.marked(Mark::Drop).find(|drop| stops_probe(&drop.blame))?;
        let label = "by the inputs this stops the flow, and yet a probe got through";
        let blame = self.sample.blame(&PROBE_DISAGREES, &shared.blame.causes, label);
        Some((self.sample.with(self.simulated.clone(), Effect::Risk(blame)), Bearing::Disagrees))
    }

    /// A failure means nothing for the nodes if the probe's machine was not expected to get through.
    fn despite_open_way(&self) -> Option<(Outcome, Bearing)> {
        let own = self.as_far_as_tried(self.simulator, &self.sample.site.source(), self.target);
        // The metadata service lies on no route, so nothing on one excuses a failure.
        let is_unexplained = own.status() == Status::Open || self.need.kind == NeedKind::Imds;
        is_unexplained.then(|| self.sample.against_open_way(self.need, self.simulated))
    }

    fn failure_in_gap(&self) -> Option<(Outcome, Bearing)> {
        let beyond = self.beyond().filter(|beyond| beyond.is_all_in_question)?;
        Some((self.sample.failed(self.simulated.clone(), &beyond.causes), Bearing::Settles))
    }

    fn beyond(&self) -> Option<Beyond> {
        // Each machine has a metadata service, and a way to it, of its own.
        let target = pinned(self.model, self.need, self.target, &self.sample.observation.answers)
            .filter(|_| self.need.kind != NeedKind::Imds)?;
        let (nodes, probe) = (&*self.need.from, &self.sample.site.source());
        let outcome = self.as_far_as_tried(self.trusting, nodes, &target);
        let gaps = lifted(&self.as_far_as_tried(self.simulator, nodes, self.target), &outcome);

        let own = self.as_far_as_tried(self.trusting, probe, &target);
        let own_gaps = lifted(&self.as_far_as_tried(self.simulator, probe, self.target), &own);
        let is_shared = |gap: &Arc<Blame>| own_gaps.iter().any(|own| own.is_same_fault(gap));
        // A block of the probe alone may mean that its machine is in some group. One of both is in doubt.
        let stops_both = own.status() == Status::Blocked && outcome.status() == Status::Blocked;
        if !gaps.iter().all(is_shared) || stops_both {
            return None;
        }
        // A connection fails at a gap on its own way, if it has one. The last gap of a look-up is its server.
        let way = self.as_far_as_tried(self.simulator, &Source { dns: None, ..nodes.clone() }, &target);
        let is_on_way = |gap: &&Arc<Blame>| way.marked(Mark::Unknown).any(|own| own.blame.is_same_fault(gap));
        let causes = gaps.iter().find(is_on_way).or(gaps.last())?.causes.clone();
        Some(Beyond { outcome, causes, is_all_in_question: own.status() == Status::Open })
    }

    /// A probe whose look-up failed has tried nothing else.
    fn as_far_as_tried(&self, simulator: &Simulator<'_>, from: &Source, target: &Target) -> Outcome {
        match self.sample.observation.stage {
            Some(_) => attempt(simulator, self.need, from, target),
            None => simulator.look_up(from, target),
        }
    }
}

pub(super) fn attempt(simulator: &Simulator<'_>, need: &Need, from: &Source, target: &Target) -> Outcome {
    match need.kind {
        NeedKind::Dns => simulator.look_up(from, target),
        _ => simulator.connect(from, target, need.protocol, need.port),
    }
}

/// The gaps of one outcome that a later one no longer has.
pub(super) fn lifted(before: &Outcome, after: &Outcome) -> Vec<Arc<Blame>> {
    let remains = |gap: &Blame| after.marked(Mark::Unknown).any(|fault| fault.blame.is_same_fault(gap));
    before.marked(Mark::Unknown).map(|fault| fault.blame.clone()).filter(|gap| !remains(gap)).collect()
}
