//! One self-contained page. Only the search needs its script: the other filter is radio buttons and style rules.

mod coverage;
mod finding;
mod fleet;
mod map;
mod rules;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};
use willjoin_analyzer::checks::Analysis;
use willjoin_analyzer::sim::Mark;

use super::Run;
use super::words::{self, plain};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("search.js");

pub(super) fn report(analysis: &Analysis, run: &Run) -> String {
    let (verdict, summary) = (words::verdict(analysis.verdict()), plain(&words::summary(analysis)));
    let findings = html! {
        @for (number, issue) in analysis.issues.iter().enumerate() { (finding::article(number, issue)) }
    };
    // No other script can run, whatever a name in the inputs holds.
    let script_hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    let policy = format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { "willjoin: " (summary) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { "willjoin " span class={ "badge " (verdict) } { (verdict) } }
                    p { (summary) (coverage::link(&run.coverage)) }
                    (filters())
                }
                main {
                    (section("Clusters", &fleet::table(analysis)))
                    (section("Findings", &findings))
                    @for (title, items) in words::appendices(analysis, run) {
                        (section(title, &if title == words::READ { coverage::table(&run.coverage) } else { list(&items) }))
                    }
                    (section("Rules", &rules::pages(analysis)))
                }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string() + "\n"
}

fn filters() -> Markup {
    let choices =
        [("all", "Everything"), ("error", "Errors"), ("unknown", "Unknowns"), ("warning", "Warnings")];
    html! {
        form role="search" autocomplete="off" {
            input type="search" name="search" aria-label="Search" placeholder="Cluster, rule or cause" hidden;
            fieldset aria-label="Show" {
                @for (id, text) in choices {
                    label { input type="radio" name="show" id={ "show-" (id) } value=(id) checked[id == "all"]; " " (text) }
                }
            }
        }
        output {}
    }
}

fn section(title: &str, content: &Markup) -> Markup {
    html! { @if !content.0.is_empty() { section { h2 { (title) } (content) } } }
}

/// A table that scrolls by itself, under headings that stay.
fn table(id: &str, headings: &[&str], rows: &[Markup]) -> Markup {
    html! {
        @if !rows.is_empty() {
            div id=(id) class="scroll" {
                table {
                    thead { tr { @for heading in headings { th scope="col" { (heading) } } } }
                    tbody { @for row in rows { (row) "\n" } }
                }
            }
        }
    }
}

fn list(items: &[String]) -> Markup {
    html! { @if !items.is_empty() { ul { @for item in items { li { (plain(item)) } } } } }
}

/// A mark's style, and its words unless all is well.
fn marking(mark: Mark) -> (&'static str, Option<&'static str>) {
    match mark {
        Mark::Ok => ("ok", None),
        Mark::Risk => ("warning", Some("at risk")),
        Mark::Unknown => ("unknown", Some("not known")),
        Mark::Drop => ("error", Some("dropped here")),
    }
}

fn diff<'l>(lines: impl Iterator<Item = &'l str>) -> Markup {
    html! {
        pre class="diff" {
            @for line in lines {
                @match line.chars().next() {
                    Some('+') => ins { (line) },
                    Some('-') => del { (line) },
                    _ => (line),
                }
                "\n"
            }
        }
    }
}
