//! The estate with some drafts, evaluated and simulated.

use willjoin_analyzer::checks::{Analysis, Issue};
use willjoin_model::Severity;
use willjoin_records::Drafts;

use crate::estate::Estate;
use crate::input::InputArgs;

pub(super) struct Trial {
    pub(super) drafts: Drafts,
    pub(super) estate: Estate,
    pub(super) analysis: Analysis,
}

/// What makes a finding the same in two trials.
pub(super) type Key = (String, Severity);

pub(super) fn key(issue: &Issue) -> Key {
    (issue.identity(), issue.finding.severity)
}

impl Trial {
    /// `None` if the drafts cannot be read.
    pub(super) fn of(earlier: &Estate, args: &InputArgs, drafts: Drafts) -> Option<Self> {
        let estate = earlier.redrafted(args, &drafts).ok()?;
        let mut analysis = estate.analyse().ok()?;
        estate.policies.waive(&mut analysis);
        Some(Self { drafts, estate, analysis })
    }

    pub(super) fn find(&self, issue: &Issue) -> Option<&Issue> {
        let wanted = key(issue);
        self.analysis.open().find(|own| own.finding.rule == issue.finding.rule && key(own) == wanted)
    }

    pub(super) fn has(&self, issue: &Issue) -> bool {
        self.find(issue).is_some()
    }

    /// Its findings of one severity that `earlier` lacks, or has for fewer clusters.
    pub(super) fn new_since<'t>(
        &'t self,
        earlier: &'t Self,
        severity: Severity,
    ) -> impl Iterator<Item = &'t Issue> {
        let is_new = move |issue: &&Issue| {
            earlier.find(issue).is_none_or(|old| {
                issue.finding.clusters.iter().any(|own| !old.finding.clusters.contains(own))
            })
        };
        self.analysis.open().filter(move |own| own.finding.severity == severity).filter(is_new)
    }

    /// Whether it leaves something undecided or unchecked that `earlier` did not.
    pub(super) fn knows_less_than(&self, earlier: &Self) -> bool {
        let pools = |trial: &Self| {
            trial
                .estate
                .models
                .iter()
                .flat_map(|own| &own.clusters)
                .map(|own| own.pools.len() + 1)
                .sum::<usize>()
        };
        self.new_since(earlier, Severity::Unknown).next().is_some() || pools(self) < pools(earlier)
    }
}
