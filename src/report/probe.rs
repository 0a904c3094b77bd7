//! What probes saw, in words and in JSON.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde::Serialize;
use willjoin_analyzer::checks::evidence::{Bearing, ProbeAccount, ProbeResult};
use willjoin_analyzer::probe::Seen;

use super::words::plain;
use crate::probe::Summary;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Probe<'a> {
    file: &'a str,
    machine: &'a str,
    /// In RFC 3339.
    taken_at: String,
    age_seconds: i64,
    used: bool,
    /// Why it was not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    evidence: &'a [ProbeResult],
}

pub(super) fn json(account: &ProbeAccount) -> Probe<'_> {
    Probe {
        file: &account.file,
        machine: &account.machine,
        taken_at: format!("{:.0}", account.taken_at),
        age_seconds: account.age.as_secs(),
        used: account.unused.is_none(),
        reason: account.unused.as_deref(),
        evidence: &account.evidence,
    }
}

/// What `willjoin probe` says of its own run.
pub(crate) fn run(summary: &Summary<'_>, untested: &BTreeSet<String>) -> String {
    let servers = summary.servers.iter().map(|tally| {
        let time = tally.slowest.map_or("no reply".to_owned(), |time| format!("slowest reply {time} ms"));
        format!("{:9} {}: resolved {} of {}, {time}", "dns", tally.server, tally.resolved, tally.asked)
    });
    let targets = summary.targets.iter().map(|(target, observation)| {
        let aside =
            if target.is_required || observation.seen == Seen::Reached { "" } else { " (not required)" };
        format!("{:9} {}{aside}: {}", seen(observation.seen), target.to, observation.detail)
    });
    let untested = untested.iter().map(|destination| format!("{:9} {destination}", "untested"));
    servers.chain(targets).chain(untested).map(|line| plain(&line) + "\n").collect()
}

/// A line for the probe, and one for each destination where it did more than agree.
pub(super) fn account(probe: &ProbeAccount) -> Vec<String> {
    let age = SignedDuration::from_mins(probe.age.as_mins().max(0));
    let (agreeing, others): (Vec<_>, Vec<_>) =
        probe.evidence.iter().partition(|result| result.bearing == Bearing::Agrees);
    let used = || {
        let (places, tried) = (probe.places.join(" and "), probe.evidence.len());
        format!("ran in {places}; destinations: {tried}, of which {} as simulated", agreeing.len())
    };
    let outcome = probe.unused.as_ref().map_or_else(used, |why| format!("not used, as {why}"));
    let heading = format!("{}, from {}, {age:#} old: {outcome}", probe.file, probe.machine);
    std::iter::once(heading).chain(others.into_iter().map(result)).collect()
}

fn result(ProbeResult { to, result, bearing, detail }: &ProbeResult) -> String {
    let bearing = match bearing {
        Bearing::Agrees => "as simulated",
        Bearing::Settles => "which settles it",
        Bearing::Inconclusive => "which does not settle it for the nodes",
        Bearing::Disagrees => "against the simulation",
    };
    format!("{to} {}, {bearing}: {detail}", seen(*result))
}

fn seen(seen: Seen) -> &'static str {
    match seen {
        Seen::Reached => "reached",
        Seen::Unclear => "unclear",
        Seen::Untrusted => "untrusted",
        Seen::Failed => "failed",
    }
}
