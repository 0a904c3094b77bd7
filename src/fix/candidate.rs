//! Remedies, written into drafts and not yet proven.

use willjoin_analyzer::checks::Issue;
use willjoin_records::{Action, Drafts, Remedy, Rewritten};

use super::reach::Reach;
use super::substitution;
use super::trial::Trial;
use super::workspace::Workspace;

/// Each costs a simulation of the whole estate.
const MOST_FOR_A_FINDING: usize = 6;

pub(super) struct Candidate {
    pub(super) title: String,
    pub(super) effects: Vec<String>,
    pub(super) drafts: Drafts,
    pub(super) reach: Reach,
}

/// For each issue of the trial, the best first.
pub(super) fn of(trial: &Trial, issues: &[&Issue], workspace: &Workspace<'_>) -> Vec<Vec<Candidate>> {
    let records = trial.estate.records();
    let of_issue = |(issue, remedies): (&&Issue, Vec<Remedy<'_>>)| {
        let mut all: Vec<Candidate> = Vec::new();
        for Remedy { title, action, effects } in remedies {
            let (ways, reach): (Vec<Vec<Rewritten>>, _) = match &action {
                Action::Edit(edits) => (
                    edits.first().map(|own| own.record.source.rewrite(edits)).unwrap_or_default(),
                    Reach::of_edits(edits),
                ),
                Action::Substitute(own) => {
                    (substitution::ways(own, trial), Reach::of_substitution(own, &issue.finding, &records))
                }
                Action::Run(_) => continue,
            };
            for drafts in ways.into_iter().filter_map(|files| workspace.drafted(&trial.drafts, files)) {
                if drafts != trial.drafts
                    && all.len() < MOST_FOR_A_FINDING
                    && all.iter().all(|own| own.drafts != drafts)
                {
                    all.push(Candidate {
                        title: title.clone(),
                        effects: effects.clone(),
                        drafts,
                        reach: reach.clone(),
                    });
                }
            }
        }
        all
    };
    issues.iter().zip(trial.estate.remedies(issues, &records)).map(of_issue).collect()
}
