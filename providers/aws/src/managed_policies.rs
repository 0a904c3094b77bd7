//! What AWS's managed policies say of the actions that the rules ask about.

use std::collections::HashMap;
use std::sync::LazyLock;

use willjoin_model::Holds;

const TABLE: &str = include_str!("../data/managed-policies.tsv");

/// The first row names the actions. Each other has a letter for every action, without the final dots.
static ROWS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    TABLE
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split_once('\t').unwrap_or((line, "")))
        .collect()
});

#[derive(Clone, Copy)]
pub(crate) struct ManagedPolicy(&'static str);

impl ManagedPolicy {
    /// `None` for one that is newer than the table.
    pub(crate) fn named(name: &str) -> Option<Self> {
        ROWS.get(name).copied().map(Self)
    }

    pub(crate) fn grants(self, action: &str) -> Holds {
        self.says(action, b'a')
    }

    pub(crate) fn denies(self, action: &str) -> Holds {
        self.says(action, b'd')
    }

    /// A capital holds always, and a small letter under a condition or for some resources.
    fn says(self, action: &str, letter: u8) -> Holds {
        match column(action).map(|column| self.0.as_bytes().get(column)) {
            Some(Some(own)) if *own == letter.to_ascii_uppercase() => Holds::Yes,
            Some(own) if own != Some(&letter) => Holds::No,
            _ => Holds::Maybe,
        }
    }
}

pub(crate) fn column(action: &str) -> Option<usize> {
    ROWS.get("actions")?.split(' ').position(|own| own == action)
}
