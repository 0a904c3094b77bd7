//! The sentences of a finding about flows.

use std::collections::HashSet;

use willjoin_model::{Addr, Extent, NeedKind};

use super::Flow;
use crate::sim::Mark;

/// How many names a sentence lists before it counts the rest.
const NAMES_SHOWN: usize = 3;

pub(super) fn message(mark: Mark, flows: &[Flow]) -> String {
    let clusters = list(flows.iter().map(|flow| &*flow.cluster_name));
    // Without DNS nothing else works either, so it alone is named.
    let goal = match flows.iter().any(|flow| flow.kind == NeedKind::Dns) {
        true => "resolve names".to_owned(),
        false => {
            let ways = [("reach", false), ("be reached by", true)].map(|(verb, is_inbound)| {
                let own = flows.iter().filter(|flow| flow.is_inbound == is_inbound);
                Some(list(own.map(|flow| &*flow.purpose)))
                    .filter(|all| !all.is_empty())
                    .map(|all| format!("{verb} {all}"))
            });
            ways.into_iter().flatten().collect::<Vec<_>>().join(", or ")
        }
    };
    match mark {
        Mark::Drop if flows.iter().all(|flow| flow.part.is_some()) => {
            format!("nodes of {clusters} cannot always {goal}")
        }
        Mark::Drop => format!("nodes of {clusters} cannot {goal}"),
        Mark::Unknown => format!("cannot tell whether nodes of {clusters} can {goal}"),
        Mark::Risk | Mark::Ok => format!("nodes of {clusters} may be unable to {goal}"),
    }
}

/// The sender's place and, when they are known, its addresses.
pub(super) fn sender(addr: &Addr) -> String {
    let range = addr.range.to_string();
    match addr.extent {
        Extent::Each if *addr.label != range => format!("{} {range}", addr.label),
        _ => addr.label.to_string(),
    }
}

pub(super) fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut seen = HashSet::new();
    let names: Vec<&str> = names.filter(|name| seen.insert(*name)).collect();
    match (names.split_at_checked(NAMES_SHOWN), names.split_last()) {
        (Some((shown, rest)), _) if rest.len() > 1 => format!("{} and {} more", shown.join(", "), rest.len()),
        (_, Some((last, []))) => (*last).to_owned(),
        (_, Some((last, others))) => format!("{} and {last}", others.join(", ")),
        (_, None) => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_cut_short() {
        let listed = |names: &[&str]| list(names.iter().copied());
        assert_eq!(listed(&["a", "a"]), "a");
        assert_eq!(listed(&["a", "b", "c", "d"]), "a, b, c and d");
        assert_eq!(listed(&["a", "b", "c", "d", "e"]), "a, b, c and 2 more");
    }
}
