//! A plan without its sources leaves many values unknown. That is one cause, and so one finding.

use willjoin_analyzer::checks::{Analysis, Issue, Standing};
use willjoin_model::shared_rules::VALUE_NOT_KNOWN;
use willjoin_model::{Finding, Origin, Severity};
use willjoin_records::Source;

use super::Estate;
use crate::rules::INPUT_INCOMPLETE;

/// How many of the unknown values the finding lists.
const VALUES_SHOWN: usize = 5;

impl Estate {
    /// Puts one unknown that asks for a plan's sources in the place of all that rest on them.
    pub(crate) fn ask_for_sources(&self, analysis: &mut Analysis) {
        for plan in self.sources.iter().filter(|source| source.lacks_sources()).map(|source| &**source) {
            let rests_on_them = |issue: &mut Issue| {
                let finding = &issue.finding;
                let is_its = |cause: &Origin| {
                    cause.location.is_none()
                        && self.record(&cause.id).is_some_and(|record| std::ptr::addr_eq(record.source, plan))
                };
                (finding.rule, finding.severity, &issue.standing)
                    == (&VALUE_NOT_KNOWN, Severity::Unknown, &Standing::Open)
                    && finding.causes.first().is_some_and(is_its)
            };
            let merged: Vec<Issue> = analysis.issues.extract_if(.., rests_on_them).collect();
            if !merged.is_empty() {
                let mut finding = finding(plan, &merged);
                self.redactor.finding(&mut finding);
                analysis.issues.push(finding.into());
            }
        }
        analysis.settle();
    }
}

fn finding(plan: &dyn Source, merged: &[Issue]) -> Finding {
    let message = format!("cannot tell whether nodes can join without the sources of {}", plan.name());
    let mut finding = Finding::new(&INPUT_INCOMPLETE, Severity::Unknown, message)
        .cause(&Origin::new(plan.name()))
        .label("a plan's JSON does not say how new objects refer to each other")
        .hiding_nodes();
    if plan.remarks().is_empty() {
        finding = finding.fix("keep the saved plan beside its JSON, or give the .tf files with --source-dir");
    }
    for Issue { finding: value, .. } in merged {
        finding.clusters.extend(value.clusters.iter().cloned());
        let Some(cause) = value.causes.first() else { continue };
        let note = format!("{}: {}", cause.id, value.label.as_deref().unwrap_or(&value.message));
        if finding.notes.len() < VALUES_SHOWN && !finding.notes.contains(&note) {
            finding = finding.note(note).cause(cause);
        }
    }
    finding.clusters.sort();
    finding.clusters.dedup();
    finding
}
