//! Values that may not be known. What was not read is not absent.

use std::ops::Deref;
use std::sync::Arc;

use willjoin_model::shared_rules::{OBJECT_NOT_READ, READ_FAILED, VALUE_NOT_KNOWN};
use willjoin_model::{Blame, Finding, OVER_LIMIT, Origin, Rule, Severity};

/// A value, or why it is not known.
pub type Known<T> = Result<T, Unread>;

/// Why something is not known.
#[derive(Clone, Debug)]
pub struct Unread(Arc<Blame>);

impl Unread {
    pub(crate) fn because_of(rule: &'static Rule, origin: &Origin, label: impl Into<String>) -> Self {
        Self(Blame::new(rule, origin, label).into())
    }

    /// A value of the object at `origin` is not known.
    pub fn value(origin: &Origin, label: impl Into<String>) -> Self {
        Self::because_of(&VALUE_NOT_KNOWN, origin, label)
    }

    /// The inputs do not hold the object `id`, which `referrer` names. `what` is its kind and name.
    pub fn object(referrer: &Origin, what: &str, id: &str) -> Self {
        let blame = Blame::new(&OBJECT_NOT_READ, referrer, format!("{what} is not in the inputs"));
        Self(blame.cause(&Origin::new(id)).into())
    }

    /// The inputs hold only a part of the object at `origin`.
    pub fn part(origin: &Origin, label: impl Into<String>) -> Self {
        Self::because_of(&OBJECT_NOT_READ, origin, label)
    }

    /// A call to the cloud about the object at `origin` was denied, failed or was not made.
    pub fn failed_read(origin: &Origin, label: impl Into<String>) -> Self {
        Self::because_of(&READ_FAILED, origin, label)
    }

    /// This failed read, told of the object `id` that it would have given. The rest is as for [`Self::object`].
    #[must_use]
    pub fn hiding(&self, referrer: &Origin, what: &str, id: &str) -> Self {
        let blame = Blame::new(self.0.rule, referrer, format!("{what} is not known: {}", self.0.label));
        Self(blame.cause(&Origin::new(id)).into())
    }

    /// A value of the object at `origin` passes the limit that `label` names.
    pub fn over_limit(origin: &Origin, label: impl Into<String>) -> Self {
        Self::because_of(&OVER_LIMIT, origin, label)
    }

    /// The gap, for a hop or a rule to carry.
    pub fn gap(&self) -> Arc<Blame> {
        self.0.clone()
    }

    /// The finding of a rule that needs no packet, and that this keeps from an answer.
    pub fn finding(&self, message: impl Into<String>) -> Finding {
        let finding = Finding::new(self.0.rule, Severity::Unknown, message).label(&self.0.label);
        self.0.causes.iter().fold(finding, Finding::cause)
    }
}

/// Two sources that both lack a value agree, whatever their reasons.
impl PartialEq for Unread {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Where a part of an object is written. It plays no part when two sources' objects are compared.
#[derive(Clone, Debug)]
pub struct Written(pub Origin);

impl PartialEq for Written {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Deref for Written {
    type Target = Origin;

    fn deref(&self) -> &Origin {
        &self.0
    }
}
