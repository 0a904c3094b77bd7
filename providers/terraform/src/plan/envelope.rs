//! Finds Terraform's JSON among the log lines that a CI wrapper prints around it.

/// The keys that can open a plan or a state, as Terraform orders them or as `jq --sort-keys` does.
const OPENING_KEYS: [&str; 8] = [
    "format_version",
    "terraform_version",
    "version",
    "applyable",
    "checks",
    "check_results",
    "configuration",
    "lineage",
];

/// The offset of the brace that opens the document.
pub(crate) fn start(text: &str) -> Option<usize> {
    let first = text.len() - text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']).len();
    let rest = text.get(first..)?;
    // A wrapper may log in JSON too, one short object to a line.
    let is_log_line = rest.split_once('\n').is_some_and(|(line, others)| {
        line.trim_end().ends_with('}') && !line.contains("\"terraform_version\"") && others.contains('{')
    });
    if rest.starts_with('{') && !is_log_line { Some(first) } else { openings(text).next() }
}

/// Whether the text after a document holds another.
///
/// GitHub's wrapper repeats its output in `::debug::` and `::set-output` lines, which do not count.
pub(super) fn holds_another(rest: &str) -> bool {
    rest.lines().any(|line| !line.starts_with("::") && line.contains("\"terraform_version\""))
}

fn openings(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices('{').map(|(offset, _)| offset).filter(|offset| {
        let key =
            text.get(offset + 1..).and_then(|rest| rest.trim_start().strip_prefix('"')?.split_once('"'));
        key.is_some_and(|(key, _)| OPENING_KEYS.contains(&key))
    })
}
