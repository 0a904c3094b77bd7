//! The flags, feature gates and configuration fields of each kubelet release, from `data/`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use willjoin_model::{Os, Version};

pub(super) static FLAGS: LazyLock<Table<Flag>> =
    LazyLock::new(|| Table::parse(include_str!("../../data/flags.tsv"), Flag::parse));
pub(super) static GATES: LazyLock<Table<Gate>> =
    LazyLock::new(|| Table::parse(include_str!("../../data/gates.tsv"), |state, _| Gate::parse(state)));
pub(super) static FIELDS: LazyLock<Table<Kind>> =
    LazyLock::new(|| Table::parse(include_str!("../../data/fields.tsv"), |state, _| Kind::parse(state)));

/// Each gate that needs another in some release, so that the others need not be searched.
pub(super) static DEPENDENT_GATES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let needs_any = |history: &[(u16, Option<Gate>)]| {
        history.iter().flat_map(|(_, gate)| gate).any(|gate| !gate.needs.is_empty())
    };
    GATES.0.iter().filter(|(_, history)| needs_any(history)).map(|(name, _)| *name).collect()
});

/// The minors that the tables cover.
pub fn known_minors() -> RangeInclusive<u16> {
    static MINORS: LazyLock<RangeInclusive<u16>> = LazyLock::new(|| {
        let mut minors =
            rows(include_str!("../../data/releases.tsv")).filter_map(|(minor, _)| parse_minor(minor));
        let oldest = minors.next().unwrap_or_default();
        oldest..=minors.last().unwrap_or(oldest)
    });
    MINORS.clone()
}

/// The later patch that brought a gate to this version's minor, if this version is too early for it.
pub(super) fn awaited_patch(gate: &str, version: Version) -> Option<Version> {
    version.patch()?;
    let (_, columns) = rows(include_str!("../../data/backports.tsv")).find(|(name, _)| *name == gate)?;
    let mut patches = columns.first()?.split(' ').filter_map(Version::parse);
    patches.find(|first| first.minor() == version.minor() && version < *first)
}

/// Whether some release has this configuration field.
pub(crate) fn is_field(path: &str) -> bool {
    FIELDS.latest(path).is_some()
}

/// The type of a flag's or a field's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Any,
    Bool,
    Duration,
    Float,
    Gates,
    Int32,
    Int64,
    Ip,
    Labels,
    List,
    Map,
    Object,
    /// One key and value, which no comma splits.
    Pair,
    Quantity,
    String,
    Taints,
    Thresholds,
}

impl Kind {
    fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "any" => Self::Any,
            "bool" => Self::Bool,
            "duration" => Self::Duration,
            "float" => Self::Float,
            "gates" => Self::Gates,
            "int32" => Self::Int32,
            "int64" => Self::Int64,
            "ip" => Self::Ip,
            "labels" => Self::Labels,
            "list" => Self::List,
            "map" => Self::Map,
            "object" => Self::Object,
            "pair" => Self::Pair,
            "quantity" => Self::Quantity,
            "string" => Self::String,
            "taints" => Self::Taints,
            "thresholds" => Self::Thresholds,
            _ => return None,
        })
    }

    /// What a value of this kind must be, to follow "must be".
    pub(super) fn expectation(self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Bool => "true or false",
            Self::Duration => "a duration with a unit, such as 30s",
            Self::Float => "a number",
            Self::Gates => "a list of Gate=true or Gate=false",
            Self::Int32 | Self::Int64 => "a whole number",
            Self::Ip => "an IP address",
            Self::Labels | Self::Map | Self::Object => "pairs of a key and a value",
            Self::List | Self::Taints => "a list",
            Self::Pair => "a key and a value",
            Self::Quantity => "a quantity such as 500Mi",
            Self::String => "a string",
            Self::Thresholds => "a list such as memory.available<100Mi",
        }
    }
}

#[derive(Debug)]
pub(super) struct Flag {
    pub(super) kind: Kind,
    pub(super) only_on: Option<Os>,
    /// The configuration field that the flag overrides.
    pub(super) field: Option<&'static str>,
}

