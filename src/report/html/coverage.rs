//! What was read of each subscription and region, so that an auditor sees what the verdict covers.

use super::escape;
use crate::coverage::Coverage;
use crate::report::words;

const HEADINGS: [&str; 5] = ["Subscription or region", "From", "Read at", "Found", "Failed reads"];

/// The end of the page's summary. The table itself comes after all the findings.
pub(super) fn link(all: &[Coverage]) -> String {
    if all.is_empty() {
        return String::new();
    }
    let whole = all.iter().filter(|coverage| is_whole(coverage)).count();
    format!(" · <a href=\"#read\">{whole} of {} subscriptions and regions read in full</a>", all.len())
}

/// Those that were not read in full come first.
pub(super) fn table(all: &[Coverage]) -> String {
    let mut all: Vec<_> = all.iter().collect();
    all.sort_by_key(|coverage| is_whole(coverage));
    super::table("read", &HEADINGS, all.into_iter().map(row))
}

fn is_whole(coverage: &Coverage) -> bool {
    coverage.is_used && coverage.gaps.is_empty()
}

fn row(coverage: &Coverage) -> String {
    let gaps = coverage.gaps.iter().map(|gap| escape(&format!("{} ({})", gap.permission, gap.reason)));
    let gaps = match coverage.gaps.is_empty() {
        true => "<td>none</td>".to_owned(),
        false => format!("<td class=\"unknown\">{}</td>", gaps.collect::<Vec<_>>().join("<br>")),
    };
    format!(
        "<tr><th scope=\"row\">{}</th><td>{}</td><td>{}</td><td{}>{}</td>{gaps}</tr>\n",
        escape(&words::scope(coverage)),
        words::source(coverage),
        coverage.taken_at.map(|time| time.strftime("%F %R UTC").to_string()).unwrap_or_default(),
        if coverage.is_used { "" } else { " class=\"unknown\"" },
        words::found(coverage),
    )
}
