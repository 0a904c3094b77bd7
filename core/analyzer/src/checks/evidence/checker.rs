//! Simulates a need, and sets what the probes saw beside the outcome.

use std::cmp::Reverse;
use std::sync::Arc;

use willjoin_model::{Blame, Cluster, Extent, Model, Need, NeedKind, Proxied, Source, Target};

use super::comparison::{Comparison, attempt, lifted};
use super::sample::ProbeSample;
use super::site::ProbeSite;
use super::{Bearing, ProbeResult, ProbeSet};
use crate::probe::record::Stage;
use crate::probe::targets::askable;
use crate::probe::{Endpoint, Observation};
use crate::rules;
use crate::sim::assumption::Assumption;
use crate::sim::{Outcome, Simulator, Status};

/// A need, and all that is known of it.
pub(in crate::checks) struct CheckedNeed<'n> {
    pub(in crate::checks) need: &'n Need,
    pub(in crate::checks) outcome: Outcome,
    /// The gaps that a probe has not been asked about, and could settle.
    pub(in crate::checks) testable: Vec<Arc<Blame>>,
}

/// Judges the needs of one model.
pub(in crate::checks) struct NeedChecker<'a> {
    probes: &'a ProbeSet<'a>,
    model: &'a Model,
    simulator: Simulator<'a>,
    /// The same, but it goes through whatever a probe can vouch for.
    trusting: Simulator<'a>,
}

impl<'a> NeedChecker<'a> {
    pub(in crate::checks) fn new(
        probes: &'a ProbeSet<'a>,
        model: &'a Model,
        stated: &'a [Assumption],
    ) -> Self {
        let simulator = || Simulator::new(&model.network, stated);
        Self { probes, model, simulator: simulator(), trusting: simulator().trusting_probes() }
    }

