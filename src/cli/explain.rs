//! `willjoin explain`: what a rule means.

use anyhow::Context;

use super::{Exit, output};
use crate::manual;
use crate::providers::BUILT_IN;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A rule's id, as a finding gives it [default: list every rule]
    rule: Option<String>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    let rules = BUILT_IN.rules();
    let text = match &args.rule {
        Some(wanted) => {
            let rule = rules
                .iter()
                .find(|rule| rule.id == wanted)
                .with_context(|| format!("there is no rule `{wanted}`; `willjoin explain` lists them"))?;
            format!("{}: {}", rule.id, manual::as_text(rule))
        }
        None => {
            let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
            rules.iter().map(|rule| format!("{:width$}  {}\n", rule.id, rule.summary)).collect()
        }
    };
    output::print(&text)?;
    Ok(Exit::Pass)
}
