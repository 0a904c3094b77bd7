//! Tries candidates until one is proven, and follows the faults that it uncovers.

use std::collections::HashSet;
use std::rc::Rc;

use willjoin_analyzer::checks::Issue;
use willjoin_model::Severity;
use willjoin_model::shared_rules::CREATION_RACE;
use willjoin_records::Drafts;

use super::candidate::{self, Candidate};
use super::reach;
use super::trial::{Key, Trial, key};
use super::workspace::Workspace;
use crate::input::InputArgs;

/// How many faults may hide behind one another, and how many simulations one finding may cost.
const MOST_STEPS: usize = 6;
const MOST_TRIALS: usize = 24;

pub(super) struct Search<'s> {
    pub(super) args: &'s InputArgs,
    pub(super) workspace: &'s Workspace<'s>,
}

/// Drafts with which a finding is gone, and no error or unknown is new.
pub(super) struct Proof {
    pub(super) drafts: Drafts,
    pub(super) titles: Vec<String>,
    pub(super) effects: Vec<String>,
    /// What showed it. It may hold the patches of other clusters too.
    trial: Rc<Trial>,
}

/// One finding's way from a trial.
struct Goal<'g> {
    start: &'g Trial,
    issue: &'g Issue,
    trials_left: usize,
}

impl Search<'_> {
    fn trial(&self, earlier: &Trial, drafts: Drafts) -> Option<Rc<Trial>> {
        Trial::of(&earlier.estate, self.args, drafts).map(Rc::new)
    }

    pub(super) fn prove_each(&self, start: &Trial, issues: &[&Issue]) -> Vec<Option<Proof>> {
        let candidates = candidate::of(start, issues, self.workspace);
        let mut together = self.prove_together(start, issues, &candidates).unwrap_or_default();
        let prove = |(position, (issue, candidates)): (usize, (&&Issue, Vec<Candidate>))| {
            let found =
                together.iter().position(|(own, _)| *own == position).map(|at| together.swap_remove(at).1);
            let proof = found.or_else(|| {
                self.step(
                    &mut Goal { start, issue, trials_left: MOST_TRIALS },
                    start,
                    issue,
                    candidates,
                    MOST_STEPS,
                )
            })?;
            Some(self.with_warnings(start, proof))
        };
        issues.iter().zip(candidates).enumerate().map(prove).collect()
    }

    /// One simulation judges the best candidates of findings that share no cluster.
    fn prove_together(
        &self,
        start: &Trial,
        issues: &[&Issue],
        candidates: &[Vec<Candidate>],
    ) -> Option<Vec<(usize, Proof)>> {
        let (mut clusters, mut chosen) = (HashSet::new(), Vec::new());
        for (position, (issue, all)) in issues.iter().zip(candidates).enumerate() {
            let own = &issue.finding.clusters;
            if let Some(first) =
                all.first().filter(|_| !own.is_empty() && own.iter().all(|own| !clusters.contains(own)))
            {
                clusters.extend(own);
                chosen.push((position, *issue, first));
            }
        }
        let drafts = self
            .workspace
            .merged(&start.drafts, chosen.iter().map(|(.., own)| &own.drafts))
            .filter(|_| chosen.len() > 1)?;
        let trial = self.trial(start, drafts).filter(|own| {
            is_no_worse(own, start) && own.new_since(start, Severity::Warning).next().is_none()
        })?;
        let effects =
            reach::effects(start, &trial, &Vec::from_iter(chosen.iter().map(|(.., own)| &own.reach)))?;
        let proof = |((position, _, candidate), effects): ((usize, &Issue, &Candidate), Vec<String>)| {
            let (titles, effects) =
                (vec![candidate.title.clone()], [candidate.effects.clone(), effects].concat());
            (position, Proof { drafts: candidate.drafts.clone(), titles, effects, trial: trial.clone() })
        };
        Some(
            chosen
                .into_iter()
                .zip(effects)
                .filter(|((_, issue, _), _)| !trial.has(issue))
                .map(proof)
                .collect(),
        )
    }

    fn step(
        &self,
        goal: &mut Goal<'_>,
        from: &Trial,
        issue: &Issue,
        candidates: Vec<Candidate>,
        steps_left: usize,
    ) -> Option<Proof> {
        for Candidate { title, effects, drafts, reach } in candidates {
            goal.trials_left = goal.trials_left.checked_sub(1)?;
            let Some(trial) = self.trial(from, drafts).filter(|own| !own.knows_less_than(goal.start)) else {
                continue;
            };
            let Some(further) = reach::effects(from, &trial, &[&reach]) else { continue };
            let (titles, effects) = (vec![title], [effects, further.concat()].concat());
            let Some(next) =
                trial.find(goal.issue).or_else(|| trial.new_since(goal.start, Severity::Error).next())
            else {
                return Some(Proof { drafts: trial.drafts.clone(), titles, effects, trial });
            };
            // A step that leaves its own fault as it was has done nothing.
            if steps_left <= 1 || trial.find(issue).is_some_and(|own| own.flows.len() >= issue.flows.len()) {
                continue;
            }
            let candidates = candidate::of(&trial, &[next], self.workspace).pop().unwrap_or_default();
            if let Some(rest) = self.step(goal, &trial, next, candidates, steps_left - 1) {
                return Some(Proof {
                    titles: [titles, rest.titles].concat(),
                    effects: [effects, rest.effects].concat(),
                    ..rest
                });
            }
        }
        None
    }

    /// Makes the cluster wait for what the patch adds, and names the other warnings that it brings.
    fn with_warnings(&self, start: &Trial, mut proof: Proof) -> Proof {
        let trial = proof.trial.clone();
        if let Some(race) =
            trial.new_since(start, Severity::Warning).find(|own| *own.finding.rule == CREATION_RACE)
            && let Some(Some(later)) = self.prove_each(&trial, &[race]).pop()
        {
            proof = Proof { titles: [proof.titles, later.titles].concat(), effects: proof.effects, ..later };
        }
        let warnings: Vec<_> = proof
            .trial
            .new_since(start, Severity::Warning)
            .map(|own| format!("leaves a warning: {}", own.finding.message))
            .collect();
        proof.effects.extend(warnings);
        let has_grown = |own: &&Issue| {
            own.finding.severity == Severity::Unknown
                && start.find(own).is_some_and(|old| old.flows.len() < own.flows.len())
        };
        proof.effects.extend(
            proof
                .trial
                .analysis
                .open()
                .filter(has_grown)
                .map(|own| format!("leaves the rest of the way unknown: {}", own.finding.message)),
        );
        proof.titles.dedup();
        proof
    }

    /// Mends as many of the wanted findings as can be mended at once. `None` if that is none.
    pub(super) fn round(&self, start: &Trial, wanted: &HashSet<Key>) -> Option<(Rc<Trial>, Vec<Proof>)> {
        let issues: Vec<_> = start.analysis.open().filter(|own| wanted.contains(&key(own))).collect();
        let (mut taken, mut drafts) = (Vec::<(&Issue, Proof)>::new(), start.drafts.clone());
        for (issue, proof) in issues.iter().zip(self.prove_each(start, &issues)) {
            // One patch may well mend several faults of a cluster.
            let shares = |(own, _): &(&Issue, Proof)| {
                own.finding.clusters.iter().any(|own| issue.finding.clusters.contains(own))
            };
            if let Some(proof) = proof.filter(|_| !taken.iter().any(shares))
                && let Some(merged) =
                    self.workspace.merged(&start.drafts, [&drafts, &proof.drafts].into_iter())
            {
                drafts = merged;
                taken.push((issue, proof));
            }
        }
        let (_, first) = taken.first()?;
        let known = taken.iter().map(|(_, own)| &own.trial).find(|own| own.drafts == drafts).cloned();
        let all = known
            .or_else(|| self.trial(start, drafts))
            .filter(|own| is_no_worse(own, start) && taken.iter().all(|(issue, _)| !own.has(issue)));
        let (trial, count) = match all {
            Some(trial) => (trial, taken.len()),
            None => (self.trial(start, first.drafts.clone()).filter(|own| is_no_worse(own, start))?, 1),
        };
        Some((trial, taken.into_iter().take(count).map(|(_, own)| own).collect()))
    }
}

fn is_no_worse(trial: &Trial, start: &Trial) -> bool {
    !trial.knows_less_than(start) && trial.new_since(start, Severity::Error).next().is_none()
}