    /// What to say of a gap that is [`CheckedNeed::testable`].
    pub(in crate::checks) fn advice(&self) -> &'static str {
        match self.probes.planned.network_change.is_some() {
            false => {
                "`willjoin probe`, run in each subnet of these nodes, can settle this for hosts with known names"
            }
            true => {
                "once the network is applied, `willjoin probe` there can settle this for hosts with known names"
            }
        }
    }

    /// A need for a proxy becomes one for each host, once a probe has been through it.
    pub(in crate::checks) fn needs<'n>(&self, cluster: &Cluster, needs: &'n [Need]) -> Vec<CheckedNeed<'n>> {
        let has_api_server = self.probes.planned.keeps_api_server(cluster);
        let mut checked = Vec::with_capacity(needs.len());
        for need in needs {
            match need.proxied.as_ref().filter(|_| need.kind != NeedKind::Dns) {
                Some(proxied) => checked.extend(self.through_proxy(need, proxied, has_api_server)),
                None => checked.push(self.direct(need, has_api_server)),
            }
        }
        checked
    }

    fn direct<'n>(&self, need: &'n Need, has_api_server: bool) -> CheckedNeed<'n> {
        let mut testable = Vec::new();
        let outcome = with_fallback(need, |target| {
            let simulated = attempt(&self.simulator, need, &need.from, target);
            if self.probes.places.is_empty() && simulated.status() != Status::Unknown {
                return simulated;
            }
            let Some(to) = askable(need, target, has_api_server) else { return simulated };
            let weigh = |sample: &ProbeSample<'_>| {
                let Self { model, simulator, trusting, .. } = self;
                Comparison { model, simulator, trusting, need, target, simulated: &simulated, sample }
                    .conclude()
            };
            if let Some(outcome) = self.weigh_samples(need, &to, |site| site.observe(need, &to), weigh) {
                return outcome;
            }
            if simulated.status() == Status::Unknown && need.kind != NeedKind::Imds && has_subnet(need) {
                testable.extend(lifted(&simulated, &attempt(&self.trusting, need, &need.from, target)));
            }
            simulated
        });
        CheckedNeed { need, outcome, testable }
    }

    fn through_proxy<'n>(
        &self,
        need: &'n Need,
        proxied: &'n Proxied,
        has_api_server: bool,
    ) -> Vec<CheckedNeed<'n>> {
        let outcome = attempt(&self.simulator, need, &need.from, &need.to);
        let mut whole = CheckedNeed { need, outcome, testable: Vec::new() };
        let Some(proxy) = Endpoint::of_proxy(proxied) else { return vec![whole] };
        let is_assumed = whole.outcome.status() == Status::Open;
        let mut is_probed = false;
        let mut parts = Vec::new();
        for need in &proxied.needs {
            let mut testable = Vec::new();
            let at_proxy = Source { first: proxied.entry, dns: None, ..Source::clone(&need.from) };
            let outcome = with_fallback(need, |target| {
                let simulated = match is_assumed {
                    true => whole.outcome.clone(),
                    false => attempt(&self.simulator, need, &at_proxy, target),
                };
                let Some(to) = askable(need, target, has_api_server) else { return simulated };
                // A connection that never got to the proxy tells only of the way there, which is another need.
                let observe = |site: &ProbeSite<'_>| {
                    site.observe_through(&proxy, need, &to).filter(|seen| seen.stage != Some(Stage::Tcp))
                };
                let weighed = self.weigh_samples(need, &to, observe, |sample| {
                    sample.on_proxy(need, &proxied.gap, &simulated)
                });
                is_probed |= weighed.is_some();
                testable.extend(weighed.is_none().then(|| proxied.gap.clone()));
                weighed.unwrap_or(simulated)
            });
            parts.push(CheckedNeed { need, outcome, testable });
        }
        let way = proxied.way.as_ref().map(|way| self.direct(way, has_api_server));
        let is_cut_off = way
            .as_ref()
            .is_some_and(|way| way.outcome.faults.iter().any(|fault| rules::is_of_probe(fault.blame.rule)));
        let parts = way.into_iter().chain(parts);
        if is_probed || is_cut_off {
            return parts.collect();
        }
        whole.testable.extend(parts.flat_map(|part| part.testable));
        vec![whole]
    }

    /// Weighs the gravest of what was last seen from each address, and enters it for the report.
    fn weigh_samples(
        &self,
        need: &Need,
        to: &Endpoint,
        observe: impl Fn(&ProbeSite<'_>) -> Option<Observation>,
        weigh: impl Fn(&ProbeSample<'_>) -> (Outcome, Bearing),
    ) -> Option<Outcome> {
        let sites = self.probes.sites().filter(|site| site.is_beside(&need.from));
        let mut all: Vec<_> =
            sites.filter_map(|site| Some(ProbeSample { site, observation: observe(site)? })).collect();
        all.sort_by_key(|one| (one.site.address, one.site.probe.age, Reverse(one.observation.seen)));
        all.dedup_by_key(|one| one.site.address);
        let gravest = all.iter().max_by_key(|one| one.observation.seen)?;
        let (outcome, bearing) = weigh(gravest);
        for ProbeSample { site, observation } in &all {
            let result = ProbeResult {
                to: if need.kind == NeedKind::Dns { to.host().to_owned() } else { to.to_string() },
                result: observation.seen,
                bearing: if observation.seen == gravest.observation.seen {
                    bearing
                } else {
                    Bearing::Inconclusive
                },
                detail: observation.detail.clone(),
            };
            self.probes.enter(site.probe, result);
        }
        Some(outcome)
    }
}

fn with_fallback(need: &Need, mut attempt: impl FnMut(&Target) -> Outcome) -> Outcome {
    let outcome = attempt(&need.to);
    match need.fallback.as_deref().filter(|_| outcome.status() == Status::Blocked).map(attempt) {
        Some(fallback) if fallback.status() != Status::Blocked => outcome.as_secondary().then(fallback),
        _ => outcome,
    }
}

fn has_subnet(need: &Need) -> bool {
    need.from.addr.extent == Extent::Each
}
