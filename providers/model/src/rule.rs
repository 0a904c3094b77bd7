//! The description of one kind of fault.

/// One kind of fault. `willjoin explain` and the rules page are written from these.
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// Kebab-case, and names the problem. Once released, it never changes.
    pub id: &'static str,
    /// One line, without a full stop.
    pub summary: &'static str,
    /// The mechanism, and when it is an error rather than a warning.
    pub explanation: &'static str,
    /// The usual remedy. A finding may give a more exact one.
    pub fix: &'static str,
}
