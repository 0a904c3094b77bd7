//! Changes to source text that keep its comments, indentation and line ends.

use std::ops::Range;

const INDENT: &str = "  ";

/// Text that takes the place of a range of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// The text on both sides of an offset.
fn around(text: &str, at: usize) -> (&str, &str) {
    text.split_at_checked(at).unwrap_or((text, ""))
}

fn line_start(text: &str, at: usize) -> usize {
    around(text, at).0.rfind('\n').map_or(0, |end| end + 1)
}

/// Where the line ends, before its break.
fn line_end(text: &str, at: usize) -> usize {
    at + around(text, at).1.lines().next().unwrap_or_default().len()
}

fn indent_at(text: &str, at: usize) -> &str {
    let line = around(text, line_start(text, at)).1;
    around(line, line.len() - line.trim_start_matches([' ', '\t']).len()).0
}

/// Indents all lines but the first.
pub fn indented(lines: &str, indent: &str) -> String {
    let (first, others) =
        lines.split_once('\n').map_or((lines, None), |(first, others)| (first, Some(others)));
    others.into_iter().flat_map(|own| own.split('\n')).fold(first.to_owned(), |all, line| {
        [&*all, "\n", if line.is_empty() { "" } else { indent }, line].concat()
    })
}

/// The lines, one level deeper and between two brackets.
pub fn enclosed(open: &str, lines: &str, close: &str) -> String {
    format!("{}\n{close}", indented(&format!("{open}\n{lines}"), INDENT))
}

fn is_blank_or_comment(line: &str) -> bool {
    line.trim().is_empty() || ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
}

impl Splice {
    pub fn replace(text: &str, range: Range<usize>, new: &str) -> Self {
        Self { text: indented(new, indent_at(text, range.start)), range }
    }

    /// Adds lines below a block or an item, as deep as it is.
    pub fn below(text: &str, sibling: Range<usize>, new: &str) -> Self {
        let end = line_end(text, sibling.end);
        Self { range: end..end, text: indented(&format!("\n{new}"), indent_at(text, sibling.start)) }
    }

    /// Takes a block or an item out, with its comma and any line that it leaves empty.
    pub fn remove(text: &str, Range { start, end }: Range<usize>) -> Self {
        let (before, after) = (around(text, start).0, around(text, end).1);
        let past_comma = after.trim_start_matches(' ').strip_prefix(',');
        let rest = past_comma.unwrap_or(after);
        let (lead, following) = (before.trim_end(), rest.trim_start());
        let is_alone = around(before, line_start(text, start)).1.trim().is_empty()
            && is_blank_or_comment(rest.lines().next().unwrap_or_default());
        let range = if past_comma.is_none() && lead.ends_with(',') && following.starts_with([']', '}']) {
            lead.len() - 1..end
        } else if is_alone {
            whole_lines(text, start, text.len() - rest.len())
        } else if lead.ends_with(['[', '{']) && following.starts_with([']', '}']) {
            lead.len()..text.len() - following.len()
        } else {
            start..text.len() - rest.trim_start_matches(' ').len()
        };
        Self { range, text: String::new() }
    }

    /// Adds an item between the brackets that `list` spans. `comma` ends an item that has a line of its own.
    pub fn add_item(
        text: &str,
        list: Range<usize>,
        last: Option<Range<usize>>,
        new: &str,
        comma: &str,
    ) -> Vec<Self> {
        let Some(last) = last else {
            let (inside, close) = (list.start + 1, list.end.saturating_sub(1));
            return vec![if line_end(text, inside) < close {
                Self::below(text, list.start..inside, &indented(&format!("{INDENT}{new}"), INDENT))
            } else if new.contains('\n') {
                Self::replace(text, inside..close, &enclosed("", new, ""))
            } else {
                Self::replace(text, inside..close, new)
            }];
        };
        if line_end(text, last.end) >= list.end {
            return vec![Self::replace(text, last.end..last.end, &format!(", {new}"))];
        }
        match around(text, last.end).1.trim_start_matches(' ').starts_with(',') {
            true => vec![Self::below(text, last, &format!("{new},"))],
            false => vec![Self::replace(text, last.end..last.end, comma), Self::below(text, last, new)],
        }
    }

    /// `None` if two of them overlap.
    pub fn apply(text: &str, mut splices: Vec<Self>) -> Option<String> {
        splices.sort_by_key(|own| (own.range.start, own.range.end));
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let (mut changed, mut copied) = (String::new(), 0);
        for Self { range, text: new } in splices {
            changed += text.get(copied..range.start)?;
            changed += &new.replace("\r\n", "\n").replace('\n', line_break);
            copied = range.end;
        }
        Some(changed + text.get(copied..)?)
    }
}

/// With one of the blank lines that set them apart.
fn whole_lines(text: &str, start: usize, end: usize) -> Range<usize> {
    let next_line =
        |at: usize| at + around(text, at).1.split_inclusive('\n').next().unwrap_or_default().len();
    let is_blank = |at: usize| around(text, at).1.lines().next().is_none_or(|line| line.trim().is_empty());
    let (start, end) = (line_start(text, start), next_line(end));
    let closes = around(text, end).1.trim_start().starts_with(['}', ']']);
    match start.checked_sub(1).map(|own| line_start(text, own)) {
        Some(above) if is_blank(above) && (is_blank(end) || closes) => above..end,
        None if is_blank(end) => start..next_line(end),
        _ => start..end,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(text: &str, part: &str) -> Range<usize> {
        text.find(part).map(|start| start..start + part.len()).unwrap()
    }

    #[test]
    fn what_is_removed_leaves_no_trace() {
        for (before, after) in [
            ("[a, X, b]", "[a, b]"),
            ("[a, X]", "[a]"),
            ("{ X }", "{}"),
            ("[\n  a,\n  X, # why\n]", "[\n  a,\n]"),
            ("[\n  a,\n  X\n]", "[\n  a\n]"),
            ("a\r\n\r\nX\r\n\r\nb\r\n", "a\r\n\r\nb\r\n"),
            ("X\n\nb\n", "b\n"),
            ("{\n  a\n\n  X\n}", "{\n  a\n}"),
        ] {
            assert_eq!(
                Splice::apply(before, vec![Splice::remove(before, span(before, "X"))]).unwrap(),
                after
            );
        }
    }

    #[test]
    fn an_item_is_added_in_the_style_of_its_list() {
        for (before, after) in [
            ("[]", "[X]"),
            ("[a]", "[a, X]"),
            ("[\r\n\ta, # why\r\n]", "[\r\n\ta, # why\r\n\tX,\r\n]"),
            ("[\n  a\n]", "[\n  a,\n  X\n]"),
            ("[ # none\n]", "[ # none\n  X\n]"),
        ] {
            let last = before.contains('a').then(|| span(before, "a"));
            assert_eq!(
                Splice::apply(before, Splice::add_item(before, 0..before.len(), last, "X", ",")).unwrap(),
                after
            );
        }
    }
}