impl Flag {
    fn parse(state: &str, columns: &[&'static str]) -> Option<Self> {
        let [builds, field] = columns else { return None };
        let only_on = match *builds {
            "linux" => Some(Os::Linux),
            "windows" => Some(Os::Windows),
            _ => None,
        };
        Some(Self { kind: Kind::parse(state)?, only_on, field: Some(*field).filter(|field| *field != "-") })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Alpha,
    Beta,
    /// Generally available or deprecated: on its way out either way.
    Final,
}

#[derive(Debug)]
pub(super) struct Gate {
    pub(super) stage: Stage,
    pub(super) default: bool,
    pub(super) locked: bool,
    /// The gates that must be on while this one is.
    pub(super) needs: Vec<&'static str>,
}

impl Gate {
    fn parse(state: &'static str) -> Option<Self> {
        let words: Vec<_> = state.split(':').collect();
        let stage = match *words.first()? {
            "alpha" => Stage::Alpha,
            "beta" => Stage::Beta,
            "ga" | "deprecated" => Stage::Final,
            _ => return None,
        };
        let needs =
            words.iter().filter_map(|word| word.strip_prefix("needs=")).flat_map(|list| list.split('+'));
        Some(Self {
            stage,
            default: words.contains(&"on"),
            locked: words.contains(&"locked"),
            needs: needs.collect(),
        })
    }
}

/// Why a release does not have a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Absence {
    RemovedIn(u16),
    AddedIn(u16),
    Unlisted,
}

/// For each name, the minors at which it changed and what it became; `None` is its removal.
pub(super) struct Table<T>(BTreeMap<&'static str, Vec<(u16, Option<T>)>>);

impl<T> Table<T> {
    fn parse(text: &'static str, state: impl Fn(&'static str, &[&'static str]) -> Option<T>) -> Self {
        let history = |columns: Vec<&'static str>| {
            let (changes, rest) = columns.split_first().unwrap_or((&"", &[]));
            let changes = changes.split(' ').filter_map(|change| change.split_once(':'));
            changes.filter_map(|(minor, text)| Some((parse_minor(minor)?, state(text, rest)))).collect()
        };
        Self(rows(text).map(|(name, columns)| (name, history(columns))).collect())
    }

    pub(super) fn get(&self, name: &str, minor: u16) -> Result<&T, Absence> {
        Self::state_at(self.0.get(name).ok_or(Absence::Unlisted)?, minor)
    }

    fn state_at(history: &[(u16, Option<T>)], minor: u16) -> Result<&T, Absence> {
        match history.iter().rfind(|(since, _)| *since <= minor) {
            Some((_, Some(state))) => Ok(state),
            Some((since, None)) => Err(Absence::RemovedIn(*since)),
            None => Err(history.first().map_or(Absence::Unlisted, |(since, _)| Absence::AddedIn(*since))),
        }
    }

    /// What the name was in the last release that had it.
    pub(super) fn latest(&self, name: &str) -> Option<&T> {
        self.0.get(name)?.iter().rev().find_map(|(_, state)| state.as_ref())
    }

    /// Everything that a release has.
    pub(super) fn at(&self, minor: u16) -> impl Iterator<Item = (&'static str, &T)> {
        self.0.iter().filter_map(move |(name, history)| Some((*name, Self::state_at(history, minor).ok()?)))
    }

    /// The name that was probably meant, if the release has one spelt almost the same.
    pub(super) fn nearest(&self, name: &str, minor: u16) -> Option<&'static str> {
        let name = name.to_lowercase();
        let similar = self.at(minor).filter(|(known, _)| known.len().abs_diff(name.len()) <= 2);
        let distances = similar.map(|(known, _)| (strsim::osa_distance(&name, &known.to_lowercase()), known));
        distances.min().filter(|(distance, _)| *distance <= 2 && name.len() > 4).map(|(_, known)| known)
    }
}

/// Each row of a data file, as its first column and the others.
pub(crate) fn rows(text: &'static str) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let mut columns = line.split('\t');
        Some((columns.next()?, columns.collect()))
    })
}

pub(crate) fn parse_minor(text: &str) -> Option<u16> {
    text.strip_prefix("1.")?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A state that does not parse would read as a removal.
    fn assert_parsed<T>(table: &Table<T>, text: &'static str) {
        for (name, columns) in rows(text) {
            let written: Vec<bool> =
                columns[0].split(' ').map(|change| change.ends_with(":removed")).collect();
            let parsed: Vec<bool> = table.0[name].iter().map(|(_, state)| state.is_none()).collect();
            assert_eq!(parsed, written, "{name}");
            assert!(table.0[name].iter().all(|(minor, _)| known_minors().contains(minor)), "{name}");
        }
    }

    #[test]
    fn every_row_parses_and_lies_within_the_releases_read() {
        assert_parsed(&FLAGS, include_str!("../../data/flags.tsv"));
        assert_parsed(&GATES, include_str!("../../data/gates.tsv"));
        assert_parsed(&FIELDS, include_str!("../../data/fields.tsv"));
    }

    #[test]
    fn flags_and_gates_refer_to_names_that_exist() {
        for minor in known_minors() {
            for field in FLAGS.at(minor).filter_map(|(_, flag)| flag.field) {
                assert!(FIELDS.latest(field).is_some(), "{field}");
            }
            for needed in GATES.at(minor).flat_map(|(_, gate)| &gate.needs) {
                assert!(GATES.get(needed, minor).is_ok(), "{needed} in 1.{minor}");
            }
        }
    }

    #[test]
    fn absence_says_why() {
        assert_eq!(FLAGS.get("network-plugin", 30).unwrap_err(), Absence::RemovedIn(24));
        assert_eq!(FLAGS.get("fail-cgroupv1", 30).unwrap_err(), Absence::AddedIn(31));
        assert_eq!(GATES.get("TLSSecurityProfile", 16).unwrap_err(), Absence::Unlisted);
    }
}
