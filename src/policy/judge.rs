//! Applies severities and waivers to an analysis.

use std::collections::HashMap;

use willjoin_model::{Finding, Origin, Severity};

use super::rules::UNUSED;
use super::{Policy, Waiver};
use crate::checks::{Analysis, Issue, Standing};

impl Policy {
    /// Sets severities, and adds the findings about the policy's own entries.
    pub(crate) fn regrade(&self, analysis: &mut Analysis) {
        let is_idle = |text: &str| !analysis.assumptions.iter().any(|used| used == text);
        let idle = self.assumptions.iter().filter(|(assumption, _)| is_idle(&assumption.text));
        let idle: Vec<_> =
            idle.filter_map(|(_, origin)| Some(unused(origin.as_ref()?, "assumption"))).collect();
        analysis.issues.extend(self.findings.iter().cloned().chain(idle).map(Issue::from));
        // A note is about something optional, so a rule's severity does not speak of it.
        for Issue { finding, .. } in
            analysis.issues.iter_mut().filter(|issue| issue.finding.severity != Severity::Note)
        {
            finding.severity = self.severities.get(finding.rule.id).copied().unwrap_or(finding.severity);
        }
        analysis.settle();
    }

    pub(crate) fn waive(&self, analysis: &mut Analysis) {
        let names: HashMap<_, _> =
            analysis.clusters.iter().map(|cluster| (cluster.id.clone(), cluster.name.clone())).collect();
        let mut is_used = vec![false; self.waivers.len()];
        for issue in &mut analysis.issues {
            let finding = &issue.finding;
            let covers = |waiver: &Waiver| {
                let is_its = |pattern: &wildmatch::WildMatch, id| {
                    pattern.matches(id) || names.get(id).is_some_and(|name| pattern.matches(name))
                };
                waiver.rule.matches(finding.rule.id)
                    && waiver.resource.matches(finding.causes.first().map_or("", |cause| &cause.id))
                    && waiver.cluster.as_ref().is_none_or(|pattern| {
                        !finding.clusters.is_empty()
                            && finding.clusters.iter().all(|id| is_its(pattern, &**id))
                    })
            };
            for (waiver, is_used) in
                self.waivers.iter().zip(&mut is_used).filter(|(waiver, _)| covers(waiver))
            {
                *is_used = true;
                issue.standing = Standing::Waived { reason: waiver.reason.clone(), until: waiver.expires };
            }
        }
        let idle = self.waivers.iter().zip(is_used).filter(|(waiver, is_used)| waiver.is_local && !is_used);
        analysis.issues.extend(idle.map(|(waiver, _)| unused(&waiver.origin, "waiver").into()));
        analysis.settle();
    }
}

fn unused(origin: &Origin, what: &str) -> Finding {
    Finding::new(&UNUSED, Severity::Note, format!("this {what} was not used")).cause(origin)
}
