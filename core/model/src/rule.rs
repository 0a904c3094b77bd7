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

/// The gap that a limit leaves, with a label that names the limit. It is never reported: it ends the run.
pub const OVER_LIMIT: Rule = Rule {
    id: "over-limit",
    summary: "An input is larger or deeper than willjoin follows",
    explanation: "Each limit is far above real use.",
    fix: "check this by other means",
};

/// Defines rules as constants, each `NAME: id, summary, explanation, fix;`, and `RULES`, which lists them.
#[macro_export]
macro_rules! rules {
    ($visibility:vis const; $($name:ident: $id:literal, $summary:literal, $explanation:literal, $fix:literal;)*) => {
        $(
            #[doc = $summary]
            $visibility const $name: $crate::Rule =
                $crate::Rule { id: $id, summary: $summary, explanation: $explanation, fix: $fix };
        )*
        /// Every rule that is defined here.
        pub const RULES: &[&$crate::Rule] = &[$(&$name),*];
    };
}
