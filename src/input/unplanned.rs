//! Terraform inputs that stand where a plan was meant: sources that nobody planned, and states.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use willjoin_kubernetes::cluster_kinds;
use willjoin_records::{Contents, File, FileKind, Source};
use willjoin_terraform::Declared;

use super::unreadable::{self, HOW_TO_PLAN};

/// Sources below a directory of one of these names are a library's, or copies. No plan is made in them.
const LIBRARIES: [&str; 7] =
    [".terragrunt-cache", "_modules", "example", "examples", "modules", "test", "tests"];

const NO_PLAN_FILE: &str = "`terraform show -json` was probably run without the plan file";

/// The sources that are Terraform's plans and states.
pub(super) fn documents<'c>(contents: &'c Contents, read: &[(File, FileKind)]) -> Vec<&'c dyn Source> {
    let is_manifest = |file: &File| {
        read.iter().any(|(own, kind)| {
            own.name == file.name && matches!(kind, FileKind::NodeFile | FileKind::InstallerFile)
        })
    };
    contents
        .sources
        .iter()
        .map(|source| &**source)
        .filter(|source| !contents.files_of(*source).any(is_manifest))
        .collect()
}

/// Refuses a state that is named as a plan, and an empty one unless it is named as a state and is not alone.
pub(super) fn refuse_states(
    documents: &[&dyn Source],
    contents: &Contents,
    has_other_inputs: bool,
) -> anyhow::Result<()> {
    let is_empty = |source: &dyn Source| !source.is_plan() && source.headers().is_empty();
    let is_all = !has_other_inputs && documents.iter().all(|source| is_empty(*source));
    for source in documents.iter().copied().filter(|source| !source.is_plan()) {
        let what = if is_empty(source) { "an empty state" } else { "a state" };
        let is_misplaced = |file: &&File| {
            is_all
                || unreadable::is_named_as_plan(file)
                || is_empty(source) && !file.file_name().to_lowercase().contains("state")
        };
        if let Some(file) = contents.files_of(source).find(is_misplaced) {
            bail!("{}: it is {what}, not a plan: {NO_PLAN_FILE}\n{HOW_TO_PLAN}", file.name);
        }
    }
    Ok(())
}

/// The error for `--only-new` when `name` and the other inputs only say what exists.
pub(crate) fn nothing_to_compare(name: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "{name}: --only-new needs a plan, and the inputs hold none: {NO_PLAN_FILE}; \
        to compare with an earlier run, use --baseline\n{HOW_TO_PLAN}"
    )
}

/// Refuses sources among `others` that declare a cluster, unless one of the documents is theirs.
pub(super) fn refuse_sources(
    others: &[File],
    documents: &[&dyn Source],
    contents: &Contents,
    source_dir: Option<&Path>,
    tops: &[PathBuf],
) -> anyhow::Result<()> {
    let mut by_directory: BTreeMap<&Path, Vec<&File>> = BTreeMap::new();
    for file in
        others.iter().filter(|file| file.path.is_some() && willjoin_terraform::is_source(file.file_name()))
    {
        by_directory.entry(file.directory()).or_default().push(file);
    }
    if by_directory.is_empty() {
        return Ok(());
    }
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let homes =
        documents.iter().flat_map(|source| contents.files_of(*source)).map(File::directory).chain(source_dir);
    let sources = documents.iter().flat_map(|source| source.source_files());
    let modules = sources.filter_map(|source| Some(real(Path::new(&source)).parent()?.to_owned()));
    let planned: HashSet<PathBuf> = homes.map(real).chain(modules).collect();
    let with_sources: HashSet<PathBuf> = by_directory.keys().map(|directory| real(directory)).collect();
    // An artefact, kept away from its sources, stands for one root module.
    let mut unmatched = documents.to_vec();
    for (directory, files) in by_directory {
        let below_top = tops.iter().find_map(|top| directory.strip_prefix(top).ok()).unwrap_or(directory);
        let is_library = below_top.iter().any(|part| LIBRARIES.iter().any(|name| part == *name));
        if planned.contains(&real(directory)) || is_library && !documents.is_empty() {
            continue;
        }
        let Some((file, block)) = first_cluster(&files)? else { continue };
        let is_its = |source: &&dyn Source| {
            let mut homes = contents.files_of(*source).map(|file| real(file.directory()));
            source.declares(&block)
                && homes.any(|home| !with_sources.contains(&home) || real(directory).starts_with(home))
        };
        match unmatched.iter().position(is_its) {
            Some(position) => drop(unmatched.remove(position)),
            None => bail!(
                "{}: it declares {block}, and no input is a plan for it; plan it, or name the inputs to check\n{HOW_TO_PLAN}",
                file.name
            ),
        }
    }
    Ok(())
}

/// A file that declares a cluster or nodes, and the address of that block.
fn first_cluster<'f>(files: &[&'f File]) -> anyhow::Result<Option<(&'f File, String)>> {
    for file in files {
        let text = willjoin_text::read_text(Path::new(&file.name), willjoin_text::MAX_BYTES);
        let text = text.with_context(|| file.name.clone())?;
        let block = match willjoin_terraform::declared_in(&file.name, &text) {
            Some(declared) => declared.iter().find_map(cluster_block),
            // What does not parse may still name the type.
            None => text.split('"').find(|word| cluster_kinds::is_type(word)).map(str::to_owned),
        };
        if let Some(block) = block {
            return Ok(Some((file, block)));
        }
    }
    Ok(None)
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
