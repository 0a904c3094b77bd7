//! The account of a run's files: which were read, and which input each object comes from.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use willjoin_model::Model;
use willjoin_records::{File, FileKind, Record, Source};

use crate::files::{FileRead, Files};
use crate::policy::Policies;

#[derive(Clone)]
pub(crate) struct Account {
    /// The name of the first input.
    pub(crate) first: String,
    pub(super) read: Vec<(File, FileKind)>,
    /// Those that were read without being given.
    pub(super) found: Vec<(File, FileKind)>,
    pub(super) passed_over: Vec<File>,
    /// The files of each source and scope, by its name.
    pub(super) origins: Vec<(String, File)>,
    pub(super) source_dir: Option<PathBuf>,
}

impl Account {
    /// The directory whose configuration governs an input. A plan that is kept apart from its sources may lie in a
    /// folder that anybody can write to, so theirs counts.
    fn home<'a>(&'a self, file: &'a File) -> &'a Path {
        let is_plan = |(own, kind): &(File, FileKind)| {
            own.name == file.name && matches!(kind, FileKind::Plan | FileKind::SavedPlan)
        };
        self.source_dir.as_deref().filter(|_| self.read.iter().any(is_plan)).unwrap_or(file.directory())
    }

    /// With no file, that is the working directory.
    pub(crate) fn homes(&self) -> BTreeSet<&Path> {
        let subjects = self
            .read
            .iter()
            .filter(|(_, kind)| !matches!(kind, FileKind::ProbeResult | FileKind::ProbeTargets));
        let homes: BTreeSet<_> = subjects.map(|(file, _)| self.home(file)).collect();
        if homes.is_empty() { [self.source_dir.as_deref().unwrap_or(Path::new("."))].into() } else { homes }
    }

    /// Tells the policies where each object comes from.
    pub(crate) fn place(&self, policies: &mut Policies, records: &[Record<'_>], models: &[Model]) {
        self.origins.iter().for_each(|(name, file)| policies.place(name, self.home(file)));
        records.iter().for_each(|record| policies.place_like(&record.origin().id, record.source.name()));
        for (file, _) in
            self.read.iter().filter(|(_, kind)| matches!(kind, FileKind::NodeFile | FileKind::InstallerFile))
        {
            policies.place(&file.name, file.directory());
        }
        let of_clouds = models.iter().filter(|model| model.cloud.is_some());
        for origin in of_clouds.flat_map(|model| &model.clusters).map(|cluster| &cluster.origin) {
            origin.location.iter().for_each(|location| policies.place_like(&origin.id, &location.file));
        }
    }

    pub(crate) fn files(&self, sources: &[Box<dyn Source>], policies: &Policies) -> Files {
        let inputs = self.read.iter().chain(&self.found).map(|(file, kind)| (file.name.clone(), *kind));
        let sources =
            sources.iter().flat_map(|source| source.source_files()).map(|name| (name, FileKind::Source));
        let configuration = policies.files().map(|name| (name.clone(), FileKind::Configuration));
        let read: BTreeSet<_> =
            inputs.chain(sources).chain(configuration).map(|(name, kind)| FileRead { name, kind }).collect();
        let (real, others) = (|name: &str| Path::new(name).canonicalize().ok(), &self.passed_over);
        let used: HashSet<_> =
            read.iter().filter(|_| !others.is_empty()).filter_map(|file| real(&file.name)).collect();
        let passed_over =
            others.iter().filter(|file| real(&file.name).is_none_or(|file| !used.contains(&file))).count();
        Files { read: read.into_iter().collect(), passed_over }
    }
}
