//! What a check has to say.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Origin, Rule};

/// How much a finding matters, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Creation or upgrade is refused, or nodes will not join or turn Ready.
    Error,
    /// Something that a node needs could not be decided.
    Unknown,
    /// Nodes join, but something is degraded or one step from breaking.
    Warning,
    /// Worth knowing.
    Note,
}

/// One fault, or one thing that could not be decided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The kind of fault.
    pub rule: &'static Rule,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// What to change, likeliest first.
    pub causes: Vec<Origin>,
    /// A few words to print under the first cause's line.
    pub label: Option<String>,
    /// Further facts, one line each.
    pub notes: Vec<String>,
    /// What the user would see without willjoin.
    pub symptom: Option<String>,
    /// The remedy, or for an unknown what would settle it, when the rule's own is too general.
    pub fix: Option<String>,
    /// The ids of the clusters that it concerns.
    pub clusters: Vec<Arc<str>>,
    /// Whether some nodes went unchecked because of it, so that a waiver would pass them unseen.
    pub hides_nodes: bool,
    /// What is lacking, by names that the rule shares with its remedy.
    pub wanted: Vec<(&'static str, String)>,
}

impl Finding {
    /// A finding with no cause yet.
    pub fn new(rule: &'static Rule, severity: Severity, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity,
            message: message.into(),
            causes: Vec::new(),
            label: None,
            notes: Vec::new(),
            symptom: None,
            fix: None,
            clusters: Vec::new(),
            hides_nodes: false,
            wanted: Vec::new(),
        }
    }

    /// Adds the next likeliest thing to change.
    #[must_use]
    pub fn cause(mut self, origin: &Origin) -> Self {
        if !self.causes.contains(origin) {
            self.causes.push(origin.clone());
        }
        self
    }

    /// Sets the words under the first cause's line.
    #[must_use]
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// Adds a further fact.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Sets what the user would see without willjoin.
    #[must_use]
    pub fn symptom(self, symptom: impl Into<String>) -> Self {
        Self { symptom: Some(symptom.into()), ..self }
    }

    /// Replaces the rule's remedy with a more exact one.
    #[must_use]
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Tells the rule's remedy what is lacking.
    #[must_use]
    pub fn wants(mut self, what: &'static str, value: impl ToString) -> Self {
        self.wanted.push((what, value.to_string()));
        self
    }

    /// Says that some nodes went unchecked because of it.
    #[must_use]
    pub fn hiding_nodes(self) -> Self {
        Self { hides_nodes: true, ..self }
    }

    /// Adds a cluster that the finding concerns.
    #[must_use]
    pub fn in_cluster(mut self, cluster: &Origin) -> Self {
        self.clusters.push(cluster.id.clone());
        self
    }
}
