//! What a team has decided: severities, waivers, assumptions and further needs, from `willjoin.toml`.

mod discover;
mod file;
mod judge;
mod layers;
mod scope;

use std::collections::BTreeMap;

use jiff::civil::Date;
use wildmatch::WildMatch;
use willjoin_analyzer::checks::extra_needs::ExtraNeed;
use willjoin_analyzer::sim::assumption::Assumption;
use willjoin_model::{Finding, Origin, Severity};

pub(crate) use self::scope::Policies;
use crate::proposal::Proposal;

/// The layers that govern one directory, merged.
#[derive(Clone, Default)]
struct Policy {
    /// The name of each layer's file.
    files: Vec<String>,
    severities: BTreeMap<String, Severity>,
    waivers: Vec<Waiver>,
    /// Those in force, and where each local one is written.
    assumptions: Vec<(Assumption, Option<Origin>)>,
    needs: Vec<ExtraNeed>,
    clusters: Vec<Proposal>,
    deployments: Vec<willjoin_arm::Deployment>,
    /// What is wrong with the policy itself, short of an error.
    findings: Vec<Finding>,
}

#[derive(Clone)]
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
