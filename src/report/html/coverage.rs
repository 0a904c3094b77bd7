//! What was read of each subscription and region, so that an auditor sees what the verdict covers.

use maud::{Markup, html};

use crate::coverage::Coverage;
use crate::report::words::{self, plain};

const HEADINGS: [&str; 5] = ["Subscription or region", "From", "Read at", "Found", "Failed reads"];

/// The end of the page's summary. The table itself comes after all the findings.
pub(super) fn link(all: &[Coverage]) -> Markup {
    let whole = all.iter().filter(|coverage| is_whole(coverage)).count();
    html! {
        @if !all.is_empty() {
            " · " a href="#read" { (whole) " of " (all.len()) " subscriptions and regions read in full" }
        }
    }
}

/// Those that were not read in full come first.
pub(super) fn table(all: &[Coverage]) -> Markup {
    let mut all: Vec<_> = all.iter().collect();
    all.sort_by_key(|coverage| is_whole(coverage));
    super::table("read", &HEADINGS, &all.into_iter().map(row).collect::<Vec<_>>())
}

fn is_whole(coverage: &Coverage) -> bool {
    coverage.is_used && coverage.gaps.is_empty()
}

fn row(coverage: &Coverage) -> Markup {
    html! {
        tr {
            th scope="row" { (plain(&words::scope(coverage))) }
            td { (words::source(coverage)) }
            td { @if let Some(time) = coverage.taken_at { (time.strftime("%F %R UTC")) } }
            td class=[(!coverage.is_used).then_some("unknown")] { (words::found(coverage)) }
            td class=[coverage.gaps.first().map(|_| "unknown")] {
                @if coverage.gaps.is_empty() { "none" }
                @for (position, gap) in coverage.gaps.iter().enumerate() {
                    @if position > 0 { br; }
                    (plain(&gap.permission)) " (" (plain(&gap.reason)) ")"
                }
            }
        }
    }
}
