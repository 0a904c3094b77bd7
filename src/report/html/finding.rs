//! One finding, with its packet's path drawn hop by hop.

use maud::{Markup, html};
use willjoin_analyzer::checks::{Flow, Issue};
use willjoin_analyzer::sim::Step;
use willjoin_model::Origin;

use super::{diff, map, marking};
use crate::report::policy_entries;
use crate::report::words::{self, plain};

pub(super) fn article(number: usize, issue: &Issue) -> Markup {
    let finding = &issue.finding;
    let severity = words::severity(finding.severity);
    let causes = finding.causes.iter().map(words::origin).collect::<Vec<_>>().join(" ");
    let search = plain(&format!("{} {} {causes}", finding.rule.id, finding.message));
    let only =
        issue.flows.first().and_then(|flow| flow.part.as_ref()).map(|part| ("only for", part.to_string()));
    html! {
        article id={ "finding-" (number) } class={ "has-" (severity) } data-search=(search) tabindex="-1" {
            h3 { span class={ "badge " (severity) } { (severity) } " " (plain(&finding.message)) }
            p class="rule" {
                "#" (number + 1) " · " a href={ "#rule-" (finding.rule.id) } { (finding.rule.id) }
                @if let Some(aside) = words::standing(&issue.standing) { " · " b { (plain(&aside)) } }
            }
            @if let Some(cause) = finding.causes.first() {
                p { code { (plain(&words::origin(cause))) } @if let Some(why) = &finding.label { ": " (plain(why)) } }
            }
            (source_lines(&finding.causes))
            @if let Some(flow) = issue.flows.first() { (map::figure(flow, &issue.path)) (path(flow, &issue.path)) }
            dl {
                @for (heading, text) in only.into_iter().chain(words::details(issue)) {
                    dt { (heading) } dd { (plain(&text)) }
                }
            }
            @if words::patch(issue).is_some() { (diff(words::diff(issue).iter().map(String::as_str))) }
            @if let Some(lines) = policy_entries::lines_to_paste(issue) {
                p { "If you know this to hold, add it to willjoin.toml with your reason:" }
                pre { (lines.lines().map(plain).collect::<Vec<_>>().join("\n")) }
            }
        }
        "\n"
    }
}

/// The line of each cause, the user's own before a module's. The first is the one to change.
fn source_lines(causes: &[Origin]) -> Markup {
    let locations = causes.iter().flat_map(|cause| cause.module_call.iter().chain(&cause.location));
    let mut lines: Vec<_> = locations.filter_map(|own| Some((own, own.excerpt.as_deref()?))).collect();
    lines.dedup();
    html! {
        @if !lines.is_empty() {
            dl class="source" {
                @for (location, line) in lines { dt { (plain(&location.to_string())) } dd { code { (plain(line.trim())) } } }
            }
        }
    }
}

/// From the pool to the destination, and then the way back.
fn path(flow: &Flow, steps: &[Step]) -> Markup {
    let end = |kind: &str, text: &str| html! { li class="end" { b { (kind) } (plain(text)) } };
    // The answer to a look-up comes before the destination is reached.
    let replies = steps.iter().rev().take_while(|step| step.is_reply && !flow.in_lookup).count();
    let mut hops: Vec<_> = steps.iter().map(step).collect();
    hops.insert(steps.len() - replies, end("to", &words::destination(flow)));
    let pool = end("pool", &format!("{} ({})", flow.pool, flow.from));
    html! { ol class="path" aria-label="The packet's path" { (pool) @for hop in hops { (hop) } } }
}

fn step(step: &Step) -> Markup {
    let (class, flag) = marking(step.mark);
    html! {
        li class=(class) {
            b { (words::stage(step)) @if let Some(flag) = flag { " · " (flag) } }
            (plain(&step.text))
            @for rival in &step.rivals { small { "instead of " (plain(rival)) } }
        }
    }
}
