//! Holds a patch to the objects that its remedy is about. An edit of a variable may reach much else.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use willjoin_model::{Finding, Location};
use willjoin_records::{Change, Edit, Operation, Part, Record, Side, Substitution, Value};

use super::trial::Trial;

/// How many addresses an effect lists before it counts the rest.
const LISTED: usize = 4;

/// What the instances of one block have in common: where it is written, and their types.
type Block = (Option<(Arc<str>, u32)>, String, Option<String>);

fn block_of(record: Record<'_>) -> Block {
    let place = record.origin().location.map(|own| (own.file.clone(), own.line));
    (
        place,
        record.kind().to_owned(),
        record.after("type").as_str().filter(|own| own.contains('/')).map(str::to_owned),
    )
}

/// What a patch may do.
#[derive(Clone, Default)]
pub(super) struct Reach {
    /// The records that it is meant for.
    targets: Vec<String>,
    /// Their blocks, each with the one attribute that may change, or with any.
    changes: Vec<(Block, Option<&'static str>)>,
    removes: Vec<Block>,
    adds: usize,
    /// A manifest, whose objects may all change.
    file: Option<Arc<str>>,
}

impl Reach {
    pub(super) fn of_edits(edits: &[Edit<'_>]) -> Self {
        let mut reach = Self {
            targets: edits.iter().map(|own| own.record.address().to_owned()).collect(),
            ..Self::default()
        };
        for Edit { record, operation, .. } in edits {
            match operation {
                Operation::Set(path, _) | Operation::Append(path, _) => {
                    reach.changes.push((block_of(*record), path.split('.').next()))
                }
                Operation::Remove(_) => {
                    reach.changes.push((block_of(*record), None));
                    reach.removes.push(block_of(*record));
                }
                _ => {}
            }
            reach.adds = reach.adds.saturating_add(match operation {
                Operation::Add { .. } | Operation::Append(..) => 1,
                Operation::Enable(_) => usize::MAX,
                _ => 0,
            });
        }
        reach
    }

    pub(super) fn of_substitution(
        substitution: &Substitution,
        finding: &Finding,
        records: &[Record<'_>],
    ) -> Self {
        let is_cause = |own: &&Record<'_>| {
            finding.causes.iter().any(|cause| willjoin_model::Origin::unqualified(&cause.id) == own.address())
        };
        let is_manifest = |own: &&Arc<Location>| [".yaml", ".yml"].iter().any(|end| own.file.ends_with(end));
        Self {
            targets: records.iter().filter(is_cause).map(|own| own.address().to_owned()).collect(),
            changes: records.iter().filter(is_cause).map(|own| (block_of(*own), None)).collect(),
            file: substitution.near.location.as_ref().filter(is_manifest).map(|own| own.file.clone()),
            ..Self::default()
        }
    }

    fn holds_file(&self, block: &Block) -> bool {
        self.file.is_some() && self.file == block.0.as_ref().map(|(file, _)| file.clone())
    }
}

/// What each of the patches changes besides its targets, or `None` if together they do more than they may. They may
/// repeat for as many instances of a module as they mend findings.
pub(super) fn effects(before: &Trial, after: &Trial, reaches: &[&Reach]) -> Option<Vec<Vec<String>>> {
    let (old, new) = (before.estate.records(), after.estate.records());
    let (mut old, new) = (kept(&old), kept(&new));
    let mut effects = vec![[BTreeSet::new(), BTreeSet::new(), BTreeSet::new()]; reaches.len()];
    let mut note = |kind: usize, record: Record<'_>, allows: &dyn Fn(&Reach) -> bool| {
        let is_target = |own: &&Reach| own.targets.iter().any(|own| own == record.address());
        let owners: Vec<_> = reaches.iter().zip(&mut effects).filter(|(own, _)| allows(own)).collect();
        let is_meant = owners.iter().any(|(own, _)| is_target(own));
        let is_allowed = !owners.is_empty();
        for (_, own) in owners.into_iter().filter(|_| !is_meant) {
            own.get_mut(kind)?.insert(record.address().to_owned());
        }
        is_allowed.then_some(())
    };
    let mut added = 0;
    for (key, record) in new {
        let Some(earlier) = old.remove(&key) else {
            let block = block_of(record);
            // Terraform would fail where the new code has no value.
            let is_broken = record
                .attribute_names(Side::After)
                .iter()
                .any(|name| matches!(record.after(name), Value::Unknown(_)));
            if reaches.iter().any(|own| own.adds == usize::MAX || own.holds_file(&block)) {
                note(2, record, &|own| own.adds == usize::MAX || own.holds_file(&block))?;
            } else {
                added += (!is_broken).then_some(1)?;
            }
            continue;
        };
        let names: BTreeSet<_> =
            [earlier, record].iter().flat_map(|own| own.attribute_names(Side::After)).collect();
        for name in names.into_iter().filter(|name| !is_same(earlier.after(name), record.after(name))) {
            let (block, is_lost) = (block_of(earlier), matches!(record.after(name), Value::Unknown(_)));
            let allows = |own: &Reach| {
                own.holds_file(&block)
                    || own
                        .changes
                        .iter()
                        .any(|(own, attribute)| *own == block && attribute.is_none_or(|own| own == name))
            };
            note(0, record, &|own| !is_lost && allows(own))?;
        }
    }
    for record in old.into_values() {
        let block = block_of(record);
        note(1, record, &|own| own.removes.contains(&block))?;
    }
    let mended = before.analysis.open().filter(|own| !after.has(own)).count().max(1);
    let allowed = reaches.iter().map(|own| own.adds).fold(0, usize::saturating_add);
    (added <= allowed.saturating_mul(mended.div_ceil(reaches.len().max(1))))
        .then(|| effects.into_iter().map(phrases).collect())
}

/// Data sources only say what is there.
fn kept<'r>(records: &[Record<'r>]) -> HashMap<(&'r str, &'r str), Record<'r>> {
    let own = records
        .iter()
        .filter(|own| own.reading.is_none() && !own.is_lookup() && own.change() != Change::Delete);
    own.map(|own| ((own.source.name(), own.address()), *own)).collect()
}

fn phrases(addresses: [BTreeSet<String>; 3]) -> Vec<String> {
    let phrase = |(verb, all): (&str, BTreeSet<String>)| {
        let rest = all
            .len()
            .checked_sub(LISTED)
            .filter(|own| *own > 0)
            .map(|own| format!(" and {own} more"))
            .unwrap_or_default();
        format!("{verb} {}{rest}", Vec::from_iter(all.into_iter().take(LISTED)).join(", "))
    };
    ["changes", "deletes", "creates"]
        .into_iter()
        .zip(addresses)
        .filter(|(_, all)| !all.is_empty())
        .map(phrase)
        .collect()
}

/// Why a value is not known names a line, and lines move.
fn is_same(old: &Value, new: &Value) -> bool {
    let is_same_part =
        |(old, new): (&Part, &Part)| old == new || matches!((old, new), (Part::Unknown(_), Part::Unknown(_)));
    match (old, new) {
        (Value::Unknown(_), Value::Unknown(_)) => true,
        (Value::List(old), Value::List(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
        }
        (Value::Object(old), Value::Object(new)) => {
            old.keys().eq(new.keys()) && old.values().zip(new.values()).all(|(old, new)| is_same(old, new))
        }
        (Value::Template(old), Value::Template(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(is_same_part)
        }
        (Value::Encoded(_, old), Value::Encoded(_, new)) => is_same(old, new),
        _ => old == new,
    }
}
