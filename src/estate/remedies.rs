//! Asks the providers what may mend each fault.

use willjoin_analyzer::checks::{Flow, Issue};
use willjoin_analyzer::sim::Mark;
use willjoin_model::shared_rules::CREATION_RACE;
use willjoin_model::{Finding, Need, Pool};
use willjoin_records::{Fault, Operation, Record, Remedy};

use super::Estate;

impl Estate {
    /// A guess that costs no simulation.
    pub(crate) fn may_have_patch(&self, finding: &Finding) -> bool {
        let has_remedy =
            *finding.rule == CREATION_RACE || self.providers.remedies().any(|own| own.covers(finding.rule));
        has_remedy && finding.causes.iter().any(|cause| cause.location.is_some())
    }

    /// For each of its own issues, the best first. `records` are its own too.
    pub(crate) fn remedies<'a>(
        &'a self,
        issues: &[&'a Issue],
        records: &'a [Record<'a>],
    ) -> Vec<Vec<Remedy<'a>>> {
        let fault = |issue: &&'a Issue| Fault {
            finding: &issue.finding,
            needs: issue.flows.iter().flat_map(|flow| self.needs_of(flow)).collect(),
            path: issue.path.iter().map(|step| step.id.clone()).collect(),
            drops_reply: issue
                .path
                .iter()
                .find(|step| step.mark == Mark::Drop)
                .is_some_and(|step| step.is_reply),
            records,
        };
        let faults: Vec<_> = issues.iter().map(fault).collect();
        let mut all: Vec<_> = faults.iter().map(|fault| Vec::from_iter(ordering(fault))).collect();
        for provider in self.providers.remedies() {
            all.iter_mut()
                .zip(provider.propose(&faults, records, &self.readings))
                .for_each(|(all, own)| all.extend(own));
        }
        all
    }

    fn needs_of<'a>(&'a self, flow: &'a Flow) -> impl Iterator<Item = (&'a Pool, &'a Need)> {
        let clusters =
            self.models.iter().flat_map(|model| &model.clusters).filter(|own| own.origin.id == flow.cluster);
        let pools = clusters.flat_map(|own| &own.pools).filter(|own| own.name == flow.pool);
        pools
            .flat_map(|pool| pool.needs.iter().map(move |need| (pool, need)))
            .filter(|(_, need)| flow.is_of(need))
    }
}

fn ordering<'a>(fault: &Fault<'a>) -> Option<Remedy<'a>> {
    let [waiter, needed] = fault.finding.causes.as_slice() else { return None };
    let (waiter, needed) = fault
        .record_at(waiter)
        .zip(fault.record_at(needed))
        .filter(|_| *fault.finding.rule == CREATION_RACE)?;
    Some(Remedy::edit(
        format!("make {} wait for {}", waiter.address(), needed.address()),
        [waiter.edit(Operation::WaitFor(needed))],
    ))
}
