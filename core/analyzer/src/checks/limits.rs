//! A limit that keeps a question from its answer ends the run. No waiver or flag lets it pass.

use willjoin_model::{OVER_LIMIT, Origin};

use super::Analysis;
use crate::sim::Outcome;

/// Fails with the limit that a finding ran into, and where.
pub fn of_analysis(analysis: &Analysis) -> Result<(), String> {
    let mut findings = analysis.issues.iter().map(|issue| &issue.finding);
    let over = findings.find(|finding| *finding.rule == OVER_LIMIT);
    over.map_or(Ok(()), |finding| Err(message(&finding.causes, finding.label.as_deref().unwrap_or_default())))
}

/// The same for one flow.
pub fn of_flow(outcome: &Outcome) -> Result<(), String> {
    let over = outcome.faults.iter().map(|fault| &fault.blame).find(|blame| *blame.rule == OVER_LIMIT);
    over.map_or(Ok(()), |blame| Err(message(&blame.causes, &blame.label)))
}

fn message(causes: &[Origin], limit: &str) -> String {
    match causes.first() {
        Some(Origin { id, location: Some(at), .. }) => format!("{}:{}: {id}: {limit}", at.file, at.line),
        Some(Origin { id, .. }) => format!("{id}: {limit}"),
        None => limit.to_owned(),
    }
}
