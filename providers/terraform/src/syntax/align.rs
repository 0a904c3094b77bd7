//! The part of `terraform fmt` that an edit can disturb: the columns of `=` and of trailing comments.

use std::sync::LazyLock;

use regex::Regex;

/// A line in the cells that are aligned. A heredoc's text belongs to the line that opens it.
#[derive(Default)]
struct Row {
    lead: String,
    assignment: Option<String>,
    comment: Option<String>,
    /// Its line break, and the lines that follow it unformatted.
    tail: String,
}

/// `after`, aligned if it is a Terraform file that was aligned `before` an edit.
pub fn realigned(name: &str, before: &str, after: String) -> String {
    let is_native = [".tf", ".tofu", ".tfvars"].iter().any(|end| name.ends_with(end));
    if is_native && aligned(before) == before { aligned(&after) } else { after }
}

pub(crate) fn aligned(text: &str) -> String {
    let mut rows = rows(text);
    join_column(&mut rows, |row| &mut row.assignment);
    join_column(&mut rows, |row| &mut row.comment);
    rows.into_iter().map(|row| row.lead + &row.tail).collect()
}

/// Puts a cell after each row's lead, in one column for neighbours that all have it.
fn join_column(rows: &mut [Row], cell: fn(&mut Row) -> &mut Option<String>) {
    let mut cells: Vec<_> = rows.iter_mut().map(|row| (cell(row).take(), &mut row.lead)).collect();
    for run in cells.chunk_by_mut(|a, b| a.0.is_some() && b.0.is_some()) {
        let width = run.iter().map(|(_, lead)| lead.chars().count()).max().unwrap_or(0);
        for (cell, lead) in run {
            if let Some(cell) = cell {
                **lead = format!("{lead:width$} {cell}");
            }
        }
    }
}

fn rows(text: &str) -> Vec<Row> {
    let (mut rows, mut lines) = (Vec::new(), text.split_inclusive('\n'));
    while let Some(whole) = lines.next() {
        let line = whole.trim_end_matches(['\r', '\n']);
        let (mut row, last) = cells(line);
        row.tail = whole.strip_prefix(line).unwrap_or_default().to_owned();
        for next in lines.by_ref().take(if last.is_some() { usize::MAX } else { 0 }) {
            row.tail += next;
            if last.is_some_and(|last| next.trim() == last || last == "*/" && next.contains(last)) {
                break;
            }
        }
        rows.push(row);
    }
    rows
}

/// Also what ends the heredoc or the comment that the line opens.
fn cells(line: &str) -> (Row, Option<&str>) {
    const STRING: &str = r#""(?:\\.|[$%]\{(?:"(?:\\.|[^"\\])*"|[^"}])*\}|[^"\\])*""#;
    static TOKENS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(&format!(r"{STRING}|/\*.*?\*/|/\*.*|(?:#|//).*|<<-?[\w-]+$|[=!<>]=|=>|[=(\[{{}}\])]")).ok()
    });
    let (mut sign, mut open, mut comment, mut last) = (None, 0_i32, line.len(), None);
    for token in TOKENS.iter().flat_map(|tokens| tokens.find_iter(line)) {
        match token.as_str() {
            "=" if sign.is_none() => (sign, open) = (Some(token.start()), 0),
            "(" | "[" | "{" => open += 1,
            ")" | "]" | "}" => open -= 1,
            own if own.starts_with("<<") => (open, last) = (0, Some(own.trim_start_matches(['<', '-']))),
            own if own.starts_with("/*") => last = (!own.ends_with("*/")).then_some("*/"),
            own if own.starts_with(['#', '/']) => comment = token.start(),
            _ => {}
        }
    }
    let (code, comment) =
        line.split_at_checked(comment).filter(|(code, _)| !code.trim().is_empty()).unwrap_or((line, ""));
    let comment = (!comment.is_empty()).then(|| comment.to_owned());
    let code = if comment.is_some() { code.trim_end() } else { code };
    // A value that goes on in the next line takes no part.
    let parts = sign.filter(|_| open == 0).and_then(|sign| code.split_at_checked(sign));
    let lead = parts.map_or(code, |(lead, _)| lead.trim_end()).to_owned();
    (Row { lead, assignment: parts.map(|(_, own)| own.to_owned()), comment, ..Row::default() }, last)
}

#[test]
fn neighbours_share_their_columns() {
    let before = "a = 1 # x\nlong = \"#=\" # y\nmap = {\n  b = <<E\nc = 1\ndd = 2\nE\n  eee = 1\n}\n";
    let after = "a    = 1    # x\nlong = \"#=\" # y\nmap = {\n  b   = <<E\nc = 1\ndd = 2\nE\n  eee = 1\n}\n";
    assert_eq!(aligned(before), after);
    assert_eq!(realigned("a.tf", before, before.to_owned()), before);
}
