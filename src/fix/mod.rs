//! Finds patches and proves them. A remedy is written into drafts of the files, and the whole estate is evaluated and
//! simulated again. `docs/fix.md` gives the rules.

mod candidate;
mod diff;
mod reach;
mod search;
mod substitution;
mod trial;
mod workspace;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use willjoin_analyzer::checks::Issue;
use willjoin_model::{Finding, Patch, Suggestion};
use willjoin_records::{Action, Drafts, Rewritten};

use self::search::{Proof, Search};
use self::trial::Trial;
use self::workspace::Workspace;
use crate::estate::Estate;
use crate::input::InputArgs;

/// Patches that touch the same lines, or the same cluster, take a round each.
const MOST_ROUNDS: usize = 32;

pub(crate) struct Fixer<'e> {
    estate: &'e Estate,
    args: &'e InputArgs,
    workspace: Workspace<'e>,
    /// The files as they are. Every patch is judged against this, as sources may tell less than their plan.
    unedited: OnceCell<Option<Rc<Trial>>>,
}

/// All that can be mended at once.
pub(crate) struct Outcome<'i> {
    pub(crate) patch: Patch,
    /// Each file's bytes, by its real path.
    pub(crate) files: Vec<Rewritten>,
    /// The title and the effects of each step.
    pub(crate) mended: Vec<(String, Vec<String>)>,
    /// Each with a command, if it has one.
    pub(crate) left: Vec<(&'i Finding, Option<String>)>,
}

impl<'e> Fixer<'e> {
    pub(crate) fn new(estate: &'e Estate, args: &'e InputArgs) -> Self {
        Self { estate, args, workspace: Workspace::of(estate), unedited: OnceCell::new() }
    }

    fn unedited(&self) -> Option<&Rc<Trial>> {
        self.unedited
            .get_or_init(|| Trial::of(self.estate, self.args, Drafts::default()).map(Rc::new))
            .as_ref()
    }

    fn search(&self) -> Search<'_> {
        Search { args: self.args, workspace: &self.workspace }
    }

    /// The finding as the unedited sources give it. One that they do not give cannot be proven gone.
    fn reproduced(&self, shown: &Issue) -> Option<&Issue> {
        let issues = || self.unedited().into_iter().flat_map(|trial| trial.analysis.open());
        let blanked = |own: &Issue| {
            let mut copy =
                Issue { flows: own.flows.iter().take(1).cloned().collect(), ..own.finding.clone().into() };
            self.estate.redactor.finding(&mut copy.finding);
            copy
        };
        let alike = || {
            issues().filter(|own| {
                own.finding.rule == shown.finding.rule && own.finding.severity == shown.finding.severity
            })
        };
        alike()
            .find(|own| blanked(own).identity() == shown.identity())
            .or_else(|| alike().find(|own| blanked(own).fingerprint() == shown.fingerprint()))
    }

    fn command(&self, issue: &Issue) -> Option<String> {
        let estate = &self.unedited()?.estate;
        let records = estate.records();
        let line = estate.remedies(&[issue], &records).into_iter().flatten().find_map(|remedy| match remedy
            .action
        {
            Action::Run(words) => shlex::try_join(words.iter().map(String::as_str)).ok(),
            _ => None,
        });
        line.filter(|own| self.workspace.may_show(own))
    }

    fn described(&self, proof: &Proof) -> (String, Vec<String>) {
        let blank = |text: &String| self.estate.redactor.text(text);
        (blank(&proof.titles.join(", and ")), proof.effects.iter().map(blank).collect())
    }

    /// Gives each issue its own patch, which applies to the files as they are, or else a command.
    pub(crate) fn suggest<'i>(&self, shown: impl Iterator<Item = &'i mut Issue>) {
        let mut pairs = Vec::new();
        for issue in shown {
            issue.suggestion = None;
            pairs.extend(self.reproduced(issue).map(|own| (issue, own)));
        }
        let (shown, own): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let Some(start) = own.first().and_then(|_| self.unedited()) else { return };
        for ((shown, own), proof) in shown.into_iter().zip(&own).zip(self.search().prove_each(start, &own)) {
            let patch = proof.and_then(|proof| {
                let (title, effects) = self.described(&proof);
                Some(Patch { title, effects, ..self.workspace.patch(&proof.drafts)? })
            });
            shown.suggestion =
                patch.map(Suggestion::Patch).or_else(|| self.command(own).map(Suggestion::Command));
        }
    }

    pub(crate) fn fix_all<'i>(&self, shown: impl Iterator<Item = &'i Issue>) -> Outcome<'i> {
        let pairs: Vec<_> = shown.map(|issue| (issue, self.reproduced(issue))).collect();
        let wanted: HashSet<_> = pairs.iter().filter_map(|(_, own)| own.map(trial::key)).collect();
        let (mut current, mut mended) =
            (wanted.iter().next().and_then(|_| self.unedited().cloned()), Vec::new());
        for _ in 0..MOST_ROUNDS {
            let Some((next, proofs)) = current.as_ref().and_then(|own| self.search().round(own, &wanted))
            else {
                break;
            };
            mended.extend(proofs.iter().map(|own| self.described(own)));
            current = Some(next);
        }
        let remains = |own: &Issue| current.as_ref().is_none_or(|trial| trial.has(own));
        let left = pairs.iter().filter(|(_, own)| own.is_none_or(remains));
        let drafts = current.as_ref().map(|own| own.drafts.clone()).unwrap_or_default();
        Outcome {
            patch: self.workspace.patch(&drafts).unwrap_or_default(),
            files: self.workspace.files(&drafts),
            mended,
            left: left.map(|(shown, own)| (&shown.finding, own.and_then(|own| self.command(own)))).collect(),
        }
    }
}
