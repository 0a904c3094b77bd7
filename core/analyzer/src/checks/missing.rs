//! One object that is not in the inputs leaves many questions open. That is one cause, and so one finding.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use willjoin_model::shared_rules::{OBJECT_NOT_READ, READ_FAILED};
use willjoin_model::{Finding, Severity};

use super::{Issue, wording};
use crate::sim::Mark;

/// The id of the object whose absence a finding is about. It follows the causes that refer to it.
pub fn missing_object(finding: &Finding) -> Option<&Arc<str>> {
    let is_about_one =
        finding.severity == Severity::Unknown && [&OBJECT_NOT_READ, &READ_FAILED].contains(&finding.rule);
    let mut causes = finding.causes.iter().skip(1).filter(|_| is_about_one);
    causes
        .rfind(|cause| cause.location.is_none() && cause.id.parse::<IpAddr>().is_err())
        .map(|cause| &cause.id)
}

/// Merges the findings on the same clusters that lack the same object, or that object and a child of it.
pub(super) fn merged(issues: impl Iterator<Item = Issue>) -> Vec<Issue> {
    let issues: Vec<_> = issues.collect();
    let all: HashSet<_> = issues.iter().filter_map(|issue| missing_object(&issue.finding).cloned()).collect();
    let outermost = |id: &Arc<str>| {
        let mut parents = id.match_indices('/').filter_map(|(end, _)| all.get(id.get(..end)?));
        parents.next().unwrap_or(id).clone()
    };
    let (mut kept, mut positions) = (Vec::<Issue>::new(), HashMap::new());
    for issue in issues {
        let finding = &issue.finding;
        let key =
            missing_object(finding).map(|id| (finding.rule.id, outermost(id), finding.clusters.clone()));
        let position = key.map(|key| *positions.entry(key).or_insert(kept.len()));
        match position.and_then(|position| kept.get_mut(position)) {
            Some(first) => first.absorb(issue),
            None => kept.push(issue),
        }
    }
    kept
}

impl Issue {
    fn absorb(&mut self, mut other: Self) {
        // The one with a path says more.
        if self.flows.is_empty() && !other.flows.is_empty() {
            std::mem::swap(self, &mut other);
        }
        let finding = &mut self.finding;
        finding.hides_nodes |= other.finding.hides_nodes;
        // The missing object stays the last cause.
        let at = finding.causes.len().min(1);
        let further: Vec<_> =
            other.finding.causes.into_iter().filter(|own| !finding.causes.contains(own)).collect();
        finding.causes.splice(at..at, further);
        if other.flows.is_empty() {
            finding.notes.push(format!("for the same reason: {}", other.finding.message));
        } else {
            self.flows.extend(other.flows);
            finding.message = wording::message(Mark::Unknown, &self.flows);
        }
    }
}
