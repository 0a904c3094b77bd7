//! Every check, over one estate.

use willjoin_analyzer::checks::{self, Analysis};
use willjoin_model::Model;

use super::Estate;

impl Estate {
    /// What is wrong once the plans are applied, graded by the policies. Nothing is waived, set aside or blanked yet.
    pub(crate) fn analyse(&self) -> anyhow::Result<Analysis> {
        let evidence = self.evidence()?;
        let policies = &self.policies;
        let analyse = |models: &[Model]| checks::analyse(models, &|of| policies.assumptions(of), &evidence);
        let mut analysis = analyse(&self.models);
        let races = self.races(&analysis, &analyse);
        analysis.issues.extend(races.into_iter().map(Into::into));
        analysis.settle();
        if let Some(stand_ins) = self.stand_ins()? {
            analysis.add_losses(&stand_ins);
        }
        checks::limits::of_analysis(&analysis).map_err(|limit| self.redactor.error(&limit))?;
        self.name_remote_states(analysis.issues.iter_mut().map(|issue| &mut issue.finding));
        policies.regrade(&mut analysis);
        Ok(analysis)
    }

    /// The same for the clouds as they are before the plans.
    pub(crate) fn analyse_before(&self) -> anyhow::Result<Analysis> {
        let policies = &self.policies;
        let mut before =
            checks::analyse(&self.models_before()?, &|of| policies.assumptions(of), &self.evidence()?);
        policies.regrade(&mut before);
        Ok(before)
    }
}
