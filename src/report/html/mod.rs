//! One self-contained page. Only the search needs its script: the other filter is radio buttons and style rules.

mod coverage;
mod finding;
mod fleet;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use willjoin_analyzer::checks::Analysis;

use super::Run;
use super::words::{self, plain};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("search.js");

pub(super) fn report(analysis: &Analysis, run: &Run) -> String {
    let verdict = words::verdict(analysis.verdict());
    let summary = escape(&words::summary(analysis));
    let findings: String =
        analysis.issues.iter().enumerate().map(|(number, issue)| finding::article(number, issue)).collect();
    let appendices = words::appendices(analysis, run).map(|(title, items)| match title {
        words::READ => section(title, &coverage::table(&run.coverage)),
        _ => section(title, &list(&items)),
    });
    // No other script can run, whatever a name in the inputs holds.
    let script_hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'\">\n\
         <title>willjoin: {summary}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n\
         <header><h1>willjoin <span class=\"badge {verdict}\">{verdict}</span></h1><p>{summary}{}</p>\n{}</header>\n\
         <main>\n{}{}{}</main>\n<script type=\"module\">{SCRIPT}</script>\n</body>\n</html>\n",
        coverage::link(&run.coverage),
        filters(),
        section("Clusters", &fleet::table(analysis)),
        section("Findings", &findings),
        appendices.concat(),
    )
}

fn filters() -> String {
    let choices =
        [("all", "Everything"), ("error", "Errors"), ("unknown", "Unknowns"), ("warning", "Warnings")];
    let buttons = choices.map(|(id, label)| {
        let checked = if id == "all" { " checked" } else { "" };
        format!("<label><input type=\"radio\" name=\"show\" id=\"show-{id}\" value=\"{id}\"{checked}> {label}</label>")
    });
    format!(
        "<form role=\"search\" autocomplete=\"off\">\
         <input type=\"search\" name=\"search\" aria-label=\"Search\" placeholder=\"Cluster, rule or cause\" hidden>\
         <fieldset aria-label=\"Show\">{}</fieldset></form><output></output>",
        buttons.concat()
    )
}

fn section(title: &str, content: &str) -> String {
    if content.is_empty() {
        String::new()
    } else {
        format!("<section>\n<h2>{title}</h2>\n{content}</section>\n")
    }
}

/// A table that scrolls by itself, under headings that stay.
fn table(id: &str, headings: &[&str], rows: impl Iterator<Item = String>) -> String {
    let headings: String =
        headings.iter().map(|heading| format!("<th scope=\"col\">{heading}</th>")).collect();
    let rows: String = rows.collect();
    if rows.is_empty() {
        return rows;
    }
    format!(
        "<div id=\"{id}\" class=\"scroll\"><table>\n<thead><tr>{headings}</tr></thead>\n\
         <tbody>\n{rows}</tbody>\n</table></div>\n"
    )
}

fn list(items: &[String]) -> String {
    let items: String = items.iter().map(|item| format!("<li>{}</li>", escape(item))).collect();
    if items.is_empty() { items } else { format!("<ul>{items}</ul>\n") }
}

fn escape(text: &str) -> String {
    plain(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
