//! What one probe saw of one destination, put as the steps and faults of an outcome.

use std::sync::Arc;

use willjoin_model::{Blame, Effect, Impact, Need, Origin, Rule, Target};

use super::Bearing;
use super::site::ProbeSite;
use crate::probe::record::Lookup;
use crate::probe::{Observation, Seen};
use crate::rules::{PROBE_DISAGREES, PROBE_FAILED, PROBE_SERVER_FAILED, PROBE_UNTRUSTED};
use crate::sim::assumption::AS_PROBED;
use crate::sim::{Outcome, Status};

pub(super) struct ProbeSample<'a> {
    pub(super) site: &'a ProbeSite<'a>,
    pub(super) observation: Observation,
}

impl ProbeSample<'_> {
    /// What becomes of a flow of which only the proxy's part is in question.
    pub(super) fn on_proxy(&self, need: &Need, gap: &Blame, simulated: &Outcome) -> (Outcome, Bearing) {
        let outcome = match self.observation.seen {
            Seen::Reached => self.with(Outcome::default(), Effect::Assume(AS_PROBED.into())),
            Seen::Untrusted => self.untrusted(Outcome::default(), &gap.causes),
            Seen::Failed if simulated.status() == Status::Open => {
                return self.against_open_way(need, simulated);
            }
            Seen::Failed => self.failed(simulated.clone(), &gap.causes),
            Seen::Unclear => return (simulated.clone(), Bearing::Inconclusive),
        };
        (outcome, Bearing::Settles)
    }

    pub(super) fn against_open_way(&self, need: &Need, simulated: &Outcome) -> (Outcome, Bearing) {
        let blame = self.blame(
            &PROBE_DISAGREES,
            &[],
            "by the inputs the way from here is open, and yet a probe failed",
        );
        let effect = if need.impact == Impact::Fatal { Effect::Unknown(blame) } else { Effect::Risk(blame) };
        (self.with(simulated.clone(), effect), Bearing::Disagrees)
    }

    pub(super) fn failed(&self, outcome: Outcome, causes: &[Origin]) -> Outcome {
        self.with(outcome, Effect::Drop(self.blame(&PROBE_FAILED, causes, "a probe failed beyond this")))
    }

    pub(super) fn untrusted(&self, outcome: Outcome, causes: &[Origin]) -> Outcome {
        let label = "something beyond this showed a probe a certificate that nodes may refuse";
        self.with(outcome, Effect::Unknown(self.blame(&PROBE_UNTRUSTED, causes, label)))
    }

    /// The outcome, with the attempt as its last step.
    pub(super) fn with(&self, outcome: Outcome, effect: Effect) -> Outcome {
        outcome.then(self.step(&self.observation.detail, &effect, self.observation.stage.is_none()))
    }

    pub(super) fn blame(&self, rule: &'static Rule, causes: &[Origin], label: &str) -> Arc<Blame> {
        let subnet = self.site.subnet();
        Blame::new(rule, causes.first().unwrap_or(subnet), label).causes(causes).into()
    }

    /// The look-ups that failed at one of the nodes' servers, though nodes get their answer from another.
    pub(super) fn failed_secondary_lookups(&self, need: &Need, target: &Target) -> Vec<&Lookup> {
        let is_resolved = !self.observation.answers.is_empty() && need.impact == Impact::Fatal;
        let lookups = self.site.lookups(&need.from, &target.to_string());
        lookups.into_iter().filter(|lookup| is_resolved && !lookup.is_answered()).collect()
    }

    pub(super) fn with_failed_secondary(&self, outcome: Outcome, lookup: &Lookup) -> Outcome {
        let server = Origin::new(lookup.server.ip().to_string());
        let blame =
            self.blame(&PROBE_SERVER_FAILED, &[server], "it failed a look-up that another server answered");
        self.step(&lookup.describe(), &Effect::Risk(blame), true).then(outcome)
    }

    fn step(&self, detail: &str, effect: &Effect, in_lookup: bool) -> Outcome {
        let probe = self.site.probe;
        let note = format!("{} at {}: {detail}", probe.record.machine, self.site.address);
        Outcome::of_probe(&Origin::new(probe.file.as_str()), &note.into(), effect, in_lookup)
    }
}
