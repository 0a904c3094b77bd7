//! What a provider attaches to each drop and each gap, for the simulator to copy.

use std::sync::Arc;

use crate::{Origin, Rule};

/// Why a flow is dropped, at risk or undecided, and what to change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blame {
    /// The kind of fault.
    pub rule: &'static Rule,
    /// What to change, likeliest first.
    pub causes: Vec<Origin>,
    /// What the first cause does, or what is not known of it.
    pub label: String,
    /// The remedy, or what would settle a gap, when the rule's own is too general.
    pub fix: Option<String>,
    /// Further facts, one line each.
    pub notes: Vec<String>,
}

impl Blame {
    /// Blames one object.
    pub fn new(rule: &'static Rule, cause: &Origin, label: impl Into<String>) -> Self {
        Self { rule, causes: vec![cause.clone()], label: label.into(), fix: None, notes: Vec::new() }
    }

    /// Adds the next likeliest thing to change.
    #[must_use]
    pub fn cause(mut self, origin: &Origin) -> Self {
        if self.causes.iter().all(|cause| cause.id != origin.id) {
            self.causes.push(origin.clone());
        }
        self
    }

    /// Adds several more, in order.
    #[must_use]
    pub fn causes<'a>(self, origins: impl IntoIterator<Item = &'a Origin>) -> Self {
        origins.into_iter().fold(self, Self::cause)
    }

    /// Replaces the rule's remedy with a more exact one.
    #[must_use]
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Adds a further fact.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Whether the two are one fault: the same rule and the same first cause.
    pub fn is_same_fault(&self, other: &Self) -> bool {
        self.rule.id == other.rule.id && self.causes.first() == other.causes.first()
    }
}

/// What happens to a flow at one exit or answer, besides moving on.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Effect {
    /// Nothing.
    #[default]
    None,
    /// It is dropped.
    Drop(Arc<Blame>),
    /// It is dropped because it should not be here. The last route chosen takes the blame first.
    Stray(Arc<Blame>),
    /// It may be dropped.
    Unknown(Arc<Blame>),
    /// It gets through, but deserves a warning.
    Risk(Arc<Blame>),
    /// It gets through, if this sentence is true. The report prints it.
    Assume(Arc<str>),
}
