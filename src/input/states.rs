//! States that stand where a plan was meant.

use anyhow::bail;
use willjoin_records::{Contents, File, FileKind, Source};

use super::unreadable::{self, HOW_TO_PLAN};

const NO_PLAN_FILE: &str = "`terraform show -json` was probably run without the plan file";

/// The sources that are Terraform's plans and states.
pub(super) fn documents<'c>(contents: &'c Contents, read: &[(File, FileKind)]) -> Vec<&'c dyn Source> {
    let is_manifest = |file: &File| {
        read.iter().any(|(own, kind)| {
            own.name == file.name
                && matches!(kind, FileKind::NodeFile | FileKind::InstallerFile | FileKind::Template)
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
