//! Makes a substitution in the file of a finding, or in the sources that the text may come from.

use std::path::Path;

use regex::Regex;
use willjoin_records::{FileKind, Rewritten, Substitution};
use willjoin_text::Splice;

use super::trial::Trial;

const MOST_MATCHES: usize = 3;

/// One way for each match. Those from the finding's line on come first.
pub(super) fn ways(substitution: &Substitution, trial: &Trial) -> Vec<Vec<Rewritten>> {
    let Some(place) = &substitution.near.location else { return Vec::new() };
    let patterns: Vec<_> = substitution
        .patterns
        .iter()
        .filter_map(|(pattern, with)| Some((Regex::new(pattern).ok()?, with)))
        .collect();
    let sources = trial
        .estate
        .run
        .files
        .read
        .iter()
        .filter(|own| own.kind == FileKind::Source && *own.name != *place.file);
    let others = sources.filter(|own| {
        willjoin_terraform::is_source(
            Path::new(&*place.file).file_name().and_then(|own| own.to_str()).unwrap_or_default(),
        ) && !own.name.contains(".terraform/")
    });
    let in_file = |(name, line): (&str, usize)| {
        let text = trial.drafts.read(Path::new(name)).unwrap_or_default();
        let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let mut splices: Vec<Splice> = Vec::new();
        for (pattern, with) in &patterns {
            for found in pattern.captures_iter(&text) {
                let mut splice = Splice { range: found.get_match().range(), text: String::new() };
                found.expand(with, &mut splice.text);
                if splices
                    .iter()
                    .all(|own| own.range.end <= splice.range.start || splice.range.end <= own.range.start)
                {
                    splices.push(splice);
                }
            }
        }
        splices.retain(|own| text.get(own.range.clone()) != Some(&own.text));
        splices.sort_by_key(|own| (own.range.end <= start, own.range.start.abs_diff(start)));
        // A setting that stands twice, as in upper and lower case, may have to change in both places.
        let all = (splices.len() > 1).then(|| splices.clone());
        let ways = splices.into_iter().take(MOST_MATCHES).map(|own| vec![own]).chain(all);
        ways.filter_map(|own| {
            Some(vec![Rewritten {
                file: name.into(),
                before: text.clone(),
                after: Splice::apply(&text, own)?,
            }])
        })
        .collect::<Vec<_>>()
    };
    [(&*place.file, place.line as usize)]
        .into_iter()
        .chain(others.map(|own| (&*own.name, 1)))
        .flat_map(in_file)
        .collect()
}
