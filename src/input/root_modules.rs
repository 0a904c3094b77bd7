//! Finds the root modules that no input is a plan for, and evaluates their sources.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
use willjoin_kubernetes::cluster_kinds;
use willjoin_records::{Contents, File, FileKind, Source};
use willjoin_terraform::{Declared, RootSources, Surroundings};

use super::states;

/// Sources below a directory of one of these names are a library's, or copies.
const LIBRARIES: [&str; 7] =
    [".terragrunt-cache", "_modules", "example", "examples", "modules", "test", "tests"];

/// The sources of one directory.
struct Folder<'f> {
    path: &'f Path,
    real: PathBuf,
    files: Vec<&'f File>,
    declared: Vec<Declared>,
    /// What does not parse may still name a cluster's type.
    unparsed_cluster: Option<String>,
    is_library: bool,
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Adds a source for each root module among `others`. Beside plans, that is only one with a cluster.
pub(super) fn add(
    contents: &mut Contents,
    read: &[(File, FileKind)],
    others: &[File],
    (tops, source_dir): (&[PathBuf], Option<&Path>),
    surroundings: &Surroundings<'_>,
) -> anyhow::Result<Vec<File>> {
    let documents = states::documents(contents, read);
    let plans: Vec<_> = documents.iter().copied().filter(|own| own.is_plan()).collect();
    let homes = plans
        .iter()
        .flat_map(|plan| contents.files_of(*plan))
        .map(File::directory)
        .chain(source_dir.filter(|_| !plans.is_empty()));
    let modules = plans
        .iter()
        .flat_map(|plan| plan.source_files())
        .filter_map(|file| Some(real(Path::new(&file)).parent()?.to_owned()));
    let planned: HashSet<_> = homes.map(real).chain(modules).collect();
    let with_sources: HashSet<_> = sources_among(others).map(|file| real(file.directory())).collect();
    let mut roots = folders(others, tops, &planned)?;
    let called: HashSet<_> = roots.iter().flat_map(Folder::calls).collect();
    roots.retain(|folder| !called.contains(&folder.real));
    if !documents.is_empty() || roots.iter().any(|folder| !folder.is_library) {
        roots.retain(|folder| !folder.is_library);
    }
    // An artefact, kept away from its sources, stands for one root module.
    let mut unmatched = plans.clone();
    roots.retain(|folder| {
        let Some(block) = folder.cluster() else { return plans.is_empty() };
        let is_its = |plan: &&dyn Source| {
            let mut homes = contents.files_of(*plan).map(|file| real(file.directory()));
            plan.declares(&block)
                && homes.any(|home| !with_sources.contains(&home) || folder.real.starts_with(home))
        };
        unmatched.iter().position(is_its).map(|position| unmatched.remove(position)).is_none()
    });

    let mut states: Vec<_> =
        documents.iter().filter(|own| !own.is_plan()).map(|own| own.name().to_owned()).collect();
    let loaded = roots
        .iter()
        .map(|folder| Ok((folder, RootSources::load(folder.path)?)))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let mut first_files = Vec::new();
    for (folder, sources) in loaded {
        let is_its = |state: &&dyn Source| {
            let mut homes = contents.files_of(*state).map(|file| real(file.directory()));
            let is_elsewhere = |home: &Path| {
                home.ancestors()
                    .find(|own| with_sources.contains(*own))
                    .is_some_and(|own| own != folder.real && roots.iter().any(|root| root.real == own))
            };
            states.iter().any(|name| name == state.name())
                && sources.is_source_of(*state)
                && homes.any(|home| !is_elsewhere(&home))
        };
        let own: Vec<_> = contents
            .sources
            .iter()
            .map(|own| &**own)
            .filter(is_its)
            .map(|state| state.name().to_owned())
            .collect();
        // Each of several workspaces has variables of its own, which the sources do not show.
        if own.len() > 1 {
            continue;
        }
        states.retain(|name| !own.contains(name));
        let state = contents.sources.iter().position(|source| own.iter().any(|name| name == source.name()));
        let module =
            sources.evaluate(surroundings, state.map(|position| contents.sources.remove(position)))?;
        let first = folder.files.first().map(|file| (*file).clone());
        contents.origins.extend(first.clone().map(|file| (module.name().to_owned(), file)));
        first_files.extend(first);
        contents.sources.push(Box::new(module));
    }
    Ok(first_files)
}

fn sources_among(files: &[File]) -> impl Iterator<Item = &File> {
    files.iter().filter(|file| file.path.is_some() && willjoin_terraform::is_source(file.file_name()))
}

fn folders<'f>(
    files: &'f [File],
    tops: &[PathBuf],
    planned: &HashSet<PathBuf>,
) -> anyhow::Result<Vec<Folder<'f>>> {
    let mut by_directory: BTreeMap<&Path, Vec<&File>> = BTreeMap::new();
    sources_among(files).for_each(|file| by_directory.entry(file.directory()).or_default().push(file));
    let mut all = Vec::new();
    for (path, files) in by_directory.into_iter().filter(|(path, _)| !planned.contains(&real(path))) {
        let below_top = tops
            .iter()
            .find_map(|top| path.strip_prefix(top.strip_prefix(".").unwrap_or(top)).ok())
            .unwrap_or(path);
        let is_library = below_top.iter().any(|part| LIBRARIES.iter().any(|name| part == *name));
        let mut folder = Folder {
            path,
            real: real(path),
            files,
            declared: Vec::new(),
            unparsed_cluster: None,
            is_library,
        };
        for file in &folder.files {
            let text = willjoin_text::read_text(Path::new(&file.name), willjoin_text::MAX_BYTES)
                .with_context(|| file.name.clone())?;
            match willjoin_terraform::declared_in(&file.name, &text) {
                Some(declared) => folder.declared.extend(declared),
                None => {
                    folder.unparsed_cluster = folder
                        .unparsed_cluster
                        .or(text.split('"').find(|word| cluster_kinds::is_type(word)).map(str::to_owned))
                }
            }
        }
        all.push(folder);
    }
    Ok(all)
}

impl Folder<'_> {
    fn calls(&self) -> impl Iterator<Item = PathBuf> {
        let local = self.declared.iter().filter_map(|own| match own {
            Declared::Module { source, .. } if source.starts_with('.') => Some(real(&self.path.join(source))),
            _ => None,
        });
        local.filter(|own| *own != self.real)
    }

    /// The address of a block that makes a cluster or nodes.
    fn cluster(&self) -> Option<String> {
        self.declared.iter().find_map(cluster_block).or_else(|| self.unparsed_cluster.clone())
    }
}

fn cluster_block(declared: &Declared) -> Option<String> {
    match declared {
        Declared::Resource { kind, name, api_type } => {
            let is_cluster =
                cluster_kinds::is_type(kind) || api_type.as_deref().is_some_and(cluster_kinds::is_api_type);
            is_cluster.then(|| format!("{kind}.{name}"))
        }
        Declared::Module { name, source } => {
            cluster_kinds::is_module(source).then(|| format!("module.{name}"))
        }
    }
}
