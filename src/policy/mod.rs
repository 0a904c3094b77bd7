//! What a team has decided: severities, waivers, assumptions and further needs, from `willjoin.toml`.

mod discover;
mod file;
mod judge;
mod layers;
pub(crate) mod rules;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use wildmatch::WildMatch;
use willjoin_model::{Finding, Origin, Rule, Severity};

use crate::platform::{ExtraNeed, Proposal};
use crate::sim::assumption::Assumption;

/// Every layer of configuration, merged.
#[derive(Default)]
pub(crate) struct Policy {
    severities: BTreeMap<String, Severity>,
    waivers: Vec<Waiver>,
    /// Those in force, and where each local one is written.
    assumptions: Vec<(Assumption, Option<Origin>)>,
    pub(crate) needs: Vec<ExtraNeed>,
    pub(crate) clusters: Vec<Proposal>,
    /// What is wrong with the policy itself, short of an error.
    findings: Vec<Finding>,
}

struct Waiver {
    rule: WildMatch,
    resource: WildMatch,
    cluster: Option<WildMatch>,
    reason: String,
    expires: Option<Date>,
    origin: Origin,
    /// A central file's waivers serve many repositories, so one that is idle here is not stale.
    is_local: bool,
}

/// Where to look for configuration.
pub(crate) struct Search<'a> {
    /// The files of `--config`.
    pub(crate) given: &'a [PathBuf],
    /// The directories of the inputs.
    pub(crate) directories: &'a [&'a Path],
}

impl Policy {
    /// `rules` are the ids that a file may name. Waivers and assumptions hold through their last day.
    pub(crate) fn load(search: &Search<'_>, rules: &[&Rule], today: Date) -> anyhow::Result<Self> {
        layers::merge(discover::layers(search)?, rules, today)
    }

    pub(crate) fn assumptions(&self) -> Vec<Assumption> {
        self.assumptions.iter().map(|(assumption, _)| assumption.clone()).collect()
    }
}
