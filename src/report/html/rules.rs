//! The page of each rule that has a finding, so that the report explains itself offline.

use maud::{Markup, html};
use willjoin_analyzer::checks::Analysis;

use crate::manual::Example;
use crate::report::words;

pub(super) fn pages(analysis: &Analysis) -> Markup {
    html! {
        @for rule in words::rules(&analysis.issues) {
            div id={ "rule-" (rule.id) } class="page" {
                h3 { (rule.id) ": " (rule.summary) }
                p { (rule.explanation) }
                @if let Some(example) = Example::of(rule) {
                    p { (example.caption()) }
                    (super::diff(example.diff.lines()))
                    @if let Some(source) = &example.source { p { "Source: " a href=(source) rel="noreferrer" { (source) } } }
                }
            }
        }
    }
}
