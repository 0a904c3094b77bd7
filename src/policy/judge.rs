//! Applies severities and waivers to an analysis. A finding that concerns several inputs is relaxed only if the
//! policy of each relaxes it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use willjoin_analyzer::checks::{Analysis, Issue, Standing};
use willjoin_model::{Finding, Origin, Severity};

use super::{Policies, Waiver};
use crate::rules::UNUSED;

impl Policies {
    /// Sets severities, and adds the findings about the policies' own entries.
    pub(crate) fn regrade(&self, analysis: &mut Analysis) {
        let assumptions = self.all.iter().flat_map(|policy| &policy.assumptions);
        let idle =
            assumptions.filter(|(own, _)| !analysis.assumptions.iter().any(|used| **used == *own.text));
        let idle = idle.filter_map(|(_, origin)| Some(unused(origin.as_ref()?, "assumption")));
        let own = self.all.iter().flat_map(|policy| policy.findings.iter().cloned());
        analysis.issues.extend(distinct(own.chain(idle).collect()));
        // A note is about something optional, so a rule's severity does not speak of it.
        for Issue { finding, .. } in
            analysis.issues.iter_mut().filter(|issue| issue.finding.severity != Severity::Note)
        {
            let graded =
                self.of_finding(finding).into_iter().map(|policy| policy.severities.get(finding.rule.id));
            let gravest = graded.map(|severity| severity.copied().unwrap_or(finding.severity)).min();
            finding.severity = gravest.unwrap_or(finding.severity);
        }
        analysis.settle();
    }

    pub(crate) fn waive(&self, analysis: &mut Analysis) {
        let names: HashMap<_, _> =
            analysis.clusters.iter().map(|cluster| (cluster.id.clone(), cluster.name.clone())).collect();
        let mut used = BTreeSet::new();
        for issue in &mut analysis.issues {
            let finding = &issue.finding;
            let covering = self.of_finding(finding).into_iter().map(|policy| {
                policy.waivers.iter().filter(|waiver| waiver.covers(finding, &names)).collect::<Vec<_>>()
            });
            let covering: Vec<_> = covering.collect();
            let last =
                covering.iter().flatten().last().filter(|_| covering.iter().all(|own| !own.is_empty()));
            if let Some(waiver) = last {
                issue.standing = Standing::Waived { reason: waiver.reason.clone(), until: waiver.expires };
                used.extend(covering.iter().flatten().map(|waiver| &waiver.origin));
            }
        }
        let waivers = self.all.iter().flat_map(|policy| &policy.waivers);
        let idle = waivers.filter(|waiver| waiver.is_local && !used.contains(&waiver.origin));
        analysis.issues.extend(distinct(idle.map(|waiver| unused(&waiver.origin, "waiver")).collect()));
        analysis.settle();
    }
}

impl Waiver {
    fn covers(&self, finding: &Finding, names: &HashMap<Arc<str>, Arc<str>>) -> bool {
        let fits = |pattern: &wildmatch::WildMatch, id: &str| {
            pattern.matches(id) || pattern.matches(Origin::unqualified(id))
        };
        let is_its = |pattern, id: &Arc<str>| {
            fits(pattern, id) || names.get(id).is_some_and(|name| pattern.matches(name))
        };
        self.rule.matches(finding.rule.id)
            && fits(&self.resource, finding.causes.first().map_or("", |cause| &cause.id))
            && self.cluster.as_ref().is_none_or(|pattern| {
                !finding.clusters.is_empty() && finding.clusters.iter().all(|id| is_its(pattern, id))
            })
    }
}

/// A file above several inputs is a part of each one's policy, and is reported once.
fn distinct(findings: Vec<Finding>) -> impl Iterator<Item = Issue> {
    let mut seen = BTreeSet::new();
    findings
        .into_iter()
        .filter(move |finding| seen.insert((finding.rule.id, finding.causes.clone())))
        .map(Issue::from)
}

fn unused(origin: &Origin, what: &str) -> Finding {
    Finding::new(&UNUSED, Severity::Note, format!("this {what} was not used")).cause(origin)
}
