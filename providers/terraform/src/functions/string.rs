//! Functions of strings and paths.

use unicode_segmentation::UnicodeSegmentation;
use willjoin_records::Part;

use crate::config::clean;
use crate::limits::{TEXT_BYTES, VALUE_ELEMENTS};
use crate::term::{Outcome, Term, Text};

pub(super) fn call(name: &str, arguments: &[Term]) -> Outcome<Option<Term>> {
    Ok(Some(match (name, arguments) {
        ("basename", [path]) => base_name(&path.string()?).into(),
        ("dirname", [path]) => {
            let path = path.string()?;
            clean(path.get(..path.rfind('/').map_or(0, |slash| slash + 1)).unwrap_or_default().as_ref())
                .into()
        }
        ("chomp", [text]) => trim_ends(text, |start| start, |end| end.trim_end_matches(['\r', '\n']))?,
        ("trimspace", [text]) => trim_ends(text, str::trim_start, str::trim_end)?,
        ("indent", [width, text]) => indent(width.natural()?, text)?,
        ("join", [separator, lists @ ..]) if !lists.is_empty() => join(separator, lists)?,
        // Go maps one character to one, so `ß` stays as it is.
        ("lower", [text]) => {
            text.string()?.chars().map(|one| single(one.to_lowercase(), one)).collect::<String>().into()
        }
        ("upper", [text]) => {
            text.string()?.chars().map(|one| single(one.to_uppercase(), one)).collect::<String>().into()
        }
        ("title", [text]) => title(&text.string()?).into(),
        ("split", [separator, text]) => split(&separator.string()?, &text.string()?)?,
        ("startswith", [text, prefix]) => text.string()?.starts_with(&*prefix.string()?).into(),
        ("endswith", [text, suffix]) => text.string()?.ends_with(&*suffix.string()?).into(),
        ("strcontains", [text, part]) => text.string()?.contains(&*part.string()?).into(),
        ("strrev", [text]) => text.string()?.graphemes(true).rev().collect::<String>().into(),
        ("substr", [text, offset, length]) => {
            substring(&text.string()?, offset.integer()?, length.integer()?).into()
        }
        ("trim", [text, cut]) => {
            let cut = cut.string()?;
            text.string()?.trim_matches(|character| cut.contains(character)).into()
        }
        ("trimprefix", [text, prefix]) => {
            let text = text.string()?;
            text.strip_prefix(&*prefix.string()?).unwrap_or(&text).into()
        }
        ("trimsuffix", [text, suffix]) => {
            let text = text.string()?;
            text.strip_suffix(&*suffix.string()?).unwrap_or(&text).into()
        }
        _ => return Ok(None),
    }))
}

fn base_name(path: &str) -> &str {
    match path.split('/').rfind(|part| !part.is_empty()) {
        Some(last) => last,
        None if path.is_empty() => ".",
        None => "/",
    }
}

/// Trims a string, or the known ends of a template. A symbol is taken to have no white space around it.
fn trim_ends(value: &Term, start: fn(&str) -> &str, end: fn(&str) -> &str) -> Outcome {
    let mut whole = Text::default();
    whole.push(value)?;
    let parts = match whole.finish() {
        Term::Template(parts) => parts,
        Term::Pending(_) => return Ok(value.clone()),
        other => return Ok(end(start(&other.string()?)).into()),
    };
    let mut trimmed = Text::default();
    for (position, part) in parts.iter().enumerate() {
        match part {
            Part::Text(text) if position == 0 => trimmed.push_str(start(text))?,
            Part::Text(text) if position + 1 == parts.len() => trimmed.push_str(end(text))?,
            _ => trimmed.push_part(part)?,
        }
    }
    Ok(trimmed.finish())
}

/// A symbol is taken to be one line.
fn indent(width: usize, value: &Term) -> Outcome {
    let padding = " ".repeat(width.min(TEXT_BYTES + 1));
    let mut whole = Text::default();
    whole.push(value)?;
    let parts = match whole.finish() {
        Term::Template(parts) => parts,
        other => [Part::Text(other.string()?)].into(),
    };
    let mut indented = Text::default();
    for part in parts.iter() {
        let Part::Text(text) = part else {
            indented.push_part(part)?;
            continue;
        };
        for line in text.split_inclusive('\n') {
            indented.push_str(line)?;
            indented.push_str(if line.ends_with('\n') { &padding } else { "" })?;
        }
    }
    Ok(indented.finish())
}

fn join(separator: &Term, lists: &[Term]) -> Outcome {
    let lists = lists.iter().map(|list| list.sequence()?.ordered()).collect::<Outcome<Vec<_>>>()?;
    let items: Vec<&Term> = lists.into_iter().flatten().collect();
    // `join("", resource[*].id)` is the old way to say "the id, if there is one".
    if let [only @ Term::Pending(_)] = items.as_slice() {
        return Ok(Term::clone(only));
    }
    let mut text = Text::default();
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            text.push(separator)?;
        }
        text.push(item)?;
    }
    Ok(text.finish())
}

fn single(mut mapped: impl ExactSizeIterator<Item = char>, original: char) -> char {
    if mapped.len() == 1 { mapped.next().unwrap_or(original) } else { original }
}

fn title(text: &str) -> String {
    let separates = |one: char| {
        if one.is_ascii() { !one.is_ascii_alphanumeric() && one != '_' } else { one.is_whitespace() }
    };
    let previous = std::iter::once(' ').chain(text.chars());
    text.chars()
        .zip(previous)
        .map(|(one, before)| if separates(before) { single(one.to_uppercase(), one) } else { one })
        .collect()
}

fn split(separator: &str, text: &str) -> Outcome {
    let pieces = text.split(separator).filter(|piece| !separator.is_empty() || !piece.is_empty());
    Term::list(pieces.take(VALUE_ELEMENTS).map(Term::from)).within_limits()
}

fn substring(text: &str, offset: i64, length: i64) -> String {
    let start = if offset < 0 { offset + text.graphemes(true).count() as i64 } else { offset };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    text.graphemes(true).skip(usize::try_from(start).unwrap_or(0)).take(length).collect()
}
