//! One finding, with its packet's path drawn hop by hop.

use maud::{Markup, html};
use willjoin_analyzer::checks::{Flow, Issue};
use willjoin_analyzer::sim::{Mark, Step};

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
                "#" (number + 1) " · " (finding.rule.id)
                @if let Some(aside) = words::standing(&issue.standing) { " · " b { (plain(&aside)) } }
            }
            @if let Some(cause) = finding.causes.first() {
                p { code { (plain(&words::origin(cause))) } @if let Some(why) = &finding.label { ": " (plain(why)) } }
            }
            @if let Some(flow) = issue.flows.first() { (path(flow, &issue.path)) }
            dl {
                @for (heading, text) in only.into_iter().chain(words::details(issue)) {
                    dt { (heading) } dd { (plain(&text)) }
                }
            }
            @if words::patch(issue).is_some() {
                pre class="diff" {
                    @for line in words::diff(issue) {
                        @match line.chars().next() {
                            Some('+') => ins { (line) },
                            Some('-') => del { (line) },
                            _ => (line),
                        }
                        "\n"
                    }
                }
            }
            @if let Some(lines) = policy_entries::lines_to_paste(issue) {
                p { "If you know this to hold, add it to willjoin.toml with your reason:" }
                pre { (lines.lines().map(plain).collect::<Vec<_>>().join("\n")) }
            }
        }
        "\n"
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
    let (class, flag) = match step.mark {
        Mark::Ok => ("ok", ""),
        Mark::Risk => ("warning", " · at risk"),
        Mark::Unknown => ("unknown", " · not known"),
        Mark::Drop => ("error", " · dropped here"),
    };
    html! {
        li class=(class) {
            b { (words::stage(step)) (flag) }
            (plain(&step.text))
            @for rival in &step.rivals { small { "instead of " (plain(rival)) } }
        }
    }
}
