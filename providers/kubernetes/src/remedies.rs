//! Remedies for node settings. They are changes of text, as a setting may stand in any of a dozen syntaxes.

use regex::escape;
use willjoin_model::Rule;
use willjoin_records::{Fault, Proposers, Reading, Record, Remedies, Remedy};

use crate::rules::{
    FEATURE_GATE_LOCKED, FEATURE_GATE_REQUIRED, FEATURE_GATE_UNKNOWN, KERNEL_PARAMETER_REFUSED,
    KUBELET_FLAG_UNKNOWN, NODE_LABEL_REFUSED, PROXY_HIDES_METADATA,
};

/// A value that is not quoted, with any interpolations in it.
const WORD: &str = r#"(?:\$\{[^}]*\}|[^\s"'\\,\]}])"#;

pub struct NodeRemedies;

const PROPOSERS: Proposers<()> = Proposers(&[
    (&KUBELET_FLAG_UNKNOWN, setting),
    (&FEATURE_GATE_UNKNOWN, setting),
    (&FEATURE_GATE_LOCKED, setting),
    (&FEATURE_GATE_REQUIRED, setting),
    (&NODE_LABEL_REFUSED, setting),
    (&KERNEL_PARAMETER_REFUSED, kernel_parameter),
    (&PROXY_HIDES_METADATA, proxy_exception),
]);

impl Remedies for NodeRemedies {
    fn covers(&self, rule: &Rule) -> bool {
        PROPOSERS.covers(rule)
    }

    fn propose<'a>(&self, faults: &[Fault<'a>], _: &[Record<'a>], _: &[Reading]) -> Vec<Vec<Remedy<'a>>> {
        PROPOSERS.propose(faults, || ())
    }
}

/// Corrects a misspelt flag or gate, and removes any other setting.
fn setting<'a>(fault: &Fault<'a>, (): &()) -> Option<Vec<Remedy<'a>>> {
    // In user data, the first cause is the resource that holds it.
    let (place, name) =
        (fault.cause()?, &*fault.finding.causes.iter().find(|own| fault.record_at(own).is_none())?.id);
    let bare = escape(name.trim_start_matches('-'));
    if let Some(meant) = fault.wanted("correction") {
        let renaming = (format!(r"\b{bare}\b"), meant.trim_start_matches('-').to_owned());
        return Some(vec![Remedy::substitute(format!("write {meant} for {name}"), place, [renaming])]);
    }
    let key = format!(r#"["']?(?:--)?{bare}["']?[ \t]*[:=][ \t]*(?:"[^"\n]*"|'[^'\n]*'|{WORD}+)"#);
    let item = match name.starts_with("--") {
        true => format!(r"--{bare}(?:=(?:{WORD}|,)*|[ \t]+[\w/$](?:{WORD}|,)*|\b)"),
        false => format!(r"(?:--[\w-]+=)?{bare}={WORD}*"),
    };
    let pair = format!(r"{bare}={WORD}*");
    let line = |content: &str| format!(r"(?m)^[ \t]*{content}[ \t]*[,\\]?[ \t]*(?:#.*)?\r?\n");
    let patterns = [
        // The last member of a JSON object takes the comma before it along.
        (format!(r#",\s*(?:{key}|"{item}")(\s*[}}\]])"#), "$1"),
        (line(&format!(r#"- name: ["']?{bare}["']?\r?\n[ \t]*value: .*?"#)), ""),
        (line(&format!(r#"(?:- )?(?:["']?{item}["']?|{key})"#)), ""),
        (format!(r#"(?:"{item}"|'{item}'|"{bare}"[ \t]*:[ \t]*(?:"[^"]*"|\w+))(?:,[ \t]*)?"#), ""),
        (format!(r",{pair}|\b{pair},"), ""),
        (format!(r"[ \t]+{item}|{item}[ \t]*"), ""),
        (format!(r"{key}(?:,[ \t]*)?"), ""),
    ];
    Some(vec![Remedy::substitute(
        format!("remove {name}"),
        place,
        patterns.map(|(pattern, with)| (pattern, with.to_owned())),
    )])
}

fn kernel_parameter<'a>(fault: &Fault<'a>, (): &()) -> Option<Vec<Remedy<'a>>> {
    let (name, value) = (
        &fault.finding.causes.iter().find(|own| fault.record_at(own).is_none())?.id,
        fault.wanted("correction")?,
    );
    let assignment = format!(r#"({}["']?[ \t]*[=:][ \t]*["']?)-?\d+"#, escape(name));
    Some(vec![Remedy::substitute(
        format!("leave {name} at {value}"),
        fault.cause()?,
        [(assignment, format!("${{1}}{value}"))],
    )])
}

fn proxy_exception<'a>(fault: &Fault<'a>, (): &()) -> Option<Vec<Remedy<'a>>> {
    let list = (r#"(?i)(no_proxy[ \t]*=[ \t]*["']?)"#.to_owned(), "${1}169.254.169.254,".to_owned());
    Some(vec![Remedy::substitute("exempt the metadata service from the proxy", fault.cause()?, [list])])
}
