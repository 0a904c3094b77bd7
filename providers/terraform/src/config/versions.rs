//! The major versions that each provider may have.

use std::ops::RangeInclusive;

use willjoin_model::dotted_numbers;

use super::{Configuration, Module};
use crate::syntax::{SourceFile, native};

const LOCK_FILE: &str = ".terraform.lock.hcl";
/// Those that anybody plans with.
const MAJORS: RangeInclusive<u16> = 3..=6;

impl Configuration {
    /// The locked one, or else those that every module's constraints allow.
    pub(crate) fn majors_of(&self, provider: &str) -> Vec<u32> {
        let mut constraints = Vec::new();
        let mut modules: Vec<&Module> = vec![&self.root];
        while let Some(module) = modules.pop() {
            let own = module.declarations.constraints.iter().filter(|(name, _)| &**name == provider);
            constraints.extend(own.flat_map(|(_, all)| all.split(',')));
            modules.extend(module.children.values().map(|child| &**child));
        }
        let allowed = MAJORS.filter(|major| constraints.iter().all(|own| allows(own.trim(), *major)));
        let majors: Vec<_> = self.locked(provider).map_or_else(|| allowed.collect(), |major| vec![major]);
        if majors.is_empty() {
            vec![(*MAJORS.start()).into()]
        } else {
            majors.into_iter().map(u32::from).collect()
        }
    }

    fn locked(&self, provider: &str) -> Option<u16> {
        let text = willjoin_text::decode(&self.tree.as_ref()?.read(LOCK_FILE).ok()??).ok()?.into_owned();
        let file = native::body(&SourceFile::new(LOCK_FILE, text)).ok()?;
        let block = file
            .blocks
            .iter()
            .find(|own| own.labels.iter().any(|label| label.rsplit('/').next() == Some(provider)))?;
        dotted_numbers(block.body.string("version")?).first().copied()
    }
}

/// Whether a constraint such as `~> 4.1` admits some version with this major.
fn allows(constraint: &str, major: u16) -> bool {
    let version = constraint.trim_start_matches(['~', '>', '<', '=', '!', ' ']);
    let numbers = dotted_numbers(version);
    let Some((&own, rest)) = numbers.split_first() else { return true };
    match constraint.strip_suffix(version).unwrap_or_default().trim() {
        "!=" => true,
        ">" | ">=" => major >= own,
        "<" if rest.iter().all(|number| *number == 0) => major < own,
        "<" | "<=" => major <= own,
        _ => major == own,
    }
}

#[test]
fn constraints_give_their_majors() {
    let majors = |constraint| MAJORS.filter(|major| allows(constraint, *major)).collect::<Vec<_>>();
    assert_eq!(
        [majors("~> 3.107"), majors("4.1.0"), majors("< 5.0.0"), majors("<4.2"), majors(">= 5")],
        [vec![3], vec![4], vec![3, 4], vec![3, 4], vec![5, 6]]
    );
}
