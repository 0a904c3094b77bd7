//! The account of a run's files: which were read, and which input each object comes from.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use willjoin_inventory::Reading;
use willjoin_model::Model;
use willjoin_terraform::Document;

use super::file::File;
use super::recognised::Recognised;
use crate::checks::files::{FileKind, FileRead, Files};
use crate::policy::Policies;

pub(super) struct Account<'a> {
    pub(super) recognised: &'a Recognised,
    pub(super) source_dir: Option<&'a Path>,
}

impl<'a> Account<'a> {
    /// The directory whose configuration governs an input. A plan that is kept apart from its sources may lie in a
    /// folder that anybody can write to, so theirs counts.
    fn home(&self, file: &'a File, kind: FileKind) -> &'a Path {
        self.source_dir
            .filter(|_| matches!(kind, FileKind::Plan | FileKind::SavedPlan))
            .unwrap_or(file.directory())
    }

    /// With no file, that is the working directory.
    pub(super) fn homes(&self) -> BTreeSet<&'a Path> {
        let is_evidence = |kind| matches!(kind, FileKind::ProbeResult | FileKind::ProbeTargets);
        let subjects = self.recognised.read.iter().filter(|(_, kind)| !is_evidence(*kind));
        let homes: BTreeSet<_> = subjects.map(|(file, kind)| self.home(file, *kind)).collect();
        if homes.is_empty() { [self.source_dir.unwrap_or(Path::new("."))].into() } else { homes }
    }

    /// Tells the policies where each object comes from. `files` are those of the first documents.
    pub(super) fn place(
        &self,
        policies: &mut Policies,
        documents: &[Document],
        files: &'a [Vec<File>],
        readings: &[Reading],
        models: &[Model],
    ) {
        for (position, document) in documents.iter().enumerate() {
            let kind = if document.is_plan() { FileKind::Plan } else { FileKind::State };
            for file in files.get(position).into_iter().flatten() {
                policies.place(document.name(), self.home(file, kind));
            }
            document
                .resources()
                .for_each(|resource| policies.place_like(&resource.origin().id, document.name()));
        }
        let of_kind = |wanted: FileKind| {
            self.recognised.read.iter().filter(move |(_, kind)| *kind == wanted).map(|(file, _)| file)
        };
        for reading in
            readings.iter().filter(|reading| reading.scope.source != willjoin_snapshot::Source::Live)
        {
            let name = &reading.scope.name;
            let snapshots = self.recognised.observed.snapshot_files.iter().filter(|(scope, _)| scope == name);
            for file in snapshots.map(|(_, file)| file).chain(of_kind(FileKind::Export)) {
                policies.place(name, file.directory());
            }
            reading.document.resources().for_each(|resource| policies.place_like(resource.address(), name));
        }
        for file in of_kind(FileKind::NodeFile).chain(of_kind(FileKind::InstallerFile)) {
            policies.place(&file.name, file.directory());
        }
        for origin in models.iter().flat_map(|model| &model.clusters).map(|cluster| &cluster.origin) {
            origin.location.iter().for_each(|location| policies.place_like(&origin.id, &location.file));
        }
    }

    /// `siblings` are the saved plans that were found beside their JSON.
    pub(super) fn files(&self, siblings: &[File], documents: &[Document], policies: &Policies) -> Files {
        let inputs = self.recognised.read.iter().map(|(file, kind)| (file.name.clone(), *kind));
        let saved = siblings.iter().map(|file| (file.name.clone(), FileKind::SavedPlan));
        let sources = documents.iter().flat_map(Document::source_files).map(|name| (name, FileKind::Source));
        let configuration = policies.files().map(|name| (name.clone(), FileKind::Configuration));
        let read = inputs
            .chain(saved)
            .chain(sources)
            .chain(configuration)
            .map(|(name, kind)| FileRead { name, kind });
        let read: BTreeSet<_> = read.collect();
        let real = |name: &str| Path::new(name).canonicalize().ok();
        let others = &self.recognised.passed_over;
        let used: HashSet<_> =
            read.iter().filter(|_| !others.is_empty()).filter_map(|file| real(&file.name)).collect();
        let passed_over =
            others.iter().filter(|file| real(&file.name).is_none_or(|file| !used.contains(&file))).count();
        Files { read: read.into_iter().collect(), passed_over }
    }
}
