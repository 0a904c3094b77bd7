//! Which configuration governs what. A file governs only the inputs beneath it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use willjoin_analyzer::checks::extra_needs::ExtraNeed;
use willjoin_analyzer::sim::assumption::Assumption;
use willjoin_model::{Finding, Origin, Rule};

use super::{Policy, discover, layers};
use crate::proposal::Proposal;

/// The policies of a run: one for each set of files that some input lies beneath.
#[derive(Clone)]
pub(crate) struct Policies {
    pub(super) all: Vec<Policy>,
    by_directory: HashMap<PathBuf, usize>,
    /// By an object's id or a file's name. What is not here is governed by all.
    subjects: HashMap<String, BTreeSet<usize>>,
}

impl Policies {
    /// `given` are the files of `--config`, and `rules` the ids that a file may name. Waivers and assumptions
    /// hold through their last day.
    pub(crate) fn load(
        given: &[PathBuf],
        directories: &BTreeSet<&Path>,
        rules: &[&Rule],
        today: Date,
    ) -> anyhow::Result<Self> {
        let mut policies = Self { all: Vec::new(), by_directory: HashMap::new(), subjects: HashMap::new() };
        let mut chains = HashMap::new();
        for directory in directories {
            let found = discover::above(directory);
            let position = *chains.entry(found.clone()).or_insert(policies.all.len());
            if position == policies.all.len() {
                policies.all.push(layers::merge(discover::layers(given, &found)?, rules, today)?);
            }
            policies.by_directory.insert(directory.into(), position);
        }
        for (position, policy) in policies.all.iter().enumerate() {
            for cluster in &policy.clusters {
                policies.subjects.entry(cluster.name.clone()).or_default().insert(position);
            }
        }
        Ok(policies)
    }

    /// Whether the inputs differ in what governs them, so that each subject must be [placed](Self::place).
    pub(crate) fn differ(&self) -> bool {
        self.all.len() > 1
    }

    /// Records that an object or a file comes from an input in this directory.
    pub(crate) fn place(&mut self, subject: &str, directory: &Path) {
        self.subjects.entry(subject.to_owned()).or_default().extend(self.by_directory.get(directory));
    }

    /// Records that an object is governed as another subject is too.
    pub(crate) fn place_like(&mut self, subject: &str, other: &str) {
        if let Some(positions) = self.subjects.get(other).cloned() {
            self.subjects.entry(subject.to_owned()).or_default().extend(positions);
        }
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &String> {
        self.all.iter().flat_map(|policy| &policy.files)
    }

    /// The deployments of templates, each once.
    pub(crate) fn deployments(&self) -> Vec<willjoin_arm::Deployment> {
        let mut all = Vec::new();
        for deployment in self.all.iter().flat_map(|policy| &policy.deployments) {
            all.extend((!all.contains(deployment)).then(|| deployment.clone()));
        }
        all
    }

    /// The clusters to try, each once.
    pub(crate) fn clusters(&self) -> Vec<Proposal> {
        let mut seen = BTreeSet::new();
        let all = self.all.iter().flat_map(|policy| &policy.clusters);
        all.filter(|cluster| seen.insert(&cluster.origin)).cloned().collect()
    }

    /// What any of an object's policies asks for.
    pub(crate) fn needs(&self, of: &Origin) -> Vec<&ExtraNeed> {
        let mut seen = BTreeSet::new();
        let all = self.governing([&*of.id]).into_iter().flat_map(|policy| &policy.needs);
        all.filter(|need| seen.insert(&need.origin)).collect()
    }

    /// What all of an object's policies assume.
    pub(crate) fn assumptions(&self, of: &Origin) -> Vec<Assumption> {
        let governing = self.governing([&*of.id]);
        let is_shared = |assumption: &&Assumption| {
            governing
                .iter()
                .all(|policy| policy.assumptions.iter().any(|(own, _)| own.text == assumption.text))
        };
        let first = governing.iter().take(1).flat_map(|policy| &policy.assumptions);
        first.map(|(assumption, _)| assumption).filter(is_shared).cloned().collect()
    }

    /// The policies of a finding's node file, else of its clusters, else of its first cause.
    pub(super) fn of_finding(&self, finding: &Finding) -> Vec<&Policy> {
        let cause = finding.causes.first();
        // Node files of several directories form one cluster.
        let file = cause.and_then(|cause| cause.location.as_ref()).map(|location| &*location.file);
        match file.filter(|file| self.subjects.contains_key(*file)) {
            Some(file) => self.governing([file]),
            None if finding.clusters.is_empty() => self.governing([cause.map_or("", |cause| &cause.id)]),
            None => self.governing(finding.clusters.iter().map(|id| &**id)),
        }
    }

    fn governing<'s>(&self, subjects: impl IntoIterator<Item = &'s str>) -> Vec<&Policy> {
        let mut positions = BTreeSet::<usize>::new();
        for subject in subjects {
            match self.subjects.get(subject).filter(|own| !own.is_empty()) {
                Some(own) => positions.extend(own),
                None => positions.extend(0..self.all.len()),
            }
        }
        positions.into_iter().filter_map(|position| self.all.get(position)).collect()
    }
}
