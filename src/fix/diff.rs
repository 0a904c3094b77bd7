//! The difference between two texts, by lines.

use similar::{DiffTag, TextDiff};
use willjoin_model::LineEdit;

/// Git ends a line at `\n` alone.
fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// With as much context as can be shown. `git apply` needs a line of it, so with less there is no diff.
pub(super) fn unified(
    name: &str,
    before: &str,
    after: &str,
    may_show: impl Fn(&str) -> bool,
) -> Option<String> {
    let (old, new) = (lines(before), lines(after));
    let diff = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
    let hunks = (1..=3)
        .rev()
        .map(|radius| diff.unified_diff().context_radius(radius).to_string())
        .find(|own| may_show(own))?;
    let name =
        Some(name).filter(|own| !own.contains(|own: char| own.is_control() || matches!(own, '"' | '\\')))?;
    let end = if name.contains(' ') { "\t" } else { "" };
    Some(format!("diff --git a/{name} b/{name}\n--- a/{name}{end}\n+++ b/{name}{end}\n{hunks}"))
}

pub(super) fn edits(name: &str, before: &str, after: &str) -> Vec<LineEdit> {
    let (old, new) = (lines(before), lines(after));
    let changes = TextDiff::from_slices(&old, &new)
        .ops()
        .to_vec()
        .into_iter()
        .filter(|own| own.tag() != DiffTag::Equal);
    let edit = |change: similar::DiffOp| LineEdit {
        file: name.to_owned(),
        start_line: change.old_range().start + 1,
        end_line: change.old_range().end + 1,
        text: new.get(change.new_range()).unwrap_or_default().concat(),
    };
    changes.map(edit).collect()
}

/// The changes of all the drafts. `None` if two differ on the same lines, or on neighbouring ones.
pub(super) fn merged<'t>(before: &str, drafts: impl Iterator<Item = &'t str>) -> Option<String> {
    let all: std::collections::BTreeSet<_> = drafts.flat_map(|own| edits("", before, own)).collect();
    let (old, mut text, mut next) = (lines(before), String::new(), None);
    for LineEdit { start_line, end_line, text: new, .. } in all {
        text += &old
            .get(next.unwrap_or(0)..start_line - 1)
            .filter(|own| next.is_none() || !own.is_empty())?
            .concat();
        text += &new;
        next = Some(end_line - 1);
    }
    Some(text + &old.get(next.unwrap_or(0)..)?.concat())
}

#[test]
fn drafts_merge_unless_they_touch() {
    assert_eq!(merged("a\nb\nc\n", ["A\nb\nc\n", "a\nb\n", "a\nb\n"].into_iter()).unwrap(), "A\nb\n");
    assert_eq!(merged("a\nb\n", ["A\nb\n", "a\nB\n"].into_iter()), None);
}
