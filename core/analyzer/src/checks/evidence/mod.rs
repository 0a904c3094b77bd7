//! Weighs the results of probes against the simulation.
//!
//! A probe is one machine at one moment. It counts for a flow only as far as its own attempt, simulated in
//! turn, meets what the nodes' flow meets.

mod checker;
mod comparison;
mod pin;
mod sample;
mod site;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use willjoin_model::{Finding, Model, Origin, Severity};

pub(super) use self::checker::{CheckedNeed, NeedChecker};
use self::site::ProbeSite;
use crate::probe::{Planned, Record, Seen};
use crate::rules::PROBE_NOT_USED;

/// How far ahead a probe's clock may be.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

/// A result among the inputs.
pub struct Probe {
    pub file: String,
    pub record: Record,
    pub age: SignedDuration,
    pub max_age: SignedDuration,
}

#[derive(Default)]
pub struct Evidence<'a> {
    pub probes: &'a [Probe],
    pub planned: Planned,
}

/// What a report says of one probe.
#[derive(Debug)]
pub struct ProbeAccount {
    pub file: String,
    pub machine: String,
    pub taken_at: Timestamp,
    pub age: SignedDuration,
    /// Each subnet that it counts for, with its address there.
    pub places: Vec<String>,
    /// Why it counts for none.
    pub unused: Option<String>,
    pub evidence: Vec<ProbeResult>,
}

/// What a probe saw of one destination.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ProbeResult {
    /// `HOST:PORT`, or a name alone for a look-up.
    pub to: String,
    pub result: Seen,
    pub bearing: Bearing,
    pub detail: String,
}

/// How that bears on the simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Bearing {
    Agrees,
    Settles,
    Inconclusive,
    Disagrees,
}

/// The probes, each placed in the models, and the use that has been made of them.
pub(super) struct ProbeSet<'a> {
    probes: &'a [Probe],
    planned: &'a Planned,
    places: Vec<Result<Vec<ProbeSite<'a>>, String>>,
    /// By file and destination.
    results: Mutex<BTreeMap<(String, String), ProbeResult>>,
}

impl<'a> ProbeSet<'a> {
    pub(super) fn new(evidence: &'a Evidence<'a>, models: &'a [Model]) -> Self {
        let place = |probe: &'a Probe| match &evidence.planned.network_change {
            _ if probe.age > probe.max_age => Err("it is older than --max-age".to_owned()),
            _ if probe.age < -CLOCK_SKEW => Err("its time lies in the future".to_owned()),
            Some(change) => Err(format!("it ran before the plan's change to {}", change.id)),
            None => ProbeSite::all(probe, models, &evidence.planned),
        };
        Self {
            probes: evidence.probes,
            planned: &evidence.planned,
            places: evidence.probes.iter().map(place).collect(),
            results: Mutex::default(),
        }
    }

    fn sites(&self) -> impl Iterator<Item = &ProbeSite<'a>> {
        self.places.iter().flatten().flatten()
    }

    /// Where pools differ, the report gives the bearing that most needs attention.
    fn enter(&self, probe: &Probe, result: ProbeResult) {
        let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (probe.file.clone(), result.to.clone());
        if results.get(&key).is_none_or(|earlier| earlier.bearing < result.bearing) {
            results.insert(key, result);
        }
    }

    pub(super) fn into_accounts(self) -> Vec<ProbeAccount> {
        let mut results = self.results.into_inner().unwrap_or_else(PoisonError::into_inner);
        let account = |(probe, places): (&Probe, Result<Vec<ProbeSite<'_>>, String>)| {
            let (own, others) =
                std::mem::take(&mut results).into_iter().partition(|((file, _), _)| *file == probe.file);
            results = others;
            let evidence: Vec<_> = BTreeMap::into_values(own).collect();
            let idle = "no pool in its subnet needs what it tried, or it has been probed again";
            ProbeAccount {
                file: probe.file.clone(),
                machine: probe.record.machine.clone(),
                taken_at: probe.record.taken_at,
                age: probe.age,
                places: places.iter().flatten().map(ProbeSite::describe).collect(),
                unused: places.err().or_else(|| evidence.is_empty().then(|| idle.to_owned())),
                evidence,
            }
        };
        self.probes.iter().zip(self.places).map(account).collect()
    }
}

impl ProbeAccount {
    pub(super) fn finding(&self) -> Option<Finding> {
        let finding = Finding::new(
            &PROBE_NOT_USED,
            Severity::Warning,
            format!("the probe on {} settles nothing", self.machine),
        );
        Some(finding.label(self.unused.clone()?).cause(&Origin::new(self.file.as_str())))
    }
}
