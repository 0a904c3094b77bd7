//! The networks, subnets and devices that a packet passes, as boxes inside boxes.

use maud::{Markup, html};
use willjoin_analyzer::checks::Flow;
use willjoin_analyzer::sim::{Mark, Step};
use willjoin_model::Site;

use super::marking;
use crate::report::words::{self, plain};

/// A stay at one site, with the first thing that went wrong there.
struct Visit<'s> {
    site: &'s Site,
    fault: Option<&'s Step>,
    is_reply: bool,
}

fn visits(steps: &[Step]) -> Vec<Visit<'_>> {
    let placed: Vec<_> = steps.iter().filter_map(|step| Some((&**step.site.as_ref()?, step))).collect();
    let stays = placed.chunk_by(|(a, _), (b, _)| a == b).filter_map(|stay| {
        let (site, first) = stay.first()?;
        let faults = || stay.iter().map(|(_, step)| *step).filter(|step| step.mark != Mark::Ok);
        let fault = faults().find(|step| step.mark == Mark::Drop).or_else(|| faults().next());
        Some(Visit { site, fault, is_reply: fault.unwrap_or(first).is_reply })
    });
    let mut all: Vec<_> = stays.collect();
    // What comes after the fault is never reached, and a fault that has no site leaves nothing to mark.
    let is_drop = |visit: &Visit<'_>| visit.fault.is_some_and(|step| step.mark == Mark::Drop);
    let last = all.iter().position(is_drop).or_else(|| all.iter().rposition(|visit| visit.fault.is_some()));
    all.truncate(last.map_or(0, |at| at + 1));
    all
}

pub(super) fn figure(flow: &Flow, steps: &[Step]) -> Markup {
    let visits = visits(steps);
    html! {
        @if let Some(last) = visits.last() {
            ol class="map" aria-label="Where the packet goes" {
                @for together in visits.chunk_by(|a, b| a.site.network == b.site.network) {
                    @let network = together.first().and_then(|visit| visit.site.network.as_ref());
                    li class=[network.map(|_| "network")] {
                        @if let Some(name) = network { small { "network " } b { (plain(name)) } }
                        ol { @for visit in together { (site(visit)) } }
                    }
                }
                @if !last.is_reply {
                    li { ol { li class="site unreached" { small { "on the way to" } (plain(&words::destination(flow))) } } }
                }
            }
        }
    }
}

fn site(visit: &Visit<'_>) -> Markup {
    let (class, flag) = marking(visit.fault.map_or(Mark::Ok, |step| step.mark));
    html! {
        li class={ "site " (class) } {
            small { (visit.site.kind) @if visit.is_reply { ", on the way back" } }
            (plain(&visit.site.name))
            @if let Some(flag) = flag { b { (flag) } }
        }
    }
}
