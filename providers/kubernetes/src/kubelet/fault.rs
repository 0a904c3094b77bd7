//! What one kubelet release makes of one setting.

use willjoin_model::{Finding, Os, Rule, Severity, Version};

use super::settings::{Distribution, Word};
use super::tables::Absence;
use crate::place::Place;

/// The kubelet that settings are judged against.
#[derive(Clone, Copy, Debug)]
pub(super) struct Build {
    pub(super) version: Version,
    pub(super) os: Os,
    pub(super) distribution: Distribution,
}

impl Build {
    pub(super) fn minor(self) -> u16 {
        self.version.minor()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) rule: &'static Rule,
    pub(super) severity: Severity,
    /// A clause that starts with the setting, such as "--x was removed in 1.24".
    pub(super) reason: String,
    /// The setting at fault.
    pub(super) setting: Word,
    /// Other settings that take part.
    pub(super) others: Vec<Word>,
    /// What the kubelet logs.
    pub(super) log: Option<String>,
    pub(super) fix: Option<String>,
    /// The name or the value that the setting should have.
    pub(super) correction: Option<String>,
    /// Set when the fault is that the tables lack the name.
    pub(super) absence: Option<Absence>,
}

impl Fault {
    /// A setting that makes the kubelet exit.
    pub(super) fn exit(rule: &'static Rule, name: &str, place: &Place, reason: impl Into<String>) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            reason: reason.into(),
            setting: Word::new(name, place),
            others: Vec::new(),
            log: None,
            fix: None,
            correction: None,
            absence: None,
        }
    }

    /// A name that this release does not have. `what` is "flag" or the like.
    pub(super) fn absent(
        rule: &'static Rule,
        what: &str,
        name: &str,
        place: &Place,
        absence: Absence,
    ) -> Self {
        let reason = match absence {
            Absence::RemovedIn(minor) => format!("the {what} {name} was removed in 1.{minor}"),
            Absence::AddedIn(minor) => format!("the {what} {name} exists only from 1.{minor}"),
            Absence::Unlisted => format!("it has no {what} {name}"),
        };
        Self { absence: Some(absence), ..Self::exit(rule, name, place, reason) }
    }

    /// The kubelet starts all the same.
    pub(super) fn only_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub(super) fn with(mut self, name: &str, place: &Place) -> Self {
        self.others.push(Word::new(name, place));
        self
    }

    pub(super) fn logging(self, log: impl Into<String>) -> Self {
        Self { log: Some(log.into()), ..self }
    }

    pub(super) fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub(super) fn corrected_to(self, correction: impl ToString) -> Self {
        Self { correction: Some(correction.to_string()), ..self }
    }

    /// Offers the name that was probably meant.
    pub(super) fn suggesting(self, nearest: impl FnOnce() -> Option<String>) -> Self {
        match (self.absence == Some(Absence::Unlisted)).then(nearest).flatten() {
            Some(name) => self.fix(format!("did you mean {name}?")).corrected_to(name),
            None => self,
        }
    }

    /// The same for one setting in every release, whatever each finds wrong with it.
    pub(super) fn subject(&self) -> impl Ord + use<'_> {
        (self.setting.text.as_str(), self.setting.place.key())
    }

    /// A finding with this fault's causes.
    pub(super) fn finding(&self, rule: &'static Rule, severity: Severity, message: String) -> Finding {
        let finding = Finding::new(rule, severity, message.replace(crate::UNKNOWN_TEXT, "*"));
        let causes = [&self.setting].into_iter().chain(&self.others);
        Finding {
            fix: self.fix.clone(),
            wanted: self.correction.iter().map(|own| ("correction", own.clone())).collect(),
            ..causes.fold(finding, |finding, word| word.place.blame(&word.text, finding))
        }
    }
}
